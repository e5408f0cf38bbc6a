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
#[inline(always)]
pub(crate) fn mask_where(test: impl Fn(usize) -> bool) -> Mask {
    let mut mask = 0;
    for lane in 0..WARP {
        mask |= Mask::from(test(lane)) << lane;
    }
    mask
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

/// The order in which the lanes of one instruction take their turns at memory.
#[derive(Clone, Copy)]
pub(crate) struct LaneOrder {
    start: u8,
    /// Odd, so that every lane comes once.
    step: u8,
    flip: u8,
}

impl LaneOrder {
    pub const RISING: LaneOrder = LaneOrder {
        start: 0,
        step: 1,
        flip: 0,
    };

    pub fn shuffled(random: u64) -> LaneOrder {
        let [start, step, flip, ..] = random.to_le_bytes();
        LaneOrder {
            start,
            step: step | 1,
            flip,
        }
    }

    #[inline(always)]
    pub fn of(self, mask: Mask) -> impl Iterator<Item = usize> {
        let [start, step, flip] = [self.start, self.step, self.flip].map(usize::from);
        (0..WARP)
            .map(move |turn| ((start + turn * step) ^ flip) % WARP)
            .filter(move |&lane| has(mask, lane))
    }
}
