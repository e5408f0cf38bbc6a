//! From segments to runs, and back.
//!
//! A segment with items is a run, and so is a gap. An empty segment is none. So where there are
//! empty segments or gaps between segments, the runs' totals take a detour through scratch.

use core::array::from_fn;

use warpladder_device::{Global, GlobalMut, Kernel, block, grid, thread};

use crate::grid::{Fault, FirstBad, Length, Segment, Segments};
use crate::key::Key;
use crate::select::Marks;

/// The segments with narrow offsets that a thread takes at once. Short ones share a word of marks.
const STRIP: usize = 4;

/// What [`MarkSegments`] finds. Each is one word.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Verdict {
    /// The number of segments, if all are valid.
    pub segments: GlobalMut<u64>,
    /// The last segment's end, if all are valid.
    pub items: GlobalMut<u64>,
    /// Whether the runs are not just the segments.
    pub takes_detour: GlobalMut<u64>,
}

/// Checks the segments, and marks the head of each and of each gap, up to the last segment's end.
///
/// Segment `s` has the *boundaries* `2 * s` and `2 * s + 1`, where it begins and ends. A stretch of
/// items has no more heads than boundaries, so the number of its first leaves room for its totals.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MarkSegments {
    /// The segments.
    pub segments: Segments,
    /// The heads, if they are wanted. Each stretch's first rank gets its first boundary, if any.
    pub heads: Marks,
    /// The items in a stretch: a power of two.
    pub stretch: u32,
    /// The words for the heads of gaps alone, if they are wanted.
    pub gaps: GlobalMut<u32>,
    /// If zero, the blocks share out the segments, and all words and findings must start as zeros.
    /// Otherwise each block reads every segment, and clears and marks only this many items of its own.
    pub share: u64,
    /// The findings.
    pub verdict: Verdict,
    /// Hears of the first bad segment.
    pub first_bad: FirstBad,
    /// What the next launch reads first. Memory would otherwise be idle until then.
    pub head_start: Global<u8>,
}

impl Kernel for MarkSegments {
    const THREADS: u32 = 512;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        let segments = self.segments.counted();
        let (count, items) = (segments.count.get(), segments.items.get());
        let covered = match count {
            0 => 0,
            _ => segments.get(count - 1).end.min(items),
        };
        let (start, len) = match self.share {
            0 => (0, u64::MAX),
            share => (u64::from(block::index()) * share, share),
        };
        if self.share > 0 {
            self.clear(start);
        }
        let marked = if self.heads.words.is_empty() {
            0
        } else {
            covered.saturating_sub(start).min(len)
        };
        let extent = [items, covered, start, marked];
        let own_bad = match segments.as_narrow_csr() {
            Some(offsets) => self.check::<_, STRIP>(
                count,
                extent.map(|len| len.min(u32::MAX.into()) as u32),
                #[inline(always)]
                |first| {
                    let left = (count - first).min(STRIP as u64) as u32;
                    let at: [u32; STRIP + 1] =
                        from_fn(|k| offsets.skip(first).read(left.min(k as u32).into()));
                    from_fn(|k| [at[k], at[k + 1], at[k + 1]])
                },
            ),
            None => self.check(
                count,
                extent,
                #[inline(always)]
                |number| {
                    let Segment { begin, end } = segments.get(number);
                    [[begin, end, segments.next_begin(number)]]
                },
            ),
        };
        for line in grid::indices_of_thread(self.head_start.len() / Self::LINE_BYTES) {
            self.head_start.prefetch(line * Self::LINE_BYTES);
        }

        self.first_bad.settle(
            own_bad,
            #[inline(always)]
            |first| match first {
                Some(number) => {
                    let Segment { begin, end } = segments.get(number);
                    let details = [number, begin, end, segments.next_begin(number), items];
                    self.first_bad.report.file(Fault::Segment, details);
                }
                None => {
                    self.verdict.segments.write(0, count);
                    self.verdict.items.write(0, covered);
                }
            },
        );
    }
}

impl MarkSegments {
    /// What one thread prefetches at once.
    pub const LINE_BYTES: u64 = 128;

    /// How many turns one block would take to read as many segments as there can be.
    pub fn turns(segments: Segments) -> u64 {
        let most = Segments {
            count: Length::of(segments.count.capacity()),
            items: Length::of(segments.items.capacity()),
            ..segments
        };
        let strip = most.as_narrow_csr().map_or(1, |_| STRIP as u64);
        most.count
            .capacity()
            .div_ceil(u64::from(Self::THREADS) * strip)
    }

    /// Zeroes the words of this block's share of the items, and the first block the findings too.
    #[inline(always)]
    fn clear(self, start: u64) {
        let (heads, gaps) = (
            self.heads.words.skip(start / 32),
            self.gaps.skip(start / 32),
        );
        let mut word = 4 * u64::from(thread::index());
        while word < heads.take(self.share / 32).len() {
            heads.write_vector(word, &[0; 4]);
            if !gaps.is_empty() {
                gaps.write_vector(word, &[0; 4]);
            }
            word += 4 * u64::from(block::size());
        }
        if grid::thread_index() == 0 {
            self.verdict.segments.write(0, 0);
            self.verdict.items.write(0, 0);
            self.verdict.takes_detour.write(0, 0);
            self.first_bad.complement.write(0, 0);
        }
        block::sync();
    }

