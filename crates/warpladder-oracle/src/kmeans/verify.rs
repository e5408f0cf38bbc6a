//! Judges labels and centers that were worked out in `f32` or `f64`.

use super::{means, nearest, squared_distance};
use crate::Mismatch;

/// A float type, and how it rounds.
pub trait Precision: Copy + Into<f64> + PartialEq {
    /// Twice the relative error of one rounding.
    const EPSILON: f64;
    /// The least positive value that has full precision.
    const MIN_POSITIVE: f64;

    /// The most that a squared `distance` by direct differences in `d` dimensions can be off, this
    /// oracle's own rounding included. A difference rounds once and is squared, and each of the `d`
    /// additions rounds once.
    fn distance_error(distance: f64, d: usize) -> f64 {
        (d + 3) as f64 * ((Self::EPSILON + f64::EPSILON) / 2.0 * distance + Self::MIN_POSITIVE)
    }
}

impl Precision for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;
    const MIN_POSITIVE: f64 = f32::MIN_POSITIVE as f64;
}

impl Precision for f64 {
    const EPSILON: f64 = f64::EPSILON;
    const MIN_POSITIVE: f64 = f64::MIN_POSITIVE;
}

/// Checks that the center of point number `index` is the nearest, as far as direct differences in
/// `T` can tell, and that no equal center comes before it.
pub fn verify_label<T: Precision>(
    index: usize,
    point: &[T],
    centers: &[T],
    label: u32,
) -> Result<(), Mismatch> {
    let (d, (best, least)) = (point.len(), nearest(point, centers));
    let is_right = centers.chunks(d).nth(label as usize).is_some_and(|center| {
        let distance = squared_distance(point, center);
        let is_first = centers.chunks(d).position(|other| other == center) == Some(label as usize);
        is_first && distance - T::distance_error(distance, d) <= least + T::distance_error(least, d)
    });
    if is_right {
        Ok(())
    } else {
        Err(Mismatch::new(
            format!("the label of point {index}"),
            label,
            best,
        ))
    }
}

/// Checks that `moved` holds the [`means`], to within the rounding of `depth` additions in `T` of
/// offsets from the old `centers`, and one rounding of the result.
pub fn verify_means<T: Precision>(
    points: &[T],
    d: usize,
    labels: &[u32],
    (centers, moved): (&[T], &[T]),
    depth: usize,
) -> Result<(), Mismatch> {
    let (mut spreads, mut counts) = (vec![0.0; centers.len()], vec![0usize; centers.len() / d]);
    for (point, &label) in points.chunks(d).zip(labels) {
        let at = label as usize * d;
        for ((spread, &value), &center) in spreads[at..].iter_mut().zip(point).zip(&centers[at..]) {
            *spread += (value.into() - center.into()).abs();
        }
        counts[label as usize] += 1;
    }

    for (i, exact) in means(points, d, labels, centers).into_iter().enumerate() {
        let count = counts[i / d].max(1);
        let of_sums = (depth.min(count) + 2) as f64 * T::EPSILON + count as f64 * f64::EPSILON;
        let allowed =
            of_sums * spreads[i] / count as f64 + T::EPSILON * exact.abs() + T::MIN_POSITIVE;
        let found = moved.get(i).map(|&value| value.into());
        if !found.is_some_and(|found: f64| (found - exact).abs() <= allowed) {
            return Err(Mismatch::new(
                format!("dimension {} of center {}", i % d, i / d),
                found,
                exact,
            ));
        }
    }
    Ok(())
}

#[test]
fn wrong_labels_and_centers_are_refused() {
    let centers = [0.0f32, 2.0, 2.0];
    let verdicts = [0, 1, 2, 3].map(|label| verify_label(0, &[1.001], &centers, label).is_ok());
    assert_eq!(verdicts, [false, true, false, false]);

    let verify = |moved: f32| verify_means(&[1.0, 2.0], 1, &[0, 0], (&[0.0], &[moved]), 2).is_ok();
    assert_eq!([1.5, 1.5001, f32::NAN].map(verify), [true, false, false]);
}
