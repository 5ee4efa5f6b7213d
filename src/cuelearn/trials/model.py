"""The contract of a model that learns from a table of trials."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.data import Target
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged
from cuelearn.core.model import Candidates, Scorer
from cuelearn.engine import state
from cuelearn.engine.contents import Contents
from cuelearn.engine.driver import Record
from cuelearn.engine.model import TrialModel
from cuelearn.engine.packs import part_jobs
from cuelearn.engine.trial import Trial
from cuelearn.trials.axes import find_axis
from cuelearn.trials.drawing import as_answered, draw_responses
from cuelearn.trials.filtering import follow
from cuelearn.trials.learners import own_codes
from cuelearn.trials.plain import Learner, learn_each
from cuelearn.trials.plan import axes_for, plan_for
from cuelearn.trials.scoring import share_items
from cuelearn.trials.table import Trials


@dataclasses.dataclass(frozen=True)
class CategoryModel(TrialModel):
    """The base of category models.

    To write one, subclass this as a frozen dataclass and declare its numbers with
    `cuelearn.parameter`. Then either declare its `State` and write `respond` and `update`, which
    can be compiled, or write `learn` in plain NumPy. It then works in `run`, `fit` and `compare`.

    Attributes:
        State: A nested subclass of `cuelearn.State`, which names what a learner holds.
        compiled: False runs `start`, `respond` and `update` as plain Python. True compiles them.
            `"lanes"` also runs eight learners or candidates at once, so they must use
            `cuelearn.lanes.where`, and not `if`, on parameters, the state and the trial's values.
        stochastic: Set it to True if the model draws random numbers.
        unsupervised: Whether `update` is also called on a trial that has no right answer.
        rate_name: What a message tells the user to lower when the model diverges.

    Examples:
        This learner ignores the stimulus, and comes to prefer the answers that have been right.

        >>> from dataclasses import dataclass
        >>> import cuelearn as cl
        >>> @dataclass(frozen=True)
        ... class BaseRates(cl.category.CategoryModel):
        ...     rate: float = cl.parameter(fit=(0, 5), default=1.0)
        ...     class State(cl.State):
        ...         count = cl.learned("category")
        ...     def respond(self, s, trial, evidence):
        ...         evidence[:] = self.rate * s.count
        ...     def update(self, s, trial):
        ...         s.count[trial.category] += 1
        >>> run = cl.category.run(BaseRates(), cl.category.studies.shepard(1, 1, types=[1]))
        >>> run.state.count[["count_A", "count_B"]].to_numpy().tolist()
        [[8.0, 8.0]]
    """

    State: ClassVar[Any] = state.State
    unsupervised: ClassVar[bool] = False
    reads_cues: ClassVar[bool] = False
    ignores_stimulus: ClassVar[bool] = False

    def start(self, s: Any, trial: Trial) -> None:
        """Set up a new learner's state `s`, which holds zeros and whatever `given` returned.

        `trial` is the learner's first. Nothing need be done if all starts at 0.
        """

    def respond(self, s: Any, trial: Trial, evidence: Floats) -> None:
        """Fill in `evidence[k]` for each answer k, without learning anything.

        The probabilities are softmax(evidence). For Luce's rule, give the strengths' logarithms.
        """
        raise NotImplementedError

    def update(self, s: Any, trial: Trial) -> None:
        """Learn from the trial, changing `s` in place. It is not called without feedback."""

    def diverged(self, s: Any) -> Any:
        """Whether a learner's final state has grown without end. NaN always counts as that."""
        return False

    def given(self, trials: Trials) -> Mapping[str, Any]:
        """Values of the state that come from the whole table, such as exemplars, in plain Python.

        Returns:
            An array for any of the variables, with an entry for each learner or, for a variable
            with rows, for each row. Then `"learner"` says whose each row is. They serve every
            candidate of a fit, so they cannot depend on a parameter.
        """
        return {}

    def report(self, columns: dict[str, Any], trials: Trials) -> dict[str, Any]:
        """The model's own columns of the results, from those of its state, in plain Python.

        Like `given`, it cannot depend on a parameter.
        """
        return columns

    def learn(self, learner: Learner) -> Floats:
        """The probability of each category on each trial, before learning from that trial.

        Write this in place of `respond` and `update` to take a learner's trials all at once.

        Returns:
            An array of trials × `learner.n_categories` whose rows sum to 1.
        """
        raise InputError(
            f"{type(self).__name__} must define either respond and update, or the whole of learn; "
            "a built-in model has no learn to call, but its steps can be replaced"
        )

    @classmethod
    @functools.cache
    def written_as(cls) -> str:
        """The method that defines the model, which is the one that its latest subclass wrote."""
        written = (name for base in cls.__mro__ for name in _WAYS if name in vars(base))
        return next(written)

    @property
    def is_driven(self) -> bool:
        """A model that is written in another way than `respond` does not run on the engine."""
        return super().is_driven and self.written_as() == "respond"

    def prepare(self, data: Any, **options: Any) -> Trials:
        """`Trials` as they are, or a table with the arguments of `Trials.from_frame`."""
        if not isinstance(data, Trials) and options.keys() & {"dimensions", "cues"}:
            data, options = Trials.from_frame(data, **options), {}
        if not isinstance(data, Trials):
            raise InputError(
                f"{type(self).__name__} needs category.Trials, not {type(data).__name__}; "
                "make them with category.Trials.from_frame"
            )
        if options:
            raise InputError(f"category trials take no option {', '.join(options)}")
        outcomes = data.coding.outcomes
        if outcomes and not self.reads_cues and (data.rated or len(outcomes) > 1):
            raise InputError(
                f"{type(self).__name__} chooses one category, so it cannot "
                f"{'give ratings' if data.rated else 'learn several outcomes at once'}; "
                "use a conditioning model, or name the right category as label"
            )
        if data.coding.unshared_cue and not (self.reads_cues or self.ignores_stimulus):
            raise InputError(
                f"{type(self).__name__} reads every cue of the table as a dimension, and only some "
                f"learners meet {data.coding.unshared_cue!r}, which would change the others' "
                "results; run the groups apart, each from a table of its own, or give a cue the "
                "same name for all learners"
            )
        if self.written_as() != "respond":
            CategoryModel.check(self, data)
        self.check(data)
        return data

    def check(self, trials: Trials) -> None:
        """Refuse trials that this model cannot learn from."""
        name = type(self).__name__
        if len(trials) and not len(trials.coding.categories):
            raise InputError(f"{name} needs categories; name the trials' label column")
        if (trials.coded.query != len(trials.roles.dimensions)).any():
            raise InputError(f"{name} can be asked for the category only, not for a dimension")

    def usual_options(self, data: Trials, of_means: bool) -> dict[str, Any]:
        """A simulated loss is not worth refining far below its noise, and learners are runs too."""
        if not self.stochastic:
            return {}
        if not of_means or data.curves is None:
            return {"tol": 1e-3}
        cells = pd.DataFrame({"cell": data.curves.cell, "learner": data.learner}).query("cell >= 0")
        n_learners = min(cells.groupby("cell")["learner"].nunique(), default=1)
        return {"tol": 1e-3, "n_sim": math.ceil(500 / n_learners)}

    def with_entries(self, names: Iterable[str], data: Trials) -> Self:
        """Shares and directions that are equal by default get an entry for each label.

        So does one number for all, if an entry of it is named.
        """
        changes: dict[str, Any] = {}
        for name, entry, _ in (str(name).partition("[") for name in names):
            if (spec := self.parameters().get(name)) is None or not spec.per:
                continue
            value = getattr(self, name)
            needs_entries = spec.shares or spec.direction or (entry and value)
            if needs_entries and isinstance(value, float | None):
                axis = find_axis(spec.per, axes_for(self, data), self)
                if len(axis.own) > 1:  # AIC and BIC would count other groups' entries
                    raise InputError(
                        f"to fit {name}, all learners must have the same categories; fit those "
                        "with other categories apart, or give all the same labels"
                    )
                changes[name] = dict.fromkeys(axis.labels, value or 1.0)
        return dataclasses.replace(self, **changes)

    def answer(
        self,
        trials: Trials,
        candidates: Candidates,
        runs: range,
        seed: int,
        wanted: Ints | None = None,
        own: Ints | None = None,
        given: Contents | None = None,
        kept: Bools | None = None,
    ) -> Floats:
        """Probabilities, as candidates × runs × answers × trials.

        With `wanted`, only that answer of each trial is kept. With `own`, each learner runs only
        that candidate. With `given`, the learners start from those states. With `kept`, only those
        trials are in the result.
        """
        if self.written_as() == "respond":
            record = Record() if wanted is None else Record(wanted)
            record = record if kept is None else record.only(kept)
            plan = plan_for(self, trials)
            return plan.run(self, candidates, record, runs, seed, own, given).values
        if self.written_as() == "learn":
            p = learn_each(self, trials, candidates, runs, seed, own)
        else:
            p = self.probabilities(trials, candidates, None).transpose(0, 2, 1)[:, None]  # type: ignore[attr-defined]
            p = (
                p
                if own is None
                else np.take_along_axis(p, own[trials.learner][None, None, None], 0)
            )
        p = p if wanted is None else np.take_along_axis(p, wanted[None, None, None], axis=2)
        return p if kept is None else p.compress(kept, axis=3)

    def predict(
        self, data: Trials, candidates: Candidates, target: Target, n_sim: int, seed: int
    ) -> Floats:
        """Candidates × runs × items, such as the trials that have a right answer."""
        runs = range(n_sim if self.stochastic else 1)
        if target in ("correct", "response"):
            wanted = data.coded.answer if target == "correct" else data.coded.response
            p = self.answer(data, candidates, runs, seed, np.maximum(wanted, 0))[:, :, 0]
            return p if wanted.min(initial=0) == 0 else p.compress(wanted >= 0, axis=2)
        kept, items, unoffered = data.derived(_shares if target == "shares" else _every_category)
        p = self.answer(data, candidates, runs, seed, kept=kept)
        chosen = p.reshape(*p.shape[:2], -1)
        if target == "all" or len(items) < chosen.shape[2]:  # shares of every answer are in order
            chosen = chosen.take(items, axis=2)
        chosen[..., unoffered] = 0
        chosen[np.isnan(p[:, :, 0]).any(axis=2)] = np.nan  # only the first shows divergence
        return chosen

    def follow(
        self,
        data: Trials,
        candidates: Candidates,
        lapse: Floats,
        scored: Bools,
        n_sim: int,
        seed: int,
    ) -> Floats | None:
        if not (self.stochastic and self.is_driven):
            return None
        return follow(self, data, candidates, lapse, scored, n_sim, seed)

    def scorer(self, data: Trials, scored: Bools, parts: Ragged) -> Scorer | None:
        """See `Model.scorer`. The driver sums each job's log likelihood as it goes."""
        if self.stochastic or not self.is_driven or data.rated:
            return None
        plan, wanted = plan_for(self, data), np.array(data.coded.response, np.int64)
        wanted[np.flatnonzero(wanted >= 0)[~scored]] = -1
        answered = np.bincount(data.learner, wanted >= 0, data.n_learners) > 0

        def score(candidates: Candidates, lapse: Floats, part: Ints) -> Floats:
            (person, candidate), record = part_jobs(parts, part), Record(wanted, lapse=lapse)
            outcome = plan.run(self, candidates, record, range(1), 0, candidate, learners=person)
            sums = np.where(answered[person], outcome.values.ravel(), 0)  # even if they diverge
            return np.asarray(np.bincount(candidate, sums, len(part)), float)

        return score

    def simulate(self, data: Trials, seed: int, lapse: float = 0.0) -> Trials:
        """The trials with responses, and curves, that are drawn from this model or guessed.

        If the trials have answers, those that have none stay so.
        """
        p = self.answer(data, self.candidates(), range(1), seed)[0, 0]
        self.check_finite(p)
        return as_answered(draw_responses(data, by_query(data, p), seed, lapse), data)


