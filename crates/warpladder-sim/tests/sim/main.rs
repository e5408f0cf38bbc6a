//! The simulator, tested through its public API on small PTX kernels.

mod control;
mod counters;
mod faults;
mod harness;
mod races;
