//! Radix sort and segmented sort against a stable sort on the CPU, bit for bit.

mod bins;
pub mod checks;
mod constant_segments;
mod counted;
mod counting;
mod errors;
mod full_tiles;
mod known_answers;
mod ladder;
mod one_block;
mod paths;
mod rows;
mod sample_sort;
pub mod scratch;
mod segmented;
mod tiny_segments;
mod uneven_segments;
mod whole;

use proptest::prelude::*;
use proptest::sample::select;
use warpladder::{FloatOrder, Shape, SortMethod, SortOptions, Tuning, Variant};
use warpladder_oracle::strategy::{Pattern, Recipe};
use warpladder_oracle::{Element, Order};

use crate::folds::operations::Data;

/// Every way to sort a whole buffer. Only the tuned variant has methods.
pub const EVERY_SORT: [(Variant, SortMethod); 4] = [
    (Variant::Naive, SortMethod::Auto),
    (Variant::Shared, SortMethod::Auto),
    (Variant::Tuned, SortMethod::Onesweep),
    (Variant::Tuned, SortMethod::Auto),
];

pub fn options((variant, method): (Variant, SortMethod)) -> SortOptions {
    SortOptions::new().variant(variant).method(method)
}

trait Key: warpladder::SortKey + Element + Data {}

impl<T: warpladder::SortKey + Element + Data> Key for T {}

#[derive(Clone, Copy, Debug)]
enum KeyType {
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl KeyType {
    const ALL: [Self; 6] = [
        Self::U32,
        Self::I32,
        Self::U64,
        Self::I64,
        Self::F32,
        Self::F64,
    ];

    fn bits(self) -> u32 {
        if matches!(self, Self::U32 | Self::I32 | Self::F32) {
            32
        } else {
            64
        }
    }

    /// Each key type with each of `payloads`.
    fn with_each(payloads: &[Payload]) -> Vec<(Self, Payload)> {
        payloads
            .iter()
            .flat_map(|&payload| Self::ALL.map(|key| (key, payload)))
            .collect()
    }
}

/// What moves with the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Payload {
    None,
    Values32,
    Values64,
    Positions32,
    Positions64,
}

/// Evaluates `$body` with `$alias` standing for the key type.
macro_rules! with_key_type {
    ($key:expr, $alias:ident => $body:expr) => {
        with_key_type!($key, $alias => $body; U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64)
    };
    ($key:expr, $alias:ident => $body:expr; $($name:ident $type:ty),*) => {
        match $key {
            $($crate::sorts::KeyType::$name => {
                type $alias = $type;
                $body
            })*
        }
    };
}

use with_key_type;

/// Values that use all their bits, so that one moved by halves or to a tied key's place shows.
fn values<V: Element>(len: usize) -> Vec<V> {
    Recipe::new(len, Pattern::Bits, 77).items()
}

fn direction(descending: bool) -> Order {
    if descending {
        Order::new().descending()
    } else {
        Order::new()
    }
}

fn in_float_order(order: Order, floats: FloatOrder) -> Order {
    match floats {
        FloatOrder::Numpy => order.numpy(),
        _ => order,
    }
}

fn float_orders() -> impl Strategy<Value = FloatOrder> {
    select(&[FloatOrder::Total, FloatOrder::Numpy][..])
}

/// A third of them spread over every digit, and a third are users' kinds of keys.
fn patterns() -> impl Strategy<Value = Pattern> {
    prop_oneof![
        select(Pattern::ALL),
        select(Pattern::KEYS),
        select(&[Pattern::Bits, Pattern::Spiked, Pattern::Repeated][..])
    ]
}

const SMALLEST_TILE: Shape = Shape {
    threads: 256,
    items_per_thread: 4,
};

/// Every threshold so low that a few thousand keys take two levels.
pub fn lowered() -> Tuning {
    Tuning {
        by_ranks_up_to_len: [0; 2],
        narrow_by_onesweep_up_to_len: [0; 2],
        block_sort_up_to_len: 1,
        one_level_up_to_len: 0,
        counting_from_len: 1,
        onesweep_standby_over_len: 0,
        uneven_by_onesweep_up_to_len: 0,
        bucket_len: [400; 2],
        smallest_bucket_len: 400,
        bucket_threads: 64,
        partition_threads: 64,
        most_parts: 32,
        sample_seed: Some(1),
        onesweep_shape: SMALLEST_TILE,
        block_radix_shape: SMALLEST_TILE,
        ..Tuning::default()
    }
}

/// Each threshold is as shipped, or lowered so that a few thousand keys cross it. With one sample for
/// each part, any keys can mislead it.
fn tunings() -> impl Strategy<Value = Tuning> {
    let shipped = Tuning::default();
    let tiles = |shipped| {
        let shape = |threads, items_per_thread| Shape {
            threads,
            items_per_thread,
        };
        prop_oneof![2 => Just(SMALLEST_TILE), 1 => select(vec![shape(384, 8), shape(256, 32), shipped])]
    };
    let lengths = (
        select(vec![shipped.warp_sort_up_to_len, [64, 16]]),
        select(vec![shipped.block_sort_up_to_len, 1, 1024]),
        select(vec![shipped.one_level_up_to_len, 0, 3000]),
        select(vec![shipped.counting_from_len, 1]),
        select(vec![shipped.block_radix_up_to_len, 512]),
        select(vec![shipped.by_ranks_up_to_len[0], 0]),
    );
    let buckets = (
        select(vec![shipped.bucket_len[0], 1000, 256, 64]),
        select(vec![shipped.bucket_threads, 64, 64]),
        select(vec![shipped.partition_threads, 64, 64, 128]),
        select(vec![shipped.most_parts, 16, 4]),
        select(vec![shipped.samples_per_part, 1]),
        any::<u32>().no_shrink(),
    );
    let radix = (
        tiles(shipped.onesweep_shape),
        select(vec![shipped.onesweep_chain_tiles, 1, 2]),
        tiles(shipped.block_radix_shape),
    );
    let knobs = (lengths, buckets, radix, crate::harness::scratch_fills());
    knobs.prop_map(move |(lengths, buckets, radix, scratch_fill)| Tuning {
        warp_sort_up_to_len: lengths.0,
        block_sort_up_to_len: lengths.1,
        one_level_up_to_len: lengths.2,
        counting_from_len: lengths.3,
        block_radix_up_to_len: lengths.4,
        onesweep_standby_over_len: lengths.4,
        uneven_by_onesweep_up_to_len: lengths.2,
        by_ranks_up_to_len: [lengths.5; 2],
        narrow_by_onesweep_up_to_len: [u64::from(lengths.5); 2],
        bucket_len: [buckets.0; 2],
        roomy_blocks_up_to_len: [lengths.5; 2],
        bucket_threads: buckets.1,
        partition_threads: buckets.2,
        most_parts: buckets.3,
        samples_per_part: buckets.4,
        sample_seed: Some(buckets.5),
        onesweep_shape: radix.0,
        onesweep_chain_tiles: radix.1,
        block_radix_shape: radix.2,
        scratch_fill,
        ..shipped.clone()
    })
}
