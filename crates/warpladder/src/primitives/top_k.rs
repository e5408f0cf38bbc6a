//! Top-k: its calls and launches.

use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel};
use warpladder_kernels::catalogue::{Ordinal, Word};
use warpladder_kernels::columns::{Columns, NoValue};
use warpladder_kernels::grid::{Length, Offsets, Segments};
use warpladder_kernels::number::Column;
use warpladder_kernels::order::Order;
use warpladder_kernels::top_k::{
    Attempt, Candidates, Close, Collect, DIGIT_BITS, Digit, Finish, MOST_SHORTLISTED, Narrow,
    Parts, Rows, Shortlist, TILE, TakeAll,
};

use super::segsort::sort_segments_to;
use crate::counted::Len;
use crate::number::{column, order};
use crate::stream::Work;
use crate::{Error, FloatOrder, Items, Number, Offset, Result, Slice, SliceMut, Stream, Tuning};

/// The candidates that a row may have beyond twice those that are wanted. A block sorts so few at once.
const SPARE_ROOM: u64 = 1024;

/// A guess looks at one item in 16 to 2^10. A denser sample would touch every line of the cache.
const LEAST_STRIDE: u64 = 16;
const MOST_STRIDE_BITS: u32 = 10;

const NO_ATTEMPT: Attempt = Attempt {
    words: GlobalMut::EMPTY,
    wanted: 0,
    room: 0,
};

/// Which items are the top ones.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct TopKOptions {
    takes_least: bool,
    float_order: FloatOrder,
}

impl TopKOptions {
    /// The greatest items, the greatest first.
    pub fn new() -> Self {
        Self::default()
    }

    /// The least items, the least first.
    pub fn least(self) -> Self {
        Self {
            takes_least: true,
            ..self
        }
    }

    /// Chooses where NaNs go, and whether the two zeros tie. It makes no difference to integers.
    pub fn float_order(self, float_order: FloatOrder) -> Self {
        Self {
            float_order,
            ..self
        }
    }
}

impl Stream {
    /// Enqueues a search for as many of the greatest `items` as `top` has room for. They and their
    /// `positions` are the start of a stable descending sort. A [count](crate::Counted) below that
    /// number leaves the outputs' ends alone.
    ///
    /// ```
    /// # use warpladder::{Device, TopKOptions};
    /// # let device = Device::simulator();
    /// let scores = device.upload(&[0.5f32, 0.9, 0.1, 0.5])?;
    /// let (mut top, mut positions) = (device.zeros(2)?, device.zeros::<u32>(2)?);
    /// device.top_k(&scores, &mut top, &mut positions, TopKOptions::new())?;
    /// assert_eq!((top.to_vec()?, positions.to_vec()?), (vec![0.9, 0.5], vec![1, 0]));
    /// # Ok::<(), warpladder::Error>(())
    /// ```
    pub fn top_k<'a, T: Number, P: Offset>(
        &self,
        items: impl Items<'a, T>,
        top: impl Into<SliceMut<'a, T>>,
        positions: impl Into<SliceMut<'a, P>>,
        options: TopKOptions,
    ) -> Result<()> {
        let (items, len) = items.read_on(self)?;
        self.enqueue_top_k(items, 1, len, top.into(), positions.into(), options)
    }

    /// [`top_k`](Self::top_k) in each of `rows` equal rows. The outputs have as many rows, whose
    /// length is k. A position counts from its row's start.
    pub fn top_k_rows<'a, T: Number, P: Offset>(
        &self,
        items: impl Into<Slice<'a, T>>,
        rows: usize,
        top: impl Into<SliceMut<'a, T>>,
        positions: impl Into<SliceMut<'a, P>>,
        options: TopKOptions,
    ) -> Result<()> {
        let (items, top) = (items.into(), top.into());
        for (what, len) in [("input", items.len()), ("output", top.len())] {
            if !len.is_multiple_of(rows) {
                return Err(Error::InvalidArgument(format!(
                    "the {what}'s {len} items do not make {rows} equal rows"
                )));
            }
        }
        let rows = rows.max(1);
        let len = Len::of((items.len() / rows) as u64);
        self.enqueue_top_k(
            items.on(self)?,
            rows as u64,
            len,
            top,
            positions.into(),
            options,
        )
    }

    fn enqueue_top_k<T: Number, P: Offset>(
        &self,
        items: Global<T>,
        rows: u64,
        row_len: Len,
        top: SliceMut<'_, T>,
        positions: SliceMut<'_, P>,
        options: TopKOptions,
    ) -> Result<()> {
        let top = column(top.on(self)?.read_only());
        let (k, longest) = (top.len / rows, items.len() / rows);
        if k > longest {
            return Err(Error::InvalidArgument(format!(
                "cannot take the top {k} of {longest} items"
            )));
        }
        let positions = self.tallies(
            "the output for positions",
            positions,
            top.len,
            longest.saturating_sub(1),
        )?;
        let TopKOptions {
            takes_least,
            float_order,
        } = options;
        self.enqueue(|work| {
            let search = Search::<T::Word> {
                input: column(items),
                rows,
                len: work.length(row_len)?,
                k,
                order: order(T::FORMAT, !takes_least, float_order),
            };
            if k == 0 {
                return Ok(());
            }
            let wide_order = order(T::FORMAT, !takes_least, float_order);
            if takes_shortlist(work.tuning, rows, longest, k) {
                return if const { size_of::<T>() == 8 } {
                    search.shortlist(work, wide_order, top, positions)
                } else {
                    let order = order::<u32>(T::FORMAT, !takes_least, float_order);
                    search.shortlist(work, order, top, positions)
                };
            }
            let candidates = search.candidates(work, wide_order)?;
            let finish = Finish {
                input: search.input,
                len: search.len,
                candidates,
                k,
                top,
                positions,
            };
            work.launch_threads(top.len, finish)
        })
    }
}

