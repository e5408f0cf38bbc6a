//! The first centers, from the random numbers that the library documents.

use std::collections::BTreeSet;

use super::{Settings, Watcher, all_nearest, squared_distance};

/// SplitMix64's state.
pub(super) struct Random(pub(super) u64);

impl Random {
    fn skip(&mut self, words: u64) {
        self.0 = (self.0).wrapping_add(words.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    }

    /// The top 53 bits of the next word, as a fraction.
    fn fraction(&mut self) -> f64 {
        self.skip(1);
        let mut word = self.0;
        for (shift, factor) in [
            (30, 0xbf58_476d_1ce4_e5b9),
            (27, 0x94d0_49bb_1331_11eb),
            (31, 1),
        ] {
            word = (word ^ word >> shift).wrapping_mul(factor);
        }
        (word >> 11) as f64 * 0.5f64.powi(53)
    }

    fn below(&mut self, end: usize) -> usize {
        (self.fraction() * end as f64) as usize
    }
}

pub(super) fn seed(
    points: &[f64],
    d: usize,
    settings: &Settings,
    random: &mut Random,
    watcher: &dyn Watcher,
) -> Option<Vec<f64>> {
    let (n, k) = (points.len() / d, settings.k);
    if settings.from_random_points {
        let mut chosen = BTreeSet::new();
        for last in n - k..n {
            let drawn = random.below(last + 1);
            chosen.insert(if chosen.contains(&drawn) { last } else { drawn });
        }
        let row = |&index: &usize| points[index * d..][..d].to_vec();
        return Some(chosen.iter().flat_map(row).collect());
    }
    let (draws, weights) = (k + 32, (0..n).map(|point| settings.weight(point)));
    let weights: Vec<f64> = weights.collect();
    if n <= 4 * draws {
        return greedy(points, &weights, k, random, watcher);
    }
    let (candidates, counts) = candidates(points, &weights, draws, random, watcher)?;
    greedy(&candidates, &counts, k, random, watcher)
}

/// k-means||. Returns the candidates, and the weight of the points that are nearest to each.
fn candidates(
    points: &[f64],
    weights: &[f64],
    draws: usize,
    random: &mut Random,
    watcher: &dyn Watcher,
) -> Option<(Vec<f64>, Vec<f64>)> {
    let d = points.len() / weights.len();
    let row = |index: usize| &points[index * d..][..d];
    let mut candidates = row(random.below(points.len() / d)).to_vec();
    let mut owners = all_nearest(points, d, &candidates, watcher)?;

    for _ in 0..12 {
        let earlier = candidates.len() / d;
        let sums = running_sums(
            owners
                .iter()
                .zip(weights)
                .map(|(owner, weight)| weight * owner.1),
        );
        if earlier > 1 + 3 * draws || sums.last() == Some(&0.0) {
            break;
        }
        for part in 0..draws {
            let drawn = row(fall(
                &sums,
                (part as f64 + random.fraction()) / draws as f64,
            ));
            if !candidates.ends_with(drawn) {
                candidates.extend_from_slice(drawn);
            }
        }
        let rivals = all_nearest(points, d, &candidates[earlier * d..], watcher)?;
        for ((label, distance), owner) in rivals.into_iter().zip(&mut owners) {
            if distance < owner.1 {
                *owner = (earlier as u32 + label, distance);
            }
        }
    }

    let mut counts = vec![0.0; candidates.len() / d];
    for (owner, weight) in owners.iter().zip(weights) {
        counts[owner.0 as usize] += weight;
    }
    Some((candidates, counts))
}

/// Greedy k-means++, on points that each count several times. A round has a heat for every four
/// centers, and keeps the winners that are no nearer to an earlier one than to a center.
fn greedy(
    points: &[f64],
    counts: &[f64],
    k: usize,
    random: &mut Random,
    watcher: &dyn Watcher,
) -> Option<Vec<f64>> {
    let points: Vec<&[f64]> = points.chunks(points.len() / counts.len()).collect();
    let between = |a: usize, b: usize| squared_distance(points[a], points[b]);
    let trials = (2 + (k as f64).ln() as usize).min(12);
    let first = fall(&running_sums(counts.iter().copied()), random.fraction());
    let state = random.fraction().to_bits();

    let (mut centers, mut measured) = (vec![first], 0);
    let mut distances = vec![f64::INFINITY; points.len()];
    while centers.len() < k {
        for &center in &centers[measured..] {
            if watcher.must_stop() {
                return None;
            }
            for (point, distance) in distances.iter_mut().enumerate() {
                *distance = distance.min(between(point, center));
            }
        }
        measured = centers.len();
        let sums = running_sums(distances.iter().zip(counts).map(|(a, b)| a * b));
        let rounding = 1e-12 * sums[sums.len() - 1];
        let mut random = Random(state);
        random.skip(((measured as u64) << 32) - 1);

        let mut winners = Vec::new();
        while winners.len() < (measured / 4).max(1) && centers.len() < k {
            if watcher.must_stop() {
                return None;
            }
            let (mut winner, mut best) = (0, f64::NEG_INFINITY);
            for _ in 0..trials {
                let trial = fall(&sums, random.fraction());
                let gain = |at: usize| counts[at] * (distances[at] - between(at, trial)).max(0.0);
                let gain: f64 = (0..points.len()).map(gain).sum();
                if gain > best + rounding {
                    (winner, best) = (trial, gain);
                }
            }
            if !(winners.iter()).any(|&earlier| between(winner, earlier) < distances[winner]) {
                centers.push(winner);
            }
            winners.push(winner);
        }
    }
    Some(centers.iter().flat_map(|&at| points[at]).copied().collect())
}

fn running_sums(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let add = |sum: &mut f64, weight| {
        *sum += weight;
        Some(*sum)
    };
    weights.scan(0.0, add).collect()
}

/// The weight on which a fraction of their total falls. If all are zero, it is the first.
fn fall(sums: &[f64], fraction: f64) -> usize {
    let total = sums[sums.len() - 1];
    sums.partition_point(|&sum| sum <= fraction * total && sum < total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_word_of_seed_0_is_the_published_one() {
        assert_eq!(
            Random(0).fraction(),
            (0xe220_a839_7b1d_cdaf_u64 >> 11) as f64 / 2f64.powi(53)
        );
    }

    /// Scales so far apart that one round sees only the largest that is left.
    #[test]
    fn rare_far_points_all_become_centers() {
        let far = (1..=8).map(|power| 1000f64.powi(power));
        let near = (0..2000).map(|index| f64::from(index) / 2000.0);
        let points: Vec<f64> = near.chain(far.clone()).collect();
        for state in 0..10 {
            let centers = seed(&points, 1, &Settings::new(9), &mut Random(state), &()).unwrap();
            assert!(far.clone().all(|it| centers.contains(&it)), "{centers:?}");
        }
    }
}
