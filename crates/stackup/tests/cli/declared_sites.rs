//! `sync`, `init`, `outdated`, `upgrade` and `recipe add-version`.

use serde_json::json;

use crate::support::server::{Server, files};
use crate::support::toolchains::TWO_TOOLCHAINS;
use crate::support::{Sandbox, assert_has};

const ONE_ROCM: &str = "rocm_path: @/rocm-6\ngfx: gfx90a\ncompiler: red\n";

#[test]
fn a_spec_an_option_or_a_pin_that_leaves_the_file_leaves_the_site() {
    let s = Sandbox::with_toy_toolchains();
    s.sync("compiler: red\nspecs: [script, 'zip@1.0,fast=true']").says(&["add     zip 1.0"]);
    assert_eq!((s.listed("").as_str(), s.generation()), ("red 1.0, script 2.0, zip 1.0", 1));

    s.write("stackup.yaml", "compiler: red\nspecs: [zip]");
    let lock = s.read("stackup.lock");
    s.stackup("sync --check")
        .exits(1)
        .says(&["replace zip 2.0: version: 1.0 → 2.0", "remove  script 2.0"]);
    assert_eq!((s.read("stackup.lock"), s.generation()), (lock, 1));
    s.ok("sync");
    assert_eq!((s.listed("").as_str(), s.generation()), ("red 1.0, zip 2.0", 2));
    s.ok("list").never_says("fast=true");
    s.ok("sync --check").says(&["matches the file"]);
    s.ok("sync");
    assert_eq!(s.generation(), 2);

    s.ok("rollback");
    s.lmod_prints("module load script zip; script; zip", "2.0 script\n1.0 red");
    s.take_built();
    s.ok("sync");
    assert_eq!((s.listed("").as_str(), s.take_built().as_str()), ("red 1.0, zip 2.0", ""));
}

#[test]
fn check_reports_what_was_done_by_hand_and_sync_undoes_it() {
    let s = Sandbox::with_toy_toolchains();
    s.sync("specs: [script]");
    let drifts = [
        ("stackup install zip --compiler red", "remove  zip"),
        ("stackup module hide script/2.0", "hidden or deprecated modules"),
        ("stackup uninstall script", "add     script"),
        ("find site/ -name 2.0.lua -delete", "modulefiles are missing"),
        ("rm -r site/stackup/packages/script-2.0-*", "script 2.0"),
    ];
    for (command, reported) in drifts {
        s.sh(command);
        s.stackup("sync --check").exits(1).says(&[reported]);
        s.ok("sync");
        s.ok("sync --check");
        s.lmod_prints("module load script; script", "2.0 script");
    }
}

#[test]
fn a_failed_build_leaves_the_site_and_the_lock_as_they_were() {
    let s = Sandbox::with_toy_toolchains();
    s.scripted("flaky", "test -e @/works; touch $PREFIX/file", "");
    s.sync("specs: [script@1.0]");
    let lock = s.read("stackup.lock");
    s.write("stackup.yaml", "specs: [script@2.0, flaky]");
    s.stackup("sync").exits(1).says(&["The site is unchanged"]);
    assert_eq!((s.listed("").as_str(), s.read("stackup.lock")), ("script 1.0", lock));
    s.write("works", "");
    s.ok("sync");
    assert_eq!((s.listed("").as_str(), s.generation()), ("flaky 1.0, script 2.0", 2));
}

#[test]
fn the_file_is_found_in_a_parent_or_named_and_its_lock_is_beside_it() {
    let s = Sandbox::with_toy_toolchains();
    s.stackup("sync").exits(2).says(&["there is no stackup.yaml", "stackup init"]);
    s.write("project/stackup.yaml", "\u{feff}specs:\r\n\r\n  - script\r\n");
    s.sh("mkdir -p project/deep/er; cd project/deep/er; stackup sync");
    assert_has(&s.read("project/stackup.lock"), &["script"]);
    s.ok("sync --check --file project/stackup.yaml");
    s.stackup("sync --file project").exits(2).says(&["is not a file"]);
    s.write("project/stackup.yaml", "jobs: 2");
    s.stackup("sync --file project/stackup.yaml").exits(2).says(&["does not say what to install"]);
    assert_eq!(s.listed(""), "script 2.0");
}

