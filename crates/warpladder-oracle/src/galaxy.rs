//! Galaxy similarity, in `f64`. A set is its points one after another: x, y, z, x, y, z, ...

/// `sqrt(sum over i < j of (dA_ij - dB_ij)^2 / (n (n - 1)))`, for sets of the same 2 or more points.
pub fn similarity(a: &[f32], b: &[f32]) -> f64 {
    let n = a.len() / 3;
    from_sum((0..n).map(|row| row_sum(a, b, row)).sum(), n)
}

/// The sum over the pairs of point `row` with those before it.
pub fn row_sum(a: &[f32], b: &[f32], row: usize) -> f64 {
    let (a, b) = (a.as_chunks::<3>().0, b.as_chunks::<3>().0);
    let distance = |p: [f32; 3], q: [f32; 3]| {
        let along = |axis: usize| f64::from(p[axis]) - f64::from(q[axis]);
        (along(0).powi(2) + along(1).powi(2) + along(2).powi(2)).sqrt()
    };
    (0..row)
        .map(|other| (distance(a[row], a[other]) - distance(b[row], b[other])).powi(2))
        .sum()
}

/// The similarity of `n` points, from the sum of all their [`row_sum`]s.
pub fn from_sum(sum: f64, n: usize) -> f64 {
    (sum / (n as f64 * (n as f64 - 1.0))).sqrt()
}

/// How far a result may lie from the `exact` one: 1e-5 of it, plus 1e-6 of the sets' diameter.
pub fn tolerance(exact: f64, a: &[f32], b: &[f32]) -> f64 {
    // The longest side of a bounding box is no more than the diameter.
    let side = |set: &[f32], axis| {
        let values = || {
            set.iter()
                .skip(axis)
                .step_by(3)
                .map(|&value| f64::from(value))
        };
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    let diameter = (0..3)
        .flat_map(|axis| [side(a, axis), side(b, axis)])
        .fold(0.0, f64::max);
    1e-5 * exact + 1e-6 * diameter
}

#[test]
fn a_triangle_against_its_double() {
    let triangle = [0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 4.0, 0.0];
    let double = triangle.map(|value| 2.0 * value);
    assert_eq!(similarity(&triangle, &double), (50.0f64 / 6.0).sqrt());
    assert_eq!(tolerance(0.0, &triangle, &double), 8e-6);
}
