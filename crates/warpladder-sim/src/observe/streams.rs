//! Races between streams. Work runs to its end when it is enqueued, and leaves its footprints: the
//! bytes that it read and wrote. Vector clocks say which earlier work it might have overlapped.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::history::Record;
use super::{Access, Code, Findings, History};
use crate::ir::{Action, Op, Strength};
use crate::lanes::lanes;
use crate::memory::{Memory, Region};
use crate::{FaultKind, Finding, Launch};

const ADVICE: &str =
    "record an event on the first stream and make the second wait for it, or use one stream";

/// A point in a device's work: all that a stream had been given, and had waited for, when
/// [`Gpu::record`](crate::Gpu::record) was called. The default is before any work.
#[derive(Clone, Debug, Default)]
pub struct Milestone(BTreeMap<u64, u64>);

impl Milestone {
    fn join(&mut self, other: &Milestone) {
        for (&stream, &number) in &other.0 {
            let known = self.0.entry(stream).or_default();
            *known = number.max(*known);
        }
    }

    fn holds(&self, footprint: &Footprint) -> bool {
        self.0.get(&footprint.stream) >= Some(&footprint.number)
    }
}

/// Adjacent bytes that one instruction, or one copy, has touched.
#[derive(PartialEq)]
struct Span {
    bytes: Range<u32>,
    is_atomic: bool,
    pc: u32,
}

#[derive(Clone)]
enum Work {
    Kernel(Code),
    /// Such as `a copy`.
    Other(&'static str),
}

struct Footprint {
    stream: u64,
    /// Rises with each piece of work.
    number: u64,
    work: Work,
    is_write: bool,
    /// In order.
    spans: Vec<Span>,
    /// For each span of a kernel, the thread that touched its first byte.
    threads: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Streams {
    /// Nothing is followed until there is one.
    current: Option<u64>,
    clocks: BTreeMap<u64, Milestone>,
    /// What the host has waited for, and so all later work follows.
    host: Milestone,
    number: u64,
    /// By region, and only those that the host has not waited for.
    footprints: BTreeMap<usize, Vec<Arc<Footprint>>>,
    /// By stream, what its next launch could overlap.
    tails: BTreeMap<u64, Overlap>,
}

/// The work that a programmatic dependent launch does not follow until it waits.
#[derive(Default)]
pub(crate) struct Overlap {
    /// Each with the high half of its region's address.
    footprints: Vec<(u32, Arc<Footprint>)>,
    /// Whether any thread has waited.
    pub(super) is_awaited: bool,
}

impl Overlap {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.footprints.is_empty()
    }

    /// Judges an access by a warp that has not waited.
    #[cold]
    pub(super) fn check(&self, access: &Access<'_>, region: &Region, findings: &mut Findings<'_>) {
        let (transfer, code) = (access.transfer, findings.code);
        let conflicts = |(window, old): &&(u32, Arc<Footprint>)| {
            u64::from(*window) == access.start >> 32
                && (old.is_write || transfer.action != Action::Load)
        };
        for (_, old) in self.footprints.iter().filter(conflicts) {
            let Work::Kernel(earlier) = &old.work else {
                continue;
            };
            for lane in lanes(access.lanes) {
                let start = access.offsets[lane];
                let span = Span {
                    bytes: access.range(lane),
                    is_atomic: transfer.strength != Strength::Weak,
                    pc: access.pc,
                };
                let skipped = old.spans.partition_point(|it| it.bytes.end <= start);
                let Some((index, _)) = overlap(&old.spans[skipped..], &[span]) else {
                    continue;
                };
                findings.fold(FaultKind::Race, [access.pc; 2], || {
                    let message = format!("{}, and this launch overlaps it without having waited", old.describe());
                    let advice = "run `griddepcontrol.wait`, which is `cudaGridDependencySynchronize()`, before this access";
                    Finding::new(FaultKind::Race, message, advice)
                        .at(Some(region.place(start.into())))
                        .with(earlier.access_event(old.spans[skipped + index].pc, old.threads[skipped + index]))
                        .with(code.access_event(access.pc, access.first_thread + lane as u32))
                });
            }
        }
    }
}

impl Streams {
    pub fn enter(&mut self, stream: u64) {
        self.current = Some(stream);
    }

    pub fn record(&self, stream: u64) -> Milestone {
        self.clocks.get(&stream).cloned().unwrap_or_default()
    }

    pub fn wait(&mut self, stream: u64, milestone: &Milestone) {
        self.clocks.entry(stream).or_default().join(milestone);
    }

    pub fn wait_on_host(&mut self, milestone: &Milestone) {
        self.host.join(milestone);
        self.footprints.retain(|_, list| {
            list.retain(|footprint| !self.host.holds(footprint));
            !list.is_empty()
        });
        self.tails.retain(|_, tail| {
            tail.footprints
                .retain(|(_, footprint)| !self.host.holds(footprint));
            !tail.is_empty()
        });
    }

    pub fn start_kernel(&mut self, launch: Launch) -> Overlap {
        let tail = self.current.and_then(|stream| self.tails.remove(&stream));
        tail.filter(|_| launch.is_overlapping).unwrap_or_default()
    }

