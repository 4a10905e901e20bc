//! Builds one package, from its sources to its receipt.

use std::path::Path;

use stackup_core::plan::{BuildPaths, Renderer};
use stackup_core::resolved::Source;
use stackup_core::scope::Placement;
use stackup_core::site::Build;
use stackup_sys::lease::{Lease, Owner};
use stackup_sys::{Error, Result};

use crate::error::to_build_error;
use crate::events::{Failure, Phase, Progress};
use crate::executor::budget::Parallelism;
use crate::executor::build::audit::check_not_empty;
use crate::executor::build::checks::{run_checks, run_probes, run_time_env};
use crate::executor::build::env::build_env;
use crate::executor::build::job::{Job, Staged};
use crate::executor::build::prefix::Allocation;
use crate::executor::build::search_paths::link_preferred_lib_dir;
use crate::executor::build::steps::StepContext;
use crate::executor::build::workspace::{Kept, Workspace};
use crate::executor::receipt::{complete_receipt, new_receipt};
use crate::modulefiles::environment::Environment;
use crate::planner::install_plan::Method;
use crate::planner::os_packages::check_os_packages_available;
use crate::planner::reuse::find_finished_build;
use crate::site::fixed_tree::FixedTree;
use crate::site::manifest::Manifest;
use crate::site::ownership::discard;
use crate::site::source_record::{record_key, recorded};
use crate::sources::cache::abi::{abi_facts, is_cacheable};
use crate::sources::fetch::fetcher::Fetched;
use crate::sources::os_tree;
use crate::sources::rocm::staging::{RocmTarget, StagedRocm};

/// A finished build, and whether this job built it.
pub(crate) type Finished = (Build, bool);

