//! `list`, `info` and `logs`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use fs_err as fs;
use serde_json::{Value, json};
use stackup_core::amd::{Component, RocmRepositories};
use stackup_core::host::Sources;
use stackup_core::names::Name;
use stackup_core::recipe::{Recipe, Release};
use stackup_core::scope::Scope;
use stackup_core::site::Build;
use stackup_core::site::{ActiveBuild, Generation};
use stackup_core::toolchain::InstalledToolchain;
use stackup_core::{Problem, Spec, Version, join};
use stackup_engine::error::Result;
use stackup_engine::modulefiles::matches;
use stackup_engine::ops::{Components, ListFormat, rocm_components, software_list};

use crate::app::App;
use crate::output;

/// Returns the installed packages. If the command names a ROCm, only those visible under it count.
fn installed(app: &App) -> Result<Vec<&ActiveBuild>> {
    let mut packages: Vec<&ActiveBuild> = match app.rocm_filter()? {
        Some(rocm) => app.store.generation.visible_in(&Scope::new(Some(rocm.clone()))).collect(),
        None => app.store.generation.packages.iter().collect(),
    };
    packages.sort_by_key(|active| (&active.build.rocm, &active.build.name, &active.build.version));
    Ok(packages)
}

fn toolchains_of<'a>(all: &'a [InstalledToolchain], build: &Build) -> Vec<&'a Name> {
    all.iter().filter(|toolchain| toolchain.has(build)).map(|toolchain| &toolchain.name).collect()
}

fn package_json(active: &ActiveBuild, toolchains: &[InstalledToolchain]) -> Value {
    let build = &active.build;
    json!({
        "name": build.name,
        "version": build.version,
        "prefix": build.prefix.to_string_lossy(),
        "module": build.module().map(|module| module.full_name()),
        "rocm": build.rocm,
        "id": build.id,
        "options": build.options,
        "sources": build.sources,
        "request": active.request,
        "checked": build.checked,
        "toolchains": toolchains_of(toolchains, build),
        "working_tree": build.working_tree(),
    })
}

pub fn list(app: &App, as_json: bool) -> Result<()> {
    if let Some(warning) = app.store.gone_builds_warning() {
        output::warning(warning);
    }
    let (packages, toolchains) = (installed(app)?, app.store.generation.toolchains());
    if as_json {
        return output::json(
            &json!({"packages": packages.into_iter().map(|active| package_json(active, &toolchains)).collect::<Vec<_>>()}),
        );
    }
    if packages.is_empty() {
        output::note(app.nothing_installed());
        return Ok(());
    }
    let dash = || "-".to_owned();
    let mut rows =
        vec![["NAME", "VERSION", "ROCM", "MODULE", "PREFIX"].map(str::to_owned).to_vec()];
    rows.extend(packages.iter().map(|ActiveBuild { build, .. }| {
        vec![
            build.name.to_string(),
            build.version.to_string(),
            build.rocm.as_ref().map_or_else(dash, ToString::to_string),
            build.module().map_or_else(dash, |module| module.full_name()),
            format!(
                "{}{}{}",
                build.prefix.display(),
                if build.checked { "" } else { " (unchecked)" },
                join(build.working_tree().map(|tree| format!(" (built from {tree})")), "")
            ),
        ]
    }));
    if !toolchains.is_empty() {
        let cells =
            packages.iter().map(|active| join(toolchains_of(&toolchains, &active.build), ","));
        let column = ["TOOLCHAINS".to_owned()].into_iter().chain(cells);
        rows.iter_mut().zip(column).for_each(|(row, cell)| row.insert(3, cell));
    }
    output::data(output::table(&rows, ""))
}

/// Prints the software list for a site's user documentation.
pub fn publish_list(app: &App, format: &str, as_json: bool) -> Result<()> {
    if as_json {
        return Err(Problem::new("--format and --json name two formats", "pass only one").into());
    }
    let is_html = format.eq_ignore_ascii_case("html");
    let format = if is_html { ListFormat::Html } else { ListFormat::Markdown };
    output::data(software_list(&app.store, app.rocm_filter()?, format)?)
}

