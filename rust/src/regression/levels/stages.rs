//! Where effects are fitted among the stages of a search.

use super::estimation::{Estimate, Rows};
use super::selection::Room;
use super::{Column, Mixed};
use crate::algebra::normal_form::{Base, Sum};
use crate::regression::dataset::Dataset;
use crate::regression::noise::Noise;
use crate::regression::sampling::Subset;
use crate::regression::scaling::mean;
use crate::regression::search::Search;
use crate::regression::stages::{Allowance, Earlier, Fit, Outcome};
use crate::{Function, Result, Tree};

/// A formula with its own effects.
struct Selected {
    mixed: Mixed,
    /// Each effect's cross-fitted values.
    columns: Vec<Vec<f64>>,
    length: f64,
}

/// The exponential of a linear model, unfitted, whose rates are as likely to differ between levels
/// as a line's slopes are. It has no offset, with which a fit to all levels could make a line of it.
fn exponential(data: &Dataset) -> Option<Tree> {
    let rate = |&index: &usize| {
        let range = data.columns[index].range;
        Sum::from(Base::Variable(index)).plus((-range.low).into()).times(-1.0 / range.width())
    };
    let exponent = data.varying.iter().map(rate).fold(Sum::default(), Sum::plus);
    let formula = data.algebra.allowed_call(Function::Exp, exponent)?;
    let is_possible = data.varying.len() <= data.config.evolution.power_law_variables;
    let formula = formula.times(mean(data.target.iter().copied(), &data.weights));
    data.algebra.tree(&formula).filter(|_| is_possible && data.likelihood.estimates_mean())
}

