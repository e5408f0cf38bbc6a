//! Counts up to 65,536 buckets in shared memory.

use warpladder_device::{Global, GlobalMut, Kernel, Shared, SharedArena, block, grid, thread};

use crate::sort::key::{Key, Order};
use crate::sort::runs::for_each_key;
use crate::sort::spread::Spread;

/// Counts the keys in each bucket.
///
/// To fit, a block's counters have 16 bits, two to a word. One that overflows loses keys from the
/// sum of all counts, which is how [`Plan`](super::Plan) finds out.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountBuckets<K> {
    /// The keys.
    pub keys: Global<K>,
    /// The map from keys to buckets, if the survey set one.
    pub spread: Global<Spread>,
    /// Zeroed. An even number of counts, one for each bucket.
    pub counts: GlobalMut<u32>,
    /// How the keys compare.
    pub order: Order<K>,
}

impl<K: Key> Kernel for CountBuckets<K> {
    const THREADS: u32 = 1024;

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(|arena| self.layout(arena))
    }

    #[inline(always)]
    fn run(self) {
        let spread = self.spread.read(0);
        if !spread.is_set() {
            return;
        }
        let counters = self.layout(&mut SharedArena::dynamic());
        self.for_each_own_word(|word| counters.write(word, 0));
        block::sync();

        // Keys that are already in order would all queue at one counter, so repeats are saved up.
        let add =
            |bucket: u32, count: u32| counters.atomic_add(bucket / 2, count << (bucket % 2 * 16));
        let (mut last_bucket, mut repeats) = (0, 0);
        for_each_key(self.own_keys(), self.order, |key| {
            let bucket = spread.nearest_bin(key);
            if bucket != last_bucket {
                add(last_bucket, repeats);
                repeats = 0;
            }
            last_bucket = bucket;
            repeats += 1;
        });
        add(last_bucket, repeats);
        block::sync();

        self.for_each_own_word(|word| {
            let both = u64::from(counters.read(word));
            if both != 0 {
                self.counts
                    .cast::<u64>()
                    .atomic_add(word.into(), (both >> 16) << 32 | both & 0xFFFF);
            }
        });
    }
}

impl<K: Key> CountBuckets<K> {
    /// The shared memory that each bucket takes.
    pub const BYTES_PER_BUCKET: u32 = 2;

    #[inline(always)]
    fn layout(self, arena: &mut SharedArena) -> Shared<u32> {
        arena.take(self.counts.len() as u32 / 2)
    }

    #[inline(always)]
    fn for_each_own_word(self, visit: impl Fn(u32)) {
        let mut word = thread::index();
        while word < self.counts.len() as u32 / 2 {
            visit(word);
            word += Self::THREADS;
        }
    }

    #[inline(always)]
    fn own_keys(self) -> Global<K> {
        let share =
            u64::from((self.keys.len() as u32).div_ceil(grid::blocks())).next_multiple_of(32);
        self.keys
            .skip(u64::from(block::index()) * share)
            .take(share)
    }
}
