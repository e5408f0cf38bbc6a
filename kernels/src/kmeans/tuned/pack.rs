//! Rounds centers to `f16` for the [screen](super::screen), and bounds what the rounding costs.
//!
//! The nearest center to `x` is the one with the least score `|c|^2 / 2 - x.c`. Let `dx` and `dc` be
//! what rounding takes off `x` and `c`. The score is then off by about `dx.c + x.dc`, and for any
//! weight `w`, `|dx.c| <= (w |c|^2 + |dx|^2 / w) / 2`. So the error is at most a `Slack` that
//! depends on `x` alone, plus the same function of `c`.

use warpladder_device::math::Float;
use warpladder_device::op::Sum;
use warpladder_device::tensor::{self, Quarter};
use warpladder_device::warp::{self, LANES};
use warpladder_device::{GlobalMut, Kernel, grid, warpgroup};

use super::rounded::{Tiles, head};
use super::twins::Twins;
use crate::kmeans::Rows;
use crate::kmeans::data::cell;

/// Coordinates in which the data is centered and fits `f16`. Neither changes what is nearest.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Frame<T> {
    /// The mean of the points, or several origins of which each tile of points has one.
    pub origins: Rows<T>,
    /// A power of two that leaves no point or center beyond [`Self::REACH`] from the mean, in any column.
    pub scale: T,
}

impl<T: Float> Frame<T> {
    /// Half the largest power of two in `f16`.
    pub const REACH: f64 = 16384.0;

    /// Brings four values into the frame, given the origin in their columns.
    #[inline(always)]
    pub(super) fn convert(self, values: [T; 4], origin: [T; 4]) -> [f32; 4] {
        let one = |i: usize| ((values[i] - origin[i]) * self.scale).to_f32();
        [one(0), one(1), one(2), one(3)]
    }
}

/// One point's or center's share of a score's error, gathered as it is rounded.
#[derive(Clone, Copy, Default)]
pub(super) struct Slack {
    pub(super) squares: f32,
    squared_errors: f32,
}

impl Slack {
    /// The bound is tightest where the weight is the typical relative error of `f16`.
    const WEIGHT: f32 = 1.0 / 4096.0;

    /// Rounds four more values.
    #[inline(always)]
    pub(super) fn round(&mut self, values: [f32; 4]) -> Quarter {
        let rounded = tensor::narrow::<75>(values);
        for (&value, &kept) in values.iter().zip(&tensor::widen(rounded)) {
            self.squares = value.fma(value, self.squares);
            self.squared_errors = (value - kept).fma(value - kept, self.squared_errors);
        }
        rounded
    }

    /// The bound for the values so far, of a row of `width`. The bounds of a row's parts add up.
    #[inline(always)]
    pub(super) fn bound(self, width: u32) -> f32 {
        // What `f32` adds, in units of 2^-24 of the squares. For each column: 2.25 in the tensor
        // core, which truncates, 0.5 in the norm and 1 in the direct distance. In all: 16 for the
        // tag in a score's low bits, 18 for the heads, and less than 64 for the frame and the padding.
        let rounding = (4.0 * width as f32 + 128.0) / 16_777_216.0;
        let of_squares = Self::WEIGHT / 2.0 + rounding;
        let of_errors = (1.01 + rounding) / (2.0 * Self::WEIGHT);
        // The constant covers whatever was too small for `f32`.
        of_squares.fma(self.squares, of_errors.fma(self.squared_errors, MIN_SLACK))
    }
}

/// How the packed centers are cut up. A stage is what shared memory holds at a time: one chunk of
/// the columns of one group of centers, in the order in which the lanes read them.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stages {
    /// A chunk's columns, in products.
    pub steps: u32,
    /// A group's centers, in products: 4, 8 or 16.
    pub tiles: u32,
}

impl Stages {
    /// The centers in a group.
    #[inline(always)]
    pub const fn group(self) -> u32 {
        self.tiles * tensor::COLUMNS
    }

    /// The columns in a chunk.
    #[inline(always)]
    pub const fn chunk(self) -> u32 {
        self.steps * tensor::DEPTH
    }

    /// The 16-byte vectors in a stage.
    #[inline(always)]
    pub const fn vectors(self) -> u32 {
        self.starts(self.tiles, 0)
    }

    /// The vector with one lane's quarters of two neighboring tiles.
    #[inline(always)]
    pub(super) const fn quarters(self, step: u32, pair: u32, lane: u32) -> u32 {
        (step * self.tiles / 2 + pair) * LANES + lane
    }

    /// The vector with the sums that a lane starts a tile from.
    #[inline(always)]
    pub(super) const fn starts(self, tile: u32, place: u32) -> u32 {
        self.quarters(self.steps, 0, 0) + tile * 4 + place
    }
}

/// The centers as [`Warpgroups`](super::warpgroups::Warpgroups) takes them, a product's to a tile.
pub type Groups = Tiles<{ warpgroup::COLUMNS }>;

