//! Visits the files of large directory trees on several threads.

use std::fs::{File, FileType, ReadDir};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;
use nix::fcntl::OFlag;

use crate::parallel;

/// How many entries of a directory one thread takes, so that a huge directory is shared too.
const BATCH: usize = 128;

/// Receives the entries of a [`walk`], from any thread and in any order.
pub trait Visitor: Sync {
    /// Whether to read this directory.
    fn enters(&self, dir: &Path) -> bool;
    /// Receives everything but directories. Symbolic links are not followed.
    fn visit(&self, path: &Path, kind: FileType);
    fn failed(&self, path: &Path, error: &io::Error);
}

/// A directory, with its remaining entries if reading has begun.
type Task = (PathBuf, Option<ReadDir>);

#[derive(Default)]
struct Tasks {
    waiting: Vec<Task>,
    running: usize,
}

#[derive(Default)]
struct Queue {
    tasks: Mutex<Tasks>,
    changed: Condvar,
}

/// Marks a task as finished when it is dropped, so that a panic cannot leave other threads waiting.
struct Running<'a>(&'a Queue);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let mut tasks = self.0.lock();
        tasks.running -= 1;
        if tasks.running == 0 {
            self.0.changed.notify_all();
        }
    }
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, Tasks> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, new: Vec<Task>) {
        if !new.is_empty() {
            self.lock().waiting.extend(new);
            self.changed.notify_all();
        }
    }

    /// Returns `None` once no task is waiting, and none is running that could add one.
    fn take(&self) -> Option<(Task, Running<'_>)> {
        let must_wait = |tasks: &mut Tasks| tasks.waiting.is_empty() && tasks.running > 0;
        let tasks = self.changed.wait_while(self.lock(), must_wait);
        let mut tasks = tasks.unwrap_or_else(PoisonError::into_inner);
        let task = tasks.waiting.pop()?;
        tasks.running += 1;
        Some((task, Running(self)))
    }

    fn read_batch(&self, (dir, entries): Task, visitor: &impl Visitor) {
        let mut entries = match entries.map_or_else(|| dir.read_dir(), Ok) {
            Ok(entries) => entries,
            Err(error) => return visitor.failed(&dir, &error),
        };
        let (mut found, mut count) = (Vec::new(), 0);
        for entry in entries.by_ref().take(BATCH) {
            match entry {
                Ok(entry) => found.push((entry.path(), entry.file_type())),
                Err(error) => {
                    visitor.failed(&dir, &error);
                    break;
                }
            }
            count += 1;
        }
        // It goes on top of its subdirectories, so that few directories are open at a time.
        self.dispatch(found, (count == BATCH).then_some((dir, Some(entries))), visitor);
    }

    fn dispatch(
        &self,
        found: Vec<(PathBuf, io::Result<FileType>)>,
        rest: Option<Task>,
        visitor: &impl Visitor,
    ) {
        let (mut tasks, mut files) = (Vec::new(), Vec::new());
        for (path, kind) in found {
            match kind {
                Ok(kind) if !kind.is_dir() => files.push((path, kind)),
                Ok(_) if visitor.enters(&path) => tasks.push((path, None)),
                Ok(_) => {}
                Err(error) => visitor.failed(&path, &error),
            }
        }
        tasks.extend(rest);
        self.add(tasks);
        files.iter().for_each(|(path, kind)| visitor.visit(path, *kind));
    }
}

/// Passes everything at or under `roots` to `visitor`. Its memory grows only with the number of
/// directories that wait to be read.
pub fn walk(roots: &[PathBuf], threads: usize, visitor: &impl Visitor) {
    let queue = Queue::default();
    let with_kind = |root: &PathBuf| (root.clone(), root.metadata().map(|found| found.file_type()));
    queue.dispatch(roots.iter().map(with_kind).collect(), None, visitor);
    parallel::map(&vec![(); threads.max(1)], threads, |()| {
        while let Some((task, _running)) = queue.take() {
            queue.read_batch(task, visitor);
        }
    });
}

/// Opens another user's file for reading. It does not block or follow a link if the file has just
/// been replaced. For root it keeps the access time, by which scratch file systems are purged.
pub fn open_untrusted(path: &Path) -> io::Result<File> {
    static IS_ROOT: LazyLock<bool> = LazyLock::new(|| nix::unistd::geteuid().is_root());
    let open = |extra: OFlag| {
        let flags = OFlag::O_NONBLOCK | OFlag::O_NOFOLLOW | OFlag::O_NOCTTY | extra;
        File::options().read(true).custom_flags(flags.bits()).open(path)
    };
    match IS_ROOT.then(|| open(OFlag::O_NOATIME)) {
        Some(Err(error)) if error.raw_os_error() == Some(Errno::EPERM as i32) => {
            open(OFlag::empty())
        }
        Some(result) => result,
        None => open(OFlag::empty()),
    }
}

/// Whether `error` means that there is nothing at a path, and not that it could not be read.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Collector(Mutex<Vec<PathBuf>>);

    impl Visitor for Collector {
        fn enters(&self, dir: &Path) -> bool {
            !dir.ends_with("pruned")
        }

        fn visit(&self, path: &Path, _: FileType) {
            self.0.lock().unwrap().push(path.to_owned());
        }

        fn failed(&self, path: &Path, _: &io::Error) {
            self.0.lock().unwrap().push(path.join("failed"));
        }
    }

    #[test]
    fn each_file_is_visited_once_whatever_the_size_of_its_directory() {
        let root = tempfile::tempdir().unwrap();
        let (missing, link) = (root.path().join("missing"), root.path().join("loop"));
        std::os::unix::fs::symlink(".", &link).unwrap();
        let mut expected = vec![missing.join("failed"), link];
        let sizes = [("a", 0), ("a/b", BATCH), ("c", 3 * BATCH + 1), ("c/pruned", 1)];
        for (dir, size) in sizes {
            fs_err::create_dir(root.path().join(dir)).unwrap();
            for file in (0..size).map(|number| root.path().join(format!("{dir}/{number}"))) {
                fs_err::write(&file, "").unwrap();
                expected.extend((dir != "c/pruned").then_some(file));
            }
        }
        expected.sort();
        for threads in [1, 8] {
            let collector = Collector::default();
            walk(&[root.path().to_owned(), missing.clone()], threads, &collector);
            let mut found = collector.0.into_inner().unwrap();
            found.sort();
            assert_eq!(found, expected);
        }
    }
}
