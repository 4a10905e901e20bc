//! A published build works without its build directory, for every user of the site.

use crate::support::Sandbox;

const LIBRARY: &str = "echo 'int answer(void) { return 42; }' | cc -shared -fPIC -xc -";

/// Returns a script that links the program `bin/app` with `flags`.
fn program(flags: &str) -> String {
    format!(
        "mkdir -p $PREFIX/bin; echo 'int answer(void), printf(const char *, ...); \
         int main(void) {{ printf(\"%d\", answer()); }}' | cc -xc - -o $PREFIX/bin/app {flags}"
    )
}

#[track_caller]
fn assert_refused(s: &Sandbox, parts: &[&str]) {
    s.stackup("install app").exits(1).says(parts);
    assert!(!s.installed().contains("app"));
}

#[test]
fn checks_cannot_read_what_the_build_left_behind() {
    for dir in ["$PWD", "$HOME", "$TMPDIR"] {
        let s = Sandbox::new();
        let script = format!(
            "echo 42 >{dir}/table; echo cat {dir}/table >app; install -D app $PREFIX/bin/app"
        );
        s.scripted("app", &script, "checks: app");
        assert_refused(&s, &["No such file"]);
        assert_eq!(s.sh("cat site/stackup/build/app-*/*/table"), "42\n");
    }
}

#[test]
fn a_library_that_stays_in_the_build_directory_fails_the_build() {
    let s = Sandbox::new();
    for flags in ["-L. -lnumbers -Wl,-rpath,$PWD", "-L. -lnumbers", "$PWD/libnumbers.so"] {
        s.scripted(
            "app",
            &format!("{LIBRARY} -o libnumbers.so; {}", program(&format!("-xnone {flags}"))),
            "",
        );
        assert_refused(&s, &["bin/app needs", "libnumbers.so, which will not be found"]);
    }
    s.ok("install app --skip-checks").says(&["which will not be found"]);
}

#[test]
fn the_build_directory_is_removed_from_rpaths() {
    let s = Sandbox::new();
    let link = program("-Wl,-rpath,$PWD $LDFLAGS -L. -lnumbers");
    s.scripted(
        "app",
        &format!("{LIBRARY} -o libnumbers.so; install -Dt $PREFIX/lib *.so; {link}"),
        "",
    );
    s.ok("install app");
    let rpath = s.sh(&format!("patchelf --print-rpath {}/bin/app", s.prefix_of("app")));
    assert!(rpath.starts_with("/dev/null/"), "{rpath}");
    s.lmod_prints("module load app; app", "42");
}

#[test]
fn an_rpath_names_the_packages_library_directory_only_once_and_only_if_it_exists() {
    let s = Sandbox::new();
    let link = program("$LDFLAGS -L. -lnumbers");
    for (install, expected) in [
        ("install -Dt $PREFIX/lib *.so", &["lib"][..]),
        ("install -Dt $PREFIX/lib64 *.so", &["lib64"]),
        ("install -Dt $PREFIX/lib *.so; ln -s lib $PREFIX/lib64", &["lib"]),
        ("install -Dt $PREFIX/lib64 *.so; mkdir $PREFIX/lib", &["lib", "lib64"]),
        ("install -Dt $PREFIX/own *.so; ln -s own $PREFIX/lib", &["lib"]),
    ] {
        s.scripted("app", &format!("{LIBRARY} -o libnumbers.so; {install}; {link}"), "");
        s.ok("install app");
        let prefix = s.prefix_of("app");
        let rpath = s.sh(&format!("patchelf --print-rpath {prefix}/bin/app"));
        let own = rpath.split(':').filter_map(|dir| dir.strip_prefix(&format!("{prefix}/")));
        assert_eq!(Vec::from_iter(own), expected, "{install}");
        s.lmod_prints("module load app; app", "42");
    }
}

#[test]
fn a_program_must_find_its_own_library_but_a_plugin_need_not() {
    let s = Sandbox::new();
    let library = format!("mkdir -p $PREFIX/private; {LIBRARY} -o $PREFIX/private/libnumbers.so");
    let script = format!("{library}; {}", program("-L$PREFIX/private -lnumbers"));
    s.scripted("app", &script, "");
    assert_refused(&s, &["bin/app needs libnumbers.so"]);
    s.scripted("app", &script, "module: {prepend: {LD_LIBRARY_PATH: '{{ prefix }}/private'}}");
    s.ok("install app");
    s.scripted("app", &format!("{script}; mv $PREFIX/bin $PREFIX/plugins"), "");
    s.ok("install app");
}

