//! `impact` and `gc --protect`. Each prediction is compared with what real programs do afterwards.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_has};

const IN_MODULE: &str = "module: {prepend: {LD_LIBRARY_PATH: '{{ prefix }}/lib'}}";

/// Writes a recipe for a library with the function `NAME()`, which returns `value`. Each version
/// has the same soname. It also has a shell, and a Python module.
fn library(s: &Sandbox, name: &str, soname: &str, value: &str, libs: &str, rest: &str) {
    let script = format!(
        "cd $PREFIX; mkdir -p bin lib/python3; cp /bin/sh bin/shell; touch lib/python3/{name}.py
        echo 'int base(void); int {name}(void) {{ return {value}; }}' |
          cc -shared -fPIC -xc - $LDFLAGS {libs} -Wl,-soname,{soname} -o lib/{soname}
        ln -s {soname} lib/lib{name}.so"
    );
    let script = serde_json::to_string(&script).unwrap();
    let versions = "versions: {1.0: {}, 2.0: {}}";
    let text = format!("name: {name}\n{versions}\nbuild: {{run: {script}}}\n{rest}\n");
    s.write(&format!("recipes/{name}.yaml"), &text);
}

/// Returns a site in which `top` depends on `base`, and `base` on ROCm.
fn site() -> Sandbox {
    let s = Sandbox::new();
    rocm(&s, "6.4.1", "libruntime.so.6");
    library(&s, "base", "libbase.so.1", "0", "", &format!("depends: rocm\n{IN_MODULE}"));
    library(&s, "top", "libtop.so.1", "base()", "-lbase", &format!("depends: base\n{IN_MODULE}"));
    s.ok("install top@1.0 base@1.0 --rocm-path @/6.4.1 --gfx gfx90a");
    s.sh("mkdir -p u elsewhere");
    s
}

fn rocm(s: &Sandbox, version: &str, soname: &str) {
    s.fake_rocm(version, version);
    for (function, soname) in [("runtime", soname), ("stable", "libstable.so.1")] {
        s.sh(&format!(
            "cd {version}/lib; echo 'int {function}(void) {{ return 0; }}' |
            cc -shared -fPIC -xc - -Wl,-soname,{soname} -o {soname}; ln -s {soname} lib{function}.so"
        ));
    }
}

/// Builds the program `u/NAME`, which calls `function`.
fn program(s: &Sandbox, name: &str, function: &str, flags: &str) {
    let source = format!("int {function}(void); int main(void) {{ return {function}(); }}");
    s.sh(&format!("echo '{source}' | cc -xc - -xnone {flags} -o u/{name}"));
}

fn with_rpath(s: &Sandbox, package: &str) -> String {
    format!("-L{0}/lib -Wl,-rpath,{0}/lib -l{package}", s.prefix_of(package))
}

/// Returns the names of the programs in `u` that fail. Those whose names start with `module` run
/// after `load`, and an environment imports `top`.
fn failing(s: &Sandbox, load: &str) -> BTreeSet<String> {
    let script = format!(
        "set +e; cd u; for file in *; do
          case $file in
            module*) ({load}
./$file) ;;
            env*) $file/bin/python -B -c 'import top' ;;
            *) ./$file ;;
          esac >&2 || echo $file
        done"
    );
    s.lmod(&script).exits(0).stdout.lines().map(str::to_owned).collect()
}

fn names(text: &str) -> BTreeSet<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

struct Report(Value);

impl Report {
    /// Asks about `change`, and checks that the exit status agrees with the files.
    #[track_caller]
    fn ask(s: &Sandbox, change: &str) -> Self {
        let run = s.stackup(&format!("impact @/u --json {change}"));
        let report = Self(run.json());
        run.exits(report.files().any(|file| file["breaks"] == true).into());
        report
    }

    fn files(&self) -> impl Iterator<Item = &Value> {
        self.0["files"].as_array().unwrap().iter()
    }

