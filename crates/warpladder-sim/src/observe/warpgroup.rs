//! Tells each check what a `wgmma` does.

use super::readers::Reader;
use super::taint::Stain;
use super::undefined::Origin;
use super::{BlockOrder, Observers, WarpWatch};
use crate::exec::Registers;
use crate::ir::{Inst, PIECE_BYTES, TILE_COLUMNS, WarpgroupStep};
use crate::lanes::{ALL_LANES, WARP, has, lanes};
use crate::memory::Region;

/// An operand in shared memory, within bounds.
pub(crate) struct SharedFactor {
    pub array: usize,
    /// Of each piece, in the order of its rows.
    pub offsets: Vec<u32>,
    pub is_a: bool,
    pub is_transposed: bool,
}

/// The rows of A that a warp multiplies, and the columns of B, that hold an undefined item. Each
/// list ends at the last such.
#[derive(Default)]
pub(super) struct FactorStains {
    rows: Vec<Stain>,
    columns: Vec<Stain>,
}

fn spoil(lines: &mut Vec<Stain>, line: usize, origin: Origin) {
    lines.resize(lines.len().max(line + 1), Stain::default());
    lines[line] = Stain::new(!0, origin);
}

impl Observers<'_> {
    pub fn start_product(
        &mut self,
        (pc, first_thread): (u32, u32),
        (a, b): (Option<&SharedFactor>, &SharedFactor),
        (shared, block): (&mut [Region], &BlockOrder),
        warps: &mut [&mut WarpWatch],
    ) {
        let inst = &self.code.kernel.code[pc as usize];
        if let Some(order) = &mut self.order {
            let mut reader = Reader {
                pc,
                first_thread,
                warps,
                order,
                block,
                findings: &mut self.findings,
            };
            for factor in a.into_iter().chain([b]) {
                reader.read(factor, &mut shared[factor.array]);
            }
            warps.iter_mut().for_each(|it| it.holds.take(pc, inst));
        }
        if !self.follows_values {
            return;
        }
        let [rows, columns] = [a, Some(b)].map(|factor| match factor {
            Some(it) => self.undefined_lines((pc, first_thread), it, &shared[it.array]),
            None => Vec::new(),
        });
        for (index, watch) in warps.iter_mut().enumerate() {
            let mut rows = Vec::from_iter(rows.iter().skip(16 * index).take(16).copied());
            for (at, &slot) in inst.warpgroup_registers().iter().enumerate() {
                for lane in lanes(watch.taint.lanes(slot)) {
                    let origin = watch.taint.get(slot, lane).origin;
                    spoil(&mut rows, at % 2 * 8 + lane / 4, origin);
                }
            }
            let columns = columns.clone();
            watch.factors = FactorStains { rows, columns };
        }
    }

    fn undefined_lines(
        &mut self,
        reader: (u32, u32),
        factor: &SharedFactor,
        region: &Region,
    ) -> Vec<Stain> {
        let mut lines = Vec::new();
        for (piece, &start) in factor.offsets.iter().enumerate() {
            let bytes = region.undefined.get(start as usize, PIECE_BYTES as u8);
            // One byte of each line is enough.
            let firsts = match factor.is_transposed {
                true => bytes & !(bytes << 1 & 0xaaaa),
                false => bytes & bytes.wrapping_neg(),
            };
            for byte in lanes(firsts.into()) {
                let origin = self
                    .loads
                    .origin(self.code, reader, region, start + byte as u32);
                let line = match factor.is_transposed {
                    true => piece / 16 * 8 + byte / 2,
                    false => piece / 2,
                };
                spoil(&mut lines, line, origin);
            }
        }
        lines
    }

    /// Each sum depends on its own addend, one row of A and one column of B.
    pub fn accumulate(
        &mut self,
        (pc, inst): (u32, &Inst),
        tile: u8,
        registers: &Registers<'_>,
        watch: &mut WarpWatch,
    ) {
        if self.order.is_some() {
            watch.holds.take(pc, inst);
        }
        let (taint, FactorStains { rows, columns }) = (&mut watch.taint, &watch.factors);
        let columns = columns.get(usize::from(tile) * TILE_COLUMNS..);
        let columns = columns.unwrap_or_default();
        let are_defined = rows.is_empty() && columns.is_empty();
        if are_defined && !taint.is_present() {
            return;
        }
        let adds = registers.predicate(inst.src[4]);
        for (index, &slot) in inst.dsts().iter().enumerate() {
            if are_defined && taint.lanes(slot) & adds == 0 {
                taint.clear(slot, ALL_LANES);
                continue;
            }
            for lane in 0..WARP {
                let addend = has(adds, lane).then(|| taint.get(slot, lane));
                let row = rows.get(lane / 4 + index / 2 * 8).copied();
                let column = columns.get(lane % 4 * 2 + index % 2).copied();
                let stains = [addend, row, column].into_iter().flatten();
                let stain = stains.fold(Stain::default(), Stain::union);
                taint.set(slot, lane, stain.smeared());
            }
        }
    }

    /// The block's warp `index` runs `step`.
    pub fn commit_or_wait(
        &mut self,
        step: WarpgroupStep,
        index: usize,
        block: &mut BlockOrder,
        watch: &mut WarpWatch,
    ) {
        let (Some(order), holds) = (&self.order, &mut watch.holds) else {
            return;
        };
        match step {
            WarpgroupStep::Commit => holds.committed += 1,
            WarpgroupStep::Wait(left) => {
                holds.completed = holds.completed.max(holds.committed.saturating_sub(left));
                block.complete_groups(index, holds.completed, order.now);
            }
            _ => {}
        }
    }
}
