//! Tensor cores for many columns. Over `shared`, the n k d operations run in `f16`, as a matrix
//! product that is never stored: each lane keeps only its two least scores.
//!
//! The scores are rough, but [their error is bounded](super::pack). A point whose best center leads
//! by more than the bound has its exact label. The few others are listed, for
//! [`duels`](super::duels) or `shared` to settle.

use warpladder_device::math::Float;
use warpladder_device::tensor::{self, Quarter};
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, Kernel, Shared, block, shared, thread};

use super::duels::List;
use super::leaders::{Leaders, Podium, merge_rows};
use super::pack::{Frame, Slack, Stages};
use super::pipeline::Pipeline;
use crate::kmeans::{Labels, Rows};

/// The threads of a block, and its points.
pub const THREADS: u32 = 128;
/// The rows of a quad: two products' worth, so that a warp has 32 points.
const ROWS: usize = 4;

/// For up to 32 columns.
pub type Narrow<T, const SM: u32> = Screen<T, 2, 4, false, SM>;
/// For up to 128 columns.
pub type Wide<T, const SM: u32> = Screen<T, 8, 4, false, SM>;
/// For any number of columns.
pub type Long<T, const SM: u32> = Screen<T, 2, 16, true, SM>;

/// What a screen reads and writes, whatever its shape.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Screening<T> {
    /// The points.
    pub points: Rows<T>,
    /// The coordinates that the centers were packed in.
    pub frame: Frame<T>,
    /// The packed centers.
    pub packed: Global<u32>,
    /// Each center's slack.
    pub slacks: Global<f32>,
    /// The labels to update, where they are sure.
    pub labels: Labels,
    /// Receives the points that have two centers in doubt, with those.
    pub duels: List<[u32; 3]>,
    /// Receives the points that may have more.
    pub open: List<u32>,
}

/// Screens one point per thread, in [`Stages`] of `STEPS` by `TILES`, on architecture `SM`.
///
/// Points that fit one chunk stay in registers. `LONG` ones are read again for every group.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Screen<T, const STEPS: usize, const TILES: usize, const LONG: bool, const SM: u32>(
    pub Screening<T>,
);

impl<T: Float, const STEPS: usize, const TILES: usize, const LONG: bool, const SM: u32> Kernel
    for Screen<T, STEPS, TILES, LONG, SM>
{
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = match STEPS {
        _ if LONG => 2,
        ..=2 => 5,
        _ if size_of::<T>() == 4 => 3,
        _ => 2,
    };

    #[inline(always)]
    fn run(self) {
        let buffers = shared![u32; 2 * 4 * Self::STAGES.vectors()];
        let groups = self.0.slacks.len() as u32 / Self::STAGES.group();
        let chunks = if LONG {
            self.0.points.width.div_ceil(Self::STAGES.chunk())
        } else {
            1
        };

        let mut slacks = [0.0; ROWS];
        let mut points = if LONG {
            [[[0; 2]; ROWS]; STEPS]
        } else {
            self.load_points(0, &mut slacks)
        };
        let mut stages = Pipeline::<STEPS, TILES>::start(self.0.packed, buffers);
        let mut leaders = [Leaders::NONE; ROWS];

        for group in 0..groups {
            let mut scores = [[[0.0; 2]; ROWS]; TILES];
            for chunk in 0..chunks {
                if LONG {
                    slacks = if chunk == 0 { [0.0; ROWS] } else { slacks };
                    points = self.load_points(chunk, &mut slacks);
                }
                let stage = stages.advance();
                if chunk == 0 {
                    Self::start_scores(stage, &mut scores);
                }
                Self::multiply(&points, stage, &mut scores);
            }
            for (row, leaders) in leaders.iter_mut().enumerate() {
                leaders.challenge(group, |tile| scores[tile][row]);
            }
        }
        self.decide(&leaders, &slacks);
    }
}

/// A screen of any shape.
pub trait ScreenKernel<T>: Kernel {
    /// How the centers must be packed.
    const STAGES: Stages;

    /// Wraps the parameters.
    fn new(screening: Screening<T>) -> Self;
}

impl<T: Float, const STEPS: usize, const TILES: usize, const LONG: bool, const SM: u32>
    ScreenKernel<T> for Screen<T, STEPS, TILES, LONG, SM>
{
    const STAGES: Stages = Stages {
        steps: STEPS as u32,
        tiles: TILES as u32,
    };

    fn new(screening: Screening<T>) -> Self {
        Self(screening)
    }
}

