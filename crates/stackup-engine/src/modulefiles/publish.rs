//! Updates the modulefiles and links on disk to match a generation. Files that stackup did not
//! write are never changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fs_err as fs;
use stackup_core::plan::{Package, Plan};
use stackup_core::site::{Generation, Layout};
use stackup_core::template::Templates;
use stackup_core::{Problem, Problems, ROCM, quote};
use stackup_sys::{files, sync};

use crate::config::settings::Settings;
use crate::error::Result;
use crate::modulefiles::layout::{one_rocm_only, set_layout};
use crate::modulefiles::node::node_script_path;
use crate::modulefiles::render::Syntax;
use crate::modulefiles::toolchains::{category_dir, own_dir, toolchain_of, views};
use crate::modulefiles::tree::{Entry, Tree, branch};
use crate::site::published::{is_generated_text, published, record_published, staged_path};
use crate::site::root::Site;
use crate::site::store::Store;

#[derive(Debug, PartialEq, Eq)]
enum Content {
    File(String),
    Link(PathBuf),
}

pub(super) struct Changes {
    write: Vec<(PathBuf, Content)>,
    remove: Vec<PathBuf>,
    before: BTreeSet<PathBuf>,
    after: BTreeSet<PathBuf>,
    pub warnings: Vec<String>,
}

/// Returns the first line of each modulefile, which marks it as written by stackup.
fn marker(site: &Site) -> String {
    format!(
        "-- Written by stackup for the site {}. It overwrites changes made here.\n",
        site.root.display()
    )
}

fn read_content(path: &Path) -> Option<Content> {
    if path.symlink_metadata().ok()?.is_symlink() {
        return fs::read_link(path).ok().map(Content::Link);
    }
    Some(Content::File(String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()))
}

/// Resolves the symbolic links in the parent directories of `path`, but not `path` itself.
pub(crate) fn resolve_parent(path: &Path) -> PathBuf {
    let dir = path.parent().and_then(|dir| fs::canonicalize(dir).ok());
    dir.zip(path.file_name()).map_or_else(|| path.to_owned(), |(dir, name)| dir.join(name))
}

/// Returns all files and links that `generation` needs, in the order in which to write them.
fn wanted(
    site: &Site,
    generation: &Generation,
    templates: &Templates,
) -> Result<Vec<(PathBuf, Content)>> {
    let (mut wanted, mut dirs) = (Vec::new(), Vec::new());
    for (position, view) in views(generation).iter().enumerate() {
        let mut own = wanted_in(site, view, templates)?;
        // Shared files are the same in every view. Where they compete, the default toolchain's win.
        if position > 0 {
            let known = BTreeSet::from_iter(wanted.iter().map(|(path, _)| path));
            own.retain(|(path, _)| !known.contains(path));
        }
        wanted.extend(own);
        let Some(name) = toolchain_of(view).filter(|_| view.layout == Layout::Hierarchy) else {
            continue;
        };
        for rocm in [None].into_iter().chain(view.rocms.iter().map(|rocm| Some(&rocm.version))) {
            dirs.extend(Tree::new(view).search_path(site, rocm));
            dirs.push(own_dir(site, view, rocm, name));
        }
    }
    // Some module systems refuse a directory that does not exist, so an empty one gets a file.
    for dir in dirs {
        if !wanted.iter().any(|(path, _)| path.starts_with(&dir)) {
            wanted.push((dir.join(".modulerc.lua"), Content::File(marker(site))));
        }
    }
    Ok(wanted)
}

