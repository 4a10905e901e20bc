//! The `tuning` key, on a real Automake project with two directories.

use crate::support::{Sandbox, assert_has};

/// Writes the recipe `toy`. Its program prints a word from a generated header, through a library in
/// each directory. The compiler is `@/cc`, which runs `hook` first when it compiles a library.
fn project(s: &Sandbox, hook: &str, rest: &str) {
    let files = [
        (
            "configure.ac",
            "AC_INIT([toy], [1.0])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CC\n\
             LT_INIT([disable-static])\nAC_CONFIG_FILES([Makefile a/Makefile b/Makefile])\nAC_OUTPUT\n",
        ),
        (
            "Makefile.am",
            "SUBDIRS = a b .\nbin_PROGRAMS = hello\nhello_LDADD = b/libb.la\n\
             install-data-local:\n\techo '$(SHELL) $(MAKEFLAGS)' >$(prefix)/how\n",
        ),
        ("hello.c", "#include <stdio.h>\nconst char *b(void);\nint main(void) { puts(b()); }\n"),
        (
            "a/Makefile.am",
            "noinst_LTLIBRARIES = liba-1.la\nliba_1_la_SOURCES = liba.c\nBUILT_SOURCES = word.h\n\
             word.h:\n\tsleep 0.2; echo '#define WORD \"tuned\"' >$@\n",
        ),
        ("a/liba.c", "const char *a(const char *word) { return word; }\n"),
        ("b/Makefile.am", "noinst_LTLIBRARIES = libb.la\nlibb_la_LIBADD = ../a/liba-1.la\n"),
        (
            "b/libb.c",
            "#include \"../a/word.h\"\nconst char *a(const char *);\n\
             const char *b(void) { return a(WORD); }\n",
        ),
    ];
    s.script("cc", &format!("if [[ $* == *-c\\ lib?.c* ]]; then {hook}\nfi\nexec gcc \"$@\""));
    write_project(s, &files, "CC=@/cc", rest);
}

fn write_project(s: &Sandbox, files: &[(&str, &str)], args: &str, rest: &str) {
    files.iter().for_each(|(name, text)| s.write(&format!("recipes/toy/{name}"), text));
    let names = stackup_core::join(files.iter().map(|(name, _)| format!("toy/{name}")), ", ");
    s.recipe("toy", &format!("files: [{names}]\nbuild: {{dir: toy, autotools: [{args}]}}\n{rest}"));
}

#[test]
fn compile_ahead_compiles_two_directories_at_once() {
    let s = Sandbox::new();
    // Each compiler waits for the other, which Automake's own order would never start.
    let hook = "touch @/started-${PWD##*/}
        for _ in $(seq 3000); do [ -e @/started-a -a -e @/started-b ] && break; sleep 0.01; done
        ls @/started-a @/started-b >/dev/null || exit";
    project(&s, hook, "tuning: [compile_ahead, dash, parallel_install]");
    s.ok("install toy --jobs 2");
    s.lmod_prints("module load toy; hello", "tuned");
    let log = s.ok("logs toy").never_says("***").stdout;
    let (ahead, rest) = log.split_once("==> autotools: make\n").unwrap();
    assert_has(ahead, &["-o liba-1.la", "-o hello.o"]);
    assert!(!ahead.contains("-o libb.la"), "it contains a library of another directory");
    assert!(!rest.contains("--mode=compile"), "{rest}");
    assert_has(&s.toy_file("how"), &["/dash ", "--jobserver-auth"]);
}

#[test]
fn compile_ahead_keeps_the_order_of_fortran_directories() {
    let s = Sandbox::new();
    let files = [
        (
            "configure.ac",
            "AC_INIT([toy], [1.0])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_FC\nAC_PROG_RANLIB\n\
             AC_CONFIG_FILES([Makefile z/Makefile])\nAC_OUTPUT\n",
        ),
        (
            "Makefile.am",
            "SUBDIRS = z\nbin_PROGRAMS = hello\nhello_SOURCES = hello.f90\nAM_FCFLAGS = -Iz\n",
        ),
        ("hello.f90", "use words\nprint '(a)', word\nend\n"),
        ("z/Makefile.am", "noinst_LIBRARIES = libz.a\nlibz_a_SOURCES = words.f90\n"),
        ("z/words.f90", "module words\ncharacter(*), parameter :: word = 'ordered'\nend\n"),
    ];
    write_project(&s, &files, "", "tuning: compile_ahead");
    s.ok("install toy --jobs 4");
    s.lmod_prints("module load toy; hello", "ordered");
    let log = s.ok("logs toy").never_says("***").stdout;
    assert_has(log.split_once("==> autotools: make\n").unwrap().0, &["-o hello.o"]);
}

#[test]
fn a_compiler_error_is_reported_by_the_ordinary_make() {
    let s = Sandbox::new();
    project(&s, "echo 'error: bad file'; exit 1", "tuning: compile_ahead");
    s.stackup("install toy").exits(1).says(&["failed at autotools: make:", "error: bad file"]);
}

#[test]
fn tuning_follows_its_conditions_and_rebuilds_nothing() {
    let s = Sandbox::new();
    project(&s, ":", "tuning: [{value: dash, when: version > 1.0}]");
    s.ok("install toy").never_says("compile ahead");
    assert_has(&s.toy_file("how"), &["/bash "]);
    project(&s, ":", "tuning: [dash, compile_ahead]");
    s.ok("plan toy").says(&["0 to build"]);
    project(&s, ":", "tuning: compile_head");
    s.stackup("plan toy").exits(2).says(&["toy.yaml:", "compile_ahead"]);
}
