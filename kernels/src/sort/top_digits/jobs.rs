//! Lists of work that one kernel writes and the blocks of the next take in turn.

use bytemuck::{Pod, Zeroable};
use warpladder_device::{Global, GlobalMut, Shared, SharedArena, block, grid, thread};

use super::strands::Strands;

/// Some keys for one block to move: a tile to cut, or a bucket to sort.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// Where they are.
    pub(super) from: Strands,
    /// The place that the first goes to.
    pub(super) to: u64,
    /// The number of the run that they are from.
    pub(super) run: u64,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Job {}
// SAFETY: as above.
unsafe impl Pod for Job {}

/// The length of a job past the end of the list.
const NONE: u32 = u32::MAX;

/// A list of jobs. One with no keys is a gap, and is passed over.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Jobs {
    /// Room for the jobs.
    pub list: GlobalMut<Job>,
    /// Zeroed. The length of the list.
    pub listed: GlobalMut<u32>,
    /// Zeroed. The tickets drawn.
    pub tickets: GlobalMut<u32>,
    /// If this holds a word that is not zero, the jobs are called off.
    pub veto: Global<u32>,
}

impl Jobs {
    /// Makes room for `count` more jobs, and returns the place of the first.
    #[inline(always)]
    pub(super) fn claim(self, count: u32) -> u32 {
        self.listed.fetch_add(0, count)
    }

    /// Makes the list at least `len` long.
    #[inline(always)]
    pub(super) fn extend_to(self, len: u32) {
        self.listed.atomic_max(0, len);
    }

    /// The length of the list, once it is complete.
    #[inline(always)]
    pub(super) fn count(self) -> u32 {
        let (listed, veto) = (self.listed.read(0), self.veto.get(0).unwrap_or(0));
        if veto == 0 { listed } else { 0 }
    }

    #[inline(always)]
    fn job(self, place: u32, count: u32) -> Job {
        let mut none = Job::zeroed();
        none.from.len = NONE;
        if place < count {
            self.list.read(place.into())
        } else {
            none
        }
    }

    /// Has the grid take the jobs in order, so that those in hand are neighbours in the cache.
    /// `visit` starts after a barrier, and must call [`Turn::fetch_next`].
    #[inline(always)]
    pub(super) fn for_each(self, desk: Desk, mut visit: impl FnMut(Turn)) {
        if is_clerk() {
            // Or the compiler would keep these addresses in registers for the loop.
            let (count, first) = (self.count(), thread::settle(0));
            desk.next.write(first, self.job(block::index(), count));
            // The first two jobs of each block take no ticket.
            let ahead = Ahead {
                place: grid::blocks() + block::index(),
                count,
                first_ticket: 2 * grid::blocks(),
                padding: 0,
            };
            desk.ahead.write(first, ahead);
        }
        let turn = Turn { jobs: self, desk };
        loop {
            if is_clerk() {
                desk.job.write(0, desk.next.read(0));
            }
            block::sync();
            match turn.job().from.len {
                NONE => return,
                0 => turn.fetch_next(),
                _ => visit(turn),
            }
            block::sync();
        }
    }
}

/// One thread keeps two steps ahead, so that the others wait for neither a ticket nor a job.
#[inline(always)]
fn is_clerk() -> bool {
    thread::index_afresh() == block::size() - 1
}

/// The shared memory in which a block keeps its jobs. In registers they would crowd out the keys.
#[derive(Clone, Copy)]
pub struct Desk {
    job: Shared<Job>,
    next: Shared<Job>,
    ahead: Shared<Ahead>,
}

/// What the clerk remembers.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Ahead {
    /// The place in the list of the job after the next.
    place: u32,
    /// The list's length.
    count: u32,
    /// The place that ticket 0 stands for.
    first_ticket: u32,
    padding: u32,
}

// SAFETY: four integers.
unsafe impl Zeroable for Ahead {}
// SAFETY: as above.
unsafe impl Pod for Ahead {}

impl Desk {
    #[inline(always)]
    pub fn new(arena: &mut SharedArena) -> Self {
        Self {
            job: arena.take(1),
            next: arena.take(1),
            ahead: arena.take(1),
        }
    }
}

/// A block's time with one job.
#[derive(Clone, Copy)]
pub struct Turn {
    jobs: Jobs,
    desk: Desk,
}

impl Turn {
    #[inline(always)]
    pub fn job(self) -> Job {
        self.desk.job.read(0)
    }

    /// It takes a trip to memory, so it is best called while the others wait for memory too.
    #[inline(always)]
    pub fn fetch_next(self) {
        if is_clerk() {
            let ahead = self.desk.ahead.read(0);
            let job = self.jobs.job(ahead.place, ahead.count);
            let place = ahead.first_ticket + self.jobs.tickets.fetch_add(0, 1);
            self.desk.next.write(0, job);
            self.desk.ahead.write(0, Ahead { place, ..ahead });
        }
    }
}