/// Like [`wanted`], for what the users of one toolchain see.
fn wanted_in(
    site: &Site,
    generation: &Generation,
    templates: &Templates,
) -> Result<Vec<(PathBuf, Content)>> {
    let tree = Tree::new(generation);
    let depths = tree.depths();
    let has_tcl = generation.customs.tcl_modules;
    let mut wanted = Vec::new();
    // Write each module after its dependencies, so that all can be loaded if the process is killed.
    let mut entries: Vec<&Entry<'_>> = tree.entries.iter().collect();
    entries.sort_by_key(|entry| depths.get(entry.active.build.id.as_str()));
    let tcl = |text: &str| Content::File(format!("#%Module1.0\n#{}{text}", &marker(site)[2..]));
    // Among the defaults of several directories, Lmod takes the highest version. An alias makes a
    // bare name mean the loaded ROCm's build, and the site's own build before the upstream site's.
    let without_rocm = tree.entries.iter().filter(|entry| entry.rocm.is_none());
    let without_rocm = BTreeSet::from_iter(without_rocm.map(|entry| &entry.module.name));
    let needs_alias = |entry: &Entry<'_>| {
        let is_own = || generation.customs.upstream.is_some() && site.owns(&entry.active.build.id);
        entry.is_default
            && entry.rocm.is_some()
            && generation.layout == Layout::Hierarchy
            && (without_rocm.contains(&entry.module.name) || is_own())
    };
    let mut lua_rc: BTreeMap<PathBuf, String> = BTreeMap::new();
    let mut tcl_rc = lua_rc.clone();
    for entry in entries {
        let file = tree.file(site, entry);
        let version = &entry.module.version;
        let text = tree.render(site, templates, entry)?;
        wanted.push((file.clone(), Content::File(marker(site) + &text)));
        if has_tcl {
            let text = tree.render_as(Syntax::Tcl, site, templates, entry)?;
            wanted.push((file.with_file_name(version), tcl(&text)));
        }
        // Lmod orders versions differently from stackup, so the default is always marked.
        if entry.is_default {
            let link = Content::Link(format!("{version}.lua").into());
            wanted.push((file.with_file_name("default"), link));
            if has_tcl {
                let text = format!("set ModulesVersion {}\n", quote::tcl(version));
                wanted.push((file.with_file_name(".version"), tcl(&text)));
            }
        }
        // Newer Lmod does not read a .modulerc.lua that is next to a `default` link.
        let (name, rc_file) =
            (entry.module.full_name(), tree.dir(site, entry).join(".modulerc.lua"));
        if needs_alias(entry) {
            *lua_rc.entry(rc_file.clone()).or_default() += &format!(
                "module_alias({}, {})\n",
                quote::lua(&entry.module.name),
                quote::lua(&name)
            );
        }
        if entry.is_hidden(generation) {
            *lua_rc.entry(rc_file).or_default() +=
                &format!("hide_version({})\n", quote::lua(&name));
            *tcl_rc.entry(file.with_file_name(".modulerc")).or_default() +=
                &format!("  module-hide --soft {}\n", quote::tcl(&name));
        }
    }
    wanted
        .extend(lua_rc.into_iter().map(|(file, text)| (file, Content::File(marker(site) + &text))));
    for (file, text) in tcl_rc.into_iter().filter(|_| has_tcl) {
        // Environment Modules has this command since release 4.6.
        wanted.push((
            file,
            tcl(&format!("if {{[info commands module-hide] ne \"\"}} {{\n{text}}}\n")),
        ));
    }
    wanted.extend(package_links(site, &tree));
    Ok(wanted)
}

/// Returns the links `rocmplus-VERSION/NAME`. Each points to the package's default build, or to its
/// newest build if none is the default.
fn package_links(site: &Site, tree: &Tree<'_>) -> BTreeMap<PathBuf, Content> {
    let defaults: BTreeSet<&str> = tree
        .entries
        .iter()
        .filter(|entry| entry.is_default)
        .map(|entry| &*entry.active.build.id)
        .collect();
    let builds = tree.generation.packages.iter().map(|active| &active.build);
    let mut builds: Vec<_> = builds.filter(|build| !build.name.is_rocm()).collect();
    builds.sort_by_key(|build| (defaults.contains(&*build.id), &build.version));
    let mut links = BTreeMap::new();
    for build in builds {
        let Some(rocm) = &build.rocm else { continue };
        let dir = site.rocmplus(rocm);
        let target = build.prefix.strip_prefix(&dir).unwrap_or(&build.prefix);
        if target != Path::new(build.name.as_str()) {
            links.insert(dir.join(build.name.as_str()), Content::Link(target.to_owned()));
        }
    }
    links
}

/// Returns the target of each link `rocmplus-VERSION/NAME` that `generation` has.
pub(crate) fn stable_links(site: &Site, generation: &Generation) -> BTreeMap<PathBuf, PathBuf> {
    let mut links = BTreeMap::new();
    for view in views(generation) {
        for (path, content) in package_links(site, &Tree::new(&view)) {
            if let Content::Link(target) = content {
                links.entry(path).or_insert(target);
            }
        }
    }
    links
}

