//! Finds which candidates some trials capture, by direct differences in tiles. Few pairs are
//! captures, so each of those can afford atomics.

use warpladder_device::math::Float;
use warpladder_device::{Kernel, Shared, block, grid, shared, thread};

use super::Contest;
use crate::kmeans::Rows;
use crate::kmeans::data::add_squares;

/// The candidates in a tile.
pub const TILE_CANDIDATES: u32 = SIDE * CANDIDATES as u32;
/// The trials in a tile.
pub const TILE_TRIALS: u32 = SIDE * TRIALS as u32;
/// The threads form a square of this side, and each measures `CANDIDATES` by `TRIALS` pairs.
const SIDE: u32 = 16;
const CANDIDATES: usize = 8;
const TRIALS: usize = 4;
/// The columns that shared memory holds at a time.
const DEPTH: u32 = 16;
/// Padded, so that eight rows' vectors lie in different banks.
const STRIDE: u32 = DEPTH + 4;
/// The rows that the threads fetch with four values each. A tile's trials are as many, and follow
/// its candidates.
const FETCHED: u32 = SIDE * SIDE * 4 / DEPTH;
const FETCHES: usize = ((TILE_CANDIDATES + TILE_TRIALS) / FETCHED) as usize;

/// What is measured against what, and what comes of a capture.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The queue's trials against all candidates. It adds to the trial's gain and list.
    Gains,
    /// The winners against each other. It beats the captured winner, if that is the later.
    Rivals,
    /// The queue's new centers against all candidates. It lowers the candidate's distance.
    Distances,
}

/// Its blocks loop over the tiles.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Measure<T> {
    /// The candidates.
    pub rows: Rows<T>,
    /// The contest.
    pub contest: Contest,
    /// The step of the round.
    pub purpose: Purpose,
}

/// A tile's part of the trials, or of the candidates.
#[derive(Clone, Copy)]
struct Span {
    first: u32,
    /// The number in all tiles.
    end: u32,
}

impl Span {
    /// Past the end, the last stands in.
    #[inline(always)]
    fn clamped(self, offset: u32) -> u32 {
        (self.first + offset).min(self.end - 1)
    }
}

impl<T: Float> Kernel for Measure<T> {
    const THREADS: u32 = SIDE * SIDE;
    const RESIDENT_BLOCKS: u32 = if size_of::<T>() == 4 { 2 } else { 1 };

    #[inline(always)]
    fn run(self) {
        let staged = shared![T; (TILE_CANDIDATES + TILE_TRIALS) * STRIDE];
        let heats = self.contest.heats();
        let (trials, candidates) = match self.purpose {
            _ if heats == 0 => return,
            Purpose::Rivals => (heats, heats),
            _ => (self.contest.queue.len.read(0), self.rows.len),
        };

        let tiles_across = candidates.div_ceil(TILE_CANDIDATES).max(1);
        let (mut tile, mut first_trial) = (block::index(), 0);
        loop {
            first_trial += tile / tiles_across * TILE_TRIALS;
            tile %= tiles_across;
            if first_trial >= trials {
                return;
            }
            let trials = Span {
                first: first_trial,
                end: trials,
            };
            let candidates = Span {
                first: tile * TILE_CANDIDATES,
                end: candidates,
            };
            let distances = self.measure_tile(trials, candidates, staged);
            self.report(trials, candidates, &distances);
            tile += grid::blocks();
        }
    }
}

impl<T: Float> Measure<T> {
    /// The row of trial number `index`.
    #[inline(always)]
    fn trial(self, index: u32) -> u32 {
        match self.purpose {
            Purpose::Rivals => self.contest.winners.read(index.into()),
            _ => self.contest.queue.items.read(index.into()),
        }
    }

    /// The row of candidate number `index`.
    #[inline(always)]
    fn candidate(self, index: u32) -> u32 {
        match self.purpose {
            Purpose::Rivals => self.contest.winners.read(index.into()),
            _ => index,
        }
    }

