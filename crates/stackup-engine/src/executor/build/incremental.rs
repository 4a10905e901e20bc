//! Builds a working tree in a directory that is kept, so that the next build is incremental.

use std::path::Path;

use fs_err as fs;
use stackup_core::IdentityPart;
use stackup_core::catalog::WorkingTree;
use stackup_sys::rewrite::{self, PrefixMap};
use stackup_sys::{Error, Result, files};

use crate::config::paths::written_dirs;
use crate::events::Phase;
use crate::executor::build::job::Job;
use crate::executor::build::workspace::Workspace;
use crate::site::claims::Claim;
use crate::site::ownership::{discard, discard_if_claimed};
use crate::sources::working_tree;

impl Job<'_> {
    pub(super) fn working_tree(&self) -> Option<&WorkingTree> {
        self.plan.inputs.catalog.working_tree(&self.package().recipe.name)
    }

    /// Returns the name of the kept build directory, if this job builds a working tree. It is as
    /// long as a build id. It stays the same when the files or the recipe's steps change, and
    /// changes with whatever else a configure script remembers.
    pub(super) fn kept_name(&self) -> Option<String> {
        let (tree, package) = (self.working_tree()?, self.package());
        let mut parts = package.inputs.clone();
        use IdentityPart::{Build, Patches, Sources, WorkingTree};
        for part in [Build, Patches, Sources, WorkingTree] {
            parts.remove(part.as_str());
        }
        let deps = Vec::from_iter(package.deps.iter().map(|edge| self.builds.id(edge.to)));
        let mut key = serde_json::json!([parts, deps, tree.path.to_string_lossy()]).to_string();
        if self.settings.compiler_cache == Some(true) {
            key += "ccache";
        }
        let hash = files::sha256(key);
        Some(format!("{}-{}-{hash:.8}dev", package.recipe.name, package.version))
    }

    /// Copies the working tree into `into`, a subdirectory of the source directory.
    pub(super) fn copy_working_tree(
        &self,
        workspace: &mut Workspace<'_>,
        into: &str,
    ) -> Result<()> {
        let Some(tree) = self.working_tree() else { return Ok(()) };
        workspace.begin(Phase::Unpack)?;
        let copy = workspace.source_dir().join(into);
        working_tree::copy(&tree.path, &written_dirs(&self.store.site, self.settings), &copy)?;
        if working_tree::digest(&copy, &[])? != tree.digest {
            return Err(Error::new(format!(
                "{} changed after the plan was made",
                tree.path.display()
            ))
            .hint("run the same command again"));
        }
        Ok(())
    }

    /// Calls `install` with the path to install into, and leaves its result in `prefix`.
    ///
    /// Each build has a new prefix, and build systems compile that path in. So a working tree is
    /// always installed at one other path of the same length, and then relocated.
    pub(super) fn install_into<T>(
        &self,
        prefix: &Path,
        install: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let Some(name) = self.kept_name() else { return install(prefix) };
        let (site, staging) = (&self.store.site, prefix.with_file_name(name));
        discard_if_claimed(site, &staging)?;
        let claim =
            Claim::create_dir(site, self.settings.sharing()?, &staging)?.ok_or_else(|| {
                Error::new(format!("{} already exists", staging.display()))
                    .hint("delete it, or move it away")
            })?;
        let result = install(&staging).and_then(|value| {
            stackup_sys::sharing::Sharing::apply_umask_to_tree(&staging)?;
            let mut paths = PrefixMap::default();
            paths.map(&staging, prefix);
            rewrite::in_tree(&staging, prefix, &paths, &|_| true)?;
            fs::rename(&staging, prefix)?;
            Ok(value)
        });
        let _ = discard(&claim);
        result
    }
}
