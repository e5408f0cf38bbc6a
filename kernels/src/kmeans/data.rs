//! What the kernels of k-means work on.

use warpladder_device::math::Float;
use warpladder_device::{Global, GlobalMut, Item, warp};

/// Points or centers: a matrix with one row for each, stored row after row.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Rows<T> {
    /// All the values.
    pub values: Global<T>,
    /// The number of rows.
    pub len: u32,
    /// The values in a row.
    pub width: u32,
}

impl<T: Float> Rows<T> {
    /// The values of one row, and those after it.
    #[inline(always)]
    fn starting_at(self, row: u32) -> Global<T> {
        self.values.skip(u64::from(row) * u64::from(self.width))
    }

    /// One value, which must be in bounds.
    #[inline(always)]
    pub fn read(self, row: u32, column: u32) -> T {
        self.starting_at(row).read(column.into())
    }

    /// Whether every row is made of whole, aligned vectors of four.
    #[inline(always)]
    pub fn has_vectors(self) -> bool {
        self.width.is_multiple_of(4) && self.values.is_aligned_for(4)
    }

    /// Four values from `column` on, which is a multiple of 4. Past the row's end they are zero.
    #[inline(always)]
    pub fn read_four(self, row: u32, column: u32) -> [T; 4] {
        if self.has_vectors() {
            self.read_four_by::<4>(row, column, 0)
        } else {
            self.read_four_by::<1>(row, column, 0)
        }
    }

    /// [`read_four`](Self::read_four) from `column + further` on, `N` values to a load. Calls that
    /// differ only in a constant `further` share their address arithmetic.
    #[inline(always)]
    pub fn read_four_by<const N: usize>(self, row: u32, column: u32, further: u32) -> [T; 4] {
        let values = self.starting_at(row).skip(column.into());
        let mut four = [T::ZERO; 4];
        for (i, values_of_load) in four.as_chunks_mut::<N>().0.iter_mut().enumerate() {
            let offset = further + (i * N) as u32;
            if offset < self.width.saturating_sub(column) {
                values.read_vector(offset.into(), values_of_load);
            }
        }
        four
    }

    /// The squared distance from one row to one of `centers`.
    #[inline(always)]
    pub fn squared_distance(self, row: u32, centers: Self, center: u32) -> T {
        self.squared_distances(row, centers, [center])[0]
    }

    /// The squared distances from one row to `N` of `centers`, which share its loads.
    #[inline(always)]
    pub fn squared_distances<const N: usize>(
        self,
        row: u32,
        centers: Self,
        which: [u32; N],
    ) -> [T; N] {
        let mut sums = [T::ZERO; N];
        for four in 0..self.width.div_ceil(4) {
            let point = self.read_four(row, four * 4);
            for (sum, &center) in sums.iter_mut().zip(&which) {
                *sum = add_squares(*sum, &point, &centers.read_four(center, four * 4));
            }
        }
        sums
    }
}

/// Carries a squared distance on over some more columns, by direct differences.
///
/// This order of operations defines which center is nearest. It does not cancel far from the
/// origin, as `|x|^2 + |c|^2 - 2 x.c` does.
#[inline(always)]
pub(super) fn add_squares<T: Float>(mut sum: T, point: &[T], center: &[T]) -> T {
    for (&x, &c) in point.iter().zip(center) {
        sum = (x - c).fma(x - c, sum);
    }
    sum
}

/// The nearest center that a thread has found for one point.
#[derive(Clone, Copy)]
pub(super) struct Nearest<T> {
    pub(super) distance: T,
    pub(super) label: u32,
}

impl<T: Float> Nearest<T> {
    /// Its label is left only to a point that is at no finite distance from any center.
    pub(super) const NONE: Self = Self {
        distance: T::INFINITY,
        label: u32::MAX,
    };

    /// Takes in a center whose label is higher than all before it.
    #[inline(always)]
    pub(super) fn challenge(&mut self, distance: T, label: u32) {
        if distance < self.distance {
            *self = Self { distance, label };
        }
    }

    /// The nearer of the two. A tie goes to the lower label.
    #[inline(always)]
    pub(super) fn merge(self, other: Self) -> Self {
        let wins_tie = (other.distance == self.distance) & (other.label < self.label);
        if (other.distance < self.distance) | wins_tie {
            other
        } else {
            self
        }
    }

