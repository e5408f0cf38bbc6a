//! Reduce, scan, both sorts, a select and a segmented reduce on one input, as a fixed sequence of calls that only enqueue.

use anyhow::Context;
use warpladder::{
    Buffer, Keep, ReduceOptions, ScanOptions, SegmentSortOptions, Segments, SortOptions, Stream,
    Tuning, Variant, op,
};
use warpladder_oracle::strategy::{Layout, Pattern, Recipe, Spacing};
use warpladder_oracle::{self as oracle, Order, Prefix, gather, verify_bits};

use crate::harness::{Outcome, Sizes, settings};

const SEGMENTS: usize = 200;
const PIVOT: u32 = 1 << 31;

pub struct Pipeline {
    stream: Stream,
    pub offsets: Buffer<u32>,
    variant: Variant,
    pub input: Buffer<u32>,
    sum: Buffer<u32>,
    sums: Buffer<u32>,
    sorted: Buffer<u32>,
    positions: Buffer<u32>,
    in_segments: Buffer<u32>,
    kept: Buffer<u32>,
    count: Buffer<u32>,
    totals: Buffer<u32>,
}

impl Pipeline {
    pub fn new(stream: Stream, variant: Variant) -> Outcome<Self> {
        let len = match (variant, settings().sizes) {
            (Variant::Tuned, Sizes::Large) => 300_001,
            (Variant::Tuned, Sizes::Small) => 20_001,
            (_, Sizes::Large) => 20_001,
            (_, Sizes::Small) => 1500,
        };
        // The tuned sorts then choose on the device among all their paths.
        stream.set_tuning(Tuning {
            by_ranks_up_to_len: [0; 2],
            narrow_by_onesweep_up_to_len: [0; 2],
            block_sort_up_to_len: 2048,
            one_level_up_to_len: 8192,
            counting_from_len: 1,
            ..Tuning::default()
        })?;
        Ok(Self {
            offsets: stream.zeros(SEGMENTS + 1)?,
            variant,
            input: stream.zeros(len)?,
            sum: stream.zeros(1)?,
            sums: stream.zeros(len)?,
            sorted: stream.zeros(len)?,
            positions: stream.zeros(len)?,
            in_segments: stream.zeros(len)?,
            kept: stream.zeros(len)?,
            count: stream.zeros(1)?,
            totals: stream.zeros(SEGMENTS)?,
            stream,
        })
    }

    pub fn enqueue(&mut self) -> warpladder::Result<()> {
        let Self {
            stream,
            variant,
            input,
            ..
        } = self;
        stream.reduce_into(
            op::Sum,
            &*input,
            &mut self.sum,
            ReduceOptions::new().variant(*variant),
        )?;
        stream.scan(
            op::Sum,
            &*input,
            &mut self.sums,
            ScanOptions::new().variant(*variant),
        )?;
        stream.sort_into(
            &*input,
            &mut self.sorted,
            SortOptions::new().variant(*variant),
        )?;
        stream.argsort(
            &*input,
            &mut self.positions,
            SortOptions::new().variant(*variant),
        )?;
        stream.fill_bytes(&mut self.kept, 0)?;
        stream.select(
            Keep::below(&*input, PIVOT),
            &*input,
            &mut self.kept,
            &mut self.count,
        )?;
        let segments = Segments::csr(&self.offsets);
        stream.reduce_segments(
            op::Sum,
            &*input,
            segments,
            &mut self.totals,
            ReduceOptions::new(),
        )?;
        stream.copy(&*input, &mut self.in_segments)?;
        let options = SegmentSortOptions::new().variant(*variant);
        stream.sort_segments(&mut self.in_segments, segments, options)
    }

    /// Uploads new keys and offsets, has `run` enqueue the work in any way, and checks every result.
    pub fn check(
        &mut self,
        pattern: Pattern,
        seed: u64,
        run: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let (len, variant) = (self.input.len(), self.variant);
        let keys = Recipe::new(len, pattern, seed).items::<u32>();
        let longest = if variant == Variant::Naive {
            100
        } else {
            len / 4
        };
        let ends = Layout::new(Spacing::PowersOfTwo, longest, seed)
            .ranges(len)
            .into_iter()
            .map(|it| it.end as u32);
        let mut offsets = Vec::from_iter([0].into_iter().chain(ends));
        offsets.resize(SEGMENTS + 1, len as u32);
        self.input.copy_from(&keys)?;
        self.offsets.copy_from(&offsets)?;

        run(self)?;

        let scanned = oracle::scan(oracle::op::Sum, &keys, None, Prefix::Inclusive);
        let order = oracle::argsort(&keys, Order::new());
        let order_in_segments =
            oracle::argsort_segments(&keys, &oracle::Segments::csr(&offsets, len)?, Order::new());
        let mut kept = Vec::from_iter(keys.iter().copied().filter(|&key| key < PIVOT));
        let count = kept.len() as u32;
        kept.resize(len, 0);
        let totals = offsets.windows(2).map(|ends| {
            let segment = &keys[ends[0] as usize..ends[1] as usize];
            segment.iter().copied().fold(0, u32::wrapping_add)
        });
        let results = [
            ("select", &self.kept, kept),
            ("select's count", &self.count, vec![count]),
            ("segmented reduce", &self.totals, totals.collect()),
            ("reduce", &self.sum, vec![scanned.total]),
            ("scan", &self.sums, scanned.values),
            ("sort", &self.sorted, gather(&keys, &order)),
            (
                "argsort",
                &self.positions,
                order.iter().map(|&position| position as u32).collect(),
            ),
            (
                "segmented sort",
                &self.in_segments,
                gather(&keys, &order_in_segments),
            ),
        ];
        results.into_iter().try_for_each(|(name, found, expected)| {
            verify_bits(&expected, &found.to_vec()?)
                .with_context(|| format!("{variant} {name} of {pattern:?} keys"))
        })
    }

    pub fn check_directly(&mut self, seed: u64) -> Outcome {
        self.check(Pattern::Bits, seed, |pipeline| Ok(pipeline.enqueue()?))
    }
}
