//! The steps of a round that need no coordinates, in their order.

use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{GlobalMut, Kernel, block, grid, shared, thread};

use super::{Contest, SPLITMIX_STEP, WHOLE_GAIN, random_fraction};
use crate::search::partition_point;

/// Two trials often have the same gain, but for rounding. The later must do better by this much.
const BEYOND_ROUNDING: u64 = (WHOLE_GAIN * 1e-12) as u64;
/// The most threads of a kernel that has only one block.
const LONE_BLOCK: u32 = 1024;
const WEIGHTS_PER_THREAD: usize = 4;

/// The threads for some jobs. Even a few take two laps, so that small inputs test the loop.
fn lone_block(jobs: u64) -> u32 {
    (jobs.div_ceil(2).min(LONE_BLOCK.into()) as u32).next_multiple_of(LANES)
}

/// Lays the weights end to end, in one block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Weigh(pub Contest);

impl Kernel for Weigh {
    const THREADS: u32 = LONE_BLOCK;

    fn threads(&self) -> u32 {
        lone_block(self.0.counts.len().div_ceil(WEIGHTS_PER_THREAD as u64))
    }

    #[inline(always)]
    fn run(self) {
        let (Self(contest), slots) = (self, shared![f64; LONE_BLOCK / LANES]);
        if contest.heats() == 0 {
            return;
        }
        if thread::index() == 0 {
            contest.queue.len.write(0, 0);
        }

        let (mut start, mut earlier) = (0, 0.0);
        while start < contest.counts.len() {
            let first = start + u64::from(thread::index()) * WEIGHTS_PER_THREAD as u64;
            let (mut sums, mut sum) = ([0.0; WEIGHTS_PER_THREAD], 0.0);
            for (i, so_far) in sums.iter_mut().enumerate() {
                if let Some(count) = contest.counts.get(first + i as u64) {
                    sum += count * contest.distances.read(first + i as u64);
                }
                *so_far = sum;
            }
            let scanned = block::exclusive_scan::<Sum<f64>>(sum, block::size() / LANES, slots);
            for (i, sum) in sums.iter().enumerate() {
                (contest.cumulative).set(first + i as u64, earlier + (scanned.before + sum));
            }
            earlier += scanned.total;
            start += u64::from(block::size()) * WEIGHTS_PER_THREAD as u64;
            block::sync();
        }
    }
}

/// Has each warp draw a trial, and either find its gain from its list or put it in the queue.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Draw {
    /// The contest.
    pub contest: Contest,
    /// For each candidate, how many centers there were when it was last drawn. They start at zero.
    pub last_drawn: GlobalMut<u32>,
    /// Trial i of the round after j centers takes word 2^32 j + i from this state of SplitMix64.
    pub random: u64,
}

impl Kernel for Draw {
    const THREADS: u32 = 128;

    #[inline(always)]
    fn run(self) {
        let (contest, captures) = (self.contest, self.contest.captures);
        let index = grid::thread_index() / u64::from(LANES);
        if index >= u64::from(contest.heats() * contest.tried) {
            return;
        }

        let (mut trial, mut listed) = (0, 0);
        if warp::lane() == 0 {
            let word = u64::from(contest.chosen()) << 32 | index;
            let state = self.random.wrapping_add(word.wrapping_mul(SPLITMIX_STEP));
            trial = self.locate(random_fraction(state));
            contest.trials.write(index, trial);
            // Of the warps that draw one candidate, only the first goes on.
            if self.last_drawn.swap(trial.into(), contest.chosen()) != contest.chosen() {
                listed = captures.listed(trial);
                if listed == 0 {
                    contest.gains.write(trial.into(), 0);
                    captures.lens.write(trial.into(), 0);
                    contest.queue.push(trial);
                }
            }
        }

        let ([trial, listed], mut gain) = (warp::shuffle_from([trial, listed], 0), 0);
        if warp::lane() < listed {
            let (candidate, distance) = captures.read(trial, warp::lane());
            gain = contest.gain(candidate, distance);
        }
        let gain = warp::reduce::<Sum<u64>>(gain);
        if warp::lane() == 0 && listed > 0 {
            contest.gains.write(trial.into(), gain);
        }
    }
}

impl Draw {
    /// The candidate on which a fraction of the total weight falls. If that is zero, it is the first.
    #[inline(always)]
    fn locate(self, fraction: f64) -> u32 {
        let (cumulative, total) = (self.contest.cumulative, self.contest.total_weight());
        let all_but_last = cumulative.read_only().take(cumulative.len() - 1);
        let is_before = |sum| sum <= fraction * total && sum < total;
        partition_point(all_but_last.len(), |at| is_before(all_but_last.read(at))) as u32
    }
}

/// Has each thread name the winner of a heat.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Judge(pub Contest);

impl Kernel for Judge {
    const THREADS: u32 = 64;

    #[inline(always)]
    fn run(self) {
        let (Self(contest), heat) = (self, grid::thread_index());
        if heat >= contest.heats().into() {
            return;
        }
        if heat == 0 {
            contest.queue.len.write(0, 0);
        }

        let trials = contest.trials.skip(heat * u64::from(contest.tried));
        let (mut winner, mut to_win) = (0, 0);
        for index in 0..contest.tried {
            let trial = trials.read(index.into());
            let gain = contest.gains.read(trial.into());
            if gain >= to_win {
                (winner, to_win) = (trial, gain + BEYOND_ROUNDING);
            }
        }
        contest.winners.write(heat, winner);
        contest.beaten.write(heat, 0);
    }
}

/// Makes centers of the unbeaten winners, in one block. Each lowers the distances of the
/// candidates on its list, or joins the queue.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Admit(pub Contest);

impl Kernel for Admit {
    const THREADS: u32 = LONE_BLOCK;

    fn threads(&self) -> u32 {
        lone_block(self.0.winners.len())
    }

    #[inline(always)]
    fn run(self) {
        let (Self(contest), slots) = (self, shared![u32; LONE_BLOCK / LANES]);
        let (heats, mut chosen) = (contest.heats(), contest.chosen());

        let mut start = 0;
        while start < heats {
            let heat = start + thread::index();
            let stands = heat < heats && contest.beaten.read(heat.into()) == 0;
            let rank =
                block::exclusive_scan::<Sum<u32>>(stands.into(), block::size() / LANES, slots);
            if stands {
                let winner = contest.winners.read(heat.into());
                contest.centers.set((chosen + rank.before).into(), winner);
                self.capture(winner);
            }
            chosen += rank.total;
            start += block::size();
            block::sync();
        }

        if thread::index() == 0 && heats > 0 {
            let missing = (contest.centers.len() as u32).saturating_sub(chosen);
            contest.missing.write(0, missing);
        }
    }
}

impl Admit {
    #[inline(always)]
    fn capture(self, center: u32) {
        let (Self(contest), listed) = (self, self.0.captures.listed(center));
        if listed == 0 {
            contest.queue.push(center);
        }
        for index in 0..listed {
            let (candidate, distance) = contest.captures.read(center, index);
            contest.distances.atomic_min(candidate.into(), distance);
        }
    }
}
