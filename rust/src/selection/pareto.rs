//! Survival by Pareto tournament.

use std::hint::select_unpredictable;

use rustc_hash::FxHashMap;

use crate::{Result, Rng, Workers};

/// The comparisons between checks of the deadline.
const COMPARISONS_PER_CHECK: usize = 1 << 16;

/// What candidates are compared on. No value is NaN.
pub struct Standings<'a> {
    /// Maximised.
    pub fitness: &'a [f64],
    /// Minimised: one column for each objective.
    pub objectives: &'a [Vec<f64>],
    /// Between candidates that tie on everything else, the higher loses. It may be all zeros.
    pub tie_breaks: &'a [u32],
}

impl Standings<'_> {
    /// Whether `a` is no worse than `b` by dominance and then the tie rule, and the reverse.
    #[inline(always)]
    fn at_least_as_good(&self, a: usize, b: usize) -> (bool, bool) {
        let (mut a_holds, mut b_holds) =
            (self.fitness[a] >= self.fitness[b], self.fitness[b] >= self.fitness[a]);
        for objective in self.objectives {
            a_holds &= objective[a] <= objective[b];
            b_holds &= objective[b] <= objective[a];
        }
        let (a_tie, b_tie) = (self.tie_breaks[a], self.tie_breaks[b]);
        (a_holds & !(b_holds & (a_tie > b_tie)), b_holds & !(a_holds & (b_tie > a_tie)))
    }

    /// The non-dominated candidates, one for each point: the latest that the tie rule allows.
    /// With one objective this takes O(n + d log d) for d distinct values of it.
    pub fn front(&self, workers: &Workers) -> Result<Vec<usize>> {
        let mut candidates: Vec<usize> = match self.objectives {
            [objective] => self.best_by_value(objective),
            _ => (0..self.fitness.len()).collect(),
        };
        // In this order nothing is dominated by what follows it.
        let compare = |a: f64, b: f64| a.partial_cmp(&b).expect("no value is NaN");
        candidates.sort_unstable_by(|&a, &b| {
            let by_objectives = || {
                self.objectives
                    .iter()
                    .map(|column| compare(column[a], column[b]))
                    .find(|order| order.is_ne())
            };
            compare(self.fitness[b], self.fitness[a])
                .then_with(|| {
                    by_objectives().unwrap_or(self.tie_breaks[a].cmp(&self.tie_breaks[b]))
                })
                .then(b.cmp(&a))
        });
        let mut front: Vec<usize> = Vec::new();
        // With one objective, the latest member has the lowest value, so no other need be compared.
        let rivals = if self.objectives.len() <= 1 { 1 } else { usize::MAX };
        let mut comparisons = 0;
        for candidate in candidates {
            comparisons += front.len().min(rivals);
            if comparisons >= COMPARISONS_PER_CHECK {
                comparisons = 0;
                workers.check()?;
            }
            if !front
                .iter()
                .rev()
                .take(rivals)
                .any(|&member| self.at_least_as_good(member, candidate).0)
            {
                front.push(candidate);
            }
        }
        Ok(front)
    }

    /// The best candidate for each value of the only objective.
    fn best_by_value(&self, objective: &[f64]) -> Vec<usize> {
        let (mut places, mut best_by_value) = (FxHashMap::default(), Vec::new());
        for (candidate, value) in objective.iter().enumerate() {
            let place = *places.entry(value.to_bits().swap_bytes()).or_insert_with(|| {
                best_by_value.push(candidate);
                best_by_value.len() - 1
            });
            let holder = best_by_value[place];
            best_by_value[place] =
                select_unpredictable(self.at_least_as_good(candidate, holder).0, candidate, holder);
        }
        best_by_value
    }
}

/// Removes the losers of one random tournament of `size` after another, until `target` candidates
/// are left or only the front is. Returns whether each candidate survives.
pub fn pareto_tournament(
    standings: &Standings,
    target: usize,
    size: usize,
    rng: &mut Rng,
    workers: &Workers,
) -> Result<Vec<bool>> {
    let (front, count) = (standings.front(workers)?, standings.fitness.len());
    let mut on_front = vec![false; count];
    front.iter().for_each(|&member| on_front[member] = true);
    let (mut alive, target) = (Vec::from_iter(0..count as u32), target.max(front.len()));
    while alive.len() > target {
        workers.check()?;
        let len = match standings.objectives {
            _ if size > 2 => tournament(standings, &on_front, &mut alive, target, size, rng),
            // The same call, but compiled without the loop over the objectives.
            [_] => duel(standings, &on_front, &mut alive, target, rng),
            _ => duel(standings, &on_front, &mut alive, target, rng),
        };
        alive.truncate(len);
    }
    let mut survives = vec![false; count];
    alive.iter().for_each(|&candidate| survives[candidate as usize] = true);
    Ok(survives)
}

/// One tournament, whose members lose if they would lose a [`duel`] to any other. Returns how many
/// candidates are left, at the start of `alive`.
fn tournament(
    standings: &Standings,
    on_front: &[bool],
    alive: &mut [u32],
    target: usize,
    size: usize,
    rng: &mut Rng,
) -> usize {
    // A partial shuffle moves the members to the end, with the first drawn last.
    let (mut len, start) = (alive.len(), alive.len().saturating_sub(size));
    (start..len).rev().for_each(|place| alive.swap(place, rng.below(place + 1)));
    for place in (start..len).rev() {
        let member = alive[place] as usize;
        let wins = |rival: usize| {
            rival != member && (on_front[rival] || standings.at_least_as_good(rival, member).0)
        };
        // Dominance is transitive, so those who have already lost need not be compared.
        if len > target && !on_front[member] && alive[start..len].iter().any(|&r| wins(r as usize))
        {
            len -= 1;
            alive[place] = alive[len];
        }
    }
    len
}

/// A batch of tournaments of two, without branches. Returns how many candidates are left, at the
/// start of `alive`.
#[inline(always)]
fn duel(
    standings: &Standings,
    on_front: &[bool],
    alive: &mut [u32],
    target: usize,
    rng: &mut Rng,
) -> usize {
    let (mut len, mut duels) = (alive.len(), 0);
    while len > target && duels < COMPARISONS_PER_CHECK {
        let (first, second) = rng.distinct_pair(len);
        let (a, b) = (alive[first] as usize, alive[second] as usize);
        let (a_holds, b_holds) = standings.at_least_as_good(a, b);
        let first_loses = !on_front[a] & (on_front[b] | b_holds);
        let second_loses = !on_front[b] & (on_front[a] | a_holds);
        let removes = first_loses | second_loses;
        let loser = select_unpredictable(first_loses, first, second);
        alive[select_unpredictable(removes, loser, len - 1)] = alive[len - 1];
        (len, duels) = (len - usize::from(removes), duels + 1);
    }
    len
}
