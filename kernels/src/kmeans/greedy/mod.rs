//! Greedy k-means++ on the [candidates](super::seed), each of which counts for the points that are
//! nearest to it. A candidate's weight is that count times its squared distance to the nearest
//! center so far. A trial *captures* the candidates that are nearer to it than to any center, and
//! its *gain* is the weight that they would lose.
//!
//! Among many centers a new one changes few weights, so they are chosen in rounds:
//!
//! ```text
//! while centers are missing {
//!     for each of centers / 4 heats { draw a few trials by weight; the greatest gain wins }
//!     the winners that no earlier winner captures become centers
//! }
//! ```
//!
//! Distances only fall, so a trial never captures more than it did when it was first measured.
//! If those were few they are listed, and it is not measured again.
//!
//! Gains are integers and no other sum depends on the card, so every process of a fit chooses alike.

mod measure;
mod round;

pub use measure::{Measure, Purpose, TILE_CANDIDATES, TILE_TRIALS};
pub use round::{Admit, Draw, Judge, Weigh};
use warpladder_device::{Global, GlobalMut};

use super::List;

/// The gain of a trial that would leave no weight at all.
const WHOLE_GAIN: f64 = (1u64 << 60) as f64;

/// What SplitMix64 adds to its state for each word.
pub const SPLITMIX_STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// The top 53 bits of SplitMix64's word for a state, as a number from 0 up to 1.
#[inline(always)]
pub fn random_fraction(state: u64) -> f64 {
    let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((bits ^ (bits >> 31)) >> 11) as f64 / (1u64 << 53) as f64
}

/// The heats of a round that follows `chosen` centers. With twice as many, more trials are wasted
/// and blobs are recovered a little less often.
#[inline(always)]
pub fn heats_after(chosen: u32) -> u32 {
    (chosen / 4).max(1)
}

/// What the kernels of a round share. Once no center is missing, they all exit at once.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Contest {
    /// For each candidate, the points that it stands for.
    pub counts: Global<f64>,
    /// For each candidate, the squared distance to the nearest center.
    pub distances: GlobalMut<f64>,
    /// For each candidate, the sum of the weights up to and including its own.
    pub cumulative: GlobalMut<f64>,
    /// For each candidate that is on trial, its gain.
    pub gains: GlobalMut<u64>,
    /// For each candidate, what it captured when it was last measured.
    pub captures: Captures,
    /// The candidates that are to be measured next.
    pub queue: List<u32>,
    /// For each heat, the candidates on trial.
    pub trials: GlobalMut<u32>,
    /// For each heat, the candidate that won.
    pub winners: GlobalMut<u32>,
    /// For each heat, 1 if an earlier winner captures its winner, and otherwise 0.
    pub beaten: GlobalMut<u32>,
    /// The candidates that have become centers, with room for all.
    pub centers: GlobalMut<u32>,
    /// One counter, of the centers that are still to be chosen.
    pub missing: GlobalMut<u32>,
    /// The trials in a heat.
    pub tried: u32,
}

impl Contest {
    #[inline(always)]
    fn chosen(self) -> u32 {
        self.centers.len() as u32 - self.missing.read(0)
    }

    /// The heats of this round.
    #[inline(always)]
    fn heats(self) -> u32 {
        match self.missing.read(0) {
            0 => 0,
            _ => heats_after(self.chosen()),
        }
    }

    #[inline(always)]
    fn total_weight(self) -> f64 {
        self.cumulative.read(self.cumulative.len() - 1)
    }

    /// What a candidate adds to the gain of a trial at a squared distance from it.
    #[inline(always)]
    fn gain(self, candidate: u32, distance: f64) -> u64 {
        let fall = self.distances.read(candidate.into()) - distance;
        // The cast makes 0 of a rise, and of the NaN that comes when no weight is left.
        (self.counts.read(candidate.into()) * fall / self.total_weight() * WHOLE_GAIN) as u64
    }
}

/// A list for each candidate, in no particular order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Captures {
    /// The length of each list, also where that is more than its room. They start at zero.
    pub lens: GlobalMut<u32>,
    /// The captured candidates.
    pub candidates: GlobalMut<u32>,
    /// The squared distances to them.
    pub distances: GlobalMut<f64>,
    /// The room of each list: at most one item for each lane of a warp.
    pub room: u32,
}

impl Captures {
    /// The length of a trial's list, or 0 if it has no complete one.
    #[inline(always)]
    fn listed(self, trial: u32) -> u32 {
        let len = self.lens.read(trial.into());
        if len <= self.room { len } else { 0 }
    }

    #[inline(always)]
    fn place(self, trial: u32, index: u32) -> u64 {
        u64::from(trial) * u64::from(self.room) + u64::from(index)
    }

    #[inline(always)]
    fn read(self, trial: u32, index: u32) -> (u32, f64) {
        let place = self.place(trial, index);
        (self.candidates.read(place), self.distances.read(place))
    }

    #[inline(always)]
    fn push(self, trial: u32, candidate: u32, distance: f64) {
        let index = self.lens.fetch_add(trial.into(), 1);
        if index < self.room {
            self.candidates.write(self.place(trial, index), candidate);
            self.distances.write(self.place(trial, index), distance);
        }
    }
}
