//! Carries undefined values between memory and registers, and reports the load that each began at.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::taint::{Misuse, Stain, Taint};
use super::undefined::{Origin, first_bits};
use super::{Access, Code, Findings};
use crate::ir::{Action, Atomic, Slot};
use crate::lanes::{Mask, first, lanes};
use crate::memory::{Memory, Region};
use crate::{Event, FaultKind, Finding, Place, Report};

const ADVICE: &str = "write the memory before reading it: shared memory starts as rubbish in every block, and so does a new buffer";

/// With fewer sites than this, none is forgotten.
const FEW_SITES: usize = 256;

/// Why a value is undefined.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    /// It is from unwritten bytes of the buffer with this name and length.
    Memory(Arc<str>, usize),
    Register,
    AbsentLane,
}

impl Cause {
    /// The kind of fault, where the value is from, and the cure.
    fn explain(&self) -> (FaultKind, &'static str, &'static str) {
        match self {
            Cause::Memory(..) => (FaultKind::Uninitialized, "unwritten memory", ADVICE),
            Cause::Register => (
                FaultKind::Uninitialized,
                "an unwritten register",
                "give the variable a value on every path that leads here",
            ),
            Cause::AbsentLane => (
                FaultKind::Divergent,
                "a lane that took no part in a shuffle",
                "keep every lane in the shuffle, with a neutral value if it has no item, or ignore what comes from absent lanes",
            ),
        }
    }
}

/// An instruction that has read an undefined value.
struct Site {
    code: Code,
    pc: u32,
    cause: Cause,
}

/// The loads of unwritten memory on one device. They outlive a launch, as their values do.
#[derive(Default)]
pub(crate) struct Loads {
    sites: Vec<Site>,
    /// The numbers of the sites that no value leads back to any more.
    vacant: Vec<u32>,
    /// How many sites were not vacant after the last search for such.
    survivors: usize,
    /// The sites of this launch.
    current: FxHashMap<(u32, Cause), u32>,
}

impl Loads {
    pub fn start_launch(&mut self, memory: &Memory) {
        self.current.clear();
        // Waiting for the sites to double spreads the cost of the search over them.
        if self.sites.len() - self.vacant.len() >= FEW_SITES.max(2 * self.survivors) {
            self.find_vacant(memory);
        }
    }

    /// Between launches, only global memory can hold a value from a site.
    fn find_vacant(&mut self, memory: &Memory) {
        let mut is_held = vec![false; self.sites.len() + 1];
        for region in &memory.regions {
            for origin in region.undefined.origins.values() {
                is_held[origin.site as usize] = true;
            }
        }
        let numbers = 1..=self.sites.len() as u32;
        self.vacant = numbers.filter(|&site| !is_held[site as usize]).collect();
        self.survivors = self.sites.len() - self.vacant.len();
    }

    /// The number of the site of this load, counted from 1.
    fn site(&mut self, code: &Code, pc: u32, cause: Cause) -> u32 {
        *self.current.entry((pc, cause.clone())).or_insert_with(|| {
            let site = Site {
                code: code.clone(),
                pc,
                cause,
            };
            match self.vacant.pop() {
                Some(number) => {
                    self.sites[number as usize - 1] = site;
                    number
                }
                None => {
                    self.sites.push(site);
                    self.sites.len() as u32
                }
            }
        })
    }

    /// Makes a register undefined in the lanes `on`.
    #[inline(never)]
    pub(super) fn stain(
        &mut self,
        code: &Code,
        (pc, cause): (u32, Cause),
        slot: Slot,
        (on, first_thread): (Mask, u32),
        taint: &mut Taint,
    ) {
        if on == 0 {
            return;
        }
        let site = self.site(code, pc, cause);
        for lane in lanes(on) {
            let origin = Origin {
                site,
                thread: first_thread + lane as u32,
                offset: 0,
            };
            taint.set(slot, lane, Stain::new(!0, origin));
        }
    }

    pub fn sites_kept(&self) -> usize {
        self.sites.len()
    }

