//! `cargo xtask bench`: builds the `warpladder` command for this machine and runs its benchmark.

use anyhow::Result;
use xshell::Shell;

use crate::handover::{self, Args};

pub fn run(args: &Args) -> Result<()> {
    // This shell stays in the caller's folder, where the path of `--input` starts.
    let shell = Shell::new()?;
    if cfg!(windows) && shell.var_os("CUDA_PATH").is_some() {
        eprintln!(
            "To use a GPU on Windows: cargo run --release -p warpladder-cli --features cuda -- bench"
        );
    }
    if shell.var_os("WARPLADDER_RESULTS").is_none() {
        shell.set_var("WARPLADDER_RESULTS", crate::root().join("benches/results"));
    }
    let options = ["--profile=bundle", "--package=warpladder-cli"];
    let arguments = [&["bench".into()], &args.arguments[..]].concat();
    handover::cargo_run(&shell, &options, "warpladder/cuda", &arguments)
}
