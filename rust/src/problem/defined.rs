//! Any problem with automatically defined functions, which evolve with the main branch.

use std::sync::Arc;

use super::{PerCase, Primitives, Problem, Score, Signature, Type};
use crate::error::{invalid, require};
use crate::eval::{Evaluator, Word};
use crate::tree::{Distinct, MAX_DEFINED, Program, Role, require_earlier};
use crate::variation::Grower;
use crate::{Forest, Id, Kind, Result, Rng, Tree};

/// A tree ranks last if inlining reads or makes more nodes. Nested calls multiply both.
const MOST_INLINED: u32 = 10_000;

pub struct Definition {
    pub arity: usize,
    /// The names of the functions in its body. By default they are all the problem's, and the
    /// defined ones before it.
    pub functions: Option<Vec<String>>,
    /// Whether its body may read the problem's variables.
    pub reads_variables: bool,
}

/// Its trees are inlined, and then are the inner problem's.
pub struct Defined {
    inner: Arc<dyn Problem>,
    primitives: Primitives,
    /// Whether every definition has a truth table that fits a word, which then stands for its body.
    is_tabulated: bool,
}

impl Defined {
    pub fn new(inner: Arc<dyn Problem>, definitions: &[Definition]) -> Result<Self> {
        let primitives = primitives(inner.primitives(), definitions)?;
        let is_built_in = |kind: &Kind| matches!(kind, Kind::Function(_)) || kind.is_outputs();
        let is_tabulated = !inner.truth_tables().is_empty()
            && inner.primitives().functions.iter().all(is_built_in)
            && definitions
                .iter()
                .all(|one| one.arity <= Program::MOST_TABULATED && !one.reads_variables);
        Ok(Self { inner, primitives, is_tabulated })
    }

    /// What `aspect` says of the inlined trees, and which were too large and had a stand-in.
    fn inlined<T>(
        &self,
        (forest, roots, evaluator): (&Forest, &[Id], &Evaluator),
        aspect: impl FnOnce(&Arc<Forest>, &[Id], &mut Evaluator) -> Result<T>,
    ) -> Result<(T, Vec<usize>)> {
        let (mut made, mut inlined, mut too_large) = (Distinct::default(), Vec::new(), Vec::new());
        for (place, &root) in roots.iter().enumerate() {
            evaluator.workers.check()?;
            let program = Program::at(forest, root);
            let id = if self.is_tabulated {
                Some(program.inline_truths(&mut made))
            } else {
                let id =
                    (program.reads() <= MOST_INLINED.into()).then(|| program.inline(&mut made));
                id.filter(|&id| made.forest[id].size <= MOST_INLINED)
            };
            too_large.extend(id.is_none().then_some(place));
            inlined.push(id.unwrap_or(Forest::NOTHING));
        }
        let mut forest = made.forest;
        if !too_large.is_empty() {
            let grower = Grower::new(self.inner.primitives(), &mut forest);
            let stand_in = grower.smallest(&mut forest, 0, &mut Rng::new(0));
            too_large.iter().for_each(|&place| inlined[place] = stand_in);
        }
        let mut evaluator = Evaluator::forgetful(evaluator.workers.clone());
        Ok((aspect(&Arc::new(forest), &inlined, &mut evaluator)?, too_large))
    }
}

