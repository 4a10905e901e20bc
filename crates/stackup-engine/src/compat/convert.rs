//! The events of release 0.1.0, which name a phase by its text, and their conversions.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use stackup_core::plan::NodeIndex;
use stackup_core::site::Build;

use crate::events::{self, Phase};

#[deprecated(note = "use `events::Failure`")]
#[derive(Debug, Clone)]
pub struct Failure {
    pub step: String,
    pub error: stackup_sys::Error,
    pub lines: Vec<String>,
    pub log: Option<PathBuf>,
    pub build_dir: Option<PathBuf>,
}

#[deprecated(note = "use `events::Progress`")]
#[derive(Debug, Clone)]
pub enum Progress {
    Fetching(String),
    Bytes { done: u64, total: Option<u64> },
    Fetched,
    Waiting(String),
    Log(PathBuf),
    Step(String),
    Warning(String),
    Note(String),
}

#[deprecated(note = "use `events::Event`")]
#[derive(Debug)]
pub enum Event<'a> {
    Progress(NodeIndex, Progress),
    Ended(NodeIndex, &'a Outcome),
    WaitingForSite(String),
    Tick,
}

#[deprecated(note = "use `events::Observer`")]
pub type Observer<'a> = &'a mut dyn FnMut(Event<'_>);

#[deprecated(note = "use `events::Outcome`")]
#[derive(Debug, Clone)]
pub enum Outcome {
    Kept(Arc<Build>),
    Built(Arc<Build>, Duration),
    Failed(Box<Failure>),
    Blocked(NodeIndex),
    Interrupted,
}

impl Outcome {
    pub fn build(&self) -> Option<&Build> {
        match self {
            Self::Kept(build) | Self::Built(build, _) => Some(build),
            _ => None,
        }
    }

    pub(super) fn from_new(outcome: events::Outcome) -> Self {
        match outcome {
            events::Outcome::Reused(build) => Self::Kept(build),
            events::Outcome::Built(build, time) => Self::Built(build, time),
            events::Outcome::Failed(failure) => {
                let events::Failure { phase, error, lines, log, build_dir } = *failure;
                Self::Failed(Box::new(Failure {
                    step: phase.to_string(),
                    error,
                    lines,
                    log,
                    build_dir,
                }))
            }
            events::Outcome::Blocked(cause) => Self::Blocked(cause),
            events::Outcome::Interrupted => Self::Interrupted,
        }
    }

    pub(super) fn to_new(&self) -> events::Outcome {
        match self.clone() {
            Self::Kept(build) => events::Outcome::Reused(build),
            Self::Built(build, time) => events::Outcome::Built(build, time),
            Self::Failed(failure) => {
                let Failure { step, error, lines, log, build_dir } = *failure;
                events::Outcome::Failed(Box::new(events::Failure {
                    phase: parse_phase(step),
                    error,
                    lines,
                    log,
                    build_dir,
                }))
            }
            Self::Blocked(cause) => events::Outcome::Blocked(cause),
            Self::Interrupted => events::Outcome::Interrupted,
        }
    }
}

impl Progress {
    /// Returns `None` for a kind of progress that this type does not have.
    pub(super) fn from_new(progress: events::Progress) -> Option<Self> {
        Some(match progress {
            events::Progress::Fetching(source) => Self::Fetching(source),
            events::Progress::Bytes { done, total } => Self::Bytes { done, total },
            events::Progress::Fetched => Self::Fetched,
            events::Progress::Waiting(owner) => Self::Waiting(owner),
            events::Progress::Log(path) => Self::Log(path),
            events::Progress::Phase(phase) => Self::Step(phase.to_string()),
            events::Progress::Warning(text) => Self::Warning(text),
            events::Progress::Note(text) => Self::Note(text),
            events::Progress::CpuTime(_) => return None,
        })
    }

    pub(super) fn to_new(&self) -> events::Progress {
        match self.clone() {
            Self::Fetching(source) => events::Progress::Fetching(source),
            Self::Bytes { done, total } => events::Progress::Bytes { done, total },
            Self::Fetched => events::Progress::Fetched,
            Self::Waiting(owner) => events::Progress::Waiting(owner),
            Self::Log(path) => events::Progress::Log(path),
            Self::Step(text) => events::Progress::Phase(parse_phase(text)),
            Self::Warning(text) => events::Progress::Warning(text),
            Self::Note(text) => events::Progress::Note(text),
        }
    }
}

/// Returns an observer of current events that passes them on to `observe`.
pub(super) fn forward_to(observe: Observer<'_>) -> impl FnMut(events::Event<'_>) {
    |event| match event {
        events::Event::Progress(index, progress) => {
            if let Some(progress) = Progress::from_new(progress) {
                observe(Event::Progress(index, progress))
            }
        }
        events::Event::Ended(index, outcome) => {
            observe(Event::Ended(index, &Outcome::from_new(outcome.clone())))
        }
        events::Event::WaitingForSite(owner) => observe(Event::WaitingForSite(owner)),
        events::Event::Tick => observe(Event::Tick),
    }
}

/// Returns a phase that is displayed as `text`.
fn parse_phase(text: String) -> Phase {
    let plain = [
        Phase::Fetch,
        Phase::DownloadRocm,
        Phase::Unpack,
        Phase::Restore,
        Phase::Relocate,
        Phase::Inspect,
        Phase::Record,
        Phase::Push,
    ];
    match text.split_once(": ") {
        Some(("patch", name)) => Phase::Patch(name.to_owned()),
        Some(("probe", name)) => Phase::Probe(name.to_owned()),
        Some(("check", title)) => Phase::Check(title.to_owned()),
        Some((_, "configure" | "setup")) => Phase::Configure(text),
        _ => plain
            .into_iter()
            .find(|phase| phase.to_string() == text)
            .unwrap_or(Phase::Compile(text)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phase_is_recovered_from_its_text() {
        let phases = [
            Phase::Relocate,
            Phase::Check("it links: twice".into()),
            Phase::Configure("cmake: configure".into()),
            Phase::Compile("cmake: build".into()),
        ];
        for phase in phases {
            assert_eq!(parse_phase(phase.to_string()), phase);
        }
    }
}
