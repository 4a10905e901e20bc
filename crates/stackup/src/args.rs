//! The commands and their arguments. The flags that all commands share are in `flags.rs`.

use clap::{Args, Parser, Subcommand};
use stackup_core::{Problem, Spec};
use stackup_engine::sources::cache::CACHE_FILES_DIR;

use crate::flags::Flags;

/// Installs ROCm and an HPC and AI stack on it, each package with an Lmod module.
#[derive(Parser)]
#[command(name = "stackup", version, args_override_self = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub flags: Flags,
    /// Print JSON
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
    /// Stream the build logs; twice (-vv), also write a diagnostic log for bug reports
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Output")]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Install packages; with no SPEC, those of --stack or of the default stack
    Install {
        #[command(flatten)]
        specs: SpecArgs,
        #[command(flatten)]
        slurm: SlurmArgs,
        /// Write stackup-timings.html, which shows each package's phases on a timeline
        #[arg(long, conflicts_with = "slurm")]
        timings: bool,
        /// Build this directory in place of the package's source, incrementally; --force starts afresh
        #[arg(long, value_name = "DIR", conflicts_with = "slurm")]
        source: Option<std::path::PathBuf>,
    },
    /// Show what `install` would do, and change nothing
    Plan {
        #[command(flatten)]
        specs: SpecArgs,
        /// Print the graph for Graphviz
        #[arg(long)]
        dot: bool,
    },
    /// Write stackup.yaml, which declares the site as it is now
    Init,
    /// Make the site exactly what stackup.yaml and stackup.lock say
    Sync {
        #[command(flatten)]
        args: SyncArgs,
    },
    /// List the installed packages that have a newer version in the recipes
    Outdated,
    /// Move packages to the newest versions that stackup.yaml allows [default: all of them]
    Upgrade {
        #[arg(value_name = "SPEC")]
        specs: Vec<String>,
        #[command(flatten)]
        args: SyncArgs,
    },
    /// Download the sources that `install` would need, for a later --offline
    Fetch(SpecArgs),
    /// Write stackup.lock, which pins versions, options, checksums and ROCm's packages
    Lock {
        #[arg(value_name = "SPEC")]
        specs: Vec<String>,
    },
    /// Collect sources for machines without network access
    #[command(subcommand)]
    Mirror(MirrorCommand),
    /// Save builds in a binary cache for other machines, and list its entries
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Move the whole site, or with --rocm-install-path only ROCm
    Relocate {
        /// The site's new root
        #[arg(long, value_name = "DIR")]
        to: Option<std::path::PathBuf>,
        /// Only list what would move, and what would have to be rebuilt
        #[arg(long)]
        dry_run: bool,
    },
    /// Print the site's bill of materials, or that of some packages, as CycloneDX JSON
    Sbom {
        #[arg(value_name = "SPEC")]
        specs: Vec<String>,
    },
    /// Describe the site's packages to another tool, so that it uses them
    #[command(subcommand)]
    Export(ExportCommand),
    /// Use software that this machine already has
    #[command(subcommand)]
    External(ExternalCommand),
    #[command(flatten)]
    Maintenance(MaintenanceCommand),
    /// Follow or cancel the jobs of `install --slurm`
    #[command(subcommand)]
    Slurm(SlurmCommand),
    /// Make container images of a stack, or test an install in a temporary container
    #[command(subcommand)]
    Container(crate::container_args::ContainerCommand),
    /// List this machine's GPUs, and what stackup would build for
    Gpus,
    /// List the GPU targets in a file or directory, and compare them with this machine's GPUs or
    /// with --gfx
    Inspect {
        #[arg(value_name = "FILE|DIR")]
        path: std::path::PathBuf,
    },
    /// Check the driver, the shell and the installed code against the GPUs, and suggest a fix for
    /// each problem
    Doctor,
    /// List the installed packages
    List {
        /// Write the software list for the site's user documentation
        #[arg(long, value_parser = ["markdown", "html"], ignore_case = true)]
        format: Option<String>,
    },
    /// Describe one package, and say why it is installed
    Info {
        #[arg(value_name = "NAME[@V]")]
        name: String,
    },
    /// Print a package's latest build log
    Logs {
        #[arg(value_name = "NAME[@V]")]
        name: String,
        /// Print only the log's path
        #[arg(long)]
        path: bool,
    },
    /// Run a command with packages loaded, without any module system
    Run {
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
        #[arg(last = true, required = true, value_name = "COMMAND")]
        command: Vec<std::ffi::OsString>,
    },
    /// Print the shell commands that load packages, without any module system
    Env {
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
        /// bash, zsh, sh, csh or fish [default: your current shell]
        #[arg(long)]
        shell: Option<String>,
    },
    /// Make a writable Python environment on top of packages, in which pip cannot replace them
    Venv {
        dir: std::path::PathBuf,
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
    },
    /// List, show and set up modules; none of this needs Lmod
    #[command(subcommand)]
    Module(ModuleCommand),
    /// Create, check and show recipes
    #[command(subcommand)]
    Recipe(RecipeCommand),
    /// Open a shell in a failed build's directory, with that build's environment
    Shell { name: String },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write a man page for each command into DIR; with no DIR, print the reference as Markdown
    #[command(hide = true)]
    Manual { dir: Option<std::path::PathBuf> },
}

