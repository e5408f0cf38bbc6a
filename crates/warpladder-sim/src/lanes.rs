//! One value, or one bit, for each lane of a warp.

pub(crate) const WARP: usize = 32;

/// Bit `i` stands for lane `i`.
pub(crate) type Mask = u32;

pub(crate) const ALL_LANES: Mask = !0;

/// 32 bits for each lane. A predicate keeps its whole [`Mask`] in the first word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(align(64))]
pub(crate) struct Row(pub [u32; WARP]);

impl Row {
    #[inline(always)]
    pub const fn splat(value: u32) -> Row {
        Row([value; WARP])
    }

    /// Takes `values` in the lanes of `mask` and keeps the rest.
    #[inline(always)]
    pub fn blend(&mut self, mask: Mask, values: &[u32; WARP]) {
        self.0 = if mask == ALL_LANES {
            *values
        } else {
            each(|lane| {
                let chosen = spread(mask, lane);
                (values[lane] & chosen) | (self.0[lane] & !chosen)
            })
        };
    }
}

/// Like `array::from_fn`, but always inlined, so that it takes on its caller's vector instructions.
#[inline(always)]
pub(crate) fn each<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> [T; WARP] {
    let mut values = [T::default(); WARP];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// The lanes for which `test` holds.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub(crate) fn mask_where(test: impl Fn(usize) -> bool) -> Mask {
    (0..WARP).fold(0, |mask, lane| mask | Mask::from(test(lane)) << lane)
}

/// The lanes for which `test` holds. The compiler does not find `movemask` by itself.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn mask_where(test: impl Fn(usize) -> bool) -> Mask {
    use std::arch::x86_64::{__m128i, _mm_movemask_epi8, _mm_packs_epi16, _mm_packs_epi32};

    let flags = each(|lane| -i32::from(test(lane)));
    // SAFETY: both arrays are 128 plain bytes, and every x86-64 processor has SSE2.
    unsafe {
        let [a, b, c, d, e, f, g, h] = std::mem::transmute::<[i32; WARP], [__m128i; 8]>(flags);
        let low = _mm_packs_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d));
        let high = _mm_packs_epi16(_mm_packs_epi32(e, f), _mm_packs_epi32(g, h));
        (_mm_movemask_epi8(low) | _mm_movemask_epi8(high) << 16) as Mask
    }
}

#[inline(always)]
pub(crate) fn has(mask: Mask, lane: usize) -> bool {
    mask & (1 << lane) != 0
}

/// All ones if `lane` is in `mask`, else zero.
#[inline(always)]
pub(crate) fn spread(mask: Mask, lane: usize) -> u32 {
    u32::from(has(mask, lane)).wrapping_neg()
}

/// The lowest lane of a mask that is not empty.
#[inline(always)]
pub(crate) fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % WARP
}

/// The lanes of `mask`, rising.
#[inline(always)]
pub(crate) fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The order in which the lanes of one instruction take their turns at memory: by a rotation and
/// an xor of their numbers.
#[derive(Clone, Copy)]
pub(crate) struct LaneOrder {
    start: u8,
    flip: u8,
}

impl LaneOrder {
    pub const RISING: LaneOrder = LaneOrder { start: 0, flip: 0 };

    pub fn shuffled(random: u64) -> LaneOrder {
        let [start, flip, ..] = random.to_le_bytes();
        LaneOrder {
            start: start % WARP as u8,
            flip: flip % WARP as u8,
        }
    }

    #[inline(always)]
    pub fn of(self, mask: Mask) -> impl Iterator<Item = usize> {
        let (start, flip) = (usize::from(self.start), usize::from(self.flip));
        let mut turns = mask.rotate_right(self.start.into());
        if flip != 0 {
            for (bit, lower) in [0x5555_5555, 0x3333_3333, 0x0f0f_0f0f, 0x00ff_00ff, 0xffff]
                .into_iter()
                .enumerate()
            {
                let swapped = (turns & lower) << (1 << bit) | (turns >> (1 << bit)) & lower;
                turns = if flip >> bit & 1 == 1 { swapped } else { turns };
            }
        }
        lanes(turns).map(move |turn| ((turn ^ flip) + start) % WARP)
    }
}
