//! The points that seeding has drawn. They pass through the host only if they must.

use warpladder_kernels::kmeans::Points;
use warpladder_kernels::kmeans::seed::FindRepeats;

use super::points::Real;
use super::shard::writable;
use super::source::copy_rows_to;
use crate::{Buffer, Result, Stream};

pub(super) struct Candidates<T> {
    width: usize,
    /// All the points of the fit, if they lie together on its one stream.
    points: Option<Points<T>>,
    /// The candidates' numbers, if there are such `points`.
    numbers: Vec<u32>,
    /// Their values otherwise.
    values: Vec<T>,
}

impl<T: Real> Candidates<T> {
    pub(super) fn among(points: Points<T>, numbers: Vec<u32>) -> Self {
        Self {
            points: Some(points),
            numbers,
            ..Self::copied(Vec::new(), points.width as usize)
        }
    }

    pub(super) fn copied(values: Vec<T>, width: usize) -> Self {
        Self {
            width,
            points: None,
            numbers: Vec::new(),
            values,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.numbers.len() + self.values.len() / self.width
    }

    /// `later` must be of the same kind.
    pub(super) fn extend(&mut self, later: &Self) {
        self.numbers.extend(&later.numbers);
        self.values.extend(&later.values);
    }

    /// Removes those that equal the one before.
    pub(super) fn dedup(&mut self, stream: &Stream) -> Result<()> {
        if let Some(points) = self.points {
            let repeats = stream.enqueue(|work| {
                let kernel = FindRepeats {
                    points,
                    drawn: work.upload(&self.numbers)?,
                    repeats: work.scratch(self.numbers.len() as u64),
                };
                work.launch_threads(kernel.repeats.len(), kernel)?;
                work.read_all(kernel.repeats)
            })?;
            let mut repeats = repeats.into_iter();
            self.numbers.retain(|_| repeats.next() == Some(0));
        }

        let (values, width, mut kept) = (&mut self.values, self.width, 0);
        for start in (0..values.len()).step_by(width) {
            if !values[..kept].ends_with(&values[start..][..width]) {
                values.copy_within(start..start + width, kept);
                kept += width;
            }
        }
        values.truncate(kept);
        Ok(())
    }

    pub(super) fn on_device(&self, stream: &Stream) -> Result<Buffer<T>> {
        let Some(points) = self.points else {
            return stream.upload(&self.values);
        };
        let mut buffer = stream.uninitialized(self.len() * self.width)?;
        let output = writable(&mut buffer);
        stream.enqueue(|work| {
            let numbers = work.upload(&self.numbers)?;
            copy_rows_to(work, points, numbers, output)
        })?;
        Ok(buffer)
    }
}
