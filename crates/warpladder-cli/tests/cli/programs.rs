//! `warpladder nvcc` and `warpladder run`, on CUDA programs.

use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::run::{Folder, Outcome};

const FAULTY: &str = include_str!("../cuda/faulty.cu");

fn has_nvcc() -> bool {
    let is_there = Command::new("nvcc").arg("--version").output().is_ok();
    if !is_there {
        let is_required = std::env::var("WARPLADDER_REQUIRE_NVCC").as_deref() == Ok("1");
        assert!(
            !is_required,
            "WARPLADDER_REQUIRE_NVCC is set, and nvcc is not on PATH"
        );
        // Straight to the stream, since the harness hides what passing tests print.
        std::io::stderr()
            .write_all(b"SKIPPED: a test of `warpladder run` needs nvcc on PATH\n")
            .unwrap();
    }
    is_there
}

/// Runs a script, with a cache of its own.
fn shell(folder: &Folder, script: &str) -> Outcome {
    folder.shell(&format!("export XDG_CACHE_HOME=$PWD/cache; {script}"))
}

fn build(source: &str, flags: &str) -> Option<Folder> {
    has_nvcc().then(|| {
        let folder = Folder::new().with("app.cu", source);
        let outcome = folder.run(&format!("nvcc {flags} app.cu -o app"));
        assert_eq!(outcome.status, Some(0), "{outcome:?}");
        folder
    })
}

/// Runs `faulty.cu`, and also gives the report.
fn faulty(options: &str, mistake: &str) -> Option<(Outcome, Value)> {
    static PROGRAM: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
        let folder = build(FAULTY, "-gencode arch=compute_75,code=sm_75 -cudart static")?;
        Some(std::fs::read(folder.path("app")).unwrap())
    });
    let folder = Folder::new().with("bytes", PROGRAM.as_ref()?);
    // The shell copies it, since a file that this process has open for writing cannot be run.
    let script =
        format!("cp bytes app; chmod +x app; \"$0\" run --json report {options} ./app {mistake}");
    Some((
        shell(&folder, &script),
        serde_json::from_str(&folder.text("report")).unwrap(),
    ))
}

fn line(marker: &str) -> String {
    format!(
        "app.cu:{}",
        FAULTY
            .lines()
            .position(|line| line.ends_with(marker))
            .unwrap()
            + 1
    )
}

#[track_caller]
fn ends(outcome: &Outcome, status: i32, notes: &[&str]) {
    assert_eq!(outcome.status, Some(status), "{outcome:?}");
    for note in notes {
        assert!(
            outcome.stderr.contains(note),
            "no {note:?} in {}",
            outcome.stderr
        );
    }
}

#[test]
fn a_sound_program_prints_what_it_does_on_a_gpu() {
    let Some(folder) = build(include_str!("../cuda/sound.cu"), "") else {
        return;
    };
    let outcome = shell(
        &folder,
        "\"$0\" run --leaks --deny-warnings --profile ./app",
    );
    ends(
        &outcome,
        0,
        &[
            "not a GPU's",
            "all of `scale`",
            "no fault and 0 warnings in 11 launches",
        ],
    );
    assert_eq!(outcome.stdout, include_str!("../cuda/sound.txt"));
    ends(
        &shell(&folder, "\"$0\" run --card T4 ./app"),
        2,
        &["-arch=sm_75"],
    );
}

#[test]
fn only_cards_from_sm_80_offer_a_persisting_l2_cache() {
    const PROGRAM: &str = r#"#include <cstdio>
        int main() {
          cudaDeviceProp it;
          cudaGetDeviceProperties(&it, 0);
          printf("%d %d", it.persistingL2CacheMaxSize > 0, it.accessPolicyMaxWindowSize > 0);
        }"#;
    let Some(folder) = build(PROGRAM, "-arch=sm_75") else {
        return;
    };
    for (card, answer) in [("H100", "1 1"), ("T4", "0 0")] {
        let outcome = shell(&folder, &format!("\"$0\" run --card {card} ./app"));
        assert_eq!(outcome.stdout, answer, "{outcome:?}");
    }
}

