"""Makes a front of what the searches found."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from gpmark._core import Tree
from gpmark.io._models import Front, Member


class Found(NamedTuple):
    """A formula from one search. The lowest `score` is that search's choice."""

    tree: Tree
    loss: float
    score: float


def front_of(
    searches: Sequence[Sequence[Found]],
    join: Callable[[Sequence[Found], int], Member],
    max_size: int,
) -> Front:
    """For each size, the model made of every search's best formula within that size.

    `join` makes one model, of at most the given size, from a formula of each search.
    """

    def best(key: Callable[[Found], tuple[float, ...]]) -> list[Found]:
        return [min(found, key=key) for found in searches]

    def within(size: int) -> Member:
        return join(best(lambda one: (one.tree.size > size, one.loss, one.tree.size)), size)

    chosen = join(best(lambda one: (one.score, one.tree.size)), max_size)
    sizes = sorted({one.tree.size for found in searches for one in found})
    # A smaller model with a lower loss than the chosen one is risky or overfitted, and goes.
    smaller = [within(size) for size in sizes if size < chosen.size]
    members = _improving(one for one in smaller if one.loss > chosen.loss)
    larger = [within(size) for size in sizes if size > chosen.size]
    return Front((*members, *_improving([chosen, *larger])), len(members))


def _improving(members: Iterable[Member]) -> list[Member]:
    kept: list[Member] = []
    for member in members:
        if not kept or (member.loss < kept[-1].loss and member.size > kept[-1].size):
            kept.append(member)
    return kept
