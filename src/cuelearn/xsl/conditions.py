"""A word-learning experiment: its training trials, its test, and what people did."""

import copy
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, Self

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count, check_memory, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.frozen import Frozen
from cuelearn.core.labels import Label, Ragged
from cuelearn.core.spelling import code_people, composed, refuse_near_misses
from cuelearn.xsl.accuracies import item_accuracies
from cuelearn.xsl.groups import Groups, check_groups, of_people
from cuelearn.xsl.vocabulary import Sets, Vocabulary, as_list, as_sets, check_length, is_missing


@dataclass(frozen=True)
class ForcedChoice:
    """The test that follows training: on each item, people hear a word and choose an object.

    A model's probability of choosing an object depends on its strength beside those of the item's
    other alternatives. A word or object that was never trained has the strength 0. The arguments
    are copied into tuples, and a test cannot be edited.

    Args:
        words: The word of each item, as an integer or text. A word may have several items.
        objects: A list of at least one alternative for each item. An object that is listed twice
            counts once, and None or NaN, which pad the rows of a table, are dropped.
        correct: The correct object of each item, which must be among its alternatives. Where it
            is None, as it is by default, the run's `lexicon` names the object, or else it is the
            one with the word's label. An item with no correct object gets no accuracy.

    Examples:
        Two words are each tested against one foil.

        >>> from cuelearn import xsl
        >>> test = xsl.ForcedChoice(["bim", "tol"], [["cup", "dog"]] * 2, correct=["cup", "dog"])
        >>> heard, seen = [["bim", "tol"], ["bim"]], [["cup", "dog"], ["cup"]]
        >>> run = xsl.run(xsl.Cooccurrence(), xsl.Condition(heard, seen, test=test))
        >>> run.fits[0].perf.round(2).tolist()
        [0.67, 0.5]
    """

    words: Sequence[Label]
    objects: Sequence[Sequence[Label]]
    correct: Sequence[Label | None] | None = None

    def __post_init__(self) -> None:
        words, objects = as_sets("test words", self.words), as_sets("test objects", self.objects)
        correct = as_sets("correct", [None] * len(words) if self.correct is None else self.correct)
        check_length("the test's objects", objects, len(words), "test words")
        check_length("the test's correct", correct, len(words), "test words")
        for i, (word, offered, right) in enumerate(zip(words, objects, correct, strict=True)):
            if len(word) != 1 or not offered or len(right) > 1:
                raise InputError(
                    f"test item {i} needs one word, alternatives and at most one correct object"
                )
            if right and right[0] not in offered:
                raise InputError(
                    f"test item {i}: the correct object {right[0]!r} is not among {list(offered)}"
                )
        object.__setattr__(self, "words", tuple(word[0] for word in words))
        object.__setattr__(self, "objects", objects)
        object.__setattr__(self, "correct", tuple(right[0] if right else None for right in correct))


class Responses(NamedTuple):
    """Single test responses."""

    participant: Any  # an array of labels
    item: Ints
    position: Ints  # of the chosen object among the item's alternatives


