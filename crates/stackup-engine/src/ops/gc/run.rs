//! Checks that deleting is safe, and deletes.

use std::collections::BTreeMap;

use fs_err as fs;
use stackup_sys::lease::Lease;
use stackup_sys::{Error, files, sync};

use crate::config::paths::{check_paths, prepare_to_write};
use crate::config::settings::Settings;
use crate::error::Result;
use crate::modulefiles::update::{change_site, modulefile_drift};
use crate::ops::gc::find::{GcReport, find_garbage};
use crate::ops::gc::keep::{Retention, Selection, select};
use crate::ops::gc::protect::{Protection, protected_builds};
use crate::ops::slurm::submission::check_no_jobs;
use crate::site::claims::Claim;
use crate::site::fixed_tree::{FixedTree, tree_lease};
use crate::site::history::History;
use crate::site::idle::check_idle;
use crate::site::integrity::check_records;
use crate::site::ownership::Owned;
use crate::site::registry::{Registry, UserKind};
use crate::site::reserve::{release_space, reserve_space};
use crate::site::root::{DELETED_RECEIPT, RECEIPT, Site};
use crate::site::store::Store;
use crate::site::users::register_user;

#[derive(Debug, Clone, Copy)]
pub struct GcOptions {
    /// How many of the latest generations to keep.
    pub generations: usize,
    /// Whether to keep the download cache.
    pub downloads: bool,
}

/// Returns the rules of a `gc` that runs now.
pub(crate) fn retention<'a>(
    settings: &Settings,
    generations: usize,
    protected: &'a BTreeMap<String, String>,
) -> Retention<'a> {
    Retention {
        generations,
        days: settings.keep_days.unwrap_or(0),
        protected,
        with_processes: true,
    }
}

/// Returns what was deleted, or with `dry_run` what would be.
pub fn gc(
    store: &Store,
    settings: &Settings,
    keep: GcOptions,
    dry_run: bool,
    waiting: &mut dyn FnMut(String),
) -> Result<GcReport> {
    gc_protecting(store, settings, keep, &Protection::default(), dry_run, waiting)
}

/// Like [`gc`], and also keeps the builds that the files of `protection` need.
pub fn gc_protecting(
    store: &Store,
    settings: &Settings,
    keep: GcOptions,
    protection: &Protection,
    dry_run: bool,
    waiting: &mut dyn FnMut(String),
) -> Result<GcReport> {
    let site = &store.site;
    if !site.exists() {
        return Ok(GcReport::default());
    }
    let problems = check_paths(store, settings);
    if !problems.is_empty() {
        return Err(problems.into());
    }
    check_records(site)?;
    if History::read(site)?.is_none() && modulefile_drift(store, settings)?.has_extra_modules {
        let message = "nothing was deleted, because there are modules that the current generation lacks, so a newer generation may be lost";
        let hint =
            "restore it from a backup, or run `stackup module refresh` to remove those modules";
        return Err(Error::new(message).hint(hint).into());
    }
    // Reading the files can take hours, so it happens before the lease is taken.
    let (protected, skipped) = protected_builds(store, &store.generation, protection)?;
    let retention = retention(settings, keep.generations, &protected);
    let report = if dry_run {
        find_garbage(site, &select(site, retention, None)?, !keep.downloads)?
    } else {
        release_space(site);
        let report = collect(store, settings, retention, !keep.downloads, waiting);
        reserve_space(site);
        report?
    };
    Ok(GcReport { skipped, ..report })
}

fn collect(
    store: &Store,
    settings: &Settings,
    keep: Retention<'_>,
    with_downloads: bool,
    waiting: &mut dyn FnMut(String),
) -> Result<GcReport> {
    let (site, sharing) = (&store.site, settings.sharing()?);
    // After a kill, modules may still point at builds that the current generation has dropped.
    change_site(store, settings, "", &|_| Ok(()), waiting)?;
    release_space(site);
    prepare_to_write(site, settings)?;
    let lease = site.lease("site", &mut |owner| waiting(owner.to_string()))?;
    // A running install needs finished builds that no generation has yet.
    check_idle(site)?;
    check_no_jobs(site)?;

    let selection = select(site, keep, None)?;
    let unused_roots = selection.unused.values().flatten().filter(|build| build.is_scope_root());
    let trees = unused_roots
        .filter(|build| selection.kept.values().all(|kept| kept.prefix != build.prefix));
    let trees =
        Vec::from_iter(trees.map(|build| (build, FixedTree { site, prefix: &build.prefix })));
    let mut tree_leases = Vec::new();
    for (_, tree) in trees.iter().filter(|(build, _)| !build.external && build.prefix.is_dir()) {
        tree_leases.push(tree.lock(sharing, &mut |owner| waiting(owner.to_string()))?);
    }
    let report = find_garbage(site, &selection, with_downloads)?;
    delete(site, &selection, &report, &lease)?;
    drop(tree_leases);
    for name in files::list(&site.state("leases"))? {
        Lease::remove_if_stale(&site.state("leases").join(name));
    }
    report.claims.iter().for_each(|claim| Lease::remove_if_stale(&tree_lease(&claim.path)));

    // A registration that cannot be removed only makes another site keep more.
    for (_, tree) in trees {
        let _ = tree.unregister();
    }
    if let Some(upstream) = site.upstream.as_deref().map(Site::new).filter(Site::exists) {
        let ids = selection.kept.into_keys().filter(|id| !site.owns(id)).collect();
        register_user(&upstream, UserKind::Site, &site.root, ids);
    }
    let registry = Registry::for_site(site);
    for user in registry.all()?.iter().filter(|user| user.is_deleted()) {
        let _ = registry.unregister(&user.path);
    }
    Ok(report)
}

/// Each step reaches the disk before the next one starts: the generations are forgotten, then they
/// are deleted and the builds stop counting as finished, and then the files are deleted.
fn delete(site: &Site, selection: &Selection, report: &GcReport, lease: &Lease) -> Result<()> {
    if !selection.old_generations.is_empty() {
        History { generations: selection.kept_generations.clone() }.write(site)?;
    }
    let generations = Vec::from_iter(
        selection.old_generations.iter().map(|&number| site.generation_file(number)),
    );
    let (first, rest): (Vec<_>, Vec<_>) =
        report.garbage.iter().partition(|garbage| generations.contains(&garbage.path));
    first.iter().flat_map(|garbage| &garbage.parts).try_for_each(Owned::delete)?;
    for id in rest.iter().filter_map(|garbage| garbage.build_id.as_ref()) {
        let dir = site.receipt_dir(id);
        files::if_present(fs::rename(dir.join(RECEIPT), dir.join(DELETED_RECEIPT)))?;
    }
    if !report.garbage.is_empty() {
        sync::file_systems([site.state("")])?;
    }
    // One directory that this user may not delete does not keep the others.
    let mut result = Ok(());
    for garbage in rest {
        lease.confirm()?;
        result = result.and(garbage.parts.iter().try_for_each(Owned::delete));
    }
    result?;
    Ok(report.claims.iter().try_for_each(Claim::release)?)
}