#[derive(Subcommand)]
pub enum ExportCommand {
    /// Print a packages.yaml that declares the packages as Spack externals
    Spack,
    /// Print EasyBuild's metadata for the packages' modules
    Easybuild,
}

#[derive(Subcommand)]
pub enum ExternalCommand {
    /// Find MPIs, compilers, ROCm and more on PATH and among the host's modules, and print them as YAML
    Find {
        /// Report only this software, such as mpich, or the providers of mpi, c, cxx or fortran
        #[arg(value_name = "NAME")]
        names: Vec<String>,
        /// Add the entries to the site's configuration file
        #[arg(long)]
        add: bool,
    },
}

#[derive(Subcommand)]
pub enum MirrorCommand {
    /// Download everything that a plan needs into a directory, for `install --offline --mirror DIR`
    Create {
        dir: std::path::PathBuf,
        #[arg(value_name = "SPEC")]
        specs: Vec<String>,
    },
}

#[derive(Subcommand)]
pub enum CacheCommand {
    /// Save installed packages and their dependencies in the --cache directory [default: all]
    Push {
        #[arg(value_name = "SPEC")]
        specs: Vec<String>,
        /// Replace entries that already exist
        #[arg(long)]
        force: bool,
    },
    /// List the entries of the caches that --cache names
    Ls,
    /// Make a signing key: FILE is for --sign-key, and FILE.pub for --trust-key
    Keygen {
        #[arg(default_value = "stackup-cache.key")]
        file: std::path::PathBuf,
    },
    /// Pack ROCm as HPCTrainingDock's scripts expect it
    Export {
        #[arg(value_parser = ["rocm"])]
        what: String,
        /// The directory to put <distro>-<version>-rocm-<V>-<gfx>/rocm-<V>.tgz in
        #[arg(long, value_name = "DIR", default_value = CACHE_FILES_DIR)]
        output: std::path::PathBuf,
    },
}

#[derive(Subcommand)]
pub enum RecipeCommand {
    /// Create a recipe in the site's first recipe directory
    New {
        name: String,
        /// Download this source, and fill in its version, checksum and build system
        #[arg(long, group = "origin")]
        url: Option<String>,
        /// Like --url, for an archive or a directory on this machine
        #[arg(long, group = "origin")]
        path: Option<std::path::PathBuf>,
        /// Create a module for software that is already installed in this directory
        #[arg(long, value_name = "DIR", group = "origin")]
        external: Option<std::path::PathBuf>,
        /// The version, if neither the file name nor the software tells it
        #[arg(long = "version", value_name = "V")]
        recipe_version: Option<String>,
    },
    /// Download a release that a recipe lacks, and add it with its checksum to a site recipe
    AddVersion {
        name: String,
        #[arg(id = "new_version", value_name = "VERSION")]
        version: String,
        /// The release's address [default: that of the nearest version, with the version replaced]
        #[arg(long)]
        url: Option<String>,
    },
    /// Render every version and branch of recipes [default: all of them]
    Lint { names: Vec<String> },
    /// Search the recipes, and show the test level of each version
    Ls { filter: Option<String> },
    /// Print a recipe; if it extends another, print the merged result and each part's origin
    Show { name: String },
    /// Print the recipe format as a JSON Schema, for editors
    Schema,
}

#[derive(Args)]
pub struct SpecArgs {
    #[arg(value_name = "SPEC")]
    pub specs: Vec<String>,
    /// Rebuild the named packages, and therefore their dependents
    #[arg(long)]
    pub force: bool,
    /// Repeat the requests of this installed ROCm for --rocm; the default ROCm does not change
    #[arg(long, value_name = "V")]
    pub like: Option<String>,
}

#[derive(Args)]
pub struct SyncArgs {
    /// The file that declares the site [default: stackup.yaml here or in a parent directory]
    #[arg(long)]
    pub file: Option<std::path::PathBuf>,
    /// Print the differences, change nothing, and exit with status 1 if there are any
    #[arg(long)]
    pub check: bool,
    /// Download on this machine, and build each package as a Slurm job
    #[arg(long, conflicts_with = "check")]
    pub slurm: bool,
}

#[derive(Args)]
pub struct SlurmArgs {
    /// Download on this machine, and build each package as a Slurm job
    #[arg(long)]
    pub slurm: bool,
    /// Return once the jobs are submitted; `stackup slurm attach` follows them
    #[arg(long, requires = "slurm")]
    pub detach: bool,
    #[arg(long, hide = true, requires = "job_since")]
    pub job: Option<String>,
    #[arg(long, hide = true)]
    pub job_since: Option<u64>,
}

#[derive(Subcommand)]
pub enum SlurmCommand {
    /// Follow the jobs of the latest `install --slurm`
    Attach,
    /// Cancel the jobs of the latest `install --slurm`
    Cancel,
}

