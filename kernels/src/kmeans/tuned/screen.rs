//! Tensor cores for many columns. Over `shared`, the n k d operations run in `f16`, as a matrix
//! product that is never stored: each lane keeps only its least scores.
//!
//! The scores are rough, but [their error is bounded](super::pack). A point whose best center leads
//! by more than the bound has its exact label. The few others are listed, for
//! [`duels`](super::duels) or [`open`](super::open) to settle.
//!
//! The times here are of the screen alone, in ms on an H100, for n x d points and k centers.

use warpladder_device::tensor::{self, Quarter};
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, Kernel, Shared, block, shared, thread};

use super::leaders::{Leaders, Podium};
use super::pack::Stages;
use super::pipeline::Pipeline;
use super::rounded::{TILE, Tiles};
use super::screening::Screening;

/// The rows of a quad: two products' worth, so that a warp has 32 points.
const ROWS: usize = 4;

/// For up to 32 columns. For 4M x 32 and k = 256, 4 tiles: 0.504, 8 tiles: 0.510.
pub type Narrow<const SM: u32> = Screen<2, 4, false, SM>;
/// For up to 128 columns, the most that fit in registers beside 4 tiles of scores.
pub type Wide<const SM: u32> = Screen<8, 4, false, SM>;
/// For any number of columns. In steps by tiles, for 400k x 256 and k = 1024, 2 x 16: 0.888,
/// 2 x 8: 0.957, 4 x 8: 1.00. For 100k x 1024 and k = 256: 0.369, 0.471, 0.477.
pub type Long<const SM: u32> = Screen<2, 16, true, SM>;

/// A lane's quarters of its quad's rows, in one chunk of the columns.
type Chunk<const STEPS: usize> = [[Quarter; ROWS]; STEPS];
/// A lane's two scores for each of its rows, in each tile of a group.
type Scores<const TILES: usize> = [[[f32; 2]; ROWS]; TILES];

/// Screens one point per thread, in [`Stages`] of `STEPS` by `TILES`, on architecture `SM`.
/// `LONG` points have several chunks.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Screen<const STEPS: usize, const TILES: usize, const LONG: bool, const SM: u32>(
    pub Screening,
);

impl<const STEPS: usize, const TILES: usize, const LONG: bool, const SM: u32> Kernel
    for Screen<STEPS, TILES, LONG, SM>
{
    const THREADS: u32 = TILE;
    const RESIDENT_BLOCKS: u32 = match STEPS {
        // The scores alone take 128 registers.
        _ if LONG => 2,
        // For 4M x 32 and k = 256, 5: 0.504, 6: 0.523.
        ..=2 => 5,
        // For 1M x 128 and k = 1024, 2: 0.886, 3: 0.829.
        _ => 3,
    };

    #[inline(always)]
    fn run(self) {
        let buffers = shared![u32; 2 * 4 * Self::STAGES.vectors()];
        let podium = if LONG {
            self.race_long(buffers)
        } else {
            self.prefetch_points();
            self.race(buffers)
        };
        let point = block::index() * TILE + Self::row(tensor::place());
        self.0.publish(0, point, podium);
    }
}

/// A screen of any shape.
pub trait ScreenKernel: Kernel {
    /// How the centers must be packed.
    const STAGES: Stages;

    /// Wraps the parameters.
    fn new(screening: Screening) -> Self;
}

impl<const STEPS: usize, const TILES: usize, const LONG: bool, const SM: u32> ScreenKernel
    for Screen<STEPS, TILES, LONG, SM>
{
    const STAGES: Stages = Stages {
        steps: STEPS as u32,
        tiles: TILES as u32,
    };

    fn new(screening: Screening) -> Self {
        Self(screening)
    }
}

