//! The tuned labelings at shapes that are too large for the property tests to reach.

use anyhow::ensure;
use warpladder::sim::Card;
use warpladder::{Device, KMeans, Points, Tuning};
use warpladder_oracle::kmeans::verify_label;

use super::case::{Noise, Value, blobs};
use crate::harness::{Machine, Outcome, Rig, only_on_the_simulator, settings, simulator};

/// A batch is as small as it can be.
fn check<T: Value>(card: Card, d: usize, points: &[T], centers: &[T]) -> Outcome<Vec<String>> {
    let tuning = Tuning {
        kmeans_batch_bytes: 0,
        ..Tuning::default()
    };
    check_by(card, tuning, d, points, centers)
}

/// Returns the kernels that the simulator ran.
fn check_by<T: Value>(
    card: Card,
    tuning: Tuning,
    d: usize,
    points: &[T],
    centers: &[T],
) -> Outcome<Vec<String>> {
    let machine = Machine {
        card,
        ..Machine::scheduled(settings().seed)
    };
    let rig = Rig::on(machine, tuning)?;
    let placed = rig.place(points, 0)?;
    let assignment =
        KMeans::new(centers.len() / d).predict(Points::new(placed.slice(), d)?, centers)?;
    let labels = assignment.labels()?;
    ensure!(
        labels.len() * d == points.len(),
        "there are {} labels",
        labels.len()
    );
    for (index, (point, label)) in points.chunks(d).zip(labels).enumerate() {
        verify_label(index, point, centers, label)?;
    }
    Ok(rig
        .take_profiles()
        .into_iter()
        .map(|profile| profile.kernel)
        .collect())
}

fn check_blobs<T: Value>(card: Card, n: usize, d: usize, k: usize) -> Outcome<Vec<String>> {
    let values = blobs::<T>(k + n, d, k, 1);
    let (centers, points) = values.split_at(k * d);
    check(card, d, points, centers)
}

#[test]
fn each_screen_labels_like_the_oracle() -> Outcome {
    for card in [Card::T4, Card::H100] {
        // Only rows of a multiple of four values are read as vectors.
        for d in [31, 32, 127, 128, 259, 260] {
            check_blobs::<f32>(card, 70, d, 9)?;
            check_blobs::<f64>(card, 70, d, 9)?;
        }
    }
    Ok(())
}

#[test]
fn long_points_meet_several_groups_of_centers() -> Outcome {
    for card in [Card::T4, Card::A100] {
        check_blobs::<f32>(card, 130, 132, 260)?;
    }
    Ok(())
}

/// Rows of one to five stages, whole or not. The longer runs go round the ring, and the first has
/// more tiles than the simulator has multiprocessors.
#[test]
fn warpgroups_screen_rows_of_any_length() -> Outcome {
    let is_large = settings().gpu.is_some() && settings().sizes == crate::harness::Sizes::Large;
    for (n, d, k) in [
        (700, 9, 130),
        (520, 64, 1290),
        (20, 100, 770),
        (9, 192, 513),
        (9, 260, 257),
    ] {
        let values = blobs::<f32>(k + if is_large { 30_000_000 / (k * d) } else { n }, d, k, 1);
        let (centers, points) = values.split_at(k * d);
        let kernels = check_by(Card::H100, Tuning::default(), d, points, centers)?;
        let ran = kernels.iter().any(|name| name.contains("warpgroups"));
        assert!(ran || settings().gpu.is_some(), "{kernels:?}");
    }
    Ok(())
}

/// Each center has a few others at or next to it, in any row and column of a lane's table. Half of
/// the points lie on one of them, where scores are negative.
#[test]
fn warpgroups_settle_ties_wherever_they_fall() -> Outcome {
    let (n, d, k, mut noise) = (256, 9, 540, Noise(settings().seed));
    let middles = blobs::<f32>(220, d, 220, 1);
    let mut near = |reach: [f64; 2]| {
        let (middle, reach) = (noise.below(220) * d, reach[noise.below(2)]);
        Vec::from_iter((middles[middle..][..d].iter()).map(|it| it + (reach * noise.next()) as f32))
    };
    let centers = Vec::from_iter((0..k).flat_map(|_| near([0.0, 1e-3])));
    let points = Vec::from_iter((0..n).flat_map(|_| near([0.0, 0.5])));
    let rig = Rig::on(
        Machine {
            card: Card::H100,
            ..Machine::scheduled(0)
        },
        Tuning::default(),
    )?;
    let values = rig.upload(&points)?;
    let labels = KMeans::new(k)
        .predict(Points::new(&values, d)?, &centers)?
        .labels()?;
    for (point, label) in points.chunks(d).zip(labels) {
        let square = |sum: f32, (x, c): (&f32, &f32)| (x - c).mul_add(x - c, sum);
        let distance = |it: &usize| {
            point
                .iter()
                .zip(&centers[it * d..])
                .fold(0.0, square)
                .to_bits()
        };
        assert_eq!((0..k).min_by_key(distance), Some(label as usize));
    }
    Ok(())
}

/// How often the simulator rounded the points in a short fit, and the centers.
fn roundings(device: &Device, values: &[f32]) -> Outcome<(usize, Vec<f32>)> {
    let (points, d) = (device.upload(values)?, 64);
    let options = KMeans::new(5).initial_centers(&values[..5 * d]);
    let fit = (options.max_iterations(1)).fit(Points::new(&points, d)?)?;
    let profiles = device.take_profiles();
    let rounds = profiles.iter().filter(|it| it.kernel.contains("round"));
    Ok((rounds.count(), fit.centers))
}

#[test]
fn a_fit_rounds_its_points_once_if_there_is_room_and_else_in_batches() -> Outcome {
    only_on_the_simulator!();
    let values = blobs::<f32>(1000, 64, 5, 1);
    let bytes = size_of_val(&values[..]);
    let [roomy, tight] =
        [bytes * 20, bytes * 2].map(|memory| roundings(&simulator(memory), &values));
    let (roomy, tight) = (roomy?, tight?);
    assert_eq!(roomy.0, 1);
    assert!(tight.0 > 2, "{}", tight.0);
    assert_eq!(roomy.1, tight.1);
    Ok(())
}

/// Each center is there three times, so every point is left open and must take the first copy.
/// A few points get a block each, and more share one.
#[test]
fn open_points_meet_every_center() -> Outcome {
    fn check_copies<T: Value>(n: usize, d: usize, k: usize) -> Outcome {
        let values = blobs::<T>(k + n, d, k, 1);
        let (centers, points) = values.split_at(k * d);
        let copies: Vec<&[T]> = centers.chunks(d).flat_map(|center| [center; 3]).collect();
        check(Card::H100, d, points, &copies.concat()).map(drop)
    }
    for (n, d, k) in [(2, 131, 90), (27, 131, 15), (2, 9, 180), (300, 9, 180)] {
        check_copies::<f32>(n, d, k)?;
        check_copies::<f64>(n, d, k)?;
    }
    Ok(())
}

#[test]
fn few_columns_meet_more_centers_than_can_be_tallied() -> Outcome {
    for d in [3, 7] {
        let of_f32 = check_blobs::<f32>(Card::H100, 520, d, 520)?;
        let of_f64 = check_blobs::<f64>(Card::H100, 40, d, 260)?;
        for kernels in [of_f32, of_f64] {
            let ran = kernels.iter().any(|name| name.contains("unfused"));
            assert!(ran || settings().gpu.is_some(), "{kernels:?}");
        }
    }
    Ok(())
}
