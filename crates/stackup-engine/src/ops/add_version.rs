//! `recipe add-version`, which adds a release to a recipe.

use std::path::{Path, PathBuf};

use fs_err as fs;
use serde_json::{Value, json};
use stackup_core::names::Name;
use stackup_core::recipe::{Recipe, Release};
use stackup_core::resolved::Fetch;
use stackup_core::template::Values;
use stackup_core::{Problem, Version};
use stackup_sys::{files, http};

use crate::config::assets::{load_catalog, load_templates};
use crate::config::paths::new_recipe_dir;
use crate::config::settings::Settings;
use crate::error::Result;
use crate::site::store::Store;
use crate::sources::fetch::fetcher::Fetcher;

/// Returns the release to copy: the highest with a URL that is lower than `version`, or else the lowest.
fn model<'r>(recipe: &'r Recipe, version: &Version) -> Option<(&'r Version, &'r Release)> {
    let has_url = |(_, release): &(&Version, &Release)| {
        matches!(release.sources.first().map(|first| &first.source.fetch), Some(Fetch::Url { .. }))
    };
    let releases = recipe.versions.iter().filter(has_url);
    let lower =
        releases.clone().filter(|(other, _)| *other < version).max_by_key(|(other, _)| *other);
    lower.or_else(|| releases.min_by_key(|(other, _)| *other))
}

/// Replaces the version `old` in a URL, in the spellings that projects use: `1.2.3`, `1_2_3`, and
/// the series `1.2` as the name of a directory.
fn with_version(url: &str, old: &Version, new: &Version) -> String {
    let series = |version: &Version, start: &str| format!("/{start}{}/", version.truncated(2));
    let underscored = |version: &Version| version.as_str().replace('.', "_");
    let spellings = [
        (series(old, ""), series(new, "")),
        (series(old, "v"), series(new, "v")),
        (old.to_string(), new.to_string()),
        (underscored(old), underscored(new)),
    ];
    let is_number = |c: char| c.is_ascii_digit() || c == '.';
    let (mut result, mut rest) = (String::new(), url);
    while let Some(first) = rest.chars().next() {
        let is_whole = |old: &str| {
            let after = rest[old.len()..].trim_start_matches('.');
            old.starts_with('/')
                || !result.ends_with(is_number) && !after.starts_with(|c: char| c.is_ascii_digit())
        };
        let found = spellings.iter().find(|(old, _)| rest.starts_with(old) && is_whole(old));
        let (length, text) = found
            .map_or((first.len_utf8(), first.to_string()), |(old, new)| (old.len(), new.clone()));
        result += &text;
        rest = &rest[length..];
    }
    result
}

