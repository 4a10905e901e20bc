//! Estimates the downloads, disk space and time of a plan, without network access.

use std::collections::BTreeSet;

use serde::Serialize;
use stackup_core::plan::NodeIndex;
use stackup_core::resolved::Source;
use stackup_sys::Result;

use crate::planner::install_plan::{InstallPlan, Method, indexed_rocm};
use crate::planner::rocm::cost::{Sizes, rocm_sizes};
use crate::site::source_record::{record_key, recorded};
use crate::sources::cache::hit::CacheHit;

/// The bytes that one core unpacks per second, rounded from the benchmark in docs/performance.md.
const UNPACKED_PER_CPU_SECOND: u64 = 125_000_000;

/// The share of a build that more cores do not shorten, such as `configure`.
const SERIAL_SHARE: f64 = 0.2;

#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    pub download_bytes: u64,
    /// Whether all of `download_bytes` comes from indexes, and none from the table of typical
    /// sizes.
    pub download_is_exact: bool,
    /// The installed size before pruning, plus the downloads, which stay in the site.
    pub disk_bytes: u64,
    /// The build time. It does not include the download time.
    pub seconds: u64,
    pub jobs: usize,
    /// The packages whose download size or installed size is unknown.
    pub uncounted: BTreeSet<String>,
}

pub fn estimate(plan: &InstallPlan<'_>) -> Result<Estimate> {
    let limits = plan.limits;
    let mut estimate =
        Estimate { download_is_exact: true, jobs: limits.jobs, ..Estimate::default() };
    let is_compiled =
        |index: NodeIndex| matches!(plan.method(index), Method::Build | Method::Unpack);
    let mut seconds = 0.0;
    for (index, package) in plan.to_build() {
        let Sizes { download, unpacked, is_exact } = sizes(plan, index)?;
        estimate.download_bytes += download.unwrap_or(0);
        estimate.download_is_exact &= download.is_some_and(|size| is_exact || size == 0);
        estimate.disk_bytes += download.unwrap_or(0) + unpacked.unwrap_or(0);
        if download.is_none() || unpacked.is_none() {
            estimate.uncounted.insert(package.recipe.name.to_string());
        }

        let compiling = if is_compiled(index) { package.recipe.expected_cpu_seconds() } else { 1 };
        let unpacking = unpacked.unwrap_or(0) / UNPACKED_PER_CPU_SECOND;
        let jobs_in_memory =
            package.recipe.memory_per_job.map(|per_job| limits.memory / per_job.0.max(1));
        let jobs = (limits.jobs as u64).min(jobs_in_memory.unwrap_or(u64::MAX)).max(1);
        seconds += (u64::from(compiling) + unpacking) as f64 / jobs as f64;
    }
    let chain = plan.resolved.chain_lengths(is_compiled).into_iter().max().unwrap_or(0) as f64;
    let chain_seconds = chain * (SERIAL_SHARE + (1.0 - SERIAL_SHARE) / limits.jobs as f64);
    estimate.seconds = seconds.max(chain_seconds).ceil() as u64;
    Ok(estimate)
}

fn sizes(plan: &InstallPlan<'_>, index: NodeIndex) -> Result<Sizes> {
    let (package, site) = (plan.package(index), &plan.site);
    let listed = plan.inputs.catalog.sizes.packages.get(package.recipe.name.as_str());
    let mut sizes = match indexed_rocm(plan.package(index)) {
        Some(rocm) => rocm_sizes(plan, index, rocm)?,
        None if package.instructions.sources.is_empty() => {
            Sizes { download: Some(0), unpacked: Some(0), is_exact: true }
        }
        None => {
            let is_cached = |source: &Source| {
                let key = record_key(&source.fetch);
                site.state("downloads").join(&key).exists()
                    || recorded(site, &key).is_ok_and(|record| record.is_some())
            };
            let is_downloaded = package.instructions.sources.iter().all(is_cached);
            Sizes {
                download: if is_downloaded {
                    Some(0)
                } else {
                    listed.and_then(|size| Some(size.download?.0))
                },
                unpacked: listed.and_then(|size| Some(size.installed?.0)),
                is_exact: false,
            }
        }
    };
    if let Some(hit) = plan.cache_hit(index) {
        let size = match hit {
            CacheHit::Entry { entry, .. } if hit.download().is_some() => entry.size,
            _ => 0,
        };
        sizes.download = Some(size);
        sizes.is_exact = true;
    }
    Ok(sizes)
}
