//! The `module` commands.

use std::collections::HashSet;
use std::fmt::Write;

use serde_json::json;
use stackup_core::join;
use stackup_core::site::{DeprecatedModule, Generation, Layout};
use stackup_engine::config::{Stack, load_templates};
use stackup_engine::error::Result;
use stackup_engine::modulefiles::views;
use stackup_engine::modulefiles::{Entry, Shell, Tree, init_script, shadowed};
use stackup_engine::ops::module;
use stackup_engine::probe::lmod_for;

use crate::app::App;
use crate::args::ModuleCommand;
use crate::invocation::command_line;
use crate::output;
use crate::output::waiting_for_site;

pub fn run(app: &App, command: ModuleCommand, as_json: bool) -> Result<()> {
    let tree = Tree::new(&app.store.generation);
    let rocm = || app.rocm();
    let waiting = &mut waiting_for_site;
    match command {
        ModuleCommand::Ls { filter, available: true } => available(app, filter.as_deref(), as_json),
        ModuleCommand::Ls { filter, .. } => {
            let rocm = rocm()?;
            let is_wanted = |entry: &Entry<'_>| {
                matches_filter(&entry.module.full_name(), filter.as_deref())
                    && (rocm.is_none() || entry.rocm.is_none() || entry.rocm == rocm)
            };
            ls(app, &is_wanted, as_json)
        }
        ModuleCommand::Show { module } => {
            let entry = tree.find(&module, rocm()?)?;
            let file = tree.file(&app.store.site, entry);
            let text = tree.render(&app.store.site, &load_templates(&app.store.site)?, entry)?;
            if as_json {
                return output::json(
                    &json!({"module": entry.module, "file": file.to_string_lossy(), "text": text}),
                );
            }
            output::data(format!("-- {}\n{text}", file.display()))
        }
        ModuleCommand::Init { shell, shell_flag } => init(app, shell.or(shell_flag).as_deref()),
        ModuleCommand::Refresh if tree.entries.is_empty() && app.store.generation.number == 0 => {
            output::note(app.nothing_installed());
            Ok(())
        }
        ModuleCommand::Refresh => {
            let update = module::refresh(&app.store, app.settings(), &command_line(), waiting)?;
            update.warnings.iter().for_each(output::warning);
            output::note(format!(
                "{} up to date; {} changed.",
                output::count(tree.entries.len(), "module"),
                output::count(update.changed, "file")
            ));
            Ok(())
        }
        ModuleCommand::Hide { module, undo } => {
            let entry = tree.find(&module, rocm()?)?;
            edit_deprecation(app, entry, &|state| state.is_hidden = !undo)?;
            output::note(format!(
                "{} is now {}.",
                entry.module.full_name(),
                if undo { "listed" } else { "hidden" }
            ));
            Ok(())
        }
        ModuleCommand::Deprecate { module, message, .. } => {
            let entry = tree.find(&module, rocm()?)?;
            edit_deprecation(app, entry, &|state| state.message.clone_from(&message))?;
            output::note(format!(
                "{} is {} deprecated.",
                entry.module.full_name(),
                if message.is_some() { "now" } else { "no longer" }
            ));
            Ok(())
        }
        ModuleCommand::Default { module } => {
            let entry = tree.find(&module, rocm()?)?;
            if module == entry.module.name {
                return output::data(entry.module.full_name() + "\n");
            }
            let update =
                module::set_default(&app.store, app.settings(), entry, &command_line(), waiting)?;
            update.warnings.iter().for_each(output::warning);
            let under = entry.rocm.map(|rocm| format!(" under ROCm {rocm}")).unwrap_or_default();
            output::note(format!(
                "`module load {}` now loads {}{under}.",
                entry.module.name,
                entry.module.full_name()
            ));
            Ok(())
        }
    }
}

/// Changes whether a module is hidden or deprecated.
fn edit_deprecation(
    app: &App,
    entry: &Entry<'_>,
    edit: &dyn Fn(&mut DeprecatedModule),
) -> Result<()> {
    let update = module::deprecate(
        &app.store,
        app.settings(),
        entry,
        edit,
        &command_line(),
        &mut waiting_for_site,
    )?;
    update.warnings.iter().for_each(output::warning);
    Ok(())
}

