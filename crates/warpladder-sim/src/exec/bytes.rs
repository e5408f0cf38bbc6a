//! Moves values between a region's bytes and a warp's registers. Offsets are in bounds and aligned.

use super::{Registers, scalar};
use crate::ir::{Atomic, Inst};
use crate::lanes::{ALL_LANES, LaneOrder, Mask, WARP, each, lanes, mask_where};
use crate::ptx::Type;

/// The words at `offsets`, if each lane's follows that of the lane before.
#[inline(always)]
fn consecutive<'b>(bytes: &'b [u8], offsets: &[u32; WARP]) -> Option<&'b [[u8; 4]; WARP]> {
    let gaps = mask_where(|lane| offsets[lane] != offsets[0].wrapping_add(4 * lane as u32));
    bytes[offsets[0] as usize..]
        .as_chunks()
        .0
        .first_chunk()
        .filter(|_| gaps == 0)
}

/// Lanes outside `on` have offset zero, so that they can be read too.
#[inline(always)]
pub(super) fn load(
    bytes: &[u8],
    offsets: &[u32; WARP],
    on: Mask,
    element: u8,
    inst: &Inst,
    registers: &mut Registers<'_>,
) {
    for (index, &slot) in inst.dsts().iter().enumerate() {
        let values = match element {
            4 if let Some(run) = consecutive(bytes, offsets) => {
                each(|lane| u32::from_le_bytes(run[lane]))
            }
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
pub(super) fn store(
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
pub(super) fn update(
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

    if (atomic, ty) == (Atomic::Add, Type::U32) {
        return add_words(bytes, offsets, (on, order), inst, registers);
    }
    let (mut olds, mut changed) = ([0u64; WARP], false);
    let values = registers.pairs(inst.src[2], inst.src[3]);
    let swaps = registers.pairs(inst.src[4], inst.src[5]);
    for lane in order.of(on) {
        let new = |old| scalar::combine(atomic, ty, old, values[lane], swaps[lane], flush);
        let (old, differs) = match ty.bytes() {
            2 => exchange::<2>(bytes, offsets[lane], new),
            4 => exchange::<4>(bytes, offsets[lane], new),
            _ => exchange::<8>(bytes, offsets[lane], new),
        };
        olds[lane] = old;
        changed |= differs;
    }
    for (word, &slot) in inst.dsts().iter().enumerate() {
        registers.set_words(slot, on, &each(|lane| (olds[lane] >> (32 * word)) as u32));
    }
    changed
}

/// [`update`] for the atomic that counts, which is by far the most common.
#[inline(always)]
fn add_words(
    bytes: &mut [u8],
    offsets: &[u32; WARP],
    (on, order): (Mask, LaneOrder),
    inst: &Inst,
    registers: &mut Registers<'_>,
) -> bool {
    let words = bytes.as_chunks_mut().0;
    let values = registers.words(inst.src[2]);
    let changed = on & mask_where(|lane| values[lane] != 0) != 0;
    let mut olds = [0; WARP];
    for lane in order.of(on) {
        let word = &mut words[offsets[lane] as usize / 4];
        olds[lane] = u32::from_le_bytes(*word);
        *word = olds[lane].wrapping_add(values[lane]).to_le_bytes();
    }
    if let Some(&slot) = inst.dsts().first() {
        registers.set_words(slot, on, &olds);
    }
    changed
}
