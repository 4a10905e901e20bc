//! The files that an image build needs from this machine. Settings and recipes are copied, and
//! caches are mounted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stackup_core::host::{Origin, Rocm};
use stackup_core::plan::Plan;
use stackup_core::resolved::Fetch;
use stackup_core::{Problem, join};
use stackup_sys::{files, http};

use crate::config::assets::recipe_files;
use crate::config::layers::Config;
use crate::config::paths::check_characters;
use crate::config::settings::Settings;
use crate::error::Result;
use crate::modulefiles::dirs::is_system_dir;
use crate::ops::container::options::{ImageOptions, Mount};
use crate::ops::container::validate::{check_mountable, public_file};
use crate::site::root::Site;

/// The directory of the image that [`ContextFiles::files`] are copied to.
const SETTINGS: &str = "/etc/stackup";
pub const MOUNTS: &str = "/mnt/stackup";

#[derive(Debug, Clone, Default)]
pub struct ContextFiles {
    /// The contents of the files, by their path relative to [`SETTINGS`].
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// The flags for each `stackup install` of the build. They are not saved as settings of the
    /// image.
    pub flags: Vec<String>,
    pub mounts: Vec<Mount>,
    recipe_dirs: Vec<String>,
}

impl ContextFiles {
    pub fn flag(&mut self, name: &str, value: impl ToString) {
        self.flags.extend([format!("--{name}"), value.to_string()]);
    }

    /// Adds a mount, and returns its path in the container. Without a `kind`, that is the same path
    /// as on the host.
    fn mount(&mut self, source: &Path, kind: Option<&str>) -> Result<String> {
        check_mountable(source)?;
        if kind.is_some() && !source.is_dir() {
            let message =
                format!("{} is not a directory, so it cannot be mounted", source.display());
            return Err(Problem::new(message, "check the path").into());
        }
        let name = format!("{}-{}", kind.unwrap_or("source"), self.mounts.len() + 1);
        let target = match kind {
            Some(_) => format!("{MOUNTS}/{name}"),
            None => check_characters("the path", source)
                .map_or(Ok(source.display().to_string()), Err)?,
        };
        if self.mounts.iter().all(|mount| mount.target != target) {
            let file = if source.is_dir() { None } else { source.file_name() };
            self.mounts.push(Mount {
                name: format!("stackup-{name}"),
                source: source.to_owned(),
                target: target.clone(),
                file: file.map(|name| name.to_string_lossy().into_owned()),
            });
        }
        Ok(target)
    }

    /// Adds a flag whose value is a URL or a local directory. A directory is also mounted.
    fn location_flag(&mut self, flag: &str, location: &str) -> Result<()> {
        let value = match http::local_path(&http::base_url(location)) {
            Some(dir) => self.mount(&dir, Some(flag))?,
            None => location.to_owned(),
        };
        self.flag(flag, value);
        Ok(())
    }

    fn key_flag(&mut self, flag: &str, file: &Path) -> Result<()> {
        let name = format!("keys/{}.pub", self.files.len() + 1);
        self.files.insert(name.clone().into(), public_file(file)?);
        self.flag(flag, format!("{SETTINGS}/{name}"));
        Ok(())
    }

    /// Adds the flags that select `rocm`. `is_in_base` means that the base's OS packages provide
    /// it.
    pub fn rocm(&mut self, rocm: &Rocm, is_in_base: bool, options: &ImageOptions) -> Result<()> {
        match rocm.origin {
            Origin::Distro => self.flag("rocm", "distro"),
            Origin::Amd => {
                self.flag("rocm", &rocm.version);
                if let Some(repo) = &rocm.repo {
                    self.location_flag("rocm-repo", repo)?;
                }
                if let Some(key) = &rocm.key {
                    self.key_flag("rocm-key", key)?;
                }
            }
            Origin::External if is_in_base => self.flag("rocm-path", rocm.prefix.display()),
            Origin::External if options.is_trial && !is_system_dir(&rocm.prefix) => {
                let path = self.mount(&rocm.prefix, None)?;
                self.flag("rocm-path", path);
            }
            Origin::External => {
                return Err(Problem::new(
                    format!(
                        "the ROCm at {} exists only on this machine, not in the container",
                        rocm.prefix.display()
                    ),
                    "choose one to install there, with --rocm VERSION or --rocm distro",
                )
                .into());
            }
        }
        self.flag("gfx", rocm.target_names().join(","));
        Ok(())
    }

    /// Mounts local sources at the paths that their recipes name.
    pub fn local_sources(&mut self, plan: &Plan<'_>) -> Result<()> {
        for source in plan.packages().flat_map(|(_, package)| &package.instructions.sources) {
            let locations = match &source.fetch {
                Fetch::Url { urls, .. } => &urls[..],
                Fetch::Git { url, .. } => std::slice::from_ref(url),
                Fetch::Wheels(wheels) => &wheels.pages,
                _ => &[],
            };
            let paths =
                locations.iter().filter_map(|location| http::local_path(&http::base_url(location)));
            // A missing path is not an error, because a mirror may have that source.
            for path in paths.filter(|path| path.is_absolute() && path.exists()) {
                self.mount(&path, None)?;
            }
        }
        Ok(())
    }

