"""Drawing phrase-structure trees and dependency arcs."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from lab.page.diagrams import Point, label
from lab.page.figures import BLUE, GRAY, ORANGE
from lab.text.cky import Tree


def _depth(tree: Tree) -> int:
    return 1 + max((_depth(child) for child in tree[1:] if not isinstance(child, str)), default=0)


def draw_tree(axes: Axes, tree: Tree, marked: str = "") -> None:
    """Words in order along the bottom, and each parent centred over its children. Edges to `marked` are orange."""
    words: list[str] = []
    floor = -_depth(tree)

    def join(upper: Point, lower: Point, colour: str = GRAY) -> None:
        width = 2 if colour == ORANGE else 0.9
        axes.plot([upper[0], lower[0]], [upper[1] - 0.25, lower[1] + 0.3], color=colour, linewidth=width)

    def place(node: Tree | str, level: int) -> Point:
        if isinstance(node, str):
            words.append(node)
            label(axes, (len(words) - 1, floor), node, size=9)
            return len(words) - 1, floor
        below = [place(child, level - 1) for child in node[1:]]
        here = sum(x for x, _ in below) / len(below), level
        for child, point in zip(node[1:], below, strict=True):
            join(here, point, ORANGE if not isinstance(child, str) and child[0] == marked else GRAY)
        label(axes, here, node[0], ORANGE if node[0] == marked else BLUE, 9.5)
        return here

    place(tree, 0)
    axes.set(xlim=(-0.5, len(words) - 0.3), ylim=(floor - 0.4, 0.4))
    axes.set_axis_off()


def draw_arc(axes: Axes, head: int, word: int, relation: str, below: bool = False) -> None:
    """An arrow from a head to its word, which stand at x = their numbers. Below the line it is dashed and orange."""
    side, colour = (-1, ORANGE) if below else (1, BLUE)
    corners: list[Point]
    top: Point
    if head == 0:
        corners, top = [(word, 3.0), (word, 0.25)], (word, 3.2)
    else:
        height, start = side * (0.35 + 0.45 * abs(head - word)), head + (0.1 if word > head else -0.1)
        corners = [(start, side * 0.25), (start, height), (word, height), (word, side * 0.25)]
        top = (start + word) / 2, height + side * 0.2
    style = "--" if below else "-"
    axes.plot(*zip(*corners[:-1], strict=True), style, color=colour, linewidth=1)
    axes.add_patch(FancyArrowPatch(*corners[-2:], arrowstyle="-|>", mutation_scale=10, color=colour, shrinkA=0))
    label(axes, top, relation, colour, 9)


def draw_dependencies(axes: Axes, words: Sequence[str], heads: Sequence[int], relations: Sequence[str]) -> None:
    """A sentence with an arc to each word. Words count from 1, and a head of 0 marks the root."""
    for number, (word, head, relation) in enumerate(zip(words, heads, relations, strict=True), start=1):
        label(axes, (number, 0), word)
        draw_arc(axes, head, number, relation)
    axes.set(xlim=(0.4, len(words) + 0.6))
    axes.set_axis_off()
