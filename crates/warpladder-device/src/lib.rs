//! Building blocks for GPU kernels in Rust.
//!
//! Each layer stands on the one before it: single instructions, then [`Global`] and [`Shared`]
//! memory, then [`warp`] and [`block`] collectives, then [`tile`]s and [`control`] words that span
//! the grid. A [`Kernel`] is a struct of parameters with a `run` method, exported by [`entry!`].
//!
//! The crate also compiles for the host, so that launch code shares each kernel's parameter list
//! and tile shape. A function that needs a GPU panics there.
//!
//! # Safety
//!
//! Device functions are not marked `unsafe`, although most check no bounds and any two threads can
//! race. Device code runs only through a launch, and launching is `unsafe`: the launcher vouches
//! for the kernel, and the simulator tests that promise.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(
        abi_unadjusted,
        allow_internal_unstable,
        asm_experimental_arch,
        link_llvm_intrinsics,
        stdarch_nvptx
    )
)]

#[macro_use]
mod intrinsics;
mod exponential;
mod kernel;
mod memory;
mod operator;

pub mod block;
pub mod control;
pub mod grid;
pub mod half;
pub mod math;
pub mod mbarrier;
pub mod op;
pub mod tensor;
pub mod thread;
pub mod tile;
pub mod warp;
pub mod warpgroup;

pub use kernel::{Kernel, enter, trap};
pub use memory::{Global, GlobalMut, Item, Shared, SharedArena};
pub use operator::{Operator, Source};

#[doc(hidden)]
pub mod print;
