//! Decides which paths a site may delete or move. Maintenance commands delete only through [`Owned`].
//!
//! Each constructor of [`Owned`] demands proof that this site created the path. Nothing is reached
//! through a symbolic link, other than one to the site's root or to its `stackup` directory.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fs_err as fs;
use stackup_core::scope::Placement;
use stackup_core::site::Build;
use stackup_sys::{Result, files};
use walkdir::WalkDir;

use crate::site::claims::Claim;
use crate::site::compare::{compare, required_manifest};
use crate::site::fixed_tree::FixedTree;
use crate::site::manifest::FileRecord;
use crate::site::marker::MARKER;
use crate::site::padding::unpadded;
use crate::site::published::{is_generated_text, staged_path};
use crate::site::root::{DELETED_RECEIPT, MANIFEST, RECEIPT, Site};

/// A path that is not deleted, and the reason.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Spared {
    pub path: PathBuf,
    pub reason: String,
}

/// The part of a file or directory that this site is proved to have created.
#[derive(Debug)]
pub(crate) struct Owned {
    pub path: PathBuf,
    part: Extent,
    /// What stays, because there is no such proof.
    pub spared: Option<Spared>,
}

#[derive(Debug)]
enum Extent {
    Nothing,
    Everything,
    /// These files, in the order in which to delete them, and the directories that become empty.
    Files(Vec<PathBuf>),
}

/// Returns the symbolic link through which `path` is reached, or which it is.
pub(crate) fn link_on_path(site: &Site, path: &Path) -> Option<PathBuf> {
    let outside = unpadded(path).parent().unwrap_or(path).to_owned();
    let start = [site.state(""), site.root.clone()].into_iter().find(|dir| path.starts_with(dir));
    let start = start.unwrap_or(outside);
    path.ancestors()
        .take_while(|part| *part != start)
        .find(|part| part.is_symlink())
        .map(Path::to_owned)
}

impl Owned {
    fn new(path: &Path, part: Extent) -> Self {
        Self { path: path.to_owned(), part, spared: None }
    }

    fn spared(path: &Path, reason: impl Into<String>) -> Self {
        let spared = Spared { path: path.to_owned(), reason: reason.into() };
        Self { spared: Some(spared), ..Self::new(path, Extent::Nothing) }
    }

    /// Returns the result for a path that is missing or behind a link.
    fn unreachable(site: &Site, path: &Path) -> Option<Self> {
        if path.symlink_metadata().is_err() {
            return Some(Self::new(path, Extent::Nothing));
        }
        let link = link_on_path(site, path)?;
        Some(Self::spared(path, format!("{} is a symbolic link", link.display())))
    }

    /// Returns the result for a build of which no file may be deleted. It reads none of its files.
    pub fn untouchable(site: &Site, build: &Build) -> Result<Option<Self>> {
        let prefix = &build.prefix;
        if build.external || !site.owns(&build.id) {
            return Ok(Some(Self::new(prefix, Extent::Nothing)));
        }
        if let Some(result) = Self::unreachable(site, prefix) {
            return Ok(Some(result));
        }
        let reason = match build.placement() {
            Placement::Fixed(_) if !prefix.join(MARKER).exists() => {
                Some(format!("it has no {MARKER} file"))
            }
            Placement::Fixed(_) => FixedTree { site, prefix }.other_user()?,
            _ if !prefix.starts_with(&site.root) => Some("it is outside this site".to_owned()),
            _ => None,
        };
        Ok(reason.map(|reason| Self::spared(prefix, reason)))
    }

