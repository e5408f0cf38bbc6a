//! Radix sort and segmented sort against a stable sort on the CPU, bit for bit.

mod bins;
mod checks;
mod constant_segments;
mod errors;
mod full_tiles;
mod known_answers;
mod ladder;
mod paths;
mod segmented;
mod top_digits;
mod uneven_segments;
mod whole;

use proptest::prelude::*;
use proptest::sample::select;
use warpladder::{Shape, SortMethod, SortOptions, Tuning, Variant};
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

/// Half of them are patterns whose keys spread over every digit.
fn patterns() -> impl Strategy<Value = Pattern> {
    prop_oneof![
        select(Pattern::ALL),
        select(&[Pattern::Bits, Pattern::Spiked, Pattern::Repeated][..])
    ]
}

const SMALLEST_TILE: Shape = Shape {
    threads: 256,
    items_per_thread: 4,
};

/// Every threshold as low as it goes.
fn lowered() -> Tuning {
    Tuning {
        one_block_up_to_len: 0,
        onesweep_shape: SMALLEST_TILE,
        top_digits_from_len: 1,
        one_cut_up_to_len: 0,
        counting_from_len: 1,
        cut_threads: 64,
        fewest_samples: 4096,
        bucket_len: 256,
        block_radix_shape: SMALLEST_TILE,
        huge_segment_over_len: 1,
        ..Tuning::default()
    }
}

/// Each threshold is as shipped, or lowered so that a few thousand keys cross it.
fn tunings() -> impl Strategy<Value = Tuning> {
    let shipped = Tuning::default();
    let tiles = |shipped| {
        let odd = Shape {
            threads: 384,
            items_per_thread: 8,
        };
        let tall = Shape {
            threads: 256,
            items_per_thread: 32,
        };
        select(vec![
            SMALLEST_TILE,
            SMALLEST_TILE,
            SMALLEST_TILE,
            SMALLEST_TILE,
            SMALLEST_TILE,
            SMALLEST_TILE,
            odd,
            tall,
            shipped,
        ])
    };
    let knobs = (
        (
            select(vec![shipped.one_block_up_to_len, 0, 1000]),
            select(vec![shipped.bins_first_from_len, 1]),
        ),
        tiles(shipped.onesweep_shape),
        select(vec![shipped.onesweep_chain_tiles, 1, 2]),
        select(vec![shipped.top_digits_from_len, 1]),
        select(vec![shipped.bucket_len, 1000, 256, 64]),
        tiles(shipped.block_radix_shape),
        select(vec![shipped.block_sort_up_to_len, 1024]),
        select(vec![shipped.huge_segment_over_len, 1, 2048]),
        crate::harness::scratch_fills(),
        select(vec![shipped.one_cut_up_to_len, 0, 0, 3000]),
        select(vec![shipped.counting_from_len, 1]),
        (
            select(vec![shipped.cut_threads, 64, 64, 128]),
            select(vec![shipped.fewest_samples, 4096, 512]),
        ),
    );
    knobs.prop_map(move |knobs| Tuning {
        one_block_up_to_len: knobs.0.0,
        bins_first_from_len: knobs.0.1,
        onesweep_shape: knobs.1,
        onesweep_chain_tiles: knobs.2,
        top_digits_from_len: knobs.3,
        bucket_len: knobs.4,
        block_radix_shape: knobs.5,
        block_sort_up_to_len: knobs.6,
        huge_segment_over_len: knobs.7,
        scratch_fill: knobs.8,
        one_cut_up_to_len: knobs.9,
        counting_from_len: knobs.10,
        cut_threads: knobs.11.0,
        fewest_samples: knobs.11.1,
        ..shipped.clone()
    })
}
