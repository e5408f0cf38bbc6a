//! The ranks of an MPI job, as the processes of one k-means fit.

use std::path::{Path, PathBuf};

use anyhow::Result;
use warpladder::Exchange;

const PLACEHOLDER: &str = "{rank}";

/// This process's part in a job. All ranks must make the same calls.
pub trait Job: Exchange {
    /// Its place among the ranks on its own machine.
    fn local_rank(&self) -> u32;

    /// Gives rank 0 the labels of every rank, in order, and the others none.
    fn gather_labels(&self, labels: Vec<u32>) -> Vec<u32>;

    /// `pattern` with this rank's number in place of `{rank}`, if it has that.
    fn own_path(&self, pattern: &Path) -> Option<PathBuf> {
        let pattern = pattern.to_str().filter(|text| text.contains(PLACEHOLDER))?;
        Some(
            pattern
                .replace(PLACEHOLDER, &self.rank().to_string())
                .into(),
        )
    }
}

#[cfg(not(feature = "mpi"))]
pub fn run(_: impl FnOnce(&dyn Job) -> Result<()>) -> Result<()> {
    anyhow::bail!("this program was built without MPI support; rebuild it with `--features mpi`")
}

/// Runs this rank's `work`. If that fails it ends the whole job, whose other ranks would else wait
/// for this one for ever.
#[cfg(feature = "mpi")]
pub fn run(work: impl FnOnce(&dyn Job) -> Result<()>) -> Result<()> {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use anyhow::Context;
    use mpi::traits::Communicator;

    let universe = mpi::initialize().context("MPI has been started already")?;
    let ranks = ranks::Ranks::new(universe.world());
    let status = match catch_unwind(AssertUnwindSafe(|| work(&ranks))) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error)) => {
            crate::message::note(format!("error: rank {}: {error:#}", ranks.rank()));
            2
        }
        Err(_) => 101,
    };
    universe.world().abort(status)
}

#[cfg(feature = "mpi")]
mod ranks {
    use mpi::topology::SimpleCommunicator;
    use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
    use warpladder::{Error, Exchange};

    /// MPI counts the items of a message in an `i32`.
    const MOST_ITEMS: usize = i32::MAX as usize;

    pub struct Ranks {
        world: SimpleCommunicator,
        local_rank: u32,
    }

    impl Ranks {
        pub fn new(world: SimpleCommunicator) -> Self {
            let local_rank = world.split_shared(0).rank() as u32;
            Self { world, local_rank }
        }
    }

    impl Exchange for Ranks {
        fn rank(&self) -> usize {
            self.world.rank() as usize
        }

        fn all_gather(&self, values: &[f64]) -> warpladder::Result<Vec<f64>> {
            let len = values.len() * self.world.size() as usize;
            if len > MOST_ITEMS {
                return Err(Error::Unsupported(format!(
                    "MPI cannot gather the {len} totals of these ranks and centers"
                )));
            }
            let mut all = vec![0.0; len];
            self.world.all_gather_into(values, &mut all[..]);
            Ok(all)
        }
    }

    impl super::Job for Ranks {
        fn local_rank(&self) -> u32 {
            self.local_rank
        }

        fn gather_labels(&self, mut labels: Vec<u32>) -> Vec<u32> {
            if self.world.rank() > 0 {
                // An empty message ends them.
                for piece in labels.chunks(MOST_ITEMS).chain([&[][..]]) {
                    self.world.process_at_rank(0).send(piece);
                }
                return Vec::new();
            }
            for sender in (1..self.world.size()).map(|rank| self.world.process_at_rank(rank)) {
                let pieces = std::iter::repeat_with(|| sender.receive_vec::<u32>().0);
                labels.extend(pieces.take_while(|piece| !piece.is_empty()).flatten());
            }
            labels
        }
    }
}
