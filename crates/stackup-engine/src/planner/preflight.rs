//! Finds problems that depend on the state of this machine, before any build starts.

use stackup_core::host::{Origin, Rocm};
use stackup_core::names::Bytes;
use stackup_core::plan::Package;
use stackup_core::recipe::for_gpu;
use stackup_core::scope::Scope;
use stackup_core::site::{ActiveBuild, GPU_TARGETS, Generation};
use stackup_core::{Diagnostic, Problem, Problems, join};
use stackup_sys::files;
use stackup_sys::redact::has_secret;

use crate::config::paths::{check_characters, compiler_cache_dir};
use crate::config::settings::Settings;
use crate::modulefiles::publish::check_modulefiles;
use crate::planner::install_plan::InstallPlan;
use crate::planner::overridden::{closed_by_umask, overridden_variables};
use crate::planner::toolchains::check_cpu_target;
use crate::probe::rocm::rocm_version_in;
use crate::probe::system::find_ccache;
use crate::site::compare::has_files;
use crate::site::marker::MARKER;
use crate::site::padding::unpadded;
use crate::site::root::Site;
use crate::site::store::Store;
use crate::site::system_links::check_system_link;

pub(super) fn check_plan(
    plan: &InstallPlan<'_>,
    store: &Store,
    settings: &Settings,
) -> Vec<Diagnostic> {
    let rocms = plan.packages().filter_map(|(_, package)| package.as_rocm());
    let mut problems: Problems = rocms.flat_map(check_rocm_prefix).collect();
    problems.extend(check_upstream_unchanged(plan));
    problems.extend(check_cpu_target(plan, settings));
    problems.extend(plan.to_build().flat_map(|(_, package)| secrets_in_options(package)));
    let mut diagnostics = Vec::from_iter(problems.into_iter().map(Diagnostic::from));
    diagnostics.extend(plan.to_unpack().filter_map(|(_, rocm)| check_rocm_available(plan, rocm)));
    let new = plan.to_build().map(|(_, package)| package);
    diagnostics.extend(
        check_modulefiles(store, settings, &plan.resolved, new).into_iter().map(Diagnostic::from),
    );
    diagnostics
}

/// Options are stored in receipts, generations and lock files, which every user can read.
fn secrets_in_options(package: &Package<'_>) -> Problems {
    let secret = package.options.iter().filter(|(_, value)| has_secret(&value.to_string()));
    let problem = |(name, _)| {
        Problem::new(
            format!(
                "the option {name} of {} has a URL with a password, which every user could read",
                package.label()
            ),
            "let the recipe read it from a variable, and name that variable in `pass_env`",
        )
    };
    secret.map(problem).collect()
}

/// Checks that an external ROCm is unchanged, and that any other ROCm would not overwrite a
/// directory that stackup did not create.
fn check_rocm_prefix(rocm: &Rocm) -> Problems {
    let mut problems = Problems::new();
    let (path, version) = (rocm.prefix.display(), &rocm.version);
    if rocm.origin == Origin::External {
        problems.extend(check_characters("the ROCm path", &rocm.prefix));
        if !rocm.prefix.is_dir() {
            problems.push(Problem::new(
                format!("ROCm {version} is no longer at {path}"),
                "pass its new location with --rocm-path",
            ));
        } else if let Some(found) = rocm_version_in(&rocm.prefix)
            && found != *version
        {
            problems.push(Problem::new(
                format!("{path} was ROCm {version} when it was adopted, and is now {found}"),
                format!("adopt it again with --rocm-path {path}, and install the packages for it"),
            ));
        }
    } else if rocm.prefix.is_file()
        || (!rocm.prefix.join(MARKER).exists() && has_files(&rocm.prefix))
    {
        problems.push(Problem::new(
            format!("{path} already exists, and stackup did not make it"),
            format!("use it as it is with --rocm-path {path}, or choose another --prefix"),
        ));
    }
    problems
}

/// Reports a plan that would modify a ROCm of the upstream site.
fn check_upstream_unchanged(plan: &InstallPlan<'_>) -> Option<Problem> {
    let upstream = Site::new(plan.site.upstream.as_deref()?).generation().ok()?;
    let rocm = rocm_to_build(plan)?;
    upstream.rocms.iter().any(|other| other.prefix == rocm.prefix).then(|| {
        let message =
            format!("this plan would change ROCm {}, which is the upstream site's", rocm.version);
        let hint = "ask its administrator for the components and targets, \
                    or install your own ROCm with --rocm-install-path";
        Problem::new(message, hint)
    })
}

/// Reports a ROCm that must be unpacked and that AMD or the distribution does not offer.
fn check_rocm_available(plan: &InstallPlan<'_>, rocm: &Rocm) -> Option<Diagnostic> {
    if rocm.origin == Origin::Amd {
        return plan.inputs.locate(rocm).err();
    }
    let version = &rocm.version;
    if plan.inputs.distro.as_ref().is_some_and(|distro| distro.version == *version) {
        return None;
    }
    let message =
        format!("ROCm {version} has to be unpacked, and the distribution no longer has it");
    Some(Problem::new(message, "--rocm distro installs the current one beside it").into())
}

