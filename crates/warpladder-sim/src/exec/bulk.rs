//! `cp.async.bulk` into shared memory. The copy is made at once, and the race check keeps it in flight.

use super::warp::Warp;
use super::{Block, Machine, Step};
use crate::ir::{Op, PIECE_BYTES};
use crate::lanes::{LaneOrder, Mask, WARP, lanes};
use crate::memory::{Region, address};
use crate::observe::Access;

/// The first piece of these that is misaligned or outside the region, and whether it is inside.
fn stray(region: Option<&Region>, offset: u32, pieces: u32) -> Option<(u64, bool)> {
    let room = region.map_or(0, |it| it.bytes.len().saturating_sub(offset as usize)) / PIECE_BYTES;
    if !(offset as usize).is_multiple_of(PIECE_BYTES) {
        return Some((0, room > 0));
    }
    (room < pieces as usize).then_some(((room * PIECE_BYTES) as u64, false))
}

impl Machine<'_> {
    /// Runs the copy whose store is at `pc`, and whose load is just before.
    #[inline(never)]
    pub(super) fn copy_bulk(
        &mut self,
        block: &mut Block,
        warp: &mut Warp<'_>,
        pc: u32,
        on: Mask,
    ) -> Step {
        let kernel = self.kernel;
        let [load, store] = [pc - 1, pc].map(|pc| match &kernel.code[pc as usize].op {
            Op::Memory(transfer) => (pc, transfer),
            _ => unreachable!("a copy is two transfers"),
        });
        let src = &kernel.code[pc as usize].src;
        for lane in lanes(on) {
            let [to, bytes, low, high] = [0, 2, 3, 4].map(|at| warp.registers.words(src[at])[lane]);
            let pieces = bytes.div_ceil(PIECE_BYTES as u32);
            if pieces == 0 {
                continue;
            }
            let from =
                (u64::from(high) << 32 | u64::from(low)).wrapping_add_signed(load.1.offset.into());
            let to = u64::from(address::SHARED) << 32
                | u64::from(to.wrapping_add_signed(store.1.offset));
            let (buffer, array) = (
                self.memory.find((from >> 32) as u32),
                address::shared_array(to),
            );
            let base = kernel.shared.get(array).map_or(0, |array| array.base);
            let starts = [
                from >> 32 << 32,
                to >> address::SHARED_SHIFT << address::SHARED_SHIFT,
            ];
            let offsets = [from as u32, ((to - starts[1]) as u32).wrapping_sub(base)];
            let regions = [
                buffer.map(|it| &self.memory.regions[it]),
                block.shared.get(array),
            ];
            let strays = [0, 1].map(|side| stray(regions[side], offsets[side], pieces));
            for (((pc, transfer), start), stray) in
                [(load, from), (store, to)].into_iter().zip(strays)
            {
                if let Some((past, is_inside)) = stray {
                    let thread = warp.thread(lane);
                    return Err(self.bad_access(
                        block,
                        pc,
                        thread,
                        transfer,
                        start + past,
                        is_inside,
                    ));
                }
            }

            let source = &mut self.memory.regions[buffer.expect("it is in bounds")];
            if source.is_mirrored && source.is_stale {
                source.refresh(&(self.fetch)(starts[0]));
            }
            let (target, length) = (&mut block.shared[array], pieces as usize * PIECE_BYTES);
            target.bytes[offsets[1] as usize..][..length]
                .copy_from_slice(&source.bytes[offsets[0] as usize..][..length]);
            let offsets = offsets.map(|offset| [offset; WARP]);
            let accesses = [(0, load), (1, store)].map(|(side, (pc, transfer))| Access {
                pc,
                inst: &kernel.code[pc as usize],
                transfer,
                space: transfer.space,
                start: starts[side],
                lanes: 1 << lane,
                order: LaneOrder::RISING,
                offsets: &offsets[side],
                pieces,
                first_thread: warp.first_thread,
            });
            self.observers.copy_bulk(
                &accesses,
                &warp.registers,
                [source, target],
                &block.order,
                &mut warp.watch,
            );
            // So that the limit on instructions bounds the time of an endless loop of copies.
            self.instructions += u64::from(pieces);
        }
        Ok(())
    }
}
