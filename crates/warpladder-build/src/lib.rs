//! Compiles a Rust crate to checked PTX.
