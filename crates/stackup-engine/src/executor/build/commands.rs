//! The shell commands behind each kind of step.

use std::path::Path;

use stackup_core::recipe::Tuning;
use stackup_core::resolved::{Action, Step};
use stackup_core::{join, quote};

use crate::events::Phase;
use crate::executor::budget::Parallelism::{self, Fixed, Pool, Serial};

const CONFIGURE: &str = "configure";
const MESON_SETUP: &str = "setup";

pub(super) const AHEAD_MAKEFILE: &str = include_str!("compile-ahead.mk");

pub(super) struct StepPaths<'a> {
    pub prefix: &'a Path,
    /// The directory to use for an out-of-tree build.
    pub scratch: &'a Path,
    /// A file that contains [`AHEAD_MAKEFILE`].
    pub ahead_makefile: &'a Path,
}

pub(super) struct Command {
    pub phase: Phase,
    pub script: String,
    pub parallelism: Parallelism,
}

/// Appends `args` to `script`, which is already shell code. Each argument is quoted.
fn with_args(script: &str, args: &[String]) -> String {
    format!("{script} {}", quote::command(args)).trim_end().to_owned()
}

/// Returns the arguments of the form `NAME=VALUE`.
pub(super) fn assignments(args: &[String]) -> Vec<String> {
    args.iter().filter(|arg| arg.contains('=')).cloned().collect()
}

