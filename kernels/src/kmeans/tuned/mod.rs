//! Two kernels for two floors.
//!
//! With few columns, memory sets the floor, and [`fused`] labels and sums in one pass over the
//! points; [`unfused`] stands in where the sums do not fit. With many it is arithmetic, and
//! [`screen`] or [`warpgroups`] does nearly all of that on tensor cores: [`rounded`] and [`pack`]
//! come before it, and [`duels`] and [`open`] settle what it leaves. Where the data has clusters,
//! [`walk`] skips most of the arithmetic.

pub mod batch;
pub mod duels;
pub mod fused;
mod leaders;
mod minima;
pub mod neighbors;
pub mod open;
pub mod pack;
mod pipeline;
mod ring;
pub mod rounded;
pub mod screen;
pub mod screening;
pub mod twins;
pub mod unfused;
pub mod walk;
pub mod warpgroups;
