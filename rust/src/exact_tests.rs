//! The exact tests that comparisons of algorithms need and SciPy lacks.

/// Beyond either, rank sums take so many values that the normal approximation is good.
const MOST_RANKS: usize = 100;
const MOST_STEPS: usize = 5_000_000;

/// The two-sided p of the sum of the first `count` ranks, which may tie. `None` if it is too
/// costly.
///
/// Ranks are doubled, so that those of ties are whole.
pub fn rank_sum_p(ranks: &[usize], count: usize) -> Option<f64> {
    let observed: usize = ranks.get(..count)?.iter().sum();
    let mut sorted = ranks.to_vec();
    sorted.sort_unstable();
    let mut ties: Vec<_> = sorted.chunk_by(|a, b| a == b).map(|tie| (tie.len(), tie[0])).collect();
    if ties.len() > MOST_RANKS {
        return None;
    }
    ties.sort_unstable();
    let (last_size, last_rank) = ties.pop()?;
    // Each rank is drawn independently, and the draws of exactly `count` are kept at the end.
    let share = count as f64 / ranks.len() as f64;
    let chances_of = |size| (0..=count.min(size)).map(move |drawn| binomial(drawn, size, share));
    // The chance of having drawn so many, with such a sum.
    let (mut states, mut steps) = (vec![((0, 0), 1.0)], 0);
    for (size, rank) in ties {
        steps += states.len() * (count.min(size) + 1);
        if steps > MOST_STEPS {
            return None;
        }
        let mut reached = Vec::new();
        for (more, chance) in chances_of(size).enumerate() {
            let possible = states.iter().filter(|((drawn, _), _)| drawn + more <= count);
            reached.extend(possible.map(|((drawn, sum), before)| {
                ((drawn + more, sum + more * rank), before * chance)
            }));
        }
        reached.sort_by_key(|&(state, _)| state);
        let alike = reached.chunk_by(|a, b| a.0 == b.0);
        states = alike.map(|ways| (ways[0].0, ways.iter().map(|way| way.1).sum())).collect();
    }
    let of_last: Vec<f64> = chances_of(last_size).collect();
    let outcomes = states.into_iter().filter_map(|((drawn, sum), chance)| {
        Some((sum + (count - drawn) * last_rank, chance * of_last.get(count - drawn)?))
    });
    Some(two_sided(outcomes, observed))
}

/// The Cochran-Mantel-Haenszel z and its exact p. A cell is the successes and the trials of one
/// side, and then those of the other.
pub fn pooled_test(cells: &[[usize; 4]]) -> (f64, f64) {
    let (mut observed, mut chances) = (0, vec![1.0]);
    for &[solved, trials, other_solved, other_trials] in cells {
        observed += solved;
        let both = solved + other_solved;
        let mut sums = vec![0.0; chances.len() + both];
        for ours in both.saturating_sub(other_trials)..=both.min(trials) {
            let ways = log_choose(trials, ours) + log_choose(other_trials, both - ours);
            let chance = libm::exp(ways - log_choose(trials + other_trials, both));
            sums[ours..].iter_mut().zip(&chances).for_each(|(sum, before)| *sum += before * chance);
        }
        chances = sums;
    }
    let outcomes = chances.into_iter().enumerate();
    let offsets = outcomes.clone().map(|(sum, chance)| (sum as f64 - observed as f64, chance));
    let mean: f64 = offsets.clone().map(|(offset, chance)| chance * offset).sum();
    let variance: f64 = offsets.map(|(offset, chance)| chance * (offset - mean).powi(2)).sum();
    (if variance > 0.0 { -mean / variance.sqrt() } else { 0.0 }, two_sided(outcomes, observed))
}

/// Twice the smaller tail of these outcomes, each of which has a weight.
fn two_sided(outcomes: impl Iterator<Item = (usize, f64)>, observed: usize) -> f64 {
    let (mut below, mut above, mut total) = (0.0, 0.0, 0.0);
    for (outcome, weight) in outcomes {
        below += if outcome <= observed { weight } else { 0.0 };
        above += if outcome >= observed { weight } else { 0.0 };
        total += weight;
    }
    (2.0 * f64::min(below, above) / total).min(1.0)
}

fn binomial(drawn: usize, size: usize, share: f64) -> f64 {
    let log_chance = drawn as f64 * libm::log(share) + (size - drawn) as f64 * libm::log1p(-share);
    libm::exp(log_choose(size, drawn) + log_chance)
}

fn log_choose(size: usize, drawn: usize) -> f64 {
    let log_factorial = |count: usize| libm::lgamma(count as f64 + 1.0);
    log_factorial(size) - (log_factorial(drawn) + log_factorial(size - drawn))
}
