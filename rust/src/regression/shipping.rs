//! What a worker in another process needs to make a stage's search.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::config::Stage;
use super::dataset::Dataset;
use super::reduction::Reduction;
use super::sampling::Subset;
use super::search::Search;
use crate::problem::Problem;
use crate::run::decoded;
use crate::{Result, Rng};

/// With a dataset, which is sent once for many tasks, it fixes a search.
#[derive(Serialize, Deserialize)]
pub(super) struct Recipe {
    pub stage: Stage,
    pub max_size: usize,
    pub failed_rows: Vec<usize>,
    pub seed: u64,
    /// If the search is on a smaller problem.
    pub reduction: Option<Reduction>,
}

impl Recipe {
    pub fn search(&self, data: &Dataset) -> Result<Arc<Search>> {
        let subset = self.subset(data);
        let Some(reduction) = &self.reduction else {
            return Search::on(data, subset, self.stage, self.max_size).map(Arc::new);
        };
        let data = reduction.dataset(data, &subset)?;
        Search::on(&data, Subset::of(&data, data.rows.to_vec()), self.stage, self.max_size)
            .map(Arc::new)
    }

    /// It holds the rows on which earlier stages' formulas failed.
    pub fn subset(&self, data: &Dataset) -> Subset {
        let extremes = if self.stage.has_extremes { &data.rare_rows.extremes[..] } else { &[] };
        let required = [&self.failed_rows, extremes].concat();
        Subset::new(data, self.stage.rows, &required, &mut Rng::for_data(self.seed))
    }
}

impl Dataset {
    /// From what a fit gave its executor to share.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut data: Self = decoded(bytes)?;
        if !data.algebra.own.0.is_empty() {
            let inputs = Arc::make_mut(&mut data.inputs);
            inputs.table = inputs.table.clone().with_definitions(&inputs.algebra.own);
        }
        Ok(data)
    }

    /// The problem of a task with this recipe.
    pub fn problem(&self, recipe: &[u8]) -> Result<Arc<dyn Problem>> {
        Ok(decoded::<Recipe>(recipe)?.search(self)?)
    }
}

pub(super) mod likelihood {
    use std::sync::Arc;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::regression::likelihood::{Bernoulli, Likelihood, OwnLoss, Student, named};

    pub fn serialize<S: Serializer>(own: &Arc<dyn Likelihood>, to: S) -> Result<S::Ok, S::Error> {
        (own.name(), own.tail_scale(), own.as_own()).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Arc<dyn Likelihood>, D::Error> {
        match <(String, Option<f64>, Option<OwnLoss>)>::deserialize(from)? {
            (.., Some(own)) => Ok(Arc::new(own)),
            (_, Some(scale), _) => Ok(Arc::new(Student { scale })),
            (name, ..) if name == Bernoulli.name() => Ok(Arc::new(Bernoulli)),
            (name, ..) => named(&name).map_err(D::Error::custom),
        }
    }
}

pub(super) mod model {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::regression::model::{Model, Tabular};
    use crate::regression::system::Simulation;

    pub fn serialize<S: Serializer>(own: &Arc<dyn Model>, to: S) -> Result<S::Ok, S::Error> {
        own.as_simulation().serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Arc<dyn Model>, D::Error> {
        Ok(match Option::<Simulation>::deserialize(from)? {
            Some(simulation) => Arc::new(simulation),
            None => Arc::new(Tabular),
        })
    }
}
