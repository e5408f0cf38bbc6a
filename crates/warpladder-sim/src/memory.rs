//! Buffers, and the addresses that lead to them.

use std::sync::Arc;

use crate::Place;
use crate::error::{Error, Result};
use crate::observe::{History, Undefined};
use crate::random::Random;

/// The address map. The high half of an address names a buffer and the low half is the offset in
/// it, so buffers lie far apart and a stray address still tells which one it strayed from.
pub(crate) mod address {
    pub const SHARED: u32 = 1;
    pub const LOCAL: u32 = 2;
    pub const PARAMETERS: u32 = 3;
    const FUNCTIONS: u32 = 0x10;
    pub(super) const VARIABLES: u32 = 0x100;
    /// A gap among the variables, at addresses that a process of the host can map too.
    pub(super) const MAPPABLE: std::ops::Range<u32> = 0x2000..0x5000;
    pub(super) const HEAP: u32 = 0x1000_0000;
    /// High halves from one buffer to the next.
    pub(super) const STRIDE: u32 = 4;

    /// Shared arrays lie apart too, within the 32 bits of a shared address.
    pub const SHARED_SHIFT: u32 = 20;
    pub const MAX_SHARED_ARRAYS: usize = 2048;
    /// A matrix descriptor keeps an address modulo this.
    pub const DESCRIBED_BYTES: u32 = 1 << 18;

    pub fn shared(array: usize) -> u64 {
        (array as u64 + 1) << SHARED_SHIFT
    }

    /// The inverse of [`shared`]; out of range for an address below the first array.
    pub fn shared_array(address: u64) -> usize {
        ((address as u32 >> SHARED_SHIFT) as usize).wrapping_sub(1)
    }

    pub fn local(offset: usize) -> u64 {
        u64::from(LOCAL) << 32 | offset as u64
    }

    pub fn parameter(offset: usize) -> u64 {
        u64::from(PARAMETERS) << 32 | offset as u64
    }

    /// The address of the `index`th variable of all the modules that a device has loaded.
    pub fn variable(index: usize) -> u64 {
        let high = VARIABLES + index as u32 * STRIDE;
        let gap = if high < MAPPABLE.start {
            0
        } else {
            MAPPABLE.len() as u32
        };
        u64::from(high + gap) << 32
    }

    pub fn function(index: usize) -> u64 {
        u64::from(FUNCTIONS) << 32 | index as u64
    }

    pub fn heap(index: usize) -> u64 {
        (u64::from(HEAP) + index as u64 * u64::from(STRIDE)) << 32
    }
}

/// Offsets are 32 bits.
const MAX_ALLOCATION: usize = 0xffff_ff00;

/// Each costs some memory for good, since its address is never given out again.
const MAX_ALLOCATIONS_BY_KERNELS: usize = 1 << 21;

/// A run of memory, with what the checkers know about it.
#[derive(Default)]
pub(crate) struct Region {
    pub name: Arc<str>,
    pub bytes: Vec<u8>,
    pub freed: bool,
    /// The host has a copy, which on a GPU it could write while a kernel runs.
    pub is_mirrored: bool,
    /// That copy may be newer.
    pub is_stale: bool,
    pub undefined: Undefined,
    pub history: History,
}

impl Region {
    pub fn new(name: impl Into<Arc<str>>, bytes: Vec<u8>) -> Region {
        Region {
            name: name.into(),
            bytes,
            ..Region::default()
        }
    }

    /// Fills a range with rubbish, and if `track`, marks it as never written.
    pub fn poison(&mut self, range: std::ops::Range<usize>, random: &mut Random, track: bool) {
        random.scribble(&mut self.bytes[range.clone()]);
        if track {
            self.undefined.forget(range, self.bytes.len());
        }
    }

    /// Takes over the cache lines that the host has changed.
    #[cold]
    pub fn refresh(&mut self, copy: &[u8]) {
        const LINE: usize = 64;
        self.is_stale = false;
        let lines = self.bytes.chunks_mut(LINE).zip(copy.chunks(LINE));
        for ((own, new), start) in lines.zip((0..).step_by(LINE)) {
            if own != new && own.len() == new.len() {
                own.copy_from_slice(new);
                self.undefined.define(start..start + new.len());
            }
        }
    }

    pub fn place(&self, offset: i64) -> Place {
        Place::new(&self.name, offset, self.bytes.len())
    }
}

