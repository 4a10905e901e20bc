//! Reuses the results of Autoconf checks from an earlier build of the same package.
//!
//! Only the variables that the recipe lists are reused. Autoconf's own cache keeps all of them, which
//! changes the build wherever a cached check also sets a flag. The results are read from each
//! `config.log`, and reach the next build as a `CONFIG_SITE` script.

use std::path::{Path, PathBuf};

use fs_err as fs;
use serde_json::json;
use stackup_core::resolved::{Action, Step};
use stackup_core::{IdentityPart, join, matches_pattern, quote};
use stackup_sys::{Result, files};
use walkdir::WalkDir;

use crate::config::paths::compiler_cache_dir;
use crate::executor::build::commands::assignments;
use crate::executor::build::job::Job;
use crate::executor::build::steps::StepContext;
use crate::executor::build::workspace::Workspace;
use crate::modulefiles::environment::Environment;

const SITE_VARIABLE: &str = "CONFIG_SITE";
const RESULTS_HEADING: &str = "## Cache variables. ##";
const HOST_HEADERS: [&str; 2] = ["/usr/include", "/usr/local/include"];
const HOST_LIBRARIES: &str = "/etc/ld.so.cache";
/// Each compiler's variable, and the program that Autoconf prefers if it is not set.
const COMPILERS: [(&str, &str); 3] = [("CC", "gcc"), ("CXX", "g++"), ("FC", "gfortran")];

/// The cached results of one `autotools` step.
pub(super) struct ConfigureCache<'a> {
    file: PathBuf,
    patterns: &'a [String],
    build_dir: PathBuf,
    /// The paths that differ in every build.
    own_paths: [String; 3],
}

/// Describes the compilers, headers and libraries that the checks would find on this host.
fn host_state(env: &Environment, args: &[String]) -> String {
    let search_path = env.0.get("PATH").map_or("", String::as_str);
    let compilers = COMPILERS.iter().filter_map(|(name, default)| {
        let argument = args.iter().rev().find_map(|arg| arg.strip_prefix(name)?.strip_prefix('='));
        let command = argument.or(env.0.get(*name).map(String::as_str)).unwrap_or(default);
        files::which(command.split_whitespace().next()?, search_path)
    });
    let headers = HOST_HEADERS.iter().flat_map(|dir| WalkDir::new(dir).sort_by_file_name());
    let paths = compilers.chain(headers.flatten().map(|entry| entry.into_path()));
    let stamps = paths.filter_map(|path| {
        let found = path.metadata().ok().filter(|found| found.is_file())?;
        Some(format!("{} {} {:?}", path.display(), found.len(), found.modified().ok()))
    });
    let libraries = files::sha256_file(Path::new(HOST_LIBRARIES)).unwrap_or_default();
    files::sha256(join(stamps.chain([libraries]), "\n"))
}

impl Job<'_> {
    /// Returns `None` unless the compiler cache is on, and the recipe lists results to reuse.
    pub(super) fn configure_cache<'a>(
        &self,
        workspace: &Workspace<'_>,
        step: &Step,
        env: &Environment,
        context: &StepContext<'a>,
    ) -> Option<ConfigureCache<'a>> {
        let dir = compiler_cache_dir(&self.store.site, self.settings)?;
        let Action::Autotools { args, script, out_of_tree, .. } = &step.action else { return None };
        if context.configure_cache.is_empty() || env.0.contains_key(SITE_VARIABLE) {
            return None;
        }
        let own_paths = [&workspace.temp_dir, &workspace.dir, context.prefix]
            .map(|path| path.to_string_lossy().into_owned());
        // The identity's options and rendered steps change with every option. The key has the
        // unrendered steps in their place.
        let steps = format!("{:?}", self.package().recipe.build);
        let mut inputs = self.package().inputs.clone();
        inputs.remove(IdentityPart::Build.as_str());
        inputs.remove(IdentityPart::Options.as_str());
        // An argument without a value only turns a feature on or off. Any other can change what a
        // check finds.
        let key = json!([
            inputs,
            steps,
            [json!(step.dir), json!(script), json!(out_of_tree), json!(assignments(args))],
            env.0,
            context.configure_cache,
            host_state(env, args),
        ]);
        let key = own_paths.iter().fold(key.to_string(), |key, path| key.replace(path, "@"));
        let name = format!("{}-{}.sh", self.package().recipe.name, files::sha256(key));
        Some(ConfigureCache {
            file: dir.join("configure").join(name),
            patterns: context.configure_cache,
            build_dir: workspace.dir.clone(),
            own_paths,
        })
    }
}

impl ConfigureCache<'_> {
    /// Makes each configure script load the results of its directory, if there are any.
    pub fn load(&self, env: &mut Environment) -> Result<()> {
        if let Some(results) = files::if_present(fs::read(&self.file))? {
            // Another build may replace the file while this one runs.
            let copy = self.build_dir.join("config.site");
            fs::write(&copy, results)?;
            env.set(SITE_VARIABLE, copy.to_string_lossy());
            env.set("STACKUP_BUILD_DIR", fs::canonicalize(&self.build_dir)?.to_string_lossy());
        }
        Ok(())
    }

    /// Records the results of every configure script that ran in or below `dir`.
    pub fn save(&self, dir: &Path) -> Result<()> {
        let mut script = "case `pwd -P` in\n".to_owned();
        let entries = WalkDir::new(dir).sort_by_file_name().into_iter().flatten();
        for log in entries.filter(|entry| entry.file_name() == "config.log") {
            let dir = log.path().parent().and_then(|dir| dir.strip_prefix(&self.build_dir).ok());
            let Some(dir) = dir else { continue };
            let dir = join(dir.iter().map(|name| name.to_string_lossy()), "/");
            script += &format!("\"$STACKUP_BUILD_DIR\"/{})\n", quote::shell(&dir));
            for line in self.results(&String::from_utf8_lossy(&fs::read(log.path())?)) {
                script += &format!("  {line}\n");
            }
            script += "  ;;\n";
        }
        files::write_durably(&self.file, (script + "esac\n").as_bytes())
    }

    /// Returns the assignments in a `config.log` that may be reused.
    fn results<'l>(&self, log: &'l str) -> impl Iterator<Item = &'l str> {
        let section = log.rsplit_once(RESULTS_HEADING).map_or("", |(_, rest)| rest);
        section.lines().filter(|line| {
            let name = line.split_once('=').map_or("", |(name, _)| name);
            name.contains("_cv_")
                && !name.starts_with("ac_cv_env_")
                && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
                && self.patterns.iter().any(|pattern| matches_pattern(pattern, name))
                && !self.own_paths.iter().any(|path| line.contains(path))
        })
    }
}
