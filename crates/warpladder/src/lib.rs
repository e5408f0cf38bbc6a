//! GPU primitives in Rust that run on CUDA or on a checking simulator.