#[derive(Subcommand)]
pub enum MaintenanceCommand {
    /// Remove packages from the site; their files stay until `gc`
    Uninstall {
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
        /// Also remove the packages that depend on them
        #[arg(long, visible_alias = "dependents")]
        dependants: bool,
    },
    /// Return the modules to an earlier generation [default: the previous one]
    Rollback { generation: Option<u64> },
    /// List the site's generations
    History,
    /// Delete the builds that no kept generation uses
    Gc {
        #[command(flatten)]
        keep: KeepArgs,
        /// Also empty the download cache
        #[arg(long)]
        downloads: bool,
        /// Only list what would be deleted, with sizes
        #[arg(long)]
        dry_run: bool,
    },
    /// List the programs, libraries and Python environments that use the site, and those that a
    /// change would break
    Impact(ImpactArgs),
    /// Find changed, missing and added files [default: in every package]
    Verify {
        #[arg(value_name = "SPEC")]
        specs: Vec<String>,
        /// Rebuild or restore damaged packages, and move added files out of their directories
        #[arg(long)]
        repair: bool,
    },
    /// Run installed packages' checks again, through Lmod [default: every package's]
    Test(TestArgs),
}

/// What `gc` keeps.
#[derive(clap::Args)]
pub struct KeepArgs {
    /// How many of the latest generations to keep
    #[arg(long, value_name = "N", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub keep: u32,
    /// Keep the builds that the files under PATH need; can be repeated
    #[arg(long, value_name = "PATH")]
    pub protect: Vec<std::path::PathBuf>,
    /// Go on even if some of the files of --protect cannot be read
    #[arg(long, requires = "protect")]
    pub skip_unreadable: bool,
}

#[derive(clap::Args)]
#[command(mut_group("KeepArgs", |group| group.requires("gc")))]
pub struct ImpactArgs {
    /// The directories or files to read
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<std::path::PathBuf>,
    /// Ask what uninstalling this package and its dependents would break; can be repeated
    #[arg(long, value_name = "SPEC")]
    pub uninstall: Vec<String>,
    /// Ask what `gc` would break, with the options below
    #[arg(long)]
    pub gc: bool,
    #[command(flatten)]
    pub keep: KeepArgs,
}

#[derive(clap::Args)]
pub struct TestArgs {
    #[arg(value_name = "SPEC")]
    pub specs: Vec<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<std::path::PathBuf>,
    /// Also write an HTML page with this node's GPUs, the results and the measured bandwidths
    #[arg(long, value_name = "FILE")]
    pub report: Option<std::path::PathBuf>,
    /// Run the GPU checks even if no compatible GPU is found, so that a missing GPU is a failure
    #[arg(long)]
    pub force_gpu: bool,
    /// Run the checks in a Slurm job, with a GPU if the partition has any
    #[arg(long)]
    pub slurm: bool,
}

#[derive(Subcommand)]
pub enum ModuleCommand {
    /// List the modules of every installed ROCm, by category
    #[command(visible_alias = "avail", alias = "list")]
    Ls {
        /// List only the modules whose name contains this text
        filter: Option<String>,
        /// List what could be installed instead
        #[arg(long)]
        available: bool,
    },
    /// Print a modulefile
    Show {
        #[arg(value_name = "NAME[/VERSION]")]
        module: String,
    },
    /// Print the shell code that makes the modules loadable: eval "$(stackup module init)"
    Init {
        /// bash, zsh, sh, csh or fish [default: your current shell]
        shell: Option<String>,
        /// The shell, given as a flag
        #[arg(long = "shell", value_name = "SHELL", conflicts_with = "shell")]
        shell_flag: Option<String>,
    },
    /// Regenerate the modulefiles with the current layout and templates
    Refresh,
    /// Hide a module from `module avail`; it still loads by its full name
    Hide {
        #[arg(value_name = "NAME/VERSION")]
        module: String,
        /// Show the module again
        #[arg(long)]
        undo: bool,
    },
    /// Mark a module as deprecated, so that loading it prints a message
    Deprecate {
        #[arg(value_name = "NAME/VERSION")]
        module: String,
        /// The message to print
        #[arg(long, required_unless_present = "undo")]
        message: Option<String>,
        /// Remove the deprecation
        #[arg(long, conflicts_with = "message")]
        undo: bool,
    },
    /// Choose the version that a bare name loads; given a bare name, print it
    Default {
        #[arg(value_name = "NAME[/VERSION]")]
        module: String,
    },
}

/// Parses specs. The error lists every invalid spec, not only the first.
pub fn parse_specs(texts: &[String]) -> Result<Vec<Spec>, Vec<Problem>> {
    let parsed: Vec<Result<Spec, Problem>> = texts.iter().map(|text| text.parse()).collect();
    let problems: Vec<Problem> = parsed.iter().filter_map(|spec| spec.clone().err()).collect();
    if problems.is_empty() { Ok(parsed.into_iter().flatten().collect()) } else { Err(problems) }
}
