//! The one pass that reduces or scans every run.

use core::marker::PhantomData;

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES, Scanned};
use warpladder_device::{Global, GlobalMut, Item, Kernel, Operator, Shared, block, shared, thread};

use super::strips::Strips;
use crate::grid::look_back::Restarts;
use crate::grid::{Sweep, Tile};
use crate::key::Key;
use crate::number::Column;
use crate::select::{Marks, lane};

/// Turns an item into a value. Unlike [`Operator::lift`], it can hold run-time data.
pub trait Lift<Op: Operator>: Copy {
    /// Whether the kernel needs the code for a scan.
    const MAY_SCAN: bool = true;

    /// Whether it needs the code for narrow items, and for a whole array.
    const MAY_WIDEN: bool = false;

    /// The value of the item at `index`.
    fn lift(self, index: u64, item: Op::Input) -> Op::Value;
}

/// The operator's own lift.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AsIs;

impl<Op: Operator> Lift<Op> for AsIs {
    const MAY_WIDEN: bool = size_of::<Op::Input>() == 4 && size_of::<Op::Value>() <= 8;

    #[inline(always)]
    fn lift(self, index: u64, item: Op::Input) -> Op::Value {
        Op::lift(index, item)
    }
}

/// Counts items, without reading any.
#[derive(Clone, Copy)]
pub struct Ones<K>(PhantomData<K>);

impl<K: Key> Operator for Ones<K> {
    type Input = [K; 0];
    type Value = K;
    const IDENTITY: K = K::ZERO;

    #[inline(always)]
    fn lift(_: u64, _: [K; 0]) -> K {
        K::from_u32(1)
    }

    #[inline(always)]
    fn combine(earlier: K, later: K) -> K {
        earlier.plus(later)
    }
}

/// What a stretch of items hands on to the next.
#[repr(C, packed(4))]
#[derive(Clone, Copy)]
pub struct Carried<V: Copy> {
    /// The fold since its last head, or of all of it.
    value: V,
    /// What its last head starts: [`RUN`] or [`GAP`]. Zero if it has none.
    last_head: u32,
}

const RUN: u32 = 1;
const GAP: u32 = 2;

// SAFETY: its fields are plain data.
unsafe impl<V: Item> bytemuck::Zeroable for Carried<V> {}
// SAFETY: as above. A value's size is a multiple of 4, so there is no padding.
unsafe impl<V: Item> bytemuck::Pod for Carried<V> {}

/// `Op`, made to forget what precedes a head.
#[derive(Clone, Copy)]
pub struct Carry<Op>(PhantomData<Op>);

impl<Op: Operator> Operator for Carry<Op> {
    type Input = Self::Value;
    type Value = Carried<Op::Value>;
    const IDENTITY: Self::Value = Carried {
        value: Op::IDENTITY,
        last_head: 0,
    };

    #[inline(always)]
    fn lift(_: u64, item: Self::Value) -> Self::Value {
        item
    }

    #[inline(always)]
    fn combine(earlier: Self::Value, later: Self::Value) -> Self::Value {
        let joined = Carried {
            value: Op::combine(earlier.value, later.value),
            last_head: earlier.last_head,
        };
        if Self::restarts(later) { later } else { joined }
    }
}

impl<Op: Operator> Restarts for Carry<Op> {
    #[inline(always)]
    fn restarts(value: Self::Value) -> bool {
        value.last_head != 0
    }
}

/// Reduces or scans each run. A scan's first item must be a head.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Fold<Op: Operator, L = AsIs> {
    /// The items.
    pub input: Global<Op::Input>,
    /// Or else numbers of 8 or 16 bits, which are widened to items as they are loaded.
    pub narrow: Column,
    /// How many count.
    pub sweep: Sweep,
    /// The heads. A reduce needs their count, and the first rank of each warp's share that has any.
    /// Those of segments count [boundaries](super::MarkSegments), and a detour fills in the others.
    pub heads: Marks,
    /// The heads of the runs that a scan leaves alone, if any.
    pub gaps: Global<u32>,
    /// Gets each item's running total, or each run's total.
    pub output: GlobalMut<Op::Value>,
    /// Holds whether the runs' totals go to `detour` instead. If it holds nothing, they do not.
    pub takes_detour: Global<u64>,
    /// See `takes_detour`.
    pub detour: GlobalMut<Op::Value>,
    /// Gets the total of narrow items that are all one run, if it has room.
    pub total: GlobalMut<Op::Value>,
    /// What each run starts from.
    pub init: Op::Value,
    /// Makes the values.
    pub lift: L,
    /// Whether to scan.
    pub scans: bool,
    /// Whether a scan leaves out each position's own item.
    pub exclusive: bool,
    /// Whether narrow items are all one run, even if there are none. It needs no head.
    pub is_one_run: bool,
}

