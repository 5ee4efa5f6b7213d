"""A lexicon as one NumPy archive of numbers, JSON and Parquet. Nothing in it is pickled."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cuelearn.core.errors import InputError
from cuelearn.io.atomic import check_file, replacing
from cuelearn.io.matrices.labels import label_index
from cuelearn.io.streams import PathLike, check_input
from cuelearn.io.tables.writing import arrow_table
from cuelearn.ldl.forms import Coding
from cuelearn.ldl.items import Items, Learnt

VERSION = 1
_VERSION_KEY = "cuelearn_lexicon_format"


def check_lexicon_path(path: PathLike) -> Path:
    """Refuse, before any work, a path at which a lexicon cannot be saved."""
    if Path(path).suffix.lower() != ".npz":
        raise InputError(f"cannot save a lexicon as {path}: the name must end in .npz")
    return check_file(path)


def write(learnt: Learnt, path: PathLike) -> None:
    path, training, table = check_lexicon_path(path), learnt.training, io.BytesIO()
    rows = arrow_table(training.table.index.to_frame())
    both = [*rows.columns, *arrow_table(training.table).columns]
    pq.write_table(pa.table(both, [str(i) for i in range(len(both))]), table)
    header = {
        _VERSION_KEY: VERSION,
        "grams": learnt.coding.grams,
        "sep_token": learnt.coding.sep,
        "ridge": learnt.ridge,
        "words": learnt.words,
        "simulation": learnt.simulation,
        "cues": training.cues.tolist(),
        "index": [None if name is None else str(name) for name in training.table.index.names],
        "columns": [str(name) for name in training.table.columns],
    }
    arrays: dict[str, Any] = {"F": learnt.F, "G": learnt.G, "S": training.S, "p": learnt.p}
    for name, data in ("header", json.dumps(header).encode()), ("table", table.getvalue()):
        arrays[name] = np.frombuffer(data, np.uint8)
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays)


def read(path: PathLike) -> Learnt:
    path = check_input(path)
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if (version := header[_VERSION_KEY]) == VERSION:
                return _version_1(header, archive)
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, pa.ArrowException):
        raise InputError(f"{path} is not a lexicon that cuelearn saved, or is damaged") from None
    raise InputError(
        f"{path} has format version {version}, and this cuelearn reads version {VERSION}; "
        "upgrade cuelearn"
    )


def _version_1(header: dict[str, Any], archive: Any) -> Learnt:
    F, G, S, p = (np.ascontiguousarray(archive[name], np.float64) for name in "FGSp")
    table = pq.read_table(pa.BufferReader(archive["table"].tobytes()))
    table = table.replace_schema_metadata().to_pandas()
    table = table.set_index(table.columns[: len(header["index"])].tolist())
    table = table.rename_axis(header["index"]).set_axis(header["columns"], axis=1)
    coding = Coding.checked(header["grams"], bool(header["sep_token"]), header["sep_token"])
    forms = coding.clean(table[header["words"]])
    paths, cues = coding.paths(forms, label_index(header["cues"]))
    n, d = len(forms), S.shape[-1]
    shapes = (len(cues), d), (d, len(cues)), (n, d), (n,)
    if (F.shape, G.shape, S.shape, p.shape) != shapes or paths.codes.max() >= len(cues):
        raise ValueError("the parts do not fit together")  # and kernels would read past their ends
    training = Items(table, forms, paths, cues, S, np.ones(n, bool))
    ridge = float(header["ridge"])
    return Learnt(training, F, G, p, ridge, coding, header["words"], header["simulation"])
