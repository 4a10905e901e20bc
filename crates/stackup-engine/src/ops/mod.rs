//! The entry points of the commands. The CLI parses flags, calls one of these, and prints the result.

pub(crate) mod add_version;
pub mod container;
pub mod doctor;
pub mod export;
pub(crate) mod export_rocm;
pub mod external;
pub(crate) mod fetch;
pub(crate) mod gc;
pub(crate) mod generations;
pub mod impact;
pub(crate) mod install;
pub(crate) mod mirror;
pub mod module;
pub(crate) mod rebuild;
pub mod relocate;
pub(crate) mod rocm_components;
pub(crate) mod sbom;
pub(crate) mod scaffold;
pub mod slurm;
pub(crate) mod software_list;
pub mod sync;
pub(crate) mod test;
pub(crate) mod ui;
pub(crate) mod user_files;
pub(crate) mod venv;
pub(crate) mod verify;

pub use add_version::add_version;
pub use export_rocm::export_rocm;
pub use fetch::{LockReport, fetch, lock};
pub use gc::find::{Garbage, GcReport};
pub use gc::protect::Protection;
pub use gc::run::{GcOptions, gc, gc_protecting};
pub use generations::{diff_generations, rollback, uninstall};
pub use install::run::{InstallOptions, install};
pub use mirror::create_mirror;
pub use rebuild::Rebuild;
pub use rocm_components::{Components, rocm_components};
pub use sbom::sbom;
pub use scaffold::{RecipeSource, new_recipe};
pub use software_list::{ListFormat, software_list};
pub use test::{
    CheckRun, GpuChecks, Measurement, TestResult, TestStatus, junit, node_report, run_checks,
    test_packages,
};
pub use ui::{Completion, PlanAttempt, ProgressSink, Ui};
pub use venv::{Venv, create_venv};
pub use verify::{RecordRepair, VerifyReport, quarantine, repair_records, verify};
