//! One stream's points, a batch at a time, in a form that the kernels take.
//!
//! Points that are on the device in that form are one batch, and are read where they lie. Any
//! others pass through buffers of a bounded size, again on every pass.

use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::kmeans::Points;
use warpladder_kernels::kmeans::convert::{Normalize, Widen};
use warpladder_kernels::kmeans::inspect::Gather;

use super::few_columns::FEW_COLUMNS;
use super::metric::Metric;
use super::points::{Format, Place, Real, Stored, rows};
use super::shard::{readable, writable};
use crate::stream::Work;
use crate::{Buffer, Item, Result, Stream, Variant};

/// A batch is at most this fraction of the device's memory. Up to three are there at once.
const BATCHES_PER_DEVICE: u64 = 16;

/// The most bytes in a copy of some points.
pub(super) fn batch_bytes(work: &Work<'_>) -> u64 {
    (work.tuning.kmeans_batch_bytes).min(work.info.memory_bytes / BATCHES_PER_DEVICE)
}

/// What is done to points before the kernels see them.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    widens: bool,
    pub(super) metric: Metric,
}

impl Conversion {
    /// Only the kernels around the screen read halves where they lie.
    pub(super) fn of<T>(stored: Stored<'_, T>, metric: Metric, variant: Variant) -> Self {
        let screens = variant == Variant::Tuned && stored.width > FEW_COLUMNS as usize;
        let widens = stored.format != Format::Real && (!screens || metric == Metric::Cosine);
        Self { widens, metric }
    }

    /// The room that it needs for some values.
    pub(super) fn room(self, values: usize) -> usize {
        values * usize::from(self.widens || self.metric == Metric::Cosine)
    }
}

/// Consecutive points, which are valid for the work that is enqueued before the next batch.
#[derive(Clone, Copy)]
pub(super) struct Batch<T> {
    pub(super) index: usize,
    /// The number of points before these.
    pub(super) first: u64,
    pub(super) points: Points<T>,
    /// Empty if all are 1.
    pub(super) weights: Global<T>,
}

/// It must not outlive the memory that its points are in.
pub(super) struct Source<'a, T: Real> {
    pub(super) stream: Stream,
    pub(super) stored: Stored<'a, T>,
    pub(super) conversion: Conversion,
    /// The points in each batch but the last.
    batch: usize,
    converted: Buffer<T>,
    inlet: Option<Inlet>,
    /// The only batch, once it is ready.
    whole: Option<Batch<T>>,
}

/// While kernels read one buffer, a second stream fills the other.
struct Inlet {
    copier: Stream,
    buffers: [Buffer<u8>; 2],
}

impl<'a, T: Real> Source<'a, T> {
    /// One source for each part that kernels can index: at least one, which may be empty.
    pub(super) fn parts(
        stream: &Stream,
        stored: Stored<'a, T>,
        conversion: Conversion,
    ) -> Result<Vec<Self>> {
        let parts = stored.parts(stream)?.into_iter();
        parts
            .map(|part| Self::new(stream, part, conversion))
            .collect()
    }

    fn new(stream: &Stream, stored: Stored<'a, T>, conversion: Conversion) -> Result<Self> {
        let batch = stream.enqueue(|work| Ok(stored.batch(work, conversion)))?;
        let inlet = match stored.place {
            Place::Device(_) => None,
            Place::Host(_) => {
                let room = |points: usize| stream.uninitialized(points * stored.row_bytes());
                Some(Inlet {
                    buffers: [
                        room(batch)?,
                        room(batch.min(stored.len.saturating_sub(batch)))?,
                    ],
                    copier: stream.sibling()?,
                })
            }
        };
        Ok(Self {
            stream: stream.clone(),
            stored,
            conversion,
            batch,
            converted: stream.uninitialized(conversion.room(batch * stored.width))?,
            inlet,
            whole: None,
        })
    }

