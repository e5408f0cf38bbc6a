//! Onesweep (Adinets and Merrill, 2022), eight bits per pass. Over `shared`, one launch counts
//! every digit up front, and each pass finds its tiles' offsets by look-back. So a pass reads the
//! keys once instead of twice, and there are half as many.
//!
//! ```text
//! Admit -> Histogram -> Pass for each digit on which the keys differ
//! ```
//!
//! The host enqueues a pass for every digit, and those that are not needed exit at once.

mod histogram;
mod pass;
mod tiles;

pub use histogram::{Histogram, count_digits};
pub use pass::Pass;
pub use tiles::{Admit, Onesweep, TiledSegment};

/// Onesweep is the fastest sort where the keys differ in only so many digits.
pub const FEW_DIGITS: u32 = 2;

/// How the tiles of a pass learn how many keys of each digit value go before theirs.
pub type LookBack = crate::grid::look_back::Counts<{ crate::order::RADIX }>;
