//! Which bytes of memory hold no defined value, and which load each such value came from.

use std::ops::Range;

use super::pages::Pages;
use crate::lanes::{WARP, lanes};

/// Bytes for each word of the bitmap. No access straddles two.
const CHUNK: usize = 16;

/// A load of unwritten memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// Counts from 1 among the sites of [`super::Loads`]. Zero marks memory that no kernel has written.
    pub site: u32,
    pub thread: u32,
    pub offset: u32,
}

/// The undefined bytes of one region.
#[derive(Default)]
pub(crate) struct Undefined {
    /// A bit for each byte; empty if all are defined.
    bits: Vec<u16>,
    /// For each word that a kernel filled with an undefined value.
    pub(super) origins: Pages<Origin>,
}

/// Each chunk that `range` touches, and the bits of it that `range` covers.
fn chunks(range: Range<usize>) -> impl Iterator<Item = (usize, u16)> {
    let below = |end: usize, chunk: usize| {
        ((1u32 << end.saturating_sub(chunk * CHUNK).min(CHUNK)) - 1) as u16
    };
    (range.start / CHUNK..range.end.div_ceil(CHUNK))
        .map(move |chunk| (chunk, below(range.end, chunk) & !below(range.start, chunk)))
}

impl Undefined {
    #[inline(always)]
    pub fn is_tracked(&self) -> bool {
        !self.bits.is_empty()
    }

    fn track(&mut self, region_bytes: usize) {
        self.bits.resize(region_bytes.div_ceil(CHUNK), 0);
    }

    /// Marks `range` as never written.
    pub fn forget(&mut self, range: Range<usize>, region_bytes: usize) {
        if range.len() == region_bytes {
            self.bits.clear();
            self.bits.resize(region_bytes.div_ceil(CHUNK), !0);
            self.origins = Pages::default();
            return;
        }
        self.track(region_bytes);
        chunks(range.clone()).for_each(|(chunk, bits)| self.bits[chunk] |= bits);
        if !self.origins.is_empty() {
            (range.start / 4..range.end.div_ceil(4))
                .for_each(|word| self.origins.set(word, Origin::default()));
        }
    }

    pub fn define(&mut self, range: Range<usize>) {
        if range.start == 0 && range.end == self.bits.len() * CHUNK {
            *self = Undefined::default();
        } else if self.is_tracked() {
            chunks(range).for_each(|(chunk, bits)| self.bits[chunk] &= !bits);
        }
    }

    /// Defines the bytes of one aligned access, in a region that is tracked.
    #[inline(always)]
    pub(super) fn define_access(&mut self, offset: usize, size: u8) {
        self.bits[offset / CHUNK] &= !(first_bits(size) << (offset % CHUNK));
    }

    /// The offsets of the undefined bytes in `range`.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let range = if self.is_tracked() { range } else { 0..0 };
        chunks(range).flat_map(|(chunk, bits)| {
            lanes((self.bits[chunk] & bits).into()).map(move |bit| chunk * CHUNK + bit)
        })
    }

    /// The state of `range`, moved to offset zero.
    pub fn excerpt(&self, range: Range<usize>) -> Undefined {
        let mut excerpt = Undefined::default();
        for at in self.within(range.clone()) {
            excerpt.mark(at - range.start, 1, self.origins.get(at / 4), range.len());
        }
        excerpt
    }

    /// Adds an excerpt's undefined bytes to `range`.
    pub fn paste(&mut self, excerpt: &Undefined, range: Range<usize>, region_bytes: usize) {
        for at in excerpt.within(0..range.len()) {
            self.mark(
                range.start + at,
                1,
                excerpt.origins.get(at / 4),
                region_bytes,
            );
        }
    }

    /// Makes undefined the bytes `bytes` (a bit for each) of the element at `offset`.
    pub(super) fn mark(&mut self, offset: usize, bytes: u16, origin: Origin, region_bytes: usize) {
        self.track(region_bytes);
        self.bits[offset / CHUNK] |= bytes << (offset % CHUNK);
        if origin.site != 0 || self.origins.get(offset / 4).site != 0 {
            self.origins.set(offset / 4, origin);
        }
    }

    /// Whether any of these aligned accesses meets an undefined byte.
    #[inline(always)]
    pub(super) fn is_any(&self, offsets: &[u32; WARP], size: u8) -> bool {
        let from = |offset: usize| u32::from(self.bits[offset / CHUNK]) >> (offset % CHUNK);
        let union = || offsets.iter().fold(0, |all, &at| all | from(at as usize));
        self.is_tracked() && union() as u16 & first_bits(size) != 0
    }

    #[inline(always)]
    pub(super) fn get(&self, offset: usize, size: u8) -> u16 {
        self.bits
            .get(offset / CHUNK)
            .map_or(0, |bits| bits >> (offset % CHUNK) & first_bits(size))
    }
}

#[inline(always)]
pub(super) fn first_bits(count: u8) -> u16 {
    ((1u32 << count) - 1) as u16
}
