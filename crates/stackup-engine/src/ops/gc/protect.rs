//! Finds the builds that `gc --protect` keeps.

use std::collections::BTreeMap;
use std::path::PathBuf;

use stackup_core::site::Generation;
use stackup_sys::Error;
use stackup_sys::terminal::printable;

use crate::error::Result;
use crate::ops::user_files::scan::{Outlook, scan};
use crate::ops::user_files::skipped::Skipped;
use crate::ops::user_files::state::State;
use crate::site::store::Store;

/// The files whose builds `gc` must keep.
#[derive(Debug, Clone, Default)]
pub struct Protection {
    paths: Vec<PathBuf>,
    skip_unreadable: bool,
}

impl Protection {
    /// Without `skip_unreadable`, it is an error if anything under `paths` cannot be read.
    pub fn new(paths: Vec<PathBuf>, skip_unreadable: bool) -> Self {
        Self { paths, skip_unreadable }
    }
}

/// Returns the ids of the builds that the files need while `generation` is current, each with the reason.
pub(crate) fn protected_builds(
    store: &Store,
    generation: &Generation,
    protection: &Protection,
) -> Result<(BTreeMap<String, String>, Skipped)> {
    if protection.paths.is_empty() {
        return Ok(Default::default());
    }
    let start = State::before_gc(store, generation);
    let (files, skipped) = scan(store, &protection.paths, &start, &Outlook::default())?;
    if let Some(unreadable) = skipped.describe().filter(|_| !protection.skip_unreadable) {
        let message = format!("`gc --protect` deletes nothing, because {unreadable}");
        let hint = "run it as a user who may read them, or pass --skip-unreadable to accept that \
                    the programs there can lose their builds";
        return Err(Error::new(message).hint(hint).into());
    }
    let mut users = BTreeMap::new();
    for file in &files {
        for used in &file.assessment.uses {
            users.entry(&used.id).or_insert((&file.path, 0)).1 += 1;
        }
    }
    let describe = |(id, (first, count)): (&String, (&PathBuf, usize))| {
        let reason = match count - 1 {
            0 => format!("{} needs it", printable(first)),
            others => format!("{} and {others} more need it", printable(first)),
        };
        (id.clone(), reason)
    };
    Ok((users.into_iter().map(describe).collect(), skipped))
}
