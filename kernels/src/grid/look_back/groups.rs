//! Look-back on two levels, which repeats bit for bit.
//!
//! The last tile of each group of `w` also posts the group's total and prefix. A tile `i` in group
//! `g` looks back with one warp, half of whose lanes read each level:
//!
//! ```text
//! before(i) = prefix(g - w) + group(g - w + 1) + ... + group(g - 1)
//!           + total(g * w) + ... + total(i - 1)
//! ```
//!
//! Only prefixes wait for each other, and they lie too far apart to hold anything up. To read
//! group `g - 1` tile by tile would spare a round trip, but a select was 3% slower for it on an H200.

use warpladder_device::control::{Control, Mailbox};
use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Operator, Shared, block, thread};

/// The most tiles in a group.
pub const WIDEST_GROUP: u32 = LANES / 2;

/// An operator some of whose values may make all earlier ones irrelevant. No tile waits for those.
pub trait Restarts: Operator {
    /// Whether `combine(earlier, value)` is `value`, whatever the bits of `earlier`.
    fn restarts(value: Self::Value) -> bool;
}

impl Restarts for Sum<u64> {
    #[inline(always)]
    fn restarts(_: u64) -> bool {
        false
    }
}

/// One value for each tile. All the threads of a block make each call, with the same values.
#[derive(Clone, Copy)]
pub struct Groups<Op: Operator> {
    /// The mailboxes, of [`Self::words`] words.
    pub control: Control,
    /// The launch's tag, read since the block took its tile. The last tile retires it.
    pub tag: u32,
    /// How many tiles there are. A lone one uses no mailbox and no tag.
    pub tiles: u32,
    /// log2 of the tiles in a group.
    pub width_bits: u32,
    /// Room for one value.
    pub slot: Shared<Op::Value>,
}

impl<Op: Restarts> Groups<Op> {
    /// A tile has one mailbox, and a whole group two more.
    pub fn words(tiles: u64, width_bits: u32) -> u64 {
        (tiles + 2 * (tiles >> width_bits)) * Mailbox::<Op::Value>::WORDS
    }

    #[inline(always)]
    fn mailbox(self, number: u32) -> Mailbox<Op::Value> {
        self.control.mailbox(number.into(), self.tag)
    }

    /// The number of the mailbox for a group's total, or for its prefix.
    #[inline(always)]
    fn of_group(self, group: u32, is_prefix: bool) -> u32 {
        let totals = u32::from(is_prefix) * (self.tiles >> self.width_bits);
        (self.tiles + totals).wrapping_add(group)
    }

    /// Posts a tile's own fold. The sooner it is called, the less later tiles wait.
    #[inline(always)]
    pub fn post_total(self, tile: u32, total: Op::Value) {
        if thread::index() == 0 && tile + 1 < self.tiles {
            self.mailbox(tile).post(total);
        }
    }

    /// The fold of everything before a tile that has posted `total`. Unless that `is_needed`, only
    /// the last tile is sure to get it.
    #[inline(always)]
    pub fn look_back(self, tile: u32, total: Op::Value, is_needed: bool) -> Op::Value {
        let (t, group) = (thread::index_afresh(), tile >> self.width_bits);
        let (ends_group, is_last) = (
            (tile + 1) >> self.width_bits != group,
            tile + 1 == self.tiles,
        );
        // A group's posts also show that its tiles have read the tag, so they wait for all.
        let (posts, may_stop) = (ends_group && !is_last, !ends_group && !is_last);
        if may_stop && !is_needed {
            return Op::IDENTITY;
        }

        // The second warp folds the group alone, so that its total waits for no prefix.
        if t < LANES << u32::from(posts) {
            let fold = Self::fold_mail(self.term(tile, t % LANES, t < LANES), may_stop);
            if t == 0 {
                self.slot.write(0, fold);
            } else if t == LANES {
                self.mailbox(self.of_group(group, false))
                    .post(Op::combine(fold, total));
            }
        }
        block::sync();

        let before = self.slot.read(0);
        if t == 0 && !may_stop && self.tiles > 1 {
            match is_last {
                true => self.control.retire(self.tag),
                false => self
                    .mailbox(self.of_group(group, true))
                    .post(Op::combine(before, total)),
            }
        }
        before
    }

    /// The mailbox of a lane's term, and whether it counts: in the whole, or else in the tile's group.
    #[inline(always)]
    fn term(self, tile: u32, lane: u32, is_whole: bool) -> (Mailbox<Op::Value>, bool) {
        let (group, width) = (tile >> self.width_bits, 1 << self.width_bits);
        let earlier_group = (group + lane).wrapping_sub(width);
        let earlier_tile = (group * width + lane).wrapping_sub(WIDEST_GROUP);
        let (number, counts) = match lane < WIDEST_GROUP {
            true => (
                self.of_group(earlier_group, lane == 0),
                is_whole & (earlier_group < group),
            ),
            false => (earlier_tile, earlier_tile < tile),
        };
        (self.mailbox(number), counts)
    }

    /// Waits for each lane's term, and gives lane 0 their fold.
    #[inline(always)]
    fn fold_mail((mailbox, mut waits): (Mailbox<Op::Value>, bool), may_stop: bool) -> Op::Value {
        let mut term = Op::IDENTITY;
        loop {
            if waits {
                let (value, has_arrived) = mailbox.peek();
                (term, waits) = (if has_arrived { value } else { term }, !has_arrived);
            }
            if warp::ballot(waits) <= warp::ballot(may_stop & Op::restarts(term)) {
                return warp::reduce::<Op>(term);
            }
        }
    }
}
