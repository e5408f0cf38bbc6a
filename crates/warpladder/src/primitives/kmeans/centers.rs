//! Which screen a labeling takes, and the centers packed for it.

use warpladder_device::warp::LANES;
use warpladder_device::{GlobalMut, warpgroup};
use warpladder_kernels::kmeans::Rows;
use warpladder_kernels::kmeans::tuned::pack::{Frame, Groups, Pack, Stages, Transposed};
use warpladder_kernels::kmeans::tuned::screen::{Long, Narrow, ScreenKernel, Wide};
use warpladder_kernels::kmeans::tuned::twins::{HashCenters, Twins};

use super::points::Real;
use super::source::as_words;
use crate::Result;
use crate::stream::Work;

/// The first CUDA version whose drivers know `wgmma`.
const WARPGROUPS_DRIVER: (u32, u32) = (12, 0);

fn suits_warpgroups<T: Real>(work: &Work<'_>, centers: Rows<T>) -> bool {
    work.info.compute_capability == (9, 0)
        && (work.info.driver_version).is_none_or(|version| version >= WARPGROUPS_DRIVER)
        && centers.len >= work.tuning.kmeans_warpgroup_clusters
}

/// The centers in a group, and how a warp's screen for this width wants them.
fn layout<T: Real>(work: &Work<'_>, centers: Rows<T>) -> (u32, Stages) {
    let stages = match centers.width {
        ..=32 => Narrow::<75>::STAGES,
        33..=128 => Wide::<75>::STAGES,
        _ => Long::<75>::STAGES,
    };
    match suits_warpgroups(work, centers) {
        true => (warpgroup::COLUMNS, stages),
        false => (stages.group(), stages),
    }
}

/// The lengths of the room that [`pack_into`] needs. It needs the first two for each origin.
pub(super) fn pack_lens<T: Real>(work: &Work<'_>, centers: Rows<T>) -> [u64; 3] {
    let (group, stages) = layout(work, centers);
    let len = u64::from(centers.len.next_multiple_of(group));
    let chunks = u64::from(centers.width.div_ceil(stages.chunk()));
    let vectors = match suits_warpgroups(work, centers) {
        true => Groups::room(centers.len, centers.width),
        false => len / u64::from(group) * chunks * u64::from(stages.vectors()),
    };
    [vectors, len, len * chunks * u64::from(stages.chunk())]
}

/// Returns the kernel, whose fields say where its results are.
pub(super) fn pack_into<T: Real>(
    work: &mut Work<'_>,
    centers: Rows<T>,
    frame: Frame<T>,
    (packed, slacks, values): (GlobalMut<[u32; 4]>, GlobalMut<f32>, GlobalMut<T>),
    seeks_twins: bool,
) -> Result<Pack<T>> {
    let [stride, len, _] = pack_lens(work, centers);
    let pack = Pack {
        centers,
        frame,
        stages: layout(work, centers).1,
        is_for_warpgroups: suits_warpgroups(work, centers),
        twins: if seeks_twins {
            hash(work, centers)?
        } else {
            Twins::NONE
        },
        stride,
        packed,
        slacks,
        transposed: Transposed {
            values,
            len: len as u32,
        },
    };
    work.launch_threads(slacks.len() * u64::from(LANES), pack)?;
    Ok(pack)
}

fn hash<T: Real>(work: &mut Work<'_>, centers: Rows<T>) -> Result<Twins> {
    let len = u64::from(centers.len);
    let twins = Twins {
        hashes: work.scratch(len),
        // With at most a quarter of them taken, few centers lose both of theirs.
        slots: work.zeros(8 * len.next_power_of_two()),
    };
    let words = as_words(centers.into()).rows();
    work.launch_threads(len * u64::from(LANES), HashCenters { words, twins })?;
    Ok(twins)
}
