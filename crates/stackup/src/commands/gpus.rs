//! `gpus`, `inspect` and `doctor`.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use stackup_core::gfx::Gfx;
use stackup_core::{Problem, join};
use stackup_engine::error::Result;
use stackup_engine::ops::doctor::{Level, diagnose};
use stackup_engine::probe::{Gpu, Machine, in_units, parse_targets, target_for_named};

use crate::app::App;
use crate::output;

fn gpu_json(gpu: &Gpu) -> Value {
    json!({
        "gfx": gpu.gfx,
        "name": gpu.name,
        "integrated": gpu.is_integrated,
        "target_id": gpu.target_id,
        "pci_id": format!("1002:{:04x}", gpu.device.pci_id),
        "uuid": gpu.device.uuid,
    })
}

pub fn list(app: &App, as_json: bool) -> Result<()> {
    let data = app.data()?;
    let machine = Machine::detect(&data);
    let models = machine.models(&data).unwrap_or_default();
    let notes =
        Vec::from_iter(machine.notes.iter().chain(models.iter().flat_map(|model| &model.note)));
    if as_json {
        let targets = BTreeSet::from_iter(models.iter().map(|model| &model.gfx));
        let gpus = Vec::from_iter(machine.gpus.iter().map(gpu_json));
        return output::json(&json!({"gpus": gpus, "targets": targets, "notes": notes}));
    }
    if machine.gpus.is_empty() {
        output::note(
            "No AMD GPU was found. To build for another machine, name its GPUs with --gfx, as in \
             --gfx MI300X.",
        );
    } else {
        let mut rows = vec![["", "NAME", "TARGET", "KIND", "UUID"].map(str::to_owned).to_vec()];
        rows.extend(machine.gpus.iter().enumerate().map(|(number, gpu)| {
            let kind = if gpu.is_integrated { "integrated" } else { "discrete" };
            vec![
                number.to_string(),
                gpu.name.clone(),
                gpu.target_id.to_string(),
                kind.into(),
                gpu.device.uuid.clone().unwrap_or_default(),
            ]
        }));
        let mut text = output::table(&rows, "");
        let targets = join(models.iter().map(|model| model.target_name()), ",");
        if !targets.is_empty() {
            text += &format!("\nBuilds for --gfx {targets}\n");
        }
        output::data(text)?;
    }
    for note in notes {
        output::note(format!("Note: {note}."));
    }
    Ok(())
}

/// Returns the exit status 1 if some of the code cannot run on one of the devices.
pub fn inspect(app: &App, path: &Path, as_json: bool) -> Result<u8> {
    if !path.exists() {
        return Err(Problem::new(
            format!("{} does not exist", path.display()),
            "pass a library, a program, a kernel file or a directory",
        )
        .into());
    }
    let data = app.data()?;
    let devices: BTreeSet<Gfx> = match app.config.explicit_targets() {
        Some(names) => parse_targets(&names, &data)?.into_iter().map(|model| model.gfx).collect(),
        None => Machine::detect(&data).in_use().map(|gpu| gpu.target_id.clone()).collect(),
    };
    let find_target = |targets: &BTreeSet<String>, device: &Gfx| {
        target_for_named(targets, device, &data).cloned()
    };
    let files = stackup_engine::probe::inspect(path)?;
    let units = in_units(files.clone());
    let misfits = Vec::from_iter(
        devices
            .iter()
            .filter(|device| units.values().any(|targets| find_target(targets, device).is_none())),
    );
    if as_json {
        let file_json = |(file, targets): &(std::path::PathBuf, _)| {
            let fits = serde_json::Map::from_iter(
                devices
                    .iter()
                    .map(|device| (device.to_string(), json!(find_target(targets, device)))),
            );
            json!({"path": file.to_string_lossy(), "targets": targets, "fits": fits})
        };
        output::json(&json!({
            "files": Vec::from_iter(files.iter().map(file_json)),
            "targets": BTreeSet::from_iter(units.values().flatten()),
            "devices": devices,
            "misfits": misfits,
        }))?;
    } else if files.is_empty() {
        output::note(format!("{} contains no GPU code.", path.display()));
    } else {
        let mut text = String::new();
        for (unit, targets) in &units {
            let name = if path.is_dir() { unit } else { path };
            text += &format!("{}\n  has {}\n", name.display(), join(targets, " "));
            text.extend(devices.iter().map(|device| match find_target(targets, device) {
                Some(target) => format!("  fits {device} with {target}\n"),
                None => format!("  does not fit {device}\n"),
            }));
        }
        output::data(text)?;
    }
    Ok(u8::from(!misfits.is_empty()))
}

pub fn doctor(app: &App, as_json: bool) -> Result<u8> {
    let command = |arguments: &str| app.command(arguments);
    let report = diagnose(&app.store, app.settings(), app.rocm_filter()?, &command)?;
    let is_healthy = report.findings.iter().all(|finding| finding.level != Level::Problem);
    if as_json {
        let gpus = Vec::from_iter(report.machine.gpus.iter().map(gpu_json));
        output::json(&json!({
            "ok": is_healthy,
            "gpus": gpus,
            "findings": report.findings,
            "packages": report.fits,
        }))?;
        return Ok(u8::from(!is_healthy));
    }
    let mut text = String::new();
    for finding in &report.findings {
        let level = match finding.level {
            Level::Ok => console::style("ok     ").green(),
            Level::Warning => console::style("warning").yellow(),
            Level::Problem => console::style("problem").red(),
        };
        text += &format!("{level} {}: {}\n", finding.check, finding.message);
        if let Some(fix) = &finding.fix {
            text += &format!("        fix: {fix}\n");
        }
    }
    if !report.fits.is_empty() {
        let mut rows = vec![["PACKAGE", "GPU", "FITS", "HAS CODE FOR"].map(str::to_owned).to_vec()];
        rows.extend(report.fits.iter().map(|fit| {
            let (device, answer) = match &fit.device {
                Some(device) => (device.to_string(), if fit.fits { "yes" } else { "no" }),
                None => (String::new(), ""),
            };
            vec![fit.package.clone(), device, answer.into(), join(&fit.targets, " ")]
        }));
        text += &format!("\n{}", output::table(&rows, ""));
    }
    output::data(text).map(|()| u8::from(!is_healthy))
}
