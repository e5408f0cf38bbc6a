//! The application gives its answer with no driver, with no GPU, and without its other half.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const PLAIN: &str = env!("CARGO_BIN_EXE_portable");
const CUDA: &str = env!("CARGO_BIN_EXE_portable-cuda");
const ON_THE_CPU: &str = "on the CPU: [-1, 2, 3]\n";

/// A fresh folder that holds the plain program, and `beside` it under the GPU program's name.
fn install(name: &str, beside: Option<&str>) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    fs::hard_link(PLAIN, folder.join("portable")).unwrap();
    if let Some(program) = beside {
        symlink(program, folder.join("portable-cuda")).unwrap();
    }
    folder
}

/// Runs a program with no GPU in sight. It looks for the driver in its own folder first.
fn command(folder: &Path, program: &str) -> Command {
    let mut command = Command::new(folder.join(program));
    command
        .env("LD_LIBRARY_PATH", folder)
        .env("CUDA_VISIBLE_DEVICES", "");
    command
}

fn answer(folder: &Path) -> String {
    let output = command(folder, "portable")
        .args(["3", "-1", "2"])
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

fn probe_status(folder: &Path) -> Option<i32> {
    command(folder, "portable-cuda")
        .arg("--probe")
        .output()
        .unwrap()
        .status
        .code()
}

#[test]
fn where_the_driver_cannot_be_loaded() {
    let folder = install("no-driver", Some(CUDA));
    // This hides any real driver, and stops every program that links one.
    fs::write(folder.join("libcuda.so.1"), "").unwrap();
    assert_eq!(probe_status(&folder), Some(127));
    assert_eq!(answer(&folder), ON_THE_CPU);
}

#[test]
fn where_the_driver_finds_no_gpu() {
    let folder = install("no-gpu", Some(CUDA));
    // The library that the build linked against, which may be CUDA's stub.
    if let Some(cuda) = std::env::var_os("CUDA_LIBRARY_PATH") {
        symlink(
            Path::new(&cuda).join("lib64/libcuda.so"),
            folder.join("libcuda.so.1"),
        )
        .unwrap();
    }
    assert_eq!(probe_status(&folder), Some(1));
    assert_eq!(answer(&folder), ON_THE_CPU);
}

#[test]
fn where_the_gpu_program_was_not_installed() {
    assert_eq!(answer(&install("alone", None)), ON_THE_CPU);
}

#[test]
fn a_program_that_passes_the_probe_gets_the_arguments() {
    assert_eq!(
        answer(&install("handed-over", Some("/bin/echo"))),
        "3 -1 2\n"
    );
}
