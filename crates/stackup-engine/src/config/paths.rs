//! The directories that the settings choose for a site, and their validation.

use std::path::{Path, PathBuf};

use stackup_core::scope::Scope;
use stackup_core::{Problem, Problems};
use stackup_sys::sharing::Sharing;

use crate::config::settings::Settings;
use crate::site::history::check_can_change;
use crate::site::padding::padded;
use crate::site::relocated::was_relocated;
use crate::site::root::Site;
use crate::site::store::Store;

/// Returns the directory for a recipe that stackup writes. It is the one with the highest priority.
pub(crate) fn new_recipe_dir(site: &Site, settings: &Settings) -> PathBuf {
    settings.recipes.iter().flatten().next().cloned().unwrap_or_else(|| site.state("recipes"))
}

/// The directories in a site's state directory that every administrator writes to.
const STATE_DIRS: [&str; 11] = [
    "apt",
    "build",
    "claims",
    "downloads",
    "found",
    "generations",
    "leases",
    "logs",
    "receipts",
    "rocm",
    "slurm",
];

/// Rejects a path that make, libtool or a shell would split or expand.
pub(crate) fn check_characters(what: &str, path: &Path) -> Option<Problem> {
    let bad =
        path.to_string_lossy().chars().find(|&c| !(c.is_alphanumeric() || "/._-+@".contains(c)))?;
    Some(Problem::new(
        format!("{what} {} contains {bad:?}, which breaks builds", path.display()),
        "choose a path of letters, digits and / . _ - + @ only",
    ))
}

pub(crate) fn check_paths(store: &Store, settings: &Settings) -> Problems {
    let paths = [
        ("the prefix", Some(&store.site.root)),
        ("the build directory", settings.build_dir.as_ref()),
        ("the compiler cache", settings.compiler_cache_dir.as_ref()),
        ("the ROCm install path", settings.rocm_install_path.as_ref()),
        ("the module root", settings.module_root.as_ref()),
    ];
    let mut problems: Problems =
        paths.into_iter().filter_map(|(what, path)| check_characters(what, path?)).collect();
    problems.extend(check_recorded_root(store));
    problems.extend(was_relocated(&store.site));
    if let Err(error) = settings.sharing() {
        problems.push(Problem::new(error.message, "`id` lists your groups"));
    }
    problems
}

/// Rejects a site that was moved or copied by hand. Its records contain the old path, so changes
/// would be written there.
fn check_recorded_root(store: &Store) -> Option<Problem> {
    let recorded = store.generation.root.as_ref()?;
    if *recorded == store.site.root {
        return None;
    }
    let (old, new) = (recorded.display(), store.site.root.display());
    let hint = "its builds work only at the original path: move it back, or make that path a link \
                to it; `stackup relocate --to` moves a site";
    Some(Problem::new(format!("this site was created at {old}, but is now at {new}"), hint))
}

/// Checks that the site may be changed, and then calls [`create_dirs`]. Every command calls this
/// before it first writes to a site.
pub(crate) fn prepare_to_write(site: &Site, settings: &Settings) -> stackup_sys::Result<()> {
    check_can_change(site)?;
    create_dirs(site, settings)
}

/// Sets the umask for the rest of the process, and creates the directories from which all others
/// inherit the site's group.
pub(crate) fn create_dirs(site: &Site, settings: &Settings) -> stackup_sys::Result<()> {
    let sharing = settings.sharing()?;
    sharing.set_umask();
    let state = site.state("");
    if settings.group.is_some() && state.is_dir() {
        share_state(site, sharing)?;
    }
    let configured = [&settings.build_dir, &settings.module_root, &settings.spider_cache];
    [&state]
        .into_iter()
        .chain(configured.into_iter().flatten())
        .try_for_each(|dir| sharing.create(dir))
}

/// Opens an existing state directory to the site's group. An administrator may have made it by hand
/// for `config.yaml`, or may have set the group after the first install.
fn share_state(site: &Site, sharing: Sharing) -> stackup_sys::Result<()> {
    if sharing.is_inherited_from(&site.state("")) {
        return Ok(());
    }
    for name in STATE_DIRS {
        sharing.create(&site.state(name))?;
        sharing.apply_to_dirs(&site.state(name));
    }
    // Only its owner can change it.
    let _ = sharing.apply(&site.state(""));
    Ok(())
}

/// Returns ccache's directory, or `None` if the compiler cache is off.
pub(crate) fn compiler_cache_dir(site: &Site, settings: &Settings) -> Option<PathBuf> {
    let dir =
        || settings.compiler_cache_dir.clone().unwrap_or_else(|| site.state("compiler-cache"));
    (settings.compiler_cache == Some(true)).then(dir)
}

/// Returns the directory in which each build gets a directory of its own.
pub fn build_root(site: &Site, settings: &Settings) -> PathBuf {
    settings.build_dir.clone().unwrap_or_else(|| site.state("build"))
}

/// Returns the directories that stackup writes to, without symbolic links. A working tree can
/// contain them, and they are not part of its sources.
pub(crate) fn written_dirs(site: &Site, settings: &Settings) -> Vec<PathBuf> {
    let dirs = [site.root.clone(), build_root(site, settings)];
    dirs.iter().filter_map(|dir| fs_err::canonicalize(dir).ok()).collect()
}

/// Returns `dir` followed by the padding directories that `--pad` requests.
pub(crate) fn with_padding(dir: &Path, settings: &Settings) -> PathBuf {
    padded(dir, settings.pad.map_or(0, |padding| padding.0))
}

/// Returns the parent directory of the new prefixes in `scope`.
pub(crate) fn prefix_parent(site: &Site, settings: &Settings, scope: &Scope) -> PathBuf {
    Site::new(&with_padding(&site.root, settings)).packages(scope.rocm())
}
