"""Parts of one set of data, such as people or folds, that are scored together."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.labels import Ragged
from cuelearn.core.model import Scorer
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import check_stop, map_tasks, n_workers, slices
from cuelearn.fitting.objectives import Likelihood
from cuelearn.fitting.problem import Problem

_JOBS_AT_ONCE = 2**15
_PARTS_AT_ONCE = 16


class Panel:
    """Scores any candidate on any part. Part i is the rows `parts[i]` of the data's `units(by)`.

    The likelihood of responses takes one call of the engine for all the parts, with a job to a
    lane. Any other loss, or a stochastic model, takes a call for each part. A part's loss never
    depends on what is scored beside it.

    A parameter that is varied must be set in the problem's model, as `Problem.at` sees to.
    `keys` name the parts' random numbers, and are by default their positions.
    """

    def __init__(
        self,
        problem: Problem,
        parts: Sequence[Ints | None],
        by: str | None = None,
        keys: Sequence[int] | None = None,
    ) -> None:
        self.whole, self.parts, self.by = problem, parts, by
        self.keys = range(len(parts)) if keys is None else keys
        self._problems: dict[int, Problem] = {}

    @classmethod
    def of_each(cls, problem: Problem, units: Ints, by: str | None) -> Self:
        """A part for each of some units."""
        return cls(problem, list(units[:, None]), by, units.tolist())

    def __getstate__(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if name != "_engine"} | {"_problems": {}}

    def __len__(self) -> int:
        return len(self.parts)

    def problem(self, part: int) -> Problem:
        """One part alone. A part that is None is all the data."""
        if (rows := self.parts[part]) is None:
            return self.whole
        if part not in self._problems:
            seed = derive_seed(self.whole.seed, 0, self.keys[part])
            self._problems[part] = self.whole.of_units(rows, self.by, seed)
        return self._problems[part]

    def batches(self, parts: Ints, executor: Any) -> list[Ints]:
        """Some parts in groups to search together, of which every worker gets several."""
        is_quick = self._engine is not None and getattr(self.whole.model, "compiled", False)
        size = min(-(-len(parts) // (4 * n_workers(executor))), _PARTS_AT_ONCE) if is_quick else 1
        return [parts[some] for some in slices(len(parts), max(size, 1))]

    def losses(self, varied: Mapping[str, Floats], part: Ints) -> Floats:
        """The loss of each candidate on its `part`: infinite for one that diverges or gives NaN.

        It is fastest if each part's candidates stand together, and are a multiple of eight.
        """
        out = np.empty(len(part))
        if self._engine is None:
            firsts = np.flatnonzero(np.diff(part, prepend=-1)).tolist()

            def score_part(_: None, rows: slice) -> None:
                own = {name: values[rows] for name, values in varied.items()}
                out[rows] = self.problem(int(part[rows.start])).losses(own)

            map_tasks(score_part, None, list(map(slice, firsts, [*firsts[1:], None])))
            return out
        size = max(_JOBS_AT_ONCE // self._engine[1] // 8, 1) * 8
        for rows in slices(len(part), size):
            check_stop()  # the engine looks only during long calls
            out[rows] = self._score({name: x[rows] for name, x in varied.items()}, part[rows])
        out[~np.isfinite(out)] = np.inf
        return out

    @functools.cached_property
    def _engine(self) -> tuple[Scorer, int] | None:
        """The model's scorer and the most people in a part, if one call can serve them all."""
        whole, objective = self.whole, self.whole.objective
        if not isinstance(objective, Likelihood):
            return None
        everyone = np.arange(len(objective.choices.starts) - 1)
        units = whole.data.members(self.by) if any(r is not None for r in self.parts) else everyone
        if units is None:
            return None
        people = [everyone if rows is None else units.take(rows).codes for rows in self.parts]  # type: ignore[union-attr]
        parts = Ragged.from_lengths(list(map(len, people)), np.concatenate(people))
        scorer = whole.model.scorer(whole.data, objective.scored, parts)
        return scorer and (scorer, int(parts.lengths.max()))

    def _score(self, varied: Mapping[str, Floats], part: Ints) -> Floats:
        assert self._engine is not None
        scorer, whole = self._engine[0], self.whole
        varied = varied or {"": np.zeros(len(part))}  # something must say how many there are
        return -scorer(whole.model.candidates(varied), whole.lapses(varied), part)
