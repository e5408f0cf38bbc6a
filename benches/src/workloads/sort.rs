//! Sorts in place, against `cub::DeviceRadixSort`.

use std::rc::Rc;

use anyhow::Result;
use warpladder::{Device, SortMethod, SortOptions, Variant};

use super::sort_data::{Carry, SortData};
use super::{Items, uniform};
use crate::data::{Sample, generate, normal, random};
use crate::native::{Call, PeerTiming, Peers};
use crate::workload::{Problem, Rung, Work, Workload, count_text};

const ONESWEEP: &str = "onesweep";

/// No distribution may take more than 1.25 times as long as CUB does.
const NO_CLIFF: f64 = 0.8;

pub fn workloads() -> Vec<Workload> {
    let word = |sequence, index| random(sequence, index) as u32;
    vec![
        of::<u32>("sort-u32-28".into(), 1 << 28, uniform()).target(1.4, 2.0),
        of::<u32>("sort-u32-24".into(), 1 << 24, uniform())
            .target(1.1, 1.8)
            .simulated_items(1 << 14),
        of::<u32>("sort-u32-20".into(), 1 << 20, uniform())
            .target(1.0, 2.0)
            .simulated_items(1 << 12),
        of::<u64>("sort-u64-28".into(), 1 << 28, uniform()).target(2.0, 3.0),
        sort::<u32>(
            "sort-pairs-28".into(),
            "with u32 values",
            1 << 28,
            Carry::Pairs,
            uniform(),
        )
        .target(1.0, 1.4),
        shaped("narrow", "below 65,536", move |index, _| {
            word(0, index) >> 16
        })
        .target(1.4, 3.0),
        shaped("normal", "standard normal", |index, _| {
            normal(random(0, index))
        })
        .target(1.0, 1.6),
        shaped(
            "skewed",
            "each the AND of three random words",
            move |index, _| word(0, index) & word(1, index) & word(2, index),
        )
        .target(0.95, 1.4),
        shaped("sorted", "already in order", ascending).target(NO_CLIFF, None),
        shaped("reversed", "in reverse order", |index, count| {
            !ascending(index, count)
        })
        .target(NO_CLIFF, None),
        shaped("equal", "all equal", move |_, _| word(0, 0)).target(NO_CLIFF, None),
        shaped("binary", "of two values", move |index, _| {
            0x5a5a_5a5a ^ (word(0, index) & 1).wrapping_neg()
        })
        .target(NO_CLIFF, None),
        shaped(
            "heavy",
            "each a random word shifted right by 0 to 31 bits",
            move |index, _| word(0, index) >> (word(1, index) % 32),
        )
        .target(NO_CLIFF, None),
        shaped(
            "clustered",
            "in 100 clusters, each 2^18 wide",
            move |index, _| {
                word(1, word(2, index) as usize % 100).wrapping_add(word(0, index) >> 14)
            },
        )
        .target(NO_CLIFF, None),
    ]
}

/// A random key from the `index`th of `count` equal parts of the range.
fn ascending(index: usize, count: usize) -> u32 {
    (((index as u64) << 32 | random(0, index) >> 32) / count as u64) as u32
}

pub fn of<Key: Sample>(id: String, count: usize, keys: Items<Key>) -> Workload {
    sort(id, "", count, Carry::Keys, keys)
}

/// 2^28 keys of some distribution. Only the tuned variant's path depends on it.
fn shaped<Key: Sample>(
    name: &str,
    detail: &str,
    key: impl Fn(usize, usize) -> Key + Send + Sync + 'static,
) -> Workload {
    let keys: Items<Key> = Rc::new(move |count| generate(count, |index| key(index, count)));
    let mut workload = sort(
        format!("sort-{name}-28"),
        detail,
        1 << 28,
        Carry::Keys,
        keys,
    );
    workload.rungs.retain(|rung| rung.variant == Variant::Tuned);
    workload
}

fn sort<Key: Sample>(
    id: String,
    detail: &str,
    count: usize,
    carry: Carry,
    keys: Items<Key>,
) -> Workload {
    let comma = if detail.is_empty() { "" } else { ", " };
    let description = format!(
        "Sort of {} {} keys{comma}{detail}",
        count_text(count),
        Key::NAME
    );
    let prepare =
        move |device: &Device, count| Ok(Sort(SortData::new(device, keys(count), carry, None)?));
    let rungs = [
        Rung::new(Variant::Naive).up_to(1 << 24),
        Rung::new(Variant::Shared),
        Rung::new(Variant::Tuned).named(ONESWEEP),
        Rung::new(Variant::Tuned),
    ];
    let item_bytes = size_of::<Key>() + if carry == Carry::Pairs { 4 } else { 0 };
    Workload::new(id, description, count, prepare)
        .rungs(rungs)
        .simulated_items(1 << 15)
        .bytes_per_item(3 * item_bytes + 1)
}

struct Sort<Key: Sample>(SortData<Key>);

impl<Key: Sample> AsMut<SortData<Key>> for Sort<Key> {
    fn as_mut(&mut self) -> &mut SortData<Key> {
        &mut self.0
    }
}

impl<Key: Sample> Problem for Sort<Key> {
    fn reset(&mut self, device: &Device) -> Result<()> {
        self.0.reset(device)
    }

    fn run(&mut self, device: &Device, rung: &Rung) -> Result<()> {
        let method = if rung.name == ONESWEEP {
            SortMethod::Onesweep
        } else {
            SortMethod::Auto
        };
        let options = SortOptions::new().variant(rung.variant).method(method);
        let keys = &mut self.0.keys.buffer;
        Ok(match &mut self.0.values {
            Some(values) => device.sort_pairs(keys, &mut values.buffer, options),
            None => device.sort_with(keys, options),
        }?)
    }

    fn verify(&mut self) -> Result<()> {
        self.0.verify()
    }

    fn work(&self) -> Work {
        self.0.work()
    }

    fn time_peer(&mut self, peers: &mut Peers) -> Result<Option<PeerTiming>> {
        let symbol = format!("{}_{}", self.0.work().unit, Key::NAME);
        // SAFETY: the symbol names the key's type, and whether there are values.
        unsafe {
            SortData::race(
                self,
                peers,
                warpladder_peers::SORT,
                &[("DeviceRadixSort", &symbol)],
                Call::default(),
            )
        }
    }
}
