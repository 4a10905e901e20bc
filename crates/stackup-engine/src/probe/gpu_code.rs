//! Finds the GPU code in files, and matches it against a GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use stackup_core::catalog::Data;
use stackup_core::gfx::Gfx;
use stackup_sys::{Result, gpu};
use walkdir::WalkDir;

/// Returns the target in `code` that runs on `device`. A native target is preferred to one for a
/// compatible processor.
pub fn compatible_target<'c>(
    code: &'c BTreeSet<String>,
    device: &Gfx,
    data: &Data,
) -> Option<&'c String> {
    let runs_as = data.gpus.processor(device).and_then(|known| known.runs_as.as_ref());
    [device].into_iter().chain(runs_as).find_map(|device| {
        code.iter()
            .find(|target| target.parse().is_ok_and(|target| data.gpus.fits(&target, device)))
    })
}

/// Like [`compatible_target`]. If `device` is named without features, such as xnack, code for either
/// setting matches it.
pub fn target_for_named<'c>(
    code: &'c BTreeSet<String>,
    device: &Gfx,
    data: &Data,
) -> Option<&'c String> {
    let matches_any_features = |target: &&String| {
        device.features().next().is_none()
            && target.parse().is_ok_and(|target| device.covers(&target))
    };
    compatible_target(code, device, data).or_else(|| code.iter().find(matches_any_features))
}

/// Returns the files at or under `path` that contain GPU code, with their targets. Symbolic links
/// below `path` are not followed.
pub fn inspect(path: &Path) -> Result<Vec<(PathBuf, BTreeSet<String>)>> {
    let mut found = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() || (entry.depth() == 0 && path.is_file()) {
            let targets = gpu::targets_in(entry.path())?;
            if !targets.is_empty() {
                found.push((entry.into_path(), targets));
            }
        }
    }
    Ok(found)
}

/// Groups files into units that must each support a GPU. A library or a program is a unit by
/// itself. Kernel files exist once per target, so those in one directory form a single unit, which
/// has the directory's path.
pub fn in_units(files: Vec<(PathBuf, BTreeSet<String>)>) -> BTreeMap<PathBuf, BTreeSet<String>> {
    let mut units: BTreeMap<PathBuf, BTreeSet<String>> = BTreeMap::new();
    for (file, targets) in files {
        let is_linked = stackup_sys::elf::dynamic_section(&file).is_ok_and(|found| found.is_some());
        let is_static =
            file.extension().is_some_and(|extension| extension == "a" || extension == "o");
        let dir = file.ancestors().skip(1).find(|dir| {
            !dir.file_name().is_some_and(|name| name.to_string_lossy().contains("gfx"))
        });
        let unit = match dir {
            Some(dir) if !is_linked && !is_static => dir.to_owned(),
            _ => file,
        };
        units.entry(unit).or_default().extend(targets);
    }
    units
}
