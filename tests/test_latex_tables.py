"""A report's tables fit the columns and the pages of a two-column paper."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from small_experiments import SMALL, small

from gpmark import Grid
from gpmark.experiments import _page
from gpmark.experiments._latex import to_latex

LABELS = [
    "W" * 90,
    r"\end{tabular} $x_1$ & 5% #",
    "[a] (b c",
    "*a--b",
    "温度 θ∞ " * 5,
    "m w @+=" * 9,
]


def test_wrapping_and_splitting_lose_no_cell():
    rows = [["p", f"arm{'x' * 60}{n}", *(f"{n}00{c} (1–2)" for c in range(9))] for n in range(70)]
    text = pd.DataFrame(rows, columns=["problem", "algorithm", *"abcdefghi"])
    latex = to_latex(text, keys=["problem", "algorithm"])
    numbers = re.findall(r"& (\d+00\d) ", latex)
    assert sorted(numbers) == sorted(f"{n}00{c}" for n in range(70) for c in range(9))
    assert latex.count("(1--2)") == 630
    assert latex.count(r"\begin{tabular}") == latex.count(r"\itshape p") > 2


def test_hyphens_stay_hyphens():
    assert "a-{}-b" in to_latex(pd.DataFrame({"algorithm": ["a--b"]}))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
@pytest.mark.parametrize("is_grid", [False, True])
def test_no_box_is_overfull(is_grid, tmp_path, monkeypatch):
    monkeypatch.setattr(_page, "render", lambda plot, formats: dict.fromkeys(formats, b""))
    parents = dict(zip(LABELS, ["uniform", "lexicase"], strict=False))
    grid = Grid(SMALL, parents=parents, crossover_probability=[0.5, 0.75], max_size=[20, 30])
    algorithms = ["standard", grid] if is_grid else dict.fromkeys(LABELS, SMALL)
    problems = {LABELS[0]: "mux-3", LABELS[1]: "nguyen-7", "mux-6": "mux-6"}
    results = small(problems=problems, algorithms=algorithms, max_evaluations=1500).run(jobs=1)
    results.report(tmp_path / "r.html", all_pairs=True)
    narrow, wide = (
        [rf"\input{{r-files/{name}{end}}}" for name in ("summary", "tests", "ranks", "settings")]
        for end in ("", "-wide")
    )
    lines = [
        r"\documentclass[twocolumn,a4paper,12pt]{article}",
        r"\textwidth=452pt \columnsep=10pt \textheight=550pt",
        r"\IfFileExists{booktabs.sty}{\usepackage{booktabs}}",
        r"{\let\toprule\hline \let\midrule\hline \let\bottomrule\hline}",
        *(r"\begin{document}", *narrow, r"\onecolumn", *wide, r"\end{document}"),
    ]
    (tmp_path / "paper.tex").write_text("\n".join(lines), encoding="utf-8")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-1000:]
    assert not re.findall("Overfull.*|Missing character.*", log)
