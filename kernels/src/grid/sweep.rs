//! One pass over an input in tiles, each of which learns what precedes it through [`Groups`].

use warpladder_device::control::Control;
use warpladder_device::warp::{LANES, Scanned};
use warpladder_device::{Global, GlobalMut, Item, Operator, Shared, block, shared, thread};

use super::look_back::{Groups, Restarts};
use super::{Length, tiles};

/// What such a launch needs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sweep {
    /// The number of items.
    pub len: Length,
    /// The mailboxes, if there can be more than one tile.
    pub control: Control,
    /// A zero, with which a few blocks take the tiles in turn. Without it, each block has one tile.
    pub tickets: GlobalMut<u32>,
    /// log2 of the tiles in a group.
    pub group_bits: u32,
    /// How many items ahead of its own tile a block fetches one into the cache.
    pub prefetch_distance: u32,
}

/// A tile in a block's hands.
#[derive(Clone, Copy)]
pub struct Tile<Op: Operator> {
    /// The number of items in the whole input.
    pub len: u64,
    number: u32,
    tiles: u32,
    items: u64,
    sweep: Sweep,
    /// Only the first thread has it.
    own_tag: u32,
    tag: Shared<u32>,
    slots: Shared<Op::Value>,
}

impl Sweep {
    /// The warps in a block.
    pub const WARPS: u32 = 8;

    /// The threads in a block.
    pub const THREADS: u32 = Self::WARPS * LANES;

    /// Visits this block's tiles of `items` items, a power of two. No items make one tile. Each
    /// visit must call [`Tile::post`] and then [`Tile::look_back`].
    #[inline(always)]
    pub fn for_each_tile<Op: Operator>(self, items: u64, mut visit: impl FnMut(Tile<Op>)) {
        let (ticket, tag) = (shared![u32; 1], shared![u32; 1]);
        let slots = shared![Op::Value; Sweep::WARPS + 1];
        loop {
            let len = self.len.get();
            let (mut number, tiles) = (block::index(), tiles(len, items) as u32);
            if !self.tickets.is_empty() {
                if thread::index() == 0 {
                    ticket.write(0, self.tickets.fetch_add(0, 1));
                }
                block::sync();
                number = ticket.read(0);
            }
            if number >= tiles {
                return;
            }
            // The tag is on its way while the tile loads.
            let own_tag = if thread::index() == 0 && tiles > 1 {
                self.control.tag()
            } else {
                0
            };
            visit(Tile {
                len,
                number,
                tiles,
                items,
                sweep: self,
                own_tag,
                tag,
                slots,
            });
            if self.tickets.is_empty() {
                return;
            }
        }
    }
}

impl<Op: Restarts> Tile<Op> {
    /// The first item of this warp's share.
    #[inline(always)]
    pub fn warp_start(self) -> u64 {
        let warp = thread::index_afresh() / LANES;
        u64::from(self.number * Sweep::WARPS + warp) * (self.items / u64::from(Sweep::WARPS))
    }

    /// Whether the input ends in this tile.
    #[inline(always)]
    pub fn is_last(self) -> bool {
        self.number + 1 == self.tiles
    }

    /// Whether this is the first thread of the last tile.
    #[inline(always)]
    pub fn closes(self) -> bool {
        thread::index() == 0 && self.is_last()
    }

    /// The first item of this thread's equal share of the tile that the block prefetches.
    #[inline(always)]
    pub fn ahead(self) -> u64 {
        let in_tile = thread::index_afresh() * (self.items as u32 / Sweep::THREADS);
        u64::from(self.number) * self.items + u64::from(self.sweep.prefetch_distance + in_tile)
    }

    /// A block loads nothing while it looks back, so it keeps memory busy with a later tile. A
    /// thread's share of that is at most one line.
    #[inline(always)]
    pub fn prefetch<T: Item>(self, input: Global<T>) {
        input.take(self.len).prefetch(self.ahead());
    }

    /// Takes each warp's total, and posts the tile's. Gives the fold of the tile's earlier warps, and of all.
    #[inline(always)]
    pub fn post(self, of_warp: Op::Value) -> Scanned<Op::Value> {
        if thread::index() == 0 {
            self.tag.write(0, self.own_tag);
        }
        let in_tile = block::scan_warps::<Op>(of_warp, Sweep::WARPS, self.slots);
        self.board().post_total(self.number, in_tile.total);
        in_tile
    }

    /// The fold of the input before this tile, whose own is `total`. Unless that `is_needed`, only the
    /// last tile is sure to get it. Work between the post and this call shortens the wait.
    #[inline(always)]
    pub fn look_back(self, total: Op::Value, is_needed: bool) -> Op::Value {
        self.board().look_back(self.number, total, is_needed)
    }

    #[inline(always)]
    fn board(self) -> Groups<Op> {
        Groups {
            control: self.sweep.control,
            tag: self.tag.read(0),
            tiles: self.tiles,
            width_bits: self.sweep.group_bits,
            slot: self.slots.skip(Sweep::WARPS),
        }
    }
}
