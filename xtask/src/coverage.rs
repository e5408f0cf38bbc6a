//! `cargo xtask coverage`: how much of the shipped PTX the library's suite runs on the simulator.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::{Cmd, cmd};

use crate::shipped;

const FIGURES: &str = "book/src/reference/coverage.txt";

#[derive(clap::Args)]
pub struct Args {
    /// Run no tests, and report on the last run
    #[arg(long)]
    reuse: bool,
    /// List the source lines that were missed, in the kernels whose names contain this
    #[arg(long, value_name = "KERNEL")]
    missed: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    if !args.reuse {
        let shell = crate::shell()?;
        record(cmd!(shell, "cargo test --package warpladder --test suite"))?;
    }
    let report = report(args.missed.as_deref())?;
    if args.missed.is_none() {
        crate::shell()?.write_file(FIGURES, report)?;
    }
    Ok(())
}

/// Runs `tests`, which include the suite, and fails if the suite ran too little of the PTX.
pub fn measure(tests: Cmd<'_>) -> Result<()> {
    record(tests)?;
    report(None).map(drop)
}

fn folder() -> PathBuf {
    crate::root().join("target/coverage")
}

fn record(tests: Cmd<'_>) -> Result<()> {
    let shell = crate::shell()?;
    shell.remove_path(folder())?;
    shell.create_dir(folder())?;
    let tests = tests.env_remove("WARPLADDER_DEVICE");
    Ok(tests.env("WARPLADDER_SUITE_COVERAGE", folder()).run()?)
}

/// Prints the report, and returns it if the suite ran enough.
fn report(missed_in: Option<&str>) -> Result<String> {
    let (shell, folder) = (crate::shell()?, folder());
    let files = shipped::files()?.into_iter().map(|ptx| ptx.path);
    let missed = missed_in.map(|part| format!("--missed={part}"));
    let command = cmd!(
        shell,
        "cargo run --quiet --package warpladder-coverage -- {folder} {files...} {missed...}"
    );
    let output = command.ignore_status().output()?;
    let report = String::from_utf8(output.stdout)?;
    print!("{report}");
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{}",
        complaint.trim_start_matches("Error: ")
    );
    Ok(report)
}
