//! What a right answer may cost.

use serde::Serialize;
use warpladder::sim::{Counters, Profile};

/// One of the simulator's counters.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Counter {
    Instructions,
    Sectors,
    Conflicts,
    Atomics,
    Barriers,
}

impl Counter {
    /// Its count.
    pub fn of(self, counters: &Counters) -> u64 {
        match self {
            Self::Instructions => counters.warp_instructions,
            Self::Sectors => counters.sectors_moved,
            Self::Conflicts => counters.bank_conflicts,
            Self::Atomics => counters.atomics,
            Self::Barriers => counters.barriers,
        }
    }

    /// What it counts.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Instructions => "warp instructions",
            Self::Sectors => "sectors",
            Self::Conflicts => "bank conflicts",
            Self::Atomics => "atomics",
            Self::Barriers => "barriers",
        }
    }
}

/// One line of a budget, and what a kernel spent.
#[derive(Debug, Serialize)]
pub struct Spending {
    pub counter: Counter,
    pub spent: u64,
    pub allowed: u64,
}

impl Spending {
    /// Holds a launch against a budget.
    pub fn of(profile: &Profile, budget: &[(Counter, u64)]) -> Vec<Self> {
        let spending = |&(counter, allowed): &(Counter, u64)| Self {
            counter,
            spent: counter.of(&profile.totals),
            allowed,
        };
        budget.iter().map(spending).collect()
    }

    pub fn is_over(&self) -> bool {
        self.spent > self.allowed
    }
}
