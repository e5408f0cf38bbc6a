//! Explains an access that is out of bounds or misaligned.

use super::{Block, Halt, Machine};
use crate::ir::Transfer;
use crate::memory::address;
use crate::ptx::Space;
use crate::{FaultKind, Finding, Place};

impl Machine<'_> {
    #[cold]
    pub(super) fn bad_access(
        &mut self,
        block: &Block,
        pc: u32,
        thread: u32,
        transfer: &Transfer,
        at: u64,
        is_inside: bool,
    ) -> Halt {
        let mut is_freed = false;
        let place = match (at >> 32) as u32 {
            address::SHARED => {
                let array = address::shared_array(at + (1 << (address::SHARED_SHIFT - 1)));
                block.shared.get(array).map(|region| {
                    let start = address::shared(array) + u64::from(self.kernel.shared[array].base);
                    region.place(i64::from(at as u32) - start as i64)
                })
            }
            address::LOCAL => Some(Place::new(
                "local memory",
                (at as i32).into(),
                self.kernel.local_bytes,
            )),
            address::PARAMETERS => Some(self.parameters.place((at as i32).into())),
            _ => self.memory.nearest(at).map(|(index, offset)| {
                is_freed = self.memory.regions[index].freed;
                self.memory.regions[index].place(offset)
            }),
        };
        let guard = match ((at >> 32) as u32, &place) {
            (_, Some(place)) if place.offset < 0 => {
                "the index is below zero: guard the threads that have no neighbour before them"
            }
            (address::SHARED, _) if address::shared_array(at) == 0 => {
                "compare the index with the bytes of dynamic shared memory that the launch asks for"
            }
            (address::SHARED, _) => {
                "compare the index with the array's declared length, which must suit the block's size"
            }
            (address::LOCAL | address::PARAMETERS, _) => {
                "compare the index with the array's declared length"
            }
            _ if block.index + 1 == self.launch.blocks() => {
                "compare the index with the length first: the last block often has more threads than items"
            }
            _ => {
                "compare the index with the length first, and the allocation's size in bytes with what the kernel expects"
            }
        };
        let finding = match &place {
            _ if is_inside => Finding::new(
                FaultKind::Misaligned,
                format!(
                    "the address of a {0}-byte access is not a multiple of {0}",
                    transfer.bytes
                ),
                "a vector access needs an address aligned to its whole size: handle the first few items one at a time",
            ),
            _ if is_freed => Finding::new(
                FaultKind::OutOfBounds,
                "an access is to a buffer that has been freed",
                "keep the buffer alive until the kernel has finished",
            ),
            Some(place)
                if usize::try_from(place.offset)
                    .is_ok_and(|at| at + usize::from(transfer.bytes) <= place.buffer_bytes) =>
            {
                Finding::new(
                    FaultKind::OutOfBounds,
                    "this instruction cannot access that kind of memory",
                    "check which state space the pointer belongs to; parameters are read-only",
                )
            }
            Some(place) => Finding::new(
                FaultKind::OutOfBounds,
                format!("an access is outside {}", place.buffer),
                guard,
            ),
            None => Finding::new(
                FaultKind::OutOfBounds,
                format!(
                    "the address {:#x} is not near any buffer",
                    if transfer.space == Space::Shared {
                        at & 0xffff_ffff
                    } else {
                        at
                    }
                ),
                "look for a null pointer, an argument in the wrong place, or an index that wrapped below zero",
            ),
        };
        let event = self.observers.code.access_event(pc, thread);
        self.fatal(
            finding
                .at(place.map(|place| place.in_items(transfer.bytes)))
                .with(event),
        )
    }
}
