//! `cargo xtask coverage`: how much of the shipped PTX the library's suite runs on the simulator.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use warpladder_sim::{Coverage, Module};
use xshell::{Cmd, cmd};

use crate::shipped;

const LEAST_PERCENT: usize = 95;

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
    report(args.missed.as_deref())
}

/// Runs `tests`, which include the suite, and fails if the suite ran too little of the PTX.
pub fn measure(tests: Cmd<'_>) -> Result<()> {
    record(tests)?;
    report(None)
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

fn report(missed_in: Option<&str>) -> Result<()> {
    let mut all = Tally::default();
    for ptx in shipped::files()? {
        let mut file = Tally::default();
        for kernel in Coverage::read(&folder(), &Module::parse(&ptx.text)?)? {
            let name = format!("{}.ptx: {}", ptx.name, kernel.kernel);
            file.add(&name, kernel.executed, kernel.instructions);
            all.add(&name, kernel.executed, kernel.instructions);
            if missed_in.is_some_and(|part| kernel.kernel.contains(part)) {
                print_missed(&kernel);
            }
        }
        println!("{:>20}: {file}", ptx.name);
    }
    println!("{:>20}: {all}", "PTX coverage");
    all.check()
}

fn print_missed(kernel: &Coverage) {
    let mut lines = BTreeMap::<_, usize>::new();
    for (_, source) in &kernel.missed {
        let place = source.as_ref().map(|it| (it.file.as_str(), it.line));
        *lines.entry(place.unwrap_or(("unknown", 0))).or_default() += 1;
    }
    for ((file, line), missed) in lines {
        println!("{} missed {missed} at {file}:{line}", kernel.kernel);
    }
}

#[derive(Default)]
struct Tally {
    kernels: usize,
    never_run: Vec<String>,
    instructions: usize,
    executed: usize,
}

impl Tally {
    fn add(&mut self, kernel: &str, executed: usize, instructions: usize) {
        self.kernels += 1;
        self.instructions += instructions;
        self.executed += executed;
        if executed == 0 {
            self.never_run.push(kernel.to_owned());
        }
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.never_run.is_empty(),
            "no test runs these kernels:\n{}",
            self.never_run.join("\n")
        );
        ensure!(
            100 * self.executed >= LEAST_PERCENT * self.instructions,
            "the tests run under {LEAST_PERCENT}% of the PTX: \
             `cargo xtask coverage --reuse --missed ''` lists the rest"
        );
        Ok(())
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // Rounded down, so that a failing figure never reads as the bar itself.
        let tenths = 1000 * self.executed / self.instructions.max(1);
        write!(
            formatter,
            "{}.{}% ({} of {} instructions), {} of {} kernels",
            tenths / 10,
            tenths % 10,
            self.executed,
            self.instructions,
            self.kernels - self.never_run.len(),
            self.kernels
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_is_95_percent_exactly() {
        let mut tally = Tally::default();
        tally.add("a", 9499, 10_000);
        assert!(tally.check().is_err());
        assert!(tally.to_string().starts_with("94.9% "));
        tally.add("b", 20, 20);
        assert!(tally.check().is_ok());
    }

    #[test]
    fn a_kernel_that_never_ran_fails_however_small() {
        let mut tally = Tally::default();
        tally.add("large", 10_000, 10_000);
        tally.add("tiny", 0, 3);
        assert!(tally.check().unwrap_err().to_string().ends_with("\ntiny"));
    }
}
