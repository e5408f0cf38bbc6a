//! Prepares a level: samples each segment or group, chooses its classifier, and lists its tiles.

use bytemuck::Zeroable;
use warpladder_device::math::fast_root;
use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Global, Kernel, Shared, SharedArena, block, grid, thread};

use super::sample::mix;
use super::{Sample, SampleSort, task};
use crate::block::rows::{Column, Rows};
use crate::block::sort::BlockSorter;
use crate::columns::NoValue;
use crate::grid::{Picks, Segment};
use crate::key::{Key, Or};
use crate::order::{Order, places_that_differ};
use crate::partition::{Classifier, Job, Level, Partition, Slices, Walker};
use crate::sort::onesweep::FEW_DIGITS;

/// The line serves unless the sample is this many standard deviations less even than chance would make it.
const MOST_DEVIATIONS: f32 = 5.0;

/// One block takes each of the `segments`, and at the last level each group.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChooseSplitters<K> {
    /// The keys.
    pub keys: Global<K>,
    /// Segments of fewer than 2^31 keys.
    pub segments: Picks,
    /// The sort.
    pub sort: SampleSort,
    /// The level of it that is prepared.
    pub level: Level,
    /// How the keys compare.
    pub order: Order<K>,
    /// The keys to sample for each part.
    pub oversampling: u32,
    /// Chooses which.
    pub seed: u32,
    /// The threads in a block: a power of two.
    pub threads: u32,
    /// Whether onesweep would be quicker than a tree, for 32-bit keys with more than a few values.
    pub avoids_trees: bool,
}

/// The places of a group's tiles in the queue. Groups take turns, so that at any time they all read the
/// same tiles of the level before, which are then in the cache.
#[derive(Clone, Copy, Default)]
struct Turns {
    first: u32,
    step: u32,
    rounds: u32,
}

#[derive(Clone, Copy)]
struct Memory<K> {
    partition: Shared<Partition>,
    /// The partition's number, and the place in the queue of the tiles that get no turn.
    claimed: Shared<[u32; 2]>,
    slots: Shared<K>,
    counts: Shared<u32>,
    walker: Walker,
    sorter: BlockSorter<K, NoValue>,
}

impl<K: Key> Kernel for ChooseSplitters<K> {
    const THREADS: u32 = 512;

    fn threads(&self) -> u32 {
        self.threads
    }

    fn shared_bytes(&self) -> u32 {
        Self::shared_bytes_for(self.threads)
    }

    #[inline(always)]
    fn run(self) {
        let memory = Self::layout(&mut SharedArena::dynamic(), self.threads);
        let places = self.segments.places();
        let segments = (places.end - places.start) as u32;
        let groups = match self.level.makes_groups {
            true => 0,
            false => self.sort.groups.partitions.count() * self.sort.groups.most_parts,
        };
        let mut item = block::index();
        while item < segments + groups {
            let (job, turns) = match item.checked_sub(segments) {
                None => (Job::of_segment(self.segments, item), Turns::default()),
                Some(number) => self.group(number),
            };
            if job.from.len > 0 {
                self.prepare(job, turns, memory);
            }
            block::sync();
            item += grid::blocks();
        }
    }
}

impl<K: Key> ChooseSplitters<K> {
    /// The keys that each thread can sample.
    pub const ROWS: u32 = 16;

    /// The shared memory that a block of `threads` needs.
    pub fn shared_bytes_for(threads: u32) -> u32 {
        SharedArena::measure(|arena| Self::layout(arena, threads))
    }

    #[inline(always)]
    fn layout(arena: &mut SharedArena, threads: u32) -> Memory<K> {
        Memory {
            partition: arena.take(1),
            claimed: arena.take(1),
            slots: arena.take(LANES),
            counts: arena.take(Classifier::MOST_PARTS),
            walker: Walker::new(arena, threads),
            sorter: BlockSorter::new(arena, threads, Self::ROWS, 0),
        }
    }

