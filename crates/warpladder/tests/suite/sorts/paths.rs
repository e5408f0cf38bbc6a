//! Which sorters did any work. The host enqueues them all and the device chooses, so a launch proves
//! nothing: this reads from the simulator's profiles which source files each launch ran.

use std::fmt;

use warpladder::sim::Profile;

use crate::harness::{Outcome, Reached, settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// A thread sorted a segment.
    Thread,
    /// Some lanes of a warp did.
    Warp,
    /// A block's sorter for keys without values did.
    KeysInBlock,
    /// That sorter gave a segment up, to the radix sort.
    LeftOver,
    /// One block ran a radix sort.
    RadixInBlock,
    /// It did so on more than fits in shared memory.
    RadixThroughGlobal,
    /// Many blocks ran onesweep.
    Onesweep,
    /// Its last move was a plain copy.
    OnesweepCopy,
    /// The keys were partitioned by their top digits.
    Partition,
    /// The sample sent them to onesweep instead.
    RefusedBySample,
    /// The exact counts did.
    RefusedByCounts,
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

fn ran(launch: &Profile, kernel: &str, file: &str) -> bool {
    launch.kernel.starts_with(kernel)
        && launch
            .lines
            .iter()
            .any(|line| line.source.file.ends_with(file))
}

/// The passes of onesweep that sorted by a digit.
pub fn onesweep_passes(launches: &[Profile]) -> usize {
    launches
        .iter()
        .filter(|launch| {
            ran(launch, "sort_tuned_pass", "/look_back.rs") && launch.totals.barriers > 0
        })
        .count()
}

/// What one call's launches did.
pub fn taken(launches: &[Profile]) -> Vec<Path> {
    let any_ran = |kernel, file| launches.iter().any(|launch| ran(launch, kernel, file));
    let counted = |kernel| {
        launches
            .iter()
            .any(|it| it.kernel.starts_with(kernel) && it.totals.atomics > 0)
    };
    let (surveyed, partitioned) = (
        any_ran("sort_tuned_survey", ""),
        counted("sort_tuned_partition"),
    );
    let onesweep = onesweep_passes(launches) > 0;
    let is_left_over = |pair: &[Profile]| {
        ran(&pair[0], "segsort_tuned_block", "") && ran(&pair[1], "segsort_shared", "/tile.rs")
    };
    let is_copy = |launch: &Profile| {
        ran(launch, "sort_tuned_pass", "/tile.rs") && launch.totals.barriers == 0
    };
    [
        (Path::Thread, any_ran("segsort_tuned_thread", "/network.rs")),
        (Path::Warp, any_ran("segsort_tuned_warp", "/network.rs")),
        (
            Path::KeysInBlock,
            any_ran("segsort_tuned_block", "/network.rs"),
        ),
        (Path::LeftOver, launches.windows(2).any(is_left_over)),
        (Path::RadixInBlock, any_ran("segsort_shared", "/tile.rs")),
        (
            Path::RadixThroughGlobal,
            any_ran("segsort_shared", "/histogram.rs"),
        ),
        (Path::Onesweep, onesweep),
        (Path::OnesweepCopy, launches.iter().any(is_copy)),
        (Path::Partition, partitioned),
        (
            Path::RefusedBySample,
            surveyed && onesweep && !counted("sort_tuned_count"),
        ),
        (
            Path::RefusedByCounts,
            onesweep && counted("sort_tuned_count") && !partitioned,
        ),
    ]
    .into_iter()
    .filter_map(|(path, was_taken)| was_taken.then_some(path))
    .collect()
}

/// A GPU runs the same kinds of case, but gives no profiles to tell by.
pub fn require(reached: &Reached, paths: &[Path]) -> Outcome {
    reached.require(paths.iter().filter(|_| settings().gpu.is_none()))
}

/// Fails unless a case that was made to take `expected` took just those.
pub fn assert_taken(taken: &[Path], expected: &[Path]) {
    if settings().gpu.is_none() {
        let is_of_interest = |path: &&Path| **path != Path::OnesweepCopy;
        assert_eq!(
            Vec::from_iter(taken.iter().filter(is_of_interest).copied()),
            expected
        );
    }
}
