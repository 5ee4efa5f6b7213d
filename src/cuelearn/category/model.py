"""What all category models share. A user's own model needs only `CategoryModel.learn`."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.data import Target
from cuelearn.core.errors import DivergenceError, InputError
from cuelearn.core.model import Candidates, Model, count_candidates
from cuelearn.core.tasks import check_stop
from cuelearn.trials.drawing import draw_responses
from cuelearn.trials.table import Trials


class Learner(NamedTuple):
    """One learner's trials, in order, as read-only arrays.

    Attributes:
        stimuli: Trial × dimension. A continuous value is scaled by its stated range, a nominal
            one is a code from 0, and a missing one is NaN.
        category: The right category of each trial, from 0, or -1 where there is none.
        feedback: Whether the learner is told the category after the trial.
        n_categories: The number of categories to choose from.
        nominal: Whether each dimension is nominal.
    """

    stimuli: Floats
    category: Ints
    feedback: Bools
    n_categories: int
    nominal: Bools

    def distances(self, a: Floats, b: Floats) -> Floats:
        """|a − b| on each dimension: 0 or 1 on a nominal one, and 0 where a value is missing."""
        apart = np.nan_to_num(np.abs(a - b))
        return np.where(self.nominal, apart > 0, apart)


class Trace(NamedTuple):
    """One run, with a row for each coded trial."""

    trials: Trials
    probabilities: Mapping[int, Floats]  # by queried dimension: trial × its codes
    columns: Mapping[str, Any] = {}  # the model's own
    state: Any = None


@dataclasses.dataclass(frozen=True)
class CategoryModel(Model):
    """The base of category models.

    To write one, subclass this as a frozen dataclass, declare its numbers with
    `cuelearn.parameter`, and define `learn`. It then works in `run`, `fit` and `compare`.
    """

    _to_lower: ClassVar[str] = "its learning rate"  # if it diverges

    def learn(self, learner: Learner) -> Floats:
        """The probability of each category on each trial, before learning from that trial.

        Returns:
            An array of trials × `learner.n_categories` whose rows sum to 1.
        """
        raise NotImplementedError(f"{type(self).__name__} must define learn(self, learner)")

    def probabilities(self, trials: Trials, candidates: Candidates, wanted: Ints | None) -> Floats:
        """Candidates × trials × categories, with NaN for a learner that diverges.

        With `wanted`, the last axis holds only that category of each trial. Compiled models
        override this, in place of `learn`.
        """
        n_candidates = count_candidates(candidates)
        width = trials.coding.offered.shape[1] if wanted is None else 1
        result = np.zeros((n_candidates, len(trials), width))
        for c in range(n_candidates):
            values = [float(v) for table in candidates.values() for v in np.ravel(table[c])]
            model = self._with_candidate(candidates, values)
            for learner, start in zip(trials.derived(_learners), trials.starts, strict=False):
                check_stop()
                p = model._checked_learn(learner)
                rows = slice(start, start + len(p))
                if wanted is None:
                    result[c, rows, : p.shape[1]] = p
                else:
                    result[c, rows, 0] = p[np.arange(len(p)), wanted[rows]]
        return result

    def trace(
        self, trials: Trials, seed: int, *, regressors: bool = False, state: Any = None
    ) -> Trace:
        """Run this model, and keep all that it can report."""
        if regressors or state is not None:
            asked = "regressors" if regressors else "state to go on from"
            raise InputError(f"{type(self).__name__} has no {asked}")
        p = self.probabilities(trials, self.candidates(), None)[0]
        if np.isnan(p).any():
            raise DivergenceError(f"{self} diverged; lower {self._to_lower}")
        return Trace(trials, {len(trials.roles.dimensions): p})

    def prepare(self, data: Any, **options: Any) -> Trials:
        """`Trials` as they are, or a table with the arguments of `Trials.from_frame`."""
        if not isinstance(data, Trials) and "dimensions" in options:
            data, options = Trials.from_frame(data, **options), {}
        if not isinstance(data, Trials):
            raise InputError(
                f"{type(self).__name__} needs category.Trials, not {type(data).__name__}; "
                "make them with category.Trials.from_frame"
            )
        if options:
            raise InputError(f"category trials take no option {', '.join(options)}")
        self.check(data)
        return data

    def check(self, trials: Trials) -> None:
        """Refuse trials that this model cannot learn from."""
        name = type(self).__name__
        if len(trials) and not len(trials.coding.categories):
            raise InputError(f"{name} needs categories; name the trials' label column")
        if (trials.coded.query != len(trials.roles.dimensions)).any():
            raise InputError(f"{name} can be asked for the category only, not for a dimension")

    def predict(
        self, data: Trials, candidates: Candidates, target: Target, n_sim: int, seed: int
    ) -> Floats:
        """Candidates × runs × the trials that have a right answer, or that have a response."""
        wanted = data.coded.answer if target == "correct" else data.coded.response
        p = self.chosen(data, candidates, np.maximum(wanted, 0), n_sim, seed)
        return p if wanted.min(initial=0) == 0 else p.compress(wanted >= 0, axis=2)

    def chosen(
        self, trials: Trials, candidates: Candidates, wanted: Ints, n_sim: int, seed: int
    ) -> Floats:
        """The probability of each trial's `wanted` answer, as candidates × runs × trials."""
        return self.probabilities(trials, candidates, wanted)[:, None, :, 0]

    def simulate(self, data: Trials, seed: int, lapse: float = 0.0) -> Trials:
        """The trials with responses, and curves, that are drawn from this model or guessed."""
        return draw_responses(data, self.trace(data, seed).probabilities, seed, lapse)

    def _with_candidate(self, candidates: Candidates, values: list[float]) -> "CategoryModel":
        names = [key for name in candidates for key in self._flat(name) or [name]]
        return self.replace(dict(zip(names, values, strict=True)))

    def _checked_learn(self, learner: Learner) -> Floats:
        with np.errstate(all="ignore"):
            p = np.asarray(self.learn(learner), float)
        shape = (len(learner.category), learner.n_categories)
        if p.shape == shape and not np.isfinite(p).all():
            return np.full(shape, np.nan)
        if p.shape != shape or p.min() < 0 or np.abs(p.sum(axis=1) - 1).max() > 1e-6:
            raise InputError(
                f"{type(self).__name__}.learn must return probabilities of shape {shape} "
                f"(trials × categories) whose rows sum to 1; it returned shape {p.shape}"
            )
        return p


def nominal_dimensions(trials: Trials) -> Bools:
    """Whether each dimension is nominal."""
    return np.array([name not in trials.roles.continuous for name in trials.roles.dimensions])


def _learners(trials: Trials) -> list[Learner]:
    coded, nominal = trials.coded, nominal_dimensions(trials)
    arrays = (coded.values[:, :-1], coded.answer[:], coded.feedback & (coded.answer >= 0))
    for array in (*arrays, nominal):
        array.flags.writeable = False
    stimuli, category, feedback = arrays
    spans = map(slice, trials.starts[:-1], trials.starts[1:])
    return [
        Learner(stimuli[rows], category[rows], feedback[rows], int(n), nominal)
        for rows, n in zip(spans, trials.coding.n_categories, strict=True)
    ]
