//! Damaged PTX ends in a result or an error, never a panic.

#[path = "../../fuzz/fuzz_targets/exercise.rs"]
mod exercise;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use warpladder_sim::Error;

const SEED: &str = include_str!("../../fuzz/seeds/everything.ptx");
const ODDITIES: [&str; 12] = [
    "",
    "0",
    "-1",
    "4294967296",
    "99999999999999999999",
    "u8",
    "s64",
    "f64",
    "pred",
    "\"",
    "/*",
    "é",
];

/// Runs of letters and digits, and the single characters between them.
fn pieces() -> Vec<&'static str> {
    let runs = SEED
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric());
    runs.map(|run| str::from_utf8(run).unwrap())
        .filter(|&piece| piece != "\r")
        .collect()
}

#[test]
fn the_undamaged_text_runs_clean() {
    exercise::parse_and_run(SEED).unwrap_or_else(|error| panic!("{error}"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_refusal_names_a_line_of_the_text(edits in prop::collection::vec(any::<(Index, Index, bool)>(), 1..3)) {
        let mut pieces = pieces();
        let solid: Vec<usize> = (0..pieces.len()).filter(|&at| pieces[at] != " ").collect();
        for (place, choice, is_odd) in edits {
            pieces[*place.get(&solid)] = if is_odd { *choice.get(&ODDITIES) } else { pieces[*choice.get(&solid)] };
        }
        let text = pieces.concat();
        if let Err(Error::Ptx { line, .. }) = exercise::parse_and_run(&text) {
            prop_assert!((1..=text.lines().count() + 1).contains(&(line as usize)));
        }
    }
}
