"""A progress bar on standard error, or in a notebook's output."""

import shutil
import sys
import time
from typing import TYPE_CHECKING, NoReturn, Self

if TYPE_CHECKING:
    from tqdm import tqdm

# Work that ends sooner than this shows no bar, and does not pay for loading one.
QUIET_SECONDS = 0.3
LAYOUT = "{desc} {percentage:3.0f}%|{bar:12}| {remaining} left{postfix}"
# The letters that it takes beside the label and the status, with one to spare.
LAYOUT_WIDTH = 35
NOTEBOOK_WIDTH = 110


def _is_notebook() -> bool:
    return "ipykernel" in sys.modules


def is_watched() -> bool:
    """Whether this is a terminal or a notebook."""
    return _is_notebook() or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    """Shows a share of the work and the time left. `shown=None` shows it where someone watches."""

    def __init__(self, label: str, shown: bool | None) -> None:
        self.shown = is_watched() if shown is None else shown
        self._label = label
        self._appears_at = time.monotonic() + (0 if shown else QUIET_SECONDS)
        self._bar: tqdm[NoReturn] | None = None

    def update(self, share: float, status: str) -> None:
        if not self.shown or time.monotonic() < self._appears_at:
            return
        status = self._fitted(status)
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._label,
                total=1.0,
                initial=share,
                postfix=status,
                bar_format=LAYOUT,
                leave=False,
                # A notebook would keep a red strip where standard error was written.
                file=sys.stdout if _is_notebook() else None,
                miniters=0,
                smoothing=0,
            )
        self._bar.set_postfix_str(status, refresh=False)
        self._bar.update(share - self._bar.n)

    def _fitted(self, status: str) -> str:
        """A line that wraps, or holds a control character, could not be written over."""
        width = NOTEBOOK_WIDTH if _is_notebook() else shutil.get_terminal_size().columns
        room = max(width - LAYOUT_WIDTH - len(self._label), 20)
        shown = status if len(status) <= room else f"{status[: room - 3]}..."
        return "".join(letter if letter.isprintable() else " " for letter in shown)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()
