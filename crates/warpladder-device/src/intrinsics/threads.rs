//! Instructions that tell a thread where it is, and let it meet other threads.

llvm_intrinsics! {
    fn thread_index() -> u32 = "llvm.nvvm.read.ptx.sreg.tid.x";
    fn block_index() -> u32 = "llvm.nvvm.read.ptx.sreg.ctaid.x";
    fn block_size() -> u32 = "llvm.nvvm.read.ptx.sreg.ntid.x";
    fn grid_size() -> u32 = "llvm.nvvm.read.ptx.sreg.nctaid.x";
    fn lanes_below() -> u32 = "llvm.nvvm.read.ptx.sreg.lanemask.lt";

    fn barrier(id: u32) = "llvm.nvvm.barrier.cta.sync.aligned.all";
    fn barrier_or(id: u32, vote: bool) -> bool = "llvm.nvvm.barrier.cta.red.or.aligned.all";
    fn warp_barrier(lanes: u32) = "llvm.nvvm.bar.warp.sync";
    fn ballot(lanes: u32, vote: bool) -> u32 = "llvm.nvvm.vote.ballot.sync";
    fn any(lanes: u32, vote: bool) -> bool = "llvm.nvvm.vote.any.sync";

    fn shuffle_up(lanes: u32, word: u32, by: u32, limit: u32) -> u32 = "llvm.nvvm.shfl.sync.up.i32";
    fn shuffle_down(lanes: u32, word: u32, by: u32, limit: u32) -> u32 = "llvm.nvvm.shfl.sync.down.i32";
    fn shuffle_xor(lanes: u32, word: u32, flip: u32, limit: u32) -> u32 = "llvm.nvvm.shfl.sync.bfly.i32";
    fn shuffle_from(lanes: u32, word: u32, lane: u32, limit: u32) -> u32 = "llvm.nvvm.shfl.sync.idx.i32";
}

instructions! {
    fn thread_index_afresh() -> (index: reg32) = "mov.u32 {index}, %tid.x;";
    fn copy(word: reg32) -> (copy: reg32) = "mov.b32 {copy}, {word};";
}

// Left to itself, LLVM spends six instructions on each bit of `warp::match_bits`. With these it
// takes two and a half, because one predicate serves both the ballot and the `not`. That is done as
// -1 x - 1, by the multiplier, which has time to spare.
instructions! {
    fn and(word: reg32, mask: reg32) -> (flag: reg32) = "and.b32 {flag}, {word}, {mask};";
    fn and_of_three(a: reg32, b: reg32, c: reg32) -> (all: reg32) = "lop3.b32 {all}, {a}, {b}, {c}, 0x80;";
    fn not_if_zero(word: reg32, flag: reg32, ones: reg32) -> (result: reg32) =
        "{{ .reg .pred p; setp.eq.u32 p, {flag}, 0; mov.b32 {result}, {word}; @p mad.lo.s32 {result}, {result}, {ones}, -1; }}";
}

// `ilog2` would be a count of leading zeros, which is this and two subtractions.
instructions! {
    fn highest_bit(mask: reg32) -> (bit: reg32) = "bfind.u32 {bit}, {mask};";
}
