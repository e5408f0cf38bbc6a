//! `wgmma` and `setmaxnreg`.

use warpladder_sim::{Card, Config, Error, FaultKind, Gpu, Launch, Module, Profile};

const FENCE: &str = "wgmma.fence.sync.aligned;";
const COMMIT: &str = "wgmma.commit_group.sync.aligned;";
const WAIT: &str = "wgmma.wait_group.sync.aligned 0;";
const INPUT_BYTES: usize = 1 << 16;
/// Of `%pool`. Its last 64 bytes are for barriers.
const SHARED_BYTES: usize = INPUT_BYTES + 64;

/// Item `index` of the input, a small whole number.
fn item(index: usize) -> f32 {
    ((index as u32).wrapping_mul(0x9e37_79b9) >> 13) as f32 % 7.0 - 3.0
}

/// Runs `body`, and returns each thread's 128 registers `%s`, which start as its number.
fn run(
    config: Config,
    [blocks, threads]: [u32; 2],
    body: &str,
) -> Result<(Vec<f32>, Profile), Error> {
    let each = |line: &dyn Fn(usize) -> String| String::from_iter((0..128).map(line));
    let module = Module::parse(&format!(
        ".version 8.0\n.target sm_90a\n.address_size 64\n.extern .shared .align 1024 .b8 pool[];
        .entry test(.param .u64 input, .param .u64 out) {{
        .reg .b32 %t, %pool, %r<16>, %s<128>; .reg .b64 %in, %out, %a, %b, %d<4>; .reg .pred %p<4>;
        ld.param.u64 %in, [input]; ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mov.u32 %pool, pool;
        mad.lo.u32 %r0, %ctaid.x, %ntid.x, %t; mad.wide.u32 %out, %r0, 512, %out;\n{}{body}\n{}}}",
        each(&|i| format!("cvt.rn.f32.u32 %s{i}, %t;\n")),
        each(&|i| format!("st.global.b32 [%out+{}], %s{i};\n", 4 * i)),
    ))?;
    let half = |value: f32| match value.to_bits() {
        bits if value == 0.0 || body.contains("bf16") => (bits >> 16) as u16,
        bits => (bits >> 16 & 0x8000 | (((bits & 0x7fff_ffff) >> 13) - (112 << 10))) as u16,
    };
    let items = (0..INPUT_BYTES / 2).flat_map(|index| half(item(index)).to_le_bytes());
    let mut bytes = vec![0; (blocks * threads) as usize * 512];
    let mut gpu = Gpu::new(config.deny_warnings(true));
    let (input, out) = (gpu.alloc(INPUT_BYTES)?, gpu.alloc(bytes.len())?);
    gpu.write(input, &Vec::from_iter(items))?;
    let launch = Launch::new([blocks, 1, 1], [threads, 1, 1]).shared_bytes(SHARED_BYTES);
    let arguments = [input, out].map(u64::to_le_bytes);
    let profile = gpu.launch(&module, "test", launch, &[&arguments[0], &arguments[1]])?;
    gpu.read(out, &mut bytes)?;
    let sums = bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it));
    Ok((sums.collect(), profile))
}

/// Under several schedules, no check fires. Returns the registers.
#[track_caller]
fn clean(shape: [u32; 2], body: &str) -> Vec<f32> {
    let [first, others @ ..] = [0, 1, 2].map(|seed| run(Config::default().seed(seed), shape, body));
    let first = first.unwrap_or_else(|error| panic!("{error}")).0;
    assert!(others.into_iter().all(|it| it.unwrap().0 == first));
    first
}

#[track_caller]
fn finds(kind: FaultKind, text: &str, threads: u32, body: &str) {
    for seed in 0..3 {
        match run(Config::default().seed(seed), [1, threads], body) {
            Err(Error::Fault(report)) => assert!(
                report.findings.iter().any(|it| it.kind == kind)
                    && report.to_string().contains(text),
                "{report}"
            ),
            other => panic!("seed {seed}: no {kind}, but {:?}", other.err()),
        }
    }
}

