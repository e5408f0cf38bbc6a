//! What the race check remembers of a region: for each cell, its last write, its last read, and
//! the one earlier read that is hardest to be ordered after.
//!
//! A page's cells are as wide as its narrowest access, and each of the three planes is made when
//! first needed, so a buffer that is only read, or only written, costs a third.

use rustc_hash::FxHashMap;

use super::in_flight::AsyncCopy;
use super::order::Published;
use crate::lanes::{Mask, lanes};

pub(super) const PAGE_BYTES: u32 = 2048;
const WIDEST_CELL_SHIFT: u32 = 4;

/// One access. Time zero stands for none.
#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    pub thread: u32,
    pub time: u32,
    /// The instruction, with [`Record::ATOMIC`].
    pub tag: u32,
}

impl Record {
    /// In `tag`: the access is atomic towards every thread that can reach the region.
    pub const ATOMIC: u32 = 1 << 31;
    /// In `thread`: a copy that is in flight, which not even its own thread follows.
    pub const IN_FLIGHT: u32 = 1 << 31;

    pub fn pc(self) -> u32 {
        self.tag & !Record::ATOMIC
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

    #[cold]
    fn create(&mut self, shift: u32) -> &mut [Record] {
        self.0 = vec![Record::default(); (PAGE_BYTES >> shift) as usize].into();
        &mut self.0
    }
}

pub(super) struct Page {
    /// A cell is `1 << shift` bytes.
    pub shift: u32,
    pub writes: Plane,
    pub reads: Plane,
    pub earlier_reads: Plane,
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

    #[cold]
    fn refine(&mut self, shift: u32) {
        let finer = self.shift - shift;
        for Plane(records) in [&mut self.writes, &mut self.reads, &mut self.earlier_reads] {
            *records = (0..records.len() << finer)
                .map(|cell| records[cell >> finer])
                .collect();
        }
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
    /// No record of a read is later than this, so after a barrier a write need not look at any.
    pub(super) latest_read: u32,
    /// Likewise, for a read.
    pub(super) latest_write: u32,
}

impl History {
    pub fn is_blank(&self) -> bool {
        self.pages.is_empty()
    }

    /// The pages, at least as far as the one that holds `offset`.
    #[inline(always)]
    pub(super) fn pages_through(&mut self, offset: u32) -> &mut [Page] {
        let count = (offset / PAGE_BYTES) as usize + 1;
        if self.pages.len() < count {
            let (shift, plane) = (WIDEST_CELL_SHIFT, Plane::default);
            self.pages.resize_with(count, || Page {
                shift,
                writes: plane(),
                reads: plane(),
                earlier_reads: plane(),
            });
        }
        &mut self.pages
    }

    /// The lanes `on` have waited for `copy`, which becomes an ordinary write of theirs.
    pub(super) fn land(&mut self, copy: &AsyncCopy, on: Mask, first_thread: u32, time: u32) {
        for lane in lanes(on) {
            let record = Record {
                thread: first_thread + lane as u32,
                time,
                tag: copy.pc,
            };
            let page = &mut self.pages[(copy.offsets[lane] / PAGE_BYTES) as usize];
            for cell in page.cells(copy.offsets[lane], copy.bytes.ilog2()) {
                page.writes.set(cell, record, page.shift);
            }
        }
    }

    /// A copy that the last block never waited for is not the next block's concern.
    pub fn abandon_copies(&mut self) {
        if self.has_copies {
            *self = History::default();
        }
    }
}
