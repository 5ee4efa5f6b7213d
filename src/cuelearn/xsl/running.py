"""Running one word model, and its labelled results."""

import functools
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.random import check_seed
from cuelearn.xsl.conditions import Condition
from cuelearn.xsl.engine import evaluate
from cuelearn.xsl.model import WordModel
from cuelearn.xsl.study import Study, changed_settings

if TYPE_CHECKING:
    import xarray as xr


class Fit:
    """A model's result in one condition.

    Attributes:
        condition: The condition.
        perf: P(correct) for each test item. It is NaN for a word with no correct object.
        responses: The same for each simulated learner, as learners × items.
        sse: Σ (perf − accuracy)², or NaN if no item has an accuracy.
    """

    def __init__(
        self,
        condition: Condition,
        perf: Floats,
        responses: Floats,
        sse: float,
        matrices: Floats,
        has_trajectory: bool,
    ) -> None:
        self.condition, self.perf, self.responses, self.sse = condition, perf, responses, sse
        self._matrices, self._has_trajectory = matrices, has_trajectory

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
        fits: The result of each condition.
        sse: The mean of the conditions' `sse`, weighted by their `n_subj`.
        unweighted_sse: The plain mean. Both are NaN if no condition has an accuracy.
    """

    def __init__(self, model: WordModel, study: Study, fits: list[Fit]) -> None:
        self.model, self.fits, self._study = model, fits, study
        counted = study.weights > 0
        errors = np.array([fit.sse for fit in fits])[counted]
        self.sse = (
            float(np.average(errors, weights=study.weights[counted])) if counted.any() else math.nan
        )
        self.unweighted_sse = float(errors.mean()) if counted.any() else math.nan

    def to_frame(self) -> pd.DataFrame:
        """One row per test item: `condition`, `word`, `perf` and `accuracy`."""
        frame = self._study.test_items()
        frame.insert(2, "perf", np.concatenate([[], *(fit.perf for fit in self.fits)]))
        return frame

    def strengths(self) -> pd.DataFrame:
        """Every cell of every matrix: `condition`, `word`, `object` and `strength`."""
        cells = [fit.matrix.to_series().reset_index() for fit in self.fits]
        if not cells:
            return pd.DataFrame(columns=["condition", "word", "object", "strength"])
        table = pd.concat(cells, keys=self._study.labels, names=["condition", None])
        return table.reset_index("condition").reset_index(drop=True)

    def __repr__(self) -> str:
        return f"<Run of {self.model} on {len(self.fits)} conditions: sse {self.sse:.6g}>"


def run(
    model: WordModel,
    conditions: Condition | Iterable[Condition],
    reps: int = 1,
    n_sim: int = 500,
    seed: int | None = 0,
    *,
    start_matrix: Any = None,
    test_noise: float = 0.0,
    lexicon: Any = None,
    pool: bool = False,
    trajectory: bool = False,
) -> Run:
    """Train a word model in each condition, and test it.

    Args:
        model: A word model, such as `xsl.RescorlaWagner()`.
        conditions: One condition or several.
        reps: How many times the trials are run, without a reset.
        n_sim: The number of simulated learners, for a stochastic model.
        seed: The seed of a stochastic model. None draws a fresh one.
        start_matrix: Strengths to start from, as a labelled word × object DataArray or DataFrame.
            It is aligned by label, and the cells that it lacks are 0.
        test_noise: A number added to every strength before the choice.
        lexicon: The correct object of each word: a mapping, pairs, or a table with the columns
            `word` and `object`. For other words it is the object with the word's label.
        pool: Choose from the learners' mean matrix, as R does, and not from each one's own.
        trajectory: Keep the matrix after every trial.

    Raises:
        DivergenceError: If the weights grow without end.
    """
    if not isinstance(model, WordModel):
        raise InputError(f"model must be a word model, such as xsl.RescorlaWagner(), not {model!r}")
    settings = {"start_matrix": start_matrix, "test_noise": test_noise, "lexicon": lexicon}
    study = model.prepare(conditions, **changed_settings(reps=reps, pool=pool, **settings))
    sampling = check_count("n_sim", n_sim, high=10_000_000), check_seed(seed)
    asked, design = study.ask_correct, study.design
    job = evaluate(
        model, design, model.candidates(), asked, *sampling, keep=True, trajectory=bool(trajectory)
    )
    responses = np.full((job.p.shape[1], len(study.scored)), np.nan)
    responses[:, study.scored] = job.p[0]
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
    return Run(model, study, fits)
