//! The scratch directory and the log of one build.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use fs_err as fs;
use fs_err::os::unix::fs::OpenOptionsExt;
use stackup_core::quote;
use stackup_sys::redact::{has_secret, redact_file, redact_text};
use stackup_sys::sharing::Sharing;
use stackup_sys::{Error, Result, files, process, short_path};

use crate::config::paths::build_root;
use crate::config::settings::Settings;
use crate::events::{Failure, Phase, Progress};
use crate::executor::build::failure::{error_excerpt, error_from_status};
use crate::modulefiles::environment::Environment;
use crate::site::claims::Claim;
use crate::site::ownership::{discard, discard_if_claimed};
use crate::site::root::Site;

pub(super) struct Workspace<'a> {
    pub dir: PathBuf,
    /// The value of `TMPDIR`: a directory in `dir`, or a short link to it.
    pub temp_dir: PathBuf,
    /// Whether `dir` stays for the next build.
    pub is_kept: bool,
    claim: Claim,
    /// What to apply to the directories of a failed build, so that another administrator can delete them.
    sharing: Option<Sharing>,
    log: fs::File,
    /// The mode that the log gets back when the build ends, if it is private until then.
    log_mode: Option<u32>,
    phase: Phase,
    /// The offset in the log at which the latest command's output starts.
    output_offset: u64,
    /// The number of paths that [`Self::new_path`] has returned for each purpose.
    path_counts: HashMap<&'static str, usize>,
    /// The working directory and the environment of the latest command.
    last_command: Option<(PathBuf, Environment)>,
    report: &'a dyn Fn(Progress),
}

/// A build directory that is kept for the next build of a working tree.
pub(super) struct Kept {
    pub name: String,
    /// Whether to delete what earlier builds left in it.
    pub is_reset: bool,
}

/// The start of the name of each step's out-of-tree build directory.
pub(super) const STEP_DIR: &str = "build";
/// The source directory of the previous build, until it has been updated.
pub(super) const KEPT_SOURCES: &str = "previous-src";
/// The sources that the previous build started from.
pub(super) const SOURCE_LIST: &str = "sources.json";
const ENV_SCRIPT: &str = "env.sh";
/// The first line of the log of an incremental build is this text, followed by the directory.
const KEPT_HEADING: &str = "==> incremental build in ";

/// The directories that every command needs.
const PRIVATE_DIRS: [&str; 2] = ["tmp", "home"];

/// Returns the script that recreates the environment of the latest build of `name`, if that build
/// failed while running a command.
pub fn failed_build_env(site: &Site, settings: &Settings, name: &str) -> Result<Option<PathBuf>> {
    let Some(log) = site.logs(name)?.into_iter().next() else { return Ok(None) };
    let id = log.file_stem().unwrap_or_default().to_string_lossy();
    let head = files::head(&log, 8192)?;
    let first_line = String::from_utf8_lossy(&head).lines().next().map(str::to_owned);
    let kept = first_line.and_then(|line| line.strip_prefix(KEPT_HEADING).map(PathBuf::from));
    let dir = kept.unwrap_or_else(|| Workspace::path(site, settings, &id));
    Ok(Some(dir.join(ENV_SCRIPT)).filter(|script| script.exists()))
}

/// Deletes everything in a kept build directory that an incremental build does not need.
fn clear_for_next_build(dir: &Path) -> Result<()> {
    if !dir.join(KEPT_SOURCES).exists() {
        files::if_present(fs::rename(dir.join("src"), dir.join(KEPT_SOURCES)))?;
    }
    let is_needed =
        |name: &str| name.starts_with(STEP_DIR) || [KEPT_SOURCES, SOURCE_LIST].contains(&name);
    let unneeded = files::list(dir)?.into_iter().filter(|name| !is_needed(name));
    unneeded.map(|name| dir.join(name)).try_for_each(|path| files::remove_tree(&path))
}

impl<'a> Workspace<'a> {
    /// Includes a hash of the site, because sites can share a build directory and have equal build
    /// ids.
    pub fn path(site: &Site, settings: &Settings, id: &str) -> PathBuf {
        let site_hash = files::sha256(site.root.as_os_str().as_encoded_bytes());
        build_root(site, settings).join(format!("{id}.{site_hash:.6}"))
    }

