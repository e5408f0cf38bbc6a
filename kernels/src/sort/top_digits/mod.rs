//! From the top digits down. Over `onesweep`, a key moves three times whatever its width, and no
//! move scatters. A tile is *cut* into parts where it lies, and whoever wants a part gathers its
//! *strands*, one from each tile. So nothing need be counted first, and no tile waits for another.
//!
//! ```text
//! Survey          sample the keys, and fit a map that spreads them evenly
//! CutTiles        cut each tile into groups
//! OpenGroups      deal each group's strands out into new tiles
//! CutTiles        gather each of those, and cut it into buckets of a few thousand keys
//! ListBuckets     find where each bucket belongs
//! SortBuckets     gather each bucket, sort it in one block, and store it there
//! ```
//!
//! One cut is enough for a few million keys, and for the segmented sort's long segments. Then
//! [`OpenSegments`] takes the place of the first three steps.
//!
//! If the sample or the cuts show that too many keys crowd together, they go to onesweep instead.

mod buckets;
mod curve;
mod cut;
mod cuts;
mod fallback;
mod groups;
mod jobs;
mod list;
mod map;
mod sample;
mod segments;
mod strands;
mod survey;
mod tally;
mod trial;

pub use buckets::SortBuckets;
pub use curve::Curve;
pub use cut::CutTiles;
pub use cuts::Cuts;
pub use fallback::Fallback;
pub use groups::OpenGroups;
pub use jobs::Jobs;
pub use list::ListBuckets;
pub use sample::place as sample_place;
pub use segments::OpenSegments;
pub use survey::Survey;
