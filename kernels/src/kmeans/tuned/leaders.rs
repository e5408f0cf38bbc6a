//! The least scores of one point, first in each lane and then in its quad.

use warpladder_device::math::replace_bits;
use warpladder_device::{tensor, warp};

use super::screening::PodiumWords;

/// The tiles of a heat. A lane has two scores in each.
pub(super) const HEAT: usize = 4;
/// A score carries its place in its heat in these low bits, so a `min` moves both at once.
const TAG_MASK: u32 = 2 * HEAT as u32 - 1;

/// The winners of the two best heats that a lane has seen, and its least other score.
#[derive(Clone, Copy)]
pub(super) struct Leaders {
    scores: [f32; 2],
    heats: [u32; 2],
    rest: f32,
}

impl Leaders {
    pub(super) const NONE: Self = Self {
        scores: [f32::MAX; 2],
        heats: [0; 2],
        rest: f32::MAX,
    };

    /// Lets a group's scores challenge each row's leaders, a heat at a time.
    #[inline(always)]
    pub(super) fn challenge_by_heats<const TILES: usize>(
        leaders: &mut [Self; 4],
        group: u32,
        scores: &[[[f32; 2]; 4]; TILES],
        keeps_rival: bool,
    ) {
        for (i, tiles) in scores.as_chunks::<HEAT>().0.iter().enumerate() {
            let heat = group * (TILES / HEAT) as u32 + i as u32;
            for (row, leaders) in leaders.iter_mut().enumerate() {
                let of_row = core::array::from_fn(|tile| tiles[tile][row]);
                leaders.challenge(heat, of_row, keeps_rival);
            }
        }
    }

    /// Takes in a heat's scores. Unless it `keeps_rival`, all but the best go to the rest, which
    /// takes fewer instructions and leaves more points open.
    #[inline(always)]
    fn challenge(&mut self, heat: u32, scores: [[f32; 2]; HEAT], keeps_rival: bool) {
        let (winner, runner_up) = two_least(scores);
        let ([best, rival], leader) = (self.scores, self.heats[0]);
        let (ahead, behind) = if winner < best {
            (heat, leader)
        } else {
            (leader, heat)
        };
        (self.scores[0], self.heats[0]) = (best.min(winner), ahead);

        let mut loser = best.max(winner);
        if keeps_rival {
            if loser < rival {
                self.heats[1] = behind;
            }
            (self.scores[1], loser) = (rival.min(loser), rival.max(loser));
        }
        self.rest = self.rest.min(runner_up.min(loser));
    }

    /// This lane's podium.
    #[inline(always)]
    fn podium(self) -> Podium {
        let label = |rank: usize| {
            let tag = self.scores[rank].to_bits() & TAG_MASK;
            let tile = self.heats[rank] * HEAT as u32 + tag / 2;
            tile * tensor::COLUMNS + tensor::place() * 2 + tag % 2
        };
        Podium {
            scores: self.scores,
            labels: [label(0), label(1)],
            rest: self.rest,
        }
    }
}

/// The least of a heat's scores and the next, tagged.
#[inline(always)]
fn two_least(scores: [[f32; 2]; HEAT]) -> (f32, f32) {
    let of_tile = |tile: usize| {
        let tagged = |i: usize| replace_bits(scores[tile][i], TAG_MASK, (2 * tile + i) as u32);
        let (a, b) = (tagged(0), tagged(1));
        (a.min(b), a.max(b))
    };
    let (mut least, mut next) = of_tile(0);
    for tile in 1..HEAT {
        let (low, high) = of_tile(tile);
        (least, next) = (least.min(low), next.min(high).min(least.max(low)));
    }
    (least, next)
}

/// The center with the least score, a rival, and the least score of all the others.
#[derive(Clone, Copy)]
pub(super) struct Podium {
    pub(super) scores: [f32; 2],
    pub(super) labels: [u32; 2],
    pub(super) rest: f32,
}

impl Podium {
    pub(super) const NONE: Self = Self {
        scores: [f32::MAX; 2],
        labels: [0; 2],
        rest: f32::MAX,
    };

    /// Gives lane `i` of each quad the podium of row `i`.
    #[inline(always)]
    pub(super) fn of_quad(rows: &[Leaders; 4]) -> Self {
        let [a, b, c, d] = rows.map(Leaders::podium);
        Self::halve(Self::halve(a, b, 1), Self::halve(c, d, 1), 2)
    }

    /// A lane keeps one of two rows, and sends the other to the lane that keeps that one.
    #[inline(always)]
    pub(super) fn halve(lower: Self, upper: Self, flip: u32) -> Self {
        let (kept, sent) = if tensor::place() & flip == 0 {
            (lower, upper)
        } else {
            (upper, lower)
        };
        kept.merge(sent.shuffle_xor(flip))
    }

    /// The podium of the lane whose number differs from this one's in the bits of `flip`.
    #[inline(always)]
    fn shuffle_xor(self, flip: u32) -> Self {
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

impl From<Podium> for PodiumWords {
    #[inline(always)]
    fn from(podium: Podium) -> Self {
        let ([best, second], [label, rival]) = (podium.scores.map(f32::to_bits), podium.labels);
        [best, second, podium.rest.to_bits(), label, rival]
    }
}

impl From<PodiumWords> for Podium {
    #[inline(always)]
    fn from([best, second, rest, label, rival]: PodiumWords) -> Self {
        Self {
            scores: [best, second].map(f32::from_bits),
            labels: [label, rival],
            rest: f32::from_bits(rest),
        }
    }
}
