//! Submits a plan to Slurm.

use std::collections::HashMap;

use fs_err as fs;
use serde_json::json;
use stackup_core::plan::NodeIndex;
use stackup_core::template::{Templates, Values};
use stackup_core::{Problem, join, quote};

use crate::clock::now;
use crate::config::layers::Config;
use crate::config::paths::prepare_to_write;
use crate::config::settings::Settings;
use crate::error::Result;
use crate::ops::fetch::download;
use crate::ops::install::propose::offer_latest_rocm;
use crate::ops::install::run::{InstallOptions, install, plan_executable};
use crate::ops::slurm::job::{ACTIVATE, PROBE};
use crate::ops::slurm::partition::{
    Partition, query_partition, run_sbatch, site_options, slurm_command,
};
use crate::ops::slurm::submission::{Job, Submission, job_name, remove_latest, submission_dir};
use crate::ops::ui::{Completion, PlanAttempt, Ui, gather_with_advice};
use crate::planner::inputs::InstallRequest;
use crate::planner::install_plan::{InstallPlan, Method, RetryState};
use crate::planner::saved::SavedPlan;
use crate::site::claims::Claim;
use crate::site::json::write_json;
use crate::site::ownership::discard_if_claimed;
use crate::site::root::Site;
use crate::site::store::Store;

/// The maximum number of CPUs that one job requests, unless `--jobs` is set.
const MAX_CPUS: u64 = 32;
const DEFAULT_MEMORY_PER_JOB: u64 = 1 << 30;

/// The result of `install --slurm`.
pub enum Submitted {
    Jobs(Submission),
    /// No job was needed, or the sources could not be downloaded.
    NoJobs(Completion),
}

/// Plans `request`, downloads its sources on this machine, and submits its builds.
pub fn install_with_slurm(
    config: &Config,
    store: &Store,
    request: &InstallRequest,
    options: &InstallOptions,
    ui: &mut dyn Ui,
) -> Result<Submitted> {
    let (mut config, mut store) = (config.clone(), store.clone());
    offer_latest_rocm(&mut config, &mut store, request, ui)?;
    let inputs = gather_with_advice(&mut config, &mut store, request, ui)?;
    let attempt = PlanAttempt { config: &config, store: &store, request, inputs: Some(&inputs) };
    let mut plan = plan_executable(&attempt, &inputs, &RetryState::default(), ui)?;
    if plan.to_build().next().is_none() {
        return install(&config, &store, request, options, ui).map(Submitted::NoJobs);
    }
    ui.show_plan(&plan)?;
    if download(&mut plan, &store, config.settings(), ui)? == Completion::Incomplete {
        return Ok(Submitted::NoJobs(Completion::Incomplete));
    }

    // Compute nodes often have no network, so the jobs use one only if they must.
    let mut settings = config.settings().clone();
    let has_remote_cache = settings.cache.iter().flatten().any(|cache| cache.dir().is_none());
    if !has_remote_cache
        && plan.to_compile().all(|(_, package)| package.instructions.network.is_empty())
    {
        settings.offline = Some(true);
    }
    let arguments = [
        "install".to_owned(),
        "--prefix".to_owned(),
        store.site.root.to_string_lossy().into_owned(),
    ];
    submit(&plan, &store, &settings, &options.command, &arguments).map(Submitted::Jobs)
}

/// Saves `plan` and submits its jobs. `arguments` are those of the `stackup` command that each job
/// runs, before the flags that select the job's part. `command` is recorded in the new generation.
pub(crate) fn submit(
    plan: &InstallPlan<'_>,
    store: &Store,
    settings: &Settings,
    command: &str,
    arguments: &[String],
) -> Result<Submission> {
    let (site, since) = (&store.site, now());
    let partition = query_partition(settings)?;
    prepare_to_write(site, settings)?;
    let _lease = site.lease("slurm", &mut |_| {})?;
    if Submission::unfinished(site)?.is_some() {
        let hint = "`stackup slurm attach` follows them, and `stackup slurm cancel` ends them";
        return Err(Problem::new("this site has Slurm jobs in the queue already", hint).into());
    }
    remove_latest(site)?;
    let mut submission = Submission { dir: submission_dir(site, since), jobs: Vec::new() };
    discard_if_claimed(site, &submission.dir)?;
    Claim::create_dir(site, settings.sharing()?, &submission.dir)?;
    SavedPlan::save(&submission.dir, plan, store, settings, command)?;
    // The nodes may not see this binary, and an upgrade must not replace it while the jobs run.
    fs::copy("/proc/self/exe", submission.program())?;
    let program = submission.program().to_string_lossy().into_owned();
    let command = quote::command([&program].into_iter().chain(arguments));
    let mut submitter = Submitter {
        submission: &mut submission,
        site,
        templates: &plan.inputs.templates,
        command: format!("{command} --job-since {since} --job"),
    };
    let submitted = submitter.submit_all(plan, settings, &partition);
    if submitted.is_err() {
        // The first error is the one to report. If Slurm is down, `slurm cancel` can do this later.
        let _ = submission.cancel();
    }
    submitted.map(|()| submission)
}