/// Whether `name` contains the filter text, ignoring case. Without a filter, all names match.
fn matches_filter(name: &str, filter: Option<&str>) -> bool {
    filter.is_none_or(|text| name.to_lowercase().contains(&text.to_lowercase()))
}

fn init(app: &App, shell: Option<&str>) -> Result<()> {
    let shell = shell.map(str::parse).transpose()?.unwrap_or_else(Shell::detect);
    if app.store.generation.packages.is_empty() {
        output::note(app.nothing_installed());
    } else if lmod_for(&app.store.generation).is_none() && !app.store.generation.customs.tcl_modules
    {
        output::warning(
            "Lmod was not found, so only MODULEPATH is set; `stackup env` and `stackup run` work \
             without it",
        );
    }
    for (name, dir) in shadowed(&app.store) {
        output::warning(format!(
            "stackup's `{name}` will shadow the module of that name in {}; load that one by its \
             version",
            dir.display()
        ));
    }
    output::data(init_script(&app.store, shell)?)
}

/// Arranges `cells` in columns that fit in `width`. Like `module avail`, it fills one column before
/// it starts the next.
fn columns(cells: &[String], width: usize) -> String {
    let widest = cells.iter().map(String::len).max().unwrap_or(0);
    let height = cells.len().div_ceil((width.saturating_sub(3) / (widest + 2)).max(1));
    let rows: Vec<Vec<String>> =
        (0..height).map(|row| cells.iter().skip(row).step_by(height).cloned().collect()).collect();
    output::table(&rows, "   ")
}

