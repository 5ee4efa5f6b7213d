"""The table of trials, which `cuelearn category` and `cuelearn conditioning` both take."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import cuelearn as cl
from cuelearn import category
from cuelearn.cli.guards import Input
from cuelearn.cli.options import bounds, column, names, one_table
from cuelearn.cli.tasks import Source
from cuelearn.core.errors import InputError
from cuelearn.io.folders import source_name


def _columns(description: str) -> Any:
    return Option(metavar="COLUMN,...", help=description)


@dataclass
class Table(Source):
    """The options that describe a table of trials."""

    trials: Annotated[
        list[Path],
        Argument(
            metavar="TRIALS...",
            help="A table with one row per trial: a file, a folder, a pattern or several files.",
        ),
    ]
    dimensions: Annotated[list[str] | None, _columns("The stimulus.")] = None
    label: Annotated[str | None, column("The right category. Without it: unsupervised.")] = None
    cues: Annotated[
        list[str] | None,
        _columns("Or the stimulus as labels joined by _, or as columns of 1 and 0."),
    ] = None
    outcomes: Annotated[list[str] | None, _columns("What follows, in place of --label.")] = None
    learner: Annotated[list[str] | None, _columns("What tells learners apart.")] = None
    order: Annotated[list[str] | None, _columns("What orders a learner's trials.")] = None
    response: Annotated[str | None, column("The participant's answer.")] = None
    rating: Annotated[str | None, column("Or how strongly an outcome was expected.")] = None
    feedback: Annotated[str | None, column("False where nothing is learned.")] = None
    queried: Annotated[str | None, column("Names the dimension or outcome that is asked for.")] = (
        None
    )
    continuous: Annotated[
        list[str] | None,
        _columns("Continuous dimensions, which share one scale. COLUMN=LOW:HIGH states a range."),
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
        source, how = one_table(self.trials), self.options
        if self.design is None:
            if not (self.dimensions or self.cues):
                raise InputError("name the stimulus with --dimensions or --cues, or give --design")
            ranges: Any = dict(bounds("--continuous", text) for text in names(self.continuous))
            roles["learner"] = names(self.learner) if self.learner else None
            how |= self.meanings
            return category.Trials.from_frame(source, **roles, continuous=ranges, **how)
        if named := [role for role, given in roles.items() if given]:
            raise InputError(f"a design makes its own columns, so it takes no --{named[0]}")
        groups = without_files(cl.read_table(source, text=True, **how), source)
        with _naming(source_name(source)):
            return cl.conditioning.design(groups, self.design)

    def draw(self, result: Any) -> Any:
        if self.choices:
            shares, choice = result.shares(), names(self.choice_by)[-1]
            return cl.plot.predicted_observed(
                shares, predicted="p_choice", observed="share", by=choice
            )
        if result.probes is not None or (result.model.reads_cues and result.data.roles.outcomes):
            return cl.plot.expectations(result)
        if result.trials["p_correct"].isna().all():
            return cl.plot.clusters(result)
        return self._draw_curves(result)

    def draw_fit(self, best: Any) -> Any:
        """The same for a fit, lapses included, with curves in place of expectations."""
        from cuelearn.plot.results import as_run

        result = as_run(best)
        if self.choices or not result.data.roles.outcomes:
            return self.draw(result)
        return self._draw_curves(result)

    def _draw_curves(self, result: Any) -> Any:
        """Curves over the last of `--curve-by`, or else over each learner's trials."""
        if not (by := names(self.curve_by)):
            return cl.plot.learning_curves(result, x=None)
        means = result.curve(by)
        if means[by[-1]].dtype.kind not in "iuf" and "observed_error" in means:  # named items
            return cl.plot.predicted_observed(
                means, predicted="error", observed="observed_error", by=by[:-1]
            )
        return cl.plot.learning_curves(means, x=by[-1], by=by[:-1])


@dataclass
class Runner:
    """Run a model, and write the trials with its predictions."""

    regressors: Annotated[
        bool, Option("--regressors", help="Add attention, weights and such on each trial.")
    ] = False
    probe: Annotated[
        list[str] | None,
        Option(metavar="CUES,...", help="Test these after each trial, and write only that."),
    ] = None
    clusters: Annotated[Path | None, Option(help="Also write the final clusters.")] = None

    def files(self) -> list[Path | None]:
        return [self.clusters]

    def run(self, model: Any, trials: Any, n_sim: int, seed: int) -> Any:
        own: Any = {"regressors": self.regressors, "probes": names(self.probe) or None}
        return category.run(model, trials, n_sim=n_sim, seed=seed, **own)

    def write(self, result: Any, output: Path | None) -> None:
        if self.clusters:
            cl.write_table(result.clusters, self.clusters)
        cl.write_table(result.probes if self.probe else result.trials, output)


@contextlib.contextmanager
def _naming(file: Path | str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
