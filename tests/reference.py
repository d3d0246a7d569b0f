"""Trees in plain Python, one number at a time. It shares no code with gpmark.

A tree here is a float, a `Variable`, or a tuple of a function's name and its arguments.
Wherever one is expected, a `gpmark.Tree` or its text will do.
"""

import json
import math
import re
from dataclasses import dataclass
from math import inf, isnan, nan


@dataclass(frozen=True)
class Variable:
    name: str
    coefficient: float = 1.0
    lag: int = 0


def _divide(a, b):
    return a / b if b != 0 else a * math.copysign(inf, b)


def _log(a):
    return math.log(a) if a > 0 else -inf if a == 0 else nan


def _exp(a):
    try:
        return math.exp(a)
    except OverflowError:
        return inf


def _pow(a, b):
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        if a < 0 and b % 1:
            return nan
        return math.copysign(inf, a) if b % 2 == 1 else inf


def _periodic(function):
    return lambda a: function(a) if math.isfinite(a) else nan


def _strict(function):
    return lambda *values: nan if any(map(isnan, values)) else float(function(*values))


FUNCTIONS = {
    "+": (2, lambda a, b: a + b),
    "-": (2, lambda a, b: a - b),
    "*": (2, lambda a, b: a * b),
    "/": (2, _divide),
    "%": (2, lambda a, b: 1.0 if b == 0 else a / b),
    "aq": (2, lambda a, b: a / math.sqrt(1 + b * b)),
    "neg": (1, lambda a: -a),
    "abs": (1, abs),
    "square": (1, lambda a: a * a),
    "cube": (1, lambda a: a * a * a),
    "sqrt": (1, lambda a: math.sqrt(a) if a >= 0 else nan),
    "pow": (2, _pow),
    "exp": (1, _exp),
    "log": (1, _log),
    "rlog": (1, lambda a: 0.0 if a == 0 else _log(abs(a))),
    "sin": (1, _periodic(math.sin)),
    "cos": (1, _periodic(math.cos)),
    "tan": (1, _periodic(math.tan)),
    "tanh": (1, math.tanh),
    "asin": (1, lambda a: math.asin(a) if abs(a) <= 1 else nan),
    "acos": (1, lambda a: math.acos(a) if abs(a) <= 1 else nan),
    "atan": (1, math.atan),
    "erf": (1, math.erf),
    "sign": (1, _strict(lambda a: (a > 0) - (a < 0))),
    "min": (2, _strict(min)),
    "max": (2, _strict(max)),
    "eq": (2, _strict(lambda a, b: a == b)),
    "<": (2, _strict(lambda a, b: a < b)),
    ">": (2, _strict(lambda a, b: a > b)),
    "and": (2, _strict(lambda a, b: a > 0 and b > 0)),
    "or": (2, _strict(lambda a, b: a > 0 or b > 0)),
    "not": (1, _strict(lambda a: a <= 0)),
    "nand": (2, _strict(lambda a, b: a <= 0 or b <= 0)),
    "nor": (2, _strict(lambda a, b: a <= 0 and b <= 0)),
    "xor": (2, _strict(lambda a, b: (a > 0) != (b > 0))),
    "xnor": (2, _strict(lambda a, b: (a > 0) == (b > 0))),
    "if": (3, lambda a, b, c: nan if isnan(a) else b if a > 0 else c),
}
"""Each function's arity and meaning."""
LOGIC = ("and", "or", "not", "nand", "nor", "xor", "xnor", "if")
INEXACT = ("pow", "exp", "log", "rlog", "sin", "cos", "tan", "tanh", "asin", "acos", "atan", "erf")
"""The functions whose last bits may differ between maths libraries."""

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LEAF = re.compile(rf'(?:([^*"]+)\*)?({_QUOTED}|\w+)(?:\[-(\d+)\])?')


def parse(tree):
    if isinstance(tree, float | Variable | tuple):
        return tree
    stack = [[]]
    for token in re.findall(rf'[()]|(?:{_QUOTED}|[^\s()"])+', str(tree)):
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = tuple(stack.pop())
            stack[-1].append(finished)
        else:
            is_function = len(stack) > 1 and not stack[-1]
            stack[-1].append(token if is_function else _leaf(token))
    return stack[0][0]


def _leaf(token):
    try:
        return float(token)
    except ValueError:
        coefficient, name, lag = _LEAF.fullmatch(token).groups()
    name = json.loads(name, strict=False) if name.startswith('"') else name
    return Variable(name, float(coefficient or 1), int(lag or 0))


def value(tree, columns, row):
    if isinstance(tree, float):
        return tree
    if isinstance(tree, Variable):
        return tree.coefficient * float(columns[tree.name][row - tree.lag])
    return FUNCTIONS[tree[0]][1](*[value(child, columns, row) for child in tree[1:]])


def evaluate(tree, columns):
    """The output on each row of a mapping from names to columns. Truth values are 1 and 0."""
    tree, rows = parse(tree), len(columns[next(iter(columns))])
    reach = max((node.lag for node in subtrees(tree) if isinstance(node, Variable)), default=0)
    return [value(tree, columns, row) if row >= reach else nan for row in range(rows)]


def children(tree):
    return tree[1:] if isinstance(tree, tuple) else ()


def subtrees(tree):
    tree = parse(tree)
    return [tree, *(subtree for child in children(tree) for subtree in subtrees(child))]


def depth(tree):
    return max((1 + depth(child) for child in children(parse(tree))), default=0)


def marker(tree, start, levels):
    """For trees with plain names."""

    def fragment(node, levels):
        if isinstance(node, float):
            return "#"
        if isinstance(node, Variable):
            return node.name + (f"[-{node.lag}]" if node.lag else "")
        below = [fragment(child, levels - 1) for child in node[1:] if levels > 1]
        return f"({' '.join([node[0], *below])})"

    level = [parse(tree)]
    for _ in range(start):
        level = [child for node in level for child in children(node)]
    return ", ".join(fragment(node, levels) for node in level)


def random_tree(rng, functions=FUNCTIONS, variables=("x", "y"), depth=5, numbers=True, max_lag=0):
    """The text of a tree, drawn with a `random.Random`. `numbers`: constants and coefficients."""
    if depth > 0 and rng.random() < 0.8:
        name = rng.choice(list(functions))
        arguments = [
            random_tree(rng, functions, variables, depth - 1, numbers, max_lag)
            for _ in range(FUNCTIONS[name][0])
        ]
        return f"({name} {' '.join(arguments)})"
    lag = rng.randint(0, max_lag)
    variable = rng.choice(variables) + (f"[-{lag}]" if lag else "")
    number = rng.choice([0.0, -1.0, 2.0, rng.uniform(-5, 5), rng.uniform(-5, 5)])
    return rng.choice([variable, f"{number}*{variable}", str(number)]) if numbers else variable
