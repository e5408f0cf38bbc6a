//! The least scores of one point, first in each lane and then in its quad.

use warpladder_device::{tensor, warp};

/// The two least scores that a lane has seen.
///
/// A score carries its place in the group in its low bits, so a `min` moves both at once.
#[derive(Clone, Copy)]
pub(super) struct Leaders<const TILES: usize> {
    best: f32,
    second: f32,
    group_of_best: u32,
}

impl<const TILES: usize> Leaders<TILES> {
    pub(super) const NONE: Self = Self {
        best: f32::MAX,
        second: f32::MAX,
        group_of_best: 0,
    };
    const TAG_MASK: u32 = 2 * TILES as u32 - 1;

    /// Takes in a group's scores, given the lane's two for each tile.
    #[inline(always)]
    pub(super) fn challenge(&mut self, group: u32, scores: impl Fn(usize) -> [f32; 2]) {
        let before = self.best;
        for tile in 0..TILES {
            let tagged = |i: usize| {
                f32::from_bits(scores(tile)[i].to_bits() & !Self::TAG_MASK | (2 * tile + i) as u32)
            };
            let (low, high) = (tagged(0).min(tagged(1)), tagged(0).max(tagged(1)));
            self.second = self.second.min(high.min(self.best.max(low)));
            self.best = self.best.min(low);
        }
        if self.best < before {
            self.group_of_best = group;
        }
    }

    /// This lane's podium. It does not know whose its second score is.
    #[inline(always)]
    pub(super) fn podium(self) -> Podium {
        let tag = self.best.to_bits() & Self::TAG_MASK;
        let tile = self.group_of_best * TILES as u32 + tag / 2;
        let label = tile * tensor::COLUMNS + tensor::place() * 2 + tag % 2;
        Podium {
            scores: [self.best, f32::MAX],
            labels: [label; 2],
            rest: self.second,
        }
    }
}

/// The center with the least score, a rival, and the least score of all the others.
#[derive(Clone, Copy)]
pub(super) struct Podium {
    pub(super) scores: [f32; 2],
    pub(super) labels: [u32; 2],
    pub(super) rest: f32,
}

impl Podium {
    /// The podium of the lane whose number differs from this one's in the bits of `flip`.
    #[inline(always)]
    pub(super) fn shuffle_xor(self, flip: u32) -> Self {
        Self {
            scores: warp::shuffle_xor(self.scores, flip),
            labels: warp::shuffle_xor(self.labels, flip),
            rest: warp::shuffle_xor(self.rest, flip),
        }
    }

    #[inline(always)]
    pub(super) fn merge(self, other: Self) -> Self {
        let (mut winner, loser) = if other.scores[0] < self.scores[0] {
            (other, self)
        } else {
            (self, other)
        };
        winner.rest = winner
            .rest
            .min(loser.rest)
            .min(loser.scores[1])
            .min(winner.scores[1].max(loser.scores[0]));
        if loser.scores[0] < winner.scores[1] {
            (winner.scores[1], winner.labels[1]) = (loser.scores[0], loser.labels[0]);
        }
        winner
    }
}

/// Gives lane `i` of each quad the merger of the quad's four values for row `i`.
#[inline(always)]
pub(super) fn merge_rows<V: Copy>(
    rows: [V; 4],
    shuffle_xor: impl Fn(V, u32) -> V,
    merge: impl Fn(V, V) -> V,
) -> V {
    // At each step a lane keeps half of its rows, and sends the others to the lane that keeps those.
    let halve = |lower: V, upper: V, flip: u32| {
        let (kept, sent) = if tensor::place() & flip == 0 {
            (lower, upper)
        } else {
            (upper, lower)
        };
        merge(kept, shuffle_xor(sent, flip))
    };
    halve(halve(rows[0], rows[1], 1), halve(rows[2], rows[3], 1), 2)
}
