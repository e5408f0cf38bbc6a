//! What a failed check reports.

use std::fmt::{self, Debug, Display};

/// A long input is cut to this many characters.
const MOST_SHOWN: usize = 600;

/// What went wrong, and on which input. `Debug` prints the same text as `Display`, so that a test
/// can return it.
pub struct Failure(String);

impl Failure {
    pub(crate) fn new(cause: impl Display, input: &dyn Debug, seed: u64) -> Self {
        let mut input = format!("{input:?}");
        if let Some((end, _)) = input.char_indices().nth(MOST_SHOWN) {
            input.replace_range(end.., " ...");
        }
        Self(format!(
            "{cause}\n\nshrunk input: {input}\nThe check's seed is {seed}, and it fails the same way on every run."
        ))
    }

    pub(crate) fn undrawn(reason: impl Display) -> Self {
        Self(format!("the strategy gave no input: {reason}"))
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Failure {}
