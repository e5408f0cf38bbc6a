//! `cargo xtask exercise`: builds the marker of the book's exercises for this machine and runs it.

use std::ffi::OsString;
use std::io::{IsTerminal, stderr};
use std::process::{Command, exit};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::driver;

#[derive(clap::Args)]
pub struct Args {
    /// Passed on to the marker
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(Args { arguments }: &Args) -> Result<()> {
    // This shell stays in the caller's folder, where the path of `--dir` starts.
    let shell = Shell::new()?;
    let has_driver = driver::find(&shell).is_some() && driver::make_linkable(&shell)?;
    let features = has_driver.then_some("--features=cuda");

    // The marker is built again when this list changes.
    let mut folders = shell.read_dir(crate::root().join("book/exercises"))?;
    folders.retain(|folder| folder.join("check.rs").is_file());
    shell.set_var("WARPLADDER_EXERCISES", format!("{folders:?}"));

    if stderr().is_terminal() && !crate::root().join("target/exercises").exists() {
        eprintln!("The first check builds the simulator and `core`, and takes a minute or two.");
    }
    let marker = cmd!(
        shell,
        "cargo run --quiet --package warpladder-marker {features...} -- {arguments...}"
    );
    exit(Command::from(marker).status()?.code().unwrap_or(1))
}
