"""`fit` and `compare`, which are the same commands for every kind of model."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import cuelearn as cl
from cuelearn.cli.guards import check_outputs, stop_at_once
from cuelearn.cli.hierarchical import Hierarchy
from cuelearn.cli.models import MODEL_HELP, Params, make_model, plain_name, usual_free
from cuelearn.cli.options import (
    Output,
    Plot,
    Scheduler,
    Seed,
    bounds,
    executor_at,
    names,
    with_groups,
)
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


@dataclass
class Search:
    """The options of a fit."""

    free: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=LOW:HIGH]",
            help="A parameter to fit. Repeatable. Default: the usual ones that are not set.",
        ),
    ] = None
    objective: Annotated[
        str | None,
        Option(
            metavar="sse|binomial|likelihood",
            help="Default: likelihood for single responses, and sse for means.",
        ),
    ] = None
    lapse: Annotated[
        float | None,
        Option(help="Hold the share of guesses at this. Default: a likelihood fit estimates it."),
    ] = None
    restarts: Annotated[
        int | None, Option(help="Independent searches. Default: until eight agree.")
    ] = None
    n_sim: Annotated[
        int | None, Option(help="Runs of a stochastic model. Default: 500 for each person or mean.")
    ] = None
    seed: Seed = 0
    scheduler: Scheduler = None

    def options(self) -> dict[str, Any]:
        names = ("objective", "lapse", "restarts", "n_sim", "seed")
        return {name: getattr(self, name) for name in names}

    def free_of(self, model: Any) -> dict[str, Any]:
        """The `--free`s that name this model, as in `kalman.tau2`, or that name none."""
        own = {}
        for text in self.free or ():
            name, pair = bounds("--free", text)
            owner, _, name = (
                name.rpartition(".") if "[" not in name.partition(".")[0] else ("", "", name)
            )
            if not owner or plain_name(owner) == plain_name(type(model).__name__):
                own[f"{name}_" if f"{name}_" in model.parameters() else name] = pair
        return own

    def check_owners(self, models: list[Any]) -> None:
        for text in self.free or ():
            if not any(Search([text]).free_of(model) for model in models):
                raise InputError(f"--free {text} names a model that is not being fitted")


def add_commands(
    app: typer.Typer, task: str, source_options: Any, default: str, *examples: str
) -> None:
    """Add `fit` and `compare`. `source_options` is the dataclass that reads the task's data."""

    def fit(
        source: source_options,
        model: Annotated[str, Option(help=MODEL_HELP)] = default,
        param: Params = None,
        *,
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
        import pandas as pd

        from cuelearn.fitting.each import check_names
        from cuelearn.fitting.problem import Problem
        from cuelearn.fitting.uncertainty import units_to_draw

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
        start = make_model(task, model, param)
        search.check_owners([start])
        with executor_at(search.scheduler) as executor, stop_at_once():
            data = source.read(start)
            call = {
                "free": search.free_of(start) or usual_free(task, model, data, param),
                "executor": executor,
                **search.options(),
            }
            if hierarchy.hierarchical:
                posterior = hierarchy.fit(start, data, by, call)
            elif each:
                table = cl.fit_each(start, data, by=by, checkpoint=checkpoint, **call)
            else:
                if intervals:  # a refusal should come before the fit, not cost it
                    problem = Problem.make(start, data, search.objective, search.seed)
                    units_to_draw(problem, interval_method, by)
                check_names(start)
                best = cl.fit(start, data, **call)
                row = dict(best.params)
                if intervals:
                    ends = cl.intervals(best, interval_method, by=by, executor=executor)
                    for found in ends.itertuples():
                        row |= {
                            f"{found.parameter}_{e}": getattr(found, e) for e in ("low", "high")
                        }
                table = pd.DataFrame([row | best.summary()])
                logging.getLogger("cuelearn").info("%s", best)
        if hierarchy.hierarchical:
            return hierarchy.write(posterior, output, plot)
        cl.write_table(table, output)
        if predictions:
            cl.write_table(best.predict(), predictions)
        if plot:
            cl.plot.save(source.draw_fit(best, data), plot)

    def compare(
        source: source_options,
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
        check_outputs([output, fits], plot, *source.files())
        if (score or fits) and not each:
            raise InputError("--score and --fits need --each")
        if each and cv:
            raise InputError(
                "--each has no folds; --score later holds out each person's last trials"
            )
        models = {spec: make_model(task, spec) for spec in model}
        search.check_owners(list(models.values()))
        with executor_at(search.scheduler) as executor, stop_at_once():
            data = source.read(models[model[0]])
            free = {
                spec: search.free_of(m) or usual_free(task, spec, data)
                for spec, m in models.items()
            }
            call = {"by": by, "executor": executor, **search.options()}
            if each:
                both = cl.compare_each(models, data, free, score=score, **call)
                table = both.summary
                for note in both.notes:
                    logging.getLogger("cuelearn").warning("%s", note)
            else:
                cv = cv or "5"
                folds = int(cv) if cv.isdecimal() else None if cv.lower() == "none" else cv
                table = cl.compare(models, data, free, cv=folds, **call)
        cl.write_table(table, output)
        if fits:
            cl.write_table(both.fits, fits)
        if plot:
            cl.plot.save(
                cl.plot.model_frequencies(both) if each else cl.plot.comparison(table), plot
            )

    summaries = (
        "Fit a model, to all the data, to each person or condition, or hierarchically.",
        "Compare models, on all the data or by person. --free MODEL.NAME=LOW:HIGH is for one.",
    )
    for command, summary, example in zip((fit, compare), summaries, examples, strict=True):
        app.command(help=f"{summary}\n\n\b\nExample:\n  {example}")(with_groups(command))
