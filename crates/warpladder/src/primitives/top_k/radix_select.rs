//! The launches of a top-k for any k: a radix select of candidates, and their sort.

use warpladder_device::{GlobalMut, Kernel};
use warpladder_kernels::catalogue::Word;
use warpladder_kernels::columns::{Columns, NoValue};
use warpladder_kernels::grid::{Length, Offsets, Segments};
use warpladder_kernels::order::Order;
use warpladder_kernels::top_k::{
    Attempt, Candidates, Close, Collect, DIGIT_BITS, Digit, Narrow, Rows, TILE, TakeAll,
};

use super::Search;
use crate::Result;
use crate::primitives::segsort::sort_segments_to;
use crate::stream::Work;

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

impl<W: Word> Search<W> {
    fn position_bits(self) -> u32 {
        u64::BITS - (self.len.capacity() - 1).leading_zeros()
    }

    /// Each row's candidates, in order. `wide_order` is `order`, for keys of 64 bits.
    pub(super) fn candidates(
        self,
        work: &mut Work<'_>,
        wide_order: Order<u64>,
    ) -> Result<Candidates> {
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
            ranks,
            ordinals,
            room,
            ..
        } = candidates;
        let segments = (segments, room);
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
