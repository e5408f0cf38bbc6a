//! Asynchronous copies that a warp has started and not yet waited for.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::history::Record;
use super::{Access, Code};
use crate::ir::Transfer;
use crate::lanes::{LaneOrder, Mask, WARP, lanes, mask_where};
use crate::ptx::Space;

/// Sources are filed under each span of this many bytes that they touch: short ones, and long ones.
const SPANS: [u32; 2] = [16, 1024];

/// The load of a copy, or its store.
pub(super) struct AsyncCopy {
    pub pc: u32,
    pub transfer: Transfer,
    /// The address of the region.
    pub start: u64,
    pub offsets: [u32; WARP],
    pub pieces: u32,
    pub lanes: Mask,
    /// How many groups each lane had committed when it started.
    pub groups: [u32; WARP],
}

impl AsyncCopy {
    /// A load, as some of its lanes made it.
    pub fn access<'a>(&'a self, code: &'a Code, lanes: Mask, first_thread: u32) -> Access<'a> {
        Access {
            pc: self.pc,
            inst: &code.kernel.code[self.pc as usize],
            transfer: &self.transfer,
            space: Space::Global,
            start: self.start,
            lanes,
            order: LaneOrder::RISING,
            offsets: &self.offsets,
            pieces: self.pieces,
            first_thread,
        }
    }
}

#[derive(Default)]
pub(super) struct InFlight {
    pub copies: Vec<AsyncCopy>,
    /// How many groups each lane has committed.
    pub groups: [u32; WARP],
}

impl InFlight {
    pub fn start(&mut self, access: &Access<'_>) {
        self.copies.push(AsyncCopy {
            pc: access.pc,
            transfer: *access.transfer,
            start: access.start,
            offsets: *access.offsets,
            pieces: access.pieces,
            lanes: access.lanes,
            groups: self.groups,
        });
    }

    pub fn commit(&mut self, on: Mask) {
        lanes(on).for_each(|lane| self.groups[lane] += 1);
    }

    /// Ends the copies of the lanes `on`, but for their `left` newest groups.
    pub fn wait(&mut self, on: Mask, left: u32, mut land: impl FnMut(&AsyncCopy, Mask)) {
        self.copies.retain_mut(|copy| {
            let landed =
                copy.lanes & on & mask_where(|lane| self.groups[lane] - copy.groups[lane] > left);
            if landed != 0 {
                land(copy, landed);
            }
            copy.lanes &= !landed;
            copy.lanes != 0
        });
    }
}

/// The bytes of one region that copies are reading.
#[derive(Default)]
pub(super) struct Sources(FxHashMap<(u32, u32), Vec<Source>>);

#[derive(PartialEq)]
struct Source {
    thread: u32,
    pc: u32,
    bytes: Range<u32>,
}

/// Each with the length and number of a span that it is filed under.
fn sources(access: &Access<'_>) -> impl Iterator<Item = ((u32, u32), Source)> {
    let span = SPANS[usize::from(access.pieces > 1)];
    lanes(access.lanes).flat_map(move |lane| {
        let bytes = access.range(lane);
        (bytes.start / span..bytes.end.div_ceil(span)).map(move |number| {
            let source = Source {
                thread: access.first_thread + lane as u32,
                pc: access.pc,
                bytes: bytes.clone(),
            };
            ((span, number), source)
        })
    })
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, access: &Access<'_>) {
        for (span, source) in sources(access) {
            self.0.entry(span).or_default().push(source);
        }
    }

    pub fn remove(&mut self, access: &Access<'_>) {
        for (span, source) in sources(access) {
            let Some(list) = self.0.get_mut(&span) else {
                continue;
            };
            if let Some(index) = list.iter().rposition(|other| *other == source) {
                list.swap_remove(index);
            }
            if list.is_empty() {
                self.0.remove(&span);
            }
        }
    }

    /// A copy that is reading any of the bytes of this aligned access.
    pub fn reader(&self, offset: u32, bytes: u8) -> Option<Record> {
        let lists = SPANS.map(|span| self.0.get(&(span, offset / span)));
        let overlaps =
            |it: &&Source| it.bytes.start < offset + u32::from(bytes) && offset < it.bytes.end;
        let source = lists.into_iter().flatten().flatten().find(overlaps)?;
        Some(Record {
            thread: source.thread | Record::IN_FLIGHT,
            time: u32::MAX,
            tag: source.pc | Record::WEAK,
        })
    }
}
