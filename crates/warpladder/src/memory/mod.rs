//! Device memory, and copies to, from and within it.

mod buffer;
mod foreign;
mod slice;
mod transfer;

pub use buffer::Buffer;
pub use slice::{Slice, SliceMut};
pub use transfer::Download;
