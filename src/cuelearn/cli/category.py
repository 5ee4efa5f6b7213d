"""`cuelearn category` and `cuelearn conditioning`, which differ in their defaults and examples."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import cuelearn as cl
from cuelearn import category
from cuelearn.cli.fitting import add_commands
from cuelearn.cli.guards import Input, check_outputs, stop_at_once
from cuelearn.cli.models import MODEL_HELP, Params, make_model
from cuelearn.cli.options import (
    AnswerCodes,
    Encoding,
    Names,
    NoAnswer,
    Output,
    Plot,
    Rows,
    Seed,
    bounds,
    group,
    header,
    meanings,
    names,
    one_table,
    picked,
    with_groups,
)
from cuelearn.core.errors import InputError
from cuelearn.io.folders import source_name


def _column(description: str) -> Any:
    return Option(metavar="COLUMN", help=description)


def _columns(description: str) -> Any:
    return Option(metavar="COLUMN,...", help=description)


@dataclass
class Table:
    """The options that describe a table of trials."""

    trials: Annotated[
        list[Path],
        Argument(
            metavar="TRIALS...",
            help="A table with one row per trial: a file, a folder, a pattern or several files.",
        ),
    ]
    dimensions: Annotated[list[str] | None, _columns("The stimulus.")] = None
    label: Annotated[str | None, _column("The right category. Without it: unsupervised.")] = None
    cues: Annotated[
        list[str] | None,
        _columns("Or the stimulus as labels joined by _, or as columns of 1 and 0."),
    ] = None
    outcomes: Annotated[list[str] | None, _columns("What follows, in place of --label.")] = None
    learner: Annotated[list[str] | None, _columns("What tells learners apart.")] = None
    order: Annotated[list[str] | None, _columns("What orders a learner's trials.")] = None
    response: Annotated[str | None, _column("The participant's answer.")] = None
    rating: Annotated[str | None, _column("Or how strongly an outcome was expected.")] = None
    feedback: Annotated[str | None, _column("False where nothing is learned.")] = None
    queried: Annotated[str | None, _column("Names the dimension or outcome that is asked for.")] = (
        None
    )
    continuous: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN,...",
            help="Continuous dimensions, which share one scale. COLUMN=LOW:HIGH states a range.",
        ),
    ] = None
    curves: Annotated[
        Path | None,
        Option(help="People's means: the --curve-by columns, error or accuracy, and n."),
    ] = None
    curve_by: Annotated[list[str] | None, _columns("What a mean is over, as in type,block.")] = None
    choices: Annotated[
        Path | None,
        Option(help="People's shares of choices: the --choice-by columns, prop, and perhaps n."),
    ] = None
    choice_by: Annotated[
        list[str] | None,
        _columns("What names an item, and last the choice, as in stimulus,category."),
    ] = None
    design: Annotated[
        int | None,
        Option(metavar="N", help="TRIALS is a table of groups and phases, for N learners in each."),
    ] = None
    answers: AnswerCodes = None
    no_answer: NoAnswer = None
    rows: Rows = None
    names: Names = None
    encoding: Encoding = "utf-8"

    def files(self) -> list[Input]:
        return [self.trials, self.curves, self.choices]

    def read(self, model: Any) -> Any:
        trials = self._read_trials()
        if self.choices is not None:
            *by, choice = names(self.choice_by) or [""]
            if not by:
                raise InputError("--choices needs --choice-by, as in --choice-by stimulus,category")
            shares = cl.read_table(self.choices, optional=["n"], encoding=self.encoding)
            with _naming(self.choices):
                trials = trials.with_choices(shares, by, choice, n="n" if "n" in shares else None)
        if self.curves is None:
            return trials
        by, measures = names(self.curve_by), ("error", "accuracy", "n")
        if not by:
            raise InputError("--curves needs --curve-by, as in --curve-by type,block")
        observed = cl.read_table(self.curves, columns=by, optional=measures, encoding=self.encoding)
        given: Any = {name: name for name in measures if name in observed}
        if "error" in given:
            given.pop("accuracy", None)
        elif "accuracy" not in given:
            raise InputError(f"{self.curves} needs a column named error or accuracy")
        with _naming(self.curves):
            return trials.with_curves(observed, by, **given)

    def _read_trials(self) -> Any:
        from cuelearn.io.tables import without_files

        several = ("dimensions", "cues", "outcomes", "learner", "order")
        single = ("label", "response", "rating", "feedback", "queried")
        roles: Any = {role: names(getattr(self, role)) or None for role in several}
        roles |= {role: getattr(self, role) for role in single}
        source = one_table(self.trials)
        how: Any = {
            "rows": picked(self.rows),
            "names": header(self.names),
            "encoding": self.encoding,
        }
        if self.design is None:
            if not (self.dimensions or self.cues):
                raise InputError("name the stimulus with --dimensions or --cues, or give --design")
            ranges: Any = dict(bounds("--continuous", text) for text in names(self.continuous))
            roles["learner"] = names(self.learner) if self.learner else None
            given = meanings(self.answers, self.no_answer)
            return category.Trials.from_frame(source, **roles, continuous=ranges, **given, **how)
        if named := [role for role, column in roles.items() if column]:
            raise InputError(f"a design makes its own columns, so it takes no --{named[0]}")
        groups = without_files(cl.read_table(source, text=True, **how), source)
        with _naming(source_name(source)):
            return cl.conditioning.design(groups, self.design)

    def run(self, model: Any, trials: Any, n_sim: int, seed: int, **more: Any) -> Any:
        return category.run(model, trials, seed=seed, **more)

    def draw(self, result: Any) -> Any:
        """Curves over the last of `--curve-by`, or else over each learner's trials."""
        if self.choices:
            return self._draw_shares(result.shares())
        if result.probes is not None or (result.model.reads_cues and result.data.roles.outcomes):
            return cl.plot.expectations(result)
        if result.trials["p_correct"].isna().all():
            return cl.plot.clusters(result)
        if not (by := names(self.curve_by)):
            return cl.plot.learning_curves(result, x=None)
        return _draw_means(result.curve(by), by)

    def draw_fit(self, best: Any, trials: Any) -> Any:
        """The same for a fit, lapses included."""
        from cuelearn.plot.results import as_run

        result, by = as_run(best), names(self.curve_by)
        if self.choices or not trials.roles.outcomes:
            return self.draw(result)
        return _draw_means(result.curve(by), by) if by else cl.plot.learning_curves(result, x=None)

    def _draw_shares(self, table: Any) -> Any:
        choice = names(self.choice_by)[-1]
        return cl.plot.predicted_observed(table, predicted="p_choice", observed="share", by=choice)