/// The block copies the first `bytes` of the input to `%pool`.
fn fill(bytes: usize) -> String {
    format!(
        "{{ mul.lo.u32 %r0, %t, 16; more: cvt.u64.u32 %d0, %r0; add.u64 %d0, %d0, %in; add.u32 %r1, %r0, %pool;
        ld.global.v4.b32 {{%r4, %r5, %r6, %r7}}, [%d0]; st.shared.v4.b32 [%r1], {{%r4, %r5, %r6, %r7}};
        mad.lo.u32 %r0, %ntid.x, 16, %r0; setp.lt.u32 %p0, %r0, {bytes}; @%p0 bra more; }}\n"
    )
}

/// Sets `to` to the descriptor of the operand at `start` in `%pool`.
fn describe(to: &str, start: &str, [leading, stride]: [usize; 2], swizzle: u64) -> String {
    let fields = (leading as u64) << 12 | (stride as u64) << 28 | swizzle << 62;
    format!(
        "add.u32 %r0, %pool, {start}; bfe.u32 %r0, %r0, 4, 14; cvt.u64.u32 {to}, %r0; or.b64 {to}, {to}, {fields};\n"
    )
}

fn product(columns: usize, operands: &str) -> String {
    let sums = Vec::from_iter((0..columns / 2).map(|i| format!("%s{i}"))).join(", ");
    format!("wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.f16.f16 {{{sums}}}, {operands};\n")
}

/// A in the first 2 KiB, and a B of 64 columns in the next.
fn small_operands() -> String {
    describe("%a", "0", [128, 256], 0) + &describe("%b", "2048", [128, 256], 0)
}

const PLAIN: &str = "%a, %b, 1, 1, 1, 0, 0";

/// Holds the first `threads` to `expected(thread, row, column)`, with 64 rows to a warpgroup.
#[track_caller]
fn check(
    sums: &[f32],
    [threads, columns]: [usize; 2],
    expected: impl Fn(f32, usize, usize) -> f32,
) {
    for (thread, index) in (0..threads * columns / 2).map(|i| (i % threads, i / threads)) {
        let row = thread / 32 * 16 + thread % 32 / 4 + index / 2 % 2 * 8;
        let column = index / 4 * 8 + thread % 4 * 2 + index % 2;
        let expected = expected(thread as f32, row, column);
        assert_eq!(sums[128 * thread + index], expected, "{row}, {column}");
    }
}

#[test]
fn products_follow_their_descriptors() {
    let cases = [(0, 16), (3, 32), (2, 64), (1, 128)].map(|it| [(it, 0), (it, 1)]);
    let widths = [256, 8, 24, 200, 64, 128, 256, 136];
    for (&((mode, width), transposed), columns) in cases.as_flattened().iter().zip(widths) {
        let (leading, stride) = if transposed == 1 {
            (2048, 1024)
        } else {
            (512, 1024)
        };
        let at = |start: usize, row: usize, k: usize| {
            let linear = start
                + match (width, transposed) {
                    (16, 0) => row / 8 * stride + row % 8 * 16 + k / 8 * leading + k % 8 * 2,
                    (16, _) => row / 8 * stride + row % 8 * 2 + k / 8 * leading + k % 8 * 16,
                    (_, 0) => row / 8 * stride + row % 8 * width + k * 2,
                    _ => {
                        2 * row / width * leading + 2 * row % width + k / 8 * stride + k % 8 * width
                    }
                };
            item((linear ^ (linear >> 3 & (width - 16))) / 2)
        };
        let body = format!(
            "{} bar.sync 0; {}{} {FENCE} {} {COMMIT} {WAIT}",
            fill(INPUT_BYTES),
            describe("%a", "1024", [leading, stride], mode),
            describe("%b", "16384", [leading, stride], mode),
            product(
                columns,
                &format!("%a, %b, 1, 1, 1, {transposed}, {transposed}")
            )
        );
        let body = if mode % 2 == 0 {
            body
        } else {
            body.replace(".f16", ".bf16")
        };
        check(
            &clean([1, 128], &body),
            [128, columns],
            |start, row, column| {
                (0..16).fold(start, |sum, k| {
                    sum + at(1024, row, k) * at(16384, column, k)
                })
            },
        );
    }
}

