//! Sorts its arguments: on a GPU where there is one, and else on the CPU.
//!
//! A program that links the NVIDIA driver does not start without it. So this one never names
//! `warpladder`, and leaves the GPU to `portable-cuda`, which is shipped beside it.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    if let Some(program) = gpu_program() {
        let status = Command::new(program)
            .args(env::args_os().skip(1))
            .status()?;
        return Ok(ExitCode::from(status.code().map_or(1, |code| code as u8)));
    }

    let numbers = env::args().skip(1).map(|argument| argument.parse());
    let mut numbers: Vec<i64> = numbers.collect::<Result<_, _>>()?;
    numbers.sort_unstable();
    println!("on the CPU: {numbers:?}");
    Ok(ExitCode::SUCCESS)
}

/// The program beside this one, if it starts and finds a GPU.
fn gpu_program() -> Option<PathBuf> {
    let name = format!("portable-cuda{}", env::consts::EXE_SUFFIX);
    let program = env::current_exe().ok()?.with_file_name(name);
    // `output` keeps the loader's complaint about a missing driver off the terminal.
    let probe = Command::new(&program).arg("--probe").output().ok()?;
    probe.status.success().then_some(program)
}
