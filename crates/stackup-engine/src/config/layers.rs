//! The layers of settings, and their precedence.

use std::path::{Path, PathBuf};

use stackup_core::host::{Origin, Rocm};
use stackup_core::names::Name;
use stackup_core::site::Generation;
use stackup_core::toolchain::Toolchains;
use stackup_core::{Problem, Spec, Version};
use stackup_sys::{Location, files};

use crate::config::project_file::{PROJECT, is_trusted};
use crate::config::rocm::{named_rocm, take_version};
use crate::config::settings::{Settings, home, settings_files};
use crate::config::values::{Mode, OsPolicy, Targets};
use crate::error::Result;
use crate::site::root::Site;
use crate::site::store::Store;

/// The settings of one command, and the layer that each of them came from.
///
/// The fields from `command` to `defaults` are the layers, in order of precedence.
#[derive(Debug, Clone, Default)]
pub struct Config {
    /// The flags alone. They are also part of `command`.
    flags: Settings,
    /// The flags, the `STACKUP_*` variables and `./stackup.yaml`.
    command: Settings,
    /// The settings of the requested stack, and the site's configuration file.
    site: Settings,
    /// What the site's current generation was installed with.
    remembered: Settings,
    /// The user's and the system's configuration files.
    defaults: Settings,
    /// All layers, merged.
    pub(crate) merged: Settings,
    /// The site roots that were searched, if no prefix was set.
    searched: Vec<PathBuf>,
    /// Every ROCm that `./stackup.yaml` or a flag lists, even if `use_rocm` chose another.
    listed_rocms: Vec<Version>,
    /// How many ROCms `./stackup.yaml` lists, by version or by path.
    declared_rocms: usize,
    /// The value of `--like`: the ROCm whose requests are repeated, and which stays the default.
    like: Option<Version>,
}

/// Returns `./stackup.yaml` if neither the user nor root owns it. Such a file can name a site whose
/// templates and modules would run as code in the user's shell.
pub fn untrusted_project_file() -> Option<PathBuf> {
    settings_files(&Path::new(".").join(PROJECT)).into_iter().find(|file| !is_trusted(file))
}

/// Returns the site root to use if no prefix is set, and the roots that were searched.
fn default_root() -> Result<(PathBuf, Vec<PathBuf>)> {
    let personal = home().map(|home| home.join("stackup"));
    let shared = PathBuf::from("/opt");
    let searched: Vec<PathBuf> = personal.iter().chain([&shared]).cloned().collect();
    let existing = searched.iter().find(|root| Site::new(root).exists()).cloned();
    let root = existing.or(files::can_write(&shared).then_some(shared)).or(personal);
    let root = root.ok_or_else(|| {
        Problem::new("/opt is not writable and HOME is not set", "choose a site with --prefix")
    })?;
    Ok((root, searched))
}

/// The variable in which `module init` names its site. Unlike `STACKUP_PREFIX`, it does not override
/// `./stackup.yaml`, whose packages would otherwise be installed into the wrong site.
pub(crate) const DEFAULT_PREFIX: &str = "STACKUP_DEFAULT_PREFIX";

/// Reads the shell's site, the user's configuration file and the system's.
fn read_defaults() -> Result<Settings> {
    let config_home =
        std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let user = match config_home.or_else(|| Some(home()?.join(".config"))) {
        Some(dir) => Settings::from_file(&dir.join("stackup/config"))?,
        None => Settings::default(),
    };
    let prefix =
        std::env::var_os(DEFAULT_PREFIX).map(PathBuf::from).filter(|dir| dir.is_absolute());
    let shell = Settings { prefix, ..Settings::default() };
    Ok(shell.merge(user).merge(Settings::from_file(Path::new("/etc/stackup/config"))?))
}

