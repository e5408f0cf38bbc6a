//! What every screen reads and writes, and the decision that follows it.

use warpladder_device::op::Sum;
use warpladder_device::{Global, GlobalMut, Kernel, grid, warp};

use super::leaders::Podium;
use super::minima::cross;
use super::pack::MIN_SLACK;
use super::rounded::{Rounded, TILE};
use crate::kmeans::{Labels, List};

/// The words of a point's [`Podium`].
pub type PodiumWords = [u32; 5];

/// The parameters of a screen, whatever its shape.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Screening {
    /// The points.
    pub points: Rounded,
    /// The packed centers, for each origin.
    pub packed: GlobalMut<[u32; 4]>,
    /// The vectors that they take for one.
    pub stride: u64,
    /// The groups that they make.
    pub groups: u32,
    /// The blocks that share a tile of points, each with a part of the groups.
    pub parts: u32,
    /// Receives a podium for each part and seat.
    pub podiums: GlobalMut<PodiumWords>,
    /// How many vectors ahead of its own a block prefetches.
    pub prefetch_distance: u32,
}

impl Screening {
    /// The packed centers for a tile of points.
    #[inline(always)]
    pub(super) fn centers(self, tile: u32) -> GlobalMut<[u32; 4]> {
        let origin = u64::from(self.points.seating.origin(tile));
        self.packed.skip(origin * self.stride).take(self.stride)
    }

    /// Stores a podium, if there is such a seat.
    #[inline(always)]
    pub(super) fn publish(self, part: u32, seat: u32, podium: Podium) {
        let len = self.points.slacks.len();
        let of_part = self.podiums.skip(u64::from(part) * len).take(len);
        of_part.set(seat.into(), podium.into());
    }
}

/// Labels each screened point whose best center leads by more than the error, and lists the others.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Decide {
    /// What the screen wrote.
    pub podiums: Global<PodiumWords>,
    /// The screened points.
    pub points: Rounded,
    /// For each origin, each center's slack.
    pub slacks: Global<f32>,
    /// The number of those for one origin.
    pub centers: u32,
    /// The labels to update, where they are sure.
    pub labels: Labels,
    /// Receives the points whose centers in doubt are two and their cross, with the two.
    pub duels: List<[u32; 3]>,
    /// Receives the points that may have more.
    pub open: List<u32>,
    /// Receives each open point's leading center, or is empty.
    pub guesses: GlobalMut<u32>,
    /// The first screened point.
    pub first: u32,
}

impl Kernel for Decide {
    const THREADS: u32 = 256;
    const RESIDENT_BLOCKS: u32 = 4;

    #[inline(always)]
    fn run(self) {
        let (mut index, mut changed) = (grid::thread_index(), 0);
        while index - u64::from(warp::lane()) < self.points.slacks.len() {
            changed += u32::from(self.decide(index));
            index += grid::threads();
        }
        // One atomic for each lap of a warp would take longer than all the rest.
        let changed = warp::reduce::<Sum<u32>>(changed);
        if warp::lane() == 0 && changed > 0 {
            self.labels.changed.atomic_add(0, changed);
        }
    }
}

impl Decide {
    /// Says whether it changed a label. All 32 lanes must call it.
    #[inline(always)]
    fn decide(self, index: u64) -> bool {
        let len = self.points.slacks.len();
        let (is_seat, mut index) = (index < len, index.min(len - 1));
        let ((point, is_own), slack) = (
            self.points.point(index as u32),
            self.points.slacks.read(index),
        );
        let (point, is_point) = (self.first + point, is_seat && is_own);
        let origin = self.points.seating.origin(index as u32 / TILE);
        let old = is_point.then(|| self.labels.labels.read(point.into()));
        let mut podium = Podium::NONE;
        while let Some(of_part) = self.podiums.get(index) {
            (podium, index) = (podium.merge(of_part.into()), index + len);
        }
        let ([best, second], [label, rival]) = (podium.scores, podium.labels);

        // A true score is at least the screen's less the point's slack, and at most the screen's
        // plus the point's slack and twice the center's.
        let of_center = |center: u32| {
            self.slacks
                .read(u64::from(origin) * u64::from(self.centers) + u64::from(center))
        };
        let is_beaten = |score: f32, of_best: f32| score - best > 2.0 * (slack + of_best);
        let is_sure = is_beaten(second.min(podium.rest), of_center(label));
        let is_in_doubt = is_point && !is_sure;
        // Where two scores differ only by their tags, the best may be any of the cross.
        let is_tie = second - best <= best.abs() * 32.0 * f32::EPSILON + MIN_SLACK;
        let of_cross = || {
            cross(label, rival)
                .map(of_center)
                .into_iter()
                .fold(0.0, f32::max)
        };
        let is_duel = is_in_doubt
            && is_beaten(
                podium.rest,
                if is_tie { of_cross() } else { of_center(label) },
            );
        let is_open = is_in_doubt && !is_duel;

        (self.duels).push_by_warp(is_duel.then_some([point, label, rival]));
        self.open.push_by_warp(is_open.then_some(point));
        if is_open {
            self.guesses.set(point.into(), label);
        }
        let changes = is_sure && old.is_some_and(|old| old != label);
        if changes {
            self.labels.labels.write(point.into(), label);
        }
        changes
    }
}

/// Takes the leader of each podium for its point's center, right or not.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Guess {
    /// What a screen of one part wrote.
    pub podiums: Global<PodiumWords>,
    /// One center for each.
    pub guesses: GlobalMut<u32>,
    /// The last center. A tie can make a leader of one that only fills up the group.
    pub last: u32,
}

impl Kernel for Guess {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        if let Some(podium) = self.podiums.get(grid::thread_index()) {
            let [leader, _] = Podium::from(podium).labels;
            self.guesses
                .write(grid::thread_index(), leader.min(self.last));
        }
    }
}
