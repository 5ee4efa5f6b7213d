"""Running one word model, and its labelled results."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.model import with_lapses
from cuelearn.core.random import check_seed, derive_seed
from cuelearn.engine.people import People
from cuelearn.xsl.conditions import Condition
from cuelearn.xsl.design import changed_settings
from cuelearn.xsl.engine import evaluate
from cuelearn.xsl.model import WordModel
from cuelearn.xsl.study import Study

if TYPE_CHECKING:
    import xarray as xr


@dataclass(eq=False, repr=False)
class Fit:
    """A model's result in one condition.

    Attributes:
        condition: The condition.
        p_correct: The probability of the correct object, for each test item. It is NaN for a word
            with no correct object.
        perf: The same, under the name that XSLmodels gives it.
        responses: The same for each simulated learner, as learners × items.
        sse: Σ (p_correct − accuracy)², or NaN if no item has an accuracy.
    """

    condition: Condition
    p_correct: Floats
    responses: Floats
    sse: float
    _matrices: Floats
    _has_trajectory: bool

    @property
    def perf(self) -> Floats:
        return self.p_correct

    def _labelled(self, matrices: Floats, **trial: Any) -> "xr.DataArray":
        import xarray as xr

        words, objects = self.condition.vocabulary, self.condition.referents
        values = matrices.take(words.order, axis=-2).take(objects.order, axis=-1)
        labels = {**trial, "word": words.labels.to_numpy(), "object": objects.labels.to_numpy()}
        return xr.DataArray(values, labels, list(labels), name="strength")

    @functools.cached_property
    def matrix(self) -> "xr.DataArray":
        """The final word × object strengths. For a stochastic model, the learners' mean."""
        return self._labelled(self._matrices[-1])

    @functools.cached_property
    def trajectory(self) -> "xr.DataArray":
        """The matrix after each trial, counted from 1, as trial × word × object."""
        if not self._has_trajectory:
            raise InputError("the trajectory was not kept; run with trajectory=True")
        n = len(self._matrices) if self.condition.words else 0
        return self._labelled(self._matrices[:n], trial=np.arange(1, n + 1))

    def __repr__(self) -> str:
        return f"<Fit to {self.condition!r}: sse {self.sse:.6g}>"


class Run:
    """A model's results in all the conditions.

    Attributes:
        model: The model.
        data: The conditions. After `simulate` they hold the drawn responses.
        fits: The result of each condition or, with `params`, of each person in each condition.
        sse: The mean of the conditions' `sse`, weighted by their `n_subj`.
        unweighted_sse: The plain mean. Both are NaN if no condition has an accuracy.
    """

    def __init__(self, model: WordModel, study: Study, fits: list[Fit], people: list[Any]) -> None:
        self.model, self.data, self.fits = model, list(study.conditions), fits
        self._study, self._people = study, people
        counted = study.weights > 0
        errors = np.array([fit.sse for fit in fits])[counted]
        self.sse = (
            float(np.average(errors, weights=study.weights[counted])) if counted.any() else math.nan
        )
        self.unweighted_sse = float(errors.mean()) if counted.any() else math.nan

    def to_frame(self) -> pd.DataFrame:
        """One row per test item, with its `condition`, `word`, `p_correct` and people's `accuracy`.

        `perf` is `p_correct` again. With `params` by person, `participant` comes first. The data's
        grouping columns come last, if each has one value for all the people behind a row.
        """
        frame, condition = self._study.test_items(), self._study.item_condition
        frame["p_correct"] = np.concatenate([[], *(fit.p_correct for fit in self.fits)])
        frame.insert(2, "perf", frame["p_correct"])
        keys = self._people[0].index if self._people else ()  # a group may be among them
        return self._study.with_groups(self._by_person(frame, condition), condition, keys)

    def strengths(self) -> pd.DataFrame:
        """Every cell of every matrix, with its `condition`, `word`, `object` and `strength`."""
        cells = [fit.matrix.to_series().reset_index() for fit in self.fits]
        if not cells:
            return pd.DataFrame(columns=["condition", "word", "object", "strength"])
        table = pd.concat(cells, keys=self._study.labels, names=["condition", None])
        table = table.reset_index("condition").reset_index(drop=True)
        return self._by_person(table, np.arange(len(cells)).repeat(list(map(len, cells))))

    def _by_person(self, table: pd.DataFrame, fit: Ints) -> pd.DataFrame:
        if self._people:
            keys = pd.DataFrame(self._people).infer_objects().iloc[fit].reset_index(drop=True)
            table = pd.concat([keys, table], axis=1)
        return table

    def __repr__(self) -> str:
        return f"<Run of {self.model} on {len(self.fits)} conditions: sse {self.sse:.6g}>"