/// Returns the settings that a generation passes on to later commands.
pub(crate) fn remembered_settings(generation: &Generation) -> Settings {
    let sticky = &generation.customs;
    let last_rocm = generation.rocm.as_ref().and_then(|last| generation.find_rocm(last));
    let toolchains = generation.toolchains();
    let definitions = toolchains.iter().map(|found| (found.name.clone(), found.definition.clone()));
    Settings {
        compiler: generation.remembered("compiler").and_then(|text| text.parse().ok()),
        python_version: generation.remembered("python_version").and_then(|text| text.parse().ok()),
        cpu_target: generation.remembered("cpu_target").and_then(|text| text.parse().ok()),
        toolchains: (!toolchains.is_empty()).then(|| definitions.collect()),
        rocm: generation.rocm.clone(),
        gfx: last_rocm.map(|rocm| Targets(rocm.target_names())),
        module_layout: (generation.number > 0).then_some(generation.layout),
        module_root: generation.module_root.clone(),
        group: sticky.group.clone(),
        mode: sticky.mode.map(Mode),
        tcl_modules: sticky.tcl_modules.then_some(true),
        spider_cache: sticky.spider_cache.clone(),
        upstream: sticky.upstream.clone(),
        ..Settings::default()
    }
}

impl Config {
    /// Reads every layer of settings, and opens the site that they choose.
    pub fn load(flags: Settings) -> Result<(Self, Store)> {
        Self::load_with(flags, Settings::from_file(&Path::new(".").join(PROJECT))?, Store::open)
    }

    /// Like [`load`](Self::load), but reads `file` in place of `./stackup.yaml`.
    pub fn load_file(flags: Settings, file: &Path) -> Result<(Self, Store)> {
        Self::load_with(flags, Settings::read(file)?, Store::open)
    }

    /// Like [`load`](Self::load), but does not read `./stackup.yaml`.
    pub fn load_without_project(flags: Settings) -> Result<(Self, Store)> {
        Self::load_with(flags, Settings::default(), Store::open)
    }

    /// Like [`load`](Self::load), but skips corrupt generations. It is for `doctor` and `rollback`.
    pub fn load_damaged(flags: Settings) -> Result<(Self, Store)> {
        Self::load_with(
            flags,
            Settings::from_file(&Path::new(".").join(PROJECT))?,
            Store::open_damaged,
        )
    }

    fn load_with(
        flags: Settings,
        declared: Settings,
        open: fn(&Path) -> stackup_sys::Result<Store>,
    ) -> Result<(Self, Store)> {
        let command = flags.clone().merge(Settings::from_environment()?).merge(declared.clone());
        let listed_rocms = [&declared, &command]
            .into_iter()
            .flat_map(|layer| layer.rocms.clone())
            .flatten()
            .collect();
        let declared_rocms =
            declared.rocms.iter().flatten().count() + declared.rocm_paths.iter().flatten().count();
        let defaults = read_defaults()?;
        let (root, searched) = match command.prefix.as_ref().or(defaults.prefix.as_ref()) {
            Some(root) => (root.clone(), Vec::new()),
            None => default_root()?,
        };
        let site = Settings::from_file(&Site::new(&root).state("config"))?;
        let mut store = open(&root)?;
        let mut config = Self {
            flags,
            command,
            site,
            defaults,
            searched,
            listed_rocms,
            declared_rocms,
            ..Self::default()
        };
        config.attach(&mut store);
        let (root, generation) = (store.site.root.display(), store.generation.number);
        tracing::debug!(%root, generation, "opened the site");
        Ok((config, store))
    }

    pub fn settings(&self) -> &Settings {
        &self.merged
    }

    pub(crate) fn flags(&self) -> &Settings {
        &self.flags
    }

    /// Returns what the user or the site's administrator set, without remembered or default values.
    pub(crate) fn explicit(&self) -> Settings {
        self.command.clone().merge(self.site.clone())
    }

    /// Returns the site roots that were searched. It is empty if a prefix was set.
    pub fn searched_roots(&self) -> &[PathBuf] {
        &self.searched
    }

