//! Compares what a file finds before and after a change.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::ops::generations::display_name;
use crate::ops::user_files::builds::{BuildIndex, Builds};
use crate::ops::user_files::loader::{Need, Source};

/// When a file stops working.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum When {
    /// When `gc` deletes the builds that the change leaves on disk.
    AfterGc,
    AtOnce,
}

/// A build that a file uses.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PackageUse {
    /// The name of its module, such as `hdf5/1.14.6`.
    pub package: String,
    pub id: String,
    pub prefix: PathBuf,
    /// The library or path that the file asks for. `None` if only another build needs this one.
    pub through: Option<PathBuf>,
}

/// What a file uses, and what a change does to it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Assessment {
    /// The builds that it asks for come first.
    pub uses: Vec<PackageUse>,
    pub breaks: Option<When>,
    /// Why it breaks, or else what changes for it.
    pub reasons: Vec<String>,
    /// The site's GPU targets that its GPU code does not cover.
    pub missing_gfx: BTreeSet<String>,
}

impl Assessment {
    /// Returns the names of the packages that it uses. Two builds can have the same name.
    pub fn packages(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.uses.iter().map(|it| it.package.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// Adds the assessment of a file that is part of this one's environment.
    pub(super) fn include(&mut self, part: &Self) {
        for used in &part.uses {
            if self.uses.iter().all(|known| known.id != used.id) {
                self.uses.push(used.clone());
            }
        }
        self.uses.sort_by_key(|used| used.through.is_none());
        if part.breaks > self.breaks {
            (self.breaks, self.reasons) = (part.breaks, part.reasons.clone());
        }
        self.missing_gfx.extend(part.missing_gfx.iter().cloned());
    }
}

/// Returns the builds that meet `needs`, with their dependencies.
pub(super) fn builds_used(builds: &Builds, needs: &[Need]) -> Vec<PackageUse> {
    let found = needs.iter().flat_map(|need| need.builds.iter().copied()).collect();
    let describe = |index: BuildIndex| {
        let build = &builds.all[index];
        let need = needs.iter().find(|need| need.is_direct && need.builds.contains(&index));
        PackageUse {
            package: display_name(build),
            id: build.id.clone(),
            prefix: build.prefix.clone(),
            through: need.map(|need| need.name.clone()),
        }
    };
    let mut uses = Vec::from_iter(builds.closure(found).into_iter().map(describe));
    uses.sort_by_cached_key(|used| (used.through.is_none(), used.package.clone()));
    uses
}

/// How much a user must do for a library to be found.
fn effort(source: Source) -> u8 {
    match source {
        Source::Path | Source::Os => 0,
        Source::Module => 1,
        Source::ByHand => 2,
        Source::Absent => 3,
    }
}

/// Returns whether the file breaks, with the reasons for that or else with the harmless differences.
/// `unseen` names a ROCm that the change brings, and whose files cannot be read yet.
pub(super) fn compare(
    before: &[Need],
    after: &[Need],
    unseen: Option<&str>,
    package: impl Fn(BuildIndex) -> String,
) -> (bool, Vec<String>) {
    let after: HashMap<&Path, &Need> = after.iter().map(|need| (&*need.name, need)).collect();
    let (mut faults, mut notes) = (Vec::new(), Vec::new());
    for old in before {
        // A library that is no longer asked for has lost its parent, which is reported.
        let Some(new) = after.get(&*old.name) else { continue };
        let (name, provider) = (old.name.display(), new.builds.last().map(|&it| package(it)));
        if effort(new.source) > effort(old.source) {
            faults.push(match (provider, unseen) {
                (Some(provider), _) if new.source == Source::Module => {
                    format!("it would find {name} only with the module {provider} loaded")
                }
                (_, Some(rocm)) if old.source == Source::Module => {
                    format!("it would find {name} only if a module of ROCm {rocm} provides it")
                }
                _ => format!("it would not find {name}"),
            });
        } else if old.is_direct && new.builds != old.builds {
            notes.push(match provider {
                Some(provider) => format!("it would get {name} from {provider}"),
                None if new.source == Source::Os => format!("it would get {name} from the OS"),
                None => format!("it would get {name} from outside the site"),
            });
        }
    }
    if faults.is_empty() { (false, notes) } else { (true, faults) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the result for one library, given how it is found and in which builds.
    fn change(old: (Source, &[usize]), new: (Source, &[usize]), unseen: Option<&str>) -> String {
        let need = |(source, builds): (Source, &[usize])| {
            [Need { name: "libx".into(), source, builds: builds.to_vec(), is_direct: true }]
        };
        let (breaks, reasons) = compare(&need(old), &need(new), unseen, |at| format!("x/{at}"));
        format!("{breaks}: {}", reasons.concat())
    }

    #[test]
    fn a_file_breaks_if_a_library_becomes_harder_to_find() {
        use Source::{Absent, ByHand, Module, Path};
        assert_eq!(change((Path, &[1]), (Absent, &[]), None), "true: it would not find libx");
        assert_eq!(change((Module, &[1]), (ByHand, &[1]), None), "true: it would not find libx");
        assert_eq!(
            change((Path, &[1]), (Module, &[2]), None),
            "true: it would find libx only with the module x/2 loaded"
        );
        assert_eq!(
            change((Module, &[1]), (ByHand, &[1]), Some("7.2")),
            "true: it would find libx only if a module of ROCm 7.2 provides it"
        );
    }

    #[test]
    fn another_provider_or_an_older_fault_is_not_a_break() {
        use Source::{Absent, Module, Os, Path};
        assert_eq!(change((Path, &[1]), (Os, &[]), None), "false: it would get libx from the OS");
        assert_eq!(
            change((Module, &[1]), (Module, &[2]), None),
            "false: it would get libx from x/2"
        );
        assert_eq!(change((Path, &[1]), (Path, &[1]), None), "false: ");
        assert_eq!(change((Absent, &[]), (Absent, &[]), None), "false: ");
    }
}
