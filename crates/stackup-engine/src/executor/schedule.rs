//! Runs a plan. One thread owns the graph; downloads and builds send it messages.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use stackup_core::plan::NodeIndex;
use stackup_sys::{Result, process};

use crate::config::settings::Settings;
use crate::events::{Event, Failure, Observer, Outcome, Phase};
use crate::executor::budget::Budget;
use crate::executor::build::job::Job;
use crate::executor::fetch::{Message, TICK, WorkerMessage, start_fetching, without_panic};
use crate::executor::receipt::{Builds, complete_receipt};
use crate::planner::install_plan::InstallPlan;
use crate::site::graph::BuildGraph;
use crate::site::store::Store;
use crate::sources::cache::push::Pusher;
use crate::sources::fetch::fetcher::{Fetched, Fetcher};

/// The state that the build threads share with the scheduler.
struct Shared<'a> {
    plan: &'a InstallPlan<'a>,
    store: &'a Store,
    graph: BuildGraph<'a>,
    settings: &'a Settings,
    fetcher: Arc<Fetcher>,
    pusher: Option<&'a Pusher>,
    budget: Budget,
    builds: Builds,
    sender: Sender<WorkerMessage>,
    /// Held while a build reports its outcome and releases its tokens. A refill of the pool between
    /// those two steps would count the tokens twice.
    release_lock: Mutex<()>,
}

struct Scheduler<'a, 'o> {
    shared: &'a Shared<'a>,
    observe: Observer<'o>,
    chain_lengths: Vec<u64>,
    dependents: Vec<Vec<NodeIndex>>,
    /// How many dependencies of each package have not finished.
    pending_deps: Vec<usize>,
    sources: Vec<Option<Vec<Fetched>>>,
    /// The packages whose dependencies are finished and whose sources are still downloading.
    fetching: BTreeSet<NodeIndex>,
    /// The packages that wait only for tokens, longest dependency chain first.
    ready: BTreeSet<(Reverse<u64>, NodeIndex)>,
    /// When each running build started.
    running: HashMap<NodeIndex, Instant>,
    /// The tokens that the running builds keep until they end.
    held_tokens: usize,
    /// The tokens reserved for the next build.
    reserved_tokens: usize,
    outcomes: Vec<Option<Outcome>>,
    remaining: usize,
}

/// Builds the packages of `plan`, and returns their outcomes in the order of the graph's indices.
pub(super) fn run_builds(
    plan: &InstallPlan<'_>,
    store: &Store,
    settings: &Settings,
    pusher: Option<&Pusher>,
    observe: Observer<'_>,
) -> Result<Vec<Outcome>> {
    let fetcher = Arc::new(plan.inputs.fetcher(store, settings));
    let (graph, count) = (&plan.resolved.graph, plan.resolved.graph.node_count());
    let (sender, receiver) = channel();
    let chain_lengths = plan.resolved.chain_lengths(|index| plan.installed(index).is_none());
    let has_sources = |index: &NodeIndex| !plan.downloads(*index).is_empty();
    let mut order: Vec<NodeIndex> =
        plan.to_build().map(|(index, _)| index).filter(has_sources).collect();
    order.sort_by_key(|index| Reverse(chain_lengths[index.index()]));
    start_fetching(plan, fetcher.clone(), &order, &sender, true)?;

    let mut dependents = vec![Vec::new(); count];
    for (index, package) in plan.packages() {
        package.deps.iter().for_each(|edge| dependents[edge.to.index()].push(index));
    }
    let shared = Shared {
        plan,
        store,
        graph: store.graph(),
        settings,
        fetcher,
        pusher,
        budget: Budget::new(plan.limits)?,
        builds: Builds::new(count),
        sender,
        release_lock: Mutex::new(()),
    };
    let mut scheduler = Scheduler {
        shared: &shared,
        observe,
        chain_lengths,
        dependents,
        pending_deps: graph.node_weights().map(|package| package.deps.len()).collect(),
        sources: graph.node_indices().map(|index| (!has_sources(&index)).then(Vec::new)).collect(),
        fetching: BTreeSet::new(),
        ready: BTreeSet::new(),
        running: HashMap::new(),
        held_tokens: 0,
        reserved_tokens: 0,
        outcomes: vec![None; count],
        remaining: count,
    };
    for (index, _) in plan.packages().filter(|(_, package)| package.deps.is_empty()) {
        if let Some(outcome) = scheduler.unblock(index) {
            scheduler.end(index, outcome);
        }
    }
    thread::scope(|scope| scheduler.drive(scope, &receiver));
    Ok(scheduler
        .outcomes
        .into_iter()
        .map(|outcome| outcome.unwrap_or(Outcome::Interrupted))
        .collect())
}