    /// Copies only the YAML files of a recipe directory and the files that they name.
    pub fn recipes(&mut self, dir: &Path) -> Result<()> {
        let to = format!("recipes/{}", self.recipe_dirs.len() + 1);
        let relative_paths = recipe_files(dir)?;
        if !relative_paths.is_empty() {
            self.recipe_dirs.push(format!("{SETTINGS}/{to}"));
        }
        for relative in relative_paths {
            self.files.insert(Path::new(&to).join(&relative), public_file(&dir.join(relative))?);
        }
        Ok(())
    }

    /// Adds a recipe that stackup generated.
    pub fn recipe(&mut self, name: &str, text: String) {
        self.recipe_dirs.push(format!("{SETTINGS}/recipes/image"));
        self.files.insert(format!("recipes/image/{name}.yaml").into(), text.into_bytes());
    }

    /// Adds the image's configuration. `planned` holds the settings of the plan, and `config` holds
    /// the paths that planning omits.
    pub fn settings(
        &mut self,
        planned: &Settings,
        config: &Config,
        site: &Site,
        options: &ImageOptions,
    ) -> Result<()> {
        for (flag, locations) in [("mirror", &planned.mirror), ("cache", &planned.cache)] {
            locations
                .iter()
                .flatten()
                .try_for_each(|location| self.location_flag(flag, location.expose()))?;
        }
        if let Some(dir) = &planned.use_cached_apps {
            self.location_flag("use-cached-apps", &dir.to_string_lossy())?;
        }
        planned.trust_key.iter().flatten().try_for_each(|key| self.key_flag("trust-key", key))?;
        if let Some(jobs) = planned.jobs {
            self.flag("jobs", jobs.0);
        }
        if let Some(memory) = planned.memory {
            self.flag("memory", memory);
        }
        let switches = [
            ("--offline", planned.offline),
            ("--skip-checks", planned.skip_checks),
            ("--system-links", planned.system_links),
        ];
        let enabled = switches.into_iter().filter(|(_, is_on)| *is_on == Some(true));
        self.flags.extend(enabled.map(|(flag, _)| flag.to_owned()));

        // An image uses the default directories, unless the command line names others.
        let dirs = if options.is_trial { config.settings() } else { config.flags() };
        let path = |what, path: &Option<PathBuf>| match path
            .as_ref()
            .and_then(|path| check_characters(what, path))
        {
            Some(problem) => Err(problem),
            None => Ok(json!(path)),
        };
        let toolchain = planned.toolchain.as_ref().zip(planned.chosen_toolchain());
        let entries = [
            ("prefix", json!(options.prefix)),
            ("recipes", json!(Some(&self.recipe_dirs).filter(|dirs| !dirs.is_empty()))),
            ("rocm_install_path", path("the ROCm install path", &dirs.rocm_install_path)?),
            ("module_root", path("the module root", &dirs.module_root)?),
            ("module_layout", json!(planned.module_layout.or(dirs.module_layout))),
            ("tcl_modules", json!(planned.tcl_modules)),
            ("sources", json!(planned.sources)),
            ("compiler", json!(planned.compiler)),
            (
                "toolchains",
                json!(toolchain.map(|(name, toolchain)| json!({name.as_str(): toolchain}))),
            ),
            ("python_version", json!(planned.python_version)),
            ("cpu_target", json!(planned.cpu_target)),
            ("allow_unsupported", json!(planned.allow_unsupported)),
            ("pad", json!(planned.pad.map(|pad| pad.0))),
        ];
        let lines = entries.iter().filter(|(_, value)| *value != Value::Null);
        let config = join(lines.map(|(key, value)| format!("{key}: {value}\n")), "");
        self.files.insert("config.yaml".into(), config.into_bytes());

        let templates = site.state("templates");
        for name in files::list(&templates)?.into_iter().filter(|name| name.ends_with(".tera")) {
            self.files
                .insert(Path::new("templates").join(&name), public_file(&templates.join(name))?);
        }
        Ok(())
    }
}

/// Returns the names of the settings that are set but not passed to the image, because they are
/// specific to this machine or may contain a secret.
pub fn left_out(settings: &Settings) -> Vec<&'static str> {
    let all = [
        ("push", settings.push == Some(true)),
        ("sign_key", settings.sign_key.is_some()),
        ("build_env", settings.build_env.is_some()),
        ("pass_env", settings.pass_env.is_some()),
        ("compiler_cache", settings.compiler_cache == Some(true)),
        ("upstream", settings.upstream.is_some()),
        ("group", settings.group.is_some()),
        ("mode", settings.mode.is_some()),
        ("spider_cache", settings.spider_cache.is_some()),
    ];
    all.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect()
}
