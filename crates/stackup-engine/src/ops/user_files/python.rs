//! Finds the paths that a Python environment refers to, without running it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::ops::user_files::disk::Disk;
use crate::ops::user_files::loader::References;
use crate::ops::venv::HOOK_FILE;

/// The file that makes a directory an environment.
pub(super) const CONFIG: &str = "pyvenv.cfg";

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii)
}

/// Returns the directory of the interpreter that the environment was made from.
fn home(config: &[u8]) -> Option<&Path> {
    let value = |line| <[u8]>::strip_prefix(line, b"home")?.trim_ascii_start().strip_prefix(b"=");
    Some(path_of(lines(config).find_map(value)?.trim_ascii_start()))
}

/// Returns the string literals in Python code that are absolute paths.
fn quoted_paths(code: &[u8]) -> Vec<PathBuf> {
    let between = |quote: u8| {
        lines(code).flat_map(move |line| line.split(move |&byte| byte == quote).skip(1).step_by(2))
    };
    let literals = between(b'"').chain(between(b'\'')).map(path_of);
    literals.filter(|path| path.is_absolute()).map(Path::to_owned).collect()
}

/// Returns the directories that a `.pth` file in `dir` adds to the search path.
fn added_dirs(dir: &Path, text: &[u8]) -> Vec<PathBuf> {
    let of_line = |line: &[u8]| match line {
        [] | [b'#', ..] => Vec::new(),
        [b'i', b'm', b'p', b'o', b'r', b't', b' ' | b'\t', code @ ..] => quoted_paths(code),
        _ => vec![dir.join(path_of(line))],
    };
    lines(text).flat_map(of_line).collect()
}

/// Its extension modules are not included, because they are examined like any other library.
pub(super) fn environment(disk: &Disk, root: &Path) -> References {
    let mut paths = Vec::from_iter(home(&disk.text(&root.join(CONFIG))).map(Path::to_owned));
    // `lib64` is usually a link to `lib`.
    let libs = ["lib", "lib64"].map(|name| root.join(name));
    let libs = libs.iter().filter(|lib| !(lib.ends_with("lib64") && lib.is_symlink()));
    for dir in libs.flat_map(|lib| disk.entries(lib)).map(|dir| dir.join("site-packages")) {
        for file in disk.entries(&dir) {
            if file.extension().is_some_and(|extension| extension == "pth") {
                paths.extend(added_dirs(&dir, &disk.text(&file)));
            } else if file.ends_with(HOOK_FILE) {
                paths.extend(quoted_paths(&disk.text(&file)));
            }
        }
    }
    paths.sort();
    paths.dedup();
    References { object: None, programs: vec![root.join("bin/python")], paths }
}

/// Returns what a script refers to. That includes the environment whose interpreter it names.
pub(super) fn through_interpreter(disk: &Disk, interpreter: &Path) -> References {
    let root = interpreter.ancestors().nth(2).filter(|root| root.join(CONFIG).is_file());
    let paths = root.map(|root| environment(disk, root).paths).unwrap_or_default();
    References { object: None, programs: vec![interpreter.to_owned()], paths }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pth_file_names_directories_plainly_or_in_code() {
        let text = "# /comment\n/plain\r\n\nrelative\nimport site; add('/a b', \"/c\", 'name')\n";
        let expected = ["/plain", "/env/relative", "/c", "/a b"].map(PathBuf::from);
        assert_eq!(added_dirs("/env".as_ref(), text.as_bytes()), expected);
    }

    #[test]
    fn only_the_key_home_names_the_base_interpreter() {
        let config = b"command = /old/bin/python -m venv x\nhomely = /no\nhome = /base/bin\n";
        assert_eq!(home(config), Some(Path::new("/base/bin")));
        assert_eq!(home(b"version = 3.11"), None);
    }
}
