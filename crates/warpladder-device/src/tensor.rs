//! Tensor cores: a warp multiplies small `f16` matrices and adds the products up in `f32`.
//!
//! One product takes 16 rows and 8 columns, each [`DEPTH`] values long. The lanes work in quads:
//! quad `g` holds rows `g` and `g + 8` and column `g`, and each of its lanes a [`Quarter`] of them.
//!
//! `SM` is the oldest architecture that the kernel must run on: 75, or 80 for faster instructions.

use crate::intrinsics::arithmetic;
use crate::warp;

/// The rows of one product.
pub const ROWS: u32 = 16;
/// The columns of one product.
pub const COLUMNS: u32 = 8;
/// The values in each row and column.
pub const DEPTH: u32 = 16;

/// Four `f16` values of a row or column. The order of a dot product's terms is free, so any four
/// will do, if rows and columns agree.
pub type Quarter = [u32; 2];

/// The number of this lane's quad.
#[inline(always)]
pub fn quad() -> u32 {
    warp::lane() / 4
}

/// This lane's place in its quad.
#[inline(always)]
pub fn place() -> u32 {
    warp::lane() % 4
}

/// Rounds to the nearest `f16` values.
#[inline(always)]
pub fn narrow<const SM: u32>(values: [f32; 4]) -> Quarter {
    let pair = if SM >= 80 {
        arithmetic::to_halves_sm_80
    } else {
        arithmetic::to_halves_sm_75
    };
    [
        pair(values[0].to_bits(), values[1].to_bits()),
        pair(values[2].to_bits(), values[3].to_bits()),
    ]
}

/// The same values as `f32`.
#[inline(always)]
pub fn widen(quarter: Quarter) -> [f32; 4] {
    let ((a, b), (c, d)) = (
        arithmetic::from_halves(quarter[0]),
        arithmetic::from_halves(quarter[1]),
    );
    bytemuck::cast([a, b, c, d])
}

/// Adds each row's dot product with each column to `sums`, in `R / 2` times `C` products. All 32
/// lanes must call it.
///
/// `sums[c][r][i]` belongs to this quad's `rows[r]`, and to column `2 * place() + i` of those that
/// the warp passes as `columns[c]`.
#[inline(always)]
pub fn multiply_add<const SM: u32, const R: usize, const C: usize>(
    rows: &[Quarter; R],
    columns: &[Quarter; C],
    sums: &mut [[[f32; 2]; R]; C],
) {
    const { assert!(R.is_multiple_of(2), "a quad holds two rows of each product") };
    // LLVM would copy a lone `asm!` into both arms of a branch. It cannot copy this.
    warp::sync();
    for (&column, sums) in columns.iter().zip(sums) {
        for (&[upper, lower], sums) in rows.as_chunks().0.iter().zip(sums.as_chunks_mut::<2>().0) {
            let before = bytemuck::cast(*sums);
            *sums = bytemuck::cast(if SM >= 80 {
                arithmetic::mma_16x8x16([upper[0], lower[0], upper[1], lower[1]], column, before)
            } else {
                let half_way = arithmetic::mma_16x8x8([upper[0], lower[0]], [column[0]], before);
                arithmetic::mma_16x8x8([upper[1], lower[1]], [column[1]], half_way)
            });
        }
    }
}
