//! Counts up to 65,536 values in shared memory.

use warpladder_device::{Global, GlobalMut, Kernel, Shared, SharedArena, block, grid};

use super::Window;
use crate::sort::key::{Key, Order};
use crate::sort::runs::for_each_key;

/// Counts the keys that have each value in the window.
///
/// For the wider window a block's counters have 16 bits, two to a word. One that overflows loses keys
/// from the sum of all counts, as a key outside the window does, and so the scan finds out.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountValues<K> {
    /// The keys: fewer than 2^32.
    pub keys: Global<K>,
    /// The values to count.
    pub window: Global<Window>,
    /// Zeroed. A count for each value of the wider window.
    pub counts: GlobalMut<u32>,
    /// How the keys compare.
    pub order: Order<K>,
}

impl<K: Key> Kernel for CountValues<K> {
    const THREADS: u32 = 1024;

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(|arena| self.layout(arena))
    }

    #[inline(always)]
    fn run(self) {
        let window = self.window.read(0);
        if window.len == 0 {
            return;
        }
        let (counters, words) = (self.layout(&mut SharedArena::dynamic()), self.words());
        block::for_each_index(words, |word| counters.write(word, 0));
        block::sync();

        // The window's second half, if it has one, is counted in the words' top halves.
        for_each_key(self.own_keys(), self.order, |key| {
            let place = key.into().wrapping_sub(window.first);
            let one = if (place as u32) < words { 1 } else { 1 << 16 };
            counters.atomic_add(
                place as u32 & (words - 1),
                if place < window.len { one } else { 0 },
            );
        });
        block::sync();

        let low_mask = if window.len > words.into() {
            0xFFFF
        } else {
            u32::MAX
        };
        block::for_each_index(words, |word| {
            let both = counters.read(word);
            self.add(word, both & low_mask);
            self.add(words + word, (both & !low_mask) >> 16);
        });
    }
}

impl<K: Key> CountValues<K> {
    /// The shared memory that each value takes.
    pub const BYTES_PER_VALUE: u32 = 2;

    #[inline(always)]
    fn words(self) -> u32 {
        self.counts.len() as u32 / 2
    }

    #[inline(always)]
    fn layout(self, arena: &mut SharedArena) -> Shared<u32> {
        arena.take(self.words())
    }

    #[inline(always)]
    fn add(self, place: u32, count: u32) {
        if count > 0 {
            self.counts.atomic_add(place.into(), count);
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
