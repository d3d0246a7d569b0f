//! The artificial ant (Koza 1992), which follows a broken trail of food on a torus.

use std::hint::select_unpredictable;

use super::{World, function, mark, terminal};
use crate::error::{invalid, require};
use crate::problem::Primitives;
use crate::{Forest, Id, Kind, Result};

/// Christopher Langton's Santa Fe trail of 89 pieces, as Koza (1992) made it known.
pub const SANTA_FE: &str = "
    S###............................
    ...#............................
    ...#.....................###....
    ...#....................#....#..
    ...#....................#....#..
    ...####.#####........##.........
    ............#................#..
    ............#.......#...........
    ............#.......#........#..
    ............#.......#...........
    ....................#...........
    ............#................#..
    ............#...................
    ............#.......#.....###...
    ............#.......#..#........
    .................#..............
    ................................
    ............#...........#.......
    ............#...#..........#....
    ............#...#...............
    ............#...#...............
    ............#...#.........#.....
    ............#..........#........
    ............#...................
    ...##..#####....#...............
    .#..............#...............
    .#..............#...............
    .#......#######.................
    .#.....#........................
    .......#........................
    ..####..........................
    ................................
";

const MOST_SQUARES: usize = 1 << 20;
/// How many ants walk side by side, so that none waits for its own last step.
const TOGETHER: usize = 8;
/// The actions, each as the quarter turns to the right that it makes.
const MOVE: u32 = 0;
const RIGHT: u32 = 1;
const LEFT: u32 = 3;

/// A pose is four times a square, plus the quarter turns to the right from east.
pub struct Ant {
    primitives: Primitives,
    steps: u32,
    start: u32,
    /// For each pose, the pose after a move.
    ahead: Vec<u32>,
    has_food: Vec<u8>,
    /// The squares with food, row by row.
    pieces: Vec<usize>,
}

impl Ant {
    /// In `trail`, `#` is food, `.` is bare, and `S` is the start, if not the top left corner.
    pub fn new(trail: &str, steps: u32) -> Result<Self> {
        let rows: Vec<&str> = trail.trim().lines().map(str::trim).collect();
        let (height, width) = (rows.len(), rows.first().map_or(0, |row| row.len()));
        for (row, number) in rows.iter().zip(1..) {
            if let Some(other) = row.chars().find(|&letter| !"#.S".contains(letter)) {
                return Err(invalid!(
                    "row {number} of the trail has {other:?}; use only #, . and S"
                ));
            }
            require!(
                row.len() == width,
                "row {number} of the trail has {} squares, and the first has {width}",
                row.len()
            );
        }
        let squares = rows.concat().into_bytes();
        require!(squares.len() <= MOST_SQUARES, "a trail has at most {MOST_SQUARES} squares");
        let with =
            |letter| (0..squares.len()).filter(|&at| squares[at] == letter).collect::<Vec<_>>();
        let (pieces, starts) = (with(b'#'), with(b'S'));
        let start = starts.first().copied().unwrap_or(0);
        require!(!pieces.is_empty(), "the trail has no food, which is written #");
        require!(starts.len() <= 1, "the trail has {} starts, which are written S", starts.len());
        require!(squares[start] != b'#', "the trail has food at the start; put an S elsewhere");
        let ahead = |pose: usize| {
            let (down, across) = [(0, 1), (1, 0), (0, width - 1), (height - 1, 0)][pose % 4];
            let (row, column) = ((pose / 4 / width + down) % height, (pose / 4 + across) % width);
            (4 * (row * width + column) + pose % 4) as u32
        };
        let functions =
            vec![function("if_food_ahead", 2), function("prog2", 2), function("prog3", 3)];
        let terminals = ["move", "left", "right"].map(terminal).into();
        Ok(Self {
            primitives: Primitives::new(functions, terminals, Vec::new(), None)?,
            steps,
            start: 4 * start as u32,
            ahead: (0..4 * squares.len()).map(ahead).collect(),
            has_food: squares.iter().map(|&square| (square == b'#').into()).collect(),
            pieces,
        })
    }

