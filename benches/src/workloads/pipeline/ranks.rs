//! Argmax, top-k, histograms and a sort of narrow keys.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpladder::{Bf16, Device, KeyOptions, SortOptions, TopKOptions};

use super::{Author, Buffers, ITEMS, Job, must_start_with, workload};
use crate::data::uniform;
use crate::keys::{LOGITS, NORMAL};
use crate::random::generate;
use crate::workload::Workload;

pub fn workloads() -> Vec<Workload> {
    let row = |id, what: &str, count, prepare: fn(&Device, usize) -> Result<Job>| {
        workload(id, what.into(), count, prepare)
    };
    vec![
        row("argmax-28", "Argmax of 2^28 f32", ITEMS, argmax),
        row("histogram-bytes", "Histogram of 2^30 u8", 1 << 30, bytes).bytes_per_item(2),
        row(
            "histogram-4k",
            "Histogram of 2^28 normal f32, 4096 bins",
            ITEMS,
            |device, count| even(device, count, 1 << 12),
        ),
        row(
            "histogram-1m",
            "Histogram of 2^28 normal f32, 2^20 bins",
            ITEMS,
            |device, count| even(device, count, 1 << 20),
        ),
        row(
            "topk-100",
            "Top 100 of 2^28 normal f32, with values",
            ITEMS,
            |device, count| top_k(device, NORMAL.generate(count), 100),
        ),
        row(
            "topk-100k",
            "Top 100,000 of 2^28 normal f32, with values",
            ITEMS,
            |device, count| top_k(device, NORMAL.generate(count), 100_000),
        ),
        row(
            "topk-ascending",
            "Top 100 of 2^24 ascending f32, with values",
            1 << 24,
            |device, count| top_k(device, generate(count, |at| at as f32), 100),
        ),
        row(
            "sort-bf16-pairs",
            "Sort of 2^26 bf16 keys, logits, with u32 values",
            1 << 26,
            sort_halves,
        ),
    ]
}

/// The positions of the `k` greatest items, as a stable sort orders them.
pub(super) fn greatest(items: &[f32], k: usize) -> Vec<u32> {
    let order = |a: &u32, b: &u32| {
        items[*b as usize]
            .total_cmp(&items[*a as usize])
            .then(a.cmp(b))
    };
    let best_of = |chunk: usize| {
        let mut best =
            Vec::from_iter((chunk << 22..items.len().min((chunk + 1) << 22)).map(|it| it as u32));
        if k < best.len() {
            best.select_nth_unstable_by(k, order);
        }
        best[..k.min(best.len())].to_vec()
    };
    let mut best: Vec<u32> = (0..items.len().div_ceil(1 << 22))
        .into_par_iter()
        .flat_map_iter(best_of)
        .collect();
    best.par_sort_unstable_by(order);
    best.truncate(k);
    best
}

fn bits_at(items: &[f32], positions: &[u32]) -> Vec<u32> {
    positions
        .iter()
        .map(|&at| items[at as usize].to_bits())
        .collect()
}

fn argmax(device: &Device, count: usize) -> Result<Job> {
    let items = uniform::<f32>(count);
    let position = greatest(&items, 1);
    let item = bits_at(&items, &position);
    Ok(Job {
        buffers: Buffers::new(device, &items, [1; 2])?,
        items: count,
        bytes: 4 * count,
        run: Box::new(|device, it| {
            device.argmax(
                it.input.cast::<f32>()?,
                it.output.cast_mut()?,
                &mut it.values_output,
                KeyOptions::new(),
            )
        }),
        verify: Box::new(move |buffers, _| {
            must_start_with(&buffers.output, &item, "the greatest item's bits")?;
            must_start_with(&buffers.values_output, &position, "the position's bits")
        }),
        peer: ("DeviceReduce", "argmax", 0),
    })
}

/// A key's value is the complement of its position.
fn top_k(device: &Device, items: Vec<f32>, k: usize) -> Result<Job> {
    let (count, k) = (items.len(), k.min(items.len()));
    let positions = greatest(&items, k);
    let top = bits_at(&items, &positions);
    Ok(Job {
        buffers: Buffers {
            values: device.upload(&generate(count, |at| !(at as u32)))?,
            offsets: device.zeros(k)?,
            ..Buffers::new(device, &items, [k; 2])?
        },
        items: count,
        bytes: 4 * (count + 3 * k),
        run: Box::new(|device, it| {
            device.top_k(
                it.input.cast::<f32>()?,
                it.output.cast_mut()?,
                &mut it.offsets,
                TopKOptions::new(),
            )?;
            device.gather(&it.offsets, &it.values, &mut it.values_output)
        }),
        verify: Box::new(move |buffers, author| {
            let mut keys = buffers.output.to_vec()?;
            let mut found =
                Vec::from_iter(buffers.values_output.to_vec()?.iter().map(|value| !value));
            if author == Author::Warpladder {
                ensure!(keys == top && found == positions, "the top pairs are wrong");
                return Ok(());
            }
            let is_paired =
                found.iter().all(|&at| (at as usize) < count) && bits_at(&items, &found) == keys;
            keys.sort_by(|&a, &b| f32::from_bits(b).total_cmp(&f32::from_bits(a)));
            found.sort_unstable();
            found.dedup();
            ensure!(
                is_paired && keys == top && found.len() == k,
                "the top pairs are wrong"
            );
            Ok(())
        }),
        peer: ("DeviceTopK", "top_k", k),
    })
}

