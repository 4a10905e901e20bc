//! The flags that every command takes.

use clap::Args;
use serde::Serialize;
use serde_json::Value;
use stackup_core::Problem;
use stackup_engine::config::Settings;
use stackup_engine::sources::cache::CACHE_FILES_DIR;

/// The settings that have a flag. The values stay text here, so that the same code validates flags
/// and configuration files.
#[derive(Args, Serialize)]
pub struct Flags {
    /// ROCm of this version, `latest` for the newest that suits the request, or `distro` for the
    /// distribution's own packages
    #[arg(
        long,
        visible_alias = "rocm-version",
        value_name = "V",
        global = true,
        help_heading = "ROCm"
    )]
    rocm: Option<String>,
    /// Use the ROCm that is already installed in DIR, without changing it
    #[arg(long, value_name = "DIR", global = true, help_heading = "ROCm")]
    rocm_path: Option<String>,
    /// Put ROCm at DIR/rocm-V [default: the site's root]
    #[arg(long, value_name = "DIR", global = true, help_heading = "ROCm")]
    rocm_install_path: Option<String>,
    /// A mirror of AMD's repository: the URL or directory with dists/, repodata/ or the tarballs
    #[arg(long, value_name = "URL", global = true, help_heading = "ROCm")]
    rocm_repo: Option<String>,
    /// The OpenPGP key of --rocm-repo, instead of AMD's key
    #[arg(long, value_name = "FILE", global = true, help_heading = "ROCm")]
    rocm_key: Option<String>,
    /// As root, also create /opt/rocm and its alternatives entry
    #[arg(long, global = true, help_heading = "ROCm")]
    system_links: bool,
    /// GPU targets or products, separated by , or ; as in gfx90a,MI300A [default: this machine's]
    #[arg(
        long,
        visible_alias = "amdgpu-gfxmodel",
        value_name = "LIST",
        global = true,
        help_heading = "ROCm"
    )]
    gfx: Vec<String>,
    /// Warn instead of failing when something is known not to work on these GPUs
    #[arg(long, global = true, help_heading = "ROCm")]
    allow_unsupported: bool,

    /// The site's root [default: one that exists, else /opt if writable, else ~/stackup]
    #[arg(long, value_name = "DIR", global = true, help_heading = "Site")]
    prefix: Option<String>,
    /// A directory of your own recipes, which override built-in ones; can be repeated
    #[arg(long, value_name = "DIR", global = true, help_heading = "Site")]
    recipes: Vec<String>,
    /// A named set of specs and settings
    #[arg(long, value_name = "NAME|FILE", global = true, help_heading = "Site")]
    stack: Option<String>,
    /// Work on only this toolchain
    #[arg(long, value_name = "NAME", global = true, help_heading = "Site")]
    toolchain: Option<String>,
    /// Forget a setting that the site remembers, such as `compiler`; can be repeated
    #[arg(long, value_name = "SETTING", global = true, help_heading = "Site")]
    unset: Vec<String>,
    /// `hierarchy` (a tree for each ROCm) or `flat`
    #[arg(long, value_name = "LAYOUT", global = true, help_heading = "Site")]
    module_layout: Option<String>,
    /// The directory for the entry modules, or for all modules in the flat layout
    #[arg(long, value_name = "DIR", global = true, help_heading = "Site")]
    module_root: Option<String>,
    /// Also write Tcl modulefiles, for Environment Modules
    #[arg(long, global = true, help_heading = "Site")]
    tcl_modules: bool,
    /// Keep a spider cache for Lmod in this directory
    #[arg(long, value_name = "DIR", global = true, help_heading = "Site")]
    spider_cache: Option<String>,
    /// Reuse the builds of another site, without changing that site
    #[arg(long, value_name = "DIR", global = true, help_heading = "Site")]
    upstream: Option<String>,
    /// The group that owns all new files
    #[arg(long, value_name = "NAME", global = true, help_heading = "Site")]
    group: Option<String>,
    /// The octal mode of directories and programs [default: 775 with --group, else from the umask]
    #[arg(long, global = true, help_heading = "Site")]
    mode: Option<String>,
    /// In `gc`, also keep every build that was active in the last N days
    #[arg(long, value_name = "N", global = true, help_heading = "Site")]
    keep_days: Option<String>,
    /// The partition for --slurm [default: Slurm's]
    #[arg(long, value_name = "NAME", global = true, help_heading = "Slurm")]
    slurm_partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME", global = true, help_heading = "Slurm")]
    slurm_account: Option<String>,
    /// The time limit of each job [default: from its recipe]
    #[arg(long, value_name = "TIME", global = true, help_heading = "Slurm")]
    slurm_time: Option<String>,

    /// `upstream`, or `distro` to fetch only through the host's apt and pip
    #[arg(long, value_name = "FROM", global = true, help_heading = "Sources")]
    sources: Option<String>,
    /// A mirror of sources to try first; can be repeated
    #[arg(long, value_name = "DIR|URL", global = true, help_heading = "Sources")]
    mirror: Vec<String>,
    /// Do not use the network
    #[arg(long, global = true, help_heading = "Sources")]
    offline: bool,
    /// Require the plan to match stackup.lock, and report any difference
    #[arg(long, global = true, help_heading = "Sources")]
    locked: bool,

    /// A binary cache to restore from; can be repeated
    #[arg(long, value_name = "DIR|URL", global = true, help_heading = "Caches")]
    cache: Vec<String>,
    /// Save each build in the first cache that is a directory
    #[arg(long, global = true, help_heading = "Caches")]
    push: bool,
    /// Sign new cache entries with this secret key
    #[arg(long, value_name = "FILE", global = true, help_heading = "Caches")]
    sign_key: Option<String>,
    /// Restore only entries that this public key verifies; can be repeated
    #[arg(long, value_name = "FILE", global = true, help_heading = "Caches")]
    trust_key: Vec<String>,
    /// Add N characters of padding to each build's path, so that it can move to a longer path
    #[arg(long, value_name = "N", global = true, help_heading = "Caches")]
    pad: Option<String>,
    /// Restore from HPCTrainingDock's tarballs [default: ./CacheFiles or /CacheFiles]
    #[arg(long, value_name = "DIR", global = true, help_heading = "Caches")]
    #[arg(num_args = 0..=1, default_missing_value = CACHE_FILES_DIR)]
    use_cached_apps: Option<String>,

    /// The CPU budget of all builds together [default: the CPUs that this process may use]
    #[arg(short, long, value_name = "N", global = true, help_heading = "Building")]
    jobs: Option<String>,
    /// The memory budget, as in 32G [default: what this process may use]
    #[arg(long, value_name = "SIZE", global = true, help_heading = "Building")]
    memory: Option<String>,
    /// Scratch space [default: PREFIX/stackup/build]
    #[arg(long, value_name = "DIR", global = true, help_heading = "Building")]
    build_dir: Option<String>,
    /// Compile C, C++ and HIP through ccache, so that a rebuild reuses what has not changed
    #[arg(long, global = true, help_heading = "Building")]
    compiler_cache: bool,
    /// The directory for --compiler-cache [default: PREFIX/stackup/compiler-cache]
    #[arg(long, value_name = "DIR", global = true, help_heading = "Building")]
    compiler_cache_dir: Option<String>,
    /// The compiler, as in gcc@12 [default: the host's GCC]
    #[arg(long, value_name = "SPEC", global = true, help_heading = "Building")]
    compiler: Option<String>,
    /// The Python to build for [default: the host's]
    #[arg(long, value_name = "V", global = true, help_heading = "Building")]
    python_version: Option<String>,
    /// A value for -march [default: the compiler's portable one]
    #[arg(long, value_name = "T", global = true, help_heading = "Building")]
    cpu_target: Option<String>,
    /// Plan for this distribution instead of the one in /etc/os-release
    #[arg(long, value_name = "ID", global = true, help_heading = "Building")]
    distro: Option<String>,
    /// The version of --distro
    #[arg(long, value_name = "V", global = true, help_heading = "Building")]
    distro_version: Option<String>,
    /// What to do about missing OS packages: `ask`, `install`, `private` (unpack them in the site) or `ignore` [default: ask]
    #[arg(long, value_name = "WHAT", global = true, help_heading = "Building")]
    os_packages: Option<String>,
    /// Publish packages without running their checks; this is recorded
    #[arg(long, global = true, help_heading = "Building")]
    skip_checks: bool,
    /// Answer yes to every question
    #[arg(short, long, global = true, help_heading = "Building")]
    yes: bool,
}

impl Flags {
    /// Returns the settings that the flags set. Each field's name is the key of its setting.
    pub fn settings(&self) -> Result<Settings, Problem> {
        let Ok(Value::Object(fields)) = serde_json::to_value(self) else {
            return Ok(Settings::default());
        };
        let to_entry = |(key, value): (String, Value)| {
            let texts: Vec<String> = match value {
                Value::String(text) => vec![text],
                Value::Number(number) => vec![number.to_string()],
                Value::Array(items) => {
                    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
                }
                Value::Bool(true) => vec!["true".to_owned()],
                _ => Vec::new(),
            };
            (!texts.is_empty()).then_some((key, texts))
        };
        Settings::from_text(&fields.into_iter().filter_map(to_entry).collect::<Vec<_>>(), |key| {
            format!("--{}", key.replace('_', "-"))
        })
    }
}