    pub(crate) fn listed_rocms(&self) -> &[Version] {
        &self.listed_rocms
    }

    pub fn has_rocm_flag(&self) -> bool {
        self.flags.rocm.is_some() || self.flags.rocm_path.is_some()
    }

    /// Whether the file declares more than one ROCm.
    pub fn lists_several_rocms(&self) -> bool {
        self.declared_rocms > 1
    }

    pub(crate) fn like(&self) -> Option<&Version> {
        self.like.as_ref()
    }

    /// Returns the GPU targets that a flag, a variable or `./stackup.yaml` names.
    pub fn explicit_targets(&self) -> Option<Vec<String>> {
        self.command.gfx.clone().map(|targets| targets.0)
    }

    /// Returns the installed ROCm that a flag, a variable or `./stackup.yaml` names.
    pub fn named_rocm<'g>(&self, generation: &'g Generation) -> Result<Option<&'g Rocm>> {
        Ok(named_rocm(&self.command, generation)?)
    }

    /// Returns the version of [`named_rocm`](Self::named_rocm).
    pub fn named_rocm_version<'g>(
        &self,
        generation: &'g Generation,
    ) -> Result<Option<&'g Version>> {
        Ok(self.named_rocm(generation)?.map(|rocm| &rocm.version))
    }

    /// Whether a command without a spec installs what `./stackup.yaml` declares.
    pub(crate) fn is_declared(&self) -> bool {
        self.command.specs.is_some() && self.flags.stack.is_none()
    }

    /// Whether a later command will find `site` without `--prefix`.
    pub fn is_default_site(&self, site: &Site) -> bool {
        self.command.prefix.is_none()
            || (self.defaults.prefix.is_none()
                && default_root().is_ok_and(|(root, _)| files::is_same(&root, &site.root)))
    }

    fn merge_layers(&mut self) {
        let explicit = self.explicit();
        let mut remembered = self.remembered.clone();
        explicit.unset.iter().flatten().for_each(|key| remembered.clear(key));
        // A module root belongs to the layout that it was chosen for.
        if explicit.module_layout.is_some_and(|layout| layout != remembered.layout()) {
            remembered.module_root = None;
        }
        self.merged = explicit.merge(remembered).merge(self.defaults.clone());
        self.merged.use_external_rocm();
    }

    /// Takes the remembered settings from `store`, and sets the store's upstream site.
    pub(crate) fn attach(&mut self, store: &mut Store) {
        self.remembered = remembered_settings(&store.generation);
        self.merge_layers();
        store.site.upstream = self.merged.upstream.clone();
    }

    /// Reads the current generation again, because another process may have committed one.
    pub fn reload(&mut self, store: &mut Store) -> Result<()> {
        store.generation = store.site.generation()?;
        self.attach(store);
        Ok(())
    }

    /// Continues as if `--rocm version` had been passed.
    pub fn use_rocm(&mut self, version: Version) {
        self.flags.rocm = Some(version.clone());
        self.command.rocm = Some(version);
        self.command.rocms = None;
        (self.command.rocm_path, self.command.rocm_paths) = (None, None);
        self.merge_layers();
    }

    /// Continues as if `--rocm-path path` had been passed.
    pub(crate) fn use_rocm_path(&mut self, path: PathBuf) {
        (self.command.rocm, self.command.rocms, self.command.rocm_paths) = (None, None, None);
        self.command.rocm_path = Some(path);
        self.merge_layers();
    }

    /// Continues as if `--toolchain name` had been passed.
    pub(crate) fn use_toolchain(&mut self, name: Name) {
        self.command.toolchain = Some(name);
        self.merge_layers();
    }

    /// Continues as if `./stackup.yaml` declared `toolchains`, and `only` had been passed as `--toolchain`.
    pub(crate) fn use_toolchains(&mut self, toolchains: Toolchains, only: Option<Name>) {
        (self.command.toolchains, self.command.toolchain) = (Some(toolchains), only);
        self.merge_layers();
    }

    /// Returns the stack that a command with these specs installs. A stack in a configuration file is
    /// used only if no spec is named, and `--stack` adds to the specs.
    pub(crate) fn stack_for(&self, named: &[Spec]) -> Option<String> {
        let settings = self.settings();
        if !named.is_empty() || self.like.is_some() {
            return self.flags.stack.clone();
        }
        settings.stack.clone().or_else(|| settings.specs.is_none().then(|| "default".to_owned()))
    }

    /// Reads `rocm@V` among `specs` as `--rocm V`.
    pub(crate) fn take_rocm_version(&mut self, specs: &mut [Spec]) -> Result<()> {
        for spec in specs.iter_mut().filter(|spec| spec.name.is_rocm()) {
            let Some(version) = take_version(spec)? else { continue };
            if self.flags.rocm.as_ref().is_some_and(|flag| *flag != version)
                || self.flags.rocm_path.is_some()
            {
                return Err(Problem::new(
                    format!("rocm@{version} conflicts with another ROCm in this command"),
                    "name only one ROCm in each command",
                )
                .into());
            }
            self.use_rocm(version);
        }
        Ok(())
    }

    /// Repeats the requests of the installed ROCm `version` for the ROCm that this command names.
    pub fn copy_requests_from(&mut self, version: &Version, generation: &Generation) -> Result<()> {
        let named = Settings { rocm: Some(version.clone()), ..Settings::default() };
        let source = named_rocm(&named, generation)?;
        if self.command.rocm.is_none() && self.command.rocm_path.is_none() {
            let hint = format!("add it, as in --rocm 7.2 --like {version}");
            return Err(Problem::new("--like needs the ROCm to build for", hint).into());
        }
        self.like = source.map(|rocm| rocm.version.clone());
        self.set_default_targets(source.map(|rocm| rocm.target_names()));
        Ok(())
    }

    /// Uses `targets` unless the user or the site's administrator has set GPU targets.
    pub(crate) fn set_default_targets(&mut self, targets: Option<Vec<String>>) {
        self.command.gfx = self.explicit().gfx.or(targets.map(Targets));
        self.merge_layers();
    }

    /// Continues as if `--os-packages private` had been passed.
    pub(crate) fn use_private_os_packages(&mut self) {
        self.command.os_packages = Some(OsPolicy::Private);
        self.merge_layers();
    }

    /// Continues as if `flags` had been passed too.
    pub(crate) fn add_flags(&mut self, flags: Settings) {
        self.command = flags.merge(self.command.clone());
        self.merge_layers();
    }

    /// Adds a stack's settings, which take precedence over the site's configuration file.
    pub(crate) fn add_stack_settings(&mut self, settings: Settings) {
        self.site = settings.merge(self.site.clone());
        self.merge_layers();
    }

    /// Applies `unset` to every layer that comes from a flag, a variable or a file.
    fn unset(&mut self, unset: impl Fn(&mut Settings)) {
        [&mut self.command, &mut self.site, &mut self.defaults].into_iter().for_each(unset);
        self.merge_layers();
    }

    /// Removes the settings that would make a rebuild move ROCm or install other packages.
    pub(crate) fn restrict_to_rebuild(&mut self) {
        let unset = |layer: &mut Settings| {
            layer.rocm_install_path = None;
            layer.stack = None;
            (layer.toolchains, layer.spec_entries) = (None, None);
            layer.locked = None;
        };
        unset(&mut self.flags);
        self.unset(unset);
    }

    /// Plans for a machine that has none of this one's software.
    pub(crate) fn ignore_externals(&mut self) {
        self.unset(|layer| layer.externals = None);
    }

    /// Plans as if there were no binary caches.
    pub(crate) fn ignore_caches(&mut self) {
        self.unset(|layer| (layer.cache, layer.push, layer.use_cached_apps) = (None, None, None));
    }

    /// Returns the same settings for the site at `root`.
    pub(crate) fn with_site(&self, root: &Path) -> Result<(Self, Store)> {
        let site = Site::new(root);
        let mut config = self.clone();
        let mut store = Store { generation: site.generation()?, site };
        config.command.prefix = Some(root.to_owned());
        // A new site has no generation yet that could remember these.
        let Settings { group, mode, upstream, .. } = self.remembered.clone();
        config.defaults =
            Settings { group, mode, upstream, ..Settings::default() }.merge(config.defaults);
        config.attach(&mut store);
        Ok((config, store))
    }

    /// Returns settings and an empty store at `root` that plan the same packages as `original`
    /// would. Downloads try `mirrors` first.
    pub(crate) fn with_empty_store(
        &self,
        original: &Store,
        root: &Path,
        mirrors: &[Location],
    ) -> (Self, Store) {
        let relocate = |rocm: &Rocm| match rocm.origin {
            Origin::External => rocm.clone(),
            _ => Rocm { prefix: root.join(format!("rocm-{}", rocm.version)), ..rocm.clone() },
        };
        let chosen =
            self.merged.rocm.as_ref().and_then(|version| original.generation.find_rocm(version));
        let generation = Generation {
            rocms: original.generation.rocms.iter().map(relocate).collect(),
            rocm: chosen.map(|rocm| rocm.version.clone()),
            ..Generation::default()
        };
        let mut config = self.clone();
        let mut store = Store { site: Site::new(root), generation };
        config.command.mirror =
            Some([mirrors, self.merged.mirror.as_deref().unwrap_or_default()].concat());
        let site_recipes = Some(original.site.state("recipes")).filter(|dir| dir.is_dir());
        config.site.recipes.get_or_insert_default().extend(site_recipes);
        config.unset(|layer| (layer.rocm_install_path, layer.module_root) = (None, None));
        config.attach(&mut store);
        (config, store)
    }
}

