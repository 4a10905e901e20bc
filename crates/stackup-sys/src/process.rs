//! Runs child processes and makes sure that they do not outlive stackup.
//!
//! Each child runs in its own process group. SIGINT, SIGTERM and SIGHUP stop all children and their
//! descendants. SIGKILL cannot be caught, so a watchdog process kills the groups when its pipe from
//! stackup closes.

use std::collections::{BTreeSet, HashMap};
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use fs_err as fs;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};
use tracing::debug;

use crate::{Error, Result, files, redact};

/// How long processes have to exit after SIGTERM, before they are sent SIGKILL.
const GRACE: Duration = Duration::from_secs(2);

/// The watchdog's script. Each input line lists the running process groups. At the end of its
/// input, it kills the groups of the last line.
const WATCHDOG: &str =
    r#"while read -r line; do groups=$line; done; for g in $groups; do kill -9 "-$g"; done"#;

struct Running {
    groups: BTreeSet<u32>,
    watchdog: Option<Child>,
}

static RUNNING: Mutex<Running> = Mutex::new(Running { groups: BTreeSet::new(), watchdog: None });
static SIGNAL: AtomicI32 = AtomicI32::new(0);

fn running() -> MutexGuard<'static, Running> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn pid(number: u32) -> Pid {
    Pid::from_raw(number.cast_signed())
}

impl Running {
    fn update_watchdog(&mut self) {
        if self.watchdog.is_none() {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", WATCHDOG]).env_clear().current_dir("/").process_group(0);
            self.watchdog = command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok();
        }
        if let Some(pipe) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
            let line: String = self.groups.iter().map(|group| format!("{group} ")).collect();
            let _ = pipe.write_all((line + "\n").as_bytes());
        }
    }
}

/// Fields of `/proc/PID/stat`.
pub(crate) struct Status {
    pub is_zombie: bool,
    parent: u32,
    pub started: String,
    /// The user and system time of the process, and of the children that it waited for.
    cpu_time: Duration,
}

/// The unit of the times in `/proc`.
const CLOCK_TICK: Duration = Duration::from_millis(10);

pub(crate) fn status(pid: u32) -> Option<Status> {
    let text = String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?).into_owned();
    let fields: Vec<&str> = text.rsplit_once(')')?.1.split_whitespace().collect();
    Some(Status {
        is_zombie: *fields.first()? == "Z",
        parent: fields.get(1)?.parse().ok()?,
        started: (*fields.get(19)?).to_owned(),
        cpu_time: fields
            .get(11..15)?
            .iter()
            .map(|ticks| CLOCK_TICK * ticks.parse().unwrap_or(0))
            .sum(),
    })
}

pub(crate) fn exists(number: u32) -> bool {
    kill(pid(number), None) != Err(nix::Error::ESRCH)
}

/// Returns `roots` and their descendants. Signalling the groups is not enough, because tools such
/// as ninja start new process groups.
fn process_tree(roots: &BTreeSet<u32>) -> Vec<u32> {
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    for number in files::list("/proc".as_ref())
        .unwrap_or_default()
        .iter()
        .filter_map(|name| name.parse().ok())
    {
        if let Some(status) = status(number) {
            children.entry(status.parent).or_default().push(number);
        }
    }
    let (mut found, mut queue) = (Vec::new(), Vec::from_iter(roots.iter().copied()));
    while let Some(number) = queue.pop() {
        found.push(number);
        queue.extend(children.remove(&number).unwrap_or_default());
    }
    found
}

/// Stops every child. The lock is held throughout, so no [`run`] returns until all have exited.
fn stop_all() {
    let running = running();
    let mut members = process_tree(&running.groups);
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        for &group in &running.groups {
            let _ = killpg(pid(group), signal);
        }
        for &member in &members {
            let _ = kill(pid(member), signal);
        }
        let start = Instant::now();
        while !members.is_empty() && start.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(10));
            members.retain(|&member| status(member).is_some_and(|status| !status.is_zombie));
        }
    }
}

