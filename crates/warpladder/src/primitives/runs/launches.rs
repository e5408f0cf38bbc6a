//! The launches that fold runs, and that turn segments into runs.

use warpladder_device::{Global, GlobalMut, Kernel};
use warpladder_kernels::catalogue::Counter;
use warpladder_kernels::grid::{FirstBad, Length, Picks, Segments};
use warpladder_kernels::number::Column;
use warpladder_kernels::runs::{AsIs, Carry, Fold, Lift, MarkSegments, Ones, Spread, Verdict};
use warpladder_kernels::select::Marks;

use super::refuse_other_variants;
use crate::op::ReduceOp;
use crate::program::Entry;
use crate::stream::Work;
use crate::{Item, Operator, Result, Variant};

/// Segments whose check has been enqueued.
#[derive(Clone, Copy)]
pub(crate) struct Checked {
    segments: Segments,
    verdict: Verdict,
}

impl Checked {
    /// Only checks them.
    pub(crate) fn new(work: &mut Work<'_>, segments: Segments) -> Result<Self> {
        let kernel = Self::kernel(work, segments, [0; 2]);
        Self::launch(work, kernel)
    }

    /// A check with so many words for heads and for gaps.
    fn kernel(work: &mut Work<'_>, segments: Segments, words: [u64; 2]) -> MarkSegments {
        // Few segments are not worth a memset. For many, these come first so that one clears them all.
        let are_few = MarkSegments::turns(segments) <= work.tuning.few_segments_turns.into();
        let mut take = |len| {
            if are_few {
                work.scratch::<u64>(len)
            } else {
                work.zeros(len)
            }
        };
        let [count, items, takes_detour, complement] = [1; 4].map(&mut take);
        let [heads, gaps] = words.map(|len| take(len / 2).cast());
        let mut kernel = MarkSegments {
            segments,
            heads: Marks {
                words: heads,
                count,
                ..Marks::NONE
            },
            stretch: Marks::GROUP as u32,
            gaps,
            share: 0,
            verdict: Verdict {
                segments: count,
                items,
                takes_detour,
            },
            first_bad: FirstBad {
                complement,
                control: work.control(0),
                report: work.deferred_error(),
            },
            head_start: Global::EMPTY,
        };
        if are_few {
            kernel.share = Marks::padded((32 * words[0]).div_ceil(work.resident_blocks(&kernel)));
        }
        kernel
    }

    fn launch(work: &mut Work<'_>, kernel: MarkSegments) -> Result<Self> {
        let (segments, verdict) = (kernel.segments, kernel.verdict);
        let to_check = match kernel.share {
            0 => MarkSegments::turns(segments),
            share => (32 * kernel.heads.words.len()).div_ceil(share).max(1),
        };
        let lines = kernel.head_start.len() / MarkSegments::LINE_BYTES;
        let to_prefetch = lines.div_ceil(MarkSegments::THREADS.into());
        work.launch_resident(to_check.max(to_prefetch), kernel)?;
        Ok(Self { segments, verdict })
    }

    /// The number of segments, or zero if any is bad.
    pub(crate) fn count(self) -> Length {
        Length::on_device(
            self.verdict.segments.read_only(),
            self.segments.count.capacity(),
        )
    }

    /// That many of them.
    pub(crate) fn picks(self) -> Picks {
        Picks::leading(self.segments, self.verdict.segments.read_only())
    }
}

/// One reduce or scan of runs, ready to launch.
#[derive(Clone, Copy)]
pub(crate) struct Folding<Op: Operator, L = AsIs> {
    /// That of a `Fold<Op, L>`.
    pub(crate) entry: Entry,
    pub(crate) input: Global<Op::Input>,
    /// Stands for the input, if it has any numbers.
    pub(crate) narrow: Column,
    pub(crate) output: GlobalMut<Op::Value>,
    pub(crate) init: Op::Value,
    pub(crate) lift: L,
    /// For a scan, whether it is exclusive.
    pub(crate) scan: Option<bool>,
}

impl<Op: Operator> Folding<Op> {
    /// A reduce.
    pub(crate) fn new<T: Item, R>(
        op: R,
        input: Global<T>,
        output: GlobalMut<Op::Value>,
        init: Option<Op::Value>,
    ) -> Self
    where
        R: ReduceOp<T, Operator = Op>,
    {
        let (address, len) = (input.address_of(0), input.len());
        let (input, narrow) = match R::NARROW {
            Some(format) => (
                Global::EMPTY,
                Column {
                    address,
                    len,
                    format,
                },
            ),
            None => (Global::new(address, len), Column::EMPTY),
        };
        Self {
            entry: op.entry_of::<Fold<Op>>().chained(),
            input,
            narrow,
            output,
            init: init.unwrap_or(Op::IDENTITY),
            lift: AsIs,
            scan: None,
        }
    }

