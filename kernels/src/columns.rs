//! Keys with their values, and the buffers that they move between.

use warpladder_device::{GlobalMut, Item, Shared, SharedArena};

use crate::key::Key;
use crate::order::Order;

/// The value of a key that has none. It has no bytes, so moving it takes no instruction.
pub type NoValue = [u32; 0];

/// Keys, and the value of each, in global memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Columns<K, V> {
    /// The keys, as the caller's bits.
    pub keys: GlobalMut<K>,
    /// As many values.
    pub values: GlobalMut<V>,
}

impl<K: Key, V: Item> Columns<K, V> {
    /// The `len` pairs from `start` on, which must be in bounds.
    #[inline(always)]
    pub fn part(self, start: u64, len: u64) -> Self {
        Self {
            keys: GlobalMut::new(self.keys.address_of(start), len),
            values: GlobalMut::new(self.values.address_of(start), len),
        }
    }

    /// The pair at `index`, with its key encoded.
    #[inline(always)]
    pub fn read(self, index: u64, order: Order<K>) -> (K, V) {
        (order.encode(self.keys.read(index)), self.values.read(index))
    }

    /// Stores a pair whose key is encoded.
    #[inline(always)]
    pub fn write(self, index: u64, order: Order<K>, (key, value): (K, V)) {
        self.keys.write(index, order.decode(key));
        self.values.write(index, value);
    }
}

impl<K: Item, V: Item> Columns<K, V> {
    /// The same memory as other types of the same sizes. Values that have no bytes become none.
    pub fn cast<L: Item, W: Item>(self) -> Columns<L, W> {
        let values = self.values.len() * size_of::<V>().min(1) as u64;
        Columns {
            keys: self.keys.cast(),
            values: GlobalMut::new(self.values.address_of(0), values),
        }
    }

    /// Whether both are the same memory.
    #[inline(always)]
    pub fn is(self, other: Self) -> bool {
        self.keys.address_of(0) == other.keys.address_of(0)
    }
}

/// Encoded keys, and the value of each, in shared memory.
#[derive(Clone, Copy)]
pub struct Stage<K, V> {
    /// The keys.
    pub keys: Shared<K>,
    /// As many values.
    pub values: Shared<V>,
}

impl<K: Key, V: Item> Stage<K, V> {
    /// Room for `len` pairs.
    #[inline(always)]
    pub fn new(arena: &mut SharedArena, len: u32) -> Self {
        Self {
            keys: arena.take(len),
            values: arena.take(len),
        }
    }

    /// The pairs from `start` on.
    #[inline(always)]
    pub fn skip(self, start: u32) -> Self {
        Self {
            keys: self.keys.skip(start),
            values: self.values.skip(start),
        }
    }

    /// The pair at `index`.
    #[inline(always)]
    pub fn read(self, index: u32) -> (K, V) {
        (self.keys.read(index), self.values.read(index))
    }

    /// Stores a pair.
    #[inline(always)]
    pub fn write(self, index: u32, (key, value): (K, V)) {
        self.keys.write(index, key);
        self.values.write(index, value);
    }

    /// Copies the first pair of each row's `source`, if it has one, to that row's `slot`. All the
    /// loads are issued before any is waited for.
    #[inline(always)]
    pub fn fill_rows<const ROWS: usize>(
        self,
        order: Order<K>,
        slot: impl Fn(usize) -> u32,
        source: impl Fn(usize) -> Option<Columns<K, V>>,
    ) {
        let mut loaded = [(K::ZERO, V::zeroed()); ROWS];
        for (row, pair) in loaded.iter_mut().enumerate() {
            if let Some(source) = source(row) {
                *pair = (source.keys.read(0), source.values.read(0));
            }
        }
        for (row, &(bits, value)) in loaded.iter().enumerate() {
            self.write(slot(row), (order.encode(bits), value));
        }
    }
}

/// The buffers of a sort. To sort in place, `input` is `output`; otherwise it is never written.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Buffers<K, V> {
    /// What is sorted.
    pub input: Columns<K, V>,
    /// Where it ends up.
    pub output: Columns<K, V>,
    /// Scratch of the same size, since a pass cannot write where it reads.
    pub spare: Columns<K, V>,
}

impl<K: Key, V: Item> Buffers<K, V> {
    /// The moves that `passes` passes take: one more, a plain copy, if they would end in the wrong
    /// buffer.
    #[inline(always)]
    pub fn moves(self, passes: u32) -> u32 {
        if self.input.is(self.output) {
            passes.next_multiple_of(2)
        } else {
            passes.max(1)
        }
    }

    /// Where move number `step` of `moves` reads and writes. They alternate so as to end in `output`.
    #[inline(always)]
    pub fn route(self, step: u32, moves: u32) -> (Columns<K, V>, Columns<K, V>) {
        let ends_in_output = (moves - step) % 2 == 1;
        let (from, to) = if ends_in_output {
            (self.spare, self.output)
        } else {
            (self.output, self.spare)
        };
        (if step == 0 { self.input } else { from }, to)
    }

    /// The same, as a kernel for values of type `W` takes them. That is `V`, unless there are none.
    pub fn with_values<W: Item>(self) -> Buffers<K, W> {
        Buffers {
            input: self.input.cast(),
            output: self.output.cast(),
            spare: self.spare.cast(),
        }
    }

    /// The same sort, from where the output is.
    #[inline(always)]
    pub fn in_place(self) -> Self {
        let input = self.output;
        Self { input, ..self }
    }

    /// The `len` pairs from `start` on, in each buffer.
    #[inline(always)]
    pub fn part(self, start: u64, len: u64) -> Self {
        Self {
            input: self.input.part(start, len),
            output: self.output.part(start, len),
            spare: self.spare.part(start, len),
        }
    }
}
