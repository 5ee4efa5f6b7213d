"""Options that the commands of `cuelearn ndl` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import cuelearn as cl
from cuelearn.cli.options import Reading, Seed, column
from cuelearn.core.errors import InputError

EventFiles = Annotated[
    list[Path],
    Argument(
        metavar="EVENTS...",
        help="A table of Cues, Outcomes and Frequency, pyndl's event file, or with --words a word "
        "list. Several files, a folder or a pattern are one table.",
    ),
]
KeepDuplicates = Annotated[
    bool, Option("--keep-duplicates", help="Count a cue as often as it occurs in an event.")
]
Background = Annotated[bool, Option("--add-background", help="Add the cue Environ to every event.")]
Earlier = Annotated[Path | None, Option(help="Earlier weights to go on from.")]


def integers(option: str, text: Any) -> Any:
    """The number in an option, or the list of them."""
    try:
        found = [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes whole numbers joined by commas, not {text!r}") from None
    return found[0] if len(found) == 1 else found


@dataclass
class Coding(Reading):
    """Which columns and rows are read, and how words are cut."""

    words: Annotated[str | None, column("Words, whose n-grams are then the cues.")] = None
    cues: Annotated[str | None, column("The cues, in place of Cues.")] = None
    outcomes: Annotated[
        str | None, column("The outcomes. Default: Outcomes, or without that, the words.")
    ] = None
    grams: Annotated[
        str | None,
        Option(metavar="N[,N]", help="Sizes of the words' n-grams. Default: the weights', or 3."),
    ] = None
    sep_token: Annotated[
        str | None, Option(help="Words are tokens between this text, and not letters.")
    ] = None
    lower_case: Annotated[
        bool | None,
        Option(
            "--lower-case/--keep-case",
            help="Whether the words' capitals are lowered. Default: as for the weights, or kept.",
            show_default=False,
        ),
    ] = None

    @property
    def options(self) -> dict[str, Any]:
        """The options of `read_events`."""
        grams = None if self.grams is None else integers("--grams", self.grams)
        return vars(self) | super().options | {"grams": grams}


@dataclass
class Counting(Coding):
    """The same, and how often a row counts."""

    frequency: Annotated[
        str | None,
        column("How often each row occurs. Default: Frequency, if you name no other column."),
    ] = None
    no_frequency: Annotated[bool, Option("--no-frequency", help="Count each row once.")] = False

    @property
    def options(self) -> dict[str, Any]:
        options = super().options
        if options.pop("no_frequency"):
            if self.frequency is not None:
                raise InputError("give --frequency or --no-frequency, not both")
            options["frequency"] = False
        return options


@dataclass
class Order:
    """The order in which events are learnt."""

    shuffle: Annotated[
        bool | None,
        Option("--shuffle/--no-shuffle", help="One is needed if a frequency exceeds 1."),
    ] = None
    seed: Seed = 0
    epochs: Annotated[int, Option(help="Passes through the events.")] = 1


@dataclass
class Rates:
    """The parameters of the Rescorla-Wagner rule."""

    rate: Annotated[
        float | None, Option(help="The learning rate, alpha × beta.  [default: 0.01]")
    ] = None
    alpha: Annotated[float | None, Option(help="The salience of cues.  [default: 0.1]")] = None
    alphas: Annotated[
        Path | None, Option(help="A table with the columns cue and alpha, in place of --alpha.")
    ] = None
    betas: Annotated[
        tuple[float, float] | None,
        Option(help="The rates for present and for absent outcomes.  [default: 0.1 0.1]"),
    ] = None
    lambda_: Annotated[float, Option("--lambda", help="The target of a present outcome.")] = 1.0

    def options(self, encoding: str) -> dict[str, Any]:
        alpha: Any = self.alpha
        if self.alphas is not None:
            if alpha is not None:
                raise InputError("give --alpha or --alphas, not both")
            columns = ["cue", "alpha"]
            table = cl.read_table(self.alphas, columns=columns, text="cue", encoding=encoding)
            alpha = table.set_index("cue")["alpha"]
        return {"rate": self.rate, "alpha": alpha, "betas": self.betas, "lambda_": self.lambda_}
