//! Strongly typed GP (Montana 1995): which functions and terminals may stand at each place.
//!
//! A function may give several types, with one signature for each, and a terminal may be of
//! several. So a node has no type by itself: the type of its place follows from the root down.

use serde::{Deserialize, Serialize};

use super::Constants;
use crate::error::{invalid, quoted, require};
use crate::{Forest, Id, Kind, Node, Result, Tree};

/// An index into the names that [`Types`] were given.
pub type Type = usize;

/// Growth recurses once for each type on the way to a leaf.
const MAX_TYPES: usize = 1000;
/// In place of a size, where no tree exists.
const NO_TREE: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub function: Kind,
    pub arguments: Vec<Type>,
    pub result: Type,
}

/// One of a problem's terminals.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terminal {
    /// Its place among all of them.
    pub index: usize,
    pub kind: Kind,
    pub constants: Option<Constants>,
}

/// What may stand at a place of one type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub name: String,
    /// Those that can end soonest come first.
    pub functions: Vec<Signature>,
    pub terminals: Vec<Terminal>,
    /// For each depth until nothing changes, the size of the smallest tree that is no deeper, and
    /// how many of `functions` can head such a shallow tree.
    by_depth: Vec<(u32, usize)>,
}

impl Choices {
    #[inline]
    fn at(&self, depth: u32) -> (u32, usize) {
        self.by_depth[(depth as usize).min(self.by_depth.len() - 1)]
    }

    /// The functions under which a tree can end within `depth`.
    #[inline]
    pub fn functions_within(&self, depth: u32) -> &[Signature] {
        &self.functions[..self.at(depth).1]
    }

    /// The size of the smallest tree within `depth`, if there is one.
    pub fn least_size(&self, depth: u32) -> Option<u32> {
        Some(self.at(depth).0).filter(|&size| size != NO_TREE)
    }

    /// The depth of the shallowest tree.
    pub fn least_depth(&self) -> u32 {
        self.by_depth.partition_point(|&(size, _)| size == NO_TREE) as u32
    }

    /// The types of the arguments of `function` at such a place, if it may stand there.
    #[inline]
    fn arguments(&self, function: Kind) -> Option<&[Type]> {
        let found = self.functions.iter().find(|signature| signature.function == function);
        found.map(|signature| &signature.arguments[..])
    }

    /// The types of a node's arguments, none for a leaf, if it may stand at such a place.
    fn admit(&self, node: Node) -> Option<&[Type]> {
        if node.kind.arity() > 0 {
            return self.arguments(node.kind);
        }
        let is_it = |terminal: &Terminal| {
            terminal.kind == node.kind
                && terminal.constants.is_none_or(|constants| constants.allows(node.number))
        };
        self.terminals.iter().any(is_it).then_some(&[])
    }
}

/// The types of a problem. Without types of its own it has one, which everything takes and gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Types(Vec<Choices>);

impl std::ops::Index<Type> for Types {
    type Output = Choices;

    #[inline]
    fn index(&self, of: Type) -> &Choices {
        &self.0[of]
    }
}

impl Types {
    /// The type of a whole tree.
    pub const ROOT: Type = 0;

    /// Fails unless every type that a tree may need can be made, and every part has a use.
    pub(super) fn new(
        names: Vec<String>,
        signatures: Vec<Signature>,
        terminals: Vec<(Terminal, Type)>,
    ) -> Result<Self> {
        require!((1..=MAX_TYPES).contains(&names.len()), "there must be 1 to {MAX_TYPES} types");
        let count = names.len();
        let mut types =
            Self(names.into_iter().map(|name| Choices { name, ..<_>::default() }).collect());
        for signature in signatures {
            let Signature { function, ref arguments, result } = signature;
            require!(
                arguments.len() == function.arity(),
                "{function} takes {} argument(s), but has types for {}",
                function.arity(),
                arguments.len()
            );
            require!(arguments.iter().chain([&result]).all(|&of| of < count), "a type has no name");
            require!(
                types[result].arguments(function).is_none(),
                "{function} has two signatures that give {}",
                types.name(result)
            );
            types.0[result].functions.push(signature);
        }
        for (terminal, of) in terminals {
            types
                .0
                .get_mut(of)
                .ok_or_else(|| invalid!("a type has no name"))?
                .terminals
                .push(terminal);
        }
        types.measure();
        types.require_complete()?;
        Ok(types)
    }

