"""Tables between R and pandas, when R has imported this package through reticulate.

Left to itself, reticulate turns a missing integer into −2147483648 and a missing logical into true
or false, and hands pandas 3's text back as an object that R cannot use. `reticulate.R` registers
methods that convert tables exactly. Values cross as plain lists, since older versions of reticulate
cannot read the arrays of NumPy 2.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_KINDS = {"boolean": "logical", "integer": "integer"}
_KINDS |= dict.fromkeys(["floating", "mixed-integer-float"], "double")


def connect() -> None:
    """Register the methods, through the object `r` by which reticulate lets Python call R."""
    sys.modules["__main__"].r.source(str(Path(__file__).with_suffix(".R")), local=True)


def parts(table: "pd.DataFrame | pd.Series") -> dict[str, Any]:
    """What R needs to build a data frame. An index of labels becomes its row names, if it can."""
    import pandas as pd

    frame, rows = pd.DataFrame(table), None
    index = frame.index
    if any(index.names) or (index.dtype.kind not in "iu" and len(index)):
        if isinstance(table, pd.Series) or (index.nlevels == 1 and index.is_unique):
            rows = [_name(label) for label in index]
        else:
            frame = frame.reset_index(allow_duplicates=True)
    columns = [_column(values) for _, values in frame.items()]
    return {"n": len(frame), "rows": rows, "names": list(map(_name, frame)), "columns": columns}


def _name(label: Any) -> str:
    return "_".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _column(values: "pd.Series") -> dict[str, Any]:
    import pandas as pd

    found, missing = pd.api.types.infer_dtype(values), values.isna().to_numpy()
    column: dict[str, Any] = {"missing": (missing.nonzero()[0] + 1).tolist()}
    if found in _KINDS:
        numbers = values.astype("Float64").to_numpy(float, na_value=0)
        wide = found == "integer" and abs(numbers).max(initial=0) >= 2**31
        return column | {"kind": "double" if wide else _KINDS[found], "values": numbers.tolist()}
    if values.dtype.kind == "M":
        seconds = (pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        return column | {"kind": "time", "values": seconds.tolist()}
    if found == "mixed" and not all(map(pd.api.types.is_scalar, values)):
        return column | {"kind": "list", "values": values.tolist()}
    if found == "categorical":
        kind = "ordered" if values.cat.ordered else "factor"
        codes, labels = values.cat.codes.to_numpy(), values.cat.categories
    else:
        kind, (codes, labels) = "character", pd.factorize(values)
    codes = (codes.astype(int) + 1).clip(1)
    return column | {"kind": kind, "values": codes.tolist(), "labels": list(map(_name, labels))}


def with_gaps(frame: "pd.DataFrame", name: str, rows: Any) -> None:
    """Mark as missing the cells of a column that are NA in R, whose rows count from 1."""
    import numpy as np

    missing = np.isin(np.arange(1, len(frame) + 1), rows)
    frame[name] = frame[name].convert_dtypes().mask(missing)
