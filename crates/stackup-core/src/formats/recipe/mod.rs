//! The recipe format. `docs/recipes.md` describes each key.
//!
//! Strings here can contain templates, and items can have conditions. [`crate::resolved`] has the
//! same types with both evaluated. A struct that serde knows as `Short` can be written as just the
//! value of its first field.

mod check;
mod conditions;
mod definition;
mod dependency;
mod extension;
mod file;
mod item;
mod module;
mod release;
mod schema;
mod source;
mod step;
mod tuning;

pub use check::Check;
pub(crate) use check::CheckEntry;
pub use definition::{Recipe, Requirement};
pub use dependency::{Dependency, OsPackage};
pub(crate) use extension::Extension;
pub use file::{ReadRecipeFile, RecipeFile};
pub use item::{Item, Variables};
pub use module::{Function, Module};
pub use release::{Release, TestLevel, TestLevels};
pub use schema::schema;
pub use source::Source;
pub use step::{Action, Step};
pub use tuning::Tuning;

#[allow(deprecated)]
#[doc(hidden)]
pub use crate::compat::{Beside, Proofs, ReadBeside};

pub use crate::compat::Proof;
pub use crate::primitives::option::{FOR_GPU, OptionDef, Options, Value, for_gpu};
pub(crate) use definition::IN_HOST_MODULES;
