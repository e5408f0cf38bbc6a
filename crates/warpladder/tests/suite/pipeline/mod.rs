//! Select, runs, segments, argmin, histograms, top-k, searching and the glue, against the oracle.

mod case;
mod glue;
mod histogram;
mod narrow_folds;
mod numbers;
mod ranks;
mod refusals;
pub mod runs;
mod select;
mod sweeps;
mod widths;
