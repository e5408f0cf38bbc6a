//! Top-k: the first k items of each row, as a stable sort would order them.
//!
//! ```text
//! Narrow, digit by digit -> Collect -> Close -> sort the few candidates -> Finish
//! ```
//!
//! An item's *rank* is its ordinal and then its position, so no two are equal. Radix select narrows
//! a range of ranks until the items up to its end are at least k, and fit in the row's room.
//!
//! Each narrowing reads the row. So a long row is first narrowed on a sample, and if that guess
//! collects enough items and not too many, the exact launches have nothing to do.
//!
//! For a small k in rows that are not very long, [`Shortlist`] does it all in one or two launches.

mod collect;
mod narrow;
mod shortlist;

pub use collect::{Candidates, Close, Collect, Finish, TakeAll};
pub use narrow::{DIGIT_BITS, Digit, Narrow};
pub use shortlist::{MOST_SHORTLISTED, Parts, Shortlist};
use warpladder_device::{Global, GlobalMut, block};

use crate::grid::{Length, Share};
use crate::number::Word;
use crate::order::Order;

const THREADS: u32 = 512;

/// The items that a block has in flight.
pub const TILE: u64 = Share::<THREADS>::TILE;

/// An ordinal, and then a position in the row.
type Rank = [u64; 2];

/// One attempt to find each row's candidates.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Attempt {
    /// [`Self::WORDS`] zeros for each row.
    pub words: GlobalMut<u64>,
    /// How many items it needs.
    pub wanted: u64,
    /// The most that it may take.
    pub room: u64,
}

/// The words of a row. Zeros stand for the range of all ranks.
const LEAST: u64 = 0;
const NOT_GREATEST: u64 = 2;
const BELOW: u64 = 4;
const IS_SETTLED: u64 = 5;
const COLLECTED: u64 = 6;
const ARRIVALS: u64 = 7;

impl Attempt {
    /// The words of a row.
    pub const WORDS: u64 = 8;

    #[inline(always)]
    fn of_row(self, row: u64) -> GlobalMut<u64> {
        self.words.skip(row * Self::WORDS)
    }

    /// The ends of the row's range.
    #[inline(always)]
    fn range(self, row: u64) -> (Rank, Rank) {
        let (mut least, mut not_greatest) = ([0; 2], [0; 2]);
        self.of_row(row).read_vector(LEAST, &mut least);
        self.of_row(row)
            .read_vector(NOT_GREATEST, &mut not_greatest);
        (least, [!not_greatest[0], !not_greatest[1]])
    }

    /// How many candidates it collected from a row of `len` items, if those will do.
    #[inline(always)]
    fn success(self, row: u64, len: u64) -> Option<u64> {
        let collected = self.of_row(row).get(COLLECTED)?;
        (collected >= self.wanted.min(len) && collected <= self.room).then_some(collected)
    }
}

/// The rows, each of which several blocks read.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rows<W: Word> {
    /// All the items.
    pub input: Global<W>,
    /// The items in a row.
    pub len: Length,
    /// How they compare.
    pub order: Order<W::Key>,
    /// The attempt before this one, if any. A row in which it succeeded is left alone.
    pub earlier: Attempt,
    /// This attempt.
    pub attempt: Attempt,
    /// The blocks for each row.
    pub parts: u32,
}

impl<W: Word> Rows<W> {
    /// This block's row, its items, and its share of them, unless the row is done.
    #[inline(always)]
    fn of_block(self) -> Option<(u64, Global<W>, Share<THREADS>)> {
        let (row, len) = (u64::from(block::index() / self.parts), self.len.get());
        let share = Share {
            part: block::index() % self.parts,
            parts: self.parts,
        };
        let items = self.input.skip(row * len).take(len);
        self.earlier
            .success(row, len)
            .is_none()
            .then_some((row, items, share))
    }

    /// An item's ordinal, without the padding of a narrow one.
    #[inline(always)]
    fn ordinal(self, item: W) -> W::Key {
        item.ordinal(self.order) >> (8 * (size_of::<W::Key>() - size_of::<W>()) as u32)
    }
}

#[inline(always)]
fn is_at_most(one: Rank, other: Rank) -> bool {
    one[0] < other[0] || (one[0] == other[0] && one[1] <= other[1])
}
