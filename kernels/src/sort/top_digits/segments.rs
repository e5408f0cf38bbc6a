//! Prepares the only cut of each long segment.

use warpladder_device::warp::LANES;
use warpladder_device::{Global, Kernel, Operator, Shared, block, shared, thread};

use super::cuts::Cuts;
use super::fallback::Fallback;
use super::map::Map;
use super::sample;
use crate::segsort::segments::Picks;
use crate::sort::key::{Key, Order};
use crate::sort::spread::Extremes;

const THREADS: u32 = 256;
const WARPS: u32 = THREADS / LANES;
const PER_THREAD: usize = 8;
const MOST_SAMPLES: u32 = THREADS * PER_THREAD as u32;

/// With fewer, the keys beyond the sample's ends would often overfill a bucket.
const SAMPLES_PER_PART: u32 = 16;

/// A huge segment is refused if one of this many slices of its range has that many times its share.
const SLICES: u32 = 32;
const MOST_TIMES_SHARE: u32 = 4;

/// Samples each segment for its range, and lists its tiles.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OpenSegments<K> {
    /// The keys.
    pub keys: Global<K>,
    /// The segments, none of them empty.
    pub picks: Picks,
    /// Gets those that are to be cut,
    pub cuts: Cuts,
    /// and the others.
    pub fallback: Fallback,
    /// A longer segment than this is not cut, unless it is no longer than the largest bucket.
    pub longest: u64,
    /// How the keys compare.
    pub order: Order<K>,
}

impl<K: Key> Kernel for OpenSegments<K> {
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = 4;

    #[inline(always)]
    fn run(self) {
        let (slots, numbers) = (shared![[K; 2]; WARPS], shared![[u32; 2]; 1]);
        let counts = shared![u32; SLICES];
        self.picks.for_each_of_block(|segment| {
            let is_huge = segment.items() > self.fallback.largest_bucket;
            if is_huge && segment.items() > self.longest {
                return self.fallback.refuse(segment);
            }

            let len = segment.items() as u32;
            let sample_bits = (self.cuts.parts(len) * SAMPLES_PER_PART)
                .clamp(THREADS, MOST_SAMPLES)
                .ilog2();
            let samples = self.sample(self.keys.skip(segment.begin), len, sample_bits);
            let own = samples.iter().fold(Extremes::IDENTITY, |so_far, &key| {
                Extremes::combine(so_far, [key; 2])
            });
            let extremes = block::reduce::<Extremes<K>>(own, WARPS, slots);

            let map = Map::new(sample::line(extremes, sample_bits), false);
            if is_huge && is_uneven(&samples, map, counts) {
                self.fallback.refuse(segment);
            } else {
                self.open(segment.begin, len, map, numbers);
            }
        });
    }
}

impl<K: Key> OpenSegments<K> {
    #[inline(always)]
    fn open(self, start: u64, len: u32, map: Map, numbers: Shared<[u32; 2]>) {
        if thread::index() == 0 {
            let first_job = self.cuts.tiles.claim(len.div_ceil(self.cuts.tile_len));
            numbers.write(0, [self.cuts.open(start, len, map).number, first_job]);
        }
        block::sync();
        self.cuts
            .list_tiles(start, len, numbers.read(0), thread::index(), THREADS);
    }

    /// This thread's samples, encoded. Where there are few, each is taken several times over.
    #[inline(always)]
    fn sample(self, keys: Global<K>, len: u32, sample_bits: u32) -> [K; PER_THREAD] {
        let mut samples = [K::ZERO; PER_THREAD];
        for (k, bits) in samples.iter_mut().enumerate() {
            let number = (thread::index() * PER_THREAD as u32 + k as u32)
                >> (MOST_SAMPLES.ilog2() - sample_bits);
            *bits = keys.read(sample::place(number, sample_bits, len));
        }
        samples.map(|bits| self.order.encode(bits))
    }
}

/// Whether some slice of the line has so many of the block's samples that cutting would be wasted.
#[inline(always)]
fn is_uneven<K: Key>(samples: &[K; PER_THREAD], map: Map, counts: Shared<u32>) -> bool {
    if thread::index() < SLICES {
        counts.write(thread::index(), 0);
    }
    block::sync();
    for &key in samples {
        counts.atomic_add(map.part(map.line.bin(key), SLICES), 1);
    }
    block::sync();
    block::sync_any(
        counts.read(thread::index() % SLICES) > MOST_TIMES_SHARE * MOST_SAMPLES / SLICES,
    )
}
