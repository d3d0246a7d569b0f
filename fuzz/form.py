"""Fuzzes forms: any text is refused with ValueError, or gives a model that can be used."""

import random
import re
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["gpmark.estimators._forms"]):
    import gpmark

SEEDS = [
    "a*x/(b + x)",
    'a[kind]*exp(-b*"flow rate") + c',
    "a*x**b*f(t) + g(x, t)",
    "a*sin(b*t + c[code]) + log10(x)*sinh(d)",
    "Piecewise((a, x > b), (c*t, True)) + max(a, t)",
]
WORDS = [
    *("a", "b", "x", "t", "y", "kind", "code", "a[kind]", "b[code]", "a[x]", "x[-1]", '""', '"a]"'),
    *("f(x)", "f(a)", "f(f(t))", "g(x, x)", "f(a[kind])", "f()", "missing(t)", "pi", "(x > a)"),
    *("0", "1", "-1", "1e308", "1e-320", "(a - a)", "log(a*t)", "exp(exp(a*x))", "sqrt(t - b)"),
]
SIGNS = ["+", "-", "*", "/", "**", "<", ","]
X = {
    "x": np.linspace(0.5, 6, 18),
    "t": np.cos(np.arange(18)),
    "flow rate": np.arange(18.0) % 5,
    "kind": ["u", "v", "w"] * 6,
    "code": [1] * 9 + [2] * 9,
}
TARGET = 3 * X["x"] / (1 + X["x"]) + X["t"] / 4
FOLDER = tempfile.TemporaryDirectory()


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Mostly changes one word, as changing bytes rarely leaves a formula."""
    rng, text = random.Random(seed), data.decode(errors="replace")
    words = list(re.finditer(r"\w+\b(\[\w+\])?(?!\()", text))
    if not words or rng.randrange(6) == 0:
        return atheris.Mutate(data, max_size)
    old, new = rng.choice(words), rng.choice(WORDS)
    new = rng.choice([new, f"({old[0]} {rng.choice(SIGNS)} {new})"])
    return (text[: old.start()] + new + text[old.end() :]).encode()[:max_size]


def check(data: bytes) -> None:
    form, path = data.decode(errors="surrogateescape"), Path(FOLDER.name, "model.json")
    is_classifier = len(data) % 4 == 0
    kind = gpmark.SymbolicClassifier if is_classifier else gpmark.SymbolicRegressor
    target = TARGET > 2.2 if is_classifier else TARGET
    try:
        model = kind(form=form, max_evaluations=200, random_state=0).fit(X, target)
    except ValueError:
        return
    model.save(path)
    assert np.array_equal(gpmark.load(path).predict(X), model.predict(X))
    compile(model.export("python"), "model", "exec")
    assert is_classifier or not np.isnan(model.predict_interval(X)).any()
    with suppress(ValueError):
        model.refit(X, target)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS):
            Path(corpus, str(index)).write_text(seed)
        options = ["-timeout=60", "-max_len=200", *sys.argv[1:], corpus]
        atheris.Setup([sys.argv[0], *options], check, custom_mutator=mutate)
        atheris.Fuzz()
