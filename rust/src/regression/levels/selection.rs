//! Which of a formula's constants depend on which category, by stepwise selection.

use super::estimation::{Estimate, Rows};
use super::shrinkage::Shrinkage;
use super::{Effect, Mixed};
use crate::Function::{Add, Mul};
use crate::{Function, Kind, Name, Node, Result, Tree};

/// A place for a new effect: the subtree there plus, or times, the effect.
#[derive(Clone, Copy)]
struct Site {
    place: usize,
    function: Function,
    /// A variable that the effect is the weight of.
    variable: Option<Kind>,
}

impl Site {
    /// What its gain is multiplied by. Of two sites that gain alike, the one with fewer parts wins.
    fn preference(self, from: &Estimate, new_part: f64) -> f64 {
        let is_on_effect = from.ranks.iter().any(|&rank| from.places[rank] == self.place);
        let parts = i32::from(self.variable.is_some()) + i32::from(is_on_effect || self.place == 0);
        new_part.powi(parts)
    }
}

/// What selection may add.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    pub categories: &'a [usize],
    pub max_size: usize,
    /// The nats that an effect must earn.
    pub price: f64,
    /// Whether the data have their noise model yet.
    pub is_adapted: bool,
}

impl Rows<'_> {
    /// The deviance of a row, with the effects integrated out.
    fn fit_length(&self, estimate: &Estimate) -> f64 {
        let loss = (estimate.penalised(estimate) / self.data.loss_unit()).max(self.criterion.floor);
        let values: f64 = estimate.shrinkages.iter().map(|one| one.length).sum();
        self.data.likelihood.deviance(loss) + values / self.criterion.rows
    }

    /// With a rough price for the formula too.
    pub fn length(&self, estimate: &Estimate, room: Room) -> f64 {
        let nats = self.data.config.levels.node_nats * estimate.mixed.tree.size() as f64;
        self.fit_length(estimate) + self.criterion.per_nat * nats + self.price(estimate, room)
    }

    /// The deviance of a row that all its effects must save.
    fn price(&self, estimate: &Estimate, room: Room) -> f64 {
        let prices = estimate.mixed.effects.iter().map(|one| self.least_gain(one.category, room));
        prices.sum::<f64>() / self.criterion.rows
    }

    /// The deviance of all rows that an effect must save. However many there are, its table must
    /// be worth reading.
    fn least_gain(&self, category: usize, room: Room) -> f64 {
        let (criterion, config) = (&self.criterion, &self.data.config.levels);
        let lines = (self.data.categories[category].levels as f64).sqrt();
        criterion.rows * (room.price * criterion.per_nat + config.reading * lines)
    }

    fn refitted(&self, tree: &Tree, effects: &[Effect], freedom: f64) -> Result<Option<Estimate>> {
        let estimate = self.estimate(Mixed::collected(self.data, tree, effects)?, freedom)?;
        estimate.map(|estimate| self.fit(estimate, self.data.config.levels.steps)).transpose()
    }

    /// `tree`, which reads the data's effects, with its own in their places and wherever they pay.
    pub fn selected(
        &self,
        tree: &Tree,
        room: Room,
        has_time: &dyn Fn() -> bool,
    ) -> Result<Option<Estimate>> {
        let config = &self.data.config.levels;
        let Some(mut best) = self.refitted(tree, &self.data.effects, 0.0)? else { return Ok(None) };
        let priced = |one: &Estimate| self.fit_length(one) + self.price(one, room);
        for round in (0..config.rounds).take_while(|&round| round == 0 || has_time()) {
            let Some(grown) = self.grown(&best, room, round == 0)? else { break };
            if self.fit_length(&grown) >= self.fit_length(&best) {
                break;
            }
            best = grown;
        }
        // Effects of one category can stand in for each other, which only a refit shows.
        let mut settled = Vec::new();
        while !room.categories.is_empty() && has_time() {
            let (effects, gain) = (&best.mixed.effects, |at: usize| best.shrinkages[at].gain);
            let is_doubtful = |&at: &usize| {
                let category = effects[at].category;
                let has_rival = effects.iter().filter(|one| one.category == category).count() > 1;
                !settled.contains(&category)
                    && (has_rival || gain(at) < self.least_gain(category, room))
            };
            let weakest =
                (0..effects.len()).filter(is_doubtful).min_by(|&a, &b| gain(a).total_cmp(&gain(b)));
            let Some(at) = weakest else { break };
            let pooled = |node: &Node| match node.kind == effects[at].kind() {
                true => Node::constant(node.number * effects[at].pooled()),
                false => *node,
            };
            let tree = Tree::new(best.mixed.tree.nodes().iter().map(pooled).collect())?;
            match self.refitted(&tree, effects, best.freedom())? {
                Some(smaller) if priced(&smaller) <= priced(&best) => best = smaller,
                _ => settled.push(effects[at].category),
            }
        }
        self.fit(best, self.data.config.finishing.steps).map(Some)
    }

    /// With a new effect for each of the few categories that promise most. `None` if none does.
    fn grown(&self, from: &Estimate, room: Room, has_new_terms: bool) -> Result<Option<Estimate>> {
        let free_nodes = room.max_size.saturating_sub(from.mixed.tree.size());
        if free_nodes < 2 {
            return Ok(None);
        }
        let mut offers = self.offers(from, room.categories, has_new_terms);
        // A weak category's gain is often due to its correlation with a strong one.
        let config = &self.data.config.levels;
        let least = offers.first().map_or(0.0, |best| config.rival_share * best.0);
        offers.retain(|offer| offer.0 > least.max(self.least_gain(offer.1, room)));
        let mut nodes = 0;
        offers.retain(|(_, _, site)| {
            nodes += if site.variable.is_some() { 4 } else { 2 };
            nodes <= free_nodes
        });
        offers.truncate(config.most_new);
        if offers.is_empty() {
            return Ok(None);
        }
        offers.sort_by_key(|&(_, _, site)| std::cmp::Reverse((site.place, site.function)));
        let (mut nodes, mut effects) =
            (from.mixed.tree.nodes().to_vec(), from.mixed.effects.clone());
        for (_, category, Site { place, function, variable }) in offers {
            let values =
                vec![f64::from(function == Mul); self.data.categories[category].levels + 1];
            let effect = Effect { name: Name::from(format!("\0new {category}")), category, values };
            let weighed = variable.into_iter().flat_map(|kind| [Mul.into(), kind.into()]);
            let added = [function.into()].into_iter().chain(weighed).chain([effect.kind().into()]);
            nodes.splice(place..place, added);
            effects.push(effect);
        }
        let grown = self.refitted(&Tree::new(nodes)?, &effects, from.freedom())?;
        Ok(grown.filter(|grown| grown.mixed.tree.size() <= room.max_size))
    }

    /// For each category, the gain that a score test promises at its best site. The best is first.
    fn offers(
        &self,
        from: &Estimate,
        categories: &[usize],
        has_new_terms: bool,
    ) -> Vec<(f64, usize, Site)> {
        let root = |function| Site { place: 0, function, variable: None };
        let mut offers: Vec<_> =
            categories.iter().map(|&category| (0.0, category, root(Add))).collect();
        let known: Vec<_> =
            categories.iter().map(|&category| self.known(from, category, None)).collect();
        let mut test_for = |only: Option<usize>, site: Site, slopes: &[f64]| {
            let offers = offers.iter_mut().zip(&known);
            for ((best, category, best_site), known) in
                offers.filter(|own| only.is_none_or(|only| only == own.0.1))
            {
                let levels = self.evidence(from, *category, slopes, known);
                let gain = site.preference(from, self.data.config.levels.new_part)
                    * Shrinkage::new(&levels).gain;
                // Of sites that say the same, the first is the plainest.
                if gain > *best * (1.0 + 1e-6) {
                    (*best, *best_site) = (gain, site);
                }
            }
        };
        let times = |a: &[f64], b: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
            a.iter().zip(b).map(|(a, b)| a * b).collect()
        };
        test_for(None, root(Add), &from.sqrt_weights);
        for (rank, &place) in from.places.iter().enumerate() {
            let Some(at) = from.ranks.iter().position(|&own| own == rank) else {
                test_for(None, Site { place, ..root(Mul) }, from.slopes(rank));
                continue;
            };
            let effect = &from.mixed.effects[at];
            let mut values =
                self.codes(effect.category).iter().map(|&code| effect.values[code as usize]);
            test_for(None, Site { place, ..root(Add) }, from.slopes(rank));
            test_for(None, Site { place, ..root(Mul) }, &times(from.slopes(rank), &mut values));
        }
        test_for(None, root(Mul), &times(&from.sqrt_weights, &mut from.outputs.iter().copied()));
        // A slope that differs in sign between the levels is in no formula yet.
        let (read, numbers) = (from.mixed.tree.names(), self.data.numbers());
        let is_narrow = numbers.len() * categories.len() <= self.data.config.levels.most_pairs;
        for (index, &kind) in numbers.iter().enumerate().filter(|_| has_new_terms && is_narrow) {
            if !read.contains(&kind.name_and_lag().0) {
                let mut values = self.subset.rows.iter().copied().map(self.data.values(index));
                test_for(
                    None,
                    Site { variable: Some(kind), ..root(Add) },
                    &times(&from.sqrt_weights, &mut values),
                );
            }
        }
        // An effect may itself change with a number, as that of the hour does on a holiday.
        for (effect, &rank) in from.mixed.effects.iter().zip(&from.ranks).filter(|_| is_narrow) {
            for (index, &kind) in numbers.iter().enumerate() {
                let mut values = self.subset.rows.iter().copied().map(self.data.values(index));
                let site = Site { place: from.places[rank], function: Add, variable: Some(kind) };
                test_for(Some(effect.category), site, &times(from.slopes(rank), &mut values));
            }
        }
        offers.sort_by(|a, b| b.0.total_cmp(&a.0));
        offers
    }

    /// The categories of text, and those of numbers that explain much of what `tree` leaves.
    pub fn useful_categories(&self, tree: Option<&Tree>) -> Result<Vec<usize>> {
        let data = self.data;
        let (mut useful, numbered): (Vec<_>, Vec<_>) =
            (0..data.categories.len()).partition(|&at| data.categories[at].first.is_none());
        if let Some(tree) = tree.filter(|_| !numbered.is_empty())
            && let Some(estimate) = self.refitted(tree, &data.effects, 0.0)?
        {
            let least = data.config.levels.number_gain * self.criterion.rows;
            let is_used =
                |category| estimate.mixed.effects.iter().any(|one| one.category == category);
            let offers = self.offers(&estimate, &numbered, false).into_iter();
            useful.extend(
                offers.filter(|offer| offer.0 > least || is_used(offer.1)).map(|offer| offer.1),
            );
        }
        Ok(useful)
    }
}
