//! Hopper's tensor cores: four neighbouring warps multiply matrices that lie in shared memory, and
//! go on while that happens. It needs sm_90a, which runs on no other architecture.
//!
//! One product takes [`ROWS`] rows and [`COLUMNS`] columns of [`tensor::DEPTH`] `f16` values. Each
//! warp gets the sums of 16 rows, dealt out to its quads as in [`tensor`].

use crate::intrinsics::warpgroup as instructions;
use crate::{Shared, tensor, warp};

/// The threads of a warpgroup. The first one's index is a multiple of this.
pub const THREADS: u32 = 4 * warp::LANES;
/// The rows of one product.
pub const ROWS: u32 = 4 * tensor::ROWS;
/// The columns of one product.
pub const COLUMNS: u32 = 256;
/// The products of a warp that one of a warpgroup is as wide as.
pub const TILES: usize = (COLUMNS / tensor::COLUMNS) as usize;

/// `[t][r][i]` belongs to row `8 r + quad()` of the warp's, and to column `8 t + 2 place() + i`.
pub type Sums = [[[f32; 2]; 2]; TILES];

/// The rows or columns of some products, as vectors of eight values. The first vector of each comes
/// first, then the second of each, and so on.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    first: Shared<[u32; 4]>,
    stride: u32,
}

impl Operand {
    /// A row's first vector is one of those from `first` on, and its next one `stride` further.
    #[inline(always)]
    pub fn new(first: Shared<[u32; 4]>, stride: u32) -> Self {
        Self { first, stride }
    }

    /// PTX's matrix descriptor, with no swizzle. Its three fields count vectors.
    #[inline(always)]
    fn descriptor(self, step: u32) -> u64 {
        let start = self.first.address_of(0) / 16 % (1 << 14);
        u64::from((self.stride << 16) + start + 2 * step * self.stride) | 8 << 32
    }
}

/// Starts one product of `bf16` values, as a batch of its own. The rules of [`start`] hold.
#[inline(always)]
pub fn start_in_bf16([rows, columns]: [Operand; 2]) -> Sums {
    let mut sums = [0.0; _];
    warp::sync();
    instructions::multiply_bf16(&mut sums, rows.descriptor(0), columns.descriptor(0));
    instructions::commit();
    bytemuck::cast(sums)
}

/// Starts adding `STEPS` products of `rows` and `columns` to `sums`, from step `first` on, as one
/// batch. All 128 threads must call it, and none may touch its sums or the operands before a wait.
#[inline(always)]
pub fn start<const STEPS: u32>(sums: &mut Sums, [rows, columns]: [Operand; 2], first: u32) {
    let sums = bytemuck::cast_mut(sums);
    // The lanes may have parted in a wait, and LLVM would copy a lone `asm!` into both arms of a branch.
    warp::sync();
    instructions::fence(sums);
    for step in 0..STEPS {
        let step = first + step;
        instructions::multiply_add(sums, rows.descriptor(step), columns.descriptor(step));
    }
    instructions::commit();
}

/// Waits for every batch but the last, whose operands are then free.
#[inline(always)]
pub fn wait_for_all_but_one() {
    instructions::wait_for_all_but_one();
}

/// Waits for every batch.
#[inline(always)]
pub fn wait_for_all(sums: &mut Sums) {
    instructions::wait_for_all(bytemuck::cast_mut(sums));
}
