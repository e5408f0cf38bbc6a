//! Two kernels for two ceilings.
//!
//! With few columns, memory is the ceiling, and [`fused`] labels and sums in one pass over the
//! points. With many it is arithmetic, and [`screen`] does nearly all of that on tensor cores.

pub mod duels;
pub mod fused;
mod leaders;
pub mod pack;
mod pipeline;
pub mod screen;
