//! Segmented sorts of u32 keys, against the faster of CUB's two.

use anyhow::Result;
use warpladder::{Buffer, Device, SegmentSortOptions, Segments, Variant};

use super::sort_data::{Carry, SortData};
use crate::data::{self, random, unit};
use crate::native::{Call, PeerTiming, Peers, address};
use crate::workload::{Problem, Rung, Work, Workload, count_text};

const KEYS: usize = 1 << 26;

/// How the lengths of the segments are drawn.
#[derive(Clone, Copy)]
enum Lengths {
    /// Uniformly from 1 to twice this mean, less 1.
    Uniform(usize),
    /// With a heavy tail: most are 1, and a few reach the cap of 2^20.
    Pareto,
}

pub fn workloads() -> Vec<Workload> {
    let keys = |name, lengths| segsort(format!("segsort-{name}"), lengths, Carry::Keys);
    vec![
        keys("8", Lengths::Uniform(8)).target(1.0, 1.5),
        keys("32", Lengths::Uniform(32)).target(1.3, 2.5),
        keys("256", Lengths::Uniform(256)).target(12.0, 30.0),
        keys("2k", Lengths::Uniform(1 << 11)).target(2.0, 5.0),
        keys("16k", Lengths::Uniform(1 << 14)).target(1.2, 2.5),
        keys("1m", Lengths::Uniform(1 << 20)).target(4.0, 8.0),
        keys("pareto", Lengths::Pareto).target(3.0, 10.0),
        segsort("segsort-pareto-pairs".into(), Lengths::Pareto, Carry::Pairs).target(2.0, 6.0),
    ]
}

/// The tuned variant at each mean length that is a power of two.
pub fn sizes() -> impl Iterator<Item = Workload> {
    let at_mean = |mean| {
        segsort(
            format!("segsort-u32-m{mean}"),
            Lengths::Uniform(mean),
            Carry::Keys,
        )
    };
    (1..=22).map(move |log2| at_mean(1 << log2).tuned_only())
}

fn segsort(id: String, lengths: Lengths, carry: Carry) -> Workload {
    let (what, item_bytes) = if carry == Carry::Pairs {
        ("pairs", 8)
    } else {
        ("keys", 4)
    };
    let description = format!(
        "Segmented sort of {} u32 {what}, {}",
        count_text(KEYS),
        lengths.describe()
    );
    let prepare = move |device: &Device, count| {
        let offsets = lengths.offsets(count);
        Ok(SegmentSort {
            offsets: device.upload(&offsets)?,
            data: SortData::new(device, data::uniform(count), carry, Some(offsets))?,
        })
    };
    // A thread takes too long over a long segment, and a block is wasted on a short one.
    let (naive_keys, shared_keys) = match lengths {
        Lengths::Uniform(..=32) => (1 << 20, 1 << 20),
        Lengths::Uniform(..=2048) => (1 << 22, KEYS),
        Lengths::Uniform(_) => (1 << 14, KEYS),
        Lengths::Pareto => (1 << 16, 1 << 20),
    };
    let rungs = [
        Rung::new(Variant::Naive).up_to(naive_keys),
        Rung::new(Variant::Shared).up_to(shared_keys),
        Rung::new(Variant::Tuned),
    ];
    Workload::new(id, description, KEYS, prepare)
        .rungs(rungs)
        .simulated_items(1 << 13)
        .bytes_per_item(3 * item_bytes + 12)
}

impl Lengths {
    fn describe(self) -> String {
        match self {
            Self::Uniform(mean) => format!("mean length {}", count_text(mean)),
            Self::Pareto => "Pareto lengths".into(),
        }
    }

    fn draw(self, random: u64) -> usize {
        match self {
            Self::Uniform(mean) => 1 + (random % (2 * mean as u64 - 1)) as usize,
            Self::Pareto => ((1.0 - unit(random)).powf(-1.0 / 1.1) as usize).min(1 << 20),
        }
    }

    /// CSR offsets that cover `items` exactly: the last segment is cut short.
    fn offsets(self, items: usize) -> Vec<u32> {
        let (mut offsets, mut end) = (vec![0], 0);
        while end < items {
            end = items.min(end + self.draw(random(1, offsets.len())));
            offsets.push(end as u32);
        }
        offsets
    }
}

struct SegmentSort {
    data: SortData<u32>,
    offsets: Buffer<u32>,
}

impl AsMut<SortData<u32>> for SegmentSort {
    fn as_mut(&mut self) -> &mut SortData<u32> {
        &mut self.data
    }
}

impl Problem for SegmentSort {
    fn reset(&mut self, device: &Device) -> Result<()> {
        self.data.reset(device)
    }

    fn run(&mut self, device: &Device, rung: &Rung) -> Result<()> {
        let options = SegmentSortOptions::new().variant(rung.variant);
        let (keys, segments) = (&mut self.data.keys.buffer, Segments::csr(&self.offsets));
        Ok(match &mut self.data.values {
            Some(values) => device.sort_segment_pairs(keys, &mut values.buffer, segments, options),
            None => device.sort_segments(keys, segments, options),
        }?)
    }

    fn verify(&mut self) -> Result<()> {
        self.data.verify()
    }

    fn work(&self) -> Work {
        let work = self.data.work();
        Work {
            bytes: work.bytes + 4 * self.offsets.len() as u64,
            ..work
        }
    }

    fn time_peer(&mut self, peers: &mut Peers) -> Result<Option<PeerTiming>> {
        let functions: &[_] = match self.data.values {
            Some(_) => &[("DeviceSegmentedSort", "pairs_u32")],
            None => &[
                ("DeviceSegmentedSort", "keys_u32"),
                ("DeviceSegmentedRadixSort", "radix_keys_u32"),
            ],
        };
        let segments = Call {
            offsets: address(&self.offsets),
            segments: self.offsets.len() as u64 - 1,
            ..Call::default()
        };
        // SAFETY: the functions take u32 keys, and CSR offsets that lie within them.
        unsafe { SortData::race(self, peers, warpladder_peers::SEGSORT, functions, segments) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draws(lengths: Lengths) -> Vec<usize> {
        (0..100_000)
            .map(|index| lengths.draw(random(1, index)))
            .collect()
    }

    #[test]
    fn lengths_have_their_stated_distributions() {
        let uniform = draws(Lengths::Uniform(8));
        assert_eq!(
            (uniform.iter().min(), uniform.iter().max()),
            (Some(&1), Some(&15))
        );
        assert!(uniform.iter().sum::<usize>().abs_diff(800_000) < 5_000);
        // 10^-1.1 of them, or 7.94%, reach 10.
        let long = draws(Lengths::Pareto)
            .iter()
            .filter(|&&length| length >= 10)
            .count();
        assert!(long.abs_diff(7_943) < 300);
    }
}
