"""Exact recovery of physics formulas from 1,000 noise-free rows, beside pyoperon on one core.

The file has the columns name, formula and ranges (`variable:low:high`, separated by spaces).
A formula is recovered if its difference from the true one, or its ratio to it, simplifies to a
constant. Both libraries' formulas are rounded and simplified by the same code.
"""

import argparse
import signal
import time
from pathlib import Path

import numpy as np
import sympy
from cases import law_rows, read_laws
from regression_peer import operon
from timing import row

import gpmark

SIMPLIFY_SECONDS = 5


def gpmark_formula(X: np.ndarray, y: np.ndarray, seconds: int, seed: int) -> str:
    return gpmark.SymbolicRegressor(max_time=seconds, random_state=seed).fit(X, y).formula_


def operon_formula(X: np.ndarray, y: np.ndarray, seconds: int, seed: int) -> str:
    """The inputs are moderate as they are, and centring them would hide the formula."""
    model = operon(seconds, seed).fit(X, y / y.std())
    text = model.get_model_string(model.model_, 12, [f"x{index}" for index in range(X.shape[1])])
    return f"{float(y.std())!r} * ({text.replace('^', '**')})"


def rounded(formula: sympy.Expr) -> sympy.Expr:
    """Three significant digits, and 0 for what is negligible."""
    # `evalf` alone leaves a π in a function's argument as it is.
    formula = formula.subs(sympy.pi, sympy.pi.evalf()).evalf()
    numbers = formula.atoms(sympy.Float)
    return formula.xreplace(
        {x: sympy.Rational(f"{float(x):.3g}") if abs(x) > 1e-4 else 0 for x in numbers}
    )


def is_recovered(
    found: sympy.Expr, truth: sympy.Expr, symbols: list[sympy.Symbol], X: np.ndarray
) -> bool:
    values = [sympy.lambdify(symbols, formula)(*X.T) for formula in (found, truth)]
    if not np.std(values[0] - values[1]) < 1e-2 * np.std(values[1]):
        return False

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, SIMPLIFY_SECONDS)
    try:
        for form in (sympy.expand, sympy.factor_terms):
            ours, true = (rounded(form(formula)) for formula in (found, truth))
            if ours.free_symbols and not all(
                sympy.simplify(gap).free_symbols for gap in (ours / true, ours - true)
            ):
                return True
    except TimeoutError:
        pass
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return False


def main() -> None:
    libraries = {"gpmark": gpmark_formula, "pyoperon": operon_formula}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--only", choices=libraries)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take only every nth formula")
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args()
    np.seterr(all="ignore")
    entries = read_laws(options.file)[options.first :: options.every]
    recovered = dict.fromkeys([options.only] if options.only else libraries, 0)
    for entry in entries:
        truth, symbols, X = law_rows(entry, options.seed)
        y, cells = sympy.lambdify(symbols, truth)(*X.T), []
        for library in recovered:
            start = time.process_time()
            text = libraries[library](X, y, options.seconds, options.seed)
            seconds = time.process_time() - start
            success = is_recovered(
                sympy.sympify(text, {x.name: x for x in symbols}), truth, symbols, X
            )
            recovered[library] += success
            cells.append(f"{library} {'yes' if success else 'no'} ({seconds:.1f} s) {text[:100]}")
        row([entry["name"], *cells])
    print(f"Recovered of {len(entries)}:", recovered)


if __name__ == "__main__":
    main()
