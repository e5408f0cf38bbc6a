//! The 32 threads, or lanes, that issue instructions together.
//!
//! All 32 lanes must make each call that involves another lane. They may not be relied on to move
//! in step between calls, and only [`sync`] orders their memory accesses.

use crate::intrinsics::threads;
use crate::{Item, Operator, thread};

/// The number of lanes in a warp.
pub const LANES: u32 = 32;

const ALL_LANES: u32 = u32::MAX;
const LAST_LANE: u32 = LANES - 1;

/// This thread's place in its warp.
#[inline(always)]
pub fn lane() -> u32 {
    thread::index() % LANES
}

/// This warp's place in its block.
#[inline(always)]
pub fn index() -> u32 {
    thread::index() / LANES
}

/// A mask with one bit for each lane before this one.
#[inline(always)]
pub fn lanes_below() -> u32 {
    threads::lanes_below()
}

/// Waits for the other lanes, and makes what they wrote visible.
#[inline(always)]
pub fn sync() {
    threads::warp_barrier(ALL_LANES);
}

/// A mask with one bit for each lane that votes yes.
#[inline(always)]
pub fn ballot(vote: bool) -> u32 {
    threads::ballot(ALL_LANES, vote)
}

/// A mask of the lanes whose `value` agrees with this lane's in its low `BITS` bits.
///
/// It takes one ballot a bit. `match.any` is slower when the values are many.
#[inline(always)]
pub fn match_bits<const BITS: u32>(value: u32) -> u32 {
    // All ones, but `ptxas` cannot tell, and so leaves the multiplication be.
    let ones = lanes_below() | u32::MAX << lane();
    let agreeing = |bit: u32| {
        let flag = threads::and(value, 1 << bit);
        threads::not_if_zero(ballot(flag != 0), flag, ones)
    };
    let mut peers = if BITS % 2 == 1 {
        agreeing(BITS - 1)
    } else {
        ALL_LANES
    };
    for pair in 0..BITS / 2 {
        peers = threads::and_of_three(peers, agreeing(2 * pair), agreeing(2 * pair + 1));
    }
    peers
}

/// The value of the lane `by` places before this one, or its own if there is none.
#[inline(always)]
pub fn shuffle_up<T: Item>(value: T, by: u32) -> T {
    map_words(value, |word| threads::shuffle_up(ALL_LANES, word, by, 0))
}

/// The value of the lane `by` places after this one, or its own if there is none.
#[inline(always)]
pub fn shuffle_down<T: Item>(value: T, by: u32) -> T {
    map_words(value, |word| {
        threads::shuffle_down(ALL_LANES, word, by, LAST_LANE)
    })
}

/// The value of the lane whose number differs from this one's in the bits of `flip`.
#[inline(always)]
pub fn shuffle_xor<T: Item>(value: T, flip: u32) -> T {
    map_words(value, |word| {
        threads::shuffle_xor(ALL_LANES, word, flip, LAST_LANE)
    })
}

/// The value of `lane`.
#[inline(always)]
pub fn shuffle_from<T: Item>(value: T, lane: u32) -> T {
    map_words(value, |word| {
        threads::shuffle_from(ALL_LANES, word, lane, LAST_LANE)
    })
}

/// A shuffle moves 32 bits, so a wider value goes in pieces.
#[inline(always)]
pub(crate) fn map_words<T: Item>(mut value: T, shuffle: impl Fn(u32) -> u32) -> T {
    if const { align_of::<T>() >= 4 } {
        for word in bytemuck::cast_slice_mut(core::slice::from_mut(&mut value)) {
            *word = shuffle(*word);
        }
    } else {
        for piece in bytemuck::bytes_of_mut(&mut value).chunks_mut(4) {
            let mut word = [0; 4];
            word[..piece.len()].copy_from_slice(piece);
            word = shuffle(u32::from_le_bytes(word)).to_le_bytes();
            piece.copy_from_slice(&word[..piece.len()]);
        }
    }
    value
}

/// Folds the lanes' values in lane order. Only lane 0 gets the result.
#[inline(always)]
pub fn reduce<Op: Operator>(mut value: Op::Value) -> Op::Value {
    // Neighbours first, so that no operand overtakes another.
    for step in 0..LANES.ilog2() {
        value = Op::combine(value, shuffle_down(value, 1 << step));
    }
    value
}

/// Gives each lane the fold of the values up to and including its own.
#[inline(always)]
pub fn inclusive_scan<Op: Operator>(value: Op::Value) -> Op::Value {
    scan_first::<Op>(value, LANES)
}

/// An inclusive scan that takes only the steps that the first `lanes` lanes need.
#[inline(always)]
pub(crate) fn scan_first<Op: Operator>(mut value: Op::Value, lanes: u32) -> Op::Value {
    for step in 0..LANES.ilog2() {
        if 1 << step < lanes {
            let earlier = shuffle_up(value, 1 << step);
            if lane() >= 1 << step {
                value = Op::combine(earlier, value);
            }
        }
    }
    value
}

/// What an exclusive scan gives a thread.
#[derive(Clone, Copy, Debug)]
pub struct Scanned<T> {
    /// The fold of the values of the threads before this one.
    pub before: T,
    /// The fold of all the values.
    pub total: T,
}

/// Gives each lane the fold of the values before its own, and the fold of all.
#[inline(always)]
pub fn exclusive_scan<Op: Operator>(value: Op::Value) -> Scanned<Op::Value> {
    let inclusive = inclusive_scan::<Op>(value);
    let before = shuffle_up(inclusive, 1);
    Scanned {
        before: if lane() == 0 { Op::IDENTITY } else { before },
        total: shuffle_from(inclusive, LAST_LANE),
    }
}

/// The last lane in a mask that has any.
#[inline(always)]
pub fn last_lane(mask: u32) -> u32 {
    threads::highest_bit(mask)
}

/// Whether any lane votes yes. Branch on this: after a test of [`ballot`], `ptxas` allows for divergence.
#[inline(always)]
pub fn any(vote: bool) -> bool {
    threads::any(ALL_LANES, vote)
}
