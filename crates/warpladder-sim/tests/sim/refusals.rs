//! Bad PTX, bad launches and the stated limits end in errors that name their cause.

use warpladder_sim::{Card, Config, Error, Gpu, Launch, Module};

use crate::harness::{kernel, run_ptx};

#[track_caller]
fn refusal(config: Config, shape: [u32; 2], ptx: &str) -> String {
    match run_ptx(config, shape, ptx) {
        Err(Error::Fault(report)) => panic!("it ran: {report}"),
        Err(error) => error.to_string(),
        Ok(_) => panic!("it ran"),
    }
}

#[test]
fn what_is_not_understood_is_refused_with_its_line_before_the_run() {
    for (statement, cause) in [
        (
            "wgmma.fence.sync.aligned;",
            "`wgmma.fence.sync.aligned`: this instruction needs `.target sm_90a`",
        ),
        ("add.u32.wobble %v, 1, 2;", "`.wobble`"),
        ("prmt.b32.f4e %v, 1, 2, 3;", "prmt.b32.f4e"),
        ("add.u32 %v, %nothing, 2;", "`%nothing` is not declared"),
        ("add.u32 %v, %r16, 2;", "`%r16` is not declared"),
        (
            "add.u64 %v, 1, 2;",
            "`%v` is not a register of the right type",
        ),
        ("add.u32 %v, 1;", "expected 3 operands"),
        ("bra NOWHERE;", "`NOWHERE`"),
        ("call fopen;", "`fopen` has no body"),
        ("shfl.up.b32 %v, %t, 1, 0;", "`.sync`"),
        (
            "tex.1d.v4.f32.s32 {%r0, %r1, %r2, %r3}, [%d0, {%t}];",
            "textures",
        ),
        ("add.u32 %v %t, 1;", "expected `,` or `;`"),
        (".shared .b8 more[49152];", "static shared memory"),
        (".local .b8 deep[70000];", "local memory"),
    ] {
        let ptx = kernel(&format!("trap;\n{statement}"));
        let line = ptx.lines().position(|line| line == statement).unwrap() + 1;
        let message = refusal(Config::default(), [1, 1], &ptx);
        assert!(
            message.starts_with(&format!("PTX line {line}: ")) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn text_that_is_not_whole_ptx_is_refused() {
    let whole = kernel("");
    for (text, cause) in [
        ("", "expected `.version`"),
        ("__global__ void f() {}", "expected `.version`"),
        (&whole[..whole.len() - 1], "never closed"),
        (
            &whole.replace("address_size 64", "address_size 32"),
            "address_size 64",
        ),
        (
            &whole.replace("test", "other"),
            r#"no kernel `test`; its kernels include ["other"]"#,
        ),
        (&" ".repeat((64 << 20) + 1), "limit"),
    ] {
        let message = refusal(Config::default(), [1, 1], text);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let clean = kernel("//1\nmov.u32 %v, %t;") + "\n//@file 1 a.rs\n//@site 1 1:7:1\n";
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let [clean, saved] =
        [clean, saved].map(|ptx| run_ptx(Config::default(), [1, 32], &ptx).unwrap());
    assert_eq!((clean.out, clean.profile), (saved.out, saved.profile));
}

#[test]
fn a_card_runs_only_what_it_has() {
    let on = |card| Config::default().card(card);
    for ptx in [
        kernel("redux.sync.add.u32 %v, %t, -1;"),
        kernel("").replace("sm_75", "sm_80"),
    ] {
        assert!(refusal(on(Card::T4), [1, 32], &ptx).contains("needs sm_80, and the T4 is sm_75"));
        assert!(run_ptx(on(Card::A10), [1, 32], &ptx).is_ok());
    }
    let module = Module::parse(".version 7.8 .target sm_75 .entry empty() {}").unwrap();
    let launch = |card, bytes| {
        Gpu::new(on(card)).launch(
            &module,
            "empty",
            Launch::new([1; 3], [1; 3]).shared_bytes(bytes),
            &[],
        )
    };
    assert!(launch(Card::T4, 65_536).is_ok() && launch(Card::H100, 232_448).is_ok());
    assert!(launch(Card::T4, 65_537).is_err() && launch(Card::H100, usize::MAX).is_err());
}

#[test]
fn a_launch_must_fit() {
    let bounded = kernel("").replace("fresh) {", "fresh) .maxntid 64, 1, 1 {");
    for (shape, ptx, cause) in [
        ([0, 1], &kernel(""), "the grid [0, 1, 1]"),
        ([1, 1025], &kernel(""), "1 to 1024 threads"),
        ([1, 65], &bounded, ".maxntid"),
        (
            [i32::MAX as u32, 1024],
            &kernel(""),
            "the simulator's limit",
        ),
        (
            [1, 1],
            &kernel("").replace("fresh) {", "fresh, .param .u32 n) {"),
            "arguments of [8, 8, 4] bytes",
        ),
    ] {
        let message = refusal(Config::default(), shape, ptx);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_endless_loop_that_keeps_working_meets_the_budget() {
    let ptx = kernel("LOOP: add.u32 %v, %v, 1; st.global.u32 [%mine], %v; bra LOOP;");
    let message = refusal(Config::default().max_instructions(10_000), [1, 32], &ptx);
    assert!(
        message.contains("limit of 10000 warp instructions"),
        "{message}"
    );
}

#[test]
fn calls_that_multiply_without_end_are_refused() {
    let doubling: String = (1..40)
        .map(|n| format!(".func f{n}() {{ call f{0}; call f{0}; }}\n", n - 1))
        .collect();
    let ptx = kernel("call f39;") + ".func f0() { ret; }\n" + &doubling;
    assert!(refusal(Config::default(), [1, 1], &ptx).contains("over the limit"));
}
