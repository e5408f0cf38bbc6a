//! The caller's own memory, scratch, streams and CUDA graphs.

#[cfg(feature = "cuda")]
mod cust_types;
#[cfg(feature = "cuda")]
mod graphs;
mod pipeline;
mod raw;
mod scratch;

#[cfg(not(feature = "cuda"))]
#[test]
fn cust_types_and_graphs() -> crate::harness::Outcome {
    crate::harness::skip("it needs a GPU and the `cuda` feature")
}
