//! The shared libraries that the dynamic loader finds without any search path.

use std::path::Path;
use std::sync::OnceLock;

use stackup_sys::machine;

/// The library directory of Debian's multiarch layout, which Meson and CMake can choose by default.
pub(crate) fn multiarch_dir() -> String {
    format!("lib/{}-linux-gnu", std::env::consts::ARCH)
}

#[derive(Default)]
pub(crate) struct OsLibraries {
    /// It is read on first use, because that runs `ldconfig`.
    loader_cache: OnceLock<Vec<String>>,
}

impl OsLibraries {
    pub fn has(&self, name: &str) -> bool {
        let dirs = [&multiarch_dir(), "lib64", "lib"];
        let in_dir = |dir: &&str| {
            ["/", "/usr"].iter().any(|root| Path::new(root).join(dir).join(name).exists())
        };
        let cache = || machine::shared_libraries().unwrap_or_default();
        !name.contains('/')
            && (dirs.iter().any(in_dir)
                || self.loader_cache.get_or_init(cache).iter().any(|known| known == name))
    }
}