/// A copy of the centers in which neighboring lanes read neighboring centers: the first four
/// columns of each, then the next four of each. Zeros fill up the last chunk.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Transposed<T> {
    /// All the values.
    pub values: GlobalMut<T>,
    /// The number of centers. Copies of the last fill up its group, and lose every tie to it.
    pub len: u32,
}

impl<T: Float> Transposed<T> {
    #[inline(always)]
    fn place(self, center: u32, column: u32) -> u64 {
        u64::from(column) * u64::from(self.len) + u64::from(center * 4)
    }

    /// Four values from `column` on, which is a multiple of 4.
    #[inline(always)]
    pub(super) fn read_four(self, center: u32, column: u32) -> [T; 4] {
        let mut four = [T::ZERO; 4];
        self.values
            .read_vector(self.place(center, column), &mut four);
        four
    }
}

/// Packs one center for one origin per warp, negated, so that the products subtract `x.c`. The sums start from
/// `|c|^2 / 2` less the center's slack.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pack<T> {
    /// The centers.
    pub centers: Rows<T>,
    /// The coordinates to pack them in.
    pub frame: Frame<T>,
    /// The layout, and how far the rows are padded.
    pub stages: Stages,
    /// Whether the layout is [`Groups`] instead.
    pub is_for_warpgroups: bool,
    /// The centers to leave out.
    pub twins: Twins,
    /// The vectors that the centers take, for one origin.
    pub stride: u64,
    /// For each origin and group, one stage for each chunk.
    pub packed: GlobalMut<[u32; 4]>,
    /// For each origin, each center's slack, with the last group filled up.
    pub slacks: GlobalMut<f32>,
    /// Receives the centers as they are.
    pub transposed: Transposed<T>,
}

impl<T: Float> Kernel for Pack<T> {
    const THREADS: u32 = 128;

    #[inline(always)]
    fn run(self) {
        let Self {
            centers,
            frame,
            stages,
            transposed,
            ..
        } = self;
        let index = grid::thread_index() / u64::from(LANES);
        let (origin, center) = cell(index, transposed.len);
        let packed = self.packed.skip(origin * self.stride);
        let (tile, quad) = (
            center % stages.group() / tensor::COLUMNS,
            center % tensor::COLUMNS,
        );
        let chunks = centers.width.div_ceil(stages.chunk());
        let stage = |chunk: u32| {
            let index = u64::from(center / stages.group()) * u64::from(chunks) + u64::from(chunk);
            packed.skip(index * u64::from(stages.vectors()))
        };

        let steps = centers.width.div_ceil(tensor::DEPTH);
        let groups = Groups {
            vectors: packed,
            steps,
        };

        let (mut slack, mut column) = (Slack::default(), warp::lane() * 4);
        while column < chunks * stages.chunk() {
            let values = centers.read_four(center.min(centers.len - 1), column);
            if origin == 0 {
                (transposed.values).write_vector(transposed.place(center, column), &values);
            }
            let [a, b, c, d] =
                frame.convert(values, frame.origins.read_four(origin as u32, column));
            let (quarter, step) = (slack.round([-a, -b, -c, -d]), column / tensor::DEPTH);
            if !self.is_for_warpgroups {
                let lane = quad * 4 + tensor::place();
                let vector = stages.quarters(step % stages.steps, tile / 2, lane);
                let quarters = stage(step / stages.steps).cast::<Quarter>();
                quarters.write((vector * 2 + tile % 2).into(), quarter);
            } else if step < steps {
                groups.write(center, step, quarter);
            }
            column += LANES * 4;
        }

        let total = |value| warp::shuffle_from(warp::reduce::<Sum<f32>>(value), 0);
        let (squares, slack) = (total(slack.squares), total(slack.bound(centers.width)));
        // Twins can never lead, nor can the centers that only fill up the last group.
        let start = if !self.twins.has_earlier(centers, center) && center < centers.len {
            squares / 2.0 - slack
        } else {
            f32::MAX / 2.0
        };
        if warp::lane() == 0 {
            self.slacks.write(index, slack);
            if self.is_for_warpgroups {
                groups.write_head(center, head(start).map(|pair| pair.rotate_left(16)));
            }
        }
        let mut chunk = warp::lane();
        while chunk < chunks && !self.is_for_warpgroups {
            // Once for each of a lane's two rows.
            let (starts, first) = (
                stage(chunk).cast::<f32>(),
                stages.starts(tile, quad / 2) * 4 + quad % 2,
            );
            starts.write(first.into(), start);
            starts.write((first + 2).into(), start);
            chunk += LANES;
        }
    }
}

/// Every slack is at least this. It covers what was too small for `f32` in the screen, and the
/// [`Frame`] is scaled so that it also covers what underflows in a direct distance.
pub const MIN_SLACK: f32 = 1e-24;
