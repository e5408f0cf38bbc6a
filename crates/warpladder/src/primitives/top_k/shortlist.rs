//! The launches of a top-k whose k is small.

use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, Kernel};
use warpladder_kernels::catalogue::{Ordinal, Word};
use warpladder_kernels::number::Column;
use warpladder_kernels::order::Order;
use warpladder_kernels::top_k::{MOST_SHORTLISTED, Parts, Shortlist};

use super::Search;
use crate::number::column;
use crate::stream::Work;
use crate::{Result, Tuning};

pub(super) fn takes_shortlist(tuning: &Tuning, rows: u64, len: u64, k: u64) -> bool {
    let most = u64::from(MOST_SHORTLISTED);
    // Where launches are not the main cost, a long list or a large part of a row is better sorted.
    let most = match rows * len <= tuning.top_k_long_shortlist_up_to_items.into() {
        true => most,
        false => (most / 2).min(len / 5),
    };
    k <= most && len <= tuning.top_k_shortlist_up_to_len.into()
}

impl<W: Word> Search<W> {
    /// The whole search, in one launch, or in two if the rows are too few to fill the device.
    pub(super) fn shortlist<K: Ordinal>(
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
}