    /// Returns the names of the matching files that are directly in `u`.
    fn names(&self, select: impl Fn(&Value) -> bool) -> BTreeSet<String> {
        let paths = self.files().filter(|file| select(file));
        let names = paths.map(|file| file["path"].as_str().unwrap().split_once("/u/").unwrap().1);
        names.filter(|name| !name.contains('/')).map(str::to_owned).collect()
    }

    fn broken(&self) -> BTreeSet<String> {
        self.names(|file| file["breaks"] == true)
    }

    fn broken_at_once(&self) -> BTreeSet<String> {
        self.names(|file| file["when"] == "at once")
    }

    #[track_caller]
    fn file(&self, name: &str) -> &Value {
        let is_it = |file: &&Value| file["path"].as_str().unwrap().ends_with(&format!("/u/{name}"));
        self.files().find(is_it).unwrap_or_else(|| panic!("{name} is not in {}", self.0))
    }
}

#[test]
fn uninstall_and_gc_break_exactly_the_predicted_files() {
    let s = site();
    library(&s, "other", "libother.so.1", "0", "", "");
    s.ok("install other");
    let (top, link) = (s.prefix_of("top"), "@/site/rocmplus-6.4.1/top");
    let relative = top.replace(&s.expand("@/"), "");
    s.sh("ln -s site alias");
    let dir = format!("-L{top}/lib -ltop");
    for (name, flags) in [
        ("runpath", format!("-Wl,--enable-new-dtags,-rpath,{top}/lib")),
        ("rpath", format!("-Wl,--disable-new-dtags,-rpath,{top}/lib")),
        ("origin", format!("-Wl,-rpath,'$ORIGIN/../{relative}/lib'")),
        ("alias", format!("-Wl,-rpath,{}/lib", top.replace("/site/", "/alias/"))),
        ("stable-link", format!("-Wl,-rpath,{link}/lib")),
        ("second-dir", format!("-Wl,-rpath,{link}/lib:{top}/lib")),
        ("module", String::new()),
        ("absolute", String::new()),
    ] {
        program(&s, name, "top", &format!("{dir} {flags}"));
    }
    s.sh(&format!("patchelf --replace-needed libtop.so.1 {top}/lib/libtop.so.1 u/absolute"));
    // One library of the user's has its own search path, and the other relies on the program's.
    for (name, own) in [("mine", format!("-Wl,-rpath,{top}/lib")), ("bare", String::new())] {
        s.sh(&format!(
            "echo 'int top(void); int f(void) {{ return top(); }}' |
            cc -shared -fPIC -xc - {dir} {own} -o elsewhere/lib{name}.so"
        ));
    }
    program(&s, "indirect", "f", "-Lelsewhere -lmine -Wl,-rpath,@/elsewhere");
    let inherited = format!("-Wl,--disable-new-dtags,-rpath,@/elsewhere:{top}/lib");
    program(&s, "inherited", "f", &format!("-Lelsewhere -lbare {inherited}"));
    let not_inherited = inherited.replace("disable", "enable");
    program(&s, "module-not-inherited", "f", &format!("-Lelsewhere -lbare {not_inherited}"));
    program(&s, "unaffected", "other", &with_rpath(&s, "other"));
    program(&s, "unused-rpath", "sched_yield", &format!("-Wl,-rpath,{top}/lib"));
    s.sh(&format!(
        "cd u; echo '#!{top}/bin/shell' >script; echo '#!/usr/bin/env {link}/bin/shell' >script-link
        echo '#!/bin/sh' >plain; chmod +x script* plain; ln -s {top}/bin/shell symlink
        for name in env env-plain; do python3 -m venv --without-pip $name; done
        echo {top}/lib/python3 >$(echo env/lib/*/site-packages)/site.pth
        touch $(echo env-plain/lib/*/site-packages)/top.py"
    ));
    let load = "module load rocm top";
    assert_eq!(failing(&s, load), names(""));

    let before = s.sh("find site -printf '%p %T@\n'");
    let (unasked, report) = (Report::ask(&s, ""), Report::ask(&s, "--uninstall base"));
    assert_eq!(s.sh("find site -printf '%p %T@\n'"), before);
    assert_eq!(unasked.broken(), names(""));
    let unlisted = &names(&s.sh("ls u")) - &unasked.names(|_| true);
    assert_eq!(unlisted, names("env-plain plain unused-rpath"));
    assert_eq!(report.0["uninstalled"], json!(["base/1.0", "top/1.0"]));
    let file = report.file("rpath");
    assert_eq!(file["packages"], json!(["top/1.0", "base/1.0", "rocm/6.4.1"]));
    assert_eq!(file["owner"], s.sh("id -un").trim());
    let text = s.stackup("impact u --uninstall base").exits(1).says(&["By owner and package"]);
    let line = text.stdout.lines().find(|line| line.contains("/u/rpath")).unwrap();
    assert_has(line, &["top/1.0 (libtop.so.1)", "would stop working after gc"]);
    // By default, `gc` keeps the generation before the uninstall.
    assert_eq!(Report::ask(&s, "--uninstall base --gc").broken(), report.broken_at_once());
    assert_eq!(Report::ask(&s, "--uninstall base --gc --keep 1").broken(), report.broken());

    // A script whose link is gone by then protects nothing.
    let protecting =
        |name| Report::ask(&s, &format!("--uninstall base --gc --keep 1 --protect u/{name}"));
    assert_eq!(protecting("script-link").broken(), report.broken());
    assert_eq!(protecting("rpath").broken(), report.broken_at_once());

    s.ok("uninstall base --dependents");
    s.ok("gc");
    assert_eq!(failing(&s, load), report.broken_at_once());
    assert_eq!(
        report.broken_at_once(),
        names("module module-not-inherited script-link stable-link")
    );
    s.ok("gc --keep 1");
    assert_eq!(failing(&s, load), report.broken());
    assert_eq!(&names(&s.sh("ls u")) - &report.broken(), &unlisted | &names("unaffected"));
}

