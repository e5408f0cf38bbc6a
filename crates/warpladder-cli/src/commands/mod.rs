//! One module for each command. Each reads its files, calls the library or the oracle, and writes.

pub mod bench;
pub mod check;
pub mod devices;
mod fold;
pub mod galaxy;
pub mod kmeans;
mod ordering;
pub mod reduce;
pub mod scan;
pub mod segsort;
pub mod sort;

use crate::device::RunOptions;
use crate::read::ReadOptions;
use crate::write::WriteOptions;

/// The options of every command that runs a primitive on one device.
#[derive(clap::Args)]
struct CommonOptions {
    #[command(flatten)]
    input: ReadOptions,
    #[command(flatten)]
    on: RunOptions,
    #[command(flatten)]
    output: WriteOptions,
}
