//! `impact`, which lists the files that use a site, and predicts which ones a change would break.

mod change;
mod run;

pub use change::Question;
pub use run::{ImpactReport, impact};

pub use crate::ops::user_files::assessment::{Assessment, PackageUse, When};
pub use crate::ops::user_files::scan::{FileKind, UserFile};
pub use crate::ops::user_files::skipped::Skipped;
