//! Switching between toolchains in real Lmod and Environment Modules.

use crate::support::Sandbox;
use crate::support::toolchains::TWO_TOOLCHAINS;

const ONE: &str = "2.0 red red east";
const TWO: &str = "2.0 blue blue west";

fn site(more: &str) -> Sandbox {
    let s = Sandbox::with_toy_toolchains();
    let file = format!("{TWO_TOOLCHAINS}{more}\nspecs: [io, script]");
    s.sync(&file.replace("@/rocm-6", "[@/rocm-6, @/rocm-7]"));
    s
}

#[test]
fn one_command_switches_the_toolchain_and_reloads_the_packages() {
    let s = site("");
    let script = "module load rocm toolchain/one io script; io; module load toolchain/two; io; zip; west; $FC; script
        ! command -v east; module load toolchain/one; io; $FC";
    let run = s.lmod(script).exits(0).never_says("Warning");
    assert_eq!(
        run.stdout,
        format!("{ONE}\n{TWO}\n2.0 blue\n1.0 blue blue\nblue\n2.0 script\n{ONE}\nred\n")
    );
}

#[test]
fn without_a_toolchain_module_the_first_toolchain_is_visible() {
    let s = site("");
    s.lmod_prints(
        "module load rocm io; io; module load toolchain/two; io",
        &format!("{ONE}\n{TWO}"),
    );
    s.lmod_prints("module load toolchain; $CC", "red");
    for leave in ["unload toolchain", "purge"] {
        let script =
            format!("module load rocm toolchain/two; module {leave}; module load rocm io; io; zip");
        s.lmod_prints(&script, &format!("{ONE}\n2.0 red"));
    }
}

#[test]
fn rocm_and_the_toolchain_load_in_either_order_and_switch_independently() {
    let s = site("");
    s.lmod_prints("module load toolchain/two zip; zip; ! module is-avail io", "2.0 blue");
    let script = "module load toolchain/two rocm/6.4.1 io; io; module load rocm/7.0.2; io
        command -v io | grep -o 'rocmplus-[0-9.]*'; module unload rocm; ! command -v io; ! module is-avail io";
    s.lmod_prints(script, &format!("{TWO}\n{TWO}\nrocmplus-7.0.2"));
}

#[test]
fn a_package_that_the_toolchain_lacks_is_not_taken_from_another() {
    let s = Sandbox::with_toy_toolchains();
    s.sync(&format!("{TWO_TOOLCHAINS}specs: [{{spec: io, toolchains: [one]}}]"));
    let script =
        "module load rocm io; module load toolchain/two; ! command -v io; module is-avail io && exit 1
        module load toolchain/one; io";
    s.lmod_prints(script, ONE);
}

#[test]
fn a_new_shell_keeps_the_loaded_toolchain() {
    let s = site("");
    s.lmod_prints(
        "module load rocm toolchain/two; eval \"$(stackup module init)\"; module load io; io; zip",
        &format!("{TWO}\n2.0 blue"),
    );
}

#[test]
fn a_compiler_that_is_part_of_rocm_follows_the_loaded_rocm() {
    let s = site("  amd: {compiler: gpu-cc, mpi: east}");
    let script = "module load rocm/6.4.1 io toolchain/amd; io; zip; module load rocm/7.0.2; io
        echo $CC | grep -o 'rocmplus-[0-9.]*'; module load toolchain/two; io";
    let amd = "2.0 gpu-cc gpu-cc east";
    s.lmod_prints(script, &format!("{amd}\n2.0 gpu-cc\n{amd}\nrocmplus-7.0.2\n{TWO}"));
}

#[test]
fn a_fortran_library_warns_under_another_compiler_in_either_order() {
    let s = Sandbox::with_toy_toolchains();
    s.ok("install io east blue --compiler red --rocm-path @/rocm-6 --gfx gfx90a --tcl-modules");
    for modules in ["io blue", "blue io"] {
        let script = format!("module load rocm; module load {modules}");
        for run in [s.lmod(&script), s.environment_modules(&script)] {
            run.exits(0).says(&["io was built with", "red-fc", "blue-fc"]);
        }
    }
    s.lmod("module load rocm red io; module purge; module load blue zip")
        .exits(0)
        .never_says("built with");
}

#[test]
fn in_the_flat_layout_the_toolchain_is_a_suffix() {
    let s = Sandbox::with_toy_toolchains();
    s.sync(&format!("{TWO_TOOLCHAINS}module_layout: flat\nspecs: [io, script]"));
    s.ok("module ls").says(&["zip/2.0-one", "zip/2.0-two", "script/2.0"]).never_says("script/2.0-");
    assert_eq!(s.ok("module ls").stdout.matches(" Toolchains ").count(), 1);
    let io = s.sh("stackup module ls | grep -o 'io/2[^ ]*-two'");
    s.lmod_prints(&format!("module load {}; io; zip", io.trim()), &format!("{TWO}\n2.0 blue"));
    s.lmod_prints("module load io; io", ONE);
}

#[test]
fn environment_modules_refuses_a_switch_that_would_mix_toolchains() {
    let s = site("tcl_modules: true");
    let prints = |script: &str, expected: String| {
        assert_eq!(s.environment_modules(script).exits(0).stdout.trim_end(), expected);
    };
    prints("module load rocm; module load io; io", ONE.into());
    let script = "module load toolchain/two; module load rocm; module load io; io; $CC
        module purge; module load rocm; module load io; io";
    prints(script, format!("{TWO}\nblue\n{ONE}"));
    s.environment_modules("module load rocm; module load io; module load toolchain/two || io")
        .says(&["is for another toolchain", ONE]);
}

#[test]
fn spider_and_its_cache_know_each_toolchain() {
    for more in ["", "spider_cache: @/spider"] {
        let s = site(more);
        s.lmod("module --redirect spider west/1.0").says(&["toolchain/two"]);
        s.lmod_prints("module load rocm io toolchain/two; io", TWO);
    }
}

#[test]
fn the_spider_cache_covers_every_directory_of_every_toolchain() {
    let s = site("spider_cache: @/spider");
    // Lmod can find these files only by reading the directories.
    s.sh("for file in $(find site -path '*/modulefiles/*/*.lua'); do touch ${file%/*}/uncached.lua; done");
    for loaded in ["rocm/6.4.1", "toolchain/two", "rocm/7.0.2 toolchain/two"] {
        let avail = |flag| s.lmod(&format!("module load {loaded}; module --redirect {flag} avail"));
        avail("").says(&["zip/2.0"]).never_says("uncached");
        avail("--ignore_cache").says(&["uncached"]);
    }
}
