//! Inspects a new prefix: makes it readable, cleans its rpaths, checks its ROCm and
//! its GPU targets, and lists its files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fs_err as fs;
use stackup_core::gfx::Gfx;
use stackup_core::gpus::Gpus;
use stackup_core::host::Rocm;
use stackup_core::join;
use stackup_core::plan::Package;
use stackup_core::resolved::Module;
use stackup_core::site::Build;
use stackup_sys::sharing::Sharing;
use stackup_sys::{Error, Result, elf, files, gpu, parallel, process, rewrite};
use walkdir::WalkDir;

use crate::site::manifest::{FileRecord, Manifest, manifest_key};
use crate::site::marker::MARKER;
use crate::sources::BEFORE_PATH;

pub(super) fn audit(
    package: &Package<'_>,
    prefix: &Path,
    scratch: &Path,
    gpus: &Gpus,
    threads: usize,
    warn: &dyn Fn(String),
) -> Result<Manifest> {
    Sharing::apply_umask_to_tree(prefix)?;
    let mut manifest = Manifest::default();
    let real_scratch = fs::canonicalize(scratch)?;
    let is_in_scratch = |dir: &Path| {
        dir.starts_with(scratch)
            || dir.is_absolute()
                && fs::canonicalize(dir).is_ok_and(|dir| dir.starts_with(&real_scratch))
    };
    let mut to_hash = Vec::new();
    let mut code = gpu::Code::default();
    let mut other_rocms =
        if package.is_scope_root() { None } else { package.rocm.map(OtherRocms::new) };
    // Collect the entries first, because the loop adds and removes files.
    for entry in WalkDir::new(prefix).min_depth(1).into_iter().collect::<Vec<_>>() {
        process::stop_if_interrupted()?;
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type());
        let name = manifest_key(path.strip_prefix(prefix).unwrap_or(path));
        let mut named_paths = Vec::new();
        if kind.is_symlink() {
            let target = fs::read_link(path)?.to_string_lossy().into_owned();
            named_paths.push(target.clone());
            manifest.files.insert(name.clone(), FileRecord::Link { target });
        } else if kind.is_file() && !package.is_scope_root() && is_libtool_archive(path)? {
            fs::remove_file(path)?;
        } else if kind.is_file() {
            if !package.is_scope_root() {
                manifest.update(prefix, &rewrite::shorten_first_line(path, path)?)?;
            }
            if let Some(dynamic) = elf::dynamic_section(path)? {
                dynamic.runpath_to_rpath(path)?;
                let unused = unused_lib_dirs(prefix, &dynamic.search_path);
                dynamic.disable_search_dirs(path, |dir| unused.iter().any(|other| other == dir))?;
                // Whoever creates that directory again could make users load their libraries.
                dynamic.disable_search_dirs(path, is_in_scratch)?;
                named_paths = dynamic.search_path.split(':').map(str::to_owned).collect();
            } else if other_rocms.is_some()
                && [".pc", ".la", ".cmake"].iter().any(|suffix| name.ends_with(suffix))
            {
                named_paths = paths_in(&String::from_utf8_lossy(&fs::read(path)?));
            }
            if package.instructions.gpu_code {
                code.scan(path)?;
            }
            to_hash.push((name.clone(), path.to_owned()));
        }
        match other_rocms.as_mut().and_then(|other_rocms| other_rocms.find(&named_paths)) {
            // CMake files often name /opt/rocm as a fallback, which is harmless.
            Some(other) if name.ends_with(".cmake") => {
                warn(format!("{name} mentions another ROCm, {}", other.display()))
            }
            Some(other) => {
                let message = format!("{name} refers to another ROCm, {}", other.display());
                let hint = "the build detected the wrong ROCm; \
                            pass it {{ deps.rocm.prefix }} in the recipe";
                return Err(Error::new(message).hint(hint));
            }
            None => {}
        }
    }
    let hash = |(_, path): &(String, PathBuf)| {
        process::stop_if_interrupted().and_then(|()| FileRecord::read(path))
    };
    for ((name, _), record) in to_hash.iter().zip(parallel::map(&to_hash, threads, hash)) {
        manifest.files.insert(name.clone(), record?);
    }
    // A ROCm's marker is written later, and is not one of its installed files.
    manifest.files.remove(MARKER);
    if package.instructions.gpu_code
        && let Some(rocm) = package.rocm
    {
        check_targets(&code, &rocm.targets_for(&package.options), gpus, warn)?;
    }
    Ok(manifest)
}

/// Returns those of the prefix's `lib` and `lib64` that add nothing to `rpath`. A build is linked with
/// both before it is known which it will fill. The loader probes many paths in each whenever a
/// program starts, which is slow on a parallel file system.
fn unused_lib_dirs(prefix: &Path, rpath: &str) -> Vec<PathBuf> {
    let has = |dir: &Path| rpath.split(':').any(|entry| Path::new(entry) == dir);
    // Only a file that was linked with stackup's flags has the padding. The link check would take a
    // disabled entry in any other file for it.
    if !rpath.split(':').any(|entry| entry.starts_with("/dev/null/")) {
        return Vec::new();
    }
    let is_unused = |(name, other): &(&str, &str)| match fs::read_link(prefix.join(name)) {
        Ok(target) => target == Path::new(other) && has(&prefix.join(other)),
        Err(_) => !prefix.join(name).exists(),
    };
    let unused = [("lib", "lib64"), ("lib64", "lib")].into_iter().filter(is_unused);
    unused.map(|(name, _)| prefix.join(name)).collect()
}

