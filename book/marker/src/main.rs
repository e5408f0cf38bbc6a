//! `cargo xtask exercise`: compiles a learner's kernel, runs it on the simulator, and marks it.

mod budget;
mod case;
mod compile;
mod draw;
mod exercise;
mod judge;
mod launch;
mod listing;
mod mark;
mod prove;
#[cfg(test)]
mod tests;
mod verdict;

/// What a `check.rs` is written with.
mod prelude {
    pub use warpladder_oracle::{self as oracle, Order, Prefix, Segments, op};

    pub use crate::budget::Counter::{Atomics, Barriers, Conflicts, Instructions, Sectors};
    pub use crate::case::{Case, equal, near};
    pub use crate::draw::Draw;
    pub use crate::exercise::Check;
}

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, ensure};
use clap::Parser;
use serde_json::json;

use exercise::{EXERCISES, Exercise, shown};
use mark::{answer_file, mark};
use verdict::Status;

const POLL: Duration = Duration::from_millis(100);

/// Compiles your kernel, checks it on the simulator against the oracle, and holds it to a budget.
#[derive(Parser)]
#[command(bin_name = "cargo xtask exercise")]
struct Args {
    /// The exercise, by name or number [default: the first that you have not passed]
    name: Option<String>,
    /// List the exercises, and which you have passed
    #[arg(long, exclusive = true)]
    list: bool,
    /// Show the first hint, or with --hint=N the first N
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1",
          value_parser = clap::value_parser!(u8).range(1..), conflicts_with_all = ["watch", "all", "json", "dir", "prove"])]
    hint: Option<u8>,
    /// Check again whenever the kernel is saved. With no NAME, move on when it passes
    #[arg(long, conflicts_with_all = ["all", "json", "prove"])]
    watch: bool,
    /// Check every exercise
    #[arg(long, conflicts_with = "name")]
    all: bool,
    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,
    /// Take the kernels from this copy of book/exercises, or of the whole repository
    #[arg(long, value_name = "SUBMISSION")]
    dir: Option<PathBuf>,
    /// Prove that each exercise fails as shipped, can be solved, and has a budget that bites
    #[arg(long, conflicts_with_all = ["json", "dir"])]
    prove: bool,
    /// Print the tasks for the book
    #[arg(long, exclusive = true, hide = true)]
    markdown: bool,
}

fn main() -> ExitCode {
    match execute(&Args::parse()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn execute(args: &Args) -> Result<bool> {
    if args.list || args.markdown {
        let print = if args.list {
            listing::list
        } else {
            listing::markdown
        };
        return print().map(|()| true);
    }
    let submission = args.dir.as_deref();
    if let Some(folder) = submission {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        ensure!(
            EXERCISES
                .iter()
                .any(|it| answer_file(it, submission).exists()),
            "{} holds no answers: it should have files such as {}/kernel.rs",
            folder.display(),
            EXERCISES[0].folder
        );
    }

    let named = args.name.as_deref().map(exercise::find).transpose()?;
    let chosen = || named.map_or_else(|| EXERCISES.iter().collect(), |it| vec![it]);
    if args.prove {
        let sound: Result<Vec<bool>> = chosen().into_iter().map(prove::prove).collect();
        return Ok(!sound?.contains(&false));
    }
    if args.all || args.json || (named.is_none() && submission.is_some()) {
        ensure!(!args.watch, "name the exercise to watch");
        return mark_each(&chosen(), submission, args.json);
    }

    while let Some(exercise) = named.or_else(|| EXERCISES.iter().find(|it| !it.has_passed())) {
        if let Some(count) = args.hint {
            print_hints(exercise, count.into());
            return Ok(true);
        }
        let file = answer_file(exercise, submission);
        let marked = fs::read(&file).ok();
        let passed = mark_one(exercise, &file)?;
        if !args.watch {
            if passed && named.is_none() {
                println!("\nrun this again for the next exercise");
            }
            return Ok(passed);
        }
        if !passed || named.is_some() {
            println!("watching {}; Ctrl-C stops", shown(&file));
            // Some editors remove a file as they save it.
            while fs::read(&file).map_or(true, |now| Some(now) == marked) {
                thread::sleep(POLL);
            }
        }
        println!("\n{}\n", "-".repeat(80));
    }
    println!("all {} exercises have passed", EXERCISES.len());
    Ok(true)
}

fn print_hints(exercise: &Exercise, count: usize) {
    let hints = exercise.check.hints;
    println!("{}", exercise.folder);
    for (number, hint) in (1..).zip(hints).take(count) {
        println!("  hint {number} of {}: {hint}", hints.len());
    }
    if count < hints.len() {
        println!(
            "for another: cargo xtask exercise {} --hint={}",
            exercise.name(),
            count + 1
        );
    }
}

fn mark_one(exercise: &Exercise, file: &Path) -> Result<bool> {
    let (verdict, right_program) = mark(exercise, file)?;
    print!("{verdict}");
    if let Some(program) = right_program.filter(|_| cfg!(feature = "cuda")) {
        match mark::time_on_gpu(exercise, program) {
            Ok(time) => println!("\n{time}"),
            Err(error) => println!("\nnot timed on a GPU: {error}"),
        }
    }
    let passed = verdict.status == Status::Passed;
    if !passed {
        println!("\nthe task: {}", shown(&exercise.file("README.md")));
        println!("your code: {}", shown(file));
        println!("a hint: cargo xtask exercise {} --hint", exercise.name());
    }
    Ok(passed)
}

fn mark_each(exercises: &[&Exercise], submission: Option<&Path>, as_json: bool) -> Result<bool> {
    let mut verdicts = Vec::new();
    for exercise in exercises {
        let (verdict, _) = mark(exercise, &answer_file(exercise, submission))?;
        if !as_json {
            println!("{:22} {}", verdict.exercise, verdict.status);
        }
        verdicts.push(verdict);
    }
    let passed = verdicts
        .iter()
        .filter(|it| it.status == Status::Passed)
        .count();
    let total = verdicts.len();
    if as_json {
        println!(
            "{:#}",
            json!({ "passed": passed, "total": total, "exercises": verdicts })
        );
    } else {
        println!("{passed} of {total} passed");
    }
    Ok(passed == total)
}
