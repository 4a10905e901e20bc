//! `--compiler-cache`, with the real ccache and compilers.

use crate::support::Sandbox;

const SOURCES: &str =
    "files: [hello.c, same.cpp, Makefile, CMakeLists.txt, configure.ac, Makefile.am]
options: {word: one}
build_depends: [c, cxx]";

/// Only hello.c depends on the option and the prefix. Each build system installs the path of its C
/// compiler, as MPI's and HDF5's wrappers do.
fn write_sources(s: &Sandbox) {
    let files = [
        ("hello.c", "#include <stdio.h>\nint main(void) { puts(WORD); puts(COMPILER); }\n"),
        ("same.cpp", "int same() { return 1; }\n"),
        (
            "Makefile",
            "CPPFLAGS = -g -I$(CURDIR) -DWORD='\"$(WORD)\"' -DCOMPILER='\"$(CC)\"'\n\
             hello: same.o hello.o\ninstall:\n\tinstall -D hello $(PREFIX)/bin/hello\n\
             \techo $(CC) >$(PREFIX)/compiler\n",
        ),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.16)\nproject(toy C CXX)\n\
             add_executable(hello hello.c same.cpp)\ninstall(TARGETS hello)\n\
             add_compile_definitions(WORD=\"${WORD}\" COMPILER=\"${CMAKE_C_COMPILER}\")\n\
             file(WRITE ${CMAKE_INSTALL_PREFIX}/compiler \"${CMAKE_C_COMPILER}\\n\")\n",
        ),
        (
            "configure.ac",
            "AC_INIT([toy], [1.0])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CC\n\
             AC_PROG_CXX\nAC_DEFINE_UNQUOTED([WORD], [\"$with_word\"])\n\
             AC_DEFINE_UNQUOTED([COMPILER], [\"$CC\"])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        ),
        (
            "Makefile.am",
            "bin_PROGRAMS = hello\nhello_SOURCES = hello.c same.cpp\n\
             install-data-local:\n\techo $(CC) >$(prefix)/compiler\n",
        ),
    ];
    files.iter().for_each(|(name, text)| s.write(&format!("recipes/{name}"), text));
}

/// Returns the counts since the last call: hits without the preprocessor, hits with it, and misses.
fn take_counts(s: &Sandbox, dir: &str) -> [u32; 3] {
    let text = s.sh(&format!("ccache -d {dir} --print-stats; ccache -d {dir} --zero-stats"));
    ["direct_cache_hit\t", "preprocessed_cache_hit\t", "cache_miss\t"]
        .map(|key| text.lines().find_map(|line| line.strip_prefix(key)).unwrap().parse().unwrap())
}

#[test]
fn another_option_in_another_site_compiles_only_what_it_changes() {
    for step in [
        "make: 'WORD={{ options.word }}'",
        "cmake: '-DWORD={{ options.word }}'",
        "autotools: ['--with-word={{ options.word }}', 'CC={{ deps.c.cc }}']",
    ] {
        let mut s = Sandbox::new();
        write_sources(&s);
        s.recipe("toy", &format!("{SOURCES}\nbuild:\n  - {step}"));
        s.set("STACKUP_COMPILER_CACHE_DIR", "cache");
        s.ok("install toy --compiler-cache --prefix @/first --build-dir @/scratch");
        assert_eq!(take_counts(&s, "cache"), [0, 0, 2], "{step}");
        s.ok("install toy,word=two --compiler-cache");
        assert_eq!(take_counts(&s, "cache"), [0, 1, 1], "{step}");
        s.lmod_prints("module load toy; hello | tr -s /", "two\n/usr/bin/gcc");
        assert_eq!(s.toy_file("compiler"), "/usr/bin/gcc\n", "{step}");
        s.ok("verify");
        s.ok("plan toy").says(&["0 to build"]);
        s.ok("install toy --force");
        assert_eq!(take_counts(&s, "cache"), [0, 0, 0], "{step}");
    }
}

#[test]
fn a_script_finds_the_cache_on_its_path() {
    let s = Sandbox::new();
    s.scripted("toy", "echo 'int one;' >a.c; cc -c a.c -o $PREFIX/a.o", "");
    s.ok("install toy --compiler-cache");
    s.ok("install toy --compiler-cache --force");
    assert_eq!(take_counts(&s, "site/stackup/compiler-cache"), [1, 0, 1]);
}

#[test]
fn a_new_build_of_a_dependency_recompiles_only_if_its_headers_differ() {
    let s = Sandbox::new();
    let header =
        "mkdir $PREFIX/include; echo '#define VALUE {{ options.value }}' >$PREFIX/include/lib.h";
    s.scripted("lib", header, "options: {value: '1', other: a}");
    s.write("recipes/a.c", "#include <lib.h>\nint main(void) { return VALUE; }\n");
    // ccache does not trust a header that is less than a second old.
    let compile = "sleep 1.1; cc -c a.c -o implicit.o; cc -I{{ deps.lib.prefix }}/include -c a.c -o explicit.o
        for name in implicit explicit; do cc $name.o -o $PREFIX/$name; done";
    s.scripted("toy", compile, "files: a.c\ndepends: lib");
    for (request, counts, value) in [
        ("toy", [0, 0, 2], 1),
        ("toy --force", [2, 0, 0], 1),
        ("toy lib,other=b", [0, 1, 1], 1),
        ("toy lib,value=2", [0, 0, 2], 2),
    ] {
        s.ok(&format!("install {request} --compiler-cache"));
        assert_eq!(take_counts(&s, "site/stackup/compiler-cache"), counts, "{request}");
        for name in ["implicit", "explicit"] {
            s.shell("bash", &format!("{}/{name}", s.prefix_of("toy"))).exits(value);
        }
    }
}

/// Like the real hipcc, this one takes its target from a variable.
#[test]
fn hip_code_is_never_reused_for_another_target() {
    let s = Sandbox::new();
    s.script(
        "hipcc",
        "exec clang++-19 -nogpulib -nogpuinc --offload-arch=$HCC_AMDGPU_TARGET \"$@\"",
    );
    s.write("recipes/code.hip", "__attribute__((device)) int one = 1;\n");
    s.scripted(
        "toy",
        "HCC_AMDGPU_TARGET={{ options.target }} $HIPCC -x hip -c code.hip -o code.o; cp code.o $PREFIX",
        "files: code.hip\noptions: {target: gfx90a}\nenv: {HIPCC: @/hipcc}",
    );
    for (target, counts) in [("gfx90a", [0, 0, 1]), ("gfx942", [0, 0, 1]), ("gfx90a", [1, 0, 0])] {
        s.ok(&format!("install toy,target={target} --compiler-cache --force"));
        assert_eq!(take_counts(&s, "site/stackup/compiler-cache"), counts, "{target}");
        s.ok(&format!("inspect {}/code.o", s.prefix_of("toy"))).says(&[target]);
    }
}

#[test]
fn a_missing_ccache_is_reported_before_any_build() {
    let s = Sandbox::new();
    s.tool("toy", "x", "");
    let hide = "mount --bind /dev/null $(command -v ccache); stackup install toy --compiler-cache";
    s.shell("bash", &format!("unshare -Urm bash -ec '{hide}'"))
        .exits(2)
        .says(&["--compiler-cache needs ccache", "install the OS package"]);
    assert_eq!(s.take_built(), "");
}
