//! From the top digits down. Over `onesweep`, a key moves three times whatever its width, and no
//! move needs to be stable: equal keys without values cannot be told apart.
//!
//! ```text
//! Survey          sample the keys, and cut their range into buckets of a few thousand keys
//! CountBuckets    count every bucket exactly
//! Plan            scan the counts
//! Partition       move each key to its group of buckets
//! Partition       and within that to its bucket
//! segsort         sort each bucket in one block
//! ```
//!
//! If the sample or the counts show that too many keys crowd into a few buckets, the plan hands the
//! whole input to onesweep instead, and these launches exit at once.

mod count;
mod partition;
mod plan;
mod survey;

pub use count::CountBuckets;
pub use partition::Partition;
pub use plan::Plan;
pub use survey::Survey;
