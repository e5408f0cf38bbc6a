//! Where a matrix descriptor says that an operand of `wgmma` lies in shared memory.

use crate::ir::{PIECE_BYTES, SharedArray};
use crate::memory::address::DESCRIBED_BYTES;

const PIECE: u32 = PIECE_BYTES as u32;

pub(super) struct Descriptor {
    start: u32,
    leading: u32,
    stride: u32,
    /// The 128-byte line at which the swizzle's pattern starts.
    base_line: u32,
    /// The pieces that a swizzle permutes; 1 for none.
    width: u32,
}

impl Descriptor {
    pub fn new(bits: u64) -> Descriptor {
        let field = |at: u32| ((bits >> at) as u32 & 0x3fff) * PIECE;
        Descriptor {
            start: field(0),
            leading: field(16),
            stride: field(32),
            base_line: (bits >> 49) as u32 & 7,
            width: [1, 8, 4, 2][(bits >> 62) as usize],
        }
    }

    /// The shared array that it starts in. What no static one holds is dynamic.
    pub fn array(&self, arrays: &[SharedArray]) -> usize {
        let holds = |it: &SharedArray| {
            it.base != 0 && (self.start.wrapping_sub(it.base) as usize) < it.bytes
        };
        arrays.iter().position(holds).unwrap_or(0)
    }

    /// The address of a piece. Piece `2r + h` is half `h` of row `r`; if the operand is transposed,
    /// piece `16g + k` is term `k` of the eight rows from `8g`.
    #[inline(always)]
    pub fn piece(&self, piece: u32, is_transposed: bool) -> u32 {
        let (group, width) = (piece / 16, self.width);
        let (line, half) = match is_transposed {
            false => (piece / 2 % 8, piece % 2),
            true => (piece % 8, piece / 8 % 2),
        };
        let corner = match (width, is_transposed) {
            (1, _) => group * self.stride + half * self.leading,
            (_, false) => group * self.stride + half * PIECE,
            (_, true) => group / width * self.leading + group % width * PIECE + half * self.stride,
        };
        let at = (self.start + corner + line * width * PIECE) % DESCRIBED_BYTES;
        at ^ (((at / 128).wrapping_sub(self.base_line) & (width - 1)) * PIECE)
    }
}