fn takes_shortlist(tuning: &Tuning, rows: u64, len: u64, k: u64) -> bool {
    let most = u64::from(MOST_SHORTLISTED);
    // Where launches are not the main cost, a long list or a large part of a row is better sorted.
    let most = match rows * len <= tuning.top_k_long_shortlist_up_to_items.into() {
        true => most,
        false => (most / 2).min(len / 5),
    };
    k <= most && len <= tuning.top_k_shortlist_up_to_len.into()
}

/// One top-k, ready to launch.
#[derive(Clone, Copy)]
struct Search<W: Word> {
    input: Column,
    rows: u64,
    /// That of a row. Only a single row's can be a count.
    len: Length,
    k: u64,
    order: Order<W::Key>,
}

impl<W: Word> Search<W> {
    fn position_bits(self) -> u32 {
        u64::BITS - (self.len.capacity() - 1).leading_zeros()
    }

    /// The whole search, in one launch, or in two if the rows are too few to fill the device.
    fn shortlist<K: Ordinal>(
        self,
        work: &mut Work<'_>,
        order: Order<K>,
        top: Column,
        positions: Column,
    ) -> Result<()> {
        let (k, longest) = (self.k as u32, self.len.capacity() as u32);
        // With only 2k threads a list would often overflow.
        let threads_for = |len: u32| {
            let wanted = len.div_ceil(Shortlist::<K>::ITEMS).max(5 * k / 2);
            (wanted.next_power_of_two()).clamp(LANES, Shortlist::<K>::THREADS)
        };
        let mut last = Shortlist {
            input: self.input,
            len: self.len,
            origins: GlobalMut::EMPTY.read_only(),
            parts: Parts {
                count: 1,
                len: longest,
            },
            order,
            top,
            positions,
            k,
            threads: threads_for(longest),
        };

        // With more than sqrt(len / k) parts, the second launch would take longer than the first.
        let most_parts =
            (work.resident_blocks(&last) / self.rows).min((longest / k).isqrt().into());
        let len = longest.div_ceil(most_parts.max(1) as u32);
        let len = len.max(work.tuning.top_k_least_part).max(k);
        if len < longest {
            let count = longest.div_ceil(len);
            let (parts, blocks) = (Parts { count, len }, self.rows * u64::from(count));
            let (winners, origins) = (
                work.scratch::<W>(blocks * self.k),
                work.scratch(blocks * self.k),
            );
            let winners = Column {
                address: winners.address_of(0),
                len: winners.len(),
                ..top
            };
            let first = Shortlist {
                parts,
                top: winners,
                positions: column::<u64>(origins.read_only()),
                threads: threads_for(len),
                ..last
            };
            work.launch(blocks, first)?;
            last = Shortlist {
                input: winners,
                origins: origins.read_only(),
                parts,
                threads: threads_for(count * k),
                ..last
            };
        }
        work.launch(self.rows, last)
    }

