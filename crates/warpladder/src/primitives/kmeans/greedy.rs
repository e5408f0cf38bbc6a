//! The second stage of seeding: greedy k-means++ on the candidates.

use std::iter::successors;

use warpladder_device::GlobalMut;
use warpladder_device::warp::LANES;
use warpladder_kernels::kmeans::greedy::{
    Admit, Captures, Contest, Draw, Judge, Measure, Purpose, TILE_CANDIDATES, TILE_TRIALS, Weigh,
    heats_after,
};
use warpladder_kernels::kmeans::{List, Rows};

use super::points::Real;
use super::seeding::{Random, locate};
use super::source::copy_rows;
use crate::stream::Work;
use crate::{Item, Result, Stream};

const MOST_TRIALS: u32 = 12;

/// `k` of the candidates.
pub(super) fn choose<T: Real>(
    stream: &Stream,
    rows: Rows<T>,
    counts: &[f64],
    k: usize,
    random: &mut Random,
) -> Result<Vec<T>> {
    let k = k as u32;
    let (first, _) = locate(counts, random.fraction() * counts.iter().sum::<f64>());
    let random = random.fraction().to_bits();

    // The centers before each round, if no winner were ever beaten.
    let best_case = successors(Some(1), |&chosen| Some(chosen + heats_after(chosen)));
    let mut rounds: Vec<u32> = best_case.take_while(|&chosen| chosen < k).collect();
    // Up to half of them are, and a spare round costs only its launches.
    let contested = rounds.iter().filter(|&&chosen| heats_after(chosen) > 1);
    rounds.resize(rounds.len() + contested.count(), k - 1);

    stream.enqueue(|work| {
        let draw = Draw {
            contest: begin(work, counts, first as u32, k, rows.width)?,
            last_drawn: work.zeros(rows.len.into()),
            random,
        };
        admit(work, rows, draw.contest, 1)?;
        for &chosen in &rounds {
            round(work, rows, draw, heats_after(chosen))?;
        }
        // Where a few far groups hold nearly all the weight, a round yields only a center for each.
        while work.read_back(draw.contest.missing)? > 0 {
            for _ in &rounds {
                round(work, rows, draw, heats_after(k - 1))?;
            }
        }
        let centers = copy_rows(work, rows.into(), draw.contest.centers.read_only())?;
        work.read_all(centers)
    })
}

/// A contest with no centers, whose one heat `first` has won.
fn begin(work: &mut Work<'_>, counts: &[f64], first: u32, k: u32, width: u32) -> Result<Contest> {
    let (len, heats) = (counts.len() as u64, u64::from(heats_after(k - 1)));
    let tried = MOST_TRIALS.min(2 + f64::from(k).ln() as u32);
    // Narrow candidates are cheap to measure again, and their lists should not dwarf them.
    let room = width.clamp(4, LANES);
    Ok(Contest {
        counts: work.upload(counts)?,
        distances: filled(work, f64::INFINITY, len)?,
        cumulative: work.scratch(len),
        gains: work.scratch(len),
        captures: Captures {
            lens: work.zeros(len),
            candidates: work.scratch(len * u64::from(room)),
            distances: work.scratch(len * u64::from(room)),
            room,
        },
        queue: List {
            items: work.scratch(heats * u64::from(tried)),
            len: work.zeros(1),
        },
        trials: work.scratch(heats * u64::from(tried)),
        winners: filled(work, first, heats)?,
        beaten: work.zeros(heats),
        centers: work.scratch(k.into()),
        missing: filled(work, k, 1)?,
        tried,
    })
}

fn filled<U: Item>(work: &mut Work<'_>, item: U, len: u64) -> Result<GlobalMut<U>> {
    let items = work.upload(&vec![item; len as usize])?;
    Ok(GlobalMut::new(items.address_of(0), len))
}

/// Enqueues a round of at most `heats` heats.
fn round<T: Real>(work: &mut Work<'_>, rows: Rows<T>, draw: Draw, heats: u32) -> Result<()> {
    let (contest, trials) = (draw.contest, heats * draw.contest.tried);
    work.launch(1, Weigh(contest))?;
    work.launch_threads(u64::from(trials) * u64::from(LANES), draw)?;
    measure(work, rows, contest, Purpose::Gains, [trials, rows.len])?;
    work.launch_threads(heats.into(), Judge(contest))?;
    if heats > 1 {
        measure(work, rows, contest, Purpose::Rivals, [heats, heats])?;
    }
    admit(work, rows, contest, heats)
}

fn admit<T: Real>(work: &mut Work<'_>, rows: Rows<T>, contest: Contest, heats: u32) -> Result<()> {
    work.launch(1, Admit(contest))?;
    measure(work, rows, contest, Purpose::Distances, [heats, rows.len])
}

fn measure<T: Real>(
    work: &mut Work<'_>,
    rows: Rows<T>,
    contest: Contest,
    purpose: Purpose,
    [trials, candidates]: [u32; 2],
) -> Result<()> {
    let [down, across] = [
        trials.div_ceil(TILE_TRIALS),
        candidates.div_ceil(TILE_CANDIDATES),
    ];
    let kernel = Measure {
        rows,
        contest,
        purpose,
    };
    work.launch_resident(u64::from(down) * u64::from(across), kernel)
}
