"""Checks where a command will write, so that it fails before the work and not after it."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gpmark.io._files import PathLike, user_path


class Output(NamedTuple):
    path: PathLike | None
    """None if the user did not ask for it."""
    suffixes: tuple[str, ...] = ()
    """Those that it may have, if not any."""
    makes_folders: bool = False


def check(*outputs: Output, inputs: Iterable[PathLike | None] = ()) -> None:
    """Each output must be writable, and neither an input nor another output."""
    taken = {os.path.realpath(user_path(path)) for path in inputs if path is not None}
    for given, suffixes, makes_folders in outputs:
        if given is None:
            continue
        path = user_path(given)
        if suffixes and path.suffix.lower() not in suffixes:
            raise ValueError(f"{given} must end in one of {', '.join(suffixes)}")
        if (real := os.path.realpath(path)) in taken:
            raise ValueError(f"writing {given} would overwrite another file of this command")
        taken.add(real)
        _require_writable(path, makes_folders)


def _require_writable(path: Path, makes_folders: bool) -> None:
    if path.is_dir():
        raise _error(errno.EISDIR, path)
    folder = next(filter(Path.exists, path.parents), path.parent) if makes_folders else path.parent
    if not folder.is_dir():
        raise _error(errno.ENOTDIR if folder.exists() else errno.ENOENT, folder)
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise _error(errno.EACCES, path)


def _error(code: int, path: Path) -> OSError:
    return OSError(code, os.strerror(code), str(path))