impl<const STEPS: usize, const TILES: usize, const LONG: bool, const SM: u32>
    Screen<STEPS, TILES, LONG, SM>
{
    /// Whether a lane remembers its second center, which turns most open points into duels. With
    /// the time for the open points, for 4M x 32 and k = 256, yes: 0.557, no: 0.535. For 1M x 128
    /// and k = 1024, yes: 0.866, no: 0.929.
    const KEEPS_RIVAL: bool = LONG || STEPS > 2;

    /// The point of the block's tile that is in one of this quad's rows.
    #[inline(always)]
    fn row(row: u32) -> u32 {
        // `LONG` has no registers to keep the rows' addresses in.
        let t = if LONG {
            thread::index_afresh()
        } else {
            thread::index()
        };
        t / LANES * LANES + row * 8 + tensor::quad()
    }

    #[inline(always)]
    fn centers(self) -> Global<u32> {
        self.0.centers(block::index()).read_only().cast()
    }

    /// Starts moving a later block's points into the L2 cache.
    #[inline(always)]
    fn prefetch_points(self) {
        let tiles = self.0.points.tiles;
        let len = tiles.tile(0).len();
        let ahead = u64::from(block::index()) * len + u64::from(self.0.prefetch_distance);
        block::prefetch(tiles.vectors.skip(ahead).take(len).read_only());
    }

    /// Reads one chunk of the points. Past their end it is zero.
    #[inline(always)]
    fn load(self, chunk: u32) -> Chunk<STEPS> {
        let (tiles, first) = (self.0.points.tiles, chunk * STEPS as u32);
        let words = tiles.starting_at(block::index(), first).cast::<u32>();
        let (own, mut quarters) = (Tiles::<TILE>::words(Self::row(0)), [[[0; 2]; ROWS]; STEPS]);
        for (step, quarters) in quarters.iter_mut().enumerate() {
            if first + (step as u32) < tiles.steps {
                for (row, quarter) in quarters.iter_mut().enumerate() {
                    let further =
                        (step as u64 * u64::from(Tiles::<TILE>::STEP) + row as u64 * 8) * 4;
                    *quarter = own.map(|at| words.read(at + further));
                }
            }
        }
        quarters
    }

    /// Scores every center for points of one chunk, which stay in registers.
    #[inline(always)]
    fn race(self, buffers: Shared<u32>) -> Podium {
        let (quarters, mut leaders) = (self.load(0), [Leaders::NONE; ROWS]);
        let mut stages = Pipeline::<STEPS, TILES>::start(self.centers(), buffers);
        for group in 0..self.0.groups {
            let stage = stages.advance();
            let mut scores = Self::starts(stage);
            Self::multiply(&quarters, stage, &mut scores);
            Leaders::challenge_by_heats(&mut leaders, group, &scores, Self::KEEPS_RIVAL);
        }
        Podium::of_quad(&leaders)
    }

    /// Scores every center for points of several chunks, which are read one ahead. The scores take
    /// most of the registers, so between groups a lane keeps only the podium of its own row.
    #[inline(always)]
    fn race_long(self, buffers: Shared<u32>) -> Podium {
        let chunks = self.0.points.tiles.steps.div_ceil(STEPS as u32);
        let (mut podium, mut next) = (Podium::NONE, self.load(0));
        let mut stages = Pipeline::<STEPS, TILES>::start(self.centers(), buffers);
        for group in 0..self.0.groups {
            let (mut scores, mut chunk) = ([[[0.0; 2]; ROWS]; TILES], 0);
            let starts = loop {
                // In the other order, the stage would wait for the loads of the next chunk.
                let (stage, quarters) = (stages.advance(), next);
                chunk += 1;
                next = self.load(if chunk == chunks { 0 } else { chunk });
                Self::multiply(&quarters, stage, &mut scores);
                if chunk == chunks {
                    break Self::starts(stage);
                }
            };
            let each = scores.as_flattened_mut().as_flattened_mut().iter_mut();
            for (score, start) in each.zip(starts.as_flattened().as_flattened()) {
                *score += start;
            }
            let mut leaders = [Leaders::NONE; ROWS];
            Leaders::challenge_by_heats(&mut leaders, group, &scores, Self::KEEPS_RIVAL);
            podium = podium.merge(Podium::of_quad(&leaders));
        }
        podium
    }

    /// The part of each score that depends on the center alone.
    #[inline(always)]
    fn starts(stage: Shared<u32>) -> Scores<TILES> {
        let mut scores = [[[0.0; 2]; ROWS]; TILES];
        for (tile, scores) in scores.iter_mut().enumerate() {
            let mut starts = [[0.0; 2]; 2];
            let vector = Self::STAGES.starts(tile as u32, tensor::place());
            stage
                .cast()
                .read_vector(vector * 4, starts.as_flattened_mut());
            *scores = [starts[0], starts[1], starts[0], starts[1]];
        }
        scores
    }

    /// Adds one stage's products. Each 16-byte load from shared memory feeds four of them.
    #[inline(always)]
    fn multiply(points: &Chunk<STEPS>, stage: Shared<u32>, scores: &mut Scores<TILES>) {
        for (step, points) in points.iter().enumerate() {
            for (batch, scores) in scores.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let mut centers = [[0; 2]; 4];
                for (pair, centers) in centers.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                    let vector =
                        Self::STAGES.quarters(step as u32, (2 * batch + pair) as u32, warp::lane());
                    stage.read_vector(vector * 4, centers.as_flattened_mut());
                }
                tensor::multiply_add::<SM, ROWS, 4>(points, &centers, scores);
            }
        }
    }
}
