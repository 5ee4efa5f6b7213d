"""`cuelearn category`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import cuelearn as cl
from cuelearn import category
from cuelearn.cli.fitting import accuracies, add_commands
from cuelearn.cli.guards import check_outputs, stop_at_once
from cuelearn.cli.models import MODEL_HELP, Params, make_model
from cuelearn.cli.options import Encoding, Output, Plot, Seed, bounds, group, names, with_groups
from cuelearn.core.errors import InputError

app = group("Category learning.")


def _column(description: str) -> Any:
    return Option(metavar="COLUMN", help=description)


def _columns(description: str) -> Any:
    return Option(metavar="COLUMN,...", help=description)


@dataclass
class Table:
    """The options that describe a table of trials."""

    trials: Annotated[Path, Argument(metavar="TRIALS", help="A table with one row per trial.")]
    dimensions: Annotated[list[str], _columns("The stimulus.")]
    label: Annotated[str | None, _column("The right category. Without it: unsupervised.")] = None
    learner: Annotated[list[str] | None, _columns("What tells learners apart.")] = None
    order: Annotated[list[str] | None, _columns("What orders a learner's trials.")] = None
    response: Annotated[str | None, _column("The participant's answer.")] = None
    feedback: Annotated[str | None, _column("False where nothing is learned.")] = None
    queried: Annotated[str | None, _column("Names the dimension that is asked for.")] = None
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
    encoding: Encoding = "utf-8"

    def files(self) -> list[Path | None]:
        return [self.trials, self.curves]

    def read(self, model: Any) -> Any:
        ranges: Any = dict(bounds("--continuous", text) for text in names(self.continuous))
        trials = category.Trials.from_frame(
            self.trials,
            names(self.dimensions),
            self.label,
            learner=names(self.learner) or None,
            order=names(self.order) or None,
            response=self.response,
            feedback=self.feedback,
            continuous=ranges,
            queried=self.queried,
            encoding=self.encoding,
        )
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
        try:
            return trials.with_curves(observed, by, **given)
        except InputError as error:
            raise InputError(f"{self.curves}: {error}") from None

    def run(self, model: Any, trials: Any, n_sim: int, seed: int, **more: Any) -> Any:
        return category.run(model, trials, seed=seed, **more)

    def draw(self, result: Any) -> Any:
        """Curves over the last of `--curve-by`, or else over each learner's trials."""
        if result.trials["p_correct"].isna().all():
            return cl.plot.clusters(result)
        if not (by := names(self.curve_by)):
            return cl.plot.learning_curves(result, x=None)
        return _draw_means(result.curve(by), by)

    def draw_fit(self, best: Any, trials: Any) -> Any:
        """The same for a fit, lapses included."""
        table = accuracies(best)
        if table["p_correct"].isna().all():
            return self.draw(category.run(best.model, trials))
        errors = {"error": 1 - table["p_correct"], "observed_error": 1 - table["accuracy"]}
        if trials.curves:
            by = list(trials.curves.by)
            return _draw_means(table[by].assign(**errors).groupby(by, as_index=False).mean(), by)
        numbers = trials.frame.iloc[trials.coded.rows].groupby(trials.learner).cumcount() + 1
        return _draw_means(table[[]].assign(trial=numbers, **errors), ["trial"])


def _draw_means(means: Any, by: list[str]) -> Any:
    if means[by[-1]].dtype.kind not in "iuf" and "observed_error" in means:  # named items
        return cl.plot.predicted_observed(
            means, predicted="error", observed="observed_error", by=by[:-1]
        )
    return cl.plot.learning_curves(means, x=by[-1], by=by[:-1])


@app.command()
@with_groups
def run(
    source: Table,
    model: Annotated[str, Option(help=MODEL_HELP)] = "sustain",
    param: Params = None,
    regressors: Annotated[
        bool, Option("--regressors", help="Add attention, error and recruitment on each trial.")
    ] = False,
    seed: Seed = 0,
    output: Output = None,
    clusters: Annotated[Path | None, Option(help="Also write the final clusters.")] = None,
    plot: Plot = None,
) -> None:
    """Run a model, and write the trials with its probabilities.

    \b
    Example:
      cuelearn category run trials.csv --dimensions size,colour --label category \\
        --learner subject -p r=9 -p eta=0.09
    """
    check_outputs([output, clusters], plot, *source.files())
    learner = make_model("category", model, param)
    with stop_at_once():
        result = source.run(learner, source.read(learner), 1, seed, regressors=regressors)
    if clusters:
        cl.write_table(result.clusters, clusters)
    cl.write_table(result.trials, output)
    if plot:
        cl.plot.save(source.draw(result), plot)


_COLUMNS = "trials.csv --dimensions size,colour --label category \\\n    --learner subject"
add_commands(
    app,
    "category",
    Table,
    "sustain",
    f"cuelearn category fit {_COLUMNS} --response answer --each",
    f"cuelearn category compare {_COLUMNS} --response answer --model sustain --model alcove",
)
