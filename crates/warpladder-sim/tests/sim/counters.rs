//! Instructions, sectors, bank conflicts, atomics and barriers.

use warpladder_sim::Counters;

use crate::harness::run;

/// The counters of the last line of `body`, on one warp.
fn last_line(body: &str) -> Counters {
    let lines = run([1, 32], body).profile.lines;
    lines[lines.len() - 2].counters
}

#[test]
fn sectors_follow_the_stride() {
    for (stride, moved, needed) in [(0, 1, 1), (4, 4, 4), (8, 8, 4), (64, 32, 4)] {
        let counters = last_line(&format!(
            "mad.wide.u32 %d0, %t, {stride}, %fresh;\nld.global.u32 %r0, [%d0];"
        ));
        assert_eq!(
            (counters.sectors_moved, counters.sectors_needed),
            (moved, needed),
            "stride {stride}"
        );
    }
}

#[test]
fn bank_conflicts_follow_the_stride() {
    for (stride, load, conflicts) in [
        (0, "u32 %r1", 0),
        (4, "u32 %r1", 0),
        (8, "u32 %r1", 1),
        (12, "u32 %r1", 0),
        (32, "u32 %r1", 7),
        (8, "u64 %d0", 0),
        (16, "u64 %d0", 2),
    ] {
        let counters = last_line(&format!(
            "mad.lo.u32 %r0, %t, {stride}, %tile;\nld.shared.{load}, [%r0];"
        ));
        assert_eq!(
            counters.bank_conflicts, conflicts,
            "{load} at stride {stride}"
        );
    }
}

#[test]
fn a_divergent_instruction_counts_its_lanes() {
    let counters =
        last_line("setp.ge.u32 %p0, %t, 5; @%p0 bra END;\nred.global.add.u64 [%out+4000], 1; END:");
    assert_eq!(
        (
            counters.warp_instructions,
            counters.active_lanes,
            counters.atomics
        ),
        (1, 5, 5)
    );
}

#[test]
fn a_barrier_counts_once_for_each_block() {
    assert_eq!(
        run([3, 128], "bar.sync 0; bar.sync 0;")
            .profile
            .totals
            .barriers,
        6
    );
}