    /// The keys of a group, unless they need no sorting, and its turns, which start as gaps.
    #[inline(always)]
    fn group(self, number: u32) -> (Job, Turns) {
        let (tables, part) = (self.sort.tables, number % self.sort.groups.most_parts);
        let whole = self
            .sort
            .groups
            .partitions
            .get(number / self.sort.groups.most_parts);
        let turns = Turns {
            first: whole.first_job + part,
            step: whole.classifier.parts,
            rounds: whole.rounds,
        };
        if part >= whole.classifier.parts {
            return (Job::zeroed(), turns);
        }
        block::for_each_index(turns.rounds, |round| {
            let place = turns.first + round * turns.step;
            self.level.tiles.put(place, Job::zeroed());
        });

        let offsets = tables.offset(whole, part)..tables.offset(whole, part + 1);
        let mut job = tables.job(whole, part..part + 1, offsets);
        if !self.sort.is_stable && job.from.len > 0 && tables.is_equality(whole, part) {
            if thread::index() == 0 {
                let task = task::EQUAL;
                self.sort.long.push(Job { task, ..job });
            }
            job.from.len = 0;
        }
        (job, turns)
    }

    #[inline(always)]
    fn prepare(self, job: Job, turns: Turns, memory: Memory<K>) {
        let (len, sorter) = (job.from.len, memory.sorter);
        let wanted = (self.level.leaves(len) * self.oversampling).min(self.threads * Self::ROWS);
        let sample = Sample::new(len, wanted, self.seed);
        let rows = Rows::new(sample.count, Self::ROWS);
        block::for_each_index(self.level.parts(len), |part| memory.counts.write(part, 0));
        let ordinals = self.take(sample, job.from, rows, memory);
        let extremes = sorter.start(rows, &ordinals);

        if self.sort.is_stable && self.level.makes_groups {
            let mut bits = K::ZERO;
            rows.for_each_held(|row| {
                bits = bits | self.order.difference(ordinals[row], extremes[0])
            });
            let bits = block::reduce::<Or<K>>(bits, self.threads / LANES, memory.slots);
            if places_that_differ(bits).count_ones() <= FEW_DIGITS {
                return self.sort.onesweep.admit(Segment::new(job.to, len.into()));
            }
        }

        let mut classifier = Classifier::line(extremes, sample.count, self.level.parts(len));
        if is_uneven(classifier, rows, &ordinals, memory) {
            let is_constant = extremes[0] == extremes[1];
            let avoids_trees = self.avoids_trees && K::BITS == 32;
            if avoids_trees && (is_constant || !has_few_values(rows, &ordinals, memory)) {
                return self.sort.onesweep.admit(Segment::new(job.to, len.into()));
            }
            classifier = classifier.tree(self.level.leaves(len));
            sorter.sort_onto(sorter.stage.cast(), rows, &ordinals, extremes, || ());
        }
        if thread::index() == 0 {
            self.open(job, turns, classifier, memory);
        }
        block::sync();
        self.set_parts(memory.partition.read(0), sorter.stage.cast(), sample.count);
        self.list_tiles(job, turns, memory);
    }

    /// This thread's share of the sample.
    #[inline(always)]
    fn take(self, sample: Sample, from: Slices, rows: Rows, memory: Memory<K>) -> Column<K> {
        // The places are all found first, so that the loads overlap.
        let (places, edges) = (memory.sorter.stage, self.sort.tables.edges.read_only());
        memory.walker.for_each_place(
            from,
            edges,
            sample.count,
            |number| sample.place(number),
            |number, rest| places.write(number, (rest.first_key(edges) - from.start) as u32),
        );
        block::sync();
        let (keys, mut held) = (self.keys.skip(from.start), [K::ZERO; _]);
        let place = |row: usize| places.read(rows.place(row));
        rows.for_each_held(|row| held[row] = keys.read(place(row).into()));
        rows.for_each(|row| held[row] = self.order.ordinal(self.order.encode(held[row])));
        held
    }

