//! Counting sort, for keys without values that lie within a narrow window. No key moves at all.
//!
//! ```text
//! CountValues     count the keys that have each value, and find where each value starts
//! WriteValues     write each value that many times
//! ```
//!
//! The window comes from a sample. If any key turns out to lie outside it, the keys are left for the
//! next sort.

mod count;
mod write;

pub use count::CountValues;
use warpladder_device::control::Control;
use warpladder_device::{Global, GlobalMut};
pub use write::WriteValues;

use crate::grid::Length;
use crate::key::Key;
use crate::order::Order;

/// What the two kernels share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountingSort<K> {
    /// The keys.
    pub from: Global<K>,
    /// Where they go. If they are there already and all the same, nothing is written.
    pub to: GlobalMut<K>,
    /// Their number, which is less than 2^31.
    pub len: Length,
    /// Zeroed. For each value of the wider window, its count, and then the place after its last key.
    pub counts: GlobalMut<u32>,
    /// Zeroed. Gets the window, if the keys are to be written.
    pub window: GlobalMut<Window>,
    /// A zero, which becomes 1 if the keys are left for another sort.
    pub left: GlobalMut<u64>,
    /// Tells the last block that it is the last.
    pub control: Control,
    /// How the keys compare.
    pub order: Order<K>,
    /// Chooses the sample.
    pub seed: u32,
}

/// The values that are counted: keys, less some low bits that are the same in all. Floats that were
/// rounded to 16 bits have such bits.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Window {
    first: u64,
    low_bits: u64,
    len: u32,
    shift: u32,
}

plain_data!(Window);

impl Window {
    /// A window of `most` values or half as many, a power of two, for a sample whose keys go from
    /// `least` to `greatest`, and whose bits differ from `some_bits` only in `differing`.
    #[inline(always)]
    fn around<K: Key>(extremes: [K; 2], some_bits: K, differing: K, most: u32) -> Option<Self> {
        let ([least, greatest], most) = (extremes.map(K::into), u64::from(most));
        let is_narrow = greatest - least < most;
        let shift = differing.into().trailing_zeros() * u32::from(!is_narrow);
        let (least, greatest) = (least >> shift, greatest >> shift);
        let width = greatest - least;
        let len = if width < most / 4 { most / 2 } else { most };
        // Keys that fill a window most likely have just so many bits.
        let first = if len == most && least ^ greatest < len {
            least & !(len - 1)
        } else {
            least.saturating_sub(len.wrapping_sub(1 + width) / 2)
        };
        (width < most).then_some(Self {
            first,
            low_bits: some_bits.into() & !(u64::MAX << shift),
            len: len as u32,
            shift,
        })
    }

    /// The place in the window of the caller's bits, if they are in it.
    #[inline(always)]
    fn place<K: Key>(self, bits: K, order: Order<K>) -> Option<u32> {
        let (value, first) = (order.encode(bits) >> self.shift, K::truncate(self.first));
        let has_low_bits = bits & !(K::MAX << self.shift) == K::truncate(self.low_bits);
        let is_within = (value >= first) & (value.minus(first) < K::from_u32(self.len));
        (has_low_bits & is_within).then_some(value.minus(first).into() as u32)
    }

    /// The caller's bits for a place.
    #[inline(always)]
    fn bits<K: Key>(self, place: u32, order: Order<K>) -> K {
        let bits = order.decode(K::truncate(self.first + u64::from(place)) << self.shift);
        bits & K::MAX << self.shift | K::truncate(self.low_bits)
    }
}
