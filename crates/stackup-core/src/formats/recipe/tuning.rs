//! Faster ways to run a recipe's `autotools` steps. They give the same result, so they are not part
//! of the identity.

use serde::Deserialize;

use crate::when::When;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tuning {
    /// Run `configure` and libtool with dash, if the host has it.
    Dash,
    /// Compile the objects of all directories at once, before the recursive `make`.
    CompileAhead,
    /// Run `make install` with several jobs.
    ParallelInstall,
}

/// An item of `tuning`.
#[derive(Debug, Deserialize)]
#[serde(rename = "Short", deny_unknown_fields)]
pub(crate) struct TuningEntry {
    pub value: Tuning,
    pub when: Option<When>,
}
