//! Refuses centers that squared distances cannot tell apart.

use super::points::Real;
use crate::{Error, Result};

/// Fails if two of `centers` differ, but by so little that underflow would choose between them.
pub(super) fn check_apart<T: Real>(centers: &[T], width: usize) -> Result<()> {
    let Some([a, b]) = close_pair(centers, width) else {
        return Ok(());
    };
    let or_widen = if size_of::<T>() == 4 {
        "use f64 or "
    } else {
        ""
    };
    Err(Error::InvalidArgument(format!(
        "centers {a} and {b} lie so close together that the squared distances around them are too \
         small for {}; {or_widen}scale the values up",
        std::any::type_name::<T>()
    )))
}

fn close_pair<T: Real>(centers: &[T], width: usize) -> Option<[usize; 2]> {
    let least_gap = T::MIN_POSITIVE.into().sqrt();
    // Only values near zero can differ by so little.
    let near_zero = 4.0 * least_gap / T::EPSILON.into();
    let is_tiny = |value: f64| (value != 0.0) & (value.abs() < near_zero);
    // Unlike `any`, a fold is vectorized.
    if !(centers.iter()).fold(false, |found, &value| found | is_tiny(value.into())) {
        return None;
    }

    let center = |index: usize| &centers[index * width..][..width];
    let are_close = |a: usize, b: usize| {
        let pairs = || center(a).iter().zip(center(b));
        pairs().all(|(&a, &b)| (a.into() - b.into()).abs() < least_gap)
            && pairs().any(|(a, b)| a != b)
    };
    // Close centers agree in all their other values, so those sort them side by side.
    let large_values = |index: usize| -> Vec<u64> {
        let values = center(index).iter().map(|&value| value.into());
        values
            .map(|it: f64| {
                if it.abs() < near_zero {
                    0
                } else {
                    it.to_bits()
                }
            })
            .collect()
    };
    let mut sorted: Vec<_> = (0..centers.len() / width)
        .map(|index| (large_values(index), index))
        .collect();
    sorted.sort_unstable();
    sorted.chunk_by(|a, b| a.0 == b.0).find_map(|alike| {
        let mut pairs =
            (1..alike.len()).flat_map(|b| (0..b).map(move |a| [alike[a].1, alike[b].1]));
        pairs.find(|&[a, b]| are_close(a, b))
    })
}
