//! The second stage of seeding: greedy k-means++ on the candidates.

use warpladder_kernels::kmeans::greedy::{Choose, MOST_TRIALS, TILE};

use super::points::{Real, rows};
use super::seeding::{Random, locate};
use super::shard::writable;
use crate::{Result, Stream};

/// `k` of the candidates, by greedy k-means++. It waits once.
pub(super) fn choose<T: Real>(
    stream: &Stream,
    candidates: &[T],
    counts: &[f64],
    k: usize,
    random: &mut Random,
) -> Result<Vec<T>> {
    let (len, width) = (counts.len() as u64, candidates.len() / counts.len());
    let (first, _) = locate(counts, random.fraction() * counts.iter().sum::<f64>());
    let tried = u64::from(MOST_TRIALS.min(2 + (k as f64).ln() as u32));
    let fractions: Vec<f64> = (tried..k as u64 * tried)
        .map(|_| random.fraction())
        .collect();

    let mut trials = stream.upload(&[first as u32; MOST_TRIALS as usize])?;
    let trials = writable(&mut trials);
    let winners = stream.enqueue(|work| {
        let blocks = len.div_ceil(TILE.into());
        let all = Choose {
            candidates: rows(work.upload(candidates)?, width),
            counts: work.upload(counts)?,
            trials,
            fractions: work.upload(&fractions)?,
            left: work.scratch(tried * len),
            partials: work.scratch(tried * blocks),
            winners: work.scratch(k as u64),
            control: work.control(0),
            center: 0,
            tried: 1,
        };
        for center in 0..k as u32 {
            let kernel = Choose {
                fractions: all.fractions.skip(u64::from(center) * tried).take(tried),
                center,
                tried: if center == 0 { 1 } else { tried as u32 },
                ..all
            };
            work.launch(blocks, kernel)?;
        }
        work.read_all(all.winners)
    })?;
    let row = |&[_, candidate]: &[u32; 2]| &candidates[candidate as usize * width..][..width];
    Ok(winners.iter().map(row).collect::<Vec<_>>().concat())
}
