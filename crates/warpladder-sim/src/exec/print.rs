//! `vprintf`, and the text of a failed assertion.

use super::printf::{Arguments, format};
use super::warp::Warp;
use super::{Block, Halt, Machine};
use crate::ir::{Inst, Op, Special};
use crate::lanes::{Mask, WARP, first, lanes};
use crate::memory::address;
use crate::{FaultKind, Finding};

/// Like a GPU's print buffer: what comes after this much is dropped.
const MAX_PRINTED: usize = 1 << 20;

impl Machine<'_> {
    /// The memory from a generic address to the end of its region.
    fn bytes_at<'m>(
        &'m self,
        block: &'m Block,
        warp: &'m Warp<'_>,
        lane: usize,
        at: u64,
    ) -> &'m [u8] {
        let (offset, frame) = (at as u32 as usize, self.kernel.local_bytes);
        let bytes = match (at >> 32) as u32 {
            address::SHARED => {
                let (array, low) = (
                    address::shared_array(at),
                    offset % (1 << address::SHARED_SHIFT),
                );
                block.shared.get(array).and_then(|region| {
                    let base = self.kernel.shared[array].base as usize;
                    region.bytes.get(low.checked_sub(base)?..)
                })
            }
            address::LOCAL => warp.local.bytes[lane * frame..][..frame].get(offset..),
            address::PARAMETERS => self.parameters.bytes.get(offset..),
            window => self
                .memory
                .find(window)
                .and_then(|index| self.memory.regions[index].bytes.get(offset..)),
        };
        bytes.unwrap_or_default()
    }

    #[cold]
    pub(super) fn print(&mut self, block: &Block, warp: &mut Warp<'_>, inst: &Inst, on: Mask) {
        let [formats, arguments] =
            [0, 2].map(|at| warp.registers.pairs(inst.src[at], inst.src[at + 1]));
        let mut counts = [0; WARP];
        for lane in lanes(on) {
            let string = |at: u64| c_string(self.bytes_at(block, warp, lane, at));
            let mut arguments = Arguments::new(self.bytes_at(block, warp, lane, arguments[lane]));
            let room = MAX_PRINTED.saturating_sub(self.printed.len());
            let text = format(&string(formats[lane]), &mut arguments, string, room);
            counts[lane] = arguments.taken;
            self.printed += &text;
        }
        inst.dsts()
            .iter()
            .for_each(|&slot| warp.registers.set_words(slot, on, &counts));
    }

    #[cold]
    pub(super) fn trap(&mut self, block: &Block, warp: &Warp<'_>, pc: u32, on: Mask) -> Halt {
        let (inst, lane) = (&self.kernel.code[pc as usize], first(on));
        let message = match *inst.srcs() {
            [low, high] => {
                let text = c_string(self.bytes_at(
                    block,
                    warp,
                    lane,
                    warp.registers.pairs(low, high)[lane],
                ));
                format!("the assertion `{text}` failed")
            }
            [_] => {
                let message = "a call goes through a pointer that is to no function of this module";
                let advice = "take a device function's address on the device, in the same source file: the host's pointers and vtables mean nothing there";
                let event = self.observers.code.event(pc, warp.thread(lane), "calls");
                return self.fatal(Finding::new(FaultKind::Trap, message, advice).with(event));
            }
            _ => "the kernel stopped itself".to_owned(),
        };
        let advice = "a failed bounds check, assertion or panic compiles to a trap: look at the indices on this line";
        let is_grid_sync = |inst: &Inst| matches!(inst.op, Op::Special(Special::Workspace { .. }));
        let advice = if inst.srcs().is_empty()
            && !self.launch.is_cooperative
            && self.kernel.code.iter().any(is_grid_sync)
        {
            "a kernel that syncs its grid needs a cooperative launch"
        } else {
            advice
        };
        let event = self.observers.code.event(pc, warp.thread(lane), "traps");
        self.fatal(Finding::new(FaultKind::Trap, message, advice).with(event))
    }
}

fn c_string(bytes: &[u8]) -> String {
    let length = bytes
        .iter()
        .take(MAX_PRINTED)
        .take_while(|&&byte| byte != 0)
        .count();
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}
