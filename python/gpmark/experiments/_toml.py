"""An experiment as a TOML file."""

import dataclasses
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from gpmark import algorithms
from gpmark.experiments._grid import GRID, Grid
from gpmark.io._files import user_path
from gpmark.run._budget import Budget

KEYS = ("problems", "algorithms", "trials", "seed", *Budget.__dataclass_fields__, "monitors")


def read_arguments(path: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `Experiment`."""
    arguments = _parsed(path)
    _require_known(arguments, KEYS, "")
    if isinstance(arguments.get("algorithms"), dict):
        entries = arguments["algorithms"].items()
        arguments["algorithms"] = {label: _algorithm(label, entry) for label, entry in entries}
    if "problems" in arguments:
        arguments["problems"] = _located(arguments["problems"], path.parent)
    arguments |= overrides
    for key in ("problems", "algorithms"):
        if key not in arguments:
            raise ValueError(f"the key {key!r} is missing")
    return arguments


def _located(problems: Any, folder: Path) -> Any:
    """With each PLA file's path taken from the TOML file's folder, and its label as written."""

    def located(name: Any) -> Any:
        is_file = isinstance(name, str) and ".pla" in name.lower()
        return str(folder / user_path(name)) if is_file else name

    if isinstance(problems, dict):
        return {label: located(name) for label, name in problems.items()}
    names = problems if isinstance(problems, list) else [problems]
    is_labelled = all(isinstance(name, str) for name in names) and names != [*map(located, names)]
    return {name: located(name) for name in names} if is_labelled else problems


def _parsed(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise ValueError("this is not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise ValueError("its values are nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        # Escaped, so that a curly quote or a no-break space shows.
        place = re.search(r"at line (\d+)", str(error))
        line = f": {text.split(chr(10))[int(place[1]) - 1][:80]!a}" if place else ""
        raise ValueError(f"{error}{line}") from None


def _algorithm(label: str, entry: Any) -> Any:
    """From a name, or from a table of settings whose `name` is by default its label."""
    if not isinstance(entry, dict):
        return entry
    try:
        default = algorithms.get(entry.get("name", label))
    except (ValueError, TypeError) as error:
        hint = "" if "name" in entry else ", which has no `name`"
        raise ValueError(f"in [algorithms.{label}]{hint}: {error}") from None
    names = [field.name for field in dataclasses.fields(default)]
    _require_known(entry, ["name", GRID, *names], f" in [algorithms.{label}]")
    fixed = {name: value for name, value in entry.items() if name in names}
    try:
        algorithm = dataclasses.replace(default, **fixed)
        if GRID not in entry:
            return algorithm
        if not isinstance(entry[GRID], dict):
            raise TypeError("grid must be a table, such as grid = {population_size = [100, 500]}")
        if twice := fixed.keys() & entry[GRID].keys():
            raise ValueError(f"{min(twice)} is both fixed and in the grid")
        return Grid(algorithm, **entry[GRID])
    except (ValueError, TypeError) as error:
        lists = [name for name in fixed if isinstance(fixed[name], list) and name in str(error)]
        hint = f"; values to try go in [algorithms.{label}.grid]" if lists else ""
        raise ValueError(f"in [algorithms.{label}]: {error}{hint}") from None


def _require_known(table: Mapping[str, Any], known: Collection[str], where: str) -> None:
    for key in table:
        if key in KEYS and key not in known:
            raise ValueError(f"{key!r} is{where}; move it above the first [table]")
        if key not in known:
            raise ValueError(f"unknown key {key!r}{where}; the keys are {', '.join(known)}")
