//! From labels to new centers, without float atomics, whose order would change from run to run.
//!
//! The points have been sorted by label. That order is cut into runs of equal length, so a huge
//! cluster costs no more than many small ones. A piece is what one run and one cluster have in
//! common. Along the order either number only grows, so their sum numbers the pieces:
//!
//! ```text
//! label   0 0 0 0 0 1 1 3 3 3 3 3
//! run     0 0 0 0 1 1 1 1 2 2 2 2
//! piece   0 0 0 0 1 2 2 4 5 5 5 5
//! ```
//!
//! To begin a piece takes a few loads in a row. So the runs are cut as if a [`GAP`] followed each
//! cluster, and none gets hundreds of tiny ones.

use warpladder_device::control::Control;
use warpladder_device::math::Float;
use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Global, GlobalMut, Kernel, block, grid, shared, thread};

use super::data::cell;
use super::{Points, Rows, Totals};
use crate::search::partition_point;

/// The places that a run counts between two clusters.
pub const GAP: u32 = 32;

/// Finds where each cluster starts, by bisection.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindStarts {
    /// The labels, in order.
    pub sorted: Global<u32>,
    /// One place for each cluster, and then the end.
    pub starts: GlobalMut<u32>,
}

impl Kernel for FindStarts {
    const THREADS: u32 = 128;

    #[inline(always)]
    fn run(self) {
        let cluster = grid::thread_index();
        self.starts.set(
            cluster,
            partition_point(self.sorted.len(), |place| {
                u64::from(self.sorted.read(place)) < cluster
            }) as u32,
        );
    }
}

/// Sums `point - center` over each piece, with one thread for each run and column. Where the points
/// are `WEIGHTED`, one more column sums the weights.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SumPieces<T, const WEIGHTED: bool> {
    /// The points.
    pub points: Points<T>,
    /// Their weights, or none if all are 1.
    pub weights: Global<T>,
    /// The centers that labeled them.
    pub centers: Rows<T>,
    /// The labels, in order.
    pub sorted: Global<u32>,
    /// The point at each place of that order.
    pub order: Global<u32>,
    /// Where each cluster starts.
    pub starts: Global<u32>,
    /// One row of sums for each piece.
    pub pieces: GlobalMut<f64>,
    /// Each thread's part of the inertia.
    pub squares: GlobalMut<f64>,
    /// The places in a run.
    pub run: u32,
}

impl<T: Float, const WEIGHTED: bool> Kernel for SumPieces<T, WEIGHTED> {
    const THREADS: u32 = 256;
    const RESIDENT_BLOCKS: u32 = if WEIGHTED { 2 } else { 3 };

    #[inline(always)]
    fn run(self) {
        // In ms on an H100, for 4M `f32` points, d = 32 and k = 256, 8: 0.346, 16: 0.209, 32: 0.203.
        // For 50k points, d = 384 and k = 4096: 0.075, 0.064, 0.090. A fourth block gains nothing.
        const IN_FLIGHT: usize = 16;
        if grid::thread_index() >= self.squares.len() {
            return;
        }
        let width = self.points.width + u32::from(WEIGHTED);
        let (run, column) = cell(grid::thread_index(), width);
        let sums_weights = WEIGHTED && column == self.points.width;
        let (start_of_run, end_of_run) = (run as u32 * self.run, (run as u32 + 1) * self.run);
        let end_of = |cluster: u32| self.starts.read(u64::from(cluster) + 1);
        let is_before =
            |cluster: u64| end_of(cluster as u32) + GAP * cluster as u32 <= start_of_run;
        let first = partition_point(self.centers.len.into(), is_before) as u32;
        let mut place =
            (self.starts.read(first.into())).max(start_of_run.saturating_sub(GAP * first));

        let own = self.points.shifted(column);
        let mut squares = 0.0;
        while let Some(cluster) = self.sorted.get(place.into()) {
            let end = end_of(cluster).min(end_of_run.saturating_sub(GAP * cluster));
            if end <= place {
                break;
            }
            let center = if sums_weights {
                T::ZERO
            } else {
                self.centers.read(cluster, column)
            };

            let mut sum = 0.0;
            while place < end {
                // Past the end the loads repeat the last point, so that none waits for a branch.
                let points: [u32; IN_FLIGHT] = core::array::from_fn(|i| {
                    self.order.read((place + i as u32).min(end - 1).into())
                });
                let [mut values, mut weights] = [[T::from(1.0); IN_FLIGHT]; 2];
                if WEIGHTED && !self.weights.is_empty() {
                    weights = points.map(|point| self.weights.read(point.into()));
                }
                if !sums_weights {
                    values = own.read_each(|i| own.index(points[i], 0));
                }
                for (i, &value) in values.iter().enumerate() {
                    let value = if place + (i as u32) < end {
                        value
                    } else {
                        center
                    };
                    let offset = value.into() - center.into();
                    let weighted = if WEIGHTED {
                        offset * weights[i].into()
                    } else {
                        offset
                    };
                    sum += weighted;
                    squares = weighted.fma(offset, squares);
                }
                place = end.min(place + IN_FLIGHT as u32);
            }
            self.pieces.write(
                (run + u64::from(cluster)) * u64::from(width) + u64::from(column),
                sum,
            );
        }
        self.squares.write(
            grid::thread_index(),
            if sums_weights { 0.0 } else { squares },
        );
    }
}

