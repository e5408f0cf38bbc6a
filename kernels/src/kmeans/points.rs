//! Points as the user stores them, which the kernels widen as they load them.

use warpladder_device::half::{Bf16, F16};
use warpladder_device::math::Float;
use warpladder_device::{Global, tensor};

use super::Rows;
use super::data::add_squares;

/// The type in which points are stored.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// That of the centers.
    Real,
    /// `f16`, for centers in `f32`.
    F16,
    /// `bf16`, likewise.
    Bf16,
}

/// A matrix with one row for each point. Its format is run-time data, so that a kernel needs no
/// more instances.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Points<T> {
    /// All the values, in `format`.
    pub values: Global<T>,
    /// The number of points.
    pub len: u32,
    /// The values in a point.
    pub width: u32,
    /// How they are stored.
    pub format: Format,
}

/// Four values on their way from memory. To widen them is to wait for them.
#[derive(Clone, Copy)]
pub(super) struct Fetched<T>([T; 4]);

impl<T> From<Rows<T>> for Points<T> {
    #[inline(always)]
    fn from(Rows { values, len, width }: Rows<T>) -> Self {
        Self {
            values,
            len,
            width,
            format: Format::Real,
        }
    }
}

impl<T: Float> Points<T> {
    /// The same matrix, if its format is [`Format::Real`].
    #[inline(always)]
    pub fn rows(self) -> Rows<T> {
        let Self {
            values, len, width, ..
        } = self;
        Rows { values, len, width }
    }

    /// Up to `count` points, from `first` on.
    pub fn range(self, first: u32, count: u32) -> Self {
        let row = u64::from(self.width) * self.value_bytes();
        let len = count.min(self.len - first);
        let start = self.values.address_of(0) + u64::from(first) * row;
        Self {
            values: Global::<u8>::new(start, u64::from(len) * row).cast(),
            len,
            ..self
        }
    }

    #[inline(always)]
    fn is_half(self) -> bool {
        size_of::<T>() == 4 && self.format != Format::Real
    }

    #[inline(always)]
    fn value_bytes(self) -> u64 {
        if self.is_half() {
            2
        } else {
            size_of::<T>() as u64
        }
    }

    #[inline(always)]
    fn halves(self) -> Global<u16> {
        self.values.cast()
    }

    /// The same rows from one column on, so that their addresses share an addition.
    #[inline(always)]
    pub(super) fn shifted(self, column: u32) -> Self {
        let values = match self.is_half() {
            true => self.halves().skip(column.into()).cast(),
            false => self.values.skip(column.into()),
        };
        Self { values, ..self }
    }

    /// The number of a value among all.
    #[inline(always)]
    pub(super) fn index(self, row: u32, column: u32) -> u64 {
        u64::from(row) * u64::from(self.width) + u64::from(column)
    }

    /// `N` values by their numbers, with all the loads in flight at once.
    #[inline(always)]
    pub(super) fn read_each<const N: usize>(self, index: impl Fn(usize) -> u64) -> [T; N] {
        if !self.is_half() {
            return core::array::from_fn(|i| self.values.read(index(i)));
        }
        let bits: [u16; N] = core::array::from_fn(|i| self.halves().read(index(i)));
        match self.format {
            Format::F16 => bits.map(|bits| F16::from_bits(bits).to_f32().into()),
            _ => bits.map(|bits| Bf16::from_bits(bits).to_f32().into()),
        }
    }

    /// Starts reading four values from each of `N` columns on, which are multiples of 4. Past the
    /// row's end they are zero.
    #[inline(always)]
    pub(super) fn fetch<const N: usize>(self, row: u32, columns: [u32; N]) -> [Fetched<T>; N] {
        let rows = self.rows();
        if self.is_half() {
            let halves = self.halves().skip(self.index(row, 0));
            if self.width.is_multiple_of(4) && self.halves().is_aligned_for(4) {
                columns.map(|column| self.fetch_halves::<4>(halves, column))
            } else {
                columns.map(|column| self.fetch_halves::<1>(halves, column))
            }
        } else if rows.has_vectors() {
            columns.map(|column| Fetched(rows.read_four_by::<4>(row, column, 0)))
        } else {
            columns.map(|column| Fetched(rows.read_four_by::<1>(row, column, 0)))
        }
    }

    /// Puts four halves into the first two words, `N` to a load.
    #[inline(always)]
    fn fetch_halves<const N: usize>(self, row: Global<u16>, column: u32) -> Fetched<T> {
        let mut four = [T::ZERO; 4];
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut four);
        for i in 0..4 / N {
            let at = column + i as u32;
            if at < self.width && N == 4 {
                (row.skip(at.into()).cast()).read_vector(0, &mut words[..2]);
            } else if at < self.width {
                words[i / 2] |= u32::from(row.read(at.into())) << (i % 2 * 16);
            }
        }
        Fetched(four)
    }

    /// The values themselves.
    #[inline(always)]
    pub(super) fn widen(self, Fetched(four): Fetched<T>) -> [T; 4] {
        if !self.is_half() {
            return four;
        }
        let words: &[u32] = bytemuck::cast_slice(&four);
        let [a, b] = [words[0], words[1]];
        match self.format {
            Format::F16 => tensor::widen([a, b]),
            _ => [a << 16, a & !0xffff, b << 16, b & !0xffff].map(f32::from_bits),
        }
        .map(T::from)
    }

    /// [`Rows::squared_distances`], with the point's next columns on their way.
    #[inline(always)]
    pub(super) fn squared_distances<const N: usize>(
        self,
        row: u32,
        centers: Rows<T>,
        which: [u32; N],
    ) -> [T; N] {
        let eight = |lap: u32| [lap * 8, lap * 8 + 4];
        let mut sums = [T::ZERO; N];
        let mut ahead = [self.fetch(row, eight(0)), self.fetch(row, eight(1))];
        for lap in 0..self.width.div_ceil(8) {
            let own = ahead[0].map(|four| self.widen(four));
            ahead = [ahead[1], self.fetch(row, eight(lap + 2))];
            let mut add = |read_four: &dyn Fn(u32, u32) -> [T; 4]| {
                for (sum, &center) in sums.iter_mut().zip(&which) {
                    let center = [read_four(center, 0), read_four(center, 4)];
                    *sum = add_squares(*sum, own.as_flattened(), center.as_flattened());
                }
            };
            if centers.has_vectors() {
                add(&|center, further| centers.read_four_by::<4>(center, lap * 8, further));
            } else {
                add(&|center, further| centers.read_four_by::<1>(center, lap * 8, further));
            }
        }
        sums
    }
}
