//! Counting sort, for keys without values that lie within a narrow window. No key moves at all.
//!
//! ```text
//! CountValues     count the keys that have each value
//! ScanCounts      find where each value starts
//! WriteValues     write each value that many times
//! ```
//!
//! The window comes from a sample. If any key turns out to lie outside it, onesweep sorts instead.

mod count;
mod scan;
mod write;

use bytemuck::{Pod, Zeroable};

pub use count::CountValues;
pub use scan::ScanCounts;
pub use write::WriteValues;

use super::key::Key;

/// The values that are counted. If there are none, the counting sort does nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Window {
    first: u64,
    len: u64,
}

// SAFETY: integers with no padding.
unsafe impl Zeroable for Window {}
// SAFETY: as above.
unsafe impl Pod for Window {}

impl Window {
    /// A window of `most` values or half as many, a power of two, for keys whose sample goes from
    /// `least` to `greatest`. Keys that are all the same get none, since onesweep only reads those.
    #[inline(always)]
    pub fn around<K: Key>(least: K, greatest: K, most: u32) -> Option<Self> {
        let last = K::MAX.into();
        let (least, greatest, most) = (least.into(), greatest.into(), u64::from(most));
        let width = greatest - least;
        if width == 0 || width >= most {
            return None;
        }
        let len = if width < most / 4 { most / 2 } else { most };
        // Keys that fill a window most likely have just so many bits.
        let first = if len == most && least ^ greatest < len {
            least & !(len - 1)
        } else {
            least.saturating_sub((len - 1 - width) / 2)
        };
        Some(Self {
            first: first.min(last - (len - 1)),
            len,
        })
    }
}