    /// A finished build. The proof is its receipt, and for each file its checksum in the manifest.
    ///
    /// A file also counts if the directory `copy` has an identical one.
    pub fn build(site: &Site, build: &Build, copy: Option<&Path>) -> Result<Self> {
        if let Some(result) = Self::untouchable(site, build)? {
            return Ok(result);
        }
        let prefix = &build.prefix;
        let comparison = compare(prefix, &required_manifest(site, build)?)?;
        let is_copied = |name: &PathBuf| {
            let read = |dir: &Path| FileRecord::read(&dir.join(name)).ok();
            copy.and_then(read).is_some_and(|record| Some(record) == read(prefix))
        };
        let (mut names, foreign): (Vec<_>, Vec<_>) =
            comparison.added.into_iter().chain(comparison.changed).partition(is_copied);
        names.extend(comparison.intact);
        // The marker goes last, so that the next run still recognises the tree after a kill.
        names.sort_by_key(|name| name == Path::new(MARKER));
        let mut owned =
            Self::new(prefix, Extent::Files(names.iter().map(|name| prefix.join(name)).collect()));
        owned.spared = foreign.first().map(|first| {
            let others = if foreign.len() > 1 {
                format!(" and {} more", foreign.len() - 1)
            } else {
                String::new()
            };
            let reason =
                format!("it has files that stackup did not write: {}{others}", first.display());
            Spared { path: prefix.clone(), reason }
        });
        Ok(owned)
    }

    /// Files in `dir` of which the caller has just made durable copies.
    pub fn copied(dir: &Path, files: Vec<PathBuf>) -> Self {
        Self::new(dir, Extent::Files(files))
    }

    /// A modulefile or a link in the site's list of those. A file must still have stackup's header.
    pub fn published(site: &Site, path: &Path) -> Self {
        if let Some(link) = path
            .parent()
            .filter(|_| path.starts_with(&site.root))
            .and_then(|dir| link_on_path(site, dir))
        {
            return Self::spared(path, format!("{} is a symbolic link", link.display()));
        }
        match path.symlink_metadata() {
            Err(_) => Self::new(path, Extent::Nothing),
            Ok(found)
                if found.is_symlink()
                    || fs::read_to_string(path).is_ok_and(|text| is_generated_text(&text)) =>
            {
                Self::new(path, Extent::Everything)
            }
            Ok(_) => Self::spared(path, "stackup did not write it"),
        }
    }

    /// An unfinished prefix or a scratch directory. The proof is its claim.
    pub fn claimed(claim: &Claim) -> Self {
        let path = &claim.real_path;
        match fs::canonicalize(path) {
            Ok(real) if real == *path && real.is_dir() => Self::new(path, Extent::Everything),
            Ok(_) => Self::spared(path, "it is no longer the directory that stackup created"),
            Err(_) => Self::new(path, Extent::Nothing),
        }
    }

    /// A file in the site's state directory that the caller knows from the site's own records, such
    /// as a generation or the log of a build.
    pub fn record(site: &Site, file: &Path) -> Self {
        Self::unreachable(site, file).unwrap_or_else(|| match file.is_file() {
            true => Self::new(file, Extent::Everything),
            false => Self::spared(file, "it is not a regular file"),
        })
    }

    /// A temporary file or directory in the site's state directory. The proof is the random name
    /// that stackup gives them.
    pub fn temporary(site: &Site, path: &Path) -> Option<Self> {
        let is_temporary = path.starts_with(site.state(""))
            && files::is_temporary_name(path.file_name()?.to_str()?);
        is_temporary.then(|| {
            Self::unreachable(site, path).unwrap_or_else(|| Self::new(path, Extent::Everything))
        })
    }

    /// The prepared next content of the modulefile `published`. The proof is the site's list of those.
    pub fn staged(published: &Path) -> Option<Self> {
        let path = staged_path(published);
        (!path.symlink_metadata().ok()?.is_dir()).then(|| Self::new(&path, Extent::Everything))
    }

    /// The directory with the receipt and the manifest of the build `id`.
    pub fn receipt_dir(site: &Site, id: &str) -> Self {
        let dir = site.state("receipts").join(id);
        Self::unreachable(site, &dir).unwrap_or_else(|| {
            let files = [RECEIPT, MANIFEST, DELETED_RECEIPT].map(|name| dir.join(name));
            Self::new(&dir, Extent::Files(files.into()))
        })
    }