#[test]
fn a_program_for_sm_90_gets_its_answers() {
    let Some(folder) = build(include_str!("../cuda/hopper.cu"), "-arch=sm_90") else {
        return;
    };
    let outcome = shell(&folder, "\"$0\" run --deny-warnings ./app");
    ends(&outcome, 0, &["no fault"]);
    assert_eq!(outcome.stdout, include_str!("../cuda/hopper.txt"));
}

#[test]
fn the_books_report_is_what_the_command_prints() {
    let Some(folder) = build(include_str!("../cuda/overrun.cu"), "") else {
        return;
    };
    let here = format!("{}/", folder.path("").canonicalize().unwrap().display());
    assert_eq!(
        shell(&folder, "\"$0\" run ./app").stderr.replace(&here, ""),
        include_str!("../cuda/overrun.txt")
    );
}

#[test]
fn an_overrun_names_its_buffer_and_its_error_sticks() {
    let Some((outcome, _)) = faulty("", "overrun") else {
        return;
    };
    ends(
        &outcome,
        1,
        &[
            "out-of-bounds",
            &line("the store"),
            &line("the allocation"),
            "item 100 of 100",
        ],
    );
    assert_eq!(outcome.stdout, "cudaErrorIllegalAddress\n".repeat(4));
}

#[test]
fn a_race_folds_across_launches_and_outlives_a_crash() {
    for mistake in ["race", "crash"] {
        let Some((outcome, report)) = faulty("", mistake) else {
            return;
        };
        ends(&outcome, 1, &["1 fault and 0 warnings in 4 launches"]);
        assert_eq!(report["findings"][0]["kernel"], "collide<int>");
        assert_eq!(report["findings"][0]["count"], 3);
    }
}

#[test]
fn options_choose_what_counts() {
    for (options, mistake, status, note) in [
        ("", "status", 42, "no fault"),
        ("", "overlap", 0, "no fault and 0 warnings in 2 launches"),
        ("--kernel fill", "race", 0, "no fault"),
        ("--kernel collide", "race", 1, "race"),
        ("--kernel colide", "race", 2, "no kernel with `colide`"),
        ("--suppress race:app.cu", "race", 0, "no fault"),
        ("", "warnings", 0, "no fault and 2 warnings"),
        ("--deny-warnings", "warnings", 1, "2 faults"),
        ("--leaks", "none", 1, "leak: 400 bytes in 1 allocation"),
    ] {
        let Some((outcome, _)) = faulty(options, mistake) else {
            return;
        };
        ends(&outcome, status, &[note]);
    }
}

#[test]
fn a_missing_event_is_a_race() {
    let Some((outcome, _)) = faulty("", "streams") else {
        return;
    };
    ends(
        &outcome,
        1,
        &["kernel `fill` writes on stream 1, a copy reads on stream 2"],
    );
}

#[test]
fn a_wait_that_the_host_could_end_is_not_blamed() {
    for (mistake, status, note) in [
        ("deadlock", 1, "deadlock: every running thread"),
        ("latch", 2, "either it waits for the host"),
    ] {
        let Some((outcome, report)) = faulty("", mistake) else {
            return;
        };
        ends(&outcome, status, &[note, &line("the wait")]);
        assert_eq!(report["findings"][0].is_null(), mistake == "latch");
    }
}

#[test]
fn a_refused_call_is_a_fault_though_the_program_ignores_it() {
    let Some((outcome, _)) = faulty("", "calls") else {
        return;
    };
    ends(
        &outcome,
        1,
        &[
            "4 faults",
            "may have 49152",
            &line("the large launch"),
            "400 bytes do not fit",
        ],
    );
    assert_eq!(outcome.stdout, "cudaErrorInvalidValue\n".repeat(4));
}

#[test]
fn a_function_that_is_not_built_ends_the_run_by_name() {
    let Some((outcome, _)) = faulty("", "graph") else {
        return;
    };
    ends(&outcome, 2, &["calls cudaGraphCreate"]);
    assert_eq!(outcome.stdout, "");
}

