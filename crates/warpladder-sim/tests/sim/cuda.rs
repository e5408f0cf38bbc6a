//! PTX from nvcc: right results, no false findings, and CUDA source lines in reports.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use warpladder_sim::{Card, Config, Error, FaultKind, Gpu, Launch, Module, Profile};

static ORDINARY: LazyLock<Option<Module>> = LazyLock::new(|| compile("ordinary.cu"));
static COLLECTIVES: LazyLock<Option<Module>> = LazyLock::new(|| compile("collectives.cu"));

/// The count given to every kernel: no multiple of a warp or a tile.
const N: usize = 1000;

fn compile(file: &str) -> Option<Module> {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cuda")
        .join(file);
    let ptx = folder.path().join("out.ptx");
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-ptx", "-lineinfo", "-arch=sm_80", "-std=c++17", "-o"])
        .args([&ptx, &source]);
    let Ok(output) = nvcc.output() else {
        assert!(
            std::env::var("WARPLADDER_REQUIRE_NVCC").as_deref() != Ok("1"),
            "WARPLADDER_REQUIRE_NVCC is set, and nvcc is not on PATH"
        );
        // Straight to the stream, since the harness hides what passing tests print.
        let notice = format!("SKIPPED: the tests of {file} need nvcc on PATH\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    };
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Some(Module::parse(&std::fs::read_to_string(ptx).unwrap()).unwrap())
}

fn input() -> Vec<u32> {
    (1..=1024u32)
        .map(|i| i.wrapping_mul(0x9e37_79b9).rotate_left(i))
        .collect()
}

fn blocks(count: u32) -> Launch {
    Launch::new([count, 1, 1], [128, 1, 1])
}

fn launch(
    module: &Module,
    kernel: &str,
    shape: Launch,
    seed: u64,
) -> Result<(Vec<u32>, Profile), Error> {
    let mut gpu = Gpu::new(Config::default().card(Card::A100).seed(seed));
    let mut bytes: Vec<u8> = input().into_iter().flat_map(u32::to_le_bytes).collect();
    let (from, to) = (gpu.alloc(bytes.len())?, gpu.alloc(bytes.len())?);
    gpu.write(from, &bytes)?;
    gpu.fill(to, 0, bytes.len())?;
    let profile = gpu.launch(
        module,
        kernel,
        shape,
        &[
            &from.to_le_bytes(),
            &to.to_le_bytes(),
            &(N as u32).to_le_bytes(),
        ],
    )?;
    gpu.read(to, &mut bytes)?;
    Ok((
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect(),
        profile,
    ))
}

#[track_caller]
fn check(module: &Module, kernel: &str, shape: Launch, expected: impl IntoIterator<Item = u32>) {
    let expected: Vec<u32> = expected.into_iter().collect();
    for seed in 0..3 {
        let (out, _) =
            launch(module, kernel, shape, seed).unwrap_or_else(|error| panic!("{kernel}: {error}"));
        assert_eq!(out[..expected.len()], expected, "{kernel}");
    }
}

fn sum(items: &[u32]) -> u32 {
    items.iter().fold(0, |sum, &x| sum.wrapping_add(x))
}

#[test]
fn cub_block_reduce_scan_and_sort() {
    let Some(module) = &*COLLECTIVES else { return };
    let items = &input()[..N];
    for kernel in ["reduce_by_warps", "reduce_raking", "reduce_commutative"] {
        check(module, kernel, blocks(8), items.chunks(128).map(sum));
    }
    for kernel in ["scan_by_warps", "scan_raking", "scan_memoized"] {
        check(
            module,
            kernel,
            blocks(2),
            (0..N).map(|i| sum(&items[i / 512 * 512..=i])),
        );
    }
    let mut sorted = items.to_vec();
    sorted.chunks_mut(512).for_each(<[u32]>::sort_unstable);
    check(module, "sort", blocks(2), sorted);
}

#[test]
fn work_inside_cub_is_charged_to_the_callers_line() {
    let Some(module) = &*COLLECTIVES else { return };
    let (_, profile) = launch(module, "sort", blocks(2), 0).unwrap();
    let busiest = &profile
        .lines
        .iter()
        .max_by_key(|line| line.counters.warp_instructions)
        .unwrap()
        .source;
    assert!(busiest.file.ends_with("collectives.cu"), "{profile}");
    assert_eq!(
        busiest.line,
        line_with(include_str!("../cuda/collectives.cu"), ".Sort(items)"),
        "{profile}"
    );
}

#[test]
fn grids_shared_memory_and_atomics() {
    let Some(module) = &*ORDINARY else { return };
    let x = input();
    let transposed = (0..1024).map(|i| x[i / 256 * 256 + i % 16 * 16 + i / 16 % 16]);
    check(
        module,
        "transpose_planes",
        Launch::new([2, 2, 2], [8, 8, 2]),
        transposed,
    );
    let counts = (0..64).map(|bin| x[..N].iter().filter(|&x| x % 64 == bin).count() as u32);
    check(module, "histogram", blocks(3).shared_bytes(256), counts);
    check(
        module,
        "tiles",
        blocks(8),
        (0..1024).map(|i| sum(&x[i / 8 * 8..][..8]) ^ x[i / 8 * 8 + 3]),
    );
    check(module, "last_block_sums", blocks(8), [sum(&x[..N])]);
    check(module, "staged", blocks(8), (0..1024).map(|i| x[i ^ 127]));
}

#[test]
fn calls_tables_and_switches() {
    let Some(module) = &*ORDINARY else { return };
    let x = &input()[..N];
    let divisor = |x: u32| {
        std::iter::successors(Some((x, 720_720)), |&(a, b)| Some((b, a.checked_rem(b)?)))
            .last()
            .unwrap()
            .0
    };
    let joined = |&x: &u32| {
        sum(&[
            ((u64::from(x) * 3) >> 4) as u32,
            x & 255,
            (x >> 8) as i16 as u32,
            divisor(x),
        ])
    };
    check(module, "calls", blocks(8), x.iter().map(joined));

    let digits = |i: usize| {
        format!("{:x}", x[i])
            .matches(char::from_digit(i as u32 % 16, 16).unwrap())
            .count() as u32
    };
    check(
        module,
        "tables",
        blocks(8),
        (0..N).map(|i| digits(i) * [2, 3, 5, 7, 11, 13, 17, 19][i % 8] + 100),
    );

    let case = |&x: &u32| {
        let square = u64::from(x).pow(2);
        let bits = [
            x.reverse_bits(),
            x.count_ones(),
            x.leading_zeros(),
            x.swap_bytes(),
        ];
        let rest = [
            (square >> 32) as u32,
            (x as i32 / -7) as u32,
            x.rotate_left(5),
            (square % 1_000_003) as u32,
            x,
        ];
        [&bits[..], &rest].concat()[x as usize % 9]
    };
    check(module, "cases", blocks(8), x.iter().map(case));

    let refusal = module
        .validate("recurses", Card::A100)
        .unwrap_err()
        .to_string();
    assert!(refusal.contains("recursion is not supported"), "{refusal}");
}

#[test]
fn the_maths_library() {
    let Some(module) = &*ORDINARY else { return };
    let (out, _) =
        launch(module, "mathematics", blocks(8), 0).unwrap_or_else(|error| panic!("{error}"));
    for (i, (bits, word)) in out.into_iter().zip(input()).take(N).enumerate() {
        let x = f64::from(word % 4096) / 64.0;
        let single = (x * 65536.0).sin() + x.ln_1p() + x.powf(0.3) + (2 * (i % 64)) as f64;
        let expected =
            single + (-x).exp() + (x * 1e12).cos() + x.atan2(3.0) + (x + 1.0).sqrt().recip();
        assert!(
            (f64::from(f32::from_bits(bits)) - expected).abs() < 3e-5,
            "x = {x}"
        );
    }
}

#[test]
fn printf_formats_as_c_does() {
    let Some(module) = &*ORDINARY else { return };
    let rest = "| 1000|ff  |-001.500|1.234568e+04|0.0001|1e+10|-1099511627776|z|text|100%\n";
    assert_eq!(
        launch(module, "prints", blocks(1), 0).unwrap().1.printed,
        format!("0{rest}-1{rest}")
    );
}

fn line_with(source: &str, marker: &str) -> u32 {
    source
        .lines()
        .position(|line| line.contains(marker))
        .unwrap() as u32
        + 1
}

#[test]
fn findings_name_the_cuda_line() {
    let Some(module) = &*ORDINARY else { return };
    let finding = |kernel| match launch(module, kernel, blocks(8), 0) {
        Err(Error::Fault(report)) => report.findings[0].clone(),
        other => panic!("{kernel}: expected a fault, found {:?}", other.err()),
    };
    let line = |marker| line_with(include_str!("../cuda/ordinary.cu"), marker);

    let race = finding("races");
    let mut lines = race
        .events
        .iter()
        .map(|event| event.location.source.as_ref().unwrap().line)
        .collect::<Vec<_>>();
    lines.sort_unstable();
    assert_eq!(
        (race.kind, lines),
        (
            FaultKind::Race,
            vec![line("racing read"), line("racing atomic")]
        )
    );
    assert_eq!(race.events[0].location.callers[0].line, line("racing call"));
    assert_eq!(race.place.unwrap().buffer, "shared array `tile`");

    assert_eq!(
        finding("asserts").message,
        "the assertion `thread_index() < n` failed"
    );
    assert!(
        finding("staged_without_waiting")
            .advice
            .contains("wait_group")
    );
}
