//! Points that are narrow, on the host, weighted, or measured by their angle.

use anyhow::ensure;
use warpladder::{Bf16, Clustering, F16, KMeans, Metric, Points, Tuning, Variant};
use warpladder_oracle::kmeans::{Settings, fit};

use super::case::{Noise, blobs};
use super::fits::{must_follow, options, with_empty_clusters};
use crate::harness::{Machine, Outcome, Rig, only_on_the_simulator, simulator};

/// A rig whose batches have this many bytes, and whose points walk.
fn rig(schedule: u64, kmeans_batch_bytes: u64) -> Outcome<Rig> {
    let tuning = Tuning {
        kmeans_batch_bytes,
        kmeans_walk_points_per_center: 0,
        kmeans_walk_least_steps: 0,
        kmeans_walk_products: 0,
        ..Tuning::default()
    };
    Rig::on(Machine::scheduled(schedule), tuning)
}

/// Sixteenths below 8, which every type holds exactly.
pub fn sixteenths(n: usize, d: usize, k: usize) -> Vec<f32> {
    let values = blobs::<f32>(n, d, k, 5).into_iter();
    values.map(|value| (value * 16.0).round() / 16.0).collect()
}

/// For zero and for values that are normal in `f16`.
pub fn f16(value: &f32) -> F16 {
    let magnitude = (value.abs().to_bits() >> 13).saturating_sub(112 << 10);
    F16::from_bits((value.to_bits() >> 16 & 0x8000 | magnitude) as u16)
}

fn bf16(value: &f32) -> Bf16 {
    Bf16::from_bits((value.to_bits() >> 16) as u16)
}

fn bits(fit: Clustering<f32>) -> Outcome<impl PartialEq> {
    Ok((
        fit.labels()?,
        fit.squared_distances()?,
        fit.centers,
        fit.inertia_history,
    ))
}

#[test]
fn narrow_points_give_the_bits_of_wide_ones() -> Outcome {
    // From 8 columns on the kernels read halves, and as vectors where the rows allow it.
    for (d, metric) in [
        (3, Metric::Euclidean),
        (9, Metric::Cosine),
        (25, Metric::Euclidean),
        (52, Metric::Euclidean),
    ] {
        let (rig, wide) = (rig(d as u64, 1 << 20)?, sixteenths(61, d, 3));
        let options = KMeans::new(3).metric(metric).max_iterations(2);
        let expected = bits(options.fit(Points::new(&rig.upload(&wide)?, d)?)?)?;

        let halves = rig.place(&wide.iter().map(f16).collect::<Vec<_>>(), 1)?;
        let brains: Vec<_> = wide.iter().map(bf16).collect();
        let aligned = rig.upload(&wide.iter().map(f16).collect::<Vec<_>>())?;
        let others = [Points::stored_as(&aligned, d)?]
            .into_iter()
            .filter(|_| d % 4 == 0);
        for points in others.chain([
            Points::stored_as(halves.slice(), d)?,
            Points::on_host(&rig, &brains, d)?,
        ]) {
            ensure!(bits(options.fit(points)?)? == expected, "{points:?}");
        }
    }
    Ok(())
}

/// Corners of a cube tie often, which takes duels, walks and direct passes. They are too many for
/// seeding to take them all as candidates.
#[test]
fn narrow_points_that_tie_and_have_weights_give_those_bits_too() -> Outcome {
    let (n, mut noise) = (170, Noise(3));
    for d in [12, 21] {
        let rig = rig(d as u64, 1 << 20)?;
        let wide = Vec::from_iter((0..n * d).map(|_| f32::from(noise.next() > 0.0)));
        let weights = rig.upload(&Vec::from_iter(weights(n).iter().map(|&it| it as f32)))?;
        let options = KMeans::new(6).max_iterations(2);
        let fit = |points: Points<'_, f32>| bits(options.fit(points.weighted(&weights)?)?);
        let expected = fit(Points::new(&rig.upload(&wide)?, d)?)?;

        let halves = rig.upload(&Vec::from_iter(wide.iter().map(f16)))?;
        ensure!(fit(Points::stored_as(&halves, d)?)? == expected, "f16, {d}");
        let brains = rig.upload(&Vec::from_iter(wide.iter().map(bf16)))?;
        ensure!(
            fit(Points::stored_as(&brains, d)?)? == expected,
            "bf16, {d}"
        );
    }
    Ok(())
}

/// Weights from 0 to 3, with a zero at every fifth point.
fn weights(n: usize) -> Vec<f64> {
    let mut noise = Noise(2);
    let weight = |index| f64::from(index % 5 != 0) * 3.0 * noise.next().abs();
    (0..n).map(weight).collect()
}

