//! Customizes each command's help: it adds examples, and hides the settings that are irrelevant.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, Command, CommandFactory, Parser};

use crate::args::Cli;

/// Each command's help shows its own lines from this list, and the settings that those lines use.
const EXAMPLES: &str = r#"stackup install --rocm 6.4.1
stackup install --rocm distro --gfx gfx90a --stack quickstart --yes
stackup install openmpi@5.0.7 --rocm-path /opt/rocm-6.4.1 --gfx gfx942
stackup plan --stack mpi --rocm 6.4.1 --gfx MI300A
stackup plan openmpi,fortran=false --dot | dot -Tsvg >plan.svg
stackup init --prefix /apps/amd
stackup sync
stackup sync --check --json
stackup sync --file site/stackup.yaml --slurm --slurm-partition build --locked
stackup outdated --json
stackup outdated --rocm 6.4.1 --toolchain gnu
stackup upgrade openmpi
stackup upgrade --check
stackup fetch --stack mpi --rocm 6.4.1 --gfx gfx90a
stackup lock --stack mpi --rocm 6.4.1 --gfx gfx90a
stackup mirror create /media/mirror --stack mpi --rocm 6.4.1 --gfx gfx90a
stackup cache push --cache /srv/cache
stackup cache push openmpi --rocm 6.4.1 --cache /srv/cache --sign-key site.key --jobs 8
stackup cache ls --cache /srv/cache --json
stackup cache keygen site.key
stackup cache export rocm --rocm 6.4.1 --output CacheFiles
stackup relocate --to /apps/amd --dry-run --json
stackup relocate --rocm 6.4.1 --rocm-install-path /apps/rocm --yes
stackup sbom >site.cdx.json
stackup sbom openmpi --rocm 6.4.1
stackup export spack >packages.yaml
stackup export spack --rocm 6.4.1 --toolchain gnu
stackup export easybuild --rocm 6.4.1 --toolchain gnu >stackup.cfg
stackup external find --json
stackup external find mpich --add
stackup uninstall hdf5 --dependents
stackup uninstall kokkos --rocm 6.4.1 --json
stackup rollback
stackup rollback 7 --json
stackup history --json
stackup gc --dry-run --json
stackup gc --keep 1 --keep-days 7 --downloads
stackup gc --protect /home --protect /projects
stackup impact /home /projects --uninstall hdf5
stackup impact /home --gc --keep 1 --keep-days 7 --json
stackup impact /home --rocm 7.2 --gfx MI300A
stackup verify --json
stackup verify openmpi --rocm 6.4.1 --repair --cache /srv/cache
stackup test openmpi --junit results.xml
stackup test --force-gpu --report node.html
stackup test --rocm 7.2 --slurm --slurm-partition gpu --slurm-account apps --json
stackup slurm attach --json
stackup slurm cancel
stackup container generate --rocm 6.4.1 --gfx gfx90a --stack mpi --distro ubuntu --output image
stackup container build image --engine podman
stackup container test --rocm 6.4.1 --gfx gfx90a --prefix /apps/amd --shell
stackup gpus --json
stackup inspect libsolver.so --json
stackup inspect /apps/solver --gfx MI300X
stackup doctor --json
stackup list --rocm 6.4.1 --toolchain gnu --json
stackup list --format markdown
stackup info openmpi
stackup info openmpi --rocm 6.4.1 --json
stackup logs ucx | less
stackup run openmpi -- mpirun -n 2 ./solver
stackup run kokkos --rocm 7.2 --toolchain amd -- cmake -B build
eval "$(stackup env openmpi fftw)"
stackup env openmpi --rocm 7.2 --json
stackup venv ~/work pytorch mpi4py --rocm 6.4.1
stackup module ls mpi --rocm 6.4.1
stackup module ls --available --json
stackup module show openmpi --rocm 6.4.1 --json
eval "$(stackup module init)"; module load rocm openmpi
stackup module init fish | source
stackup module refresh --tcl-modules --spider-cache /apps/amd/spider
stackup module refresh --module-layout flat --module-root /etc/lmod/modules
stackup module hide rocm/6.4.1
stackup module hide kokkos/4.5.01 --rocm 6.4.1 --undo
stackup module deprecate rocm/6.4.1 --message "it will be removed on 1 March"
stackup module default rocm/7.2
stackup module default openmpi --rocm 6.4.1
stackup recipe new solver --url https://example.org/solver-1.2.tar.gz --recipes ./recipes
stackup recipe new site-mpi --external /opt/vendor/mpi-8.1
stackup recipe add-version openmpi 5.0.9 --recipes ./recipes
stackup recipe lint solver --recipes ./recipes
stackup recipe ls profiler --recipes ./recipes --json
stackup recipe show ucx --recipes ./recipes
stackup recipe schema >recipe.schema.json
stackup shell ucx
source <(stackup completions bash)"#;

