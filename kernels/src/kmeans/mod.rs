//! k-means, by Lloyd's algorithm.
//!
//! ```text
//! repeat {
//!     for point in points { label[point] = the center with the least squared_distance }
//!     for center in centers { center += mean of (point - center) over its points }
//! }
//! ```
//!
//! The first line is n k d operations on n d values, so memory bandwidth sets its floor for a few
//! centers and arithmetic for many. The variants differ in how they do it. They all give the label
//! that [`Rows::squared_distance`] implies, however they find it.

pub mod convert;
mod data;
pub mod greedy;
pub mod inspect;
pub mod naive;
mod points;
pub mod seed;
pub mod shared;
pub mod totals;
pub mod tuned;
pub mod update;

pub use data::{Labels, List, Rows, Totals};
pub use points::{Format, Points};