/// The name, script and parallelism of one command. The only command of a step has no name.
type Stage = (&'static str, String, Parallelism);

pub(super) fn step_commands(step: &Step, paths: &StepPaths<'_>, tuning: &[Tuning]) -> Vec<Command> {
    // The functions for each kind of step receive the paths already quoted.
    let [prefix, build_dir, ahead_makefile] = [paths.prefix, paths.scratch, paths.ahead_makefile]
        .map(|path| quote::shell(&path.to_string_lossy()));
    let stages = match &step.action {
        Action::Autotools { args, script, make_args, out_of_tree } => {
            let script = script.as_deref().unwrap_or("configure");
            let build_dir = out_of_tree.then_some(&*build_dir);
            let mut stages = vec![configure(&prefix, build_dir, script, args)];
            stages.extend(automake(build_dir, make_args, tuning, &ahead_makefile));
            stages
        }
        Action::Make { args, install } => make(&prefix, args, install),
        Action::Cmake { args } => cmake(&prefix, &build_dir, args),
        Action::Meson { args } => meson(&prefix, &build_dir, args),
        Action::Pip { install, args, wheels } => {
            vec![("", pip(&prefix, install, args, wheels.as_deref()), Fixed)]
        }
        Action::Copy { from, to } => {
            vec![("", copy(&prefix, from, to.as_deref().unwrap_or_default()), Serial)]
        }
        Action::Run(script) => vec![("", script.clone(), Fixed)],
    };
    let phase = |stage: &str| match stage {
        "" => Phase::Compile(step.title.clone()),
        CONFIGURE | MESON_SETUP => Phase::Configure(format!("{}: {stage}", step.title)),
        _ => Phase::Compile(format!("{}: {stage}", step.title)),
    };
    stages
        .into_iter()
        .map(|(stage, script, parallelism)| Command { phase: phase(stage), script, parallelism })
        .collect()
}

fn configure(prefix: &str, build_dir: Option<&str>, script: &str, args: &[String]) -> Stage {
    let script = quote::shell(script);
    let configure = match build_dir {
        Some(dir) => format!("mkdir -p {dir}\ncd {dir}\n\"$OLDPWD\"/{script}"),
        None => format!("./{script}"),
    };
    // A zip file can lack the execute bits.
    let generate = format!(
        "if [ ! -e configure ] && [ -e configure.ac ]; then autoreconf --force --install; fi\n\
         if [ -f {script} ] && [ ! -x {script} ]; then chmod +x {script}; fi"
    );
    (CONFIGURE, with_args(&format!("{generate}\n{configure} --prefix={prefix}"), args), Serial)
}

/// Returns the commands that follow a configure script.
fn automake(
    build_dir: Option<&str>,
    args: &[String],
    tuning: &[Tuning],
    ahead_makefile: &str,
) -> Vec<Stage> {
    let make = build_dir.map_or("make".to_owned(), |dir| format!("make -C {dir}"));
    let mut stages = Vec::new();
    if tuning.contains(&Tuning::CompileAhead) {
        let make =
            with_args(&format!("{make} -f Makefile -f {ahead_makefile}"), &assignments(args));
        // A failure may only mean that something was built too early. The next command retries
        // it in Automake's order, and reports a real error.
        let script =
            format!("{make} ahead.sources && {make} -k ahead.fortran ahead.objects || true");
        stages.push(("compile ahead", script, Pool));
    }
    // Install rules are often not safe to run in parallel.
    let install = if tuning.contains(&Tuning::ParallelInstall) { Pool } else { Serial };
    stages.push(("make", with_args(&make, args), Pool));
    stages.push(("make install", with_args(&format!("{make} install"), args), install));
    stages
}

fn make(prefix: &str, args: &[String], install: &[String]) -> Vec<Stage> {
    let make = format!("make PREFIX={prefix} prefix={prefix}");
    let mut stages = vec![("build", with_args(&make, args), Pool)];
    if !install.is_empty() {
        let install_args = [&assignments(args), install].concat();
        stages.push(("install", with_args(&make, &install_args), Serial));
    }
    stages
}

fn cmake(prefix: &str, build_dir: &str, args: &[String]) -> Vec<Stage> {
    let configure = format!(
        "cmake -S . -B {build_dir} -DCMAKE_INSTALL_PREFIX={prefix} -DCMAKE_BUILD_TYPE=Release \
         -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_FIND_USE_PACKAGE_REGISTRY=OFF"
    );
    // With a job count, CMake would pass -j to make, which would then ignore the jobserver.
    let build = format!(
        "if [ -e {build_dir}/Makefile ]; then unset CMAKE_BUILD_PARALLEL_LEVEL; fi\n\
         cmake --build {build_dir}"
    );
    let uses_ninja = args.iter().any(|arg| arg.contains("Ninja"));
    vec![
        (CONFIGURE, with_args(&configure, args), Serial),
        ("build", build, if uses_ninja { Fixed } else { Pool }),
        ("install", format!("cmake --install {build_dir}"), Serial),
    ]
}

fn meson(prefix: &str, build_dir: &str, args: &[String]) -> Vec<Stage> {
    let setup = format!(
        "meson setup {build_dir} --prefix={prefix} --libdir=lib --buildtype=release \
         --wrap-mode=nodownload"
    );
    vec![
        (MESON_SETUP, with_args(&setup, args), Serial),
        ("compile", format!("meson compile -C {build_dir} -j \"$JOBS\""), Fixed),
        ("install", format!("meson install -C {build_dir} --no-rebuild"), Serial),
    ]
}

fn pip(prefix: &str, install: &[String], args: &[String], wheels: Option<&str>) -> String {
    let pip = format!(
        "python3 -m pip install --no-deps --ignore-installed --no-cache-dir \
         --no-warn-script-location --prefix={prefix}"
    );
    let offline = wheels.into_iter().flat_map(|dir| ["--no-index", "--find-links", dir]);
    let args: Vec<String> = offline.map(str::to_owned).chain(args.iter().cloned()).collect();
    let quoted =
        |item: &String| if item.ends_with("*.whl") { glob(item) } else { quote::shell(item) };
    format!("{} {}", with_args(&pip, &args), join(install.iter().map(quoted), " "))
}

fn copy(prefix: &str, from: &[String], to: &str) -> String {
    let to = match to.strip_prefix(prefix).unwrap_or(to).trim_start_matches('/') {
        "" => format!("{prefix}/"),
        relative => format!("{prefix}/{}", quote::shell(relative)),
    };
    let from = join(from.iter().map(|pattern| glob(pattern)), " ");
    format!("mkdir -p {to}\ncp -RP --preserve=timestamps,links -- {from} {to}")
}

/// Quotes `pattern` as one shell word in which only `*` and `?` are special.
fn glob(pattern: &str) -> String {
    let piece = |piece: &str| {
        let (text, wildcard) = piece.split_at(piece.trim_end_matches(['*', '?']).len());
        if text.is_empty() { wildcard.to_owned() } else { quote::shell(text) + wildcard }
    };
    pattern.split_inclusive(['*', '?']).map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(action: Action) -> Vec<Command> {
        let step = Step { title: "lib".into(), action, dir: None, env: Default::default() };
        let [prefix, scratch, ahead_makefile] = ["/my prefix", "/build", "/ahead"].map(Path::new);
        step_commands(&step, &StepPaths { prefix, scratch, ahead_makefile }, &[])
    }

    fn strings(items: &[&str]) -> Vec<String> {
        items.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn make_installs_serially_with_the_variables_of_the_build() {
        let commands = commands(Action::Make {
            args: strings(&["all", "CC=cc -g"]),
            install: strings(&["install"]),
        });
        let make = "make PREFIX='/my prefix' prefix='/my prefix'";
        assert_eq!(commands[0].script, format!("{make} all 'CC=cc -g'"));
        assert_eq!(commands[1].script, format!("{make} 'CC=cc -g' install"));
        assert_eq!([commands[0].parallelism, commands[1].parallelism], [Pool, Serial]);
    }

    #[test]
    fn cmake_uses_the_jobserver_unless_it_generates_for_ninja() {
        let cmake = |args| commands(Action::Cmake { args: strings(args) });
        assert_eq!(cmake(&[])[0].phase, Phase::Configure("lib: configure".into()));
        assert_eq!(cmake(&[])[1].parallelism, Pool);
        assert_eq!(cmake(&["-GNinja"])[1].parallelism, Fixed);
    }

    #[test]
    fn copy_writes_below_the_prefix() {
        assert_eq!(
            copy("/p", &strings(&["*.h"]), "/p/include"),
            "mkdir -p /p/include\ncp -RP --preserve=timestamps,links -- *.h /p/include"
        );
    }

    #[test]
    fn glob_quotes_everything_except_wildcards() {
        assert_eq!(glob("my dir/*.s?"), "'my dir/'*.s?");
        assert_eq!(glob("$(id)*"), "'$(id)'*");
        assert_eq!(glob("[a]"), "'[a]'");
    }
}
