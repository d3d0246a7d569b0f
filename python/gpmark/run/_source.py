"""The name and the source of a user's function."""

import ast
import inspect
import os
import sys
from functools import partial
from types import CodeType
from typing import Any


def is_users_own(module_name: str | None) -> bool:
    """Whether a module is neither gpmark, nor part of Python, nor an installed library."""
    package = (module_name or "").partition(".")[0]
    file = getattr(sys.modules.get(module_name or ""), "__file__", None) or ""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))
    return not (package == "gpmark" or package in sys.stdlib_module_names or is_installed)


def name_and_source(hook: Any) -> tuple[str, str | None]:
    """The source is in a form that no comment, layout or version of Python changes.

    It is None if Python has not kept it. A library's function has its name for its source.
    """
    while isinstance(hook := inspect.unwrap(hook), partial):
        hook = hook.func
    name = str(getattr(hook, "__name__", type(hook).__name__))
    function = hook if inspect.isroutine(hook) else inspect.unwrap(type(hook).__call__)
    if not hasattr(function, "__code__") or not is_users_own(function.__module__):
        return name, name
    if (definition := _definition(function.__code__)) is None:
        return name, None
    is_def = isinstance(definition, ast.FunctionDef)
    body = definition.body if is_def else [ast.Return(definition.body)]
    has_docstring = is_def and ast.get_docstring(definition) is not None
    return name, repr(_syntax([definition.args, *body[has_docstring:]]))


def _definition(code: CodeType) -> Any:
    try:
        module = ast.parse("".join(inspect.findsource(code)[0]), code.co_filename)
    except (OSError, SyntaxError):
        return None
    found = [
        node
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
    ]
    if len(found) > 1:
        # Of several lambdas on a line, it is the innermost whose body holds all of the code.
        starts = [(line, start) for line, _, start, end in code.co_positions() if end]
        found = [node for node in found if starts and all(_holds(node, at) for at in starts)]
    return found[-1] if found else None


def _holds(function: Any, place: tuple[Any, Any]) -> bool:
    body = function.body
    return bool((body.lineno, body.col_offset) <= place < (body.end_lineno, body.end_col_offset))


def _syntax(node: object) -> object:
    """Unlike `ast.dump`, it leaves out the empty fields, which each version of Python adds to."""
    if isinstance(node, ast.JoinedStr):
        # Python 3.12.1 puts empty strings among the parts of an f-string.
        return [_syntax(part) for part in node.values if getattr(part, "value", None) != ""]
    if isinstance(node, ast.AST):
        parts = [(name, part) for name, part in ast.iter_fields(node) if part not in (None, [])]
        return type(node).__name__, [(name, _syntax(part)) for name, part in parts]
    return list(map(_syntax, node)) if isinstance(node, list) else node