    /// Has one thread take all the room that the partition needs.
    #[inline(always)]
    fn open(self, job: Job, turns: Turns, classifier: Classifier, memory: Memory<K>) {
        let mut partition = self.sort.tables.open(job.to, job.from.len, classifier);
        if self.level.makes_groups {
            partition.rounds = partition.tiles.div_ceil(classifier.parts);
            partition.first_job = self
                .sort
                .buckets
                .tiles
                .claim(partition.rounds * classifier.parts);
        }
        let without_turn = partition.tiles.saturating_sub(turns.rounds);
        let tail = self.level.tiles.claim(without_turn);
        let number = self.level.partitions.push(partition);
        memory.claimed.write(0, [number, tail]);
        memory.partition.write(0, partition);
    }

    /// Clears the offsets, and takes a tree's splitters from the `sorted` sample of `count`.
    #[inline(always)]
    fn set_parts(self, partition: Partition, sorted: Shared<K>, count: u32) {
        let Classifier { parts, depth, .. } = partition.classifier;
        block::for_each_index(parts + 1, |part| {
            let place = u64::from(partition.first_part + part);
            self.sort.tables.offsets.write(place, 0);
            if depth == 0 {
                return;
            }
            let mut splitter = K::MAX.into().wrapping_add(1) * u64::from(part == parts);
            if part > 0 && part < parts {
                let key = |part: u32| sorted.read((part * count) >> depth);
                // The part before a repeat then has only the keys that equal it.
                let repeats = part > 1 && key(part) == key(part - 1) && key(part) < K::MAX;
                splitter = key(part).into() + u64::from(repeats);
            }
            self.sort.tables.splitters.write(place, splitter);
        });
    }

    /// The tiles are spread evenly over the turns. Those that are too many go to the queue's tail.
    #[inline(always)]
    fn list_tiles(self, job: Job, turns: Turns, memory: Memory<K>) {
        let ([number, tail], tiles) = (memory.claimed.read(0), memory.partition.read(0).tiles);
        let per_tile = (u64::from(turns.rounds) << 32).div_ceil(tiles.into());
        let round = |tile: u32| ((u64::from(tile) * per_tile) >> 32) as u32;
        let (job, tile_len) = (Job { number, ..job }, self.sort.tables.tile_len);
        let list = |tile: u32, rest: Slices| {
            let place = if round(tile + 1) > round(tile) {
                turns.first + round(tile) * turns.step
            } else {
                tail + tile - round(tile)
            };
            self.level
                .tiles
                .put(place, job.stride(tile, tile_len, rest));
        };
        let edges = self.sort.tables.edges.read_only();
        let walker = memory.walker;
        walker.for_each_place(job.from, edges, tiles, |tile| tile * tile_len, list);
    }
}

/// Whether the line shares the sample out unevenly, by Pearson's chi-squared test.
#[inline(always)]
fn is_uneven<K: Key>(line: Classifier, rows: Rows, sample: &Column<K>, memory: Memory<K>) -> bool {
    rows.for_each_held(|row| memory.counts.atomic_add(line.part_on_line(sample[row]), 1));
    block::sync();
    let mut squares = 0;
    block::for_each_index(line.parts, |part| {
        squares += memory.counts.read(part).pow(2)
    });
    let squares = block::reduce::<Sum<u32>>(squares, block::size() / LANES, memory.slots.cast());
    let (count, parts) = (rows.len() as f32, line.parts as f32);
    squares as f32 * parts > count * (count + parts + MOST_DEVIATIONS * fast_root(2.0 * parts))
}

/// Whether the sample has only about a dozen values, which all get equality parts. Each sets one bit of
/// a word.
#[inline(always)]
fn has_few_values<K: Key>(rows: Rows, sample: &Column<K>, memory: Memory<K>) -> bool {
    let mut bits = 0;
    rows.for_each_held(|row| bits |= 1 << (mix(sample[row].into() as u32) >> 27));
    block::reduce::<Or<u32>>(bits, block::size() / LANES, memory.counts).count_ones() <= 12
}