    /// Moves stains between registers and memory.
    #[inline(never)]
    pub(super) fn access(
        &mut self,
        code: &Code,
        access: &Access<'_>,
        region: &mut Region,
        taint: &mut Taint,
    ) {
        let (inst, size) = (access.inst, access.transfer.bytes);
        let offset = |lane: usize| access.offsets[lane] as usize;
        let stained_values = access.lanes
            & inst.srcs()[2..]
                .iter()
                .fold(0, |all, &slot| all | taint.lanes(slot));
        if access.transfer.action == Action::Store {
            if region.undefined.is_tracked() {
                for at in lanes(access.lanes).map(offset) {
                    region.undefined.define_access(at, size);
                }
            }
            return lanes(stained_values).for_each(|lane| store(access, lane, region, taint));
        }

        let reads_undefined = |lane| region.undefined.get(offset(lane), size) != 0;
        let may_read_undefined = region.undefined.is_any(access.offsets, size);
        if stained_values == 0 && !(may_read_undefined && lanes(access.lanes).any(reads_undefined))
        {
            return inst
                .dsts()
                .iter()
                .for_each(|&slot| taint.clear(slot, access.lanes));
        }
        let site = self.site(
            code,
            access.pc,
            Cause::Memory(region.name.clone(), region.bytes.len()),
        );
        for lane in access.order.of(access.lanes) {
            let old = [0, 1, 2, 3].map(|index| load(access, lane, index, region, site));
            if let Action::Atomic(atomic, _) = access.transfer.action {
                let kept = if atomic == Atomic::Exchange {
                    &[][..]
                } else {
                    &old[..]
                };
                let operands = inst.srcs()[2..].iter().map(|&slot| taint.get(slot, lane));
                region
                    .undefined
                    .define(offset(lane)..offset(lane) + usize::from(size));
                if let Some(stain) = kept
                    .iter()
                    .copied()
                    .chain(operands)
                    .find(|stain| stain.bits != 0)
                {
                    for word in (0..usize::from(size)).step_by(4) {
                        region.undefined.mark(
                            offset(lane) + word,
                            first_bits(size.min(4)),
                            stain.origin,
                            region.bytes.len(),
                        );
                    }
                }
            }
            inst.dsts()
                .iter()
                .zip(old)
                .for_each(|(&slot, stain)| taint.set(slot, lane, stain));
        }
    }

    /// Where the undefined byte at `offset` is from. If no kernel put it there, that is this load.
    pub(super) fn origin(
        &mut self,
        code: &Code,
        (pc, thread): (u32, u32),
        region: &Region,
        offset: u32,
    ) -> Origin {
        match region.undefined.origins.get(offset as usize / 4) {
            Origin { site: 0, .. } => Origin {
                site: self.site(
                    code,
                    pc,
                    Cause::Memory(region.name.clone(), region.bytes.len()),
                ),
                thread,
                offset,
            },
            origin => origin,
        }
    }