/// Explains why a package is installed: the request for it, and the packages that depend on it.
fn reasons(generation: &Generation, active: &ActiveBuild) -> Vec<String> {
    let requested = active.request.iter().map(|spec| format!("requested as `{spec}`"));
    let needed = generation.dependents(&active.build.id).map(|other| {
        let at_run_time = other.build.runtime_deps().any(|id| id == active.build.id);
        format!(
            "{} {}",
            if at_run_time { "needed by" } else { "used to build" },
            other.build.label()
        )
    });
    requested.chain(needed).collect()
}

/// Returns each kind of source that a version has, with its test level.
fn test_levels(release: &Release) -> Vec<(&'static str, &'static str)> {
    let has_upstream = !release.sources.is_empty() || release.distro.is_empty();
    let kinds = [
        (Sources::Upstream, release.proof.upstream, has_upstream),
        (Sources::Distro, release.proof.distro, !release.distro.is_empty()),
    ];
    kinds
        .into_iter()
        .filter(|(.., exists)| *exists)
        .map(|(source, level, _)| (source.as_str(), level.as_str()))
        .collect()
}

pub fn describe_test_levels(release: &Release) -> String {
    join(test_levels(release).iter().map(|(source, level)| format!("{source}: {level}")), ", ")
}

pub fn versions_json(recipe: &Recipe) -> Vec<Value> {
    let describe = |(version, release)| {
        json!({
            "version": version,
            "proof": BTreeMap::from_iter(test_levels(release)),
            "built_on": recipe.built_on.get(version).cloned().unwrap_or_default(),
        })
    };
    recipe.versions.iter().map(describe).collect()
}

/// Returns the table rows of one field. Only the first row shows the field's name.
fn field(name: &str, lines: impl IntoIterator<Item = String>) -> Vec<Vec<String>> {
    let label = |position| if position == 0 { format!("{name}:") } else { String::new() };
    lines.into_iter().enumerate().map(|(position, line)| vec![label(position), line]).collect()
}

fn describe_recipe(recipe: &Recipe) -> String {
    let versions = recipe.versions.iter().map(|(version, release)| {
        let mut text = format!("{version} ({}", describe_test_levels(release));
        if let Some(rocms) = recipe.built_on.get(version) {
            text += &format!("; built on ROCm {}", rocms.join(", "));
        }
        text.push(')');
        if let Some(when) = &release.when {
            text += &format!(" when {when}");
        }
        text
    });
    let options = recipe.options.iter().map(|(name, option)| {
        let choices = if option.choices.is_empty() {
            String::new()
        } else {
            format!(" [{}]", option.choices.join(", "))
        };
        format!("{name}={}{choices}  {}", option.default, option.help)
    });
    let depends = recipe.dependencies().map(|(dep, build_only)| {
        let range = dep.version.as_ref().map(|range| format!(" {range}")).unwrap_or_default();
        let when = dep.when.as_ref().map(|when| format!(" when {when}")).unwrap_or_default();
        format!("{}{range}{}{when}", dep.name, if build_only { " (to build with)" } else { "" })
    });
    let rows = [
        field("homepage", recipe.homepage.clone()),
        field("category", [recipe.category().to_owned()]),
        field("recipe", [recipe.document.file.clone()]),
        field("provides", recipe.provides.iter().map(ToString::to_string)),
        field("versions", versions),
        field("options", options),
        field("depends", depends),
    ];
    let title = if recipe.description.is_empty() {
        String::new()
    } else {
        format!(": {}", recipe.description.trim_end())
    };
    format!("{}{title}\n{}", recipe.name, output::table(&rows.concat(), "  "))
}

fn describe_build(app: &App, active: &ActiveBuild) -> String {
    let build = &active.build;
    let rows = [
        field("prefix", [build.prefix.display().to_string()]),
        field("module", build.interface.modules.iter().map(|module| module.full_name())),
        field("ROCm", build.rocm.iter().map(ToString::to_string)),
        field("options", build.options.iter().map(|(name, value)| format!("{name}={value}"))),
        field("depends", build.runtime_deps().map(str::to_owned)),
        field(
            "checks",
            [if build.checked { "passed" } else { "skipped with --skip-checks" }.to_owned()],
        ),
        field("log", [app.store.site.log(&build.name, &build.id).display().to_string()]),
        field("why", reasons(&app.store.generation, active)),
    ];
    format!("Installed: {}\n{}", build.label(), output::table(&rows.concat(), "  "))
}

