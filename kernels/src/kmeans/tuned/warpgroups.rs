//! The [screen](super::screen) for Hopper, whose tensor cores read shared memory by themselves.
//!
//! A block stays on its multiprocessor and takes one tile of points after another. One thread keeps
//! a [ring](super::ring) of stages filled, and two warpgroups have half of the tile each. They take
//! turns at the tensor cores, so that one looks for its least scores while the other multiplies.
//! These scores include `|x|^2 / 2`, which lets [`minima`](super::minima) compare them as integers.

use core::ops::Range;

use warpladder_device::mbarrier::Mbarrier;
use warpladder_device::warp::{self, LANES};
use warpladder_device::warpgroup::{self, Sums};
use warpladder_device::{Kernel, Shared, SharedArena, block, grid, tensor, thread};

use super::leaders::Podium;
use super::minima::Minima;
use super::pack::Groups;
use super::ring::{Ring, STAGES, STEPS};
use super::rounded::TILE;
use super::screening::Screening;

const WARPGROUPS: u32 = TILE / warpgroup::ROWS;
const WARPS: u32 = warpgroup::THREADS / LANES;

/// Screens with the centers in [`Groups`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Warpgroups(pub Screening);

impl Kernel for Warpgroups {
    const THREADS: u32 = WARPGROUPS * warpgroup::THREADS + LANES;

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(Self::storage)
    }

    #[inline(always)]
    fn run(self) {
        let (ring, barriers) = Self::storage(&mut SharedArena::dynamic());
        // The shuffle shows the assembler that the lanes agree.
        let warpgroup = warp::shuffle_from(thread::index() / warpgroup::THREADS, 0);
        let turns = Turns {
            barriers,
            warpgroup,
            taken: 0,
        };
        if thread::index() == 0 {
            ring.initialize(WARPGROUPS * WARPS);
            turns.initialize();
        }
        block::sync();

        if warpgroup < WARPGROUPS {
            self.screen(ring, turns);
        } else if warp::lane() == 0 {
            self.supply(ring);
        }
    }
}

impl Warpgroups {
    #[inline(always)]
    fn storage(arena: &mut SharedArena) -> (Ring, Shared<u64>) {
        (Ring::new(arena), arena.take(WARPGROUPS))
    }

    /// Visits this block's work: a tile, a part, and that part's groups.
    #[inline(always)]
    fn for_each_part(self, mut visit: impl FnMut(u32, u32, Range<u32>)) {
        let Screening { groups, parts, .. } = self.0;
        let tiles = (self.0.points.slacks.len() as u32).div_ceil(TILE);
        let mut index = block::index();
        while index < tiles * parts {
            let (tile, part) = (index / parts, index % parts);
            visit(
                tile,
                part,
                part * groups / parts..(part + 1) * groups / parts,
            );
            index += grid::blocks();
        }
    }

    #[inline(always)]
    fn supply(self, mut ring: Ring) {
        let points = self.0.points.tiles;
        let chunks = points.steps.div_ceil(STEPS);
        // Where a lap of the ring is whole groups, a stage meets the same points on every lap.
        let with_points = match STAGES.is_multiple_of(chunks) {
            true => STAGES / chunks,
            false => u32::MAX,
        };
        self.for_each_part(|tile, _, groups| {
            let centers = Groups {
                vectors: self.0.centers(tile),
                steps: points.steps,
            };
            for group in groups.clone() {
                let tiles = [points.tile(tile), centers.tile(group)].map(|it| it.read_only());
                let takes_points = group - groups.start < with_points;
                for chunk in 0..chunks {
                    (ring.advance()).fill(tiles, chunk * STEPS, points.steps, takes_points);
                }
            }
        });
    }

    #[inline(always)]
    fn screen(self, mut ring: Ring, mut turns: Turns) {
        self.for_each_part(|tile, part, groups| {
            let [mut upper, mut lower] = [Minima::NONE; 2];
            for group in groups {
                let scores = self.score(&mut ring, &mut turns);
                upper.challenge(group, &scores, 0);
                lower.challenge(group, &scores, 1);
            }
            let podium = Podium::halve(upper.podium(), lower.podium(), 1);
            let podium = Podium::halve(podium, podium, 2);
            if tensor::place() < 2 {
                let row = warp::index() * tensor::ROWS + tensor::place() * 8 + tensor::quad();
                self.0.publish(part, tile * TILE + row, podium);
            }
        });
    }

    /// The scores of the ring's next group. A turn is two stages, which is about as long as the
    /// search for the least scores.
    #[inline(always)]
    fn score(self, ring: &mut Ring, turns: &mut Turns) -> Sums {
        let first_point = turns.warpgroup * warpgroup::ROWS;
        let (mut first, mut steps) = (ring.advance(), self.0.points.tiles.steps);
        first.wait();
        turns.take();
        let mut scores = first.multiply_heads(first_point);
        loop {
            first.multiply(&mut scores, first_point, steps);
            let mut last = first;
            if steps > STEPS {
                last = ring.advance();
                last.wait();
                last.multiply(&mut scores, first_point, steps - STEPS);
                warpgroup::wait_for_all_but_one();
                first.hand_back();
            }
            turns.pass();
            warpgroup::wait_for_all(&mut scores);
            last.hand_back();
            if steps <= 2 * STEPS {
                return scores;
            }
            (first, steps) = (ring.advance(), steps - 2 * STEPS);
            first.wait();
            turns.take();
        }
    }
}

/// Whose turn it is at the tensor cores. Left alone, both warpgroups would multiply at the same
/// time, and then both search while the tensor cores idle.
#[derive(Clone, Copy)]
struct Turns {
    barriers: Shared<u64>,
    warpgroup: u32,
    taken: u32,
}

impl Turns {
    #[inline(always)]
    fn initialize(self) {
        for warpgroup in 0..WARPGROUPS {
            Mbarrier::at(self.barriers, warpgroup).initialize(WARPS);
        }
    }

    /// The first warpgroup has its first turn for nothing.
    #[inline(always)]
    fn take(&mut self) {
        let phase = (self.taken + self.warpgroup).wrapping_sub(1);
        Mbarrier::at(self.barriers, self.warpgroup).wait(phase);
        self.taken = self.taken.wrapping_add(1);
    }

    #[inline(always)]
    fn pass(self) {
        if warp::lane() == 0 {
            Mbarrier::at(self.barriers, 1 - self.warpgroup).arrive();
        }
    }
}
