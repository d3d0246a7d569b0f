import dataclasses
import functools
import json
import sys
import threading
import types

import numpy as np
import pandas as pd
import pytest

import gpmark
from gpmark.run._identity import Identity


def difference(old, new):
    return Identity.of(it=new).difference(json.loads(json.dumps(Identity.of(it=old).facts)))


def closure(value):
    return lambda population: value


def defined(source, **scope):
    exec(source, scope)
    return scope["f"]


def module(**members):
    made = types.ModuleType("helpers")
    vars(made).update(members)
    return made


def table(last):
    return gpmark.problems.regression({"a": [1.0, 2.0], "b": [3.0, last]}, [1.0, 2.0])


class Scaled:
    def __init__(self, factor):
        self.factor, self.lock, self.me = factor, threading.Lock(), self

    def __call__(self, population):
        return self.factor


MAKERS = {
    "setting": lambda n: gpmark.StandardGP(max_size=n),
    "data": table,
    "test rows": lambda n: gpmark.problems.regression([[1], [2]], [1, 2], test=([[1]], [n])),
    "closure": closure,
    "array": lambda n: closure(np.array([[1, 2], [3, n]]).T),
    "frame": lambda n: closure(pd.DataFrame({"a": [1.0, 2], "b": ["x", str(n)]})),
    "long list": lambda n: closure([(i, i * n) for i in range(100)]),
    "set": lambda n: closure({"a", "b", n}),
    "not finite": lambda n: closure([float("nan"), n]),
    "constant": lambda n: defined(f"f = lambda p: [x + {n} for x in p]"),
    "operator": lambda n: defined(f"f = lambda p: p {'+' if n == 4 else '-'} p"),
    "global": lambda n: defined("f = lambda p: k", k=n),
    "helper": lambda n: defined(f"def g(p): return {n} + f(p)\ndef f(p): return g(p)"),
    "module": lambda n: defined("f = lambda p: helpers.k", helpers=module(k=n)),
    "default": lambda n: defined(f"def f(p, *, k={n}): return k"),
    "class": lambda n: defined(f"class C:\n def __call__(s): return {n}\nf = C()", __name__="m"),
    "partial": lambda n: functools.partial(np.quantile, q=n),
    "ufunc": lambda n: closure(np.sin if n == 4 else np.cos),
    "cached": lambda n: functools.cache(closure(n)),
    "code in an object": lambda n: Scaled(defined(f"f = lambda p: p + {n}")),
    "code in a long list": lambda n: [*range(20), defined(f"f = lambda p: p + {n}")],
    "object": Scaled,
    "method": lambda n: Scaled(n).__call__,
    "tree": lambda n: [gpmark.Tree.parse(f"(+ x {n})")],
}


@pytest.mark.parametrize("kind", MAKERS)
def test_equal_things_match_and_changed_ones_do_not(kind):
    make = MAKERS[kind]
    assert difference(make(4), make(4)) is None
    assert difference(make(4), make(5)) is not None


def test_a_difference_names_the_setting():
    change = difference(gpmark.ALPS(), gpmark.ALPS(age_gap=5))
    assert change == "it.age_gap was 20 and is now 5"


def test_moving_a_function_or_adding_comments_changes_nothing():
    assert difference(defined("f = lambda p: p"), defined("\n# why\ndef f(p):\n return p")) is None


@pytest.mark.parametrize("holder", [closure, Scaled, lambda f: [f] * 20, lambda f: {f}])
def test_under_another_python_all_but_the_code_is_compared(holder, monkeypatch):
    def hook(source, k):
        return Identity.of(it=holder(defined(source, k=k)))

    # Another Python compiles the same source to other code.
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", types.SimpleNamespace(minor=9))
        stored = hook("f = lambda p: +k", 1).facts
    now = hook("f = lambda p: k", 1)
    with pytest.warns(RuntimeWarning, match=r"stored under Python 3\.9"):
        assert now.difference(stored) is None
    assert hook("f = lambda p: k", 2).difference(stored) is not None
    assert "code of it" in hook("f = lambda p: -k", 1).difference(now.settled(stored))


def test_a_later_field_matters_only_away_from_its_default():
    def config(*fields):
        made = dataclasses.make_dataclass("Config", fields)
        made.__module__ = "gpmark"
        return made

    old, new = config("size"), config("size", ("later", tuple, (1, "a")))
    assert difference(old(3), new(3)) is None
    assert difference([old(3)] * 20, [new(3)] * 20) is None
    assert "later" in difference(old(3), new(3, later=(2,)))


def test_identities_are_the_same_in_every_process(fresh_python):
    code = """
import numpy as np
from gpmark.run._identity import Identity
names = {"a", "b", "c", "d"}
print(Identity.of(it=lambda p, rng=np.random.default_rng(1): (p in {"x", "y", "z"}, names)).facts)
"""
    assert fresh_python(code, PYTHONHASHSEED="1") == fresh_python(code, PYTHONHASHSEED="2")
