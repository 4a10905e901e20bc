//! The checks of recipes and known issues that need several keys or other recipes.

use super::lookup::Catalog;
use crate::known::KnownIssue;
use crate::recipe::Recipe;
use crate::resolved::check_single_line;
use crate::when::{Kind, common_vocabulary};
use crate::{Problem, Problems};

impl Recipe {
    pub(crate) fn validate(&self, catalog: &Catalog) -> Problems {
        let mut problems = Vec::new();
        let mut report = |section: &str, text: &str, result: Result<(), Problem>| {
            problems
                .extend(result.err().map(|problem| self.document.locate(problem, section, text)));
        };

        let errors = [
            (
                "versions",
                self.versions.is_empty(),
                "this recipe has no versions",
                "add one, as in `1.0: {}`",
            ),
            (
                "modules",
                self.module.is_some() && self.modules.is_some(),
                "this recipe has both `module` and `modules`",
                "move `module` into the list",
            ),
            (
                "external",
                self.is_part_of_rocm()
                    && !self.depends.iter().any(|dependency| dependency.name.is_rocm()),
                "a part of ROCm must depend on it",
                "add `rocm` to `depends`",
            ),
            (
                "external",
                self.is_in_host_modules() && self.loads.is_empty(),
                "`external: modules` needs the host's modules",
                "list them under `loads`",
            ),
            (
                "post_install",
                self.post_install.iter().any(|step| step.action.kind() != "run"),
                "`post_install` can only have `run` steps",
                "move the other steps to `build`",
            ),
            (
                "external",
                self.external.is_some() && !(self.build.is_empty() && self.post_install.is_empty()),
                "an external package cannot have a `build`",
                "remove one of the two",
            ),
        ];
        for (section, _, message, hint) in errors.into_iter().filter(|(_, found, ..)| *found) {
            report("", section, Err(Problem::new(message, hint)));
        }

        for (conditions, with_deps) in
            [(self.graph_conditions(), false), (self.later_conditions(), true)]
        {
            if !conditions.is_empty() {
                let known = vocabulary(catalog, self, with_deps);
                for (section, when) in conditions {
                    report(section, &when.to_string(), when.check(&known));
                }
            }
        }

        for (dependency, _) in self.dependencies() {
            let name = &dependency.name;
            if catalog.is_virtual(name)
                && (dependency.version.is_some() || !dependency.options.is_empty())
            {
                let message = format!("`{name}` is virtual, so it has no versions or options");
                report(
                    "depends",
                    name,
                    Err(Problem::new(message, "depend on one of its providers by name")),
                );
            } else if let Some(other) =
                catalog.recipe(name).filter(|other| !other.has_unknown_options())
            {
                for (option, value) in &dependency.options {
                    report(
                        "depends",
                        option,
                        other.option_value(option, &value.join(",")).map(drop),
                    );
                }
            }
        }

        // Rendering can remove the line breaks of a `{% %}` block, so such values are checked
        // later.
        for item in self.all_modules().flat_map(|module| module.values()) {
            if !item.value.contains("{%") {
                report("module", &item.value, check_single_line(&item.value));
            }
        }
        problems
    }
}

impl KnownIssue {
    pub(crate) fn validate(&self, catalog: &Catalog) -> Option<Problem> {
        let locate = |problem, text: &str| Some(self.document.locate(problem, "known", text));
        if let Some(value) = self.set.values().find(|value| check_single_line(value).is_err()) {
            return locate(check_single_line(value).err()?, value);
        }
        if let Some(name) = self.package.iter().find(|name| catalog.recipe(name).is_none()) {
            return locate(catalog.no_recipe(name), name);
        }
        let (when, first) =
            (self.when.as_ref()?, self.package.first().map_or(crate::ROCM, |name| name.as_str()));
        let recipe = catalog.recipe(first)?;
        locate(when.check(&vocabulary(catalog, recipe, false)).err()?, &when.to_string())
    }
}

/// The names that conditions in `recipe` may test. `with_deps` adds the `deps.*` names, which are
/// not available to conditions that decide the dependencies.
fn vocabulary(catalog: &Catalog, recipe: &Recipe, with_deps: bool) -> Vec<(String, Kind)> {
    let mut names = common_vocabulary();
    names.push(("python.chosen".to_owned(), Kind::Bool));
    names.extend(catalog.data.programs.keys().map(|name| (format!("host.{name}"), Kind::Version)));
    names.extend(
        recipe.options.iter().map(|(name, option)| (format!("options.{name}"), option.into())),
    );
    if !with_deps {
        return names;
    }
    for (dependency, _) in recipe.dependencies() {
        let stem = format!("deps.{}", dependency.name);
        names.push((stem.clone(), Kind::Bool));
        names.push((format!("{stem}.name"), Kind::Text(Vec::new())));
        names.push((format!("{stem}.version"), Kind::Version));
        for (name, option) in catalog.candidates(&dependency.name).flat_map(|other| &other.options)
        {
            names.push((format!("{stem}.options.{name}"), option.into()));
        }
        if catalog.recipe(&dependency.name).is_some_and(Recipe::has_unknown_options) {
            names.push((format!("{stem}.options."), Kind::Prefix));
        }
    }
    names
}
