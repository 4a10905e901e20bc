//! The shell code that makes a site's modules loadable.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use stackup_core::template::Values;

use crate::config::assets::load_templates;
use crate::config::layers::DEFAULT_PREFIX;
use crate::error::Result;
use crate::modulefiles::module_path::{default_toolchain_dir, top_level_dirs};
use crate::modulefiles::shell::Shell;
use crate::modulefiles::spider::spider_settings_file;
use crate::modulefiles::toolchains::views;
use crate::modulefiles::tree::Tree;
use crate::probe::lmod::{LMOD, lmod_for};
use crate::site::store::Store;

pub fn init_script(store: &Store, shell: Shell) -> Result<String> {
    script(store, shell, true)
}

/// Like [`init_script`], for a shell that does not inherit this process's environment.
pub(crate) fn standalone_init_script(store: &Store, shell: Shell) -> Result<String> {
    script(store, shell, false)
}

/// Returns the command that adds the spider caches in `dirs` to `LMOD_RC`.
fn export_lmod_rc(shell: Shell, dirs: &[&Path]) -> String {
    let settings_files = Vec::from_iter(dirs.iter().copied().map(spider_settings_file));
    let current = std::env::var_os("LMOD_RC").unwrap_or_default();
    let files = std::env::split_paths(&current)
        .filter(|file| file.is_absolute() && !settings_files.contains(file))
        .chain(settings_files.iter().cloned());
    let value = stackup_core::join(files.map(|file| file.display().to_string()), ":");
    shell.export("LMOD_RC", &value) + "\n"
}

fn script(store: &Store, shell: Shell, inherits_env: bool) -> Result<String> {
    let upstream = store.upstream();
    let stores = [store].into_iter().chain(&upstream);
    let search_path = |store: &Store| {
        let dirs = top_level_dirs(&store.site, &store.generation);
        Vec::from_iter(dirs.iter().map(|dir| dir.to_string_lossy().into_owned()))
    };
    let groups = Vec::from_iter(stores.clone().map(search_path).filter(|dirs| !dirs.is_empty()));
    let default_toolchain = default_toolchain_dir(&store.site, &store.generation);
    let sticky = &store.generation.customs;
    // Environment Modules needs only MODULEPATH, and starting Lmod would replace it.
    let uses_tcl_modules =
        inherits_env && sticky.tcl_modules && std::env::var_os("MODULES_CMD").is_some();
    let lmod = if uses_tcl_modules {
        None
    } else {
        let has_own = |store: &&Store| {
            store.generation.packages.iter().any(|active| *active.build.name == *LMOD)
        };
        lmod_for(&stores.clone().find(has_own).unwrap_or(store).generation)
    };
    let caches =
        Vec::from_iter(stores.filter_map(|store| store.generation.customs.spider_cache.as_deref()));
    let cache_setup = (!caches.is_empty()).then(|| export_lmod_rc(shell, &caches));
    let values = json!({
        "dirs": groups.concat(),
        // Each `module use` prepends. Versions of Lmod differ in how they order its arguments.
        "groups": Vec::from_iter(groups.iter().rev()),
        "default_toolchain": default_toolchain.as_deref().map(Path::to_string_lossy),
        "lmod_init": lmod.as_ref().map(|lmod| lmod.init_dir.to_string_lossy()),
        "running": inherits_env && lmod.as_ref().is_some_and(|lmod| lmod.is_running),
    });
    let template = match shell {
        Shell::Sh => "init.sh.tera",
        Shell::Csh => "init.csh.tera",
        Shell::Fish => "init.fish.tera",
    };
    let script = load_templates(&store.site)?.render(template, &Values::new(&values)?)?;
    let site = (inherits_env && store.generation.number > 0)
        .then(|| shell.export(DEFAULT_PREFIX, &store.site.root.to_string_lossy()) + "\n");
    Ok(site.into_iter().chain(cache_setup).chain([script]).collect())
}

/// Returns the name and directory of each module on `MODULEPATH` that a site module would hide.
pub fn shadowed(store: &Store) -> Vec<(String, PathBuf)> {
    let tree = Tree::new(&store.generation);
    let mut site_dirs = BTreeSet::new();
    for store in [store].into_iter().chain(&store.upstream()) {
        for view in views(&store.generation) {
            let tree = Tree::new(&view);
            site_dirs.extend(tree.entries.iter().map(|entry| tree.dir(&store.site, entry)));
        }
    }
    let names: BTreeSet<&String> = tree.entries.iter().map(|entry| &entry.module.name).collect();
    let module_path = std::env::var_os("MODULEPATH").unwrap_or_default();
    let mut found = Vec::new();
    let dirs = std::env::split_paths(&module_path);
    for dir in dirs.filter(|dir| dir.is_absolute() && !site_dirs.contains(dir)) {
        let listed = stackup_sys::files::list(&dir).unwrap_or_default();
        let hidden = listed
            .iter()
            .map(|name| name.trim_end_matches(".lua").to_owned())
            .filter(|name| names.contains(name));
        found.extend(hidden.map(|name| (name, dir.clone())));
    }
    found
}
