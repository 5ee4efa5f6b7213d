"""`cuelearn xsl`."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import cuelearn as cl
from cuelearn import xsl
from cuelearn.cli.guards import Input
from cuelearn.cli.options import family, header, names, one_table, pairs, picked
from cuelearn.cli.tasks import Source, task_app
from cuelearn.core.errors import InputError


@dataclass
class Conditions(Source):
    """The options that describe word-learning data."""

    training: Annotated[
        list[Path],
        Argument(
            metavar="TRAINING...",
            help="A table of condition, trial, words and objects, or one of XSLmodels' files. "
            "Or a folder, a pattern or several of them.",
        ),
    ]
    test: Annotated[
        list[Path] | None,
        Option(
            help="A table of condition, word, alternatives and correct, with accuracy and n_subj "
            "or with participant and response. Repeatable. Put a pattern in quotes."
        ),
    ] = None
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=NAME,...",
            help="Your own name for one of those columns, as in words=sound1,sound2. Repeatable.",
        ),
    ] = None
    training_rows: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE,...", help="The rows that are training.")
    ] = None
    test_rows: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE,...",
            help="The rows of --test, or else of TRAINING, that are the test.",
        ),
    ] = None
    test_names: Annotated[
        str | None, Option(metavar="NAME,...", help="The same as --names, for --test.")
    ] = None
    objects: Annotated[Path | None, Option(help="The objects' own order file.")] = None
    lexicon: Annotated[Path | None, Option(help="A table of each word's correct object.")] = None
    separator: Annotated[str | None, Option(help="What separates the labels in a cell.")] = None
    reps: Annotated[int, Option(help="Passes through the trials.")] = 1
    test_noise: Annotated[float, Option(help="Added to every strength before a choice.")] = 0.0
    pool: Annotated[bool, Option("--pool", help="Choose from the learners' mean matrix.")] = False

    def files(self) -> list[Input]:
        return [self.training, self.test, self.objects, self.lexicon]

    def read(self, model: Any) -> Any:
        columns: dict[str, list[str]] = {}
        for role, own in pairs(self.column, "--column", "ROLE=NAME,..., once for each role"):
            columns.setdefault(role, []).extend(names(own))
        self._refuse_split_pattern()
        conditions = xsl.read_conditions(
            one_table(self.training),
            one_table(self.test) if self.test else None,
            columns=columns,
            training_rows=picked(self.training_rows, "--training-rows"),
            test_rows=picked(self.test_rows, "--test-rows"),
            test_names=header(self.test_names),
            objects=self.objects,
            separator=self.separator,
            **self.options,
            **self.meanings,
        )
        lexicon = None
        if self.lexicon is not None:
            pair = ("word", "object")
            lexicon = cl.read_table(self.lexicon, columns=pair, text=True, encoding=self.encoding)
        settings = {"reps": self.reps, "test_noise": self.test_noise, "pool": self.pool}
        return model.prepare(conditions, lexicon=lexicon, **settings)

    def _refuse_split_pattern(self) -> None:
        """From `--test tests/*.csv` a shell makes one test, and many arguments of training."""
        if self.test and len(self.test) == 1 < len(self.training):
            test, ends = self.test[0], (self.training[0], self.training[-1])
            if [family(end) == family(test) for end in ends].count(True) == 1:
                raise InputError(
                    f"--test got only {test}, and the files like it were taken for training; "
                    "put its pattern in quotes, or give its folder"
                )

    def draw(self, result: Any) -> Any:
        if math.isnan(result.sse) and result.fits:
            return cl.plot.heatmap(result.fits[0].matrix)
        return cl.plot.predicted_observed(result.to_frame(), by="condition")

    def draw_fit(self, best: Any) -> Any:
        """People's accuracy on each word against the fit's, lapses included."""
        return cl.plot.predicted_observed(best, by="condition")


@dataclass
class Runner:
    """Run a model, and write its P(correct) for each test item.

    The figure shows it against people's accuracy or, with none, the first condition's matrix.
    """

    matrix: Annotated[
        Path | None, Option(help="Also write the strength of each word with each object.")
    ] = None

    def files(self) -> list[Path | None]:
        return [self.matrix]

    def run(self, model: Any, study: Any, n_sim: int, seed: int) -> Any:
        return xsl.run(model, study.conditions, n_sim=n_sim, seed=seed, **study.settings)

    def write(self, result: Any, output: Path | None) -> None:
        cl.write_table(result.to_frame(), output)
        if not math.isnan(result.sse):
            logging.getLogger("cuelearn").info(f"sse {result.sse:.6g}")
        if self.matrix:
            cl.write_table(result.strengths(), self.matrix)


app = task_app(
    "xsl",
    Conditions,
    Runner,
    model="rescorla-wagner",
    run="training.csv --test test.csv -p C=0.98 -p outcomes=all",
    fit="training.csv --test test.csv --free C=0.8:1 --free beta",
    compare="training.csv --test test.csv --model fazly --model pursuit",
)