class Condition(Frozen):
    """One condition of a cross-situational experiment: its training, its test and the results.

    On each training trial, people hear some words and see some objects, and are not told which
    goes with which. `read_conditions` makes conditions from files. A condition cannot be edited,
    and neither can its arrays: `replace` makes a changed copy.

    Args:
        words: A list of words for each trial, in the order of training. Labels are integers or
            text, and letter case counts. A word that is repeated within a trial counts once, and
            None or NaN are dropped, so a trial may have no word.
        objects: A list of objects for each of the same trials, under the same rules. Unless the
            test or a lexicon says otherwise, a word means the object with the same label.
        accuracy: The share of people who were right, from 0 to 1, which a fit compares with the
            model's probability. Give a mapping from the word, or a list in the order of the test
            items. None or NaN marks an item that has none.
        test: The items of the test. By default there is one for each trained word, in sorted
            order, and its alternatives are all the trained objects.
        n_subj: The number of people behind the accuracies, at least 1. It weights this condition
            against others in a fit, and the binomial objective needs it.
        label: The name that results and messages give this condition. By default they give its
            position in the list of conditions, from 0.
        responses: People's single choices, in place of `accuracy`. Each is a tuple of the
            participant, the index of the test item from 0, and the chosen object. A choice of
            None or NaN is left out.
        groups: What else is known of the people, for a fit's `by` and for covariates. It maps a
            name to the value of the whole condition, or to each participant's, as in
            `{"language": "English", "age": {"p1": 4.5, "p2": 6}}`. None or NaN is missing. It has
            no bearing on predictions, nor on whether two conditions are equal.

    Attributes:
        shape: The numbers of distinct words and of distinct objects in the training.
        test_words: The word of each test item.

    References:
        Yu, C., and Smith, L. B. (2007). Rapid word learning under uncertainty via
        cross-situational statistics. *Psychological Science*, 18, 414–420.

    Examples:
        Each of three words is heard twice with its own object, and once with each other one.

        >>> from cuelearn import xsl
        >>> trials = [[1, 2], [2, 3], [1, 3]]
        >>> condition = xsl.Condition(trials, trials, accuracy={1: 0.7, 2: 0.6, 3: 0.5}, n_subj=20)
        >>> xsl.run(xsl.Cooccurrence(), condition).fits[0].perf.tolist()
        [0.5, 0.5, 0.5]
        >>> condition.replace(words=trials * 2, objects=trials * 2, label="twice")
        <Condition 'twice': 6 trials, 3 words, 3 objects, 3 test items>
    """

    words: Sets
    objects: Sets
    accuracy: Floats  # per test item
    test: ForcedChoice | None
    n_subj: int | None
    label: Label | None
    responses: Responses | None
    _groups: Groups = {}  # noqa: RUF012 - never changed
    _levels: Groups = {}  # noqa: RUF012 - their order, where a table declared one
    shape: tuple[int, int]
    vocabulary: Vocabulary
    referents: Vocabulary
    test_words: tuple[Label, ...]
    item_words: Ints  # their codes
    alternatives: Ragged
    _default_answers: Ints

    def __init__(
        self,
        words: Iterable[Iterable[Label]],
        objects: Iterable[Iterable[Label]],
        accuracy: Sequence[float | None] | Mapping[Any, float] | None = None,
        test: ForcedChoice | None = None,
        n_subj: int | None = None,
        label: Label | None = None,
        responses: Iterable[tuple[Label, int, Label]] | None = None,
        groups: Mapping[str, Any] | None = None,
    ) -> None:
        try:
            if not isinstance(test, ForcedChoice | None):
                raise InputError(f"test must be an xsl.ForcedChoice, not {type(test).__name__}")
            if accuracy is not None and responses is not None:
                raise InputError("give accuracy or responses, not both")
            self._set(words=as_sets("words", words), objects=as_sets("objects", objects))
            check_length("objects", self.objects, len(self.words), "trials of words")
            self._set(label=composed(label) if isinstance(label, str) else label, test=test)
            self._code_labels()
            self._set(
                n_subj=None if is_missing(n_subj) else check_count("n_subj", n_subj),
                accuracy=item_accuracies(accuracy, list(self.test_words), test is not None),
                responses=None if responses is None else self._coded_responses(responses),
                _default_answers=self._find_answers({}),
            )
            people = () if self.responses is None else dict.fromkeys(self.responses.participant)
            self._set(_groups=check_groups(groups, people))
        except InputError as error:
            raise error if label is None else InputError(f"condition {label}: {error}") from None

    @property
    def groups(self) -> Mapping[str, Any]:
        """Each grouping column's value or, where people differ, a mapping from the participant."""
        own = self._groups.items()
        return MappingProxyType({k: MappingProxyType(v) if type(v) is dict else v for k, v in own})

    def _code_labels(self) -> None:
        test = self.test
        offered = list(itertools.chain.from_iterable(test.objects)) if test else []
        vocabulary = Vocabulary(self.words, test.words if test else ())
        referents = Vocabulary(self.objects, offered)
        n_words, n_objects = len(vocabulary), len(referents)
        what = f"a matrix of {n_words:,} words × {n_objects:,} objects"
        check_memory(what, 24 * n_words * n_objects, "leave out the rarest words")
        if test:
            codes = list(map(referents.code.__getitem__, offered))
            alternatives = Ragged.from_lengths(list(map(len, test.objects)), codes)
        else:
            every = np.tile(np.arange(n_objects, dtype=np.uint32), n_words)
            alternatives = Ragged.from_lengths([n_objects] * n_words, every)
        test_words = tuple(test.words if test else vocabulary.labels.tolist())
        self._set(
            shape=(n_words, n_objects),
            vocabulary=vocabulary,
            referents=referents,
            test_words=test_words,
            item_words=np.array(list(map(vocabulary.code.__getitem__, test_words)), np.uint32),
            alternatives=alternatives,
        )

    def _coded_responses(self, responses: Any) -> Responses:
        given = as_list("responses", responses)
        for i, response in enumerate(given):
            if not isinstance(response, tuple | list) or len(response) != 3:
                raise InputError(f"response {i} must be (participant, item, object): {response!r}")
        people, items, chosen = zip(*given, strict=True) if given else ((), (), ())
        who, names = code_people(people)
        if (who < 0).any():
            raise InputError(f"response {who.argmin()} has no participant")
        last, coded = len(self.test_words) - 1, {}
        for i, answer in enumerate(zip(items, chosen, strict=True)):
            if answer not in coded:  # many people give the same one
                item = check_count(f"the item of response {i}", answer[0], 0, last)
                missing = is_missing(answer[1])
                coded[answer] = (
                    item,
                    -1 if missing else self._position(item, composed(answer[1])),
                )
                if coded[answer][1] < 0 and not missing:
                    raise InputError(
                        f"participant {people[i]} chose {answer[1]!r} for "
                        f"{self.test_words[item]!r}, which is not among the alternatives"
                    )
        pairs = np.array([coded[answer] for answer in zip(items, chosen, strict=True)], int)
        asked, position = pairs.reshape(-1, 2).T
        kept = position >= 0
        return Responses(names.to_numpy(object)[who[kept]], asked[kept], position[kept])

    def _position(self, item: int, label: Label) -> int:
        if self.test is None:
            return self.referents.code.get(label, -1)
        offered = self.test.objects[item]
        return offered.index(label) if label in offered else -1

    def _find_answers(self, lexicon: Mapping[str, str]) -> Ints:
        stated = (self.test and self.test.correct) or [None] * len(self.test_words)
        spelled = {str(label): label for label in self.referents.code}
        positions = []
        for item, (word, right) in enumerate(zip(self.test_words, stated, strict=True)):
            if right is None:
                right = spelled.get(lexicon.get(str(word), str(word)))
            positions.append(-1 if right is None else self._position(item, right))
        return np.array(positions, int)

    def answers(self, lexicon: Mapping[str, str] | None) -> Ints:
        """The position of each item's correct object among its alternatives, or -1 for none."""
        if not lexicon:
            return self._default_answers
        for named, known in [(lexicon, self.vocabulary), (lexicon.values(), self.referents)]:
            refuse_near_misses(named, set(map(str, known.code)), "the lexicon, with the data,")
        return self._find_answers(lexicon)

    def chosen(self) -> Any:
        """The object of each single response, as an array of labels."""
        if self.responses is None:
            return np.zeros(0, object)
        at = self.alternatives.starts[self.responses.item] + self.responses.position
        return np.array(list(self.referents.code), object)[self.alternatives.codes[at]]

    def with_responses(self, responses: Responses, names: Mapping[Any, Any] | None = None) -> Self:
        """The same design with other responses, which are taken as already checked.

        If they are from only some of the people, `names` maps those people's names to their former.
        """
        other = copy.copy(self)
        accuracy = np.full(len(self.test_words), np.nan)
        other._set(responses=responses, n_subj=None, accuracy=accuracy)
        if names is not None:
            other._set(_groups=of_people(self._groups, names))
        return other

    def replace(self, **changes: Any) -> Self:
        """Make a copy with some other arguments, which is checked as a new condition is.

        Args:
            **changes: Any arguments of `Condition`. A new `accuracy` takes the place of any
                `responses`, and the other way round. If the tested words change, people's results
                must be given again, or be dropped with None.
        """
        arguments: dict[str, Any] = self._arguments() | {"groups": self._groups}
        for name in changes:
            check_option("each argument of replace", name, arguments)
        if changes.get("accuracy") is not None or changes.get("responses") is not None:
            arguments |= {"accuracy": None, "responses": None}
        arguments |= changes
        other = type(self)(**arguments)
        other._set(_levels={} if "groups" in changes else self._levels)
        # Results that go by the place of their item would silently go to other words.
        kept = {name for name in ("accuracy", "responses") if arguments[name] is not None}
        if other.test_words != self.test_words and (kept := kept - set(changes)):
            raise InputError(f"the tested words have changed, so give {kept.pop()} again")
        return other

    def _arguments(self) -> dict[str, Any]:
        """What would make this condition again."""
        accuracy: Any = None
        if not np.isnan(self.accuracy).all():
            values = [None if np.isnan(a) else a for a in self.accuracy.tolist()]
            accuracy = values if self.test else dict(zip(self.test_words, values, strict=True))
        responses = None
        if self.responses is not None:
            who, item, _ = self.responses
            responses = list(zip(who, item.tolist(), self.chosen(), strict=True))
        plain = {name: vars(self)[name] for name in ("words", "objects", "test", "n_subj", "label")}
        return plain | {"accuracy": accuracy, "responses": responses}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash((self.words, self.objects, self.test))

    def __repr__(self) -> str:
        name = "" if self.label is None else f" {self.label!r}"
        return (
            f"<Condition{name}: {len(self.words)} trials, {self.shape[0]} words, "
            f"{self.shape[1]} objects, {len(self.test_words)} test items>"
        )
