//! `cargo xtask bench`: builds the `warpladder` command for this machine and runs its benchmark.

use std::ffi::OsString;
use std::process::{Command, exit};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::driver;

#[derive(clap::Args)]
pub struct Args {
    /// Passed on to `warpladder bench`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(Args { arguments }: &Args) -> Result<()> {
    // This shell stays in the caller's folder, where the path of `--input` starts.
    let shell = Shell::new()?;
    let has_driver = driver::find(&shell).is_some() && driver::make_linkable(&shell)?;
    if cfg!(windows) && shell.var_os("CUDA_PATH").is_some() {
        eprintln!(
            "To use a GPU on Windows: cargo run --release -p warpladder-cli --features cuda -- bench"
        );
    }
    let features = has_driver.then_some("--features=warpladder/cuda");
    shell.set_var(
        "WARPLADDER_RESULTS",
        shell
            .var_os("WARPLADDER_RESULTS")
            .unwrap_or(crate::root().join("benches/results").into()),
    );
    let bench = cmd!(
        shell,
        "cargo run --profile bundle --package warpladder-cli {features...} -- bench {arguments...}"
    );
    // The benchmark has explained its own failure; only its status is left to pass on.
    exit(Command::from(bench).status()?.code().unwrap_or(1))
}