    /// Narrow items as one run, whose fold also goes to `total`. That spares the reduce and the scan
    /// kernels of their own for them.
    pub(crate) fn whole(
        self,
        work: &mut Work<'_>,
        variant: Variant,
        len: Length,
        total: GlobalMut<Op::Value>,
    ) -> Result<()> {
        refuse_other_variants("of 8 or 16 bits", variant)?;
        let kernel = Fold {
            total,
            is_one_run: true,
            ..self.kernel(work, len, Marks::NONE)
        };
        work.launch_sweep(self.entry, len, Fold::<Op>::TILE, kernel)
    }
}

/// Gives each item of a segment its position in it.
pub(crate) fn number_segments<C: Counter>(
    work: &mut Work<'_>,
    segments: Segments,
    positions: GlobalMut<C>,
) -> Result<()> {
    let folding = Folding::<Ones<C>> {
        entry: Entry::of::<Fold<Ones<C>>>(),
        input: Global::new(0, positions.len()),
        narrow: Column::EMPTY,
        output: positions,
        init: C::ZERO,
        lift: AsIs,
        scan: Some(true),
    };
    folding.by_segments(work, segments).map(drop)
}

impl<Op: Operator, L: Lift<Op>> Folding<Op, L> {
    /// Where every run is wanted.
    pub(super) fn by_marks(self, work: &mut Work<'_>, len: Length, heads: Marks) -> Result<()> {
        let kernel = self.kernel(work, len, heads);
        work.launch_sweep(self.entry, len, Fold::<Op, L>::TILE, kernel)
    }

    pub(crate) fn by_segments(self, work: &mut Work<'_>, segments: Segments) -> Result<Checked> {
        let (items, count) = (segments.items, segments.count.capacity());
        let (padded, is_scan) = (Marks::padded(items.capacity()), self.scan.is_some());
        let only_if = |holds: bool, len: u64| if holds { len } else { 0 };
        let words = [padded / 32, only_if(is_scan, padded / 32)];
        let check = Checked::kernel(work, segments, words);
        let heads = Marks {
            ranks: work.scratch(only_if(!is_scan, padded / Marks::GROUP)),
            ..check.heads
        };
        // The fold's own prefetches start where this one ends.
        let head_start = work.prefetch_distance::<u8>(work.tuning.sweep_prefetch_permille);
        let marking = MarkSegments {
            heads,
            stretch: Fold::<Op, L>::GROUP as u32,
            head_start: self.input.cast().take(head_start.into()),
            ..check
        };
        let checked = Checked::launch(work, marking)?;

        let detour = work.scratch(only_if(!is_scan, 2 * count));
        let takes_detour = checked.verdict.takes_detour.read_only();
        let mut kernel = Fold {
            gaps: check.gaps.read_only(),
            takes_detour,
            detour,
            ..self.kernel(work, items, heads)
        };
        kernel.sweep.len = Length::on_device(checked.verdict.items.read_only(), items.capacity());
        work.launch_sweep(self.entry, items, Fold::<Op, L>::TILE, kernel)?;
        if is_scan {
            return Ok(checked);
        }

        let (mut empty, pieces) = ([0; 8], size_of::<Op::Value>() / 4);
        empty[..pieces].copy_from_slice(bytemuck::cast_slice(&[self.init]));
        let spread = Spread {
            segments,
            verdict: checked.verdict,
            heads,
            totals: detour.read_only().cast(),
            output: self.output.cast(),
            empty,
            pieces: pieces as u32,
        };
        work.launch_resident(count.div_ceil(Spread::THREADS.into()), spread)?;
        Ok(checked)
    }

    fn kernel(self, work: &mut Work<'_>, len: Length, heads: Marks) -> Fold<Op, L> {
        const {
            assert!(
                size_of::<Op::Value>() <= 32,
                "an operator's value can have at most 32 bytes"
            )
        };
        Fold {
            input: self.input,
            narrow: self.narrow,
            sweep: work.sweep::<Op::Input, Carry<Op>>(len, Fold::<Op, L>::TILE),
            heads,
            gaps: Global::EMPTY,
            output: self.output,
            takes_detour: Global::EMPTY,
            detour: GlobalMut::EMPTY,
            total: GlobalMut::EMPTY,
            init: self.init,
            lift: self.lift,
            scans: self.scan.is_some(),
            exclusive: self.scan == Some(true),
            is_one_run: false,
        }
    }
}
