//! A block's points, rounded to `f16` and dealt out to the lanes as the tensor cores want them.

use warpladder_device::math::Float;
use warpladder_device::tensor::{self, Quarter};
use warpladder_device::warp::LANES;
use warpladder_device::{block, thread};

use super::pack::Slack;
use super::screening::{ROWS, Screening, THREADS};

/// A lane's quarters of its quad's rows, in one chunk of the columns.
pub(super) type Chunk<const STEPS: usize> = [[Quarter; ROWS]; STEPS];

/// Every point is rounded once. `LONG` ones, which do not fit in registers, are stashed for the
/// later groups of centers, and those read the stash a chunk ahead.
pub(super) struct Rounded<T, const STEPS: usize, const LONG: bool, const SM: u32> {
    screening: Screening<T>,
    next: Chunk<STEPS>,
    /// This lane's part of each row's slack.
    pub(super) slacks: [f32; ROWS],
}

impl<T: Float, const STEPS: usize, const LONG: bool, const SM: u32> Rounded<T, STEPS, LONG, SM> {
    const COLUMNS: u32 = STEPS as u32 * tensor::DEPTH;
    const WORDS: u32 = size_of::<Chunk<STEPS>>() as u32 / 4;

    #[inline(always)]
    pub(super) fn new(screening: Screening<T>) -> Self {
        Self {
            screening,
            next: [[[0; 2]; ROWS]; STEPS],
            slacks: [0.0; ROWS],
        }
    }

    /// The chunks of a point.
    #[inline(always)]
    pub(super) fn chunks(&self) -> u32 {
        self.screening.points.width.div_ceil(Self::COLUMNS)
    }

    /// The point in one of this quad's rows.
    #[inline(always)]
    pub(super) fn point(&self, row: u32) -> u32 {
        // `LONG` has no registers to keep the rows' addresses in.
        let t = if LONG {
            thread::index_afresh()
        } else {
            thread::index()
        };
        self.screening.start() + t / LANES * LANES + row * 8 + tensor::quad()
    }

    /// One chunk of long points. Each group of centers must ask for them all, in order.
    #[inline(always)]
    pub(super) fn advance(&mut self, group: u32, chunk: u32) -> Chunk<STEPS> {
        let has_stash = !self.screening.stash.is_empty();
        if group == 0 {
            self.next = self.round(chunk);
            if has_stash {
                self.store(chunk);
            }
        }
        let (current, is_last) = (self.next, chunk + 1 == self.chunks());
        if has_stash && (group > 0 || is_last) {
            self.fetch(if is_last { 0 } else { chunk + 1 });
        }
        current
    }

    /// A vector has its words in the order of a product's registers. In any other, the assembler
    /// copies all four before every product.
    #[inline(always)]
    fn store(&self, chunk: u32) {
        let pairs = self.next.as_flattened().as_chunks::<2>().0;
        for (vector, &[upper, lower]) in pairs.iter().enumerate() {
            let words = [upper[0], lower[0], upper[1], lower[1]];
            self.screening
                .stash
                .write_vector(self.place(chunk, vector), &words);
        }
    }

    #[inline(always)]
    fn fetch(&mut self, chunk: u32) {
        let mut fetched = self.next;
        for (vector, pair) in fetched
            .as_flattened_mut()
            .as_chunks_mut::<2>()
            .0
            .iter_mut()
            .enumerate()
        {
            let mut words = [0; 4];
            self.screening
                .stash
                .read_vector(self.place(chunk, vector), &mut words);
            *pair = [[words[0], words[2]], [words[1], words[3]]];
        }
        self.next = fetched;
    }

    /// Where one of this thread's vectors is in the stash. No other thread touches it.
    #[inline(always)]
    fn place(&self, chunk: u32, vector: usize) -> u64 {
        let chunk = u64::from(block::index()) * u64::from(self.chunks()) + u64::from(chunk);
        let first = chunk * u64::from(Self::WORDS * THREADS) + u64::from(thread::index() * 4);
        first + vector as u64 * u64::from(THREADS * 4)
    }

    /// Reads and rounds one chunk, and adds to each row's slack.
    #[inline(always)]
    pub(super) fn round(&mut self, chunk: u32) -> Chunk<STEPS> {
        if self.screening.points.has_vectors() {
            self.round_by::<4>(chunk)
        } else {
            self.round_by::<1>(chunk)
        }
    }

    #[inline(always)]
    fn round_by<const N: usize>(&mut self, chunk: u32) -> Chunk<STEPS> {
        let Screening { points, frame, .. } = self.screening;
        let column = chunk * Self::COLUMNS + tensor::place() * 4;
        let mut quarters = [[[0; 2]; ROWS]; STEPS];
        let mut of_chunk = [Slack::default(); ROWS];
        for (step, quarters) in quarters.iter_mut().enumerate() {
            let further = step as u32 * tensor::DEPTH;
            let mut fours = [[T::ZERO; 4]; ROWS];
            for (row, four) in fours.iter_mut().enumerate() {
                let point = self.point(row as u32).min(points.len - 1);
                *four = points.read_four_by::<N>(point, column, further);
            }
            let origin = frame.origin_at(u64::from(column) + u64::from(further));
            for row in 0..ROWS {
                quarters[row] = of_chunk[row].round::<SM>(frame.convert(fours[row], origin));
            }
        }
        for (slack, of_chunk) in self.slacks.iter_mut().zip(&of_chunk) {
            *slack += of_chunk.bound(points.width);
        }
        quarters
    }
}
