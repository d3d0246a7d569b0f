//! Long work: spreading it over threads, and stopping it early.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// How often the host is asked whether to stop. Asking may have to wait for a lock, such as the
/// GIL.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// The least work, in nanoseconds, for which starting a thread saves time.
const WORK_PER_THREAD: usize = 400_000;

/// Asks the host whether to stop, which it says with an error.
pub type Signal = Arc<dyn Fn() -> Result<()> + Send + Sync>;

/// The threads that a computation may use, and the reasons it may have to stop.
///
/// Threads live for one call, so nothing is left to hang in a forked child. The calling thread
/// takes part, because only it can see Ctrl-C.
pub struct Workers {
    threads: Option<usize>,
    deadline: Option<Instant>,
    signal: Option<(Signal, ThreadId)>,
    last_asked: Mutex<Instant>,
    shared: Option<Arc<Shared>>,
}

/// What the items of one call of [`Workers::in_order`] share.
struct Shared {
    /// The threads that have no item, and so may help with another's.
    idle: AtomicUsize,
    is_cancelled: AtomicBool,
}

impl Clone for Workers {
    fn clone(&self) -> Self {
        let last_asked = Mutex::new(*self.last_asked.lock().expect("no holder panics"));
        Self { signal: self.signal.clone(), last_asked, shared: self.shared.clone(), ..*self }
    }
}

impl Workers {
    /// `None` means every core.
    pub fn new(threads: Option<usize>) -> Self {
        let last_asked = Mutex::new(Instant::now());
        Self { threads, deadline: None, signal: None, last_asked, shared: None }
    }

    /// Has [`check`](Self::check) consult `signal` whenever it runs on the present thread.
    pub fn with_signal(mut self, signal: Signal) -> Self {
        self.signal = Some((signal, thread::current().id()));
        self
    }

    /// One thread, with the same reasons to stop.
    pub fn alone(&self) -> Self {
        Self { threads: Some(1), ..self.clone() }
    }