/// Returns the text of a recipe with `entry` as the first of its `versions`.
fn with_entry(text: &str, version: &Version, entry: &Value) -> String {
    let key = text.match_indices("versions").find_map(|(at, key)| {
        let is_key =
            at == 0 || text[..at].ends_with(['\n', '"', '\u{feff}']) || text[..at].ends_with(", ");
        let rest = text[at + key.len()..].trim_start_matches('"').strip_prefix(':')?;
        is_key.then(|| text.len() - rest.len())
    });
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let Some((before, after)) = key.map(|at| text.split_at(at)) else {
        return format!("{}{ending}versions:{ending}  {version}: {entry}{ending}", text.trim_end());
    };
    if let Some(inner) = after.trim_start().strip_prefix('{') {
        return format!("{before} {{\"{version}\": {entry}, {inner}");
    }
    let (line, below) = after.split_at(after.find('\n').map_or(after.len(), |at| at + 1));
    let next = below.lines().find(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    let indent = next.map_or("  ", |next| &next[..next.len() - next.trim_start().len()]);
    format!("{before}{line}{indent}{version}: {entry}{ending}{below}")
}

/// Downloads a release, and adds it with its checksum to the package's file in the site's first recipe
/// directory. `url` replaces the address that is derived from the nearest version. Returns the file.
pub fn add_version(
    store: &Store,
    settings: &Settings,
    name: &Name,
    version: &Version,
    url: Option<&str>,
) -> Result<PathBuf> {
    let catalog = load_catalog(&store.site, settings)?;
    let recipe = catalog.recipe(name).ok_or_else(|| catalog.no_recipe(name))?;
    if recipe.versions.contains_key(version) {
        let hint = format!("`stackup install {name}@={version}` installs it");
        return Err(Problem::new(format!("{name} already has the version {version}"), hint).into());
    }
    let by_hand = |message: String| {
        Problem::new(
            message,
            format!("give its address with --url, or write a recipe with `extends: {name}`"),
        )
    };
    let (fallback, old) = (Release::default(), model(recipe, version));
    let release = old.map_or(&fallback, |(_, release)| release);
    let templates = load_templates(&store.site)?;
    let values = Values::new(&json!({"name": name, "version": version, "vars": release.vars}))?;
    let derive = |template: &str| {
        let template =
            old.map_or(template.to_owned(), |(old, _)| with_version(template, old, version));
        let url = templates.render_text(&template, &values);
        url.map_err(|problem| {
            by_hand(format!("cannot derive the URL of {name} {version}: {}", problem.message))
        })
    };
    let first = release.sources.first().map(|first| &first.source.fetch);
    let main = match (url, first) {
        (Some(url), _) => url.to_owned(),
        (None, Some(Fetch::Url { urls, .. })) if derive(&urls[0])? != urls[0] => derive(&urls[0])?,
        _ => return Err(by_hand(format!("no URL of {name} contains its version")).into()),
    };

    let fetcher = Fetcher::new(store, settings);
    let pinned = |url: String| -> Result<Value> {
        let located = recipe.document.file_url(&url).unwrap_or_else(|| url.clone());
        let context = format!("cannot fetch {}", http::redact(&located));
        let (sha256, _) =
            fetcher.fetch_unpinned(&located).map_err(|error| error.context(context))?;
        Ok(json!({"url": located, "sha256": sha256}))
    };
    let mut sources = vec![pinned(main)?];
    for (position, model) in release.sources.iter().enumerate() {
        match &model.source.fetch {
            _ if position == 0 => {}
            Fetch::Url { urls, .. } => sources.push(pinned(derive(&urls[0])?)?),
            _ => {
                return Err(
                    by_hand(format!("{name} has several sources, and not all are files")).into()
                );
            }
        }
        let source = &mut sources[position];
        model.source.into.iter().for_each(|into| source["into"] = json!(into));
        model.when.iter().for_each(|when| source["when"] = json!(when.to_string()));
        if !model.source.unpack {
            source["unpack"] = json!(false);
        }
    }
    let mut entry = json!({"sources": sources});
    if !release.vars.is_empty() {
        entry["vars"] = json!(release.vars);
    }

    let dir = new_recipe_dir(&store.site, settings);
    let own = Some(Path::new(&recipe.document.file)).filter(|file| file.starts_with(&dir));
    let file = own.map_or_else(|| dir.join(format!("{name}.yaml")), Path::to_owned);
    let old_text = files::if_present(fs::read_to_string(&file))?;
    if own.is_none() && old_text.is_some() {
        return Err(Problem::new(
            format!("{} is the recipe of another package", file.display()),
            "rename it",
        )
        .into());
    }
    let text = old_text.clone().unwrap_or_else(|| format!("extends: {name}\n"));
    files::write_durably(&file, with_entry(&text, version, &entry).as_bytes())?;
    let has_version = |catalog: stackup_core::catalog::Catalog| {
        catalog.recipe(name).is_some_and(|recipe| recipe.versions.contains_key(version))
    };
    if load_catalog(&store.site, settings).is_ok_and(has_version) {
        return Ok(file);
    }
    match old_text {
        Some(text) => files::write_durably(&file, text.as_bytes())?,
        None => fs::remove_file(&file)?,
    }
    let hint = format!("add this under its `versions`: {version}: {entry}");
    Err(Problem::new(format!("cannot add the version to {}", file.display()), hint).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_the_version_is_replaced_and_nothing_else() {
        let replaced =
            |url| with_version(url, &"1.2.3".parse().unwrap(), &"1.30.0".parse().unwrap());
        assert_eq!(replaced("https://h/v1.2/a-1.2.3.tar.gz"), "https://h/v1.30/a-1.30.0.tar.gz");
        assert_eq!(
            replaced("https://h/a_1_2_3/11.2.3/1.2.34/1.2.3.4"),
            "https://h/a_1_30_0/11.2.3/1.2.34/1.2.3.4"
        );
    }

    #[test]
    fn the_entry_goes_first_in_either_style_of_yaml() {
        let added = |text| with_entry(text, &"2".parse().unwrap(), &json!({}));
        assert_eq!(added("extends: a\n"), "extends: a\nversions:\n  2: {}\n");
        assert_eq!(
            added("versions: # all\r\n    1: {}\r\n"),
            "versions: # all\r\n    2: {}\r\n    1: {}\r\n"
        );
        assert_eq!(added("versions: {1: {}}"), "versions: {\"2\": {}, 1: {}}");
    }
}
