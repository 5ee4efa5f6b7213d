"""Events from a table of events, from a word list, or from an iterable."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from cuelearn.core.errors import InputError
from cuelearn.io.folders import source_name
from cuelearn.io.tables import Rows, read_located, renumbered
from cuelearn.io.tables.headers import MissingColumn, column_key
from cuelearn.ndl.events.blocks import code_events
from cuelearn.ndl.events.coded import Events
from cuelearn.ndl.events.coding import WordCoding
from cuelearn.ndl.events.roles import COLUMNS, Roles, is_table
from cuelearn.ndl.events.words import check_capitals, choose_coding, word_sides

EventSource: TypeAlias = Events | pd.DataFrame | str | os.PathLike[str] | Iterable[Any]


def read_events(
    source: EventSource,
    *,
    words: str | None = None,
    cues: str | None = None,
    outcomes: str | None = None,
    frequency: str | Literal[False] | None = None,
    grams: int | Sequence[int] | None = None,
    tokenized: bool | None = None,
    sep_token: str | None = None,
    lower_case: bool | None = None,
    rows: Rows = None,
    names: Sequence[str] | None = None,
    require_outcomes: bool = True,
    encoding: str = "utf-8",
) -> Events:
    """Read events from a table of events, a word list or an iterable, and code them for learning.

    An event has cues, outcomes and a frequency, which is 1 unless it is given. In a cell, labels
    are joined by `_`. They are otherwise text exactly as written, so `NA` and `007` are labels.
    Every function that takes events calls this one and takes its options, so you need it only to
    read a large file once for several uses.

    Args:
        source: A table with the columns `Cues`, `Outcomes` and, optionally, `Frequency` (or
            `Freq`), in any letter case, or with those that you name below. It is a DataFrame, or
            a file, folder, pattern or list of files as for `cl.read_table`. It may also be any
            iterable of `(cues, outcomes)` or `(cues, outcomes, frequency)`. Cues and outcomes are
            joined text or lists of labels, and a frequency is a number of at least 0.
        words: The name of a column of words, whose n-grams are then the cues. The outcomes are
            the column `Outcomes` if there is one, and otherwise the words. A plain list of words
            becomes a table with this one column.
        cues: The name of the column of cues, in place of `Cues`.
        outcomes: The name of the column of outcomes, in place of `Outcomes`.
        frequency: The name of the column that says how often each row occurs, or False to count
            each row once. Once you name any column above, `Frequency` counts only if you name it
            too, since beside reaction times it is a predictor and does not mean repeats.
        grams: With `words`, the number of letters in a cue, or a list of such sizes. The default
            is 3. Where weights are given, this and the next three follow those weights.
        tokenized: With `words`, True takes as units the parts between `sep_token`, such as phones.
        sep_token: The text that separates those parts, by default `"."`. It implies `tokenized`.
        lower_case: With `words`, True takes "Hand" as "hand". By default capitals are kept, since
            in a transcription they are other sounds.
        rows: The rows to use, such as `{"phase": "test"}`, as for `cl.read_table`.
        names: The names of the columns of a file that has no header.
        require_outcomes: False allows events with cues alone, such as pseudowords. An item of an
            iterable may then be just its cues, as joined text.
        encoding: The encoding of a text file, such as `"cp1252"`.

    Returns:
        The events, in the order of the rows.

    Raises:
        InputError: If a column or a cell is missing or wrong. Also if no column is the frequency
            but one such as `Count` might be, unless the table has other numbers too and you have
            named its columns.

    Examples:
        >>> from cuelearn import ndl
        >>> ndl.read_events([("red_pot", "flowers", 30), (["blue", "pot"], "bare", 20)])
        <Events: 2 events (total frequency 50), 3 cues, 2 outcomes>
        >>> lexicon = {"Word": ["as", "sad"], "Count": [35, 18]}
        >>> ndl.read_events(lexicon, words="Word", frequency="Count", grams=2).to_frame()
                  Cues Outcomes  Frequency
        0     #a_as_s#       as         35
        1  #s_sa_ad_d#      sad         18
    """
    roles = words, cues, outcomes, frequency
    coding = grams, tokenized, sep_token, lower_case
    return Reading(*roles, *coding, rows, names, require_outcomes, encoding).events(source)


def read_probes(source: EventSource, weights: Any, **options: Any) -> Events:
    """Read events that are only to be predicted by `weights`, so that frequencies play no part.

    A table whose words or cues are named is kept, for the results to stand beside.
    """
    reading = dataclasses.replace(Reading(**options), frequency=False, require_outcomes=False)
    events = reading.events(source, weights, keep_table=reading.cues is not None)
    theirs = WordCoding.recorded(weights.attrs)
    if events.coding and theirs and not theirs.cuts_like(events.coding):
        raise InputError(
            f"the events' cues are {events.coding}, and those of the weights are {theirs}; code "
            "both alike, for example with the same grams"
        )
    if reading.words and reading.lower_case is None:
        check_capitals(events, weights)
    return events


@dataclasses.dataclass(frozen=True)
class Reading:
    """The options of `read_events`."""

    words: str | None = None
    cues: str | None = None
    outcomes: str | None = None
    frequency: str | Literal[False] | None = None
    grams: int | Sequence[int] | None = None
    tokenized: bool | None = None
    sep_token: str | None = None
    lower_case: bool | None = None
    rows: Rows = None
    names: Sequence[str] | None = None
    require_outcomes: bool = True
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        for role in "words", "cues", "outcomes", "frequency":
            name = getattr(self, role)
            if not isinstance(name, str | None) and not (role == "frequency" and name is False):
                raise InputError(f"{role} must be the name of a column, not {name!r:.80}")
        if self.words is not None and self.cues is not None:
            raise InputError("name the column of words or that of cues, not both")
        if self.words is None and any(option is not None for option in self._coding):
            raise InputError(
                "grams, sep_token and lower_case say how words are cut, so name their column with "
                "words (--words)"
            )

    @property
    def _coding(self) -> tuple[Any, ...]:
        return self.grams, self.tokenized, self.sep_token, self.lower_case

    def events(
        self, source: Any, weights: Any = None, keep_table: bool = False, needs: Sequence[str] = ()
    ) -> Events:
        """The source's events. Words are coded for `weights`, if those are given.

        They keep the table of a word list, or with `keep_table` any. It must have the columns
        that the caller `needs`.
        """
        source = self._as_source(source)
        if isinstance(source, Events):
            if self.frequency is False and (source.frequency != 1).any():
                return dataclasses.replace(source, frequency=np.ones(len(source)))
            return source
        try:
            return self._read(source, weights, keep_table, needs)
        except MissingColumn as error:
            if f"no column {COLUMNS[0]!r}" not in str(error):
                raise
            raise InputError(
                f"{error}. Name your own with cues (--cues), or a column of words with words "
                "(--words)"
            ) from None

    def _read(self, source: Any, weights: Any, keep_table: bool, needs: Sequence[str]) -> Events:
        is_standard = self.words is None and self.cues is None and self.outcomes is None
        cues = self.words if self.words is not None else self.cues or COLUMNS[0]
        outcomes = self._spelt(self.outcomes or COLUMNS[1])
        roles = Roles(cues, outcomes, self.require_outcomes, self.frequency, is_standard)
        options: Any = {"rows": self.rows, "names": self.names, "encoding": self.encoding}
        if not is_table(source):
            return code_events(source, roles)
        if self.words is None and not keep_table:
            return code_events(source, roles, **options)

        needs = list(map(self._spelt, needs))
        # A word may be its own outcome, so a word list needs no column of them.
        wanted = dataclasses.replace(roles, require_outcomes=False).wanted()
        wanted["columns"] = list(dict.fromkeys([*wanted["columns"], *needs]))
        # A DataFrame's columns keep their types.
        wanted["text"] = [] if isinstance(source, pd.DataFrame) else [*wanted["text"], *needs]
        table, where = read_located(source, **wanted, **options), source_name(source)
        if self.words is None:
            events = code_events(table, roles, where)
        else:
            events = self._word_events(table, roles, weights, where)
        return dataclasses.replace(events, table=renumbered(table), words=self.words)

    def _spelt(self, name: str) -> str:
        """One column may have two roles, and is asked for in one spelling."""
        first = self.words or self.cues
        return first if first and column_key(first) == column_key(name) else name

    def _word_events(self, table: pd.DataFrame, roles: Roles, weights: Any, where: str) -> Events:
        column = table[self.words]
        coding = choose_coding(weights, column, *self._coding)
        as_outcomes = roles.outcomes not in table or roles.outcomes == self.words
        cue_side, word_side = word_sides(column, coding, as_outcomes, where)
        if as_outcomes:
            roles = dataclasses.replace(roles, outcomes=None, require_outcomes=False)
        rest = code_events(table, roles, where)
        return Events(cue_side, word_side or rest.outcome_side, rest.frequency, coding)

    def _as_source(self, source: Any) -> Any:
        """A mapping of columns or a list of words as a table, and anything else as it is."""
        if isinstance(source, Mapping):
            try:
                return pd.DataFrame(source)
            except ValueError as error:
                raise InputError(f"the events are not columns of one length ({error})") from None
        if is_table(source):
            return source
        if self.words is not None and isinstance(source, Iterable):
            words = source if isinstance(source, pd.Series) else pd.Series(list(source))
            return words.to_frame(self.words)
        for name in "words", "cues", "outcomes", "frequency", "rows", "names":
            if getattr(self, name) is not None and getattr(self, name) is not False:
                raise InputError(f"{name} is for a table, and these events have no columns")
        return source
