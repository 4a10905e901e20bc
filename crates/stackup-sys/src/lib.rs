//! Files, HTTP, archives, ELF, processes and host detection. This crate does not depend on recipes.

pub mod archive;
mod compat;
pub mod elf;
pub mod elf_rpath;
mod error;
pub mod files;
pub mod gpu;
pub mod http;
pub mod jobserver;
pub mod lease;
mod location;
pub mod machine;
mod pacing;
pub mod pack;
pub mod parallel;
pub mod process;
pub mod redact;
pub mod rewrite;
pub mod sharing;
pub mod short_path;
pub mod signing;
pub mod sync;
pub mod tail;
pub mod terminal;
pub mod usage;
pub mod walk;
pub mod xz;

#[allow(deprecated)]
#[doc(hidden)]
pub use crate::compat::{growing, tokens};

pub use error::{Cause, Error, Result};
pub use location::Location;
