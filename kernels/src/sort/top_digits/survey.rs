//! Judges from a sample whether the keys spread evenly enough.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel, Operator, Shared, block, shared, thread};

use crate::sort::key::{BitRange, Key, Or, Order};
use crate::sort::spread::{Extremes, Spread};

const THREADS: u32 = 1024;
const WARPS: u32 = THREADS / LANES;
const SAMPLES_PER_THREAD: usize = 4;
const SAMPLES: u32 = THREADS * SAMPLES_PER_THREAD as u32;

/// The sample is counted in this many slices of its range, enough for 64 samples in each.
const SLICES: u32 = 64;

/// Onesweep is as fast when it can skip all but this many digits.
const FEW_DIGITS: u32 = 2;

/// Sets `spread` if partitioning looks worth trying. One block runs it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Survey<K> {
    /// The keys: fewer than 2^32.
    pub keys: Global<K>,
    /// Zeroed. It gets the map from keys to buckets.
    pub spread: GlobalMut<Spread>,
    /// How the keys compare.
    pub order: Order<K>,
    /// The number of buckets.
    pub buckets: u32,
}

impl<K: Key> Kernel for Survey<K> {
    const THREADS: u32 = THREADS;

    #[inline(always)]
    fn run(self) {
        let (extreme_slots, bit_slots) = (shared![[K; 2]; WARPS], shared![K; WARPS]);
        let (slices, count_slots) = (shared![u32; SLICES], shared![u32; WARPS]);

        let first = self.order.encode(self.keys.read(0));
        let mut sample = [first; SAMPLES_PER_THREAD];
        let (mut extremes, mut differing) = (Extremes::IDENTITY, K::ZERO);
        for (k, key) in sample.iter_mut().enumerate() {
            *key = self
                .keys
                .read(self.position(k as u32 * THREADS + thread::index()));
        }
        for key in &mut sample {
            *key = self.order.encode(*key);
            extremes = Extremes::combine(extremes, [*key, *key]);
            differing = differing | (*key ^ first);
        }
        let [least, greatest] = block::reduce::<Extremes<K>>(extremes, WARPS, extreme_slots);
        let differing = block::reduce::<Or<K>>(differing, WARPS, bit_slots);

        let digits = BitRange::all::<K>()
            .places_that_differ(differing)
            .count_ones();
        if least == greatest || digits <= FEW_DIGITS {
            return;
        }
        let crowded = crowded_samples(
            &sample,
            Spread::new(least, greatest, SLICES),
            slices,
            count_slots,
        );
        if crowded <= SAMPLES / 4 && thread::index() == 0 {
            // A margin catches the keys beyond the sample's ends, which would swell the end buckets.
            let margin = (greatest - least) >> 8;
            let (least, greatest) = (
                least - margin.min(least),
                K::MAX - ((K::MAX - greatest).max(margin) - margin),
            );
            self.spread
                .write(0, Spread::new(least, greatest, self.buckets));
        }
    }
}

impl<K: Key> Survey<K> {
    /// A scrambled position in the sample's own stretch of the input, so that neither a trend nor
    /// a period in the keys can mislead.
    #[inline(always)]
    fn position(self, sample: u32) -> u64 {
        let jitter = sample
            .wrapping_mul(0x9E37_79B9)
            .rotate_left(15)
            .wrapping_mul(0x85EB_CA6B)
            >> 16;
        let fraction = u64::from(sample << 16 | jitter);
        fraction * self.keys.len() / (u64::from(SAMPLES) << 16)
    }
}

/// The number of samples in slices that hold over one and a half times their share.
#[inline(always)]
fn crowded_samples<K: Key>(
    sample: &[K],
    spread: Spread,
    slices: Shared<u32>,
    slots: Shared<u32>,
) -> u32 {
    let t = thread::index();
    if t < SLICES {
        slices.write(t, 0);
    }
    block::sync();
    for &key in sample {
        slices.atomic_add(spread.bin(key), 1);
    }
    block::sync();
    let count = if t < SLICES { slices.read(t) } else { 0 };
    let is_crowded = count > SAMPLES / SLICES * 3 / 2;
    block::reduce::<Sum<u32>>(if is_crowded { count } else { 0 }, WARPS, slots)
}
