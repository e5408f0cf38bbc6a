//! Histograms, with NumPy's rules: a bin holds its lower edge, and the last holds its upper edge too.
//!
//! Each block counts in shared memory if the bins fit there. Few bins get several copies, so that
//! the lanes of a warp do not meet in a bank. An even bin is estimated in `f32`, and only an item
//! that may lie on the wrong side of an edge is compared with the edges themselves.
//!
//! With more bins than fit, atomics on a heavy one would queue up in global memory. So a block
//! counts in a cache of a few bins, whose slots go to the first to come, and often empties it.

use warpladder_device::half::{Bf16, F16};
use warpladder_device::{Kernel, Shared, SharedArena, block, grid, thread, warp};

use crate::grid::{BATCH, Fault, FirstBad, Length, Share};
use crate::number::{Class, Column, Word};
use crate::order::Order;
use crate::search::partition_point;

const THREADS: u32 = 512;

/// No bin.
const OUTSIDE: u32 = u32::MAX;

/// log2 of the slots in the cache. Their counts are followed by their bins.
const SLOT_BITS: u32 = 11;
const SLOTS: u32 = 1 << SLOT_BITS;

/// The tiles after which the cache is emptied, so that bins which turn heavy get a slot.
const CACHED_TILES: u32 = 4;

/// How an item finds its bin.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// It is the bin's number.
    Index,
    /// By [`Even`] edges.
    Even,
    /// By the edges in memory.
    Edges,
}

/// Bins of one width.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Even {
    /// The first edge.
    pub low: f64,
    /// The last.
    pub high: f64,
    /// The width.
    pub step: f64,
    /// The bins in a unit.
    pub scale: f64,
    /// An estimate that is nearer than this to the middle of a bin is right.
    pub sure: f32,
    /// One that is farther than this from the middle of all the bins is outside them.
    pub reach: f32,
}

/// Adds the items to their bins.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Count<W> {
    /// The items, which are words of type `W`.
    pub input: Column,
    /// How many count.
    pub len: Length,
    /// Zeroed. Fewer than 2^31 counts, of 32 or 64 bits.
    pub counts: Column,
    /// For [`Rule::Even`].
    pub even: Even,
    /// For [`Rule::Edges`].
    pub edges: Column,
    /// NumPy's order of the items and edges.
    pub order: Order<u64>,
    /// Hears of the first bad index or edge.
    pub first_bad: FirstBad,
    /// Which of those applies.
    pub rule: Rule,
    /// The copies of each count in shared memory: a power of two, or none for a cache.
    pub copies: u32,
    /// The items' width.
    pub word: core::marker::PhantomData<W>,
}

impl<W: Word> Kernel for Count<W> {
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = if size_of::<W>() < 8 { 2 } else { 1 };

    fn shared_bytes(&self) -> u32 {
        self.shared_words() * size_of::<u32>() as u32
    }

    #[inline(always)]
    fn run(self) {
        let tallies = SharedArena::dynamic().take::<u32>(0);
        block::for_each_index(self.shared_words(), |index| tallies.write(index, 0));
        block::sync();

        let own = tallies.skip(warp::lane() & self.copies.saturating_sub(1));
        let (mut own_bad, mut tiles) = (self.first_bad_edge(), 0u32);
        Share::<THREADS>::of_grid().for_each(
            self.input.words::<W>().read_only().take(self.len.get()),
            #[inline(always)]
            |_, batch| {
                // With a bin for every byte there is nothing to test, and tests would set the pace.
                if size_of::<W>() == 1 && self.takes_every_byte() {
                    for &byte in batch {
                        own.atomic_add(byte.into() as u32 * self.copies, 1);
                    }
                    return 0;
                }
                tiles += 1;
                if self.copies == 0 && tiles.is_multiple_of(CACHED_TILES) {
                    block::sync();
                    self.empty_cache(tallies);
                    block::sync();
                }
                let (bins, doubtful) = match self.rule {
                    Rule::Index => self.indices(batch),
                    Rule::Even => self.estimates(batch),
                    Rule::Edges => return (1 << BATCH) - 1,
                };
                self.tally(own, bins);
                doubtful
            },
            #[inline(always)]
            |index| {
                let bin = self.exact_bin(self.input.words::<W>().read(index));
                self.tally(own, [bin]);
                if bin == OUTSIDE && self.rule == Rule::Index {
                    own_bad = own_bad.min(index);
                }
            },
        );

        block::sync();
        if self.copies == 0 {
            self.empty_cache(tallies);
        }
        block::for_each_index(
            self.bins() * self.copies.min(1),
            #[inline(always)]
            |bin| {
                // Neighbouring threads start at different copies, and so in different banks.
                let copy = |turn: u32| (bin + turn) & (self.copies - 1);
                let total = (0..self.copies)
                    .map(|turn| tallies.read(bin * self.copies + copy(turn)))
                    .sum();
                if total > 0 {
                    self.add(bin, total);
                }
            },
        );
        self.first_bad.settle(
            own_bad,
            #[inline(always)]
            |first| self.report(first),
        );
    }
}