impl<Op: Operator, L: Lift<Op>> Kernel for Fold<Op, L> {
    const THREADS: u32 = Sweep::THREADS;
    const RESIDENT_BLOCKS: u32 = match size_of::<Op::Value>() {
        4 => 4,
        8 | 16 => 2,
        _ => 1,
    };

    #[inline(always)]
    fn run(self) {
        let room = shared![Op::Value; Sweep::WARPS * Strips::<Op>::ROOM];
        self.sweep.for_each_tile(
            Self::TILE,
            #[inline(always)]
            |tile| self.fold(tile, room),
        );
    }
}

impl<Op: Operator, L: Lift<Op>> Fold<Op, L> {
    const PER_LANE: u32 = Strips::<Op>::PER_LANE;

    /// The items in a warp's share, which is the largest group of marks that it can use.
    pub const GROUP: u64 = (LANES * Self::PER_LANE) as u64;

    /// The items in a block's tile.
    pub const TILE: u64 = (Sweep::THREADS * Self::PER_LANE) as u64;

    #[inline(always)]
    fn fold(self, tile: Tile<Carry<Op>>, room: Shared<Op::Value>) {
        let heads = Self::own_word(self.heads.words.read_only(), tile);
        let gaps = Self::own_word(self.gaps, tile) * u32::from(L::MAY_SCAN);
        self.load(Strips::of_warp(room), tile);
        let is_first = L::MAY_WIDEN && self.is_one_run && Self::strip_start(tile) == 0;
        let heads = Self::own_bits(heads) | u32::from(is_first);
        let gaps = Self::own_bits(gaps) * u32::from(L::MAY_SCAN);

        let mut slots = Scanned {
            before: 0,
            total: 0,
        };
        let own = Carried {
            value: if warp::ballot(heads != 0) == 0 {
                Strips::<Op>::of_warp(room).fold()
            } else {
                slots = warp::exclusive_scan::<Sum<u32>>(heads.count_ones());
                self.fold_strip(Strips::of_warp(room), heads, slots.before)
            },
            last_head: match gaps > heads & !gaps {
                true => GAP,
                false => u32::from(heads != 0) * RUN,
            },
        };
        let ranks = self.heads.ranks_from(tile.warp_start());
        let rank = ranks.take(slots.total.into()).get(0).unwrap_or(0);
        let takes_detour = self.takes_detour.get(0);
        let in_warp = warp::exclusive_scan::<Carry<Op>>(own);
        let in_tile = tile.post(in_warp.total);
        let before = Carry::<Op>::combine(in_tile.before, in_warp.before);

        // Without a detour, a segment's end and the next one's beginning are one head.
        let (detours, halves) = (takes_detour == Some(1), takes_detour == Some(0));
        let rank = (rank + u64::from(halves)) >> u32::from(halves);
        let totals = if detours { self.detour } else { self.output };
        let (strips, scans) = (Strips::<Op>::of_warp(room), L::MAY_SCAN && self.scans);
        let mut ended = Op::IDENTITY;
        if !scans && slots.total > 0 {
            if heads != 0 {
                ended = Op::combine(before.value, strips.0.read(slots.before));
                strips.0.write(slots.before, ended);
            }
            Self::write_list(strips, slots.total, totals, rank);
            self.heads.ranks_from(tile.ahead()).prefetch(0);
            let first = Self::strip_start(tile);
            if detours && first.is_multiple_of(Marks::GROUP) {
                let own = rank + u64::from(slots.before);
                self.heads.ranks.write(first / Marks::GROUP, own);
            }
        }

        let earlier = tile.look_back(in_tile.total, scans || Carry::<Op>::restarts(in_tile.total));
        if tile.closes() {
            let total = Carry::<Op>::combine(earlier, in_tile.total).value;
            let runs = self.heads.count.get(0).unwrap_or(0) << u32::from(detours);
            totals.set(
                if scans {
                    u64::MAX
                } else {
                    runs.wrapping_sub(1)
                },
                total,
            );
            if L::MAY_WIDEN {
                self.total.set(0, total);
            }
        }
        if scans {
            let before = Carry::<Op>::combine(earlier, before);
            self.scan_strip(strips, heads, before.value);
            let skipped = in_gaps(heads, gaps, before.last_head == GAP);
            let output = self.output.take(tile.len).skip(tile.warp_start());
            strips.store(output, skipped & (u32::MAX >> (32 - Self::PER_LANE)));
        } else if heads != 0 && !Carry::<Op>::restarts(before) {
            // Only the tile's first head ends a run that began in an earlier tile.
            totals.set(rank.wrapping_sub(1), Op::combine(earlier.value, ended));
        }
    }