    /// The number of points in each batch.
    pub(super) fn batch_lens(&self) -> impl Iterator<Item = usize> + use<T> {
        let (len, batch) = (self.stored.len, self.batch);
        (0..len)
            .step_by(batch)
            .map(move |first| batch.min(len - first))
    }

    /// All the points, if they are one batch and it is ready.
    pub(super) fn whole(&self) -> Option<Batch<T>> {
        self.whole
    }

    /// Has `visit` enqueue its work on each batch in turn. No batch is empty.
    pub(super) fn for_each_batch(
        &mut self,
        mut visit: impl FnMut(Batch<T>) -> Result<()>,
    ) -> Result<()> {
        if let Some(whole) = self.whole {
            return visit(whole);
        }
        let (stream, stored, batch) = (&self.stream, self.stored, self.batch);
        let part = |index: usize| stored.range(index * batch, batch);
        let converted = writable(&mut self.converted);
        if let Some(inlet) = &mut self.inlet {
            inlet.turn(stream, 1)?;
            inlet.fill(0, part(0).place)?;
        }

        for index in 0..stored.len.div_ceil(batch) {
            let mut own = part(index);
            if let Some(inlet) = &mut self.inlet {
                let arrived = inlet.turn(stream, index)?;
                own.place = Place::Device(arrived.take((own.len * own.row_bytes()) as u64));
            }
            let ready = Batch {
                index,
                first: (index * batch) as u64,
                points: stream.enqueue(|work| own.convert(work, self.conversion, converted))?,
                weights: own.weights,
            };
            visit(ready)?;
            if own.len == stored.len {
                self.whole = Some(ready);
            } else if let Some(inlet) = &mut self.inlet {
                inlet.fill(index + 1, part(index + 1).place)?;
            }
        }
        Ok(())
    }

    /// Copies some of the points to the host, as the kernels see them.
    pub(super) fn gather(&mut self, which: &[u32]) -> Result<Vec<T>> {
        let (stream, width) = (self.stream.clone(), self.stored.width);
        let mut points = vec![T::ZERO; which.len() * width];

        if let (Place::Host(bytes), None) = (self.stored.place, self.whole) {
            let size = self.stored.row_bytes();
            for (which, points) in which
                .chunks(self.batch)
                .zip(points.chunks_mut(self.batch * width))
            {
                let rows = which
                    .iter()
                    .map(|&row| &bytes[row as usize * size..][..size]);
                let picked = rows.collect::<Vec<_>>().concat();
                let converted = writable(&mut self.converted);
                points.copy_from_slice(&stream.enqueue(|work| {
                    let picked = Stored {
                        place: Place::Device(work.upload(&picked)?),
                        ..self.stored.range(0, which.len())
                    };
                    let picked = picked.convert(work, self.conversion, converted)?;
                    let all = work.upload(&Vec::from_iter(0..picked.len))?;
                    let wide = copy_rows(work, picked, all)?;
                    work.read_all(wide)
                })?);
            }
            return Ok(points);
        }

        self.for_each_batch(|batch| {
            let own = |(&row, to)| {
                let row = u32::checked_sub(row, batch.first as u32)?;
                (row < batch.points.len).then_some((row, to))
            };
            let (rows, to): (Vec<u32>, Vec<&mut [T]>) = which
                .iter()
                .zip(points.chunks_mut(width))
                .filter_map(own)
                .unzip();
            let found = gather(&stream, batch.points, &rows)?;
            (to.into_iter().zip(found.chunks(width)))
                .for_each(|(to, from)| to.copy_from_slice(from));
            Ok(())
        })?;
        Ok(points)
    }

    /// Copies some of the points' weights to the host.
    pub(super) fn gather_weights(&self, which: &[u32]) -> Result<Vec<T>> {
        if self.stored.weights.is_empty() {
            return Ok(vec![T::from(1.0); which.len()]);
        }
        gather(&self.stream, column(self.stored.weights), which)
    }
}

