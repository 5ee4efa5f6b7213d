"""Saving figures."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cuelearn.core.errors import InputError
from cuelearn.io.atomic import check_file, replacing

if TYPE_CHECKING:
    from cuelearn.io.streams import PathLike

_FORMATS = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg", ".tif", ".tiff")


def check_figure_path(path: "PathLike | None") -> Path | None:
    """Refuse, before any work, a path that `save` could not write. None is always fine.

    Examples:
        >>> import cuelearn as cl
        >>> cl.plot.check_figure_path("curves.pdf").name
        'curves.pdf'
    """
    if path is None:
        return None
    path = check_file(path)
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"cannot write {path}: a figure's name must end in {', '.join(_FORMATS)}")
    return path


def save(ax_or_figure: Any, path: "PathLike", *, dpi: float = 150) -> None:
    """Save a figure. No file is replaced until the new one is whole.

    Args:
        ax_or_figure: A figure, or any of its axes.
        path: Its extension chooses the format: .png, .pdf, .svg, .eps, .jpg or .tif.
        dpi: Pixels per inch, in the formats that have pixels. Journals often ask for 300.

    Examples:
        >>> import cuelearn as cl
        >>> run = cl.category.run(cl.category.Gcm(), cl.category.studies.shepard(2, 4))
        >>> cl.plot.save(cl.plot.learning_curves(run, by="type"), "curves.pdf")
    """
    import matplotlib  # commands check their paths first, and that must be quick

    check_figure_path(path)
    if hasattr(ax_or_figure, "flat"):  # an array of axes
        ax_or_figure = ax_or_figure.flat[0]
    if not hasattr(ax_or_figure, "figure"):
        raise InputError(
            f"save takes Matplotlib axes or a figure, not {type(ax_or_figure).__name__}"
        )
    drawn = io.BytesIO()  # some image libraries report a full disk as a failure to encode
    figure = ax_or_figure.figure.figure  # twice, for axes in a subfigure
    # Many journals refuse Matplotlib's usual Type 3 fonts, and take TrueType.
    with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        figure.savefig(drawn, format=Path(path).suffix[1:].lower(), dpi=dpi)
    with replacing(path) as temporary:
        temporary.write_bytes(drawn.getbuffer())
