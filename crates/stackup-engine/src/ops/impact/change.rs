//! Works out what a change would do to the site, with the code of `uninstall` and `gc`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use stackup_core::gfx::Gfx;
use stackup_core::host::Rocm;
use stackup_core::site::{Build, Generation};
use stackup_core::{Problem, ROCM, Spec, Version};

use crate::config::assets::load_data;
use crate::config::layers::Config;
use crate::config::rocm::{DISTRO, find_installed};
use crate::error::Result;
use crate::ops::gc::keep::{Retention, Selection, select};
use crate::ops::gc::protect::{Protection, protected_builds};
use crate::ops::gc::run::retention;
use crate::ops::generations::{Removal, display_name};
use crate::ops::user_files::assessment::When;
use crate::ops::user_files::gpus::GpuCheck;
use crate::ops::user_files::scan::Outlook;
use crate::ops::user_files::state::State;
use crate::probe::gpus::parse_targets;
use crate::site::integrity::check_records;
use crate::site::ownership::{Owned, Spared};
use crate::site::root::Site;
use crate::site::store::Store;

/// The change to ask about. The flags `--rocm` and `--gfx` are part of it, and come with the
/// [`Config`]. The same settings from a variable or a file only describe the site.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Question {
    /// These packages are uninstalled with their dependents. `--rocm` then says which are meant.
    pub uninstall: Vec<Spec>,
    /// `gc` runs last, and keeps this many generations and what these files need.
    pub gc: Option<(usize, Protection)>,
}

#[derive(Default)]
pub(super) struct Change {
    pub outlook: Outlook,
    pub is_asked: bool,
    /// The packages that leave the site.
    pub uninstalled: BTreeSet<String>,
    /// The builds that `gc` would keep for someone outside the site.
    pub kept: Vec<Spared>,
}

/// The ROCm that the site moves to.
struct Destination<'a> {
    name: String,
    installed: Option<&'a Rocm>,
}

fn destination<'a>(config: &Config, store: &'a Store) -> Result<Option<Destination<'a>>> {
    let flags = config.flags();
    let is_version = |text: &str| text == DISTRO || text.starts_with(|c: char| c.is_ascii_digit());
    let name = match (&flags.rocm, &flags.rocm_path) {
        (Some(version), _) if is_version(version.as_str()) => version.to_string(),
        (Some(other), _) => {
            let message = format!("`impact` needs a version of ROCm, and not `{other}`");
            return Err(Problem::new(message, "name one, as in --rocm 7.2").into());
        }
        (None, Some(path)) => path.display().to_string(),
        (None, None) => return Ok(None),
    };
    let installed =
        find_installed(flags.rocm.as_ref(), flags.rocm_path.as_ref(), &store.generation);
    Ok(Some(Destination { name, installed }))
}

fn uninstall_other_rocms(next: &mut Generation, kept: Option<&Version>) -> Result<()> {
    let roots = next.packages.iter().map(|it| &it.build).filter(|build| build.is_scope_root());
    let versions = BTreeSet::from_iter(roots.filter_map(|build| build.rocm.clone()));
    let specs = &[ROCM.parse()?];
    for rocm in versions.iter().map(Some).filter(|&rocm| rocm != kept) {
        Removal { specs, rocm, toolchain: None, with_dependents: true, is_repeated: false }
            .apply(next)?;
    }
    Ok(())
}

/// Returns the prefixes that `gc` deletes, and those of the unused builds that are `removed_by_hand`.
fn deleted_prefixes(
    site: &Site,
    selection: &Selection,
    removed_by_hand: impl Fn(&Build) -> bool,
) -> Result<HashSet<PathBuf>> {
    let kept: HashSet<&PathBuf> = selection.kept.values().map(|build| &build.prefix).collect();
    let mut deleted = HashSet::new();
    for build in selection.unused.values().flatten().filter(|it| !kept.contains(&it.prefix)) {
        if removed_by_hand(build) || Owned::untouchable(site, build)?.is_none() {
            deleted.insert(build.prefix.clone());
        }
    }
    Ok(deleted)
}

