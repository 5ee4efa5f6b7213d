"""Forms as paths of n-grams, and paths as forms."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_count
from cuelearn.core.errors import InputError
from cuelearn.core.labels import Ragged, code_labels
from cuelearn.core.spelling import spelling
from cuelearn.io.matrices.labels import label_index, some
from cuelearn.io.tables import read_table
from cuelearn.ndl.events.coded import joined
from cuelearn.ndl.events.coding import BOUNDARY
from cuelearn.ndl.events.ngrams import ngrams
from cuelearn.ndl.events.roles import is_table

LONGEST_FORM = 1000


def as_table(forms: Any, words: str, columns: Iterable[str] = (), **reading: Any) -> pd.DataFrame:
    """A user's table, which must have the `columns`, or a list of forms as one."""
    if isinstance(forms, str) and not set(forms) & set("./\\*") and not Path(forms).exists():
        forms = [forms]
    if not is_table(forms):
        if not isinstance(forms, Iterable) or getattr(forms, "ndim", 1) != 1:
            raise InputError(
                f"forms must be a list, a column or a table, not {type(forms).__name__}"
            )
        if not isinstance(forms, pd.Series):
            forms = pd.Series(
                np.fromiter(np.asarray(forms) if hasattr(forms, "dims") else forms, object),
                dtype=object,
            ).infer_objects()
        forms = forms.to_frame(words)
    table = read_table(forms, columns=[*dict.fromkeys([words, *columns])], text=words, **reading)
    if not len(table):
        raise InputError("there are no forms")
    return table


def column_name(given: Any) -> list[str]:
    """The column that an argument names, if it names one and is not the values themselves."""
    return [given] if isinstance(given, str) else []


def by_row(table: pd.DataFrame, given: Any, name: str, forms: Any = None) -> pd.Series:
    """A value for each row: the table's column of that name, or the values given.

    With `forms`, values that are labelled with text other than the table's index are looked up.
    """
    if isinstance(given, str):
        return table[given]
    if isinstance(given, Mapping):
        given = pd.Series(dict(given))
    elif getattr(given, "indexes", None) and given.ndim == 1:
        given = given.to_series()
    labels = given.index if isinstance(given, pd.Series) else None
    if forms is not None and is_text(labels) and not table.index.equals(labels):
        return _by_form(given, forms, name)
    if np.ndim(given) != 1 or len(given) != len(table):
        raise InputError(
            f"{name} must name a column, or have one value for each of the {len(table):,} forms"
        )
    if labels is not None:
        check_labels(table, labels, name)
    return pd.Series(np.asarray(given))


def is_text(labels: pd.Index | None) -> bool:
    return labels is not None and pd.api.types.infer_dtype(np.asarray(labels)) == "string"


def _by_form(given: pd.Series, forms: Any, name: str) -> pd.Series:
    labels, forms = (
        label_index([spelling(str(label).strip()) for label in x]) for x in (given.index, forms)
    )
    if labels.equals(forms):  # in which case homographs can have values of their own
        return pd.Series(np.asarray(given))
    if len(absent := forms[~forms.isin(labels)].unique()):
        raise InputError(
            f"{name} is looked up by form, and has no value for {some(absent)}; add those, or "
            f"pass the .values of {name} to match them by position"
        )
    pairs = pd.DataFrame({"form": labels, "value": np.asarray(given)})[labels.isin(forms)]
    values = pairs.drop_duplicates().set_index("form")["value"]
    if len(twice := values.index[values.index.duplicated()]):
        raise InputError(
            f"{name} has the form {twice[0]!r} twice, with different values, so it cannot be "
            "looked up; make it a column of the table"
        )
    return values.loc[forms].reset_index(drop=True)


def frequencies(table: pd.DataFrame, given: Any, forms: Any) -> Floats:
    """Each row's frequency."""
    column = by_row(table, given, "frequency", forms)
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if not (valid := np.isfinite(values) & (values >= 0)).all():
        row = int(valid.argmin())
        raise InputError(
            f"frequency {row + 1:,} is {column.tolist()[row]!r}; it must be a number of at least 0"
        )
    if not values.any():
        raise InputError("every frequency is 0")
    return values


