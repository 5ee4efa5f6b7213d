"""What a word model is: parameters, and a rule for one trial."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.data import Target
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.model import Candidates, Scorer, parameter, with_lapses
from cuelearn.engine.model import TrialModel
from cuelearn.xsl.conditions import Responses
from cuelearn.xsl.engine import evaluate
from cuelearn.xsl.jobs import likelihood_scorer
from cuelearn.xsl.study import Study


def softmax_parameter() -> Any:
    """The field `phi`: the inverse temperature of softmax choice, or None for Luce choice."""
    return parameter(fit=(0, 20), default=None)


@dataclass(frozen=True)
class WordModel(TrialModel):
    """The base of every word model.

    To write one, subclass this as a frozen dataclass, declare its numbers with
    `cuelearn.parameter`, and write `step`. It then works in `run`, `fit` and `compare`.

    Attributes:
        compiled: False runs the methods as plain Python. True compiles them with Numba. `"lanes"`
            also runs eight candidates at once, so the methods must use `cuelearn.lanes.where`,
            and not `if`, on anything that depends on a parameter.
        stochastic: Set it to True if the model draws random numbers.
        takes_start_matrix: Whether the state can start from a user's matrix.
        signed: Whether strengths can be negative.
        rate_name: What a message tells the user to lower when the model diverges.

    Examples:
        >>> from dataclasses import dataclass
        >>> import numpy as np
        >>> from cuelearn import xsl
        >>> @dataclass(frozen=True)
        ... class Counting(xsl.WordModel):
        ...     def step(self, M, words, objects, rng):
        ...         M[np.ix_(words, objects)] += 1
        >>> pairs = [[1, 2], [2, 3], [3, 1]]
        >>> xsl.run(Counting(), xsl.Condition(pairs, pairs)).fits[0].p_correct.tolist()
        [0.5, 0.5, 0.5]
    """

    takes_start_matrix: ClassVar[bool] = False
    signed: ClassVar[bool] = True
    _unset = None

    def start(self, M: Floats) -> Any:
        """Return a new learner's state. `M` is a word × object matrix for it to use."""
        return M

    @abstractmethod
    def step(self, state: Any, words: Ints, objects: Ints, rng: Any) -> None:
        """Learn from one trial, changing `state` in place.

        `words` and `objects` index the matrix. A model that sets `stochastic = True` draws from
        `rng`: a NumPy generator or, if compiled, a stream for `core.random.uniform`.
        """

    def strengths(self, state: Any) -> Floats:
        """Return the word × object matrix that choices read. Learning may go on afterwards."""
        return state

    def diverged_on(self, state: Any, words: Ragged, objects: Ragged) -> Any:
        """Whether the final state makes nonsense of the trials, and so has diverged.

        Trial t has the words `words.codes[words.starts[t] : words.starts[t + 1]]`, and likewise
        the objects. NaN among the strengths always counts as divergence.
        """
        return False

    def state_size(self, n_words: int, n_objects: int) -> int:
        """About how many numbers a learner holds, for the check on memory."""
        return 3 * n_words * n_objects

    def prepare(self, data: Any, **options: Any) -> Study:
        data = Study.of(data, options)
        if data.settings["start_matrix"] is None:
            return data
        if not self.takes_start_matrix:
            raise InputError(f"{type(self).__name__} does not take a start_matrix")
        if not self.signed and data.design.start.min(initial=0) < 0:
            raise InputError(
                f"start_matrix has negative values, and {type(self).__name__} has none"
            )
        return data

    def predict(
        self, data: Study, candidates: Candidates, target: Target, n_sim: int, seed: int
    ) -> Floats:
        if target == "correct":
            return evaluate(self, data.design, candidates, data.ask_correct, n_sim, seed).p
        asked, responses = data.ask_responses
        return evaluate(self, data.design, candidates, asked, n_sim, seed).p.take(responses, axis=2)

    def scorer(self, data: Study, scored: Bools, parts: Ragged) -> Scorer | None:
        is_exact = self.is_driven and not self.stochastic
        return likelihood_scorer(self, data, scored, parts) if is_exact else None

    def simulate(self, data: Study, seed: int, lapse: float = 0.0) -> Study:
        """Where a condition has no single responses to replace, `n_subj` people, or one, answer."""
        starts, lengths = data.design.alternatives.starts, data.design.alternatives.lengths
        every = Ragged(starts, (np.arange(starts[-1]) - starts[:-1].repeat(lengths)).astype("u4"))
        p = evaluate(self, data.design, self.candidates(), every, 500, seed).p[0, 0]
        self.check_finite(p)
        p = with_lapses(p, lapse, 1 / lengths.repeat(lengths))
        rng, below = np.random.default_rng(seed), np.append(0, np.cumsum(p))
        conditions, n_people = [], 0
        item: Ints
        for condition, first in zip(data.conditions, data.design.first_item, strict=False):
            if condition.responses is None:
                known = np.isfinite(condition.accuracy)  # a simulation tests what the study did
                offered = lengths[first : first + len(known)] > 0
                asked = np.flatnonzero(offered & (known | ~known.any()))
                people = n_people + 1 + np.arange(condition.n_subj or 1)
                who, item = people.repeat(len(asked)).astype(object), np.tile(asked, len(people))
                n_people += len(people)
            else:
                who, item, _ = condition.responses
            begin, n = starts[first + item], lengths[first + item]
            chosen = np.searchsorted(below, below[begin] + rng.random(len(item)), "right") - 1
            responses = Responses(who, item, np.clip(chosen - begin, 0, n - 1))
            conditions.append(condition.with_responses(responses))
        return data.with_conditions(conditions)
