//! Packs thousands of virtual registers into a few rows, so that a warp stays in the host's cache.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Lowered;
use super::layout::{self, Block};
use crate::ir::{CONSTANT, Inst, Slot};

const MAX_ROWS: usize = 16_384;
/// Past this many steps of liveness analysis, the remaining registers are taken to be always live.
const MAX_STEPS: usize = 50_000_000;

#[derive(Clone, Default)]
struct Life {
    /// The first and last instruction at which the register holds a value.
    span: Option<(usize, usize)>,
    /// Blocks that read it before they write it.
    needed_by: Vec<usize>,
    written_by: Vec<usize>,
    /// The first instruction that reads it.
    first_read: Option<usize>,
    /// Whether some path from the start reads it before writing it.
    is_unwritten: bool,
}

impl Life {
    fn include(&mut self, at: usize) {
        let (first, last) = self.span.unwrap_or((at, at));
        self.span = Some((first.min(at), last.max(at)));
    }
}

fn lives(code: &[Inst], blocks: &[Block], registers: usize) -> Vec<Life> {
    let mut lives = vec![Life::default(); registers];
    for (index, block) in blocks.iter().enumerate() {
        for (inst, at) in code[block.start..block.end].iter().zip(block.start..) {
            for &slot in inst
                .srcs()
                .iter()
                .chain([&inst.guard])
                .filter(|&slot| slot & CONSTANT == 0)
            {
                let life = &mut lives[slot as usize];
                life.include(at);
                life.first_read.get_or_insert(at);
                if life.written_by.last() != Some(&index) && life.needed_by.last() != Some(&index) {
                    life.needed_by.push(index);
                }
            }
            // A `wgmma` holds these past their last use, so no other register may have their rows.
            for &slot in inst.warpgroup_registers() {
                if let Some(life) = lives.get_mut(slot as usize) {
                    life.span = Some((0, code.len()));
                }
            }
            for &slot in inst.dsts() {
                let life = &mut lives[slot as usize];
                life.include(at);
                if !inst.is_guarded() && life.written_by.last() != Some(&index) {
                    life.written_by.push(index);
                }
            }
        }
    }

    // Walk back from each read to the writes that reach it.
    let predecessors = layout::predecessors(blocks);
    let mut visited_for = vec![usize::MAX; blocks.len()];
    let mut steps = 0;
    for (register, life) in lives.iter_mut().enumerate() {
        if steps > MAX_STEPS && !life.needed_by.is_empty() {
            life.span = Some((0, code.len()));
            continue;
        }
        while let Some(block) = life.needed_by.pop() {
            life.include(blocks[block].start);
            life.is_unwritten |= block == 0;
            for &before in &predecessors[block] {
                steps += 1;
                if std::mem::replace(&mut visited_for[before], register) != register {
                    life.include(blocks[before].end - 1);
                    if life.written_by.binary_search(&before).is_err() {
                        life.needed_by.push(before);
                    }
                }
            }
        }
    }
    lives
}

/// Renames the registers of `code`, and returns how many rows they take, and those that may be
/// read before they are written.
pub(super) fn assign(
    code: &mut [Inst],
    is_predicate: &[bool],
) -> Lowered<(usize, Vec<(Slot, u32)>)> {
    let blocks = layout::blocks(code, |target| target as usize);
    let lives = lives(code, &blocks, is_predicate.len());
    let mut spans: Vec<_> = lives
        .iter()
        .enumerate()
        .filter_map(|(register, life)| Some((life.span?, register)))
        .collect();
    spans.sort_unstable();

    // A predicate's lanes all live in one word, so it never shares a row with a value.
    let mut free: [Vec<Slot>; 2] = Default::default();
    let mut busy = BinaryHeap::new();
    let mut row_of = vec![0; is_predicate.len()];
    let mut rows = 0;
    for ((first, last), register) in spans {
        while let Some(&Reverse((end, ended))) = busy.peek()
            && end < first
        {
            busy.pop();
            let ended: usize = ended;
            free[usize::from(is_predicate[ended])].push(row_of[ended]);
        }
        row_of[register] = free[usize::from(is_predicate[register])]
            .pop()
            .unwrap_or_else(|| {
                rows += 1;
                rows as Slot - 1
            });
        busy.push(Reverse((last, register)));
    }
    if rows > MAX_ROWS {
        return Err(format!(
            "the kernel has {rows} live registers, and the simulator's limit is {MAX_ROWS}"
        ));
    }
    for inst in code {
        let srcs = &mut inst.src[..inst.src_count.into()];
        for slot in srcs
            .iter_mut()
            .chain(&mut inst.dst[..inst.dst_count.into()])
            .chain([&mut inst.guard])
        {
            if *slot & CONSTANT == 0 {
                *slot = row_of[*slot as usize];
            }
        }
    }
    let unwritten = (lives.iter().zip(row_of))
        .filter(|(life, _)| life.is_unwritten)
        .filter_map(|(life, row)| Some((row, life.first_read? as u32)));
    Ok((rows, unwritten.collect()))
}
