//! Runs a property, one seeded case at a time, so that any case can be replayed by itself.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;

use anyhow::{bail, ensure};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestError, TestRng, TestRunner};
use warpladder_oracle::strategy::lengths;

use super::settings::FULL_CASES;
use super::{Outcome, Sizes, device, mutation, settings, test_name};

/// A case's number. What must not be left to chance follows from it.
#[derive(Clone, Copy, Debug)]
pub struct Draw(u32);

impl Draw {
    /// Takes `choices` in turn, so that each meets both long and short inputs.
    pub fn in_turn<T>(self, choices: &[T]) -> &T {
        let (round, place) = (self.0 as usize / 3, self.0 as usize % 3);
        &choices[(round + place * choices.len().div_ceil(3)) % choices.len()]
    }

    /// Every third case is three tiles or longer.
    pub fn is_long(self) -> bool {
        self.0.is_multiple_of(3)
    }

    /// A case near this one that is not long, for a property in which length matters little.
    pub fn short(self) -> Self {
        Self(self.0 + 2 * u32::from(self.is_long()))
    }

    /// Lengths that cluster round a warp, a tile and the other `boundaries`. With small sizes, long
    /// ones end at `small_limit`. With large sizes, a few run into the millions.
    pub fn lengths(
        self,
        tile: usize,
        small_limit: usize,
        boundaries: &[usize],
    ) -> impl Strategy<Value = usize> + use<> {
        let range = match settings().sizes {
            _ if self.0 % 33 == 1 => 0..=0,
            _ if !self.is_long() => 0..=2 * tile + 1,
            Sizes::Small => 3 * tile..=small_limit.max(4 * tile + 1),
            Sizes::Large if self.0 % 633 == 75 => 1 << 20..=1 << 23,
            Sizes::Large => 3 * tile..=(1 << 16).max(4 * tile + 1),
        };
        lengths(range, &[&[32, tile], boundaries].concat())
    }
}

/// Counts the paths that a property's cases took.
#[derive(Debug, Default)]
pub struct Reached(RefCell<BTreeMap<String, u32>>);

impl Reached {
    pub fn note(&self, path: impl ToString) {
        *self.0.borrow_mut().entry(path.to_string()).or_default() += 1;
    }

    pub fn note_if(&self, taken: bool, path: &str) {
        if taken {
            self.note(path);
        }
    }

    /// Fails unless some case took each path. A run of only a few cases is excused.
    pub fn require<P: ToString>(&self, paths: impl IntoIterator<Item = P>) -> Outcome {
        paths
            .into_iter()
            .try_for_each(|path| self.require_times(&path.to_string(), 1))
    }

    /// Fails unless a third of the cases took `path`.
    pub fn require_a_third(&self, path: &str) -> Outcome {
        self.require_times(path, settings().cases.div_ceil(3))
    }

    fn require_times(&self, path: &str, needed: u32) -> Outcome {
        let is_excused =
            settings().cases < FULL_CASES || settings().only_case.is_some() || mutation::is_trial();
        let times = self.0.borrow().get(path).copied().unwrap_or(0);
        ensure!(
            is_excused || times >= needed,
            "`{path}` was reached {times} times of {needed} needed: {:?}",
            self.0.borrow()
        );
        Ok(())
    }
}

/// Checks `WARPLADDER_CASES` cases. The first to fail is shrunk, and reported with its replay.
pub fn property<S: Strategy>(
    strategy: impl Fn(Draw) -> S,
    check: impl Fn(&S::Value, &Reached) -> Outcome,
) -> Outcome<Reached> {
    let settings = settings();
    // A GPU that is missing fails here, once, rather than as a case to shrink.
    device();
    let reached = Reached::default();
    for case in settings
        .only_case
        .map_or(0..settings.cases, |case| case..case + 1)
    {
        if !mutation::enter(case) {
            continue;
        }
        let result = runner(settings.seed, case).run(&strategy(Draw(case)), |value| {
            check(&value, &reached).map_err(|error| TestCaseError::fail(format!("{error:#}")))
        });
        match result {
            Ok(()) => {}
            Err(TestError::Abort(reason)) => bail!("case {case} could not be drawn: {reason}"),
            Err(TestError::Fail(reason, value)) => {
                return report(case, &reason.to_string(), &value);
            }
        }
    }
    Ok(reached)
}

fn report(case: u32, reason: &str, value: &dyn Debug) -> Outcome<Reached> {
    let replay = settings().replay_command(case)?;
    bail!("{reason}\n\ncase {case}, shrunk: {value:?}\n\nTo replay it:\n{replay}\n")
}

fn runner(seed: u64, case: u32) -> TestRunner {
    let mut key = [0u8; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8..12].copy_from_slice(&case.to_le_bytes());
    for (index, byte) in test_name().bytes().enumerate() {
        key[12 + index % 20] ^= byte;
    }
    let config = Config {
        cases: 1,
        max_shrink_iters: if mutation::is_trial() { 0 } else { 200 },
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &key))
}

#[test]
fn a_failure_is_shrunk_and_names_its_replay() {
    let below_77 = |&len: &usize, _: &Reached| {
        ensure!(len < 77, "too long");
        Ok(())
    };
    let report = property(|_| lengths(5000..=9000, &[]), below_77)
        .unwrap_err()
        .to_string();
    assert!(
        report.starts_with("too long\n") && report.contains(", shrunk: 77\n"),
        "{report}"
    );
    assert!(
        report.contains("WARPLADDER_SEED=")
            && report.ends_with(&format!("--exact {}\n", test_name()))
    );
}
