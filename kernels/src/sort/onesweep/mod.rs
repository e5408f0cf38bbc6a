//! Onesweep (Adinets and Merrill, 2022), eight bits per pass. Over `shared`, one launch counts
//! every digit up front, and each pass finds its tiles' offsets by look-back. So a pass reads the
//! keys once instead of twice, and there are half as many.
//!
//! ```text
//! memset -> Histogram -> Pass for each digit on which the keys differ
//! ```
//!
//! The host enqueues a pass for every digit, and those that are not needed exit at once.

mod histogram;
mod look_back;
mod pass;

pub use histogram::{Histogram, count_digits};
pub use look_back::LookBack;
pub use pass::Pass;
