//! Queries about this machine: its OS, programs, GPUs, ROCm and Lmod.

pub(crate) mod gpu_code;
pub(crate) mod gpus;
pub(crate) mod host;
pub(crate) mod host_modules;
pub(crate) mod kernel;
pub(crate) mod lmod;
pub(crate) mod os_libraries;
pub(crate) mod programs;
pub(crate) mod rocm;
pub(crate) mod system;
pub(crate) mod workstation;

pub use gpu_code::{compatible_target, in_units, inspect, target_for_named};
pub use gpus::{Gpu, Machine, parse_targets};
pub use host::describe_host;
pub use lmod::{Lmod, find_lmod, lmod_for};
