//! `recipe new`, `lint`, `ls` and `show`, `extends:`, `shell`, and the manual's walk-through.

use crate::support::server::{Server, files, ok_response};
use crate::support::{Sandbox, assert_has, repository};

#[test]
fn new_with_only_a_name_installs_as_it_is_and_overwrites_nothing() {
    let mut s = Sandbox::new();
    s.set("STACKUP_RECIPES", "");
    let run = s.ok("recipe new hello");
    assert_eq!(run.stdout, s.expand("@/site/stackup/recipes/hello.yaml\n"));
    s.sh(run.stderr.lines().last().unwrap());
    s.lmod_prints("module load hello; hello", "hello works");
    s.stackup("recipe new hello").exits(2).says(&["already exists"]);
    s.stackup("recipe new other --path nowhere").exits(2).says(&["nowhere does not exist"]);
    s.stackup("recipe new ../up").exits(2).says(&["not a valid name"]);
}

#[test]
fn new_recognises_each_build_system_and_the_result_installs() {
    let install = "install:\n\tinstall -D hello $(PREFIX)/bin/hello\n";
    let cases = [
        (
            "configure",
            format!("#!/bin/sh\nprintf 'all:\\n{}' >Makefile", install.replace('\n', "\\n")),
            "autotools",
        ),
        (
            "CMakeLists.txt",
            "project(a NONE)\ninstall(PROGRAMS hello DESTINATION bin)".into(),
            "cmake",
        ),
        ("meson.build", "project('a')\ninstall_data('hello', install_dir: 'bin')".into(), "meson"),
        ("Makefile", format!("all:\n{install}"), "make"),
        ("bin/hello", "echo hi".into(), "copy"),
    ];
    for (file, text, step) in cases {
        let s = Sandbox::new();
        s.write("src/toy-1.10/hello", "echo hi");
        s.write(&format!("src/toy-1.10/{file}"), &text);
        s.sh("chmod -R +x src; tar -C src -czf v1.10.tar.gz toy-1.10");
        let server = Server::http(files(s.root.clone()));
        s.ok(&format!("recipe new toy --url {}/v1.10.tar.gz", server.url));
        assert_has(&s.read("recipes/toy.yaml"), &[&format!("  - {step}:")]);
        s.ok("install toy");
        s.lmod_prints("module load toy/1.10; hello", "hi");
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn new_accepts_a_directory_or_a_single_file_and_rejects_a_web_page() {
    let s = Sandbox::new();
    s.write("work/py3tool-0.3/setup.py", "");
    s.write("work/py3tool-0.3/.git/HEAD", "");
    s.ok("recipe new py3tool --path work/py3tool-0.3");
    assert_has(&s.read("recipes/py3tool.yaml"), &["  0.3:", "  - pip:"]);
    assert_eq!(
        s.sh("tar -tf recipes/py3tool-source.tar.gz | grep -v '/$'"),
        "py3tool\npy3tool/setup.py\n"
    );

    s.write("my tools/greet", "echo hi");
    s.sh("stackup recipe new greet --path 'my tools/greet' --version 7; stackup install greet");
    s.lmod_prints("module load greet/7; greet", "hi");

    let page = Server::http(|_| ok_response(b"<html>log in</html>"));
    s.stackup(&format!("recipe new page --url {}/a.tgz", page.url)).exits(1).says(&["HTML page"]);
    assert!(!s.path("recipes/page.yaml").exists());
}

#[test]
fn lint_finds_a_typo_in_a_branch_that_a_plan_does_not_take() {
    let s = Sandbox::new();
    s.ok("recipe lint").says(&["No errors in"]);
    s.recipe(
        "toy",
        "options: {hip: false}
depends:
  - {name: zlib, version: 9, when: options.hip}
  - {name: rcom, when: options.hip}
build:
  - {run: 'echo {{ deps.zlib.prefx }}', when: options.hip}
  - run: '{% if options.hpi %}a{% endif %}'
  - {run: 'echo {{ deps.zlib.prefix }} {{ gfx.comma }}', when: options.hip}
  - {run: 'echo {{ gfx.coma }}', when: os == plan9}",
    );
    s.ok("plan toy");
    let errors = [
        "toy.yaml:6:12: zlib has no version 9",
        "did you mean `rocm`",
        "toy.yaml:9:11",
        "did you mean `prefix`",
        "did you mean `hip`",
        "toy.yaml:12:11",
    ];
    assert_eq!(
        s.stackup("recipe lint toy").exits(2).says(&errors).stderr.matches("error:").count(),
        5
    );
}

#[test]
fn ls_searches_and_shows_test_levels() {
    let s = Sandbox::new();
    s.ok("recipe ls FOURIER")
        .says(&["fftw", "3.3.10", "upstream: planned, distro: built"])
        .never_says("zlib");
    assert_eq!(
        s.ok("recipe ls deflate --json").json()["recipes"][0]["versions"][0]["proof"]["distro"],
        "built"
    );
}

fn with_base() -> Sandbox {
    let s = Sandbox::new();
    s.write(
        "base/Makefile",
        "all:\ninstall:\n\techo $(A) $(B) $(C) $$(cat word) >$(PREFIX)/said\n",
    );
    s.write("base/word", "old\n");
    s.write(
        "base/toy.yaml",
        "name: toy\nversions: {1: {}}\noptions: {mode: {default: a, choices: [a, b]}}\nfiles: [Makefile, word]\n\
         build: {make: ['A={{ options.mode }}', {value: B=b, when: os}]}\nmodule: {env: {KEPT: 1.10, CHANGED: old}}",
    );
    s
}

#[test]
fn extends_changes_a_version_an_argument_a_patch_and_a_variable() {
    let s = with_base();
    s.write("recipes/new.patch", "--- a/word\n+++ b/word\n@@ -1 +1 @@\n-old\n+new\n");
    s.write(
        "recipes/toy.yaml",
        "extends: toy\nversions: {2: {}}\noptions: {mode: b}\nadd_args: C=c\nremove_args: B=b\npatches: new.patch\nmodule: {env: {CHANGED: new}}",
    );
    s.write("recipes/a-fork.yaml", "name: a-fork\nextends: toy\nreplace: patches");
    let both = "--recipes recipes --recipes base";
    s.ok(&format!("install toy a-fork@1 {both}"));
    assert_eq!(s.toy_file("said"), "b c new\n");
    assert_eq!(s.sh(&format!("cat {}/said", s.prefix_of("a-fork"))), "b c old\n");
    s.lmod_prints("module load toy/2; echo $KEPT $CHANGED", "1.10 new");
    s.ok(&format!("recipe show toy {both}")).says(&[
        &s.expand("# extends @/base/toy.yaml"),
        &s.expand("- C=c  # from @/recipes/toy.yaml\n"),
        "KEPT: 1.10\n",
    ]);
}

#[test]
fn an_error_in_an_extension_points_into_its_own_file() {
    let s = with_base();
    let cases = [
        ("extends: tyo", "toy.yaml:1:10: there is no recipe for `tyo`"),
        ("extends: toy\nremove_args: [B=c]", "toy.yaml:2:15: unknown argument `B=c`"),
        ("extends: toy\nreplace: [biuld]", "did you mean `build`"),
        ("extends: toy\nmodule:\n  evn: {A: b}", "recipes/toy.yaml:3:3: unknown key `evn`"),
        ("extends: toy\nenv: {A: b, A: c}", "recipes/toy.yaml:2:13: duplicate key `A`"),
        ("extends: toy\nversions: [2]", "recipes/toy.yaml:2:11: expected a mapping"),
        ("extends: toy\nadd_args: ['{{ nope }}']", "recipes/toy.yaml:2:12: cannot render"),
        (
            "extends: toy\noptions: {mode: {default: c, choices: a}}",
            "recipes/toy.yaml:2:17: default",
        ),
        ("name: a\nextends: b", "in a circle"),
    ];
    for (text, message) in cases {
        s.write(
            "recipes/b.yaml",
            if text.starts_with("name") {
                "name: b\nextends: a"
            } else {
                "name: b\nversions: {1: {}}"
            },
        );
        s.write("recipes/toy.yaml", text);
        s.stackup("plan toy --recipes recipes --recipes base").exits(2).says(&[message]);
    }
}

#[test]
fn what_show_prints_is_the_same_recipe() {
    let s = Sandbox::new();
    let listed = s.ok("recipe ls --json").json();
    let names: Vec<&str> = listed["recipes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|recipe| recipe["name"].as_str().unwrap())
        .collect();
    s.write("all.yaml", &format!("specs: [{}]", names.join(", ")));
    s.sh(&format!(
        "find {}/recipes -type f -not -name '*.yaml' -exec cp -t recipes {{}} +",
        repository().display()
    ));
    let plan = || s.ok("plan --stack @/all.yaml --rocm 6.4.1 --gfx gfx90a --json").stdout;
    let built_in = plan();
    names
        .iter()
        .for_each(|name| s.write(&format!("recipes/{name}.yaml"), &format!("extends: {name}")));
    assert_eq!(plan(), built_in);
    names.iter().for_each(|name| {
        s.write(&format!("recipes/{name}.yaml"), &s.ok(&format!("recipe show {name}")).stdout)
    });
    assert_eq!(plan(), built_in);
}

#[test]
fn shell_opens_a_failed_build_with_its_environment() {
    let mut s = Sandbox::new();
    s.set("MINE", "the user's");
    s.tool("dep", "from dep", "");
    s.recipe(
        "toy",
        "depends: dep\nenv: {WORD: a b}\nbuild: {dir: below, run: 'touch evidence; false'}",
    );
    s.stackup("install toy").exits(1).says(&["stackup shell toy"]);
    assert_eq!(
        s.sh("echo 'ls; dep; echo $WORD ${MINE-clean}' | stackup shell toy"),
        "evidence\nfrom dep\na b clean\n"
    );
    s.stackup("shell dep").exits(2).says(&["no failed build"]);
}

#[test]
fn the_manuals_walk_through_runs() {
    let s = Sandbox::new();
    s.fake_rocm("opt/rocm", "6.4.1");
    s.script("opt/vendor/mpi-8.1/bin/mpicc", "exec cc \"$@\"");
    s.script("julia-1.11.5/bin/julia", "echo julia version 1.11.5");
    s.write(
        "halo-2.1/CMakeLists.txt",
        "project(halo C)\nfind_library(HIP amdhip64 REQUIRED)\nlist(TRANSFORM GPU_TARGETS PREPEND amdgcn-amd-amdhsa--)\n\
         file(WRITE a.c \"const char *code = \\\"${GPU_TARGETS} ${MPI_C_COMPILER}\\\";\")\n\
         add_library(halo SHARED a.c)\ninstall(TARGETS halo)\n",
    );
    let page = std::fs::read_to_string(repository().join("docs/site-recipes.md"))
        .unwrap()
        .replace(" /opt/", " @/opt/");
    let mut printed = String::new();
    for (language, block) in
        page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
    {
        if language == "sh" {
            printed += &s.sh(block);
            continue;
        }
        let file = block.lines().next().unwrap().trim_start_matches("# ");
        let source = file.replace(".yaml", "");
        let local = |line: &str| match line.trim().split_once(": ") {
            Some(("url", _)) => format!("      url: file://@/{source}.tar\n"),
            Some(("sha256", _)) => format!(
                "      sha256: {:.64}\n",
                s.sh(&format!("tar -cf {source}.tar {source}-*; sha256sum {source}.tar"))
            ),
            _ => format!("{line}\n"),
        };
        s.write(&format!("recipes/{file}"), &block.lines().map(local).collect::<String>());
    }
    assert_has(&printed, &["julia version 1.11.5", "- --with-verbs  # from"]);
    assert!(!printed.contains("--enable-mt"));
    s.sh(&format!("grep -q @/opt/vendor/mpi-8.1/bin/mpicc {}/lib/libhalo.so", s.prefix_of("halo")));
    s.lmod_prints("module load rocm halo; echo $LOADEDMODULES", "rocm/6.4.1:site-mpi/8.1:halo/2.1");
}

#[test]
fn the_schema_accepts_every_built_in_recipe_and_rejects_a_typo() {
    let s = Sandbox::new();
    s.write("schema.json", &s.ok("recipe schema").stdout);
    s.write("typo.yaml", "name: toy\nversions: {1: {}}\nbuild: [{cmake: {arsg: [a]}}]");
    let validate = |file: &str| {
        let to_json = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)";
        s.shell("bash", &format!("/usr/bin/python3 -c '{to_json}' <{file} | /usr/bin/python3 -m jsonschema schema.json"))
    };
    for file in s.sh(&format!("grep -rl '^name:' {}/recipes", repository().display())).lines() {
        validate(file).exits(0);
    }
    validate("typo.yaml").exits(1).says(&["arsg"]);
}

#[test]
fn the_schema_has_exactly_the_keys_that_the_parser_accepts() {
    let s = Sandbox::new();
    let schema = s.ok("recipe schema").json();
    let cases = [
        ("", "_____: 1"),
        ("item", "env: {A: @}"),
        ("version", "  2: @"),
        ("source", "  2: {source: @}"),
        ("option", "options: {a: @}"),
        ("requirement", "requires: @"),
        ("dependency", "depends: @"),
        ("os_package", "os_packages: @"),
        ("file", "files: @"),
        ("check", "checks: @"),
        ("step", "build: @"),
        ("tuning", "tuning: @"),
        ("autotools", "build: {autotools: @}"),
        ("make", "build: {make: @}"),
        ("cmake", "build: {cmake: @}"),
        ("pip", "build: {pip: @}"),
        ("copy", "build: {copy: @}"),
        ("module", "module: @"),
        ("function", "module: {functions: {a: @}}"),
    ];
    assert_eq!(schema["definitions"].as_object().unwrap().len(), cases.len() - 1);
    for (name, template) in cases {
        // For a key that resembles no valid key, the error lists all the valid keys.
        s.recipe("toy", &template.replace('@', "{_____: 1}"));
        let error = s.stackup("recipe lint").exits(2).stderr;
        let mut accepted: Vec<&str> =
            error.split_once("choose from: ").unwrap().1.trim().split(", ").collect();
        let definition = if name.is_empty() { &schema } else { &schema["definitions"][name] };
        if name.is_empty() {
            accepted.extend(["extends", "replace", "add_args", "remove_args"]);
        }
        accepted.sort_unstable();
        let listed = definition["properties"]
            .as_object()
            .or(definition["anyOf"][0]["properties"].as_object())
            .unwrap();
        assert_eq!(listed.keys().collect::<Vec<_>>(), accepted, "{name}");
    }
}

#[test]
fn an_export_that_an_option_turned_off_is_named() {
    let s = Sandbox::new();
    let exports = "exports: {fc: {value: f90, when: options.fortran}}";
    s.tool("lib", "x", &format!("options: {{fortran: true}}\n{exports}"));
    s.tool("app", "x", "depends: lib\nenv: {FC: '{{ deps.lib.fc }}'}");
    s.ok("plan app");
    s.stackup("plan lib,fortran=false app")
        .exits(2)
        .says(&["app needs `fc` from lib, which has it only if `options.fortran`"]);
}
