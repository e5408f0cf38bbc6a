use crate::prelude::*;

pub const CHECK: Check = Check {
    chapter: "Segmented sort",
    threads: 128,
    case,
    size: 128,
    timed_size: 1 << 18,
    budget: &[(Instructions, 40_000)],
    hints: &[
        "`warp::shuffle_xor(key, flip)` is the other lane's key. Both lanes must call it.",
        "The other lane is `lane ^ flip`. Take the `min` if this one is lower, and else the `max`.",
    ],
};

fn case(draw: &mut Draw, n: usize) -> Case {
    let offsets = draw.offsets(32, n);
    let keys = draw.words(offsets[n] as usize);
    let segments = Segments::csr(&offsets, keys.len()).expect("the offsets ascend");
    let mut sorted = keys.clone();
    oracle::sort_segments(&mut sorted, &segments, Order::new());
    Case::new(n.div_ceil(4))
        .input("offsets", &offsets)
        .updated("keys", &keys, sorted)
}