    pub fn create(
        site: &Site,
        settings: &Settings,
        name: &str,
        id: &str,
        kept: Option<Kept>,
        report: &'a dyn Fn(Progress),
    ) -> Result<Self> {
        let dir = Self::path(site, settings, kept.as_ref().map_or(id, |kept| &kept.name));
        let log = site.log(name, id);
        let is_resumed = kept.as_ref().is_some_and(|kept| !kept.is_reset);
        let claim = match Claim::find(site, &dir) {
            Some(claim) if is_resumed && dir.join(SOURCE_LIST).exists() && !dir.is_symlink() => {
                clear_for_next_build(&dir)?;
                Some(claim)
            }
            _ => {
                discard_if_claimed(site, &dir)?;
                // The directory inherits the group and the umask, and needs no mode of its own.
                Claim::create_dir(site, Sharing::default(), &dir)?
            }
        };
        let claim = claim.ok_or_else(|| {
            Error::new(format!(
                "the build directory {} already exists, and this site has no record of it",
                dir.display()
            ))
            .hint("delete it, or move it away")
        })?;
        for subdir in PRIVATE_DIRS.into_iter().chain(["src"]) {
            fs::create_dir(dir.join(subdir))?;
        }
        if let Some(parent) = log.parent() {
            fs::create_dir_all(parent)?;
        }
        files::if_present(fs::remove_file(&log))?;
        let mut log = fs::OpenOptions::new().create(true).append(true).open(log)?;
        if kept.is_some() {
            writeln!(log, "{KEPT_HEADING}{}", dir.display())?;
        }
        report(Progress::Log(log.path().to_owned()));
        Ok(Self {
            dir,
            temp_dir: short_path::create(&claim.temp_dir()),
            is_kept: kept.is_some(),
            claim,
            sharing: settings.group.as_ref().map(|_| settings.sharing()).transpose()?,
            log,
            log_mode: None,
            phase: Phase::Prepare,
            output_offset: 0,
            path_counts: HashMap::new(),
            last_command: None,
            report,
        })
    }

    pub fn source_dir(&self) -> PathBuf {
        self.dir.join("src")
    }

    /// Returns a path that no earlier step of this build has used.
    pub fn new_path(&mut self, purpose: &'static str) -> PathBuf {
        let count = self.path_counts.entry(purpose).or_default();
        *count += 1;
        self.dir.join(format!("{purpose}-{count}"))
    }