    /// An entry of the download cache. Its name is a hash, and a downloaded file must have it.
    pub fn download(site: &Site, path: &Path) -> Result<Self> {
        if let Some(result) = Self::unreachable(site, path).or_else(|| Self::temporary(site, path))
        {
            return Ok(result);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let hash = name.trim_end_matches(".tar.zst").trim_end_matches("-submodules");
        if !matches!(hash.len(), 16 | 40 | 64) || !hash.bytes().all(|c| c.is_ascii_hexdigit()) {
            return Ok(Self::spared(path, "stackup did not download it"));
        }
        if let Some(parent) = path.parent().filter(|&parent| parent != site.state("downloads")) {
            // These are unfinished downloads, copies of indexes and git checkouts.
            return Ok(
                match parent.ends_with("partial") || path.is_file() || path.join(".git").is_dir() {
                    true => Self::new(path, Extent::Everything),
                    false => Self::spared(path, "stackup did not download it"),
                },
            );
        }
        let mut verified = Vec::new();
        for entry in WalkDir::new(path).min_depth(1).max_depth(1) {
            let entry = entry?;
            if entry.file_type().is_file() && files::sha256_file(entry.path())? == hash {
                verified.push(entry.into_path());
            }
        }
        Ok(Self::new(path, Extent::Files(verified)))
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.part, Extent::Nothing)
    }

    /// Returns the disk space that deleting it frees. A file with other hard links counts in part.
    pub fn bytes(&self) -> u64 {
        let size = |path: &Path| {
            let Ok(metadata) = path.symlink_metadata() else { return 0 };
            metadata.blocks() * 512 / if metadata.is_dir() { 1 } else { metadata.nlink().max(1) }
        };
        match &self.part {
            Extent::Nothing => 0,
            Extent::Everything => {
                WalkDir::new(&self.path).into_iter().flatten().map(|entry| size(entry.path())).sum()
            }
            Extent::Files(files) => files.iter().map(|file| size(file)).sum(),
        }
    }

    pub fn delete(&self) -> Result<()> {
        match &self.part {
            Extent::Nothing => Ok(()),
            Extent::Everything => files::remove_tree(&self.path),
            Extent::Files(files) => {
                for file in files {
                    files::if_present(with_writable_parent(file, |file| fs::remove_file(file)))?;
                }
                remove_empty_dirs(&self.path);
                Ok(())
            }
        }
    }
}

/// Deletes a claimed directory, and then the claim.
pub(crate) fn discard(claim: &Claim) -> Result<()> {
    Owned::claimed(claim).delete()?;
    claim.release()
}

/// Deletes the directory `path` if this site has a claim on it.
pub(crate) fn discard_if_claimed(site: &Site, path: &Path) -> Result<()> {
    Claim::find(site, path).as_ref().map_or(Ok(()), discard)
}

/// Deletes the staging directories that killed commands left. The caller must hold the tree's lease.
pub(crate) fn discard_old_staging(tree: &FixedTree<'_>) -> Result<()> {
    let stem = tree.staging_stem();
    Claim::all(tree.site)?
        .iter()
        .filter(|claim| claim.path.to_string_lossy().starts_with(&stem))
        .try_for_each(discard)
}

/// Removes `root` and the directories in it, as far as they are empty.
pub(crate) fn remove_empty_dirs(root: &Path) {
    let entries =
        WalkDir::new(root).follow_root_links(false).contents_first(true).into_iter().flatten();
    for dir in entries.filter(|entry| entry.file_type().is_dir()) {
        let _ = match dir.depth() {
            0 => fs::remove_dir(dir.path()),
            _ => with_writable_parent(dir.path(), |dir| fs::remove_dir(dir)),
        };
    }
}

/// Calls `remove`. Packages can install read-only directories, so it makes the parent writable for a
/// second attempt.
fn with_writable_parent(
    path: &Path,
    remove: fn(&Path) -> std::io::Result<()>,
) -> std::io::Result<()> {
    match (remove(path), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == ErrorKind::PermissionDenied => {
            let mode = fs::metadata(parent)?.mode();
            if files::set_mode(parent, mode | 0o700).is_err() {
                return Err(error);
            }
            let result = remove(path);
            let _ = files::set_mode(parent, mode);
            result
        }
        (result, _) => result,
    }
}
