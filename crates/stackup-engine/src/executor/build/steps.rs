//! Runs the steps of a recipe, each command with its share of the budget.

use std::path::Path;

use fs_err as fs;
use stackup_core::recipe::Tuning;
use stackup_core::resolved::{JOBS, Step};
use stackup_core::site::Build;
use stackup_sys::Result;

use crate::events::Phase;
use crate::executor::build::commands::{AHEAD_MAKEFILE, StepPaths, step_commands};
use crate::executor::build::compiler_cache::bypass_cache;
use crate::executor::build::env::{add_step_needs, extend_env};
use crate::executor::build::job::Job;
use crate::executor::build::workspace::{STEP_DIR, Workspace};
use crate::modulefiles::environment::Environment;

/// What all steps of a build have in common.
pub(super) struct StepContext<'a> {
    pub prefix: &'a Path,
    pub env: &'a Environment,
    pub deps: &'a [&'a Build],
    pub tuning: &'a [Tuning],
    /// The Autoconf cache variables that a rebuild may reuse.
    pub configure_cache: &'a [String],
}

impl Job<'_> {
    pub(super) fn run_each_step(
        &self,
        workspace: &mut Workspace<'_>,
        steps: impl Iterator<Item = Step>,
        context: &StepContext<'_>,
    ) -> Result<()> {
        let ahead_makefile = workspace.dir.join("compile-ahead.mk");
        if context.tuning.contains(&Tuning::CompileAhead) {
            fs::write(&ahead_makefile, AHEAD_MAKEFILE)?;
        }
        let mut cache = self.compiler_cache(&workspace.dir, context.deps)?;
        for mut step in steps {
            let mut env = context.env.clone();
            extend_env(&mut env, &step.env);
            add_step_needs(&mut env, &step.action, self.settings, context.tuning);
            let results = self.configure_cache(workspace, &step, &env, context);
            if let Some(cache) = &mut cache {
                cache.apply(&mut step, &mut env)?;
            }
            let dir = workspace.source_dir().join(step.dir.as_deref().unwrap_or_default());
            let scratch = workspace.new_path(STEP_DIR);
            let paths = StepPaths {
                prefix: context.prefix,
                scratch: &scratch,
                ahead_makefile: &ahead_makefile,
            };
            for command in step_commands(&step, &paths, context.tuning) {
                let mut env = env.clone();
                let is_configure = matches!(command.phase, Phase::Configure(_));
                if cache.is_some() && is_configure {
                    bypass_cache(&mut env);
                }
                let results = results.as_ref().filter(|_| is_configure);
                if let Some(results) = results {
                    results.load(&mut env)?;
                }
                workspace.begin(command.phase)?;
                let share = self.budget.share(self.package().recipe, command.parallelism)?;
                share.export_jobs(&mut env);
                let jobs = share.jobs.to_string();
                env.0.values_mut().for_each(|value| *value = value.replace(JOBS, &jobs));
                fs::create_dir_all(&dir)?;
                workspace.run(&command.script.replace(JOBS, &jobs), &dir, &env)?;
                if let Some(results) = results {
                    results.save(if scratch.exists() { &scratch } else { &dir })?;
                }
            }
        }
        cache.map_or(Ok(()), |cache| cache.finish(context.prefix))
    }
}
