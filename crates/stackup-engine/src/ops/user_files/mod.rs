//! Finds the users' own files that need a site's builds, for `impact` and `gc --protect`.
//!
//! It follows the dynamic loader's search in the site as it is, and again in each state that a
//! change leads through. A file breaks if something that it needs becomes harder to find.

pub(crate) mod assessment;
mod builds;
mod disk;
pub(crate) mod gpus;
mod loader;
mod memo;
mod python;
pub(crate) mod scan;
mod script;
pub(crate) mod skipped;
pub(crate) mod state;