impl<W: Word> Count<W> {
    /// The items that a block has in flight.
    pub const TILE: u64 = Share::<THREADS>::TILE;

    #[inline(always)]
    fn bins(&self) -> u32 {
        self.counts.len as u32
    }

    #[inline(always)]
    fn shared_words(&self) -> u32 {
        match self.copies {
            0 => 2 * SLOTS,
            copies => self.bins() * copies,
        }
    }

    #[inline(always)]
    fn add(self, bin: u32, count: u32) {
        match self.counts.format.bytes {
            4 => self.counts.words::<u32>().atomic_add(bin.into(), count),
            _ => self
                .counts
                .words::<u64>()
                .atomic_add(bin.into(), count.into()),
        }
    }

    #[inline(always)]
    fn tally<const N: usize>(self, own: Shared<u32>, mut bins: [u32; N]) {
        if self.copies > 0 {
            for &bin in &bins {
                if bin != OUTSIDE {
                    own.atomic_add(bin * self.copies, 1);
                }
            }
        } else {
            // Global atomics set the pace, so this is not unrolled, and the bins move up in turn.
            let mut left = N as u32;
            while left > 0 {
                left = thread::settle(left - 1);
                if bins[0] != OUTSIDE {
                    self.add_through(own, bins[0]);
                }
                for own in 1..N {
                    bins[own - 1] = bins[own];
                }
            }
        }
    }

    /// A slot holds its bin's complement, so that zero stands for none.
    #[inline(always)]
    fn add_through(self, cache: Shared<u32>, bin: u32) {
        // Each block has its own hash, so that two heavy bins meet in few of them.
        let factor = (2 * block::index() + 1).wrapping_mul(0x9e37_79b9);
        let slot = bin.wrapping_mul(factor) >> (u32::BITS - SLOT_BITS);
        let mut holder = cache.load_relaxed(SLOTS + slot);
        if holder == 0 {
            holder = cache.compare_and_swap(SLOTS + slot, 0, !bin);
        }
        if holder == 0 || holder == !bin {
            cache.atomic_add(slot, 1);
        } else {
            self.add(bin, 1);
        }
    }

    #[inline(always)]
    fn empty_cache(self, cache: Shared<u32>) {
        block::for_each_index(
            SLOTS,
            #[inline(always)]
            |slot| {
                let holder = cache.read(SLOTS + slot);
                if holder != 0 {
                    self.add(!holder, cache.read(slot));
                    cache.write(SLOTS + slot, 0);
                    cache.write(slot, 0);
                }
            },
        );
    }

    /// The bits of the indices that are neither negative nor too large lie below this.
    #[inline(always)]
    fn index_limit(self) -> u64 {
        let most = self.input.format.mask() >> u32::from(self.input.format.is_signed());
        most.min(u64::from(self.bins()) - 1) + 1
    }

    #[inline(always)]
    fn takes_every_byte(self) -> bool {
        self.rule == Rule::Index && self.copies > 0 && self.index_limit() > u8::MAX.into()
    }

    /// Each item's bin, and a bit for each that has none yet.
    #[inline(always)]
    fn indices(self, batch: &[W; BATCH]) -> ([u32; BATCH], u32) {
        let (mut bins, mut greatest) = ([0; BATCH], 0);
        for (bin, &item) in bins.iter_mut().zip(batch) {
            *bin = item.into().min(u32::MAX.into()) as u32;
            greatest = greatest.max(*bin);
        }
        match u64::from(greatest) < self.index_limit() {
            true => (bins, 0),
            false => ([OUTSIDE; BATCH], (1 << BATCH) - 1),
        }
    }

    /// As [`indices`](Self::indices).
    #[inline(always)]
    fn estimates(self, batch: &[W; BATCH]) -> ([u32; BATCH], u32) {
        let (low, scale) = (self.even.low as f32, self.even.scale as f32);
        let middle = self.bins() as f32 / 2.0;
        let (mut bins, mut doubtful) = ([OUTSIDE; BATCH], 0);
        for (own, &value) in self.singles(batch).iter().enumerate() {
            let estimate = (value - low) * scale;
            let bin = estimate as u32;
            let is_sure =
                ((estimate - bin as f32 - 0.5).abs() < self.even.sure) & (bin < self.bins());
            let is_outside = (estimate - middle).abs() > self.even.reach;
            bins[own] = if is_sure { bin } else { OUTSIDE };
            doubtful |= u32::from(!is_sure & !is_outside) << own;
        }
        (bins, doubtful)
    }