pub(super) fn plan_warnings(
    plan: &InstallPlan<'_>,
    generation: &Generation,
    settings: &Settings,
) -> Vec<String> {
    let memory = Bytes(plan.limits.memory);
    let too_large = plan.to_compile().filter_map(|(_, package)| {
        let needed = package.recipe.memory_per_job.filter(|needed| *needed > memory)?;
        Some(format!(
            "{} needs {needed} of memory for one job and there is {memory}; \
             it builds alone, and may be killed",
            package.label()
        ))
    });
    let target_notes = plan.rocm().into_iter().flat_map(|rocm| rocm.notes.clone());
    let rest = change_of_targets(plan, generation)
        .into_iter()
        .chain(unpadded_builds(plan, settings))
        .chain(assumed_rocm(plan))
        .chain(overridden_variables(plan, settings))
        .chain(closed_by_umask(plan, settings));
    target_notes.chain(too_large).chain(rest).chain(tied_to_one_target(plan)).collect()
}

fn assumed_rocm(plan: &InstallPlan<'_>) -> Option<String> {
    plan.to_unpack().next()?;
    let distro = plan.inputs.distro.as_ref().filter(|distro| distro.is_assumed())?;
    Some(format!(
        "apt's lists do not show the distribution's ROCm, so version {} and its components are \
         assumed; an install reads the index first",
        distro.version
    ))
}

/// Warns about packages that are built once but depend on a package that is built for each GPU
/// target. They use one target's build on all nodes.
fn tied_to_one_target<'w>(plan: &'w InstallPlan<'_>) -> impl Iterator<Item = String> + 'w {
    plan.packages().filter(|(_, package)| !package.recipe.per_target).flat_map(|(_, dependent)| {
        dependent.runtime_deps().filter_map(|dependency| {
            let dependency = plan.package(dependency);
            let target = for_gpu(&dependency.options).filter(|_| dependency.recipe.per_target)?;
            dependency.rocm.filter(|rocm| rocm.target_names() != [target])?;
            Some(format!(
                "{} uses the build of {} for {target} on every node, whatever its GPU",
                dependent.label(),
                dependency.recipe.name
            ))
        })
    })
}

fn unpadded_builds(plan: &InstallPlan<'_>, settings: &Settings) -> Option<String> {
    if settings.pad.is_none_or(|pad| pad.0 == 0) || plan.to_compile().next().is_none() {
        return None;
    }
    let reused = plan.packages().filter_map(|(index, _)| plan.installed(index));
    let builds = reused
        .filter(|build| !build.external || build.is_scope_root())
        .filter(|build| unpadded(&build.prefix) == build.prefix);
    let names = join(builds.map(|build| &build.name), ", ");
    (!names.is_empty()).then(|| {
        format!("--pad does not move installed packages: {names}; a new --prefix pads everything")
    })
}

fn change_of_targets(plan: &InstallPlan<'_>, generation: &Generation) -> Option<String> {
    let new = plan.rocm()?;
    let old = generation.find_rocm(&new.version).filter(|old| old.gfx != new.gfx)?;
    let is_planned = |active: &&ActiveBuild| {
        plan.packages().any(|(_, package)| package.recipe.name == active.build.name)
    };
    let with_gpu_code = generation
        .visible_in(&Scope::new(Some(new.version.clone())))
        .filter(|active| active.build.inputs.contains_key(GPU_TARGETS));
    let unchanged = join(
        with_gpu_code.filter(|active| !is_planned(active)).map(|active| &active.build.name),
        " ",
    );
    let note = if unchanged.is_empty() {
        String::new()
    } else {
        format!("; these keep their current GPU code until they are installed again: {unchanged}")
    };
    Some(format!(
        "the targets of ROCm {} change from {} to {}{note}",
        new.version,
        join(&old.gfx, ","),
        join(&new.gfx, ",")
    ))
}

fn rocm_to_build<'a>(plan: &InstallPlan<'a>) -> Option<&'a Rocm> {
    plan.to_build()
        .filter_map(|(_, package)| package.as_rocm())
        .find(|rocm| rocm.origin != Origin::External)
}

/// Returns the problems that prevent executing the plan here. They do not prevent printing it.
pub fn preflight_errors(plan: &InstallPlan<'_>, settings: &Settings) -> Problems {
    let mut problems = Problems::new();
    if settings.system_links == Some(true) {
        problems.extend(plan.rocm().and_then(check_system_link));
    }
    if settings.offline == Some(true) {
        for (_, package) in plan.to_compile() {
            problems.extend(package.instructions.network.iter().map(|reason| {
                Problem::new(
                    format!("{} cannot be built with --offline: {reason}", package.label()),
                    "build it where there is a network, or choose options that need none",
                )
            }));
        }
    }
    let cache_dir = plan.to_compile().next().and(compiler_cache_dir(&plan.site, settings));
    if cache_dir.is_some() {
        problems.extend(find_ccache(settings).err());
    }
    if plan.to_build().next().is_some() {
        let dirs = [
            (Some(plan.site.state("leases")), "--prefix"),
            (settings.build_dir.clone(), "--build-dir"),
            (
                rocm_to_build(plan)
                    .and_then(|rocm| Some(rocm.prefix.parent()?.to_owned()))
                    .filter(|dir| *dir != plan.site.root),
                "--rocm-install-path",
            ),
            (settings.module_root.clone(), "--module-root"),
            (cache_dir.filter(|dir| !dir.starts_with(&plan.site.root)), "--compiler-cache-dir"),
        ];
        for (dir, flag) in dirs.into_iter().filter_map(|(dir, flag)| Some((dir?, flag))) {
            if !files::can_write(&dir) {
                let dir = dir.ancestors().find(|dir| dir.exists()).unwrap_or(&dir);
                problems.push(Problem::new(
                    format!("cannot write to {}", dir.display()),
                    format!("choose a writable directory with {flag}"),
                ));
            }
        }
    }
    problems
}