@contextlib.contextmanager
def _naming(file: Path | str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _draw_means(means: Any, by: list[str]) -> Any:
    if means[by[-1]].dtype.kind not in "iuf" and "observed_error" in means:  # named items
        return cl.plot.predicted_observed(
            means, predicted="error", observed="observed_error", by=by[:-1]
        )
    return cl.plot.learning_curves(means, x=by[-1], by=by[:-1])


def _commands(task: str, description: str, default: str, *examples: str) -> Typer:
    def run(
        source: Table,
        model: Annotated[str, Option(help=MODEL_HELP)] = default,
        param: Params = None,
        regressors: Annotated[
            bool, Option("--regressors", help="Add attention, weights and such on each trial.")
        ] = False,
        probe: Annotated[
            list[str] | None,
            Option(metavar="CUES,...", help="Test these after each trial, and write only that."),
        ] = None,
        seed: Seed = 0,
        output: Output = None,
        clusters: Annotated[Path | None, Option(help="Also write the final clusters.")] = None,
        plot: Plot = None,
    ) -> None:
        check_outputs([output, clusters], plot, *source.files())
        learner, more = make_model(task, model, param), {"probes": names(probe) or None}
        with stop_at_once():
            result = source.run(
                learner, source.read(learner), 1, seed, regressors=regressors, **more
            )
        if clusters:
            cl.write_table(result.clusters, clusters)
        cl.write_table(result.probes if probe else result.trials, output)
        if plot:
            cl.plot.save(source.draw(result), plot)

    app, examples = group(description), tuple(f"cuelearn {task} {text}" for text in examples)
    summary = "Run a model, and write the trials with its predictions."
    app.command(help=f"{summary}\n\n\b\nExample:\n  {examples[0]}")(with_groups(run))
    add_commands(app, task, Table, default, *examples[1:])
    return app


_COLUMNS = "trials.csv --dimensions size,colour --label category \\\n    --learner subject"
app = _commands(
    "category",
    "Category learning.",
    "sustain",
    f"run {_COLUMNS} -p r=9 -p eta=0.09",
    f"fit {_COLUMNS} --response answer --each",
    f"compare {_COLUMNS} --response answer --model sustain --model alcove",
)
_COLUMNS = "trials.csv --cues cues --outcomes outcomes \\\n    --learner subject"
conditioning_app = _commands(
    "conditioning",
    "Conditioning: learning which outcomes follow which cues.",
    "rescorla-wagner",
    "run blocking.csv --design 1 -p alpha=0.3 --probe B",
    f"fit {_COLUMNS} --rating expectancy --each",
    f"compare {_COLUMNS} --response answer --model mackintosh --model pearce-hall",
)
