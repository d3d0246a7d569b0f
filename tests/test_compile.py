"""Trees as callables."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import reference

import gpmark
from gpmark import Primitive, Tree, problems, progn


def test_built_in_functions_give_the_bits_of_evaluate(rng):
    rows = {"x": [0.0, -1.5, 2.0, np.nan, np.inf, 1e-3], "y": [0.0, 0.3, 2.0, 1.0, -7.0, 1e9]}
    trees = [Tree.parse(reference.random_tree(rng)) for _ in range(1500)]
    found = [list(map(tree.compile("x y"), rows["x"], rows["y"])) for tree in trees]
    np.testing.assert_array_equal(np.array(found, float), gpmark.evaluate(trees, rows))


def test_variables_are_the_trees_own_or_as_given():
    tree = Tree.parse('(- "flow rate" x)')
    assert tree.compile().variables == ("flow rate", "x") and tree.compile()(5, 3) == 2
    assert tree.compile(["x", "unused", "flow rate"])(5, None, np.float32(3)) == -2
    assert problems.multiplexer(3).compile("(if a0 d1 (not d0))")(False, False, False) is True


def test_your_functions_get_any_objects_and_any_number_of_them():
    functions = {"join": (lambda *parts: "".join(parts), 5), "hill": "a/(1 + a)", "size": len}
    tree = Tree.parse("(hill (size (join a b a b a)))", opaque=True)
    assert tree.compile(functions=functions)("x", "yzw") == 0.9


def test_a_name_is_never_code():
    name = "__import__('os').abort()"
    assert Tree.parse(f'(+ "{name}" 1)').compile()(2) == 3


def test_lazy_functions_if_and_progn_run_only_what_they_should_and_in_order():
    log = []
    functions = {
        "twice": Primitive(lambda body: (body(), body())[1], lazy=True),
        "second": Primitive(lambda _, body: body(), lazy=True),
        "say": lambda value: log.append(value) or value,
        "tick": lambda: log.append("tick") or 0,
        "do": (progn, 3),
    }
    text = "(do (twice (say x)) (second tick (twice tick)) (if (say 0) (say 1) (second x (say 2))))"
    assert Tree.parse(text, opaque=True).compile(functions=functions)(7) == 2
    assert log == [7, 7, "tick", "tick", 0, 2]


def test_a_branch_keeps_the_values_of_its_own_call():
    later = {"later": Primitive(lambda body: body, lazy=True)}
    program = Tree.parse("(later (+ x 1))", opaque=True).compile(functions=later)
    first, second = program(1), program(10)
    assert (first(), second()) == (2, 11)
    with pytest.raises(TypeError, match="with no arguments"):
        first(3)


class Counter:
    def __init__(self):
        self.count = 0
        functions = [self.up, Primitive(self.twice, lazy=True), {"do": (progn, 2)}]
        self.problem = problems.custom(self.misses, functions=functions, compiled=True)

    def up(self):
        self.count += 1

    def twice(self, body):
        body(), body()

    def miss(self, program):
        self.count = 0
        program()
        return -abs(self.count - 37)

    def misses(self, programs):
        return list(map(self.miss, programs))


OPTIONS = {"seed": 1, "max_generations": 3}


def test_workers_compile_against_their_own_copy_of_a_simulator():
    problem = Counter().problem
    alone = gpmark.evolve(problem, **OPTIONS)
    with ProcessPoolExecutor(1) as executor:
        assert gpmark.evolve(problem, executor=executor, **OPTIONS).population == alone.population
    assert alone.fitness == 0


def test_ask_gives_trees_that_the_problem_compiles():
    counter = Counter()
    told = problems.custom(None, functions=counter.problem.functions, compiled=True)
    run = gpmark.Run(told, **OPTIONS)
    while not run.done:
        run.tell(counter.misses(map(told.compile, run.ask())))
    assert run.population == gpmark.evolve(counter.problem, **OPTIONS).population


def test_programs_and_their_problem_pickle_and_are_collected():
    counter = Counter()
    program = counter.problem.compile("(twice (do up up))")
    assert program == counter.problem.compile(program.tree) and "(do up up)" in repr(program)
    other, same = pickle.loads(pickle.dumps((counter, program)))
    same()
    assert (other.count, counter.count) == (4, 0)
    assert copy.deepcopy(Tree.parse("(- a b)").compile("b a"))(1, 5) == 4
    counter.program, alive = program, weakref.ref(counter)
    del counter, program
    gc.collect()
    assert alive() is None


def test_an_exception_in_a_primitive_keeps_the_run_so_far():
    calls = iter(range(50_000))
    problem = problems.custom(
        lambda programs: [program() for program in programs],
        functions=["+", {"next": lambda: 1 / (20_000 - next(calls))}],
        compiled=True,
    )
    with pytest.raises(ZeroDivisionError) as caught:
        gpmark.evolve(problem, seed=1)
    assert caught.value.result.evaluations >= 500


def compiled(text, *arguments, **options):
    return Tree.parse(text, opaque=True).compile(*arguments, **options)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: compiled("(f x)"), "f of 1 argument.* has no meaning"),
        (lambda: compiled("(f x)", functions={"f": (max, 2)}), "f of 1 argument"),
        (lambda: compiled("x[-1]"), "needs earlier rows"),
        (lambda: compiled("(+ x y)", "x"), "y is not among the variables"),
        (lambda: compiled("x", "x x"), "used twice"),
        (lambda: compiled("x", [1]), "must be names"),
        (lambda: compiled("(+ x y)")(1), r"takes 2 value.*'x', 'y'"),
        (lambda: compiled("x")(1, x=2), "not by name"),
        (lambda: compiled("(+ x 1)")(np.ones(3)), "for arrays use gpmark.evaluate"),
        (lambda: compiled("(sin " * 301 + "x" + ")" * 301), "at most 300 deep"),
        (lambda: compiled("x", functions={"f": Primitive("a", lazy=True)}), "Python callable"),
        (lambda: problems.parity().compile(3), "a Tree or its text"),
        (lambda: problems.custom(len, functions={"f": 1}, compiled=True), "need a callable"),
        (lambda: problems.custom(len, X=np.eye(2), compiled=True), "no trees to compile"),
        (lambda: gpmark.evaluate(["x0"], np.eye(2), functions={"f": lambda: 1}), "no arguments"),
    ],
)
def test_bad_input(act, message):
    with pytest.raises((ValueError, TypeError), match=message):
        act()
