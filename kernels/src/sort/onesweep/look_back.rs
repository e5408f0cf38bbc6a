//! Decoupled look-back for one count per digit value.
//!
//! Thread `d` of each tile posts the tile's count of value `d`, walks back over earlier tiles
//! adding up theirs until it meets a prefix, and then posts its own prefix.

use warpladder_device::{GlobalMut, thread};

use crate::sort::key::RADIX;

/// A word is a 2-bit state above a 30-bit count.
const COUNT_BITS: u32 = 30;
const COUNT_MASK: u32 = (1 << COUNT_BITS) - 1;
const TOTAL: u32 = 1;

/// A checkpoint is the pass's number, from 1, above a count of this many bits.
const CHECKPOINT_BITS: u32 = 56;

/// Tiles read per round trip. One at a time, tiles would start faster than a walk passes them.
const BATCH: usize = 8;

/// The words through which the tiles of a pass learn how many keys go before theirs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LookBack {
    /// [`RADIX`] for each tile, zeroed before the first pass.
    pub words: GlobalMut<u32>,
    /// [`RADIX`] for each chain, zeroed before the first pass. A prefix has only 30 bits, so the
    /// walk stops at the start of a chain, where the full count is posted.
    pub checkpoints: GlobalMut<u64>,
    /// log2 of the tiles in a chain, which together hold at most [`Self::MOST_KEYS_IN_CHAIN`].
    pub chain_bits: u32,
    /// Which pass this is, counting only those that run.
    pub pass: u32,
}

impl LookBack {
    /// What a prefix can count.
    pub const MOST_KEYS_IN_CHAIN: u32 = COUNT_MASK;

    /// A pass leaves a prefix in every word. The next gives its own a different state, and so the
    /// words are cleared only once.
    #[inline(always)]
    fn prefix_state(self) -> u32 {
        2 + self.pass % 2
    }

    #[inline(always)]
    fn own_word(row: u32) -> u64 {
        u64::from(row) * u64::from(RADIX) + u64::from(thread::index())
    }

    /// Posts this thread's count for `tile`.
    #[inline(always)]
    pub fn post_total(self, tile: u32, count: u32) {
        self.words
            .store_relaxed(Self::own_word(tile), TOTAL << COUNT_BITS | count);
    }

    /// The sum of this thread's counts from `first_tile` up to `tile`, whose own count is `count`.
    #[inline(always)]
    pub fn count_before(self, tile: u32, first_tile: u32, count: u32) -> u64 {
        let chain = tile >> self.chain_bits;
        let chain_start = chain << self.chain_bits;

        let in_chain = self.walk_back(tile, chain_start.max(first_tile));
        let prefix = self.prefix_state() << COUNT_BITS | (in_chain + count);
        self.words.store_relaxed(Self::own_word(tile), prefix);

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
                .store_relaxed(Self::own_word(chain + 1), checkpoint);
        }
        before
    }

    #[inline(always)]
    fn walk_back(self, tile: u32, stop: u32) -> u32 {
        let (mut sum, mut left) = (0, tile - stop);
        while left > 0 {
            let oldest = self.words.address_of(Self::own_word(stop + left))
                - BATCH as u64 * 4 * u64::from(RADIX);
            let rows = GlobalMut::<u32>::new(oldest, 0);
            let mut batch = [self.prefix_state() << COUNT_BITS; BATCH];
            for (back, word) in batch.iter_mut().enumerate() {
                if (back as u32) < left {
                    *word = rows.load_relaxed((BATCH - 1 - back) as u64 * u64::from(RADIX));
                }
            }
            for &word in &batch {
                if word >> COUNT_BITS == self.prefix_state() {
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

    #[inline(always)]
    fn wait_for_checkpoint(self, chain: u32) -> u64 {
        loop {
            let checkpoint = self.checkpoints.load_relaxed(Self::own_word(chain));
            if checkpoint >> CHECKPOINT_BITS == u64::from(self.pass + 1) {
                return checkpoint & ((1 << CHECKPOINT_BITS) - 1);
            }
        }
    }
}
