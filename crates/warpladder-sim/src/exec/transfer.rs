//! Loads, stores and atomics.

use super::warp::Warp;
use super::{Block, Halt, Machine, Registers, Step, scalar};
use crate::ir::{Action, Atomic, Inst, Strength, Transfer};
use crate::lanes::{ALL_LANES, LaneOrder, Mask, WARP, each, first, lanes, mask_where, spread};
use crate::memory::address;
use crate::observe::Access;
use crate::ptx::{Space, Type};
use crate::{FaultKind, Finding};

impl Machine<'_> {
    /// Serves the lanes in groups, each of which addresses one region. Most often there is one.
    #[inline(always)]
    pub(super) fn transfer(
        &mut self,
        block: &mut Block,
        warp: &mut Warp<'_>,
        pc: u32,
        transfer: &Transfer,
        on: Mask,
    ) -> Step {
        let inst = &self.kernel.code[pc as usize];
        let base = warp.registers.words(inst.src[0]);
        let low = each(|lane| base[lane].wrapping_add_signed(transfer.offset));
        let high = match transfer.space {
            Space::Shared => [address::SHARED; WARP],
            Space::Local => [address::LOCAL; WARP],
            _ => {
                let (high, sign) = (
                    warp.registers.words(inst.src[1]),
                    (transfer.offset >> 31) as u32,
                );
                each(|lane| {
                    high[lane]
                        .wrapping_add(sign)
                        .wrapping_add(u32::from(low[lane] < base[lane]))
                })
            }
        };
        warp.laps
            .note(low[first(on)], transfer.strength != Strength::Weak);

        let (mut left, size) = (on, u32::from(transfer.bytes));
        while left != 0 {
            let lead = first(left);
            let window = high[lead];
            let start = if window == address::SHARED {
                low[lead] & !0 << address::SHARED_SHIFT
            } else {
                0
            };
            let naming_bits = if window == address::SHARED {
                !0 << address::SHARED_SHIFT
            } else {
                0
            };
            let group = left
                & mask_where(|lane| (high[lane] == window) & (low[lane] & naming_bits == start));
            left &= !group;

            let (space, region) = match window {
                address::SHARED => (
                    Space::Shared,
                    block
                        .shared
                        .get_mut(((start >> address::SHARED_SHIFT) as usize).wrapping_sub(1)),
                ),
                address::LOCAL => (Space::Local, Some(&mut warp.local)),
                address::PARAMETERS => (
                    Space::Param,
                    Some(&mut self.parameters).filter(|_| transfer.action == Action::Load),
                ),
                _ => (
                    Space::Global,
                    self.memory
                        .find(window)
                        .map(|index| &mut self.memory.regions[index]),
                ),
            };
            let is_allowed = matches!(transfer.space, Space::Generic | Space::Param)
                || transfer.space == space
                || (transfer.space, space) == (Space::Const, Space::Global);
            let frame = self.kernel.local_bytes as u32;
            let length = match &region {
                Some(_) if space == Space::Local && is_allowed => frame,
                Some(region) if is_allowed => region.bytes.len() as u32,
                _ => 0,
            };
            let mut offsets = each(|lane| low[lane] & !naming_bits & spread(group, lane));
            let starts_below = (length + 1).saturating_sub(size);
            let bad = group
                & mask_where(|lane| {
                    (offsets[lane] >= starts_below) | (offsets[lane] & (size - 1) != 0)
                });
            let Some(region) = region.filter(|_| bad == 0) else {
                let lane = first(bad);
                let address = u64::from(window) << 32 | u64::from(low[lane]);
                let is_inside = offsets[lane] < starts_below;
                return Err(self.bad_access(
                    block,
                    pc,
                    warp.thread(lane),
                    transfer,
                    address,
                    is_inside,
                ));
            };
            if space == Space::Local {
                offsets = each(|lane| offsets[lane] + lane as u32 * frame);
            }

            let order = match transfer.action {
                Action::Atomic(..) => LaneOrder::shuffled(self.random.next()),
                _ => LaneOrder::RISING,
            };
            let access = Access {
                pc,
                inst,
                transfer,
                space,
                start: u64::from(window) << 32 | u64::from(start),
                lanes: group,
                order,
                offsets: &offsets,
                first_thread: warp.first_thread,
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
            let (bytes, registers) = (&mut region.bytes[..], &mut warp.registers);
            let changed = match transfer.action {
                Action::Load => {
                    load(bytes, &offsets, group, transfer.element, inst, registers);
                    false
                }
                Action::Store => store(bytes, &offsets, group, transfer.element, inst, registers),
                Action::Atomic(atomic, ty) => {
                    let flush = space == Space::Global;
                    update(
                        bytes,
                        &offsets,
                        (group, order),
                        (atomic, ty, flush),
                        inst,
                        registers,
                    )
                }
            };
            self.progress.changes += u64::from(changed);
            self.observers.after_access(&access, region);
        }
        Ok(())
    }

    #[cold]
    fn bad_access(
        &mut self,
        block: &Block,
        pc: u32,
        thread: u32,
        transfer: &Transfer,
        at: u64,
        is_inside: bool,
    ) -> Halt {
        let mut is_freed = false;
        let place = match (at >> 32) as u32 {
            address::SHARED => {
                let nearest = ((at as u32).wrapping_add(1 << (address::SHARED_SHIFT - 1))
                    >> address::SHARED_SHIFT) as usize;
                let array = nearest.wrapping_sub(1);
                block.shared.get(array).map(|region| {
                    region.place(i64::from(at as u32) - address::shared(array) as i64)
                })
            }
            address::LOCAL => Some(crate::Place {
                buffer: "local memory".to_owned(),
                offset: (at as i32).into(),
                buffer_bytes: self.kernel.local_bytes,
            }),
            address::PARAMETERS => Some(self.parameters.place((at as i32).into())),
            _ => self.memory.nearest(at).map(|(index, offset)| {
                is_freed = self.memory.regions[index].freed;
                self.memory.regions[index].place(offset)
            }),
        };
        let guard = "compare the index with the length first: the last block often has more threads than items";
        let finding = match &place {
            _ if is_inside => Finding::new(
                FaultKind::Misaligned,
                format!(
                    "the address of a {0}-byte access is not a multiple of {0}",
                    transfer.bytes
                ),
                "a vector access needs an address aligned to its whole size: handle the first few items one at a time",
            ),
            _ if is_freed => Finding::new(
                FaultKind::OutOfBounds,
                "an access is to a buffer that has been freed",
                "keep the buffer alive until the kernel has finished",
            ),
            Some(place)
                if usize::try_from(place.offset)
                    .is_ok_and(|at| at + usize::from(transfer.bytes) <= place.buffer_bytes) =>
            {
                Finding::new(
                    FaultKind::OutOfBounds,
                    "this instruction cannot access that kind of memory",
                    "check which state space the pointer belongs to; parameters are read-only",
                )
            }
            Some(place) => Finding::new(
                FaultKind::OutOfBounds,
                format!("an access is outside {}", place.buffer),
                guard,
            ),
            None => Finding::new(
                FaultKind::OutOfBounds,
                format!(
                    "the address {:#x} is not near any buffer",
                    if transfer.space == Space::Shared {
                        at & 0xffff_ffff
                    } else {
                        at
                    }
                ),
                "look for a null pointer, an argument in the wrong place, or an index that wrapped below zero",
            ),
        };
        let event = self.observers.code.access_event(pc, thread);
        self.fatal(finding.at(place).with(event))
    }
}

