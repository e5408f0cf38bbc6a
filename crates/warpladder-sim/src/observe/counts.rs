//! The counters of a profile.

use super::Access;
use crate::ir::{Action, Inst, Kernel};
use crate::lanes::{Mask, WARP, first, has, lanes};
use crate::ptx::Space;
use crate::{Counters, LineProfile};

const SECTOR: u32 = 32;
const BANKS: u32 = 32;

/// Counters for each of a kernel's lines.
pub(super) struct Counts(Vec<Counters>);

impl Counts {
    pub fn new(kernel: &Kernel) -> Counts {
        Counts(vec![Counters::default(); kernel.lines.len()])
    }

    pub fn lines(self, kernel: &Kernel) -> Vec<LineProfile> {
        let ran = kernel
            .lines
            .iter()
            .zip(self.0)
            .filter(|(_, counters)| *counters != Counters::default());
        ran.map(|(source, counters)| LineProfile {
            source: source.clone(),
            counters,
        })
        .collect()
    }

    #[inline(always)]
    pub fn instruction(&mut self, inst: &Inst, path: Mask) {
        if inst.counted {
            let counters = &mut self.0[inst.line as usize];
            counters.warp_instructions += 1;
            counters.active_lanes += u64::from(path.count_ones());
        }
    }

    pub fn barrier(&mut self, inst: &Inst) {
        self.0[inst.line as usize].barriers += 1;
    }

    pub fn copy_bulk(&mut self, load: &Access<'_>) {
        let (counters, bytes) = (
            &mut self.0[load.inst.line as usize],
            load.range(first(load.lanes)),
        );
        counters.sectors_moved += u64::from(bytes.end.div_ceil(SECTOR) - bytes.start / SECTOR);
        counters.sectors_needed += u64::from((bytes.end - bytes.start).div_ceil(SECTOR));
    }

    pub fn access(&mut self, access: &Access<'_>) {
        let counters = &mut self.0[access.inst.line as usize];
        let size = u32::from(access.transfer.bytes);
        if matches!(access.transfer.action, Action::Atomic(..)) {
            counters.atomics += u64::from(access.lanes.count_ones());
        }
        match access.space {
            Space::Global if access.transfer.space != Space::Const => {
                let (moved, needed) = sectors(access.offsets, access.lanes, size);
                counters.sectors_moved += u64::from(moved);
                counters.sectors_needed += u64::from(needed);
            }
            Space::Shared => counters.bank_conflicts += u64::from(bank_conflicts(access, size)),
            _ => {}
        }
    }
}

fn sectors(offsets: &[u32; WARP], on: Mask, size: u32) -> (u32, u32) {
    let mut sorted = [0; WARP];
    let count = sorted
        .iter_mut()
        .zip(lanes(on))
        .map(|(place, lane)| *place = offsets[lane])
        .count();
    let sorted = &mut sorted[..count];
    if !sorted.is_sorted() {
        sorted.sort_unstable();
    }
    let distinct = |unit: u32| {
        1 + sorted
            .windows(2)
            .filter(|pair| pair[0] ^ pair[1] >= unit)
            .count() as u32
    };
    (distinct(SECTOR), (distinct(1) * size).div_ceil(SECTOR))
}

/// One pass serves 128 bytes, so wide accesses go half or a quarter of a warp at a time. A load
/// goes twice as many lanes at a time if its lanes ask for one address between each two.
fn bank_conflicts(
    &Access {
        offsets,
        lanes: on,
        transfer,
        ..
    }: &Access<'_>,
    size: u32,
) -> u32 {
    let unit = size.max(4);
    let banks = BANKS * 4 / unit;
    let pairs_agree = |apart: usize| {
        lanes(on).all(|lane| !has(on, lane ^ apart) || offsets[lane] == offsets[lane ^ apart])
    };
    let is_paired =
        unit > 4 && transfer.action == Action::Load && (pairs_agree(1) || pairs_agree(2));
    let at_once = banks << u32::from(is_paired);
    let groups = (0..WARP as u32)
        .step_by(at_once as usize)
        .map(|start| on & (Mask::MAX >> (32 - at_once)) << start);
    groups
        .map(|group| passes(offsets, group, unit.ilog2(), banks).saturating_sub(1))
        .sum()
}

/// The most distinct units that any one of `banks` is asked for.
fn passes(offsets: &[u32; WARP], on: Mask, unit_shift: u32, banks: u32) -> u32 {
    let asked = lanes(on).fold(0 as Mask, |asked, lane| {
        asked | 1 << (offsets[lane] >> unit_shift & (banks - 1))
    });
    if asked.count_ones() == on.count_ones() {
        return 1;
    }
    // For each bank, the lanes that were first to ask for one of its units.
    let mut askers = [0 as Mask; BANKS as usize];
    let mut most = 0;
    let mut depth = [0; BANKS as usize];
    for lane in lanes(on) {
        let unit = offsets[lane] >> unit_shift;
        let bank = (unit & (banks - 1)) as usize % BANKS as usize;
        if lanes(askers[bank]).all(|other| offsets[other] >> unit_shift != unit) {
            askers[bank] |= 1 << lane;
            depth[bank] += 1;
            most = most.max(depth[bank]);
        }
    }
    most
}
