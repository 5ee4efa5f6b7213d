"""`fit` and `compare`, which are the same commands for every kind of model."""

import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import cuelearn as cl
from cuelearn.cli.guards import check_outputs
from cuelearn.cli.hierarchical import Hierarchy
from cuelearn.cli.models import MODEL_HELP, ModelName, Params
from cuelearn.cli.options import Output, Plot, names
from cuelearn.cli.search import Search
from cuelearn.core.errors import InputError


def _columns(text: str | None) -> str | list[str] | None:
    """One name stays text, since it may be `trial` or `item`, and checkpoints record it so."""
    given = names(text)
    return given if len(given) > 1 else next(iter(given), None)


By = Annotated[
    str | None,
    Option(
        callback=_columns,
        help="The columns that name a unit, such as condition. Default: a person, if it can be.",
    ),
]


def fit(
    task: str,
    *,
    source: Any,
    model: ModelName,
    param: Params = None,
    search: Search,
    each: Annotated[bool, Option("--each", help="Fit each unit alone.")] = False,
    hierarchy: Hierarchy,
    by: By = None,
    checkpoint: Annotated[
        Path | None, Option(help="With --each, keep finished fits here, and skip those it has.")
    ] = None,
    intervals: Annotated[
        bool, Option("--intervals", help="Add 95% intervals, by resampling people.")
    ] = False,
    interval_method: Annotated[
        str | None,
        Option(
            metavar="bootstrap|profile",
            help="Add intervals by this method. A profile is too narrow if people differ.",
        ),
    ] = None,
    output: Output = None,
    predictions: Annotated[
        Path | None, Option(help="Also write the table that the loss was computed from.")
    ] = None,
    plot: Plot = None,
) -> None:
    """Fit a model, to all the data, to each person or condition, or hierarchically."""
    check_outputs([output, predictions], plot, checkpoint, *source.files())
    intervals = intervals or interval_method is not None
    others = {"--each": each, "--intervals": intervals, "--predictions": predictions}
    hierarchy.check(search, others, output, plot, *source.files())
    if (each and (intervals or plot or predictions)) or (checkpoint and not each):
        raise InputError(
            "--checkpoint needs --each, and --intervals, --predictions and --plot need one fit"
        )
    if by and not (each or intervals or hierarchy.hierarchical):
        raise InputError("--by needs --each or --intervals, or --hierarchical")
    with search.begun(task, source, [model], param) as (models, data, free, how):
        start, how["free"] = models[model], free[model]
        if hierarchy.hierarchical:
            posterior = hierarchy.fit(start, data, by, how)
        elif each:
            table = cl.fit_each(start, data, by=by, checkpoint=checkpoint, **how)
        else:
            best, table = _fit_all(start, data, how, intervals, interval_method, by)
    if hierarchy.hierarchical:
        return hierarchy.write(posterior, output, plot)
    cl.write_table(table, output)
    if predictions:
        cl.write_table(best.predict(), predictions)
    if plot:
        cl.plot.save(source.draw_fit(best), plot)


def _fit_all(
    model: Any, data: Any, how: dict[str, Any], intervals: bool, method: Any, by: Any
) -> tuple[Any, Any]:
    """One fit to all the data, and its table of one row."""
    import pandas as pd

    from cuelearn.fitting.each import check_names
    from cuelearn.fitting.problem import Problem
    from cuelearn.fitting.uncertainty import units_to_draw

    if intervals:  # a refusal should come before the fit, not cost it
        units_to_draw(Problem.make(model, data, how["objective"], how["seed"]), method, by)
    check_names(model)
    best = cl.fit(model, data, **how)
    row = dict(best.params)
    if intervals:
        for ends in cl.intervals(best, method, by=by, executor=how["executor"]).itertuples():
            row |= {f"{ends.parameter}_low": ends.low, f"{ends.parameter}_high": ends.high}
    logging.getLogger("cuelearn").info("%s", best)
    return best, pd.DataFrame([row | best.summary()])


def compare(
    task: str,
    source: Any,
    model: Annotated[list[str], Option(help=f"{MODEL_HELP} Repeat it for each model.")],
    search: Search,
    cv: Annotated[
        str | None,
        Option(
            metavar="N|UNIT|none",
            help="Cross-validation: a number of folds (5), or what to leave out one at a time.",
        ),
    ] = None,
    by: By = None,
    each: Annotated[
        bool, Option("--each", help="Fit each person alone, and find how common each model is.")
    ] = False,
    score: Annotated[
        str | None,
        Option(
            metavar="bic|later|marginal",
            help="With --each, a person's evidence. Default: BIC, or marginal for short tests.",
        ),
    ] = None,
    fits: Annotated[
        Path | None, Option(help="With --each, also write a row for each person and model.")
    ] = None,
    output: Output = None,
    plot: Plot = None,
) -> None:
    """Compare models, on all the data or by person. --free MODEL.NAME=LOW:HIGH is for one."""
    check_outputs([output, fits], plot, *source.files())
    if (score or fits) and not each:
        raise InputError("--score and --fits need --each")
    if each and cv:
        raise InputError("--each has no folds; --score later holds out each person's last trials")
    with search.begun(task, source, model) as (models, data, free, how):
        if each:
            both = cl.compare_each(models, data, free, score=score, by=by, **how)
            table = both.summary
            for note in both.notes:
                logging.getLogger("cuelearn").warning("%s", note)
        else:
            cv = cv or "5"
            folds = int(cv) if cv.isdecimal() else None if cv.lower() == "none" else cv
            table = cl.compare(models, data, free, cv=folds, by=by, **how)
    cl.write_table(table, output)
    if fits:
        cl.write_table(both.fits, fits)
    if plot:
        cl.plot.save(cl.plot.model_frequencies(both) if each else cl.plot.comparison(table), plot)