impl<T: Float, const STEPS: usize, const TILES: usize, const LONG: bool, const SM: u32>
    Screen<T, STEPS, TILES, LONG, SM>
{
    /// The point in one of this quad's rows.
    #[inline(always)]
    fn point(row: u32) -> u32 {
        // `LONG` has no registers to keep the rows' addresses in.
        let t = if LONG {
            thread::index_afresh()
        } else {
            thread::index()
        };
        block::index() * THREADS + t / LANES * LANES + row * 8 + tensor::quad()
    }

    /// Reads and rounds this lane's quarters of one chunk, and adds to each row's slack.
    #[inline(always)]
    fn load_points(self, chunk: u32, slacks: &mut [f32; ROWS]) -> [[Quarter; ROWS]; STEPS] {
        if self.0.points.has_vectors() {
            self.load_by::<4>(chunk, slacks)
        } else {
            self.load_by::<1>(chunk, slacks)
        }
    }

    #[inline(always)]
    fn load_by<const N: usize>(
        self,
        chunk: u32,
        slacks: &mut [f32; ROWS],
    ) -> [[Quarter; ROWS]; STEPS] {
        let Screening { points, frame, .. } = self.0;
        let column = chunk * Self::STAGES.chunk() + tensor::place() * 4;
        let mut quarters = [[[0; 2]; ROWS]; STEPS];
        let mut of_chunk = [Slack::default(); ROWS];
        for (step, quarters) in quarters.iter_mut().enumerate() {
            let further = step as u32 * tensor::DEPTH;
            let mut fours = [[T::ZERO; 4]; ROWS];
            for (row, four) in fours.iter_mut().enumerate() {
                *four = points.read_four_by::<N>(
                    Self::point(row as u32).min(points.len - 1),
                    column,
                    further,
                );
            }
            let origin = frame.origin_at(u64::from(column) + u64::from(further));
            for row in 0..ROWS {
                quarters[row] = of_chunk[row].round::<SM>(frame.convert(fours[row], origin));
            }
        }
        for row in 0..ROWS {
            slacks[row] += of_chunk[row].bound(points.width);
        }
        quarters
    }

    #[inline(always)]
    fn start_scores(stage: Shared<u32>, scores: &mut [[[f32; 2]; ROWS]; TILES]) {
        for (tile, scores) in scores.iter_mut().enumerate() {
            let mut starts = [[0.0; 2]; 2];
            let vector = Self::STAGES.starts(tile as u32, tensor::place());
            stage
                .cast()
                .read_vector(vector * 4, starts.as_flattened_mut());
            *scores = [starts[0], starts[1], starts[0], starts[1]];
        }
    }

    /// Adds one stage's products. Each 16-byte load from shared memory feeds four of them.
    #[inline(always)]
    fn multiply(
        points: &[[Quarter; ROWS]; STEPS],
        stage: Shared<u32>,
        scores: &mut [[[f32; 2]; ROWS]; TILES],
    ) {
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

    /// Each lane takes one of its quad's rows, and labels or lists it.
    #[inline(always)]
    fn decide(self, leaders: &[Leaders<TILES>; ROWS], slacks: &[f32; ROWS]) {
        let Screening {
            points,
            labels,
            duels,
            open,
            ..
        } = self.0;
        let podiums = core::array::from_fn(|row| leaders[row].podium());
        let Podium {
            scores,
            labels: [label, rival],
            rest,
        } = merge_rows(podiums, Podium::shuffle_xor, Podium::merge);

        let slack = merge_rows(*slacks, warp::shuffle_xor, |a, b| a + b);

        // A true score is at least the screen's less the point's slack, and at most the screen's
        // plus the point's slack and twice the center's.
        let doubt = 2.0 * (slack + self.0.slacks.read(label.into()));
        let is_beaten = |score: f32| score - scores[0] > doubt;

        let (point, mut sure) = (Self::point(tensor::place()), None);
        if point < points.len {
            match (is_beaten(scores[1]), is_beaten(rest)) {
                (true, true) => sure = Some(point),
                (false, true) => duels.push([point, label.min(rival), label.max(rival)]),
                (_, false) => open.push(point),
            }
        }
        labels.assign(sure, label);
    }
}
