//! `warpladder nvcc`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

const EXAMPLES: &str = "\
Examples:
  warpladder nvcc app.cu -o app && warpladder run ./app
  cmake -B checked '-DCMAKE_CUDA_COMPILER_LAUNCHER=warpladder;nvcc' -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared";

/// The oldest target with the instructions that most programs assume.
const DEFAULT_TARGET: u32 = 80;
/// The oldest that CUDA 13 compiles for.
const OLDEST_TARGET: u32 = 75;

const TARGET_OPTIONS: [&str; 6] = [
    "-arch",
    "--gpu-architecture",
    "-code",
    "--gpu-code",
    "-gencode",
    "--generate-code",
];
const RUNTIME_OPTIONS: [&str; 2] = ["-cudart", "--cudart"];

/// Run nvcc with the flags that `run` needs: PTX, source lines and the shared CUDA runtime
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// nvcc's own arguments, after its path if it is not the one on PATH
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Args {
    pub fn run(&self) -> Result<ExitCode> {
        // CMake gives a launcher the compiler's path first.
        let (nvcc, arguments) = match self.arguments.split_first() {
            Some((first, rest)) if Path::new(first).ends_with("nvcc") => (Path::new(first), rest),
            _ => (Path::new("nvcc"), &self.arguments[..]),
        };
        let error = Command::new(nvcc).args(for_nvcc(arguments)).exec();
        Err(error).context(format!(
            "cannot run `{}`: install CUDA 13's compiler and put it on PATH; it needs no GPU",
            nvcc.display()
        ))
    }
}

/// Every target that was named gives way to PTX for the oldest of them.
fn for_nvcc(arguments: &[OsString]) -> Vec<OsString> {
    let (mut kept, mut targets) = (Vec::new(), Vec::new());
    let (mut arguments, mut has_90a) = (arguments.iter(), false);
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let (option, value) = text
            .split_once('=')
            .map_or((&*text, None), |(a, b)| (a, Some(b.into())));
        if !TARGET_OPTIONS.contains(&option) && !RUNTIME_OPTIONS.contains(&option) {
            kept.push(argument.clone());
            continue;
        }
        let value = value
            .or_else(|| arguments.next().map(|it| it.to_string_lossy()))
            .unwrap_or_default();
        has_90a |= value.contains("_90a");
        targets.extend(
            value
                .split(|c: char| !c.is_ascii_digit())
                .filter_map(|it| it.parse::<u32>().ok()),
        );
    }
    let target = targets
        .into_iter()
        .min()
        .unwrap_or(DEFAULT_TARGET)
        .max(OLDEST_TARGET);
    // `wgmma` compiles for no other target, and `-arch` would add plain sm_90.
    let target = if has_90a && target == 90 {
        "-gencode=arch=compute_90a,code=compute_90a".to_owned()
    } else {
        format!("-arch=compute_{target}")
    };
    let has_device_debug = kept.iter().any(|it| it == "-G" || it == "--device-debug");
    let added = [&target, "-cudart=shared", "-g", "-lineinfo"];
    // nvcc warns of `-lineinfo` beside `-G`, which includes it.
    let added = &added[..added.len() - usize::from(has_device_debug)];
    added.iter().map(OsString::from).chain(kept).collect()
}