#[test]
fn a_library_from_elsewhere_must_be_declared() {
    let s = Sandbox::new();
    s.sh(&format!("mkdir -p stray/lib; {LIBRARY} -o stray/lib/libnumbers.so"));
    s.recipe("vendor", "external: @/stray");
    let script = program("-L@/stray/lib -lnumbers -Wl,-rpath,@/stray/lib");
    s.scripted("app", &script, "");
    assert_refused(&s, &[&s.expand("gets @/stray/lib/libnumbers.so"), "unchecked_libraries"]);
    for rest in ["depends: vendor", "unchecked_libraries: libnum*", "options: {numbers: @/stray}"] {
        s.scripted("app", &script, rest);
        s.ok("install app --force");
    }
    s.scripted("app", &script, "");
    s.write("stackup.yaml", "build_env: {PATH: @/stray/bin}");
    s.ok("install app --force");
}

#[test]
fn a_missing_library_of_a_prebuilt_wheel_is_a_warning() {
    let s = Sandbox::new();
    let link = program("-L. -lnumbers");
    let script = format!(
        "unset LD_RUN_PATH; {LIBRARY} -o libnumbers.so; {link}
        mkdir -p $PREFIX/lib/python3.11; mv $PREFIX/bin $PREFIX/lib/python3.11/site-packages"
    );
    s.scripted("app", &script, "");
    s.ok("install app").says(&["site-packages/app needs libnumbers.so"]);
}

#[test]
fn a_linked_build_dependency_is_needed_at_run_time() {
    // It is a build dependency itself, or a dependency of one.
    for direct in ["numbers", "tool"] {
        let s = Sandbox::new();
        s.scripted(
            "numbers",
            &format!("mkdir $PREFIX/lib; {LIBRARY} -o $PREFIX/lib/libnumbers.so"),
            "",
        );
        s.tool("tool", "", "depends: numbers");
        let script = format!("echo app >>@/built; {}", program("$LDFLAGS -lnumbers"));
        s.scripted("app", &script, &format!("build_depends: {direct}"));
        s.ok("install app --cache @/cache --push")
            .says(&["it links libnumbers.so", "under `depends`"]);
        s.take_built();
        s.ok("install app");
        assert_eq!(s.take_built(), "");
        s.stackup("uninstall numbers").exits(2).says(&["app"]);

        s.ok("install numbers --force");
        assert!(s.take_built().contains("app"));
        s.ok("gc --keep 1");
        s.lmod_prints("module load app; app", "42");

        s.sh("stackup relocate --to @/moved --yes; rm -rf site");
        s.sh("stackup run app --prefix moved -- app | grep -x 42");
        s.ok("install app --cache @/cache");
        s.lmod_prints("module load app; app", "42");
    }
}

#[test]
fn a_link_that_users_would_find_broken_fails_the_build() {
    let s = Sandbox::new();
    for link in
        ["ln -s $PWD/data $PREFIX/data", "mkdir $PREFIX/bin; ln -s ../../src/app $PREFIX/bin/app"]
    {
        s.scripted("app", &format!("touch data; {link}"), "");
        assert_refused(&s, &["is a link to", "cp -L"]);
    }
    s.scripted("app", "ln -s missing $PREFIX/unused", "");
    s.ok("install app");
}

#[test]
fn a_build_must_install_a_file_unless_it_only_gathers_or_sets_variables() {
    let s = Sandbox::new();
    s.tool("part", "", "");
    for rest in ["", "depends: part", "module: {env: {APP_ROOT: '{{ prefix }}'}}"] {
        s.scripted("app", "mkdir -p $PREFIX/bin stage; touch stage/app", rest);
        assert_refused(&s, &["installed no file"]);
    }
    s.recipe("bundle", "depends: part");
    s.scripted("settings", "test -d /usr", "module: {env: {THREADS: '4'}}");
    s.scripted("tested-bundle", "part", "depends: part");
    s.ok("install bundle settings tested-bundle");
}

#[test]
fn installed_files_are_readable_as_far_as_the_umask_allows() {
    let s = Sandbox::new();
    let script = "cd $PREFIX; mkdir dir; touch dir/{data,open,tool}
        chmod 0 dir/data; chmod 666 dir/open; chmod 700 dir/tool dir";
    s.scripted("app", script, "");
    for (umask, modes) in [("022", "755 444 644 755"), ("027", "750 440 644 750")] {
        s.sh(&format!("umask {umask}; stackup install app --force"));
        let stat = format!("cd {}; echo $(stat -c %a dir dir/*)", s.prefix_of("app"));
        assert_eq!(s.sh(&stat).trim_end(), modes);
    }
    s.ok("verify");
}
