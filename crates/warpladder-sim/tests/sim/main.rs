//! The simulator, tested through its public API on small PTX kernels.

mod control;
mod counters;
mod cuda;
mod faults;
mod harness;
mod hopper;
mod host;
mod mutations;
mod races;
mod reference;
mod refusals;
mod text;
mod verdicts;
mod warpgroup;
