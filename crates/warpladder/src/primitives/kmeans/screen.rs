//! The launches of the tuned labeling for many columns: pack, screen, decide, and settle what is left.

use warpladder_device::{GlobalMut, Kernel, warpgroup};
use warpladder_kernels::catalogue::Listed;
use warpladder_kernels::kmeans::tuned::duels::{self, Duels};
use warpladder_kernels::kmeans::tuned::open::Open;
use warpladder_kernels::kmeans::tuned::pack::Pack;
use warpladder_kernels::kmeans::tuned::rounded::{Rounded, TILE};
use warpladder_kernels::kmeans::tuned::screen::{Long, Narrow, ScreenKernel, Wide};
use warpladder_kernels::kmeans::tuned::screening::{Decide, Guess, PodiumWords, Screening};
use warpladder_kernels::kmeans::tuned::warpgroups::Warpgroups;
use warpladder_kernels::kmeans::{Labels, List};

use super::assign::Labeling;
use super::centers::{pack_into, pack_lens};
use super::points::Real;
use super::walk::Walkers;
use crate::Result;
use crate::stream::Work;

/// Each part of a warpgroups' screen takes 20 bytes for every point.
const MOST_PARTS: u64 = 4;

/// Points with no clusters leave about one in a hundred open, and a walk would settle none of them.
/// So it is tried only where more than one in this many are.
const OPEN_RATHER_THAN_WALK: u32 = 40;

type Doubts = (List<[u32; 3]>, List<u32>, GlobalMut<u32>);

impl<T: Real> Labeling<T> {
    /// `open` is a zero, for the list of open points.
    pub(super) fn screen(
        self,
        work: &mut Work<'_>,
        labels: Labels,
        open: GlobalMut<u32>,
    ) -> Result<()> {
        let Self {
            points, centers, ..
        } = self;
        let len = u64::from(points.len);
        let pack = self.pack(work, self.is_large(work))?;
        let (duels, mut open, guesses) = self.decide(work, pack, labels, open)?;

        let blocks = len.div_ceil((Duels::<T>::THREADS / duels::TEAM).into());
        let kernel = Duels {
            points,
            centers,
            duels,
            labels,
        };
        work.launch_resident(blocks, kernel)?;

        if self.can_walk(work) {
            let walkers = Walkers {
                points: open.items.read_only(),
                count: open.len.read_only(),
                guesses: guesses.read_only(),
                least: (points.len / OPEN_RATHER_THAN_WALK).max(centers.len.min(points.len / 2)),
                // These lanes do not share their guesses, so a step costs several times as much.
                steps: (centers.len / 16).max(16),
            };
            open = List {
                items: work.scratch(len),
                len: work.zeros(1),
            };
            self.walk(work, pack.transposed, walkers, labels, open)?;
        }

        let kernel = Open {
            points,
            centers: pack.transposed,
            open,
            labels,
        };
        work.launch_resident(len, kernel)
    }

    /// Labels the points that the screen is sure of. Returns the duels, the open points, and a guess
    /// for each of those if they can walk.
    pub(super) fn decide(
        self,
        work: &mut Work<'_>,
        pack: Pack<T>,
        labels: Labels,
        open: GlobalMut<u32>,
    ) -> Result<Doubts> {
        let len = u64::from(self.points.len);
        let duels = List {
            items: work.scratch(len),
            len: work.zeros(1),
        };
        let open = List {
            items: work.scratch(len),
            len: open,
        };
        let guesses = work.scratch(if self.can_walk(work) { len } else { 0 });
        self.for_each_rounded(work, |work, first, points| {
            let kernel = Decide {
                podiums: find_podiums(work, points, pack)?.read_only(),
                points,
                slacks: pack.slacks.read_only(),
                centers: pack.transposed.len,
                labels,
                duels,
                open,
                guesses,
                first,
            };
            let blocks = points.slacks.len().div_ceil(Decide::THREADS.into());
            work.launch_resident(blocks, kernel)
        })?;
        Ok((duels, open, guesses))
    }

    /// Labels each point with its leading center, of at most one group. The points must be in their own order.
    pub(super) fn guess(self, work: &mut Work<'_>) -> Result<()> {
        let pack = self.pack(work, false)?;
        self.for_each_rounded(work, |work, first, points| {
            let kernel = Guess {
                podiums: find_podiums(work, points, pack)?.read_only(),
                guesses: self.labels.skip(first.into()),
                last: self.centers.len - 1,
            };
            work.launch_threads(points.slacks.len(), kernel)
        })
    }

    /// The packed centers, in scratch unless they are ready.
    pub(super) fn pack(self, work: &mut Work<'_>, seeks_twins: bool) -> Result<Pack<T>> {
        if let Some(pack) = self.packed {
            return Ok(pack);
        }
        let frame = self.rounded.map_or(self.frame, |(_, frame)| frame);
        let [packed, slacks, transposed] = pack_lens(work, self.centers);
        let origins = u64::from(frame.origins.len);
        let room = (
            work.scratch(origins * packed),
            work.scratch(origins * slacks),
            work.scratch(transposed),
        );
        pack_into(work, self.centers, frame, room, seeks_twins)
    }
}

/// Enqueues the screen that the centers were packed for.
fn find_podiums<T: Real>(
    work: &mut Work<'_>,
    points: Rounded,
    pack: Pack<T>,
) -> Result<GlobalMut<PodiumWords>> {
    let (len, centers) = (points.slacks.len(), pack.transposed.len);
    let tiles = len.div_ceil(TILE.into());
    let (groups, parts) = match pack.is_for_warpgroups {
        true => {
            let groups = centers / warpgroup::COLUMNS;
            (groups, parts(work, points).min(groups.into()))
        }
        false => (centers / pack.stages.group(), 1),
    };
    let screening = Screening {
        points,
        packed: pack.packed,
        stride: pack.stride,
        groups,
        parts: parts as u32,
        podiums: work.scratch(len * parts),
        prefetch_distance: work.prefetch_distance::<[u32; 4]>(work.tuning.kmeans_prefetch_permille),
    };

    fn by_warps<K: ScreenKernel + Listed>(
        work: &mut Work<'_>,
        tiles: u64,
        of: Screening,
    ) -> Result<()> {
        work.launch(tiles, K::new(of))
    }
    match (pack.centers.width, work.info.compute_capability >= (8, 0)) {
        _ if pack.is_for_warpgroups => work.launch_resident(tiles * parts, Warpgroups(screening)),
        (..=32, false) => by_warps::<Narrow<75>>(work, tiles, screening),
        (..=32, true) => by_warps::<Narrow<80>>(work, tiles, screening),
        (33..=128, false) => by_warps::<Wide<75>>(work, tiles, screening),
        (33..=128, true) => by_warps::<Wide<80>>(work, tiles, screening),
        (_, false) => by_warps::<Long<75>>(work, tiles, screening),
        (_, true) => by_warps::<Long<80>>(work, tiles, screening),
    }?;
    Ok(screening.podiums)
}

/// The blocks that share a tile: enough for a few tiles to fill the device, and for the tiles in
/// hand to stay in the L2 cache while the centers go by.
fn parts(work: &Work<'_>, points: Rounded) -> u64 {
    let (blocks, tiles) = (
        u64::from(work.info.multiprocessors),
        points.slacks.len().div_ceil(TILE.into()),
    );
    let in_hand = blocks * 16 * points.tiles.vectors.len() / tiles;
    let room = u64::from(work.info.cache_bytes / 1000 * work.tuning.kmeans_tiles_permille);
    (in_hand.div_ceil(room.max(1)).min(MOST_PARTS)).max(blocks / tiles)
}
