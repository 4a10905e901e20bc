//! `run`, `env`, `venv` and `shell`: environments without a module system.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use stackup_core::names::Name;
use stackup_core::{Problem, Spec, Version, quote};
use stackup_engine::config::build_root;
use stackup_engine::error::Result;
use stackup_engine::executor::failed_build_env;
use stackup_engine::modulefiles::{Environment, NodeGpus, Shell, names_module, select, user_dirs};
use stackup_engine::ops::create_venv;
use stackup_sys::files;

use crate::app::App;
use crate::args::parse_specs;
use crate::output;

/// Returns the ROCm that the command names, or else the loaded one if it has all of `specs`.
fn rocm_for<'a>(app: &'a App, specs: &[Spec]) -> Result<Option<&'a Version>> {
    let generation = &app.store.generation;
    let path = std::env::var_os("ROCM_PATH").unwrap_or_default();
    let loaded = generation.rocms.iter().find(|rocm| files::is_same(&rocm.prefix, path.as_ref()));
    let loaded = loaded.map(|rocm| &rocm.version);
    Ok(app.rocm()?.or(loaded.filter(|_| select(generation, specs, loaded).is_ok())))
}

/// Returns the variables that loading `specs` sets, with their new values.
fn changed_variables(app: &App, specs: &[String]) -> Result<Environment> {
    let specs = parse_specs(specs)?;
    let selected = select(&app.store.generation, &specs, rocm_for(app, &specs)?)?;
    let builds: Vec<_> = selected.iter().map(|active| &active.build).collect();
    let mut env = Environment::current();
    // The same modules are loaded into an empty environment, to find out which variables they set.
    let mut touched = Environment::default();
    let closure = app.store.site.closure(&app.store.generation, &builds)?;
    for target in [&mut env, &mut touched] {
        for build in &closure {
            target.load_build(build);
        }
        // A package can have several modules, and a spec can name one other than the first.
        for (spec, build) in specs.iter().zip(&builds) {
            let is_package = spec.name == build.name && spec.allows(&build.version);
            let named = build.interface.modules.iter().find(|module| names_module(spec, module));
            if !is_package && let Some(module) = named {
                target.load(module);
            }
        }
    }
    for rocm in closure
        .iter()
        .filter(|build| build.name.is_rocm())
        .filter_map(|build| app.store.generation.find_rocm(&build.version))
    {
        for (name, value) in Vec::from_iter(NodeGpus::detect(&app.store.site, rocm).env_vars(&env))
        {
            touched.set(name, "");
            env.set(name, value);
        }
    }
    for build in &closure {
        for (name, value) in user_dirs(build, &env) {
            touched.set(&name, "");
            env.set(&name, value);
        }
    }
    env.0.retain(|name, _| touched.0.contains_key(name));
    Ok(env)
}

/// Replaces this process with `command`. If that fails, it returns the status that a shell would.
pub fn run(app: &App, specs: &[String], command: &[OsString]) -> Result<u8> {
    let env = changed_variables(app, specs)?;
    let Some((program, args)) = command.split_first() else { return Ok(0) };
    let error = Command::new(program).args(args).envs(env.0).exec();
    output::error(
        &format!("cannot run `{}`: {error}", program.display()),
        Some("check its name; `stackup env` with the same specs shows PATH"),
    );
    Ok(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 })
}

pub fn env(app: &App, specs: &[String], shell: Option<&str>, as_json: bool) -> Result<()> {
    let shell = shell.map(str::parse).transpose()?.unwrap_or_else(Shell::detect);
    let env = changed_variables(app, specs)?;
    if as_json {
        return output::json(&json!({"env": env.0}));
    }
    output::data(
        env.0.iter().map(|(name, value)| shell.export(name, value) + "\n").collect::<String>(),
    )
}

pub fn venv(app: &App, dir: &Path, specs: &[String]) -> Result<()> {
    let specs = parse_specs(specs)?;
    let venv = create_venv(&app.store, dir, &specs, rocm_for(app, &specs)?, &mut output::warning)?;
    if !venv.protected.is_empty() {
        output::note(format!("pip will keep {}.", venv.protected.join(", ").replace("===", " ")));
    }
    let script = match Shell::detect() {
        Shell::Sh => "bin/activate",
        Shell::Csh => "bin/activate.csh",
        Shell::Fish => "bin/activate.fish",
    };
    output::note(format!(
        "To use it:\n    module load {}\n    source {}",
        venv.modules.join(" "),
        quote::shell(&dir.join(script).to_string_lossy())
    ));
    Ok(())
}

/// Replaces this process with a shell in a failed build's environment. It returns only on failure.
pub fn shell(app: &App, name: &Name) -> Result<u8> {
    let script = failed_build_env(&app.store.site, app.settings(), name)?.ok_or_else(|| {
        let root = build_root(&app.store.site, app.settings());
        let hint = "a build directory is kept only when a step or a check fails; pass the same \
                    --build-dir as the install";
        Problem::new(format!("{name} has no failed build to open in {}", root.display()), hint)
    })?;
    // The script sets `TERM=dumb` for the build, so restore the user's value after it.
    let start = r#"terminal=$TERM; . "$0"; TERM=$terminal PS1="($1 build) \w\$ " exec bash --norc"#;
    let terminal = std::env::var("TERM").unwrap_or_else(|_| "dumb".to_owned());
    Err(Command::new("/bin/sh")
        .args(["-c", start])
        .arg(script)
        .arg(name.as_str())
        .env_clear()
        .env("TERM", terminal)
        .exec()
        .into())
}
