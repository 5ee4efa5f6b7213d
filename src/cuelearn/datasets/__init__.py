"""Public data sets from the packages that cuelearn replaces.

They are read from the folder in `CUELEARN_DATA` if that is set. Otherwise each is downloaded once,
from a pinned commit of its repository, and checked against its hash.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cuelearn.core.errors import InputError
from cuelearn.datasets.catalogue import DATASETS, Dataset

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Dataset", "available", "info", "load", "path"]

_SERVER = "https://raw.githubusercontent.com"


def available() -> "pd.DataFrame":
    """List the public data sets. Nothing is downloaded.

    Returns:
        A row for each data set, indexed by the name that `load` takes, with its description, whom
        to credit and its licence.

    Examples:
        >>> import cuelearn as cl
        >>> cl.datasets.available().loc["nosof88", "credit"]
        'Nosofsky (1988)'
    """
    import pandas as pd

    rows = [(d.name, d.description, d.credit, d.source.licence) for d in DATASETS.values()]
    return pd.DataFrame(rows, columns=["name", "description", "credit", "licence"]).set_index(
        "name"
    )


def info(name: str) -> Dataset:
    """Say what a data set is, whom to credit and where it comes from. Nothing is downloaded.

    Args:
        name: A name from `available()`, or that of the set's file, in any letter case.

    Returns:
        A record that prints as a summary, with the attributes `name`, `description`, `credit`,
        `licence` and `source`.

    Raises:
        InputError: If there is no such data set. The message lists the names.

    Examples:
        >>> import cuelearn as cl
        >>> cl.datasets.info("nosof88")
        nosof88: People's choices for 12 colours shown at unequal frequencies
        Credit: Nosofsky (1988)
        Licence: GPL-2.0-or-later, from catlearn (cran/catlearn)
    """
    for dataset in DATASETS.values():
        if str(name).casefold() in (dataset.name.casefold(), dataset.file.casefold()):
            return dataset
    raise InputError(f"there is no data set {name!r}; the names are {', '.join(DATASETS)}")


def path(name: str) -> Path:
    """Return the path of a data set's file, for a command or another program to read.

    The file is downloaded on first use, checked against its hash, and kept in your cache folder.
    If the environment variable `CUELEARN_DATA` names a folder, it is taken from there instead.

    Args:
        name: A name from `available()`, in any letter case.

    Raises:
        InputError: If the name is unknown, or the file is not in `CUELEARN_DATA`.
        OSError: If the download fails or has the wrong hash.

    Examples:
        Without a network, `CUELEARN_DATA` names a folder with the files. Here that is the current
        folder, and the file is a short stand-in for the real one.

        >>> import os, pathlib, unittest.mock
        >>> import cuelearn as cl
        >>> _ = pathlib.Path("orig_4x4.txt").write_text("1 2 3 4")
        >>> with unittest.mock.patch.dict(os.environ, CUELEARN_DATA="."):
        ...     print(cl.datasets.path("orig_4x4"))
        orig_4x4.txt
    """
    dataset = info(name)
    relative = Path(dataset.source.package, dataset.file)
    if folder := os.environ.get("CUELEARN_DATA"):
        root = Path(folder).expanduser()
        for file in (root / relative, root / dataset.file):
            if file.is_file():
                return file
        way_out = "put it there" + (
            ", or unset CUELEARN_DATA to download it" * bool(dataset.folder)
        )
        raise InputError(f"CUELEARN_DATA is set, and {root / relative} does not exist; {way_out}")
    if dataset.folder is None:
        raise InputError(
            f"{dataset.name} is derived data that is in no repository, so it cannot be "
            f"downloaded; set CUELEARN_DATA to a folder that holds {relative}"
        )
    return _download(dataset, relative)


def load(name: str) -> Any:
    """Load a public data set, which is found or downloaded as `path` describes.

    Each set keeps its own licence, and `info` says whom to cite for it.

    Args:
        name: A name from `available()`, such as `"serbian"` or `"nosof94"`, in any letter case.

    Returns:
        A DataFrame, except that `xsl_datasets` is a list of `xsl.Condition`, an order file is a
        list of trials that each list their words, and `test_slpSUSTAIN` is a dict of R objects.

    Examples:
        Without a network, `CUELEARN_DATA` names a folder with the files. Here that is the current
        folder, and the file is a short stand-in for the real one.

        >>> import os, pathlib, unittest.mock
        >>> import cuelearn as cl
        >>> _ = pathlib.Path("orig_4x4.txt").write_text("1 2 3 4")
        >>> with unittest.mock.patch.dict(os.environ, CUELEARN_DATA="."):
        ...     print(cl.datasets.load("orig_4x4"))
        [[1, 2, 3, 4]]
    """
    from cuelearn.io.tables import read_table

    file = path(name)
    match info(name).kind:
        case "conditions":
            from cuelearn.xsl import read_conditions

            return read_conditions(file)
        case "order":
            from cuelearn.xsl.orders import read_order

            return [list(trial) for trial in read_order(file, None, None, "utf-8")[0]]
        case "objects":
            from cuelearn.io.rfiles import read_r

            return read_r(file)
        case "events":
            return read_table(file, columns=("Cues", "Outcomes"), text=True)
    return read_table(file).pipe(_numbered)


def _numbered(frame: "pd.DataFrame") -> "pd.DataFrame":
    """Drop row names that are only the row numbers of some earlier table."""
    return frame.reset_index(drop=True) if frame.index.astype(str).str.isdigit().all() else frame


def _download(dataset: Dataset, relative: Path) -> Path:
    import platformdirs
    import pooch

    source = dataset.source
    url = f"{_SERVER}/{source.repository}/{source.commit}/{dataset.folder}/{dataset.file}"
    target = Path(os.environ.get("CUELEARN_CACHE") or platformdirs.user_cache_dir("cuelearn"))
    target = target.expanduser() / "data" / relative
    try:
        return Path(pooch.retrieve(url, f"sha256:{dataset.sha256}", target.name, target.parent))
    except ValueError:
        problem = "the file that arrived has the wrong hash, and was deleted"
    except OSError as error:
        problem = str(error)
    raise OSError(
        f"cannot download {url}: {problem}. To work offline, put the file in a folder as "
        f"{relative}, and set CUELEARN_DATA to that folder"
    )
