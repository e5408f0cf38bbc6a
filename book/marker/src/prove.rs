//! Shows that an exercise is sound: it needs solving, it can be solved, and its budget bites.

use std::io::{Write, stdout};

use anyhow::{Result, ensure};

use crate::exercise::{Exercise, root, shown};
use crate::mark::mark;
use crate::verdict::Status::{Fault, OverBudget, Passed, Wrong};

/// Prints what is amiss with the exercise, and returns whether it is sound.
pub fn prove(exercise: &Exercise) -> Result<bool> {
    let solutions = root().join("book/solutions");
    ensure!(
        solutions.is_dir(),
        "the proof needs book/solutions/, which has been removed"
    );
    let [solution, wasteful] =
        ["kernel.rs", "wasteful.rs"].map(|file| solutions.join(exercise.folder).join(file));

    let shipped = exercise.file("kernel.rs");
    let mut claims = vec![(&solution, &[Passed][..])];
    if wasteful.is_file() {
        claims.extend([
            (&shipped, &[Fault, Wrong, OverBudget][..]),
            (&wasteful, &[OverBudget]),
        ]);
    } else {
        // The kernel as shipped must itself be the right but wasteful answer.
        claims.push((&shipped, &[OverBudget]));
    }

    let mut is_sound = true;
    for (file, allowed) in claims {
        let (verdict, _) = mark(exercise, file)?;
        let spent = verdict
            .budget
            .iter()
            .map(|it| format!(", {} of {} {}", it.spent, it.allowed, it.counter.unit()));
        writeln!(
            stdout(),
            "{}: {}{}",
            shown(file),
            verdict.status,
            spent.collect::<String>()
        )?;
        if !allowed.contains(&verdict.status) {
            writeln!(
                stdout(),
                "UNSOUND: that should be one of {allowed:?}\n{verdict}"
            )?;
            is_sound = false;
        }
    }
    Ok(is_sound)
}
