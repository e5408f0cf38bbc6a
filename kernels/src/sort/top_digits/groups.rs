//! Prepares the second cut: each part of the first becomes a run of its own.

use bytemuck::Zeroable;
use warpladder_device::op::Sum;
use warpladder_device::warp::{self, LANES};
use warpladder_device::{Kernel, Shared, block, grid, shared, thread};

use super::cuts::{CutRun, Cuts};
use super::fallback::Fallback;
use super::jobs::Job;
use super::map::Map;
use super::strands::Strands;

const THREADS: u32 = 1024;
const WARPS: u32 = THREADS / LANES;

/// Where a tile of the second cut starts: in which strand, and how many keys into it.
type Mark = [u32; 2];

/// Deals each group's strands out into full tiles. One block takes each group.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OpenGroups {
    /// The cut of the whole input into groups, if there was one.
    pub first: Cuts,
    /// Gets the groups. Its list has room for the same number of tiles from each.
    pub second: Cuts,
    /// Gets the whole input if a group has more tiles than that.
    pub fallback: Fallback,
}

impl Kernel for OpenGroups {
    const THREADS: u32 = THREADS;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        let (marks, slots, run_slot) = (
            shared![Mark; THREADS],
            shared![u32; WARPS],
            shared![CutRun; 1],
        );
        if self.first.count() == 0 {
            return;
        }
        let (whole, group, groups) = (self.first.runs.read(0), block::index(), grid::blocks());
        let (begin, len) = self.first.extent(whole, group);
        let most_tiles = self.second.tiles.list.len() as u32 / groups;
        if len > most_tiles * self.second.tile_len {
            return self.fallback.refuse_all();
        }

        let tile = thread::index();
        if tile == 0 {
            let map = Map {
                stretches: groups,
                ..whole.map
            };
            let run = self.second.open(begin.into(), len, map);
            self.second.tiles.extend_to(run.tiles * groups);
            run_slot.write(0, run);
        }
        self.mark_tiles(whole, len, marks, slots);
        block::sync();

        let run = run_slot.read(0);
        let job = if tile < run.tiles {
            let ([first, skipped], [last, _]) = (marks.read(tile), marks.read(tile + 1));
            let strands = self.first.strands(whole, group, first..last + 1);
            let before = tile * self.second.tile_len;
            let len = self.second.tile_len.min(len - before);
            Job {
                from: Strands {
                    skipped,
                    len,
                    ..strands
                },
                to: (begin + before).into(),
                run: run.number.into(),
            }
        } else {
            Job::zeroed()
        };
        // The groups take turns, so that at any time they all read the same tiles of the first cut.
        if tile < most_tiles {
            self.second
                .tiles
                .list
                .write((tile * groups + group).into(), job);
        }
    }
}

impl OpenGroups {
    /// The most tiles that a group can have.
    pub const MOST_TILES: u32 = THREADS - 1;

    /// Marks the first key of each new tile, and after those the group's last key.
    #[inline(always)]
    fn mark_tiles(self, whole: CutRun, len: u32, marks: Shared<Mark>, slots: Shared<u32>) {
        // Each warp takes an unbroken share of the strands, a row of 32 at a time.
        let strands = self.first.strands(whole, block::index(), 0..whole.tiles);
        let rows = whole.tiles.div_ceil(THREADS);
        let number = |row: u32| (warp::index() * rows + row) * LANES + warp::lane();
        let keys_in = |row: u32| strands.get(number(row), self.first.edges.read_only()).len();

        let mut own_keys = 0;
        for eight in 0..rows.div_ceil(8) {
            let lens: [_; 8] =
                core::array::from_fn(|k| keys_in((eight * 8 + k as u32).min(rows - 1)));
            for (k, &len) in lens.iter().enumerate() {
                own_keys += if eight * 8 + (k as u32) < rows {
                    len
                } else {
                    0
                };
            }
        }
        let of_warp = warp::reduce::<Sum<u32>>(own_keys);
        let mut before_row = block::scan_warps::<Sum<u32>>(of_warp, WARPS, slots).before;

        let tile_len = self.second.tile_len;
        for row in 0..rows {
            let keys = keys_in(row);
            let in_row = warp::exclusive_scan::<Sum<u32>>(keys);
            let (begin, end) = (
                before_row + in_row.before,
                before_row + in_row.before + keys,
            );
            // No strand is longer than a tile, so at most one tile starts in each.
            let tile = begin.div_ceil(tile_len);
            if tile * tile_len < end {
                marks.write(tile, [number(row), tile * tile_len - begin]);
            }
            if keys > 0 && end == len {
                marks.write(len.div_ceil(tile_len), [number(row), 0]);
            }
            before_row += in_row.total;
        }
    }
}
