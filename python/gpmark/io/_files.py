"""Users' paths, locks, and writing files so that a crash cannot leave half of one."""

import errno
import os
import shutil
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias, TypeVar

T = TypeVar("T")
PathLike: TypeAlias = str | os.PathLike[str]
DRAFTS = ".gpmark-*.tmp"
"""What a file is called until it is whole. Only a killed process leaves one behind."""
RETRY_SECONDS = [0.005 * 2**attempt for attempt in range(9)]
NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def user_path(path: PathLike) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it accepts a name such as `~old.csv`."""
    return Path(os.path.expanduser(path))


def write_atomically(path: PathLike, data: bytes) -> None:
    with drafted(path) as file:
        file.write(data)


@contextmanager
def drafted(path: PathLike) -> Iterator[BinaryIO]:
    """A file that becomes `path` at the end. If anything fails, an old file there stays whole."""
    given = user_path(path)
    target = Path(os.path.realpath(given))
    draft = target.with_name(DRAFTS.replace("*", os.urandom(8).hex()))
    try:
        if given.exists() and not given.is_file():
            # A pipe or a device, such as /dev/stdout, must be written to and not replaced.
            with given.open("wb") as file:
                yield file
            return
        with draft.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        retrying(lambda: draft.replace(target))
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
    _sync_folder(target.parent)


def retrying(action: Callable[[], T]) -> T:
    """Windows cannot replace a file that is being read, nor open one that is being replaced."""
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            return action()
        time.sleep(seconds)
    return action()


@contextmanager
def locked(lock_file: Path, subject: Path) -> Iterator[None]:
    """Keeps a second run out. The system lifts the lock when its process ends, however it ends."""
    from filelock import FileLock, Timeout

    # A soft lock is a marker file, which a killed job would leave for ever. Any thread may
    # close a run, so the hold is shared among threads.
    lock = FileLock(lock_file, timeout=0, fallback_to_soft=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise OSError(f"{subject} is in use by another run") from None
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise OSError(error.errno, error.strerror, os.fspath(subject)) from None
        notice = f"the file system of {subject} has no locks, so start no second run on it"
        warnings.warn(notice, RuntimeWarning, stacklevel=2)
    try:
        yield
    finally:
        # Removed while it is held, so that no other run can have locked it.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def _sync_folder(folder: Path) -> None:
    """Makes a renaming outlast a power cut, on the systems that allow it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