#[test]
fn batches_weights_and_angles_have_the_oracles_effect() -> Outcome {
    let (n, k) = (150, 3);
    for (schedule, (variant, d, on_host, is_weighted, by_cosine)) in (0..).zip([
        (Variant::Tuned, 2, true, false, false),
        (Variant::Tuned, 9, true, true, true),
        (Variant::Tuned, 3, false, true, false),
        (Variant::Shared, 3, false, true, true),
        (Variant::Naive, 4, false, false, true),
    ]) {
        let (rig, values) = (rig(schedule, 64 * 8 * d as u64)?, blobs(n, d, k, schedule));
        let (buffer, on_device) = (rig.upload(&values)?, rig.upload(&weights(n))?);
        let mut points = match on_host {
            true => Points::on_host(&rig, &values, d)?,
            false => Points::new(&buffer, d)?,
        };
        if is_weighted {
            points = points.weighted(&on_device)?;
        }
        for start in [Settings::new(k), with_empty_clusters(&values, d, k)] {
            let settings = Settings {
                by_cosine,
                weights: is_weighted.then(|| weights(n)),
                max_iterations: 2,
                ..start
            };
            let options = options(&settings).variant(variant);
            let found = options.fit(points)?;
            let labels = found.labels()?;
            must_follow(&found, &labels, &fit(&values, d, &settings))?;
            ensure!(options.predict(points, &found.centers)?.labels()? == labels);
        }
    }
    Ok(())
}

#[test]
fn a_weight_counts_as_that_many_copies() -> Outcome {
    let rig = Rig::new()?;
    let values = rig.upload(&[0.0f32, 4.0, 20.0, 26.0, 1e6])?;
    let weights = rig.upload(&[3.0, 1.0, 1.0, 2.0, 0.0])?;
    let points = Points::new(&values, 1)?.weighted(&weights)?;
    // From these centers it takes two moves, which the far point must not make look small.
    for options in [KMeans::new(2), KMeans::new(2).initial_centers(&[0.0, 4.0])] {
        let mut fit = options.fit(points)?;
        fit.centers.sort_by(f32::total_cmp);
        assert_eq!((fit.centers, fit.inertia), (vec![1.0, 24.0], 36.0));
    }
    Ok(())
}

#[test]
fn angles_ignore_lengths_of_any_size() -> Outcome {
    let rig = Rig::new()?;
    let values = rig.upload(&[3e38f32, 0.0, 1e-42, 0.0, 0.0, -2.0, 0.0, -1e-30, 0.0, 0.0])?;
    let options = KMeans::new(2).metric(Metric::Cosine);
    let fit = (options.initial_centers(&[9.0, 0.0, 0.0, -0.1])).fit(Points::new(&values, 2)?)?;
    assert_eq!(fit.labels()?, [0, 0, 1, 1, 0]);
    assert_eq!(fit.centers, [1.0, 0.0, 0.0, -1.0]);
    assert!((fit.inertia - 1.0).abs() < 1e-6, "{fit:?}");
    Ok(())
}

#[test]
fn points_larger_than_the_device_are_streamed() -> Outcome {
    only_on_the_simulator!();
    let (d, values) = (64, blobs::<f64>(700, 64, 2, 1));
    let device = simulator(size_of_val(&values[..]) - 1);
    assert!(device.upload(&values).is_err());
    let settings = Settings {
        from_random_points: true,
        max_iterations: 1,
        ..Settings::new(2)
    };
    let found =
        (options(&settings).variant(Variant::Shared)).fit(Points::on_host(&device, &values, d)?)?;
    must_follow(&found, &found.labels()?, &fit(&values, d, &settings))
}

#[test]
fn bad_weights_and_values_are_refused_by_name() -> Outcome {
    let rig = rig(0, 8)?;
    let values = [0.0f32, 1.0, 2.0];
    let points = Points::on_host(&rig, &values, 1)?;
    for (weights, cause) in [
        (&[1.0, -2.0, 1.0][..], "a weight is -2"),
        (&[1.0, f32::NAN, 1.0], "a weight is NaN"),
        (&[1.0, f32::INFINITY, 1.0], "a weight is infinite"),
        (&[0.0; 3], "every weight is 0"),
        (&[1.0; 2], "the buffer of weights"),
    ] {
        let weights = rig.upload(weights)?;
        let fit = points
            .weighted(&weights)
            .and_then(|it| KMeans::new(2).fit(it));
        let message = fit.err().map(|it| it.to_string()).unwrap_or_default();
        ensure!(message.contains(cause), "`{message}`");
    }

    let values = [1.0, 2.0, 3.0, 4.0, 5.0, f32::INFINITY];
    let fit = (KMeans::new(2).metric(Metric::Cosine)).fit(Points::on_host(&rig, &values, 2)?);
    let message = fit.err().map(|it| it.to_string()).unwrap_or_default();
    ensure!(
        message.contains("point 2 is NaN or infinite in dimension 1"),
        "`{message}`"
    );
    Ok(())
}