    /// The nearest `f32` to each item.
    #[inline(always)]
    fn singles(self, batch: &[W; BATCH]) -> [f32; BATCH] {
        #[inline(always)]
        fn each<W: Word>(batch: &[W; BATCH], convert: impl Fn(u64) -> f32) -> [f32; BATCH] {
            let mut singles = [0.0; BATCH];
            for (single, &item) in singles.iter_mut().zip(batch) {
                *single = convert(item.into());
            }
            singles
        }

        let padding = u64::BITS - 8 * size_of::<W>() as u32;
        match (self.input.format.class, size_of::<W>()) {
            (Class::Float, 8) => each(batch, |bits| f64::from_bits(bits) as f32),
            (Class::Float, 4) => each(batch, |bits| f32::from_bits(bits as u32)),
            (Class::Float, 2) => each(batch, |bits| F16::from_bits(bits as u16).to_f32()),
            (Class::BrainFloat, 2) => each(batch, |bits| Bf16::from_bits(bits as u16).to_f32()),
            (Class::Signed, _) => each(batch, |bits| {
                ((bits << padding).cast_signed() >> padding) as f32
            }),
            _ => each(batch, |bits| bits as f32),
        }
    }

    #[inline(always)]
    fn exact_bin(mut self, item: W) -> u32 {
        // So the compiler drops what only other widths need.
        self.input.format.bytes = size_of::<W>() as u8;
        self.edges.format.bytes = size_of::<W>() as u8;
        let (format, bits, bins) = (self.input.format, item.into(), u64::from(self.bins()));
        let bin = match self.rule {
            Rule::Index => (bits < self.index_limit()).then_some(bits),
            Rule::Even => self.even_bin(format.to_f64(bits)),
            Rule::Edges => {
                let own = (bits << format.padding()).ordinal(self.order);
                let reached =
                    partition_point(bins, |edge| self.edges.ordinal(edge, self.order) <= own);
                reached
                    .checked_sub(1)
                    .filter(|_| own <= self.edges.ordinal(bins, self.order))
            }
        };
        bin.map_or(OUTSIDE, |bin| bin as u32)
    }

    /// As in NumPy, an edge is worked out in `f64`, and then rounded to the items' type if that is a float.
    #[inline(always)]
    fn even_edge(self, edge: u32) -> f64 {
        let (
            format,
            Even {
                low, high, step, ..
            },
        ) = (self.input.format, self.even);
        // Settled, the product cannot fuse with the sum.
        let along = thread::settle(f64::from(edge) * step);
        let exact = if edge == self.bins() {
            high
        } else {
            along + low
        };
        match size_of::<W>() > 1 && format.is_float() {
            true => format.widen(format.round(exact)),
            false => exact,
        }
    }

    #[inline(always)]
    fn even_bin(self, value: f64) -> Option<u64> {
        let last = self.bins() - 1;
        let guess = (((value - self.even.low) * self.even.scale) as u32).min(last);
        if self.even_edge(guess) <= value && value < self.even_edge(guess + 1) {
            return Some(guess.into());
        }
        let reached = partition_point(
            self.bins().into(),
            #[inline(always)]
            |edge| self.even_edge(edge as u32) <= value,
        );
        reached
            .checked_sub(1)
            .filter(|_| value <= self.even_edge(self.bins()))
    }

    /// The first of this thread's edges that is a NaN, or less than the one before.
    #[inline(always)]
    fn first_bad_edge(mut self) -> u64 {
        self.edges.format.bytes = size_of::<W>() as u8;
        let (edges, ties) = (self.edges, self.order.ties);
        let is_bad = |&edge: &u64| {
            let own = edges.ordinal(edge, self.order);
            own < edges.ordinal(edge.saturating_sub(1), self.order)
                || (ties.nans != 0 && own == ties.nan)
        };
        (grid::indices_of_thread(edges.len).find(is_bad)).unwrap_or(FirstBad::NONE)
    }

    #[inline(always)]
    fn report(self, first: Option<u64>) {
        let (format, report) = (self.input.format, self.first_bad.report);
        match first {
            Some(index) if self.rule == Rule::Index => {
                let bin = format.extend(self.input.words::<W>().read(index).into());
                let details = [index, bin, format.is_signed().into(), self.counts.len, 0];
                report.file(Fault::Position, details);
            }
            Some(edge) => report.file(Fault::Edge, [edge, 0, 0, 0, 0]),
            None => {}
        }
    }
}
