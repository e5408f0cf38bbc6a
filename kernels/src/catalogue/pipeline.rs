//! The kernels that see numbers as words of a width, or take their type as data. The folds of runs
//! with an operator are in `operators.rs`.

use crate::argmin::{self, FirstLeast, InOrder};
use crate::runs::{self, Fold, Ones};
use crate::{glue, histogram, key, number, search, select, top_k};

axis! {
    /// The bits of an item.
    pub trait Word: number::Word { u8 => "_w8", u16 => "_w16", u32 => "_w32", u64 => "_w64" }
}

axis! {
    /// The bits of a count.
    pub trait Counter: key::Key { u32 => "_c32", u64 => "_c64" }
}

axis! {
    /// What is compared of an item that is no wider.
    pub trait Ordinal: key::Key { u32 => "_k32", u64 => "_k64" }
}

families! {
    chained: true;
    "select_tuned_judge": select::Select<W> where W: Word;
    "select_tuned_follow": select::Follow<W> where W: Word;

    "runs_tuned_mark": runs::MarkSegments;
    "runs_tuned_spread": runs::Spread;
    "runs_tuned_lengths": runs::Lengths;
    "runs_tuned_number": Fold<Ones<C>> where C: Counter;

    "argmin_tuned_whole": argmin::Least<W> where W: Word;
    "argmin_tuned_runs": Fold<FirstLeast<W>, InOrder<W>> where W: Word;
    "argmin_tuned_announce": argmin::Announce;

    "histogram_tuned": histogram::Count<W> where W: Word;

    "topk_tuned_narrow": top_k::Narrow<W> where W: Word;
    "topk_tuned_collect": top_k::Collect<W> where W: Word;
    "topk_tuned_all": top_k::TakeAll;
    "topk_tuned_close": top_k::Close;
    "topk_tuned_finish": top_k::Finish;
    "topk_tuned_shortlist": top_k::Shortlist<K> where K: Ordinal;

    "search_tuned_bounds": search::Bounds;
    "search_tuned_offsets": search::OffsetsOfKeys;

    "glue_tuned_convert": glue::Convert;
    "glue_tuned_resize": glue::Resize;
    "glue_tuned_calculate": glue::Calculate;
    "glue_tuned_pack": glue::Pack;
    "glue_tuned_unpack": glue::Unpack;
    "glue_tuned_gather": glue::Gather<W> where W: Word;
    "glue_tuned_claim": glue::Claim;
}