def run(
    model: WordModel,
    conditions: Condition | Iterable[Condition],
    reps: int = 1,
    n_sim: int = 500,
    seed: int | None = 0,
    *,
    params: Any = None,
    start_matrix: Any = None,
    test_noise: float = 0.0,
    lexicon: Any = None,
    pool: bool = False,
    trajectory: bool = False,
) -> Run:
    """Train a word model in each condition, and test it.

    Args:
        model: A word model, such as `xsl.RescorlaWagner()`.
        conditions: One `Condition` or several, as `read_conditions` returns them.
        reps: How many times the trials are run, at least 1. The learner is not reset in between.
        n_sim: The number of simulated learners of a stochastic model, at least 1. Their mean is
            the result, so more of them make it depend less on the seed.
        seed: The seed of a stochastic model's random numbers. None takes a fresh one.
        params: A table, or its path, that gives each `participant` or each `condition` its own
            parameters, such as the result of `fit_each`. Parameters that it lacks are the
            model's. A column `lapse` mixes in that share of guesses, as the fit did. One row
            that names nobody is everyone's.
        start_matrix: Strengths to start from, as a labelled word × object DataArray or DataFrame.
            It is aligned by label, and the cells that it lacks are 0.
        test_noise: A number, at least 0, that is added to every strength before a Luce choice.
            The larger it is, the closer the choice comes to guessing.
        lexicon: The correct object of each word: a mapping, pairs, or a table with the columns
            `word` and `object`. For other words it is the object with the word's label.
        pool: Whether to choose from the learners' mean matrix, as R does, and not from each one's.
        trajectory: Whether to keep the matrix after every trial, as each fit's `trajectory`.

    Returns:
        A `Run`, whose `to_frame()` has the probability of the correct object for each test item.

    Raises:
        DivergenceError: If the weights grow without end.

    Examples:
        Each word is heard twice with its own object, and once with each of the others.

        >>> from cuelearn import xsl
        >>> pairs = [[1, 2], [2, 3], [3, 1]]
        >>> run = xsl.run(xsl.Cooccurrence(), xsl.Condition(pairs, pairs))
        >>> run.to_frame()["p_correct"].tolist()
        [0.5, 0.5, 0.5]
    """
    settings = {"start_matrix": start_matrix, "test_noise": test_noise, "lexicon": lexicon}
    study = _prepare(model, conditions, **changed_settings(reps=reps, pool=pool, **settings))
    sampling = check_count("n_sim", n_sim, high=10_000_000), check_seed(seed)
    return _run(model, study, _parts(model, study, params), sampling, bool(trajectory))


