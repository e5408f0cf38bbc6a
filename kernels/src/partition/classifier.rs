//! From a key to its part.
//!
//! Part `i` has the keys from splitter `i` up to splitter `i + 1`. A key finds its part by a binary
//! search of them with no branch, as in super scalar sample sort (Sanders and Winkel, 2004).
//! Keys that are spread evenly take a straight line instead, which costs no loads.

use warpladder_device::math::scale;
use warpladder_device::{Global, Shared, SharedArena, block, thread};

use crate::block::line::Line;
use crate::key::Key;

/// The line has 2^this bins to a part, so that its rounding wastes no part.
const FINE_BITS: u32 = 7;

/// A branch for each level of a tree would cost more than to search this many always.
const SURE_LEVELS: u32 = 6;

/// How the keys of one partition are told apart.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Classifier {
    line: Line,
    /// The number of parts.
    pub parts: u32,
    /// The levels of the tree, or 0 to use the line.
    pub depth: u32,
}

impl Classifier {
    /// More parts than this would make the slices too short to read well.
    pub const MOST_PARTS: u32 = 512;

    /// A tree has room for an equality part, and for a part on each side of it.
    pub const FEWEST_LEAVES: u32 = 4;

    /// A line through the extremes of a sample of `samples`. A margin catches the keys beyond them,
    /// which would swell the parts at the ends.
    #[inline(always)]
    pub fn line<K: Key>([least, greatest]: [K; 2], samples: u32, parts: u32) -> Self {
        let margin = (greatest - least) >> samples.ilog2().max(1) << 1;
        let widened = [
            least - margin.min(least),
            greatest.plus(margin.min(!greatest)),
        ];
        Self {
            line: Line::new(widened, parts << FINE_BITS),
            parts,
            depth: 0,
        }
    }

    /// A tree in its place, with a power of two of `leaves`.
    #[inline(always)]
    pub fn tree(self, leaves: u32) -> Self {
        Self {
            parts: leaves,
            depth: leaves.trailing_zeros(),
            ..self
        }
    }

    /// Room for the splitters. A gap after each row of banks puts a level's nodes in different banks.
    #[inline(always)]
    pub fn room_for_tree<K: Key>(arena: &mut SharedArena) -> Shared<K> {
        arena.take(with_gaps::<K>(Self::MOST_PARTS))
    }

    /// Has the block fetch them. Those of a shallow tree are repeated, to fill the sure levels.
    #[inline(always)]
    pub fn load_tree<K: Key>(self, splitters: Global<u64>, tree: Shared<K>) {
        let repeats = SURE_LEVELS.saturating_sub(self.depth);
        block::for_each_index(self.parts << repeats, |leaf| {
            let splitter = splitters.read((leaf >> repeats).into());
            tree.write(with_gaps::<K>(leaf), K::truncate(splitter));
        });
    }

    /// The part that the line gives an ordinal.
    #[inline(always)]
    pub fn part_on_line<K: Key>(self, ordinal: K) -> u32 {
        self.line.nearest_bin(ordinal) >> FINE_BITS
    }

    /// The parts of several ordinals, whose loads overlap.
    #[inline(always)]
    pub fn parts_of<K: Key, const N: usize>(self, ordinals: [K; N], tree: Shared<K>) -> [u32; N] {
        if self.depth == 0 {
            return ordinals.map(|ordinal| self.part_on_line(ordinal));
        }
        // In bytes, so that a level takes only a load, a comparison and an addition.
        let (bytes, mut offsets) = (size_of::<K>() as u32, [0; N]);
        for level in (0..Self::MOST_PARTS.ilog2()).rev() {
            let step = with_gaps::<K>(1 << level);
            if level < SURE_LEVELS || level < self.depth {
                let splitters: [K; N] =
                    offsets.map(|it| tree.cast::<u8>().skip(it).cast().read(step));
                for (k, offset) in offsets.iter_mut().enumerate() {
                    let is_right = ordinals[k] >= splitters[k];
                    *offset = thread::settle(if is_right {
                        *offset + step * bytes
                    } else {
                        *offset
                    });
                }
            }
        }
        let gaps = |offset| scale(offset, u32::MAX / (ROW_BYTES + bytes) + 1) * bytes;
        let shift = bytes.ilog2() + SURE_LEVELS.saturating_sub(self.depth);
        offsets.map(|offset| (offset - gaps(offset)) >> shift)
    }
}

const ROW_BYTES: u32 = 128;

#[inline(always)]
fn with_gaps<K>(index: u32) -> u32 {
    index + index * size_of::<K>() as u32 / ROW_BYTES
}
