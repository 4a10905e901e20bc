//! Compares the GPU code in a file with the site's GPUs.

use std::collections::BTreeSet;

use stackup_core::catalog::Data;
use stackup_core::gfx::Gfx;
use stackup_core::join;

use crate::ops::user_files::assessment::{Assessment, When};
use crate::probe::gpu_code::target_for_named;

pub(crate) struct GpuCheck {
    pub data: Data,
    /// The site's targets after the change.
    pub targets: Vec<Gfx>,
    /// Its targets before, if the change concerns ROCm or the GPUs.
    pub previous: Option<Vec<Gfx>>,
}

impl GpuCheck {
    /// Adds the targets that `code` lacks. On a site with several kinds of GPU, a program may be
    /// meant for one of them. So it breaks only if it runs on none, or lacks one that is new.
    pub fn judge(&self, code: &BTreeSet<String>, assessment: &mut Assessment) {
        let is_missing = |target: &&Gfx| target_for_named(code, target, &self.data).is_none();
        let missing = Vec::from_iter(self.targets.iter().filter(is_missing));
        if missing.is_empty() {
            return;
        }
        let is_fatal = |previous: &Vec<Gfx>| {
            missing.len() == self.targets.len() || missing.iter().any(|it| !previous.contains(it))
        };
        if self.previous.as_ref().is_some_and(is_fatal) {
            assessment.breaks = Some(When::AtOnce);
        }
        let (has, lacks) = (join(code, ", "), join(&missing, ", "));
        assessment.reasons.push(format!("it has GPU code for {has}, and none for {lacks}"));
        assessment.missing_gfx = missing.iter().map(ToString::to_string).collect();
    }
}
