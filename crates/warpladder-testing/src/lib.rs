//! Property-tests your own kernels and operators against your own oracle, on the simulator.
//!
//! Each case runs on a fresh simulated GPU of a random card, size and schedule, with every check
//! on. So a race or a stray access fails the test even where the answer comes out right.
//!
//! ```
//! use warpladder::{ScanOptions, op};
//! use warpladder_testing::{Check, proptest::prelude::any, vectors};
//!
//! Check::exact().cases(8).kernel(
//!     vectors(any::<u32>(), 0..=500),
//!     |device, items| {
//!         let mut buffer = device.upload(items)?;
//!         device.scan_in_place(op::Max, &mut buffer, ScanOptions::new())?; // or `device.launch`
//!         buffer.to_vec()
//!     },
//!     |items| (1..=items.len()).flat_map(|n| items[..n].iter().copied().max()).collect(),
//! )?;
//! # Ok::<(), warpladder_testing::Failure>(())
//! ```

mod check;
mod failure;
mod operator;
mod vectors;

pub use check::Check;
pub use failure::Failure;
pub use proptest;
pub use vectors::vectors;
