"""Says what is left to do after adding a function or an algorithm. See docs/contributing.md."""

import inspect
import re
from pathlib import Path

import pytest
import reference

from gpmark import Algorithm, _core, algorithms
from gpmark.formulas._sympy import FORMS

DOCS = Path(__file__).parent.parent / "docs"


def code_words(*pages):
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    return {word for code in re.findall("`([^`\n]+)`", text) for word in re.split('[ ="]', code)}


def subclasses(kind):
    for subclass in kind.__subclasses__():
        yield subclass
        yield from subclasses(subclass)


@pytest.mark.parametrize(
    ("place", "known"),
    [
        ("FORMS in python/gpmark/formulas/_sympy.py", FORMS),
        ("FUNCTIONS in tests/reference.py", reference.FUNCTIONS),
        ("the table in docs/trees.md", code_words(DOCS / "trees.md")),
    ],
    ids=["exports", "reference", "docs"],
)
def test_every_function_is_everywhere(place, known):
    missing = [name for name, _ in _core.functions() if name not in known]
    assert not missing, f"add {missing} to {place}"


def test_every_algorithm_is_listed():
    missing = [
        kind.__name__
        for kind in subclasses(Algorithm)
        if kind.__module__.startswith("gpmark.algorithms.")
        and "name" in vars(kind)
        and not inspect.isabstract(kind)
        and algorithms.BY_NAME.get(kind.name) is not kind
    ]
    assert not missing, f"add {missing} to __all__ in python/gpmark/algorithms/__init__.py"


def test_every_method_is_documented():
    known = code_words(DOCS / "algorithms.md")
    names = [kind.__name__ for kind in algorithms.BY_NAME.values()]
    missing = [name for name in [*names, *_core.PARENTS, *_core.MUTATIONS] if name not in known]
    assert not missing, f"describe {missing} in docs/algorithms.md"
