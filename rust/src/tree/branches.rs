//! Several trees under one root: `(outputs a b)`, or `(program main body0 body1)`, whose branches
//! call the bodies as `adf0` and `adf1`, which read their arguments as `arg0`, `arg1` and so on.

use std::sync::LazyLock;

use super::{Distinct, Forest, Id, Kind, MAX_NODES, Name, Node, Tree};
use crate::error::require;
use crate::eval::{Operand, Word};
use crate::{Function, Result};

/// The most defined functions, and the most arguments of each.
pub const MAX_DEFINED: usize = 16;
/// The most nodes that inlining a tree from outside may read.
const MOST_READ: u64 = 50 * MAX_NODES as u64;

struct Names {
    outputs: Name,
    program: Name,
    calls: [Name; MAX_DEFINED],
    arguments: [Name; MAX_DEFINED],
}

static NAMES: LazyLock<Names> = LazyLock::new(|| {
    let numbered = |prefix| std::array::from_fn(|index| format!("{prefix}{index}").into());
    let (outputs, program) = ("outputs".into(), "program".into());
    Names { outputs, program, calls: numbered("adf"), arguments: numbered("arg") }
});

/// What a node's name makes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Outputs,
    Program,
    Call(usize),
    Argument(usize),
}

impl Role {
    pub fn kind(self, arity: usize) -> Kind {
        let name = match self {
            Self::Outputs => NAMES.outputs,
            Self::Program => NAMES.program,
            Self::Call(index) => NAMES.calls[index],
            Self::Argument(index) => NAMES.arguments[index],
        };
        match arity {
            0 => Kind::Variable { name, lag: 0 },
            _ => Kind::Opaque { name, arity: arity as u16 },
        }
    }
}

impl Kind {
    #[inline]
    pub fn is_outputs(self) -> bool {
        matches!(self, Self::Opaque { name, .. } if name == NAMES.outputs)
    }

    pub fn role(self) -> Option<Role> {
        let among = |names: &[Name], name| names.iter().position(|&own| own == name);
        match self {
            Self::Opaque { name, .. } if name == NAMES.outputs => Some(Role::Outputs),
            Self::Opaque { name, .. } if name == NAMES.program => Some(Role::Program),
            Self::Opaque { name, .. } => among(&NAMES.calls, name).map(Role::Call),
            Self::Variable { name, lag: 0 } => (among(&NAMES.arguments, name).map(Role::Argument))
                .or_else(|| among(&NAMES.calls, name).map(Role::Call)),
            _ => None,
        }
    }
}

/// Fails unless the defined function `caller` may call `callee`.
pub fn require_earlier(caller: usize, callee: usize) -> Result<()> {
    require!(callee != caller, "the definition of adf{caller} is recursive: it calls itself");
    require!(
        callee < caller,
        "adf{caller} calls adf{callee}, but a definition may call only those before it, so that \
         none is recursive"
    );
    Ok(())
}

impl Tree {
    pub fn is_program(&self) -> bool {
        self.nodes[0].kind.role() == Some(Role::Program)
    }

    /// Fails unless every call of a program has a body and the arguments for it, and ends.
    pub fn check_calls(&self) -> Result<()> {
        let branches = self.children();
        let roles = |branch: &Self| -> Vec<_> {
            branch.nodes.iter().filter_map(|node| Some((node.kind.role()?, node.kind))).collect()
        };
        let roles: Vec<_> = branches.iter().map(roles).collect();
        let reads = |&(role, _): &_| if let Role::Argument(index) = role { index + 1 } else { 0 };
        let arities: Vec<_> = roles[1..].iter().map(|body| body.iter().map(reads).max()).collect();
        for (branch, roles) in roles.iter().enumerate() {
            for &(role, call) in roles {
                let Role::Call(callee) = role else { continue };
                require!(callee < arities.len(), "{call} is called, but has no definition");
                branch.checked_sub(1).map_or(Ok(()), |caller| require_earlier(caller, callee))?;
                let (needed, given) = (arities[callee].unwrap_or(0), call.arity());
                require!(needed <= given, "{call} reads {needed} argument(s), and gets {given}");
            }
        }
        Ok(())
    }

    /// Adds it to `made` without its defined functions, if it has any.
    pub fn inline_into(&self, made: &mut Distinct) -> Result<Id> {
        let (forest, root) = self.planted();
        if !self.is_program() {
            return Ok(forest.fold(root, |node, arguments| made.add(node, arguments)));
        }
        self.check_calls()?;
        let program = Program::at(&forest, root);
        require!(program.reads() <= MOST_READ, "its calls are nested too deeply to inline");
        Ok(program.inline(made))
    }

