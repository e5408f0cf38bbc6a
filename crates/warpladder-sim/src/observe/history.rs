//! What the race check remembers of a region. For each cell it keeps the last write and the last
//! read, one earlier one of each, and in a [`Crowd`] any others that those cannot stand for.
//!
//! A page's cells are as wide as its narrowest access, and each plane is made when first needed,
//! so a buffer that is only read once, or only written once, costs one plane.

use rustc_hash::FxHashMap;

use super::crowd::Crowd;
use super::in_flight::{AsyncCopy, Sources};
use super::order::Published;
use super::readers::Readers;
use crate::lanes::{Mask, lanes};

pub(super) const PAGE_BYTES: u32 = 2048;
const WIDEST_CELL_SHIFT: u32 = 4;

/// One access. Time zero stands for none.
#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    pub thread: u32,
    pub time: u32,
    /// The instruction, with its class.
    pub tag: u32,
}

impl Record {
    /// A class: atomic towards every thread that can reach the region.
    pub const ATOMIC: u32 = 1 << 31;
    /// A class: atomic towards no thread.
    pub const WEAK: u32 = 1 << 30;
    /// A class: a load through the read-only cache, which conflicts with any write of the launch.
    pub const READ_ONLY: u32 = 1 << 29;
    const CLASSES: u32 = Record::ATOMIC | Record::WEAK | Record::READ_ONLY;
    /// In `thread`: a copy that is in flight, which not even its own thread follows.
    pub const IN_FLIGHT: u32 = 1 << 31;

    pub fn pc(self) -> u32 {
        self.tag & !Record::CLASSES
    }

    /// Zero for an access that is atomic towards some threads only.
    #[inline(always)]
    pub fn class(self) -> u32 {
        self.tag & Record::CLASSES
    }
}

/// A record for each cell of a page, or none at all.
#[derive(Default)]
pub(super) struct Plane(Box<[Record]>);

impl Plane {
    #[inline(always)]
    pub fn get(&self, cell: usize) -> Record {
        self.0.get(cell).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn set(&mut self, cell: usize, record: Record, shift: u32) {
        match self.0.get_mut(cell) {
            Some(place) => *place = record,
            None => self.create(shift)[cell] = record,
        }
    }

    pub fn clear(&mut self, cell: usize) {
        if let Some(place) = self.0.get_mut(cell) {
            *place = Record::default();
        }
    }

    #[cold]
    fn create(&mut self, shift: u32) -> &mut [Record] {
        self.0 = vec![Record::default(); (PAGE_BYTES >> shift) as usize].into();
        &mut self.0
    }
}

/// The reads of a page, or its writes.
#[derive(Default)]
pub(super) struct Side {
    pub last: Plane,
    /// Of the earlier accesses, the one that is hardest to be ordered after.
    pub earlier: Plane,
    /// No record in `earlier` or in a crowd is later than this.
    pub displaced: u32,
}

impl Side {
    #[inline(always)]
    pub fn both(&self, cell: usize) -> [Record; 2] {
        [self.last.get(cell), self.earlier.get(cell)]
    }
}

/// What a cell holds that is not settled, in a byte. It spares most accesses a look at the records,
/// which seldom fit in the host's cache.
pub(super) mod mark {
    /// It may have such reads, or such writes.
    pub const fn used(is_write: bool) -> u8 {
        1 << is_write as u8
    }

    /// Its records stand for any further plain read, or for any further atomic write.
    pub const fn saturated(is_write: bool) -> u8 {
        4 << is_write as u8
    }
}

pub(super) struct Page {
    /// A cell is `1 << shift` bytes.
    pub shift: u32,
    pub writes: Side,
    pub reads: Side,
    crowds: Box<[Option<Box<Crowd>>]>,
    /// A [`mark`] for each cell.
    pub marks: Vec<u8>,
    /// The marks are of the accesses since this time.
    pub marked_since: u32,
}

impl Page {
    /// The cells of an access of `1 << size_shift` bytes.
    #[inline(always)]
    pub fn cells(&mut self, offset: u32, size_shift: u32) -> std::ops::Range<usize> {
        if size_shift < self.shift {
            self.refine(size_shift);
        }
        let first = ((offset % PAGE_BYTES) >> self.shift) as usize;
        first..first + (1 << (size_shift - self.shift))
    }

    #[inline(always)]
    pub fn side(&mut self, is_write: bool) -> &mut Side {
        if is_write {
            &mut self.writes
        } else {
            &mut self.reads
        }
    }

    #[inline(always)]
    pub fn crowd(&self, cell: usize) -> Option<&Crowd> {
        self.crowds.get(cell)?.as_deref()
    }

