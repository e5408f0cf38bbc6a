//! Kernels that only the tests run. After a change, run `cargo xtask ptx fixtures`.

#![no_std]

pub mod hazards;
pub mod huge;
pub mod layers;
pub mod operators;

/// Every kernel of this crate.
#[cfg(not(target_arch = "nvptx64"))]
pub const PTX: &str = include_str!("../fixtures.ptx");

#[cfg(feature = "fixtures")]
mod entries {
    use warpladder_device::entry;
    use warpladder_kernels::operator_kernels;

    use crate::operators::{Affine, Heisenberg, LastNonZero, Matrix, Weighted};
    use crate::{hazards, huge, layers};

    operator_kernels!("last_non_zero", LastNonZero);
    operator_kernels!("affine", Affine);
    operator_kernels!("heisenberg", Heisenberg);
    operator_kernels!("matrix", Matrix);
    operator_kernels!("weighted", Weighted);

    entry!("shuffles", layers::Shuffles);
    entry!("votes", layers::Votes);
    entry!("warp_folds", layers::WarpFolds);
    entry!("block_folds_1", layers::BlockFolds<1>);
    entry!("block_folds_3", layers::BlockFolds<3>);
    entry!("block_folds_6", layers::BlockFolds<6>);
    entry!("block_folds_17", layers::BlockFolds<17>);
    entry!("block_folds_32", layers::BlockFolds<32>);

    entry!("barrier_between_branches", hazards::BarrierBetweenBranches);
    entry!("call_between_branches", hazards::CallBetweenBranches);
    entry!("shuffle_between_branches", hazards::ShuffleBetweenBranches);

    entry!("generate", huge::Generate);
    entry!("check_sums_u32", huge::CheckSums<u32>);
    entry!("check_sums_u64", huge::CheckSums<u64>);
    entry!("survey", huge::Survey);
}
