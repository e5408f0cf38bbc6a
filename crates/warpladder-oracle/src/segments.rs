//! Which offsets are valid.

use std::ops::Range;

/// Runs of an input that lie within it, in order, and do not overlap. They may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segments(Vec<Range<usize>>);

/// Why offsets were refused. Segments are numbered from 0, and the first bad one is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the fields are")]
pub enum BadSegments {
    #[error("there are {begins} begins, but {ends} ends")]
    Unpaired { begins: usize, ends: usize },
    #[error("segment {segment} is {begin}..{end}, which ends before it begins")]
    Backwards {
        segment: usize,
        begin: i128,
        end: i128,
    },
    #[error("segment {segment} is {begin}..{end}, which does not lie within {len} items")]
    Outside {
        segment: usize,
        begin: i128,
        end: i128,
        len: usize,
    },
    #[error("segment {segment} ends at {end}, after the next one begins at {next}")]
    Overlaps {
        segment: usize,
        end: i128,
        next: i128,
    },
}

impl BadSegments {
    /// The first bad segment, if one is to blame.
    pub fn segment(self) -> Option<usize> {
        match self {
            Self::Unpaired { .. } => None,
            Self::Backwards { segment, .. }
            | Self::Outside { segment, .. }
            | Self::Overlaps { segment, .. } => Some(segment),
        }
    }
}

impl Segments {
    /// Segment `i` of `len` items is `offsets[i]..offsets[i + 1]`.
    pub fn csr<O: Copy + Into<i128>>(offsets: &[O], len: usize) -> Result<Self, BadSegments> {
        let count = offsets.len().saturating_sub(1);
        Self::new(&offsets[..count], &offsets[offsets.len() - count..], len)
    }

    /// Segment `i` of `len` items is `begins[i]..ends[i]`.
    pub fn new<O: Copy + Into<i128>>(
        begins: &[O],
        ends: &[O],
        len: usize,
    ) -> Result<Self, BadSegments> {
        if begins.len() != ends.len() {
            return Err(BadSegments::Unpaired {
                begins: begins.len(),
                ends: ends.len(),
            });
        }
        let mut ranges = Vec::with_capacity(begins.len());
        for segment in 0..begins.len() {
            let (begin, end) = (begins[segment].into(), ends[segment].into());
            let next = begins.get(segment + 1).map_or(end, |&next| next.into());
            if begin > end {
                return Err(BadSegments::Backwards {
                    segment,
                    begin,
                    end,
                });
            }
            if begin < 0 || end > len as i128 {
                return Err(BadSegments::Outside {
                    segment,
                    begin,
                    end,
                    len,
                });
            }
            // A negative begin is the next segment's own fault.
            if (0..end).contains(&next) {
                return Err(BadSegments::Overlaps { segment, end, next });
            }
            ranges.push(begin as usize..end as usize);
        }
        Ok(Self(ranges))
    }

    /// The positions in each segment.
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.0
    }

    pub(crate) fn whole(len: usize) -> Self {
        Self(std::iter::once(0..len).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_segments_and_gaps_are_valid() {
        assert_eq!(
            Segments::csr(&[0u32, 0, 2, 5, 5], 5).unwrap().ranges(),
            [0..0, 0..2, 2..5, 5..5]
        );
        assert_eq!(
            Segments::new(&[1u64, 4], &[2, 5], 6).unwrap().ranges(),
            [1..2, 4..5]
        );
        assert_eq!(Segments::csr(&[0u32], 0).unwrap().ranges(), []);
    }

    #[test]
    fn the_first_bad_segment_is_named() {
        let refusals = [
            (
                Segments::csr(&[0, 4, 3, 9], 5),
                "segment 1 is 4..3, which ends before it begins",
            ),
            (
                Segments::csr(&[0, 4, 6], 5),
                "segment 1 is 4..6, which does not lie within 5 items",
            ),
            (
                Segments::csr(&[-1, 4], 5),
                "segment 0 is -1..4, which does not lie within 5 items",
            ),
            (
                Segments::new(&[0, 2], &[3, 4], 5),
                "segment 0 ends at 3, after the next one begins at 2",
            ),
            (
                Segments::new(&[0, 2], &[1], 5),
                "there are 2 begins, but 1 ends",
            ),
        ];
        for (refused, message) in refusals {
            assert_eq!(refused.unwrap_err().to_string(), message);
        }
    }
}
