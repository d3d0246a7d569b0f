"""Runs what `export` writes. Each function takes the text and a frame, and returns an array."""

import ast
import ctypes
import math
import operator
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from gpmark import Tree, evaluate


def python(text, X):
    namespace = {}
    exec(text, namespace)
    return namespace["formula"](X)


def infix(text, X):
    return evaluate([Tree.from_infix(text)], X)[0]


def c(text, X):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-ffp-contract=off"]
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "formula.so"))
        command = ["cc", *strict, "-shared", "-fPIC", "-xc", "-", "-o", library, "-lm"]
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        assert done.returncode == 0, f"{text}\n{done.stderr}"
        formula = ctypes.CDLL(library).formula
    formula.restype = ctypes.c_char_p if "\nconst char *formula" in text else ctypes.c_double
    is_text = np.array([kind.kind == "O" for kind in X.dtypes])
    values = []
    for row in X.to_numpy(object):
        numbers = (ctypes.c_double * len(row))(*np.where(is_text, 0, row))
        texts = (cell.encode() if isinstance(cell, str) else None for cell in row)
        more = [(ctypes.c_char_p * len(row))(*texts)] if is_text.any() else []
        values.append(formula(numbers, *more))
    return np.array([one.decode() if isinstance(one, bytes) else one for one in values])


def sql(text, X):
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("SELECT LN(1)")
        except sqlite3.OperationalError:
            pytest.skip("needs SQLite's maths functions")
        X.to_sql("data", database, index=False)
        return np.array([value for (value,) in database.execute(f"SELECT {text} FROM data")])


OPERATORS = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: math.pow},
    **{ast.Div: operator.truediv, ast.BitAnd: operator.add, ast.Lt: operator.lt},
    **{ast.Gt: operator.gt, ast.Eq: operator.eq, ast.NotEq: operator.ne},
}
SHEET_FUNCTIONS = {
    **{name.upper(): getattr(math, name) for name in ("sqrt", "exp", "sin", "cos", "tan", "tanh")},
    **{name.upper(): getattr(math, name) for name in ("asin", "acos", "atan", "erf")},
    **{"LN": math.log, "POWER": math.pow, "ABS": abs, "MIN": min, "MAX": max, "MOD": operator.mod},
    **{"AND": operator.and_, "OR": operator.or_, "NOT": operator.not_},
    "SIGN": lambda a: (a > 0) - (a < 0),
    "TRIM": lambda cell: str(cell).strip(),
    "SWITCH": lambda value, *cases: cases[2 * cases[::2].index(value) + 1],
}


def excel(text, X, row=2):
    """As strict as a sheet, in which an overflow on the way is an error."""
    assert text.startswith("=") and len(text) <= 8192
    signs = {"=": "==", "<>": "!=", "^": "**"}
    source = re.sub(
        r'"(?:[^"]|"")*"|<>|[=^]',
        lambda found: signs.get(found[0]) or repr(found[0][1:-1].replace('""', '"')),
        text[1:],
    )
    root = ast.parse(source, mode="eval").body
    cells = [f"{chr(ord('A') + column)}{row}" for column in range(X.shape[1])]
    rows = (dict(zip(cells, one, strict=True)) for one in X.to_numpy(float).tolist())
    return np.array([_cell(root, one | {"TRUE": True, "FALSE": False}) for one in rows])


def _cell(node, names):
    match node:
        case ast.Constant(value):
            return value if isinstance(value, str) else float(value)
        case ast.Name(name):
            return names[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_cell(operand, names)
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            value = OPERATORS[type(sign)](_cell(left, names), _cell(right, names))
            assert isinstance(value, str) or math.isfinite(value)
            return value
        case ast.Call(ast.Name("IF"), [test, then, otherwise]):
            return _cell(then if _cell(test, names) else otherwise, names)
        case ast.Call(ast.Name("LET"), [*pairs, result]):
            for name, value in zip(pairs[::2], pairs[1::2], strict=True):
                names = names | {name.id: _cell(value, names)}
            return _cell(result, names)
        case ast.Call(ast.Name(name), arguments):
            return SHEET_FUNCTIONS[name](*(_cell(one, names) for one in arguments))
    raise SyntaxError(ast.dump(node))


WITH_LABELS = {"python": python, "c": c, "sql": sql, "excel": excel}
RUNNERS = WITH_LABELS | {"infix": infix}
