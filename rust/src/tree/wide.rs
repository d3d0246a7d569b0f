//! Functions of more arguments than a cell has children.
//!
//! Their arguments are split in three, and a part of two or more hangs under a *bundle*: a cell
//! that is no node, and adds nothing to a size or a depth. So a change to one of n arguments costs
//! log n cells, and runs without such functions pay nothing.

use super::{Cell, Forest, Id, Kind};

impl Cell {
    /// Whether it only holds some of a function's arguments. No constant has children.
    #[inline]
    pub fn is_bundle(&self) -> bool {
        self.size > 1 && self.kind == Kind::Constant
    }
}

impl Forest {
    /// A function of any number of arguments.
    #[inline]
    pub fn join_all(&mut self, function: Kind, arguments: &[Id]) -> Id {
        let children = match *arguments {
            [a] => [a, Self::NOTHING, Self::NOTHING],
            [a, b] => [a, b, Self::NOTHING],
            [a, b, c] => [a, b, c],
            _ => self.split(arguments),
        };
        self.join(function, children)
    }

    /// A function of what `argument` makes for each place in turn, unless that gives up.
    #[inline(always)]
    pub fn join_each(
        &mut self,
        function: Kind,
        mut argument: impl FnMut(&mut Self, usize) -> Option<Id>,
    ) -> Option<Id> {
        let (arity, mut children) = (function.arity(), [Self::NOTHING; Self::BRANCHES]);
        if arity > Self::BRANCHES {
            let arguments: Option<Vec<Id>> =
                (0..arity).map(|place| argument(self, place)).collect();
            return Some(self.join_all(function, &arguments?));
        }
        for (place, child) in children[..arity].iter_mut().enumerate() {
            *child = argument(self, place)?;
        }
        Some(self.join(function, children))
    }

    /// What each child of a cell stands for, given something for each argument under that cell.
    pub fn parts<T>(arguments: &[T]) -> std::slice::Chunks<'_, T> {
        arguments.chunks(arguments.len().div_ceil(Self::BRANCHES))
    }

    fn split(&mut self, arguments: &[Id]) -> [Id; Self::BRANCHES] {
        let mut parts = Self::parts(arguments);
        std::array::from_fn(|_| match parts.next() {
            None => Self::NOTHING,
            Some(&[one]) => one,
            Some(part) => {
                let children = self.split(part);
                self.bundle(children)
            }
        })
    }

    fn bundle(&mut self, children: [Id; Self::BRANCHES]) -> Id {
        let id = self.join(Kind::Constant, children);
        let cell = &mut self.cells[id as usize];
        (cell.size, cell.functions, cell.levels) =
            (cell.size - 1, cell.functions - 1, cell.levels - 1);
        self.has_bundles = true;
        id
    }

    /// A copy of a function's cell or a bundle, with `child` on one branch.
    pub fn with_child(&mut self, id: Id, branch: usize, child: Id) -> Id {
        let Cell { kind, mut children, .. } = self[id];
        children[branch] = child;
        if self[id].is_bundle() { self.bundle(children) } else { self.join(kind, children) }
    }

    /// One of a function's arguments.
    #[inline]
    pub fn argument(&self, mut id: Id, mut place: usize) -> Id {
        let mut count = self[id].kind.arity();
        while count > Self::BRANCHES {
            let part = count.div_ceil(Self::BRANCHES);
            let branch = place / part;
            (id, place, count) =
                (self[id].children[branch], place % part, part.min(count - branch * part));
            if count == 1 {
                return id;
            }
        }
        self[id].children[place]
    }

    /// A node's arguments, however many they are.
    #[inline]
    pub fn arguments(
        &self,
        id: Id,
    ) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone {
        (0..self[id].kind.arity()).map(move |place| self.argument(id, place))
    }
}
