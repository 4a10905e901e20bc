//! Writes an initial recipe for a URL, a local source, or software that is already installed.

use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde_json::json;
use stackup_core::names::Name;
use stackup_core::template::Values;
use stackup_core::{Problem, Version, quote};
use stackup_sys::{archive, files, http};

use crate::config::assets::load_templates;
use crate::config::paths::new_recipe_dir;
use crate::config::settings::Settings;
use crate::error::{OpError, Result};
use crate::modulefiles::dirs::is_system_dir;
use crate::probe::os_libraries::multiarch_dir;
use crate::probe::programs::printed_version;
use crate::probe::system::build_search_path;
use crate::site::store::Store;
use crate::sources::fetch::fetcher::Fetcher;

pub enum RecipeSource {
    /// A skeleton to fill in.
    Nothing,
    Url(String),
    /// An archive or a directory. A snapshot of a directory is saved next to the recipe.
    Path(PathBuf),
    External(PathBuf),
}

/// Returns the version in a name such as `julia-1.11.5-linux-x86_64.tar.gz` or `v2.0.zip`.
fn version_in(name: &str) -> Option<Version> {
    let stem = [".tar", ".tgz", ".tbz", ".txz", ".zip", ".sh"]
        .iter()
        .fold(name, |name, extension| name.split(extension).next().unwrap_or(name));
    let mut pieces = stem.split(['-', '_']).map(|piece| piece.strip_prefix('v').unwrap_or(piece));
    pieces
        .find(|piece| piece.starts_with(|c: char| c.is_ascii_digit()) && *piece != "64")?
        .parse()
        .ok()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Returns the entries at the root of a source archive, and the name of its single top-level
/// directory if it has one. Returns `None` if `file` is not an archive.
fn list_archive(file: &Path) -> stackup_sys::Result<Option<(Vec<String>, Option<String>)>> {
    let mut names: Vec<Vec<String>> = Vec::new();
    let is_archive = archive::read(file, &mut |entry| {
        let parts = entry
            .name
            .iter()
            .map(|part| part.to_string_lossy().into_owned())
            .filter(|part| part != ".");
        names.push(parts.take(2).collect());
        Ok(())
    })?;
    names.retain(|parts| {
        !parts.is_empty() && !parts.iter().any(|part| archive::is_macos_metadata(part))
    });
    let has_top_dir = names.iter().all(|parts| parts[0] == names[0][0])
        && names.iter().any(|parts| parts.len() > 1);
    let top_dir = has_top_dir.then(|| names[0][0].clone());
    let entries =
        names.iter().filter_map(|parts| parts.get(usize::from(has_top_dir)).cloned()).collect();
    Ok(is_archive.then_some((entries, top_dir)))
}

/// Returns the path of `file` as a recipe in the real directory `dir` names it.
fn relative_path(dir: &Path, file: &Path) -> stackup_sys::Result<String> {
    let file = fs::canonicalize(file.parent().unwrap_or(file))?.join(file_name(file));
    let path = files::relative_to(dir, &file);
    Ok(format!("{}{}", if path.starts_with("..") { "" } else { "./" }, path.display()))
}

/// Returns the version of the software in `prefix`. Its pkg-config file and its program come before
/// the name of the directory, which is often a link or lacks the patch level.
fn installed_version(name: &Name, prefix: &Path, settings: &Settings) -> Result<Version> {
    let from_pkg_config = || {
        let dirs = ["lib", "lib64", &multiarch_dir(), "share"]
            .map(|dir| prefix.join(dir).join("pkgconfig"));
        let names = [format!("{name}.pc"), format!("lib{name}.pc")];
        let mut files = dirs.iter().flat_map(|dir| names.iter().map(|name| dir.join(name)));
        let text = files.find_map(|file| fs::read_to_string(file).ok())?;
        text.lines().find_map(|line| line.strip_prefix("Version:"))?.trim().parse().ok()
    };
    let from_program = |program: &str| {
        let program = prefix.join("bin").join(program);
        let command = quote::command(["timeout", "10", &program.to_string_lossy(), "--version"]);
        printed_version(&command, &build_search_path(settings))
    };
    // An MPI has no program with its own name, and its compiler wrappers print the compiler's version.
    let launchers = if is_system_dir(prefix) { &[][..] } else { &["mpiexec", "mpirun"] };
    let from_dir_name = || {
        let text = file_name(&fs::canonicalize(prefix).ok()?);
        version_in(text.strip_prefix(name.as_str()).unwrap_or(&text))
    };
    let found = from_pkg_config()
        .or_else(|| [name.as_str()].iter().chain(launchers).find_map(|name| from_program(name)))
        .or_else(from_dir_name);
    found.ok_or_else(|| {
        let message = format!("cannot tell which version of {name} is in {}", prefix.display());
        Problem::new(message, "give it with --version").into()
    })
}

/// Writes the recipe into the site's first recipe directory, and returns its path.
pub fn new_recipe(
    store: &Store,
    settings: &Settings,
    name: &Name,
    origin: RecipeSource,
    mut version: Option<Version>,
) -> Result<PathBuf> {
    let dir = new_recipe_dir(&store.site, settings);
    let file = dir.join(format!("{name}.yaml"));
    if let Some(taken) =
        [file.clone(), dir.join(format!("{name}.yml"))].iter().find(|path| path.exists())
    {
        return Err(Problem::new(
            format!("{} already exists", taken.display()),
            "edit it, or choose another name",
        )
        .into());
    }
    let existing = |path: PathBuf| match files::absolute(&path)? {
        path if path.exists() => Ok(path),
        path => Err(OpError::from(Problem::new(
            format!("{} does not exist", path.display()),
            "check the path",
        ))),
    };
    let mut values =
        json!({"name": name, "external": null, "url": null, "entries": [], "is_archive": true});
    let mut names = Vec::new();
    let (mut url, mut relative) = (None, None);
    match origin {
        RecipeSource::Nothing => {}
        RecipeSource::External(path) => {
            let prefix = existing(path)?;
            version = Some(version.map_or_else(|| installed_version(name, &prefix, settings), Ok)?);
            values["entries"] = json!(files::list(&prefix.join("bin"))?);
            values["external"] = json!(prefix.to_string_lossy());
        }
        RecipeSource::Url(text) if text.contains("://") => url = Some(text),
        RecipeSource::Url(text) => {
            return Err(Problem::new(
                format!("`{text}` is not a URL"),
                "use --path for a local file or directory",
            )
            .into());
        }
        RecipeSource::Path(path) => {
            let mut path = existing(path)?;
            if path.is_dir() {
                names.push(file_name(&path));
                let snapshot = dir.join(format!("{name}-source.tar.gz"));
                archive::pack(&path, name, &snapshot)?;
                path = snapshot;
            }
            url = Some(format!("file://{}", path.display()));
            fs::create_dir_all(&dir)?;
            relative = Some(relative_path(&fs::canonicalize(&dir)?, &path)?);
        }
    }
    if let Some(url) = url {
        let (sha256, source) = Fetcher::new(store, settings)
            .fetch_unpinned(&url)
            .map_err(|error| error.context(format!("cannot fetch {}", http::redact(&url))))?;
        let listing = list_archive(&source)?;
        values["is_archive"] = json!(listing.is_some());
        let (entries, top_dir) = listing.unwrap_or_else(|| (vec![file_name(&source)], None));
        names.extend([file_name(&source)].into_iter().chain(top_dir));
        values["url"] = json!(relative.unwrap_or(url));
        values["sha256"] = json!(sha256);
        values["entries"] = json!(entries);
    }
    let found =
        names.iter().find_map(|text| version_in(text.strip_prefix(name.as_str()).unwrap_or(text)));
    values["version"] = version.or(found).map_or_else(|| json!("1.0"), |version| json!(version));

    let text = load_templates(&store.site)?.render("recipe.yaml.tera", &Values::new(&values)?)?;
    fs::create_dir_all(&dir)?;
    fs::OpenOptions::new().write(true).create_new(true).open(&file)?.write_all(text.as_bytes())?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_read_from_a_file_name() {
        for (name, version) in [
            ("julia-1.11.5-linux-x86_64.tar.gz", Some("1.11.5")),
            ("v2.0.zip", Some("2.0")),
            ("tool_x86_64_3.1.sh", Some("3.1")),
            ("tool-linux-x86_64.tgz", None),
            ("main.tar.gz", None),
        ] {
            assert_eq!(version_in(name).as_ref().map(Version::as_str), version, "{name}");
        }
    }
}
