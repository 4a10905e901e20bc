//! `Work`, which [`InstallPlan`] has replaced.

use std::collections::BTreeMap;
use std::sync::Arc;

use stackup_core::Problems;
use stackup_core::host::Rocm;
use stackup_core::plan::{NodeIndex, Package, Plan};
use stackup_core::site::{ActiveBuild, Build, Generation};

use super::convert::forward_to;
pub use super::convert::{Event, Observer, Outcome, Progress};
use super::error::Result;
use super::session::Session;
pub use crate::config::Limits;
use crate::events;
use crate::executor::InstallReport;
use crate::executor::cache_fallback::rejected_cache_entries;
use crate::executor::execute::{execute, fetch_sources, pin_sources};
use crate::ops::install::timings;
use crate::planner::create::{plan_attempt, resolve_downloads};
use crate::planner::install_plan::RetryState;
use crate::planner::{InstallPlan, Method, PlanInputs, preflight_errors};
use crate::sources::cache::CacheHit;
use crate::sources::rocm::download::RocmDownload;

/// Callers may assign to the public fields, so every method derives an [`InstallPlan`] from them.
pub struct Work<'a> {
    pub session: &'a Session,
    pub inputs: &'a PlanInputs,
    pub plan: Plan<'a>,
    pub restores: BTreeMap<NodeIndex, CacheHit>,
    pub misses: BTreeMap<NodeIndex, String>,
    installed: BTreeMap<NodeIndex, Build>,
    rocm_downloads: BTreeMap<NodeIndex, Arc<RocmDownload>>,
}

#[derive(Debug)]
pub struct Report {
    pub outcomes: Vec<Outcome>,
    pub held_back: Vec<NodeIndex>,
    pub is_outdated: bool,
    pub generation: Generation,
    pub warnings: Vec<String>,
}

pub struct Refusals {
    pub told: Vec<String>,
    retry: RetryState,
}

impl Refusals {
    pub fn apply(self, session: &mut Session) {
        session.retry = self.retry;
    }
}

impl<'a> Work<'a> {
    pub fn new(session: &'a Session, inputs: &'a PlanInputs) -> Result<Self> {
        let resolved = inputs.resolve(&inputs.request, &session.generation);
        let plan = plan_attempt(
            inputs,
            resolved,
            &session.store(),
            &session.current_settings(),
            &session.retry,
            session.job.clone(),
        )?;
        let indices = || plan.resolved.graph.node_indices();
        Ok(Self {
            session,
            inputs,
            restores: indices()
                .filter_map(|index| Some((index, plan.cache_hit(index)?.clone())))
                .collect(),
            installed: indices()
                .filter_map(|index| Some((index, plan.installed(index)?.clone())))
                .collect(),
            misses: plan.cache_misses,
            rocm_downloads: plan.rocm_downloads,
            plan: plan.resolved,
        })
    }

    pub(super) fn install_plan(&self) -> InstallPlan<'a> {
        let method = |(index, package)| match (self.kept(index), self.restores.get(&index)) {
            (Some(build), _) => Method::Reuse(Box::new(build.clone())),
            (None, Some(hit)) => Method::Restore(hit.clone()),
            (None, None) => Method::from_source(package),
        };
        InstallPlan {
            inputs: self.inputs,
            resolved: self.plan.clone(),
            site: self.session.site.clone(),
            limits: self.session.limits(),
            cache_misses: self.misses.clone(),
            methods: self.plan.packages().map(method).collect(),
            rocm_downloads: self.rocm_downloads.clone(),
            retry: self.session.retry.clone(),
            job: self.session.job.clone(),
        }
    }

    pub fn kept(&self, index: NodeIndex) -> Option<&Build> {
        self.installed.get(&index)
    }

    pub fn to_build(&self) -> impl Iterator<Item = (NodeIndex, &Package<'a>)> {
        self.plan.packages().filter(|(index, _)| self.kept(*index).is_none())
    }

    pub fn to_compile(&self) -> impl Iterator<Item = (NodeIndex, &Package<'a>)> {
        self.to_build().filter(|(index, _)| !self.restores.contains_key(index))
    }

    pub fn is_ours(&self, index: NodeIndex) -> bool {
        self.install_plan().is_selected(index)
    }

    pub fn replaced(&self, index: NodeIndex) -> impl Iterator<Item = &'a ActiveBuild> {
        Vec::from_iter(self.install_plan().replaced(index)).into_iter()
    }

    pub fn rocm(&self) -> Option<&'a Rocm> {
        self.install_plan().rocm()
    }

    pub fn rocm_urls(&self) -> Vec<String> {
        self.install_plan().rocm_urls()
    }

    pub fn module_names(&self, index: NodeIndex) -> Vec<String> {
        self.install_plan().module_names(index)
    }

    pub fn obstacles(&self) -> Problems {
        preflight_errors(&self.install_plan(), &self.session.current_settings())
    }

    pub fn survey(&mut self) -> Result<Vec<String>> {
        let mut plan = self.install_plan();
        let summaries =
            resolve_downloads(&mut plan, &self.session.store(), &self.session.current_settings())?;
        (self.plan, self.rocm_downloads) = (plan.resolved, plan.rocm_downloads);
        Ok(summaries)
    }

    pub fn install(&self, command: &str, observe: Observer<'_>) -> Result<Report> {
        let (store, settings) = (self.session.store(), &self.session.current_settings());
        let InstallReport { outcomes, held_back, is_outdated, generation, warnings } =
            execute(&self.install_plan(), &store, settings, command, &mut forward_to(observe))?;
        let outcomes = outcomes.into_iter().map(Outcome::from_new).collect();
        Ok(Report { outcomes, held_back, is_outdated, generation, warnings })
    }

    pub fn refusals(&self, report: &Report) -> Option<Refusals> {
        let outcomes = Vec::from_iter(report.outcomes.iter().map(Outcome::to_new));
        let rejected = rejected_cache_entries(&self.install_plan(), &outcomes)?;
        Some(Refusals { told: rejected.messages, retry: rejected.retry })
    }

    pub fn pin(&self, observe: &mut dyn FnMut(NodeIndex, Progress)) -> Result<()> {
        let observe = &mut |event: events::Event<'_>| {
            if let events::Event::Progress(index, progress) = event
                && let Some(progress) = Progress::from_new(progress)
            {
                observe(index, progress);
            }
        };
        Ok(pin_sources(
            &self.install_plan(),
            &self.session.store(),
            &self.session.current_settings(),
            observe,
        )?)
    }

    pub fn fetch(&self, observe: Observer<'_>) -> Result<Vec<(NodeIndex, stackup_sys::Error)>> {
        let (store, settings) = (self.session.store(), &self.session.current_settings());
        Ok(fetch_sources(&self.install_plan(), &store, settings, &mut forward_to(observe))?)
    }
}

pub struct Timings(timings::Timings);

impl Timings {
    pub fn new(work: &Work<'_>) -> Self {
        Self(timings::Timings::new(&work.install_plan()))
    }

    pub fn record(&mut self, event: &Event<'_>) {
        match event {
            Event::Progress(index, progress) => {
                self.0.record(&events::Event::Progress(*index, progress.to_new()))
            }
            Event::Ended(index, outcome) => {
                self.0.record(&events::Event::Ended(*index, &outcome.to_new()))
            }
            Event::WaitingForSite(_) | Event::Tick => {}
        }
    }

    pub fn page(&self, work: &Work<'_>, command: &str) -> Result<String> {
        Ok(self.0.page(&work.install_plan(), command)?)
    }
}