    pub(super) fn plain(functions: &[Kind], terminals: Vec<Terminal>) -> Self {
        let signature = |&function: &Kind| Signature {
            function,
            arguments: vec![Self::ROOT; function.arity()],
            result: Self::ROOT,
        };
        Self(vec![Choices {
            name: String::new(),
            by_depth: vec![(1, 0), (1, functions.len())],
            functions: functions.iter().map(signature).collect(),
            terminals,
        }])
    }

    /// What [`with_types`](super::Primitives::with_types) takes, for trees that get a new root of
    /// the type `root`. Every type moves up by one, and a plain problem's is called `own`.
    pub(super) fn below_root(
        &self,
        root: &str,
        own: &str,
    ) -> (Vec<String>, Vec<Signature>, Vec<(usize, Type)>) {
        let (mut names, mut signatures, mut terminals) = (vec![root.into()], vec![], vec![]);
        for (choices, of) in self.0.iter().zip(1..) {
            names.push(if self.is_plain() { own.into() } else { choices.name.clone() });
            signatures.extend(choices.functions.iter().map(|one| Signature {
                function: one.function,
                arguments: one.arguments.iter().map(|argument| argument + 1).collect(),
                result: of,
            }));
            terminals.extend(choices.terminals.iter().map(|terminal| (terminal.index, of)));
        }
        (names, signatures, terminals)
    }

    /// Whether any subtree of a run fits at any place.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.0.len() == 1
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The types of the arguments of a node of a run's tree, at a place of the type `of`.
    #[inline]
    pub fn arguments(&self, kind: Kind, of: Type) -> &[Type] {
        match kind.arity() {
            // The trees of a fit may also hold functions that it does not grow.
            arity @ ..=Forest::BRANCHES if arity == 0 || self.is_plain() => {
                &[Self::ROOT; Forest::BRANCHES][..arity]
            }
            _ => self[of].arguments(kind).expect("a run's trees are well typed"),
        }
    }

    fn name(&self, of: Type) -> String {
        quoted(&self[of].name)
    }

    /// The size of the smallest tree within `depth` that has this function at its root.
    pub fn least_size(&self, signature: &Signature, depth: u32) -> Option<u32> {
        let below = depth.checked_sub(1)?;
        signature.arguments.iter().try_fold(1u32, |size, &of| {
            Some(size.saturating_add(self[of].least_size(below)?).min(NO_TREE - 1))
        })
    }

    /// Fills in `by_depth`, which stands for Montana's possibility tables.
    fn measure(&mut self) {
        for choices in &mut self.0 {
            choices.by_depth.push((if choices.terminals.is_empty() { NO_TREE } else { 1 }, 0));
        }
        for depth in 1.. {
            let mut has_changed = false;
            for of in 0..self.count() {
                let mut functions = std::mem::take(&mut self.0[of].functions);
                functions.sort_by_key(|signature| self.least_size(signature, depth).is_none());
                let sizes = functions.iter().map_while(|one| self.least_size(one, depth));
                let before = self[of].at(depth);
                let row = (sizes.clone().fold(before.0, u32::min), sizes.count());
                has_changed |= row != before;
                self.0[of].functions = functions;
                self.0[of].by_depth.push(row);
            }
            if !has_changed {
                return;
            }
        }
    }