fn ls(app: &App, is_wanted: &dyn Fn(&Entry<'_>) -> bool, as_json: bool) -> Result<()> {
    let upstream = app.store.upstream();
    let mut site_views = Vec::new();
    for (position, store) in [&app.store].into_iter().chain(&upstream).enumerate() {
        for view in views(&store.generation) {
            site_views.push((&store.site, view, position > 0));
        }
    }
    let trees = Vec::from_iter(site_views.iter().map(|(_, view, _)| Tree::new(view)));
    // A module of this site hides the upstream site's module of the same name and version.
    let mut seen = HashSet::new();
    let (mut described, mut categories, mut has_default) = (Vec::new(), Vec::new(), false);
    for (tree, (site, view, is_upstream)) in trees.iter().zip(&site_views) {
        let entries = tree.entries.iter().filter(|entry| is_wanted(entry));
        let entries =
            Vec::from_iter(entries.filter(|entry| seen.insert(tree.file(&app.store.site, entry))));
        if as_json {
            described.extend(entries.iter().map(|entry| {
                json!({
                    "name": entry.module.name,
                    "version": entry.module.version,
                    "module": entry.module.full_name(),
                    "category": entry.module.category,
                    "rocm": entry.rocm,
                    "default": entry.is_default,
                    "hidden": entry.is_hidden(view),
                    "file": tree.file(site, entry).to_string_lossy(),
                })
            }));
        } else {
            add_to_categories(&mut categories, view, &entries, *is_upstream);
            has_default |= entries.iter().any(|entry| is_marked_default(entry));
        }
    }
    if as_json {
        return output::json(&json!({"modules": described}));
    }
    if trees.iter().all(|tree| tree.entries.is_empty()) {
        return output::data(app.nothing_installed() + "\n");
    }
    let width = output::terminal_width().map_or(80, |columns| columns.min(120));
    let section =
        |(title, cells): &Category| format!("{title:-^width$}\n{}", columns(cells, width));
    let mut sections = Vec::from_iter(categories.iter().map(section));
    if sections.is_empty() {
        output::note(
            "No installed module matches. `stackup module ls --available` lists what could be \
             installed.",
        );
    }
    if has_default {
        sections.push("  Where:\n   D:  Default Module\n".to_owned());
    }
    output::data(sections.join("\n"))
}

fn is_marked_default(entry: &Entry<'_>) -> bool {
    entry.is_default && entry.has_rivals
}

/// A title, and the modules to list under it.
type Category = (String, Vec<String>);

/// Adds each entry under the title of its category, which another toolchain may have added.
fn add_to_categories(
    categories: &mut Vec<Category>,
    view: &Generation,
    entries: &[&Entry<'_>],
    is_upstream: bool,
) {
    let suffix = |entry: &Entry<'_>| {
        if is_marked_default(entry) {
            " (D)"
        } else if entry.is_hidden(view) {
            " (hidden)"
        } else {
            ""
        }
    };
    let is_flat = view.layout == Layout::Flat;
    let origin = if is_upstream { ", upstream" } else { "" };
    for entry in entries {
        let category = &entry.module.category;
        let title = match entry.rocm {
            Some(rocm) if !is_flat => format!(" {category}{origin} (with rocm/{rocm}) "),
            _ => format!(" {category}{origin} "),
        };
        let cell = entry.module.full_name() + suffix(entry);
        match categories.iter_mut().find(|(known, _)| *known == title) {
            Some((_, cells)) => cells.push(cell),
            None => categories.push((title, vec![cell])),
        }
    }
}

fn available(app: &App, filter: Option<&str>, as_json: bool) -> Result<()> {
    let catalog = app.catalog()?;
    let mut recipes: Vec<_> =
        catalog.recipes().filter(|recipe| matches_filter(&recipe.name, filter)).collect();
    recipes.sort_by_key(|recipe| recipe.category());
    let stacks = catalog.stack_names().filter(|name| matches_filter(name, filter));
    let stacks: Vec<_> = stacks
        .map(|name| Stack::load(&catalog, name).map(|stack| (name, stack)))
        .collect::<std::result::Result<_, _>>()?;
    if as_json {
        let packages = recipes.iter().map(|recipe| {
            let versions: Vec<_> = recipe.versions.keys().collect();
            json!({
                "name": recipe.name,
                "category": recipe.category(),
                "description": recipe.description,
                "versions": versions,
            })
        });
        let stacks = stacks.iter().map(|(name, stack)| {
            json!({"name": name, "description": stack.description, "specs": stack.specs})
        });
        return output::json(&json!({
            "packages": packages.collect::<Vec<_>>(),
            "stacks": stacks.collect::<Vec<_>>(),
        }));
    }
    let mut text = String::new();
    for group in recipes.chunk_by(|a, b| a.category() == b.category()) {
        let row = |recipe: &&stackup_core::recipe::Recipe| {
            let more = if recipe.versions.len() > 3 { ", …" } else { "" };
            let summary = recipe.description.lines().next().unwrap_or_default();
            vec![
                recipe.name.to_string(),
                join(recipe.versions.keys().take(3), ", ") + more,
                summary.to_owned(),
            ]
        };
        let _ = writeln!(
            text,
            "{}\n{}",
            group[0].category(),
            output::table(&group.iter().map(row).collect::<Vec<_>>(), "   ")
        );
    }
    if !stacks.is_empty() {
        let rows: Vec<_> = stacks
            .iter()
            .map(|(name, stack)| vec![(*name).to_owned(), stack.description.clone()])
            .collect();
        let _ = write!(text, "Stacks (--stack NAME)\n{}", output::table(&rows, "   "));
    }
    output::data(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells() -> Vec<String> {
        ["a/1", "bb/1", "c/1", "d/1", "e/1"].map(str::to_owned).to_vec()
    }

    #[test]
    fn modules_fill_one_column_before_the_next() {
        assert_eq!(columns(&cells(), 21), "   a/1   c/1  e/1\n   bb/1  d/1\n");
        assert_eq!(columns(&cells(), 20), "   a/1   d/1\n   bb/1  e/1\n   c/1\n");
        assert_eq!(columns(&cells(), 80), "   a/1  bb/1  c/1  d/1  e/1\n");
    }

    #[test]
    fn a_very_narrow_listing_has_one_column() {
        assert_eq!(columns(&cells()[..2], 1), "   a/1\n   bb/1\n");
        assert_eq!(columns(&[], 80), "");
    }

    #[test]
    fn the_filter_ignores_case() {
        assert!(matches_filter("OpenMPI/5.0.7", Some("mpi/5")));
        assert!(matches_filter("ucx/1.18", None));
        assert!(!matches_filter("ucx/1.18", Some("MPI")));
    }
}
