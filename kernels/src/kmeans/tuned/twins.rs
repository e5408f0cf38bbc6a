//! Finds the centers that equal an earlier one. They lose every tie to it, so the screen leaves them
//! out. With them, it would be in doubt about all their points.

use warpladder_device::math::Float;
use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{GlobalMut, Kernel, grid};

use crate::kmeans::Rows;
use crate::kmeans::convert::for_each_column;

/// A hash table of the centers. A collision in both of a center's slots hides its twins, which costs
/// only time.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Twins {
    /// Each center's hash, or none if twins are not looked for.
    pub hashes: GlobalMut<u32>,
    /// The complement of the first center in each slot. It starts as zeros, a power of two of them.
    pub slots: GlobalMut<u32>,
}

impl Twins {
    /// It finds none.
    pub const NONE: Self = Self {
        hashes: GlobalMut::EMPTY,
        slots: GlobalMut::EMPTY,
    };

    #[inline(always)]
    fn slots_of(self, hash: u32) -> [u64; 2] {
        [hash, hash.rotate_left(16)].map(|hash| u64::from(hash) & (self.slots.len() - 1))
    }

    /// Whether a warp's center equals an earlier one. All 32 lanes must call it.
    #[inline(always)]
    pub(super) fn has_earlier<T: Float>(self, centers: Rows<T>, center: u32) -> bool {
        let Some(hash) = self.hashes.get(center.into()) else {
            return false;
        };
        let firsts = self.slots_of(hash).map(|slot| !self.slots.read(slot));
        let is_alike = |first: u32| first < center && self.hashes.read(first.into()) == hash;
        let first = if is_alike(firsts[0]) {
            firsts[0]
        } else {
            firsts[1]
        };
        let mut differs = !is_alike(first);
        if !differs {
            for_each_column(centers.width, |column| {
                differs |= centers.read(first, column) != centers.read(center, column);
            });
        }
        warp::ballot(differs) == 0
    }
}

/// Enters one center per warp.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct HashCenters {
    /// The centers' bits, whatever their type.
    pub words: Rows<f32>,
    /// The table.
    pub twins: Twins,
}

impl Kernel for HashCenters {
    const THREADS: u32 = 128;

    #[inline(always)]
    fn run(self) {
        let Self { words, twins } = self;
        let center = (grid::thread_index() / u64::from(LANES)) as u32;
        let mut hash = 0u32;
        for_each_column(words.width, |column| {
            let word = words.read(center.min(words.len - 1), column).to_bits();
            let mixed =
                (u64::from(word) << 32 | u64::from(column)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            hash = hash.wrapping_add((mixed >> 32) as u32);
        });
        let hash = warp::reduce::<Sum<u32>>(hash);
        if warp::lane() == 0 && center < words.len {
            twins.hashes.write(center.into(), hash);
            for slot in twins.slots_of(hash) {
                twins.slots.atomic_max(slot, !center);
            }
        }
    }
}