/// Lanes outside `on` have offset zero, so that they can be read too.
#[inline(always)]
fn load(
    bytes: &[u8],
    offsets: &[u32; WARP],
    on: Mask,
    element: u8,
    inst: &Inst,
    registers: &mut Registers<'_>,
) {
    for (index, &slot) in inst.dsts().iter().enumerate() {
        let values = match element {
            4 => {
                let words = &bytes.as_chunks().0[index..];
                each(|lane| u32::from_le_bytes(words[offsets[lane] as usize / 4]))
            }
            2 => each(|lane| {
                u16::from_le_bytes(bytes.as_chunks().0[offsets[lane] as usize / 2 + index]).into()
            }),
            _ => each(|lane| bytes[offsets[lane] as usize + index].into()),
        };
        registers.set_words(slot, on, &values);
    }
}

/// Returns whether memory changed.
#[inline(always)]
fn store(
    bytes: &mut [u8],
    offsets: &[u32; WARP],
    on: Mask,
    element: u8,
    inst: &Inst,
    registers: &Registers<'_>,
) -> bool {
    let mut changed = false;
    for (index, &slot) in inst.srcs()[2..].iter().enumerate() {
        let values = registers.words(slot);
        if element == 4 {
            let words = &mut bytes.as_chunks_mut().0[index..];
            let put = |lane: usize| {
                let value = values[lane].to_le_bytes();
                changed |=
                    std::mem::replace(&mut words[offsets[lane] as usize / 4], value) != value;
            };
            if on == ALL_LANES {
                (0..WARP).for_each(put)
            } else {
                lanes(on).for_each(put)
            }
        } else {
            let size = usize::from(element);
            for lane in lanes(on) {
                let place = &mut bytes[offsets[lane] as usize + index * size..][..size];
                for (byte, value) in place.iter_mut().zip(values[lane].to_le_bytes()) {
                    changed |= std::mem::replace(byte, value) != value;
                }
            }
        }
    }
    changed
}

