//! `verify`.

use std::collections::HashSet;

use serde_json::json;
use stackup_core::Spec;
use stackup_core::site::Build;
use stackup_engine::error::Result;
use stackup_engine::modulefiles::builds_with_dependencies;
use stackup_engine::ops::{self, Rebuild, VerifyReport, quarantine};
use stackup_engine::site::{damaged_records, path_from_key};

use crate::app::App;
use crate::output;
use crate::output::waiting_for_site;
use crate::ui::terminal::{Terminal, exit_status, install_options};

pub fn run(app: &App, specs: &[Spec], repair: bool, as_json: bool, verbose: bool) -> Result<u8> {
    let site = &app.store.site;
    let mut stale = if repair { repair_records(app)? } else { HashSet::new() };
    let records = if repair { Vec::new() } else { damaged_records(site)? };
    for record in &records {
        output::error(&record.error.message, record.error.hint.as_deref());
    }
    if app.store.generation.packages.is_empty() {
        output::note(app.nothing_installed());
        return Ok(1);
    }

    let builds = builds_with_dependencies(&app.store, specs, app.rocm_filter()?)?;
    let (mut damaged, mut unchecked) = (Vec::new(), 0);
    for build in builds.iter().filter(|build| !stale.contains(&build.id)) {
        match ops::verify(site, build) {
            Ok(report) if report.is_none() => {}
            Ok(report) => damaged.push((build, report)),
            Err(error) => {
                stackup_sys::process::stop_if_interrupted()?;
                output::warning(format!("{} cannot be checked: {error}", build.label()));
                unchecked += 1;
            }
        }
    }
    if as_json {
        let items = damaged.iter().map(|(build, report)| json!({"name": build.name, "version": build.version, "prefix": build.prefix, "files": report}));
        let records = Vec::from_iter(records.iter().map(|record| &record.error.message));
        output::json(&json!({"damaged": Vec::from_iter(items), "records": records}))?;
    } else {
        damaged
            .iter()
            .try_for_each(|(build, report)| output::data(describe_damage(build, report)))?;
    }
    let advice = if damaged.is_empty() || repair { "" } else { " Pass --repair to fix them." };
    output::note(format!(
        "{} of {} differ from their receipts.{advice}",
        damaged.len(),
        output::count(builds.len(), "package")
    ));
    if !repair {
        return Ok(u8::from(!damaged.is_empty() || !records.is_empty() || unchecked > 0));
    }

    let mut status = u8::from(unchecked > 0);
    // Never move the files of an upstream site. Its damaged builds are rebuilt in this site.
    for (build, report) in
        damaged.iter().filter(|(build, report)| !report.added.is_empty() && site.owns(&build.id))
    {
        match quarantine(site, app.settings(), build, report) {
            Ok(dir) => output::note(format!(
                "{}: the added files are now in {}",
                build.label(),
                dir.display()
            )),
            Err(error) => {
                output::error(&error.message, error.hint.as_deref());
                status = 1;
            }
        }
    }
    stale.extend(
        damaged
            .iter()
            .filter(|(_, report)| report.needs_a_rebuild())
            .map(|(build, _)| build.id.clone()),
    );
    let ui = &mut Terminal::new(app.invocation(), false, verbose);
    for rebuild in Rebuild::for_stale_builds(&app.config, &app.store, stale) {
        status = status.max(exit_status(rebuild.run(&install_options(), ui)?));
    }
    // The builds that were just replaced may still have damaged records.
    Ok(status.max(u8::from(!repair_records(app)?.is_empty())))
}

/// Returns the ids of the builds that must be rebuilt.
fn repair_records(app: &App) -> Result<HashSet<String>> {
    let repair = ops::repair_records(&app.store.site, app.settings(), &mut waiting_for_site)?;
    repair.notes.iter().for_each(output::note);
    Ok(repair.to_rebuild)
}

/// Returns one line for each changed, missing or added file.
fn describe_damage(build: &Build, report: &VerifyReport) -> String {
    let kinds =
        [("changed", &report.changed), ("missing", &report.missing), ("added", &report.added)];
    let mut text = String::new();
    for (kind, keys) in kinds {
        for key in keys {
            text += &format!(
                "{}: {kind} {}\n",
                build.label(),
                build.prefix.join(path_from_key(key)).display()
            );
        }
    }
    text
}