const FIRST_STEPS: &str = r#"Examples:
  stackup install --rocm distro --gfx gfx90a --stack quickstart --yes
  eval "$(stackup module init)"; module load rocm ucx fftw
  stackup module ls --available"#;

const SPEC_SYNTAX: &str =
    "A SPEC is name[@version][,option=value…], as in openmpi@5.0.7,fortran=false.";

pub const OTHER_SETTINGS: &str = "`stackup --help` lists the other settings.";

/// The commands that make a plan. Any setting can affect them, so their help lists all settings.
const PLANNING: [&str; 7] =
    ["install", "plan", "fetch", "lock", "mirror create", "container generate", "container test"];

/// Parses the arguments. Customizing every command's help is slow, so it is done only on request.
pub fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| match error.kind() {
        ErrorKind::DisplayHelp => reparse(customized(Cli::command()), error).exit(),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            // Hide the settings, because they would push the list of commands off the screen.
            let brief = customized(Cli::command())
                .mut_args(|flag| if flag.is_global_set() { flag.hide(true) } else { flag });
            reparse(brief, error).exit()
        }
        _ => with_tip(error).exit(),
    })
}

/// Parses the arguments reparse with `command`, to get its help text. Falls back to `error`.
fn reparse(command: Command, error: clap::Error) -> clap::Error {
    command.try_get_matches().err().unwrap_or(error)
}

/// Adds a tip for commands that users know from other tools. It replaces clap's suggestion of a
/// similarly spelled command, which would be misleading.
fn with_tip(mut error: clap::Error) -> clap::Error {
    if error.kind() != ErrorKind::InvalidSubcommand {
        return error;
    }
    let tip = match error.get(ContextKind::InvalidSubcommand).map(ToString::to_string).as_deref() {
        Some("load" | "unload" | "purge" | "swap" | "spider") => {
            "use Lmod's `module` command, which eval \"$(stackup module init)\" sets up"
        }
        Some("search" | "find") => {
            "`stackup recipe ls TEXT` searches the recipes, and `stackup list` shows what is \
             installed"
        }
        Some("remove" | "rm" | "delete") => "`stackup uninstall` removes packages",
        Some("clean") => "`stackup gc` frees disk space",
        _ => return error,
    };
    error.remove(ContextKind::SuggestedSubcommand);
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}

/// Customizes the help of the top-level command and of all its subcommands.
pub fn customized(mut top: Command) -> Command {
    top.build();
    top.after_help(format!("{FIRST_STEPS}\n\n{SPEC_SYNTAX}"))
        .mut_subcommands(|subcommand| customize(subcommand, ""))
}

/// `parents` holds the names of the parent commands, each followed by a space.
fn customize(command: Command, parents: &str) -> Command {
    if command.get_name() == "help" {
        return command;
    }
    let path = format!("{parents}{}", command.get_name());
    let words = |line: &'static str| line.split([' ', '(', ')']);
    let names = Vec::from_iter(path.split(' '));
    let runs_command = |line: &&'static str| {
        let arguments = words(line).skip_while(|word| *word != "stackup").skip(1);
        arguments.take(names.len()).eq(names.clone())
    };
    let examples = if command.has_subcommands() {
        Vec::new()
    } else {
        Vec::from_iter(EXAMPLES.lines().filter(runs_command))
    };
    let is_planning = PLANNING.contains(&path.as_str());
    let is_visible = |flag: &Arg| {
        let is_used = |word: &str| word.strip_prefix("--") == flag.get_long();
        is_planning
            || !flag.is_global_set()
            || flag.get_id() == "prefix"
            || examples.iter().any(|line| words(line).any(is_used))
    };

    let takes_specs = command.get_positionals().any(|argument| argument.get_id() == "specs");
    let footer = [
        (!examples.is_empty()).then(|| format!("Examples:\n  {}", examples.join("\n  "))),
        takes_specs.then(|| SPEC_SYNTAX.to_owned()),
        (!is_planning).then(|| OTHER_SETTINGS.to_owned()),
    ];
    command
        .mut_args(|flag| if is_visible(&flag) { flag } else { flag.hide(true) })
        .after_help(stackup_core::join(footer.into_iter().flatten(), "\n\n"))
        .mut_subcommands(|subcommand| customize(subcommand, &format!("{path} ")))
}