    /// Each row's candidates, in order. `wide_order` is `order`, for keys of 64 bits.
    fn candidates(self, work: &mut Work<'_>, wide_order: Order<u64>) -> Result<Candidates> {
        let Self {
            input,
            rows,
            len,
            k,
            ..
        } = self;
        let stride_bits = match len.capacity() / work.tuning.top_k_least_sample {
            ..LEAST_STRIDE => 0,
            stride => stride.ilog2().min(MOST_STRIDE_BITS),
        };
        // So many samples stand for fewer than k items once in tens of thousands of times.
        let sampled = (k >> stride_bits) + 4 * (k >> stride_bits).isqrt() + 12;
        let guessed = if stride_bits > 0 {
            (3 * sampled) << stride_bits
        } else {
            0
        };
        let room = (2 * k + SPARE_ROOM).max(guessed).min(len.capacity());

        let (position_bits, places) = (self.position_bits(), rows * room);
        let is_wide = input.format.bits() + position_bits > u64::BITS;
        let candidates = Candidates {
            ranks: work.scratch(places),
            ordinals: work.scratch(if is_wide { places } else { 0 }),
            room,
            position_bits,
        };

        let mut attempts = [NO_ATTEMPT; 2];
        if room == len.capacity() {
            let len = if rows == 1 {
                len
            } else {
                Length::of(input.len)
            };
            let kernel = TakeAll {
                input,
                len,
                order: wide_order,
                candidates,
            };
            work.launch_resident(input.len.div_ceil(TakeAll::THREADS.into()), kernel)?;
        } else {
            let counts = work.zeros(rows << DIGIT_BITS);
            let mut attempt = || Attempt {
                words: work.zeros(rows * Attempt::WORDS),
                wanted: k,
                room,
            };
            attempts = [
                if stride_bits > 0 {
                    attempt()
                } else {
                    NO_ATTEMPT
                },
                attempt(),
            ];
            if stride_bits > 0 {
                let on_sample = Attempt {
                    wanted: sampled,
                    room: sampled * 3 / 2,
                    ..attempts[0]
                };
                self.attempt(
                    work,
                    [NO_ATTEMPT, on_sample],
                    stride_bits,
                    counts,
                    candidates,
                )?;
            }
            self.attempt(work, attempts, 0, counts, candidates)?;
        }

        let segments = work.scratch(rows);
        work.launch_threads(
            rows,
            Close {
                attempts,
                len,
                room,
                segments,
            },
        )?;
        let field = |bytes| Offsets {
            address: segments.address_of(0) + bytes,
            stride_bits: 2,
            is_wide: true,
            is_signed: false,
        };
        let segments = Segments {
            begins: field(0),
            ends: field(8),
            count: Length::of(rows),
            items: Length::of(places),
        };
        self.sort(work, candidates, segments).map(|()| candidates)
    }

    fn attempt(
        self,
        work: &mut Work<'_>,
        [earlier, attempt]: [Attempt; 2],
        stride_bits: u32,
        counts: GlobalMut<u64>,
        candidates: Candidates,
    ) -> Result<()> {
        let input = self.input.words().read_only();
        let all = Rows::<W> {
            input,
            len: self.len,
            order: self.order,
            earlier,
            attempt,
            parts: 1,
        };
        let resident = work.resident_blocks(&Collect {
            rows: all,
            candidates,
        });
        let shared_out = |blocks: u64| {
            // A block's counters have 32 bits.
            let parts = blocks
                .min(resident / self.rows)
                .max((self.len.capacity() >> 31) + 1);
            (
                self.rows * parts,
                Rows {
                    parts: parts as u32,
                    ..all
                },
            )
        };

        let of_block = if stride_bits > 0 {
            4 * u64::from(Narrow::<W>::THREADS)
        } else {
            TILE
        };
        let (blocks, rows) = shared_out((self.len.capacity() >> stride_bits).div_ceil(of_block));
        for (mut left, is_of_position) in [
            (self.input.format.bits(), false),
            (self.position_bits(), true),
        ] {
            while left > 0 {
                let width = left.min(DIGIT_BITS);
                left -= width;
                let digit = Digit {
                    shift: left,
                    mask: (1 << width) - 1,
                    is_of_position,
                };
                work.launch(
                    blocks,
                    Narrow {
                        rows,
                        counts,
                        digit,
                        stride_bits,
                    },
                )?;
            }
        }
        let (blocks, rows) = shared_out(self.len.capacity().div_ceil(TILE));
        work.launch(blocks, Collect { rows, candidates })
    }

    fn sort(self, work: &mut Work<'_>, candidates: Candidates, segments: Segments) -> Result<()> {
        let Candidates {
            ranks, ordinals, ..
        } = candidates;
        if ordinals.is_empty() {
            let values = GlobalMut::<NoValue>::EMPTY;
            return sort_segments_to(
                work,
                Columns {
                    keys: ranks,
                    values,
                },
                segments,
                Order::PLAIN,
            );
        }
        for (keys, values) in [(ranks, ordinals), (ordinals, ranks)] {
            sort_segments_to(work, Columns { keys, values }, segments, Order::PLAIN)?;
        }
        Ok(())
    }
}
