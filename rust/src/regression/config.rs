//! Every tuned number of a fit, with its meaning. `benches/ablation.py` changes them by name.

use serde::{Deserialize, Serialize};

use crate::algorithm::{Objective, Pareto, Scheme, Settings};
use crate::diversity::Marker;
use crate::selection::Parents;
use crate::variation::Mutation::{Borrow, Delete, Insert, Point, PowerLaw, Residual, Rewrite};
use crate::variation::{Crossover, DEPTHS, Initialization, Limits, Mutation};

/// Declares structs whose fields each stand beside their default.
macro_rules! groups {
    ($($(#[$about:meta])* $group:ident {
        $($(#[$meaning:meta])* $field:ident: $kind:ty = $default:expr,)+
    })+) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $group {
            $($(#[$meaning])* pub $field: $kind,)+
        }

        impl Default for $group {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }
    )+};
}

groups! {
    /// The default suits a table with a numeric target.
    Config {
        evolution: Evolution = Evolution::default(),
        schedule: Schedule = Schedule::default(),
        islands: Islands = Islands::default(),
        /// The long search for the most accurate formula.
        search: Stage = Stage::default(),
        /// The short searches from scratch for a small, exact formula. In one long search, large
        /// approximations crowd out the steps towards it.
        restart: Stage = Stage {
            rows: 96,
            has_extremes: false,
            has_doubts: false,
            leeway: 1.5,
            rewrite_rate: 0.4,
            residual_rates: (0.15, 0.5),
            template_start: 250,
            sparsity: 0.5,
            price: 1.0,
        },
        scaling: Scaling = Scaling::default(),
        sampling: Sampling = Sampling::default(),
        optimiser: Optimiser = Optimiser::default(),
        criterion: Criterion = Criterion::default(),
        prior: Prior = Prior::default(),
        noise: Noise = Noise::default(),
        remote: Remote = Remote::default(),
        rewrites: Rewrites = Rewrites::default(),
        residuals: Residuals = Residuals::default(),
        reductions: Reductions = Reductions::default(),
        templates: Templates = Templates::default(),
        finishing: Finishing = Finishing::default(),
        averaging: Averaging = Averaging::default(),
        levels: Levels = Levels::default(),
        forms: Forms = Forms::default(),
        domain: Domain = Domain::default(),
        units: Units = Units::default(),
        proofs: Proofs = Proofs::default(),
        systems: Systems = Systems::default(),
        lags: Lags = Lags::default(),
        classes: Classes = Classes::default(),
        odes: Odes = Odes::default(),
    }

    /// The default algorithm, and what any algorithm is given.
    Evolution {
        population_size: usize = 200,
        crossover_probability: f64 = 0.25,
        mutation_probability: f64 = 0.85,
        mutations: [Mutation; 7] = [Point, Insert, Delete, Borrow, Residual, Rewrite, PowerLaw],
        /// A child may have this many times a formula's nodes, as fitting prunes it.
        child_size: f64 = 1.3,
        /// The share of the first population that may be formulas from earlier stages.
        seeded_share: f64 = 0.1,
        /// New constants are drawn from ± this. Fitting moves them at once.
        constant_range: f64 = 2.0,
        /// New variables' coefficients are drawn from ± this, if it is given, and are otherwise 1.
        coefficient_range: Option<f64> = None,
        /// Each stage starts with a power law too, if at most this many columns are positive.
        power_law_variables: usize = 16,
        /// Random trees draw the usual functions this many times as often as the special ones, which
        /// mostly come where the residuals call for them.
        usual_odds: usize = 8,
        /// How often one shape is fitted, each time from other parameters. Refusing the rest also
        /// keeps clones out of the population.
        most_visits: u8 = 2,
        /// After an exact formula, this many more trees are tried in case a shorter one exists.
        patience: u64 = 2000,
    }

    /// How the budget is divided among the stages.
    Schedule {
        /// The first restarts get at most this share, and are at most so many.
        restart_share: f64 = 0.4,
        first_restarts: u64 = 5,
        restart_evaluations: u64 = 2000,
        /// The share of the rest, and the most evaluations, of the first long stage.
        survey_share: f64 = 0.2,
        most_survey: u64 = 40_000,
        /// If it leaves less than this share of a constant's loss, there may be a law.
        law_loss: f64 = 0.2,
        /// The share of the rest that further restarts then get, and else.
        law_shares: (f64, f64) = (0.7, 0.1),
        /// Beyond this budget, the last long stage's rows grow as this power of it.
        usual_budget: f64 = 1e5,
        row_power: f64 = 0.4,
        /// The evaluations that a second counts as.
        rate: f64 = 5e4,
        /// Its front goes on with this many times the rows, for these shares of the evaluations and
        /// of the time.
        race_rows: f64 = 6.0,
        race_shares: [f64; 2] = [0.08, 0.3],
        /// The most nodes in successive restarts.
        restart_sizes: [usize; 3] = [18, 26, 34],
        /// How many formulas each restart passes on to the long search.
        restart_seeds: usize = 5,
        /// Restarts are made in waves, within which none hears of another's failed rows. The first
        /// is alone, the second wave has the first of these, and then they double up to the second.
        waves: (usize, usize) = (4, 256),
        /// The share spent on columns as they are, where some have been centred.
        uncentred_share: f64 = 0.3,
        /// The share spent on learning whether a formula explains far targets.
        pilot_share: f64 = 0.1,
    }

    /// The island model, on which every stage but a restart runs.
    Islands {
        /// With the default algorithm: how many there are unless the user says,
        count: usize = 2,
        /// and the population of each.
        population_size: usize = 100,
        /// A stage has fewer islands if each would get fewer evaluations than this.
        least_share: u64 = 4000,
        /// The fewest and the most generations between migrations.
        intervals: (u64, u64) = (5, 400),
        /// Within those, an interval is this share of the generations so far. News is frequent at
        /// first, and later a task is long enough to be worth sending to another machine.
        growth: f64 = 0.15,
        /// The share of an island that it sends to the next.
        migrant_share: f64 = 0.1,
    }

    /// One run of the algorithm.
    Stage {
        /// The most rows that formulas are fitted on.
        rows: usize = 1024,
        /// Whether the sample holds each column's lowest and highest value, and one of its zeros.
        has_extremes: bool = true,
        /// Whether formulas are charged for poles, waves and resting on few rows. A step towards
        /// an exact law may have any of those.
        has_doubts: bool = true,
        /// A formula is fitted in full only if its deviance promises to come this near the best of
        /// its size.
        leeway: f64 = 0.1,
        /// The chance that a child with a new shape is rewritten all the same.
        rewrite_rate: f64 = 0.1,
        /// The chance that a child gets the terms that its residuals call for: if its shape is new,
        /// and if that has been fitted enough.
        residual_rates: (f64, f64) = (0.1, 0.5),
        /// From this many trees on, the nth is a template with a chance of this many in n. The
        /// simplest laws are found before, and later the parents are worth more. 0 is never.
        template_start: u64 = 0,
        /// A further price for each parameter and call, of which a law has few.
        sparsity: f64 = 0.0,
        /// The share of the price of a nat. At the full price the search stalls at middling sizes.
        price: f64 = 0.75,
    }

    /// The change of units that makes a table well scaled.
    Scaling {
        /// A column is centred only if its mean is this many deviations from 0. Centring costs
        /// nodes and hides products and powers, but single precision needs it beyond here.
        far_from_zero: f64 = 50.0,
        /// Up to this many deviations, a law is also sought in the column as it is.
        too_far_from_zero: f64 = 1e4,
        /// A column of this size keeps its units, in which angles and exponents are often plain.
        moderate: (f64, f64) = (0.25, 8.0),
        /// With absolute error, targets are winsorised if they are this many times further from
        /// the median than all the others,
        outlier_gap: f64 = 20.0,
        /// and at most this share of the rows.
        outlier_share: f64 = 0.2,
    }

    /// Which rows of a large table stand in for all.
    Sampling {
        /// Many columns cut the rows, so that a sample has no more values than this,
        most_cells: usize = 1 << 22,
        /// but not below this.
        fewest_rows: usize = 256,
        /// A value is rare if it is this many deviations from its column's mean.
        rare_deviations: f64 = 3.0,
        /// Rare rows are drawn more often, but at most this share of a sample is owed to that.
        rare_share: f64 = 1.0 / 3.0,
        /// Rows that must be in a sample add at most this share to it.
        required_share: f64 = 0.25,
        /// A row outside the sample fails a formula if its error is this many times any inside.
        failure_ratio: f64 = 10.0,
        /// How many of the worst such rows later samples hold.
        failures_kept: usize = 4,
    }

    /// Levenberg-Marquardt.
    Optimiser {
        /// The steps and the tolerance of a fit during the search.
        steps: usize = 4,
        tolerance: f64 = 0.003,
        /// A step that leaves less than this share of the loss is not counted,
        free_step: f64 = 0.8,
        /// up to this many steps in all.
        most_steps: usize = 60,
        /// The first damping, as a multiple of what rounding errors call for, and its least value.
        first_damping: (f64, f64) = (2e3, 1e-7),
        /// What the damping is multiplied by after a good step, and after a failed one.
        damping_factors: (f64, f64) = (0.05, 20.0),
        /// A step is good if it gains this share of what the linear model predicts.
        good_share: f64 = 0.5,
        /// What the damping is multiplied by if the normal equations cannot be solved.
        singular_factor: f64 = 100.0,
        /// Reweighted least squares for the outer parameters takes at most this many steps,
        reweighting_steps: usize = 6,
        /// and stops at one that leaves more than this share of the loss.
        reweighting_progress: f64 = 0.98,
        /// How often a formula is fitted, with a pruning in between.
        pruning_rounds: usize = 3,
        /// A bracket is tried as a constant if its offset is this many times its weights.
        dwarfing: f64 = 100.0,
        /// In rounding, moving a parameter by its own size counts as this share of one's cost,
        rounding_restraint: f64 = 0.25,
        /// and none but the offset may grow by more than this factor to make up for another.
        rounding_growth: f64 = 10.0,
        /// The steps in which the others may make up for one rounding.
        rounding_steps: usize = 2,
        /// Making an inner weight 1 may cost as much as this many roundings.
        unit_roundings: usize = 40,
        /// A closed form is taken only where the data fix a parameter so well that an arbitrary
        /// number would match one with at most this chance.
        closed_form_chance: f64 = 0.005,
        /// Below errors of this size single precision cannot rank formulas, and double takes over.
        single_precision: f64 = 1e-5,
    }

    /// The prices of the description length.
    Criterion {
        /// Errors this small against the target's deviation are rounding: the fit is exact.
        exact: f64 = 1e-11,
        /// What a nat costs, in nats of the likelihood.
        price: f64 = 1.0,
        /// However many rows there are, a part must be worth reading: its price stays as for this
        /// many.
        most_rows: f64 = 5000.0,
        /// That is for formulas of up to this size.
        usual_size: f64 = 50.0,
        /// Uneven weights leave the price as for at least this many rows.
        fewest_rows: f64 = 30.0,
        /// The nats of a parameter that is on the edge of being pruned.
        weak_parameter: f64 = 1.2,
        /// An inner parameter costs at least this share of what the BIC charges.
        least_inner: f64 = 0.0,
        /// The deviance of a row, and the nats, that a formula is charged if it may blow up.
        instability: (f64, f64) = (0.7, 15.0),
        /// A short formula with no pole is not charged if its scaled errors are as small as this.
        steep_errors: f64 = 0.16,
        /// A parameter may lower the deviance of all rows by this many times its squared jackknife
        /// t.
        jackknife_credit: f64 = 10.0,
        /// A row decides a formula alone if its leverage is the inverse of this.
        leverage_factor: f64 = 2.0,
        /// The price of a nat rises by this times the parameters over the rows that they leave.
        small_sample: f64 = 1.0,
        /// The deviance of a row that a wave is charged, and one that the data do not see repeat,
        wave: (f64, f64) = (0.02, 0.2),
        /// which takes this many periods.
        periods: f64 = 2.0,
        /// A wave is not charged if its frequencies and its phase are this near to plain ones.
        plain_wave: f64 = 0.04,
    }

    /// The nats that spell out each part of a formula, beyond those that name a variable.
    Prior {
        /// That the target depends on the inputs at all.
        relation: f64 = 3.0,
        term: f64 = 1.5,
        /// Each further factor of a product.
        factor: f64 = 1.0,
        /// Each step of an exponent beyond 1, and its minus sign.
        power: f64 = 1.0,
        /// Beyond this many steps, their price grows as their square.
        usual_steps: f64 = 3.0,
        bracket: f64 = 1.5,
        offset: f64 = 2.5,
        /// An offset within a bracket or a call.
        shift: f64 = 1.2,
        /// A root, logarithm, exponential, fitted power or the like.
        call: f64 = 3.5,
        /// A root or fitted power in a formula that is one product of powers.
        power_law: f64 = 0.5,
        wave: f64 = 8.0,
        /// An absolute value, a sign, a minimum or a maximum.
        kink: f64 = 5.0,
        /// A comparison, with its place.
        step: f64 = 11.0,
        /// An inverse of a trigonometric function, or the error function.
        special: f64 = 7.0,
        variable_exponent: f64 = 12.0,
        /// More for each call that a call is within.
        nesting: f64 = 4.0,
    }

    /// The choice of a noise model.
    Noise {
        /// How many formulas it rests on, beyond a constant, a linear model and a power law.
        pilots: usize = 3,
        /// Fewer rows say too little of growing noise or a gross outlier, and of heavy tails.
        fewest_rows: (usize, usize) = (5, 10),
        /// Noise may grow with a target that has the wrong sign on at most this share of the rows.
        wrong_sign: f64 = 0.03,
        /// The price of a nat rises as the errors' kurtosis, over the normal one, to this power.
        kurtosis_power: f64 = 0.4,
        /// Whether noise may grow as the root of the value too.
        tries_poisson: bool = true,
        /// The deviance of a row, and the nats, by which another model must beat least squares.
        margin: (f64, f64) = (0.1, 2.0),
        /// How often a robust fit and its scale are estimated in turns.
        robust_rounds: usize = 2,
        /// That scale is at least this share of the target's.
        least_scale: f64 = 1e-6,
        /// A robust fit is taken for the mean if its mean error is within this many standard
        /// errors.
        bias_errors: f64 = 2.0,
        /// An outlier is this many robust deviations from the fit,
        outlier_deviations: f64 = 6.0,
        /// and this share of the target's.
        least_outlier: f64 = 0.06,
        /// Among too few rows for heavy tails, it is this many times the target's instead.
        lone_outlier: f64 = 20.0,
        /// Gross ones are this many times further than all other rows,
        outlier_gap: f64 = 2.5,
        /// and at most this share of them.
        outlier_share: f64 = 0.1,
        /// What one costs beyond the logarithms of its distance and its rarity.
        outlier_nats: f64 = 3.0,
    }

    /// Rows that are left out for an input far from all others.
    Remote {
        /// They are at most so many at each end of a column, and this share of all rows.
        most_rows: usize = 3,
        share: f64 = 0.1,
        /// The gap is over this many times the others' range,
        ranges: f64 = 2.0,
        /// and on a logarithmic scale this many times their reach from the median.
        tails: f64 = 1.5,
    }

    /// The `rewrite` operator.
    Rewrites {
        /// How often a shape that has been fitted enough is rewritten in search of a new one.
        attempts: usize = 2,
        /// The odds of each kind, in the order in which `variation/rewrite.rs` lists them.
        odds: [usize; 10] = [1, 3, 1, 1, 1, 1, 1, 1, 1, 1],
        /// The size of a new parameter: small enough to disturb little, and yet to have a slope.
        nudge: f64 = 0.05,
        /// The chance of going on into a bracket or an argument.
        descent: f64 = 0.5,
        /// The chance that a new factor divides, where it can.
        division: f64 = 0.4,
        /// The chance that a new product is a power law.
        power_law: f64 = 0.3,
        /// The most variables in a new product, and in a new power law.
        most_factors: (usize, usize) = (3, 6),
        /// A new power law's exponents are within ± this.
        exponent_range: f64 = 0.3,
        /// The chance that an exponent goes on a whole sum.
        whole_sum: f64 = 0.3,
        /// A saturation starts within this share of the target's range from its end.
        saturation_inset: f64 = 0.03,
    }

    /// The `residual` operator.
    Residuals {
        /// The odds of new products, a changed term, a local term, a wave and a bend.
        odds: [usize; 5] = [8, 12, 7, 1, 1],
        /// The chance that it works within a bracket or a call.
        inner: f64 = 0.4,
        /// The chance that a new term is a multiple of an old one.
        on_term: f64 = 0.5,
        /// The chance that a new factor goes on a whole sum.
        whole_sum: f64 = 0.4,
        /// The chance of one more term, and the most terms and factors.
        further_term: f64 = 0.4,
        most_terms: usize = 3,
        most_factors: usize = 4,
        /// How many powers, calls and parts of the formula itself each factor is the best of.
        powers: usize = 48,
        calls: usize = 32,
        own_factors: usize = 3,
        /// The chance that a product is of powers and those parts alone.
        plain: f64 = 0.4,
        /// The share of its estimated weight that a term starts with.
        step: f64 = 0.6,
        /// The most values that are kept of each kind of factor.
        most_cells: usize = 1 << 22,
        /// How many a local term is the best of, and how often its width halves the range.
        local_terms: usize = 12,
        local_octaves: (f64, f64) = (1.0, 4.5),
        /// The chance that a peak is in two variables.
        spot: f64 = 0.5,
        /// A periodogram has at least the first number of cycles, and at most the second a row.
        cycles: (f64, f64) = (12.0, 5.0),
        /// By how many nats a wave or a local term must stand out from the best that noise gives.
        least_nats: f64 = 2.0,
        /// The largest arguments that a bend is tried with.
        bend_reaches: [f64; 2] = [0.5, 0.95],
    }

    /// Restarts on a smaller problem.
    Reductions {
        /// Their share of the restarts that follow the first long stage,
        share: f64 = 0.8,
        /// and the rows of all of those.
        rows: usize = 192,
        /// How many of that stage's formulas the symmetries are read from.
        approximations: usize = 3,
        /// The chance that one uses them, and how often its tolerance for them halves 1.
        symmetry: f64 = 0.85,
        tolerance_octaves: (f64, f64) = (1.5, 5.0),
        /// The odds of each link, in the order in which `regression/reduction/mod.rs` lists them.
        link_odds: [usize; 10] = [4, 6, 5, 3, 1, 1, 1, 1, 1, 1],
        /// No row weighs more than this quantile of the weights.
        weight_quantile: f64 = 0.8,
        /// The largest power of a variable in a symmetry.
        largest_power: f64 = 8.0,
    }

    /// The `power-law` operator.
    Templates {
        most_variables: usize = 9,
        largest_exponent: f64 = 8.0,
        /// With fewer rows than this, a template would fit anything.
        fewest_rows: usize = 16,
        steps: usize = 12,
        tolerance: f64 = 1e-3,
        /// An exponent this near a whole number is rounded to it, and any other to a half.
        whole_within: f64 = 0.35,
        /// The chance of using the parent's products at all, and then for each power law.
        inheritance: (f64, f64) = (0.75, 0.7),
        /// The chance that the target is taken to be the logarithm of a law.
        logarithmic_target: f64 = 0.2,
        /// The chance that a factor is an exponential.
        exponential: f64 = 0.2,
        /// The chance that a bracket is a logarithm, and else another function.
        bracket_functions: (f64, f64) = (0.05, 0.2),
        /// The chance that a power law has a variable of either sign as a factor.
        signed_factor: f64 = 0.5,
        /// A bracket starts as the first plus one of the others times each of its parts.
        bracket_weights: [f64; 5] = [0.7, 0.7, 0.2, -0.07, -0.2],
        /// New exponents are within ± one of these, and inherited ones move by the last.
        exponent_ranges: [f64; 3] = [0.3, 1.0, 0.01],
        /// The range of the scale of a function's argument.
        argument_scales: (f64, f64) = (0.2, 2.0),
    }

    /// The last fit and the rounding of the constants.
    Finishing {
        most_rows: usize = 16_384,
        /// Earlier stages' formulas of up to this size are finished too. The long search judges
        /// each with an offset, and so may have dropped a law for another formula of its size.
        law_size: usize = 15,
        /// With `max_time`, the rows for each second of it.
        rows_per_second: f64 = 1000.0,
        /// The seconds kept back for it: in all, for each row fitted, and for each row of the
        /// table.
        seconds: [f64; 3] = [0.03, 8e-5, 4e-7],
        steps: usize = 12,
        tolerance: f64 = 1e-4,
        /// The share of the price at which it prunes. The full price would only turn one member of
        /// the front into another.
        pruning_share: f64 = 0.1,
        /// Rounding may move a constant by this share of its standard error.
        rounding_errors: f64 = 0.3,
        /// The logarithm of the errors on new rows exceeds that of the leave-one-out errors by this
        /// times the structure's nats for each row.
        optimism: f64 = 0.15,
    }

    /// Model averaging, for a small table on which no law shows.
    Averaging {
        /// It is for tables of at most so many rows and cells,
        most_rows: usize = 1024,
        most_cells: usize = 250_000,
        /// and at least so many rows.
        fewest_rows: usize = 12,
        /// A formula stands if its description is shorter than a constant's by this deviance of a
        /// row.
        decisive_lead: f64 = 2.3,
        /// A constant gives way if a permutation test finds a relation at this level,
        level: f64 = 0.02,
        /// with so many shuffles,
        shuffles: usize = 199,
        /// against terms whose effects have this share of their estimates' variance.
        signal: f64 = 0.5,
        /// Any other formula gives way if it differs from the average by this share of the
        /// variance.
        least_gap: f64 = 0.03,
        /// Those two where the best formula has effects and is no law, as chance then plays more.
        with_effects: (f64, f64) = (4.0, 0.003),
        /// That takes so many variables, effects included.
        wide: usize = 24,
        /// The share of the price of a nat that the average's members pay.
        price: f64 = 0.2,
        /// A weight's logarithm falls with the description length by this times the root of the
        /// rows.
        sharpness: f64 = 0.6,
        /// In a refit, the deviance of a row by which it may trail its own terms fitted plainly.
        refit_margin: f64 = 0.3,
        /// Beside the highest.
        least_weight: f64 = 0.01,
        /// Of a member, and of the result.
        most_instability: f64 = 0.15,
        /// On this many rows, the ridge regression counts as much as all the formulas.
        ridge_rows: f64 = 40.0,
        /// The quantiles of a column at which it has steps, and their slope over one deviation.
        knots: [f64; 3] = [0.15, 0.5, 0.85],
        steepness: f64 = 2.0,
        most_terms: usize = 64,
        /// The grid's further rows, and the share of their cells that come from another row.
        mixed_rows: usize = 512,
        swapped_share: f64 = 0.3,
        /// Each node must bring the formula nearer to the average by this share of the noise,
        node_price: f64 = 0.002,
        /// and earlier terms must leave this share of a new one's variance.
        least_novelty: f64 = 0.01,
    }

    /// Constants that depend on a category's level.
    Levels {
        /// The share of the budget for the short search that their first values are improved by.
        pilot_share: f64 = 0.2,
        /// How many of a search's formulas get effects of their own.
        formulas: usize = 4,
        /// They are fitted to this many times the rows that finishing has.
        row_factor: usize = 2,
        /// The rounds of selection, the most new effects in each, and the steps that fit them.
        rounds: usize = 6,
        most_new: usize = 6,
        steps: usize = 2,
        /// Each must promise this share of what the round's best does.
        rival_share: f64 = 0.05,
        /// The share of its promise that counts, for each part that an effect adds to a formula.
        new_part: f64 = 0.9,
        /// The nats that an effect must earn before the search, and after it.
        prices: (f64, f64) = (1.0, 4.0),
        /// And the deviance of a row, times the root of its levels.
        reading: f64 = 0.0006,
        /// The evaluations of a search on the rows of one level, where no effect is needed.
        level_evaluations: u64 = 4000,
        /// It is made if the budget holds so many such searches, and passes on so many formulas.
        level_searches: u64 = 4,
        level_formulas: usize = 2,
        /// About the nats of a node.
        node_nats: f64 = 1.5,
        /// With more pairs of a number and a category, only a formula's own terms are tried.
        most_pairs: usize = 500,
        /// A row's value in the search comes from all but its own of so many parts of the rows.
        folds: u32 = 10,
        /// The most levels that a step treats jointly, besides those of the largest effect.
        dense_levels: usize = 200,
        /// Whole numbers may be levels if there are so many, with so many rows each,
        fewest_numbers: usize = 7,
        rows_per_number: usize = 50,
        /// and they explain this deviance of a row that a search has left.
        number_gain: f64 = 0.1,
    }

    /// A form that the user has written.
    Forms {
        /// The rows on which minima are sought, and on which the best few are compared,
        rows: (usize, usize) = (384, 4096),
        /// with so many more for each value that is fitted.
        rows_per_unknown: usize = 8,
        /// A descent starts from the best of so many guesses.
        guesses: usize = 8,
        /// The search ends after the first, plus the second for each constant that is not linear,
        /// descents without a better minimum.
        patience: (usize, usize) = (40, 50),
        most_nonlinear: usize = 10,
        /// It takes at most this many times as many in all.
        most_patiences: usize = 6,
        /// And at most this share of `max_time`.
        time_share: f64 = 0.5,
        /// The most constants that one hop from the best minimum guesses anew.
        most_hopped: usize = 3,
        /// With more levels than this, each gets less patience.
        searched_levels: f64 = 20.0,
        /// How many minima are kept, and the share by which their losses must differ.
        minima: usize = 4,
        distinct: f64 = 1e-4,
        /// Finished losses that differ by this share are equal.
        tie: f64 = 1e-7,
        /// The steps and the tolerance of a descent, of a finish, of the last undamped steps, and of
        /// a fit with unknown functions.
        descent: (usize, f64) = (30, 1e-6),
        finish: (usize, f64) = (500, 1e-12),
        polish: (usize, f64) = (40, 1e-22),
        joint: (usize, f64) = (25, 1e-4),
        first_damping: f64 = 1e-3,
        damping_range: (f64, f64) = (1e-20, 1e10),
        /// What the damping is multiplied by after the best step, and after a first failure.
        damping_factors: (f64, f64) = (0.1, 4.0),
        /// The share of its last length that a column is damped by at least.
        scale_memory: f64 = 0.7,
        /// The chance that a guess makes the two parts of a sum cancel in some row,
        meeting: f64 = 0.5,
        /// and otherwise the decades of their ratio.
        term_decades: (f64, f64) = (-2.0, 1.5),
        exponent_decades: (f64, f64) = (-0.7, 0.9),
        /// The decades of a function's argument, and with a small chance those of a far one.
        argument_decades: [(f64, f64); 2] = [(-1.0, 1.2), (1.0, 3.0)],
        far_share: f64 = 0.25,
        /// A periodogram's step, as the angle that it adds across the rows.
        frequency_step: f64 = 2.5,
        most_frequencies: usize = 5000,
        peaks: usize = 3,
        /// A periodogram follows each better minimum, and every so many descents.
        scan_interval: usize = 24,
        most_scans: usize = 8,
        /// The deviance of a row, and the nats, by which another noise model must beat least squares.
        noise_margin: (f64, f64) = (2.0, 10.0),
        /// The rows on which unknown functions are searched for.
        function_rows: usize = 1024,
        /// Those of the polynomials that stand in for them at first, up to so many terms, each with
        /// so many rows.
        degrees: [usize; 5] = [2, 4, 6, 8, 10],
        most_terms: usize = 70,
        rows_per_term: usize = 3,
        /// The degree stops rising after so many in a row that predict no better.
        degree_patience: usize = 2,
        /// The first degree, where an argument holds a constant.
        moving_degree: usize = 3,
        /// The share of the patience for that first fit.
        polynomial_effort: f64 = 0.15,
        /// A formula matches a polynomial if its errors are within this many times that one's,
        match_factor: f64 = 3.0,
        /// and below this share of the function's deviation.
        most_mismatch: f64 = 1e-3,
        /// After a match, this many more trees are tried in case a shorter one exists.
        exact_patience: u64 = 400,
        /// How many of a stage's formulas are tried in the form.
        candidates: usize = 3,
        /// How many long stages each of several functions has.
        long_rounds: usize = 2,
    }

    /// Where a formula must hold, and when it holds beyond.
    Domain {
        /// The domain passes each end of a column by this share of its range,
        input_margin: f64 = 0.1,
        /// but an end that is moved towards 0 keeps this share of its size.
        least_share: f64 = 0.7,
        /// What is no law and may run wild is held this share of its fitted values' range beyond them.
        fitted_margin: f64 = 0.25,
        /// Over the domain, outputs may stray this many times the target's range beyond it.
        output_margin: f64 = 2.0,
        /// Bounds this many times wider than that are charged as a pole is.
        wild_ratio: f64 = 100.0,
        /// The passes of interval arithmetic for a formula in the search, and at the end.
        search_passes: usize = 24,
        final_passes: usize = 1000,
        /// A law has a structure of at most this many nats,
        law_nats: f64 = 40.0,
        /// leaves at most this share of a constant's loss,
        law_loss: f64 = 0.3,
        /// and is this many nats ahead of any simpler formula, and no further behind the best.
        law_evidence: f64 = 6.0,
        /// For each of its own nats, it leads the constant by the first, plus the second times the
        /// share of the loss that it leaves.
        law_lead: (f64, f64) = (1.0, 45.0),
        /// The jackknife may leave this deviance of a row unconfirmed.
        law_doubt: f64 = 0.5,
    }

    /// What the units of the columns change.
    Units {
        /// The further nats of a constant that has a dimension.
        price: f64 = 3.0,
        /// A formula with no such constant is not charged for straying, up to this in scaled units.
        reach: f64 = 1e6,
        /// The share of the restarts that are on dimensionless groups, besides the first,
        share: f64 = 0.6,
        /// in a table of at most this many columns.
        most_columns: usize = 24,
        /// The shortest groups of up to this many random bases are taken.
        bases: usize = 12,
        /// The chance that columns of one dimension may be subtracted first.
        differences: f64 = 0.3,
        /// The chance that the groups are made of what slopes have shown, once there are slopes.
        symmetry: f64 = 0.6,
        /// The chance that no link is drawn.
        no_link: f64 = 0.25,
        /// Rounding all constants to what the conversions alone give counts as this many roundings.
        conversion_roundings: usize = 70,
    }

    /// The passes of interval arithmetic that may prove a formula monotone or bounded.
    Proofs {
        search_passes: usize = 150,
        final_passes: usize = 3000,
    }

    /// System identification.
    Systems {
        /// The shares of what is left of the budget for the search one step ahead, for stepwise
        /// selection, and for the evolutionary search. More stepwise selection gets the rest.
        one_step_share: f64 = 0.2,
        stepwise_share: f64 = 0.5,
        evolution_share: f64 = 0.4,
        /// The shares of stepwise selection for finding a hidden state, and for each start.
        state_share: f64 = 0.25,
        path_share: f64 = 0.5,
        /// The rows that stepwise selection simulates,
        stepwise_rows: usize = 4096,
        /// in runs of this share of a short record, and at most so long.
        run: (f64, usize) = (0.6, 1024),
        /// It moves to longer runs if the errors over whole records are this many times larger.
        drift: f64 = 3.0,
        /// The rows that the evolutionary search simulates, in runs of at least this many.
        rows: usize = 2048,
        shortest_run: usize = 256,
        /// Evolution adds nothing to longer formulas that stepwise selection does not.
        evolved_size: usize = 40,
        /// How many formulas of the first search are starts.
        one_step_seeds: usize = 3,
        /// Linear starts read so many lags of each output, if they have at most so many terms.
        orders: [usize; 3] = [1, 2, 99],
        most_linear: usize = 120,
        /// The lengths of the runs that lead up to a free run.
        stages: [usize; 3] = [1, 8, 64],
        /// The steps and the tolerance of a fit.
        fit: (usize, f64) = (6, 1e-3),
        thorough_fit: (usize, f64) = (30, 1e-5),
        /// The steps before a fit: with a hidden state held, and with a new term's insides held.
        first_steps: (usize, usize) = (2, 3),
        /// How many of the terms that promise most are fitted, and how many removals.
        proposals: usize = 4,
        removals: usize = 3,
        /// The most products that are tested at a time.
        most_products: usize = 800,
        /// How many tested terms count as one evaluation.
        terms_per_evaluation: usize = 8,
        /// How much the argument of a new `tanh` changes over a variable's range.
        tanh_span: f64 = 3.0,
        /// Where hinges are tried, as shares of a variable's range.
        knots: [f64; 4] = [0.2, 0.45, 0.7, 0.87],
        /// The share of its estimated weight that a new term starts with.
        first_weight: f64 = 1e-3,
        /// A saturation starts this share of the range within an output's end, and a state's.
        insets: [f64; 2] = [0.01, 0.15],
        /// It is tried at every so many steps.
        saturation_interval: usize = 3,
        /// A removal is tried if it promises to cost less than this many parameters' nats.
        pruning_nats: f64 = 1.5,
        /// No other is tried if it costs at most these multiples of its estimate and of that limit.
        pruning_slack: (f64, f64) = (2.0, 0.1),
        /// Selection ends after so many steps that gain less than this deviance of a row.
        patience: usize = 3,
        least_gain: f64 = 1e-3,
        /// The price of a nat rises as a power of the errors' autocorrelation time: in the search,
        /// and in the choice.
        correlation_powers: (f64, f64) = (0.25, 0.5),
        /// In both, for a plant that integrates. It never forgets the noise in a run's first values.
        integrating_power: f64 = 0.75,
        /// The autocorrelations are summed until one is below this.
        least_correlation: f64 = 0.05,
        /// The deviance of a row that a nonlinear system must earn, as a linear one extrapolates.
        nonlinear_charge: f64 = 0.1,
        /// The deviance of a row for the logarithm of the longest lag, beyond the usual ones.
        lag_charge: f64 = 0.2,
        /// The most lags of a hidden state, and the most runs, each of which has initial values.
        state_order: usize = 3,
        most_state_runs: usize = 20,
        /// The rows on which its poles are sought, the random starts for each way to read it, and
        /// how many of those are fitted in full.
        state_rows: usize = 1024,
        state_starts: [usize; 3] = [12, 30, 150],
        state_finalists: usize = 4,
        /// In such a start, the chance of a complex pair of poles, and the other inputs' gain
        /// beside the main one's.
        complex_poles: f64 = 0.7,
        minor_gain: f64 = 0.01,
        /// The deviance of a row that it must earn, as it makes a model harder to use.
        state_charge: f64 = 0.15,
        /// The end of each record, on which formulas are tested after a fit to the rest.
        validation_share: f64 = 0.25,
        /// The weight of that test in the choice.
        validation_weight: f64 = 0.25,
        /// How many of the best take that test, and how many are then fitted to more rows.
        finalists: usize = 8,
        last_finalists: usize = 3,
        /// The steps of each test signal, and the longest piece of the record in the first.
        test_steps: usize = 1024,
        shortest_piece: usize = 16,
        /// How many times the target's range a simulation may stray beyond it.
        margin: f64 = 0.5,
        /// One that is this many times wider than that is charged this deviance of a row.
        wild_ratio: f64 = 3.0,
        stray_charge: f64 = 1.5,
        /// A plant integrates if an offset's effect grows this many times in the second half of a
        /// run, and a linear system's unseen errors are below this share of a constant's.
        integration: (f64, f64) = (1.6, 0.3),
        /// A formula that explodes is held this many times the range beyond it.
        confinement: f64 = 1.0,
        /// A run that passes this, in scaled units, has diverged.
        divergence: f64 = 1e6,
        /// A free run follows the records if its errors are below these shares of a constant's: on
        /// all rows, and on unseen ones.
        following: (f64, f64) = (0.7, 0.9),
        /// Unless both are below this share, it must also be more than a shared trend.
        sure_errors: f64 = 0.05,
        /// If none does, and the loss one step ahead is below this share of the best free run's,
        one_step_lead: f64 = 0.9,
        /// the horizon is the longest of these at which the errors stay below this share.
        horizons: [usize; 2] = [4, 16],
        horizon_errors: f64 = 0.15,
    }

    /// The lags of a system that the user leaves to the data.
    Lags {
        /// Every signal may be read this far back.
        usual: usize = 5,
        /// The most further lags that are tested, of all signals together, and on how many rows.
        most_candidates: usize = 1000,
        rows: usize = 2048,
        most_found: usize = 6,
        /// A lag must gain this deviance of a row for the logarithm of its ratio to the usual,
        price: f64 = 0.12,
        /// and so many nats more than chance would.
        least_nats: f64 = 4.0,
        /// An input's lag brings so many on each side of it.
        neighbours: usize = 2,
        /// A dead time must leave less than this share of the variance, and of what is left
        /// without it.
        dead_time: (f64, f64) = (0.3, 0.7),
    }

    /// The softmax over three or more classes' formulas.
    Classes {
        /// Two parameters a class need few rows,
        most_rows: usize = 4096,
        /// and each row costs more with each class.
        most_outputs: usize = 100_000,
        /// The deviations of normal priors on a formula's scale and offset, which keep the odds
        /// moderate where the classes separate.
        prior_deviations: [f64; 2] = [1.0, 3.0],
        /// With more classes than this, `max_time` must allow each
        few: usize = 10,
        /// the first, plus the second for each row.
        least_seconds: [f64; 2] = [0.01, 1e-7],
        /// The front gets no more models after this many times `max_time`.
        overrun: f64 = 1.5,
    }

    /// Differential equations.
    Odes {
        /// The most rows of the search and of the last fits, and the stretches that they come in.
        search_rows: (usize, usize) = (4096, 128),
        final_rows: (usize, usize) = (65_536, 8192),
        /// To get there, rows may be merged until a signal moves by this share of its deviation,
        bin_change: f64 = 0.01,
        /// or a smoother's half width is so many of them.
        bins_per_half: usize = 8,
        /// The search's share of the budget, and where it does not see all rows.
        shares: (f64, f64) = (0.9, 0.4),
        /// The seconds kept back for the report: in all, and for each row.
        seconds: (f64, f64) = (0.03, 1.5e-5),
        /// A fit that is later than this leaves its constants unrounded.
        overtime_seconds: f64 = 0.5,
        /// The work of simulations that counts as one evaluation.
        evaluation_nanoseconds: usize = 20_000,
        /// The rows on which a smoother is cross-validated, and its largest half width.
        probes: usize = 512,
        widest: usize = 512,
        /// Windows tie if their errors differ by this share over the root of the probes.
        window_slack: f64 = 0.3,
        /// No estimated rate is trusted to less than this share of the rates' deviation.
        rate_floor: f64 = 1e-4,
        /// The evaluations of the first search for each function, and of the longest.
        round_evaluations: (u64, u64) = (6000, 200_000),
        /// The share of what is left that a round's searches may take.
        search_share: f64 = 0.75,
        /// How many of a search's formulas are finished, and how many of their terms are kept.
        finished: usize = 40,
        kept_terms: usize = 24,
        /// An exact system ends the fit after so many rounds if it is short, and else.
        patience: (usize, usize) = (1, 3),
        /// That is, if it has at most so many parameters for each function.
        short: usize = 3,
        /// Errors this small against a state's deviation count as none.
        exact: f64 = 1e-6,
        /// The range of the integrator's tolerance, which follows the noise.
        tolerances: (f64, f64) = (2e-8, 5e-6),
        /// Within that, its share of the noise.
        tolerance_share: f64 = 1e-2,
        /// A candidate gets at most twice this many steps between two rows,
        substeps: usize = 64,
        /// and in all the most of: so many, so many a row, and so many times the best one's.
        allowance: (usize, usize, usize) = (10_000, 12, 4),
        /// It has exploded at this many times its start and its scale.
        explosion: f64 = 1e6,
        /// The steps of a fit along a known path, of a rival's simulation, and of a thorough fit.
        steps: (usize, usize, usize) = (3, 5, 15),
        /// The guesses at a form's constants: in all, and for each.
        guesses: (usize, usize) = (32, 16),
        /// The chance that a guess is positive.
        positive_guess: f64 = 0.85,
        /// The rows of the first segments, for each order, and what they are then multiplied by.
        first_length: usize = 12,
        lengthening: usize = 3,
        /// Longer segments may leave this many times the noise's variance, but at most this share
        /// of the signal's. After the search they may leave this share more.
        misfit: (f64, f64, f64) = (4.0, 0.1, 0.01),
        /// Other systems are tried there even if the best one leaves this many times as much.
        trial_misfit: f64 = 30.0,
        /// A change of a segment's start may grow by at most this factor.
        most_growth: f64 = 1e3,
        /// Residuals with a shorter autocorrelation time are noise,
        white: f64 = 1.5,
        /// and longer segments are then undone if they raise the loss by this factor.
        setback: f64 = 2.0,
        /// Correlated residuals count as no fewer rows than the first, and none as over the second.
        effective_rows: (f64, f64) = (20.0, 2000.0),
        /// Noise may be proportional to a state above one of these shares of its usual size,
        knees: [f64; 4] = [0.5, 0.15, 0.05, 0.01],
        /// if it is at least this share of the deviation, and that gains so many nats.
        least_noise: f64 = 3e-4,
        knee_nats: f64 = 4.0,
        /// What another way to interpolate an input must gain.
        interpolation_nats: f64 = 3.0,
        /// The highest degree in the library of terms.
        degree: usize = 3,
        /// Its most terms in all equations, and the most products of their values.
        most_terms: usize = 400,
        most_products: usize = 400_000_000,
        /// A search for subsets starts from at most so many terms,
        most_started: usize = 70,
        /// and visits so many more subsets for each function,
        visits: usize = 20,
        /// at each of these multiples of the terms' prices.
        prices: [f64; 2] = [1.0, 5.0],
        /// The nats of a parameter there.
        parameter_nats: f64 = 3.5,
        /// The share of a path's loss below which its linearisation is not believed.
        credible_share: f64 = 1e-5,
        /// How many subsets are proposed, and how many proposals are simulated.
        subsets: usize = 20,
        simulated: usize = 12,
        /// How often one shape is simulated for one length of the segments.
        most_visits: u8 = 2,
        /// How many formulas after each function's best are tried beside the others' best.
        runners_up: usize = 3,
        /// Changes are tried around this many of the best systems, at most so many times.
        leaders: usize = 3,
        passes: usize = 8,
        /// The most systems that are fitted again for longer segments, and that are reported.
        rivals: usize = 10,
        members: usize = 10,
        /// The nats of a parameter that may be ±1, and the least of any.
        unit_nats: f64 = 1.5,
        /// It may be if it is this near.
        unit_distance: f64 = 0.25,
        /// How far a parameter is priced by its precision with the others following, and not alone.
        joint_share: f64 = 0.5,
        /// The further nats of a factor that divides, and of a bracket that multiplies.
        pole_nats: f64 = 2.0,
        bracket_nats: f64 = 3.0,
        /// The nats of a velocity's sign or size, and of a term that another equation has too.
        friction_nats: f64 = 1.0,
        shared_nats: f64 = 3.0,
        /// In the last choice, errors below this share of the deviation that are not noise
        fine: f64 = 5e-3,
        /// count as so many values in all, and so many for each state.
        fine_values: (f64, f64) = (3.0, 2.0),
        /// A smoother's variance at a start is multiplied by this, for its bias.
        anchor_doubt: f64 = 4.0,
        /// A system is run from so many other starts, over at most so many rows.
        trial_starts: usize = 4,
        trial_rows: usize = 256,
        /// They pass the measured range by up to this many deviations.
        trial_margin: f64 = 1.5,
        /// The integrator's tolerance in those runs.
        trial_tolerance: f64 = 1e-3,
        /// The nats of failing from all of them.
        failure_nats: f64 = 10.0,
        /// What rounding may cost a system.
        rounding_nats: f64 = 0.7,
        /// The shares of what the standard errors allow that rounding tries in turn.
        rounding_shares: [f64; 2] = [1.0, 1e-2],
    }
}

impl Config {
    /// Whoever allows more nodes than usual will read parts that tell less.
    pub fn allowing(mut self, max_size: usize) -> Self {
        let ratio = (max_size as f64 / self.criterion.usual_size).max(1.0);
        self.criterion.most_rows *= ratio * ratio;
        self
    }

    pub fn for_classification() -> Self {
        let mut config = Self::default();
        // Labels are never fitted exactly.
        config.schedule.restart_share = 0.0;
        config.schedule.uncentred_share = 0.0;
        config.search.leeway = 0.05;
        config.domain.output_margin = 1e3;
        config.evolution.power_law_variables = 0;
        // The prior on the weights already keeps a term from fitting noise.
        config.criterion.price = 0.4;
        config.criterion.small_sample = 0.0;
        // Labels say little each, so many small slopes do better than a few bends. A search also
        // finds bends by chance, so they keep about the full price.
        config.prior = Prior {
            relation: 0.0,
            term: 0.3,
            factor: 5.0,
            power: 4.0,
            bracket: 4.0,
            shift: 3.0,
            call: 11.0,
            power_law: 4.0,
            wave: 20.0,
            kink: 13.0,
            step: 25.0,
            special: 17.0,
            variable_exponent: 30.0,
            nesting: 10.0,
            ..config.prior
        };
        config.criterion.least_inner = 2.0;
        config.criterion.most_rows *= 2.5;
        config.search.price = 1.0;
        config
    }

    pub fn for_systems() -> Self {
        let mut config = Self::default();
        config.evolution.coefficient_range = Some(2.0);
        config.evolution.power_law_variables = 0;
        config.evolution.usual_odds = 1;
        config.finishing.most_rows = 32_768;
        config.finishing.rows_per_second = 3000.0;
        config.finishing.seconds = [0.1, 4e-5, 1e-6];
        // The lags of a smooth signal are nearly alike, and any more damping stalls a fit.
        config.optimiser.first_damping.1 = 1e-10;
        // A free run's errors are far from independent, so it overfits easily.
        config.search.price = 0.8;
        config
    }

    pub fn for_odes() -> Self {
        let mut config = Self::default();
        // Estimated rates are never exact, and their errors are far from independent.
        config.criterion.exact = 1e-8;
        config.criterion.most_rows = 100.0;
        // A path shows a rate along one curve only, where many formulas agree.
        config.prior =
            Prior { relation: 0.0, term: 2.5, offset: 3.0, call: 4.5, wave: 4.5, ..config.prior };
        config
    }

    /// Density/Fitness with tournament parents. Each stage sets the limits.
    pub fn algorithm(&self) -> (Settings, Scheme) {
        let settings = Settings {
            population_size: self.evolution.population_size,
            limits: Limits { max_depth: 0, max_size: 0 },
            crossover_probability: self.evolution.crossover_probability,
            initialization: Initialization::Ramped,
            initial_depth: DEPTHS,
            crossover: Crossover::Subtree,
            join_probability: 0.0,
            mutation_probability: self.evolution.mutation_probability,
            mutate_crossed: true,
            mutations: self.evolution.mutations.to_vec(),
            parents: Parents::Tournament,
            tournament_size: 2,
            parsimony: 1.0,
            lexicase_pool: None,
            lexicase_epsilon: 1.0,
            marker: Marker { start: 0, levels: 3 },
            marker_schedule: None,
            shrink_solutions: false,
        };
        let objectives = vec![Objective::Density];
        (settings, Scheme::Pareto(Pareto { objectives, ..Pareto::default() }))
    }
}
