//! Sends the compilations of a build through ccache.
//!
//! CMake takes a launcher. Other build systems get a wrapper script in place of each compiler. They
//! copy the compiler's path into what they install, so [`CompilerCache::finish`] puts it back.

use std::io::Write;
use std::path::{Path, PathBuf};

use fs_err as fs;
use fs_err::os::unix::fs::OpenOptionsExt;
use serde_json::json;
use stackup_core::resolved::{Action, Step};
use stackup_core::site::Build;
use stackup_core::{IdentityPart, quote};
use stackup_sys::rewrite::{self, PrefixMap};
use stackup_sys::sharing::Sharing;
use stackup_sys::{Error, Result, files};

use crate::config::paths::compiler_cache_dir;
use crate::executor::build::job::Job;
use crate::modulefiles::environment::Environment;
use crate::probe::system::find_ccache;

/// The variables and `NAME=VALUE` arguments whose first word is a C, C++ or HIP compiler.
const COMPILER_VARIABLES: [&str; 5] = ["CC", "CXX", "HIPCC", "MPICC", "MPICXX"];
/// The compilers that build systems look for on `PATH` if no variable names one.
const DEFAULT_COMPILERS: [&str; 4] = ["cc", "c++", "gcc", "g++"];
const LAUNCHER_VARIABLES: [&str; 4] = [
    "STACKUP_LAUNCHER",
    "CMAKE_C_COMPILER_LAUNCHER",
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_HIP_COMPILER_LAUNCHER",
];

pub(super) struct CompilerCache {
    ccache: PathBuf,
    /// The wrappers are kept with the cache, because their paths get into generated headers. A
    /// path in the build directory would change those in every build.
    wrapper_dir: PathBuf,
    /// The settings of ccache and of the scripts around it.
    variables: Vec<(&'static str, String)>,
    /// Maps each wrapper to its compiler.
    wrappers: PrefixMap,
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn write_script(path: &Path, content: &str) -> Result<()> {
    files::create_atomically(path, |temporary| {
        let mut file =
            fs::OpenOptions::new().write(true).create(true).mode(0o777).open(temporary)?;
        file.write_all(content.as_bytes())
    })
}

/// Links the prefix of each dependency into `dir`, and returns the list that `launch.sh` reads.
fn link_dependencies(deps: &[&Build], dir: &Path) -> Result<String> {
    fs::create_dir_all(dir)?;
    let mut pairs = Vec::new();
    for dep in deps.iter().filter(|dep| !dep.external) {
        let link = dir.join(dep.name.as_str());
        if !link.is_symlink() {
            fs::os::unix::fs::symlink(&dep.prefix, &link)?;
            pairs.push(format!("{}={}", text(&dep.prefix), text(&link)));
        }
    }
    Ok(pairs.join(" "))
}

impl Job<'_> {
    /// Returns `None` if the cache is off, or if the package is a ROCm, which is only unpacked.
    pub(super) fn compiler_cache(
        &self,
        build_dir: &Path,
        deps: &[&Build],
    ) -> Result<Option<CompilerCache>> {
        let package = self.package();
        let dir = compiler_cache_dir(&self.store.site, self.settings);
        let Some(dir) = dir.filter(|_| !package.is_scope_root()) else { return Ok(None) };
        let ccache = find_ccache(self.settings)
            .map_err(|problem| Error::new(problem.message).hint(problem.hint))?;
        self.settings.sharing()?.create(&dir)?;

        // A wrapper such as hipcc or Cray's cc takes the targets from its surroundings.
        let host_modules = deps.iter().filter_map(|dep| dep.host_modules());
        let host_modules = host_modules.chain(package.host_modules.clone());
        let context = json!([
            package.inputs.get(IdentityPart::GpuTargets.as_str()),
            Vec::from_iter(host_modules.map(|modules| modules.effect())),
        ]);
        let context = files::sha256(context.to_string());
        let scratch = build_dir.join("ccache");
        let script = |name: &str, content: &str| {
            write_script(&scratch.join(name), content).map(|()| text(&scratch.join(name)))
        };
        let launch = script("launch.sh", include_str!("launch.sh"))?;
        let restore = script("restore.sh", include_str!("restore.sh"))?;
        let identify = script("identify.sh", include_str!("identify.sh"))?;
        let mut variables = vec![
            ("CCACHE_DIR", text(&dir)),
            ("CCACHE_TEMPDIR", text(&scratch.join("tmp"))),
            ("CCACHE_COMPILERCHECK", format!("{identify} %compiler% {context}")),
            ("CCACHE_PREFIX", restore.clone()),
            ("CCACHE_PREFIX_CPP", restore),
            // These two keep the name of the build directory out of the hash.
            ("CCACHE_BASEDIR", text(build_dir)),
            ("CCACHE_NOHASHDIR", "1".to_owned()),
            ("STACKUP_CCACHE", text(&ccache)),
            ("STACKUP_DEPENDENCIES", link_dependencies(deps, &scratch.join("deps"))?),
        ];
        variables.extend(LAUNCHER_VARIABLES.map(|name| (name, launch.clone())));
        let (wrapper_dir, wrappers) = (dir.join("wrappers"), PrefixMap::default());
        Ok(Some(CompilerCache { ccache, wrapper_dir, variables, wrappers }))
    }
}

impl CompilerCache {
    /// Changes a step and its environment, so that they compile through the cache.
    pub fn apply(&mut self, step: &mut Step, env: &mut Environment) -> Result<()> {
        self.variables.iter().for_each(|(name, value)| env.set(name, value));
        let args: Vec<&mut String> = match &mut step.action {
            Action::Cmake { .. } | Action::Copy { .. } => return Ok(()),
            Action::Autotools { args, make_args, .. } => args.iter_mut().chain(make_args).collect(),
            Action::Make { args, .. } => args.iter_mut().collect(),
            Action::Meson { .. } | Action::Pip { .. } | Action::Run(_) => Vec::new(),
        };
        for arg in args {
            if let Some((name, command)) = arg.split_once('=')
                && COMPILER_VARIABLES.contains(&name)
            {
                *arg = format!("{name}={}", self.wrap_command(command)?);
            }
        }
        for name in COMPILER_VARIABLES {
            if let Some(command) = env.0.get_mut(name) {
                *command = self.wrap_command(command)?;
            }
        }
        let search_path = env.0.get("PATH").cloned().unwrap_or_default();
        for compiler in DEFAULT_COMPILERS.iter().filter_map(|name| files::which(name, &search_path))
        {
            let wrapper = self.wrapper(&compiler)?;
            env.prepend("PATH", &Vec::from_iter(wrapper.parent().map(text)));
        }
        Ok(())
    }

