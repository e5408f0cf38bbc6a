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
//! Each pass reads and writes every key, so the ceiling is one copy per pass. The tuned rung is
//! [`onesweep`], and for many whole keys [`top_digits`], or [`counting`] if they have few values.
//!
//! Kernels see keys as `u32` or `u64`, and an [`Order`](key::Order) maps the other types onto those.

pub mod bin_sorter;
pub mod columns;
pub mod counters;
pub mod counting;
pub mod digit_sorter;
pub mod key;
pub mod naive;
pub mod network;
pub mod onesweep;
pub mod outbox;
pub mod runs;
pub mod shared;
pub mod spread;
pub mod tile;
pub mod top_digits;
