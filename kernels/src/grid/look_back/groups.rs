//! Look-back on two levels, which one warp does in one round trip and which repeats bit for bit.
//!
//! The last tile of each group of `w` also posts the group's total and prefix. Tile `i`, in group
//! `g`, gives half of its lanes to each level, and each lane reads two terms:
//!
//! ```text
//! before(i) = prefix(g - 2w - 1) + group(g - 2w) + ... + group(g - 2)
//!           + total((g - 1) * w) + ... + total(i - 1)
//! ```
//!
//! It reads the last whole group tile by tile, since that group's total comes a round trip later.
//! Only prefixes wait for each other, and they lie too far apart to hold anything up.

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
        (self.tiles + u32::from(is_prefix)).wrapping_add(group << 1)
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
        let t = thread::index_afresh();
        let ends_group = (tile + 1) >> self.width_bits != tile >> self.width_bits;
        let (is_last, is_first_warp) = (tile + 1 == self.tiles, t < LANES);
        // A group's posts also show that its tiles have read the tag, so they wait for all.
        let (posts, may_stop) = (ends_group && !is_last, !ends_group && !is_last);
        if may_stop && !is_needed {
            return Op::IDENTITY;
        }

        // The second warp folds the group alone, so that its total waits for no prefix.
        if t < LANES << u32::from(posts) {
            let before = self.fold_earlier(tile, t % LANES, is_first_warp, may_stop);
            if t.is_multiple_of(LANES) && posts {
                let number = self.of_group(tile >> self.width_bits, is_first_warp);
                self.mailbox(number).post(Op::combine(before, total));
            }
            if t == 0 {
                self.slot.write(0, before);
                if is_last && tile > 0 {
                    self.control.retire(self.tag);
                }
            }
        }
        block::sync();
        self.slot.read(0)
    }

    /// Folds all the earlier tiles, or only those of the tile's own group. Lane 0 gets the result.
    #[inline(always)]
    fn fold_earlier(self, tile: u32, lane: u32, folds_all: bool, may_stop: bool) -> Op::Value {
        let (group, width) = (tile >> self.width_bits, 1 << self.width_bits);
        let first_tile = if folds_all { 0 } else { group * width };
        let whole_groups = if folds_all {
            group.saturating_sub(1)
        } else {
            0
        };
        let (mut numbers, mut is_waiting) = ([0; 2], [false; 2]);
        for own in 0..2 {
            let place = 2 * lane + own as u32;
            let earlier_tile = (group * width + place).wrapping_sub(LANES + width);
            let earlier_group = (group + place).wrapping_sub(2 * width + 1);
            (numbers[own], is_waiting[own]) = match place < LANES {
                true => (
                    self.of_group(earlier_group, place == 0),
                    earlier_group < whole_groups,
                ),
                false => (earlier_tile, (first_tile..tile).contains(&earlier_tile)),
            };
        }

        let mut terms = [Op::IDENTITY; 2];
        loop {
            // Both are on their way before either is looked at.
            let mut mail = [(Op::IDENTITY, false); 2];
            for own in 0..2 {
                if is_waiting[own] {
                    mail[own] = self.mailbox(numbers[own]).peek();
                }
            }
            for (own, &(value, has_arrived)) in mail.iter().enumerate() {
                terms[own] = if has_arrived { value } else { terms[own] };
                is_waiting[own] &= !has_arrived;
            }
            let (term, waits) = (
                Op::combine(terms[0], terms[1]),
                is_waiting[0] | is_waiting[1],
            );
            if warp::ballot(waits) <= warp::ballot(may_stop & !waits & Op::restarts(term)) {
                return warp::reduce::<Op>(term);
            }
        }
    }
}
