//! Asynchronous copies that a warp has started and not yet waited for.

use super::Access;
use crate::lanes::{Mask, WARP, lanes, mask_where};
use crate::memory::address;

pub(super) struct AsyncCopy {
    pub pc: u32,
    /// Which of the block's shared arrays it writes.
    pub array: usize,
    pub offsets: [u32; WARP],
    pub bytes: u8,
    pub lanes: Mask,
    /// How many groups each lane had committed when it started.
    pub groups: [u32; WARP],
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
            array: address::shared_array(access.start),
            offsets: *access.offsets,
            bytes: access.transfer.bytes,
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
            land(copy, landed);
            copy.lanes &= !landed;
            copy.lanes != 0
        });
    }
}
