//! `history`, `rollback` and `uninstall`, which select among existing builds and build nothing.

use std::collections::{BTreeSet, HashMap, HashSet};

use stackup_core::names::Name;
use stackup_core::site::{ActiveBuild, Build, Generation};
use stackup_core::{Problem, Spec, Version, join};

use crate::config::layers::Config;
use crate::config::paths::create_dirs;
use crate::config::settings::Settings;
use crate::error::Result;
use crate::modulefiles::select::{NameIndex, not_installed};
use crate::modulefiles::update::{Update, change_site};
use crate::site::compare::is_gone;
use crate::site::graph::Dependents;
use crate::site::history::check_can_change;
use crate::site::integrity::forget_lost_generations;
use crate::site::store::Store;

pub(crate) fn display_name(build: &Build) -> String {
    build.module().map_or_else(|| build.label(), |module| module.full_name())
}

/// Lists the packages that `new` adds (`+`), rebuilds (`~`) and removes (`-`).
pub fn diff_generations(old: &Generation, new: &Generation) -> Vec<String> {
    let only_in = |one: &Generation, other: &Generation| -> BTreeSet<String> {
        let ids: HashSet<&String> = other.packages.iter().map(|active| &active.build.id).collect();
        one.packages
            .iter()
            .filter(|active| !ids.contains(&active.build.id))
            .map(|active| display_name(&active.build))
            .collect()
    };
    let (added, dropped) = (only_in(new, old), only_in(old, new));
    let signed = added
        .iter()
        .map(|name| format!("{}{name}", if dropped.contains(name) { '~' } else { '+' }));
    signed.chain(dropped.difference(&added).map(|name| format!("-{name}"))).collect()
}

/// Makes a copy of an earlier generation the current one. Without `number`, each rollback goes one
/// generation further back.
pub fn rollback(
    store: &Store,
    settings: &Settings,
    number: Option<u64>,
    command: &str,
    waiting: &mut dyn FnMut(String),
) -> Result<Update> {
    let site = &store.site;
    // Naming a generation accepts the loss of the current one. 0 stands for the empty site.
    let is_available = |number| {
        number == 0 && store.generation.number == 0
            || site.generation_numbered(number).is_ok_and(|found| found.is_some())
    };
    let is_lost = site.generation().is_err() || check_can_change(site).is_err();
    if is_lost && number.is_some_and(is_available) {
        create_dirs(site, settings)?;
        let _lease = site.lease("site", &mut |owner| waiting(owner.to_string()))?;
        forget_lost_generations(site)?;
    }
    let change = |generation: &mut Generation| {
        if is_lost && number == Some(0) {
            return Ok(());
        }
        let from = generation.restores.unwrap_or(generation.number);
        let earlier =
            number.or(site.generation_numbers()?.into_iter().rfind(|&other| other < from));
        let Some(target) =
            earlier.map(|number| site.generation_numbered(number)).transpose()?.flatten()
        else {
            let which = number.map_or_else(
                || "earlier generation".to_owned(),
                |number| format!("generation {number}"),
            );
            return Err(Problem::new(
                format!("there is no {which}"),
                "`stackup history` lists the available generations",
            )
            .into());
        };
        let mut missing = Vec::new();
        for build in target.packages.iter().map(|active| &active.build) {
            if is_gone(site, build) || site.receipt(&build.id)?.is_none() {
                missing.push(build.label());
            }
        }
        if !missing.is_empty() {
            let message = format!(
                "generation {} needs builds that no longer exist: {}",
                target.number,
                join(missing, ", ")
            );
            return Err(
                Problem::new(message, "choose another generation, or reinstall them").into()
            );
        }
        let restores = if target.number == generation.number {
            generation.restores
        } else {
            Some(target.restores.unwrap_or(target.number))
        };
        let Generation { packages, rocm, rocms, defaults, retired, .. } = target;
        *generation =
            Generation { packages, rocm, rocms, defaults, retired, restores, ..generation.clone() };
        Ok(())
    };
    change_site(store, settings, command, &change, waiting)
}

/// Returns the active builds that match `spec`. It fails if they differ in version or ROCm.
fn matching_builds<'a>(
    rocm: Option<&Version>,
    index: &NameIndex<'a>,
    spec: &Spec,
) -> Result<Vec<&'a ActiveBuild>> {
    let is_visible = |active: &&ActiveBuild| {
        rocm.is_none() || active.build.rocm.is_none() || active.build.rocm.as_ref() == rocm
    };
    let found = Vec::from_iter(index.find(spec).filter(is_visible));
    let variants: BTreeSet<_> =
        found.iter().map(|active| (&active.build.version, &active.build.rocm)).collect();
    if variants.len() > 1 {
        let choices = variants.iter().map(|(version, rocm)| match rocm {
            Some(rocm) => format!("{version} for ROCm {rocm}"),
            None => version.to_string(),
        });
        let hint = format!("name one, as in {}@=VERSION, or its ROCm with --rocm", spec.name);
        return Err(
            Problem::new(format!("{spec} could mean {}", join(choices, " or ")), hint).into()
        );
    }
    Ok(found)
}

