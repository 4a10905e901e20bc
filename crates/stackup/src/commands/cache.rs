//! `cache push`, `ls`, `keygen` and `export`.

use std::path::Path;

use serde_json::{Value, json};
use stackup_core::names::Bytes;
use stackup_core::{IdentityPart, Problem, Spec};
use stackup_engine::error::Result;
use stackup_engine::modulefiles::{builds_with_dependencies, select};
use stackup_engine::ops::export_rocm;
use stackup_engine::probe::describe_host;
use stackup_engine::sources::cache::{Cache, Entry, Pushed, Pusher};
use stackup_sys::http::Http;
use stackup_sys::signing::SecretKey;

use crate::app::App;
use crate::args::{CacheCommand, parse_specs};
use crate::output;

pub fn run(app: &App, command: CacheCommand, as_json: bool) -> Result<()> {
    match command {
        CacheCommand::Push { specs, force } => push(app, &parse_specs(&specs)?, force, as_json),
        CacheCommand::Ls => ls(app, as_json),
        CacheCommand::Keygen { file } => {
            let public = SecretKey::generate(&stackup_sys::files::absolute(&file)?)?;
            output::note(format!(
                "Keep {} secret, and push with --sign-key.\nShare {} for use with --trust-key.",
                file.display(),
                public.display()
            ));
            Ok(())
        }
        CacheCommand::Export { what, output: dir } => export(app, what.parse()?, &dir),
    }
}

fn export(app: &App, spec: Spec, dir: &Path) -> Result<()> {
    let generation = &app.store.generation;
    let selected = select(generation, &[spec], app.rocm()?)?;
    for rocm in selected.iter().filter_map(|active| generation.find_rocm(&active.build.version)) {
        let (host, _) = describe_host(app.settings(), &app.catalog()?.data)?;
        let file = export_rocm(&host, rocm, &stackup_sys::files::absolute(dir)?)?;
        output::data(format!("{}\n", file.display()))?;
    }
    Ok(())
}

fn entry_os(entry: &Entry) -> Option<&String> {
    entry.inputs.get(IdentityPart::Os.as_str())
}

fn entry_json(entry: &Entry, cache: &Cache) -> Value {
    json!({
        "name": entry.name,
        "version": entry.version,
        "identity": entry.identity,
        "rocm": entry.rocm,
        "os": entry_os(entry),
        "size": entry.size,
        "room": entry.padding(),
        "sha256": entry.sha256,
        "file": format!("{cache}/{}", entry.tarball()),
    })
}

fn push(app: &App, specs: &[Spec], force: bool, as_json: bool) -> Result<()> {
    let mut pusher = Pusher::from_settings(app.settings())?;
    pusher.force = force;
    let builds = builds_with_dependencies(&app.store, specs, app.rocm_filter()?)?;
    if builds.is_empty() {
        return Err(Problem::new(
            "nothing is installed, so there is nothing to push",
            "name the site with --prefix",
        )
        .into());
    }
    stackup_sys::process::catch_signals()?;
    let mut packed = Vec::new();
    let mut existing = 0;
    let mut failure = None;
    let graph = app.store.graph();
    for build in &builds {
        match pusher.push_build(&graph, app.settings(), build, app.settings().limits().jobs) {
            Ok(Pushed::Packed(entry)) => {
                output::note(format!("{}: {}", build.label(), Bytes(entry.size)));
                packed.push(entry_json(&entry, &pusher.cache));
            }
            Ok(Pushed::WasThere) => existing += 1,
            Ok(Pushed::PassedOver) => {
                if let Some(tree) = build.working_tree() {
                    output::note(format!(
                        "Skipped {} and its dependents, because it was built from {tree}.",
                        build.label()
                    ));
                }
            }
            Err(error) => {
                failure = Some(error.context(build.label()));
                break;
            }
        }
    }
    // The entries that were written before a failure must reach the index too.
    pusher.write_index()?;
    failure.map_or(Ok(()), Err)?;
    let unsigned = if pusher.is_signing() {
        ""
    } else {
        " They are not signed, so they cannot be restored from a URL."
    };
    output::note(format!(
        "{} pushed to {}, {existing} already in the cache.{unsigned}",
        packed.len(),
        pusher.cache
    ));
    if as_json { output::json(&json!({"entries": packed})) } else { Ok(()) }
}

fn ls(app: &App, as_json: bool) -> Result<()> {
    let locations =
        app.settings().cache.as_ref().ok_or_else(|| {
            Problem::new("no cache is configured", "pass --cache DIR or --cache URL")
        })?;
    let http = Http::default();
    let mut json_entries = Vec::new();
    let mut rows = vec![
        ["NAME", "VERSION", "ROCM", "OS", "SIZE", "ROOM", "IDENTITY"].map(str::to_owned).to_vec(),
    ];
    for cache in locations.iter().map(|location| Cache::new(location.expose())) {
        cache.check_is_there()?;
        let (entries, errors) = cache.list(&http)?;
        for error in &errors {
            output::warning(&error.message);
        }
        for entry in &entries {
            json_entries.push(entry_json(entry, &cache));
            rows.push(vec![
                entry.name.to_string(),
                entry.version.to_string(),
                entry.rocm.as_ref().map(ToString::to_string).unwrap_or_default(),
                entry_os(entry).cloned().unwrap_or_default(),
                Bytes(entry.size).to_string(),
                entry.padding().to_string(),
                format!("{:.8}", entry.identity),
            ]);
        }
    }
    match (as_json, json_entries.is_empty()) {
        (true, _) => output::json(&json!({"entries": json_entries})),
        (_, false) => output::data(output::table(&rows, "")),
        (_, true) => {
            output::note("There are no entries. Add some with `stackup cache push`.");
            Ok(())
        }
    }
}