#[test]
fn as_cmakes_launcher_it_runs_the_nvcc_that_it_is_given() {
    let outcome = shell(
        &Folder::new(),
        "printf '#!/bin/sh\\necho \"$@\"' > nvcc; chmod +x nvcc; \
         \"$0\" nvcc ./nvcc '--generate-code=arch=compute_86,code=[compute_86,sm_86]' -c a.cu; \
         \"$0\" nvcc ./nvcc -arch=sm_90a -c a.cu",
    );
    ends(&outcome, 0, &[]);
    assert_eq!(
        outcome.stdout,
        "-arch=compute_86 -cudart=shared -g -lineinfo -c a.cu\n\
         -gencode=arch=compute_90a,code=compute_90a -cudart=shared -g -lineinfo -c a.cu\n"
    );
}

#[test]
fn a_program_that_cannot_be_checked_gets_its_cure() {
    let folder = Folder::new().with(
        "app.cu",
        "__global__ void k() {} int main() { k<<<1, 1>>>(); }",
    );
    ends(
        &shell(&folder, "PATH= \"$0\" nvcc app.cu"),
        2,
        &["cannot run `nvcc`"],
    );
    if !has_nvcc() {
        return;
    }
    let built = shell(
        &folder,
        "nvcc -c -gencode arch=compute_80,code=sm_80 app.cu && nvcc app.o -o fixed && nvcc app.o -cudart shared -o bare",
    );
    ends(&built, 0, &[]);
    ends(
        &shell(&folder, "PATH= \"$0\" run ./bare"),
        2,
        &["cannot run `cuobjdump`"],
    );
    let mut older = std::fs::read(folder.path("bare")).unwrap();
    let at = older
        .windows(15)
        .position(|name| name == b"libcudart.so.13")
        .unwrap();
    older[at + 14] = b'2';
    let folder = folder.with("older", older);
    for (program, cure) in [
        ("./fixed", "-cudart shared"),
        ("./bare", "no PTX"),
        ("./older", "needs libcudart.so.12"),
        ("true", "nothing was checked"),
        ("./absent", "cannot run ./absent"),
    ] {
        ends(
            &shell(&folder, &format!("\"$0\" run {program}")),
            2,
            &[cure],
        );
    }
}

/// Runs `driver.cpp`, with no CUDA tool on the path.
fn on_the_driver(mistake: &str) -> Option<Outcome> {
    static PROGRAM: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
        has_nvcc().then(|| {
            let folder = Folder::new().with("app.cpp", include_str!("../cuda/driver.cpp"));
            ends(
                &shell(&folder, "nvcc -g -cudart none app.cpp -lcuda -o app"),
                0,
                &[],
            );
            std::fs::read(folder.path("app")).unwrap()
        })
    });
    let folder = Folder::new().with("bytes", PROGRAM.as_ref()?);
    let script = format!(
        "cp bytes app; chmod +x app; PATH= \"$0\" run --leaks --deny-warnings ./app {mistake}"
    );
    Some(shell(&folder, &script))
}

#[test]
fn a_program_on_the_driver_gets_its_answers() {
    let Some(outcome) = on_the_driver("") else {
        return;
    };
    ends(&outcome, 0, &["no fault and 0 warnings"]);
    assert_eq!(outcome.stdout, include_str!("../cuda/driver.txt"));
}

#[test]
fn mistakes_on_the_driver_are_faults() {
    for (mistake, note, printed) in [
        (
            "context",
            "cuMemAlloc_v2: no context is current",
            "CUDA_ERROR_INVALID_CONTEXT\n",
        ),
        (
            "unloaded",
            "has been unloaded",
            "CUDA_ERROR_INVALID_HANDLE\n",
        ),
        (
            "text",
            "neither PTX nor a fat binary",
            "CUDA_ERROR_INVALID_IMAGE\n",
        ),
        ("overrun", "out-of-bounds", "CUDA_ERROR_ILLEGAL_ADDRESS\n"),
        ("overlap", "overlaps it without having waited", ""),
        (
            "capture",
            "cuMemAlloc_v2: this call is not allowed",
            "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED\n",
        ),
    ] {
        let Some(outcome) = on_the_driver(mistake) else {
            return;
        };
        ends(&outcome, 1, &[note]);
        assert_eq!(outcome.stdout, printed);
    }
}