/// Adds up each cluster's pieces, with a team of lanes for each cluster and column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FoldPieces {
    /// What [`SumPieces`] wrote.
    pub pieces: Global<f64>,
    /// Where each cluster starts.
    pub starts: Global<u32>,
    /// The count of changed labels.
    pub changed: Global<u32>,
    /// Receives all but the inertia.
    pub totals: GlobalMut<f64>,
    /// Their layout.
    pub layout: Totals,
    /// The places in a run.
    pub run: u32,
    /// The lanes in a team: a power of two, up to 32.
    pub team: u32,
    /// The sums of a piece: one more than a point has values, if the last is of weights.
    pub columns: u32,
}

impl Kernel for FoldPieces {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let Self {
            starts,
            totals,
            layout,
            run,
            team,
            columns,
            ..
        } = self;
        let (cluster, column) = cell(grid::thread_index() >> team.trailing_zeros(), columns);
        let start = starts.get(cluster).unwrap_or(0);
        let end = starts.get(cluster + 1).unwrap_or(start);
        let [start, end] =
            [start, end].map(|place| place + GAP * cluster.min(layout.clusters.into()) as u32);
        let runs = if start < end {
            (end - 1) / run + 1 - start / run
        } else {
            0
        };
        let first = (u64::from(start / run) + cluster) * u64::from(columns) + u64::from(column);
        let sum = sum_column(self.pieces.skip(first), runs, columns.into(), team);

        if warp::lane().is_multiple_of(team) && cluster < layout.clusters.into() {
            totals.write(layout.sum(cluster as u32, column), sum);
            if column == 0 && columns == layout.width {
                totals.write(layout.count(cluster as u32), (end - start).into());
            }
        }
        if grid::thread_index() == 0 {
            totals.write(layout.changed(), self.changed.read(0).into());
        }
    }
}

/// Adds up the rows of a matrix, with one warp for each column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FoldRows {
    /// The matrix.
    pub rows: Global<f64>,
    /// One sum for each column.
    pub sums: GlobalMut<f64>,
}

impl Kernel for FoldRows {
    const THREADS: u32 = 128;

    #[inline(always)]
    fn run(self) {
        let (column, width) = (grid::thread_index() / u64::from(LANES), self.sums.len());
        if column < width {
            let sum = sum_column(
                self.rows.skip(column),
                (self.rows.len() / width) as u32,
                width,
                LANES,
            );
            if warp::lane() == 0 {
                self.sums.write(column, sum);
            }
        }
    }
}

/// Sums `count` values that lie `stride` apart, in each `team` of lanes. All 32 lanes must call it.
#[inline(always)]
fn sum_column(values: Global<f64>, count: u32, stride: u64, team: u32) -> f64 {
    const IN_FLIGHT: usize = 8;
    let (mut sum, mut row) = (0.0, warp::lane() & (team - 1));
    while row < count {
        let mut loaded = [0.0; IN_FLIGHT];
        for value in &mut loaded {
            if row < count {
                *value = values.read(u64::from(row) * stride);
            }
            row += team;
        }
        sum += loaded.iter().sum::<f64>();
    }
    for step in 0..team.trailing_zeros() {
        sum += warp::shuffle_xor(sum, 1 << step);
    }
    sum
}

/// Moves each center to the mean of its points. A center that has none stays.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MoveCenters<T> {
    /// The centers that labeled the points.
    pub centers: Rows<T>,
    /// The [`Totals`] of all the points.
    pub totals: Global<f64>,
    /// The new centers.
    pub moved: GlobalMut<T>,
    /// Scratch for each block's squared shift and empty clusters.
    pub partials: GlobalMut<[f64; 2]>,
    /// Receives the inertia, the changed labels, the squared shift and the empty clusters.
    pub summary: GlobalMut<[f64; 4]>,
    /// Tells the last block that it is the last. The grid has no more blocks than a block threads.
    pub control: Control,
}

impl<T: Float> Kernel for MoveCenters<T> {
    const THREADS: u32 = 256;

    #[inline(always)]
    fn run(self) {
        let slots = shared![f64; 2 * Self::THREADS / LANES];
        let fold = |[shift, empty]: [f64; 2]| {
            let warps = Self::THREADS / LANES;
            let shift = block::reduce::<Sum<f64>>(shift, warps, slots);
            [
                shift,
                block::reduce::<Sum<f64>>(empty, warps, slots.skip(warps)),
            ]
        };
        let (totals, layout) = (self.totals, Totals::of(self.centers));

        let (mut shift, mut empty, mut index) = (0.0, 0.0, grid::thread_index());
        while index < self.moved.len() {
            let (cluster, column) = cell(index, layout.width);
            let count = totals.read(layout.count(cluster as u32));
            let step = if count > 0.0 {
                totals.read(layout.sum(cluster as u32, column)) / count
            } else {
                0.0
            };
            let old: f64 = self.centers.values.read(index).into();
            let new = T::nearest(old + step);
            self.moved.write(index, new);
            shift = (new.into() - old).fma(new.into() - old, shift);
            empty += if count == 0.0 && column == 0 {
                1.0
            } else {
                0.0
            };
            index += grid::threads();
        }

        let mut folded = fold([shift, empty]);
        if grid::blocks() > 1 {
            if thread::index() == 0 {
                self.partials.write(block::index().into(), folded);
            }
            if !self.control.arrive_last() {
                return;
            }
            folded = fold(
                self.partials
                    .get(thread::index().into())
                    .unwrap_or([0.0; 2]),
            );
        }
        if thread::index() == 0 {
            let (inertia, changed) = (totals.read(layout.inertia()), totals.read(layout.changed()));
            self.summary
                .write(0, [inertia, changed, folded[0], folded[1]]);
        }
    }
}
