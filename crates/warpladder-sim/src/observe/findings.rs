//! Collects a launch's findings, and turns instruction numbers into source lines.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ir::{Action, Inst, Kernel, Op};
use crate::{Config, Event, FaultKind, Finding, Launch, Location, Module, SourceLine};

/// Later findings are dropped: they are most often consequences of the first.
const MAX_FINDINGS: usize = 20;

/// A kernel as it was launched.
#[derive(Clone)]
pub(crate) struct Code {
    pub module: Module,
    pub kernel: Arc<Kernel>,
    pub launch: Launch,
    /// The address of the words that a cooperative grid syncs on.
    pub workspace: u64,
}

/// The author's own line for `inst`, then the lines that it is inlined into.
pub(crate) fn source_chain<'a>(
    module: &'a Module,
    kernel: &'a Kernel,
    inst: &Inst,
) -> impl Iterator<Item = SourceLine> + use<'a> {
    let line = |&(file, line): &(u32, u32)| SourceLine {
        file: module.sources().path(file).to_owned(),
        line,
    };
    kernel.chains[inst.chain as usize].iter().map(line)
}

impl Code {
    pub fn location(&self, pc: u32) -> Location {
        let inst = &self.kernel.code[pc as usize];
        let mut chain = source_chain(&self.module, &self.kernel, inst);
        Location {
            source: chain.next(),
            callers: chain.collect(),
            ptx_line: inst.ptx_line,
            instruction: self.module.line(inst.ptx_line),
        }
    }

    pub fn event(&self, pc: u32, thread: u32, action: impl Into<String>) -> Event {
        Event {
            thread: self.launch.thread(thread),
            action: action.into(),
            location: self.location(pc),
        }
    }

    pub fn access_event(&self, pc: u32, thread: u32) -> Event {
        let Op::Memory(transfer) = self.kernel.code[pc as usize].op else {
            return self.event(pc, thread, "reads an operand");
        };
        let verb = match transfer.action {
            Action::Load if transfer.is_async => "starts to copy",
            Action::Load => "reads",
            Action::Store if transfer.is_async => "asynchronously copies",
            Action::Store => "writes",
            Action::Atomic(..) => "atomically updates",
        };
        let unit = if transfer.bytes == 1 { "byte" } else { "bytes" };
        self.event(pc, thread, format!("{verb} {} {unit}", transfer.bytes))
    }
}

pub(crate) struct Findings<'a> {
    pub code: &'a Code,
    config: &'a Config,
    list: Vec<Finding>,
    /// The position in `list` for a kind of fault between two lines; none if it is left out.
    folded: FxHashMap<(FaultKind, [u32; 2]), Option<usize>>,
}

impl<'a> Findings<'a> {
    pub fn new(code: &'a Code, config: &'a Config) -> Findings<'a> {
        Findings {
            code,
            config,
            list: Vec::new(),
            folded: FxHashMap::default(),
        }
    }

    /// Whether nothing was found, not even what is suppressed.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.folded.is_empty()
    }

    /// Records the fault that stops the launch.
    pub fn push(&mut self, finding: Finding) {
        self.list.push(finding);
    }

    /// Returns its position, unless it is suppressed or there are too many of its severity.
    pub fn add(&mut self, finding: Finding) -> Option<usize> {
        let alike =
            (self.list.iter()).filter(|other| other.kind.is_warning() == finding.kind.is_warning());
        if alike.count() >= MAX_FINDINGS || self.config.suppresses(&finding) {
            return None;
        }
        self.list.push(finding);
        Some(self.list.len() - 1)
    }

    /// Records a fault between two instructions, or counts it if their lines have made it before.
    #[inline]
    pub fn fold(&mut self, kind: FaultKind, pcs: [u32; 2], describe: impl FnOnce() -> Finding) {
        // A suppression may name a caller, so then each chain of calls is judged alone.
        let by_chain = !self.config.suppressions.is_empty();
        let [a, b] = pcs.map(|pc| match &self.code.kernel.code[pc as usize] {
            inst if by_chain && inst.chain != 0 => !inst.chain,
            inst => inst.line,
        });
        let key = (kind, [a.min(b), a.max(b)]);
        match self.folded.get(&key) {
            Some(&Some(index)) => self.list[index].count += 1,
            Some(None) => {}
            None => {
                let position = self.add(describe());
                self.folded.insert(key, position);
            }
        }
    }

    /// The faults, and the warnings.
    pub fn into_lists(self) -> (Vec<Finding>, Vec<Finding>) {
        self.list
            .into_iter()
            .partition(|finding| self.config.is_fault(finding))
    }
}
