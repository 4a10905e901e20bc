//! The top level of a recipe.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Deserialize;

use super::check::{Check, CheckEntries, CheckEntry, read_check_files, released_keys};
use super::dependency::{Dependency, OsPackage};
use super::file::{FileContents, ReadRecipeFile, RecipeFile, read_files};
use super::item::{Item, Variables};
use super::module::Module;
use super::release::Release;
use super::step::Step;
use super::tuning::TuningEntry;
use crate::host::{Origin, Rocm};
use crate::names::{Bytes, Identifier, Name};
use crate::primitives::option::{FOR_GPU, OptionDef, Options, Value};
use crate::when::When;
use crate::yaml::Document;
use crate::{Problem, Version};

/// The value of `external` that takes the prefix from the host's modules.
pub(crate) const IN_HOST_MODULES: &str = "modules";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub format: Option<u32>,
    pub name: Name,
    #[serde(default)]
    pub description: String,
    pub homepage: Option<String>,
    /// An SPDX license expression.
    pub license: Option<String>,
    /// Where to read the terms that a user must accept, if the license is not open.
    pub terms: Option<String>,
    pub category: Option<Name>,
    #[serde(default)]
    pub provides: Vec<Name>,
    #[serde(default, deserialize_with = "switch")]
    pub gpu_code: Option<When>,
    #[serde(default)]
    pub per_target: bool,
    pub memory_per_job: Option<Bytes>,
    pub cpu_seconds: Option<u32>,
    pub external: Option<String>,
    #[serde(default)]
    pub requires: Vec<Requirement>,
    pub versions: IndexMap<Version, Release>,
    /// For each version whose test level is `built`, the ROCm versions that it was built with.
    #[serde(default)]
    pub built_on: IndexMap<Version, Vec<String>>,
    #[serde(default)]
    pub options: IndexMap<Identifier, OptionDef>,
    #[serde(default)]
    pub depends: Vec<Dependency>,
    #[serde(default)]
    pub build_depends: Vec<Dependency>,
    #[serde(default)]
    pub os_packages: Vec<OsPackage>,
    /// The host's modules that its build, its module and its dependents load.
    #[serde(default)]
    pub loads: Vec<Item>,
    #[serde(default)]
    pub exports: Variables,
    #[serde(default)]
    pub env: Variables,
    #[serde(default)]
    pub patches: Vec<RecipeFile>,
    #[serde(default)]
    pub files: Vec<RecipeFile>,
    #[serde(default)]
    pub build: Vec<Step>,
    /// Steps that run after `build`, and are not part of the identity.
    #[serde(default)]
    pub post_install: Vec<Step>,
    #[serde(default)]
    pub(crate) tuning: Vec<TuningEntry>,
    /// The Autoconf cache variables that a rebuild may reuse. A final `*` matches any text.
    #[serde(default)]
    pub(crate) configure_cache: Vec<Item>,
    #[serde(default)]
    pub probes: Variables,
    #[serde(default, deserialize_with = "released_keys")]
    pub checks: Vec<Check>,
    /// The shared libraries that the link check ignores. A final `*` matches any text.
    #[serde(default)]
    pub unchecked_libraries: Vec<String>,
    /// Descriptions of what the build itself downloads.
    #[serde(default)]
    pub network: Vec<Item>,
    pub module: Option<Module>,
    pub modules: Option<Vec<Module>>,
    /// Variables that the modules set to node-local directories of the user who loads them.
    #[serde(default)]
    pub user_dirs: Variables,

    #[serde(skip)]
    pub document: Document,
    /// The entries of `checks` with all their keys.
    #[serde(skip)]
    pub(crate) check_entries: Vec<CheckEntry>,
    /// The contents of the files that `patches`, `files` and `checks` name.
    #[serde(skip)]
    pub(crate) contents: FileContents,
    /// The host programs that a condition can test while this recipe is planned or rendered.
    /// The catalog fills this in, because data files add conditions too.
    #[serde(skip)]
    pub(crate) host_programs: BTreeSet<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename = "Short", deny_unknown_fields)]
