//! Finds what a file needs in one state of the site, as the kernel and the dynamic loader would.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use stackup_sys::elf::{DynamicSection, expand_origin};

use crate::ops::user_files::builds::{BuildIndex, Builds, Provider};
use crate::ops::user_files::disk::Disk;
use crate::ops::user_files::state::{Resolved, State};

/// What the loader reads in a program or a library.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Object {
    /// Names of libraries, or paths.
    needed: Vec<PathBuf>,
    dirs: Vec<PathBuf>,
    has_runpath: bool,
    /// The directory of a library that is examined without the program that loads it. That program
    /// is taken to find the libraries next to it.
    beside: Option<PathBuf>,
}

impl Object {
    /// `path` is the one by which it was opened, because that decides `$ORIGIN`.
    pub fn new(dynamic: &DynamicSection, path: &Path) -> Self {
        let origin = path.parent().unwrap_or(path);
        let needed = dynamic.needed.iter().map(|name| expand_origin(name.as_bytes(), origin));
        let mut dirs = dynamic.search_dirs(origin);
        dirs.retain(|dir| dir.is_absolute());
        Self { needed: needed.collect(), dirs, has_runpath: dynamic.has_runpath(), beside: None }
    }

    /// Like [`new`](Self::new), for a file that nothing is known to load.
    pub fn standalone(dynamic: &DynamicSection, path: &Path) -> Self {
        let is_library = path.file_name().is_some_and(|it| it.to_string_lossy().contains(".so"));
        let beside = path.parent().filter(|_| is_library).map(Path::to_owned);
        Self { beside, ..Self::new(dynamic, path) }
    }
}

/// Everything that a file refers to.
#[derive(Default)]
pub(super) struct References {
    pub object: Option<Object>,
    /// Interpreters, which need their own libraries too.
    pub programs: Vec<PathBuf>,
    /// Paths that only have to exist.
    pub paths: Vec<PathBuf>,
}

/// How something is found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// By a path that is written in a file.
    Path,
    Os,
    /// On the `LD_LIBRARY_PATH` of a module.
    Module,
    /// In a build, but only if the user sets `LD_LIBRARY_PATH` by hand.
    ByHand,
    Absent,
}

#[derive(Debug)]
pub(super) struct Need {
    /// The name of a library, or a path.
    pub name: PathBuf,
    pub source: Source,
    /// The builds that it is found in or through.
    pub builds: Vec<BuildIndex>,
    /// False if a file of the site asks for it.
    pub is_direct: bool,
}

pub(super) struct Loader<'a> {
    pub builds: &'a Builds,
    pub disk: &'a Disk,
    pub state: &'a State,
}

/// An object whose libraries are yet to be loaded.
struct Pending {
    object: Object,
    /// The RPATHs of the objects that led to it, nearest first.
    inherited: Vec<PathBuf>,
    is_in_site: bool,
}

impl Loader<'_> {
    pub fn find_all(&self, references: &References) -> Vec<Need> {
        let mut needs = Vec::new();
        if let Some(object) = &references.object {
            self.load(object.clone(), false, &mut needs);
        }
        let programs = references.programs.iter().map(|path| (path, true));
        for (path, is_program) in programs.chain(references.paths.iter().map(|it| (it, false))) {
            let found = self.state.resolve(self.builds, self.disk, path);
            let source = if found.is_some() { Source::Path } else { Source::Absent };
            let Resolved { real, is_file, builds } = found.unwrap_or_default();
            let is_in_site = !builds.is_empty();
            needs.push(Need { name: path.clone(), source, builds, is_direct: true });
            if is_program
                && is_file
                && let Some(dynamic) = self.disk.dynamic_section(&real)
            {
                self.load(Object::new(&dynamic, &real), is_in_site, &mut needs);
            }
        }
        needs
    }

    /// The loader works breadth first, and does not search again for a name that it has loaded.
    fn load(&self, object: Object, is_in_site: bool, needs: &mut Vec<Need>) {
        let beside = object.beside.clone();
        let mut queue = VecDeque::from([Pending { object, inherited: Vec::new(), is_in_site }]);
        let (mut names, mut files) = (HashSet::new(), HashSet::new());
        while let Some(Pending { object, mut inherited, is_in_site }) = queue.pop_front() {
            if !object.has_runpath {
                inherited.retain(|dir| !object.dirs.contains(dir));
                inherited.splice(0..0, object.dirs.iter().cloned());
            }
            let dirs = if object.has_runpath { &object.dirs } else { &inherited };
            for name in object.needed.into_iter().filter(|name| names.insert(name.clone())) {
                let (source, found) = self.search(&name, dirs, beside.as_deref());
                let mut builds = Vec::new();
                if let Some((path, file)) = found {
                    builds = file.builds;
                    if let Some(dynamic) = self.disk.dynamic_section(&file.real)
                        && files.insert(file.real)
                    {
                        queue.push_back(Pending {
                            object: Object::new(&dynamic, &path),
                            inherited: inherited.clone(),
                            is_in_site: is_in_site || !builds.is_empty(),
                        });
                    }
                }
                needs.push(Need { name, source, builds, is_direct: !is_in_site });
            }
        }
    }

    fn open(&self, path: PathBuf) -> Option<(PathBuf, Resolved)> {
        let file = self.state.resolve(self.builds, self.disk, &path)?;
        file.is_file.then_some((path, file))
    }

    /// A loaded module would come before a RUNPATH and before the OS. It comes after them here,
    /// because a program that works without a module may be run without it.
    fn search(
        &self,
        name: &Path,
        dirs: &[PathBuf],
        beside: Option<&Path>,
    ) -> (Source, Option<(PathBuf, Resolved)>) {
        let Some(library) = name.to_str().filter(|name| !name.contains('/')) else {
            let found = self.open(name.to_owned());
            return (if found.is_some() { Source::Path } else { Source::Absent }, found);
        };
        if let Some(found) = dirs.iter().find_map(|dir| self.open(dir.join(name))) {
            return (Source::Path, Some(found));
        } else if self.disk.os_has(library) {
            return (Source::Os, None);
        } else if let Some(found) = beside.and_then(|dir| self.open(dir.join(name))) {
            return (Source::Path, Some(found));
        }
        let source = |provider: &Provider| {
            let is_active = self.state.is_active(&self.builds.all[provider.build]);
            if is_active && provider.is_in_module { Source::Module } else { Source::ByHand }
        };
        for wanted in [Source::Module, Source::ByHand] {
            for provider in self.builds.providers(library).iter().filter(|it| source(it) == wanted)
            {
                if let Some((path, mut file)) = self.open(provider.dir.join(name)) {
                    // The directories of a host's module can be anywhere.
                    if file.builds.is_empty() {
                        file.builds.push(provider.build);
                    }
                    return (wanted, Some((path, file)));
                }
            }
        }
        (Source::Absent, None)
    }
}