    /// Appends a program to `machine` as a finite automaton, and returns its first state.
    ///
    /// Sensing takes no step, so all that the ant senses between two actions is one bit. A state
    /// is thus a pair of transitions, for no food and for food, and there is one after each leaf.
    /// A transition is four times the next state plus the action.
    fn compile(
        &self,
        forest: &Forest,
        root: Id,
        machine: &mut Vec<u32>,
        pending: &mut Vec<(Id, u32, [u32; 2])>,
    ) -> u32 {
        let (sensor, first) = (self.primitives.functions[0], machine.len() as u32);
        let [left, right]: [Kind; 2] = [1, 2].map(|index| self.primitives.terminals[index]);
        // A node's state is by its place in prefix order.
        let entry = |mut id: Id, mut state: u32, sees_food: bool| loop {
            let cell = &forest[id];
            if cell.size == 1 {
                let turn = select_unpredictable(cell.kind == right, RIGHT, MOVE);
                return 4 * state + select_unpredictable(cell.kind == left, LEFT, turn);
            }
            let ([a, b, _], is_second) = (cell.children, (cell.kind == sensor) & !sees_food);
            state += 2 + select_unpredictable(is_second, 2 * forest[a].size, 0);
            id = select_unpredictable(is_second, b, a);
        };
        let entries = |id, state| [entry(id, state, false), entry(id, state, true)];
        // The program starts again when it ends.
        let again = entries(root, first);
        machine.resize(machine.len() + 2 * forest[root].size as usize, 0);
        pending.push((root, first, again));
        while let Some((id, state, mut next)) = pending.pop() {
            machine[state as usize..][..2].copy_from_slice(&next);
            let (cell, mut end) = (&forest[id], state + 2 * forest[id].size);
            for place in (0..cell.kind.arity()).rev() {
                let child = cell.children[place];
                end -= 2 * forest[child].size;
                pending.push((child, end, next));
                if place > 0 && cell.kind != sensor {
                    next = entries(child, end);
                }
            }
        }
        first
    }
}

impl World for Ant {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn goals(&self) -> usize {
        self.pieces.len()
    }

    fn nanoseconds(&self) -> usize {
        2 * self.steps as usize + self.has_food.len() / 16
    }

    fn run(&self, forest: &Forest, roots: &[Id], mut reached: std::slice::ChunksMut<u64>) {
        let (mut machine, mut pending, mut food) = (Vec::new(), Vec::new(), Vec::new());
        let (squares, ahead_of) = (self.has_food.len(), &self.ahead[..]);
        for roots in roots.chunks(TOGETHER) {
            machine.clear();
            food.clear();
            // Each ant's state, its pose, and where its own copy of the food begins.
            let mut ants = [(0, self.start, 0); TOGETHER];
            for (ant, &root) in ants.iter_mut().zip(roots) {
                (ant.0, ant.2) =
                    (self.compile(forest, root, &mut machine, &mut pending), food.len() as u32);
                food.extend_from_slice(&self.has_food);
            }
            let (machine, food) = (&machine[..], &mut food[..]);
            for _ in 0..self.steps {
                for (state, pose, first) in &mut ants[..roots.len()] {
                    let ahead = ahead_of[*pose as usize];
                    let square = &mut food[(*first + ahead / 4) as usize];
                    let transition = machine[(*state + u32::from(*square)) as usize];
                    let is_move = transition % 4 == MOVE;
                    let turned = *pose & !3 | pose.wrapping_add(transition) & 3;
                    *square &= u8::from(!is_move);
                    (*state, *pose) =
                        (transition / 4, select_unpredictable(is_move, ahead, turned));
                }
            }
            for (left, reached) in food.chunks(squares).zip(&mut reached) {
                for (goal, &square) in self.pieces.iter().enumerate() {
                    mark(reached, goal, left[square] == 0);
                }
            }
        }
    }
}
