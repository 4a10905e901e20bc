//! The entry point of `impact`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::config::layers::Config;
use crate::error::Result;
use crate::ops::impact::change::{Question, predict};
use crate::ops::user_files::scan::{UserFile, scan};
use crate::ops::user_files::skipped::Skipped;
use crate::ops::user_files::state::State;
use crate::site::ownership::Spared;
use crate::site::store::Store;

#[derive(Debug)]
#[non_exhaustive]
pub struct ImpactReport {
    /// Sorted by owner and path.
    pub files: Vec<UserFile>,
    pub skipped: Skipped,
    /// Whether a change was asked about.
    pub has_change: bool,
    /// The packages that the change uninstalls, including dependents and unused dependencies.
    pub uninstalled: BTreeSet<String>,
    /// The builds that `gc` would keep for someone outside the site.
    pub kept: Vec<Spared>,
    /// The ROCm that the site moves to, if it is not installed and its libraries are thus unknown.
    pub unseen_rocm: Option<String>,
}

/// Lists the files at or under `paths` that use the site, and says which ones the change would
/// break. It writes nothing, takes no lease, and runs none of the files.
pub fn impact(
    config: &Config,
    store: &Store,
    paths: &[PathBuf],
    question: &Question,
) -> Result<ImpactReport> {
    let change = predict(config, store, question)?;
    let start = State::before_gc(store, &store.generation);
    let (mut files, skipped) = scan(store, paths, &start, &change.outlook)?;
    files.sort_by(|a, b| a.owner.cmp(&b.owner));
    Ok(ImpactReport {
        files,
        skipped,
        has_change: change.is_asked,
        uninstalled: change.uninstalled,
        kept: change.kept,
        unseen_rocm: change.outlook.unseen_rocm,
    })
}
