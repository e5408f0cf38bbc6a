//! `mma`: a whole warp multiplies two small matrices that are spread over its registers.

use super::Registers;
use super::warp::{State, Warp};
use crate::ir::{Inst, Product};
use crate::lanes::{ALL_LANES, Mask, WARP, each};
use crate::ptx::Type;

const MAX_DEPTH: usize = 16;
const NAN: u32 = 0x7fff_ffff;

impl Warp<'_> {
    /// Whether, with those already waiting at `pc`, the lanes `on` make up the warp. If not, they wait.
    pub(super) fn assemble(&mut self, pc: u32, on: Mask) -> bool {
        let is_here = |path: &super::warp::Path| (path.pc, path.state) == (pc, State::Gathering);
        if self
            .paths
            .iter()
            .filter(|path| is_here(path))
            .fold(on, |all, path| all | path.lanes)
            == ALL_LANES
        {
            self.paths.clear();
            return true;
        }
        self.add_path(pc, on, State::Gathering);
        false
    }
}

#[inline(always)]
pub(super) fn multiply(product: Product, inst: &Inst, registers: &mut Registers<'_>) {
    let (c, b) = inst.srcs().split_at(4);
    let (b, a) = b.split_at(product.b_rows());
    if product.input == Type::F64 {
        return multiply_doubles([a, b, c], inst, registers);
    }

    // Lane 4g + t holds part t of row g of A and of the result, and of column g of B.
    let per_word = 4 / product.input.bytes();
    let unpack = |slot: u32, part: usize| {
        let words = registers.words(slot);
        each(|lane| match product.input {
            Type::F16 => half_to_single(words[lane] >> (16 * part)),
            Type::Bf16 => f32::from_bits(words[lane] >> (16 * part) << 16),
            Type::Signed(_) => ((words[lane] >> (8 * part)) as i8).into(),
            Type::Unsigned(_) => ((words[lane] >> (8 * part)) as u8).into(),
            _ => f32::from_bits(words[lane] >> 13 << 13),
        })
    };
    let (mut left, mut right) = ([[0f64; MAX_DEPTH]; 16], [[0f64; 8]; MAX_DEPTH]);
    for part in 0..per_word {
        let k = |step: usize, lane: usize| (4 * step + lane % 4) * per_word + part;
        for (index, &slot) in a.iter().enumerate() {
            let values = unpack(slot, part);
            (0..WARP).for_each(|lane| {
                left[lane / 4 + index % 2 * 8][k(index / 2, lane)] = values[lane].into()
            });
        }
        for (index, &slot) in b.iter().enumerate() {
            let values = unpack(slot, part);
            (0..WARP).for_each(|lane| right[k(index, lane)][lane / 4] = values[lane].into());
        }
    }
    let mut sums = [[0f64; 8]; 16];
    for (sum, row) in sums.iter_mut().zip(&left) {
        for (x, ys) in row.iter().zip(&right).take(product.depth.into()) {
            sum.iter_mut().zip(ys).for_each(|(sum, y)| *sum += x * y);
        }
    }
    let results = [0, 1, 2, 3].map(|index| {
        let addends = registers.words(c[index]);
        each(|lane| {
            let sum = sums[lane / 4 + index / 2 * 8][lane % 4 * 2 + index % 2];
            if product.input.is_integer() {
                addends[lane].wrapping_add_signed(sum as i32)
            } else {
                truncate(sum + f64::from(f32::from_bits(addends[lane])))
            }
        })
    });
    inst.dsts()
        .iter()
        .zip(&results)
        .for_each(|(&slot, values)| registers.set_words(slot, ALL_LANES, values));
}

fn multiply_doubles([a, b, c]: [&[u32]; 3], inst: &Inst, registers: &mut Registers<'_>) {
    let [a, b, c0, c1] =
        [a, b, c, &c[2..]].map(|pair| registers.pairs(pair[0], pair[1]).map(f64::from_bits));
    for (index, c) in [c0, c1].into_iter().enumerate() {
        let sums = each(|lane| {
            let (row, column) = (lane / 4, lane % 4 * 2 + index);
            (0..4)
                .fold(c[lane], |sum, k| {
                    a[4 * row + k].mul_add(b[4 * column + k], sum)
                })
                .to_bits()
        });
        for half in 0..2 {
            registers.set_words(
                inst.dst[2 * index + half],
                ALL_LANES,
                &sums.map(|sum| (sum >> (32 * half)) as u32),
            );
        }
    }
}

#[inline(always)]
pub(super) fn half_to_single(bits: u32) -> f32 {
    let (sign, magnitude) = ((bits & 0x8000) << 16, (bits & 0x7fff) << 13);
    let value = if bits & 0x7c00 == 0x7c00 {
        magnitude | f32::INFINITY.to_bits()
    } else if bits & 0x7c00 == 0 {
        ((bits & 0x3ff) as f32 / (1 << 24) as f32).to_bits()
    } else {
        magnitude + ((127 - 15) << 23)
    };
    f32::from_bits(sign | value)
}

/// Tensor cores round their sums towards zero.
#[inline(always)]
pub(super) fn truncate(sum: f64) -> u32 {
    let nearest = sum as f32;
    let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > sum.abs());
    if nearest.is_nan() { NAN } else { truncated }
}