impl Inlet {
    /// Hands the buffer of batch `index` to the kernels, and the other to the copier. That then
    /// waits only for the kernels of the batch before.
    fn turn(&mut self, kernels: &Stream, index: usize) -> Result<Global<u8>> {
        self.buffers[1 - index % 2].move_to(&self.copier)?;
        self.buffers[index % 2].move_to(kernels)?;
        Ok(readable(&self.buffers[index % 2]))
    }

    fn fill(&mut self, index: usize, place: Place<'_>) -> Result<()> {
        match place {
            Place::Host(bytes) => self.buffers[index % 2]
                .slice_mut(..bytes.len())?
                .copy_from(bytes),
            Place::Device(_) => Ok(()),
        }
    }
}

impl<T: Real> Stored<'_, T> {
    /// The points in a batch: at least one.
    pub(super) fn batch(self, work: &Work<'_>, conversion: Conversion) -> usize {
        if matches!(self.place, Place::Device(_)) && conversion.room(1) == 0 {
            return self.len.max(1);
        }
        let fitting = batch_bytes(work) as usize / (self.width * size_of::<T>());
        if fitting >= self.len {
            return self.len.max(1);
        }
        // Whole waves of the screen's blocks, where there is room for one.
        let wave = work.info.multiprocessors as usize * 256;
        if fitting < wave {
            fitting.max(1)
        } else {
            fitting / wave * wave
        }
    }

    /// Enqueues what it takes to give these points, which are on the device, to the kernels.
    pub(super) fn convert(
        self,
        work: &mut Work<'_>,
        conversion: Conversion,
        room: GlobalMut<T>,
    ) -> Result<Points<T>> {
        let (mut points, output) = (self.points()?, room.take((self.len * self.width) as u64));
        let converted = rows(output.read_only(), self.width).into();
        if conversion.widens {
            let kernel = Widen {
                points: as_words(points),
                output: output.cast(),
            };
            work.launch_threads(output.len().div_ceil(Widen::IN_FLIGHT as u64), kernel)?;
            points = converted;
        }
        if conversion.metric == Metric::Cosine {
            let rows = points.rows();
            let threads = u64::from(rows.len) * u64::from(LANES);
            work.launch_threads(threads, Normalize { rows, output })?;
            points = converted;
        }
        Ok(points)
    }
}

/// A matrix of one column.
pub(super) fn column<U: Item>(items: Global<U>) -> Points<U> {
    rows(items, 1).into()
}

/// A matrix of any type, as the kernels that only move it see it.
pub(super) fn as_words<U: Item>(matrix: Points<U>) -> Points<f32> {
    Points {
        values: matrix.values.cast(),
        len: matrix.len,
        width: matrix.width * (size_of::<U>() / 4) as u32,
        format: matrix.format,
    }
}

/// Enqueues a copy of some rows of a matrix, into scratch. It widens halves.
pub(super) fn copy_rows<U: Item>(
    work: &mut Work<'_>,
    matrix: Points<U>,
    rows: Global<u32>,
) -> Result<GlobalMut<U>> {
    let copies = work.scratch::<U>(rows.len() * u64::from(matrix.width));
    copy_rows_to(work, matrix, rows, copies)?;
    Ok(copies)
}

pub(super) fn copy_rows_to<U: Item>(
    work: &mut Work<'_>,
    matrix: Points<U>,
    rows: Global<u32>,
    copies: GlobalMut<U>,
) -> Result<()> {
    let kernel = Gather {
        points: as_words(matrix),
        rows,
        output: copies.cast(),
    };
    work.launch_threads(kernel.output.len(), kernel)
}

/// Copies some rows of a matrix to the host.
pub(super) fn gather<U: Item>(stream: &Stream, matrix: Points<U>, rows: &[u32]) -> Result<Vec<U>> {
    stream.enqueue(|work| {
        let rows = work.upload(rows)?;
        let copies = copy_rows(work, matrix, rows)?;
        work.read_all(copies)
    })
}