/// Returns what `gc` deletes and what it spares once `next`, if any, is the current generation.
fn collect(
    config: &Config,
    store: &Store,
    question: &Question,
    next: Option<&Generation>,
    is_move: bool,
) -> Result<(HashSet<PathBuf>, Vec<Spared>)> {
    let site = &store.site;
    check_records(site)?;
    // An adopted ROCm is never deleted by stackup, but a site has not moved until it is gone.
    let is_old_rocm = |build: &Build| is_move && build.external && build.is_scope_root();
    if let Some((generations, protection)) = &question.gc {
        let (protected, _) =
            protected_builds(store, next.unwrap_or(&store.generation), protection)?;
        let selection = select(site, retention(config.settings(), *generations, &protected), next)?;
        return Ok((deleted_prefixes(site, &selection, is_old_rocm)?, selection.in_use));
    }
    // Old generations expire and processes end, so some later `gc` deletes what these rules do not
    // keep. What it would delete anyway is not due to the change, unless it belongs to an old ROCm.
    let protected = &BTreeMap::new();
    let finally = Retention { generations: 1, days: 0, protected, with_processes: false };
    let (anyway, mut selection) = (select(site, finally, None)?, select(site, finally, next)?);
    let has_lost_rocm = |build: &Build| {
        build.rocm.as_ref().zip(next).is_some_and(|(rocm, next)| next.find_rocm(rocm).is_none())
    };
    selection.unused.retain(|id, build| {
        !anyway.unused.contains_key(id) || is_move && build.as_ref().is_some_and(has_lost_rocm)
    });
    selection.in_use.retain(|new| anyway.in_use.iter().all(|old| old.path != new.path));
    Ok((deleted_prefixes(site, &selection, is_old_rocm)?, selection.in_use))
}

fn gpu_check(
    config: &Config,
    store: &Store,
    destination: Option<&Destination<'_>>,
) -> Result<Option<GpuCheck>> {
    let (settings, generation) = (config.settings(), &store.generation);
    let is_asked = destination.is_some() || config.flags().gfx.is_some();
    if !is_asked && generation.rocms.is_empty() {
        return Ok(None);
    }
    let data = load_data(&store.site, settings)?;
    let installed = destination.and_then(|destination| destination.installed);
    let targets_of = |rocms: &mut dyn Iterator<Item = &Rocm>| -> Vec<Gfx> {
        Vec::from_iter(BTreeSet::from_iter(rocms.flat_map(|rocm| rocm.gfx.clone())))
    };
    let targets = match (&config.flags().gfx, installed) {
        (Some(names), _) => parse_targets(&names.0, &data)?.into_iter().map(|it| it.gfx).collect(),
        (None, Some(rocm)) => rocm.gfx.clone(),
        (None, None) => targets_of(&mut generation.rocms.iter()),
    };
    // The new ROCm may have been installed for new GPUs already.
    let is_old = |rocm: &&Rocm| generation.rocms.len() == 1 || Some(*rocm) != installed;
    let previous = is_asked.then(|| targets_of(&mut generation.rocms.iter().filter(is_old)));
    Ok(Some(GpuCheck { data, targets, previous }))
}

pub(super) fn predict(config: &Config, store: &Store, question: &Question) -> Result<Change> {
    let (mut change, mut next) = (Change::default(), store.generation.clone());
    let moves_to = if question.uninstall.is_empty() { destination(config, store)? } else { None };
    if let Some(destination) = &moves_to {
        uninstall_other_rocms(&mut next, destination.installed.map(|rocm| &rocm.version))?;
        change.outlook.unseen_rocm =
            destination.installed.is_none().then(|| destination.name.clone());
    } else if !question.uninstall.is_empty() {
        let removal = Removal {
            specs: &question.uninstall,
            rocm: config.named_rocm_version(&store.generation)?,
            toolchain: config.settings().toolchain.as_ref(),
            with_dependents: true,
            is_repeated: false,
        };
        removal.apply(&mut next)?;
    }
    let remaining: HashSet<&String> = next.packages.iter().map(|it| &it.build.id).collect();
    let builds = store.generation.packages.iter().map(|active| &active.build);
    change.uninstalled =
        builds.filter(|it| !remaining.contains(&it.id)).map(display_name).collect();

    let edited = Some(&next).filter(|next| **next != store.generation);
    if edited.is_some() {
        change.outlook.stages.push((When::AtOnce, State::before_gc(store, &next)));
    }
    if edited.is_some() || question.gc.is_some() {
        let (deleted, kept) = collect(config, store, question, edited, moves_to.is_some())?;
        let when = if edited.is_some() { When::AfterGc } else { When::AtOnce };
        change.outlook.stages.push((when, State::new(store, &next, deleted)));
        change.kept = kept;
    }
    change.outlook.gpus = gpu_check(config, store, moves_to.as_ref())?;
    change.is_asked = !change.outlook.stages.is_empty()
        || change.outlook.gpus.as_ref().is_some_and(|check| check.previous.is_some());
    Ok(change)
}