#[test]
fn a_flag_that_narrows_the_work_cannot_make_sync_remove_the_rest() {
    let s = Sandbox::with_toy_toolchains();
    s.sync(&format!("{TWO_TOOLCHAINS}specs: [zip]").replace("@/rocm-6", "[@/rocm-6, @/rocm-7]"));
    for flag in ["--toolchain one", "--rocm 6.4.1", "--stack minimal"] {
        s.stackup(&format!("sync {flag}")).exits(2).says(&["the whole site"]);
    }
}

#[test]
fn the_lock_holds_versions_until_an_upgrade_names_them() {
    let s = Sandbox::with_toy_toolchains();
    s.tool("top", "top", "depends: {name: base, version: '<2'}");
    s.toy_library("base", "1.0", "base", "");
    s.toy_library("pinned", "1.0", "pinned", "");
    s.sync("compiler: red\nspecs: [script, zip, top, pinned@1]");
    s.ok("outdated").says(&["No installed package"]);
    for name in ["script", "base", "pinned"] {
        s.toy_library(name, "3.0 2.0 1.0", name, "");
    }
    s.toy_library(
        "zip",
        "3.0 2.0 1.0",
        "$($CC) $CFLAGS",
        "build_depends: c\noptions: {fast: false}",
    );
    s.ok("sync --check");

    let outdated = s.ok("outdated --json").json();
    let row = |name: &str| {
        let mut rows = outdated["packages"].as_array().unwrap().iter();
        let row = rows.find(|row| row["name"] == name).unwrap();
        json!([row["version"], row["latest"], row["held_by"]])
    };
    assert_eq!(row("script"), json!(["2.0", "3.0", "stackup.lock"]));
    assert_eq!(row("base"), json!(["1.0", "3.0", "top"]));
    assert_eq!(row("pinned"), json!(["1.0", "3.0", "pinned@1"]));

    s.stackup("upgrade scirpt").exits(2).says(&["script"]);
    s.stackup("upgrade script@3").exits(2).says(&["in stackup.yaml"]);
    s.stackup("upgrade script --check").exits(1).says(&["2.0 → 3.0"]).never_says("zip");
    s.ok("upgrade script");
    let upgraded = "base 1.0, pinned 1.0, red 1.0, script 3.0, top 1.0, zip 2.0";
    assert_eq!(s.listed(""), upgraded);
    s.ok("sync --prefix @/second --locked");
    assert_eq!(s.listed("--prefix @/second"), upgraded);
    s.ok("upgrade");
    assert_eq!(s.listed(""), upgraded.replace("zip 2.0", "zip 3.0"));
}

#[test]
fn a_file_that_cannot_be_published_is_refused_before_any_build() {
    let s = Sandbox::with_toy_toolchains();
    let file = format!("{ONE_ROCM}module_layout: flat\nspecs: [east]");
    s.write("stackup.yaml", &file.replace("@/rocm-6", "[@/rocm-6, @/rocm-7]"));
    s.stackup("sync").exits(2).says(&["supports one ROCm"]);
    assert_eq!(s.take_built(), "");
}

#[test]
fn locked_refuses_a_file_that_its_lock_does_not_cover() {
    let s = Sandbox::with_toy_toolchains();
    s.sync("specs: [script]");
    s.write("stackup.yaml", "compiler: red\nspecs: [script, zip]");
    s.stackup("sync --locked").exits(2).says(&["zip", "stackup.lock"]);
    assert_eq!(s.listed(""), "script 2.0");
}

#[test]
fn init_describes_a_site_so_that_sync_changes_nothing_and_reproduces_it() {
    let s = Sandbox::with_toy_toolchains();
    s.ok("install io@1.0,big=true east script --compiler blue --rocm-path @/rocm-6 --gfx gfx90a");
    s.ok("install script@1.0");
    s.ok("install east --rocm-path @/rocm-7");
    s.sh("stackup module deprecate script/1.0 --message \"it's old: #1\"");
    s.toy_library(
        "zip",
        "3.0 2.0 1.0",
        "$($CC) $CFLAGS",
        "build_depends: c\noptions: {fast: false}",
    );
    s.ok("init").never_says("would change");
    assert_has(&s.read("stackup.yaml"), &["compiler: blue", "rocm: [6.4.1]}", "# "]);
    s.ok("sync --check");
    s.ok("sync --prefix @/second");
    assert_eq!(s.listed("--prefix @/second"), s.listed(""));

    let file = s.read("stackup.yaml");
    s.stackup("init").exits(2).says(&["already exists"]);
    assert_eq!(s.read("stackup.yaml"), file);
}

