//! The short sum of terms that comes nearest to a reference, by forward selection.

use std::sync::Arc;

use super::grid::{Grid, centred, normalised};
use crate::algebra::normal_form::Sum;
use crate::eval::tape::Tape;
use crate::optimize::{Stopping, dot, project_out};
use crate::regression::dataset::{Dataset, Inputs};
use crate::regression::finishing::{rounded, write};
use crate::regression::likelihood::Gaussian;
use crate::regression::sample::{Sample, Units};
use crate::regression::sampling::Subset;
use crate::{Result, Tree};

struct Candidate {
    term: Sum,
    /// The nodes that it adds to a sum.
    size: usize,
    /// What the terms taken so far cannot express of it. It starts at length 1.
    remainder: Vec<f64>,
}

/// `reference` has a value for each row of the grid. All is in the user's units.
pub fn project(
    data: &Dataset,
    grid: &Grid,
    reference: &[f64],
    terms: Vec<Sum>,
    max_size: usize,
) -> Result<Option<Tree>> {
    let config = &data.config;
    let noise = grid.distance(&grid.target, reference);
    let terms =
        selected(data, grid, reference, terms, max_size, config.averaging.node_price * noise)?;

    // The weights are solved for and rounded as any formula's are, with the reference as the
    // target.
    let inputs = Inputs::new(
        &data.functions(),
        data.algebra.variables.clone(),
        grid.table.clone(),
        grid.weights.clone(),
        *config,
    )?;
    let Ok(smooth) = Dataset::new(&inputs, reference, Arc::new(Gaussian)) else { return Ok(None) };
    let sample =
        Sample::<f64>::new(&smooth, Subset::of(&smooth, smooth.rows.to_vec()), Units::User);
    let (mut objective, mut formula) =
        (smooth.model.objective(&sample), terms.into_iter().fold(Sum::default(), Sum::plus));
    let (tape, mut parameters) = (Tape::new(&formula), formula.parameters());
    let loss = objective.solve(&tape, &mut parameters, false);
    let stopping = Stopping::new(&config.optimiser, 0, config.finishing.tolerance, 0.0);
    formula.set_parameters(&parameters);
    let each = config.finishing.rounding_errors.powi(2) * noise
        / data.effective_rows(&grid.weights[..data.rows.len()]);
    let formula = rounded(&data.algebra, objective.as_mut(), formula, stopping, &|count| {
        loss + each * count as f64
    });
    Ok(write(&data.algebra, formula))
}

/// A term is taken while it lowers the mean square distance by `node_price` for each node.
fn selected(
    data: &Dataset,
    grid: &Grid,
    reference: &[f64],
    terms: Vec<Sum>,
    max_size: usize,
    node_price: f64,
) -> Result<Vec<Sum>> {
    let mut candidates = Vec::new();
    for term in terms.into_iter().filter(|term| !term.terms.is_empty()) {
        // A weight of 1 would be written with no node.
        let Some(tree) = data.algebra.tree(&term.clone().times(std::f64::consts::E)) else {
            continue;
        };
        let (remainder, _) = normalised(centred(&grid.values(&tree)?, &grid.weights));
        candidates.push(Candidate { term, size: tree.size() + 1, remainder });
    }
    let (target, mut taken, mut room) =
        (centred(reference, &grid.weights), Vec::new(), max_size - 1);
    loop {
        // A term much like those taken would need large weights that cancel.
        let least = data.config.averaging.least_novelty;
        candidates.retain(|one| one.size <= room && dot(&one.remainder, &one.remainder) > least);
        let merit = |(at, one): (usize, &Candidate)| {
            let gain = dot(&one.remainder, &target).powi(2) / dot(&one.remainder, &one.remainder);
            (gain > node_price * one.size as f64).then(|| (gain / (one.size as f64).sqrt(), at))
        };
        let best =
            candidates.iter().enumerate().filter_map(merit).max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, at)) = best else { return Ok(taken) };
        let Candidate { term, size, remainder } = candidates.swap_remove(at);
        let (remainder, _) = normalised(remainder);
        candidates.iter_mut().for_each(|other| _ = project_out(&remainder, &mut other.remainder));
        taken.push(term);
        room -= size;
    }
}
