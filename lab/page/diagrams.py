"""Boxes, arrows and grids of numbers: enough to draw the book's diagrams with Matplotlib."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from lab.page.figures import BLUE, BLUES, DARK, GRAY, tint

Point = tuple[float, float]


def canvas(width: float, height: float) -> Axes:
    """A blank figure whose coordinates are inches from its lower left corner."""
    axes = plt.figure(figsize=(width, height), layout="none").add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    return axes


def label(axes: Axes, centre: Point, text: str, colour: str = DARK, size: float = 10.5, align: str = "center") -> None:
    """Plain text: a dollar sign in it is a dollar sign."""
    axes.text(*centre, text, color=colour, fontsize=size, ha=align, va="center", parse_math=False)


def box(axes: Axes, centre: Point, text: str, size: Point = (1.0, 0.36), colour: str = BLUE) -> None:
    corner = (centre[0] - size[0] / 2, centre[1] - size[1] / 2)
    axes.add_patch(FancyBboxPatch(corner, *size, "round,pad=0,rounding_size=0.05", fc=tint(colour), ec=colour, lw=0.9))
    label(axes, centre, text)


def arrow(axes: Axes, start: Point, end: Point, colour: str = GRAY, bend: float = 0.0, width: float = 1.1) -> None:
    """An arrow that bows to the right of its direction if `bend` is positive."""
    axes.add_patch(
        FancyArrowPatch(
            start, end, arrowstyle="-|>", connectionstyle=f"arc3,rad={bend}", mutation_scale=11, color=colour, lw=width
        )
    )


def grid(
    axes: Axes,
    values: ArrayLike,
    rows: Sequence[str],
    columns: Sequence[str],
    cell_format: str = "",
    darkest: float | None = None,
) -> AxesImage:
    """A matrix of values from zero up, shaded from white to blue. With a format, nonzero cells show their numbers."""
    matrix = np.asarray(values)
    darkest = darkest or matrix.max()
    image = axes.imshow(matrix, cmap=BLUES, vmin=0, vmax=darkest)
    axes.set_xticks(range(len(columns)), columns, parse_math=False)
    axes.set_yticks(range(len(rows)), rows, parse_math=False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if cell_format:
        for row, column in np.argwhere(matrix):
            value = matrix[row, column]
            label(axes, (column, row), format(value, cell_format), "white" if value > 0.6 * darkest else DARK, 9)
    return image


def _overlap(box: Bbox, others: Sequence[Bbox]) -> float:
    corners = np.array([other.get_points() for other in others])
    sides = np.minimum(corners[:, 1], box.max) - np.maximum(corners[:, 0], box.min)
    return float(sides.clip(min=0).prod(axis=1).sum())


def label_points(axes: Axes, points: ArrayLike, texts: Sequence[str], colours: Sequence[str]) -> None:
    """Write each text at whichever place around its point is least crowded by points, lines and texts. Call it last."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()  # fixes the layout, so that sizes on the page can be measured
    places = [
        ((4, 0), "left", "center"),
        ((-4, 0), "right", "center"),
        ((0, 3), "center", "bottom"),
        ((0, -4), "center", "top"),
        ((2, 2), "left", "bottom"),
        ((-2, -3), "right", "top"),
        ((-2, 2), "right", "bottom"),
        ((2, -3), "left", "top"),
    ]
    marks = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in axes.transData.transform(np.asarray(points))]
    for line in axes.lines:
        dots = axes.transData.transform(line.get_path().interpolated(50).vertices)
        marks += [Bbox.from_bounds(x - 1, y - 1, 2, 2) for x, y in dots]

    style: dict[str, Any] = {"textcoords": "offset points", "fontsize": 9, "parse_math": False}
    candidates = [
        [axes.annotate(text, tuple(point), offset, ha=ha, va=va, color=colour, **style) for offset, ha, va in places]
        for point, text, colour in zip(np.asarray(points), texts, colours, strict=True)
    ]
    boxes = [[label.get_window_extent() for label in labels] for labels in candidates]
    chosen: dict[int, int] = {}
    for _ in range(3):  # an early text may take the one free place of a later one, so each chooses again
        for index, own in enumerate(boxes):
            taken = marks + [boxes[other][place] for other, place in chosen.items() if other != index]
            chosen[index] = int(np.argmin([_overlap(box, taken) for box in own]))
    for index, labels in enumerate(candidates):
        for place, label in enumerate(labels):
            if place != chosen[index]:
                label.remove()