    pub fn crowd_mut(&mut self, cell: usize) -> Option<&mut Crowd> {
        self.crowds.get_mut(cell)?.as_deref_mut()
    }

    pub fn make_crowd(&mut self, cell: usize) -> &mut Crowd {
        if self.crowds.is_empty() {
            self.crowds = vec![None; (PAGE_BYTES >> self.shift) as usize].into();
        }
        self.crowds[cell].get_or_insert_default()
    }

    /// Starts the marks afresh. A copy may be in flight, and that is never settled.
    #[inline(never)]
    pub fn settle(&mut self, time: u32, has_copies: bool) {
        self.marks.clear();
        self.marks.resize(
            (PAGE_BYTES >> self.shift) as usize,
            if has_copies { mark::used(true) } else { 0 },
        );
        self.marked_since = time;
    }

    #[cold]
    fn refine(&mut self, shift: u32) {
        fn split<T: Clone>(cells: &mut Box<[T]>, finer: u32) {
            *cells = (0..cells.len() << finer)
                .map(|cell| cells[cell >> finer].clone())
                .collect();
        }
        let finer = self.shift - shift;
        for side in [&mut self.writes, &mut self.reads] {
            split(&mut side.last.0, finer);
            split(&mut side.earlier.0, finer);
        }
        split(&mut self.crowds, finer);
        self.marks = (0..self.marks.len() << finer)
            .map(|cell| self.marks[cell >> finer])
            .collect();
        self.shift = shift;
    }
}

/// The accesses to one region in this launch.
#[derive(Default)]
pub(crate) struct History {
    pages: Vec<Page>,
    /// By offset.
    pub(super) published: FxHashMap<u32, Published>,
    pub(super) has_copies: bool,
    pub(super) sources: Sources,
    pub(super) readers: Readers,
    /// No record of a read is later than this, so after a barrier a write need not look at any.
    pub(super) latest_read: u32,
    /// Likewise, for a read.
    pub(super) latest_write: u32,
    /// Likewise, of the writes that are not atomic.
    pub(super) latest_plain_write: u32,
}

impl History {
    pub fn is_blank(&self) -> bool {
        self.pages.is_empty()
    }

    pub(super) fn page(&self, offset: u32) -> Option<&Page> {
        self.pages.get((offset / PAGE_BYTES) as usize)
    }

    /// The pages, at least as far as the one that holds `offset`.
    #[inline(always)]
    pub(super) fn pages_through(&mut self, offset: u32) -> &mut [Page] {
        let count = (offset / PAGE_BYTES) as usize + 1;
        if self.pages.len() < count {
            self.pages.resize_with(count, || Page {
                shift: WIDEST_CELL_SHIFT,
                writes: Side::default(),
                reads: Side::default(),
                crowds: Box::default(),
                marks: Vec::new(),
                marked_since: 0,
            });
        }
        &mut self.pages
    }

    /// Each cell that was written, or each that was read, in order: its bytes, and an access to it
    /// that is atomic only if all were.
    pub(super) fn touched(&self, is_write: bool, mut visit: impl FnMut(u32, u32, Record)) {
        for (page, number) in self.pages.iter().zip(0..) {
            let side = if is_write { &page.writes } else { &page.reads };
            for (cell, &last) in side.last.0.iter().enumerate() {
                if last.time == 0 {
                    continue;
                }
                let crowd = || page.crowd(cell)?.list(is_write, false).records().next();
                let plain = (side.both(cell).into_iter())
                    .find(|it| it.time != 0 && it.class() != Record::ATOMIC)
                    .or_else(crowd);
                let start = number * PAGE_BYTES + ((cell as u32) << page.shift);
                visit(start, start + (1 << page.shift), plain.unwrap_or(last));
            }
        }
    }

    /// The lanes `on` have waited for `copy`, which becomes an ordinary write of theirs.
    pub(super) fn land(&mut self, copy: &AsyncCopy, on: Mask, first_thread: u32, time: u32) {
        for lane in lanes(on) {
            let record = Record {
                thread: first_thread + lane as u32,
                time,
                tag: copy.pc | Record::WEAK,
            };
            let size_shift = copy.transfer.bytes.ilog2();
            for offset in (0..copy.pieces).map(|piece| copy.offsets[lane] + (piece << size_shift)) {
                let page = &mut self.pages[(offset / PAGE_BYTES) as usize];
                for cell in page.cells(offset, size_shift) {
                    page.writes.last.set(cell, record, page.shift);
                }
            }
        }
    }

    /// A copy or product that the last block never waited for is not the next block's concern.
    pub fn abandon_copies(&mut self) {
        if self.has_copies || !self.readers.is_empty() {
            *self = History::default();
        }
    }
}
