//! Data that the screen would leave open: tight, far groups, and centers that are twins.

use anyhow::ensure;
use warpladder::sim::Card;
use warpladder::{Device, KMeans, Points, Stream, Tuning};
use warpladder_oracle::kmeans::verify_label;

use super::case::{Noise, Value};
use crate::harness::{Machine, Outcome, settings};

const D: usize = 9;

/// Without the help there are no anchors, walks or twins.
fn stream(card: Card, helps: bool) -> Outcome<Stream> {
    let tuning = Tuning {
        kmeans_walk_products: if helps { 0 } else { u64::MAX },
        kmeans_points_per_anchor: 70,
        kmeans_walk_points_per_center: 8,
        kmeans_warpgroup_clusters: 0,
        ..Tuning::default()
    };
    let machine = Machine {
        card,
        ..Machine::scheduled(settings().seed)
    };
    let stream = match settings().gpu {
        Some(_) => crate::harness::device().new_stream()?,
        None => Device::simulator_with(machine.config().count(true)).new_stream()?,
    };
    stream.set_tuning(tuning)?;
    Ok(stream)
}

/// Checks the labels of a fit from the first `k` points, and returns its centers.
fn fit<T: Value>(stream: &Stream, values: &[T], k: usize) -> Outcome<Vec<T>> {
    let points = stream.upload(values)?;
    let options = KMeans::new(k).initial_centers(&values[..k * D]);
    let fit = options.max_iterations(1).fit(Points::new(&points, D)?)?;
    for (index, (point, label)) in values.chunks(D).zip(fit.labels()?).enumerate() {
        verify_label(index, point, &fit.centers, label)?;
    }
    Ok(fit.centers)
}

/// The same bits come out with the help and without, and the first step settles far less with it.
fn must_be_helped<T: Value>(card: Card, values: &[T], k: usize) -> Outcome {
    let run = |helps| -> Outcome<_> {
        let stream = stream(card, helps)?;
        let centers = fit(&stream, values, k)?;
        let profiles = stream.take_profiles().into_iter();
        let open = profiles.filter(|it| {
            ["tuned_open", "tuned_walk"]
                .iter()
                .any(|name| it.kernel.contains(name))
        });
        let first = open.take(1 + usize::from(helps));
        Ok((
            centers,
            first.map(|it| it.totals.warp_instructions).sum::<u64>(),
        ))
    };
    let ((centers, helped), (expected, alone)) = (run(true)?, run(false)?);
    ensure!(centers == expected, "the centers differ");
    ensure!(
        settings().gpu.is_some() || 4 * helped < alone,
        "{helped} instructions against {alone}"
    );
    Ok(())
}

fn groups<T: Value>(n: usize) -> Vec<T> {
    let mut noise = Noise(3);
    let value = |index: usize| [-2e3, 0.0, 1e3][index / D % 3] + noise.next();
    (0..n * D).map(value).map(T::nearest).collect()
}

#[test]
fn anchors_part_the_centers_of_a_tight_far_group() -> Outcome {
    must_be_helped::<f32>(Card::H100, &groups(400), 30)?;
    must_be_helped::<f64>(Card::T4, &groups(280), 30)
}

#[test]
fn twins_leave_no_doubt() -> Outcome {
    let mut noise = Noise(4);
    let value = |index: usize| f64::from(index / D % 4 == 3) * noise.next();
    let values = Vec::from_iter((0..130 * D).map(value));
    must_be_helped::<f64>(Card::H100, &values, 12)?;
    must_be_helped(
        Card::A100,
        &Vec::from_iter(values.iter().map(|&it| it as f32)),
        12,
    )
}
