//! Which kernels did any work. The host enqueues them all and the device chooses, so a launch proves
//! nothing: this tells from the simulator's counts which launches did more than look for work.

use std::fmt;

use warpladder::sim::Profile;

use crate::harness::{Outcome, Reached, settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// A thread sorted a segment.
    Thread,
    /// Some lanes of a warp did.
    Warp,
    /// A block did.
    Block,
    /// Runs were merged by ranks.
    Ranks,
    /// The keys were counted.
    Counted,
    /// Tiles were partitioned.
    Partition,
    /// And then gathered, and partitioned again.
    SecondLevel,
    /// A bucket was shared among several blocks.
    LongBucket,
    /// One took a block larger than usual.
    LargeBucket,
    /// One block ran a radix sort.
    BlockRadix,
    /// Many blocks ran onesweep.
    Onesweep,
    /// Its last move was a plain copy.
    OnesweepCopy,
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

/// An idle block leaves before its first barrier.
fn passed_barriers(launch: &Profile, kernel: &str) -> bool {
    launch.kernel.starts_with(kernel) && launch.totals.barriers > 0
}

/// An idle warp reads a few words and leaves, which takes some twenty lines of code.
fn ran_a_network(launch: &Profile) -> bool {
    launch.lines.len() > 40
}

/// A pass with no barriers is a copy, unless its warps only looked for work.
fn was_a_copy(launch: &Profile) -> bool {
    let warps = u64::from(launch.launch.grid[0] * launch.launch.block[0] / 32);
    launch.totals.barriers == 0 && launch.totals.sectors_moved > 4 * warps
}

/// The passes of onesweep that sorted by a digit.
pub fn onesweep_passes(launches: &[Profile]) -> usize {
    let passes = launches.iter();
    passes
        .filter(|launch| passed_barriers(launch, "sort_tuned_pass"))
        .count()
}

/// What one call's launches did.
pub fn taken(launches: &[Profile]) -> Vec<Path> {
    let times = |kernel| {
        launches
            .iter()
            .filter(|it| passed_barriers(it, kernel))
            .count()
    };
    let has = |kernel, does: fn(&Profile) -> bool| {
        launches
            .iter()
            .any(|it| it.kernel.starts_with(kernel) && does(it))
    };
    // The segments that are one bucket each are sorted before any are sampled.
    let unsampled = launches
        .iter()
        .take_while(|it| !it.kernel.starts_with("sort_tuned_splitters"));
    let (unsampled, sampled) = launches.split_at(unsampled.count());
    let is_large_bucket = |pair: &[Profile]| {
        pair[0].kernel == pair[1].kernel && passed_barriers(&pair[1], "sort_tuned_buckets")
    };
    // A tile takes four barriers or more, and a gap in the queue has no atomics but its ticket.
    let levels = launches.iter().filter(|it| {
        it.kernel.starts_with("sort_tuned_partition") && it.totals.atomics > it.totals.barriers
    });
    let levels = levels.count();
    [
        (Path::Thread, has("segsort_tuned_thread", ran_a_network)),
        (Path::Warp, has("segsort_tuned_warp", ran_a_network)),
        (
            Path::Block,
            unsampled
                .iter()
                .any(|it| passed_barriers(it, "sort_tuned_buckets")),
        ),
        (Path::Ranks, has("sort_tuned_merge", |_| true)),
        (
            Path::Counted,
            has("sort_tuned_count", |it| it.totals.atomics > 0),
        ),
        (Path::Partition, levels > 0),
        (Path::SecondLevel, levels > 1),
        (
            Path::LongBucket,
            has("sort_tuned_long", |it| it.totals.barriers > 0),
        ),
        (Path::LargeBucket, sampled.windows(2).any(is_large_bucket)),
        (
            Path::BlockRadix,
            has("sort_block_radix", |it| it.totals.barriers > 0),
        ),
        (Path::Onesweep, times("sort_tuned_pass") > 0),
        (Path::OnesweepCopy, has("sort_tuned_pass", was_a_copy)),
    ]
    .into_iter()
    .filter_map(|(path, was_taken)| was_taken.then_some(path))
    .collect()
}

/// A GPU runs the same kinds of case, but gives no profiles to tell by.
pub fn require(reached: &Reached, paths: &[Path]) -> Outcome {
    reached.require(paths.iter().filter(|_| settings().gpu.is_none()))
}

/// Fails unless a case that was made to take `expected` took just those. Chance decides whether a
/// bucket is large, and whether onesweep ends with a copy.
#[track_caller]
pub fn assert_taken(taken: &[Path], expected: &[Path]) {
    if settings().gpu.is_none() {
        let is_of_interest = |path: &&Path| !matches!(path, Path::OnesweepCopy | Path::LargeBucket);
        assert_eq!(
            Vec::from_iter(taken.iter().filter(is_of_interest).copied()),
            expected
        );
    }
}

/// Fails unless a case that was made to take `expected`, among others, did.
#[track_caller]
pub fn assert_among(taken: &[Path], expected: Path) {
    if settings().gpu.is_none() {
        assert!(taken.contains(&expected), "{expected} is not in {taken:?}");
    }
}
