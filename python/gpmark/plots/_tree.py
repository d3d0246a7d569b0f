"""A drawing of one tree."""

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gpmark._checks import whole
from gpmark._core import Tree, as_trees, drawing
from gpmark._trees import Node
from gpmark.plots._axes import axes

MOST_NODES = 2000
FONT_SIZE = 11
LETTER = 0.1
"""The inches that a letter takes at that size, with room to spare."""
MARKED = {"facecolor": "#ffd98a", "edgecolor": "#b36b00"}
PLAIN = {"facecolor": "white", "edgecolor": "#888888"}


def tree(
    tree: Tree | str, *, marker: tuple[int, int] | None = (0, 2), ax: Axes | None = None
) -> Axes:
    """The tree, with its genetic marker highlighted. `marker` is (start, levels), or None."""
    [tree] = as_trees([tree])
    if tree.size > MOST_NODES:
        raise ValueError(f"a tree of {tree.size:,} nodes is too large to draw; see Tree.to_dot")
    match marker:
        case None:
            start, levels = 0, 0
        case (start, levels):
            start, levels = whole("a marker's start", start, 0), whole("its levels", levels, 1)
        case _:
            raise TypeError(f"marker must be (start, levels) or None, not {marker!r}")
    labels = [_label(node) for node in tree.nodes]
    widths = [(len(label) + 2.5) * LETTER for label in labels]
    places, parents = drawing(tree, widths)
    left = min(x - width / 2 for (x, _), width in zip(places, widths, strict=True))
    right = max(x + width / 2 for (x, _), width in zip(places, widths, strict=True))
    rows = tree.depth + 1
    ax = axes(ax, min(max(right - left, 2.0), 24), min(0.6 * rows + 0.2, 16))
    inches = ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi
    shrink = min(1.0, inches[0] / (right - left), inches[1] / (0.35 * rows))

    def style(*nodes: int) -> dict[str, str]:
        is_marked = all(start <= places[node][1] < start + levels for node in nodes)
        return MARKED if is_marked else PLAIN

    edges = list(enumerate(parents))[1:]
    segments = [(places[child], places[parent]) for child, parent in edges]
    colours = [style(*edge)["edgecolor"] for edge in edges]
    ax.add_collection(LineCollection(segments, colors=colours, linewidths=1.2 * shrink**0.5))
    for node, (label, (x, y)) in enumerate(zip(labels, places, strict=True)):
        box = {"boxstyle": "round,pad=0.3", "linewidth": shrink**0.5, **style(node)}
        size = max(1.0, FONT_SIZE * shrink)
        ax.text(x, y, label, size=size, ha="center", va="center", bbox=box, parse_math=False)
    ax.set(xlim=(left, right), ylim=(rows - 0.5, -0.5))
    ax.set_axis_off()
    return ax


def _label(node: Node) -> str:
    if node.name is None:
        return f"{node.number:.4g}"
    coefficient = "" if node.number == 1 else f"{node.number:.4g}·"
    return f"{coefficient}{node.name}{f'[-{node.lag}]' if node.lag else ''}"
