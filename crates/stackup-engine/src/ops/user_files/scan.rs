//! Reads the files under some paths, and judges those that use the site.

use std::fs::{File, FileType};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use stackup_core::Problem;
use stackup_sys::terminal::printable;
use stackup_sys::walk::{Visitor, is_absent, open_untrusted, walk};
use stackup_sys::{elf, files, gpu, machine};

use crate::error::Result;
use crate::ops::generations::display_name;
use crate::ops::user_files::assessment::{Assessment, When, builds_used, compare};
use crate::ops::user_files::builds::Builds;
use crate::ops::user_files::disk::Disk;
use crate::ops::user_files::gpus::GpuCheck;
use crate::ops::user_files::loader::{Loader, Object, References};
use crate::ops::user_files::memo::Memo;
use crate::ops::user_files::skipped::Skipped;
use crate::ops::user_files::state::State;
use crate::ops::user_files::{python, script};
use crate::site::store::Store;

/// This covers the kernel's limit for a `#!` line, and the line that pip adds after it.
const HEAD_SIZE: usize = 1024;

/// Reading a file of the kernel can block or have an effect, and none of them is a program.
const KERNEL_DIRS: [&str; 3] = ["/proc", "/sys", "/dev"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileKind {
    /// A program or a library.
    Elf,
    Script,
    /// The directory of a Python environment.
    Environment,
    Link,
}

/// A file that uses the site, or that lacks code for its GPUs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct UserFile {
    pub path: PathBuf,
    pub owner: String,
    pub kind: FileKind,
    /// Files with the same needs share it.
    pub assessment: Arc<Assessment>,
}

/// What files are judged against. By default, nothing changes.
#[derive(Default)]
pub(crate) struct Outlook {
    /// The states that the change leads through, in order.
    pub stages: Vec<(When, State)>,
    /// The ROCm that the site moves to, if it is not installed.
    pub unseen_rocm: Option<String>,
    pub gpus: Option<GpuCheck>,
}

/// The part of a file that decides its assessment.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    Elf(Object),
    /// It holds the interpreter.
    Script(PathBuf),
}

struct Scanner<'a> {
    builds: Builds,
    disk: Disk,
    start: &'a State,
    outlook: &'a Outlook,
    assessments: Memo<Subject, Arc<Assessment>>,
    owners: Memo<u32, String>,
    found: Mutex<Vec<UserFile>>,
}

impl Scanner<'_> {
    fn judge(&self, references: &References) -> Arc<Assessment> {
        let (builds, disk) = (&self.builds, &self.disk);
        let find_in = |state| Loader { builds, disk, state }.find_all(references);
        let before = find_in(self.start);
        let mut assessment =
            Assessment { uses: builds_used(builds, &before), ..Assessment::default() };
        if assessment.uses.is_empty() {
            return Arc::new(assessment);
        }
        for (when, state) in &self.outlook.stages {
            let package = |index: usize| display_name(&builds.all[index]);
            let unseen = self.outlook.unseen_rocm.as_deref();
            let (breaks, reasons) = compare(&before, &find_in(state), unseen, package);
            assessment.reasons = reasons;
            if breaks {
                assessment.breaks = Some(*when);
                break;
            }
        }
        Arc::new(assessment)
    }

    fn judge_shared(&self, subject: &Subject) -> Arc<Assessment> {
        self.assessments.get(subject, || {
            self.judge(&match subject {
                Subject::Elf(object) => {
                    References { object: Some(object.clone()), ..References::default() }
                }
                Subject::Script(program) => python::through_interpreter(&self.disk, program),
            })
        })
    }

    fn judge_elf(&self, path: &Path, file: &File) -> Option<Arc<Assessment>> {
        let object = Object::standalone(&elf::dynamic_section_of(file)?, path);
        let mut assessment = self.judge_shared(&Subject::Elf(object));
        let applies = |check: &&GpuCheck| check.previous.is_some() || !assessment.uses.is_empty();
        if let Some(check) = self.outlook.gpus.as_ref().filter(applies) {
            match gpu::targets_in(path) {
                Ok(code) if code.is_empty() => {}
                Ok(code) => check.judge(&code, Arc::make_mut(&mut assessment)),
                Err(error) => self.disk.skip(path, printable(error.message)),
            }
        }
        Some(assessment)
    }

    /// Most files are neither ELF nor a script, and cost one `open`, one `read` and one `close`.
    fn read(&self, path: &Path) -> io::Result<Option<(FileKind, Arc<Assessment>)>> {
        let (mut file, mut head) = (open_untrusted(path)?, [0; HEAD_SIZE]);
        let length = file.read(&mut head)?;
        let head = &head[..length];
        if head.starts_with(b"\x7fELF") {
            return Ok(self.judge_elf(path, &file).map(|assessment| (FileKind::Elf, assessment)));
        }
        let subject = script::interpreter(head).map(|program| Subject::Script(program.to_owned()));
        Ok(subject.map(|subject| (FileKind::Script, self.judge_shared(&subject))))
    }

    fn record(&self, path: &Path, kind: FileKind, assessment: Arc<Assessment>) {
        // An environment can still turn out to use the site through one of its extension modules.
        if kind != FileKind::Environment && !is_of_interest(&assessment) {
            return;
        }
        let Some(metadata) = self.disk.checked(path, path.symlink_metadata()) else { return };
        let owner = self.owners.get(&metadata.uid(), || machine::name_of_user(metadata.uid()));
        let file = UserFile { path: path.to_owned(), owner, kind, assessment };
        self.found.lock().unwrap_or_else(PoisonError::into_inner).push(file);
    }
}

