//! Records a launch's first accesses and barriers.

use super::findings::source_chain;
use super::{Access, Code};
use crate::ir::Action;
use crate::lanes::lanes;
use crate::memory::Region;
use crate::ptx::Space;
use crate::{StepKind, TraceLane, TraceStep};

pub(super) struct Tracer {
    pub steps: Vec<TraceStep>,
    pub limit: usize,
}

impl Tracer {
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.steps.len() < self.limit
    }

    pub fn barrier(&mut self, code: &Code, pc: u32, thread: u32) {
        self.steps.push(step(StepKind::Barrier, code, pc, thread));
    }

    /// Called once the access has been made.
    #[cold]
    pub fn access(&mut self, code: &Code, access: &Access<'_>, region: &Region) {
        if !matches!(access.space, Space::Global | Space::Shared) {
            return;
        }
        let kind = match access.transfer.action {
            Action::Load => StepKind::Load,
            Action::Store => StepKind::Store,
            Action::Atomic(..) => StepKind::Atomic,
        };
        let bytes = access.range(0).len();
        let part = |lane: usize| TraceLane {
            thread: access.first_thread % code.launch.block_span() + lane as u32,
            offset: access.offsets[lane],
            value: region.bytes[access.offsets[lane] as usize..][..bytes].to_vec(),
        };
        self.steps.push(TraceStep {
            buffer: region.name.to_string(),
            is_shared: access.space == Space::Shared,
            bytes: bytes as u32,
            lanes: lanes(access.lanes).map(part).collect(),
            ..step(kind, code, access.pc, access.first_thread)
        });
    }
}

fn step(kind: StepKind, code: &Code, pc: u32, thread: u32) -> TraceStep {
    let inst = &code.kernel.code[pc as usize];
    TraceStep {
        kind,
        block: thread / code.launch.block_span(),
        source: code.kernel.lines[inst.line as usize].clone(),
        callers: source_chain(&code.module, &code.kernel, inst)
            .skip(1)
            .collect(),
        ptx_line: inst.ptx_line,
        buffer: String::new(),
        is_shared: false,
        bytes: 0,
        lanes: Vec::new(),
    }
}
