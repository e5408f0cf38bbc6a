//! A warp, and the paths that its lanes take when they diverge.

use super::Registers;
use super::progress::Laps;
use crate::ir::Kernel;
use crate::lanes::{ALL_LANES, Mask, WARP};
use crate::memory::Region;
use crate::observe::WarpWatch;

/// Lanes that are at the same instruction.
#[derive(Clone, Copy, Hash)]
pub(super) struct Path {
    pub pc: u32,
    pub lanes: Mask,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum State {
    Ready,
    /// Stood aside after looping for long, in case it waits for the warp's other lanes.
    Parked,
    /// At a warp instruction, until the other members come.
    Gathering,
    AtBarrier(u8),
    /// At a `wgmma`, until the rest of the warpgroup comes.
    AtProduct,
}

pub(super) struct Warp<'a> {
    /// The number of lane 0 in the grid.
    pub first_thread: u32,
    /// The lanes that exist.
    pub launched: Mask,
    /// The lanes that have not exited.
    pub live: Mask,
    /// The last branch by which any lanes jumped over a barrier.
    pub skipped_at: Option<u32>,
    /// All but the path that is running.
    pub paths: Vec<Path>,
    pub registers: Registers<'a>,
    /// Each lane's local memory, one after another.
    pub local: Region,
    pub laps: Laps,
    pub watch: WarpWatch,
}

impl<'a> Warp<'a> {
    pub fn new(kernel: &'a Kernel) -> Warp<'a> {
        Warp {
            first_thread: 0,
            launched: 0,
            live: 0,
            skipped_at: None,
            paths: Vec::new(),
            registers: Registers::new(kernel),
            local: Region::new("local memory", vec![0; kernel.local_bytes * WARP]),
            laps: Laps::default(),
            watch: WarpWatch::default(),
        }
    }

    pub fn start(&mut self, first_thread: u32, threads_left: u32) {
        self.first_thread = first_thread;
        self.launched = !ALL_LANES.unbounded_shl(threads_left);
        self.live = self.launched;
        self.skipped_at = None;
        self.laps = Laps::default();
        self.watch = WarpWatch::default();
        self.add_path(0, self.live, State::Ready);
    }

    pub fn thread(&self, lane: usize) -> u32 {
        self.first_thread + lane as u32
    }

    pub fn has_path(&self, state: State) -> bool {
        self.paths.iter().any(|path| path.state == state)
    }

    pub fn can_run(&self) -> bool {
        self.has_path(State::Ready) || self.has_path(State::Parked)
    }

    #[inline]
    pub fn add_path(&mut self, pc: u32, lanes: Mask, state: State) {
        if lanes != 0 {
            self.paths.push(Path { pc, lanes, state });
        }
    }

    /// Takes the ready lanes at the lowest instruction. Also gives the next instruction at which
    /// other lanes are ready.
    #[inline]
    pub fn take_path(&mut self) -> Option<(u32, Mask, u32)> {
        if !self.has_path(State::Ready) {
            let parked = self
                .paths
                .iter_mut()
                .filter(|path| path.state == State::Parked);
            parked.for_each(|path| path.state = State::Ready);
        }
        let pc = self
            .paths
            .iter()
            .filter(|path| path.state == State::Ready)
            .map(|path| path.pc)
            .min()?;
        let (mut lanes, mut next) = (0, u32::MAX);
        self.paths.retain(|path| {
            let joins = path.state == State::Ready && path.pc == pc;
            if joins {
                lanes |= path.lanes;
            } else if path.state == State::Ready {
                next = next.min(path.pc);
            }
            !joins
        });
        Some((pc, lanes, next))
    }
}