#[cfg(test)]
mod tests {
    use stackup_core::site::Layout;

    use super::*;

    fn group(name: &str) -> Settings {
        Settings { group: Some(name.to_owned()), ..Settings::default() }
    }

    fn merged(mut config: Config) -> Settings {
        config.merge_layers();
        config.merged
    }

    #[test]
    fn each_layer_overrides_the_ones_below_it() {
        let mut config = Config { defaults: group("defaults"), ..Config::default() };
        assert_eq!(merged(config.clone()).group.unwrap(), "defaults");
        config.remembered = group("remembered");
        assert_eq!(merged(config.clone()).group.unwrap(), "remembered");
        config.site = group("site");
        assert_eq!(merged(config.clone()).group.unwrap(), "site");
        config.command = group("command");
        assert_eq!(merged(config).group.unwrap(), "command");
    }

    #[test]
    fn a_new_site_remembers_no_layout() {
        let mut generation = Generation { layout: Layout::Flat, ..Generation::default() };
        assert_eq!(remembered_settings(&generation).module_layout, None);
        generation.number = 1;
        assert_eq!(remembered_settings(&generation).module_layout, Some(Layout::Flat));
    }

    #[test]
    fn changing_the_layout_discards_the_remembered_module_root() {
        let module_root = Some(PathBuf::from("/modules"));
        let generation = Generation { number: 1, module_root, ..Generation::default() };
        let root_with = |module_layout| {
            let command = Settings { module_layout, ..Settings::default() };
            let remembered = remembered_settings(&generation);
            merged(Config { command, remembered, ..Config::default() }).module_root
        };
        assert_eq!(root_with(None), Some("/modules".into()));
        assert_eq!(root_with(Some(Layout::Hierarchy)), Some("/modules".into()));
        assert_eq!(root_with(Some(Layout::Flat)), None);
    }
}
