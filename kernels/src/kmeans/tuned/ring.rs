//! A ring of stages in shared memory. One thread has the copy engine fill them, and the warps that
//! multiply hand them back. A stage has a few columns of a tile of points and of a group of centers.

use warpladder_device::mbarrier::Mbarrier;
use warpladder_device::warpgroup::{self, Operand, Sums};
use warpladder_device::{Global, Shared, SharedArena, warp};

use super::rounded::TILE;

pub(super) const STAGES: u32 = 4;
/// A stage's columns, in products.
pub(super) const STEPS: u32 = 4;

type Vector = [u32; 4];

/// The vectors that a stage has for each row: a head, which only a row's first stage fills, and the steps.
const DEPTH: u32 = 1 + 2 * STEPS;
/// Where the centers are in a stage, after the points, and where it ends.
const CENTERS: u32 = DEPTH * TILE;
const VECTORS: u32 = CENTERS + DEPTH * warpgroup::COLUMNS;

/// A thread's place in the ring.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    vectors: Shared<Vector>,
    barriers: Shared<u64>,
    /// The stages that it has passed.
    passed: u32,
}

impl Ring {
    #[inline(always)]
    pub(super) fn new(arena: &mut SharedArena) -> Self {
        Self {
            vectors: arena.take(STAGES * VECTORS),
            barriers: arena.take(2 * STAGES),
            passed: 0,
        }
    }

    /// One thread calls it, before a barrier. `warps` hand each stage back.
    #[inline(always)]
    pub(super) fn initialize(mut self, warps: u32) {
        for _ in 0..STAGES {
            let stage = self.advance();
            stage.full().initialize(1);
            stage.empty().initialize(warps);
        }
    }

    /// This stage. The ring goes on to the next.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> Self {
        let stage = *self;
        self.passed = self.passed.wrapping_add(1);
        stage
    }

    #[inline(always)]
    fn full(self) -> Mbarrier {
        Mbarrier::at(self.barriers, self.passed % STAGES)
    }

    #[inline(always)]
    fn empty(self) -> Mbarrier {
        Mbarrier::at(self.barriers, STAGES + self.passed % STAGES)
    }

    #[inline(always)]
    fn at(self, vector: u32) -> Shared<Vector> {
        self.vectors.skip(self.passed % STAGES * VECTORS + vector)
    }

    /// Waits until the stage has been handed back, and starts copying two tiles, from step `first`
    /// of their `steps` on. It leaves the points unless it `takes_points`.
    #[inline(always)]
    pub(super) fn fill(
        self,
        tiles: [Global<Vector>; 2],
        first: u32,
        steps: u32,
        takes_points: bool,
    ) {
        let skipped = u32::from(first > 0);
        let depth = 1 + 2 * STEPS.min(steps - first) - skipped;
        let copy = |tile: Global<Vector>, rows: u32, to: u32| {
            let from = tile.address_of(u64::from(skipped + 2 * first) * u64::from(rows));
            let from = Global::new(from, (depth * rows).into());
            self.full().copy(from, self.at(to + skipped * rows));
        };
        let rows = warpgroup::COLUMNS + TILE * u32::from(takes_points);

        self.empty().wait((self.passed / STAGES).wrapping_sub(1));
        self.full().arrive_expecting(depth * rows * 16);
        if takes_points {
            copy(tiles[0], TILE, 0);
        }
        copy(tiles[1], warpgroup::COLUMNS, CENTERS);
    }

    /// Waits for the copies.
    #[inline(always)]
    pub(super) fn wait(self) {
        self.full().wait(self.passed / STAGES);
    }

    /// Has a warpgroup start on the heads, of the stage's points from one of them on.
    #[inline(always)]
    pub(super) fn multiply_heads(self, first_point: u32) -> Sums {
        warpgroup::start_in_bf16(
            [first_point, CENTERS].map(|first| Operand::new(self.at(first), 0)),
        )
    }

    /// Has a warpgroup start on the stage's points from one of them on. Of the `steps` that the rows
    /// have left, the stage holds the first few.
    #[inline(always)]
    pub(super) fn multiply(self, scores: &mut Sums, first_point: u32, steps: u32) {
        let operands = [
            Operand::new(self.at(TILE + first_point), TILE),
            Operand::new(self.at(CENTERS + warpgroup::COLUMNS), warpgroup::COLUMNS),
        ];
        // The assembler fences each turn of a loop, so a whole stage is one batch with none.
        if steps >= STEPS {
            warpgroup::start::<STEPS>(scores, operands, 0);
        } else {
            (0..steps).for_each(|step| warpgroup::start::<1>(scores, operands, step));
        }
    }

    /// Says that this warp has finished with the stage. All 32 lanes must call it.
    #[inline(always)]
    pub(super) fn hand_back(self) {
        warp::sync();
        if warp::lane() == 0 {
            self.empty().arrive();
        }
    }
}
