//! The caller's own memory, scratch, streams and CUDA graphs.

#[cfg(feature = "cust")]
mod captured_chain;
#[cfg(feature = "cudarc")]
mod cudarc_types;
#[cfg(feature = "cust")]
mod cust_types;
#[cfg(feature = "cust")]
mod graphs;
#[cfg(feature = "half")]
mod half_types;
#[cfg(feature = "cust")]
mod held;
mod pipeline;
mod raw;
mod rehearsals;
mod scratch;

#[cfg(not(feature = "cust"))]
#[test]
fn cust_types_graphs_and_held_streams() -> crate::harness::Outcome {
    crate::harness::skip("it needs a GPU and the `cust` feature")
}

#[cfg(not(feature = "cudarc"))]
#[test]
fn cudarc_types() -> crate::harness::Outcome {
    crate::harness::skip("it needs a GPU and the `cudarc` feature")
}

#[cfg(not(feature = "half"))]
#[test]
fn half_types() -> crate::harness::Outcome {
    crate::harness::skip("it needs the `half` feature")
}
