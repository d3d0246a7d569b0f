"""Users' paths, and writing files so that a crash cannot leave half of one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
DRAFTS = ".gpmark-*.tmp"
"""What a file is called until it is whole. Only a killed process leaves one behind."""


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
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
    _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    """Makes a renaming outlast a power cut, on the systems that allow it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
