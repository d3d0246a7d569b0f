import dataclasses
import functools
import json
import runpy

import numpy as np
import pytest

import gpmark
from gpmark.run._identity import Identity, shown


def difference(old, new):
    return Identity.of(it=new).difference(json.loads(json.dumps(Identity.of(it=old).settings)))


@pytest.fixture
def defined(tmp_path):
    """The `f` that a new source file defines."""

    def define(source):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.py"
        path.write_text(f"import functools\n{source}\n", encoding="utf-8")
        return runpy.run_path(str(path))["f"]

    return define


DATA = {
    "setting": lambda n: gpmark.StandardGP(max_size=n),
    "data": lambda n: gpmark.problems.regression({"a": [1, 2], "b": [3, n]}, [1, 2]),
    "wide data": lambda n: gpmark.problems.regression(np.eye(20) * n, np.arange(20)),
    "test rows": lambda n: gpmark.problems.regression([[1], [2]], [1, 2], test=([[1]], [n])),
    "trees": lambda n: [gpmark.Tree.parse(f"(+ x {n})")],
    "many trees": lambda n: [gpmark.Tree.parse(f"(+ x {n})")] * 20,
    "library function": lambda n: np.sin if n == 4 else np.median,
}
SOURCES = {
    "function": "def f(p):\n return [x + N for x in p]",
    "default": "def f(p, *, k=N): return k",
    "first lambda": "f, g = lambda p: p + N, lambda p: p",
    "second lambda": "é, f = lambda p: p, lambda p: (p or -p) + N",
    "inner lambda": "f = (lambda: lambda p: p + N)()",
    "object": "class C:\n def __call__(s): return N\nf = C()",
    "method": "class C:\n def m(s): return N\nf = C().m",
    "partial": "f = functools.partial(lambda a, p: a * N, 1)",
    "cached": "@functools.cache\ndef f(p): return N",
}


@pytest.mark.parametrize("kind", DATA)
def test_equal_settings_match_and_changed_ones_do_not(kind):
    assert difference(DATA[kind](4), DATA[kind](4)) is None
    assert difference(DATA[kind](4), DATA[kind](5)) is not None


@pytest.mark.parametrize("kind", SOURCES)
def test_a_hooks_source_is_compared(kind, defined):
    old, same, other = (defined(SOURCES[kind].replace("N", n)) for n in "445")
    assert difference(old, same) is None
    assert difference(old, other) == "the code of it has changed"


def test_a_difference_names_the_setting():
    change = difference(gpmark.ALPS(), gpmark.ALPS(age_gap=5))
    assert change == "it.age_gap was 20 and is now 5"


@pytest.mark.parametrize(
    "source",
    [
        "\n# why\ndef f(p):\n 'What it is.'\n return (p)",
        "def other(p): return p\nf = other",
        "f, budget, g = lambda p: p, 20, lambda p: -p",
    ],
)
def test_names_comments_and_the_rest_of_the_line_do_not_count(source, defined):
    assert difference(defined("f = lambda p: p"), defined(source)) is None


def test_every_version_of_python_gives_one_digest(defined):
    hook = defined("def f(p, k=None):\n def g(): return f'{p!r:>{k}} {{'\n return g(), p[1:], 0")
    assert Identity.of(it=hook).settings["it"]["source"] == "#054d27bcc557b562"


def test_a_hook_without_source_is_left_to_its_behaviour(defined):
    typed, written = eval("lambda p: p"), defined("f = lambda p: -p")
    assert difference(typed, written) is difference(written, typed) is None
    assert difference("uniform", typed) == "it was 'uniform' and is now '<lambda>'"


def test_a_hook_is_known_by_its_name_and_by_nothing_that_it_holds():
    @dataclasses.dataclass
    class Login:
        password: str

        def __call__(self, population, default="hunter2"):
            return self.password

    login = Login("hunter2")
    hooks = [login, login.__call__, functools.partial(np.quantile, q="hunter2"), lambda p: login]
    settings = Identity.of(it=hooks).settings
    names = ["4 items", "Login", "__call__", "quantile", "<lambda>"]
    assert list(map(shown, settings.values())) == names
    assert "hunter2" not in json.dumps(settings)


def test_a_later_field_matters_only_away_from_its_default():
    def config(*fields):
        return dataclasses.make_dataclass("Config", fields)

    old, new = config("size"), config("size", ("later", tuple, (1, "a")))
    assert difference(old(3), new(3)) is None
    assert difference([old(3)] * 20, [new(3)] * 20) is None
    assert "later" in difference(old(3), new(3, later=(2,)))
