//! Evaluates a recipe's conditions and templates for one package.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use petgraph::graph::{DiGraph, NodeIndex};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::package::Package;
use super::request::ResolveContext;
use super::validate::{
    check_destination, check_module_name, check_os_package, check_page, check_requirement,
    check_url, check_wheel,
};
use super::values::{BuildPaths, dependency_view, insert_dependency, template_values};
use crate::host_modules::{self, HostModules};
use crate::known::KnownIssue;
use crate::names::{Name, RelativePath};
use crate::recipe::{self, Item, RecipeFile, Variables};
use crate::resolved::{
    self, Action, Env, Fetch, File, Interface, RenderedRecipe, USER_DIRS, check_single_line,
};
use crate::template::Values;
use crate::toolchain::{FORTRAN, FORTRAN_LIBRARIES, LOADED_FC};
use crate::when::{DependencyFacts, Facts, When};
use crate::{Problem, quote};

pub struct Renderer<'a> {
    context: ResolveContext<'a>,
    package: &'a Package<'a>,
    deps: Vec<DependencyFacts<'a>>,
    values: Values,
    exports: BTreeMap<String, String>,
    /// The Fortran compiler that the package depends on.
    built_with_fc: Option<String>,
    /// The exports of dependencies whose conditions are false.
    missing_exports: Vec<MissingExport<'a>>,
}

struct MissingExport<'a> {
    /// How a template refers to it.
    expression: String,
    name: &'a str,
    package: &'a Name,
    condition: &'a When,
}

impl MissingExport<'_> {
    fn problem(&self, needed_by: &Name) -> Problem {
        let Self { name, package, condition, .. } = self;
        Problem::new(
            format!(
                "{needed_by} needs `{name}` from {package}, which has it only if `{condition}`"
            ),
            format!("change the options of {package}, or those of {needed_by}"),
        )
    }
}

type Rendered<T> = Result<T, Problem>;

fn first_line(text: &str) -> String {
    let mut lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let first = lines.next().unwrap_or_default();
    let prefix: String = first.chars().take(70).collect();
    if prefix.len() < first.len() || lines.next().is_some() { prefix + " …" } else { prefix }
}

/// Changes `module` so that it can be loaded together with the host's modules.
fn make_compatible(host: &HostModules, module: &mut resolved::Module) {
    if host.has_name(&module.name) {
        module.name.insert_str(0, "host-");
    }
    module.family.take_if(|family| host.families.contains(&family.to_uppercase()));
}

/// Makes `module` set what the host's modules set. ROCm's module does this instead of loading the
/// host's, which has the same name.
fn copy_settings(host: &HostModules, module: &mut resolved::Module) {
    for (name, value) in host.env.iter().filter(|(_, value)| check_single_line(value).is_ok()) {
        module.env.entry(name.clone()).or_insert_with(|| value.clone());
    }
    for (from, to) in [(&host.prepend, &mut module.prepend), (&host.append, &mut module.append)] {
        for (name, dirs) in from {
            let own = to.entry(name.clone()).or_default();
            own.extend(Vec::from_iter(dirs.iter().filter(|dir| !own.contains(dir)).cloned()));
        }
    }
}

