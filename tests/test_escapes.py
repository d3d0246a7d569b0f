import pyarrow as pa
import pyarrow.compute as pc

from gpmark.formulas import to_latex
from gpmark.io._escapes import DISARMED, RUNNABLE, as_cell


def test_only_what_a_spreadsheet_would_run_is_disarmed():
    runnable = ["=1+1", "=\nA1", "@a", "\t=1", "-A1", "-E1", "-1+1", "+cmd|' /c'!A0"]
    harmless = ["", "-", "=", "-5", "+1.5e-3", "-1,5", "a=b"]
    cells, expected = runnable + harmless, [f"'{cell}" for cell in runnable] + harmless
    assert list(map(as_cell, cells)) == expected
    assert pc.replace_substring_regex(pa.array(cells), RUNNABLE, DISARMED).to_pylist() == expected


def test_a_bar_in_a_name_stays_a_bar_in_latex():
    assert to_latex('"a|b"') == r"\text{a\textbar{}b}"