/// The CPUs, memory and time that one build requests from Slurm.
#[derive(Debug, PartialEq, Eq)]
struct Resources {
    cpus: u64,
    /// `None` if the partition does not track memory.
    megabytes: Option<u64>,
    minutes: u64,
}

impl Resources {
    /// Requests one CPU for each minute of CPU time, as far as `max_cpus` and the nodes allow.
    fn new(cpu_seconds: u64, bytes_per_job: u64, max_cpus: u64, partition: &Partition) -> Self {
        let megabytes_per_job = (bytes_per_job >> 20).max(1);
        // Slurm reports one megabyte for a node whose memory is not configured.
        let node_megabytes = Some(partition.megabytes).filter(|&megabytes| megabytes > 1);
        let fit_in_memory = node_megabytes.map_or(u64::MAX, |total| total / megabytes_per_job);
        let cpus =
            cpu_seconds.div_ceil(60).min(max_cpus).min(partition.cpus).min(fit_in_memory).max(1);
        Self {
            cpus,
            megabytes: node_megabytes.map(|total| total.min(cpus * megabytes_per_job)),
            minutes: 30 + cpu_seconds * 4 / 60 / cpus,
        }
    }
}

struct Submitter<'a> {
    submission: &'a mut Submission,
    site: &'a Site,
    templates: &'a Templates,
    /// The shell command of every job, without the final argument that names the job's part.
    command: String,
}

impl Submitter<'_> {
    fn submit_all(
        &mut self,
        plan: &InstallPlan<'_>,
        settings: &Settings,
        partition: &Partition,
    ) -> Result<()> {
        let probe = self.add("the OS packages", PROBE, site_options(settings, partition, 10))?;
        let max_cpus = settings.jobs.map_or(MAX_CPUS, |jobs| jobs.0 as u64);
        let mut job_ids: HashMap<NodeIndex, String> = HashMap::new();
        for (index, package) in plan.to_build() {
            let cpu_seconds = match plan.method(index) {
                Method::Restore(_) => 60,
                _ => package.recipe.expected_cpu_seconds().into(),
            };
            let memory =
                package.recipe.memory_per_job.map_or(DEFAULT_MEMORY_PER_JOB, |bytes| bytes.0);
            let resources = Resources::new(cpu_seconds, memory, max_cpus, partition);
            let mut options = site_options(settings, partition, resources.minutes);
            options.push(format!("--cpus-per-task={}", resources.cpus));
            options.extend(resources.megabytes.map(|megabytes| format!("--mem={megabytes}M")));
            let after =
                package.deps.iter().filter_map(|edge| job_ids.get(&edge.to)).chain([&probe]);
            options.push(format!("--dependency=afterok:{}", join(after, ":")));
            options.push("--kill-on-invalid-dep=yes".into());
            job_ids.insert(index, self.add(&package.label(), &package.identity, options)?);
        }
        let mut options = site_options(settings, partition, 10);
        let all = join(self.submission.jobs.iter().map(|job| &job.id), ":");
        options.push(format!("--dependency=afterany:{all}"));
        self.add("the modules", ACTIVATE, options).map(drop)
    }

    /// Submits one job, and returns its Slurm id.
    fn add(&mut self, label: &str, part: &str, options: Vec<String>) -> Result<String> {
        let number = self.submission.jobs.len();
        let script = self.submission.dir.join(format!("{number}.sh"));

        let values = json!({
            "command": format!("{} {part}", self.command),
            "result": self.submission.result(number),
        });
        fs::write(&script, self.templates.render("job.sh.tera", &Values::new(&values)?)?)?;
        let mut sbatch = slurm_command("sbatch");
        sbatch.args(["--parsable", "--export=ALL", "--no-requeue"]);
        sbatch.arg(format!("--job-name={}", job_name(label)));
        sbatch.arg("--output").arg(self.submission.output(number)).args(options).arg(&script);
        let id = run_sbatch(&mut sbatch)?.trim().split(';').next().unwrap_or_default().to_owned();
        self.submission.jobs.push(Job { label: label.to_owned(), id: id.clone() });
        write_json(&Submission::file(self.site), self.submission)?;
        Ok(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 30;

    fn partition(cpus: u64, megabytes: u64) -> Partition {
        Partition { cpus, megabytes, has_gpus: false, max_minutes: None }
    }

    #[test]
    fn a_job_gets_one_cpu_per_minute_up_to_each_limit() {
        let cpus =
            |seconds, max, node| Resources::new(seconds, GIB, max, &partition(node, 512_000)).cpus;
        assert_eq!(
            [cpus(0, 32, 64), cpus(61, 32, 64), cpus(6000, 32, 64), cpus(6000, 32, 8)],
            [1, 2, 32, 8]
        );
    }

    #[test]
    fn memory_limits_the_cpus_only_where_slurm_tracks_it() {
        let resources = |megabytes| Resources::new(6000, 4 * GIB, 32, &partition(64, megabytes));
        assert_eq!(resources(16_000), Resources { cpus: 3, megabytes: Some(12_288), minutes: 163 });
        assert_eq!((resources(2000).cpus, resources(2000).megabytes), (1, Some(2000)));
        assert_eq!((resources(1).cpus, resources(1).megabytes), (32, None));
    }
}
