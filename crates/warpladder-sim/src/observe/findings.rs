//! Collects a launch's findings, and turns instruction numbers into source lines.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ir::{Action, Inst, Kernel, Op};
use crate::{Event, FaultKind, Finding, Launch, Location, Module, SourceLine};

/// Later findings are dropped: they are most often consequences of the first.
const MAX_FINDINGS: usize = 20;

/// A kernel as it was launched.
#[derive(Clone)]
pub(crate) struct Code {
    pub module: Module,
    pub kernel: Arc<Kernel>,
    pub launch: Launch,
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
            return self.event(pc, thread, "accesses memory");
        };
        let verb = match transfer.action {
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
    list: Vec<Finding>,
    /// The position in `list` for a kind of fault between two lines.
    folded: FxHashMap<(FaultKind, [u32; 2]), usize>,
}

impl<'a> Findings<'a> {
    pub fn new(code: &'a Code) -> Findings<'a> {
        Findings {
            code,
            list: Vec::new(),
            folded: FxHashMap::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn push(&mut self, finding: Finding) {
        self.list.push(finding);
    }

    /// Records a fault between two instructions, or counts it if their lines have made it before.
    #[inline]
    pub fn fold(&mut self, kind: FaultKind, pcs: [u32; 2], describe: impl FnOnce() -> Finding) {
        let [a, b] = pcs.map(|pc| self.code.kernel.code[pc as usize].line);
        let key = (kind, [a.min(b), a.max(b)]);
        if let Some(&index) = self.folded.get(&key) {
            self.list[index].count += 1;
        } else if self.list.len() < MAX_FINDINGS {
            self.folded.insert(key, self.list.len());
            self.list.push(describe());
        }
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }
}
