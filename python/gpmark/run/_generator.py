"""The random numbers and random trees that a user's own operators draw."""

from typing import Any, Literal, Self

import numpy as np

from gpmark import problems
from gpmark._checks import depth_range, one_of, valid_seed
from gpmark._core import Grower, Tree


class TreeGenerator(np.random.Generator):
    """The `rng` that your operators get: a NumPy generator that also knows the problem's parts.

    Make one yourself to try an operator outside a run.
    """

    _grower: Grower

    def __init__(self, problem: problems.Problem | str, seed: int | None = None) -> None:
        super().__init__(np.random.PCG64(None if seed is None else valid_seed(seed)))
        self._grower = Grower.of(problems.get(problem)._build(0))

    @classmethod
    def _of(cls, grower: Grower, bits: np.random.BitGenerator) -> Self:
        rng = cls.__new__(cls)
        np.random.Generator.__init__(rng, bits)
        rng._grower = grower
        return rng

    def tree(
        self,
        depth: int | tuple[int, int] = (3, 6),
        method: Literal["grow", "full"] = "grow",
        *,
        type: str | None = None,
    ) -> Tree:
        """A random tree of the problem's functions and terminals.

        `depth` is a number, or the least and the most to draw it from, and 0 gives a leaf. A grown
        tree may end sooner. `type` is one of those that `types` gives; None is a whole tree's.
        """
        is_full = one_of("method", method, ("grow", "full")) == "full"
        seed = self.bit_generator.random_raw()
        return self._grower.tree(seed, depth_range("depth", depth), is_full, type)

    def types(self, tree: Tree) -> list[str]:
        """The type that each position of a whole tree must have. Without types, each is ""."""
        return self._grower.types(tree)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._grower, self.bit_generator)
