"""Picking the rows in which some columns have some values."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from cuelearn.core.arrays import Bools
from cuelearn.core.errors import InputError
from cuelearn.core.spelling import NEVER_A_LABEL, composed, folded, is_numeral
from cuelearn.io.tables.cells import as_text
from cuelearn.io.tables.headers import listing, match_column

Rows: TypeAlias = Mapping[str, Any] | None


def value_key(value: Any) -> Any:
    """What is compared, so that 7, 7.0 and "7" agree, as do True and TRUE. None is missing."""
    if pd.isna(value) is True or (text := as_text(value).strip()) in NEVER_A_LABEL | {"NA"}:
        return None
    if is_numeral(text):
        number = text.replace(",", ".")
        return int(text) if text.lstrip("-").isdecimal() else float(number)
    return text.upper() if text.lower() in ("true", "false") else composed(text)


class Picker:
    """Picks rows from the files or blocks of a table, and remembers which values it has met."""

    def __init__(self, rows: Rows, asked: Sequence[str] = (), learning: Sequence[str] = ()) -> None:
        """A column that is also `asked` for, in another spelling, takes that spelling.

        In a table of trials, `learning` names a column that trials fill, and then the learner's.
        """
        self.learning, self._unlearnt = learning, dict[str, None]()
        if not isinstance(rows, Mapping | None):
            raise InputError(
                f"rows must map columns to their values, as in {{'phase': 'test'}}, not {rows!r}"
            )
        self.values: dict[str, dict[Any, Any]] = {}  # by column: each key, and how it was given
        self.ranges: dict[str, list[range]] = {}
        for name, given in (rows or {}).items():
            name = next((asked[i] for i in match_column(asked, name)), name)
            several = pd.api.types.is_list_like(given) and not isinstance(given, range)
            values = list(given) if several else [given]
            self.ranges[name] = [value for value in values if isinstance(value, range)]
            self.values[name] = {value_key(v): v for v in values if not isinstance(v, range)}
        self._met: dict[str, dict[Any, None]] = {name: {} for name in self.values}
        self._any_kept = False
        self.constants: dict[str, str] = {}  # what holds for all the rows in hand: their file

    def keep(self, table: pd.DataFrame | pa.Table) -> Bools:
        """Which rows are picked. Where a column is absent, its values are missing."""
        columns: Any = table
        if isinstance(table, pa.Table):
            needed = {*self.values, *self.learning}.intersection(table.column_names)
            columns = {name: table[name].to_pandas() for name in needed}
        kept, verdicts = np.ones(len(table), bool), []
        for name in self.values:
            cells = None if name in self.constants else columns.get(name)
            if cells is None:
                cells = np.full(len(table), self.constants.get(name), object)
            try:
                codes, found = pd.factorize(cells)
            except TypeError:
                raise InputError(f"column {name!r} must have one value in each cell") from None
            keys = [*map(value_key, found), *[None] * bool((codes < 0).any())]
            self._met[name].update(dict.fromkeys(keys))
            wanted = np.array([self._wants(name, key) for key in keys], bool)[codes]
            verdicts.append((name, keys, codes, wanted))
            kept &= wanted
        self._any_kept |= bool(kept.any())
        if self.learning and self.learning[0] in columns and kept.any() and not kept.all():
            earlier = self._earlier_trials(columns, kept)
            for name, keys, codes, wanted in verdicts:
                left = (keys[code] for code in np.unique(codes[earlier & ~wanted]))
                self._unlearnt |= {f"{name}={'' if k is None else as_text(k)}": None for k in left}
        return kept

    def _earlier_trials(self, columns: Mapping[Any, Any], kept: Bools) -> Bools:
        """The trials that come before a kept row of their learner."""
        filled, *people = self.learning
        at, who = np.arange(len(kept)), np.zeros(len(kept), np.int64)
        for name in filter(columns.__contains__, people):
            who = pd.factorize(who * (len(at) + 1) + pd.factorize(columns[name])[0])[0]
        last = np.full(len(at), -1)
        np.maximum.at(last, who[kept], at[kept])
        codes, found = pd.factorize(columns[filled])
        is_trial = np.array([*(value_key(cell) is not None for cell in found), False])[codes]
        return is_trial & (at < last[who])

    def _wants(self, name: str, key: Any) -> bool:
        if key in self.values[name]:
            return True
        if isinstance(key, str) and self.ranges[name] and key.isdecimal():  # 01, 02, ...
            key = int(key)
        whole = isinstance(key, int | float) and key % 1 == 0
        return whole and any(int(key) in span for span in self.ranges[name])

    def check(self, where: object) -> None:
        """Refuse, once all is read, a choice that has passed over rows by a slip."""
        for name, values in self.values.items():
            met = self._met[name]
            twins = {folded(key): key for key in values if isinstance(key, str) and len(key) > 1}
            shown = listing(["" if key is None else as_text(key) for key in met])
            if absent := [given for key, given in values.items() if key not in met]:
                raise InputError(
                    f"{where} has no row in which {name} is {absent[0]!r}; its values are {shown}"
                )
            for key in met:
                if isinstance(key, str) and key not in values and folded(key) in twins:
                    raise InputError(
                        f"{where}: column {name!r} has both {twins[folded(key)]!r} and {key!r}; "
                        "pick both if they are one, and rename one of them if they are two"
                    )
                if self.ranges[name] and isinstance(key, float) and key % 1:
                    raise InputError(
                        f"{where}: a range picks whole numbers, and column {name!r} has {key}"
                    )
        if self.values and not self._any_kept:
            names = " and ".join(map(str, self.values))
            raise InputError(f"{where} has no row with the chosen values of {names}")
        if self._unlearnt:
            logging.getLogger("cuelearn").warning(
                "the trials with %s are left out, so the model does not learn from them, though "
                "people met them before trials that are kept",
                listing(list(self._unlearnt), 4),
            )
