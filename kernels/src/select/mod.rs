//! Select and partition: the items that pass a test, in order.
//!
//! ```text
//! for item in items {
//!     if passes(item) { kept.push(item) } else { rest.push(item) }
//! }
//! ```
//!
//! [`Select`] tests one column and moves it in the same pass. It can also leave [`Marks`], one bit
//! for each item, by which [`Follow`] moves any other column. So each column is read once, and no
//! kernel is generic over two types.

mod follow;
mod hand;
mod judge;
mod marks;

pub use follow::Follow;
pub(crate) use hand::lane;
pub use judge::{Select, Test, TestKind};
pub use marks::{Marks, Sides};
