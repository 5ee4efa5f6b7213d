"""Which model does each person use?"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Ints
from cuelearn.core.checks import check_number, check_option
from cuelearn.core.errors import InputError
from cuelearn.core.labels import offsets
from cuelearn.core.tasks import map_tasks
from cuelearn.fitting.comparison import Models, make_fitters
from cuelearn.fitting.each import NOTHING, check_names, each_table, keys_beside
from cuelearn.fitting.estimation import Fitter
from cuelearn.fitting.folds import for_held_out, row_losses
from cuelearn.fitting.frequencies import attributions, model_frequencies
from cuelearn.fitting.marginal import marginal_losses
from cuelearn.fitting.panel import Panel
from cuelearn.fitting.problem import FEWEST_PEOPLE
from cuelearn.fitting.ranking import shares_of_wins
from cuelearn.fitting.search import best_of
from cuelearn.fitting.space import Free

_FEW, _FEW_FOR_EACH = 40, 5  # responses in all, and for each parameter, that are too few for BIC
_COLUMNS = {"later": "cv_loss", "marginal": "marginal_loss"}


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare_each`. Printing it shows the `summary` and any `notes`.

    Attributes:
        fits: A row for each person and `model`, with the person's keys, the score, the
            `probability` that this person uses this model, whether it is their `best`, and the
            columns of `fit_each`. A parameter that the model lacks is empty. The probability takes
            in how common each model is, and `best` goes by the person's own score alone.
        summary: A row for each `model`, the most common first. It has the summed `bic`, the summed
            `cv_loss` or `marginal_loss` if that was the score, the number `n_best` of people whom
            it suits best, of whom ties are shared, and the columns of `model_frequencies`.
        by_model: For each model's name, its table as `fit_each` gives it, which `run` and
            `simulate` take as `params`.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=3, n_blocks=4, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(), design).data
        >>> models = {"learns": cl.category.Sustain(), "static": cl.category.Sustain(eta=0)}
        >>> both = cl.compare_each(models, people, {"learns": [], "static": []})
        >>> both.fits.query("best")["model"].tolist()
        ['learns', 'learns', 'learns']
    """

    fits: pd.DataFrame
    summary: pd.DataFrame
    by_model: dict[str, pd.DataFrame]

    @property
    def notes(self) -> list[str]:
        """What to know before trusting the summary, in words."""
        scored = (self.fits[name] for name in _COLUMNS.values() if name in self.summary)
        losses = next(scored, self.fits["bic"] / 2)
        ranked = np.sort(losses.to_numpy().reshape(-1, len(self.summary)), axis=1)
        leads = (ranked[:, 1] - ranked[:, 0])[~np.isnan(ranked[:, 0])]
        notes = []
        if n := len(ranked) - len(leads):
            notes.append(f"Left out, with too little to score: {n} (see fits)")
        if (n := int((leads < 1).sum())) > len(leads) / 2:
            notes.append(
                f"For {n} of {len(leads)} people, the best two models are within 1 in log "
                "evidence, so the frequencies rest on little"
                + "; hold out more, or score by BIC"
                * ("cv_loss" in self.summary)
            )
        return notes

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(index=False), *self.notes])


