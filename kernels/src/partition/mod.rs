//! Partitioning with no scatter. A tile is put in the order of its parts where it lies, and whoever
//! wants a part gathers its *slices*, one from each tile. So nothing need be counted first, and no
//! tile waits for another.
//!
//! ```text
//! tiles, each in three parts    a a b b b c | a b c c c c | a a a b b c
//! the slices of b                   b b b       b                 b b
//! ```

mod classifier;
mod gather;
mod level;
mod slices;
mod tile;

pub use classifier::Classifier;
pub use gather::Gatherer;
pub use level::{Job, Level, Partition, Tables};
pub use slices::{Slices, Walker};
pub use tile::PartitionTiles;
