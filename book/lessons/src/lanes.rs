//! Kernels of one warp that write down what their lanes hold, since a trace shows only memory.

use warpladder_device::{GlobalMut, Kernel, warp};

/// Takes the first three steps of a warp's sum.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShuffleSteps {
    /// Four rows of 32. The first is the input, and each step fills the next.
    pub rows: GlobalMut<u32>,
}

impl Kernel for ShuffleSteps {
    const THREADS: u32 = 32;

    fn run(self) {
        let lane = u64::from(warp::lane());
        let mut value = self.rows.read(lane);
        for step in 1..=3 {
            value += warp::shuffle_down(value, 1 << (step - 1));
            self.rows.write(step * 32 + lane, value);
        }
    }
}

/// Ranks each lane among those that have the same digit.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RankByBallots {
    /// Three rows of 32: the digits, and then each lane's peers and rank.
    pub rows: GlobalMut<u32>,
}

impl Kernel for RankByBallots {
    const THREADS: u32 = 32;

    fn run(self) {
        let lane = u64::from(warp::lane());
        let digit = self.rows.read(lane);

        let mut peers = u32::MAX;
        for bit in 0..3 {
            let is_set = digit >> bit & 1 == 1;
            let ones = warp::ballot(is_set);
            peers &= if is_set { ones } else { !ones };
        }
        let rank = (peers & warp::lanes_below()).count_ones();

        self.rows.write(32 + lane, peers);
        self.rows.write(64 + lane, rank);
    }
}
