//! Recipes, versions, the planner and build identities.
//!
//! This crate does not read files, open sockets or start processes. Facts about the machine and the
//! site come in as plain data, so the same inputs give the same plan on any machine.
//!
//! The source directories are layers, which `layers.txt` lists from lowest to highest.

pub mod catalog;
mod compat;
mod facts;
mod formats;
pub mod plan;
mod primitives;
mod solve;
pub mod when;

pub use facts::{gpus, host, host_modules, programs, scope};
pub use formats::{
    amd, containers, distros, exports, external, known, private, recipe, resolved, site, sizes,
    toolchain, workstations,
};
pub use primitives::build_id::BuildId;
pub use primitives::diagnostic::{Diagnostic, NO_ROCM, ProblemKind};
pub use primitives::identity_part::IdentityPart;
pub use primitives::names::ROCM;
pub use primitives::problem::{Problem, Problems};
pub use primitives::spec::Spec;
pub(crate) use primitives::text::serde_as_text;
pub use primitives::text::{join, matches_pattern};
pub use primitives::version::{Range, Version};
pub use primitives::{gfx, names, problem, quote, spec, template, version, yaml};
