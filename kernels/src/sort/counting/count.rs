//! Counts up to 65,536 values in shared memory.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Global, Kernel, Shared, SharedArena, block, grid, shared, thread};

use super::{CountingSort, Window};
use crate::block::rows::for_each_key;
use crate::key::{Extremes, Key, Or};
use crate::sort::sample_sort::Sample;

const THREADS: u32 = 1024;
const WARPS: u32 = THREADS / LANES;
const SCANNED_PER_THREAD: usize = 8;

/// Counts the keys that have each value in a window, which every block chooses alike. The last block
/// scans the counts.
///
/// For the wider window a block's counters have 16 bits, two to a word. One that overflows loses keys
/// from the sum of all counts, as a key outside the window does, and so the scan finds out.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CountValues<K>(pub CountingSort<K>);

impl<K: Key> Kernel for CountValues<K> {
    const THREADS: u32 = THREADS;

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(|arena| self.0.layout(arena))
    }

    #[inline(always)]
    fn run(self) {
        let (Self(sort), count_slots) = (self, shared![u32; WARPS]);
        let (extreme_slots, bit_slots) = (shared![[K; 2]; WARPS], shared![K; WARPS]);
        let keys = sort.from.take(sort.len.get());
        if keys.is_empty() {
            return;
        }
        let Some(window) = sort.choose_window(keys, extreme_slots, bit_slots) else {
            return sort.left.set(grid::thread_index(), 1);
        };
        sort.count(keys, window, sort.layout(&mut SharedArena::dynamic()));
        if sort.control.arrive_last() {
            sort.scan(keys.len() as u32, window, count_slots);
        }
    }
}

impl<K: Key> CountingSort<K> {
    /// The widest window that so much shared memory has room for.
    pub fn most_values(shared_bytes: u32) -> u32 {
        1 << ((shared_bytes - 1024) / 2).ilog2()
    }

    #[inline(always)]
    fn words(self) -> u32 {
        self.counts.len() as u32 / 2
    }

    /// The word past the end counts the keys outside the narrower window.
    #[inline(always)]
    fn layout(self, arena: &mut SharedArena) -> Shared<u32> {
        arena.take(self.words() + 1)
    }

    #[inline(always)]
    fn choose_window(
        self,
        keys: Global<K>,
        slots: Shared<[K; 2]>,
        bit_slots: Shared<K>,
    ) -> Option<Window> {
        let sample = Sample::new(keys.len() as u32, THREADS, self.seed);
        let number = thread::index().min(sample.count - 1);
        let own = keys.read(sample.place(number).into());
        let first = keys.read(0);
        let extremes = block::reduce::<Extremes<K>>([self.order.encode(own); 2], WARPS, slots);
        // A rotation carries from the low bits into the others.
        let rotates = K::from_u32(u32::from(self.order.rotation != K::ZERO));
        let differing = block::reduce::<Or<K>>(own ^ first, WARPS, bit_slots) | rotates;
        Window::around(extremes, first, differing, self.counts.len() as u32)
    }

    #[inline(always)]
    fn count(self, keys: Global<K>, window: Window, counters: Shared<u32>) {
        let words = self.words();
        block::for_each_index(words + 1, |word| counters.write(word, 0));
        block::sync();

        let share = (keys.len() as u32)
            .div_ceil(grid::blocks())
            .next_multiple_of(LANES);
        let own = keys
            .skip((block::index() * share).into())
            .take(share.into());
        let (place, is_wide) = (|bits| window.place(bits, self.order), window.len > words);
        if is_wide {
            for_each_key(own, |bits| {
                let place = place(bits).unwrap_or(u32::MAX);
                let one = if place < words { 1 } else { 1 << 16 };
                counters.atomic_add(place & (words - 1), one * u32::from(place < u32::MAX));
            });
        } else {
            // The hardware adds up a warp's ones itself, so equal keys do not queue.
            for_each_key(own, |bits| {
                counters.atomic_add(place(bits).unwrap_or(words), 1)
            });
        }
        block::sync();

        let low_mask = if is_wide { 0xFFFF } else { u32::MAX };
        let add = |place: u32, count: u32| {
            if count > 0 {
                self.counts.atomic_add(place.into(), count);
            }
        };
        block::for_each_index(words, |word| {
            let both = counters.read(word);
            add(word, both & low_mask);
            add(words + word, (both & !low_mask) >> 16);
        });
    }

    /// Finds where each value ends, and whether all `len` keys were counted.
    #[inline(always)]
    fn scan(self, len: u32, window: Window, slots: Shared<u32>) {
        let (mut round_start, mut counted, mut is_constant) = (0, 0, false);
        while round_start < window.len {
            let first = round_start + thread::index() * SCANNED_PER_THREAD as u32;
            let mut own = [0; SCANNED_PER_THREAD];
            if first < window.len {
                self.counts.read_vector(first.into(), &mut own);
            }
            let scanned = block::exclusive_scan::<Sum<u32>>(own.iter().sum(), WARPS, slots);
            let (mut end, mut has_all) = (counted + scanned.before, false);
            for count in &mut own {
                has_all |= *count == len;
                end += *count;
                *count = end;
            }
            if first < window.len {
                self.counts.write_vector(first.into(), &own);
            }
            round_start += THREADS * SCANNED_PER_THREAD as u32;
            counted += scanned.total;
            is_constant |= block::sync_any(has_all);
        }

        if counted != len {
            self.left.set(thread::index().into(), 1);
        } else if !is_constant || self.from.address_of(0) != self.to.address_of(0) {
            self.window.set(thread::index().into(), window);
        }
    }
}
