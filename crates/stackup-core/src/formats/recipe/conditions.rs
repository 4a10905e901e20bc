//! Lists the conditions of a recipe.

use super::definition::Recipe;
use super::item::{Item, Variables};
use super::source::Source;
use super::step::Step;
use crate::when::When;

/// Conditions, each with the top-level key that contains it.
type Conditions<'a> = Vec<(&'static str, &'a When)>;

fn under<'a>(
    section: &'static str,
    whens: impl Iterator<Item = &'a Option<When>>,
) -> Conditions<'a> {
    whens.flatten().map(|when| (section, when)).collect()
}

fn item_conditions<'a>(
    items: impl IntoIterator<Item = &'a Item>,
) -> impl Iterator<Item = &'a Option<When>> {
    items.into_iter().map(|item| &item.when)
}

fn variable_conditions(variables: &Variables) -> impl Iterator<Item = &Option<When>> {
    item_conditions(variables.values().flatten())
}

fn step_conditions(step: &Step) -> impl Iterator<Item = &Option<When>> {
    std::iter::once(&step.when)
        .chain(item_conditions(step.action.items()))
        .chain(variable_conditions(&step.env))
}

impl Recipe {
    /// The conditions that the solver evaluates.
    pub(crate) fn graph_conditions(&self) -> Conditions<'_> {
        let sources = self
            .versions
            .values()
            .flat_map(|release| release.sources.iter().chain(&release.distro));
        [
            self.requires.iter().map(|requirement| ("requires", &requirement.that)).collect(),
            under("versions", self.versions.values().map(|release| &release.when)),
            under("versions", sources.clone().map(|source| &source.when)),
            under("versions", item_conditions(sources.flat_map(Source::items))),
            self.versions
                .values()
                .flat_map(|release| &release.preferred)
                .map(|when| ("versions", when))
                .collect(),
            under("depends", self.depends.iter().map(|dependency| &dependency.when)),
            under("build_depends", self.build_depends.iter().map(|dependency| &dependency.when)),
        ]
        .concat()
    }

    /// The conditions that are evaluated once the dependencies are known.
    pub(crate) fn later_conditions(&self) -> Conditions<'_> {
        let modules = self.all_modules().flat_map(|module| {
            std::iter::once(&module.when)
                .chain(item_conditions(module.values().chain(&module.suffix)))
                .chain(
                    module
                        .functions
                        .values()
                        .chain(&module.on_unload)
                        .map(|function| &function.when),
                )
        });
        [
            under("os_packages", self.os_packages.iter().map(|package| &package.when)),
            under("loads", item_conditions(&self.loads)),
            under("exports", variable_conditions(&self.exports)),
            under("env", variable_conditions(&self.env)),
            under("patches", self.patches.iter().map(|patch| &patch.when)),
            under("files", self.files.iter().map(|file| &file.when)),
            under("build", self.build.iter().flat_map(step_conditions)),
            under("post_install", self.post_install.iter().flat_map(step_conditions)),
            under("tuning", self.tuning.iter().map(|entry| &entry.when)),
            under("configure_cache", item_conditions(&self.configure_cache)),
            under("probes", variable_conditions(&self.probes)),
            under("checks", self.checks.iter().map(|check| &check.when)),
            under("gpu_code", std::iter::once(&self.gpu_code)),
            under("network", item_conditions(&self.network)),
            under("module", modules),
            under("user_dirs", variable_conditions(&self.user_dirs)),
        ]
        .concat()
    }
}
