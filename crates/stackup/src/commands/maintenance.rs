//! `uninstall`, `rollback`, `history` and `gc`.

use serde_json::json;
use stackup_core::names::Bytes;
use stackup_core::site::Generation;
use stackup_engine::error::Result;
use stackup_engine::modulefiles::Update;
use stackup_engine::ops;
use stackup_engine::ops::{Garbage, GcOptions, Protection, diff_generations, rollback, uninstall};

use super::{impact, test, verify};
use crate::app::App;
use crate::args::{MaintenanceCommand, parse_specs};
use crate::invocation::command_line;
use crate::output;
use crate::output::waiting_for_site;

pub fn run(app: &App, command: MaintenanceCommand, as_json: bool, verbose: bool) -> Result<u8> {
    let waiting = &mut waiting_for_site;
    match command {
        MaintenanceCommand::Uninstall { specs, dependants } => {
            let update = uninstall(
                &app.config,
                &app.store,
                &parse_specs(&specs)?,
                dependants,
                &command_line(),
                waiting,
            )?;
            show_change(app, &update, as_json)?;
            output::note(format!(
                "The files stay for running jobs and for `rollback`. To delete them: {}",
                app.command("gc --keep 1")
            ));
        }
        MaintenanceCommand::Rollback { generation } => {
            let update =
                rollback(&app.store, app.settings(), generation, &command_line(), waiting)?;
            show_change(app, &update, as_json)?;
        }
        MaintenanceCommand::History => history(app, as_json)?,
        MaintenanceCommand::Gc { keep, downloads, dry_run } => {
            let options = GcOptions { generations: keep.keep as usize, downloads: !downloads };
            let protection = Protection::new(keep.protect, keep.skip_unreadable);
            gc(app, options, &protection, dry_run, as_json)?;
        }
        MaintenanceCommand::Impact(args) => return impact::run(app, args, as_json),
        MaintenanceCommand::Verify { specs, repair } => {
            return verify::run(app, &parse_specs(&specs)?, repair, as_json, verbose);
        }
        _ if app.store.generation.packages.is_empty() => {
            output::note(app.nothing_installed());
            return Ok(1);
        }

        MaintenanceCommand::Test(args) => return test::run(app, &args, as_json),
    }
    Ok(0)
}

fn show_change(app: &App, update: &Update, as_json: bool) -> Result<()> {
    update.warnings.iter().for_each(output::warning);
    let number = update.generation.number;
    let changes = diff_generations(&app.store.generation, &update.generation);
    let restores = match update.generation.restores {
        Some(earlier) => format!(", which restores generation {earlier}"),
        None => String::new(),
    };
    let message = format!("The site is at generation {number}{restores}. {}", changes.join(" "));
    output::note(message.trim_end());
    if as_json { output::json(&json!({"generation": number, "changes": changes})) } else { Ok(()) }
}

/// Describes how long ago `timestamp` was. It is in seconds since 1970.
fn ago(timestamp: u64) -> String {
    let seconds =
        std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().saturating_sub(timestamp);
    let (size, unit) = [(86_400, "day"), (3600, "hour"), (60, "minute")]
        .into_iter()
        .find(|(size, _)| seconds >= *size)
        .unwrap_or((1, "second"));
    format!("{} ago", output::count((seconds / size) as usize, unit))
}

fn history(app: &App, as_json: bool) -> Result<()> {
    let mut previous = Generation::default();
    let mut generations = Vec::new();
    let mut text = String::new();
    for number in app.store.site.generation_numbers()? {
        let Some(generation) = app.store.site.generation_numbered(number)? else { continue };
        let changes = diff_generations(&previous, &generation);
        let is_current = number == app.store.generation.number;
        text += &format!(
            "{}{number:<4} {:<16} {}\n",
            if is_current { '*' } else { ' ' },
            ago(generation.created_at),
            generation.command
        );
        if !changes.is_empty() {
            text += &format!("      {}\n", changes.join(" "));
        }
        generations.push(json!({
            "number": number,
            "current": is_current,
            "created_at": generation.created_at,
            "command": generation.command,
            "restores": generation.restores,
            "changes": changes,
        }));
        previous = generation;
    }
    if as_json {
        return output::json(&json!({"generations": generations}));
    }
    if generations.is_empty() {
        output::note(app.nothing_installed());
    }
    output::data(text)
}

fn gc(
    app: &App,
    keep: GcOptions,
    protection: &Protection,
    dry_run: bool,
    as_json: bool,
) -> Result<()> {
    let report = ops::gc_protecting(
        &app.store,
        app.settings(),
        keep,
        protection,
        dry_run,
        &mut waiting_for_site,
    )?;
    impact::warn_about_skipped(&report.skipped);
    let found = &report.garbage;
    let total: u64 = found.iter().map(|garbage| garbage.bytes).sum();
    if as_json {
        let items = found.iter().map(
            |garbage| json!({"what": garbage.what, "path": garbage.path.to_string_lossy(), "bytes": garbage.bytes}),
        );
        let kept =
            Vec::from_iter(report.spared.iter().map(
                |spared| json!({"path": spared.path.to_string_lossy(), "reason": spared.reason}),
            ));
        let garbage = Vec::from_iter(items);
        return output::json(
            &json!({"garbage": garbage, "kept": kept, "bytes": total, "removed": !dry_run, "skipped": report.skipped.count}),
        );
    }
    report.spared.iter().for_each(output::spared);
    if found.is_empty() {
        output::note("There is nothing to delete.");
        return Ok(());
    }
    let row = |group: &[Garbage]| {
        let bytes = group.iter().map(|garbage| garbage.bytes).sum();
        vec![group[0].what.clone(), Bytes(bytes).to_string()]
    };
    let rows = Vec::from_iter(found.chunk_by(|a, b| a.what == b.what).map(row));
    output::data(output::table(&rows, ""))?;
    output::note(format!(
        "{} {}.",
        if dry_run { "This would free" } else { "Freed" },
        Bytes(total)
    ));
    Ok(())
}