/// Installs handlers for SIGINT, SIGTERM and SIGHUP that stop the children and set
/// [`interruption`]. Under `nohup`, SIGHUP stays ignored.
pub fn catch_signals() -> Result<()> {
    let under_nohup = is_ignored(SIGHUP);
    let handled =
        [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| signal != SIGHUP || !under_nohup);
    let mut signals = signal_hook::iterator::Signals::new(handled)?;
    thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            SIGNAL.store(signal, Ordering::SeqCst);
            debug!(signal, "stopping child processes");
            stop_all();
        }
    })?;
    Ok(())
}

/// Returns a field of `/proc/self/status`, which is a number in base `radix`.
fn status_field(name: &str, radix: u32) -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix(name)?.trim(), radix).ok())
}

fn is_ignored(signal: i32) -> bool {
    status_field("SigIgn:", 16).is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Returns the umask. The system call could read it only by changing it for all threads.
pub fn umask() -> Option<u64> {
    status_field("Umask:", 8)
}

/// Stops ignoring `SIGCHLD`, which daemons and batch systems pass on. While it is ignored, the kernel
/// discards the exit status of every child.
pub fn restore_child_signal() -> Result<()> {
    if is_ignored(SIGCHLD) {
        signal_hook::flag::register(SIGCHLD, Arc::new(AtomicBool::new(false)))?;
    }
    Ok(())
}

/// The signal that a process gets when its terminal closes.
pub const HANGUP: i32 = SIGHUP;

/// The signal that interrupted stackup, if any.
pub fn interruption() -> Option<i32> {
    Some(SIGNAL.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
}

pub fn stop_if_interrupted() -> Result<()> {
    interruption().map_or(Ok(()), |_| Err(Error::new("interrupted")))
}

fn cannot_start(command: &Command, error: &std::io::Error) -> Error {
    let program = command.get_program().to_string_lossy();
    Error::new(format!("cannot run `{program}`: {error}"))
        .hint(format!("check that {program} is installed and on PATH"))
}

/// Calls `execute`, and logs the command and its result. The environment is not logged, because it
/// can contain credentials.
fn logged(
    command: &mut Command,
    execute: impl FnOnce(&mut Command) -> Result<ExitStatus>,
) -> Result<ExitStatus> {
    let program = command.get_program().to_owned();
    debug!(?program, args = ?Vec::from_iter(command.get_args().map(|arg| redact::argument(&arg.to_string_lossy()))), dir = ?command.get_current_dir().unwrap_or(".".as_ref()), "starting command");
    let start = Instant::now();
    let result = execute(command);
    match &result {
        Ok(status) => debug!(?program, %status, elapsed = ?start.elapsed(), "command exited"),
        Err(error) => debug!(?program, %error, "command did not complete"),
    }
    result
}

/// Runs `command` with no input. When it exits, kills any process that remains in its group.
pub fn run(command: &mut Command) -> Result<ExitStatus> {
    logged(command, |command| run_in_group(command, |_| ()))
}

/// Like [`run`], but also returns the CPU time of the command and its children.
pub fn run_timed(command: &mut Command) -> Result<(ExitStatus, Duration)> {
    let mut cpu_time = Duration::ZERO;
    let measure = |child| {
        // WNOWAIT leaves the process in /proc after it has exited.
        let _ = waitid(Id::Pid(pid(child)), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT);
        cpu_time = status(child).map(|status| status.cpu_time).unwrap_or_default();
    };
    let status = logged(command, |command| run_in_group(command, measure))?;
    Ok((status, cpu_time))
}

/// `before_wait` gets the id of the running child.
fn run_in_group(command: &mut Command, before_wait: impl FnOnce(u32)) -> Result<ExitStatus> {
    let mut child = {
        let mut running = running();
        stop_if_interrupted()?;
        let child = command
            .stdin(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(|error| cannot_start(command, &error))?;
        running.groups.insert(child.id());
        running.update_watchdog();
        child
    };
    before_wait(child.id());
    let status = child.wait();
    let mut running = running();
    let _ = killpg(pid(child.id()), Signal::SIGKILL);
    running.groups.remove(&child.id());
    running.update_watchdog();
    stop_if_interrupted()?;
    Ok(status?)
}

/// Runs `command` on the user's terminal, where it can prompt for a password. Its stdout is
/// redirected to stderr.
pub fn run_attached(command: &mut Command) -> Result<ExitStatus> {
    logged(command.stdout(std::io::stderr()), run_untracked)
}

fn run_untracked(command: &mut Command) -> Result<ExitStatus> {
    command.status().map_err(|error| cannot_start(command, &error))
}

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

fn memory_file() -> Result<std::fs::File> {
    Ok(nix::sys::memfd::memfd_create("output", nix::sys::memfd::MFdFlags::MFD_CLOEXEC)?.into())
}

fn read_text(mut file: std::fs::File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Like [`run_attached`], but the command's stderr is collected. When the command ends, that text
/// is written to `relay` and also returned.
pub fn run_attached_with_errors(
    command: &mut Command,
    relay: &mut dyn Write,
) -> Result<(ExitStatus, String)> {
    let stderr = memory_file()?;
    let status = run_attached(command.stderr(stderr.try_clone()?))?;
    let errors = read_text(stderr)?;
    let _ = relay.write_all(errors.as_bytes());
    Ok((status, errors))
}

/// Like [`run`], but collects stdout and stderr.
pub fn capture(command: &mut Command) -> Result<Output> {
    capture_with(command, run)
}

fn capture_with(
    command: &mut Command,
    run: impl FnOnce(&mut Command) -> Result<ExitStatus>,
) -> Result<Output> {
    let (stdout, stderr) = (memory_file()?, memory_file()?);
    let status = run(command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?))?;
    Ok(Output { status, stdout: read_text(stdout)?, stderr: read_text(stderr)? })
}

/// Returns the stdout of `command`. If the command fails, the error ends with the last lines of its
/// stderr, or of its stdout if stderr is empty.
pub fn stdout_of(command: &mut Command) -> Result<String> {
    let output = capture(command)?;
    stdout_if_successful(command, output)
}

/// Like [`stdout_of`], for a command that cleans up after an interruption. It starts even then, and
/// a further signal does not stop it.
pub fn stdout_of_cleanup(command: &mut Command) -> Result<String> {
    let output = capture_with(command, |command| {
        logged(command.stdin(Stdio::null()).process_group(0), run_untracked)
    })?;
    stdout_if_successful(command, output)
}

fn stdout_if_successful(command: &Command, output: Output) -> Result<String> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let text = if output.stderr.trim().is_empty() { &output.stdout } else { &output.stderr };
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let tail = lines[lines.len().saturating_sub(8)..].join("\n  ");
    Err(Error::new(format!(
        "{} failed ({})\n  {tail}",
        command.get_program().to_string_lossy(),
        output.status
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cpu_time_of_a_command_includes_its_children() {
        // The child ends when the kernel has counted one second of CPU time.
        let script = "sh -c 'ulimit -c 0; ulimit -t 1; while :; do :; done'; exit 3";
        let mut command = Command::new("sh");
        let (status, time) = run_timed(command.args(["-c", script]).stderr(Stdio::null())).unwrap();
        assert_eq!(status.code(), Some(3));
        assert!(time >= Duration::from_millis(900), "{time:?}");
    }

    #[test]
    fn the_stderr_of_an_attached_command_is_relayed_and_returned() {
        let mut relayed = Vec::new();
        let mut command = Command::new("sh");
        command.args(["-c", "echo problem >&2; exit 3"]);
        let (status, errors) = run_attached_with_errors(&mut command, &mut relayed).unwrap();
        assert_eq!((status.code(), errors.as_str()), (Some(3), "problem\n"));
        assert_eq!(relayed, b"problem\n");
    }
}
