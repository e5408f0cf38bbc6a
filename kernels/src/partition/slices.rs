//! Where the keys of a part are.

use warpladder_device::op::Sum;
use warpladder_device::warp::LANES;
use warpladder_device::{Global, Shared, SharedArena, block, thread};

/// Some keys of one part, or of neighbouring parts, in the order of the tiles that hold them.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Slices {
    /// Where the first of those tiles starts.
    pub start: u64,
    /// The number of keys.
    pub len: u32,
    /// The tiles from there on. With none, the keys simply lie in a row from `start`.
    pub count: u32,
    /// The keys at the head of the first slice that are left out.
    pub skipped: u32,
    /// The place of the first slice's beginning in the table of edges. The others' follow it.
    pub begins: u32,
    /// The same for their ends.
    pub ends: u32,
    /// The keys in a tile.
    pub tile_len: u32,
}

impl Slices {
    /// Where slice `number` begins and ends, counted from `start`. Past the last it is empty.
    #[inline(always)]
    pub fn get(self, number: u32, edges: Global<u16>) -> [u32; 2] {
        let (mut begin, mut end) = (0, 0);
        if number < self.count {
            begin = edges.read((self.begins + number).into()).into();
            end = edges.read((self.ends + number).into()).into();
        }
        [number * self.tile_len + begin, number * self.tile_len + end]
    }

    /// The keys from `skipped` keys into slice `number` on.
    #[inline(always)]
    fn rest(self, number: u32, skipped: u32) -> Self {
        Self {
            start: self.start + u64::from(number * self.tile_len),
            count: self.count - number,
            skipped,
            begins: self.begins + number,
            ends: self.ends + number,
            ..self
        }
    }

    /// Where the first key is.
    #[inline(always)]
    pub fn first_key(self, edges: Global<u16>) -> u64 {
        self.start + u64::from(self.get(0, edges)[0] + self.skipped)
    }
}

const SLICES_PER_THREAD: usize = 8;

/// The shared memory in which a block finds keys in any number of slices.
#[derive(Clone, Copy)]
pub struct Walker {
    slots: Shared<u32>,
    /// For each slice of one round, the keys before it.
    starts: Shared<u32>,
}

impl Walker {
    /// For a block of `threads`, a power of two.
    #[inline(always)]
    pub fn new(arena: &mut SharedArena, threads: u32) -> Self {
        Self {
            slots: arena.take(LANES),
            starts: arena.take(threads * SLICES_PER_THREAD as u32),
        }
    }

    /// Has the block visit `count` ascending places in a part, once each. `visit` gets the number of the
    /// place, and the keys from there on, with the length left to set.
    #[inline(always)]
    pub fn for_each_place(
        self,
        slices: Slices,
        edges: Global<u16>,
        count: u32,
        place: impl Fn(u32) -> u32,
        visit: impl Fn(u32, Slices),
    ) {
        if slices.count == 0 {
            return block::for_each_index(count, |number| {
                let start = slices.start + u64::from(place(number));
                visit(number, Slices { start, ..slices })
            });
        }

        let per_round = block::size() * SLICES_PER_THREAD as u32;
        let (mut first, mut before, mut number) = (0, 0, thread::index());
        while before < slices.len {
            let after = self.scan(slices, edges, first, before);
            block::sync();
            while number < count && place(number) < after {
                let (mut slice, mut step) = (0, per_round / 2);
                while step > 0 {
                    slice += step * u32::from(self.starts.read(slice + step) <= place(number));
                    step /= 2;
                }
                let skipped = place(number) - self.starts.read(slice);
                visit(number, slices.rest(first + slice, skipped));
                number += block::size();
            }
            (first, before) = (first + per_round, after);
        }
    }

    /// Sets the starts of a round of slices from `first` on, and returns the start of the next.
    #[inline(always)]
    fn scan(self, slices: Slices, edges: Global<u16>, first: u32, before: u32) -> u32 {
        let (own, mut lens) = (thread::index() * SLICES_PER_THREAD as u32, [0; _]);
        for (k, len) in lens.iter_mut().enumerate() {
            let [begin, end] = slices.get(first + own + k as u32, edges);
            *len = end - begin;
        }
        let (sum, warps) = (lens.iter().sum(), block::size() / LANES);
        let scanned = block::exclusive_scan::<Sum<u32>>(sum, warps, self.slots);
        let mut next = before + scanned.before;
        let starts: [u32; SLICES_PER_THREAD] = lens.map(|len| {
            next += len;
            next - len
        });
        self.starts.write_vector(own, &starts);
        before + scanned.total
    }
}