/// The allocations that the host has copies of. A launch fetches only those that it touches.
pub struct Mirror<'a> {
    /// Where they start.
    pub addresses: &'a [u64],
    /// Gives the host's copy of the one that starts here.
    pub fetch: &'a mut dyn FnMut(u64) -> Vec<u8>,
}

/// Global memory.
#[derive(Default)]
pub(crate) struct Memory {
    /// An address is never given out twice, so that a use after free is seen.
    pub regions: Vec<Region>,
    /// The region of each variable, module after module.
    pub variables: Vec<usize>,
    /// The region at each mappable address. These are few, and so are given out again in turn.
    mappable: Vec<usize>,
    next_mappable: usize,
    pub allocated: usize,
    allocations_by_kernels: usize,
}

impl Memory {
    /// Adds a zeroed region, and returns its index.
    pub fn allocate(&mut self, name: String, requested: usize, capacity: usize) -> Result<usize> {
        let available = capacity.saturating_sub(self.allocated).min(MAX_ALLOCATION);
        let mut bytes = Vec::new();
        if requested > available || bytes.try_reserve_exact(requested).is_err() {
            return Err(Error::OutOfMemory {
                requested,
                available,
            });
        }
        bytes.resize(requested, 0);
        self.allocated += requested;
        self.regions.push(Region::new(name, bytes));
        Ok(self.regions.len() - 1)
    }

    pub fn allocate_in_kernel(
        &mut self,
        name: &str,
        requested: usize,
        capacity: usize,
    ) -> Option<usize> {
        self.allocations_by_kernels += 1;
        let has_room = self.allocations_by_kernels <= MAX_ALLOCATIONS_BY_KERNELS;
        has_room.then(|| self.allocate(name.to_owned(), requested, capacity).ok())?
    }

    pub fn free(&mut self, index: usize) {
        let region = &mut self.regions[index];
        let freed = Region {
            freed: true,
            ..Region::new(region.name.clone(), Vec::new())
        };
        self.allocated -= std::mem::replace(region, freed).bytes.len();
    }

    /// Like [`allocate`](Memory::allocate), but returns a mappable address.
    pub fn allocate_mappable(
        &mut self,
        name: String,
        requested: usize,
        capacity: usize,
    ) -> Result<u64> {
        let places = address::MAPPABLE.len() / address::STRIDE as usize;
        let is_free = |&place: &usize| {
            self.mappable
                .get(place)
                .is_none_or(|&index| self.regions[index].freed)
        };
        let place = (self.next_mappable..places)
            .chain(0..self.next_mappable)
            .find(is_free);
        let place = place.ok_or_else(|| {
            Error::Limit(format!(
                "the simulator is limited to {places} pinned or managed allocations at once"
            ))
        })?;
        let index = self.allocate(name, requested, capacity)?;
        self.mappable
            .resize(self.mappable.len().max(place + 1), index);
        (self.mappable[place], self.next_mappable) = (index, place + 1);
        Ok(u64::from(address::MAPPABLE.start + place as u32 * address::STRIDE) << 32)
    }

    /// The region whose addresses have this high half.
    #[inline]
    pub fn find(&self, high: u32) -> Option<usize> {
        if !high.is_multiple_of(address::STRIDE) {
            return None;
        }
        match high.checked_sub(address::HEAP) {
            Some(above) => {
                Some((above / address::STRIDE) as usize).filter(|&index| index < self.regions.len())
            }
            None => {
                let (list, above) = match high {
                    _ if high >= address::MAPPABLE.end => (
                        &self.variables,
                        high - address::VARIABLES - address::MAPPABLE.len() as u32,
                    ),
                    _ if high >= address::MAPPABLE.start => {
                        (&self.mappable, high - address::MAPPABLE.start)
                    }
                    _ => (&self.variables, high.checked_sub(address::VARIABLES)?),
                };
                list.get((above / address::STRIDE) as usize).copied()
            }
        }
    }

    /// The region that `address` is in or near, and the offset from its start.
    pub fn nearest(&self, address: u64) -> Option<(usize, i64)> {
        let high = ((address >> 32) as u32).checked_add(address::STRIDE / 2)? / address::STRIDE
            * address::STRIDE;
        Some((
            self.find(high)?,
            address.wrapping_sub(u64::from(high) << 32) as i64,
        ))
    }
}