/// Returns the name of the module that a line of a Lua or Tcl modulefile loads.
fn loaded_module(line: &str) -> Option<&str> {
    let arguments = line.strip_prefix("depends_on(").or(line.strip_prefix("module load "))?;
    arguments.split('"').nth(1)
}

/// Sorts stale paths for removal: links first, and each module before the modules that it loads.
fn dependents_first(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let text = |path: &PathBuf| match read_content(path) {
        Some(Content::File(text)) => text,
        _ => String::new(),
    };
    let mut remaining: Vec<(String, PathBuf)> =
        paths.into_iter().map(|path| (text(&path), path)).collect();
    remaining.sort_by_key(|(text, _)| !text.is_empty());
    let mut ordered = Vec::new();
    while !remaining.is_empty() {
        let loaded: BTreeSet<String> = remaining
            .iter()
            .flat_map(|(text, _)| text.lines())
            .filter_map(loaded_module)
            .map(str::to_owned)
            .collect();
        let is_loaded = |path: &PathBuf| {
            let text = path.to_string_lossy();
            let stem = text.strip_suffix(".lua").unwrap_or(&text);
            stem.match_indices('/').any(|(slash, _)| loaded.contains(&stem[slash + 1..]))
        };
        let is_cycle = remaining.iter().all(|(_, path)| is_loaded(path));
        ordered.extend(
            remaining
                .extract_if(.., |(_, path)| is_cycle || !is_loaded(path))
                .map(|(_, path)| path),
        );
    }
    ordered
}

fn stage((path, content): &(PathBuf, Content)) -> stackup_sys::Result<()> {
    let staged = staged_path(path);
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    files::if_present(fs::remove_file(&staged))?;
    match content {
        Content::File(text) => Ok(fs::write(staged, text)?),
        Content::Link(target) => Ok(fs::os::unix::fs::symlink(target, staged)?),
    }
}

/// Moves staged files into place, and flushes the renames.
fn move_into_place(staged: &[(PathBuf, Content)]) -> stackup_sys::Result<()> {
    for (path, _) in staged {
        fs::rename(staged_path(path), path)?;
    }
    flush(staged.iter().map(|(path, _)| path))
}

fn flush<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> stackup_sys::Result<()> {
    sync::file_systems(paths.filter_map(|path| path.parent()))
}

impl Changes {
    pub fn between(
        site: &Site,
        generation: &Generation,
        templates: &Templates,
        script: &str,
    ) -> Result<Self> {
        let before = published(site)?;
        let marker = marker(site);
        let is_written_by_site = |path: &Path, found: &Content| match found {
            Content::File(text) => {
                let is_generated = is_generated_text(text) || *path == node_script_path(site);
                text.starts_with(&marker)
                    || (before.contains(path) && path.is_file() && is_generated)
            }
            Content::Link(_) => before.contains(path),
        };
        let mut write = Vec::new();
        let mut after = BTreeSet::new();
        let mut warnings = Vec::new();
        let script_file = (!generation.rocms.is_empty())
            .then(|| (node_script_path(site), Content::File(script.to_owned())));
        for (path, content) in script_file.into_iter().chain(wanted(site, generation, templates)?) {
            match read_content(&path) {
                Some(found) if found == content => {}
                Some(found) if !is_written_by_site(&path, &found) => {
                    warnings.push(format!(
                        "{} was left alone, because stackup did not write it; delete it to get stackup's own",
                        path.display()
                    ));
                    continue;
                }
                _ => write.push((path.clone(), content)),
            }
            after.insert(path);
        }

        // If the module root is now reached through a link, old and new paths name the same files.
        // Those files must not be removed.
        let kept: BTreeSet<PathBuf> =
            after.difference(&before).map(|path| resolve_parent(path)).collect();
        let is_stale = |path: &&PathBuf| {
            !kept.contains(&resolve_parent(path))
                && read_content(path).is_some_and(|found| is_written_by_site(path, &found))
        };
        let remove =
            dependents_first(before.difference(&after).filter(is_stale).cloned().collect());
        Ok(Self { write, remove, before, after, warnings })
    }

    pub fn count(&self) -> usize {
        self.write.len() + self.remove.len()
    }

