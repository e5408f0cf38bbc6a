//! The kernels of the book's first chapters. After a change, run `cargo xtask ptx lessons`.

#![no_std]

pub mod first;
pub mod lanes;
pub mod machine;

/// Every kernel of this crate.
#[cfg(not(target_arch = "nvptx64"))]
pub const PTX: &str = include_str!("../lessons.ptx");

#[cfg(feature = "lessons")]
mod entries {
    use warpladder_device::entry;

    use crate::{first, lanes, machine};

    entry!("square", first::Square);
    entry!("square_unguarded", first::SquareUnguarded);
    entry!("shuffle_steps", lanes::ShuffleSteps);
    entry!("rank_by_ballots", lanes::RankByBallots);
    entry!("branch", machine::Branch);
    entry!("gather", machine::Gather);
    entry!("reverse", machine::Reverse);
    entry!("transpose", machine::Transpose);
}
