//! Advancing many runs at once, on threads or on a host's workers.
//!
//! A task takes a run's state to a later one and depends on nothing else. So it may run anywhere,
//! or twice, and the results are taken in the order of the runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::checkpoint::{Checkpoint, decoded, encoded};
use super::{Budget, Run, Stop};
use crate::algorithm::Settings;
use crate::problem::Problem;
use crate::{Hooks, Result, Tree, Workers};

/// How long an answer is waited for between looks for a reason to stop.
const POLL: Duration = Duration::from_millis(50);
/// How long after the deadline an answer is still waited for.
const GRACE: Duration = Duration::from_millis(300);

/// A host's way to have [`perform`] called in other processes.
pub trait Executor: Send + Sync {
    /// Gives the tasks that follow the data that their recipes refer to.
    fn share(&self, data: &[u8]) -> Result<()>;

    /// Starts these tasks, and drops any earlier ones.
    fn submit(&self, tasks: Vec<Vec<u8>>) -> Result<()>;

    /// Waits no longer than `patience` for the task with this index.
    fn answer(&self, index: usize, patience: Duration) -> Result<Answer>;
}

pub enum Answer {
    Pending,
    /// No worker will answer it.
    Lost,
    Ready(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
struct Task {
    recipe: Vec<u8>,
    settings: Settings,
    initial: Vec<Tree>,
    state: Checkpoint,
    budget: Budget,
    /// Machines do not share a clock.
    time_left: Option<Duration>,
    is_last: bool,
}

#[derive(Serialize, Deserialize)]
struct Done {
    state: Checkpoint,
    abandoned: u64,
    stop: Stop,
}

/// A worker's side. `problem` makes the problem from the run's [recipe](Run::recipe).
pub fn perform(
    task: &[u8],
    problem: impl FnOnce(&[u8]) -> Result<Arc<dyn Problem>>,
    hooks: Arc<dyn Hooks>,
) -> Result<Vec<u8>> {
    let started = Instant::now();
    let Task { recipe, settings, initial, state, budget, time_left, is_last } = decoded(task)?;
    let run = Run::new(problem(&recipe)?, settings, state.scheme.clone(), 0).with_hooks(hooks);
    let mut run = run.with_initial(&initial)?;
    run.adopt(state)?;
    let deadline = time_left.and_then(|left| started.checked_add(left));
    let stop = run.finish(&Budget { deadline, ..budget })?;
    if is_last {
        run.state.scorer.archive.forget_visits();
    }
    Ok(encoded(&Done { state: run.checkpoint()?, abandoned: run.abandoned, stop }))
}

/// Where tasks run.
#[derive(Clone)]
pub struct Crew {
    pub workers: Workers,
    pub executor: Option<Arc<dyn Executor>>,
    /// Whether runs call the host's code, which only the calling thread may.
    pub calls_host: bool,
}

impl From<Workers> for Crew {
    fn from(workers: Workers) -> Self {
        Self { workers, executor: None, calls_host: false }
    }
}

impl Crew {
    /// Gives the executor, if there is one, what the next tasks' recipes refer to.
    pub fn share(&self, data: impl FnOnce() -> Vec<u8>) -> Result<()> {
        self.executor.as_ref().map_or(Ok(()), |executor| executor.share(&data()))
    }

    /// Spends `budget` on the run that `start` makes of each item, and hands the runs to `merge` in
    /// order until it returns false. If this `is_last`, they will not be advanced again.
    pub fn advance<T: Send, R: AsMut<Run> + Send>(
        &self,
        items: Vec<T>,
        start: impl Fn(T, &Workers) -> Result<R> + Sync,
        (budget, is_last): (&Budget, bool),
        mut merge: impl FnMut(R, Stop) -> Result<bool>,
    ) -> Result<()> {
        let Some(executor) = &self.executor else {
            let work = |item, workers: &Workers| here(start(item, workers)?, budget, workers);
            let merge = |(run, stop)| merge(run, stop);
            return self.workers.in_order(items, !self.calls_host, work, merge);
        };
        let (count, alone) = (items.len(), self.workers.alone());
        let pack = |(): &mut (), item| {
            let mut run = start(item, &alone)?;
            Ok((task(run.as_mut(), budget, is_last)?, run))
        };
        let (tasks, runs): (_, Vec<_>) =
            self.workers.map(items.into_iter(), count * 500_000, || (), pack)?.into_iter().unzip();
        executor.submit(tasks)?;
        let collect = || {
            for (index, mut run) in runs.into_iter().enumerate() {
                let (run, stop) = match self.wait(&**executor, index, budget)? {
                    Some(Done { state, abandoned, stop }) => {
                        run.as_mut().adopt(state)?;
                        run.as_mut().abandoned = abandoned;
                        (run, stop)
                    }
                    None => here(run, budget, &self.workers)?,
                };
                if !merge(run, stop)? {
                    break;
                }
            }
            Ok(())
        };
        collect().and(executor.submit(Vec::new()))
    }

    /// `None` if the task is lost or too late.
    fn wait(&self, executor: &dyn Executor, index: usize, budget: &Budget) -> Result<Option<Done>> {
        loop {
            self.workers.check()?;
            let is_late = budget.deadline.is_some_and(|deadline| deadline.elapsed() > GRACE);
            match executor.answer(index, if is_late { Duration::ZERO } else { POLL })? {
                Answer::Ready(bytes) => return decoded(&bytes).map(Some),
                Answer::Pending if !is_late => {}
                Answer::Pending | Answer::Lost => return Ok(None),
            }
        }
    }
}

fn here<R: AsMut<Run>>(mut run: R, budget: &Budget, workers: &Workers) -> Result<(R, Stop)> {
    run.as_mut().set_workers(workers.clone());
    let stop = run.as_mut().finish(budget)?;
    Ok((run, stop))
}

fn task(run: &Run, budget: &Budget, is_last: bool) -> Result<Vec<u8>> {
    Ok(encoded(&Task {
        recipe: run.recipe.clone(),
        settings: run.state.settings.clone(),
        initial: if run.population.is_empty() { run.seeds.clone() } else { Vec::new() },
        state: run.checkpoint()?,
        budget: *budget,
        time_left: budget.deadline.map(|end| end.saturating_duration_since(Instant::now())),
        is_last,
    }))
}
