//! One bit for each item, by which columns meet.

use warpladder_device::GlobalMut;

/// Which items are marked, and how many marks precede each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Marks {
    /// Bit `i % 32` of word `i / 32` is item `i`'s. They cover the [padded](Self::padded) items.
    pub words: GlobalMut<u32>,
    /// The marks before each group of items.
    pub ranks: GlobalMut<u64>,
    /// Holds the number of marks.
    pub count: GlobalMut<u64>,
    /// log2 of the items in a group.
    pub group_bits: u32,
}

impl Marks {
    /// The smallest group. Its bits are one vector.
    pub const GROUP: u64 = 128;

    /// No marks are wanted.
    pub const NONE: Self = Self {
        words: GlobalMut::EMPTY,
        ranks: GlobalMut::EMPTY,
        count: GlobalMut::EMPTY,
        group_bits: Self::GROUP.ilog2(),
    };

    /// `len`, rounded up to a multiple of every tile that reads or writes marks.
    pub fn padded(len: u64) -> u64 {
        len.max(1).next_multiple_of(8192)
    }

    /// The ranks, from that of an item's group on.
    #[inline(always)]
    pub fn ranks_from(self, item: u64) -> GlobalMut<u64> {
        self.ranks.skip(item >> self.group_bits)
    }

    /// The number of marks before an item, where groups are the smallest.
    #[inline(always)]
    pub fn rank(self, item: u64) -> u64 {
        let (group, in_group) = (item / Self::GROUP, (item % Self::GROUP) as u32);
        let mut words = [0; Self::GROUP as usize / 32];
        self.words
            .read_vector(group * words.len() as u64, &mut words);
        let mut before = 0;
        for (word, &bits) in words.iter().enumerate() {
            before += (bits & low_bits(in_group.saturating_sub(32 * word as u32))).count_ones();
        }
        self.ranks.read(group) + u64::from(before)
    }
}

#[inline(always)]
pub(super) fn low_bits(count: u32) -> u32 {
    if count < 32 {
        (1 << count) - 1
    } else {
        u32::MAX
    }
}

/// Where items go. Either side may be left out.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sides<T> {
    /// For the marked items.
    pub kept: GlobalMut<T>,
    /// For the others.
    pub rest: GlobalMut<T>,
}
