//! `elect.sync`, `mbarrier`, bulk copies and `wmma`.

use warpladder_sim::{Card, Config, FaultKind};

use crate::harness::{faults, gives, kernel, run_ptx};

/// A barrier at the end of the tile, for `count` arrivals.
fn barrier(count: u32) -> String {
    format!(
        "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [%tile+1016], {count}; bar.sync 0;"
    )
}

fn wait(label: &str, parity: u32) -> String {
    format!(
        "{label}: mbarrier.try_wait.parity.shared.b64 %p1, [%tile+1016], {parity}; @!%p1 bra {label};"
    )
}

const ARRIVE: &str = "mbarrier.arrive.shared.b64 %d7, [%tile+1016];";
const READ_MIRRORED: &str =
    "xor.b32 %r0, %t, 63; mad.lo.u32 %r0, %r0, 4, %tile; ld.shared.u32 %v, [%r0];";
/// Fills `%out` from word 512 with each thread's number.
const SOURCE: &str = "st.global.u32 [%mine+2048], %t;";

#[test]
fn the_lowest_member_is_elected() {
    let body = "setp.lt.u32 %p0, %laneid, 5; @%p0 bra done; elect.sync %v|%p1, 0xffffffe0; @%p1 add.u32 %v, %v, 100; done:";
    gives([1, 64], body, |i| match i % 32 {
        ..5 => 0,
        5 => 105,
        _ => 5,
    });
}

#[test]
fn a_phase_orders_its_arrivals_before_its_waits() {
    let (start, store) = (barrier(64), "st.shared.u32 [%cell], %t;");
    let exchange = format!("{store} {ARRIVE} {} {READ_MIRRORED}", wait("first", 0));
    let again = format!(
        "{ARRIVE} second: mbarrier.test_wait.shared.b64 %p1, [%tile+1016], %d7; @!%p1 bra second;
        add.u32 %v, %v, 100; st.shared.u32 [%cell], %v; {ARRIVE} {} {READ_MIRRORED}",
        wait("third", 0)
    );
    gives([2, 64], &format!("{start} {exchange} {again}"), |i| {
        i % 64 + 100
    });
    for racy in [
        format!("{store} {ARRIVE} {READ_MIRRORED}"),
        format!("{ARRIVE} {store} {} {READ_MIRRORED}", wait("first", 0)),
        exchange.replace("arrive.", "arrive.relaxed.cta."),
        format!("{exchange} {store}"),
    ] {
        faults(FaultKind::Race, [1, 64], &format!("{start} {racy}"));
    }
}

#[test]
fn threads_that_drop_out_are_not_waited_for_again() {
    let body = format!(
        "{} setp.ge.u32 %p2, %t, 40; @%p2 mbarrier.arrive_drop.shared.b64 _, [%tile+1016]; @%p2 bra done;
        {ARRIVE} {} {ARRIVE} {} mov.u32 %v, 1; done:",
        barrier(64),
        wait("first", 0),
        wait("second", 1)
    );
    gives([1, 64], &body, |i| u32::from(i < 40));
}

#[test]
fn a_misused_mbarrier_is_a_fault() {
    let never_full = format!("{} {ARRIVE} {}", barrier(33), wait("first", 0));
    let too_many = barrier(4) + "mbarrier.arrive.shared.b64 _, [%tile+1016], 5;";
    for (kind, body, message) in [
        (FaultKind::Deadlock, &*never_full, "nothing can end"),
        (FaultKind::Trap, ARRIVE, "not been initialized"),
        (FaultKind::Trap, &barrier(0), "for 0 arrivals"),
        (FaultKind::Trap, &too_many, "has 4 pending"),
        (
            FaultKind::Misaligned,
            "mbarrier.init.shared.b64 [%tile+4], 1;",
            "",
        ),
    ] {
        assert!(
            faults(kind, [1, 32], body).to_string().contains(message),
            "{body}"
        );
    }
    let older = run_ptx(
        Config::default().card(Card::A100),
        [1, 32],
        &kernel(&never_full),
    );
    assert!(older.is_err_and(|error| error.to_string().contains("needs sm_90")));
}

#[test]
fn a_copy_is_in_flight_until_its_phase_is_seen_to_end() {
    let bulk = format!(
        "{SOURCE} {} @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [%tile+1016], 256;
        @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%tile], [%out+2048], 256, [%tile+1016];",
        barrier(1)
    );
    let copy = format!(
        "{SOURCE} {} cp.async.ca.shared.global [%cell], [%mine+2048], 4;",
        barrier(64)
    );
    for start in [
        bulk.clone(),
        format!("{copy} cp.async.mbarrier.arrive.noinc.shared.b64 [%tile+1016];"),
        format!("{copy} cp.async.mbarrier.arrive.shared.b64 [%tile+1016]; {ARRIVE}"),
    ] {
        gives(
            [1, 64],
            &format!("{start} {} {READ_MIRRORED} {SOURCE}", wait("first", 0)),
            |i| 63 - i,
        );
        faults(
            FaultKind::Race,
            [1, 64],
            &format!("{start} bar.sync 0; {READ_MIRRORED}"),
        );
        faults(
            FaultKind::Race,
            [1, 64],
            &format!("{start} bar.sync 0; {SOURCE}"),
        );
    }
    let too_few_bytes = bulk.replacen("256", "512", 1) + &wait("first", 0);
    faults(FaultKind::Deadlock, [1, 32], &too_few_bytes);
    faults(
        FaultKind::Misaligned,
        [1, 64],
        &bulk.replace("out+2048", "out+2052"),
    );
}

