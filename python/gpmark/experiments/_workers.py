"""Where trials run: in this process, in local ones, on an executor or on a Dask cluster."""

import sys
import time
import types
import uuid
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from importlib.machinery import PathFinder
from typing import Any, TypeAlias

from gpmark._checks import whole
from gpmark._core import usable_cores
from gpmark.experiments._processes import Processes, WorkerDied
from gpmark.experiments._trial import VERSIONS, Task, run_packed
from gpmark.problems import Problem
from gpmark.run._source import is_users_own

Options: TypeAlias = Mapping[str, dict[str, Any]]
"""For each algorithm's label, the arguments of `evolve`."""

FETCH_SECONDS = 10
# An adaptive cluster grows only when it sees a backlog.
SMALLEST_BACKLOG = 32


class Workers:
    """Runs trials in this process. Subclasses send them elsewhere."""

    crashes: tuple[type[Exception], ...] = (WorkerDied,)
    """The errors that mean that a trial may have taken its worker down."""

    def __init__(self, problems: Mapping[str, Any], options: Mapping[str, Any]) -> None:
        self.problems, self.options = problems, options

    def capacity(self) -> int:
        """How many series to have under way at a time."""
        return 1

    def submit(self, task: Task, problem: str, algorithm: str, argument: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(task(lambda: (self.problems[problem], self.options[algorithm]), argument))
        return future

    def fetch(self, future: Future[Any]) -> Any:
        """The task's result, or None if it must be asked for again."""
        return future.result()


class OnExecutor(Workers):
    def __init__(
        self, problems: Mapping[str, Problem], options: Options, executor: Any, count: int
    ) -> None:
        modules = _out_of_reach(shared_disk=isinstance(executor, Processes))
        packed = (
            {k: _pack(k, v, modules) for k, v in part.items()} for part in (problems, options)
        )
        super().__init__(*packed)
        self.send: Callable[..., Future[Any]] = executor.submit
        self.count = count

    def capacity(self) -> int:
        # With a second series waiting, a worker never idles while its answer is handled.
        return 2 * self.count

    def submit(self, task: Task, problem: str, algorithm: str, argument: Any) -> Future[Any]:
        packed = self.problems[problem], self.options[algorithm]
        return self.send(run_packed, VERSIONS, task, *packed, argument)


class OnDask(OnExecutor):
    def __init__(self, problems: Mapping[str, Problem], options: Options, client: Any) -> None:
        from distributed import KilledWorker

        super().__init__(problems, options, client, 1)
        self._client, self._counted_at = client, -float("inf")
        self.send = lambda *call: client.submit(_once, uuid.uuid4().hex, *call, pure=False)
        self.crashes += (KilledWorker,)
        self.capacity()
        # Data is sent once. As a task, unlike scattered data, it outlives the worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self.problems = {
                k: client.submit(bytes, p, pure=False) for k, p in self.problems.items()
            }

    def capacity(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("the Dask client has no connection to its scheduler")
        if time.monotonic() > self._counted_at + 5:
            count = sum(self._client.nthreads().values())
            if self.count and not count:
                print("gpmark: waiting for a worker to join the cluster", file=sys.stderr)
            self.count, self._counted_at = count, time.monotonic()
        return max(SMALLEST_BACKLOG, super().capacity())

    def fetch(self, future: Future[Any]) -> Any:
        # A result that is lost with the last worker is computed again only when another joins.
        try:
            return future.result(timeout=FETCH_SECONDS)
        except TimeoutError:
            return None


def _once(name: str, function: Callable[..., Any], *arguments: object) -> Any:
    """Dask would hand a task that kills its worker to three more. The runner decides that."""
    from distributed import Event

    is_under_way = Event(f"gpmark-{name}")
    try:
        if is_under_way.is_set():
            raise WorkerDied("its Dask worker was lost")
        is_under_way.set()
        return function(*arguments)
    finally:
        is_under_way.clear()


def checked_jobs(jobs: object, executor: Any) -> int | None:
    if executor is not None and not hasattr(executor, "submit"):
        raise TypeError(f"executor must be a Dask client or an executor, not {executor!r}")
    # Each local process takes memory, and more of them than cores only share the time.
    most = max(64, 2 * usable_cores()) if executor is None else 100_000
    return None if jobs is None else whole("jobs", jobs, 1, most)


def choose_workers(
    problems: Mapping[str, Problem],
    options: Options,
    jobs: int | None,
    executor: Any,
    cleanup: ExitStack,
) -> Workers:
    if "distributed" in sys.modules and isinstance(executor, sys.modules["distributed"].Client):
        return OnDask(problems, options, executor)
    if executor is None and jobs == 1:
        return Workers(problems, options)
    if executor is None:
        jobs = jobs or usable_cores()
        executor = cleanup.enter_context(closing(Processes(jobs)))
    count = jobs or getattr(executor, "_max_workers", None) or SMALLEST_BACKLOG
    return OnExecutor(problems, options, executor, count)


def _pack(label: str, value: object, modules: Sequence[types.ModuleType]) -> bytes:
    """What comes from these modules is sent as code and not by name, if it can be."""
    import cloudpickle

    already = cloudpickle.list_registry_pickle_by_value()
    try:
        with ExitStack() as registered:
            for module in modules:
                if module.__name__ not in already:
                    cloudpickle.register_pickle_by_value(module)
                    registered.callback(cloudpickle.unregister_pickle_by_value, module)
            return bytes(cloudpickle.dumps(value))
    except Exception as error:
        if modules:
            return _pack(label, value, ())
        raise TypeError(
            f"{label!r} or a monitor cannot be sent to workers ({error}); "
            "with jobs=1 the trials run in this process"
        ) from None


def _out_of_reach(shared_disk: bool) -> list[types.ModuleType]:
    """The user's own modules that a worker may be unable to import."""
    return [
        module
        for name, module in list(sys.modules.items())
        if _is_source(name, module)
        and is_users_own(name)
        and not (shared_disk and PathFinder.find_spec(name.partition(".")[0]))
    ]


def _is_source(name: str, module: object) -> bool:
    found = vars(module) if isinstance(module, types.ModuleType) else {}
    return found.get("__name__") == name and str(found.get("__file__")).endswith(".py")