    /// That of another lane. All 32 lanes must call it.
    #[inline(always)]
    pub(super) fn of_lane(self, lane: u32) -> Self {
        Self {
            distance: warp::shuffle_from(self.distance, lane),
            label: warp::shuffle_from(self.label, lane),
        }
    }

    /// The nearest in each team of `lanes` neighbors. All 32 lanes must call it.
    #[inline(always)]
    pub(super) fn across(mut self, lanes: u32) -> Self {
        for step in 0..lanes.ilog2() {
            self = self.merge(Self {
                distance: warp::shuffle_xor(self.distance, 1 << step),
                label: warp::shuffle_xor(self.label, 1 << step),
            });
        }
        self
    }
}

/// Each point's cluster, and a count of the points that changed cluster.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Labels {
    /// One label for each point.
    pub labels: GlobalMut<u32>,
    /// One counter.
    pub changed: GlobalMut<u32>,
}

impl Labels {
    /// Gives this lane's point, if it has one, a label. All 32 lanes must call it.
    #[inline(always)]
    pub fn assign(self, point: Option<u32>, label: u32) {
        let mut differs = false;
        if let Some(point) = point {
            differs = self.labels.read(point.into()) != label;
            // A store that did not wait for the load would hold up the multiprocessor's other loads.
            if differs {
                self.labels.write(point.into(), label);
            }
        }
        let changed = warp::ballot(differs).count_ones();
        if warp::lane() == 0 && changed > 0 {
            self.changed.atomic_add(0, changed);
        }
    }
}

/// Items that threads add in no particular order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct List<T> {
    /// Room for the items.
    pub items: GlobalMut<T>,
    /// One counter, which starts at zero.
    pub len: GlobalMut<u32>,
}

impl<T: Item> List<T> {
    #[inline(always)]
    pub(super) fn push(self, item: T) {
        self.items.write(self.len.fetch_add(0, 1).into(), item);
    }

    /// Adds this lane's item, if it has one, with one atomic for all. All 32 lanes must call it.
    #[inline(always)]
    pub(super) fn push_by_warp(self, item: Option<T>) {
        let (lanes, mut first) = (warp::ballot(item.is_some()), 0);
        if warp::lane() == 0 && lanes != 0 {
            first = self.len.fetch_add(0, lanes.count_ones());
        }
        let place = warp::shuffle_from(first, 0) + (lanes & warp::lanes_below()).count_ones();
        if let Some(item) = item {
            self.items.write(place.into(), item);
        }
    }
}

/// Where things are in the totals of one step, an array of `f64`.
///
/// Each cluster has the sums of `point - center` over its points, and then their number, all by weight. The
/// inertia and the number of changed labels come last. The totals of two sets of points add up to
/// those of their union, so they are all that devices exchange.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Totals {
    /// The number of clusters.
    pub clusters: u32,
    /// The values in a point.
    pub width: u32,
}

impl Totals {
    /// The layout for these centers.
    #[inline(always)]
    pub fn of<T>(centers: Rows<T>) -> Self {
        Self {
            clusters: centers.len,
            width: centers.width,
        }
    }

    /// The place of a cluster's sum in one column.
    #[inline(always)]
    pub fn sum(self, cluster: u32, column: u32) -> u64 {
        u64::from(cluster) * u64::from(self.width + 1) + u64::from(column)
    }

    /// The place of a cluster's number of points.
    #[inline(always)]
    pub fn count(self, cluster: u32) -> u64 {
        self.sum(cluster, self.width)
    }

    /// The place of the inertia.
    #[inline(always)]
    pub fn inertia(self) -> u64 {
        self.sum(self.clusters, 0)
    }

    /// The place of the number of changed labels.
    #[inline(always)]
    pub fn changed(self) -> u64 {
        self.inertia() + 1
    }

    /// The number of totals.
    #[inline(always)]
    pub fn size(self) -> u64 {
        self.inertia() + 2
    }
}

/// The row and column of a matrix's cell number `index`.
#[inline(always)]
pub(super) fn cell(index: u64, width: u32) -> (u64, u32) {
    (index / u64::from(width), (index % u64::from(width)) as u32)
}
