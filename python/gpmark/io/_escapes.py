"""Keeps a user's text as text in a spreadsheet and in LaTeX."""

import re

RUNNABLE = r"(?s)^([=@\t\r].|[-+].*[^-+0-9.,eE ]|[-+](.*[^eE])?[-+]|[-+] *[eE])"
"""A start that a spreadsheet would run: not a number or a lone sign. Arrow reads this too."""
DISARMED = r"'\1"

LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def as_cell(text: str) -> str:
    return re.sub(RUNNABLE, DISARMED, text)