/// Fails if a build has no files, unless its recipe only gathers packages or sets variables.
pub(super) fn check_not_empty(
    package: &Package<'_>,
    build: &Build,
    manifest: &Manifest,
    source_dir: &Path,
) -> Result<()> {
    let is_useful_without_files = |module: &Module| {
        let paths = module.prepend.values().chain(module.append.values()).flatten();
        let values = Vec::from_iter(module.env.values().chain(paths));
        let names_prefix = |value: &&String| value.contains(&*build.prefix.to_string_lossy());
        !module.functions.is_empty()
            || !values.iter().all(|value| value.is_empty() || names_prefix(value))
    };
    let rendered = &package.instructions;
    let only_sets_variables =
        rendered.sources.is_empty() && build.interface.modules.iter().any(is_useful_without_files);
    if !manifest.files.is_empty() || rendered.steps.is_empty() || only_sets_variables {
        return Ok(());
    }
    // Steps that create something in the wrong place, or only directories, meant to install a file.
    let has_created =
        !files::list(source_dir)?.is_empty() || !files::list(&build.prefix)?.is_empty();
    if rendered.sources.is_empty() && package.runtime_deps().next().is_some() && !has_created {
        return Ok(());
    }
    Err(Error::new("its steps succeeded, but installed no file in its prefix").hint(
        "make a step install into $PREFIX; a recipe that only gathers other packages needs no steps",
    ))
}

/// Libtool archives are deleted, because they name other prefixes and break linking that would
/// succeed without them.
fn is_libtool_archive(path: &Path) -> Result<bool> {
    Ok(path.extension().is_some_and(|suffix| suffix == "la")
        && String::from_utf8_lossy(&files::head(path, 200)?).contains("a libtool library file"))
}

fn check_targets(
    code: &gpu::Code,
    wanted: &[&Gfx],
    gpus: &Gpus,
    warn: &dyn Fn(String),
) -> Result<()> {
    let built: Vec<Gfx> = code.targets.iter().filter_map(|target| target.parse().ok()).collect();
    // Plain `gfx90a` is also satisfied by a pair of variants such as xnack+ and xnack-.
    let is_built = |gfx: &Gfx| {
        let variants = built.iter().filter(|variant| gfx.covers(variant)).count();
        variants > 1 || built.iter().any(|variant| gpus.fits(variant, gfx))
    };
    let missing = join(wanted.iter().filter(|gfx| !is_built(gfx)), ", ");
    if missing.is_empty() {
        Ok(())
    } else if code.has_compressed {
        warn(format!(
            "its compressed GPU code cannot be read, so it was not checked for {missing}"
        ));
        Ok(())
    } else {
        let found = if built.is_empty() {
            "none at all".to_owned()
        } else {
            format!("only {}", join(&built, ", "))
        };
        let hint = "pass the targets to the build, as {{ gfx.semicolon }} or {{ gfx.flags }}, \
                    or remove `gpu_code`";
        Err(Error::new(format!("it has no GPU code for {missing}: it has {found}")).hint(hint))
    }
}

/// Returns the absolute paths in `text`, including those attached to a flag, as in
/// `-L/opt/rocm/lib`.
pub(super) fn paths_in(text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || "\"';:,=()".contains(c));
    let paths = words
        .map(|word| BEFORE_PATH.iter().find_map(|flag| word.strip_prefix(flag)).unwrap_or(word));
    paths.filter(|path| path.starts_with('/')).map(str::to_owned).collect()
}

/// Recognises paths inside a ROCm other than the chosen one.
struct OtherRocms {
    chosen: PathBuf,
    root_by_path: HashMap<String, Option<PathBuf>>,
}

impl OtherRocms {
    fn new(rocm: &Rocm) -> Self {
        Self {
            chosen: fs::canonicalize(&rocm.prefix).unwrap_or_else(|_| rocm.prefix.clone()),
            root_by_path: HashMap::new(),
        }
    }

    fn find(&mut self, paths: &[String]) -> Option<PathBuf> {
        let Self { chosen, root_by_path } = self;
        let other_root = |path: &str| {
            let root =
                Path::new(path).ancestors().find(|dir| dir.join(".info/version").is_file())?;
            (fs::canonicalize(root).ok()? != *chosen).then(|| root.to_owned())
        };
        let mut absolute = paths.iter().filter(|path| path.starts_with('/'));
        absolute.find_map(|path| {
            root_by_path.entry(path.clone()).or_insert_with(|| other_root(path)).clone()
        })
    }
}