impl<'a> Scheduler<'a, '_> {
    fn drive<'s>(&mut self, scope: &'s Scope<'s, '_>, receiver: &Receiver<WorkerMessage>)
    where
        'a: 's,
    {
        let budget = &self.shared.budget;
        loop {
            receiver.try_iter().for_each(|message| self.receive(message));
            (self.observe)(Event::Tick);
            let stopping = process::interruption().is_some();
            if self.running.is_empty() && (self.remaining == 0 || stopping) {
                return;
            }
            budget.contenders.store(
                self.running.len() + self.ready.len() + self.fetching.len(),
                Ordering::Relaxed,
            );
            let next = self.ready.first().map(|&(_, index)| index);
            let can_start = |&index: &NodeIndex| {
                !stopping
                    && self.held_tokens + self.weight(index) <= budget.size()
                    && !self.would_delay_longer_chains(index)
            };
            let Some(next) = next.filter(can_start) else {
                // No build can start yet, so let the running builds use the reserved tokens.
                budget.tokens.release(std::mem::take(&mut self.reserved_tokens));
                if let Ok(message) = receiver.recv_timeout(TICK) {
                    self.receive(message);
                }
                continue;
            };
            let weight = self.weight(next);
            if self.reserved_tokens >= weight {
                self.ready.pop_first();
                self.reserved_tokens -= weight;
                self.start(scope, next, weight);
                continue;
            }
            if self.running.is_empty() {
                let _guard = self.shared.release_lock.lock();
                budget.tokens.refill(budget.size() - self.reserved_tokens);
            }
            self.reserved_tokens += budget.tokens.take_within(weight - self.reserved_tokens, TICK);
        }
    }

    /// Whether a short build is about to unblock enough longer chains to fill the whole budget. A
    /// build keeps its first job until it ends, so `index` would hold up one of them. It waits
    /// instead, and later uses a core that a serial step leaves idle.
    fn would_delay_longer_chains(&self, index: NodeIndex) -> bool {
        let estimate = |index| {
            Duration::from_secs(
                self.shared.plan.package(index).recipe.expected_cpu_seconds().into(),
            )
        };
        // An estimate can be far too low, as for a slow download, so it also limits the wait.
        let ends_soon = |&(&other, started): &(&NodeIndex, &Instant)| {
            2 * estimate(other) < estimate(index) && started.elapsed() < estimate(other)
        };
        let is_next_and_longer = |next: &&NodeIndex| {
            self.pending_deps[next.index()] == 1
                && self.chain_lengths[next.index()] > self.chain_lengths[index.index()]
        };
        let ending = self.running.iter().filter(ends_soon);
        let next = ending.flat_map(|(other, _)| &self.dependents[other.index()]);
        let needed: usize = next.filter(is_next_and_longer).map(|&next| self.weight(next)).sum();
        needed >= self.shared.budget.size()
    }

    fn weight(&self, index: NodeIndex) -> usize {
        self.shared.budget.weight(self.shared.plan.package(index).recipe)
    }

    fn start<'s>(&mut self, scope: &'s Scope<'s, '_>, index: NodeIndex, weight: usize)
    where
        'a: 's,
    {
        let shared = self.shared;
        let sources = self.sources[index.index()].take().unwrap_or_default();
        let failed = |error| Failure::without_log(Phase::Start, error);
        let spawned = thread::Builder::new().spawn_scoped(scope, move || {
            let report = |progress| _ = shared.sender.send((index, Message::Progress(progress)));
            let job = Job {
                plan: shared.plan,
                store: shared.store,
                graph: &shared.graph,
                settings: shared.settings,
                fetcher: &shared.fetcher,
                pusher: shared.pusher,
                index,
                builds: &shared.builds,
                sources,
                budget: &shared.budget,
                report: &report,
            };
            let _span = tracing::debug_span!("build", package = shared.plan.package(index).label())
                .entered();
            let start = Instant::now();
            let outcome = match without_panic(|| job.run()).map_err(failed).flatten() {
                Ok((build, true)) => Outcome::Built(Arc::new(build), start.elapsed()),
                Ok((build, false)) => Outcome::Reused(Arc::new(build)),
                Err(failure) => Outcome::Failed(failure),
            };
            let _guard = shared.release_lock.lock();
            let _ = shared.sender.send((index, Message::Ended(outcome)));
            shared.budget.tokens.release(weight);
        });
        match spawned {
            Ok(_) => {
                self.running.insert(index, Instant::now());
                self.held_tokens += weight;
            }
            Err(error) => {
                self.reserved_tokens += weight;
                self.end(index, Outcome::Failed(failed(error.into())));
            }
        }
    }

    fn receive(&mut self, (index, message): WorkerMessage) {
        match message {
            Message::Progress(progress) => (self.observe)(Event::Progress(index, progress)),
            Message::Fetched(Ok(sources)) => {
                self.sources[index.index()] = Some(sources);
                if self.fetching.remove(&index) {
                    self.unblock(index);
                }
            }
            Message::Fetched(Err(error)) => {
                self.fetching.remove(&index);
                self.end(index, Outcome::Failed(Failure::without_log(Phase::Fetch, error)));
            }
            Message::Ended(outcome) => {
                self.running.remove(&index);
                self.held_tokens -= self.weight(index);
                self.end(index, outcome);
            }
        }
    }

    /// Queues a package whose dependencies are finished. A reused build needs no work, so its
    /// outcome is returned immediately.
    fn unblock(&mut self, index: NodeIndex) -> Option<Outcome> {
        let Shared { plan, builds, .. } = self.shared;
        if let Some(build) = plan.installed(index) {
            return Some(match complete_receipt(&plan.resolved, index, build.clone(), builds) {
                Ok(build) => Outcome::Reused(Arc::new(build)),
                Err(error) => Outcome::Failed(Failure::without_log(Phase::WriteModule, error)),
            });
        }
        match self.sources[index.index()] {
            Some(_) => self.ready.insert((Reverse(self.chain_lengths[index.index()]), index)),
            None => self.fetching.insert(index),
        };
        None
    }

    /// Records an outcome, and unblocks or blocks the package's dependents.
    fn end(&mut self, index: NodeIndex, outcome: Outcome) {
        let mut queue = VecDeque::from([(index, outcome)]);
        while let Some((index, mut outcome)) = queue.pop_front() {
            if self.outcomes[index.index()].is_some() {
                continue;
            }
            if outcome.build().is_none() && process::interruption().is_some() {
                outcome = Outcome::Interrupted;
            }
            if let Outcome::Reused(build) | Outcome::Built(build, _) = &outcome {
                self.shared.builds.set(index, build.clone());
            }
            for dependent in std::mem::take(&mut self.dependents[index.index()]) {
                let dependent_outcome = match outcome {
                    Outcome::Reused(_) | Outcome::Built(..) => {
                        self.pending_deps[dependent.index()] -= 1;
                        let is_unblocked = self.pending_deps[dependent.index()] == 0
                            && self.outcomes[dependent.index()].is_none();
                        is_unblocked.then(|| self.unblock(dependent)).flatten()
                    }
                    Outcome::Blocked(cause) => Some(Outcome::Blocked(cause)),
                    Outcome::Failed(_) | Outcome::Interrupted => Some(Outcome::Blocked(index)),
                };
                queue.extend(dependent_outcome.map(|outcome| (dependent, outcome)));
            }
            if let Outcome::Failed(failure) = &outcome {
                let Failure { phase, error, .. } = &**failure;
                let package = self.shared.plan.package(index);
                tracing::debug!(package = package.label(), %phase, %error, "failed");
            }
            (self.observe)(Event::Ended(index, &outcome));
            self.outcomes[index.index()] = Some(outcome);
            self.remaining -= 1;
        }
    }
}
