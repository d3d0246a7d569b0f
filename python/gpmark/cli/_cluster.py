"""The option `--scheduler`."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

CONNECT_SECONDS = 10


def add_scheduler(group: "argparse._ActionsContainer") -> None:
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


@contextmanager
def connected(address: str | None, kept_in: str | None) -> Iterator[Any]:
    """A Dask client, if there is an address. `kept_in` names what a rerun would go on from."""
    if address is None:
        yield None
        return
    import logging
    from concurrent.futures import CancelledError

    try:
        from distributed import Client
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise ImportError(
            'a scheduler needs Dask: in a clone of gpmark, run pip install ".[cluster]"'
        ) from None
    # It would log tracebacks of what is reported below in one line.
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"no Dask scheduler answers at {address}: {error}") from None
    try:
        with client:
            yield client
    except (CommClosedError, ConnectionError, CancelledError):
        advice = f"; run again to go on from {kept_in}" if kept_in else ""
        raise ConnectionError(f"lost the Dask scheduler at {address}{advice}") from None