impl Job<'_> {
    pub fn run(&self) -> std::result::Result<Finished, Box<Failure>> {
        let (site, package) = (&self.store.site, self.package());
        let prepare_failure = |error| Failure::without_log(Phase::Prepare, error);
        if !self.plan.is_selected(self.index) {
            let error = Error::new("its own job did not finish it")
                .hint(format!("`stackup logs {}` shows the log of that job", package.recipe.name));
            return Err(Failure::without_log(Phase::SlurmJob, error));
        }
        if let Some(failure) = self.plan.retry.failed.get(&package.identity) {
            return Err(failure.clone());
        }
        check_os_packages_available(self.plan, self.settings, self.index)
            .map_err(|error| Failure::without_log(Phase::OsPackages, error))?;
        let lease = self.lock().map_err(prepare_failure)?;
        // The previous holder of the lease may have finished the same build.
        let ids = self.started_ids().map_err(prepare_failure)?;
        if let Some(found) =
            find_finished_build(self.plan, self.index, &ids, |index| self.builds.id(index))
                .map_err(prepare_failure)?
        {
            return complete_receipt(&self.plan.resolved, self.index, found, self.builds)
                .map(|build| (build, false))
                .map_err(prepare_failure);
        }

        let Allocation { id, prefix, claim } = self.allocate_prefix().map_err(prepare_failure)?;
        let kept = self.kept_name().map(|name| Kept { name, is_reset: package.forced });
        let name = &package.recipe.name;
        let built = Workspace::create(site, self.settings, name, &id, kept, self.report)
            .map_err(prepare_failure)
            .and_then(|mut workspace| {
                let built =
                    self.build(&mut workspace, &id, &prefix).and_then(|(build, manifest)| {
                        workspace.begin(Phase::Record)?;
                        lease.confirm()?;
                        self.record(build, manifest)
                    });
                workspace.close(built)
            });
        if let Some(claim) = claim {
            // If this fails, `gc` does it later.
            let _ = if built.is_ok() { claim.release() } else { discard(&claim) };
        }
        built.inspect(|build| self.push(build)).map(|build| (build, true))
    }

    /// Takes the lease that keeps other processes from making the same build.
    fn lock(&self) -> Result<Lease> {
        let (site, package) = (&self.store.site, self.package());
        let waiting = &mut |owner: &Owner| (self.report)(Progress::Waiting(owner.to_string()));
        match package.placement() {
            Placement::Fixed(prefix) => {
                FixedTree { site, prefix: &prefix }.lock(self.settings.sharing()?, waiting)
            }
            _ => {
                let name = package.fixed_id().or_else(|| self.kept_name());
                site.lease(&format!("build-{}", name.unwrap_or_else(|| package.id_stem())), waiting)
            }
        }
    }

    fn build(
        &self,
        workspace: &mut Workspace<'_>,
        id: &str,
        prefix: &Path,
    ) -> Result<(Build, Manifest)> {
        let package = self.package();
        let mut build = new_receipt(package, id, prefix);
        let (mut manifest, staged) = match self.plan.method(self.index) {
            Method::Restore(hit) => self.restore(workspace, hit, &mut build)?,
            Method::Build | Method::Unpack => {
                let staged =
                    self.install_into(prefix, |prefix| self.run_steps(workspace, prefix))?;
                workspace.begin(Phase::Inspect)?;
                let manifest = self.audit(prefix, &workspace.dir)?;
                build.made_with =
                    abi_facts(package, self.settings, self.plan.inputs.is_this_machine);
                for source in &package.instructions.sources {
                    let key = record_key(&source.fetch);
                    if let Some(record) = recorded(&self.store.site, &key)? {
                        build.seen.insert(key, record.sha256.into_iter().collect());
                    }
                }
                (manifest, staged)
            }
            Method::Adopt | Method::Reuse(_) => (Manifest::default(), None),
        };

        let deps = self.builds.closure(&self.plan.resolved, package.runtime_deps());
        let probes = self.renderer(workspace, prefix)?.probes().map_err(to_build_error)?;
        build.probes = run_probes(self.settings, workspace, &probes, prefix, &deps)?;
        let mut build = complete_receipt(&self.plan.resolved, self.index, build, self.builds)?;
        if !build.external {
            if !probes.is_empty() {
                workspace.begin(Phase::Inspect)?;
            }
            check_not_empty(package, &build, &manifest, &workspace.source_dir())?;
            let mut env = run_time_env(self.settings, workspace, prefix, &deps);
            env.load_build(&build);
            self.check_links(&mut build, &manifest, env, &workspace.dir)?;
        }
        build.checked = self.settings.skip_checks != Some(true) || build.checks.is_empty();
        if build.checked {
            run_checks(self.settings, workspace, &build, &deps)?;
        }
        if let Some(finish) = staged {
            manifest.update(prefix, &finish()?)?;
        }
        Ok((build, manifest))
    }

    fn renderer(&self, workspace: &Workspace<'_>, prefix: &Path) -> Result<Renderer<'_>> {
        let paths = BuildPaths { prefix, source_dir: &workspace.source_dir() };
        let view = |index| self.builds.view(index);
        self.plan.resolved.renderer(self.index, &paths, &view).map_err(to_build_error)
    }

    fn run_steps(&self, workspace: &mut Workspace<'_>, prefix: &Path) -> Result<Option<Staged>> {
        let (plan, package) = (self.plan, self.package());
        let renderer = self.renderer(workspace, prefix)?;
        let rendered = renderer.instructions().map_err(to_build_error)?;
        let post_install = renderer.post_install().map_err(to_build_error)?;
        let mut staged: Option<Staged> = None;
        if let (Some(download), Some(rocm)) =
            (plan.rocm_downloads.get(&self.index), package.as_rocm())
        {
            workspace.begin(Phase::DownloadRocm)?;
            let share = self.budget.share(package.recipe, Parallelism::Fixed)?;
            let (data, family) = (&plan.inputs.catalog.data, plan.inputs.host.os.family);
            let target = RocmTarget { rocm, staging: prefix, site: &self.store.site, data, family };
            let rocm = StagedRocm::new(download, &target, self.fetcher, share.jobs, self.report)?;
            staged = Some(Box::new(|| rocm.finish()));
        }
        let deps = self.builds.closure(&plan.resolved, package.deps.iter().map(|edge| edge.to));
        let env = build_env(
            self.settings,
            &self.toolchain_choices(),
            workspace,
            prefix,
            &deps,
            &rendered.env,
        )?;
        workspace.prepare_sources(|workspace| {
            self.copy_working_tree(workspace, renderer.main_source_dir().unwrap_or_default())?;
            match &self.all_sources(&env)?[..] {
                [Fetched::Packages(files)] if package.recipe.name.is_os_packages() => {
                    workspace.begin(Phase::Unpack)?;
                    os_tree::unpack(files, prefix, &plan.inputs.catalog.needs_root)?
                }
                sources => workspace.unpack(&rendered, sources)?,
            }
            workspace.patch(&rendered.patches, &env)
        })?;
        let context = StepContext {
            prefix,
            env: &env,
            deps: &deps,
            tuning: &renderer.tuning(),
            configure_cache: &renderer.configure_cache(),
        };
        self.run_each_step(workspace, rendered.steps.into_iter().chain(post_install), &context)?;
        if !package.is_scope_root() {
            link_preferred_lib_dir(prefix, plan.inputs.host.os.family)?;
        }
        Ok(staged)
    }

    /// Saves `build` in the cache. A failure is only a warning, because the build itself is usable.
    fn push(&self, build: &Build) {
        let Some(pusher) = self.pusher else { return };
        if !is_cacheable(build) {
            return;
        }
        (self.report)(Progress::Phase(Phase::Push));
        let share = self.budget.share(self.package().recipe, Parallelism::Fixed);
        if let Err(error) =
            share.and_then(|share| pusher.push_build(self.graph, self.settings, build, share.jobs))
        {
            (self.report)(Progress::Warning(format!("it was not saved in the cache: {error}")));
        }
    }

    /// Returns all sources. Those that needed a dependency are fetched now, with the programs in `env`.
    fn all_sources(&self, env: &Environment) -> Result<Vec<Fetched>> {
        let complete = |(source, fetched): (&Source, &Fetched)| match fetched {
            Fetched::Later => self
                .plan
                .inputs
                .fetcher(self.store, self.settings)
                .looking_in(env.0.get("PATH").map_or("", String::as_str))
                .fetch(&source.fetch, self.report),
            _ => Ok(fetched.clone()),
        };
        self.package().instructions.sources.iter().zip(&self.sources).map(complete).collect()
    }

    /// Moves a staged ROCm to its final prefix, and writes the receipt.
    fn record(&self, mut build: Build, manifest: Manifest) -> Result<Build> {
        let (site, sharing) = (&self.store.site, self.settings.sharing()?);
        if !build.external {
            sharing.apply_to_tree(&build.prefix)?;
        }
        let Placement::Fixed(prefix) = self.package().placement() else {
            site.write_receipt(&build, &manifest, &build.prefix)?;
            return Ok(build);
        };
        let staging = std::mem::replace(&mut build.prefix, prefix);
        let tree = FixedTree { site, prefix: &build.prefix };
        if let Some(dir) = tree.replace(sharing, &staging, &build, manifest)? {
            let warning = format!(
                "the files that were added to it or changed in it are now in {}",
                dir.display()
            );
            (self.report)(Progress::Warning(warning));
        }
        // Its modules list the directories that exist in the prefix, so they are rendered again.
        let build = complete_receipt(&self.plan.resolved, self.index, build, self.builds)?;
        site.update_receipt(&build)?;
        Ok(build)
    }
}
