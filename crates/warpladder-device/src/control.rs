//! How blocks of one launch hand results to each other.
//!
//! A stream owns one control buffer, zeroed when it is allocated and from then on advanced only by
//! kernels. So no launch needs a memset before it, and a replayed CUDA graph stays right.

use crate::intrinsics::memory;
use crate::{GlobalMut, Item, block, grid, thread};

/// The control buffer of a stream: a ticket counter, the launch number, and tagged words.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Control {
    words: GlobalMut<u64>,
}

const TICKETS: u64 = 0;
const LAUNCHES: u64 = 1;

impl Control {
    /// The words ahead of the first mailbox: one cache line.
    pub const HEADER_WORDS: u64 = 16;

    /// Wraps the buffer.
    pub fn new(words: GlobalMut<u64>) -> Self {
        Self { words }
    }

    /// Tells every thread whether its block is the last of the grid to get here. That block sees
    /// all that the others wrote before they did. Every thread calls it, once per launch.
    #[inline(always)]
    pub fn arrive_last(self) -> bool {
        block::sync();
        let last = grid::blocks() - 1;
        // The counter wraps to zero at the last ticket, ready for the next launch.
        let tickets = self.words.address_of(TICKETS);
        block::sync_any(thread::index() == 0 && memory::count_and_wrap(tickets, last) == last)
    }

    /// The tag that marks this launch's mail, which none of the 2^32 - 1 launches before it used.
    #[inline(always)]
    pub fn tag(self) -> u32 {
        (self.words.load_relaxed(LAUNCHES) as u32).wrapping_add(1)
    }

    /// Retires `tag`. One thread calls it, once it knows that every block has read the tag.
    #[inline(always)]
    pub fn retire(self, tag: u32) {
        self.words.store_relaxed(LAUNCHES, tag.into());
    }

    /// Mailbox number `index`, where all the mailboxes of a launch hold a `T`.
    #[inline(always)]
    pub fn mailbox<T: Item>(self, index: u64, tag: u32) -> Mailbox<T> {
        let words = self
            .words
            .skip(Self::HEADER_WORDS + index * Mailbox::<T>::WORDS);
        Mailbox {
            words,
            tag,
            item: core::marker::PhantomData,
        }
    }
}

/// A value that one thread posts and others wait for.
///
/// Each 32 bits of it travel in one 64-bit word with the launch's tag. A word is therefore either
/// stale or complete, and neither side needs a fence.
#[derive(Clone, Copy, Debug)]
pub struct Mailbox<T> {
    words: GlobalMut<u64>,
    tag: u32,
    item: core::marker::PhantomData<T>,
}

impl<T: Item> Mailbox<T> {
    /// The control words that one mailbox takes.
    pub const WORDS: u64 = {
        assert!(
            align_of::<T>() >= 4,
            "mailed items must be aligned to 4 bytes or more"
        );
        size_of::<T>() as u64 / 4
    };

    /// Posts the value, once per launch.
    #[inline(always)]
    pub fn post(self, value: T) {
        let pieces: &[u32] = bytemuck::cast_slice(core::slice::from_ref(&value));
        for (index, &piece) in pieces.iter().enumerate() {
            self.words
                .store_relaxed(index as u64, u64::from(self.tag) << 32 | u64::from(piece));
        }
    }

    /// Waits for the value. Its poster must be in an earlier block, which is sure to be running.
    #[inline(always)]
    pub fn wait(self) -> T {
        let mut value = T::zeroed();
        loop {
            let mut complete = true;
            let pieces: &mut [u32] = bytemuck::cast_slice_mut(core::slice::from_mut(&mut value));
            for (index, piece) in pieces.iter_mut().enumerate() {
                let word = self.words.load_relaxed(index as u64);
                complete &= (word >> 32) as u32 == self.tag;
                *piece = word as u32;
            }
            if complete {
                return value;
            }
        }
    }
}

impl<T: Item> Mailbox<T> {
    /// What the mailbox holds now, and whether that is the value. If not, it is rubbish.
    #[inline(always)]
    pub fn peek(self) -> (T, bool) {
        let (mut value, mut stale) = (T::zeroed(), 0);
        let pieces: &mut [u32] = bytemuck::cast_slice_mut(core::slice::from_mut(&mut value));
        for (index, piece) in pieces.iter_mut().enumerate() {
            let [low, tag]: [u32; 2] = bytemuck::cast(self.words.load_relaxed(index as u64));
            (*piece, stale) = (low, stale | (tag ^ self.tag));
        }
        (value, stale == 0)
    }
}