    /// Each head ends the run before it, so the very first ends none, and the input's end ends one.
    #[inline(always)]
    fn write_list(strips: Strips<Op>, len: u32, totals: GlobalMut<Op::Value>, rank: u64) {
        warp::sync();
        let mut slot = lane() + u32::from(rank == 0);
        while slot < len {
            totals.write(rank + u64::from(slot) - 1, strips.0.read(slot));
            slot += LANES.min(block::size());
        }
    }

    #[inline(always)]
    fn load(self, strips: Strips<Op>, tile: Tile<Carry<Op>>) {
        let start = tile.warp_start();
        let lift = |index: u32, item| self.lift.lift(start + u64::from(index), item);
        if const { L::MAY_WIDEN } && self.narrow.len > 0 {
            return strips.load_narrow(self.narrow.between(start, tile.len), lift);
        }
        // The load waits for its items, so the prefetches go first.
        if size_of::<Op::Input>() > 0 {
            tile.prefetch(self.input);
        }
        self.heads.words.prefetch(tile.ahead() / 32);
        strips.load(self.input.take(tile.len).skip(start), lift);
    }

    #[inline(always)]
    fn strip_start(tile: Tile<Carry<Op>>) -> u64 {
        tile.warp_start() + u64::from(lane() * Self::PER_LANE)
    }

    /// The word with this lane's bits. Marks past the end may be left from segments that were refused.
    #[inline(always)]
    fn own_word(words: Global<u32>, tile: Tile<Carry<Op>>) -> u32 {
        let words = words.take(tile.len.div_ceil(32));
        words.get(Self::strip_start(tile) / 32).unwrap_or(0)
    }

    /// Those bits. The word is settled, so that the items' loads do not wait for it.
    #[inline(always)]
    fn own_bits(word: u32) -> u32 {
        thread::settle(word) >> (lane() * Self::PER_LANE % 32) & (u32::MAX >> (32 - Self::PER_LANE))
    }

    /// The fold since the strip's last head. A reduce also lists what each head ends, from `slot` on.
    #[inline(always)]
    fn fold_strip(self, strips: Strips<Op>, heads: u32, slot: u32) -> Op::Value {
        let listed = thread::settle(if L::MAY_SCAN && self.scans { 0 } else { heads });
        let (values, mut list, mut running) = (strips.read(), strips.0.skip(slot), Op::IDENTITY);
        for (own, &value) in values[..Self::PER_LANE as usize].iter().enumerate() {
            let is_listed = listed & 1 << own != 0;
            let next = if is_listed { list.skip(1) } else { list };
            if is_listed {
                list.write(0, running);
            }
            let restarts = heads & 1 << own != 0;
            running = Op::combine(if restarts { self.init } else { running }, value);
            list = next;
        }
        running
    }

    #[inline(always)]
    fn scan_strip(self, strips: Strips<Op>, heads: u32, mut running: Op::Value) {
        strips.update(
            heads,
            #[inline(always)]
            |is_head, value| {
                let before = if is_head { self.init } else { running };
                running = Op::combine(before, value);
                if self.exclusive { before } else { running }
            },
        );
    }
}

/// A bit for each item from the head of a gap up to the next head.
#[inline(always)]
fn in_gaps(heads: u32, gaps: u32, starts_in_gap: bool) -> u32 {
    let firsts = gaps | (u32::from(starts_in_gap) & !heads);
    // A one that is added after a gap's first item carries through all its others.
    firsts | (!heads & !(!heads).wrapping_add(firsts << 1))
}