    /// Calls `run` while all that the build has written in this directory is moved away. Users will
    /// not have those files either.
    pub fn without_build_files<T>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (dir, aside) = (self.dir.clone(), self.dir.join("aside"));
        let names = files::list(&dir)?;
        fs::create_dir(&aside)?;
        names.iter().try_for_each(|name| fs::rename(dir.join(name), aside.join(name)))?;
        PRIVATE_DIRS.iter().try_for_each(|name| fs::create_dir(dir.join(name)))?;
        let result = run(self);
        let restored = names
            .iter()
            .try_for_each(|name| files::merge_into(&aside.join(name), &dir.join(name)))
            .and_then(|()| files::remove_tree(&aside));
        result.and_then(|value| restored.map(|()| value))
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        self.log.write_all(redact_text(text).as_bytes())?;
        self.output_offset = self.log.metadata()?.len();
        Ok(())
    }

    pub fn begin(&mut self, phase: Phase) -> Result<()> {
        process::stop_if_interrupted()?;
        tracing::debug!(%phase, "started a phase");
        (self.report)(Progress::Phase(phase.clone()));
        let heading = format!("==> {phase}\n");
        self.phase = phase;
        self.write(&heading)
    }

    /// Runs a bash script with its output going to the log.
    pub fn run(&mut self, script: &str, dir: &Path, env: &Environment) -> Result<()> {
        let log = self.log.file().try_clone()?;
        self.run_into(script, dir, env, log)
    }

    /// Runs a bash script, and returns its standard output.
    pub fn output_of(&mut self, script: &str, env: &Environment) -> Result<String> {
        let file = self.new_path("output");
        self.run_into(script, &self.source_dir(), env, fs::File::create(&file)?.into())?;
        Ok(fs::read_to_string(file)?)
    }

    fn run_into(
        &mut self,
        script: &str,
        dir: &Path,
        env: &Environment,
        stdout: std::fs::File,
    ) -> Result<()> {
        self.write(&format!("$ {}\n", script.trim_end().replace('\n', "\n  ")))?;
        // The command can print a password, and a kill would leave it in the log.
        if self.log_mode.is_none()
            && (has_secret(script) || env.0.values().any(|value| has_secret(value)))
        {
            self.log_mode = Some(self.log.metadata()?.mode());
            files::set_mode(self.log.path(), 0o600)?;
        }
        // Look up bash here. With a bare name and a changed PATH, std would use fork instead of
        // posix_spawn, and fork gets slower as the plan uses more memory.
        let found = files::which("bash", env.0.get("PATH").map_or("", String::as_str));
        let mut bash = Command::new(found.unwrap_or("bash".into()));
        bash.arg0("bash");
        bash.args(["--norc", "-e", "-o", "pipefail", "-c", script])
            .current_dir(dir)
            .env_clear()
            .envs(&env.0);
        let (status, cpu_time) =
            process::run_timed(bash.stdout(stdout).stderr(self.log.file().try_clone()?))?;
        (self.report)(Progress::CpuTime(cpu_time));
        self.last_command = Some((dir.to_owned(), env.clone()));
        if status.success() {
            return Ok(());
        }
        Err(error_from_status(status, &self.tail().unwrap_or_default()))
    }

    fn read_from(&self, start: u64) -> Result<String> {
        let mut log = fs::File::open(self.log.path())?;
        let mut bytes = Vec::new();
        log.seek(SeekFrom::Start(start))?;
        log.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Returns all output of the latest command.
    pub fn output(&self) -> Result<String> {
        self.read_from(self.output_offset)
    }

    /// Returns the last 256 KiB of the latest command's output. Only this part is searched for
    /// errors.
    fn tail(&self) -> Result<String> {
        self.read_from(self.output_offset.max(self.log.metadata()?.len().saturating_sub(1 << 18)))
    }

    /// Removes the scratch directory, unless the build failed or the directory is to be kept.
    pub fn close<T>(mut self, result: Result<T>) -> std::result::Result<T, Box<Failure>> {
        if let (Ok(()), Some(mode)) = (redact_file(self.log.path()), self.log_mode) {
            let _ = files::set_mode(self.log.path(), mode);
        }
        short_path::remove(&self.claim.temp_dir());
        let keep = result.is_err() && process::interruption().is_none();
        if keep && let Some(sharing) = self.sharing {
            sharing.apply_to_dirs(&self.dir);
        }
        if !keep && !self.is_kept {
            let _ = discard(&self.claim);
        } else if keep && let Some((dir, env)) = &mut self.last_command {
            env.set("TMPDIR", self.claim.temp_dir().to_string_lossy());
            // MAKEFLAGS is omitted, because the jobserver's pipe is closed when the script runs.
            let exports = env.0.iter().filter(|(name, _)| *name != "MAKEFLAGS");
            let exports: String = exports
                .map(|(name, value)| format!("export {name}={}\n", quote::shell(value)))
                .collect();
            let script = format!("{exports}cd {}\n", quote::shell(&dir.to_string_lossy()));
            // Only the owner may read it, because a proxy's URL or `build_env` can contain a password.
            let file = fs::OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(self.dir.join(ENV_SCRIPT));
            let _ = file.and_then(|mut file| file.write_all(script.as_bytes()));
        }
        result.map_err(|error: Error| {
            let lines = error_excerpt(&self.tail().unwrap_or_default());
            let _ = self.write(&format!("==> failed: {error}\n"));
            let log = Some(self.log.path().to_owned());
            Box::new(Failure {
                phase: self.phase,
                error,
                lines,
                log,
                build_dir: keep.then_some(self.dir),
            })
        })
    }
}