def simulate(
    model: WordModel,
    conditions: Condition | Iterable[Condition],
    *,
    params: Any = None,
    seed: int | None = 0,
    **options: Any,
) -> Run:
    """Run a word model as participants, and draw their choices on the test.

    A condition with single responses gets new ones from the same people to the same items. In any
    other, `n_subj` people, or else one, answer the items that have an accuracy, or all if none has.

    Args:
        model: A word model.
        conditions: The design, as one `Condition` or several.
        params: Each participant's or condition's own parameters, as in `run`.
        seed: The seed of the responses, and of the model's own random numbers. None takes a
            fresh one.
        **options: `reps`, `start_matrix`, `test_noise`, `lexicon` and `pool`, as in `run`.

    Returns:
        A `Run` whose `data` can be fitted, and whose accuracies are those of the drawn responses.

    Examples:
        >>> from cuelearn import xsl
        >>> pairs = [[1, 2], [2, 3], [3, 1]]
        >>> people = xsl.simulate(xsl.Cooccurrence(), xsl.Condition(pairs, pairs, n_subj=4000))
        >>> people.to_frame()["accuracy"].round(1).tolist()
        [0.5, 0.5, 0.5]
    """
    study, seed = _prepare(model, conditions, **options), check_seed(seed)
    parts = [
        part._replace(study=part.model.simulate(part.study, derive_seed(seed, i), part.lapse))
        for i, part in enumerate(_parts(model, study, params))
    ]
    return _run(model, study, parts, (500, seed), False)


class _Part(NamedTuple):
    """The conditions that share one set of parameters."""

    model: WordModel
    study: Study
    lapse: float = 0.0
    person: Any = None


def _prepare(model: WordModel, conditions: Any, **options: Any) -> Study:
    if not isinstance(model, WordModel):
        raise InputError(f"model must be a word model, such as xsl.RescorlaWagner(), not {model!r}")
    return model.prepare(conditions, **options)


def _parts(model: WordModel, study: Study, params: Any) -> list[_Part]:
    if params is None:
        return [_Part(model, study)]
    people = People.read(model, params)

    def part(row: int, study: Study, person: Any = None) -> _Part:
        own = model.replace({name: values[row] for name, values in people.params.items()})
        return _Part(own, study, people.lapse[row], person)

    if not (by := people.keys.columns.tolist()):  # its one row is everyone's
        return [part(people.rows_of(pd.DataFrame(index=[0]))[0], study)]
    # A condition without a label is known by its place, which selecting would change.
    study = study.with_conditions(
        [c if c.label is not None else c.replace(label=i) for i, c in enumerate(study.conditions)]
    )
    units, parts = study.units(by), []
    for unit, row in enumerate(people.rows_of(units)):
        person = (
            None if by == ["condition"] else units.iloc[unit].drop("condition", errors="ignore")
        )
        parts.append(part(row, study.select(np.array([unit]), by), person))
    return parts


def _run(
    model: WordModel, study: Study, parts: list[_Part], sampling: tuple[int, int], trajectory: bool
) -> Run:
    fits = [fit for part in parts for fit in _fits(part, sampling, trajectory)]
    if len(parts) == 1:
        study = parts[0].study
    else:
        study = study.with_conditions([fit.condition for fit in fits])
    people = [p.person for p in parts for _ in p.study.conditions if p.person is not None]
    return Run(model, study, fits, people)


def _fits(part: _Part, sampling: tuple[int, int], trajectory: bool) -> list[Fit]:
    model, study, lapse, _ = part
    asked, design = study.ask_correct, study.design
    job = evaluate(
        model, design, model.candidates(), asked, *sampling, keep=True, trajectory=trajectory
    )
    responses = np.full((job.p.shape[1], len(study.scored)), np.nan)
    chance = 1 / design.alternatives.lengths[study.scored]
    responses[:, study.scored] = with_lapses(job.p[0], lapse, chance)
    perf = responses.mean(axis=0)
    errors = np.nan_to_num((perf - study.observed[0]) ** 2)
    sse = np.bincount(study.item_condition, errors, len(study.conditions))
    sse = np.where(study.weights > 0, sse, np.nan).tolist()
    items, cells = design.first_item.tolist(), job.first_matrix.tolist()
    diverged = not np.isfinite(job.matrices).all()
    fits = []
    for c, condition in enumerate(study.conditions):
        n = max(1, design.reps * len(condition.words)) if trajectory else 1
        matrices = job.matrices[cells[c] : cells[c + 1]].reshape(n, *condition.shape)
        if diverged:
            model.check_finite(matrices, f" in condition {study.labels[c]}")
        own = slice(items[c], items[c + 1])
        fits.append(Fit(condition, perf[own], responses[:, own], sse[c], matrices, trajectory))
    return fits