/// Each branch has a type of its own, so that variation keeps to it.
fn primitives(own: &Primitives, definitions: &[Definition]) -> Result<Primitives> {
    let count = definitions.len();
    require!(
        (1..=MAX_DEFINED).contains(&count),
        "there must be 1 to {MAX_DEFINED} defined functions"
    );
    for kind in own.functions.iter().chain(&own.terminals) {
        let is_free = matches!(kind.role(), None | Some(Role::Outputs));
        require!(is_free, "defined functions need the name {kind}, which the problem already has");
    }
    let (mut names, mut signatures, mut terminals) = own.types().below_root("program", "main");
    let value: Type = terminals[0].1;
    require!(
        terminals.iter().all(|terminal| terminal.1 == value)
            && signatures.iter().all(|one| one.result == value || one.function.is_outputs()),
        "defined functions need a problem whose values are all of one type"
    );
    let is_value = |signature: &&Signature| signature.result == value;
    let mut offered: Vec<Kind> =
        signatures.iter().filter(is_value).map(|one| one.function).collect();
    let calls: Vec<Kind> =
        (0..).zip(definitions).map(|(at, one)| Role::Call(at).kind(one.arity)).collect();
    let most = definitions.iter().map(|one| one.arity).max().unwrap_or(0);
    require!(
        most <= MAX_DEFINED,
        "a defined function takes at most {MAX_DEFINED} arguments, not {most}"
    );

    // Arguments and calls without any go between the problem's variables and its constants.
    let mut variables = own.variables();
    let (known, arguments) = (variables.len(), (0..most).map(|at| Role::Argument(at).kind(0)));
    variables.extend(arguments.chain(calls.iter().copied().filter(|call| call.arity() == 0)));
    let constants = variables.len()..variables.len() + own.constants.len();
    terminals
        .iter_mut()
        .filter(|one| one.0 >= known)
        .for_each(|one| one.0 += variables.len() - known);
    let mut allow = |kinds: &[Kind], of: Type, terminals: &mut Vec<_>| {
        for &function in kinds {
            match variables.iter().position(|&leaf| leaf == function) {
                Some(index) => terminals.push((index, of)),
                None => signatures.push(Signature {
                    function,
                    arguments: vec![of; function.arity()],
                    result: of,
                }),
            }
        }
    };
    allow(&calls, value, &mut terminals);
    let mut branches = vec![1];
    for (index, definition) in definitions.iter().enumerate() {
        let named = |name: &String| {
            let is_named = |kind: &Kind| kind.label() == name;
            let later = calls.iter().position(is_named);
            later.map_or(Ok(()), |callee| require_earlier(index, callee))?;
            offered.iter().copied().find(is_named).ok_or_else(|| {
                let known = offered.iter().map(|kind| kind.label()).collect::<Vec<_>>().join(" ");
                invalid!("adf{index} cannot have the function {name:?}; it may have {known}")
            })
        };
        let chosen = definition.functions.as_ref().map(|names| names.iter().map(named).collect());
        let (chosen, of): (Vec<Kind>, _) = (chosen.unwrap_or(Ok(offered.clone()))?, names.len());
        allow(&chosen, of, &mut terminals);
        let readable = if definition.reads_variables { 0 } else { known };
        terminals.extend(
            (readable..known + definition.arity).chain(constants.clone()).map(|at| (at, of)),
        );
        names.push(calls[index].to_string());
        offered.push(calls[index]);
        branches.push(of);
    }
    let root = Role::Program.kind(branches.len());
    signatures.push(Signature { function: root, arguments: branches, result: 0 });
    let added = calls.into_iter().filter(|call| call.arity() > 0).chain([root]);
    let functions = own.functions.iter().copied().chain(added).collect();
    Primitives::new(functions, variables, own.constants.clone(), own.coefficients)?
        .with_types(names, signatures, &terminals)
}

/// Gives the trees at `places` one value on every case.
fn overwritten((mut all, places): (PerCase, Vec<usize>), truth: bool, number: f64) -> PerCase {
    for place in places {
        match &mut all {
            PerCase::Numbers { values, cases } => values[place * *cases..][..*cases].fill(number),
            PerCase::Truths { words, cases } => {
                let row = crate::eval::pack(std::iter::repeat_n(truth, *cases));
                words[place * row.len()..][..row.len()].copy_from_slice(&row);
            }
        }
    }
    all
}

impl Problem for Defined {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn admit(&self, tree: &Tree) -> Result<()> {
        require!(
            tree.is_program(),
            "with defined functions, a tree is (program main ...) with a body for each"
        );
        tree.check_calls()?;
        self.primitives.admit(tree)?;
        let odd = tree.nodes().iter().find(|&&node| !u64::supports(node));
        match odd.filter(|_| !self.inner.truth_tables().is_empty()) {
            Some(node) => Err(invalid!("{node} is arithmetic, which Boolean cases do not allow")),
            None => Ok(()),
        }
    }

    fn is_slow(&self) -> bool {
        self.inner.is_slow()
    }

    fn score(
        &self,
        forest: &Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>> {
        let (mut scores, too_large) = self
            .inlined((forest, roots, evaluator), |forest, roots, evaluator| {
                self.inner.score(forest, roots, evaluator)
            })?;
        too_large.into_iter().for_each(|place| scores[place] = Score::of(None));
        Ok(scores)
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let outputs = self.inlined((forest, roots, evaluator), |forest, roots, evaluator| {
            self.inner.outputs(forest, roots, evaluator)
        })?;
        Ok(overwritten(outputs, false, f64::NAN))
    }

    fn errors(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let errors = self.inlined((forest, roots, evaluator), |forest, roots, evaluator| {
            self.inner.errors(forest, roots, evaluator)
        })?;
        Ok(overwritten(errors, true, f64::INFINITY))
    }

    fn sample(&self, seed: u64) -> Option<Box<dyn Problem>> {
        let inner = self.inner.sample(seed)?.into();
        Some(Box::new(Self { inner, primitives: self.primitives.clone(), ..*self }))
    }
}