impl Fit<'_> {
    pub(super) fn level_rows(&self, data: &Dataset) -> Subset {
        self.final_subset(data, data.config.levels.row_factor * self.final_rows(data, 1))
    }

    /// `first` with effects for the search to read, and formulas to start from. They come from the
    /// plainest models, and then from what a short search makes of those, or from a warm start.
    /// `index` is the search's among those of a fit.
    pub(in crate::regression) fn first_effects(
        &mut self,
        first: &Dataset,
        noise: &Noise,
        index: usize,
        until: Allowance,
    ) -> Result<(Dataset, Vec<Tree>)> {
        if first.categories.is_empty() {
            return Ok((first.clone(), self.options.initial.clone()));
        }
        let (config, initial) = (&first.config, self.options.initial.clone());
        let (max_size, seed) = (self.options.max_size, self.options.seed);
        let end = self.share(config.levels.pilot_share, until, 0.0);
        let search = Search::new(first, config.search, max_size, seed)?;
        let elites = search
            .starting_points(&initial, None, &self.workers)?
            .into_iter()
            .filter_map(|point| point.elite);
        let in_user_units =
            |tree: Tree| first.algebra.tree(&first.to_user(first.algebra.read(&tree)));
        let fitted = elites.filter_map(|elite| in_user_units(elite.tree));
        let plain: Vec<Tree> = fitted.chain(exponential(first)).collect();
        let (data, mut seeds) = self.best_effects(first, &plain, None, index, end)?;

        seeds.extend_from_slice(&initial);
        let pilot = self.stage(&data, (config.search, usize::MAX), &seeds, end)?;
        let mut trees: Vec<Tree> = pilot.representatives(config.levels.formulas).collect();
        let adapted =
            noise.adapt(&data, &trees[..trees.len().min(1)], max_size, seed, &self.workers)?;
        trees.extend(plain);
        if !pilot.is_exact {
            trees.extend(self.within_one_level(first, &data, until)?);
        }
        let end = self.share(config.levels.pilot_share, until, 0.0);
        let (best, seeds) = self.best_effects(&adapted, &trees, pilot.best.as_ref(), index, end)?;
        self.formulas.clear();
        Ok((Dataset { inputs: best.inputs, ..first.clone() }, [seeds, initial].concat()))
    }

    /// Short formulas for the commonest level of the first category that `with_effects` reads. A
    /// law whose constants all differ between the levels shows only there.
    fn within_one_level(
        &mut self,
        first: &Dataset,
        with_effects: &Dataset,
        until: Allowance,
    ) -> Result<Vec<Tree>> {
        let config = &first.config;
        let Some(effect) = with_effects.effects.first() else { return Ok(Vec::new()) };
        let (codes, mut counts) =
            (&first.categories[effect.category].codes, vec![0; effect.values.len()]);
        first.rows.iter().for_each(|&row| counts[codes[row] as usize] += 1);
        let commonest = (0..counts.len()).max_by_key(|&level| counts[level]).unwrap_or(0);
        let evaluations = config.levels.level_evaluations;
        if evaluations == 0
            || counts[commonest] < config.noise.fewest_rows.1
            || !self.has_room(until, config.levels.level_searches * evaluations)
        {
            return Ok(Vec::new());
        }
        let (data, end) = (
            first.only(|row| codes[row] as usize == commonest)?,
            self.share(config.levels.pilot_share, until, 0.0),
        );
        let end = self.at_most(evaluations, end);
        let outcome =
            self.stage(&data, (config.restart, config.schedule.restart_sizes[0]), &[], end)?;
        Ok(outcome.representatives(config.levels.level_formulas).collect())
    }

    /// With the effects of whichever of `trees` is best with its own, and that formula.
    fn best_effects(
        &mut self,
        data: &Dataset,
        trees: &[Tree],
        smooth: Option<&Tree>,
        index: usize,
        until: Allowance,
    ) -> Result<(Dataset, Vec<Tree>)> {
        let subset = self.level_rows(data);
        let categories = &Rows::new(data, &subset).useful_categories(smooth)?;
        // It may be too large here, as the search prunes it and selects among its effects.
        let room = Room {
            categories,
            max_size: 2 * self.options.max_size,
            price: data.config.levels.prices.0,
            is_adapted: smooth.is_some(),
        };
        let selected = self.select(data, &subset, trees, room, until)?;
        let earlier = self.earlier_effects(data, &subset, room, index, until)?;
        let all = selected.into_iter().flatten().chain(earlier);
        let best = all.min_by(|a, b| a.length.total_cmp(&b.length));
        self.adopt(data, Vec::new(), best)
    }

    /// `data` with further effects for some of the search's formulas, and those formulas.
    pub(in crate::regression) fn last_effects(
        &mut self,
        data: &Dataset,
        outcome: &Outcome,
        index: usize,
    ) -> Result<(Dataset, Vec<Tree>)> {
        if data.categories.is_empty() {
            return Ok((data.clone(), Vec::new()));
        }
        let (config, subset) = (&data.config.levels, self.level_rows(data));
        let categories = &Rows::new(data, &subset).useful_categories(outcome.best.as_ref())?;
        let room = Room {
            categories,
            max_size: self.options.max_size,
            price: config.prices.1,
            is_adapted: true,
        };
        let trees: Vec<Tree> = outcome.representatives(config.formulas).collect();
        let selected = self.select(data, &subset, &trees, room, self.options.budget)?;
        let earlier = self.earlier_effects(data, &subset, room, index, self.options.budget)?;
        let all = selected.into_iter().flatten().chain(earlier);
        self.adopt(data, data.effect_columns().collect(), all)
    }

    /// In a warm start, the earlier formulas of this search that have tables, fitted to `data`.
    fn earlier_effects(
        &self,
        data: &Dataset,
        subset: &Subset,
        room: Room,
        index: usize,
        until: Allowance,
    ) -> Result<Vec<Selected>> {
        let (Earlier { formulas, tables, .. }, mut selected) = (&self.options.earlier, Vec::new());
        let searches = (formulas.len() / tables.len().max(1)).max(1);
        for (tree, tables) in formulas.iter().skip(index).step_by(searches).zip(tables) {
            let read = tables.iter().filter(|one| tree.names().contains(&(&one.name).into()));
            let effects = read.filter_map(|table| table.known_effect(data));
            let columns: Vec<_> = effects.map(|one| (one.clone(), one.column(data))).collect();
            if columns.is_empty() {
                continue;
            }
            let (own, room) = (data.with_effects(columns)?, Room { categories: &[], ..room });
            if own.admit(tree).is_ok() {
                let fitted = self.select(&own, subset, std::slice::from_ref(tree), room, until)?;
                selected.extend(fitted.into_iter().flatten());
            }
        }
        Ok(selected)
    }

    /// Each of `trees` with its effects fitted to `data`, where they still leave it defined.
    pub(in crate::regression) fn refitted_effects(
        &mut self,
        data: &Dataset,
        trees: Vec<Tree>,
        is_adapted: bool,
    ) -> Result<(Dataset, Vec<Tree>)> {
        if data.effects.is_empty() {
            return Ok((data.clone(), trees));
        }
        let room = Room { categories: &[], max_size: usize::MAX, price: 0.0, is_adapted };
        let forever = Allowance { evaluations: None, seconds: None };
        let selected = self.select(data, &self.level_rows(data), &trees, room, forever)?;
        let are_fitted: Vec<bool> = selected.iter().map(Option::is_some).collect();
        let (data, fitted) =
            self.adopt(data, data.effect_columns().collect(), selected.into_iter().flatten())?;
        let mut fitted = fitted.into_iter();
        let latest = |(old, is_fitted): (Tree, bool)| {
            is_fitted.then(|| fitted.next()).flatten().unwrap_or(old)
        };
        Ok((data, trees.into_iter().zip(are_fitted).map(latest).collect()))
    }

    /// Only the first is certain to be tried.
    fn select(
        &self,
        data: &Dataset,
        subset: &Subset,
        trees: &[Tree],
        room: Room,
        until: Allowance,
    ) -> Result<Vec<Option<Selected>>> {
        let deadline = self.deadline(until);
        let is_interrupted = self.is_interrupted;
        let has_time =
            || !is_interrupted && deadline.is_none_or(|end| std::time::Instant::now() < end);
        let select = |rows: &mut Rows, (at, tree): (usize, &Tree)| {
            rows.pools_singles = !room.is_adapted;
            if at > 0 && (!has_time() || trees[..at].contains(tree)) {
                return Ok(None);
            }
            let selected = |estimate: Estimate| Selected {
                length: rows.length(&estimate, room),
                columns: rows
                    .cross_fitted(&estimate)
                    .into_iter()
                    .map(|(_, column)| column)
                    .collect(),
                mixed: estimate.mixed,
            };
            Ok(rows.selected(tree, room, &has_time)?.map(selected))
        };
        let nanoseconds = 2000 * trees.len() * subset.rows.len();
        self.workers.without_signal().map(
            trees.iter().enumerate(),
            nanoseconds,
            || Rows::new(data, subset),
            select,
        )
    }

    /// `data` with `columns` and the effects of `selected`, under names that are new in this fit.
    fn adopt(
        &mut self,
        data: &Dataset,
        mut columns: Vec<Column>,
        selected: impl IntoIterator<Item = Selected>,
    ) -> Result<(Dataset, Vec<Tree>)> {
        let mut trees = Vec::new();
        self.effects = self.effects.max(data.effects.len());
        for one in selected {
            let Mixed { tree, effects } = one.mixed.renamed(data, self.effects)?;
            self.effects += effects.len();
            columns.extend(effects.into_iter().zip(one.columns));
            trees.push(tree);
        }
        Ok((data.with_effects(columns)?, trees))
    }
}