#[test]
fn a_bulk_copy_is_checked_and_counted_to_its_last_piece() {
    let copy = |to: &str, from: &str, meanwhile: &str| {
        format!(
            "{} @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [%tile+1016], 512;
            @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [{to}], [{from}], 512, [%tile+1016];
            {meanwhile} {}",
            barrier(1),
            wait("first", 0)
        )
    };
    let written = |meanwhile: &str| copy("%tile", "%out+1808", meanwhile);
    let fresh = |read: &str| {
        let source = "st.global.u32 [%fresh+504], 7;";
        format!("{source} {} {read}", copy("%tile", "%fresh", ""))
    };
    let beside =
        "st.global.u32 [%out+2320], 1; st.global.u32 [%out+1804], 1; st.shared.u32 [%tile+512], 1;";
    gives([1, 1], &written(beside), |_| 0);
    gives([1, 1], &fresh("ld.shared.u32 %v, [%tile+504];"), |_| 7);
    let before = |access: &str| {
        format!(
            "setp.eq.u32 %p2, %t, 1; {}",
            written("").replace("bar.sync 0;", &format!("bar.sync 0; @%p2 {access}"))
        )
    };
    for (kind, body, place) in [
        (
            FaultKind::Race,
            before("st.global.u32 [%out+2316], 1;"),
            2304..2320,
        ),
        (
            FaultKind::Race,
            before("ld.shared.u32 %v, [%tile+508];"),
            496..512,
        ),
        (
            FaultKind::Race,
            written("@%p0 st.global.u32 [%out+2316], 1;"),
            2316..2317,
        ),
        (
            FaultKind::Race,
            written("@%p0 ld.shared.u32 %v, [%tile+508];"),
            508..509,
        ),
        (
            FaultKind::OutOfBounds,
            copy("%tile", "%out+3600", ""),
            4096..4097,
        ),
        (
            FaultKind::OutOfBounds,
            copy("%tile+528", "%out", ""),
            1024..1025,
        ),
        (FaultKind::Misaligned, copy("%tile+8", "%out", ""), 8..9),
        (
            FaultKind::Uninitialized,
            fresh("ld.shared.u32 %v, [%tile+508];").replacen(
                "st.",
                "setp.eq.u32 %p2, %t, 0; @%p2 st.",
                1,
            ),
            508..509,
        ),
    ] {
        let report = faults(kind, [1, 2], &body);
        let found = report.findings[0].place.as_ref();
        assert!(
            found.is_some_and(|it| place.contains(&it.offset)),
            "{report}"
        );
    }
    // The thread's own result is one more sector.
    let totals = crate::harness::run([1, 1], &written("")).profile.totals;
    assert_eq!((totals.sectors_moved, totals.sectors_needed), (18, 17));
}

#[test]
fn fragments_multiply_in_every_shape_and_layout() {
    // Byte `i` of the tile holds this.
    let byte = |i: usize| i32::from((i * 7 + i / 16) as i8);
    let fill = "mov.u32 %r0, %t; fill: shr.u32 %r1, %r0, 4; mad.lo.u32 %r1, %r0, 7, %r1; add.u32 %r2, %tile, %r0;
        st.shared.u8 [%r2], %r1; add.u32 %r0, %r0, 32; setp.lt.u32 %p0, %r0, 1024; @%p0 bra fill;";
    let sums = "{%r8, %r9, %r10, %r11, %r12, %r13, %r14, %r15}";
    for (m, n, a, b) in [
        (16, 16, "%r0, %r1", "%r4, %r5"),
        (32, 8, "%r0, %r1, %r2, %r3", "%r4"),
        (8, 32, "%r0", "%r4, %r5, %r6, %r7"),
    ] {
        for layouts in 0..8 {
            let [of_a, of_b, of_d] =
                [1, 2, 4].map(|bit| if layouts & bit == 0 { "row" } else { "col" });
            let shape = format!("m{m}n{n}k16");
            let at = |layout, [row, column]: [usize; 2], [rows, columns]: [usize; 2]| match layout {
                "row" => row * columns + column,
                _ => column * rows + row,
            };
            let body = format!(
                "{fill} wmma.load.a.sync.aligned.{of_a}.{shape}.shared.s8 {{{a}}}, [%tile];
                wmma.load.b.sync.aligned.{of_b}.{shape}.shared.s8 {{{b}}}, [%tile+512];
                wmma.load.c.sync.aligned.row.{shape}.global.s32 {sums}, [%out];
                wmma.mma.sync.aligned.{of_a}.{of_b}.{shape}.s32.s8.s8.s32 {sums}, {{{a}}}, {{{b}}}, {sums};
                wmma.store.d.sync.aligned.{of_d}.{shape}.global.s32 [%out+2048], {sums};"
            );
            let out = crate::harness::run([1, 32], &body).out;
            for (row, column) in (0..m * n).map(|i| (i / n, i % n)) {
                let term = |k| {
                    byte(at(of_a, [row, k], [m, 16])) * byte(512 + at(of_b, [k, column], [16, n]))
                };
                let sum: i32 = (0..16).map(term).sum();
                assert_eq!(
                    out[512 + at(of_d, [row, column], [m, n])] as i32,
                    sum,
                    "{shape} {of_a} {of_b} {of_d}"
                );
            }
        }
    }
    let overrun = format!("wmma.load.c.sync.aligned.row.m16n16k16.shared.f32 {sums}, [%tile], 20;");
    faults(FaultKind::OutOfBounds, [1, 32], &overrun);
}