    /// With each call replaced by its function's body.
    pub fn inlined(&self) -> Result<Self> {
        let mut made = Distinct::default();
        let root = self.inline_into(&mut made)?;
        inlined_tree(&made.forest, root)
    }
}

pub fn inlined_tree(forest: &Forest, root: Id) -> Result<Tree> {
    let fits = forest[root].size as usize <= MAX_NODES;
    require!(fits, "without its defined functions the tree would exceed {MAX_NODES} nodes");
    Ok(forest.tree(root))
}

/// A tree with defined functions, whose calls have been [checked](Tree::check_calls).
pub struct Program<'a> {
    forest: &'a Forest,
    main: Id,
    bodies: Vec<Id>,
}

impl<'a> Program<'a> {
    /// The most arguments whose truth table fits a word.
    pub const MOST_TABULATED: usize = 6;

    pub fn at(forest: &'a Forest, root: Id) -> Self {
        let bodies = forest.arguments(root).skip(1).collect();
        Self { forest, main: forest.argument(root, 0), bodies }
    }

    /// How many nodes are read, at most, in inlining it.
    pub fn reads(&self) -> u64 {
        let mut costs: Vec<u64> = Vec::new();
        for &branch in self.bodies.iter().chain([&self.main]) {
            costs.push(self.forest.fold(branch, |node, below: &[u64]| {
                let own =
                    if let Some(Role::Call(index)) = node.kind.role() { costs[index] } else { 1 };
                below.iter().fold(own, |sum, &cost| sum.saturating_add(cost))
            }));
        }
        costs[self.bodies.len()]
    }

    pub fn inline(&self, made: &mut Distinct) -> Id {
        self.expand(self.main, None, made)
    }

    /// A branch with `given` in the place of its arguments. The main one has none.
    fn expand(&self, branch: Id, given: Option<&[Id]>, made: &mut Distinct) -> Id {
        self.forest.fold(branch, |node, arguments| {
            let id = match (node.kind.role(), given) {
                (Some(Role::Call(index)), _) => {
                    self.expand(self.bodies[index], Some(arguments), made)
                }
                (Some(Role::Argument(index)), Some(given)) => given[index],
                _ => return made.add(node, arguments),
            };
            if node.number == 1.0 {
                return id;
            }
            let coefficient = made.add(Node::constant(node.number), &[]);
            made.add(Function::Mul.into(), &[coefficient, id])
        })
    }

    /// As [`inline`](Self::inline), for bodies of built-in Boolean functions that read only their
    /// arguments. A call becomes a few `if`s, however large its body is and whatever that calls.
    pub fn inline_truths(&self, made: &mut Distinct) -> Id {
        let mut truths: Vec<u64> = Vec::with_capacity(self.bodies.len());
        for &body in &self.bodies {
            truths.push(self.forest.fold(body, |node, words| {
                match (node.kind, node.kind.role()) {
                    (_, Some(Role::Argument(place))) => !(u64::MAX / ((1 << (1 << place)) + 1)),
                    (_, Some(Role::Call(index))) => {
                        let mut pick = |by: u64, yes, no: u64| no ^ (by & (no ^ yes));
                        decided(truths[index], words, [0, u64::MAX], &mut pick)
                    }
                    (Kind::Function(function), _) => {
                        let operand = |at: usize| Operand {
                            values: &words[at.min(words.len() - 1)..],
                            scale: u64::MAX,
                        };
                        let mut out = [0];
                        u64::apply(function, &[0, 1, 2].map(operand), &mut out);
                        out[0]
                    }
                    _ => u64::from_number(node.number),
                }
            }));
        }
        let constants = [0.0, 1.0].map(|value| made.add(Node::constant(value), &[]));
        self.forest.fold(self.main, |node, arguments| match node.kind.role() {
            Some(Role::Call(index)) => {
                decided(truths[index], arguments, constants, &mut |by, yes, no| {
                    if [no, yes] == constants {
                        by
                    } else {
                        made.add(Function::If.into(), &[by, yes, no])
                    }
                })
            }
            _ => made.add(node, arguments),
        })
    }
}

/// Shannon's expansion of a truth table, in which argument i is bit i of a case's number.
fn decided<T: Copy + PartialEq>(
    truth: u64,
    arguments: &[T],
    constants: [T; 2],
    pick: &mut impl FnMut(T, T, T) -> T,
) -> T {
    let Some((&last, others)) = arguments.split_last() else {
        return constants[truth as usize & 1];
    };
    let halves = [truth >> (1 << others.len()), truth];
    let [yes, no] = halves.map(|half| decided(half, others, constants, pick));
    if yes == no { yes } else { pick(last, yes, no) }
}