    /// For short work that is worth finishing. The signal waits for the next check elsewhere.
    pub fn without_signal(&self) -> Self {
        Self { signal: None, ..self.clone() }
    }

    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }

    /// Fails if it is time to stop. Costs a read of the clock.
    pub fn check(&self) -> Result<()> {
        let now = Instant::now();
        let is_cancelled =
            self.shared.as_ref().is_some_and(|shared| shared.is_cancelled.load(Relaxed));
        if is_cancelled || self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(Error::Deadline);
        }
        let Some((signal, owner)) = &self.signal else { return Ok(()) };
        if thread::current().id() != *owner {
            return Ok(());
        }
        let mut last_asked = self.last_asked.lock().expect("no holder panics");
        if now - *last_asked < SIGNAL_INTERVAL {
            return Ok(());
        }
        *last_asked = now;
        drop(last_asked);
        signal()
    }

    /// The cores that this process may use, within any CPU quota of its container.
    pub fn cores() -> usize {
        thread::available_parallelism().map_or(1, usize::from)
    }

    /// The number of threads worth using on about `nanoseconds` of work.
    pub fn threads_for(&self, nanoseconds: usize) -> usize {
        // Counting the cores reads files, which small work should not wait for.
        match nanoseconds / WORK_PER_THREAD {
            0 | 1 => 1,
            useful => useful.min(self.threads.unwrap_or_else(Self::cores)).max(1),
        }
    }

    /// As [`for_each`](Self::for_each), with the results in the items' order.
    pub fn map<I: Iterator<Item: Send>, S, R: Send>(
        &self,
        items: I,
        nanoseconds: usize,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, I::Item) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut slots: Vec<_> = items.map(|item| (Some(item), None)).collect();
        self.for_each(slots.iter_mut(), nanoseconds, scratch, |scratch, (item, result)| {
            *result = item.take().map(|item| work(scratch, item)).transpose()?;
            Ok(())
        })?;
        Ok(slots.into_iter().filter_map(|(_, result)| result).collect())
    }

    /// Calls `work` on every item, in no fixed order, with one `scratch()` per thread.
    /// `nanoseconds` is a rough cost of the whole. The first error stops it.
    pub fn for_each<I: Iterator + Send, S>(
        &self,
        items: I,
        nanoseconds: usize,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, I::Item) -> Result<()> + Sync,
    ) -> Result<()> {
        let queue = Mutex::new(Ok(items));
        let lock = || queue.lock().expect("no holder panics");
        let next = || lock().as_mut().ok()?.next();
        let drain = || {
            let mut scratch = scratch();
            while let Some(item) = next() {
                if let Err(error) = self.check().and_then(|()| work(&mut scratch, item)) {
                    let mut queue = lock();
                    // The host's error, such as Ctrl-C, takes precedence over a deadline.
                    if matches!(*queue, Ok(_) | Err(Error::Deadline)) {
                        *queue = Err(error);
                    }
                }
            }
        };
        let mut helpers = self.threads_for(nanoseconds) - 1;
        if let Some(shared) = &self.shared {
            let idle = shared
                .idle
                .fetch_update(Relaxed, Relaxed, |idle| Some(idle.saturating_sub(helpers)));
            helpers = helpers.min(idle.unwrap_or(0));
        }
        thread::scope(|scope| {
            for _ in 0..helpers {
                // If the system refuses a thread, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, drain);
            }
            drain();
        });
        self.shared.iter().for_each(|shared| _ = shared.idle.fetch_add(helpers, Relaxed));
        queue.into_inner().expect("no holder panics").map(drop)
    }

    /// For a few long items. If they `may_overlap`, each has a thread, and the workers that it is
    /// given lend it the threads that have none. The calling thread hands the results to `merge` in
    /// order, and stops the rest once that returns false.
    pub fn in_order<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        may_overlap: bool,
        work: impl Fn(T, &Self) -> Result<R> + Sync,
        mut merge: impl FnMut(R) -> Result<bool>,
    ) -> Result<()> {
        let threads = if may_overlap && items.len() > 1 { self.threads_for(usize::MAX) } else { 1 };
        let (count, busy) = (items.len(), threads.min(items.len()));
        let queue = Mutex::new(items.into_iter().enumerate());
        let next = || queue.lock().expect("no holder panics").next();
        let shared = Arc::new(Shared { idle: (threads - busy).into(), is_cancelled: false.into() });
        let for_item =
            Self { threads: Some(threads), shared: Some(shared.clone()), ..self.clone() };
        let drain = |sender: mpsc::Sender<_>| {
            while let Some((index, item)) = next().filter(|_| !shared.is_cancelled.load(Relaxed)) {
                _ = sender.send((index, work(item, &for_item)));
            }
            shared.idle.fetch_add(1, Relaxed);
        };
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let spawn = |_: &usize| {
                let sender = sender.clone();
                thread::Builder::new().spawn_scoped(scope, || drain(sender)).is_ok()
            };
            let is_alone = threads == 1 || (0..busy).filter(spawn).count() == 0;
            drop(sender);
            let mut results: Vec<Option<Result<R>>> = (0..count).map(|_| None).collect();
            let mut result = |index: usize| loop {
                if let Some((_, item)) = is_alone.then(next).flatten() {
                    return work(item, self);
                }
                self.check()?;
                if let Some(result) = results[index].take() {
                    return result;
                }
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Ok((place, result)) => results[place] = Some(result),
                    Err(RecvTimeoutError::Timeout) => {}
                    // A thread has panicked, which the scope reports.
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::Deadline),
                }
            };
            let mut merged = (0..count).map(|index| merge(result(index)?));
            let ended = merged.find(|goes_on| !matches!(goes_on, Ok(true)));
            shared.is_cancelled.store(true, Relaxed);
            ended.transpose().map(drop)
        })
    }
}
