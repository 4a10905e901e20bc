//! Decides which generations and builds `gc` keeps.

use std::collections::{BTreeMap, BTreeSet};

use stackup_core::BuildId;
use stackup_core::site::{Build, Generation};
use stackup_sys::Result;

use crate::clock::now;
use crate::site::json::read_json;
use crate::site::ownership::Spared;
use crate::site::root::{DELETED_RECEIPT, Site};
use crate::site::users::{builds_in_use, registered_builds};

const SECONDS_PER_DAY: u64 = 86_400;

/// What `gc` must keep.
#[derive(Clone, Copy)]
pub(crate) struct Retention<'a> {
    /// How many of the latest generations.
    pub generations: usize,
    /// The generations that were current in this many days.
    pub days: u32,
    /// The builds that `--protect` found, by id, each with the reason.
    pub protected: &'a BTreeMap<String, String>,
    /// Whether the processes that are running now keep their builds.
    pub with_processes: bool,
}

pub(crate) struct Selection {
    pub old_generations: Vec<u64>,
    pub kept_generations: BTreeSet<u64>,
    /// By id. This includes builds of the upstream site.
    pub kept: BTreeMap<String, Build>,
    /// The other ids that have a receipt directory, each with its build if it has a receipt.
    pub unused: BTreeMap<String, Option<Build>>,
    /// The builds that are kept only because something outside the site uses them.
    pub in_use: Vec<Spared>,
}

/// Returns how many of the oldest generations may be deleted, given when each one was created. A
/// generation was current until the next one was created.
fn count_expired(created: &[u64], generations: usize, days: u32, now: u64) -> usize {
    let is_recent =
        |&replaced: &u64| days > 0 && replaced + u64::from(days) * SECONDS_PER_DAY > now;
    let by_age = created.iter().skip(1).take_while(|replaced| !is_recent(replaced)).count();
    by_age.min(created.len().saturating_sub(generations.max(1)))
}

/// Adds `builds` and their run-time dependencies to `kept`. A package that could not be rebuilt still
/// runs on the builds that it was made against.
fn keep_with_dependencies(
    site: &Site,
    mut builds: Vec<Build>,
    kept: &mut BTreeMap<String, Build>,
) -> Result<()> {
    kept.extend(builds.iter().map(|build| (build.id.clone(), build.clone())));
    while let Some(build) = builds.pop() {
        for id in build.runtime_deps() {
            if !kept.contains_key(id)
                && let Some(dependency) = site.receipt(id)?
            {
                kept.insert(id.to_owned(), dependency.clone());
                builds.push(dependency);
            }
        }
    }
    Ok(())
}

/// With `next`, returns what would be selected once that generation has been committed.
pub(crate) fn select(
    site: &Site,
    keep: Retention<'_>,
    next: Option<&Generation>,
) -> Result<Selection> {
    let (numbers, mut all) = (site.generation_numbers()?, Vec::new());
    for &number in &numbers {
        all.push(site.generation_numbered(number)?.unwrap_or_default());
    }
    all.extend(next.map(|next| Generation { created_at: now(), ..next.clone() }));
    let created = Vec::from_iter(all.iter().map(|generation| generation.created_at));
    let expired = count_expired(&created, keep.generations, keep.days, now());
    let active = all.into_iter().skip(expired).flat_map(|generation| generation.packages);
    let mut kept = BTreeMap::new();
    keep_with_dependencies(site, active.map(|active| active.build).collect(), &mut kept)?;

    let mut unused = BTreeMap::new();
    for id in site.build_ids()? {
        if !kept.contains_key(&id) && id.parse::<BuildId>().is_ok() {
            unused.insert(id.clone(), site.receipt(&id)?);
        }
    }
    let candidates = Vec::from_iter(unused.values().flatten());
    let (mut needed, mut in_use) = (Vec::new(), Vec::new());
    let find_users = if keep.with_processes { builds_in_use } else { registered_builds };
    let reasons = find_users(site, &candidates)?;
    for build in candidates {
        if let Some(reason) = reasons.get(&build.id).or(keep.protected.get(&build.id)) {
            in_use.push(Spared { path: build.prefix.clone(), reason: reason.clone() });
            needed.push(build.clone());
        }
    }
    keep_with_dependencies(site, needed, &mut kept)?;
    unused.retain(|id, _| !kept.contains_key(id));
    for (id, build) in unused.iter_mut().filter(|(_, build)| build.is_none()) {
        *build = read_json(&site.state("receipts").join(id).join(DELETED_RECEIPT))?;
    }
    let (old, newer) = numbers.split_at(expired);
    Ok(Selection {
        old_generations: old.to_vec(),
        kept_generations: newer.iter().copied().collect(),
        kept,
        unused,
        in_use,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generation_is_kept_by_count_or_if_it_was_current_recently() {
        let created = [0, 10, 20, 29].map(|day| day * SECONDS_PER_DAY);
        let expired =
            |generations, days| count_expired(&created, generations, days, 30 * SECONDS_PER_DAY);
        assert_eq!([expired(1, 0), expired(2, 0), expired(9, 0)], [3, 2, 0]);
        // The third generation was current until yesterday, and the second until ten days ago.
        assert_eq!([expired(1, 2), expired(1, 11), expired(1, 21), expired(3, 2)], [2, 1, 0, 1]);
        assert_eq!(count_expired(&[], 1, 7, 0), 0);
    }
}
