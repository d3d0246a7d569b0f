"""Weighs the formulas of several classes against each other.

Each was found against all the other classes, where a class that lies between two others needs a
curved formula. Under a softmax a constant will do, once the scales and offsets are fitted together.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from gpmark._core import Tree
from gpmark._trees import evaluate
from gpmark.estimators._rescaling import rescaled
from gpmark.io._data import Columns, Floats
from gpmark.io._models import log_probabilities

# Two numbers a class need few rows, and each row costs more with each class.
MOST_ROWS, MOST_OUTPUTS = 4096, 100_000
# The deviations of normal priors, which keep the odds moderate where the classes separate.
SCALE_DEVIATION, OFFSET_DEVIATION = 1.0, 3.0


class Softmax:
    """The rows to fit to: a sample of each class."""

    def __init__(self, columns: Columns, codes: NDArray[np.intp], weights: Floats) -> None:
        classes = [np.flatnonzero(codes == code) for code in np.flatnonzero(np.bincount(codes))]
        each = max(1, min(MOST_ROWS, MOST_OUTPUTS // len(classes)) // len(classes))
        drawn = [_drawn(own, weights[own], each) for own in classes]
        rows, shares = map(np.concatenate, zip(*drawn, strict=True))
        self.columns = {name: values[rows] for name, values in columns.items()}
        self.codes = codes[rows]
        # The weights sum to the number of rows that they are worth, which the priors stand against.
        self.weights = shares * shares.sum() / np.square(shares).sum()
        # Most trees stand in many models of the front.
        self._size = cache(lambda tree, scale, offset: rescaled(tree, scale, offset).size)

    def balanced(self, trees: Sequence[Tree], max_size: int) -> tuple[Tree, ...]:
        """The trees with a scale and an offset folded into each, as far as `max_size` allows."""
        can_scale = [self._size(tree, 2, 0) <= max_size for tree in trees]
        can_shift = [
            self._size(tree, 1 + scales, 1) <= max_size
            for tree, scales in zip(trees, can_scale, strict=True)
        ]
        outputs = evaluate(trees, self.columns, threads=1)
        slopes = np.stack([SCALE_DEVIATION * outputs, np.full_like(outputs, OFFSET_DEVIATION)])
        steps = self._steps(outputs, slopes * np.array([can_scale, can_shift])[..., None])
        # Rounding keeps the constants short, and hides the last bits, in which CPUs differ.
        scales = (1 + SCALE_DEVIATION * steps[0]).round(1).tolist()
        offsets = (OFFSET_DEVIATION * steps[1]).round(1).tolist()
        return tuple(map(rescaled, trees, scales, offsets))

    def _steps(self, outputs: Floats, slopes: Floats) -> Floats:
        """How far along each of `slopes` (2 × classes × rows) the posterior is highest."""
        shape = slopes.shape[:2]
        is_class = self.codes == np.arange(len(outputs))[:, None]

        def logarithms(steps: Floats) -> Floats:
            return log_probabilities(outputs + (steps.reshape(*shape, 1) * slopes).sum(axis=0))

        def cost(steps: Floats) -> tuple[float, Floats]:
            logs = logarithms(steps)
            gradient = (slopes * (np.exp(logs) - is_class)) @ self.weights
            return steps @ steps / 2 - (logs * is_class).sum(
                0
            ) @ self.weights, gradient.ravel() + steps

        def curvature(steps: Floats) -> Floats:
            pulls = slopes * np.exp(logarithms(steps))
            own = np.einsum("akr,bkr,r->akb", pulls, slopes, self.weights)[..., None]
            flat = pulls.reshape(len(steps), -1)
            within = (own * np.eye(shape[1])[:, None]).reshape(len(steps), -1)
            return np.asarray(np.eye(len(steps)) + within - (flat * self.weights) @ flat.T)

        start = np.zeros(2 * len(outputs))
        found = minimize(cost, start, method="trust-exact", jac=True, hess=curvature, tol=1e-6)
        return np.asarray(found.x).reshape(shape)


def _drawn(rows: NDArray[np.intp], weights: Floats, most: int) -> tuple[NDArray[np.intp], Floats]:
    """At most `most` of the rows, with weights of the same total."""
    if len(rows) <= most:
        return rows, weights
    # Every nth row might all be of one kind. This generator's stream is the same in every NumPy.
    drawn = np.random.RandomState(0).choice(rows, most, p=weights / weights.sum())
    return drawn, np.full(most, weights.sum() / most)
