//! `install`, and the commands that do a part of it: `plan`, `fetch`, `lock` and `mirror create`.

use std::path::{Path, PathBuf};

use stackup_core::Problem;
use stackup_engine::config::{Config, OsPolicy};
use stackup_engine::error::Result;
use stackup_engine::ops;
use stackup_engine::ops::slurm::{Submitted, install_with_slurm, run_unsaved_job};
use stackup_engine::ops::{Completion, create_mirror};
use stackup_engine::planner::{
    InstallRequest, check_later_toolchains, gather_inputs, plan_install, split_request,
};
use stackup_engine::site::{LOCK_FILE, Store};

use crate::app::App;
use crate::args::{SlurmArgs, SpecArgs, parse_specs};
use crate::commands::slurm::show_submission;
use crate::output;
use crate::ui::advice;
use crate::ui::document::PlanDocument;
use crate::ui::plan::show_plan;
use crate::ui::terminal::{Terminal, exit_status, install_options};

const TIMINGS_FILE: &str = "stackup-timings.html";

pub fn install(
    app: &App,
    specs: &SpecArgs,
    slurm: &SlurmArgs,
    timings: bool,
    source: Option<PathBuf>,
    ui: &mut Terminal,
) -> Result<u8> {
    let mut options = install_options();
    options.timings = timings.then(|| TIMINGS_FILE.into());
    let request =
        InstallRequest::new(parse_specs(&specs.specs)?, specs.force).with_working_tree(source);
    let targets = split_request(&app.config, &app.store, &request)?;
    targets.iter().try_for_each(|targets| check_later_toolchains(targets, &app.store))?;
    if slurm.detach && targets.concat().len() > 1 {
        let message =
            "the jobs for each ROCm and toolchain are submitted when the previous ones end";
        return Err(Problem::new(
            message,
            "omit --detach, or choose one with --rocm and --toolchain",
        )
        .into());
    }
    for_each_target(app, &request, (ui, |ui| ui.document.print()), |ui, config, store, request| {
        match &slurm.job {
            Some(part) => {
                let job = (part.as_str(), slurm.job_since.unwrap_or_default());
                run_unsaved_job(config, store, request, job, &options, ui).map(exit_status)
            }
            None if slurm.slurm => {
                match install_with_slurm(config, store, request, &options, ui)? {
                    Submitted::Jobs(submission) => show_submission(
                        &submission,
                        &app.invocation(),
                        slurm.detach,
                        ui.prints_json(),
                    ),
                    Submitted::NoJobs(completion) => Ok(exit_status(completion)),
                }
            }
            None => ops::install(config, store, request, &options, ui).map(exit_status),
        }
    })
}

pub fn plan(app: &App, specs: &SpecArgs, as_json: bool, as_dot: bool) -> Result<u8> {
    let request = InstallRequest::new(parse_specs(&specs.specs)?, specs.force);
    let document = (&mut PlanDocument::default(), PlanDocument::print as fn(&mut _) -> _);
    for_each_target(app, &request, document, |document, config, store, request| {
        let mut config = config.clone();
        let mut store = store.clone();
        let inputs = gather_inputs(&mut config, &mut store, request).map_err(|error| {
            advice::without_distro_rocm(error, &config, &store, request.specs())
        })?;
        let plan = plan_install(&inputs, &store, config.settings())
            .map_err(|error| advice::for_targets(error, &store.generation, &inputs))?;
        show_plan(&plan, &store.generation, config.settings(), as_json.then_some(document), as_dot)
            .map(|()| 0)
    })
}

pub fn fetch(app: &App, specs: &SpecArgs, ui: &mut Terminal) -> Result<u8> {
    for_each_plan(app, &specs.specs, specs.force, |config, store, request| {
        let completion = ops::fetch(config, store, request, ui)?;
        if completion == Completion::Complete {
            let cache = store.site.state("downloads");
            output::note(format!(
                "All sources are in {}; the same install now works with --offline.",
                cache.display()
            ));
        }
        Ok(exit_status(completion))
    })
}

pub fn lock(app: &App, specs: &[String], ui: &mut Terminal) -> Result<u8> {
    for_each_plan(app, specs, false, |config, store, request| {
        let report = ops::lock(config, store, request.specs(), ui)?;
        let verb = if report.is_changed { "now has" } else { "already had" };
        output::note(format!(
            "{LOCK_FILE} {verb} these {}.",
            output::count(report.packages, "package")
        ));
        Ok(0)
    })
}

pub fn mirror(app: &App, dir: &Path, specs: &[String], ui: &mut Terminal) -> Result<u8> {
    let dir = stackup_sys::files::absolute(dir)?;
    for_each_plan(app, specs, false, |config, store, request| {
        let completion = create_mirror(config, store, &dir, request.specs(), ui)?;
        if completion == Completion::Complete {
            let has_os_packages = config.settings().os_packages == Some(OsPolicy::Private);
            let limit =
                if has_os_packages { "" } else { " The mirror does not contain OS packages." };
            output::note(format!(
                "The same request now installs with --offline --mirror {}.{limit}",
                dir.display()
            ));
        }
        Ok(exit_status(completion))
    })
}

/// Runs `command` once for each ROCm and toolchain that the settings list, and returns the highest
/// exit status. `state` is passed to it, and to `after_rocm` when a ROCm's toolchains are done.
fn for_each_target<S>(
    app: &App,
    request: &InstallRequest,
    (state, after_rocm): (&mut S, fn(&mut S) -> Result<()>),
    mut command: impl FnMut(&mut S, &Config, &Store, &InstallRequest) -> Result<u8>,
) -> Result<u8> {
    let (mut worst, mut is_first) = (0, true);
    for targets in split_request(&app.config, &app.store, request)? {
        for mut target in targets {
            let mut store = app.store.clone();
            if !std::mem::take(&mut is_first) {
                stackup_sys::process::stop_if_interrupted()?;
                // The previous run may have committed a new generation.
                target.config.reload(&mut store)?;
            }
            worst = worst.max(command(state, &target.config, &store, &target.request)?);
        }
        after_rocm(state)?;
    }
    Ok(worst)
}

/// Like [`for_each_target`], for a command that prints no plan as JSON.
fn for_each_plan(
    app: &App,
    specs: &[String],
    force: bool,
    mut command: impl FnMut(&Config, &Store, &InstallRequest) -> Result<u8>,
) -> Result<u8> {
    let request = InstallRequest::new(parse_specs(specs)?, force);
    for_each_target(app, &request, (&mut (), |()| Ok(())), |(), config, store, request| {
        command(config, store, request)
    })
}
