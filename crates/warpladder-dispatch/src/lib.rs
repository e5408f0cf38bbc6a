//! The primitives on numbers whose type is known only at run time, in kernels or in plain loops.
//!
//! The command and the Python package both stand on it, and it may change in any release. It is a
//! crate of its own since it instantiates every primitive for every type, which a program that knows
//! its types should not wait for.
//!
//! Floats are in NumPy's order throughout. Offsets, positions and counts are `i64`.

mod bins;
mod call;
mod device;
mod dtype;
mod fold;
mod moves;
mod points;
mod ranks;
mod sort;

pub mod kmeans;

pub use bins::{Greatest, Histogram, Search, Unique};
pub use call::{Arguments, Call, Column, Groups, Located, OnDevice, OnHost, afford};
pub use device::{Choice, Work, fast_simulator};
pub use dtype::DType;
pub use fold::{Op, Reduce, Scan};
pub use moves::{Gather, Select};
pub use points::{Distances, Galaxy};
pub use ranks::{ArgExtreme, TopK};
pub use sort::{Argsort, Sort};