impl<'a> Renderer<'a> {
    pub(super) fn new(
        context: ResolveContext<'a>,
        graph: &'a DiGraph<Package<'a>, ()>,
        package: &'a Package<'a>,
        places: &BuildPaths<'_>,
        installed: &dyn Fn(NodeIndex) -> (PathBuf, BTreeMap<String, String>),
    ) -> Rendered<Self> {
        let mut deps = Vec::new();
        let mut values = template_values(
            context.host,
            package.planned_rocm,
            package.recipe,
            package.version,
            &package.options,
            places,
        );
        values["vars"] = package.release.map_or_else(|| json!({}), |release| json!(release.vars));
        values["cpu_target"] = json!(package.cpu_target(context));
        let (mut built_with_fc, mut missing_exports) = (None, Vec::new());
        values["sources"] = json!(package.sources);
        for edge in &package.deps {
            let (dep, (prefix, exports)) = (&graph[edge.to], installed(edge.to));
            if let (names @ [_, ..], false) = (dep.private_os_packages(), edge.build_only) {
                values["private"] = json!({"packages": names, "prefix": prefix.to_string_lossy()});
            }
            let view =
                dependency_view(&dep.recipe.name, dep.version, &dep.options, &prefix, &exports);
            if package.dependency(FORTRAN) == Some(edge.to) {
                built_with_fc = exports.get("fc").cloned();
            }
            for alias in &edge.aliases {
                deps.push(DependencyFacts {
                    alias,
                    name: &dep.recipe.name,
                    version: dep.version,
                    options: &dep.options,
                });
                insert_dependency(&mut values, alias, view.clone());
                let missing = dep.recipe.exports.iter().filter_map(|(name, items)| {
                    let condition = items.first()?.when.as_ref();
                    let condition = condition.filter(|_| !exports.contains_key(name.as_str()))?;
                    let expression = format!("deps.{alias}.{name}");
                    Some(MissingExport { expression, name, package: &dep.recipe.name, condition })
                });
                missing_exports.extend(missing);
            }
        }
        let mut renderer = Self {
            context,
            package,
            deps,
            values: Values::new(&values)?,
            exports: BTreeMap::new(),
            built_with_fc,
            missing_exports,
        };
        renderer.exports =
            renderer.variables("exports", &package.recipe.exports)?.into_iter().collect();
        renderer.values.set("exports", &renderer.exports);
        Ok(renderer)
    }

