//! Radix sort: order keys by one digit at a time, from the lowest digit up.
//!
//! ```text
//! for digit in lowest..=highest {
//!     count the keys that have each value of the digit
//!     scan the counts, to find where each value's keys start
//!     move every key there, keeping equal digits in order
//! }
//! ```
//!
//! Each pass reads and writes every key, so the floor is one copy per pass. [`naive`], [`shared`] and
//! [`onesweep`] work towards it. The tuned sort then gets past it with fewer moves: [`sample_sort`]
//! and [`counting`]. Short arrays are sorted [`by_ranks`].
//! The host's `plan.rs` says which of them runs when.

pub mod block_radix;
pub mod by_ranks;
pub mod counting;
pub mod naive;
pub mod onesweep;
pub mod sample_sort;
pub mod shared;