    /// Returns this thread's first bad segment. `read` gives the beginning, the end and the next
    /// beginning of each of `N` segments. The block marks `marked` items from `start` on.
    #[inline(always)]
    fn check<K: Key, const N: usize>(
        self,
        count: u64,
        [items, covered, start, marked]: [K; 4],
        read: impl Fn(u64) -> [[K; 3]; N],
    ) -> u64 {
        let (mut own_bad, mut is_irregular) = (FirstBad::NONE, false);
        let marks = |item: K| item.minus(start) < marked;
        let (mut first, stride) = match self.share {
            0 => (grid::thread_index() * N as u64, grid::threads() * N as u64),
            _ => (
                u64::from(thread::index()) * N as u64,
                u64::from(block::size()) * N as u64,
            ),
        };
        while first < count {
            let (strip, left) = (read(first), (count - first).min(N as u64) as u32);
            let (mut word, mut bits) = (K::ZERO, 0);
            for (k, &[begin, end, next]) in strip.iter().enumerate() {
                let number = first + k as u64;
                if k as u32 >= left {
                    break;
                }
                if begin > end || end > next.min(items) {
                    own_bad = own_bad.min(number);
                }
                is_irregular |= begin == end || end < next.min(covered);
                if marks(end) {
                    if end >> 5 != word {
                        self.flush(word.into(), bits);
                        (word, bits) = (end >> 5, 0);
                    }
                    bits |= 1 << (end.into() as u32 % 32);
                    self.number(2 * number + 1, begin, end);
                    if end < next {
                        mark(self.gaps, end.into());
                    }
                }
                if end < next && marks(next) {
                    mark(self.heads.words, next.into());
                    self.number(2 * number + 2, end, next);
                }
            }
            self.flush(word.into(), bits);

            let begin = strip[0][0];
            if first == 0 && marks(begin) {
                mark(self.heads.words, begin.into());
                self.number(0, !begin, begin);
            }
            // Only a scan needs a head for the gap before the first segment.
            if first == 0 && begin > K::ZERO && marks(K::ZERO) && !self.gaps.is_empty() {
                mark(self.heads.words, 0);
                mark(self.gaps, 0);
            }
            first += stride;
        }
        if self.share > 0 && block::index() > 0 {
            return FirstBad::NONE;
        }
        if is_irregular {
            self.verdict.takes_detour.store_relaxed(0, 1);
        }
        own_bad
    }

    #[inline(always)]
    fn flush(self, word: u64, bits: u32) {
        if bits != 0 {
            self.heads.words.atomic_or(word, bits);
        }
    }

    /// Notes a boundary at `item`, if the one before lies in another stretch.
    #[inline(always)]
    fn number<K: Key>(self, boundary: u64, previous: K, item: K) {
        let (ranks, stretch) = (self.heads.ranks, K::from_u32(self.stretch));
        if previous ^ item >= stretch && !ranks.is_empty() {
            // Only the boundaries of bad segments can meet here.
            let first = item & K::ZERO.minus(stretch);
            ranks.store_relaxed(first.into() / Marks::GROUP, boundary);
        }
    }
}

#[inline(always)]
fn mark(words: GlobalMut<u32>, item: u64) {
    if !words.is_empty() {
        words.atomic_or(item / 32, 1 << (item % 32));
    }
}

/// Gives each segment its run's total, if those took the detour.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Spread {
    /// The segments.
    pub segments: Segments,
    /// What was found of them.
    pub verdict: Verdict,
    /// The runs' heads.
    pub heads: Marks,
    /// The words of the runs' totals.
    pub totals: Global<u32>,
    /// Gets those of the segments'.
    pub output: GlobalMut<u32>,
    /// The words of an empty segment's total.
    pub empty: [u32; 8],
    /// The words in a total.
    pub pieces: u32,
}

impl Kernel for Spread {
    const THREADS: u32 = 512;
    const RESIDENT_BLOCKS: u32 = 2;

    #[inline(always)]
    fn run(self) {
        if self.verdict.takes_detour.read(0) == 0 {
            return;
        }
        let pieces = u64::from(self.pieces);
        let (count, covered) = (self.verdict.segments.read(0), self.verdict.items.read(0));
        for number in grid::indices_of_thread(count) {
            let Segment { begin, end } = self.segments.get(number);
            let run = match begin < end && end < covered {
                true => self.heads.rank(end) - 1,
                false => 2 * count - 1,
            };
            let total = self
                .totals
                .skip(run * pieces)
                .take(if begin < end { pieces } else { 0 });
            let output = self.output.skip(number * pieces).take(pieces);
            for (piece, &empty) in self.empty.iter().enumerate() {
                output.set(piece as u64, total.get(piece as u64).unwrap_or(empty));
            }
        }
    }
}
