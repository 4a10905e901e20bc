//! `test`.

use std::os::unix::process::CommandExt;
use std::path::Path;

use serde_json::json;
use stackup_core::Problem;
use stackup_engine::error::Result;
use stackup_engine::ops::slurm::srun;
use stackup_engine::ops::{CheckRun, GpuChecks, junit, node_report, run_checks};

use crate::app::App;
use crate::args::{TestArgs, parse_specs};
use crate::output;

/// Replaces this process with `srun`, which runs the same command without `--slurm` on a node.
/// It returns only if that fails.
fn test_with_slurm(app: &App) -> Result<u8> {
    let arguments = std::env::args_os().skip(1).filter(|argument| argument != "--slurm");
    let mut command = srun(app.settings())?;
    command.arg(std::env::current_exe()?).args(arguments);
    command.arg("--prefix").arg(&app.store.site.root);
    Err(command.exec().into())
}

/// Fails before the checks, which can take an hour, if their results could not be saved as `file`.
fn check_destination(file: &Path) -> std::result::Result<(), Problem> {
    let dir = file.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let cause = if file.is_dir() {
        "it is a directory".to_owned()
    } else if !dir.is_dir() {
        format!("{} is not a directory", dir.display())
    } else {
        return Ok(());
    };
    let message = format!("cannot write {}: {cause}", file.display());
    Err(Problem::new(message, "name a file in an existing directory"))
}

fn show(CheckRun { result, measurements, .. }: &CheckRun) {
    let (status, message) = result.verdict.describe();
    let lines =
        message.lines().map(str::to_owned).chain(measurements.iter().map(ToString::to_string));
    let details: String = lines.map(|line| format!("\n  | {line}")).collect();
    output::note(format!("{status:<7} {}: {}{details}", result.package, result.check));
}

pub fn run(app: &App, args: &TestArgs, as_json: bool) -> Result<u8> {
    args.junit.iter().chain(&args.report).try_for_each(|file| check_destination(file))?;
    if args.slurm {
        return test_with_slurm(app);
    }
    let specs = parse_specs(&args.specs)?;
    let gpu_checks = if args.force_gpu { GpuChecks::Always } else { GpuChecks::IfCompatible };
    let runs =
        run_checks(&app.store, app.settings(), &specs, app.rocm_filter()?, gpu_checks, &mut show)?;
    let count =
        |status: &str| runs.iter().filter(|run| run.result.verdict.describe().0 == status).count();
    let totals =
        ["passed", "failed", "skipped"].map(|status| format!("{} {status}", count(status)));
    output::note(totals.join(", ") + ".");
    let status = u8::from(count("failed") > 0);
    if as_json {
        let checks = runs.iter().map(|CheckRun { result, needs_gpu, measurements, .. }| {
            let (status, message) = result.verdict.describe();
            json!({
                "package": result.package,
                "check": result.check,
                "result": status,
                "message": message,
                "gpu": needs_gpu,
                "seconds": result.time.as_secs_f64(),
                "measurements": measurements,
            })
        });
        output::json(&json!({"checks": Vec::from_iter(checks)}))?;
    }
    if let Some(file) = &args.report {
        fs_err::write(file, node_report(&app.store, app.settings(), app.rocm_filter()?, &runs)?)?;
        output::note(format!("Wrote {}.", file.display()));
    }
    if let Some(file) = &args.junit {
        fs_err::write(file, junit(&Vec::from_iter(runs.into_iter().map(|run| run.result))))?;
    }
    Ok(status)
}