#[test]
fn a_may_be_in_registers_b_in_a_static_array_and_both_scaled() {
    for (scales, kept, sign) in [
        ("%p1, -1, 1", 1.0, -1.0),
        ("%p2, -1, -1", 0.0, 1.0),
        ("0, 1, -1", 0.0, -1.0),
    ] {
        let body = format!(
            ".shared .b8 other[100]; .shared .align 128 .b8 own[4096]; mov.u32 %pool, own; {} bar.sync 0; {}
            setp.eq.u32 %p1, 0, 0; not.pred %p2, %p1; {FENCE} {} {COMMIT} {WAIT}",
            fill(2048),
            describe("%b", "0", [128, 256], 0),
            product(64, &format!("{{%r4, %r5, %r6, %r7}}, %b, {scales}, 0")),
        );
        check(&clean([1, 128], &body), [128, 64], |start, row, column| {
            let a = |k: usize| {
                item(
                    (row / 16 * 32 + row % 8 * 4 + k % 8 / 2) * 8
                        + k / 8 * 4
                        + row / 8 % 2 * 2
                        + k % 2,
                )
            };
            let b = |k: usize| item(column / 8 * 128 + column % 8 * 8 + k / 8 * 64 + k % 8);
            (0..16).fold(kept * start, |sum, k| sum + sign * a(k) * b(k))
        });
        finds(
            FaultKind::OutOfBounds,
            "-4",
            128,
            &format!("{body} ld.shared.u32 %r0, [%pool+-4];"),
        );
    }
}

/// Two warpgroups multiply the stages that a producer warp copies into a ring of four. A stage has
/// 128 rows of A and 256 of B, and each consumer warp frees it one lap late.
fn ring(laps: usize) -> String {
    let (full, empty) = (INPUT_BYTES, INPUT_BYTES + 32);
    let init = (0..4).map(|stage| {
        let [full, empty] = [full, empty].map(|at| at + 8 * stage);
        format!("@%p0 mbarrier.init.shared.b64 [%pool+{full}], 1; @%p0 mbarrier.init.shared.b64 [%pool+{empty}], 8;")
    });
    let stage = "and.b32 %r9, %r8, 3; mad.lo.u32 %r10, %r9, 8, %pool; mul.lo.u32 %r9, %r9, 12288; bfe.u32 %r11, %r8, 2, 1;";
    let next = format!("add.u32 %r8, %r8, 1; setp.lt.u32 %p1, %r8, {laps};");
    format!(
        "setp.eq.u32 %p0, %t, 256; {} bar.sync 0; mov.u32 %r8, 0; mov.u32 %r12, 0;
        setp.lt.u32 %p1, %t, 256; @%p1 bra consume; @!%p0 bra done;
        produce: {stage} xor.b32 %r11, %r11, 1;
        freed: mbarrier.try_wait.parity.shared.b64 %p1, [%r10+{empty}], %r11; @!%p1 bra freed;
        mbarrier.arrive.expect_tx.shared.b64 _, [%r10+{full}], 12288;
        add.u32 %r9, %r9, %pool; rem.u32 %r0, %r8, 5; mad.wide.u32 %d0, %r0, 12288, %in;
        cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r9], [%d0], 12288, [%r10+{full}];
        {next} @%p1 bra produce; bra done;
        consume: {stage}
        filled: mbarrier.try_wait.parity.shared.b64 %p1, [%r10+{full}], %r11; @!%p1 bra filled;
        shr.u32 %r1, %t, 7; mad.lo.u32 %r1, %r1, 1024, %r9; add.u32 %r2, %r9, 4096; {}{}
        {FENCE} {} {COMMIT} wgmma.wait_group.sync.aligned 1; bar.warp.sync -1;
        setp.ne.u32 %p1, %r8, 0; setp.eq.and.u32 %p1, %laneid, 0, %p1;
        @%p1 mbarrier.arrive.shared.b64 _, [%r12+{empty}]; mov.u32 %r12, %r10;
        {next} @%p1 bra consume; {WAIT} done:",
        String::from_iter(init),
        describe("%a", "%r1", [2048, 128], 0),
        describe("%b", "%r2", [4096, 128], 0),
        product(256, PLAIN),
    )
}

