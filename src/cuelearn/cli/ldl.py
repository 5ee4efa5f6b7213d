"""`cuelearn ldl`."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import cuelearn as cl
from cuelearn import ldl
from cuelearn.cli.guards import check_distinct, check_outputs, stop_at_once
from cuelearn.cli.options import Output, Reading, Seed, names, one_table, with_groups
from cuelearn.core.errors import InputError

_log = logging.getLogger("cuelearn")

Top = Annotated[int | None, Option(help="List so many candidates for each form, best first.")]
Tokens = Annotated[str | None, Option(help="A column of counts, for the accuracy by token.")]


@dataclass
class Forms(Reading):
    """How a table of forms is read, and where their vectors are."""

    words: Annotated[
        str | None, Option(help="The column of forms. Default: Word, or that of training.")
    ] = None
    vectors: Annotated[
        Path | None, Option(help="Meanings, as a text file of word2vec, fastText or GloVe.")
    ] = None
    vector_words: Annotated[
        str | None, Option(help="The column to look up in --vectors. Default: that of forms.")
    ] = None
    skip_missing: Annotated[
        bool, Option("--skip-missing", help="Leave out the forms that --vectors lacks.")
    ] = False

    def read_table(self, path: Any, words: str, *others: str | None) -> Any:
        text = [words, *filter(None, [self.vector_words])]
        columns = dict.fromkeys([*text, *filter(None, others)])
        return cl.read_table(path, columns=columns, text=text, **self.options)

    def looked_up(self, table: Any, words: str, may_lack: bool = False) -> tuple[Any, Any]:
        """The rows that are kept, and their vectors. One that may lack is of NaN."""
        assert self.vectors
        keys = table[self.vector_words or words].fillna("").str.strip()
        found = ldl.read_vectors(self.vectors, keys.unique(), encoding=self.encoding)
        if self.skip_missing:
            kept = ~keys.isin(found.attrs["missing"]).to_numpy()
            table, keys = table[kept], keys[kept]
        elif found.attrs["missing"] and not may_lack:
            raise InputError("each form needs a meaning; --skip-missing leaves those words out")
        return table, found.to_pandas().reindex(keys).to_numpy()


@dataclass(kw_only=True)
class Test(Forms):
    """A lexicon, and the forms to try it on."""

    lexicon: Annotated[Path, Argument(metavar="LEXICON", help="The .npz file from estimate.")]
    table: Annotated[
        list[Path] | None,
        Argument(
            metavar="[TABLE]...",
            help="A table of forms: a file, several, a folder or a pattern. Their meanings come "
            "from --vectors, or else from their features as in training, or else are those of "
            "training. A row with empty features is a pseudoword. Default: the training table.",
        ),
    ] = None
    output: Output = None

    def read(
        self, *needs: str | None, plot: Path | None = None, may_lack: bool = False
    ) -> tuple[Any, dict[str, Any]]:
        """The lexicon, and the arguments of its methods that give the forms and meanings."""
        import numpy as np

        from cuelearn.ldl import simulated, storage

        check_outputs([self.output], plot, self.lexicon, self.table, self.vectors)
        lexicon = ldl.Lexicon(learnt := storage.read(self.lexicon))
        words = self.words or lexicon.words
        source = one_table(self.table) if self.table else lexicon.table.reset_index(drop=True)
        table = self.read_table(source, words, *needs)
        if self.vectors:
            table, meanings = self.looked_up(table, words, may_lack)
        elif self.table:
            meanings = simulated.as_in_training(learnt, table, words)
        else:
            meanings = lexicon.meanings.values[table.index]
        if not self.table:
            table = table.set_axis(lexicon.table.index[table.index])
        if meanings is not None and not may_lack and (bare := np.isnan(meanings[:, 0])).any():
            raise simulated.lacking_features(table[words][bare])
        return lexicon, {"forms": table, "meanings": meanings, "words": words}


def estimate(
    table: Annotated[
        list[Path],
        Argument(metavar="TABLE...", help="A row for each form, in files, a folder or a pattern."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The lexicon, a .npz file.")],
    reading: Forms,
    features: Annotated[
        str | None, Option(metavar="NAME,NAME", help="Simulate meanings from these columns.")
    ] = None,
    dimensions: Annotated[int, Option(help="The length of a simulated meaning.")] = 300,
    grams: Annotated[int, Option(help="The letters or tokens in a cue.")] = 3,
    sep_token: Annotated[
        str | None, Option(help="Forms are tokens between this text, and not letters.")
    ] = None,
    frequency: Annotated[
        str | None, Option(help="A column of counts, to learn frequent forms better.")
    ] = None,
    ridge: Annotated[float, Option(help="How much weights are drawn towards 0.")] = 0.02,
    held_out: Annotated[
        Path | None, Option(help="Keep some forms out of training, and write them to this table.")
    ] = None,
    test_size: Annotated[float, Option(help="Their share, or their number.")] = 0.1,
    seed: Seed = 0,
) -> None:
    """Estimate the mappings between forms and meanings, given --features or --vectors.

    \b
    Example:
      cuelearn ldl estimate latin.csv -o latin.npz --features Lexeme,Person,Number,Tense
    """
    from cuelearn.ldl.forms import Coding
    from cuelearn.ldl.simulated import for_training
    from cuelearn.ldl.storage import check_lexicon_path

    check_distinct(check_lexicon_path(output), table, reading.vectors)
    if held_out:
        check_outputs([held_out], None, table, reading.vectors)
    if bool(columns := names(features)) == bool(reading.vectors):
        raise InputError("give the meanings by --features or by --vectors, and not by both")
    words = reading.words or "Word"
    coding: dict[str, Any] = {"words": words, "grams": grams, "sep_token": sep_token}
    coding["tokenized"] = sep_token is not None
    with stop_at_once():
        rows = reading.read_table(one_table(table), words, frequency, *columns).reset_index(
            drop=True
        )
        if reading.vectors:
            rows, meanings = reading.looked_up(rows, words)
        else:
            forms = Coding.checked(grams, coding["tokenized"], sep_token).clean(rows[words])
            meanings = for_training(rows, forms, columns, dimensions, seed)
        if held_out:
            training, test = ldl.split(rows, columns, test_size, seed=seed, **coding)
            rows, meanings = training, meanings[rows.index.isin(training.index)]
        lexicon = ldl.estimate(rows, meanings, frequency=frequency, ridge=ridge, **coding)
    lexicon.save(output)
    if held_out:
        cl.write_table(test, held_out)
    _log.info(f"saved {lexicon}")


def comprehend(
    test: Test,
    top: Top = None,
    features: Annotated[
        str | None, Option(metavar="NAME,NAME", help="Also judge these columns, one by one.")
    ] = None,
    frequency: Tokens = None,
) -> None:
    """Find the meaning of each form, and report the accuracy.

    \b
    Example:
      cuelearn ldl comprehend latin.npz held_out.csv --features Person,Tense -o understood.csv
    """
    with stop_at_once():
        lexicon, given = test.read(frequency)
        results = lexicon.comprehend(**given, top=top, features=names(features))
    _report(results, test.output, frequency)


def produce(
    test: Test,
    threshold: Annotated[float, Option(help="The support that a cue needs.")] = 0.1,
    max_weak: Annotated[int, Option(help="How many cues may fall short of it.")] = 0,
    tolerance: Annotated[float | None, Option(help="The support that even those need.")] = None,
    max_paths: Annotated[int, Option(help="Give up on a meaning after so many paths.")] = 100_000,
    top: Top = None,
    frequency: Tokens = None,
    plot: Annotated[
        Path | None,
        Option(help="Also save a heat map of supports, for a paradigm that --rows picks."),
    ] = None,
) -> None:
    """Find the form of each meaning, and report the accuracy.

    \b
    Example:
      cuelearn ldl produce latin.npz --rows Lexeme=vocare --rows Tense=past --plot supports.png
    """
    rules = {"threshold": threshold, "max_weak": max_weak, "tolerance": tolerance}
    with stop_at_once():
        lexicon, given = test.read(frequency, plot=plot)
        supports = lexicon.supports(**given) if plot else None
        results = lexicon.produce(**given, **rules, max_paths=max_paths, top=top)
    _report(results, test.output, frequency)
    if plot:
        cl.plot.save(cl.plot.heatmap(supports), plot)


def measures(
    test: Test,
    columns: Annotated[
        str | None, Option(metavar="NAME,NAME", help="The measures to compute. Default: all.")
    ] = None,
) -> None:
    """Compute predictors for each form. One that has no meaning counts as a pseudoword.

    \b
    Example:
      cuelearn ldl measures latin.npz items.csv -o measures.csv --columns density,support
    """
    with stop_at_once():
        lexicon, given = test.read(may_lack=True)
        results = lexicon.measures(**given, columns=names(columns) or None, pseudowords=True)
    cl.write_table(results, test.output)


def _report(results: Any, output: Path | None, frequency: str | None) -> None:
    shares = ldl.accuracy(results, frequency)
    cl.write_table(results, output)
    for part, row in shares.iterrows():
        right = ", ".join(f"{share:.4f} {by.replace('_', ' ')}" for by, share in row.items())
        _log.info(f"accuracy ({part}): {right}")


app = Typer()
for command in estimate, comprehend, produce, measures:
    app.command(command.__name__)(with_groups(command))
