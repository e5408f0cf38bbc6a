//! The walk through neighboring centers, which must change nothing but the work.

use anyhow::ensure;
use warpladder::{Device, KMeans, Points, Tuning, Variant};

use super::case::{Noise, Value};
use crate::harness::{Machine, Outcome, Rig, only_on_the_simulator, settings};

fn tuning(walks: bool) -> Tuning {
    Tuning {
        kmeans_walk_points_per_center: 0,
        kmeans_walk_least_steps: 0,
        kmeans_walk_products: if walks { 0 } else { u64::MAX },
        kmeans_batch_bytes: 2048,
        kmeans_tally_bytes: 0,
        ..Tuning::default()
    }
}

fn rig(schedule: u64, walks: bool) -> Outcome<Rig> {
    Rig::on(Machine::scheduled(schedule), tuning(walks))
}

/// Tight groups far from each other, which take turns, and then a tenth as many points between.
fn groups<T: Value>(n: usize, d: usize, groups: usize) -> Vec<T> {
    let mut noise = Noise(3);
    let middles: Vec<f64> = (0..groups * d).map(|_| 1e3 * noise.next()).collect();
    let value = |index: usize| match index < n * d {
        true => middles[index % middles.len()] + noise.next(),
        false => 1e3 * noise.next(),
    };
    (0..(n + n / 10) * d).map(value).map(T::nearest).collect()
}

/// How often the simulator ran a kernel with `name` in its own.
fn launches<const N: usize>(rig: &Rig, names: [&str; N]) -> Option<[usize; N]> {
    let profiles = rig.take_profiles();
    let count = |name| {
        profiles
            .iter()
            .filter(|it| it.kernel.contains(name))
            .count()
    };
    settings().gpu.is_none().then(|| names.map(count))
}

#[test]
fn a_fit_that_walks_gives_the_same_bits() -> Outcome {
    fn check<T: Value>(d: usize, count: usize, k: usize) -> Outcome {
        let points = groups::<T>(150, d, count);
        let options = KMeans::new(k).initial_centers(&points[..k * d]);
        let fit = |rig: &Rig| -> Outcome<_> {
            let options = options.max_iterations(2).tolerance(0.0);
            let fit = options.fit(Points::new(&rig.upload(&points)?, d)?)?;
            let centers: Vec<f64> = fit.centers.iter().map(|&it| it.into()).collect();
            Ok((fit.labels()?, centers, fit.inertia_history))
        };
        let walking = rig(d as u64, true)?;
        ensure!(fit(&walking)? == fit(&rig(0, false)?)?, "d = {d}, k = {k}");
        let scatters = launches(&walking, ["scatter"]);
        ensure!(scatters != Some([0]), "d = {d}, k = {k}: no point was lost");
        Ok(())
    }
    // The second has more centers in a group than one stride takes.
    for (d, count, k) in [(3, 6, 14), (20, 3, 33), (9, 7, 18)] {
        check::<f32>(d, count, k)?;
        check::<f64>(d, count, k)?;
    }
    Ok(())
}

/// Within a group the screen can tell no center from another, and each is there twice.
#[test]
fn the_points_that_the_screen_leaves_open_walk() -> Outcome {
    only_on_the_simulator!();
    let (d, k) = (16, 140);
    let points = groups::<f32>(200, d, 20);
    let centers = points[..k / 2 * d].repeat(2);
    let mut results = Vec::new();
    for (walks, variant) in [
        (true, Variant::Tuned),
        (false, Variant::Tuned),
        (false, Variant::Shared),
    ] {
        let device = Device::simulator_with(Machine::scheduled(0).config().count(true));
        device.set_tuning(tuning(walks))?;
        let values = device.upload(&points[..200 * d])?;
        let options = KMeans::new(k).variant(variant);
        let labels = options
            .predict(Points::new(&values, d)?, &centers)?
            .labels()?;
        let profiles = device.take_profiles().into_iter();
        let open = profiles.filter(|it| it.kernel.contains("open"));
        results.push((
            labels,
            open.map(|it| it.totals.warp_instructions).sum::<u64>(),
        ));
    }
    assert!(results.iter().all(|(labels, _)| *labels == results[2].0));
    assert!(results[0].1 * 10 <= results[1].1, "{results:?}");
    Ok(())
}

/// An outlier with a center of its own makes the rest look like a cluster, which costs one try.
#[test]
fn a_fit_hardly_walks_where_there_are_no_clusters() -> Outcome {
    let (d, k, mut noise) = (24, 12, Noise(1));
    let mut points: Vec<f32> = (0..400 * d).map(|_| noise.next() as f32).collect();
    for (first, tries) in [(0.0, 0), (300.0, 1)] {
        points[0] = first;
        let rig = rig(0, true)?;
        let options = KMeans::new(k).initial_centers(&points[..k * d]);
        let options = options.max_iterations(3).tolerance(0.0);
        let fit = options.fit(Points::new(&rig.upload(&points)?, d)?)?;
        assert_eq!(fit.iterations, 3);
        // Duels and one more walk follow each screen.
        let counts = launches(&rig, ["duels", "walk"]);
        assert!(counts.is_none_or(|it| it == [4, 4 + tries]), "{counts:?}");
    }
    Ok(())
}
