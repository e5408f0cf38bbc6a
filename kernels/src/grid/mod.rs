//! What the primitives share across a whole grid.

mod batches;
mod first_bad;
mod length;
pub mod look_back;
mod queue;
mod report;
mod segments;
mod sweep;

pub use batches::{BATCH, Share};
pub use first_bad::FirstBad;
pub use length::{CheckCount, CountTiles, Length, tiles};
pub use queue::{Pipeline, Queue};
pub use report::{Fault, Report};
pub use segments::{Offsets, Picks, Segment, Segments};
pub use sweep::{Sweep, Tile};

/// No multiprocessor holds more threads.
pub const MOST_RESIDENT_THREADS: u32 = 2048;

/// The `RESIDENT_BLOCKS` that fill a multiprocessor, for a simple kernel on narrow values. Without
/// that bound, ptxas spends registers on a loop that mostly runs once, and fewer blocks fit.
pub const fn filling<V>(threads: u32) -> u32 {
    match size_of::<V>() {
        ..=4 => MOST_RESIDENT_THREADS / threads,
        _ => 1,
    }
}