    pub(super) fn copy_bulk(
        &mut self,
        code: &Code,
        (load, source): (&Access<'_>, &Region),
        (store, target): (&Access<'_>, &mut Region),
    ) {
        let lane = first(load.lanes);
        let [from, to] = [load, store].map(|it| it.range(lane).start as usize);
        let (bytes, who) = (
            load.range(lane).len(),
            (load.pc, load.first_thread + lane as u32),
        );
        target.undefined.define(to..to + bytes);
        for word in (0..bytes)
            .step_by(4)
            .filter(|_| source.undefined.is_tracked())
        {
            let undefined = source.undefined.get(from + word, 4);
            if undefined != 0 {
                let origin = self.origin(code, who, source, (from + word) as u32);
                target
                    .undefined
                    .mark(to + word, undefined, origin, target.bytes.len());
            }
        }
    }

    fn describe(&self, origin: Origin) -> (&Site, Option<Place>, Event) {
        let site = &self.sites[origin.site as usize - 1];
        let event = |action| site.code.event(site.pc, origin.thread, action);
        match &site.cause {
            Cause::Memory(name, bytes) => {
                let mut event = site.code.access_event(site.pc, origin.thread);
                event.action += " that nobody wrote";
                (
                    site,
                    Some(Place::new(name, origin.offset.into(), *bytes)),
                    event,
                )
            }
            Cause::Register => (
                site,
                None,
                event("reads a register that it has not written"),
            ),
            Cause::AbsentLane => (site, None, event("shuffles from a lane that is absent")),
        }
    }

    #[cold]
    pub(super) fn report_use(
        &self,
        findings: &mut Findings<'_>,
        pc: u32,
        first_thread: u32,
        misuse: &Misuse,
    ) {
        let (code, site) = (findings.code, &self.sites[misuse.origin.site as usize - 1]);
        let is_this_kernel = Arc::ptr_eq(&site.code.kernel, &code.kernel);
        let (kind, from, advice) = site.cause.explain();
        findings.fold(kind, [if is_this_kernel { site.pc } else { pc }; 2], || {
            let (_, place, mut load) = self.describe(misuse.origin);
            if !is_this_kernel {
                load.action +=
                    &format!(", in kernel `{}`", crate::demangle(&site.code.kernel.name));
            }
            Finding::new(
                kind,
                format!("a value from {from} decides {}", misuse.what),
                advice,
            )
            .at(place)
            .with(load)
            .with(code.event(
                pc,
                first_thread + misuse.lane as u32,
                format!("uses it for {}", misuse.what),
            ))
        });
    }

    /// The fault, if any, in the host's reading `range`.
    pub fn host_read(
        &self,
        region: &Region,
        range: Range<usize>,
        must_be_written: bool,
        seed: u64,
    ) -> Option<Report> {
        let undefined = &region.undefined;
        if !must_be_written && undefined.origins.is_empty() {
            return None;
        }
        let at = undefined
            .within(range)
            .find(|at| must_be_written || undefined.origins.get(at / 4).site != 0)?;
        let (origin, result) = (undefined.origins.get(at / 4), region.place(at as i64));
        if origin.site == 0 {
            let advice =
                "read only as much as the kernels wrote: compare the host's count with the grid";
            let finding = Finding::new(
                FaultKind::Uninitialized,
                "the host reads memory that nobody wrote",
                advice,
            );
            return Some(Report::new(None, seed, vec![finding.at(Some(result))]));
        }
        let (site, place, load) = self.describe(origin);
        let (kind, from, advice) = site.cause.explain();
        let message = format!("a value from {from} reaches the host, in {result}");
        let finding = Finding::new(kind, message, advice).at(place).with(load);
        Some(Report::new(
            Some(&site.code.kernel.name),
            seed,
            vec![finding],
        ))
    }
}

/// The stain on element `index` of what `lane` reads.
fn load(access: &Access<'_>, lane: usize, index: u8, region: &Region, site: u32) -> Stain {
    let element = access.transfer.element;
    let offset = access.offsets[lane] + u32::from(index * element);
    let bytes = if index * element < access.transfer.bytes {
        region.undefined.get(offset as usize, element)
    } else {
        0
    };
    let bits = lanes(bytes.into()).fold(0, |bits, byte| bits | 0xff << (8 * byte));
    match region.undefined.origins.get(offset as usize / 4) {
        Origin { site: 0, .. } => {
            let thread = access.first_thread + lane as u32;
            Stain::new(
                bits,
                Origin {
                    site,
                    thread,
                    offset,
                },
            )
        }
        origin => Stain::new(bits, origin),
    }
}

fn store(access: &Access<'_>, lane: usize, region: &mut Region, taint: &Taint) {
    let element = usize::from(access.transfer.element);
    for (index, &slot) in access.inst.srcs()[2..].iter().enumerate() {
        let stain = taint.get(slot, lane);
        let bytes = (0..element).fold(0, |bytes, byte| {
            bytes | u16::from(stain.bits >> (8 * byte) & 0xff != 0) << byte
        });
        if bytes != 0 {
            region.undefined.mark(
                access.offsets[lane] as usize + index * element,
                bytes,
                stain.origin,
                region.bytes.len(),
            );
        }
    }
}