#[test]
fn a_ring_of_stages_may_be_refilled_only_after_the_wait() {
    let body = ring(10);
    check(&clean([5, 288], &body), [256, 256], |start, row, column| {
        (0..10 * 16).fold(start, |sum, term| {
            let (stage, k) = (term / 16 % 5 * 6144, term % 16);
            let at = |rows: usize, row: usize| stage + (k / 8 * rows + row) * 8 + k % 8;
            sum + item(at(128, row)) * item(2048 + at(256, column))
        })
    });
    for (sound, racy) in [("aligned 1;", "aligned 2;"), (COMMIT, "")] {
        finds(
            FaultKind::Race,
            "lets its operands be written",
            288,
            &body.replace(sound, racy),
        );
    }
}

#[test]
fn operands_are_read_from_the_start_of_a_product_to_its_wait() {
    let (fill, product) = (fill(4096), small_operands() + &product(64, PLAIN) + COMMIT);
    let race = |body: String| finds(FaultKind::Race, "a `wgmma` reads bytes", 128, &body);
    clean(
        [1, 128],
        &format!("{fill} bar.sync 1, 128; {product} {WAIT} {fill}"),
    );
    race(format!("{fill} {product} {WAIT}"));
    race(format!(
        "{fill} bar.sync 0; {product} bar.sync 0; {fill} {WAIT}"
    ));
    race(format!(
        "{fill} bar.sync 0; {product} {WAIT} {fill} {product} {WAIT}"
    ));
    let copy = "mad.lo.u32 %r0, %t, 16, %pool; cp.async.cg.shared.global [%r0], [%in], 16;";
    race(format!(
        "{fill} bar.sync 0; {copy} bar.sync 0; {product} {WAIT}"
    ));
    clean(
        [1, 128],
        &format!("{fill} bar.sync 0; {copy} cp.async.wait_all; {product} {WAIT}"),
    );
}

#[test]
fn registers_are_held_until_the_wait() {
    let start = format!("{} bar.sync 0; {}", fill(4096), small_operands());
    let first = product(64, "{%r4, %r5, %r6, %r7}, %b, 1, 1, 1, 0");
    for (using, action) in [
        ("add.f32 %s40, %s31, %s40;", "reads it"),
        ("mov.b32 %r0, %s0; add.f32 %s40, %r0, %r0;", "reads it"),
        ("mov.b32 %s3, 0;", "overwrites it"),
        ("mov.b32 %r7, 0;", "overwrites it"),
        (&product(32, PLAIN), "accumulates into it"),
    ] {
        let held = |body: String| finds(FaultKind::Race, action, 128, &body);
        held(format!("{start} {first} {COMMIT} {using} {COMMIT} {WAIT}"));
        held(format!("{start} {first} {WAIT} {using} {COMMIT} {WAIT}"));
        clean(
            [1, 128],
            &format!("{start} {first} {COMMIT} {WAIT} {using} {COMMIT} {WAIT}"),
        );
    }
    let harmless = "mov.b32 %r0, %s0; mov.b32 %s0, %r0; add.u32 %r0, %r7, 1; mov.b32 %s32, 0;";
    clean(
        [1, 128],
        &format!(
            "{start} {first} {harmless} {} {COMMIT} {WAIT}",
            product(64, PLAIN)
        ),
    );
}

