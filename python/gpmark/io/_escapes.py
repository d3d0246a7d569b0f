"""Keeps a user's text as text in a spreadsheet."""

import re

RUNNABLE = r"(?s)^([=@\t\r].|[-+].*[^-+0-9.,eE ]|[-+](.*[^eE])?[-+]|[-+] *[eE])"
"""A start that a spreadsheet would run: not a number or a lone sign. Arrow reads this too."""
DISARMED = r"'\1"


def as_cell(text: str) -> str:
    return re.sub(RUNNABLE, DISARMED, text)