def check_labels(table: pd.DataFrame, rows: pd.Index, name: str) -> None:
    """Refuse values that were made for other rows, or for these in another order.

    They are not aligned, since a table's numbers may have been reset after it was sorted or split.
    """
    index = table.index.to_flat_index()
    if rows.to_flat_index().equals(index):
        return
    is_reordered = set(rows) == set(index)
    only_counts = rows.name is None and rows.equals(pd.RangeIndex(len(rows)))
    if is_reordered or not only_counts:
        how = "the same row labels in different orders" if is_reordered else "different row labels"
        raise InputError(
            f"the forms and {name} have {how} ({some(index[:6].tolist())} and "
            f"{some(rows[:6].tolist())}); take both from the same rows in one order, or pass the "
            f".values of {name} to match them by position"
        )


@dataclass(frozen=True)
class Coding:
    """How forms are cut. `sep` separates tokens, also inside a cue, and is empty for letters."""

    grams: int
    sep: str

    @classmethod
    def checked(cls, grams: Any, tokenized: bool, sep_token: Any) -> "Coding":
        if tokenized and not (isinstance(sep_token, str) and sep_token.strip(BOUNDARY)):
            raise InputError(f"sep_token must be some text other than '#', not {sep_token!r}")
        return cls(check_count("grams", grams, high=100), sep_token if tokenized else "")

    def units(self, form: str) -> list[str]:
        return list(filter(None, form.split(self.sep)) if self.sep else form)

    def clean(self, column: pd.Series) -> pd.Index:
        """The forms in NFC, without spaces around them or empty tokens."""
        forms = []
        for row, given in enumerate(column.tolist(), 1):
            form = unicodedata.normalize("NFC", given.strip()) if isinstance(given, str) else ""
            if self.sep:
                form = self.sep.join(self.units(form))
            if not form:
                raise InputError(f"form {row:,} is {given!r}, which is missing or is not text")
            if BOUNDARY in form:
                raise InputError(f"form {row:,}, {form!r}, holds '#', which marks a form's ends")
            if len(form) > LONGEST_FORM:
                raise InputError(f"form {row:,} is longer than {LONGEST_FORM:,} characters")
            forms.append(form)
        return label_index(forms)

    def paths(self, forms: pd.Index, cues: pd.Index | None = None) -> tuple[Ragged, pd.Index]:
        """Each form's cues in order, and the cues. One that `cues` lacks is `len(cues)`."""
        starts, grams = ngrams(_texts(forms), self.grams, self.sep, keep_sep=True)
        codes, found = code_labels(pd.arrays.ArrowExtensionArray(grams))
        found = label_index(found)
        if cues is None:
            return Ragged(starts, codes.astype(np.uint32)), found
        known = cues.get_indexer(found)
        return Ragged(starts, np.where(known < 0, len(cues), known).astype(np.uint32)[codes]), cues

    def labels(self, cues: pd.Index) -> pd.Index:
        """The cues as `ortho_coding` writes them, unless that would make two of them the same."""
        plain = label_index([cue.replace(self.sep, "") for cue in cues])
        return plain if plain.is_unique else cues

    def spell(self, paths: Ragged, cues: pd.Index) -> pa.Array:
        """The forms of whole paths: the first cue, and then the last unit of each other."""
        pieces = _texts([*cues, *(self.units(cue)[-1] for cue in cues)])
        which = paths.codes + len(cues)
        which[paths.starts[:-1][paths.lengths > 0]] -= len(cues)
        edge = len(BOUNDARY + self.sep)
        padded = joined(paths.starts, pieces.take(which), self.sep)
        return pc.utf8_slice_codeunits(padded, edge, -edge)


def _texts(labels: Any) -> pa.Array:
    return pa.array(np.asarray(labels, object), pa.large_string())
