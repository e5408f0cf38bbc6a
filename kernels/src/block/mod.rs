//! What one block can do with a tile of keys. Every thread of the block makes each call.

pub mod counters;
pub mod line;
pub mod network;
pub mod outbox;
pub mod rank;
pub mod rows;
pub mod sort;
pub mod tally;