    fn facts(&self) -> Facts<'_> {
        let Package { planned_rocm: rocm, sources, version, ref options, .. } = *self.package;
        let (host, programs) = (self.context.host, &self.context.catalog.programs);
        Facts { host, programs, rocm, sources, version, options, deps: &self.deps }
    }

    fn applies(&self, when: &Option<When>) -> bool {
        self.facts().allow(when)
    }

    /// The known issues that apply, each with its message.
    pub(super) fn known(&self) -> impl Iterator<Item = (&'a KnownIssue, String)> {
        let issues = self.package.rocm.map(|_| self.context.catalog.data.known.values());
        issues.into_iter().flatten().filter_map(|entry| {
            Some((entry, entry.message_for(self.package.recipe, &self.facts())?))
        })
    }

    /// Renders `text` and checks the result. An error from either step points at the text in the
    /// recipe.
    fn checked(
        &self,
        section: &str,
        text: &str,
        check: impl Fn(&str) -> Rendered<()>,
    ) -> Rendered<String> {
        let missing = || self.missing_exports.iter().find(|it| text.contains(&it.expression));
        let rendered = self
            .context
            .templates
            .render_text(text, &self.values)
            .map_err(|problem| {
                missing().map_or(problem, |it| it.problem(&self.package.recipe.name))
            })
            .and_then(|output| check(&output).map(|()| output));
        rendered.map_err(|problem| self.package.recipe.document.locate(problem, section, text))
    }

    fn text(&self, section: &str, text: &str) -> Rendered<String> {
        self.checked(section, text, |output| {
            if output.contains('\0') {
                Err(Problem::new("this text contains a NUL character", "remove it"))
            } else {
                Ok(())
            }
        })
    }

    fn optional(&self, section: &str, text: &Option<String>) -> Rendered<Option<String>> {
        text.as_deref().map(|text| self.text(section, text)).transpose()
    }

    fn enabled<'i>(&self, items: &'i [Item]) -> impl Iterator<Item = &'i str> {
        items.iter().filter(|item| self.applies(&item.when)).map(|item| item.value.as_str())
    }

    fn items(&self, section: &str, items: &[Item]) -> Rendered<Vec<String>> {
        self.enabled(items).map(|text| self.text(section, text)).collect()
    }

    fn first_enabled(
        &self,
        variables: &Variables,
        render: impl Fn(&str) -> Rendered<String>,
    ) -> Rendered<Env> {
        let chosen =
            variables.iter().filter_map(|(name, items)| Some((name, self.enabled(items).next()?)));
        chosen.map(|(name, text)| Ok((name.to_string(), render(text)?))).collect()
    }

    fn variables(&self, section: &str, variables: &Variables) -> Rendered<Env> {
        self.first_enabled(variables, |text| self.text(section, text))
    }

    pub fn instructions(&self) -> Rendered<RenderedRecipe> {
        let recipe = self.package.recipe;
        let mut rendered = RenderedRecipe {
            probes: self.probes()?,
            gpu_code: recipe.gpu_code.is_some() && self.applies(&recipe.gpu_code),
            ..RenderedRecipe::default()
        };
        let mut tools: Vec<&str> = Vec::new();
        if self.package.external.is_none() {
            let sources = self
                .package
                .release
                .map_or(&[][..], |release| release.sources(self.package.sources));
            let is_replaced = self.context.catalog.working_tree(&recipe.name).is_some();
            let enabled = sources.iter().filter(|source| self.applies(&source.when));
            for source in enabled.skip(usize::from(is_replaced)) {
                tools.extend(source.source.fetch.tool());
                rendered.sources.push(self.source(source)?);
            }
            if let names @ [_, ..] = self.package.private_os_packages() {
                let fetch = crate::private::source(names, &self.context.host.os)?;
                rendered.sources.push(resolved::Source { fetch, into: None, unpack: false });
            }
            for step in recipe.build.iter().filter(|step| self.applies(&step.when)) {
                tools.push(step.action.kind());
                rendered.steps.push(self.step("build", step)?);
            }
            (rendered.patches, rendered.files) =
                (self.files(&recipe.patches), self.files(&recipe.files));
            tools.extend((!rendered.patches.is_empty()).then_some("patch"));
            rendered.env = self.variables("env", &recipe.env)?;
            for (name, flags) in self.known().flat_map(|(entry, _)| &entry.flags) {
                rendered
                    .env
                    .entry(name.to_string())
                    .and_modify(|own| *own += &format!(" {flags}"))
                    .or_insert_with(|| flags.clone());
            }
            rendered.network = self.items("network", &recipe.network)?;
        }
        rendered.checks = self.checks()?;
        let from_tools = tools.iter().filter_map(|&tool| self.context.catalog.data.tools.get(tool));
        let from_tools =
            from_tools.flat_map(|tool| &tool.os_packages).map(|package| (package, true));
        let listed = recipe.os_packages.iter().map(|package| (package, false)).chain(from_tools);
        for (package, is_tool) in listed.filter(|(package, _)| self.applies(&package.when)) {
            let names = package.names(self.context.host.os.family).iter();
            rendered.os_packages.push(resolved::OsPackage {
                names: names
                    .map(|name| self.checked("os_packages", name, check_os_package))
                    .collect::<Rendered<_>>()?,
                command: self.optional("os_packages", &package.command)?,
                serves: package.serves.clone(),
                is_tool,
            });
        }
        Ok(rendered)
    }

    /// Renders the steps that run after those of [`instructions`](Self::instructions).
    pub fn post_install(&self) -> Rendered<Vec<resolved::Step>> {
        let steps = self.package.recipe.post_install.iter().filter(|step| self.applies(&step.when));
        steps.map(|step| self.step("post_install", step)).collect()
    }

    /// The items of `tuning` that apply.
    pub fn tuning(&self) -> Vec<recipe::Tuning> {
        let entries = self.package.recipe.tuning.iter();
        entries.filter(|entry| self.applies(&entry.when)).map(|entry| entry.value).collect()
    }

    /// The patterns of `configure_cache` that apply.
    pub fn configure_cache(&self) -> Vec<String> {
        let items = self.enabled(&self.package.recipe.configure_cache);
        items.flat_map(str::split_whitespace).map(str::to_owned).collect()
    }

    /// The names of the host's modules that the recipe loads.
    pub(super) fn loads(&self) -> Rendered<Vec<String>> {
        let names = self.enabled(&self.package.recipe.loads);
        names.map(|name| self.checked("loads", name, check_module_name)).collect()
    }

    pub fn probes(&self) -> Rendered<Env> {
        self.variables("probes", &self.package.recipe.probes)
    }

    pub fn checks(&self) -> Rendered<Vec<resolved::Check>> {
        let recipe = self.package.recipe;
        let mut checks = Vec::new();
        for (position, check) in recipe.checks.iter().enumerate() {
            if !self.applies(&check.when) {
                continue;
            }
            let run = self.text("checks", &check.run)?;
            let title = check.name.clone().unwrap_or_else(|| first_line(&run));
            let entry = recipe.check_entries.get(position);
            let setup = entry.map(|entry| self.check_setup(entry)).transpose()?.unwrap_or_default();
            // An install skips GPU checks, so their first part is also a check of its own.
            if check.gpu && entry.is_some_and(|entry| entry.compile.is_some()) {
                checks.push(resolved::Check {
                    title: format!("{title} (compile only)"),
                    run: setup.clone(),
                    expect: Vec::new(),
                    gpu: false,
                });
            }
            let expect = check.expect.iter().map(|text| self.text("checks", text));
            let expect = expect.collect::<Rendered<_>>()?;
            checks.push(resolved::Check { title, run: setup + &run, expect, gpu: check.gpu });
        }
        Ok(checks)
    }

    /// Returns the script that writes a check's files and compiles them. The script has their text,
    /// so that the receipt is all that `stackup test` needs.
    fn check_setup(&self, entry: &recipe::CheckEntry) -> Rendered<String> {
        let mut script = String::new();
        for file in &entry.files {
            let content = self.package.recipe.contents.get(&file.path());
            let text = String::from_utf8_lossy(content.map_or(&[], Vec::as_slice));
            script += &format!("printf %s {} >{}\n", quote::shell(&text), file.0);
        }
        if let Some(compile) = self.optional("checks", &entry.compile)? {
            script += &format!("{compile}\n");
        }
        Ok(script)
    }

    /// The directory of the build's sources in which its first source is unpacked.
    pub fn main_source_dir(&self) -> Option<&str> {
        let sources = self.package.release?.sources(self.package.sources);
        sources.iter().find(|source| self.applies(&source.when))?.source.into.as_deref()
    }

    /// Renders a template from outside the recipe with the recipe's variables.
    pub fn render(&self, template: &str) -> Rendered<String> {
        self.context.templates.render_text(template, &self.values)
    }

    fn files(&self, files: &[RecipeFile]) -> Vec<File> {
        let content =
            |name: &str| self.package.recipe.contents.get(name).cloned().unwrap_or_default();
        let enabled = files.iter().filter(|entry| self.applies(&entry.when));
        enabled
            .map(|entry| File { name: entry.file.clone(), content: content(&entry.file) })
            .collect()
    }

    fn source(&self, raw: &recipe::Source) -> Rendered<resolved::Source> {
        let mut source = raw.source.clone();
        match &mut source.fetch {
            Fetch::Url { urls, sha256 } => {
                for url in urls {
                    let located = self.package.recipe.document.file_url(url);
                    let text = located.as_ref().unwrap_or(url);
                    *url = self.checked("versions", text, |url| check_url(url, sha256))?;
                }
            }
            Fetch::Git { url, .. } => *url = self.text("versions", url)?,
            Fetch::Pip { requirement, .. } => {
                *requirement = self.checked("versions", requirement, check_requirement)?
            }
            Fetch::Wheels(wheels) => {
                let each = |items: &[Item], check: fn(&str) -> Rendered<()>| {
                    self.enabled(items)
                        .map(|text| self.checked("versions", text, check))
                        .collect::<Rendered<_>>()
                };
                let python_dependency =
                    self.deps.iter().find(|dep| dep.name == "python").map(|dep| dep.version);
                let python = python_dependency.or(self.context.host.python.as_ref());
                *wheels = resolved::Wheels {
                    wanted: each(&raw.wheels.wanted, check_wheel)?,
                    pages: each(&raw.wheels.pages, check_page)?,
                    with: each(&raw.wheels.with, check_wheel)?,
                    without: each(&raw.wheels.without, check_requirement)?,
                    python: crate::join(python.map(|version| version.truncated(2)), ""),
                };
            }
            Fetch::Apt { .. } | Fetch::Debs { .. } => {}
        }
        Ok(source)
    }

    fn step(&self, section: &str, step: &recipe::Step) -> Rendered<resolved::Step> {
        let items = |items: &[Item]| self.items(section, items);
        let or = |items: Vec<String>, default: &str| {
            if items.is_empty() { vec![default.to_owned()] } else { items }
        };
        let action = match &step.action {
            recipe::Action::Autotools(step) => Action::Autotools {
                args: items(&step.args)?,
                script: self.optional(section, &step.script)?,
                make_args: items(&step.make_args)?,
                out_of_tree: step.out_of_tree,
            },
            recipe::Action::Make(step) => Action::Make {
                args: items(&step.args)?,
                install: step
                    .install
                    .as_deref()
                    .map_or_else(|| Ok(vec!["install".to_owned()]), items)?,
            },
            recipe::Action::Cmake(step) => Action::Cmake { args: items(&step.args)? },
            recipe::Action::Meson(step) => Action::Meson { args: items(&step.args)? },
            recipe::Action::Pip(step) => Action::Pip {
                install: or(items(&step.install)?, "."),
                args: items(&step.args)?,
                wheels: self.optional(section, &step.wheels)?,
            },
            recipe::Action::Copy(step) => {
                let to = step
                    .to
                    .as_deref()
                    .map(|to| self.checked(section, to, check_destination))
                    .transpose()?;
                Action::Copy {
                    from: if step.from.is_empty() {
                        vec![".".to_owned()]
                    } else {
                        items(&step.from)?
                    },
                    to,
                }
            }
            recipe::Action::Run(script) => Action::Run(self.text(section, script)?),
        };
        let title = match (&step.name, &action) {
            (Some(name), _) => name.clone(),
            (None, Action::Run(script)) => format!("run: {}", first_line(script)),
            (None, _) => step.action.kind().to_owned(),
        };
        Ok(resolved::Step {
            title,
            action,
            dir: self.optional(section, &step.dir)?,
            env: self.variables(section, &step.env)?,
        })
    }

    /// Renders the exports and modules. `probes` has the output of the recipe's probes.
    pub fn interface(&mut self, probes: &BTreeMap<String, String>) -> Rendered<Interface> {
        self.values.set("probes", probes);
        let enabled = self.package.recipe.all_modules().filter(|module| self.applies(&module.when));
        let mut modules: Vec<_> =
            enabled.map(|module| self.module(module)).collect::<Rendered<_>>()?;
        for (name, value) in self.known().flat_map(|(entry, _)| &entry.set) {
            for module in &mut modules {
                module.env.insert(name.to_string(), value.clone());
            }
        }
        // With these, modules warn if a library is loaded with a compiler that cannot read it.
        let is_compiler = self.package.recipe.provides.iter().any(|name| **name == *FORTRAN);
        for module in &mut modules {
            if let Some(fc) = self.exports.get("fc").filter(|_| is_compiler) {
                module.env.insert(LOADED_FC.to_owned(), fc.clone());
            } else if let Some(fc) = &self.built_with_fc {
                let entry = format!("{}={fc}", module.name);
                module.prepend.insert(FORTRAN_LIBRARIES.to_owned(), vec![entry]);
            }
        }
        // Several sets of OS packages can be loaded together only if their modules' names differ.
        if let names @ [first, ..] = self.package.private_os_packages() {
            let name = format!("os-{first}-{:.4}", hex::encode(Sha256::digest(names.join(" "))));
            modules.iter_mut().for_each(|module| module.name.clone_from(&name));
        }
        let is_one_of_several =
            self.package.planned_rocm.is_some_and(|rocm| rocm.target_names().len() > 1);
        if is_one_of_several && let Some(target) = recipe::for_gpu(&self.package.options) {
            modules =
                modules.into_iter().flat_map(|module| module.for_one_target(target)).collect();
        }
        let (recipe, mut exports) = (self.package.recipe, self.exports.clone());
        let user_dirs = self.first_enabled(&recipe.user_dirs, |text| {
            self.checked("user_dirs", text, |dir| {
                check_single_line(dir).and(dir.parse::<RelativePath>().map(drop))
            })
        })?;
        let user_dirs = (!user_dirs.is_empty()).then(|| json!(user_dirs).to_string());
        let facts = [
            ("homepage", &recipe.homepage),
            ("license", &recipe.license),
            ("terms", &recipe.terms),
            (USER_DIRS, &user_dirs),
        ];
        for (name, value) in facts {
            if let Some(value) = value {
                exports.entry(name.to_owned()).or_insert_with(|| value.clone());
            }
        }
        if let Some(host) = &self.package.host_modules {
            exports.insert(host_modules::EXPORT.to_owned(), json!(host).to_string());
            for module in &mut modules {
                if self.package.is_scope_root() {
                    copy_settings(host, module);
                } else {
                    make_compatible(host, module);
                }
            }
        }
        Ok(Interface { exports, modules })
    }

    fn module(&self, module: &recipe::Module) -> Rendered<resolved::Module> {
        let recipe = self.package.recipe;
        let name = |text: &Option<String>, default: &str| {
            self.checked("module", text.as_deref().unwrap_or(default), |output| {
                output.parse::<Name>().map(drop)
            })
        };
        let mut version = name(&module.version, self.package.version.as_str())?;
        for piece in self.enabled(&module.suffix) {
            version += &self.checked("module", piece, |output| {
                format!("{version}{output}").parse::<Name>().map(drop)
            })?;
        }
        if version == "default" {
            let problem = Problem::new(
                "Lmod reserves the version name `default`",
                "use another version name",
            );
            return Err(recipe.document.locate(problem, "module", "default"));
        }
        let value = |text: &str| self.checked("module", text, check_single_line);
        let paths = |variables: &Variables| -> Rendered<IndexMap<String, Vec<String>>> {
            let each =
                |items: &Vec<Item>| self.enabled(items).map(value).collect::<Rendered<Vec<_>>>();
            variables.iter().map(|(name, items)| Ok((name.to_string(), each(items)?))).collect()
        };
        let function = |name: &str, raw: &recipe::Function| {
            let rendered = || {
                Ok(resolved::Function {
                    name: name.to_owned(),
                    sh: value(&raw.sh)?,
                    csh: raw.csh.as_deref().map(value).transpose()?,
                })
            };
            self.applies(&raw.when).then(rendered)
        };
        let functions = module.functions.iter().filter_map(|(name, raw)| function(name, raw));
        Ok(resolved::Module {
            name: name(&module.name, &recipe.name)?,
            version,
            category: module.category.as_deref().unwrap_or(recipe.category()).to_owned(),
            description: recipe.description.trim_end().to_owned(),
            help: self.optional("module", &module.help)?.unwrap_or_default().trim_end().to_owned(),
            family: module.family.as_ref().map(ToString::to_string),
            conflicts: module.conflicts.iter().map(ToString::to_string).collect(),
            may_be_default: module.default.unwrap_or(true),
            env: self.first_enabled(&module.env, value)?,
            moved_env: self.first_enabled(&module.moved_env, value)?,
            prepend: paths(&module.prepend)?,
            append: paths(&module.append)?,
            functions: functions.collect::<Rendered<_>>()?,
            shared_for: None,
            on_unload: module.on_unload.as_ref().and_then(|raw| function("", raw)).transpose()?,
            find_paths: module.find_paths.unwrap_or(true),
        })
    }
}
