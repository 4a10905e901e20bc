//! A user's writable Python environment on top of installed packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use fs_err as fs;
use serde_json::json;
use stackup_core::site::Build;
use stackup_core::template::Values;
use stackup_core::{Problem, Spec, Version, join};
use stackup_sys::{files, process};

use crate::config::assets::load_templates;
use crate::error::Result;
use crate::modulefiles::select::select;
use crate::site::registry::UserKind;
use crate::site::root::Site;
use crate::site::store::Store;
use crate::site::users::register_user;

const CONSTRAINTS: &str = "stackup-constraints.txt";
/// The module in `site-packages` that names the directories of the site's packages.
pub(crate) const HOOK_FILE: &str = "_stackup.py";

pub struct Venv {
    /// The modules whose variables its packages need.
    pub modules: Vec<String>,
    /// The versions that pip must not replace, as `name===version`.
    pub protected: Vec<String>,
}

/// One installed Python distribution.
struct Distribution {
    name: String,
    version: String,
    /// Its importable top-level names.
    packages: Vec<String>,
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn distributions(dir: &Path) -> Result<Vec<Distribution>> {
    let mut found = Vec::new();
    for entry in files::list(dir)? {
        let Some((name, version)) =
            entry.strip_suffix(".dist-info").and_then(|stem| stem.split_once('-'))
        else {
            continue;
        };
        let record = files::if_present(fs::read_to_string(dir.join(&entry).join("RECORD")))?;
        let top_level_name = |line: &str| {
            let path = line.split(',').next()?;
            let name = path.strip_suffix("/__init__.py").or_else(|| path.strip_suffix(".py"))?;
            (!name.contains('/')).then(|| name.to_owned())
        };
        let packages = record.unwrap_or_default().lines().filter_map(top_level_name).collect();
        found.push(Distribution { name: normalised(name), version: version.to_owned(), packages });
    }
    Ok(found)
}

fn interpreter(closure: &[Build]) -> std::result::Result<&Build, Problem> {
    match &closure.iter().filter(|build| *build.name == *"python").collect::<Vec<_>>()[..] {
        [one] => Ok(one),
        [] => Err(Problem::new(
            "none of these is a Python package",
            "name one, such as pytorch or mpi4py, or python itself",
        )),
        pythons => Err(Problem::new(
            format!(
                "these are built for {}",
                join(pythons.iter().map(|build| build.label()), " and ")
            ),
            "install them with one --python-version",
        )),
    }
}

/// Creates the environment, or updates one that stackup created earlier to use the current builds.
pub fn create_venv(
    store: &Store,
    dir: &Path,
    specs: &[Spec],
    rocm: Option<&Version>,
    warn: &mut dyn FnMut(String),
) -> Result<Venv> {
    let dir = files::absolute(dir)?;
    let chosen = select(&store.generation, specs, rocm)?;
    let builds: Vec<&Build> = chosen.iter().map(|active| &active.build).collect();
    let closure = store.site.closure(&store.generation, &builds)?;
    let python = interpreter(&closure)?;
    let site_packages = format!("lib/python{}/site-packages", python.version.truncated(2));

    let is_existing_venv = dir.join(CONSTRAINTS).exists() && dir.join(&site_packages).is_dir();
    if !is_existing_venv {
        if files::if_present(fs::read_dir(&dir))?
            .is_some_and(|mut entries| entries.next().is_some())
            || dir.is_file()
        {
            let message = format!(
                "{} already exists, and is not stackup's environment for {}",
                dir.display(),
                python.label()
            );
            return Err(Problem::new(message, "choose a new directory").into());
        }
        let mut venv = Command::new(python.prefix.join("bin/python3"));
        process::stdout_of(venv.args(["-I", "-m", "venv"]).arg(&dir))?;
    }

    let mut site_dirs = Vec::<PathBuf>::new();
    let mut protected = Vec::new();
    let mut package_dirs = BTreeMap::new();
    for build in closure.iter().rev().filter(|build| build.id != python.id) {
        let protected_names = build.interface.exports.get("protected").map_or("", String::as_str);
        let protected_names: Vec<String> =
            protected_names.split_whitespace().map(normalised).collect();
        let candidates = [site_packages.clone(), site_packages.replacen("lib", "lib64", 1)]
            .map(|site_packages| build.prefix.join(site_packages));
        for site_dir in
            candidates.into_iter().filter(|site_dir| site_dir.is_dir() && !build.external)
        {
            for found in distributions(&site_dir)?
                .into_iter()
                .filter(|found| protected_names.contains(&found.name))
            {
                protected.push(format!("{}==={}", found.name, found.version));
                package_dirs
                    .extend(found.packages.into_iter().map(|package| (package, site_dir.clone())));
            }
            site_dirs.push(site_dir);
        }
    }

    let values =
        json!({"folders": json!(site_dirs).to_string(), "homes": json!(package_dirs).to_string()});
    let hook = load_templates(&store.site)?.render("venv.py.tera", &Values::new(&values)?)?;
    // Pip splits this setting at spaces, so it is written as a percent-encoded URL.
    let constraints =
        dir.join(CONSTRAINTS).to_string_lossy().replace('%', "%25").replace(' ', "%20");
    let generated = [
        (format!("{site_packages}/{HOOK_FILE}"), hook),
        (format!("{site_packages}/stackup.pth"), "import _stackup\n".to_owned()),
        (CONSTRAINTS.to_owned(), join(protected.iter().map(|line| format!("{line}\n")), "")),
    ];
    for (name, text) in generated {
        files::write_durably(&dir.join(name), text.as_bytes())?;
    }
    if !dir.join("pip.conf").exists() {
        fs::write(dir.join("pip.conf"), format!("[install]\nconstraint = file://{constraints}\n"))?;
    }
    let upstream = store.site.upstream.as_deref().map(Site::new);
    for site in [&store.site].into_iter().chain(&upstream) {
        let ids = closure.iter().map(|build| build.id.clone()).filter(|id| site.owns(id)).collect();
        if let Some(warning) = register_user(site, UserKind::Venv, &dir, ids) {
            warn(warning);
        }
    }
    let rocm = closure.iter().filter(|build| build.is_scope_root());
    let loaded = rocm.chain(builds.into_iter().filter(|build| !build.is_scope_root()));
    let modules = loaded.filter_map(|build| Some(build.module()?.full_name())).collect();
    Ok(Venv { modules, protected })
}
