"""How often a fit shows a closed form for the c of c*x, when c has one and when it is arbitrary.

python benches/closed_forms.py [FITS]
"""

import sys

import numpy as np

from gpmark import SymbolicRegressor, Tree
from gpmark._core import closed_form

KNOWN = ["1/3", "2/3", "pi", "2*pi", "4*pi/3", "1/(4*pi)", "1/sqrt(2*pi)", "sqrt(2)", "exp(1)"]
ROWS = 100


def shows_form(constant: float, noise: float, rng: np.random.Generator) -> bool:
    x = rng.uniform(1, 3, ROWS)
    y = constant * (x + 2 * noise * rng.normal(size=ROWS))
    model = SymbolicRegressor(
        functions="+ *", max_size=3, loss="squared", max_evaluations=20, random_state=0, n_jobs=1
    )
    tree = model.fit(x[:, None], y).tree_
    return any(closed_form(tree, node.number) for node in tree.nodes)


def main(fits: int) -> None:
    rng = np.random.default_rng(0)
    known = [Tree.from_infix(text).nodes[0].number for text in KNOWN]
    print("noise  recognised  false matches")
    for noise in (0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2):
        found = np.mean([shows_form(one, noise, rng) for one in rng.choice(known, fits // 5)])
        false = sum(shows_form(one, noise, rng) for one in 10 ** rng.uniform(-1, 1, fits))
        print(f"{noise:<6g} {found:>10.0%}  {false} of {fits}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
