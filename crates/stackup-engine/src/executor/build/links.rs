//! Checks that each shared library that a new build needs comes from the build itself, from one of
//! its dependencies or from the OS, and that its symbolic links survive the build directory.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use fs_err as fs;
use stackup_core::site::Build;
use stackup_sys::{Error, Result, elf, process};
use walkdir::WalkDir;

use crate::modulefiles::dirs::is_system_dir;
use crate::probe::os_libraries::OsLibraries;
use crate::site::manifest::{FileRecord, Manifest, path_from_key};

/// Where the libraries of a build may come from.
pub(super) struct LinkCheck<'a> {
    /// The build and its run-time dependencies.
    pub run_time: Vec<&'a Build>,
    /// The builds that it has only through `build_depends`.
    pub build_only: Vec<&'a Build>,
    /// The `LD_LIBRARY_PATH` that its module provides.
    pub library_path: Vec<PathBuf>,
    /// The prefixes of other software that the site's settings or the package's options name.
    pub declared: Vec<PathBuf>,
    /// The names of libraries that are not checked. A final `*` matches any text.
    pub unchecked: &'a [String],
    /// The build directory, which is deleted before anyone uses the build.
    pub scratch: &'a Path,
}

#[derive(Default)]
pub(super) struct Links<'a> {
    /// The build-only dependencies that it needs at run time, by id, each with one of the libraries.
    pub linked: BTreeMap<&'a str, (&'a Build, String)>,
    pub faults: Vec<Fault>,
}

/// A library that a file needs and must not rely on.
pub(super) struct Fault {
    file: String,
    library: String,
    /// Where the loader would find it, if anywhere.
    found: Option<PathBuf>,
    /// Wheels have optional parts that need libraries which few machines have.
    pub is_in_prebuilt_wheel: bool,
}

enum Provider<'a> {
    Available,
    BuildOnly(&'a Build),
    Undeclared(PathBuf),
    Missing,
}

/// A build whose libraries are listed on first use.
struct Candidate<'a> {
    build: &'a Build,
    real_prefix: PathBuf,
    is_build_only: bool,
    libraries: OnceCell<HashSet<String>>,
}

impl<'a> Candidate<'a> {
    fn has_library(&self, name: &str) -> bool {
        let list = || {
            let entries = WalkDir::new(&self.build.prefix).into_iter().flatten();
            entries
                .map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry))
                .filter(|(name, entry)| name.contains(".so") && entry.path().exists())
                .map(|(name, _)| name)
                .collect()
        };
        self.libraries.get_or_init(list).contains(name)
    }

    fn provider(&self) -> Provider<'a> {
        if self.is_build_only { Provider::BuildOnly(self.build) } else { Provider::Available }
    }
}

/// Finds libraries in the order of the dynamic loader.
struct Resolver<'a, 'c> {
    check: &'c LinkCheck<'a>,
    candidates: Vec<Candidate<'a>>,
    real_scratch: PathBuf,
    os: OsLibraries,
}

fn is_command(file: &str) -> bool {
    Path::new(file).parent() == Some(Path::new("bin"))
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

impl<'a, 'c> Resolver<'a, 'c> {
    fn new(check: &'c LinkCheck<'a>) -> Self {
        let run_time = check.run_time.iter().map(|&build| (build, false));
        let candidates = run_time
            .chain(check.build_only.iter().map(|&build| (build, true)))
            .map(|(build, is_build_only)| Candidate {
                build,
                real_prefix: real(&build.prefix),
                is_build_only,
                libraries: OnceCell::new(),
            })
            .filter(|candidate| !is_system_dir(&candidate.real_prefix));
        Self {
            check,
            candidates: candidates.collect(),
            real_scratch: real(check.scratch),
            os: OsLibraries::default(),
        }
    }

    /// `is_command` is true for a program that users start. Any other file can be loaded by a
    /// program that has already found the library, or by a script that sets a search path.
    fn provider(&self, name: &str, rpath: &[PathBuf], is_command: bool) -> Provider<'a> {
        // A name with a slash is a path, and then `join` returns it unchanged if it is absolute.
        let dirs = rpath.iter().chain(&self.check.library_path).map(PathBuf::as_path);
        let dirs = dirs.chain(name.starts_with('/').then_some(Path::new("/")));
        let found = dirs
            .filter(|dir| dir.is_absolute())
            .filter_map(|dir| Some((fs::canonicalize(dir.join(name)).ok()?, real(dir))))
            .find(|(file, _)| !file.starts_with(&self.real_scratch));
        let Some((file, dir)) = found else {
            if self.os.has(name) {
                return Provider::Available;
            }
            let owner = self.candidates.iter().find(|owner| !is_command && owner.has_library(name));
            return owner.map_or(Provider::Missing, Candidate::provider);
        };
        // The prefix of an external package can consist of links to other places.
        let owner = self.candidates.iter().find(|owner| {
            file.starts_with(&owner.real_prefix)
                || owner.build.external && dir.starts_with(&owner.real_prefix)
        });
        let os_dirs = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec"].map(Path::new);
        let mut trusted = os_dirs.into_iter().chain(self.check.declared.iter().map(|dir| &**dir));
        match owner {
            Some(owner) => owner.provider(),
            None if trusted.any(|root| file.starts_with(real(root))) || self.os.has(name) => {
                Provider::Available
            }
            None => Provider::Undeclared(file),
        }
    }
}

