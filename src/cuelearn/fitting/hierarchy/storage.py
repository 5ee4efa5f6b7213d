"""A posterior as a netCDF file: ArviZ's groups, and a group for each table."""

import io
import json
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.io.atomic import check_file, replacing
from cuelearn.io.matrices.encoding import check_version

VERSION, VERSION_KEY = 1, "cuelearn_posterior_format"
_TABLES = ("population", "people", "effects", "groups")
_FACTS = ("converged", "notes", "level", "n_evaluations", "settings")


def check_posterior_path(path: Any) -> Path:
    """Refuse, before any work, a path at which a posterior cannot be saved."""
    if (path := check_file(path)).suffix.lower() != ".nc":
        raise InputError(f"cannot save a posterior as {path}: the name must end in .nc")
    return path


def write_posterior(fields: dict[str, Any], path: Any) -> None:
    path = check_posterior_path(path)
    groups = {name: node.to_dataset() for name, node in fields["draws"].children.items()}
    groups |= {f"table_{name}": _as_dataset(fields[name]) for name in _TABLES}
    facts = json.dumps({name: fields[name] for name in _FACTS})
    whole = io.BytesIO()  # HDF5 crashes the process after a write to a full disk
    with h5netcdf.File(whole, "w") as file:
        file.attrs.update({VERSION_KEY: VERSION, "facts": facts})
        for name, group in groups.items():
            store = xr.backends.H5NetCDFStore(file.create_group(name), mode="w")
            store.store({key: _plain(v) for key, v in group.variables.items()}, group.attrs)
    with replacing(path) as temporary:
        temporary.write_bytes(whole.getbuffer())


def is_posterior(path: Path) -> bool:
    try:
        with h5py.File(path) as file:
            return VERSION_KEY in file.attrs
    except OSError:
        return False


def read_posterior(path: Path) -> dict[str, Any]:
    """The fields of a `Posterior`."""
    if not is_posterior(path):
        cause = "is not a whole posterior" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}")
    try:
        with xr.open_datatree(path, engine="h5netcdf") as tree:
            check_version(path, tree.attrs[VERSION_KEY], VERSION)
            groups = {name: node.to_dataset() for name, node in tree.children.items()}
            check_memory(str(path), sum(g.nbytes for g in groups.values()), "free some")
            groups = {name: group.load() for name, group in groups.items()}
            facts = json.loads(tree.attrs["facts"])
        fields = {name: facts[name] for name in _FACTS}
        fields |= {name: _as_table(groups.pop(f"table_{name}")) for name in _TABLES}
        return fields | {"draws": xr.DataTree.from_dict(groups)}
    except InputError:
        raise
    except (OSError, KeyError, ValueError, RuntimeError):
        raise InputError(f"{path} is damaged") from None


def _plain(variable: xr.Variable) -> xr.Variable:
    """Text as NumPy's strings, since xarray 2025.6 cannot write the text of pandas 3."""
    values = variable.to_numpy()
    is_text = values.dtype.kind in "OU"
    return xr.Variable(variable.dims, values.astype(str) if is_text else values, variable.attrs)


def _as_dataset(table: pd.DataFrame) -> xr.Dataset:
    """Columns go by position, since netCDF does not allow every name."""
    index = [name for name in table.index.names if name is not None]
    table, columns = table.reset_index(drop=not index), {}
    for i, (_, column) in enumerate(table.items()):
        plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM"
        values = column.to_numpy() if plain else np.array(list(map(str, column)), str)
        columns[f"column_{i}"] = ("row", values)
    names = json.dumps({"columns": list(map(str, table)), "index": index})
    return xr.Dataset(columns if len(table) else {}, attrs={"names": names})


def _as_table(dataset: xr.Dataset) -> pd.DataFrame:
    names = json.loads(dataset.attrs["names"])
    columns = {
        name: dataset[f"column_{i}"].to_numpy() if dataset else np.zeros(0, object)
        for i, name in enumerate(names["columns"])
    }
    table = pd.DataFrame(columns)
    return table.set_index(names["index"]) if names["index"] else table
