"""What all figures share: axes, colours, and users' labels as plain text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from cuelearn.core.errors import InputError
from cuelearn.io.tables.cells import as_text

# Okabe and Ito's colours, which colour-blind readers can tell apart, with grey for their yellow.
# Each series also has its own marker, for print in black and white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C8C8C")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY = "#666666"
MAX_SERIES = len(COLOURS)
LEAST_LINE = 6.6 / 72  # the inches of a line of 6-point type, the smallest that journals allow


def axes(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> Axes:
    """The given axes, or those of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def panels(ax: Axes | None, n: int, width: float, height: float) -> list[Axes]:
    """`n` axes of about this size, in rows of up to four. They share out the place of `ax`."""
    n_rows = -(-n // 4)
    n_columns = -(-n // n_rows)
    ax = axes(ax, width * n_columns, height * n_rows)
    if n == 1:
        return [ax]
    if (place := ax.get_subplotspec()) is None:
        raise InputError(f"this plot has {n} panels, so its `ax` must come from plt.subplots")
    grid = place.subgridspec(n_rows, n_columns, wspace=0.06)
    ax.set_subplotspec(grid[0])
    others = [ax.figure.add_subplot(grid[i]) for i in range(1, n)]
    for other in others:
        other.spines[["top", "right"]].set_visible(ax.spines["top"].get_visible())
    return [ax, *others]


def note(ax: Axes, words: str) -> None:
    """Figures that belong to a plot, in small type above it."""
    ax.set_title(words, loc="right", fontsize=9, color=GREY, parse_math=False)


def text(label: Any, limit: int = 32) -> str:
    """A label, short enough to leave room for the plot. Draw it with `parse_math=False`."""
    whole = ", ".join(map(as_text, label)) if isinstance(label, tuple) else as_text(label)
    half = limit // 2
    return whole if len(whole) <= limit else f"{whole[: half - 1]}…{whole[-half:]}"


def name_axes(ax: Axes, x: Any, y: Any) -> None:
    ax.set_xlabel(text(x, 60), parse_math=False)
    ax.set_ylabel(text(y, 60), parse_math=False)


def whole_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def label_inches(labels: Any) -> float:
    """About how long the longest label is."""
    return 0.075 * max((len(text(label)) for label in labels), default=0)


def label_ticks(ax: Axes, **sides: Any) -> None:
    """Put the labels of `x` or `y` at 0, 1, 2 and so on, or at as many as can be read."""
    unsure = [_label_side(ax, side, labels) for side, labels in sides.items()]
    engine = ax.figure.figure.get_layout_engine()
    if any(unsure) and engine is not None:  # only with their labels do the axes get their true size
        engine.execute(ax.figure.figure)
        for side, labels in sides.items():
            _label_side(ax, side, labels)


def _label_side(ax: Axes, side: str, labels: Any) -> bool:
    """Returns whether the labels are so close that the exact size of the axes matters."""
    room = inches(ax)[side == "y"]
    # Some labels are only landmarks, so they get air.
    step = 1 if len(labels) * LEAST_LINE <= room else int(np.ceil(len(labels) * 0.18 / room))
    at = range(0, len(labels), step)
    shown = [text(labels[i]) for i in at]
    size = min(9, 6 * room / max(len(at), 1) / LEAST_LINE)
    look: dict[str, Any] = {"parse_math": False, "fontsize": size}
    if side == "x":
        level = 9 * room / max((label_inches(shown) + 0.075) * len(at), 1e-9)
        look |= {"rotation": 0, "fontsize": min(size, level)} if level >= 7 else {"rotation": 90}
    (ax.set_xticks if side == "x" else ax.set_yticks)(at, shown, **look)
    landmarks = len(labels) * LEAST_LINE > 1.5 * room and label_inches(shown) < min(inches(ax)) / 4
    return len(labels) * 0.15 > room and not landmarks


def legend(
    ax: Axes, handles: Sequence[Artist], labels: Sequence[Any], title: Any = None, key: Any = None
) -> None:
    """A legend beside the axes, where it hides nothing.

    `key` maps names to the styles that all the groups share. It follows them, after a gap.
    """
    if key:
        key = {"": Line2D([], [], linestyle="")} | key if handles else key
        handles, labels = [*handles, *key.values()], [*labels, *key]
    # Matplotlib leaves out a label that starts with _, so the labels are set afterwards.
    box = ax.legend(
        handles,
        ["label"] * len(handles),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        frameon=False,
        fontsize=9,
        alignment="left",
    )
    for entry, label in zip(box.get_texts(), labels, strict=True):
        entry.set(text=text(label, 44), parse_math=False)
    if title is not None:
        box.set_title(text(title))
        box.get_title().set(fontsize=9, fontweight="bold", parse_math=False)


def colour_bar(ax: Axes, mappable: Any, label: Any, extend: str = "neither") -> None:
    # As an inset it stays beside its own axes, whatever the other panels need.
    unit = 1 / inches(ax)[0]
    inset = ax.inset_axes((1 + 0.12 * unit, 0, 0.16 * unit, 1))
    bar = ax.figure.colorbar(mappable, cax=inset, extend=extend)
    bar.set_label(text(label, 60), parse_math=False)
    bar.outline.set_visible(False)  # type: ignore[operator]