impl<'a> LinkCheck<'a> {
    fn is_unchecked(&self, library: &str) -> bool {
        self.unchecked.iter().any(|pattern| stackup_core::matches_pattern(pattern, library))
    }

    /// Returns an error for the first symbolic link that will be broken where users would notice.
    /// Other broken links are common in real packages, and harmless.
    pub fn broken_link(&self, prefix: &Path, manifest: &Manifest) -> Option<Error> {
        let scratch = real(self.scratch);
        manifest.files.iter().find_map(|(name, record)| {
            let FileRecord::Link { target } = record else { return None };
            let path = prefix.join(path_from_key(name));
            let is_broken = match fs::canonicalize(&path) {
                Ok(file) => file.starts_with(&scratch),
                Err(_) => is_command(name),
            };
            let is_checked = !self.is_unchecked(&path.file_name()?.to_string_lossy());
            (is_broken && is_checked).then(|| {
                Error::new(format!("{name} is a link to {target}, which users will not have"))
                    .hint("install the file itself, for example with `cp -L`")
            })
        })
    }

    pub fn run(&self, prefix: &Path, manifest: &Manifest) -> Result<Links<'a>> {
        let (resolver, mut links) = (Resolver::new(self), Links::default());
        let mut reported = BTreeSet::new();
        let files = manifest.files.iter();
        for (file, _) in files.filter(|(_, record)| matches!(record, FileRecord::File { .. })) {
            process::stop_if_interrupted()?;
            let path = prefix.join(path_from_key(file));
            let Some(dynamic) = elf::dynamic_section(&path)?.filter(|elf| elf.is_native()) else {
                continue;
            };
            let rpath = dynamic.search_dirs(path.parent().unwrap_or(prefix));
            let is_linked_here = rpath.iter().any(|dir| dir.starts_with("/dev/null"));
            let is_in_prebuilt_wheel = file.contains("/site-packages/") && !is_linked_here;
            for library in &dynamic.needed {
                let found = match resolver.provider(library, &rpath, is_command(file)) {
                    Provider::Available => continue,
                    Provider::BuildOnly(build) => {
                        links.linked.entry(&build.id).or_insert_with(|| (build, library.clone()));
                        continue;
                    }
                    Provider::Undeclared(path) => Some(path),
                    Provider::Missing => None,
                };
                if !self.is_unchecked(library)
                    && reported.insert((library.clone(), is_in_prebuilt_wheel))
                {
                    let (file, library) = (file.clone(), library.clone());
                    links.faults.push(Fault { file, library, found, is_in_prebuilt_wheel });
                }
            }
        }
        Ok(links)
    }
}

/// Returns an error that describes the first of `faults` and names the libraries of the others.
pub(super) fn describe(faults: &[Fault]) -> Option<Error> {
    let (Fault { file, library, found, .. }, others) = faults.split_first()?;
    let (place, advice) = match found {
        Some(path) => (
            format!("and gets {}, which is not part of a dependency or of the OS", path.display()),
            "add its package to `depends` (`stackup recipe new --external` describes installed software)",
        ),
        None => (
            "which will not be found when it runs".to_owned(),
            "install the library, add its package to `depends` or `os_packages`, or link with $LDFLAGS",
        ),
    };
    let mut message = format!("{file} needs {library}, {place}");
    if !others.is_empty() {
        let names = stackup_core::join(others.iter().map(|fault| &fault.library), ", ");
        message += &format!("; other libraries with such a fault: {names}");
    }
    Some(Error::new(message).hint(format!(
        "{advice}; if that is intended, list the library under `unchecked_libraries` in the recipe"
    )))
}

/// Returns the prefixes of the absolute paths in `text`, such as `/opt/gcc` for `/opt/gcc/bin/gcc`.
pub(super) fn prefixes_in(text: &str) -> Vec<PathBuf> {
    let is_standard = |dir: &&Path| ["bin", "lib", "lib64"].iter().any(|name| dir.ends_with(name));
    let prefix = |path: String| {
        let path = PathBuf::from(path);
        path.ancestors().find(is_standard).and_then(Path::parent).unwrap_or(&path).to_owned()
    };
    let prefixes = super::audit::paths_in(text).into_iter().map(prefix);
    prefixes.filter(|prefix| !is_system_dir(prefix)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_in_a_setting_declares_its_prefix() {
        let found = prefixes_in("/opt/gcc/bin/gcc -L/opt/fabric/lib64 /opt/slurm:/usr/bin:/bin");
        assert_eq!(found, ["/opt/gcc", "/opt/fabric", "/opt/slurm"].map(PathBuf::from));
    }
}
