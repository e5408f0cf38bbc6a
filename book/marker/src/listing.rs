//! The exercises as a list for the terminal, and as pages for the book.

use std::io::{Write, stdout};

use anyhow::Result;

use crate::exercise::{EXERCISES, Exercise};

/// Prints a line for each exercise, with a mark on those that have passed.
pub fn list() -> Result<()> {
    for chapter in chapters() {
        writeln!(stdout(), "{}", chapter[0].check.chapter)?;
        for exercise in chapter {
            let mark = if exercise.has_passed() { 'x' } else { ' ' };
            writeln!(
                stdout(),
                "  [{mark}] {:22} {}",
                exercise.folder,
                exercise.title()?
            )?;
        }
    }
    Ok(())
}

/// Prints every README, under a heading for its chapter.
pub fn markdown() -> Result<()> {
    for chapter in chapters() {
        writeln!(stdout(), "## {}\n", chapter[0].check.chapter)?;
        for exercise in chapter {
            let (readme, folder) = (exercise.readme()?, exercise.folder);
            let (_, task) = readme.split_once('\n').unwrap_or_default();
            writeln!(
                stdout(),
                "### `{}`: {}\n{task}",
                exercise.name(),
                exercise.title()?
            )?;
            writeln!(
                stdout(),
                "Edit `book/exercises/{folder}/kernel.rs`. {}\n",
                budget(exercise)
            )?;
        }
    }
    Ok(())
}

/// The budget, in a sentence.
pub fn budget(Exercise { check, .. }: &Exercise) -> String {
    let items: Vec<String> = (check.budget.iter())
        .map(|(counter, most)| format!("{most} {}", counter.unit()))
        .collect();
    format!("The budget at size {}: {}.", check.size, items.join(", "))
}

fn chapters() -> impl Iterator<Item = &'static [Exercise]> {
    EXERCISES.chunk_by(|a, b| a.check.chapter == b.check.chapter)
}
