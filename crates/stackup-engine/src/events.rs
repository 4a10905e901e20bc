//! What the engine reports while it executes a plan. The CLI turns these events into output.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use stackup_core::plan::NodeIndex;
use stackup_core::site::Build;

/// One stage of installing a package. Its text appears in logs, and as `step` in JSON output, so
/// the text of an existing variant must not change.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Starting the build's thread.
    Start,
    Prepare,
    /// Another Slurm job was responsible for the package.
    SlurmJob,
    OsPackages,
    Fetch,
    /// Downloading and unpacking all packages of a ROCm.
    DownloadRocm,
    /// One package of a ROCm has been unpacked.
    UnpackedRocmPackage {
        name: String,
        done: usize,
        total: usize,
    },
    Unpack,
    Patch(String),
    /// The command of a recipe step that configures the build.
    Configure(String),
    /// Any other command of a recipe step.
    Compile(String),
    Restore,
    Relocate,
    Inspect,
    Probe(String),
    Check(String),
    Record,
    Push,
    WriteModule,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => f.write_str("starting"),
            Self::Prepare => f.write_str("preparing"),
            Self::SlurmJob => f.write_str("its job"),
            Self::OsPackages => f.write_str("OS packages"),
            Self::Fetch => f.write_str("fetch"),
            Self::DownloadRocm => f.write_str("download and unpack"),
            Self::UnpackedRocmPackage { name, done, total } => {
                write!(f, "{name} ({done} of {total})")
            }
            Self::Unpack => f.write_str("unpack"),
            Self::Patch(name) => write!(f, "patch: {name}"),
            Self::Configure(title) | Self::Compile(title) => f.write_str(title),
            Self::Restore => f.write_str("restore"),
            Self::Relocate => f.write_str("relocate"),
            Self::Inspect => f.write_str("inspecting the result"),
            Self::Probe(name) => write!(f, "probe: {name}"),
            Self::Check(title) => write!(f, "check: {title}"),
            Self::Record => f.write_str("recording"),
            Self::Push => f.write_str("push"),
            Self::WriteModule => f.write_str("writing its module"),
        }
    }
}

/// A change in the state of one package.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Progress {
    /// The download of this source has started.
    Fetching(String),
    Bytes {
        done: u64,
        total: Option<u64>,
    },
    /// All sources of the package have been fetched.
    Fetched,
    /// The package is waiting for a lease that this other process holds.
    Waiting(String),
    /// The build has started and writes to this log file.
    Log(PathBuf),
    Phase(Phase),
    /// A command of the current phase has ended. It and its children used this much CPU time.
    CpuTime(Duration),
    Warning(String),
    Note(String),
}

#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    Progress(NodeIndex, Progress),
    Ended(NodeIndex, &'a Outcome),
    /// The install is waiting for this other process, which is changing the site.
    WaitingForSite(String),
    /// Sent several times a second while anything runs.
    Tick,
}

pub type Observer<'a> = &'a mut dyn FnMut(Event<'_>);

/// The result for one package.
#[derive(Debug, Clone)]
pub enum Outcome {
    /// A finished build already existed.
    Reused(Arc<Build>),
    Built(Arc<Build>, Duration),
    Failed(Box<Failure>),
    /// The build was not started, because this dependency failed.
    Blocked(NodeIndex),
    Interrupted,
}

impl Outcome {
    pub fn build(&self) -> Option<&Build> {
        match self {
            Self::Reused(build) | Self::Built(build, _) => Some(build),
            _ => None,
        }
    }
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Failure {
    pub phase: Phase,
    pub error: stackup_sys::Error,
    /// The lines of the failed command's output that are most likely to show the cause.
    pub lines: Vec<String>,
    pub log: Option<PathBuf>,
    /// The build directory, which is kept for inspection.
    pub build_dir: Option<PathBuf>,
}

impl Failure {
    /// A failure that happened before the build had a log or a directory.
    pub(crate) fn without_log(phase: Phase, error: stackup_sys::Error) -> Box<Self> {
        Box::new(Self { phase, error, lines: Vec::new(), log: None, build_dir: None })
    }
}