/// Returns whether memory changed.
#[inline(never)]
fn update(
    bytes: &mut [u8],
    offsets: &[u32; WARP],
    (on, order): (Mask, LaneOrder),
    (atomic, ty, flush): (Atomic, Type, bool),
    inst: &Inst,
    registers: &mut Registers<'_>,
) -> bool {
    #[inline(always)]
    fn exchange<const N: usize>(
        bytes: &mut [u8],
        offset: u32,
        new: impl FnOnce(u64) -> u64,
    ) -> (u64, bool) {
        let place = &mut bytes.as_chunks_mut::<N>().0[offset as usize / N];
        let mut old = [0; 8];
        old[..N].copy_from_slice(place);
        place.copy_from_slice(&new(u64::from_le_bytes(old)).to_le_bytes()[..N]);
        (u64::from_le_bytes(old), *place != old[..N])
    }

    let (mut olds, mut changed) = ([0u64; WARP], false);
    let mut keep =
        |lane: usize, (old, differs): (u64, bool)| (olds[lane], changed) = (old, changed | differs);
    if (atomic, ty) == (Atomic::Add, Type::U32) {
        let values = registers.words(inst.src[2]);
        order.of(on).for_each(|lane| {
            keep(
                lane,
                exchange::<4>(bytes, offsets[lane], |old| old + u64::from(values[lane])),
            )
        });
    } else {
        let (values, swaps) = (
            registers.pairs(inst.src[2], inst.src[3]),
            registers.pairs(inst.src[4], inst.src[5]),
        );
        for lane in order.of(on) {
            let new = |old| scalar::combine(atomic, ty, old, values[lane], swaps[lane], flush);
            let outcome = match ty.bytes() {
                2 => exchange::<2>(bytes, offsets[lane], new),
                4 => exchange::<4>(bytes, offsets[lane], new),
                _ => exchange::<8>(bytes, offsets[lane], new),
            };
            keep(lane, outcome);
        }
    }
    for (word, &slot) in inst.dsts().iter().enumerate() {
        registers.set_words(slot, on, &each(|lane| (olds[lane] >> (32 * word)) as u32));
    }
    changed
}
