//! The launches of scan's three variants.

use warpladder_device::{Global, GlobalMut, Kernel, Source};
use warpladder_kernels::reduce::shared::FoldTiles;
use warpladder_kernels::scan::blelloch::Blelloch;
use warpladder_kernels::scan::shared::{AddOffsets, ScanTiles, Tiles};
use warpladder_kernels::scan::{naive, tuned};

use crate::op::Kernels;
use crate::stream::Work;
use crate::{Operator, Result, ScanForm, Variant};

/// One scan, ready to launch on an input as long as `output`, which may be `output` itself.
#[derive(Clone, Copy)]
pub(crate) struct Scanning<Op: Operator> {
    pub(crate) kernels: Kernels<Op>,
    pub(crate) output: GlobalMut<Op::Value>,
    pub(crate) total: GlobalMut<Op::Value>,
    pub(crate) init: Op::Value,
    pub(crate) exclusive: bool,
}

impl<Op: Operator> Scanning<Op> {
    pub(crate) fn launch(
        self,
        work: &mut Work<'_>,
        variant: Variant,
        form: ScanForm,
        input: Global<Op::Input>,
    ) -> Result<()> {
        if self.output.is_empty() && self.total.is_empty() {
            return Ok(());
        }
        work.nested(|work| match variant {
            Variant::Naive => self.naive(work, input),
            Variant::Shared => self.shared(work, form, Source::items(input)),
            Variant::Tuned => self.tuned(work, input),
        })
    }

    fn naive(self, work: &mut Work<'_>, input: Global<Op::Input>) -> Result<()> {
        let Self {
            kernels,
            output,
            total,
            init,
            exclusive,
        } = self;
        let len = input.len();
        let scanned = work.scratch(len);

        // The steps take turns to write scratch and the output. An odd number of them starts in
        // scratch, which spares an input that is the output, and ends there too.
        let mut input = Source::<Op>::items(input);
        for step in 0..len.next_power_of_two().ilog2() | 1 {
            let output = if step % 2 == 0 { scanned } else { output };
            let kernel = naive::Step {
                input,
                output,
                distance: 1 << step,
            };
            work.launch_threads(kernels.scan("scan_naive_step"), len, kernel)?;
            input = Source::partials(output);
        }

        let kernel = naive::Finish::<Op> {
            scanned: scanned.read_only(),
            output,
            total,
            init,
            exclusive,
        };
        work.launch_threads(kernels.scan("scan_naive_finish"), len.max(1), kernel)
    }

    fn shared(self, work: &mut Work<'_>, form: ScanForm, input: Source<Op>) -> Result<()> {
        let Self {
            kernels,
            output,
            total,
            init,
            exclusive,
        } = self;
        let shape = work.tuning.shared_shape;
        let count = input.len().div_ceil(shape.items().into());
        let (offsets, totals) = (Global::EMPTY, GlobalMut::EMPTY);
        let tiles = Tiles {
            input,
            output,
            offsets,
            totals,
            shape,
            init: Op::IDENTITY,
            exclusive,
        };

        let scan_tiles = |work: &mut Work<'_>, blocks, tiles| match form {
            ScanForm::Blelloch => work.launch(
                kernels.scan("scan_shared_blelloch"),
                blocks,
                Blelloch(tiles),
            ),
            _ => work.launch(kernels.scan("scan_shared_tiles"), blocks, ScanTiles(tiles)),
        };
        if count <= 1 {
            return scan_tiles(
                work,
                1,
                Tiles {
                    totals: total,
                    init,
                    ..tiles
                },
            );
        }

        // The spine holds each tile's total, and after its own scan each tile's offset.
        let spine = work.scratch(count);
        let scan_spine = |work: &mut Work<'_>| {
            Self {
                output: spine,
                exclusive: true,
                ..self
            }
            .shared(work, form, Source::partials(spine))
        };
        if form == ScanForm::ReduceThenScan {
            let fold = FoldTiles {
                input,
                output: spine,
                shape,
                init: Op::IDENTITY,
            };
            work.launch(kernels.reduce("reduce_shared_tiles"), count, fold)?;
            scan_spine(work)?;
            scan_tiles(
                work,
                count,
                Tiles {
                    offsets: spine.read_only(),
                    ..tiles
                },
            )
        } else {
            scan_tiles(
                work,
                count,
                Tiles {
                    totals: spine,
                    ..tiles
                },
            )?;
            scan_spine(work)?;
            let add = AddOffsets::<Op> {
                values: output,
                offsets: spine.read_only(),
                shape,
            };
            work.launch(kernels.scan("scan_shared_add"), count, add)
        }
    }

    fn tuned(self, work: &mut Work<'_>, input: Global<Op::Input>) -> Result<()> {
        let Self {
            kernels,
            output,
            total,
            init,
            exclusive,
        } = self;
        let tiles = input.len().div_ceil(tuned::Scan::<Op>::TILE).max(1);
        let kernel = tuned::Scan::<Op> {
            input,
            output,
            total,
            control: work.control(tiles * tuned::Scan::<Op>::CONTROL_WORDS_PER_TILE),
            window: work.tuning.scan_window.min(tuned::Scan::<Op>::THREADS),
            prefetch_distance: work
                .prefetch_distance::<Op::Input>(work.tuning.scan_prefetch_permille),
            init,
            exclusive,
        };
        work.launch(kernels.scan("scan_tuned"), tiles, kernel)
    }
}
