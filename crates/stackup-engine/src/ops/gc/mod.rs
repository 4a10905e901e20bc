//! `gc`, which deletes the builds that nothing needs any more.

pub(crate) mod find;
pub(crate) mod keep;
pub(crate) mod protect;
pub(crate) mod run;