    /// The squared distances of this thread's pairs.
    #[inline(always)]
    fn measure_tile(self, trials: Span, candidates: Span, staged: Shared<T>) -> Pairs<T> {
        let (t, width) = (thread::index(), self.rows.width);
        let mut rows = [self.trial(trials.clamped(t / 4)); FETCHES];
        for (i, row) in rows[..FETCHES - 1].iter_mut().enumerate() {
            *row = self.candidate(candidates.clamped(i as u32 * FETCHED + t / 4));
        }
        let mut fours = [[T::ZERO; 4]; FETCHES];
        self.fetch(rows, 0, &mut fours);

        let mut sums = [[T::ZERO; TRIALS]; CANDIDATES];
        for chunk in 0..width.div_ceil(DEPTH) {
            block::sync();
            for (i, four) in fours.iter().enumerate() {
                staged.write_vector((i as u32 * FETCHED + t / 4) * STRIDE + t % 4 * 4, four);
            }
            block::sync();
            // The next columns travel while these are measured.
            self.fetch(rows, chunk + 1, &mut fours);

            if trials.first + trial_offset(0) < trials.end {
                for four in 0..(width - chunk * DEPTH).min(DEPTH).div_ceil(4) {
                    add_four_columns(&mut sums, staged.skip(four * 4));
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn fetch(self, rows: [u32; FETCHES], chunk: u32, fours: &mut [[T; 4]; FETCHES]) {
        for (four, &row) in fours.iter_mut().zip(&rows) {
            *four = (self.rows).read_four(row, chunk * DEPTH + thread::index() % 4 * 4);
        }
    }

    /// Acts on the captures among this thread's pairs.
    #[inline(always)]
    fn report(self, trials: Span, candidates: Span, distances: &Pairs<T>) {
        if trials.first + trial_offset(0) >= trials.end {
            return;
        }
        let mut captures = 0u32;
        for (i, distances) in distances.iter().enumerate() {
            let candidate = self.candidate(candidates.clamped(candidate_offset(i as u32)));
            // Other blocks may be lowering it. Whichever value this finds, the least is kept.
            let so_far = T::nearest(self.contest.distances.load_relaxed(candidate.into()));
            for (j, &distance) in distances.iter().enumerate() {
                captures |= u32::from(distance < so_far) << (i * TRIALS + j);
            }
        }

        while captures != 0 {
            let pair = captures.trailing_zeros();
            captures &= captures - 1;
            let trial = trials.first + trial_offset(pair % TRIALS as u32);
            let candidate = candidates.first + candidate_offset(pair / TRIALS as u32);
            if trial < trials.end && candidate < candidates.end {
                // Registers cannot be indexed.
                let mut distance = T::ZERO;
                for (i, &other) in distances.as_flattened().iter().enumerate() {
                    distance = if pair == i as u32 { other } else { distance };
                }
                self.capture(trial, candidate, distance.into());
            }
        }
    }

    #[inline(always)]
    fn capture(self, trial: u32, candidate: u32, distance: f64) {
        let contest = self.contest;
        match self.purpose {
            Purpose::Gains => {
                let trial = self.trial(trial);
                (contest.gains).atomic_add(trial.into(), contest.gain(candidate, distance));
                contest.captures.push(trial, candidate, distance);
            }
            Purpose::Rivals if trial < candidate => contest.beaten.atomic_or(candidate.into(), 1),
            Purpose::Rivals => {}
            Purpose::Distances => contest.distances.atomic_min(candidate.into(), distance),
        }
    }
}

type Pairs<T> = [[T; TRIALS]; CANDIDATES];

/// Where this thread's trials are in the tile. They lie together, so few trials busy few warps.
#[inline(always)]
fn trial_offset(index: u32) -> u32 {
    thread::index() / SIDE * TRIALS as u32 + index
}

#[inline(always)]
fn candidate_offset(index: u32) -> u32 {
    index * SIDE + thread::index() % SIDE
}

#[inline(always)]
fn add_four_columns<T: Float>(sums: &mut Pairs<T>, staged: Shared<T>) {
    let mut trials = [[T::ZERO; 4]; TRIALS];
    for (j, trial) in trials.iter_mut().enumerate() {
        staged.read_vector((TILE_CANDIDATES + trial_offset(j as u32)) * STRIDE, trial);
    }
    for (i, sums) in sums.iter_mut().enumerate() {
        let mut candidate = [T::ZERO; 4];
        staged.read_vector(candidate_offset(i as u32) * STRIDE, &mut candidate);
        for (sum, trial) in sums.iter_mut().zip(&trials) {
            *sum = add_squares(*sum, &candidate, trial);
        }
    }
}
