//! Hopper's asynchronous instructions: bulk copies, the barriers that they report to, and `wgmma`.

instructions! {
    fn initialize(barrier: reg32, arrivals: reg32) = "mbarrier.init.shared.b64 [{barrier}], {arrivals};";
    fn fence_proxy() = "fence.proxy.async.shared::cta;";
    fn arrive(barrier: reg32) = "mbarrier.arrive.shared.b64 _, [{barrier}];";
    fn arrive_expecting(barrier: reg32, bytes: reg32) =
        "mbarrier.arrive.expect_tx.shared.b64 _, [{barrier}], {bytes};";
    fn try_wait(barrier: reg32, parity: reg32) -> (has_ended: reg32) =
        "{{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [{barrier}], {parity}; selp.u32 {has_ended}, 1, 0, p; }}";
    fn copy_bulk(to: reg32, from: reg64, bytes: reg32, barrier: reg32) =
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [{to}], [{from}], {bytes}, [{barrier}];";

    fn commit() = "wgmma.commit_group.sync.aligned;";
    fn wait_for_all_but_one() = "wgmma.wait_group.sync.aligned 1;";
}

/// Wraps instructions that name a thread's 128 sums. Those that only order name them in a comment,
/// so that the compiler moves no use of a sum across.
macro_rules! on_sums {
    ($sums:tt $(fn $name:ident($way:ident $(, $input:ident)*) = $before:literal, $after:literal;)*) => {$(
        on_sums!(@one $sums $name($way $(, $input)*) $before $after);
    )*};
    (@one [$($i:literal)*] $name:ident($way:ident $(, $input:ident)*) $before:literal $after:literal) => {
        #[inline(always)]
        #[allow(unused_variables)]
        pub(crate) fn $name(sums: &mut [f32; 128], $($input: u64),*) {
            #[cfg(not(target_arch = "nvptx64"))]
            crate::intrinsics::device_only();
            #[cfg(target_arch = "nvptx64")]
            // SAFETY: the instruction touches only its operands and the shared memory that they
            // describe, for which the launcher of the kernel vouches.
            unsafe {
                core::arch::asm!(
                    concat!($before, "{{{0}", $(",{", $i, "}",)* "}}", $after),
                    $way(reg32) sums[0],
                    $($way(reg32) sums[$i],)*
                    $($input = in(reg64) $input,)*
                    options(nostack)
                );
            }
        }
    };
}

on_sums! {
    [
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
        35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65
        66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96
        97 98 99 100 101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116 117 118 119 120
        121 122 123 124 125 126 127
    ]
    fn fence(inout) = "wgmma.fence.sync.aligned; // ", "";
    fn multiply_bf16(out, rows, columns) =
        "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 ",
        ", {rows}, {columns}, 0, 1, 1, 0, 0;";
    fn multiply_add(inout, rows, columns) =
        "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 ", ", {rows}, {columns}, 1, 1, 1, 0, 0;";
    fn wait_for_all(inout) = "wgmma.wait_group.sync.aligned 0; // ", "";
}
