//! The launches of onesweep.

use warpladder_device::Kernel;
use warpladder_kernels::block::rows::ROW_GROUP;
use warpladder_kernels::catalogue::{AnyKey, Value};
use warpladder_kernels::columns::Buffers;
use warpladder_kernels::grid::Length;
use warpladder_kernels::order::{DIGIT_BITS, Order, RADIX};
use warpladder_kernels::sort::onesweep::{Admit, Histogram, LookBack, Onesweep, Pass};

use super::batch::Batch;
use super::widths::Pairs;
use crate::stream::Work;
use crate::{Result, Shape};

/// The block sizes that the ranking of a tile allows differ by this much.
const THREAD_STEP: u32 = 128;

/// The largest tile within `wanted` and `most` for which `shared_bytes` fits the device.
pub(super) fn fit_tile(
    work: &Work<'_>,
    wanted: Shape,
    most: Shape,
    shared_bytes: fn(u32, u32) -> u32,
) -> Shape {
    let mut shape = Shape {
        threads: wanted.threads.min(most.threads),
        items_per_thread: wanted.items_per_thread.min(most.items_per_thread),
    };
    while shared_bytes(shape.threads, shape.items()) > work.info.shared_bytes_per_block {
        if shape.threads > RADIX {
            shape.threads -= THREAD_STEP;
        } else {
            shape.items_per_thread -= ROW_GROUP;
        }
    }
    shape
}

/// Onesweep's tile for `len` pairs: smaller where the last round of tiles would not fill the device.
fn shape<K: AnyKey, V: Value>(work: &Work<'_>, len: u64) -> Shape {
    // Lone keys of up to 32 bits are bound by ranking, which two blocks overlap better: 0.143 ms against
    // 0.170 for 2^22 on an H100. Wider pairs are bound by their stores, which one large tile makes longer.
    let blocks = 1 + u32::from(size_of::<K>() + size_of::<V>() <= 4);
    let most = Shape {
        threads: Pass::<K, V>::THREADS / blocks,
        items_per_thread: Pass::<K, V>::ROWS,
    };
    let wanted = work.tuning.onesweep_shape;
    let mut shape = fit_tile(work, wanted, most, Pass::<K, V>::shared_bytes_for);
    let all_rows = len.div_ceil((shape.threads * work.info.multiprocessors).into());
    let enough_rows = all_rows.div_ceil(all_rows.div_ceil(shape.items_per_thread.into()).max(1));
    shape.items_per_thread = (enough_rows.max(1) as u32).next_multiple_of(ROW_GROUP);
    shape
}

/// Sorts a whole array.
pub(super) fn sort_whole<K: AnyKey, V: Value>(
    work: &mut Work<'_>,
    pairs: Pairs<K, V>,
    order: Order<K>,
) -> Result<()> {
    let (buffers, whole) = (
        pairs.with_spare(work),
        Batch::whole(pairs.len, Length::of(1)),
    );
    let onesweep = prepare::<K, V>(work, pairs.len.capacity(), 1);
    launch(work, onesweep, buffers, whole, order)
}

/// Room for other kernels to admit up to `segments`, among `items` pairs.
pub(super) fn prepare<K: AnyKey, V: Value>(
    work: &mut Work<'_>,
    items: u64,
    segments: u64,
) -> Onesweep {
    let (shape, counts) = (shape::<K, V>(work, items), Histogram::<K>::COUNTS);
    Onesweep {
        table: work.scratch(segments),
        admitted: work.zeros(1),
        moved: work.zeros(1),
        differing: work.zeros(1),
        counts: work.scratch(segments * u64::from(counts)),
        counts_per_segment: counts,
        tile_len: shape.items(),
        threads: shape.threads,
    }
}

/// Sorts `batch` and the segments that have been admitted.
pub(super) fn launch<K: AnyKey, V: Value>(
    work: &mut Work<'_>,
    onesweep: Onesweep,
    buffers: Buffers<K, V>,
    batch: Batch,
    order: Order<K>,
) -> Result<()> {
    if onesweep.table.is_empty() {
        return Ok(());
    }
    let tiles = buffers.output.keys.len() / u64::from(onesweep.tile_len) + onesweep.table.len();
    let longest_chain = LookBack::MOST_KEYS_IN_CHAIN / onesweep.tile_len;
    let chain_bits = longest_chain.min(work.tuning.onesweep_chain_tiles).ilog2();
    let mut look_back = LookBack {
        words: work.scratch(tiles * u64::from(RADIX)),
        checkpoints: work.zeros(((tiles >> chain_bits) + 1) * u64::from(RADIX)),
        chain_bits,
        pass: 0,
    };
    let tickets = work.zeros(buffers.in_place().moves(order.digits(DIGIT_BITS)).into());
    let (picks, keys) = (batch.picks, [buffers.input, buffers.output]);
    work.launch_resident(batch.most, Admit { picks, onesweep })?;
    let histogram = Histogram {
        keys: keys.map(|it| it.keys.read_only()),
        onesweep,
        look_back: look_back.words,
        order,
    };
    work.launch_resident(tiles, histogram)?;

    for pass in 0..tickets.len() {
        look_back.pass = pass as u32;
        let kernel = Pass {
            buffers,
            onesweep,
            tickets: tickets.skip(pass),
            order,
            look_back,
            prefetch_distance: work.prefetch_distance::<K>(work.tuning.onesweep_prefetch_permille),
        };
        work.launch_resident(tiles, kernel)?;
    }
    Ok(())
}
