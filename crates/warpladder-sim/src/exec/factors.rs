//! The arithmetic of `wgmma`. Its factors are unpacked once for all four warps.

use super::Registers;
use super::matrix::{half_to_single, truncate};
use crate::ir::{Inst, PIECE_BYTES, TILE_COLUMNS, WarpgroupProduct};
use crate::lanes::{ALL_LANES, WARP, each, spread};
use crate::ptx::Type;

const DEPTH: usize = 16;
const PIECE_ITEMS: usize = PIECE_BYTES / 2;

/// Products of their items are exact in `f64`.
pub(super) struct Factors {
    /// By row, then term.
    a: Vec<[f64; DEPTH]>,
    /// By tile, then term. A tile's even columns come first, as its lanes hold them.
    b: Vec<[[f64; TILE_COLUMNS]; DEPTH]>,
}

/// Runs `work`, which must be inlined, with the host's wide vectors if it has them. It is told
/// whether `mul_add` is one instruction.
#[inline(never)]
fn vectorized(work: impl FnOnce(bool)) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2(work: impl FnOnce(bool)) {
            work(true);
        }
        // SAFETY: the processor has the features that the function is compiled for.
        return unsafe { with_avx2(work) };
    }
    work(cfg!(target_arch = "aarch64"));
}

#[inline(always)]
fn widen(input: Type, bits: u32) -> f32 {
    match input {
        Type::F16 => half_to_single(bits),
        _ => f32::from_bits(bits << 16),
    }
}

/// Gives `put` the row, the term and the value of each item of the pieces at `offsets`.
#[inline(always)]
fn unpack(
    (input, is_transposed): (Type, bool),
    (memory, offsets): (&[u8], &[u32]),
    mut put: impl FnMut(usize, usize, f64),
) {
    // Sixteen pieces make up eight rows.
    for (group, offsets) in offsets.as_chunks::<DEPTH>().0.iter().enumerate() {
        let mut bytes = [[0; PIECE_BYTES]; DEPTH];
        for (piece, &at) in bytes.iter_mut().zip(offsets) {
            piece.copy_from_slice(&memory[at as usize..][..PIECE_BYTES]);
        }
        let mut values = [0f64; DEPTH * PIECE_ITEMS];
        for (value, &item) in values.iter_mut().zip(bytes.as_flattened().as_chunks().0) {
            *value = widen(input, u16::from_le_bytes(item).into()).into();
        }
        for row in 0..PIECE_ITEMS {
            for term in 0..DEPTH {
                let at = match is_transposed {
                    false => row * DEPTH + term,
                    true => term * PIECE_ITEMS + row,
                };
                put(group * PIECE_ITEMS + row, term, values[at]);
            }
        }
    }
}

impl Factors {
    pub fn new() -> Factors {
        Factors {
            a: vec![[0.0; DEPTH]; 64],
            b: vec![[[0.0; TILE_COLUMNS]; DEPTH]; 256 / TILE_COLUMNS],
        }
    }

    /// Lane `4g + t` holds pair `t` of each half of the warp's rows `g` and `g + 8`.
    pub fn take_a(&mut self, input: Type, warp: usize, words: [&[u32; WARP]; 4]) {
        for (index, words) in words.into_iter().enumerate() {
            for (lane, &word) in words.iter().enumerate() {
                let row = &mut self.a[16 * warp + index % 2 * 8 + lane / 4];
                row[index / 2 * 8 + lane % 4 * 2..][..2]
                    .copy_from_slice(&[word, word >> 16].map(|it| widen(input, it).into()));
            }
        }
    }

    pub fn load_a(&mut self, product: WarpgroupProduct, pieces: (&[u8], &[u32])) {
        let format = (product.input, product.transposes[0]);
        vectorized(
            #[inline(always)]
            |_| unpack(format, pieces, |row, term, value| self.a[row][term] = value),
        );
    }

    pub fn load_b(&mut self, product: WarpgroupProduct, pieces: (&[u8], &[u32])) {
        let format = (product.input, product.transposes[1]);
        let sign = if product.negates { -1.0 } else { 1.0 };
        vectorized(
            #[inline(always)]
            |_| {
                unpack(format, pieces, |column, term, value| {
                    self.b[column / 8][term][column % 2 * 4 + column % 8 / 2] = sign * value;
                })
            },
        );
    }

    /// Adds one warp's rows of one tile of the product to its registers, rounding as `mma` does.
    pub fn accumulate(&self, warp: usize, tile: u8, inst: &Inst, registers: &mut Registers<'_>) {
        let (a, b) = (&self.a[16 * warp..][..16], &self.b[usize::from(tile)]);
        let adds = registers.predicate(inst.src[4]);
        // Four rows at a time, each in a call of its own, or their sums do not stay in the host's registers.
        let mut sums = [[0.0; WARP]; 4];
        for (index, rows) in a.as_chunks().0.iter().enumerate() {
            let (pair, lane) = (&mut sums.as_chunks_mut::<2>().0[index / 2], index % 2 * 16);
            vectorized(
                #[inline(always)]
                |is_fused| {
                    for (row, sum) in times(rows, b, is_fused).iter().enumerate() {
                        pair[0][lane + 4 * row..][..4].copy_from_slice(&sum[..4]);
                        pair[1][lane + 4 * row..][..4].copy_from_slice(&sum[4..]);
                    }
                },
            );
        }
        vectorized(
            #[inline(always)]
            |_| {
                for (index, sums) in sums.iter().enumerate() {
                    let addends = registers.words(inst.src[index]);
                    let results = each(
                        #[inline(always)]
                        |lane| {
                            let addend = f32::from_bits(addends[lane] & spread(adds, lane));
                            truncate(sums[lane] + f64::from(addend))
                        },
                    );
                    registers.set_words(inst.dst[index], ALL_LANES, &results);
                }
            },
        );
    }
}

/// The products are exact, so fusing them changes no sum.
#[inline(always)]
fn times(
    rows: &[[f64; DEPTH]; 4],
    b: &[[f64; TILE_COLUMNS]; DEPTH],
    is_fused: bool,
) -> [[f64; TILE_COLUMNS]; 4] {
    let mut sums = [[0.0; TILE_COLUMNS]; 4];
    for (term, columns) in b.iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            for (sum, column) in sums.iter_mut().zip(columns) {
                *sum = match is_fused {
                    true => row[term].mul_add(*column, *sum),
                    false => row[term] * column + *sum,
                };
            }
        }
    }
    sums
}
