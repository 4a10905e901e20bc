//! The `configure_cache` key, on a real Autoconf project with a nested configure script.

use crate::support::Sandbox;

const INSTALL: &str = "install toy --compiler-cache --force";

/// Each script has two cached checks that log when they run, and looks for a header.
fn write_script(s: &Sandbox, dir: &str, name: &str, rest: &str) {
    let check = |kind: &str| {
        format!(
            "AC_CACHE_VAL([toy_cv_{kind}], [echo {name}-{kind} >>@/ran; toy_cv_{kind}=\"{name}'s \\$x\"])"
        )
    };
    let script = format!(
        "AC_INIT([toy], [1.0])\nAC_PROG_CC\n{}\n{}\nAC_CHECK_HEADER([toy-host.h])\n\
         AC_CACHE_VAL([toy_cv_listed_path], [toy_cv_listed_path=$prefix])\n\
         echo \"$toy_cv_listed $ac_cv_header_toy_host_h $toy_cv_listed_path\" >$prefix/{name}\n\
         {rest}\nAC_OUTPUT\n",
        check("listed"),
        check("other"),
    );
    s.write(&format!("recipes/{dir}/configure.ac"), &script);
}

fn project(s: &Sandbox, step: &str) {
    let rest = "echo 'all install:' >Makefile\nAC_CONFIG_AUX_DIR([.])\nAC_CONFIG_SUBDIRS([inner])";
    write_script(s, "toy", "outer", rest);
    write_script(s, "toy/inner", "inner", "");
    s.recipe(
        "toy",
        &format!(
            "files: [toy/configure.ac, toy/inner/configure.ac]
options: {{extra: false, lib: a}}
configure_cache: [toy_cv_list* ac_cv_header_*, {{value: toy_cv_other, when: version > 1.0}}]
build:
  dir: toy
  autotools:
    args: [{{value: --with-extra, when: options.extra}}, '--with-lib={{{{ options.lib }}}}']
    {step}"
        ),
    );
}

/// Returns the checks that ran since the last call.
fn take_checks(s: &Sandbox) -> String {
    s.sh("xargs <ran; rm ran").trim().to_owned()
}

const ALL: &str = "outer-listed outer-other inner-listed inner-other";
const UNLISTED: &str = "outer-other inner-other";

#[test]
fn a_rebuild_with_another_switch_runs_only_the_unlisted_checks() {
    for step in ["", "out_of_tree: true"] {
        let s = Sandbox::new();
        project(&s, step);
        s.ok(INSTALL);
        assert_eq!(take_checks(&s), ALL);
        s.ok("install toy,extra=true --compiler-cache");
        assert_eq!(take_checks(&s), UNLISTED, "{step}");
        for name in ["outer", "inner"] {
            assert_eq!(s.toy_file(name), format!("{name}'s $x no {}\n", s.prefix_of("toy")));
        }
    }
}

#[test]
fn another_argument_environment_or_recipe_runs_every_check_again() {
    let s = Sandbox::new();
    project(&s, "");
    s.ok(INSTALL);
    take_checks(&s);
    s.ok("install toy --force");
    assert_eq!(take_checks(&s), ALL);
    s.ok("install toy,lib=b --compiler-cache");
    assert_eq!(take_checks(&s), ALL);
    s.write("stackup.yaml", "build_env: {CPPFLAGS: -DOTHER}\n");
    for expected in [ALL, UNLISTED] {
        s.ok(INSTALL);
        assert_eq!(take_checks(&s), expected);
    }
    project(&s, "make_args: V=1");
    s.ok(INSTALL);
    assert_eq!(take_checks(&s), ALL);
    s.write("own.site", "toy_cv_other=mine\n");
    s.write("stackup.yaml", "build_env: {CONFIG_SITE: @/own.site}\n");
    for _ in 0..2 {
        s.ok(INSTALL);
        assert_eq!(take_checks(&s), "outer-listed inner-listed");
    }
}

#[test]
fn a_header_that_was_added_to_the_host_is_found() {
    let s = Sandbox::new();
    project(&s, "");
    let script = format!(
        "mount -t tmpfs none /usr/local/include; stackup {INSTALL}; stackup {INSTALL}
         touch /usr/local/include/toy-host.h; stackup {INSTALL}"
    );
    s.shell("bash", &format!("unshare -Urm bash -ec '{script}'")).exits(0);
    assert_eq!(take_checks(&s), [ALL, UNLISTED, ALL].join(" "));
    assert!(s.toy_file("inner").contains(" yes "));
}
