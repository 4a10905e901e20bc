//! Runs the command that the arguments name.

use stackup_engine::config::find_project_file;
use stackup_engine::error::Result;
use stackup_engine::ops::sbom;
use stackup_engine::ops::sync::Upgrade;

use super::{
    cache, container, external, gpus, install, maintenance, manual, module, query, recipe,
    relocate, run, slurm, sync,
};
use crate::app::App;
use crate::args::{Cli, Command, MaintenanceCommand, MirrorCommand, ModuleCommand, parse_specs};
use crate::ui::progress::print_above_bars;
use crate::ui::terminal::Terminal;
use crate::{logging, output};

/// Runs the command, and returns its exit status.
pub fn dispatch(cli: Cli) -> Result<u8> {
    logging::init(cli.verbose)?;
    stackup_sys::process::restore_child_signal()?;
    stackup_sys::http::on_wait(print_above_bars);
    let json = cli.json;
    let verbose = cli.verbose > 0;
    // These must work whatever the configuration files contain: a shell asks for completions when
    // it starts, and a Slurm job runs with the settings that were saved at submission.
    match &cli.command {
        Command::Completions { shell } => return manual::completions(*shell).map(|()| 0),
        Command::Manual { dir } => return manual::write(dir.as_deref()).map(|()| 0),
        Command::Install { slurm: args, .. } => {
            if let Some(status) = slurm::saved_job(&cli.flags.settings()?, args, verbose)? {
                return Ok(status);
            }
        }
        _ => {}
    }
    let mut app = match &cli.command {
        Command::Doctor
        | Command::Maintenance(MaintenanceCommand::Rollback { generation: Some(_) }) => {
            App::open_damaged(cli.flags.settings()?)?
        }
        Command::Env { .. } | Command::Module(ModuleCommand::Init { .. }) => {
            App::open_for_shell(cli.flags.settings()?)?
        }
        Command::Sync { args } | Command::Upgrade { args, .. } => {
            sync::open(cli.flags.settings()?, args.file.as_deref())?
        }
        Command::Outdated if find_project_file().is_ok() => {
            sync::open(cli.flags.settings()?, None)?
        }
        _ => App::open(cli.flags.settings()?)?,
    };
    let is_named = app.settings().toolchain.is_some();
    match &cli.command {
        Command::Run { .. }
        | Command::Env { .. }
        | Command::Venv { .. }
        | Command::Export(_)
        | Command::Module(
            ModuleCommand::Show { .. }
            | ModuleCommand::Default { .. }
            | ModuleCommand::Hide { .. }
            | ModuleCommand::Deprecate { .. },
        ) => app.narrow_to_toolchain()?,
        Command::List { .. }
        | Command::Info { .. }
        | Command::Outdated
        | Command::Sbom { .. }
        | Command::Cache(_)
        | Command::Module(ModuleCommand::Ls { .. })
        | Command::Maintenance(
            MaintenanceCommand::Test(_) | MaintenanceCommand::Verify { repair: false, .. },
        ) if is_named => app.narrow_to_toolchain()?,
        // This only checks the name.
        Command::Maintenance(_) if is_named => {
            drop(app.store.seen_by(app.settings().toolchain.as_ref())?)
        }
        _ => {}
    }
    // These commands need no recipes, so they run without a missing directory. Others fail on it.
    if let Command::Maintenance(_)
    | Command::Module(_)
    | Command::Relocate { .. }
    | Command::Gpus
    | Command::Inspect { .. }
    | Command::Doctor = &cli.command
    {
        app.warn_about_missing_recipes();
    }
    if let Command::Install { specs, .. } | Command::Plan { specs, .. } | Command::Fetch(specs) =
        &cli.command
        && let Some(version) = &specs.like
    {
        app.config.copy_requests_from(&version.parse()?, &app.store.generation)?;
    }
    let ui = &mut Terminal::new(app.invocation(), json, verbose);
    match cli.command {
        Command::Install { specs, slurm, timings, source } => {
            return install::install(&app, &specs, &slurm, timings, source, ui);
        }
        Command::Init => sync::init(&app, ui)?,
        Command::Sync { args } => return sync::sync(&app, &Upgrade::Nothing, &args, ui),
        Command::Upgrade { specs, args } => return sync::upgrade(&app, &specs, &args, ui),
        Command::Outdated => sync::outdated(&app, json)?,
        Command::Fetch(specs) => return install::fetch(&app, &specs, ui),
        Command::Plan { specs, dot } => return install::plan(&app, &specs, json, dot),
        Command::Lock { specs } => return install::lock(&app, &specs, ui),
        Command::Mirror(MirrorCommand::Create { dir, specs }) => {
            return install::mirror(&app, &dir, &specs, ui);
        }
        Command::Maintenance(command) => return maintenance::run(&app, command, json, verbose),
        Command::Slurm(command) => return slurm::run(&app, command, json),
        Command::Completions { .. } | Command::Manual { .. } => {}
        Command::Container(command) => return container::run(&app, command, json),
        Command::Gpus => gpus::list(&app, json)?,
        Command::Inspect { path } => return gpus::inspect(&app, &path, json),
        Command::Doctor => return gpus::doctor(&app, json),
        Command::Cache(command) => cache::run(&app, command, json)?,
        Command::Relocate { to, dry_run } => {
            return relocate::run(&app, to.as_deref(), dry_run, json, verbose);
        }
        Command::Sbom { specs } => {
            output::json(&sbom(&app.store, &parse_specs(&specs)?, app.rocm_filter()?)?)?
        }
        Command::Export(command) => external::export(&app, &command)?,
        Command::External(command) => external::run(&app, command, json)?,
        Command::Run { specs, command } => return run::run(&app, &specs, &command),
        Command::Shell { name } => return run::shell(&app, &name.parse()?),
        Command::Recipe(command) => recipe::run(&app, command, json)?,
        Command::List { format: None } => query::list(&app, json)?,
        Command::List { format: Some(format) } => query::publish_list(&app, &format, json)?,
        Command::Info { name } => query::info(&app, &name.parse()?, json)?,
        Command::Logs { name, path } => query::logs(&app, &name.parse()?, path)?,
        Command::Env { specs, shell } => run::env(&app, &specs, shell.as_deref(), json)?,
        Command::Venv { dir, specs } => run::venv(&app, &dir, &specs)?,
        Command::Module(command) => module::run(&app, command, json)?,
    }
    Ok(0)
}
