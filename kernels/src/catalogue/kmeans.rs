//! The kernels of k-means.

use warpladder_device::math::Float;

use crate::kmeans::tuned::{
    duels, fused, neighbors, open, pack, rounded, screen, screening, twins, unfused, walk,
    warpgroups,
};
use crate::kmeans::{convert, greedy, inspect, naive, seed, shared, totals, update};

axis! {
    /// The type of a point's coordinates.
    pub trait Real: Float { f32 => "_f32", f64 => "_f64" }
}

families! {
    chained: false;
    "kmeans_naive_norms": naive::SquaredNorms<T> where T: Real;
    "kmeans_naive_distances": naive::PairwiseDistances<T> where T: Real;
    "kmeans_naive_relabel": naive::Relabel<T> where T: Real;
    "kmeans_shared_tiles": shared::Tiles<T> where T: Real;

    "kmeans_tuned_fused_4": fused::Fused<T, 4> where T: Real;
    "kmeans_tuned_fused_8": fused::Fused<T, 8> where T: Real;
    "kmeans_tuned_unfused_4": unfused::Unfused<T, 4> where T: Real;
    "kmeans_tuned_unfused_8": unfused::Unfused<T, 8> where T: Real;
    "kmeans_tuned_round": rounded::Round<T> where T: Real;
    "kmeans_tuned_hash": twins::HashCenters;
    "kmeans_tuned_pack": pack::Pack<T> where T: Real;
    "kmeans_tuned_screen_narrow": screen::Narrow<75>;
    "kmeans_tuned_screen_wide": screen::Wide<75>;
    "kmeans_tuned_screen_long": screen::Long<75>;
    "kmeans_tuned_screen_narrow_sm80": screen::Narrow<80>;
    "kmeans_tuned_screen_wide_sm80": screen::Wide<80>;
    "kmeans_tuned_screen_long_sm80": screen::Long<80>;
    "kmeans_tuned_screen_warpgroups_sm90a": warpgroups::Warpgroups;
    "kmeans_tuned_decide": screening::Decide;
    "kmeans_tuned_guess": screening::Guess;
    "kmeans_tuned_duels": duels::Duels<T> where T: Real;
    "kmeans_tuned_open": open::Open<T> where T: Real;
    "kmeans_tuned_neighbors": neighbors::ListNeighbors<T> where T: Real;
    "kmeans_tuned_walk": walk::Walk<T> where T: Real;
    "kmeans_tuned_scatter": walk::Scatter;

    "kmeans_find_starts": update::FindStarts;
    "kmeans_sum_pieces": update::SumPieces<T, false> where T: Real;
    "kmeans_sum_weighted_pieces": update::SumPieces<T, true> where T: Real;
    "kmeans_fold_pieces": update::FoldPieces;
    "kmeans_fold_rows": update::FoldRows;
    "kmeans_accumulate": totals::Accumulate;
    "kmeans_aim_at_sphere": totals::AimAtSphere<T> where T: Real;
    "kmeans_move_centers": update::MoveCenters<T> where T: Real;

    "kmeans_draw": seed::Draw;
    "kmeans_find_repeats": seed::FindRepeats<T> where T: Real;
    "kmeans_adopt": seed::Adopt<T> where T: Real;
    "kmeans_greedy_weigh": greedy::Weigh;
    "kmeans_greedy_draw": greedy::Draw;
    "kmeans_greedy_measure": greedy::Measure<T> where T: Real;
    "kmeans_greedy_judge": greedy::Judge;
    "kmeans_greedy_admit": greedy::Admit;

    "kmeans_survey": inspect::Survey<T> where T: Real;
    "kmeans_own_distances": inspect::OwnDistances<T> where T: Real;
    "kmeans_shares": inspect::Shares<T> where T: Real;
    "kmeans_widen": convert::Widen;
    "kmeans_normalize": convert::Normalize<T> where T: Real;
    "kmeans_gather": inspect::Gather;
}
