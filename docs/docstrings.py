"""Gives the site's reference the docstrings that it cannot see in the Python source."""

import logging
from functools import reduce
from typing import Any

import griffe

import gpmark


def from_rust(item: griffe.Object) -> str | None:
    """The stub has the core's types, and the compiled module has its docstrings."""
    value = reduce(lambda owner, name: getattr(owner, name, None), item.path.split(".")[1:], gpmark)
    is_plain = value is None or item.name.startswith("__") or item.name.isupper()
    return None if is_plain else value.__doc__


def from_base(item: griffe.Object) -> str | None:
    """A setting with another default, or a method that is overridden, means what it did before."""
    bases = item.parent.mro() if item.parent.is_class else []
    earlier = [base.members[item.name] for base in bases if item.name in base.members]
    return next((member.docstring.value for member in earlier if member.docstring), None)


def fill(owner: griffe.Object) -> None:
    for item in owner.members.values():
        if not item.is_alias:
            source = from_rust if item.path.startswith("gpmark._core.") else from_base
            if not item.docstring and (text := source(item)):
                item.docstring = griffe.Docstring(text, parent=item)
            fill(item)


class Strict(logging.Handler):
    """Zensical fails on a bad link, but would only print a plugin's warning."""

    def emit(self, record: logging.LogRecord) -> None:
        raise RuntimeError(record.getMessage())


logging.getLogger().addHandler(Strict(logging.WARNING))


class Docstrings(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        fill(pkg)