    /// Replaces the first word of `command` by its wrapper, if it is the absolute path of a file.
    fn wrap_command(&mut self, command: &str) -> Result<String> {
        let (program, args) = command.split_at(command.find(' ').unwrap_or(command.len()));
        let compiler = Path::new(program);
        if !compiler.is_absolute() || !compiler.is_file() || files::is_same(compiler, &self.ccache)
        {
            return Ok(command.to_owned());
        }
        Ok(text(&self.wrapper(compiler)?) + args)
    }

    /// Writes the wrapper of `compiler`, alone in its directory. Its path ends with the compiler's
    /// path, so that a binary which contains the one has room for the other.
    fn wrapper(&mut self, compiler: &Path) -> Result<PathBuf> {
        let hash = files::sha256(text(compiler));
        let wrapper = self.wrapper_dir.join(format!("{hash:.8}{}", text(compiler)));
        let script =
            format!("#!/bin/sh\nexec $STACKUP_LAUNCHER {} \"$@\"\n", quote::shell(&text(compiler)));
        if !fs::read_to_string(&wrapper).is_ok_and(|found| found == script) {
            write_script(&wrapper, &script)?;
        }
        self.wrappers.map(&wrapper, compiler);
        Ok(wrapper)
    }

    /// Makes the installed files name the real compilers.
    pub fn finish(&self, prefix: &Path) -> Result<()> {
        Sharing::apply_umask_to_tree(prefix)?;
        rewrite::in_tree(prefix, prefix, &self.wrappers, &|_| true).map(drop)
    }
}

/// Turns the cache off for a configure script. Its test programs compile faster than ccache can
/// look them up, and are rarely the same twice.
pub(super) fn bypass_cache(env: &mut Environment) {
    env.set("CCACHE_DISABLE", "1");
}
