//! Orders basic blocks so that running the lowest instruction first makes lanes reconverge.
//!
//! Every block comes after those that lead to it, a loop's blocks lie together, and all of a
//! loop's back edges go through one [`Op::Repeat`] at its end. So lanes wait at a join for those
//! still on their way, and at the end of a lap for those still in it. Any order would compute the
//! same results; this one also gives the hardware's counts.

use crate::ir::{Inst, ONES, Op};

/// Loops nested deeper than this are not kept together.
const MAX_LOOP_DEPTH: usize = 32;

pub(super) struct Block {
    pub start: usize,
    pub end: usize,
    pub jumps_to: Option<usize>,
    pub falls_to: Option<usize>,
}

impl Block {
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.jumps_to.into_iter().chain(self.falls_to)
    }
}

/// The basic blocks of `code`, given where each branch target lies.
pub(super) fn blocks(code: &[Inst], position: impl Fn(u32) -> usize) -> Vec<Block> {
    let target = |inst: &Inst| match inst.op {
        Op::Branch(target) | Op::Repeat(target) => Some(position(target)),
        _ => None,
    };
    let leaves = |inst: &Inst| target(inst).is_some() || matches!(inst.op, Op::Exit | Op::Trap);
    let mut starts = vec![0, code.len()];
    for (index, inst) in code.iter().enumerate().filter(|(_, inst)| leaves(inst)) {
        starts.push(index + 1);
        starts.extend(target(inst));
    }
    starts.sort_unstable();
    starts.dedup();
    let block = |(index, pair): (usize, &[usize])| {
        let last = &code[pair[1] - 1];
        Block {
            start: pair[0],
            end: pair[1],
            jumps_to: target(last).map(|at| starts.partition_point(|&start| start < at)),
            falls_to: (!leaves(last) || last.is_guarded()).then_some(index + 1),
        }
    };
    starts.windows(2).enumerate().map(block).collect()
}

pub(super) fn predecessors(blocks: &[Block]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block
            .successors()
            .for_each(|next| predecessors[next].push(index));
    }
    predecessors
}

/// The blocks that can be reached, in reverse postorder.
fn reverse_postorder(blocks: &[Block]) -> Vec<usize> {
    let mut seen = vec![false; blocks.len()];
    let (mut order, mut stack) = (Vec::new(), vec![0]);
    seen[0] = true;
    while let Some(&block) = stack.last() {
        match blocks[block].successors().find(|&next| !seen[next]) {
            Some(next) => {
                seen[next] = true;
                stack.push(next);
            }
            None => order.extend(stack.pop()),
        }
    }
    order.reverse();
    order
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Block(usize),
    /// The end of the loop with this head.
    Repeat(usize),
}

/// Sorts blocks by the ranks of the heads of the loops around them, outermost first, then their own.
fn order(blocks: &[Block], by_rank: &[usize], rank: &[usize]) -> Vec<Piece> {
    let predecessors = predecessors(blocks);
    let mut heads_around: Vec<Vec<usize>> = vec![Vec::new(); blocks.len()];
    let mut keyed = Vec::new();
    for &head in by_rank {
        let not_before_head =
            |block: &usize| rank[*block] >= rank[head] && rank[*block] != usize::MAX;
        let mut pending: Vec<usize> = predecessors[head]
            .iter()
            .copied()
            .filter(not_before_head)
            .collect();
        let key = [&heads_around[head][..], &[rank[head]]].concat();
        if !pending.is_empty() {
            keyed.push(([&key[..], &[usize::MAX]].concat(), Piece::Repeat(head)));
        }
        while let Some(block) = pending.pop() {
            let around = &mut heads_around[block];
            if block != head && around.last() != Some(&rank[head]) && around.len() < MAX_LOOP_DEPTH
            {
                around.push(rank[head]);
                pending.extend(predecessors[block].iter().copied().filter(not_before_head));
            }
        }
        keyed.push((key, Piece::Block(head)));
    }
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, piece)| piece).collect()
}

/// Lays out `code`, whose branches name `labels`, and makes its branches name instructions.
pub(super) fn arrange(code: &[Inst], labels: &[u32]) -> Vec<Inst> {
    let blocks = blocks(code, |label| labels[label as usize] as usize);
    let by_rank = reverse_postorder(&blocks);
    let mut rank = vec![usize::MAX; blocks.len()];
    by_rank
        .iter()
        .enumerate()
        .for_each(|(position, &block)| rank[block] = position);
    let pieces = order(&blocks, &by_rank, &rank);

    let number = |piece| match piece {
        Piece::Block(block) => 2 * block as u32,
        Piece::Repeat(head) => 2 * head as u32 + 1,
    };
    let edge = |from: usize, to: usize| {
        if rank[to] <= rank[from] {
            Piece::Repeat(to)
        } else {
            Piece::Block(to)
        }
    };
    let jump = |op, like: &Inst| Inst {
        op,
        guard: ONES,
        guard_flip: 0,
        dst_count: 0,
        src_count: 0,
        counted: false,
        ..*like
    };
    let mut placed = vec![0; 2 * blocks.len()];
    let mut arranged: Vec<Inst> = Vec::with_capacity(code.len());
    for (index, &piece) in pieces.iter().enumerate() {
        placed[number(piece) as usize] = arranged.len() as u32;
        match piece {
            Piece::Repeat(head) => arranged.push(jump(
                Op::Repeat(number(Piece::Block(head))),
                &code[blocks[head].start],
            )),
            Piece::Block(from) => {
                let block = &blocks[from];
                let mut last = code[block.end - 1];
                if let Some(to) = block.jumps_to {
                    last.op = Op::Branch(number(edge(from, to)));
                }
                arranged.extend(&code[block.start..block.end - 1]);
                arranged.push(last);
                if let Some(next) = block.falls_to.map(|to| edge(from, to))
                    && pieces.get(index + 1) != Some(&next)
                {
                    arranged.push(jump(Op::Branch(number(next)), &last));
                }
            }
        }
    }
    for inst in &mut arranged {
        if let Op::Branch(target) | Op::Repeat(target) = &mut inst.op {
            *target = placed[*target as usize];
        }
    }
    arranged
}
