//! The environment of a build. It starts empty, so that the user's shell cannot affect the result.

use std::path::Path;

use stackup_core::host_modules::HostModules;
use stackup_core::join;
use stackup_core::recipe::Tuning;
use stackup_core::resolved::{Action, Env};
use stackup_core::site::Build;
use stackup_sys::{Result, files, machine, rewrite};

use crate::config::settings::Settings;
use crate::executor::build::search_paths::add_dependencies;
use crate::executor::build::workspace::Workspace;
use crate::modulefiles::environment::Environment;
use crate::planner::overridden::is_flags_variable;
use crate::probe::system::build_search_path;
use crate::sources::os_tree::use_private_programs;

/// Network settings are inherited, because they depend on the machine and do not affect the result.
const INHERITED_VARIABLES: [&str; 13] = [
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
];

const COMPILER_FLAGS: [&str; 4] = ["CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS"];

/// Bytes of rpath padding for each directory, so that the paths can grow when the site is
/// relocated.
const PADDING_PER_DIR: usize = 128;

pub(super) fn clean_env(
    settings: &Settings,
    workspace: &Workspace<'_>,
    prefix: &Path,
) -> Environment {
    let mut env = Environment::default();
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let user = machine::user_name();
    // Otherwise `git describe` and `git apply` would use a repository that contains the site.
    let ceilings = [workspace.dir.parent(), prefix.parent()];
    let fixed = [
        ("HOME", text(&workspace.dir.join("home"))),
        ("TMPDIR", text(&workspace.temp_dir)),
        ("GIT_CEILING_DIRECTORIES", join(ceilings.into_iter().flatten().map(text), ":")),
        ("PREFIX", text(prefix)),
        ("USER", user.clone()),
        ("LOGNAME", user),
        ("LANG", "C.UTF-8".to_owned()),
        ("TERM", "dumb".to_owned()),
        ("PYTHONNOUSERSITE", "1".to_owned()),
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1".to_owned()),
    ];
    env.0.extend(fixed.map(|(name, value)| (name.to_owned(), value)));
    let inherited = INHERITED_VARIABLES
        .into_iter()
        .chain(settings.pass_env.iter().flatten().map(|name| name.as_str()));
    env.0.extend(inherited.filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?))));
    env.0.extend(
        settings.build_env.iter().flatten().map(|(name, value)| (name.to_string(), value.clone())),
    );
    env.set("PATH", build_search_path(settings));
    // HTTP is the default, but a password is recognized in a log only after a scheme.
    for (name, value) in &mut env.0 {
        if name.to_lowercase().ends_with("_proxy") && value.contains('@') && !value.contains("://")
        {
            value.insert_str(0, "http://");
        }
    }
    env
}

/// What a package's toolchain means for its build.
pub(super) struct ToolchainChoices<'a> {
    pub cpu_target: Option<&'a str>,
    /// The host's modules that the package's own recipe loads.
    pub host_modules: Option<&'a HostModules>,
    /// The build that provides each language that the package depends on.
    pub compilers: Vec<(&'a str, &'a Build)>,
}

/// `deps` lists dependencies before their dependents.
pub(super) fn build_env(
    settings: &Settings,
    choices: &ToolchainChoices<'_>,
    workspace: &Workspace<'_>,
    prefix: &Path,
    deps: &[&Build],
    recipe_env: &Env,
) -> Result<Environment> {
    let mut env = clean_env(settings, workspace, prefix);
    choices.host_modules.iter().for_each(|modules| env.load_host_modules(modules));
    let lib_dirs = add_dependencies(&mut env, deps, &workspace.dir.join("headers"))?;
    // With mixed compilers, each one's module would otherwise choose for every language.
    for (language, compiler) in &choices.compilers {
        compiler.compiler_variables(language).for_each(|(name, value)| env.set(name, value));
    }
    let mut rpath: Vec<String> = ["lib", "lib64"]
        .iter()
        .map(|dir| prefix.join(dir).to_string_lossy().into_owned())
        .collect();
    rpath.extend(lib_dirs.iter().cloned());
    rpath.push(rewrite::padding(PADDING_PER_DIR * rpath.len().min(24)));
    // LD_RUN_PATH covers link commands that ignore LDFLAGS.
    env.prepend("LD_RUN_PATH", &rpath);
    let link_flags = lib_dirs
        .iter()
        .map(|dir| format!("-L{dir}"))
        .chain(rpath.iter().map(|dir| format!("-Wl,-rpath,{dir}")));
    let mut flags =
        Env::from([("LDFLAGS".to_owned(), join(link_flags, " ") + " -Wl,--disable-new-dtags")]);
    if let Some(cpu) = choices.cpu_target {
        // Configure scripts drop their default -O2 as soon as any flag is given.
        flags.extend(COMPILER_FLAGS.map(|name| (name.to_owned(), format!("-O2 -march={cpu}"))));
    }
    extend_env(&mut env, &flags);
    let mut recipe_env = recipe_env.clone();
    for tree in deps.iter().filter(|dep| dep.name.is_os_packages()) {
        use_private_programs(recipe_env.values_mut(), &tree.prefix);
    }
    extend_env(&mut env, &recipe_env);
    Ok(env)
}

/// Sets a recipe's variables. Flags and `PATH` extend the existing value, so rpaths are not lost.
pub(super) fn extend_env(env: &mut Environment, variables: &Env) {
    for (name, value) in variables {
        let value = match env.0.get(name) {
            Some(old) if name == "PATH" => format!("{value}:{old}"),
            Some(old) if is_flags_variable(name) => format!("{old} {value}"),
            _ => value.clone(),
        };
        env.set(name, value);
    }
}

/// Adds the variables of one kind of step. pip gets the host's package index if the step may
/// download, and none otherwise.
pub(super) fn add_step_needs(
    env: &mut Environment,
    action: &Action,
    settings: &Settings,
    tuning: &[Tuning],
) {
    match action {
        Action::Autotools { .. } if tuning.contains(&Tuning::Dash) => {
            if let Some(dash) = files::which("dash", &build_search_path(settings)) {
                let dash = dash.to_string_lossy().into_owned();
                env.0.entry("CONFIG_SHELL".to_owned()).or_insert(dash);
            }
        }
        Action::Pip { wheels: None, .. } if settings.offline != Some(true) => {
            env.0.extend(stackup_distro::pip::index_settings())
        }
        Action::Pip { .. } => {
            env.set("PIP_NO_INDEX", "1");
            env.set("PIP_CONFIG_FILE", "/dev/null");
        }
        _ => {}
    }
}
