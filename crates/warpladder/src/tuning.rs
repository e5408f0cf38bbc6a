//! Sizes and thresholds, as data. Tests lower them so that small inputs reach every path.

pub use warpladder_device::tile::Shape;

use crate::{Error, Result};

/// The sizes and thresholds that a stream's primitives use.
///
/// It serves this project's tests and benchmarks, and may change in any release.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    /// The tile of the shared reduce and scan.
    pub shared_shape: Shape,
    /// The tuned reduce's grid, in blocks per multiprocessor.
    pub reduce_blocks_per_multiprocessor: u32,
    /// How many tiles the tuned scan looks back, up to its number of threads.
    pub scan_window: u32,
    /// How far ahead the tuned scan prefetches, in tiles per multiprocessor.
    pub scan_prefetch_per_multiprocessor: u32,
    /// Fills scratch with this byte before every call, to show that no kernel relies on it.
    pub scratch_fill: Option<u8>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            shared_shape: Shape {
                threads: 256,
                items_per_thread: 4,
            },
            reduce_blocks_per_multiprocessor: 2,
            scan_window: u32::MAX,
            scan_prefetch_per_multiprocessor: 1,
            scratch_fill: None,
        }
    }
}

impl Tuning {
    pub(crate) fn validate(&self) -> Result<()> {
        let Shape {
            threads,
            items_per_thread,
        } = self.shared_shape;
        let rules = [
            (
                threads.is_power_of_two() && (32..=1024).contains(&threads),
                "32 to 1024 threads, a power of two",
            ),
            (
                items_per_thread.is_power_of_two() && items_per_thread <= 64,
                "1 to 64 items per thread, a power of two",
            ),
            (
                self.reduce_blocks_per_multiprocessor > 0,
                "at least one block per multiprocessor",
            ),
            (self.scan_window > 0, "a window of at least one tile"),
        ];
        match rules.iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => Err(Error::InvalidArgument(format!("tuning needs {rule}"))),
            None => Ok(()),
        }
    }
}
