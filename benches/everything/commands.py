"""Commands as whole processes, with their default budgets, on 20, 1,000 and 10,000 rows."""

from experiments import command, scratch
from tables import file, fit

ROWS = (20, 1000, 10_000)


def fitting(*options):
    return lambda scale: command("fit", file(ROWS[scale]), "--target", "y", *options)


def with_page(scale):
    return fitting("--max-evaluations", 1000, "--report", scratch() / "fit.html")(scale)


def of_model(name, arguments):
    return lambda scale: command(name, fit("regression", file(500)), *arguments(scale))


CASES = {
    "gpmark fit": fitting("--seed", 0),
    "gpmark fit --form": fitting("--form", "a*x0*x1 + b"),
    "gpmark fit --report": with_page,
    "gpmark predict": of_model("predict", lambda scale: [file(ROWS[scale])]),
    "gpmark export": of_model("export", lambda scale: ["--to", "c"]),
    "gpmark example": lambda scale: command("example", "braking"),
}
