//! Loads, stores and atomics: from addresses to regions.

use super::warp::Warp;
use super::{Block, Machine, Step, bytes};
use crate::ir::{Action, Role, Strength, Transfer};
use crate::lanes::{LaneOrder, Mask, WARP, each, first, mask_where, spread};
use crate::memory::address;
use crate::observe::Access;
use crate::ptx::Space;

/// Lanes whose addresses lie in one region.
struct Group {
    lanes: Mask,
    /// The address of the region.
    start: u64,
    /// Zero for the other lanes.
    offsets: [u32; WARP],
}

impl Group {
    /// The lanes of `left` that address the same region as its first.
    #[inline(always)]
    fn of(left: Mask, low: &[u32; WARP], high: &[u32; WARP]) -> Group {
        let window = high[first(left)];
        let naming_bits = if window == address::SHARED {
            !0 << address::SHARED_SHIFT
        } else {
            0
        };
        let start = low[first(left)] & naming_bits;
        let lanes = left
            & mask_where(|lane| (high[lane] ^ window) | ((low[lane] & naming_bits) ^ start) == 0);
        let offsets = each(|lane| low[lane] & !naming_bits & spread(lanes, lane));
        Group {
            lanes,
            start: u64::from(window) << 32 | u64::from(start),
            offsets,
        }
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn transfer(
        &mut self,
        block: &mut Block,
        warp: &mut Warp<'_>,
        pc: u32,
        transfer: &Transfer,
        on: Mask,
    ) -> Step {
        match (transfer.role, transfer.action) {
            (Role::Bulk, Action::Load) => return Ok(()),
            (Role::Bulk, _) => return self.copy_bulk(block, warp, pc, on),
            _ => {}
        }
        let inst = &self.kernel.code[pc as usize];
        let base = warp.registers.words(inst.src[0]);
        let low = each(|lane| base[lane].wrapping_add_signed(transfer.offset));
        let high = match transfer.space {
            Space::Shared => [address::SHARED; WARP],
            Space::Local => [address::LOCAL; WARP],
            _ => {
                let high = warp.registers.words(inst.src[1]);
                let sign = (transfer.offset >> 31) as u32;
                each(|lane| {
                    high[lane]
                        .wrapping_add(sign)
                        .wrapping_add(u32::from(low[lane] < base[lane]))
                })
            }
        };
        warp.laps
            .note(low[first(on)], transfer.strength != Strength::Weak);

        if transfer.role == Role::MatrixRows {
            self.check_unused_rows(block, warp, pc, transfer, (&low, &high))?;
        }

        let mut left = on;
        while left != 0 {
            let mut group = Group::of(left, &low, &high);
            left &= !group.lanes;
            self.serve(block, warp, pc, transfer, &mut group)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn check_unused_rows(
        &mut self,
        block: &Block,
        warp: &Warp<'_>,
        pc: u32,
        transfer: &Transfer,
        (low, high): (&[u32; WARP], &[u32; WARP]),
    ) -> Step {
        let bad = warp.live & mask_where(|lane| !low[lane].is_multiple_of(16));
        if bad == 0 || self.config.card.sm() >= 80 {
            return Ok(());
        }
        let lane = first(bad);
        let at = u64::from(high[lane]) << 32 | u64::from(low[lane]);
        Err(self.bad_access(block, pc, warp.thread(lane), transfer, at, true))
    }

    #[inline(always)]
    fn serve(
        &mut self,
        block: &mut Block,
        warp: &mut Warp<'_>,
        pc: u32,
        transfer: &Transfer,
        group: &mut Group,
    ) -> Step {
        let (lanes, start, offsets) = (group.lanes, group.start, &mut group.offsets);
        let mut base = 0;
        let (space, region) = match (start >> 32) as u32 {
            address::SHARED => {
                let array = address::shared_array(start);
                base = self.kernel.shared.get(array).map_or(0, |array| array.base);
                if base != 0 {
                    subtract_base(offsets, lanes, base);
                }
                (Space::Shared, block.shared.get_mut(array))
            }
            address::LOCAL => (Space::Local, Some(&mut warp.local)),
            address::PARAMETERS => (
                Space::Param,
                Some(&mut self.parameters).filter(|_| transfer.action == Action::Load),
            ),
            window => (
                Space::Global,
                self.memory.find(window).map(|index| {
                    let region = &mut self.memory.regions[index];
                    if region.is_mirrored {
                        if region.is_stale {
                            region.refresh(&(self.fetch)(start));
                        }
                        self.progress.note_host_memory(transfer);
                    }
                    region
                }),
            ),
        };
        let is_allowed = transfer.space == space
            || matches!(
                (transfer.space, space),
                (Space::Generic | Space::Param, _) | (Space::Const, Space::Global)
            );
        let (frame, size) = (self.kernel.local_bytes as u32, u32::from(transfer.bytes));
        let length = match &region {
            Some(_) if space == Space::Local && is_allowed => frame,
            Some(region) if is_allowed => region.bytes.len() as u32,
            _ => 0,
        };
        let starts_below = (length + 1).saturating_sub(size);
        let bad = lanes
            & mask_where(|lane| {
                (offsets[lane] >= starts_below) | (offsets[lane] & (size - 1) != 0)
            });
        let Some(region) = region.filter(|_| bad == 0) else {
            let (thread, offset) = (warp.thread(first(bad)), offsets[first(bad)]);
            return Err(self.bad_access(
                block,
                pc,
                thread,
                transfer,
                start + u64::from(offset.wrapping_add(base)),
                offset < starts_below,
            ));
        };
        if space == Space::Local {
            spread_over_frames(offsets, frame);
        }

        let order = match transfer.action {
            Action::Atomic(..) => LaneOrder::shuffled(self.random.next()),
            _ => LaneOrder::RISING,
        };
        let (inst, first_thread) = (&self.kernel.code[pc as usize], warp.first_thread);
        let access = Access {
            pc,
            inst,
            transfer,
            space,
            start,
            lanes,
            order,
            offsets,
            pieces: 1,
            first_thread,
        };
        if self.observers.watches_memory {
            self.observers.before_access(
                &access,
                &warp.registers,
                region,
                &block.order,
                &mut warp.watch,
            );
        }
        let (memory, registers) = (&mut region.bytes[..], &mut warp.registers);
        let changed = match transfer.action {
            Action::Load => {
                bytes::load(memory, offsets, lanes, transfer.element, inst, registers);
                false
            }
            Action::Store => {
                bytes::store(memory, offsets, lanes, transfer.element, inst, registers)
            }
            Action::Atomic(atomic, ty) => {
                let flush = space == Space::Global;
                bytes::update(
                    memory,
                    offsets,
                    (lanes, order),
                    (atomic, ty, flush),
                    inst,
                    registers,
                )
            }
        };
        self.progress.changes += u64::from(changed);
        self.observers.after_access(&access, region);
        Ok(())
    }
}

#[inline(never)]
fn subtract_base(offsets: &mut [u32; WARP], lanes: Mask, base: u32) {
    *offsets = each(|lane| offsets[lane].wrapping_sub(base & spread(lanes, lane)));
}

/// Out of line, or the compiler would do it for every access and then choose.
#[inline(never)]
fn spread_over_frames(offsets: &mut [u32; WARP], frame: u32) {
    *offsets = each(|lane| offsets[lane] + lane as u32 * frame);
}
