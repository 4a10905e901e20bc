//! Help, completions, the reference, and output to a terminal or a pipe.

use crate::support::{Sandbox, assert_golden, assert_has};

#[test]
fn the_reference_is_up_to_date() {
    assert_golden("docs/reference.md", &Sandbox::new().ok("manual").stdout);
}

#[test]
fn each_command_has_examples_that_it_accepts_and_lists_only_its_own_settings() {
    let s = Sandbox::new();
    let reference = s.ok("manual").stdout;
    for section in reference.split("\n## ").skip(1) {
        let name = section.lines().next().unwrap();
        let examples = section.split_once("Examples:\n").map_or("", |(_, rest)| rest);
        let examples = Vec::from_iter(examples.lines().take_while(|line| line.starts_with("  ")));
        assert!(!examples.is_empty() || section.contains("<COMMAND>"), "{name} has no example");
        for example in examples {
            let call = &example[example.find(name).expect(example)..];
            let call = call.split(['|', '>', ')']).next().unwrap().split(" -- ").next().unwrap();
            assert_has(&s.sh(&format!("{call} --help")), &["Usage: stackup"]);
        }
    }
    s.ok("cache push --help").says(&["--sign-key <FILE>", "--prefix"]).never_says("--slurm-time");
    s.ok("help module hide").says(&["Examples:"]).never_says("--slurm-time");
    s.ok("plan --help").says(&["--slurm-time", "A SPEC is"]);
}

#[test]
fn completions_load_in_each_shell_whatever_the_settings() {
    let s = Sandbox::new();
    s.write("stackup.yaml", "jobs: [");
    let bash = "source <(stackup completions bash); COMP_WORDS=(stackup module dep) COMP_CWORD=2; _stackup stackup dep module; echo $COMPREPLY";
    assert_eq!(s.sh(bash), "deprecate\n");
    s.shell("fish", "stackup completions fish | source; complete -C 'stackup rollb'")
        .says(&["rollback"]);
    s.shell(
        "zsh",
        "autoload compinit; compinit -u; source <(stackup completions zsh); echo $_comps[stackup]",
    )
    .says(&["_stackup"]);
    s.ok("manual @/man");
    assert_has(&s.read("man/stackup-module-hide.1"), &[".TH stackup-module-hide 1", "undo"]);
}

#[test]
fn a_typo_gets_a_suggestion_and_a_closed_pipe_is_not_an_error() {
    let s = Sandbox::new();
    for (line, suggestion) in [
        ("instal", "install"),
        ("gc --dryrun", "--dry-run"),
        ("plan opnempi", "openmpi"),
        ("module load ucx", "module init"),
        ("search mpi", "recipe ls"),
    ] {
        s.stackup(line).exits(2).says(&[suggestion]);
    }
    for line in ["recipe ls", "completions bash", "--help", "module ls --available"] {
        let closed = format!("exec 3> >(:); wait $!; stackup {line} >&3");
        assert_eq!(s.shell("bash", &closed).exits(0).stderr, "", "{line}");
    }
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let s = Sandbox::new();
    let on_terminal = |vars: &str| {
        s.sh(&format!("TERM=xterm {vars} script -qc 'stackup plan opnempi' /dev/null"))
    };
    assert!(on_terminal("").contains("\x1b["));
    assert!(!on_terminal("NO_COLOR=1").contains('\x1b'));
    s.stackup("plan opnempi").never_says("\x1b");
}

#[test]
fn a_narrow_window_wraps_tables_and_loses_no_word() {
    let s = Sandbox::new();
    let words = |text: &str| Vec::from_iter(text.split_whitespace().map(str::to_owned));
    for (columns, line) in [(50, "info openmpi"), (70, "module ls --available"), (60, "recipe ls")]
    {
        let on_terminal =
            s.sh(&format!("script -qc 'stty cols {columns} rows 24; stackup {line}' /dev/null"));
        let piped = s.ok(line).stdout;
        let is_too_long = |row: &&str| row.chars().count() > columns;
        assert!(piped.lines().skip(1).any(|row| is_too_long(&row)), "{line}");
        assert_eq!(on_terminal.lines().skip(1).find(is_too_long), None);
        assert_eq!(words(&on_terminal), words(&piped));
    }
    s.stackup("").exits(2).says(&["Commands:", "Examples:"]).never_says("--slurm-time");
}

#[test]
fn the_terminal_does_not_echo_ctrl_c_into_the_live_display() {
    let s = Sandbox::new();
    s.tool("toy", "toy", "checks: stty -a -F $(cat @/tty) >@/during");
    s.sh("TERM=xterm script -qc 'tty >tty; stackup install toy; stty -a >after' /dev/null");
    assert!(s.read("during").contains("-echoctl"));
    assert!(s.read("after").contains("echoctl") && !s.read("after").contains("-echoctl"));
}

#[test]
fn the_timeline_has_each_phase_and_marks_the_chain_that_ended_last() {
    let s = Sandbox::new();
    s.tool("base", "base", "");
    s.tool("early", "early", "checks: touch @/early");
    s.tool("top", "top", "depends: [base, late]\nchecks: {name: '<b> & c', run: top}");
    s.tool("late", "late", "depends: [base, early]");
    s.ok("install top --timings").says(&["stackup-timings.html"]);
    let page = s.read("stackup-timings.html");
    assert_has(
        &page,
        &[
            " → late 1.0 → top 1.0.",
            "top 1.0 ★",
            "class=\"check\"",
            "check: &#60;b&#62; &#38; c",
            " s of CPU\"",
        ],
    );
    assert_eq!(
        (page.matches("<th scope").count(), page.matches("<tr class=\"chain\"").count()),
        (4, 3)
    );
    s.ok("install top --timings");
    assert_has(&s.read("stackup-timings.html"), &["nothing to build"]);
}
