//! Divergence, reconvergence, barriers, warp instructions and forward progress.

use crate::harness::gives;

#[test]
fn lanes_reconverge_after_a_branch_laid_out_backwards() {
    let body = "and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra EVEN; bra ODD;
        JOIN: activemask.b32 %r1; add.u32 %v, %v, %r1; bra END;
        EVEN: mov.u32 %v, 11; bra JOIN;
        ODD: mov.u32 %v, 21; bra JOIN;
        END:";
    gives([2, 64], body, |i| 10 + i % 2 * 10);
}

#[test]
fn lanes_reconverge_at_each_lap_and_after_the_loop() {
    let body = "mov.u32 %r0, 0;
        HEAD: setp.ge.u32 %p0, %r0, %t; @%p0 bra DONE;
        activemask.b32 %r1; popc.b32 %r1, %r1; add.u32 %v, %v, %r1; add.u32 %r0, %r0, 1;
        and.b32 %r2, %t, 1; setp.eq.u32 %p1, %r2, 0; @%p1 bra HEAD;
        add.u32 %r3, %r0, 1; bra HEAD;
        DONE: activemask.b32 %r1; sub.u32 %v, %v, %r1;";
    gives([1, 32], body, |t| {
        (0..t).map(|lap| 31 - lap).sum::<u32>() + 1
    });
}

#[test]
fn a_lock_is_passed_between_the_lanes_of_a_warp() {
    let body = "SPIN: atom.acquire.gpu.global.cas.b32 %r0, [%out+4000], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra SPIN;
        ld.global.u32 %r1, [%out+4004]; add.u32 %r1, %r1, 1; st.global.u32 [%out+4004], %r1;
        st.release.gpu.global.u32 [%out+4000], 0;
        red.release.gpu.global.add.u32 [%out+4008], 1;
        WAIT: ld.acquire.gpu.global.u32 %r2, [%out+4008]; setp.ne.u32 %p0, %r2, 80; @%p0 bra WAIT;
        ld.global.u32 %v, [%out+4004];";
    gives([2, 40], body, |_| 80);
}

#[test]
fn barriers_reduce_over_the_block() {
    let body = "setp.lt.u32 %p0, %t, 37; bar.red.popc.u32 %v, 0, %p0;
        bar.red.and.pred %p1, 0, %p0; @%p1 add.u32 %v, %v, 100;
        bar.red.or.pred %p1, 0, !%p0; @%p1 add.u32 %v, %v, 1000;";
    gives([3, 70], body, |_| 1037);
}

#[test]
fn a_named_barrier_hands_data_from_one_warp_to_another() {
    let body = "setp.ge.u32 %p0, %t, 32; @%p0 bra OTHERS;
        st.shared.u32 [%cell], %t; bar.arrive 1, 64; bra END;
        OTHERS: setp.ge.u32 %p0, %t, 64; @%p0 bra END;
        bar.sync 1, 64; ld.shared.u32 %v, [%cell+-128];
        END:";
    gives([1, 96], body, |t| if t / 32 == 1 { t - 32 } else { 0 });
}

#[test]
fn shuffles_in_two_arms_meet() {
    let body = "setp.lt.u32 %p0, %t, 16; @%p0 bra LOW;
        add.u32 %r0, %t, 100; shfl.sync.bfly.b32 %v, %r0, 16, 31, -1; bra END;
        LOW: shfl.sync.bfly.b32 %v, %t, 16, 31, -1;
        END:";
    gives([1, 32], body, |t| if t < 16 { t + 116 } else { t - 16 });
}

#[test]
fn the_halves_of_a_warp_vote_apart() {
    let body = "and.b32 %r0, %t, 16; shl.b32 %r0, 0xffff, %r0; setp.ge.u32 %p0, %t, 12; vote.sync.ballot.b32 %v, %p0, %r0;";
    gives([1, 32], body, |t| if t < 16 { 0xf000 } else { 0xffff_0000 });
}

#[test]
fn scopes_keep_their_own_registers_labels_and_shared_arrays() {
    let scope = |n: u32| {
        format!(
            "{{ .reg .b32 at; .reg .pred p; .shared .align 4 .b8 own[128]; mov.u32 at, own; mad.lo.u32 %r{n}, %t, 4, at;
               setp.eq.u32 p, %t, 99; @p bra SKIP; st.shared.u32 [%r{n}], {n}; SKIP: }}"
        )
    };
    let body = scope(1)
        + &scope(2)
        + "ld.shared.u32 %r1, [%r1]; ld.shared.u32 %r2, [%r2]; mad.lo.u32 %v, %r1, 10, %r2;";
    gives([1, 32], &body, |_| 12);
}

#[test]
fn one_generic_access_reaches_three_spaces() {
    let body = ".local .align 4 .b8 depot[8]; mov.u64 %d0, depot; cvta.local.u64 %d0, %d0;
        cvt.u64.u32 %d1, %cell; cvta.shared.u64 %d1, %d1; rem.u32 %r0, %t, 3;
        setp.eq.u32 %p0, %r0, 0; selp.b64 %d0, %d0, %d1, %p0; setp.eq.u32 %p0, %r0, 2; selp.b64 %d0, %mine, %d0, %p0;
        st.u32 [%d0], %i; ld.u32 %v, [%d0];";
    gives([2, 48], body, |i| i);
}