impl Visitor for Scanner<'_> {
    fn enters(&self, dir: &Path) -> bool {
        !self.builds.is_own(dir) && !KERNEL_DIRS.map(Path::new).contains(&dir)
    }

    fn visit(&self, path: &Path, kind: FileType) {
        if let Some(root) = path.parent().filter(|_| path.ends_with(python::CONFIG)) {
            let assessment = self.judge(&python::environment(&self.disk, root));
            self.record(root, FileKind::Environment, assessment);
        } else if kind.is_symlink() && !self.builds.is_own(path) {
            let references = References { paths: vec![path.to_owned()], ..References::default() };
            self.record(path, FileKind::Link, self.judge(&references));
        } else if kind.is_file()
            && let Some((kind, assessment)) = self.disk.checked(path, self.read(path)).flatten()
        {
            self.record(path, kind, assessment);
        }
    }

    fn failed(&self, path: &Path, error: &io::Error) {
        self.disk.failed(path, error);
    }
}

fn is_of_interest(assessment: &Assessment) -> bool {
    !assessment.uses.is_empty() || !assessment.missing_gfx.is_empty()
}

/// A path to read.
struct Root {
    real: PathBuf,
    /// The report spells it in this way.
    given: PathBuf,
}

/// Returns `paths` without those that are inside another one, or that cannot be reached.
fn roots(paths: &[PathBuf], disk: &Disk) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    for path in paths {
        match path.canonicalize() {
            Ok(real) => roots.push(Root { real, given: files::absolute(path)? }),
            Err(error) if is_absent(&error) => {
                let message = format!("{} does not exist", printable(path));
                return Err(Problem::new(message, "name a directory or a file").into());
            }
            Err(error) => disk.failed(path, &error),
        }
    }
    roots.sort_by(|a, b| a.real.cmp(&b.real));
    roots.dedup_by(|inner, outer| inner.real.starts_with(&outer.real));
    Ok(roots)
}

/// Adds to each environment the assessments of the libraries in it. `files` is sorted by path.
fn complete_environments(files: &mut [UserFile]) {
    for at in 0..files.len() {
        if let [environment, rest @ ..] = &mut files[at..]
            && environment.kind == FileKind::Environment
        {
            // A project's directory can be an environment too, so only `lib` and `lib64` count.
            let libs = ["lib", "lib64"].map(|name| environment.path.join(name));
            let inside = rest.iter().take_while(|file| file.path.starts_with(&environment.path));
            for file in inside.filter(|file| libs.iter().any(|lib| file.path.starts_with(lib))) {
                Arc::make_mut(&mut environment.assessment).include(&file.assessment);
            }
        }
    }
}

/// Returns the files at or under `paths` that use the site in the state `start`, sorted by path.
pub(crate) fn scan(
    store: &Store,
    paths: &[PathBuf],
    start: &State,
    outlook: &Outlook,
) -> Result<(Vec<UserFile>, Skipped)> {
    let (builds, disk) = (Builds::read(store)?, Disk::new());
    let mut roots = roots(paths, &disk)?;
    roots.retain(|root| !root.real.ancestors().any(|dir| builds.is_own(dir)));
    let scanner = Scanner {
        builds,
        disk,
        start,
        outlook,
        assessments: Memo::new(1 << 11),
        owners: Memo::new(1 << 16),
        found: Mutex::default(),
    };
    // A network file system keeps threads waiting, so there are more of them than CPUs.
    let threads = (2 * machine::cpus()).min(32);
    walk(&Vec::from_iter(roots.iter().map(|root| root.real.clone())), threads, &scanner);

    let mut files = scanner.found.into_inner().unwrap_or_else(PoisonError::into_inner);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    complete_environments(&mut files);
    files.retain(|file| is_of_interest(&file.assessment));
    let respelled = Vec::from_iter(roots.iter().filter(|root| root.given != root.real));
    for file in &mut files {
        let as_given = |root: &&Root| {
            let rest = file.path.strip_prefix(&root.real).ok()?;
            Some(root.given.iter().chain(rest).collect())
        };
        if let Some(path) = respelled.iter().find_map(as_given) {
            file.path = path;
        }
    }
    Ok((files, scanner.disk.into_skipped()))
}
