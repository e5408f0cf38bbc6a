//! A list of work that one kernel writes, and the blocks of a later one take in turn.

use warpladder_device::{GlobalMut, Item, Shared, SharedArena, block, grid, thread};

use super::Length;

const LEN: u64 = 0;
const TICKETS: u64 = 1;

/// The host gives it room for the most items that there can be. It holds fewer than 2^31.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Queue<T> {
    /// The room.
    pub items: GlobalMut<T>,
    /// [`Self::WORDS`] zeros.
    pub words: GlobalMut<u64>,
}

impl<T: Item> Queue<T> {
    /// Its length, and the tickets drawn.
    pub const WORDS: u64 = 2;

    /// A queue that is always empty.
    pub const NONE: Self = Self {
        items: GlobalMut::EMPTY,
        words: GlobalMut::EMPTY,
    };

    /// Makes room for `count` more items, and returns the place of the first.
    #[inline(always)]
    pub fn claim(self, count: u32) -> u32 {
        self.words.fetch_add(LEN, count.into()) as u32
    }

    /// Stores an item at a place that was claimed.
    #[inline(always)]
    pub fn put(self, place: u32, item: T) {
        self.items.write(place.into(), item);
    }

    /// Adds an item, and returns its place.
    #[inline(always)]
    pub fn push(self, item: T) -> u32 {
        let place = self.claim(1);
        self.put(place, item);
        place
    }

    /// How many items it has, once the kernels that write it have finished.
    #[inline(always)]
    pub fn length(self) -> Length {
        Length::on_device(self.words.read_only(), self.items.len())
    }

    /// The same, as a number.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.length().get() as u32
    }

    /// The item at `place`.
    #[inline(always)]
    pub fn get(self, place: u32) -> T {
        self.items.read(place.into())
    }
}

/// One thread keeps two steps ahead, so that the others wait for neither a ticket nor an item.
#[inline(always)]
fn is_fetcher() -> bool {
    thread::index_afresh() == block::size() - 1
}

/// The shared memory in which a block keeps its items. In registers they would crowd out the keys.
#[derive(Clone, Copy)]
pub struct Pipeline<T> {
    /// The item in hand, and the next.
    items: Shared<T>,
    /// The places of the next and of the one after, the queue's length, and ticket 0's place.
    places: Shared<[u32; 4]>,
}

impl<T: Item> Pipeline<T> {
    /// Takes its memory.
    #[inline(always)]
    pub fn new(arena: &mut SharedArena) -> Self {
        Self {
            items: arena.take(2),
            places: arena.take(1),
        }
    }

    /// Has the grid take `count` items in order, so that those in hand are neighbours in the cache.
    /// `visit` starts after a barrier, and must call [`fetch_next`](Self::fetch_next).
    #[inline(always)]
    pub fn for_each(self, count: u32, get: impl Fn(u32) -> T, mut visit: impl FnMut()) {
        if block::index() >= count {
            return;
        }
        if is_fetcher() {
            // A block's first two items take no ticket.
            let (own, blocks) = (block::index(), grid::blocks());
            self.hold(get(own), [own, own + blocks, count, 2 * blocks]);
        }
        loop {
            let mut is_over = false;
            if is_fetcher() {
                let [next, _, count, _] = self.places.read(0);
                is_over = next >= count;
                self.items.write(0, self.next_item());
            }
            if block::sync_any(is_over) {
                return;
            }
            visit();
            block::sync();
        }
    }

    /// The item in hand.
    #[inline(always)]
    pub fn item(self) -> T {
        self.items.read(0)
    }

    /// The one after, or zeros. A barrier must lie between its fetch and this.
    #[inline(always)]
    pub fn next_item(self) -> T {
        self.items.read(thread::settle(1))
    }

    /// Draws one of `queue`'s tickets. That takes a trip to memory, so it is best called while the
    /// others wait for memory too.
    #[inline(always)]
    pub fn fetch_next(self, queue: Queue<T>, get: impl Fn(u32) -> T) {
        if is_fetcher() {
            let [_, next, count, first] = self.places.read(0);
            let item = if next < count { get(next) } else { T::zeroed() };
            let after = first + queue.words.fetch_add(thread::settle(TICKETS), 1) as u32;
            self.hold(item, [next, after, count, first]);
        }
    }

    #[inline(always)]
    fn hold(self, item: T, places: [u32; 4]) {
        // Or the compiler would keep these addresses in registers for the loop.
        let [zero, one] = thread::settle([0, 1]);
        self.items.write(one, item);
        self.places.write(zero, places);
    }
}
