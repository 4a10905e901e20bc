//! Who needs a site's builds, apart from its own generations.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use fs_err as fs;
use stackup_core::site::{Build, Generation};
use stackup_sys::sharing::Sharing;
use stackup_sys::{Result, usage};

use crate::site::fixed_tree::FixedTree;
use crate::site::marker::MARKER;
use crate::site::registry::{Registration, Registry, UserKind};
use crate::site::root::Site;

/// Returns the ids of those `builds` that a registered user needs. Each comes with a description of
/// one such user.
pub(crate) fn registered_builds(
    site: &Site,
    builds: &[&Build],
) -> Result<BTreeMap<String, String>> {
    let registry = Registry::for_site(site);
    let ids: BTreeSet<&String> = builds.iter().map(|build| &build.id).collect();
    let mut in_use = BTreeMap::new();
    for user in registry.all()?.iter().filter(|user| !user.is_deleted()) {
        for id in user.builds.iter().filter(|id| ids.contains(id)) {
            in_use.entry(id.clone()).or_insert_with(|| registry.describe(user));
        }
    }
    Ok(in_use)
}

/// Like [`registered_builds`], and also returns those that a process on this machine needs.
pub(crate) fn builds_in_use(site: &Site, builds: &[&Build]) -> Result<BTreeMap<String, String>> {
    let mut in_use = registered_builds(site, builds)?;
    let mut by_prefix: HashMap<PathBuf, &Build> = HashMap::new();
    for &build in builds.iter().filter(|build| !build.external) {
        // The kernel reports mapped files by their real paths.
        let paths = fs::canonicalize(&build.prefix).into_iter().chain([build.prefix.clone()]);
        by_prefix.extend(paths.map(|path| (path, build)));
    }
    let processes = if by_prefix.is_empty() { Vec::new() } else { usage::processes() };
    for process in processes {
        let dirs = process.paths.iter().flat_map(|path| path.ancestors());
        for build in dirs.filter_map(|dir| by_prefix.get(dir)) {
            let user = || {
                format!(
                    "process {} ({}) uses it or has its module loaded",
                    process.pid,
                    process.name.escape_debug()
                )
            };
            in_use.entry(build.id.clone()).or_insert_with(user);
        }
    }
    Ok(in_use)
}

/// Tells `site` that the site or environment at `path` needs `builds`, in place of what it needed
/// before. Returns a warning if this user may not register.
pub(crate) fn register_user(
    site: &Site,
    kind: UserKind,
    path: &Path,
    builds: BTreeSet<String>,
) -> Option<String> {
    let registry = Registry::for_site(site);
    let error = registry.register(&Registration { kind, path: path.to_owned(), builds }).err()?;
    tracing::debug!(%error, "could not register");
    Some(format!(
        "{} could not register with the site {}, so `gc` there can delete builds that it needs; \
         an administrator can allow this with `install -d -m 1777 {}`",
        path.display(),
        site.root.display(),
        registry.0.display()
    ))
}

/// Adds the upstream site's builds among `builds` to this site's registration there.
pub(crate) fn register_with_upstream<'a>(
    site: &Site,
    builds: impl Iterator<Item = &'a Build>,
) -> Option<String> {
    let upstream = Site::new(site.upstream.as_deref()?);
    let mut ids: BTreeSet<String> =
        builds.map(|build| build.id.clone()).filter(|id| !site.owns(id)).collect();
    if ids.is_empty() || !upstream.exists() {
        return None;
    }
    ids.extend(
        Registry::for_site(&upstream)
            .find(&site.root)
            .into_iter()
            .flat_map(|earlier| earlier.builds),
    );
    register_user(&upstream, UserKind::Site, &site.root, ids)
}

/// Tells the upstream site and the shared trees that this site uses the builds of `generation`.
/// Returns warnings.
pub(crate) fn register_generation(
    site: &Site,
    sharing: Sharing,
    generation: &Generation,
) -> Vec<String> {
    let builds = || generation.packages.iter().map(|active| &active.build);
    let mut warnings = Vec::from_iter(register_with_upstream(site, builds()));
    // An adopted ROCm with a marker belongs to another site.
    for build in builds().filter(|build| build.is_scope_root() && site.owns(&build.id)) {
        let tree = FixedTree { site, prefix: &build.prefix };
        if build.prefix.join(MARKER).exists()
            && let Err(error) = tree.register(sharing)
        {
            let prefix = build.prefix.display();
            warnings.push(format!("another site's `gc` can delete {prefix}, because this site could not register with it: {error}"));
        }
    }
    warnings
}
