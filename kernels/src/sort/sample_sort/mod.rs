//! Sample sort, with equality buckets as in IPS4o (Axtmann, Witt, Ferizovic and Sanders, 2017). Over
//! `onesweep`, a key moves two or three times whatever its width, and no move scatters.
//!
//! ```text
//! ChooseSplitters   sample a segment, to divide it into groups          } only for millions
//! PartitionTiles    put each tile in the order of its groups            } of keys
//! ChooseSplitters   sample each group, to divide it into small parts
//! PartitionTiles    gather the group's tiles, and put each in the order of its parts
//! ListBuckets       join neighbouring parts into buckets that fill a block
//! SplitBuckets      share out the buckets that are too long for one
//! SortBuckets       gather each bucket, sort it in one block, and store it where it belongs
//! ```
//!
//! A segment that fits in a block is one bucket, and takes only the last step.
//!
//! A splitter that repeats gets a part for the keys that equal it, which needs no sorting. So only a
//! misleading sample makes a bucket too long, and then that bucket alone goes to a radix sort.

mod buckets;
mod list;
mod sample;
mod split;
mod splitters;

pub use buckets::SortBuckets;
pub use list::ListBuckets;
pub use sample::Sample;
pub use split::SplitBuckets;
pub use splitters::ChooseSplitters;

use super::onesweep::Onesweep;
use crate::grid::{Queue, Segment};
use crate::partition::{Job, Level, Tables};

/// What the kernels of one sample sort share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SampleSort {
    /// The first of two levels, whose parts are the groups.
    pub groups: Level,
    /// The last level, whose parts are joined into buckets.
    pub buckets: Level,
    /// What both know of their parts.
    pub tables: Tables,
    /// The buckets for a block of the usual size,
    pub usual: Queue<Job>,
    /// those for the largest,
    pub large: Queue<Job>,
    /// and the rest, which are moved in pieces of the usual size.
    pub long: Queue<Job>,
    /// Those of the rest that are still to be sorted, if they have up to `block_radix_len` keys.
    pub block_radix: Queue<Segment>,
    /// Gets the longer ones, and the segments that it would sort sooner.
    pub onesweep: Onesweep,
    /// The most keys that parts are joined up to.
    pub joined_len: u32,
    /// What a block of the usual size can sort.
    pub usual_len: u32,
    /// What the largest can.
    pub large_len: u32,
    /// The longest bucket that one block is left to radix sort.
    pub block_radix_len: u32,
    /// Whether keys that tie must keep their order.
    pub is_stable: bool,
}

/// What is to be done with a bucket.
mod task {
    /// It fits in a block, which sorts it.
    pub const SORT: u32 = 0;
    /// Its keys all tie with its first splitter, and so are in order already.
    pub const EQUAL: u32 = 1;
    /// It is too long. It is copied, and then radix sorted.
    pub const COPY_AND_SORT: u32 = 2;
}
