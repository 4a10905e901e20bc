//! Lists what `gc` deletes, and what it leaves because the site cannot prove that it created it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use fs_err as fs;
use stackup_core::BuildId;
use stackup_core::site::Build;
use stackup_sys::{Result, files};
use walkdir::WalkDir;

use crate::ops::gc::keep::Selection;
use crate::ops::slurm::submission::Submission;
use crate::ops::user_files::skipped::Skipped;
use crate::site::claims::Claim;
use crate::site::ownership::{Owned, Spared};
use crate::site::published::published;
use crate::site::root::{MANIFEST, Site};

/// Something that `gc` deletes.
pub struct Garbage {
    pub what: String,
    pub path: PathBuf,
    pub bytes: u64,
    /// In the order in which to delete them.
    pub(super) parts: Vec<Owned>,
    /// The build whose files these are.
    pub(super) build_id: Option<String>,
}

#[derive(Default)]
#[non_exhaustive]
pub struct GcReport {
    pub garbage: Vec<Garbage>,
    pub spared: Vec<Spared>,
    /// What `--protect` could not read.
    pub skipped: Skipped,
    /// The claims that are not needed once the garbage is deleted.
    pub(super) claims: Vec<Claim>,
}

impl GcReport {
    fn add(&mut self, what: impl Into<String>, mut parts: Vec<Owned>, build_id: Option<&str>) {
        self.spared.extend(parts.iter().filter_map(|part| part.spared.clone()));
        parts.retain(|part| !part.is_empty());
        if let Some(first) = parts.first() {
            let (path, bytes) = (first.path.clone(), parts.iter().map(Owned::bytes).sum());
            self.garbage.push(Garbage {
                what: what.into(),
                path,
                bytes,
                parts,
                build_id: build_id.map(str::to_owned),
            });
        }
    }

    fn add_build(
        &mut self,
        site: &Site,
        id: &str,
        build: Option<&Build>,
        kept_prefixes: &HashSet<&Path>,
    ) -> Result<()> {
        let mut parts = Vec::new();
        if let Some(build) = build {
            // A `gc` that was killed may have deleted the files and the manifest already.
            let is_done =
                site.receipt(id)?.is_none() && !site.receipt_dir(id).join(MANIFEST).exists();
            if !is_done && !kept_prefixes.contains(build.prefix.as_path()) {
                let files = Owned::build(site, build, None)?;
                if files.is_empty()
                    && let Some(spared) = files.spared
                {
                    // Keep the records, which a later `gc` needs as its proof.
                    self.spared.push(spared);
                    return Ok(());
                }
                parts.push(files);
            }
            parts.push(Owned::record(site, &site.log(&build.name, id)));
        }
        parts.push(Owned::receipt_dir(site, id));
        self.add(id, parts, Some(id));
        Ok(())
    }
}

pub(super) fn find_garbage(
    site: &Site,
    selection: &Selection,
    with_downloads: bool,
) -> Result<GcReport> {
    let mut report = GcReport { spared: selection.in_use.clone(), ..GcReport::default() };
    for &number in &selection.old_generations {
        report.add(
            format!("generation {number}"),
            vec![Owned::record(site, &site.generation_file(number))],
            None,
        );
    }
    report.add("temporary files", temporary_files(site)?, None);
    let mut known: HashSet<&Path> =
        selection.kept.values().map(|build| build.prefix.as_path()).collect();
    for (id, build) in &selection.unused {
        report.add_build(site, id, build.as_ref(), &known)?;
    }
    known.extend(selection.unused.values().flatten().map(|build| build.prefix.as_path()));

    // `slurm attach` reads the directory of the latest submission.
    let submission = Submission::latest(site)?.map(|submission| submission.dir);
    let claims = Vec::from_iter(
        Claim::all(site)?.into_iter().filter(|claim| Some(&claim.path) != submission.as_ref()),
    );
    // A kill can leave a claim on a finished build.
    for claim in claims.iter().filter(|claim| !known.contains(claim.path.as_path())) {
        let name = claim.path.file_name().unwrap_or_default().display();
        report.add(format!("{name}, unfinished"), vec![Owned::claimed(claim)], None);
    }
    known.extend(claims.iter().map(|claim| claim.path.as_path()));
    let unknown = lookalikes(site)?.into_iter().filter(|path| !known.contains(path.as_path()));
    report.spared.extend(
        unknown.map(|path| Spared {
            path,
            reason: "this site has no record of creating it".to_owned(),
        }),
    );
    report.claims = claims;

    if with_downloads {
        let entries = download_entries(site)?.into_iter().map(|path| Owned::download(site, &path));
        report.add("downloads", entries.collect::<Result<_>>()?, None);
    }
    Ok(report)
}

/// Returns what killed commands left of the files that they were writing.
fn temporary_files(site: &Site) -> Result<Vec<Owned>> {
    let mut found = Vec::new();
    for (dir, depth) in
        [("", 1), ("generations", 1), ("receipts", 2), ("claims", 1), ("slurm", 1), ("rocm", 2)]
    {
        let entries =
            WalkDir::new(site.state(dir)).min_depth(1).max_depth(depth).into_iter().flatten();
        found.extend(entries.filter_map(|entry| Owned::temporary(site, entry.path())));
    }
    found.extend(published(site)?.iter().filter_map(|path| Owned::staged(path)));
    Ok(found)
}

/// Returns the paths that an administrator could take for leftovers of this site.
fn lookalikes(site: &Site) -> Result<Vec<PathBuf>> {
    let mut found = entries(&site.state("build"))?;
    let mut parents = vec![site.packages(None)];
    for path in entries(&site.root)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if name.starts_with("rocmplus-") {
            parents.push(path);
        } else if name.starts_with(".rocm-") && name.ends_with(".partial") {
            found.push(path);
        }
    }
    let has_build_name = |path: &PathBuf| {
        path.file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| name.parse::<BuildId>().is_ok())
    };
    for parent in parents {
        found.extend(entries(&parent)?.into_iter().filter(has_build_name));
    }
    Ok(found)
}

fn download_entries(site: &Site) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in entries(&site.state("downloads"))? {
        match path.file_name().and_then(|name| name.to_str()) {
            // The checksums of unpinned sources stay, because later downloads must match them.
            Some("seen") => {}
            Some("git" | "partial" | "indexes") => found.extend(entries(&path)?),
            _ => found.push(path),
        }
    }
    Ok(found)
}

/// Returns the sorted paths in `dir`, including hidden ones.
fn entries(dir: &Path) -> Result<Vec<PathBuf>> {
    let listed = files::if_present(fs::read_dir(dir))?.into_iter().flatten();
    let mut paths = listed.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