#[test]
fn a_file_survives_if_another_build_or_the_os_has_its_library() {
    let s = site();
    // Every machine that runs the tests has this library.
    library(&s, "zlibVersion", "libz.so.1", "0", "", "");
    s.sh("sed -i 's/^name: .*/name: z/; s/libzlibVersion.so/libz.so/' recipes/zlibVersion.yaml
        mv recipes/zlibVersion.yaml recipes/z.yaml");
    s.ok("install z");
    let source = "void zlibVersion(void); int main(void) { zlibVersion(); }";
    s.sh(&format!("echo '{source}' | cc -xc - {} -o u/os", with_rpath(&s, "z")));
    s.sh(&format!("echo '{source}' | cc -xc - -L{}/lib -lz -o u/os-only", s.prefix_of("z")));
    let dir = format!("-L{}/lib -ltop", s.prefix_of("top"));
    program(&s, "pinned", "top", &with_rpath(&s, "top"));
    program(&s, "module", "top", &dir);
    program(&s, "stable-link", "top", &format!("{dir} -Wl,-rpath,@/site/rocmplus-6.4.1/top/lib"));
    s.ok("install top@2.0");
    s.ok("module default top/1.0");

    let report = Report::ask(&s, "--uninstall top@1.0 --uninstall z");
    assert_eq!(report.names(|_| true), names("module os pinned stable-link"));
    assert_has(&report.file("os")["reasons"].to_string(), &["libz.so.1 from the OS"]);
    assert_has(&report.file("module")["reasons"].to_string(), &["from top/2.0"]);
    assert_has(&report.file("pinned")["reasons"].to_string(), &["only with the module top/2.0"]);
    s.ok("uninstall top@1.0 z");
    s.ok("gc --keep 1");
    assert_eq!(report.broken(), names("pinned"));
    assert_eq!(failing(&s, "module load rocm top"), names("pinned"));
    s.lmod("module load rocm top; u/pinned").exits(0);
}

#[test]
fn gc_protects_what_files_need_with_its_dependencies() {
    let s = site();
    library(&s, "other", "libother.so.1", "0", "", "");
    s.ok("install other");
    let old = ["top", "base", "other"].map(|name| s.prefix_of(name));
    program(&s, "lost", "other", &with_rpath(&s, "other"));
    program(&s, "safe", "top", &with_rpath(&s, "top"));
    s.ok("install base@1.0 other --force");
    program(&s, "new", "top", &with_rpath(&s, "top"));

    assert_eq!(Report::ask(&s, "--gc").broken(), names(""));
    assert_eq!(Report::ask(&s, "--gc --keep 1 --keep-days 1").broken(), names(""));
    assert_eq!(Report::ask(&s, "--gc --keep 1").broken(), names("lost safe"));
    // What an earlier rebuild has left behind is not the fault of this uninstall.
    assert_eq!(Report::ask(&s, "--uninstall top").broken(), names("new"));
    let protect = "--keep 1 --protect @/u/safe --protect @/u/new";
    let report = Report::ask(&s, &format!("--gc {protect}"));
    let dry_run = s.ok(&format!("gc {protect} --dry-run --json")).json();
    assert_eq!(dry_run["kept"], report.0["kept"]);
    assert_has(&dry_run["kept"].to_string(), &[&old[0], &old[1], &s.expand("@/u/safe needs it")]);

    s.stackup("gc --keep 1 --protect @/typo").exits(2).says(&["typo does not exist"]);
    assert_eq!(failing(&s, ""), names(""));
    s.ok(&format!("gc {protect}")).says(&[&s.expand(&format!("{}: @/u/safe needs it", old[0]))]);
    assert_eq!(report.broken(), names("lost"));
    assert_eq!(failing(&s, ""), names("lost"));
    assert_eq!(old.each_ref().map(|prefix| Path::new(prefix).exists()), [true, true, false]);
    s.ok("gc --keep 1");
    assert_eq!(failing(&s, ""), names("lost safe"));
}

#[test]
fn an_environment_breaks_unless_its_registration_keeps_its_builds() {
    let s = Sandbox::new();
    let dir = "$PREFIX/{{ deps.python.site_packages }}";
    s.scripted("top", &format!("mkdir -p {dir}; touch {dir}/top.py"), "depends: python");
    library(&s, "base", "libbase.so.1", "0", "", "");
    s.ok("install top base");
    s.ok("venv @/u/env-registered top");
    // A copy has no registration. The third one uses the site only through an extension module.
    s.sh(&format!(
        "cd u; cp -a env-registered env-copy; python3 -m venv --without-pip env-extension
        cd env-extension/lib/*/site-packages
        echo 'int base(void); int f(void) {{ return base(); }}' | cc -shared -fPIC -xc - {} -o ext.so
        echo \"import ctypes; ctypes.CDLL('$PWD/ext.so')\" >top.py",
        with_rpath(&s, "base")
    ));
    s.sh("printf '#!@/u/env-copy/bin/python -B\nimport top\n' >u/script; chmod +x u/script");
    assert_eq!(failing(&s, ""), names(""));

    let change = "--uninstall top --uninstall base";
    let report = Report::ask(&s, change);
    assert_eq!(report.file("env-registered")["kind"], "environment");
    assert_eq!(report.file("env-registered")["packages"][0], "top/1.0");
    assert_has(&report.0["kept"].to_string(), &["u/env-registered uses it"]);
    s.ok("uninstall top base");
    s.ok("gc --keep 1");
    assert_eq!(report.broken(), names("env-extension"));
    assert_eq!(failing(&s, ""), names("env-extension"));

    s.sh("rm -r u/env-registered u/env-extension");
    assert_eq!(Report::ask(&s, "--gc --keep 1").broken(), names("env-copy script"));
    s.ok("gc --keep 1 --protect @/u/env-copy");
    assert_eq!(failing(&s, ""), names(""));
    s.ok("gc --keep 1");
    assert_eq!(failing(&s, ""), names("env-copy script"));
}

#[test]
fn a_move_to_another_rocm_breaks_what_needs_the_old_one() {
    let s = site();
    library(&s, "other", "libother.so.1", "0", "", "");
    s.ok("install other");
    program(&s, "without-rocm", "other", &with_rpath(&s, "other"));
    program(&s, "old-build", "top", &with_rpath(&s, "top"));
    program(&s, "old-rocm", "stable", "-L6.4.1/lib -lstable -Wl,-rpath,@/6.4.1/lib");
    program(&s, "module-build", "top", &format!("-L{}/lib -ltop", s.prefix_of("top")));
    program(&s, "module-same-soname", "stable", "-L6.4.1/lib -lstable");
    program(&s, "module-old-soname", "runtime", "-L6.4.1/lib -lruntime");
    let load = "module load rocm top";
    assert_eq!(failing(&s, load), names(""));
    assert_eq!(Report::ask(&s, "--rocm 6.4.1").broken(), names(""));
    // Only the flag asks about a change.
    s.shell("bash", "STACKUP_ROCM=7.2.0 stackup impact u").exits(0).never_says("working");
    s.stackup("impact u --rocm 7.2.0").exits(1).says(&[
        "ROCm 7.2.0 is not installed",
        "libstable.so.1 only if a module of ROCm 7.2.0 provides it",
    ]);

    rocm(&s, "7.2.0", "libruntime.so.7");
    s.ok("install top@1.0 --rocm-path @/7.2.0 --gfx gfx90a");
    let report = Report::ask(&s, "--rocm 7.2");
    s.ok("uninstall rocm --rocm 6.4.1 --dependents");
    assert_eq!(failing(&s, load), report.broken_at_once());
    s.ok("gc --keep 1");
    s.sh("rm -r 6.4.1");
    assert_eq!(failing(&s, load), report.broken());
    assert_eq!(report.broken(), names("module-old-soname old-build old-rocm"));
}

#[test]
fn gpu_code_is_compared_with_the_targets_of_the_site() {
    let s = site();
    let uses_site = format!("-shared -Wl,--no-as-needed {}", with_rpath(&s, "top"));
    s.sh(&Sandbox::kernel_command("gfx90a", &uses_site, "u/old.so"));
    s.sh(&Sandbox::kernel_command("gfx906", &uses_site, "u/older.so"));
    s.sh(&Sandbox::kernel_command("gfx90a gfx942:xnack+", &uses_site, "u/both.so"));
    s.sh(&Sandbox::kernel_command("gfx90a", "-shared", "u/alone.so"));

    let unasked = Report::ask(&s, "");
    assert_eq!(unasked.broken(), names(""));
    assert_eq!(unasked.names(|file| file["missing_gfx"] == json!(["gfx90a"])), names("older.so"));
    assert_eq!(Report::ask(&s, "--rocm 6.4.1").broken(), names("older.so"));
    let report = Report::ask(&s, "--rocm 6.4.1 --gfx gfx90a,MI300X");
    assert_eq!(report.broken(), names("alone.so old.so older.so"));
    assert_eq!(report.file("old.so")["missing_gfx"], json!(["gfx942"]));
}

#[test]
fn odd_files_are_survived_and_nothing_is_run() {
    let s = site();
    let flags = with_rpath(&s, "top");
    program(&s, "good", "top", &flags);
    s.script("u/trap", "touch @/ran");
    s.sh(&format!(
        r#"cd u; mkfifo pipe libpipe.so; ln -s . loop; ln -s self self; ln -s /dev/zero zero; ln -s .. up
        mkdir -p env/lib/python3/site-packages $'dir\xff'; mkfifo env/pyvenv.cfg env/lib/python3/site-packages/a.pth
        cp good $'evil\e[2J\n\xc2\x9b\xff'; cp good huge; truncate -s 8G huge
        cp good needs-pipe; patchelf --add-needed @/u/libpipe.so --add-needed @/u/self needs-pipe
        echo 'int top(void); int f(void) {{ return top(); }}' | cc -shared -fPIC -xc - {flags} -o $'dir\xff/libf.so'"#
    ));
    program(&s, "odd-rpath", "f", r"-L$'u/dir\xff' -lf -Wl,-rpath,$'@/u/dir\xff'");
    let good = std::fs::read(s.path("u/good")).unwrap();
    for at in (4..1200).step_by(7) {
        s.write_bytes(&format!("u/damaged/cut{at}"), &good[..at]);
        let mut changed = good.clone();
        changed[at..at + 4].fill(0xff);
        s.write_bytes(&format!("u/damaged/changed{at}"), &changed);
    }

    let report = Report::ask(&s, "--uninstall top --gfx gfx942");
    let expected = ["evil\x1b[2J\n\u{9b}\u{fffd}", "good", "huge", "needs-pipe", "odd-rpath"];
    assert_eq!(report.broken(), BTreeSet::from(expected.map(str::to_owned)));
    assert_eq!(report.0["skipped"], 0);
    s.ok("uninstall top");
    s.sh("rm -r u/damaged u/dir*");
    s.ok("impact u").says(&[r"evil\u{1b}[2J\n\u{9b}\xff"]);
    for line in ["impact u", "impact u --json", "gc --keep 1 --protect u --dry-run"] {
        s.ok(line).says(&["evil"]).never_says("\x1b").never_says("\u{9b}");
    }
    assert!(!s.path("ran").exists());
}

#[test]
fn paths_are_read_once_and_the_sites_own_files_are_left_out() {
    let s = site();
    program(&s, "good", "top", &with_rpath(&s, "top"));
    let paths = |arguments: &str| {
        let report = Report(s.ok(&format!("impact {arguments} --json")).json());
        stackup_core::join(report.files().map(|file| file["path"].as_str().unwrap()), " ")
    };
    s.sh("ln -s u alias");
    assert_eq!(paths("u/good . u"), s.expand("@/u/good"));
    assert_eq!(paths("alias"), s.expand("@/alias/good"));
    assert_eq!(paths("site site/rocmplus-6.4.1/top/lib"), "");
    assert_eq!(paths("site/rocmplus-6.4.1/top/lib"), "");
    s.stackup("impact u typo").exits(2).says(&["typo does not exist"]);
    s.stackup("impact u --uninstall tpo").exits(2).says(&["tpo is not installed"]);
    s.stackup("impact u --keep 1").exits(2).says(&["--gc"]);
    s.stackup("impact u --rocm latest").exits(2).says(&["needs a version"]);
}

#[test]
fn what_cannot_be_read_is_counted_and_stops_a_protected_gc() {
    let s = Sandbox::new();
    library(&s, "base", "libbase.so.1", "0", "", "");
    s.as_unprivileged_user("install base").exits(0);
    let prefix = s.prefix_of("base");
    s.sh("mkdir -p u/private");
    program(&s, "secret", "base", &with_rpath(&s, "base"));
    s.sh("cp u/secret u/private; chmod 0 u/secret u/private");
    s.as_unprivileged_user("uninstall base").exits(0);

    let run = s.as_unprivileged_user("impact u --gc --keep 1 --json").exits(0);
    assert_eq!((&run.json()["skipped"], &run.json()["files"]), (&json!(2), &json!([])));
    let unreadable = ["2 paths could not be read", "u/private: Permission denied"];
    run.says(&unreadable);
    let gc = "gc --keep 1 --protect u";
    s.as_unprivileged_user(gc).exits(1).says(&unreadable).says(&["--skip-unreadable"]);
    assert!(Path::new(&prefix).exists());
    s.as_unprivileged_user(&format!("{gc} --skip-unreadable")).exits(0).says(&unreadable);
    assert!(!Path::new(&prefix).exists());
    s.sh("chmod 700 u/private");
}
