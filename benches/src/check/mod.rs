//! Checks of results too large to recompute quickly. Each takes one pass over the data, on all cores.

mod order;
mod sums;

pub use order::{Sorted, Unsorted};
pub use sums::{PrefixSums, Summable};

/// The items that one core takes at a time.
const CHUNK: usize = 1 << 14;
