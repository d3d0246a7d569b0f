//! Made-up rows that are the same on any CPU.

use crate::eval::{Table, evaluate};
use crate::{Name, Result, Tree, Workers};

/// Columns of one length, with their names.
pub type Columns = Vec<(&'static str, Vec<f64>)>;

pub fn table_of(columns: &Columns) -> Result<Table<f64>> {
    let names: Vec<Name> = columns.iter().map(|&(name, _)| name.into()).collect();
    let values = columns.iter().map(|(_, values)| values.iter().copied());
    Table::of_numbers(&names, values, columns[0].1.len(), 0)
}

/// A formula's value on each row.
pub fn computed(formula: &str, columns: &Columns) -> Result<Vec<f64>> {
    let table = table_of(columns)?;
    let mut values = vec![0.0; table.cases()];
    evaluate(&[Tree::from_infix(formula)?], &table, &Workers::new(Some(1)), &mut values)?;
    Ok(values)
}

/// Gives the draws of NumPy's `PCG64(SeedSequence(seed, spawn_key=[stream]))`, so that the rows of
/// stored experiments stay the same and a peer in Python can make them too.
pub struct Draws {
    state: u128,
    increment: u128,
}

impl Draws {
    pub fn new(seed: u64, stream: u32) -> Self {
        let [start, sequence] = spread_seed(seed, stream);
        let increment = sequence << 1 | 1;
        let mut draws = Self { state: start.wrapping_add(increment), increment };
        draws.next_bits();
        draws
    }

    fn next_bits(&mut self) -> u64 {
        const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(self.increment);
        ((self.state >> 64) as u64 ^ self.state as u64).rotate_right((self.state >> 122) as u32)
    }

    pub fn uniform(&mut self, low: f64, high: f64, rows: usize) -> Vec<f64> {
        let mut share = || (self.next_bits() >> 11) as f64 / (1u64 << 53) as f64;
        (0..rows).map(|_| low + (high - low) * share()).collect()
    }
}

/// O'Neill's seed sequence, with NumPy's constants.
fn spread_seed(seed: u64, stream: u32) -> [u128; 2] {
    let hasher = |mut factor: u32, step: u32| {
        move |word: u32| {
            let word = word ^ factor;
            factor = factor.wrapping_mul(step);
            let product = word.wrapping_mul(factor);
            product ^ product >> 16
        }
    };
    let mix = |word: u32, other: u32| {
        let mixed = word.wrapping_mul(0xca01_f9dd).wrapping_sub(other.wrapping_mul(0x4973_f715));
        mixed ^ mixed >> 16
    };
    let mut hash = hasher(0x43b0_d7e5, 0x931e_8875);
    let mut pool = [seed as u32, (seed >> 32) as u32, 0, 0].map(&mut hash);
    for from in 0..4 {
        for to in (0..4).filter(|&to| to != from) {
            pool[to] = mix(pool[to], hash(pool[from]));
        }
    }
    let pool = pool.map(|word| mix(word, hash(stream)));
    let mut hash = hasher(0x8b51_f9dd, 0x58f3_8ded);
    [pool; 2].map(|pool| {
        let [a, b, c, d] = pool.map(|word| u128::from(hash(word)));
        b << 96 | a << 64 | d << 32 | c
    })
}