fn describe_components(components: &Components, amd: &RocmRepositories) -> String {
    let row = |(name, component): (&String, &Component)| {
        let states = [("installed", &components.installed), ("available", &components.available)];
        let (state, _) = states.into_iter().find(|(_, names)| names.contains(name))?;
        Some(vec![
            name.clone(),
            state.to_owned(),
            component.description.clone().unwrap_or_default(),
        ])
    };
    let rows = Vec::from_iter(amd.named_components().filter_map(row));
    let owner = match &components.rocm {
        Some(version) => format!("ROCm {version}"),
        None => "AMD's releases".to_owned(),
    };
    let hint =
        if components.available.is_empty() { "" } else { " (`stackup install NAME` adds one)" };
    format!("Components of {owner}{hint}:\n{}", output::table(&rows, "  "))
}

pub fn info(app: &App, spec: &Spec, as_json: bool) -> Result<()> {
    let catalog = app.catalog()?;
    let builds: Vec<&ActiveBuild> =
        installed(app)?.into_iter().filter(|active| matches(spec, &active.build)).collect();
    let recipes: Vec<&Recipe> = catalog.candidates(&spec.name).collect();
    if recipes.is_empty() && builds.is_empty() {
        return Err(catalog.no_recipe(&spec.name).into());
    }
    let rocms = builds.iter().filter(|active| active.build.name.is_rocm());
    let rocms = rocms.filter_map(|active| app.store.generation.find_rocm(&active.build.version));
    let components = if spec.name.is_rocm() {
        rocm_components(&app.store, app.settings(), &Vec::from_iter(rocms))?
    } else {
        Vec::new()
    };
    if as_json {
        let with_reasons = |active: &&ActiveBuild| {
            let mut package = package_json(active, &app.store.generation.toolchains());
            package["why"] = json!(reasons(&app.store.generation, active));
            package
        };
        let recipe = catalog.recipe(&spec.name);
        return output::json(&json!({
            "name": spec.name,
            "description": recipe.map(|recipe| &recipe.description),
            "recipe": recipe.map(|recipe| &recipe.document.file),
            "versions": recipe.map(versions_json).unwrap_or_default(),
            "options": recipe.map(|recipe| &recipe.options),
            "installed": builds.iter().map(with_reasons).collect::<Vec<_>>(),
            "components": components,
        }));
    }
    let mut text = join(
        recipes
            .into_iter()
            .map(describe_recipe)
            .chain(builds.iter().map(|active| describe_build(app, active)))
            .chain(components.iter().map(|list| describe_components(list, &catalog.data.rocm))),
        "\n",
    );
    if builds.is_empty() {
        let _ = writeln!(text, "\nNot installed in {}.", app.store.site.root.display());
    }
    output::data(text)
}

/// Returns the version in a log's file name, which is `<name>-<version>-<id>.log`.
fn log_version(log: &Path, name: &str) -> Option<Version> {
    let rest = log.file_name()?.to_str()?.strip_prefix(name)?.strip_prefix('-')?;
    let (version, _id) = rest.rsplit_once('-')?;
    version.parse().ok()
}

pub fn logs(app: &App, spec: &Spec, only_path: bool) -> Result<()> {
    let is_wanted = |log: &std::path::PathBuf| {
        log_version(log, &spec.name).is_some_and(|version| spec.allows(&version))
    };
    let log = app.store.site.logs(&spec.name)?.into_iter().find(is_wanted).ok_or_else(|| {
        let built = stackup_sys::files::list(&app.store.site.state("logs")).unwrap_or_default();
        let message = format!("{spec} has no build log in {}", app.store.site.root.display());
        match built[..] {
            [] => Problem::new(
                message,
                "nothing has been built there; --prefix DIR names another site",
            ),
            _ => Problem { message, ..Problem::unknown("package", &spec.name, built) },
        }
    })?;
    if only_path {
        output::data(format!("{}\n", log.display()))
    } else {
        output::stream(fs::File::open(log)?)
    }
}