_WAYS = ("probabilities", "learn", "respond")


def _shares(trials: Trials) -> tuple[Bools, Ints, Ints]:
    """The trials to keep, each item's place among answers × trials, and those not on offer."""
    trial, answer, _ = trials.derived(share_items)
    kept = np.bincount(trial, minlength=len(trials)) > 0
    return kept, answer * kept.sum() + kept.cumsum()[trial] - 1, trial[:0]


def _every_category(trials: Trials) -> tuple[Bools, Ints, Ints]:
    kept = trials.coded.asks
    trial, category = np.indices((kept.sum(), len(trials.categories))).reshape(2, -1)
    answer = own_codes(category, trials.learner[kept][trial], trials.coding)
    return kept, answer * kept.sum() + trial, np.flatnonzero(answer < 0)


def by_query(trials: Trials, p: Floats) -> dict[int, Floats]:
    """Answers × trials as trials × codes, for the label and each queried dimension.

    A trial that asks for another, or about no outcome, has NaN.
    """
    label, query = len(trials.roles.dimensions), trials.coded.query
    if trials.coded.asked is not None:
        p = np.where(trials.coded.asked < 0, np.nan, p)
    if query.min(initial=label) == label:
        return {label: p.T}
    n_codes = trials.coding.n_codes
    asked = [label, *np.unique(query[query != label]).tolist()]
    return {i: np.where(query == i, p[: n_codes[i]], np.nan).T for i in asked}
