//! The CPU and memory budget that all builds share. The tests count concurrent jobs and measure no
//! times.

use crate::support::Sandbox;

/// Writes the script `job NAME`, which logs its start and end. It waits until `peak` jobs have run
/// at once, so the measured concurrency does not depend on timing.
fn with_job_counter(peak: usize) -> Sandbox {
    let s = Sandbox::new();
    s.script(
        "job",
        &format!(
            "echo \"+$1\" >>@/events
             for _ in $(seq 3000); do
               [ $(($(grep -c ^+ @/events) - $(grep -c ^- @/events))) -ge {peak} ] && touch @/reached
               [ -e @/reached ] && break
               sleep 0.01
             done
             sleep 0.1; echo \"-$1\" >>@/events"
        ),
    );
    s.write(
        "recipes/Makefile",
        "all: 1 2 3 4 5 6\n1 2 3 4 5 6:\n\t@@/job $(NAME)\ninstall:\n\ttouch $(PREFIX)/done\n",
    );
    s
}

fn peak(s: &Sandbox) -> i32 {
    let events = s.read("events");
    let running = events.lines().scan(0, |count, event| {
        *count += if event.starts_with('+') { 1 } else { -1 };
        Some(*count)
    });
    running.max().unwrap()
}

#[test]
fn independent_packages_build_at_once_up_to_the_job_limit() {
    let s = with_job_counter(3);
    ["a", "b", "c", "d", "e"]
        .iter()
        .for_each(|name| s.recipe(name, "build: {run: '@/job {{ name }}; touch $PREFIX/done'}"));
    s.ok("install a b c d e --jobs 3");
    assert_eq!(peak(&s), 3);
}

#[test]
fn the_longest_chain_starts_first() {
    let s = Sandbox::new();
    // All wait for `gate`, so that they become ready together.
    s.tool("gate", "x", "");
    s.tool("short", "x", "depends: gate\ncpu_seconds: 50");
    s.tool("low", "x", "depends: gate\ncpu_seconds: 1");
    s.tool("high", "x", "depends: low\ncpu_seconds: 100");
    s.ok("install short high --jobs 1");
    assert_eq!(s.read("built"), "gate\nlow\nhigh\nshort\n");
}

#[test]
fn a_short_chain_leaves_its_slot_to_longer_ones_that_are_about_to_start() {
    let s = with_job_counter(2);
    let counted = |name, rest: &str| {
        s.scripted(name, "@/job {{ name }}; touch $PREFIX/done", rest);
    };
    s.scripted("gate", "sleep 0.3; touch $PREFIX/done", "cpu_seconds: 600");
    counted("left", "depends: gate\ncpu_seconds: 5000");
    counted("right", "depends: gate\ncpu_seconds: 5000");
    counted("spare", "cpu_seconds: 2000");
    s.ok("install left right spare --jobs 2");
    assert_eq!(s.read("events").lines().rfind(|event| event.starts_with('+')), Some("+spare"));

    // This gate outlasts its estimate, because it waits for `spare`.
    let wait = "timeout 120 sh -c 'until [ -e @/spared ]; do sleep 0.01; done'; touch $PREFIX/done";
    s.scripted("gate", wait, "cpu_seconds: 1");
    s.scripted("spare", "touch @/spared $PREFIX/done", "cpu_seconds: 2000");
    s.ok("install left right spare --jobs 2");
}

#[test]
fn all_makes_share_one_jobserver_and_inherited_flags_are_dropped() {
    let mut s = with_job_counter(4);
    s.set("MAKEFLAGS", "-j64 --jobserver-auth=fifo:/nowhere");
    s.recipe("a", "files: Makefile\nbuild: [{make: NAME=a}, {run: 'echo $MAKEFLAGS >@/flags; touch $PREFIX/done'}]");
    s.recipe("b", "files: Makefile\nbuild: {make: NAME=b}");
    s.recipe("c", "files: Makefile\nbuild: {run: make NAME=c; touch $PREFIX/done}");
    s.ok("install a b c --jobs 4");
    assert_eq!(peak(&s), 4);
    let flags = s.read("flags");
    assert!(flags.starts_with("-j --jobserver-auth=") && !flags.contains("fifo"), "{flags}");
}

#[test]
fn other_tools_get_an_explicit_job_count() {
    let s = with_job_counter(2);
    let recipe = "depends: gate\nbuild: {run: 'echo {{ jobs }} $JOBS $MAX_JOBS $CMAKE_BUILD_PARALLEL_LEVEL >>@/shares; @/job x; touch $PREFIX/done'}";
    s.recipe("gate", "");
    s.recipe("a", recipe);
    s.recipe("b", recipe);
    s.ok("install a b --jobs 6");
    assert_eq!(s.read("shares"), "3 3 3 3\n3 3 3 3\n");
}

#[test]
fn the_job_tokens_of_a_killed_make_are_recovered() {
    let s = Sandbox::new();
    s.write("recipes/Lossy", "all: 1 2 3\n1 2:\n\tsleep 60\n3:\n\tkill -9 $$PPID\n");
    s.recipe("lossy", "files: Lossy\nbuild: {make: [-f, Lossy]}\ncpu_seconds: 1000\ndepends: gate");
    s.recipe("gate", "");
    s.recipe(
        "heavy",
        "depends: gate\nmemory_per_job: 3G\nbuild: {run: echo $JOBS | tee $PREFIX/ran >@/ran}",
    );
    s.stackup("install lossy heavy --jobs 4 --memory 3G").exits(1);
    assert_eq!(s.read("ran"), "1\n");
}

#[test]
fn memory_limits_the_jobs_of_all_builds() {
    let s = with_job_counter(2);
    s.recipe("a", "memory_per_job: 8G\nfiles: Makefile\nbuild: {make: NAME=a}");
    s.recipe("b", "memory_per_job: 8G\nfiles: Makefile\nbuild: {make: NAME=b}");
    s.recipe("c", "memory_per_job: 8G\nbuild: {run: '@/job c; touch $PREFIX/done'}");
    s.ok("install a b c --jobs 8 --memory 16G");
    assert_eq!(peak(&s), 2);

    s.recipe(
        "alone",
        "memory_per_job: 100M\nbuild: {run: echo $MAX_JOBS $CMAKE_BUILD_PARALLEL_LEVEL | tee $PREFIX/seen >@/seen}",
    );
    for file in ["memory.max", "memory/memory.limit_in_bytes"] {
        s.write(&format!("sys/fs/cgroup/{file}"), &format!("{}\n", 400 << 20));
    }
    s.ok("install alone --jobs 8");
    assert_eq!(s.read("seen"), "4 4\n", "the cgroup's limit is the default budget");
    s.sh("taskset -c $(taskset -cp $$ | sed 's/.*: //; s/[-,].*//') stackup install alone --force");
    assert_eq!(s.read("seen"), "1 1\n", "the affinity is the default for --jobs");
}

#[test]
fn a_kill_is_reported_as_probable_lack_of_memory() {
    let s = Sandbox::new();
    s.write("recipes/Makefile", "all:\n\tkill -9 $$$$\n");
    for build in ["build: {run: kill -9 $$}", "files: Makefile\nbuild: {make: }"] {
        s.recipe("toy", build);
        s.stackup("install toy").exits(1).says(&["probably for lack of memory", "--jobs"]);
    }
}
