//! The entry points of k-means, named `kmeans_<step>_<type>`.

use warpladder_device::entry;

#[cfg(feature = "kmeans")]
macro_rules! for_each_float {
    ($name:literal, $($kernel:ident)::+ $(, $constant:literal)*) => {
        entry!(concat!("kmeans_", $name, "_f32"), super::$($kernel)::+<f32 $(, $constant)*>);
        entry!(concat!("kmeans_", $name, "_f64"), super::$($kernel)::+<f64 $(, $constant)*>);
    };
}

#[cfg(feature = "kmeans")]
const _: () = {
    for_each_float!("naive_norms", naive::SquaredNorms);
    for_each_float!("naive_distances", naive::PairwiseDistances);
    for_each_float!("naive_relabel", naive::Relabel);
    for_each_float!("shared_tiles", shared::Tiles);
    for_each_float!("tuned_fused_4", tuned::fused::Fused, 4);
    for_each_float!("tuned_fused_8", tuned::fused::Fused, 8);
    for_each_float!("tuned_unfused_4", tuned::unfused::Unfused, 4);
    for_each_float!("tuned_unfused_8", tuned::unfused::Unfused, 8);
    for_each_float!("tuned_open", tuned::open::Open);
    for_each_float!("tuned_duels", tuned::duels::Duels);
    for_each_float!("tuned_pack", tuned::pack::Pack);

    entry!("kmeans_find_starts", super::update::FindStarts);
    for_each_float!("sum_pieces", update::SumPieces);
    entry!("kmeans_fold_pieces", super::update::FoldPieces);
    entry!("kmeans_fold_rows", super::update::FoldRows);
    for_each_float!("move_centers", update::MoveCenters);

    entry!("kmeans_draw", super::seed::Draw);
    for_each_float!("try_candidates", seed::TryCandidates);
    for_each_float!("add_center", seed::AddCenter);

    for_each_float!("survey", inspect::Survey);
    for_each_float!("own_distances", inspect::OwnDistances);
    entry!("kmeans_gather", super::inspect::Gather);
};

#[cfg(any(feature = "kmeans-screen", feature = "kmeans-screen-sm80"))]
const _: () = {
    use super::tuned::screen::{Long, Narrow, Wide};
    const SM: u32 = if cfg!(feature = "kmeans-screen-sm80") {
        80
    } else {
        75
    };

    entry!("kmeans_tuned_screen_narrow_f32", Narrow<f32, SM>);
    entry!("kmeans_tuned_screen_narrow_f64", Narrow<f64, SM>);
    entry!("kmeans_tuned_screen_wide_f32", Wide<f32, SM>);
    entry!("kmeans_tuned_screen_wide_f64", Wide<f64, SM>);
    entry!("kmeans_tuned_screen_long_f32", Long<f32, SM>);
    entry!("kmeans_tuned_screen_long_f64", Long<f64, SM>);
};
