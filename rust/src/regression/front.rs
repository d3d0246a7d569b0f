//! The trade-off between size and loss that a fit ends with, and the choice on it.

use super::finishing::Finished;
use super::levels::LevelTable;
use super::system::Dynamics;
use super::uncertainty::Uncertainty;
use crate::error::require;
use crate::eval::interval::Interval;
use crate::{Result, Tree};

/// A whole model: one tree, or one for each class.
#[derive(Clone, Default)]
pub struct Member {
    pub trees: Vec<Tree>,
    /// On all rows.
    pub loss: f64,
    /// Whether it is supported well enough to hold beyond the data.
    pub is_law: bool,
    /// Whether it stands for an average of many formulas.
    pub is_average: bool,
    /// The constants that depend on a level, which the trees read as variables.
    pub tables: Vec<LevelTable>,
    /// Of a regression on a table.
    pub uncertainty: Option<Uncertainty>,
    /// Of such a regression that is no law.
    pub output_limits: Option<Interval>,
    /// Of a system.
    pub dynamics: Option<Dynamics>,
}

impl Member {
    pub fn size(&self) -> usize {
        self.trees.iter().map(Tree::size).max().unwrap_or(0)
    }
}

pub struct Front {
    /// Each is larger than the last and has a lower loss.
    pub members: Vec<Member>,
    pub chosen: usize,
}

/// The items that are lower than all before them in some cost.
pub fn improving<T, const N: usize>(
    items: impl IntoIterator<Item = T>,
    costs: impl Fn(&T) -> [f64; N],
) -> impl Iterator<Item = T> {
    let mut lowest = [f64::INFINITY; N];
    items.into_iter().filter(move |item| {
        let (own, before) = (costs(item), lowest);
        lowest = std::array::from_fn(|at| own[at].min(before[at]));
        lowest != before
    })
}

impl Front {
    /// Of one search's formulas.
    pub fn of(found: Vec<Finished>) -> Result<Self> {
        let member = |picks: &[&Finished], _| {
            let Finished { tree, loss, is_law, is_average, .. } = picks[0].clone();
            Ok(Member { trees: vec![tree], loss, is_law, is_average, ..Member::default() })
        };
        Self::joined(&[found], member, || true)
    }

    /// For each size, the model that `join` makes of every search's best formula within that size.
    /// Its second argument is the size to keep to, if any. Only the choice and the smallest model
    /// are made unless `has_time()`.
    pub fn joined(
        searches: &[Vec<Finished>],
        join: impl Fn(&[&Finished], Option<usize>) -> Result<Member>,
        has_time: impl Fn() -> bool,
    ) -> Result<Self> {
        require!(
            searches.iter().all(|found| !found.is_empty()),
            "no formula has a finite loss: the target's values are too large"
        );
        let best = |cost: &dyn Fn(&Finished) -> (bool, f64)| {
            let key = |one: &Finished| (cost(one), one.tree.size());
            let lower = |a, b| if key(b) < key(a) { b } else { a };
            searches.iter().filter_map(|found| found.iter().reduce(lower)).collect::<Vec<_>>()
        };
        let chosen = join(&best(&|one| (false, one.score)), None)?;
        let mut sizes: Vec<_> = searches.iter().flatten().map(|one| one.tree.size()).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let mut others = Vec::new();
        for (_, size) in sizes.into_iter().enumerate().take_while(|&(at, _)| at == 0 || has_time())
        {
            others.push(join(&best(&|one| (one.tree.size() > size, one.loss)), Some(size))?);
        }
        Ok(Self::around(chosen, others))
    }

    /// With a member that may be of another size and loss in the place of each.
    pub fn replaced(&self, mut members: Vec<Member>) -> Self {
        Self::around(members.remove(self.chosen), members)
    }

    pub(super) fn around(chosen: Member, mut others: Vec<Member>) -> Self {
        others.sort_by(|a, b| a.size().cmp(&b.size()).then(a.loss.total_cmp(&b.loss)));
        // A smaller model with a lower loss than the chosen one is unsound or overfitted, and goes.
        let is_smaller = |one: &&Member| one.size() < chosen.size() && one.loss > chosen.loss;
        let mut members: Vec<_> =
            improving(others.iter().filter(is_smaller), |one| [one.loss]).cloned().collect();
        let larger =
            others.iter().filter(|one| one.size() > chosen.size() && one.loss < chosen.loss);
        let place = members.len();
        members.push(chosen.clone());
        members.extend(improving(larger, |one| [one.loss]).cloned());
        Self { members, chosen: place }
    }

    pub fn choice(&self) -> &Member {
        &self.members[self.chosen]
    }
}
