//! The record of what is partitioned, and of where each tile's parts lie.

use core::ops::Range;

use bytemuck::Zeroable;
use warpladder_device::GlobalMut;

use super::{Classifier, Slices};
use crate::grid::{Picks, Queue};

/// Some keys for one block to move.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// Where they are.
    pub from: Slices,
    /// The place that the first goes to.
    pub to: u64,
    /// For a tile, the number of its partition. For a bucket, the place of its first splitter.
    pub number: u32,
    /// For a bucket, what is to be done.
    pub task: u32,
}

impl Job {
    /// The job of sorting segment `number` of those that are picked.
    #[inline(always)]
    pub fn of_segment(picks: Picks, number: u32) -> Self {
        let (places, mut job) = (picks.places(), Self::zeroed());
        let segment = picks.segment_or_empty(places.start + u64::from(number), places.end);
        (job.from.start, job.from.len, job.to) =
            (segment.begin, segment.items() as u32, segment.begin);
        job
    }

    /// The job for stride `number`, whose keys begin `rest`.
    #[inline(always)]
    pub fn stride(self, number: u32, stride: u32, rest: Slices) -> Self {
        let (before, len) = (number * stride, stride.min(self.from.len - number * stride));
        Self {
            from: Slices { len, ..rest },
            to: self.to + u64::from(before),
            ..self
        }
    }
}

/// Fewer than 2^31 keys that are divided into parts.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Partition {
    /// Where its first tile is stored.
    pub start: u64,
    /// From a key to its part.
    pub classifier: Classifier,
    /// Its keys.
    pub len: u32,
    /// Its tiles.
    pub tiles: u32,
    /// Where its share of [`Tables::edges`] starts.
    pub first_edge: u32,
    /// Where its share of [`Tables::offsets`] and [`Tables::splitters`] starts.
    pub first_part: u32,
    /// If its parts are partitioned in turn, where their tiles start in the next level's queue,
    pub first_job: u32,
    /// and how many places each part has there.
    pub rounds: u32,
}

plain_data!(Job, Partition);

impl Partition {
    /// The place in [`Tables::edges`] of the beginning of `part` in `tile`.
    #[inline(always)]
    pub fn edge(self, part: u32, tile: u32) -> u32 {
        self.first_edge + part * self.tiles + tile
    }
}

/// What all the partitions of a sort know about their parts. One more part than they have gives the
/// ends.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tables {
    /// For each part and tile: where the part begins in the tile.
    pub edges: GlobalMut<u16>,
    /// Those, summed over the tiles: where the part begins once its partition is sorted.
    pub offsets: GlobalMut<u32>,
    /// The least ordinal of each part of a tree.
    pub splitters: GlobalMut<u64>,
    /// Two zeros: the edges and the parts that are taken.
    pub taken: GlobalMut<u32>,
    /// The keys in a tile.
    pub tile_len: u32,
}

impl Tables {
    /// Has one thread take room for a partition.
    #[inline(always)]
    pub fn open(self, start: u64, len: u32, classifier: Classifier) -> Partition {
        let (tiles, rows) = (len.div_ceil(self.tile_len), classifier.parts + 1);
        Partition {
            start,
            classifier,
            len,
            tiles,
            first_edge: self.taken.fetch_add(0, rows * tiles),
            first_part: self.taken.fetch_add(1, rows),
            first_job: 0,
            rounds: 0,
        }
    }

    /// Where `part` begins within a partition whose tiles are all done.
    #[inline(always)]
    pub fn offset(self, partition: Partition, part: u32) -> u32 {
        self.offsets.read((partition.first_part + part).into())
    }

    /// The job of moving some neighbouring `parts`, whose `offsets` are known, to where they belong.
    #[inline(always)]
    pub fn job(self, partition: Partition, parts: Range<u32>, offsets: Range<u32>) -> Job {
        Job {
            from: Slices {
                start: partition.start,
                len: offsets.end - offsets.start,
                count: partition.tiles,
                skipped: 0,
                begins: partition.edge(parts.start, 0),
                ends: partition.edge(parts.end, 0),
                tile_len: self.tile_len,
            },
            to: partition.start + u64::from(offsets.start),
            number: partition.first_part + parts.start,
            task: 0,
        }
    }

    /// Whether `part` has room for only one ordinal.
    #[inline(always)]
    pub fn is_equality(self, partition: Partition, part: u32) -> bool {
        let splitter = |part: u32| self.splitters.read((partition.first_part + part).into());
        partition.classifier.depth > 0 && splitter(part + 1) == splitter(part).wrapping_add(1)
    }
}

/// One pass over any number of partitions.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Level {
    /// The partitions.
    pub partitions: Queue<Partition>,
    /// Their tiles. A job with no keys is a gap.
    pub tiles: Queue<Job>,
    /// The keys that a bucket should have.
    pub bucket_len: u32,
    /// A power of two, from [`Classifier::FEWEST_LEAVES`] to [`Classifier::MOST_PARTS`].
    pub most_parts: u32,
    /// Whether another level follows.
    pub makes_groups: bool,
}

impl Level {
    /// The parts that a line gives `len` keys, one or more.
    #[inline(always)]
    pub fn parts(self, len: u32) -> u32 {
        match self.makes_groups {
            true => self.leaves(len),
            false => len.div_ceil(self.bucket_len).min(self.most_parts),
        }
    }

    /// The parts that a tree gives them. They are as uneven as the sample is noisy, so there are about
    /// two to join into each bucket. Two levels share the work evenly.
    #[inline(always)]
    pub fn leaves(self, len: u32) -> u32 {
        let mut parts = (7 * len.div_ceil(self.bucket_len)).div_ceil(4);
        if self.makes_groups {
            parts = parts
                .div_ceil(self.most_parts)
                .max(1 << (parts.ilog2() / 2));
        }
        2 << (parts.max(Classifier::FEWEST_LEAVES).min(self.most_parts) - 1).ilog2()
    }
}
