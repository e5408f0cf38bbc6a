//! Building blocks for GPU kernels in Rust.
