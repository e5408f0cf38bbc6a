//! A sorter for each size. Over `shared`, the segments are [binned](super::binning) by length first.
//!
//! | Items | Who sorts them | How |
//! | --- | --- | --- |
//! | up to 16 | a thread | a sorting network in registers |
//! | up to 256, or 512 with values | 2 to 32 lanes | that network, then bitonic merges by shuffles |
//! | up to 16,384, or 32,768 lone 32-bit keys | a block | one scatter into tiny bins, then networks |
//! | up to some millions | many blocks | one cut by the top digits, then a block for each bucket |
//! | more | many blocks | onesweep |

mod block;
mod hand;
mod thread;
mod warp;

pub use block::BlockSort;
pub use thread::ThreadSort;
pub use warp::WarpSort;