pub(super) fn upper_halves(items: &[f32]) -> Vec<u16> {
    items.iter().map(|it| (it.to_bits() >> 16) as u16).collect()
}

/// A key's value is its position. Both sides sort into a second pair of buffers.
fn sort_halves(device: &Device, count: usize) -> Result<Job> {
    let count = count.next_multiple_of(2);
    let (items, numbers) = (LOGITS.generate(count), generate(count, |at| at as u32));
    let mut pairs = Vec::from_iter(items.iter().copied().zip(numbers.iter().copied()));
    pairs.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    let (sorted, positions): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let sorted = upper_halves(&sorted);
    Ok(Job {
        buffers: Buffers {
            values: device.upload(&numbers)?,
            ..Buffers::new(device, &upper_halves(&items), [count / 2, count])?
        },
        items: count,
        bytes: 2 * 6 * count,
        run: Box::new(|device, it| {
            device.sort_pairs_into(
                it.input.cast::<Bf16>()?,
                &it.values,
                it.output.cast_mut()?,
                &mut it.values_output,
                SortOptions::new(),
            )
        }),
        verify: Box::new(move |buffers, _| {
            must_start_with(&buffers.output, bytemuck::cast_slice(&sorted), "the keys")?;
            must_start_with(&buffers.values_output, &positions, "the values")
        }),
        peer: ("DeviceRadixSort", "sort_bf16_pairs", 0),
    })
}

fn tally<T: Sync>(items: &[T], bins: usize, bin: impl Fn(&T) -> Option<usize> + Sync) -> Vec<u32> {
    let count = |chunk: &[T]| {
        let mut counts = vec![0; bins];
        chunk
            .iter()
            .filter_map(&bin)
            .for_each(|bin| counts[bin] += 1);
        counts
    };
    let add = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    items
        .par_chunks(1 << 23)
        .map(count)
        .reduce(|| vec![0; bins], add)
}

fn bytes(device: &Device, count: usize) -> Result<Job> {
    let words = uniform::<u32>(count.div_ceil(4));
    let counts = tally(&bytemuck::cast_slice(&words)[..count], 256, |&byte: &u8| {
        Some(byte.into())
    });
    Ok(Job {
        buffers: Buffers::new(device, &words, [256, 0])?,
        items: count,
        bytes: count,
        run: Box::new(move |device, it| {
            device.histogram(it.input.cast::<u8>()?.slice(..count)?, &mut it.output)
        }),
        verify: Box::new(move |buffers, _| must_start_with(&buffers.output, &counts, "the counts")),
        peer: ("DeviceHistogram", "histogram_bytes", 0),
    })
}

/// The bins are a power of two, so their edges are exact. A small input gets fewer.
fn even(device: &Device, count: usize, bins: usize) -> Result<Job> {
    let (items, bins) = (NORMAL.generate(count), bins.min(count.next_power_of_two()));
    let counts = tally(&items, bins, |&item| {
        let bin = (f64::from(item) * bins as f64 / 8.0).floor() + bins as f64 / 2.0;
        (-4.0..=4.0)
            .contains(&item)
            .then(|| (bin as usize).min(bins - 1))
    });
    Ok(Job {
        buffers: Buffers::new(device, &items, [bins, 0])?,
        items: count,
        bytes: 4 * (count + bins),
        run: Box::new(|device, it| {
            device.histogram_even(it.input.cast::<f32>()?, -4.0..=4.0, &mut it.output)
        }),
        verify: Box::new(move |buffers, author| {
            if author == Author::Warpladder {
                return must_start_with(&buffers.output, &counts, "the counts");
            }
            // CUB rounds, and so may put an item in the next bin.
            let mut surplus = 0;
            for (bin, found) in buffers.output.to_vec()?.into_iter().enumerate() {
                surplus += i64::from(found) - i64::from(counts[bin]);
                let near: u32 = counts[bin..].iter().take(2).sum();
                ensure!(
                    surplus.abs() <= near.into(),
                    "the count of bin {bin} is wrong"
                );
            }
            Ok(())
        }),
        peer: ("DeviceHistogram", "histogram_even", bins),
    })
}
