//! Look-back for many counts at once, such as one for each value of a digit.
//!
//! Thread `c` of each tile has column `c` to itself. Integers add up alike in any grouping, so it
//! walks back only until it meets a prefix, and a prefix can take its total's place.

use warpladder_device::op::Sum;
use warpladder_device::{GlobalMut, thread};

use super::LookBack;

/// A word is a 2-bit state above a 30-bit count. Words of 64 bits would need no chains, but made a
/// sort of 2^22 keys an eighth slower on an H200.
const COUNT_BITS: u32 = 30;
const COUNT_MASK: u32 = (1 << COUNT_BITS) - 1;
const TOTAL: u32 = 1;

/// A checkpoint is the pass's number, from 1, above a count of this many bits. A `Mailbox` would take
/// two words, and a register that onesweep lacks.
const CHECKPOINT_BITS: u32 = 56;

/// Tiles read per round trip. One at a time, tiles would start faster than a walk passes them.
const BATCH: usize = 8;

/// The words through which tiles learn how many items go before theirs, in each column. Only the
/// first `COLUMNS` threads of a block call it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Counts<const COLUMNS: u32> {
    /// `COLUMNS` for each tile, zeroed before the first pass.
    pub words: GlobalMut<u32>,
    /// `COLUMNS` for each chain, zeroed before the first pass. A prefix has only 30 bits,
    /// so the walk stops at the start of a chain, where the full count is posted.
    pub checkpoints: GlobalMut<u64>,
    /// log2 of the tiles in a chain, which together hold at most [`Self::MOST_KEYS_IN_CHAIN`].
    pub chain_bits: u32,
    /// Which pass over the same tiles this is, counting only those that run.
    pub pass: u32,
}

impl<const COLUMNS: u32> Counts<COLUMNS> {
    /// What a prefix can count.
    pub const MOST_KEYS_IN_CHAIN: u32 = COUNT_MASK;

    /// Posts this thread's count for `tile`.
    #[inline(always)]
    pub fn post_total(self, tile: u32, count: u32) {
        self.chain_from(tile).post_total(tile, count);
    }

    /// The sum of this thread's counts from `first_tile` up to `tile`, whose own count is `count`.
    #[inline(always)]
    pub fn count_before(self, tile: u32, first_tile: u32, count: u32) -> u64 {
        let chain = tile >> self.chain_bits;
        let chain_start = chain << self.chain_bits;
        let in_chain = (self.chain_from(chain_start.max(first_tile))).look_back(tile, count);

        let before_chain = if chain_start > first_tile {
            self.wait_for_checkpoint(chain)
        } else {
            0
        };
        let before = before_chain + u64::from(in_chain);
        if (tile + 1) >> self.chain_bits > chain {
            let checkpoint =
                u64::from(self.pass + 1) << CHECKPOINT_BITS | (before + u64::from(count));
            self.checkpoints
                .store_relaxed(own_word::<COLUMNS>(chain + 1), checkpoint);
        }
        before
    }

    #[inline(always)]
    fn chain_from(self, first_tile: u32) -> Chain<COLUMNS> {
        Chain {
            words: self.words,
            first_tile,
            prefix_state: 2 + self.pass % 2,
        }
    }

    #[inline(always)]
    fn wait_for_checkpoint(self, chain: u32) -> u64 {
        loop {
            let checkpoint = self.checkpoints.load_relaxed(own_word::<COLUMNS>(chain));
            if checkpoint >> CHECKPOINT_BITS == u64::from(self.pass + 1) {
                return checkpoint & ((1 << CHECKPOINT_BITS) - 1);
            }
        }
    }
}

#[inline(always)]
fn own_word<const COLUMNS: u32>(row: u32) -> u64 {
    u64::from(row) * u64::from(COLUMNS) + u64::from(thread::index())
}

/// Tiles whose counts together fit in a word.
#[derive(Clone, Copy)]
struct Chain<const COLUMNS: u32> {
    words: GlobalMut<u32>,
    first_tile: u32,
    /// A pass leaves a prefix in every word. The next gives its own a different state, and so the
    /// words are cleared only once.
    prefix_state: u32,
}

impl<const COLUMNS: u32> LookBack<Sum<u32>> for Chain<COLUMNS> {
    #[inline(always)]
    fn post_total(self, tile: u32, total: u32) {
        let word = TOTAL << COUNT_BITS | total;
        self.words.store_relaxed(own_word::<COLUMNS>(tile), word);
    }

    #[inline(always)]
    fn post_prefix(self, tile: u32, prefix: u32) {
        let word = self.prefix_state << COUNT_BITS | prefix;
        self.words.store_relaxed(own_word::<COLUMNS>(tile), word);
    }

    #[inline(always)]
    fn fold_earlier(self, tile: u32) -> u32 {
        let (mut sum, mut left) = (0, tile - self.first_tile);
        while left > 0 {
            let oldest = self
                .words
                .address_of(own_word::<COLUMNS>(self.first_tile + left))
                - BATCH as u64 * 4 * u64::from(COLUMNS);
            let rows = GlobalMut::<u32>::new(oldest, 0);
            let mut batch = [self.prefix_state << COUNT_BITS; BATCH];
            for (back, word) in batch.iter_mut().enumerate() {
                if (back as u32) < left {
                    *word = rows.load_relaxed((BATCH - 1 - back) as u64 * u64::from(COLUMNS));
                }
            }
            for &word in &batch {
                if word >> COUNT_BITS == self.prefix_state {
                    return sum + (word & COUNT_MASK);
                }
                if word >> COUNT_BITS != TOTAL {
                    break;
                }
                sum += word & COUNT_MASK;
                left -= 1;
            }
        }
        sum
    }
}