    fn require_complete(&self) -> Result<()> {
        // Each type that a tree may need, with the first function that does.
        let mut needed: Vec<(Type, Option<Kind>)> = vec![(Self::ROOT, None)];
        let mut is_needed: Vec<bool> = (0..self.count()).map(|of| of == Self::ROOT).collect();
        let mut next = 0;
        while let Some(&(of, _)) = needed.get(next) {
            for signature in &self[of].functions {
                for &argument in &signature.arguments {
                    if !std::mem::replace(&mut is_needed[argument], true) {
                        needed.push((argument, Some(signature.function)));
                    }
                }
            }
            next += 1;
        }
        let lacking =
            needed.iter().rev().filter(|(of, _)| self[*of].least_size(u32::MAX).is_none());
        // A type that nothing gives at all is the cause of any others that lack it.
        if let Some(&(of, user)) = lacking.min_by_key(|(of, _)| !self[*of].functions.is_empty()) {
            let user = user.map_or("a tree must give".into(), |user| format!("{user} takes"));
            let cause = if self[of].functions.is_empty() {
                "no function or terminal gives it"
            } else {
                "no terminal has it, and the functions that give it never end in terminals"
            };
            return Err(invalid!(
                "nothing can produce the type {}, which {user}: {cause}",
                self.name(of)
            ));
        }
        let parts = |of: Type| {
            let functions = self[of].functions.iter().map(|one| (one.function, usize::MAX));
            functions.chain(self[of].terminals.iter().map(|one| (one.kind, one.index)))
        };
        let used: rustc_hash::FxHashSet<_> = needed.iter().flat_map(|&(of, _)| parts(of)).collect();
        for of in 0..self.count() {
            if let Some((kind, _)) = parts(of).find(|part| !used.contains(part)) {
                let part =
                    if kind == Kind::Constant { "a constant".into() } else { kind.to_string() };
                return Err(invalid!(
                    "{part} gives the type {}, which has no place in a tree that gives {}",
                    self.name(of),
                    self.name(Self::ROOT)
                ));
            }
        }
        Ok(())
    }

    /// The type of each place of a tree, in prefix order. Fails at the first node that may not
    /// stand at its place.
    pub fn of_places(&self, tree: &Tree) -> Result<Vec<Type>> {
        if self.is_plain() {
            return Ok(vec![Self::ROOT; tree.size()]);
        }
        // Each place to come: its type, and the function and argument that it is.
        let mut pending = vec![(Self::ROOT, None)];
        let place = |&node: &Node| {
            let (of, parent) = pending.pop().expect("every node fills a place");
            let arguments = self[of].admit(node).ok_or_else(|| self.misfit(node, of, parent))?;
            let places = arguments.iter().enumerate().rev();
            pending.extend(places.map(|(place, &of)| (of, Some((node.kind, place)))));
            Ok(of)
        };
        tree.nodes().iter().map(place).collect()
    }

    fn misfit(&self, node: Node, of: Type, parent: Option<(Kind, usize)>) -> crate::Error {
        let place = parent.map_or("the root".into(), |(function, place)| {
            format!("argument {} of {function}", place + 1)
        });
        let own = (0..self.count()).filter(|&own| self[own].admit(node).is_some());
        let own: Vec<String> = own.map(|own| self.name(own)).collect();
        let own = if own.is_empty() { "none of the problem's".into() } else { own.join(" or ") };
        invalid!("the tree is ill-typed: {place} must be {}, but {node} is {own}", self.name(of))
    }

    /// Whether a subtree of a run may stand at a place of this type. With types, it walks it all.
    pub fn fits(&self, forest: &Forest, subtree: Id, of: Type) -> bool {
        if self.is_plain() {
            return true;
        }
        let mut pending = vec![(subtree, of)];
        while let Some((id, of)) = pending.pop() {
            let Some(arguments) = self[of].admit(forest.node(id)) else { return false };
            pending.extend(forest.arguments(id).zip(arguments.iter().copied()));
        }
        true
    }

    /// Each subtree of a run's tree with the type of its place, in prefix order.
    pub fn places<'a>(
        &'a self,
        forest: &'a Forest,
        root: Id,
    ) -> impl Iterator<Item = (Id, Type)> + 'a {
        self.places_under(forest, root, Self::ROOT)
    }

    /// As [`places`](Self::places), for a subtree at a place of the type `of`.
    pub fn places_under<'a>(
        &'a self,
        forest: &'a Forest,
        subtree: Id,
        of: Type,
    ) -> impl Iterator<Item = (Id, Type)> + 'a {
        let mut pending = Vec::with_capacity(32);
        pending.push((subtree, of));
        std::iter::from_fn(move || {
            let (id, of) = pending.pop()?;
            let places = self.arguments(forest[id].kind, of).iter().enumerate().rev();
            pending.extend(places.map(|(place, &of)| (forest.argument(id, place), of)));
            Some((id, of))
        })
    }
}
