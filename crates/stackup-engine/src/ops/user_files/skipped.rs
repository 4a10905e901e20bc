//! The files and directories that could not be read.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use stackup_core::join;
use stackup_sys::terminal::printable;

const MAX_EXAMPLES: usize = 10;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Skipped {
    /// A directory counts as one.
    pub count: usize,
    /// The first paths in alphabetical order, each with the reason.
    pub examples: BTreeMap<PathBuf, String>,
    /// A path can be met many times. Hashes need less memory than the paths would.
    seen: HashSet<u64>,
    hasher: RandomState,
}

impl Skipped {
    pub(super) fn add(&mut self, path: &Path, reason: String) {
        if self.seen.insert(self.hasher.hash_one(path)) {
            self.count += 1;
            self.examples.insert(path.to_owned(), reason);
            if self.examples.len() > MAX_EXAMPLES {
                self.examples.pop_last();
            }
        }
    }

    /// Returns the count and a line for each example, or `None` if everything was read.
    pub fn describe(&self) -> Option<String> {
        let noun = if self.count == 1 { "path" } else { "paths" };
        let line = |(path, reason)| format!("\n  {}: {reason}", printable(path));
        let more = if self.count > self.examples.len() { "\n  …" } else { "" };
        let lines = join(self.examples.iter().map(line), "");
        (self.count > 0).then(|| format!("{} {noun} could not be read:{lines}{more}", self.count))
    }
}
