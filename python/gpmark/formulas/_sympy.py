"""Builds SymPy expressions from the nodes, so that no name is ever parsed."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from sympy.utilities.lambdify import implemented_function

from gpmark._core import Tree, closed_form, is_reserved, nesting
from gpmark._trees import Node, evaluate

# SymPy reasons over all levels at each step. It keeps a chain of sums or products as one level.
MAX_DEPTH = 50
# It sorts a sum again for each term that joins it.
MAX_SIZE = 3000


def _cases(condition: Any, then: Any, otherwise: Any) -> Any:
    """Neither case of an inequality holds at NaN, so NaN passes through."""
    if condition in (True, False):
        return sp.sympify(then if condition else otherwise)
    if isinstance(condition, sp.Eq):
        return sp.Piecewise((then, condition), (otherwise, True))
    # SymPy would turn the plain negation into True.
    rest = condition.func(condition.rhs, condition.lhs) | sp.Eq(*condition.args, evaluate=False)
    return sp.Piecewise((then, condition), (otherwise, rest))


def _truth(a: Any) -> Any:
    """1, 0 or NaN."""
    return sp.Max(sp.sign(a, evaluate=a.is_Number), 0, evaluate=a.is_Number)


FORMS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "neg": operator.neg,
    "*": operator.mul,
    "/": lambda a, b: a * sp.oo if b == 0 else a / b,
    "%": lambda a, b: _cases(sp.Eq(b, 0), 1, a / b),
    "aq": lambda a, b: a / sp.sqrt(1 + b**2),
    "square": lambda a: a**2,
    "cube": lambda a: a**3,
    "rlog": lambda a: _cases(sp.Eq(a, 0), 0, sp.log(sp.Abs(a, evaluate=False))),
    "<": lambda a, b: _cases(sp.Lt(a, b), 1, 0),
    ">": lambda a, b: _cases(sp.Gt(a, b), 1, 0),
    "eq": lambda a, b: 1 - _cases(sp.Lt(a, b), 1, 0) - _cases(sp.Gt(a, b), 1, 0),
    "not": lambda a: 1 - _truth(a),
    "and": lambda a, b: _truth(a) * _truth(b),
    "nand": lambda a, b: 1 - _truth(a) * _truth(b),
    "or": lambda a, b: 1 - (1 - _truth(a)) * (1 - _truth(b)),
    "nor": lambda a, b: (1 - _truth(a)) * (1 - _truth(b)),
    "xor": lambda a, b: (_truth(a) - _truth(b)) ** 2,
    "xnor": lambda a, b: 1 - (_truth(a) - _truth(b)) ** 2,
    "if": lambda a, b, c: _cases(a > 0, b, c),
}
FORMS |= {
    name.lower(): partial(getattr(sp, name), evaluate=False)
    for name in ("Abs", "Pow", "Min", "Max", "sqrt", "exp", "log", "sin", "cos", "tan", "tanh")
}
FORMS |= {
    name: partial(getattr(sp, name), evaluate=False)
    for name in ("asin", "acos", "atan", "erf", "sign")
}


def _computed(name: str, *arguments: Any) -> Any:
    arrays = np.broadcast_arrays(*arguments)
    columns = {key: array.ravel() for key, array in zip("abc", arrays, strict=False)}
    values = evaluate([f"({name} {' '.join(columns)})"], columns, threads=1)
    return values.reshape(arrays[0].shape)[()]


# These functions stand by name, with gpmark's values, where SymPy would fail on its own form.
NAMES = {"/": "quotient", "%": "pdiv", "pow": "power_of", "sqrt": "square_root", "log": "logarithm"}
NAMES |= {"rlog": "rlog", "<": "is_less", ">": "is_greater", "eq": "is_equal", "if": "if_else"}
# lambdify allows one implementation for each name.
NAMED = {name: implemented_function(NAMES[name], partial(_computed, name)) for name in NAMES}


def expression(tree: Tree) -> Any:
    if tree.size > MAX_SIZE:
        raise ValueError(f"a SymPy expression may have {MAX_SIZE:,} nodes, not {tree.size:,}")
    if nesting(tree) > MAX_DEPTH:
        raise ValueError(f"a SymPy expression may be nested at most {MAX_DEPTH} levels deep")
    # From the leaves up, without recursion.
    results: list[Any] = []
    for node in reversed(tree.nodes):
        results.append(_expression(tree, node, [results.pop() for _ in range(node.arity)]))
    return results[0]


def _expression(tree: Tree, node: Node, arguments: list[Any]) -> Any:
    name, form = str(node.name), closed_form(tree, node.number)
    number = sp.sympify(form) if form else _number(node.number)
    if node.kind == "constant":
        return number
    if node.kind == "variable":
        return number * sp.Symbol(f"{name}[-{node.lag}]" if node.lag else name)
    if node.kind == "opaque":
        # lambdify would take another library's `log` for NumPy's.
        is_taken = is_reserved(name) or name in NAMES.values()
        return sp.Function(f"opaque_{name}" if is_taken else name)(*arguments)
    return _call(name, arguments)


def _call(name: str, arguments: list[Any]) -> Any:
    if all(one.is_Number or (one.is_number and one.is_real) for one in arguments):
        # SymPy might make this complex, or exact and enormous.
        return _number(float(_computed(name, *map(float, arguments))))
    needed = {"if": arguments[:1], "%": arguments[1:], "pow": []}.get(name, arguments)
    if sp.nan in needed:
        return sp.nan
    # SymPy is slow at cases within a condition, and a case of 0 could become complex infinity.
    tested = {"/": arguments[1:], "pow": arguments[:1]}.get(name, needed)
    has_cases = name in NAMED and any(argument.has(sp.Piecewise) for argument in tested)
    if has_cases or (name == "pow" and (arguments[0] == 0 or sp.nan in arguments)):
        return NAMED[name](*arguments)
    if name in ("square", "cube", "pow"):
        # Powers of powers would make a whole coefficient exact and enormous.
        factor, rest = arguments[0].as_coeff_Mul(rational=True)
        if max(abs(factor.p), factor.q) > (1 if name == "pow" else 10**6):
            arguments[0] = factor.evalf(17) * rest
    try:
        return FORMS[name](*arguments)
    except (TypeError, RecursionError, sp.BasePolynomialError):
        # SymPy refuses to compare what it finds is not real, and can loop on 0.5*x < -2.5*x.
        if name not in NAMED:
            raise
        return NAMED[name](*arguments)


def _number(value: float) -> Any:
    if value.is_integer() and abs(value) <= 1e6:
        return sp.Integer(int(value))
    # SymPy prints, and so lambdifies, 15 digits unless it is told to keep more.
    is_short = not math.isfinite(value) or float(f"{value:.15g}") == value
    return sp.Float(value, 15 if is_short else 17)
