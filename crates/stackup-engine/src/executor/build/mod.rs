//! Builds one package, from its sources to its receipt.

pub(crate) mod audit;
pub(crate) mod checks;
pub(crate) mod commands;
pub(crate) mod compiler_cache;
pub(crate) mod configure_cache;
pub(crate) mod env;
pub(crate) mod failure;
pub(crate) mod incremental;
pub(crate) mod job;
pub(crate) mod links;
pub(crate) mod prefix;
pub(crate) mod restore;
pub(crate) mod run;
pub(crate) mod search_paths;
pub(crate) mod steps;
pub(crate) mod unpack;
pub(crate) mod workspace;
