//! The settings, and how one layer of them is read. `docs/configuration.md` describes each one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stackup_core::external::External;
use stackup_core::host::Sources;
use stackup_core::names::{Bytes, Identifier, Name};
use stackup_core::site::Layout;
use stackup_core::toolchain::{Toolchain, Toolchains};
use stackup_core::{Problem, Spec, Version, yaml};
use stackup_sys::sharing::Sharing;
use stackup_sys::{Location, files, machine};

use crate::config::declaration::{ModuleChoices, SpecEntry};
use crate::config::document::read_document;
use crate::config::values::{Jobs, Limits, Mode, OsPolicy, Padding, Targets};

macro_rules! settings {
    ($($(#[$attribute:meta])* $name:ident: $kind:ty,)+) => {
        /// One layer of settings, or several merged.
        #[derive(Debug, Clone, Default, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Settings {
            pub format: Option<u32>,
            $($(#[$attribute])* pub $name: Option<$kind>,)+
        }

        impl Settings {
            const KEYS: &[&str] = &[$(stringify!($name)),+];

            pub(super) fn is_empty(&self) -> bool {
                $(self.$name.is_none())&&+
            }

            /// Removes the setting `key`.
            pub(super) fn clear(&mut self, key: &str) {
                $(if key == stringify!($name) { self.$name = None; })+
            }

            fn or(self, lower: Self) -> Self {
                Self { format: None, $($name: self.$name.or(lower.$name),)+ }
            }
        }
    };
}

settings! {
    /// The first of `rocms`.
    #[serde(skip)]
    rocm: Version,
    #[serde(rename = "rocm")]
    rocms: Vec<Version>,
    /// The first of `rocm_paths`.
    #[serde(skip)]
    rocm_path: PathBuf,
    #[serde(rename = "rocm_path")]
    rocm_paths: Vec<PathBuf>,
    rocm_install_path: PathBuf,
    rocm_repo: Location,
    rocm_key: PathBuf,
    system_links: bool,
    gfx: Targets,
    allow_unsupported: bool,
    distro: Name,
    distro_version: Version,
    compiler: Spec,
    python_version: Version,
    cpu_target: Name,
    prefix: PathBuf,
    build_dir: PathBuf,
    recipes: Vec<PathBuf>,
    externals: Vec<External>,
    stack: String,
    /// The specs of `spec_entries`.
    #[serde(skip)]
    specs: Vec<Spec>,
    #[serde(rename = "specs")]
    spec_entries: Vec<SpecEntry>,
    /// The file that has `specs` or `modules`.
    #[serde(skip)]
    specs_file: PathBuf,
    modules: ModuleChoices,
    toolchains: Toolchains,
    #[serde(skip)]
    toolchains_file: PathBuf,
    /// The one of `toolchains` that a command works on.
    toolchain: Name,
    /// The remembered settings to forget.
    unset: Vec<String>,
    locked: bool,
    sources: Sources,
    mirror: Vec<Location>,
    offline: bool,
    cache: Vec<Location>,
    push: bool,
    sign_key: PathBuf,
    trust_key: Vec<PathBuf>,
    use_cached_apps: PathBuf,
    pad: Padding,
    os_packages: OsPolicy,
    yes: bool,
    jobs: Jobs,
    memory: Bytes,
    skip_checks: bool,
    compiler_cache: bool,
    compiler_cache_dir: PathBuf,
    module_layout: Layout,
    module_root: PathBuf,
    tcl_modules: bool,
    spider_cache: PathBuf,
    upstream: PathBuf,
    group: String,
    mode: Mode,
    keep_days: u32,
    slurm_partition: Name,
    slurm_account: Name,
    slurm_time: String,
    build_env: BTreeMap<Identifier, String>,
    pass_env: Vec<Identifier>,
}

/// The settings that a site remembers and that `unset` can name.
const REMEMBERED: [&str; 12] = [
    "compiler",
    "cpu_target",
    "gfx",
    "group",
    "mode",
    "module_layout",
    "module_root",
    "python_version",
    "rocm",
    "spider_cache",
    "tcl_modules",
    "upstream",
];

/// The fields that are derived from others, and have no key or variable of their own.
const DERIVED: [&str; 5] = ["rocms", "rocm_paths", "spec_entries", "specs_file", "toolchains_file"];

pub(crate) fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

/// Makes `path` absolute. A leading `~` is expanded, and a relative path starts at `base`.
pub(super) fn anchor(path: &mut PathBuf, base: &Path) -> Result<(), Problem> {
    if path.as_os_str().is_empty() {
        return Err(Problem::new("a path is empty", "specify a directory, or omit the setting"));
    }
    let expanded = match (path.strip_prefix("~"), home()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(&path),
    };
    *path = files::absolute(&expanded)
        .map_err(|error| Problem::new(error.message, "specify an absolute path"))?;
    Ok(())
}

/// Makes a directory absolute, and checks a URL.
fn anchor_location(location: &mut Location, base: &Path) -> Result<(), Problem> {
    if location.is_url() {
        return location
            .check()
            .map_err(|error| Problem::new(error.message, error.hint.unwrap_or_default()));
    }
    let mut path = PathBuf::from(location.expose());
    anchor(&mut path, base)?;
    *location = path.as_path().into();
    Ok(())
}

/// Whether `--stack` names a file and not a stack of the catalog.
pub(super) fn is_stack_file(stack: &str) -> bool {
    stack.contains('/') || stack.ends_with(".yaml") || stack.ends_with(".yml")
}

/// Returns those of `<stem>.yaml` and `<stem>.yml` that exist.
pub(crate) fn settings_files(stem: &Path) -> Vec<PathBuf> {
    let paths = ["yaml", "yml"].map(|extension| stem.with_extension(extension));
    // A broken link counts, so that it is reported. Its target may only be unmounted.
    paths
        .into_iter()
        .filter(|path| path.is_file() || (path.is_symlink() && !path.exists()))
        .collect()
}

impl Settings {
    /// Takes the settings that this layer does not set from `lower`. `rocm` and `rocm_path` count
    /// as one setting, and the lists of recipe directories and of externals are concatenated.
    #[must_use]
    pub fn merge(mut self, mut lower: Self) -> Self {
        if self.rocm.is_some() || self.rocm_path.is_some() {
            (lower.rocm, lower.rocms, lower.rocm_path, lower.rocm_paths) = (None, None, None, None);
        }
        if let Some(unset) = &mut self.unset {
            unset.extend(lower.unset.take().unwrap_or_default());
        }
        if let Some(recipes) = &mut self.recipes {
            recipes.extend(lower.recipes.take().unwrap_or_default());
        }
        if let Some(externals) = &mut self.externals {
            let mut others = lower.externals.take().unwrap_or_default();
            others.retain(|other| !externals.iter().any(|own| own.conflicts_with(other)));
            externals.extend(others);
        }
        self.or(lower)
    }

    /// Makes paths absolute, relative to `base`.
    pub(super) fn anchored(mut self, base: &Path) -> Result<Self, Problem> {
        self.rocm = self.rocms.iter().flatten().next().cloned();
        let entries = self.spec_entries.as_ref();
        self.specs =
            entries.map(|entries| entries.iter().map(|entry| entry.spec.clone()).collect());
        if let Some(key) =
            self.unset.iter().flatten().find(|key| !REMEMBERED.contains(&key.as_str()))
        {
            return Err(Problem::unknown("remembered setting", key, REMEMBERED));
        }
        let single = [
            &mut self.sign_key,
            &mut self.spider_cache,
            &mut self.upstream,
            &mut self.use_cached_apps,
            &mut self.rocm_install_path,
            &mut self.rocm_key,
            &mut self.prefix,
            &mut self.build_dir,
            &mut self.compiler_cache_dir,
            &mut self.module_root,
        ];
        let lists = [&mut self.recipes, &mut self.trust_key, &mut self.rocm_paths]
            .into_iter()
            .flatten()
            .flatten();
        let prefixes = self.externals.iter_mut().flatten().flat_map(|entry| &mut entry.prefix);
        for path in single.into_iter().flatten().chain(lists).chain(prefixes) {
            anchor(path, base)?;
        }
        self.rocm_path = self.rocm_paths.iter().flatten().next().cloned();
        for list in [&mut self.mirror, &mut self.cache].into_iter().flatten() {
            *list = list.iter().flat_map(Location::split).collect();
            list.iter_mut().try_for_each(|location| anchor_location(location, base))?;
        }
        if let Some(repo) = &mut self.rocm_repo {
            anchor_location(repo, base)?;
            if !repo.is_url() {
                *repo = repo.expose_url().into();
            }
        }
        if let Some(stack) = self.stack.as_mut().filter(|stack| is_stack_file(stack)) {
            let mut path = PathBuf::from(&stack);
            anchor(&mut path, base)?;
            *stack = path.to_string_lossy().into_owned();
        }
        Ok(self)
    }

    /// Parses settings from text. `display_key` returns a key as the user wrote it, for messages.
    pub fn from_text(
        entries: &[(String, Vec<String>)],
        display_key: fn(&str) -> String,
    ) -> Result<Self, Problem> {
        entries.iter().try_fold(Self::default(), |settings, (key, values)| {
            let parsed = yaml::from_entry(key, values)
                .and_then(|parsed: Self| parsed.anchored(Path::new("")));
            Ok(settings.or(parsed.map_err(|problem| problem.context(display_key(key)))?))
        })
    }

    pub(crate) fn from_environment() -> Result<Self, Problem> {
        let variable: fn(&str) -> String = |key| format!("STACKUP_{}", key.to_uppercase());
        let entry = |&key: &&str| {
            let value = std::env::var(variable(key)).ok().filter(|value| !value.is_empty())?;
            let separators: &[char] = match key {
                "recipes" | "trust_key" => &[':'],
                "rocm" | "mirror" | "cache" | "pass_env" | "unset" => &[',', ' '],
                "specs" => &[' '],
                _ => &[],
            };
            let pieces = value.split(separators).filter(|piece| !piece.is_empty());
            Some((key.to_owned(), pieces.map(str::to_owned).collect()))
        };
        let keys = Self::KEYS.iter().filter(|key| !DERIVED.contains(key));
        Self::from_text(&keys.filter_map(entry).collect::<Vec<_>>(), variable)
    }

    /// Reads `<stem>.yaml` or `<stem>.yml`, if there is one.
    pub(crate) fn from_file(stem: &Path) -> Result<Self, Problem> {
        match &settings_files(stem)[..] {
            [] => Ok(Self::default()),
            [path] => Self::read(path),
            _ => Err(Problem::new(
                format!("both {0}.yaml and {0}.yml exist", stem.display()),
                "keep one of the two",
            )),
        }
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Problem> {
        let document = read_document(path)?;
        let (mut settings, nulls): (Self, _) = document.parse_with_nulls(&REMEMBERED)?;
        External::check_all(settings.externals())
            .map_err(|(entry, problem)| document.locate(problem, "externals", &entry.name))?;
        if !nulls.is_empty() {
            settings.unset.get_or_insert_default().extend(nulls);
        }
        let file = files::absolute(path).ok();
        let has_specs = settings.spec_entries.is_some() || settings.modules.is_some();
        settings.specs_file = file.clone().filter(|_| has_specs);
        settings.toolchains_file = file.filter(|_| settings.toolchains.is_some());
        settings
            .anchored(path.parent().unwrap_or(path))
            .map_err(|problem| problem.context(path.display()))
    }

    pub(crate) fn externals(&self) -> &[External] {
        self.externals.as_deref().unwrap_or_default()
    }

    /// Replaces `rocm` by the prefix of the external ROCm that has this version. If no ROCm is set,
    /// it takes the first external one.
    pub(super) fn use_external_rocm(&mut self) {
        let fits = |entry: &&External| {
            entry.name.is_rocm()
                && self.rocm.as_ref().is_none_or(|rocm| entry.version.cmp_series(rocm).is_eq())
        };
        if self.rocm_path.is_none()
            && let Some(entry) = self.externals().iter().find(fits)
        {
            (self.rocm_path, self.rocm) = (entry.prefix.clone(), None);
        }
    }

    /// Returns the toolchain that `toolchain` names.
    pub(crate) fn chosen_toolchain(&self) -> Option<&Toolchain> {
        self.toolchains.as_ref()?.get(self.toolchain.as_ref()?)
    }

    /// Returns the module layout, or the default layout if none is set.
    pub fn layout(&self) -> Layout {
        self.module_layout.unwrap_or_default()
    }

    pub fn limits(&self) -> Limits {
        Limits {
            jobs: self.jobs.map_or_else(machine::cpus, |jobs| jobs.0),
            memory: self.memory.map_or_else(machine::memory, |memory| memory.0),
        }
    }

    /// Returns the group and mode that new files get.
    pub(crate) fn sharing(&self) -> stackup_sys::Result<Sharing> {
        Sharing::new(self.group.as_deref(), self.mode.map(|mode| mode.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layer(entries: &[(&str, &str)]) -> Settings {
        let entries = entries.iter().map(|&(key, value)| (key.to_owned(), vec![value.to_owned()]));
        Settings::from_text(&entries.collect::<Vec<_>>(), str::to_owned).unwrap()
    }

    #[test]
    fn the_upper_layer_wins_even_if_its_value_is_false() {
        let lower = layer(&[("offline", "true"), ("group", "hpc")]);
        let merged = layer(&[("offline", "false")]).merge(lower);
        assert_eq!(merged.offline, Some(false));
        assert_eq!(merged.group.as_deref(), Some("hpc"));
    }

    #[test]
    fn a_rocm_version_and_a_rocm_path_override_each_other() {
        let (version, path) = (layer(&[("rocm", "6.4")]), layer(&[("rocm_path", "/rocm")]));
        let merged = version.clone().merge(path.clone());
        assert_eq!((merged.rocm, merged.rocm_path), ("6.4".parse().ok(), None));
        let merged = path.merge(version);
        assert_eq!(
            (merged.rocm, merged.rocms, merged.rocm_path),
            (None, None, Some("/rocm".into()))
        );
    }

    #[test]
    fn recipe_directories_are_concatenated_but_mirrors_are_replaced() {
        let [upper, lower] = ["/a", "/b"].map(|dir| layer(&[("recipes", dir), ("mirror", dir)]));
        let merged = upper.merge(lower);
        assert_eq!(merged.recipes.unwrap(), [Path::new("/a"), Path::new("/b")]);
        assert_eq!(merged.mirror.unwrap(), ["/a".into()]);
    }
}
