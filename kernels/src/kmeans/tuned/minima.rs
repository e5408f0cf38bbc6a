//! The least scores of one point, in a third of the instructions that [`leaders`](super::leaders)
//! takes, and eight more registers.
//!
//! A lane's scores form a table, with a row for each heat. The lane keeps the least of each column,
//! and the three rows whose least are least. The best score is where the best row and column meet.
//! The second best is where the two best of each [`cross`], and no score elsewhere is less than
//! the third of either.
//!
//! Scores are compared as integers, since Hopper finds the least of three in one instruction. That
//! puts negative ones in the wrong order. But a score is half a squared distance, and one that
//! rounding has made negative is in doubt whichever is first.

use warpladder_device::math::replace_bits;
use warpladder_device::tensor;
use warpladder_device::warpgroup::{self, Sums};

use super::leaders::{HEAT, Podium};

/// The columns of the table, and the rows that a group adds.
const SIDE: usize = 2 * HEAT;
/// A least score carries the number of its row or column in these low bits.
const TAG_MASK: u32 = SIDE as u32 - 1;
/// The centers of a heat, over all the lanes of a quad.
const CENTERS: u32 = HEAT as u32 * tensor::COLUMNS;
const NONE: i32 = f32::MAX.to_bits().cast_signed();

/// Two centers, and the two that have the row of one and the column of the other.
#[inline(always)]
pub(super) fn cross(a: u32, b: u32) -> [u32; 4] {
    let columns = (a ^ b) % CENTERS;
    [a, b, a ^ columns, b ^ columns]
}

/// What a lane has seen of one point's scores.
#[derive(Clone, Copy)]
pub(super) struct Minima {
    columns: [i32; SIDE],
    rows: Three,
    /// The groups that the two best rows are in.
    groups: [u32; 2],
}

impl Minima {
    pub(super) const NONE: Self = Self {
        columns: [NONE; SIDE],
        rows: Three([NONE; 3]),
        groups: [0; 2],
    };

    /// Takes in a group's scores for one of the quad's two points.
    #[inline(always)]
    pub(super) fn challenge(&mut self, group: u32, scores: &Sums, point: usize) {
        let score = |row: usize, column: usize| {
            scores[row * HEAT + column / 2][point][column % 2]
                .to_bits()
                .cast_signed()
        };
        // The assembler joins two minima into one instruction only if they are neighbours.
        for (column, least) in self.columns.iter_mut().enumerate() {
            *least = (0..SIDE).fold(*least, |least, row| least.min(score(row, column)));
        }
        let [best, second, _] = self.rows.0;
        let of_row = |row| (0..SIDE).fold(i32::MAX, |least, column| least.min(score(row, column)));
        self.rows.insert(core::array::from_fn(of_row));

        let [new_best, new_second, _] = self.rows.0;
        let or_this = |is_old: bool, old: u32| if is_old { old } else { group };
        self.groups = match new_best == best {
            true => [
                self.groups[0],
                or_this(new_second == second, self.groups[1]),
            ],
            false => [group, or_this(new_second == best, self.groups[0])],
        };
    }

    /// Its rival stands for all of the [`cross`] but the best.
    #[inline(always)]
    pub(super) fn podium(self) -> Podium {
        let mut columns = Three([NONE; 3]);
        columns.insert(self.columns);
        let (rows, columns) = (self.rows.0, columns.0);
        let score = |rank: usize| f32::from_bits(rows[rank].min(columns[rank]).cast_unsigned());
        let label = |rank: usize| {
            let [row, column] = [rows[rank], columns[rank]].map(|it| it.cast_unsigned() & TAG_MASK);
            let first = self.groups[rank] * warpgroup::COLUMNS + row * CENTERS;
            first + column / 2 * tensor::COLUMNS + tensor::place() * 2 + column % 2
        };
        Podium {
            scores: [score(0), score(1)],
            labels: [label(0), label(1)],
            rest: score(2),
        }
    }
}

/// The three least of some scores, in order. Each is tagged with its place among its eight.
#[derive(Clone, Copy)]
struct Three([i32; 3]);

impl Three {
    #[inline(always)]
    fn insert(&mut self, scores: [i32; SIDE]) {
        let tagged = |i: usize| {
            let score = f32::from_bits(scores[i].cast_unsigned());
            replace_bits(score, TAG_MASK, i as u32)
                .to_bits()
                .cast_signed()
        };
        for pair in 0..SIDE / 2 {
            let ([first, second, third], a, b) = (self.0, tagged(2 * pair), tagged(2 * pair + 1));
            let (low, high) = (a.min(b), a.max(b));
            self.0 = [
                first.min(low),
                first.max(low).min(second).min(high),
                second.max(low).min(first.max(high)).min(third),
            ];
        }
    }
}