#[test]
fn unwritten_items_spoil_only_their_row_or_column() {
    // B's last eight columns are unwritten, or A's last eight rows.
    let start = format!("{} bar.sync 0; {}", fill(4096), small_operands());
    let end = format!("{COMMIT} {WAIT}");
    let wide = format!("{start} {} {end}", product(72, PLAIN));
    let low = format!(
        "{start} {} {} {end}",
        describe("%a", "2304", [128, 256], 0),
        product(8, PLAIN)
    );
    let unwritten = format!(
        "{start} {} {end}",
        product(8, "{%r4, %r15, %r6, %r7}, %b, 1, 1, 1, 0")
    );
    for (body, discard) in [
        (
            &wide,
            "mov.b32 %s32, 0; mov.b32 %s33, 0; mov.b32 %s34, 0; mov.b32 %s35, 0;",
        ),
        (&wide, &(product(72, "%a, %a, 0, 1, 1, 0, 0") + &end)),
        (
            &low,
            "setp.ge.u32 %p0, %t, 96; @%p0 mov.b32 %s2, 0; @%p0 mov.b32 %s3, 0;",
        ),
        (&unwritten, "mov.b32 %s2, 0; mov.b32 %s3, 0;"),
    ] {
        finds(FaultKind::Uninitialized, "reaches the host", 128, body);
        clean([1, 128], &format!("{body} {discard}"));
    }
}

#[test]
fn a_stray_descriptor_or_a_broken_warpgroup_stops_the_launch() {
    let start = format!(
        "{} bar.sync 0; {} setp.lt.u32 %p0, %t, 96;",
        fill(INPUT_BYTES),
        small_operands()
    );
    let whole = product(64, PLAIN) + COMMIT + WAIT;
    let last = describe("%b", "63488", [128, 256], 0);
    let resize = "setmaxnreg.dec.sync.aligned.u32 40;";
    clean([1, 256], &format!("{start} {resize} {last} {whole}"));
    let stray = format!("{start} {last} add.u64 %b, %b, 5; {whole}");
    finds(
        FaultKind::OutOfBounds,
        "outside dynamic shared memory",
        128,
        &stray,
    );
    for (threads, body, text) in [
        (160, whole.clone(), "this warpgroup has 32"),
        (64, resize.to_owned(), "this warpgroup has 64"),
        (128, format!("@!%p0 exit; {whole}"), "never reach"),
        (128, format!("@!%p0 bar.sync 0; {whole}"), "never reach"),
        (
            128,
            format!("@%p0 {whole} @!%p0 {whole}"),
            "different `wgmma`",
        ),
        (
            128,
            format!("@%p0 add.u64 %b, %b, 1; {whole}"),
            "different descriptors",
        ),
        (
            128,
            format!("setp.eq.u32 %p0, %t, 5; @!%p0 {whole}"),
            "never",
        ),
    ] {
        finds(
            FaultKind::Divergent,
            text,
            threads,
            &format!("{start} {body}"),
        );
    }
}

#[test]
fn a_product_counts_once_for_each_warp() {
    let start = format!("{} bar.sync 0; {}", fill(4096), small_operands());
    let [without, with] = [String::new(), product(64, PLAIN)].map(|product| {
        let body = format!("{start} {product} {COMMIT} {WAIT}");
        run(Config::default(), [1, 128], &body).unwrap().1.totals
    });
    assert_eq!(with.warp_instructions, without.warp_instructions + 4);
    assert_eq!(with.bank_conflicts, without.bank_conflicts);
}

#[test]
fn other_cards_and_forms_are_refused() {
    for (card, body, cause) in [
        (Card::A100, "", "`.target sm_90a` needs exactly sm_90"),
        (
            Card::H100,
            &product(8, PLAIN).replace("k16.f32.f16.f16", "k8.f32.tf32.tf32"),
            "only m64nNk16",
        ),
        (
            Card::H100,
            &product(8, PLAIN).replace("n8", "n16"),
            "wrong number of registers",
        ),
        (
            Card::H100,
            &product(8, "%a, %b, 1, 2, 1, 0, 0"),
            "imm-scale-a must be 1 or -1",
        ),
        (
            Card::H100,
            "setmaxnreg.inc.sync.aligned.u32 100;",
            "a multiple of 8",
        ),
    ] {
        let error = run(Config::default().card(card), [1, 128], body).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
