//! `impact`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use stackup_core::join;
use stackup_engine::error::Result;
use stackup_engine::ops::Protection;
use stackup_engine::ops::impact::{
    ImpactReport, PackageUse, Question, Skipped, UserFile, When, impact,
};
use stackup_sys::terminal::printable;

use crate::app::App;
use crate::args::{ImpactArgs, parse_specs};
use crate::output;

/// Returns the exit status 1 if the change would break a file.
pub fn run(app: &App, args: ImpactArgs, as_json: bool) -> Result<u8> {
    let mut question = Question::default();
    question.uninstall = parse_specs(&args.uninstall)?;
    let protection = Protection::new(args.keep.protect, args.keep.skip_unreadable);
    question.gc = args.gc.then_some((args.keep.keep as usize, protection));
    if !app.store.site.exists() {
        output::note(app.nothing_installed());
    }
    let report = impact(&app.config, &app.store, &args.paths, &question)?;
    if as_json {
        print_json(&report)?;
    } else {
        let rows = Vec::from_iter(report.files.iter().map(|file| row(file, report.has_change)));
        output::data(output::table(&rows, ""))?;
        print_summary(&report);
    }
    if let Some(rocm) = &report.unseen_rocm {
        output::warning(format!(
            "ROCm {rocm} is not installed, so the names of its libraries are unknown; for an exact \
             answer, install it next to the old one with --like, and ask again"
        ));
    }
    warn_about_skipped(&report.skipped);
    Ok(u8::from(report.files.iter().any(|file| file.assessment.breaks.is_some())))
}

pub fn warn_about_skipped(skipped: &Skipped) {
    skipped.describe().iter().for_each(output::warning);
}

fn row(file: &UserFile, has_change: bool) -> Vec<String> {
    let assessment = &file.assessment;
    let package = |used: &PackageUse| {
        let name = used.through.as_ref()?.file_name().unwrap_or_default();
        Some(format!("{} ({})", used.package, printable(name)))
    };
    let outcome = match assessment.breaks {
        Some(When::AfterGc) => Some("would stop working after gc".to_owned()),
        Some(_) => Some("would stop working".to_owned()),
        None => has_change.then(|| "would keep working".to_owned()),
    };
    let reasons =
        (!assessment.reasons.is_empty()).then(|| printable(assessment.reasons.join("; ")));
    vec![
        printable(&file.path),
        printable(&file.owner),
        join(assessment.uses.iter().filter_map(package), ", "),
        join(outcome.into_iter().chain(reasons), ": "),
    ]
}

fn print_summary(report: &ImpactReport) {
    let mut groups: BTreeMap<(&str, &str), (usize, usize)> = BTreeMap::new();
    for file in &report.files {
        for package in file.assessment.packages() {
            let (all, broken) = groups.entry((&file.owner, package)).or_default();
            *all += 1;
            *broken += usize::from(file.assessment.breaks.is_some());
        }
    }
    let row = |((owner, package), (all, broken)): ((&str, &str), (usize, usize))| {
        let broken = if broken > 0 { format!("{broken} would break") } else { String::new() };
        vec![printable(owner), package.to_owned(), output::count(all, "file"), broken]
    };
    if !groups.is_empty() {
        let table = output::table(&Vec::from_iter(groups.into_iter().map(row)), "  ");
        output::note(format!("\nBy owner and package:\n{table}"));
    }
    if !report.uninstalled.is_empty() {
        output::note(format!("The change uninstalls {}.", join(&report.uninstalled, ", ")));
    }
    for kept in &report.kept {
        output::note(format!("gc would keep {}: {}.", kept.path.display(), kept.reason));
    }
    let broken = report.files.iter().filter(|file| file.assessment.breaks.is_some()).count();
    output::note(match output::count(report.files.len(), "file") {
        _ if report.files.is_empty() => "No file that was read uses this site.".to_owned(),
        all if report.has_change => format!("{broken} of {all} would stop working."),
        all => format!("This site is used by {all}."),
    });
}

fn file_json(file: &UserFile) -> Value {
    let assessment = &file.assessment;
    let use_json = |used: &PackageUse| {
        let through = used.through.as_ref().map(|path| path.to_string_lossy());
        json!({"package": used.package, "prefix": used.prefix.to_string_lossy(), "through": through})
    };
    json!({
        "path": file.path.to_string_lossy(),
        "owner": file.owner,
        "kind": file.kind,
        "packages": assessment.packages(),
        "uses": Vec::from_iter(assessment.uses.iter().map(use_json)),
        "breaks": assessment.breaks.is_some(),
        "when": assessment.breaks.map(|when| if when == When::AfterGc { "after gc" } else { "at once" }),
        "reasons": assessment.reasons,
        "missing_gfx": assessment.missing_gfx,
    })
}

/// JSON allows some control characters unescaped that a terminal obeys.
fn without_controls(value: &Value) -> String {
    let mut text = String::new();
    for c in value.to_string().chars() {
        if c.is_control() { text += &format!("\\u{:04x}", u32::from(c)) } else { text.push(c) }
    }
    text
}

/// Writes one file at a time, because a document of all of them can be large.
fn print_json(report: &ImpactReport) -> Result<()> {
    output::data("{\n  \"files\": [")?;
    for (position, file) in report.files.iter().enumerate() {
        let comma = if position > 0 { "," } else { "" };
        output::data(format!("{comma}\n    {}", without_controls(&file_json(file))))?;
    }
    let entry = |path: &std::path::Path, reason: &str| json!({"path": path.to_string_lossy(), "reason": reason});
    let others = [
        ("skipped", json!(report.skipped.count)),
        (
            "unreadable",
            report.skipped.examples.iter().map(|(path, why)| entry(path, why)).collect(),
        ),
        ("uninstalled", json!(report.uninstalled)),
        ("kept", report.kept.iter().map(|kept| entry(&kept.path, &kept.reason)).collect()),
    ];
    let lines =
        others.iter().map(|(key, value)| format!("  \"{key}\": {}", without_controls(value)));
    output::data(format!("\n  ],\n{}\n}}\n", join(lines, ",\n")))
}