pub struct Requirement {
    pub that: When,
    pub message: Option<String>,
}

/// Reads a condition or a boolean. `false` becomes `None`.
fn switch<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<When>, D::Error> {
    let text = String::deserialize(from)?;
    let condition = match crate::yaml::parse_bool(&text) {
        Some(false) => return Ok(None),
        Some(true) => "true",
        None => &text,
    };
    condition.parse().map(Some).map_err(serde::de::Error::custom)
}

impl Recipe {
    pub fn parse(document: Document, read_file: ReadRecipeFile<'_>) -> Result<Self, Problem> {
        let (mut recipe, CheckEntries { checks }): (Self, _) = document.parse_as_both()?;
        recipe.contents = read_files(&document, &recipe.patches, &recipe.files, read_file)?;
        recipe.contents.extend(read_check_files(&document, &checks, read_file)?);
        recipe.check_entries = checks;
        if recipe.modules.is_none() {
            recipe.module.get_or_insert_default();
        }
        if recipe.per_target {
            let help = "The GPU target of this build; if unset, there is one build for each target"
                .to_owned();
            recipe.options.insert(
                FOR_GPU.parse()?,
                OptionDef { default: Value::Text(String::new()), choices: Vec::new(), help },
            );
        }
        recipe.document = document;
        Ok(recipe)
    }

    /// Whether the package's files come with ROCm, so that it has ROCm's prefix and version.
    pub fn is_part_of_rocm(&self) -> bool {
        self.external.as_deref() == Some(crate::ROCM)
    }

    /// Whether the package is installed wherever the modules in `loads` say.
    pub(crate) fn is_in_host_modules(&self) -> bool {
        self.external.as_deref() == Some(IN_HOST_MODULES)
    }

    /// Whether this is external software that does not say which options it was built with.
    pub(crate) fn has_unknown_options(&self) -> bool {
        self.external.is_some() && self.options.is_empty()
    }

    /// The only possible version of ROCm itself, or of a part of it. `None` for any other package.
    pub(crate) fn version_from_rocm<'a>(
        &'a self,
        rocm: &'a Rocm,
    ) -> Option<(&'a Version, Option<&'a Release>)> {
        if self.name.is_rocm() {
            // A version entry with distro sources applies only to the distribution's ROCm.
            let fits = |release: &&Release| {
                rocm.origin == if release.distro.is_empty() { Origin::Amd } else { Origin::Distro }
            };
            Some((&rocm.version, self.versions.get(&rocm.version).filter(fits)))
        } else if self.is_part_of_rocm() {
            Some((&rocm.version, Some(self.versions.values().next()?)))
        } else {
            None
        }
    }

    /// The value of `cpu_seconds`, or its default.
    pub fn expected_cpu_seconds(&self) -> u32 {
        self.cpu_seconds.unwrap_or(60)
    }

    pub fn category(&self) -> &str {
        self.category.as_deref().unwrap_or("misc")
    }

    /// Every dependency, and whether it is build-only.
    pub fn dependencies(&self) -> impl Iterator<Item = (&Dependency, bool)> {
        let at_run_time = self.depends.iter().map(|dependency| (dependency, false));
        at_run_time.chain(self.build_depends.iter().map(|dependency| (dependency, true)))
    }

    pub fn all_modules(&self) -> impl Iterator<Item = &Module> {
        self.module.iter().chain(self.modules.iter().flatten())
    }

    /// Parses `text` as a value of the option `name`.
    pub fn option_value(&self, name: &str, text: &str) -> Result<Value, Problem> {
        let value = match self.options.get(name) {
            Some(option) => option.parse(name, text),
            None => Err(Problem::unknown("option", name, self.options.keys())),
        };
        value.map_err(|problem| problem.context(&self.name))
    }

    pub fn default_options(&self) -> Options {
        self.options
            .iter()
            .map(|(name, option)| (name.to_string(), option.default.clone()))
            .collect()
    }
}
