//! Runs a launch: makes blocks resident in index order and interleaves their warps by the seed.

pub(crate) mod alu;
mod barrier;
mod bulk;
mod bytes;
mod collective;
mod descriptor;
mod factors;
mod float;
mod heap;
mod matrix;
mod mbarrier;
mod print;
mod printf;
mod progress;
mod registers;
mod scalar;
mod step;
mod stray;
mod transfer;
mod warp;
mod warpgroup;

use self::barrier::Barriers;
use self::mbarrier::Mbarriers;
use self::progress::Progress;
pub(crate) use self::registers::Registers;
use self::warp::Warp;
use self::warpgroup::Warpgroups;
use crate::error::{Error, Result};
use crate::ir::Kernel;
use crate::lanes::WARP;
use crate::memory::{Memory, Region};
use crate::observe::{BlockOrder, Code, Loads, Observers, Streams};
use crate::random::Random;
use crate::{Checks, Config, Launch, Profile, Report};

/// After this many, turns are longer, so that a large launch works within the host's caches.
const FINE_INSTRUCTIONS: u64 = 200_000;

/// Why a launch stopped early.
enum Halt {
    /// The finding has been recorded.
    Fault,
    Limit(String),
}

type Step<T = ()> = Result<T, Halt>;

struct Machine<'a> {
    kernel: &'a Kernel,
    launch: Launch,
    config: &'a Config,
    parameters: Region,
    memory: &'a mut Memory,
    /// Gives the host's copy of a stale region.
    fetch: &'a mut dyn FnMut(u64) -> Vec<u8>,
    random: Random,
    observers: Observers<'a>,
    progress: Progress,
    instructions: u64,
    printed: String,
}

/// What a block's warps share.
struct Block {
    index: u32,
    multiprocessor: u32,
    shared: Vec<Region>,
    barriers: Barriers,
    mbarriers: Mbarriers,
    warpgroups: Warpgroups,
    order: BlockOrder,
}

/// A place for one block at a time. Its memory is reused by the next.
struct Resident<'a> {
    block: Block,
    warps: Vec<Warp<'a>>,
    /// The warps with a lane that can run.
    ready: Vec<usize>,
}

pub(crate) fn run(
    code: &Code,
    parameters: Vec<u8>,
    config: &Config,
    (memory, fetch): (&mut Memory, &mut dyn FnMut(u64) -> Vec<u8>),
    (loads, streams): (&mut Loads, &mut Streams),
    seed: u64,
) -> Result<Profile> {
    loads.start_launch(memory);
    let mut machine = Machine {
        kernel: &code.kernel,
        launch: code.launch,
        config,
        parameters: Region::new("the kernel's parameters", parameters),
        memory,
        fetch,
        random: Random::new(seed),
        observers: Observers::new(code, config, loads, streams.start_kernel(code.launch)),
        progress: Progress::default(),
        instructions: 0,
        printed: String::new(),
    };
    let outcome = machine.run_grid();
    if config.echo {
        print!("{}", machine.printed);
    }
    if let Some(folder) = &config.coverage {
        crate::coverage::record(folder, code, &machine.observers.ran)?;
    }
    let (findings, profile) = machine
        .observers
        .finish(machine.memory, streams, machine.printed);
    if !findings.is_empty() {
        let report = Report::new(Some(&code.kernel.name), config.seed, findings);
        return Err(Error::Fault(Box::new(Report {
            printed: profile.printed,
            warnings: profile.warnings,
            is_stopped: outcome.is_err(),
            ..report
        })));
    }
    if config.echo {
        for warning in &profile.warnings {
            eprintln!("{}", warning.render(|_| None));
        }
    }
    match outcome {
        Err(Halt::Limit(message)) => Err(Error::Limit(message)),
        _ => Ok(profile),
    }
}

impl<'a> Machine<'a> {
    fn run_grid(&mut self) -> Step {
        let mut waiting = 0..self.launch.blocks();
        let places = self.launch.resident_blocks(self.kernel, self.config) as usize;
        let mut residents: Vec<_> = waiting
            .by_ref()
            .take(places)
            .map(|index| self.resident(index))
            .collect();
        while !residents.is_empty() {
            let chosen = self.random.below(residents.len());
            self.run_block(&mut residents[chosen])?;
            if residents[chosen].block.barriers.live_threads == 0 {
                self.progress.changes += 1;
                match waiting.next() {
                    Some(index) => self.start(&mut residents[chosen], index),
                    None => drop(residents.swap_remove(chosen)),
                }
            }
            self.watch_progress(&mut residents, waiting.len())?;
        }
        Ok(())
    }

    /// Gives a block some turns. Their number and length vary by powers of two, so that a run
    /// holds both fine interleavings and blocks that get far ahead.
    fn run_block(&mut self, resident: &mut Resident<'a>) -> Step {
        let stretch = if self.instructions < FINE_INSTRUCTIONS {
            0
        } else {
            4
        };
        for _ in 0..1 << (stretch + self.random.below(7)) {
            let chosen = self.random.below(resident.ready.len());
            let index = resident.ready[chosen];
            let warp = &mut resident.warps[index];
            let length = 8 << (stretch + self.random.below(8));
            let is_waiting = self.run_warp(&mut resident.block, warp, length)?;
            if !warp.can_run() {
                resident.ready.swap_remove(chosen);
            }
            self.open_warpgroup(resident, index)?;
            self.open_barriers(resident)?;
            if is_waiting
                || resident.ready.is_empty()
                || self.instructions > self.config.max_instructions
            {
                break;
            }
        }
        Ok(())
    }

    fn resident(&mut self, index: u32) -> Resident<'a> {
        let region = |(position, array): (usize, &crate::ir::SharedArray)| {
            let bytes = if position == 0 {
                self.launch.shared_bytes
            } else {
                array.bytes
            };
            Region::new(array.name.as_str(), vec![0; bytes])
        };
        let block = Block {
            index,
            multiprocessor: index % self.config.multiprocessors.max(1),
            shared: self.kernel.shared.iter().enumerate().map(region).collect(),
            barriers: Barriers::default(),
            mbarriers: Mbarriers::default(),
            warpgroups: Warpgroups::default(),
            order: BlockOrder::default(),
        };
        let warps = (0..self.launch.block_span() / WARP as u32)
            .map(|_| Warp::new(self.kernel))
            .collect();
        let mut resident = Resident {
            block,
            warps,
            ready: Vec::new(),
        };
        self.start(&mut resident, index);
        resident
    }

    fn start(&mut self, resident: &mut Resident<'a>, index: u32) {
        let (threads, span) = (self.launch.block_threads(), self.launch.block_span());
        let block = &mut resident.block;
        block.index = index;
        block.barriers = Barriers::new(threads);
        block.mbarriers.clear();
        block.order = self.observers.start_block(index * span, &mut block.shared);
        for (warp, first) in resident.warps.iter_mut().zip((0..).step_by(WARP)) {
            warp.start(index * span + first, threads - first);
            self.observers
                .start_warp(warp.first_thread, warp.live, &mut warp.watch);
        }
        let track = self.config.checks.contains(Checks::UNINITIALIZED);
        for region in block
            .shared
            .iter_mut()
            .chain(resident.warps.iter_mut().map(|warp| &mut warp.local))
        {
            if !region.bytes.is_empty() {
                region.poison(0..region.bytes.len(), &mut self.random, track);
            }
        }
        for (array, region) in self.kernel.shared.iter().zip(&mut block.shared) {
            if array.is_reserved {
                region.bytes.fill(0);
                region.undefined.define(0..array.bytes);
            }
        }
        resident.ready.extend(0..resident.warps.len());
    }
}