    /// Like [`count`](Self::count), but omits files that differ only in comments and help, as they can
    /// after an upgrade of stackup.
    pub fn count_effective(&self) -> usize {
        fn code(text: &str) -> Vec<&str> {
            let starts = ["--", "# ", "help(", "whatis(", "module-whatis ", "proc ModulesHelp "];
            let is_comment =
                |line: &str| starts.iter().any(|start| line.starts_with(start)) || line == "#";
            let lines = text.lines().filter(|line| !is_comment(line.trim_start()));
            lines.map(|line| line.split(" -- ").next().unwrap_or(line)).collect()
        }
        let has_effect = |(path, content): &&(PathBuf, Content)| match (read_content(path), content)
        {
            (Some(Content::File(old)), Content::File(new)) => code(&old) != code(new),
            _ => true,
        };
        self.write.iter().filter(has_effect).count() + self.remove.len()
    }

    /// Whether any modulefile or link is to be removed.
    pub fn has_removals(&self) -> bool {
        !self.remove.is_empty()
    }

    /// Prepares all files, and publishes the new modules. Call it before the commit, so that a
    /// committed generation always has its modules. It also flushes the receipts of new builds.
    pub fn apply_additions(&mut self, site: &Site) -> stackup_sys::Result<()> {
        // Record the paths before writing them, so that no file is untracked after a kill.
        if !self.after.is_subset(&self.before) {
            record_published(site, &self.before | &self.after)?;
        }
        self.write.iter().try_for_each(stage)?;
        flush(self.write.iter().map(|(path, _)| path).chain([&site.state("receipts")]))?;
        // ROCm's module adds the directories of the new modules to MODULEPATH, so it is also
        // written early.
        let extends_module_path = |path: &Path| {
            self.remove.is_empty() && path.parent().is_some_and(|dir| dir.ends_with(ROCM))
        };
        let is_early = |(path, content): &mut (PathBuf, Content)| {
            matches!(content, Content::File(_)) && (!path.exists() || extends_module_path(path))
        };
        move_into_place(&Vec::from_iter(self.write.extract_if(.., is_early)))
    }

    /// Deletes the prepared files that were not published.
    pub fn discard(self) {
        for path in &self.after {
            let _ = fs::remove_file(staged_path(path));
        }
    }

    /// Applies the remaining changes. Call it after [`apply_additions`](Self::apply_additions).
    pub fn apply_the_rest(&self, site: &Site) -> stackup_sys::Result<()> {
        move_into_place(&self.write)?;
        for path in self.before.difference(&self.after) {
            files::if_present(fs::remove_file(staged_path(path)))?;
        }
        for path in &self.remove {
            fs::remove_file(path)?;
            // This fails, as intended, unless the directory is now empty.
            let _ = path.parent().map(fs::remove_dir);
        }
        flush(self.remove.iter())?;
        if self.before.is_subset(&self.after) {
            Ok(())
        } else {
            record_published(site, self.after.clone())
        }
    }
}

/// Returns the problems that would prevent the modules of `plan` from being written. Only the
/// packages in `new` are checked for conflicts with existing files.
pub(crate) fn check_modulefiles<'p>(
    store: &Store,
    settings: &Settings,
    plan: &Plan<'_>,
    new: impl Iterator<Item = &'p Package<'p>>,
) -> Problems {
    let Store { site, generation: current } = store;
    let mut layout = Generation::default();
    set_layout(settings, &mut layout);

    let mut problems = Problems::new();
    let planned = plan.packages().filter_map(|(_, package)| package.rocm);
    let rocms: BTreeSet<_> =
        current.rocms.iter().chain(planned).map(|rocm| &rocm.version).collect();
    if let (Layout::Flat, [first, second, ..]) = (layout.layout, &Vec::from_iter(rocms)[..]) {
        problems.push(one_rocm_only(first, second));
    }
    let published_paths = std::cell::LazyCell::new(|| published(site).unwrap_or_default());
    for package in new {
        for module in &package.interface.modules {
            let rocm = branch(package.rocm.map(|rocm| &rocm.version), module);
            let file = category_dir(site, &layout, rocm, &module.category)
                .join(format!("{}.lua", module.full_name()));
            let is_marked = |found: Content| match found {
                Content::File(text) => text.starts_with(&marker(site)),
                Content::Link(_) => false,
            };
            if read_content(&file).is_some_and(|found| !is_marked(found))
                && !published_paths.contains(&file)
            {
                let message = format!(
                    "{} already exists, and stackup did not write it for this site",
                    file.display()
                );
                problems
                    .push(Problem::new(message, "move it away, or choose another --module-root"));
            }
        }
    }
    problems
}