/// Adds to `removed` the builds that nobody requested, and that only removed builds depend on.
fn add_orphans(generation: &Generation, index: &Dependents<'_>, removed: &mut HashSet<String>) {
    let mut user_counts: HashMap<&str, usize> = HashMap::new();
    let mut dependencies: HashMap<&str, Vec<&str>> = HashMap::new();
    for active in generation
        .packages
        .iter()
        .filter(|active| active.request.is_none() && !active.build.is_scope_root())
    {
        let users = index.direct(&active.build.id);
        user_counts.insert(&active.build.id, users.len());
        for user in users {
            dependencies.entry(&user.active.build.id).or_default().push(&active.build.id);
        }
    }
    let mut queue = Vec::from_iter(removed.iter().cloned());
    while let Some(id) = queue.pop() {
        for &dependency in dependencies.get(id.as_str()).into_iter().flatten() {
            let count = user_counts.entry(dependency).and_modify(|count| *count -= 1).or_default();
            if *count == 0 && removed.insert(dependency.to_owned()) {
                queue.push(dependency.to_owned());
            }
        }
    }
}

/// The edit that `uninstall` makes to a generation.
#[derive(Clone, Copy)]
pub(crate) struct Removal<'a> {
    pub specs: &'a [Spec],
    pub rocm: Option<&'a Version>,
    pub toolchain: Option<&'a Name>,
    pub with_dependents: bool,
    /// Repeating the command completes an uninstall that was killed after its commit.
    pub is_repeated: bool,
}

impl Removal<'_> {
    pub fn apply(self, generation: &mut Generation) -> Result<()> {
        let Self { specs, rocm, toolchain, with_dependents, is_repeated } = self;
        let mut removed = HashSet::new();
        // With --toolchain, only that one loses the packages.
        let toolchain = toolchain.and_then(|name| {
            generation.toolchains().into_iter().find(|toolchain| toolchain.name == *name)
        });
        let mut part = toolchain.as_ref().map(|toolchain| generation.of_toolchain(&toolchain.name));
        let whole = generation;
        let generation = part.as_mut().unwrap_or(whole);
        let names = NameIndex::new(generation);
        for spec in specs {
            let found = matching_builds(rocm, &names, spec)?;
            if found.is_empty() && !is_repeated {
                return Err(not_installed(generation, spec, rocm).into());
            }
            removed.extend(found.iter().map(|active| active.build.id.clone()));
        }
        let index = Dependents::new(generation);
        let dependents = index.transitive(&removed);
        if !dependents.is_empty() && !with_dependents {
            let message = format!(
                "{} is needed by {}",
                join(specs, ", "),
                join(dependents.iter().map(|active| display_name(&active.build)), ", ")
            );
            return Err(Problem::new(message, "uninstall those too, with --dependants").into());
        }
        removed.extend(dependents.iter().map(|active| active.build.id.clone()));
        add_orphans(generation, &index, &mut removed);
        generation.packages.retain(|active| !removed.contains(&active.build.id));
        if let Some((toolchain, part)) = toolchain.zip(part) {
            let is_rocm = |active: &ActiveBuild| active.build.is_scope_root();
            if whole
                .packages
                .iter()
                .any(|active| is_rocm(active) && removed.contains(&active.build.id))
            {
                return Err(Problem::new("all toolchains share ROCm", "omit --toolchain").into());
            }
            whole.replace_toolchain(toolchain, part);
        }
        let generation = whole;
        let remaining = &generation.packages;
        generation.rocms.retain(|rocm| {
            remaining.iter().any(|active| active.build.rocm.as_ref() == Some(&rocm.version))
        });
        if generation.rocm.as_ref().is_some_and(|last| generation.find_rocm(last).is_none()) {
            generation.rocm = generation.rocms.last().map(|rocm| rocm.version.clone());
        }
        Ok(())
    }
}

/// Also removes the dependencies that only these packages needed, except ROCm. No files of a build
/// are deleted.
pub fn uninstall(
    config: &Config,
    store: &Store,
    specs: &[Spec],
    with_dependents: bool,
    command: &str,
    waiting: &mut dyn FnMut(String),
) -> Result<Update> {
    let change = |generation: &mut Generation| {
        let rocm = config.named_rocm_version(&store.generation);
        let rocm = match rocm {
            Err(_) if generation.command == command => return Ok(()),
            rocm => rocm?,
        };
        let toolchain = config.settings().toolchain.as_ref();
        let is_repeated = generation.command == command;
        Removal { specs, rocm, toolchain, with_dependents, is_repeated }.apply(generation)
    };
    change_site(store, config.settings(), command, &change, waiting)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each package is a name and a build id.
    fn generation(packages: &[(&str, &str)]) -> Generation {
        let active = |(name, id): &(&str, &str)| {
            let build = json!({
                "id": id, "name": name, "version": "1", "identity": "", "inputs": {},
                "options": {}, "sources": "upstream", "prefix": "/", "external": false,
                "depends": [], "slots": [], "probes": {}, "exports": {}, "modules": [],
                "checked": true, "built_at": 0,
            });
            ActiveBuild {
                build: serde_json::from_value(build).unwrap(),
                request: None,
                requested_in: 0,
            }
        };
        Generation { packages: packages.iter().map(active).collect(), ..Generation::default() }
    }

    #[test]
    fn a_diff_lists_added_rebuilt_and_removed_packages() {
        let old = generation(&[("same", "a"), ("rebuilt", "b"), ("removed", "c")]);
        let new = generation(&[("same", "a"), ("rebuilt", "d"), ("added", "e")]);
        assert_eq!(diff_generations(&old, &new), ["+added 1", "~rebuilt 1", "-removed 1"]);
        assert!(diff_generations(&old, &old).is_empty());
    }
}
