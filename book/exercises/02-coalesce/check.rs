use crate::prelude::*;

pub const CHECK: Check = Check {
    chapter: "Threads and memory",
    threads: 128,
    case,
    size: 4096,
    timed_size: 1 << 22,
    budget: &[(Sectors, 1536)],
    hints: &[
        "Fix `k`, and list the indices that the 32 threads of a warp ask for together.",
        "Neighbouring threads should take neighbouring items, and step by `THREADS`.",
    ],
};

fn case(draw: &mut Draw, n: usize) -> Case {
    let (a, b) = (draw.words(n), draw.words(n));
    let sums = a.iter().zip(&b).map(|(a, b)| a.wrapping_add(*b)).collect();
    Case::new(n.div_ceil(128 * 8))
        .input("a", &a)
        .input("b", &b)
        .output("sums", sums)
}
