//! Rounds the points to `f16`, and lays them out for the tensor cores. A fit does it once.

use warpladder_device::math::Float;
use warpladder_device::tensor::{self, Quarter};
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Kernel, block, thread};

use super::pack::{Frame, Slack};
use crate::kmeans::Points;

/// The points of a tile.
pub const TILE: u32 = 128;

/// Rows of `f16` values, in tiles of `ROWS`. A tile has the head of each row, then the first
/// vector of eight values of each, then the second, and so on. So any few steps of it are one run
/// of memory, in the form that a warpgroup multiplies.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tiles<const ROWS: u32> {
    /// The tiles, one after another.
    pub vectors: GlobalMut<[u32; 4]>,
    /// A row's length, in products. Zeros fill up the last.
    pub steps: u32,
}

impl<const ROWS: u32> Tiles<ROWS> {
    /// The vectors in one step of a tile.
    pub const STEP: u32 = 2 * ROWS;

    /// The vectors that some rows take.
    pub fn room(len: u32, width: u32) -> u64 {
        u64::from(len.next_multiple_of(ROWS)) * u64::from(1 + 2 * width.div_ceil(tensor::DEPTH))
    }

    /// The vectors of one tile.
    #[inline(always)]
    pub(super) fn tile(self, tile: u32) -> GlobalMut<[u32; 4]> {
        let len = u64::from(1 + 2 * self.steps) * u64::from(ROWS);
        GlobalMut::new(self.vectors.address_of(u64::from(tile) * len), len)
    }

    /// The vectors of a tile, from one of its steps on.
    #[inline(always)]
    pub(super) fn starting_at(self, tile: u32, step: u32) -> GlobalMut<[u32; 4]> {
        (self.tile(tile)).skip(u64::from(1 + 2 * step) * u64::from(ROWS))
    }

    /// Where this lane's two words of a row are, in a step. A quad's words make up two vectors.
    #[inline(always)]
    pub(super) fn words(row: u32) -> [u64; 2] {
        let first = u64::from(row * 4 + tensor::place());
        [first, first + u64::from(ROWS * 4)]
    }

    /// Stores this lane's quarter of one step of a row.
    #[inline(always)]
    pub(super) fn write(self, row: u32, step: u32, quarter: Quarter) {
        let (to, words) = (self.starting_at(row / ROWS, step), Self::words(row % ROWS));
        to.cast().write(words[0], quarter[0]);
        to.cast().write(words[1], quarter[1]);
    }

    #[inline(always)]
    pub(super) fn write_head(self, row: u32, head: [u32; 4]) {
        let words = self.tile(row / ROWS).cast();
        words.write_vector((row % ROWS * 4).into(), &head);
    }
}

/// A row's own part of its scores, as eight `bf16` values: three that add up to `value` exactly,
/// each beside a half. A center's pairs are the other way round. So a point's head times a center's,
/// taken twice to fill a product, is the sum of their values.
#[inline(always)]
pub(super) fn head(mut value: f32) -> [u32; 4] {
    let mut words = [0; 4];
    for word in &mut words[..3] {
        let part = value.to_bits() & !0xffff;
        (*word, value) = (part | 0.5f32.to_bits() >> 16, value - f32::from_bits(part));
    }
    words
}

/// Which point each seat of the tiles has, and which origin each tile.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Seating {
    /// For each tile: its origin, where its points start in `order`, and their number.
    pub tiles: Global<[u32; 3]>,
    /// The points, sorted by their origins.
    pub order: Global<u32>,
}

impl Seating {
    /// The points in their own order, around one origin.
    pub const PLAIN: Self = Self {
        tiles: Global::EMPTY,
        order: Global::EMPTY,
    };

    #[inline(always)]
    pub(super) fn origin(self, tile: u32) -> u32 {
        self.tiles.get(tile.into()).map_or(0, |[origin, ..]| origin)
    }
}

/// Points in a [`Frame`], and what their rounding costs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rounded {
    /// The points. Copies of the last fill up its tile.
    pub tiles: Tiles<TILE>,
    /// The slack of each seat, up to the last point's at least.
    pub slacks: GlobalMut<f32>,
    /// Where each point is.
    pub seating: Seating,
}

impl Rounded {
    /// The point in a seat, and whether it is more than a copy that fills up the tile.
    #[inline(always)]
    pub(super) fn point(self, seat: u32) -> (u32, bool) {
        let Some([_, first, count]) = self.seating.tiles.get((seat / TILE).into()) else {
            let len = self.slacks.len() as u32;
            return (seat.min(len - 1), seat < len);
        };
        let place = first + (seat % TILE).min(count - 1);
        (self.seating.order.read(place.into()), seat % TILE < count)
    }
}

/// Rounds one point per quad, and so half a tile per block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Round<T> {
    /// The points.
    pub points: Points<T>,
    /// The coordinates to round them in.
    pub frame: Frame<T>,
    /// Receives them.
    pub rounded: Rounded,
}

impl<T: Float> Kernel for Round<T> {
    const THREADS: u32 = 8 * LANES;
    const RESIDENT_BLOCKS: u32 = if size_of::<T>() == 4 { 3 } else { 2 };

    #[inline(always)]
    fn run(self) {
        const IN_FLIGHT: usize = 4;
        let Self {
            points,
            frame,
            rounded,
        } = self;
        let Rounded {
            tiles,
            slacks,
            seating,
        } = rounded;
        let seat = block::index() * (Self::THREADS / 4) + thread::index() / 4;
        let ((point, _), origin) = (rounded.point(seat), seating.origin(seat / TILE));
        let column = |step: u32| step * tensor::DEPTH + tensor::place() * 4;

        let (mut squares, mut bound) = (0.0, 0.0);
        for lap in 0..tiles.steps.div_ceil(IN_FLIGHT as u32) {
            let steps: [u32; IN_FLIGHT] =
                core::array::from_fn(|i| lap * IN_FLIGHT as u32 + i as u32);
            let fetched = points.fetch(point, steps.map(column));
            let mut slack = Slack::default();
            for (&step, &four) in steps.iter().zip(&fetched) {
                if step < tiles.steps {
                    let origin = frame.origins.read_four(origin, column(step));
                    let quarter = slack.round(frame.convert(points.widen(four), origin));
                    tiles.write(seat, step, quarter);
                }
            }
            squares += slack.squares;
            bound += slack.bound(points.width);
        }

        for flip in [1, 2] {
            squares += warp::shuffle_xor(squares, flip);
            bound += warp::shuffle_xor(bound, flip);
        }
        if tensor::place() == 0 {
            tiles.write_head(seat, head(squares / 2.0));
            slacks.set(seat.into(), bound);
        }
    }
}