def compare_each(
    models: Models,
    data: Any,
    free: Mapping[str, Free] | None = None,
    seed: int | None = 0,
    *,
    by: str | None = None,
    score: str | None = None,
    held_out: float = 0.7,
    executor: Any = None,
    **options: Any,
) -> Comparison:
    """Fit several models to each person, and estimate how many people use each.

    `compare` gives everyone one model and one set of parameters. Here people have their own, and
    may differ in their model too. The loss is the likelihood of their single responses.

    Args:
        models: The models, as a list, or as a mapping from names of your own.
        data: Conditions for word models, or `Trials` for any others.
        free: A mapping from the name of any of the models to its free parameters, as in `compare`.
        seed: The seed of the searches and of any stochastic model.
        by: The column that names the people, as in `fit_each`.
        score: A person's evidence for a model. `"bic"` charges each parameter alike. `"later"`
            fits the model again without the person's last responses, and scores those, so that a
            model pays only for the freedom that it uses. It cannot tell apart models that differ
            only while people are still learning. `"marginal"` averages the likelihood over the
            bounds, which BIC approximates. The default is BIC, unless nobody made more than 40
            choices and the median person made at most five for each parameter of the largest
            model. BIC would then pick the smallest model whatever is true, so it is `"marginal"`.
        held_out: For `"later"`, the share of each learner's responses that are the last ones.
            It is large so that it takes in some of their learning.
        executor: A Dask client or a `concurrent.futures.Executor` on which to run the fits.
        **options: Those of `fit`, for all the models.

    Returns:
        Each person's fits, and a summary by model. A person with nothing to score has empty rows
            with a note, and does not count.

    Raises:
        InputError: If there are fewer than two models, fewer than three people, or no single
            responses.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=6, n_blocks=4, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> models = {"learns": cl.category.Sustain(), "static": cl.category.Sustain(eta=0)}
        >>> both = cl.compare_each(models, people, {"learns": ["d"], "static": []})
        >>> both.summary[["model", "n_best", "frequency"]].round(2)
            model  n_best  frequency
        0  learns     6.0       0.87
        1  static     0.0       0.13
    """
    check_option("score", score, (None, "bic", *_COLUMNS))
    held_out = check_number("held_out", held_out, 0.01, 0.99)
    check_option("objective", options.pop("objective", None), (None, "likelihood"))
    fitters = make_fitters(models, data, free, "likelihood", seed, **options)
    if len(fitters) < 2:
        raise InputError("compare_each needs two or more models; fit_each fits one")
    problem = next(iter(fitters.values())).problem
    starts = problem.data.choices().starts
    earlier = _earlier(starts, held_out if score == "later" else 0)
    people, members = problem.scorable(by), problem.data.members(by)
    if by is None and (members is None or members.lengths.max() > 1):
        raise InputError(
            "the data hold means as well as single responses, so conditions would be taken for "
            "people; give compare_each the single responses alone"
        )
    if score == "later":
        if members is None:
            raise InputError(f"later trials are held out of each person's, so by cannot be {by}")
        people = np.flatnonzero(members.where(np.diff(starts)[members.codes] > 1).lengths)
    if members is not None:
        n_fitted = np.diff(offsets(earlier)[starts])[members.codes]
        n_fitted = np.add.reduceat(n_fitted, members.starts[:-1])[people]
        k = max(fitter.n_params for fitter in fitters.values())
        if problem.rated:  # an exact fit has no noise, and endless evidence
            people = people[n_fitted > k]
        elif n_fitted.max() <= _FEW and np.median(n_fitted) <= _FEW_FOR_EACH * k:
            score = score or "marginal"
    if len(people) < FEWEST_PEOPLE:
        raise InputError(
            f"compare_each needs at least {FEWEST_PEOPLE} people with enough responses, and there "
            f"are {len(people)}; name the column of people, or use compare, which serves one"
        )
    for fitter in fitters.values():  # before the work on any
        check_names(fitter.problem.model)
    tables = [each_table(fitter, by, None, executor) for fitter in fitters.values()]
    scores = np.column_stack([table["bic"].iloc[people] / 2 for table in tables])
    if score == "later":
        later = [_later_losses(f, earlier, people, by, executor) for f in fitters.values()]
        scores = np.column_stack(later)
    elif score == "marginal":
        scores = np.column_stack(
            [marginal_losses(f, people, by, executor) for f in fitters.values()]
        )
    summary = model_frequencies(pd.DataFrame(-scores, people, list(fitters)))
    wins = shares_of_wins(scores)
    columns = {"probability": attributions(-scores)[1], "best": wins > 0}
    summary.insert(1, "n_best", wins.sum(axis=0))
    if score in _COLUMNS:
        summary.insert(1, _COLUMNS[score], scores.sum(axis=0))
        columns = {_COLUMNS[score]: scores} | columns
    summary.insert(1, "bic", [table["bic"].iloc[people].sum() for table in tables])
    rows = _by_person(fitters, tables, columns, people)
    units = problem.data.units(by)
    return Comparison(
        keys_beside(units.iloc[rows.index], rows),
        summary.sort_values(["frequency", "bic"], ascending=[False, True], ignore_index=True),
        {name: keys_beside(units, table) for name, table in zip(fitters, tables, strict=True)},
    )


def _earlier(starts: Ints, held_out: float) -> Bools:
    """Whether each response is fitted. Of a learner's two or more, some are and some are not."""
    n = np.diff(starts)
    n_fitted = np.maximum(n - np.ceil(n * held_out - 1e-9), 1)
    return np.arange(starts[-1]) < (starts[:-1] + n_fitted).repeat(n)


def _later_losses(
    fitter: Fitter, earlier: Bools, people: Ints, by: str | None, executor: Any
) -> Any:
    panel = Panel.of_each(fitter.searched.only(earlier), people, by)
    batches = panel.batches(np.arange(len(people)), executor)
    return np.concatenate(
        map_tasks(_predict_later, (fitter, panel), batches, executor=executor, label="later trials")
    )


def _predict_later(shared: tuple[Fitter, Panel], parts: Ints) -> list[float]:
    (fitter, panel), losses = shared, []
    for part, found in zip(parts.tolist(), fitter.search_parts(panel, parts), strict=True):
        own = panel.problem(part)
        assert own.kept is not None
        params = for_held_out(fitter, best_of(found).params, own.objective.n_responses)
        losses.append(row_losses(dataclasses.replace(own, kept=None).at(params))[~own.kept].sum())
    return losses


def _by_person(
    fitters: dict[str, Fitter], tables: list[pd.DataFrame], columns: dict[str, Any], people: Ints
) -> pd.DataFrame:
    """All the models' rows, with the person as the index, and the parameters last."""
    rows = []
    for k, ((name, fitter), table) in enumerate(zip(fitters.items(), tables, strict=True)):
        own = pd.DataFrame({c: values[:, k] for c, values in columns.items()}, people)
        own = own.reindex(table.index).assign(best=lambda own: own["best"].eq(True))
        own.insert(0, "model", name)
        first = list(table).index("loss")
        figures = table.iloc[:, first:].assign(n_params=fitter.n_params)
        unscored = own["probability"].isna() & table["notes"].ne(NOTHING)
        figures.loc[unscored, "notes"] = "too few responses to compare the models"
        params = table.iloc[:, :first].rename(columns={c: f"{c}_" for c in (*own, *figures)})
        rows.append(pd.concat([own, figures, params], axis=1))
    return pd.concat(rows).sort_index(kind="stable")
