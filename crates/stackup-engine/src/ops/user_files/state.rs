//! A site as it is or as a change would leave it, and what paths then resolve to.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stackup_core::site::{Build, Generation};

use crate::modulefiles::publish::{resolve_parent, stable_links};
use crate::ops::user_files::builds::{BuildIndex, Builds};
use crate::ops::user_files::disk::{Disk, Node};
use crate::ops::user_files::memo::Memo;
use crate::site::store::Store;

/// The kernel's limit for one path.
const MAX_LINKS: usize = 40;

#[derive(Clone, Default)]
pub(super) struct Resolved {
    pub real: PathBuf,
    pub is_file: bool,
    /// The builds that the path leads into or through. A link in a build can lead out of it again.
    pub builds: Vec<BuildIndex>,
}

pub(crate) struct State {
    /// The ids of the builds that have a module.
    active: HashSet<String>,
    /// The prefixes that are gone, as the receipts spell them.
    deleted: HashSet<PathBuf>,
    /// The site's links that differ from the disk, by real path. `None` stands for a removed link.
    links: HashMap<PathBuf, Option<PathBuf>>,
    dirs: Memo<PathBuf, Option<Arc<Resolved>>>,
}

impl State {
    /// Returns the state in which `generation` is current, and `gc` has not run.
    pub fn before_gc(store: &Store, generation: &Generation) -> Self {
        Self::new(store, generation, HashSet::new())
    }

    /// Returns the state in which `generation` is current, and the prefixes `deleted` are gone.
    pub fn new(store: &Store, generation: &Generation, deleted: HashSet<PathBuf>) -> Self {
        let after = stable_links(&store.site, generation);
        let before = stable_links(&store.site, &store.generation).into_iter();
        let changed = before.filter(|(link, target)| after.get(link) != Some(target));
        Self {
            active: generation.packages.iter().map(|active| active.build.id.clone()).collect(),
            deleted,
            links: changed
                .map(|(link, _)| (resolve_parent(&link), after.get(&link).cloned()))
                .collect(),
            dirs: Memo::new(1 << 14),
        }
    }

    pub fn is_active(&self, build: &Build) -> bool {
        self.active.contains(&build.id)
    }

    /// Resolves `path` as the kernel would. A relative path depends on the working directory of
    /// whoever runs a program, so it resolves to nothing.
    pub(super) fn resolve(&self, builds: &Builds, disk: &Disk, path: &Path) -> Option<Resolved> {
        let from_root = |path| self.follow(builds, disk, Resolved::default(), path);
        match path.parent().zip(path.file_name()) {
            _ if !path.is_absolute() => None,
            Some((dir, name)) => {
                let dir = self.dirs.get(dir, || from_root(dir).map(Arc::new))?;
                self.follow(builds, disk, Resolved::clone(&dir), name.as_ref())
            }
            None => from_root(path),
        }
    }

    fn follow(
        &self,
        builds: &Builds,
        disk: &Disk,
        mut at: Resolved,
        path: &Path,
    ) -> Option<Resolved> {
        let reversed = |path: &Path| Vec::from_iter(path.iter().rev().map(OsString::from));
        let (mut pending, mut links) = (reversed(path), 0);
        while let Some(part) = pending.pop() {
            if at.is_file {
                return None;
            } else if part == ".." {
                at.real.pop();
                continue;
            } else if part == "." {
                continue;
            }
            // An absolute path starts with the part `/`, which replaces what came before.
            at.real.push(part);
            if let Some(build) = builds.with_prefix(&at.real) {
                if self.deleted.contains(&builds.all[build].prefix) {
                    return None;
                }
                at.builds.push(build);
            }
            let node = match self.links.get(&at.real) {
                Some(target) => target.clone().map_or(Node::Absent, Node::Link),
                None => disk.node(&at.real),
            };
            match node {
                Node::Dir => {}
                Node::File => at.is_file = true,
                Node::Link(target) if links < MAX_LINKS => {
                    links += 1;
                    at.real.pop();
                    pending.extend(reversed(&target));
                }
                Node::Link(_) | Node::Special | Node::Absent => return None,
            }
        }
        Some(at)
    }
}
