//! One module for each group of commands.

mod cache;
mod container;
mod dispatch;
mod external;
mod gpus;
mod impact;
mod install;
mod maintenance;
mod manual;
mod module;
mod query;
mod recipe;
mod relocate;
mod run;
mod slurm;
mod sync;
mod test;
mod verify;

pub use dispatch::dispatch;