#[test]
fn init_describes_toolchains_and_writes_a_usable_file_for_a_new_site() {
    let s = Sandbox::with_toy_toolchains();
    s.ok("init");
    s.ok("sync --check");
    s.sync(&format!("{TWO_TOOLCHAINS}specs: [zip, {{spec: io, toolchains: [two]}}]"));
    s.sh("mkdir other; cd other; stackup init; stackup sync --check");
    assert_has(
        &s.read("other/stackup.yaml"),
        &["two: {compiler: blue, mpi: west}", "{spec: io, toolchains: [two]}"],
    );
}

#[test]
fn the_file_chooses_default_hidden_and_deprecated_modules() {
    let s = Sandbox::with_toy_toolchains();
    let specs = "specs: [script@1.0, script@2.0]\n";
    s.sync(&format!(
        "{specs}modules: {{default: [script/1.0], deprecate: {{script/2.0: too new}}}}"
    ));
    s.lmod_prints("module load script; script", "1.0 script");
    s.lmod("module load script/2.0").says(&["too new"]);
    s.sync(specs);
    s.lmod("module load script; script").says(&["2.0 script"]).never_says("too new");
    s.write("stackup.yaml", &format!("{specs}modules:\n  hide: [script/3.0]"));
    s.stackup("sync").exits(2).says(&["stackup.yaml:3", "script/3.0", "script/2.0"]);
}

#[test]
fn a_site_remembers_its_compiler_and_cpu_target_until_they_are_unset() {
    let s = Sandbox::with_toy_toolchains();
    s.ok("install script --compiler blue --cpu-target znver3");
    s.ok("install zip");
    s.lmod("module load zip; zip").says(&["blue", "-march=znver3"]);
    s.ok("install zip --unset cpu_target");
    s.ok("install zip").says(&["0 to build"]);
    s.lmod("module load zip; zip").says(&["blue"]).never_says("znver3");
    s.write("stackup.yaml", "compiler: null");
    s.ok("plan zip").says(&["gcc"]).never_says("blue 1.0");
    s.stackup("install zip --unset compilr").exits(2).says(&["compiler"]);
}

#[test]
fn sync_does_not_use_what_the_site_remembers() {
    let s = Sandbox::with_toy_toolchains();
    s.ok("install zip --compiler blue --cpu-target znver3 --module-layout flat");
    s.sync(&format!("{ONE_ROCM}specs: [zip]")).says(&["cpu_target: znver3 → none"]);
    s.lmod_prints("module load zip; zip", "2.0 red");
}

#[test]
fn add_version_downloads_a_release_and_pins_it() {
    let s = Sandbox::new();
    s.sh("mkdir served");
    let (_, old) = s.tarball("served/toy-1.0.tar.gz", "-z", "old");
    let (_, new) = s.tarball("served/toy-1.1.tar.gz", "-z", "new");
    let server = Server::http(files(s.path("served")));
    s.toy_from(&format!("{{url: '{}/toy-1.0.tar.gz', sha256: {old}}} # a comment", server.url));
    let before = s.read("recipes/toy.yaml");

    s.stackup("recipe add-version toy 1.2").exits(1).says(&["toy-1.2.tar.gz", "404"]);
    s.stackup("recipe add-version toy 1.0").exits(2).says(&["already has"]);
    assert_eq!(s.read("recipes/toy.yaml"), before);
    s.ok("recipe add-version toy 1.1");
    assert_has(&s.read("recipes/toy.yaml"), &[&new, "# a comment"]);
    let requests = server.requests().len();
    s.ok("install toy@1.1");
    assert_eq!((s.toy_file("hello").as_str(), server.requests().len()), ("new", requests));

    s.ok(&format!("recipe add-version zlib 9.9 --url {}/toy-1.1.tar.gz", server.url));
    assert_has(&s.read("recipes/zlib.yaml"), &["extends: zlib", &new]);
    s.ok("plan zlib@9.9").says(&["zlib 9.9"]);
}

#[test]
fn a_list_of_rocms_narrows_no_listing_or_check() {
    let s = Sandbox::new();
    s.fake_rocm("old", "6.4.1");
    s.fake_rocm("new", "7.2.0");
    s.tool("app", "x", "depends: rocm");
    s.sync("rocm_path: [@/old, @/new]\ngfx: gfx90a\nspecs: [app]");
    assert_eq!(s.installed().matches("app/").count(), 2);
    s.ok("list --rocm 7.2.0").never_says("6.4.1");
    s.sh("echo damage >>$(echo site/rocmplus-7.2.0/app-1.0-*/bin/app)");
    s.stackup("verify").exits(1).says(&["bin/app"]);
}