    /// A kernel that never waits may end before the one that it overlaps.
    pub(super) fn end_overlap(&mut self, overlap: Overlap) {
        if let Some(stream) = self.current.filter(|_| !overlap.is_awaited) {
            self.tails.insert(stream, overlap);
        }
    }

    pub fn forget(&mut self, region: usize) {
        self.footprints.remove(&region);
    }

    /// The races of a kernel that has touched `region`.
    pub fn kernel(
        &mut self,
        code: &Code,
        (window, region): (u32, usize),
        history: &History,
        memory: &Memory,
    ) -> Vec<Finding> {
        let Some(stream) = self.current else {
            return Vec::new();
        };
        // Otherwise all its blocks have exited before the next kernel starts, and their reads are over.
        let admits_next = code.kernel.code.iter().any(|inst| inst.op == Op::AdmitNext);
        let side = |is_write| {
            let (mut spans, mut threads) = (Vec::<Span>::new(), Vec::new());
            history.touched(is_write, |start, end, record| match spans.last_mut() {
                Some(last) if last.bytes.end == start && last.pc == record.pc() => {
                    last.bytes.end = end
                }
                _ => {
                    spans.push(Span {
                        bytes: start..end,
                        is_atomic: record.class() == Record::ATOMIC,
                        pc: record.pc(),
                    });
                    threads.push(record.thread);
                }
            });
            let is_in_tail = !spans.is_empty() && (is_write || admits_next);
            let race = self.add(
                Work::Kernel(code.clone()),
                region,
                is_write,
                (spans, threads),
                memory,
            );
            if is_in_tail && let Some(new) = self.footprints[&region].last() {
                let tail = &mut self.tails.entry(stream).or_default().footprints;
                tail.retain(|(at, old)| {
                    (*at, old.is_write, &old.spans) != (window, is_write, &new.spans)
                });
                tail.push((window, new.clone()));
            }
            race
        };
        [true, false].into_iter().filter_map(side).collect()
    }

    /// The race, if any, of a copy or the like.
    pub fn other(
        &mut self,
        what: &'static str,
        (region, bytes): (usize, Range<usize>),
        is_write: bool,
        memory: &Memory,
    ) -> Option<Finding> {
        if let Some(stream) = self.current {
            self.tails.remove(&stream);
        }
        let span = Span {
            bytes: bytes.start as u32..bytes.end as u32,
            is_atomic: false,
            pc: 0,
        };
        let spans = Vec::from_iter((!bytes.is_empty()).then_some(span));
        self.add(
            Work::Other(what),
            region,
            is_write,
            (spans, Vec::new()),
            memory,
        )
    }

    fn add(
        &mut self,
        work: Work,
        region: usize,
        is_write: bool,
        (spans, threads): (Vec<Span>, Vec<u32>),
        memory: &Memory,
    ) -> Option<Finding> {
        let stream = self.current.filter(|_| !spans.is_empty())?;
        self.number += 1;
        let clock = self.clocks.entry(stream).or_default();
        clock.0.insert(stream, self.number);
        let new = Footprint {
            stream,
            number: self.number,
            work,
            is_write,
            spans,
            threads,
        };
        let list = self.footprints.entry(region).or_default();
        let mut unordered =
            (list.iter()).filter(|old| (old.is_write || is_write) && !clock.holds(old));
        let finding = unordered.find_map(|old| {
            let (a, b) = overlap(&old.spans, &new.spans)?;
            let offset = old.spans[a].bytes.start.max(new.spans[b].bytes.start);
            let message = format!(
                "{}, {}, and nothing orders the two streams",
                old.describe(),
                new.describe()
            );
            let mut finding = Finding::new(FaultKind::Race, message, ADVICE)
                .at(Some(memory.regions[region].place(offset.into())));
            for (footprint, index) in [(&**old, a), (&new, b)] {
                if let Work::Kernel(code) = &footprint.work {
                    let event =
                        code.access_event(footprint.spans[index].pc, footprint.threads[index]);
                    finding.events.push(event);
                }
            }
            Some(finding)
        });
        // A loop of launches leaves one lap's footprints.
        list.retain(|old| {
            !(old.is_write == is_write && clock.holds(old) && old.spans == new.spans)
        });
        list.push(Arc::new(new));
        finding
    }
}

impl Footprint {
    fn describe(&self) -> String {
        let who = match &self.work {
            Work::Kernel(code) => format!("kernel `{}`", crate::demangle(&code.kernel.name)),
            Work::Other(what) => (*what).to_owned(),
        };
        let verb = if self.is_write { "writes" } else { "reads" };
        format!("{who} {verb} on stream {}", self.stream)
    }
}

/// The positions of two spans that share a byte, and are not both atomic.
fn overlap(a: &[Span], b: &[Span]) -> Option<(usize, usize)> {
    let (mut i, mut j) = (0, 0);
    loop {
        let (x, y) = (a.get(i)?, b.get(j)?);
        if x.bytes.start < y.bytes.end
            && y.bytes.start < x.bytes.end
            && !(x.is_atomic && y.is_atomic)
        {
            return Some((i, j));
        }
        if x.bytes.end <= y.bytes.end {
            i += 1;
        } else {
            j += 1;
        }
    }
}
