//! The launches that total the labeled points, and move the centers.

use warpladder_device::warp::LANES;
use warpladder_device::{Global, GlobalMut, Kernel};
use warpladder_kernels::catalogue::Listed;
use warpladder_kernels::kmeans::totals::AimAtSphere;
use warpladder_kernels::kmeans::update::{
    FindStarts, FoldPieces, FoldRows, GAP, MoveCenters, SumPieces,
};
use warpladder_kernels::kmeans::{Rows, Totals};

use super::assign::{Labeling, looping_threads};
use super::metric::Metric;
use super::points::Real;
use super::walk::Remainder;
use crate::primitives::reduce::reduce_to;
use crate::primitives::sort::{key, sort_numbered};
use crate::stream::Work;
use crate::{Result, Variant, op};

/// A run is a whole number of the batches that a thread loads.
const RUN_MULTIPLE: u64 = 16;

/// Sorts the labeled points by label, and sums those of each cluster.
pub(super) fn total_by_sorting<T: Real>(
    work: &mut Work<'_>,
    labeling: Labeling<T>,
    variant: Variant,
    step: Remainder,
    totals: GlobalMut<f64>,
) -> Result<()> {
    match labeling.weights.is_empty() {
        true => total_by::<T, false>(work, labeling, variant, step, totals),
        false => total_by::<T, true>(work, labeling, variant, step, totals),
    }
}

/// The total weight of the points that have each of `count` labels, into scratch.
pub(super) fn weigh_labels<T: Real>(
    work: &mut Work<'_>,
    labeling: Labeling<T>,
    count: u32,
) -> Result<GlobalMut<f64>> {
    // Those are the totals of points that have no columns.
    let bare = |len| Rows {
        values: Global::EMPTY,
        len,
        width: 0,
    };
    let labeling = Labeling {
        points: bare(labeling.labels.len() as u32).into(),
        centers: bare(count),
        ..labeling
    };
    let (step, totals) = (
        Remainder::whole(work),
        work.scratch(Totals::of(labeling.centers).size()),
    );
    total_by::<T, true>(work, labeling, Variant::Tuned, step, totals)?;
    Ok(totals.take(count.into()))
}

fn total_by<T: Real, const WEIGHTED: bool>(
    work: &mut Work<'_>,
    labeling: Labeling<T>,
    variant: Variant,
    step: Remainder,
    totals: GlobalMut<f64>,
) -> Result<()>
where
    SumPieces<T, WEIGHTED>: Listed,
{
    let Labeling {
        points,
        weights,
        centers,
        labels,
        distances,
        ..
    } = labeling;
    let bits = centers.len.next_power_of_two().ilog2();
    let by_label = sort_numbered(
        work,
        labels,
        key::order::<u32>(false, key::FloatOrder::Total),
        bits,
    )?;
    let (sorted, order) = (by_label.keys.read_only(), by_label.values.read_only());
    work.copy(order.take(step.order.len()), step.order)?;

    let (layout, len) = (
        Totals::of(centers),
        u64::from(points.len + GAP * centers.len),
    );
    let columns = centers.width + u32::from(WEIGHTED);
    let (clusters, width) = (u64::from(centers.len), u64::from(columns));

    let starts = work.scratch(clusters + 1);
    work.launch_threads(starts.len(), FindStarts { sorted, starts })?;
    let starts = starts.read_only();

    let run = len
        .div_ceil((looping_threads(work) / width).max(1))
        .next_multiple_of(RUN_MULTIPLE);
    let (runs, run) = (len.div_ceil(run), run as u32);
    let (pieces, squares) = (
        work.scratch((runs + clusters) * width),
        work.scratch(runs * width),
    );
    let sum = SumPieces::<T, WEIGHTED> {
        points,
        weights,
        centers,
        sorted,
        order,
        starts,
        pieces,
        squares,
        run,
    };
    work.launch_threads(squares.len(), sum)?;

    let pieces = pieces.read_only();
    let team = (looping_threads(work) / (clusters * width))
        .next_power_of_two()
        .min(LANES.into()) as u32;
    let fold = FoldPieces {
        team,
        columns,
        pieces,
        starts,
        changed: step.changed.read_only(),
        totals,
        layout,
        run,
    };
    work.launch_threads(clusters * width * u64::from(team), fold)?;

    let inertia = totals.skip(layout.inertia()).take(1);
    // The screen finds labels without finding distances.
    if variant == Variant::Tuned || WEIGHTED {
        reduce_to(work, op::Sum, squares.read_only(), inertia)
    } else {
        reduce_to(work, T::WIDE_SUM, distances.read_only(), inertia)
    }
}

/// Adds up the rows of a matrix as wide as `sums`.
pub(super) fn fold_rows(
    work: &mut Work<'_>,
    rows: GlobalMut<f64>,
    sums: GlobalMut<f64>,
) -> Result<()> {
    let kernel = FoldRows {
        rows: rows.read_only(),
        sums,
    };
    work.launch_threads(sums.len() * u64::from(LANES), kernel)
}

/// The grid depends on the centers alone, so every device finds the same shift.
pub(super) fn move_centers<T: Real>(
    work: &mut Work<'_>,
    centers: Rows<T>,
    mut totals: Global<f64>,
    metric: Metric,
    moved: GlobalMut<T>,
    summary: GlobalMut<[f64; 4]>,
) -> Result<()> {
    if metric == Metric::Cosine {
        let aimed = work.scratch(totals.len());
        work.copy(totals, aimed)?;
        let kernel = AimAtSphere {
            centers,
            totals: aimed,
        };
        work.launch_threads(u64::from(centers.len) * u64::from(LANES), kernel)?;
        totals = aimed.read_only();
    }
    let threads = u64::from(MoveCenters::<T>::THREADS);
    let partials = work.scratch(moved.len().div_ceil(threads).min(threads));
    let kernel = MoveCenters {
        centers,
        totals,
        moved,
        partials,
        summary,
        control: work.control(0),
    };
    work.launch(partials.len(), kernel)
}
