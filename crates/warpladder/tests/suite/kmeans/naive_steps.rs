//! `squared_norms`, `pairwise_distances` and `relabel`, each by itself.

use anyhow::ensure;
use warpladder::Points;
use warpladder_oracle::kmeans::squared_distance;

use super::case::{Case, Value, with_type_of};
use super::one_step::check_labels;
use crate::harness::{Outcome, property};

#[test]
fn each_matches_the_oracle() -> Outcome {
    property(
        |draw| Case::any(draw, 8_000),
        |case, _| with_type_of!(check(case)),
    )
    .map(drop)
}

fn check<T: Value>(case: &Case) -> Outcome {
    let (
        rig,
        &Case {
            n, d, k, offset, ..
        },
        (points, centers),
    ) = (case.rig()?, case, case.data::<T>());
    let placed = [rig.place(&points, offset)?, rig.place(&centers, offset)?];
    let (on_device, centers_on_device) = (
        Points::new(placed[0].slice(), d)?,
        Points::new(placed[1].slice(), d)?,
    );
    let norm = |row: &[T]| squared_distance(row, &vec![0.0; d]);
    let is_near = |found: T, exact: f64, allowed: f64| (found.into() - exact).abs() <= allowed;

    let mut norms = rig.blank(n, offset)?;
    rig.squared_norms(on_device, norms.slice_mut())?;
    for (found, exact) in norms.read()?.into_iter().zip(points.chunks(d).map(norm)) {
        ensure!(
            is_near(found, exact, T::distance_error(exact, d)),
            "a norm is {found:?}, not {exact}"
        );
    }

    let mut matrix = rig.blank(n * k, offset)?;
    rig.pairwise_distances(on_device, centers_on_device, matrix.slice_mut())?;
    for (point, row) in points.chunks(d).zip(matrix.read()?.chunks(k)) {
        for (center, &found) in centers.chunks(d).zip(row) {
            let (exact, allowed) = (
                squared_distance(point, center),
                T::distance_error(2.0 * (norm(point) + norm(center)), d),
            );
            ensure!(
                found.into() >= 0.0 && is_near(found, exact, allowed),
                "an entry is {found:?}, not {exact}"
            );
        }
    }

    let (mut labels, mut distances) = (rig.place(&vec![0; n], offset)?, rig.blank(n, offset)?);
    let changed = rig.relabel(
        on_device,
        centers_on_device,
        matrix.slice(),
        labels.slice_mut(),
        distances.slice_mut(),
    )?;
    let labels = labels.read()?;
    ensure!(
        changed == labels.iter().filter(|&&label| label != 0).count() as u64,
        "{changed} labels are said to have changed"
    );
    for (found, exact) in distances
        .read()?
        .into_iter()
        .zip(check_labels(case, &points, &centers, &labels)?)
    {
        ensure!(
            is_near(found, exact, T::distance_error(exact, d)),
            "a distance is {found:?}, not {exact}"
        );
    }
    Ok(())
}
