//! Shares the moving of a long bucket among many blocks.

use warpladder_device::{Kernel, SharedArena, block, grid, thread};

use super::{SampleSort, task};
use crate::grid::Segment;
use crate::partition::Walker;

/// One block takes each long bucket.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SplitBuckets(pub SampleSort);

impl Kernel for SplitBuckets {
    const THREADS: u32 = 256;
    const RESIDENT_BLOCKS: u32 = 4;

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(|arena| (arena.take::<u32>(1), Walker::new(arena, Self::THREADS)))
    }

    #[inline(always)]
    fn run(self) {
        let (Self(sort), arena) = (self, &mut SharedArena::dynamic());
        let (first, walker) = (arena.take(1), Walker::new(arena, Self::THREADS));
        let (mut place, stride) = (block::index(), sort.usual_len);
        while place < sort.long.count() {
            let mut job = sort.long.get(place);
            let pieces = job.from.len.div_ceil(stride);
            if thread::index() == 0 {
                first.write(0, sort.usual.claim(pieces));
            }
            match job.task {
                // Nothing is read, so the pieces need no slices.
                task::EQUAL if !sort.is_stable => job.from.count = 0,
                task::COPY_AND_SORT => sort.leave(Segment::new(job.to, job.from.len.into())),
                _ => {}
            }
            block::sync();
            let list = |piece, rest| {
                let place = first.read(0) + piece;
                sort.usual.put(place, job.stride(piece, stride, rest));
            };
            let edges = sort.tables.edges.read_only();
            walker.for_each_place(job.from, edges, pieces, |piece| piece * stride, list);
            block::sync();
            place += grid::blocks();
        }
    }
}

impl SampleSort {
    #[inline(always)]
    fn leave(self, bucket: Segment) {
        if bucket.items() > self.block_radix_len.into() {
            self.onesweep.admit(bucket);
            if thread::index() == 0 {
                self.onesweep.moved.store_relaxed(0, 1);
            }
        } else if thread::index() == 0 {
            self.block_radix.push(bucket);
        }
    }
}
