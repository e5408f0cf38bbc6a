//! The plane of the first two principal components, on which points of any width can be drawn.

pub struct Plane {
    mean: Vec<f64>,
    axes: Vec<Vec<f64>>,
}

impl Plane {
    /// By power iteration, which needs no d x d matrix.
    pub fn through(points: &[Vec<f64>]) -> Self {
        const STEPS: usize = 30;
        let d = points[0].len();
        let mean = (0..d)
            .map(|i| {
                points
                    .iter()
                    .map(|point| point[i] / points.len() as f64)
                    .sum()
            })
            .collect();
        let mut plane = Self {
            mean,
            axes: Vec::new(),
        };
        for start in [1.0, 2.0] {
            let mut axis: Vec<_> = (1..=d).map(|i| (start * i as f64).sin()).collect();
            for _ in 0..STEPS {
                let mut next = vec![0.0; d];
                for point in points {
                    let along = plane.along(&axis, point);
                    next.iter_mut()
                        .zip(plane.offsets(point))
                        .for_each(|(sum, offset)| *sum += along * offset);
                }
                axis = plane.new_direction(next);
            }
            plane.axes.push(axis);
        }
        plane
    }

    /// The part of `vector` that is square to the axes so far, with length 1; or zero.
    fn new_direction(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for axis in &self.axes {
            let along: f64 = axis.iter().zip(&vector).map(|(a, b)| a * b).sum();
            vector
                .iter_mut()
                .zip(axis)
                .for_each(|(value, unit)| *value -= along * unit);
        }
        let length = vector.iter().copied().fold(0.0, f64::hypot);
        vector
            .into_iter()
            .map(|value| {
                if length.is_normal() {
                    value / length
                } else {
                    0.0
                }
            })
            .collect()
    }

    fn offsets(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        point
            .iter()
            .zip(&self.mean)
            .map(|(value, mean)| value - mean)
    }

    fn along(&self, axis: &[f64], point: &[f64]) -> f64 {
        self.offsets(point)
            .zip(axis)
            .map(|(offset, unit)| offset * unit)
            .sum()
    }

    pub fn project(&self, point: &[f64]) -> (f64, f64) {
        (
            self.along(&self.axes[0], point),
            self.along(&self.axes[1], point),
        )
    }
}
