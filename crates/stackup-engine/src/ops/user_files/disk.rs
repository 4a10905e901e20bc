//! Cached queries about the files that programs refer to. They record what cannot be read.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use stackup_sys::elf::{self, DynamicSection};
use stackup_sys::walk::{is_absent, open_untrusted};

use crate::ops::user_files::memo::Memo;
use crate::ops::user_files::skipped::Skipped;
use crate::probe::os_libraries::OsLibraries;

/// Only the start of a larger configuration file is read.
const MAX_TEXT_SIZE: u64 = 1 << 20;

#[derive(Clone)]
pub(super) enum Node {
    Absent,
    File,
    Dir,
    /// A pipe, a socket or a device, which must never be opened.
    Special,
    Link(PathBuf),
}

pub(super) struct Disk {
    nodes: Memo<PathBuf, Node>,
    libraries: Memo<PathBuf, Option<Arc<DynamicSection>>>,
    os: OsLibraries,
    in_os: Memo<String, bool>,
    skipped: Mutex<Skipped>,
}

impl Disk {
    pub fn new() -> Self {
        Self {
            nodes: Memo::new(1 << 16),
            libraries: Memo::new(1 << 12),
            os: OsLibraries::default(),
            in_os: Memo::new(1 << 12),
            skipped: Mutex::default(),
        }
    }

    /// Records that `path` could not be read, unless it does not exist.
    pub fn failed(&self, path: &Path, error: &io::Error) {
        if !is_absent(error) {
            self.skip(path, error.to_string());
        }
    }

    pub fn skip(&self, path: &Path, reason: String) {
        self.skipped.lock().unwrap_or_else(PoisonError::into_inner).add(path, reason);
    }

    pub fn checked<T>(&self, path: &Path, result: io::Result<T>) -> Option<T> {
        result.inspect_err(|error| self.failed(path, error)).ok()
    }

    pub fn into_skipped(self) -> Skipped {
        self.skipped.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns what is at `path`, whose parent must contain no symbolic link.
    pub fn node(&self, path: &Path) -> Node {
        let read = || {
            let kind = path.symlink_metadata()?.file_type();
            Ok(match kind {
                _ if kind.is_symlink() => Node::Link(path.read_link()?),
                _ if kind.is_file() => Node::File,
                _ if kind.is_dir() => Node::Dir,
                _ => Node::Special,
            })
        };
        self.nodes.get(path, || {
            read().unwrap_or_else(|error: io::Error| {
                // A damaged file can name a library that no file could be called.
                if !matches!(error.kind(), ErrorKind::InvalidFilename | ErrorKind::InvalidInput) {
                    self.failed(path.parent().unwrap_or(path), &error);
                }
                Node::Absent
            })
        })
    }

    /// Returns the dynamic section of the regular file whose real path is `path`.
    pub fn dynamic_section(&self, path: &Path) -> Option<Arc<DynamicSection>> {
        self.libraries.get(path, || {
            elf::dynamic_section_of(&self.checked(path, open_untrusted(path))?).map(Arc::new)
        })
    }

    pub fn os_has(&self, library: &str) -> bool {
        self.in_os.get(library, || self.os.has(library))
    }

    /// Returns the content of a small file, or nothing if it is not a readable regular file.
    pub fn text(&self, path: &Path) -> Vec<u8> {
        let read = || {
            let (real, mut text) = (path.canonicalize()?, Vec::new());
            if real.is_file() {
                open_untrusted(&real)?.take(MAX_TEXT_SIZE).read_to_end(&mut text)?;
            }
            Ok(text)
        };
        self.checked(path, read()).unwrap_or_default()
    }

    pub fn entries(&self, dir: &Path) -> Vec<PathBuf> {
        let list = || dir.read_dir()?.map(|entry| Ok(entry?.path())).collect();
        self.checked(dir, list()).unwrap_or_default()
    }
}
