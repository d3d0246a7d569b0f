"""The read-only view of a population that callbacks, monitors and hooks are given."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gpmark._core import Snapshot, Tree


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


class Population(Sequence[Tree]):
    """One generation, as a sequence of trees. Each attribute is made when it is first asked for.

    It stays valid after the run has moved on. A pickled one keeps all but `outputs` and `errors`.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        fields = self.__dict__
        fields["_snapshot"], fields["_length"] = snapshot, len(snapshot)
        fields["generation"] = snapshot.generation

    _snapshot: Snapshot
    _length: int
    generation: int
    """The initial population is generation 0."""

    @cached_property
    def trees(self) -> tuple[Tree, ...]:
        """The individuals, in the order of every array."""
        return tuple(self._snapshot.trees())

    @cached_property
    def fitness(self) -> NDArray[np.float64]:
        """Higher is better."""
        return _frozen(self._snapshot.fitness())

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """Each tree's number of nodes."""
        return _frozen(self._snapshot.sizes())

    @cached_property
    def ages(self) -> NDArray[np.int64]:
        """In generations. A child takes the age of its older parent."""
        return _frozen(self._snapshot.ages())

    @cached_property
    def founders(self) -> NDArray[np.int64]:
        """The number of the initial tree, immigrant or root mutant that each root descends from."""
        return _frozen(self._snapshot.founders())

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        """Each tree's `id` in the run's genealogy, or -1 if it keeps none."""
        return _frozen(self._snapshot.ids())

    @cached_property
    def density(self) -> NDArray[np.float64]:
        """The share of the population that has each individual's marker, at the run's levels."""
        return _frozen(self._snapshot.density())

    @cached_property
    def outputs(self) -> NDArray[Any]:
        """Of shape (individuals, cases): Boolean on a Boolean problem, else float64."""
        return _frozen(self._live("outputs").outputs())

    @cached_property
    def errors(self) -> NDArray[Any]:
        """Like `outputs`: true where a case is wrong, or the absolute error, infinite for NaN."""
        return _frozen(self._live("errors").errors())

    def _live(self, wanted: str) -> Snapshot:
        if "_snapshot" not in vars(self):
            raise AttributeError(f"a pickled population has no {wanted}; use gpmark.evaluate")
        return self._snapshot

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Tree]:
        return iter(self.trees)

    @overload
    def __getitem__(self, index: int) -> Tree: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Tree, ...]: ...
    def __getitem__(self, index: int | slice) -> Tree | tuple[Tree, ...]:
        return self.trees[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.trees == tuple(other)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Population is read-only")

    def __getstate__(self) -> dict[str, Any]:
        kept = ("_length", "generation", "trees", "fitness", "sizes", "ages", "founders", "density")
        return {name: getattr(self, name) for name in (*kept, "ids")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            self.__dict__[name] = _frozen(value) if isinstance(value, np.ndarray) else value

    def __repr__(self) -> str:
        return f"<Population of {len(self)} trees at generation {self.generation}>"
