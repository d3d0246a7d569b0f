//! The settings that a run would not use, so that a config can refuse to have them changed.

use super::{Niche, Objective, Scheme, Settings};
use crate::selection::Parents;
use crate::variation::{Crossover, Initialization};

/// Settings by name, each with the reason. A name may come more than once.
#[derive(Default)]
pub struct Unused(pub Vec<(&'static str, String)>);

impl Unused {
    /// `is_boolean` is of the problem's cases.
    pub fn of(settings: &Settings, scheme: &Scheme, is_boolean: bool) -> Self {
        let mut unused = Self::default();
        unused.in_variation(settings);
        let Settings { parents, .. } = *settings;
        if parents != Parents::DoubleTournament {
            unused.add(&["parsimony"], r#"parents is not "double-tournament""#);
        }
        let has_tournaments = matches!(parents, Parents::Tournament | Parents::DoubleTournament);
        if !has_tournaments && !matches!(scheme, Scheme::Pareto(_)) {
            unused.add(&["tournament_size"], r#"parents is not "tournament""#);
        }
        let of_lexicase = &["lexicase_pool", "lexicase_epsilon"];
        if parents != Parents::Lexicase {
            unused.add(of_lexicase, r#"parents is not "lexicase""#);
        } else if is_boolean {
            unused.add(of_lexicase, "the problem's cases are Boolean, not real");
        }
        if !is_boolean {
            unused.add(&["shrink_solutions"], "the problem is no truth table");
        }
        unused.in_survival(settings, scheme);
        unused
    }

    fn add(&mut self, names: &[&'static str], reason: &str) {
        self.0.extend(names.iter().map(|&name| (name, reason.to_string())));
    }

    fn in_variation(&mut self, settings: &Settings) {
        if settings.mutations.iter().all(|one| one.is_of_whole()) {
            self.add(&["mutation_probability", "mutate_crossed"], "mutations names none at a node");
        } else if settings.mutation_probability == 0.0 {
            self.add(&["mutations", "mutate_crossed"], "mutation_probability is 0");
        }
        if settings.initialization == Initialization::Hook {
            self.add(&["initial_depth"], "initialization is a function");
        }
        if settings.crossover != Crossover::Subtree && settings.join_probability > 0.0 {
            self.add(&["join_probability"], r#"crossover is not "subtree""#);
        }
        if settings.crossover_probability == 0.0 {
            self.add(&["crossover", "mutate_crossed"], "crossover_probability is 0");
            if settings.join_probability > 0.0 {
                self.add(&["join_probability"], "crossover_probability is 0");
            }
        }
    }

    fn in_survival(&mut self, settings: &Settings, scheme: &Scheme) {
        // The ways to pick parents on which a shared fitness or a novelty score has no bearing.
        let blind = match settings.parents {
            Parents::Uniform => Some("uniform"),
            Parents::Lexicase => Some("lexicase"),
            _ => None,
        };
        match scheme {
            Scheme::Generational(scheme) => self.in_elitism(scheme.elites),
            Scheme::Layered(scheme) => {
                self.in_elitism(scheme.elites);
                if scheme.layers == 1 {
                    self.add(&["age_gap"], "there is only one layer");
                }
            }
            // Even without elites, elite_ties decides who stays in a layer that is too full.
            Scheme::Hierarchy(scheme) if scheme.layers == 2 => {
                self.add(
                    &["calibration_interval"],
                    "the one threshold between two layers never moves",
                );
            }
            Scheme::Climbing(_) => {
                let names = [
                    "parents",
                    "tournament_size",
                    "parsimony",
                    "lexicase_pool",
                    "lexicase_epsilon",
                    "crossover",
                    "crossover_probability",
                    "join_probability",
                    "mutate_crossed",
                ];
                self.add(&names, "each climber has only mutants of its own");
            }
            Scheme::Pareto(scheme) => self.in_pareto(settings, &scheme.objectives),
            Scheme::Sharing(scheme) => {
                self.in_elitism(scheme.generations.elites);
                if let Some(parents) = blind {
                    let reason = format!("{parents} parents ignore the shared fitness");
                    self.add(&["radius", "quota", "exponent"], &reason);
                } else if let Niche::Structure { quota, exponent } = scheme.niche {
                    if exponent == 0.0 {
                        self.add(&["quota"], "exponent is 0");
                    } else if quota >= settings.population_size as f64 {
                        self.add(
                            &["exponent"],
                            "no shape can exceed a quota of the whole population",
                        );
                    }
                }
            }
            Scheme::Novelty(scheme) => {
                if let Some(parents) = blind {
                    let names = ["neighbors", "archive_size", "archive_probability"];
                    self.add(&names, &format!("{parents} parents ignore novelty"));
                }
                match (scheme.archive_size > 0, scheme.archive_probability > 0.0) {
                    (true, false) => self.add(&["archive_size"], "archive_probability is 0"),
                    (false, true) => self.add(&["archive_probability"], "archive_size is 0"),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn in_elitism(&mut self, elites: usize) {
        if elites == 0 {
            self.add(&["elite_ties"], "elites is 0");
        }
    }

    fn in_pareto(&mut self, settings: &Settings, objectives: &[Objective]) {
        if settings.marker.start > settings.limits.max_depth as usize {
            self.add(
                &["marker_levels"],
                "marker_start exceeds max_depth, so every marker is empty",
            );
        }
        // A hook may read the population's density.
        let reads_density =
            |one: &Objective| matches!(one, Objective::Density | Objective::Hook(_));
        if settings.parents != Parents::Hook && !objectives.iter().any(reads_density) {
            self.add(
                &["marker_start", "marker_levels"],
                r#""density" is not among the objectives"#,
            );
        }
        let joins = settings.join_probability > 0.0
            && settings.crossover_probability > 0.0
            && settings.crossover == Crossover::Subtree;
        if settings.parents == Parents::Uniform && !joins {
            self.add(&["opening"], "parents are uniform and nothing is joined after it too");
        }
    }
}
