import shutil
import subprocess

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from gpmark import Node, Tree
from gpmark.experiments import _latex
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


NAMES = ["θ", "θ1", "Δt", "ω₀²", "T (°C)", "µg/m³", "température", "ẋ", "v\u0304", "Größe", "łą"]
NAMES += ["温度", "湿度", "скорость", "😀", "a\0b", "ά", "\u0301", "°", "[x]", "*", "x±1", "²³", ""]
NAMES += ["\N{KELVIN SIGN}", "\N{OHM SIGN}"]


def latex_of(name, **options):
    return to_latex(Tree.from_nodes([Node("variable", name, 1.0, 0, 0)]), **options)


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("θ", r"\theta"),
        ("θ1", r"\theta_{1}"),
        ("Δt", r"{\Delta}\text{t}"),
        ("é", r"\text{\'{e}}"),
        ("e\u0301", r"\text{\'{e}}"),
        ("温", r"\text{{[U+6E29]}}"),
    ],
)
def test_latex_spells_out_letters_beyond_ascii(name, latex):
    assert latex_of(name) == latex


def test_latex_is_ascii_and_keeps_names_distinct():
    written = {latex_of(name) for name in NAMES}
    assert len(written) == len(NAMES)
    assert "".join([*written, _latex.to_latex(pd.DataFrame({"name": NAMES}))]).isascii()
    assert latex_of("温度", unicode=True) == r"\text{温度}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
def test_pdflatex_sets_any_name_in_a_formula_and_in_a_table(tmp_path):
    letters = [chr(code) for code in (*range(0x400), *range(0x2000, 0x2270))]
    names = NAMES + ["".join(letters[at : at + 8]) for at in range(0, len(letters), 8)]
    lines = [
        r"\documentclass{article}\usepackage{amsmath}",
        r"\let\toprule\hline \let\midrule\hline \let\bottomrule\hline",
        r"\begin{document}",
        *(rf"$2 \cdot {latex_of(name)}$\par" for name in names),
        _latex.to_latex(pd.DataFrame({"θ": names})),
        r"\end{document}",
    ]
    (tmp_path / "names.tex").write_text("\n".join(lines), encoding="utf-8")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-draftmode", "names.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    log = (tmp_path / "names.log").read_text(errors="replace")
    assert done.returncode == 0 and "Missing character" not in log, log[-1000:]
