"""Axes that suit the data: logarithmic where they are skewed, and blind to a few wild values."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from numpy.typing import NDArray

from gpmark.plots._axes import COLOURS

LEAST_LOG_RATIO = 20
# More points than this go into a vector file as one image.
MOST_SHAPES = 400


def calls_for_log(values: NDArray[Any]) -> bool:
    """Whether they are positive, span a wide ratio, and fill a logarithmic axis far better."""
    values = values[np.isfinite(values)]
    if len(values) == 0 or not 0 < LEAST_LOG_RATIO * values.min() < values.max():
        return False
    return max(1.5 * _unevenness(np.log(values)), 1 / 3) < _unevenness(values)


def _unevenness(values: NDArray[Any]) -> float:
    """The Kolmogorov distance from an even spread between the ends."""
    places = (np.sort(values) - values.min()) / np.ptp(values)
    return float(np.abs(places - np.linspace(0, 1, len(values))).max())


def set_log(ax: Axes, axis: Axis, values: NDArray[Any], *, has_zero: bool = False) -> None:
    """With plain numbers at the ticks, and at least a few of them."""
    set_scale = ax.set_xscale if axis is ax.xaxis else ax.set_yscale
    shown = np.log10(values[np.isfinite(values) & (values > 0)])
    if has_zero:
        set_scale("symlog", linthresh=10 ** np.floor(shown.min()), linscale=0.4)
    else:
        set_scale("log")
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if np.ptp(shown) < 2.5 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())


def dots(ax: Axes, x: Any, y: Any, colour: str = COLOURS[0], among: int | None = None) -> None:
    """The more there are, the smaller and fainter. `among` counts those of other colours too."""
    count = among or len(x)
    size, alpha = (4, 0.6) if count <= MOST_SHAPES else (2.5, 0.4) if count < 5000 else (1, 0.3)
    style: dict[str, Any] = {"color": colour, "markersize": size, "alpha": alpha}
    ax.plot(x, y, "o", markeredgewidth=0, rasterized=count > MOST_SHAPES, zorder=1.5, **style)


def frame_bulk(ax: Axes, points: NDArray[Any], curves: NDArray[Any]) -> None:
    """Fits the view to the points, and to the curves as far as they stay near them."""
    is_log = ax.get_yscale() == "log"
    with np.errstate(all="ignore"):
        points, curves = (np.log(points), np.log(curves)) if is_log else (points, curves)
    finite = points[np.isfinite(points)]
    if len(finite) == 0:
        return
    low, high = np.quantile(finite, [0.02, 0.98], method="nearest")
    if (reach := high - low or np.ptp(finite)) <= 1e-12 * abs(high):
        return
    near = finite[(low - 2 * reach <= finite) & (finite <= high + 2 * reach)]
    shown = np.append(near, curves[np.isfinite(curves)].clip(low - reach, high + reach))
    ends = np.array([shown.min(), shown.max()]) + np.ptp(shown) * np.array([-0.05, 0.05])
    ax.set_ylim(*(np.exp(ends) if is_log else ends))
    _count_unseen(ax, np.sum(~((ends[0] <= points) & (points <= ends[1]))))


def _count_unseen(ax: Axes, count: Any) -> None:
    if count:
        note = f"{count:,} off the scale or not finite"
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        ax.text(0.02, 0.02, note, transform=ax.transAxes, color=COLOURS[1], size="small", bbox=box)


def keep_in_view(ax: Axes, actual: NDArray[Any], predicted: NDArray[Any]) -> None:
    """Counts wild predictions in a corner, as showing them would flatten all the rest."""
    low, high = np.nanmin(actual), np.nanmax(actual)
    if ax.get_yscale() == "log":
        low = actual[actual > 0].min()
        low, high = low * (low / high), high * (high / low)
    else:
        reach = high - low or max(abs(high), 1)
        low, high = low - reach, high + reach
    if wild := np.sum(~((low <= predicted) & (predicted <= high))):
        ax.set_ylim(low, high)
        _count_unseen(ax, wild)
