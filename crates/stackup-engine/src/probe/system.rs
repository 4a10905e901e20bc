//! The host's standard program directories, and what its OS release provides by default.

use std::path::PathBuf;

use stackup_core::Problem;
use stackup_core::catalog::{Data, SystemRelease};
use stackup_core::host::Os;
use stackup_sys::files;

use crate::config::settings::Settings;

/// The directories that builds and checks search for programs, besides those of dependencies.
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin";

pub(crate) fn build_search_path(settings: &Settings) -> String {
    match settings.build_env.as_ref().and_then(|env| env.get("PATH")) {
        Some(extra) => format!("{extra}:{SYSTEM_PATH}"),
        None => SYSTEM_PATH.to_owned(),
    }
}

/// Also searches the user's `PATH`, because ccache does not affect the result of a build.
pub(crate) fn find_ccache(settings: &Settings) -> Result<PathBuf, Problem> {
    let user_path = std::env::var("PATH").unwrap_or_default();
    let found = files::which("ccache", &format!("{user_path}:{}", build_search_path(settings)));
    found.and_then(|path| files::absolute(&path).ok()).ok_or_else(|| {
        Problem::new(
            "--compiler-cache needs ccache, which is not on PATH",
            "install the OS package ccache, or add the directory of any ccache 4 to PATH",
        )
    })
}

pub(crate) fn release_of<'a>(os: &Os, data: &'a Data) -> Option<&'a SystemRelease> {
    let version = os.version.as_ref()?;
    let releases = &data.systems.get(&os.id)?.releases;
    releases
        .iter()
        .find(|(series, _)| version.cmp_series(series).is_eq())
        .map(|(_, release)| release)
}
