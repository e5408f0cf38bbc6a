//! Writes the sorted keys from their counts.

use warpladder_device::warp::{self, LANES};
use warpladder_device::{Kernel, block, grid};

use super::CountingSort;
use crate::key::Key;

const WARPS: u32 = 16;

/// The keys that a warp writes at a stretch.
const SHARE: u32 = 64 * LANES;

/// Fills the output with each value as often as it was counted.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteValues<K>(pub CountingSort<K>);

impl<K: Key> Kernel for WriteValues<K> {
    const THREADS: u32 = WARPS * LANES;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        let (Self(sort), window) = (self, self.0.window.read(0));
        let len = sort.len.get() as u32 * u32::from(window.len > 0);
        let (mut bits, mut end) = (K::ZERO, 0);

        let mut start = (block::index() * WARPS + warp::index()) * SHARE;
        while start < len {
            let mut place = start + warp::lane();
            while place < len.min(start + SHARE) {
                if place >= end {
                    let value = self.value_at(place, window.len);
                    bits = window.bits(value, sort.order);
                    end = sort.counts.read(value.into());
                }
                sort.to.write(place.into(), bits);
                place += LANES;
            }
            start += grid::blocks() * WARPS * SHARE;
        }
    }
}

impl<K: Key> WriteValues<K> {
    /// The keys that a block writes at a stretch.
    pub const TILE: u64 = (WARPS * SHARE) as u64;

    /// The first of `values`, a power of two, that ends after `place`.
    #[inline(always)]
    fn value_at(self, place: u32, values: u32) -> u32 {
        let (mut value, mut step) = (0, values / 2);
        while step > 0 {
            if self.0.counts.read((value + step - 1).into()) <= place {
                value += step;
            }
            step /= 2;
        }
        value
    }
}
