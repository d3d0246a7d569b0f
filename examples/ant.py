"""An artificial ant with a simulator of your own. `problems.ant(trail=TRAIL)` is the quick way."""

import gpmark

TRAIL = """
.####.......
....#.......
....#..##.#.
....#.#...#.
....##....#.
............
..........#.
..#.##.#..#.
.#......##..
.#..........
............
.##.#.##....
"""
ROWS = TRAIL.split()
FOOD = {(x, y) for y, row in enumerate(ROWS) for x, mark in enumerate(row) if mark == "#"}


class Ant:
    def eaten(self, program):
        """Repeats the program, from the top left corner facing east, until the steps are spent."""
        self.place, self.dx, self.dy, self.steps, self.food = (0, 0), 1, 0, 200, set(FOOD)
        while self.steps > 0:
            program()
        return len(FOOD) - len(self.food)

    def ahead(self):
        return (self.place[0] + self.dx) % len(ROWS), (self.place[1] + self.dy) % len(ROWS)

    def move(self):
        self.place, self.steps = self.ahead(), self.steps - 1
        if self.steps >= 0:
            self.food.discard(self.place)

    def left(self):
        self.dx, self.dy, self.steps = self.dy, -self.dx, self.steps - 1

    def right(self):
        self.dx, self.dy, self.steps = -self.dy, self.dx, self.steps - 1

    def if_food_ahead(self, then, otherwise):
        return then() if self.ahead() in self.food else otherwise()


ant = Ant()
sequences = {"prog2": (gpmark.progn, 2), "prog3": (gpmark.progn, 3)}
sensor = gpmark.Primitive(ant.if_food_ahead, lazy=True)
problem = gpmark.problems.custom(
    lambda programs: [ant.eaten(program) for program in programs],
    functions=[sensor, sequences, ant.move, ant.left, ant.right],
    compiled=True,
    target=len(FOOD),
)
algorithm = gpmark.DensityFitness(max_size=30, mutation_probability=0.2)
result = gpmark.evolve(problem, algorithm, seed=1, max_evaluations=20_000)
print(f"ate {result.fitness:.0f} of {len(FOOD)}: {result.best}")
print("The built-in Santa Fe trail:", gpmark.evolve("ant", seed=1, max_evaluations=200_000))
