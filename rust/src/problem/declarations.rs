//! Types as users declare them, by name, and those of the built-in functions.

use super::{Primitives, Signature, Type};
use crate::error::{invalid, require};
use crate::{Function, Kind, Result};

const NUMBER: &str = "float";
pub const TRUTH: &str = "bool";
/// A name that begins with this is a variable, which stands for any one type.
const VARIABLE: char = '~';

/// The types of a function, or of a terminal, which takes none.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub takes: Vec<String>,
    /// Its own type, and then those that it also counts as.
    pub gives: Vec<String>,
}

impl Declaration {
    fn built_in(function: Function) -> Self {
        let alike = |name| vec![name; function.arity()];
        let (takes, gives) = match function {
            Function::If => (vec![TRUTH, "~", "~"], "~"),
            _ if function.is_logic() => (alike(TRUTH), TRUTH),
            _ if function.is_predicate() => (alike(NUMBER), TRUTH),
            _ => (alike(NUMBER), NUMBER),
        };
        Self { takes: takes.into_iter().map(String::from).collect(), gives: vec![gives.into()] }
    }
}

impl Primitives {
    /// Makes trees strongly typed, with a root of the type `root`. `functions` and `terminals`
    /// follow the order of ours, and a built-in function needs no declaration.
    pub fn declared(
        self,
        root: &str,
        functions: Vec<Option<Declaration>>,
        terminals: Vec<Declaration>,
    ) -> Result<Self> {
        require!(
            (functions.len(), terminals.len()) == (self.functions.len(), self.terminals.len()),
            "every function and terminal needs its types"
        );
        let resolved = |(&kind, declared)| match (kind, declared) {
            (_, Some(declared)) => Ok(declared),
            (Kind::Function(function), None) => Ok(Declaration::built_in(function)),
            _ => Err(invalid!("{kind} needs its types")),
        };
        let functions: Vec<Declaration> =
            self.functions.iter().zip(functions).map(resolved).collect::<Result<_>>()?;
        let is_variable = |name: &&String| name.starts_with(VARIABLE);
        let mut names = vec![root.to_string()];
        let taken = functions.iter().flat_map(|one| &one.takes);
        taken.filter(|name| !is_variable(name)).for_each(|name| _ = index_of(name, &mut names));
        let wanted = names.len();
        // A part that nothing wants keeps its own type, so that the error can name it.
        let results = |declared: &Declaration, names: &mut Vec<String>| {
            let is_given = |&of: &Type| {
                declared.gives.iter().any(|name| is_variable(&name) || *name == names[of])
            };
            let mut results: Vec<Type> = (0..wanted).filter(is_given).collect();
            results.extend(
                declared
                    .gives
                    .first()
                    .filter(|_| results.is_empty())
                    .map(|own| index_of(own, names)),
            );
            results
        };
        let (mut signatures, mut leaves) = (Vec::new(), Vec::new());
        for (&function, declared) in self.functions.iter().zip(&functions) {
            require!(
                declared.takes.iter().filter(is_variable).all(|name| declared.gives.contains(name)),
                "{function} takes a type variable, which must also be the type that it gives"
            );
            for result in results(declared, &mut names) {
                let argument =
                    |name| if is_variable(&name) { result } else { index_of(name, &mut names) };
                signatures.push(Signature {
                    function,
                    arguments: declared.takes.iter().map(argument).collect(),
                    result,
                });
            }
        }
        for (index, declared) in terminals.iter().enumerate() {
            leaves.extend(results(declared, &mut names).into_iter().map(|of| (index, of)));
        }
        self.with_types(names, signatures, &leaves)
    }
}

fn index_of(name: &str, names: &mut Vec<String>) -> Type {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    })
}
