//! The directories of a prefix that belong on search paths.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::probe::os_libraries::multiarch_dir;

/// Whether `path` is a directory that programs search by default. Adding one to a search path
/// changes the order permanently, and lets the system's libraries override a package's own.
pub(crate) fn is_system_dir(path: &Path) -> bool {
    let text = path.components().collect::<PathBuf>().to_string_lossy().into_owned();
    let suffix = text.strip_prefix("/usr").unwrap_or(&text).trim_end_matches("/pkgconfig");
    let multiarch = format!("/{}", multiarch_dir());
    ["", "/", "/bin", "/sbin", "/lib", "/lib64", "/include", "/share", "/share/man", &multiarch]
        .contains(&suffix)
}

/// Returns the `subdirs` that exist under `prefix`, except system directories.
pub(crate) fn existing_dirs(prefix: &Path, subdirs: &[&str]) -> Vec<String> {
    // `lib` and `lib64` can be the same directory.
    let mut seen = HashSet::new();
    let is_new = |dir: &PathBuf| {
        dir.metadata().is_ok_and(|found| found.is_dir() && seen.insert((found.dev(), found.ino())))
    };
    let dirs = subdirs.iter().map(|dir| prefix.join(dir)).filter(|dir| !is_system_dir(dir));
    dirs.filter(is_new).map(|dir| dir.to_string_lossy().into_owned()).collect()
}

/// Returns the library directories of `prefix` with `suffix` appended, as far as they exist.
pub(crate) fn library_dirs(prefix: &Path, suffix: &str) -> Vec<String> {
    let dirs = ["lib", "lib64", &multiarch_dir()].map(|dir| format!("{dir}{suffix}"));
    existing_dirs(prefix, &dirs.each_ref().map(String::as_str))
}
