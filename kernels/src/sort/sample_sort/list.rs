//! Joins parts into buckets. That costs nothing, since a gather can run between any two edges.

use warpladder_device::warp::{self, LANES};
use warpladder_device::{Kernel, grid};

use super::{SampleSort, task};
use crate::partition::{Job, Partition};

/// A warp takes each 32 parts of the last level.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListBuckets(pub SampleSort);

impl Kernel for ListBuckets {
    const THREADS: u32 = 128;
    const RESIDENT_BLOCKS: u32 = 8;

    #[inline(always)]
    fn run(self) {
        let level = self.0.buckets;
        let warps_each = level.most_parts.div_ceil(LANES);
        let mut item = (grid::thread_index() / u64::from(LANES)) as u32;
        while item < level.partitions.count() * warps_each {
            let partition = level.partitions.get(item / warps_each);
            let first_part = item % warps_each * LANES;
            if first_part < partition.classifier.parts {
                self.0.list(partition, first_part);
            }
            item += grid::threads() as u32 / LANES;
        }
    }
}

impl SampleSort {
    #[inline(always)]
    fn list(self, partition: Partition, first_part: u32) {
        let (parts, part) = (partition.classifier.parts, first_part + warp::lane());
        let offset = |part: u32| self.tables.offset(partition, part.min(parts));
        let (begin, own_end) = (offset(part), offset(part + 1));

        // The lane of a bucket's first part learns its last.
        let (mut first, mut last) = (0, None);
        while first < LANES {
            let most = warp::shuffle_from(begin, first) + self.joined_len;
            let furthest = warp::last_lane(warp::ballot(own_end <= most) | 1 << first);
            if warp::lane() == first {
                last = Some(furthest);
            }
            first = furthest + 1;
        }
        let end = warp::shuffle_from(own_end, last.unwrap_or(0));
        let (len, end_part) = last.map_or((0, 0), |last| (end - begin, first_part + last + 1));
        let job = self
            .tables
            .job(partition, part..end_part.min(parts), begin..begin + len);

        // The usual buckets stay in order, since neighbours read the same sectors.
        let is_usual = (1..=self.usual_len).contains(&len);
        let (usual_lanes, mut place) = (warp::ballot(is_usual), 0);
        if warp::lane() == 0 {
            place = self.usual.claim(usual_lanes.count_ones());
        }
        let place = warp::shuffle_from(place, 0) + (usual_lanes & warp::lanes_below()).count_ones();
        if is_usual {
            self.usual.put(place, job);
        } else if len > 0 {
            let (queue, task) = match self.tables.is_equality(partition, part) {
                true => (self.long, task::EQUAL),
                false if len > self.large_len => (self.long, task::COPY_AND_SORT),
                false => (self.large, task::SORT),
            };
            queue.push(Job { task, ..job });
        }
    }
}
