use crate::prelude::*;

pub const CHECK: Check = Check {
    chapter: "Threads and memory",
    threads: 256,
    case,
    size: 4096,
    timed_size: 1 << 22,
    budget: &[(Sectors, 1024)],
    hints: &[
        "`grid::thread_index()` numbers the threads of all blocks. Let it be the item's index.",
        "`input.get(index)` is `None` past the end. Otherwise, `output.write(index, ..)`.",
    ],
};

fn case(draw: &mut Draw, n: usize) -> Case {
    let input = draw.words(n);
    let doubled = input.iter().map(|item| item.wrapping_mul(2)).collect();
    Case::new(n.div_ceil(256))
        .input("input", &input)
        .output("output", doubled)
}
