//! Every kernel that the library ships, stated once.
//!
//! A *family* is a generic kernel, and an *axis* is the list of types that one of its parameters
//! can have. From one line, such as
//!
//! ```text
//! "sort_tuned_pass": onesweep::Pass<K, V> where K: AnyKey, V: Value;
//! ```
//!
//! come an entry point for each combination of types, such as `sort_tuned_pass_k32_v64`, and the
//! [`Listed`] implementation by which the host finds it. So a launch of any other combination does
//! not compile:
//!
//! ```
//! # use warpladder_kernels::{catalogue::Listed, kmeans::tuned::fused::Fused};
//! assert_eq!(Fused::<f32, 4>::NAME.to_string(), "kmeans_tuned_fused_4_f32");
//! ```
//!
//! ```compile_fail,E0599
//! # use warpladder_kernels::{catalogue::Listed, kmeans::tuned::fused::Fused};
//! assert_eq!(Fused::<f32, 16>::NAME.to_string(), "kmeans_tuned_fused_16_f32");
//! ```
//!
//! A name starts with its primitive. One that holds `_sm80` is compiled for sm_80, and `_sm90a` for sm_90a.

#[macro_use]
mod macros;

mod choice;
mod galaxy;
mod grid;
mod kmeans;
mod operators;
mod pipeline;
mod sort;

use core::cmp::Ordering;

pub use choice::is_chosen;
pub use kmeans::Real;
pub use operators::{OperatorKernel, Reduces, Scans};
pub use pipeline::{Counter, Ordinal, Word};
pub use sort::{AnyKey, Key, Value};
use warpladder_device::Kernel;

/// A kernel that the library ships.
#[diagnostic::on_unimplemented(message = "`{Self}` is not in kernels/src/catalogue")]
pub trait Listed: Kernel {
    /// Its entry point.
    const NAME: Name;

    /// Whether its launch may overlap the end of the kernel before, on a card that can do that.
    const IS_CHAINED: bool;
}

/// The name of an entry point. It is in parts, so that a launch need not format a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name([&'static str; 4]);

impl Name {
    /// Up to four parts, one after another.
    pub const fn new(parts: &[&'static str]) -> Self {
        let mut all = [""; 4];
        all.split_at_mut(parts.len()).0.copy_from_slice(parts);
        Self(all)
    }

    /// Compares the whole name with `other`, byte by byte.
    pub const fn compare(self, other: &str) -> Ordering {
        let (mut parts, mut other) = (self.0.as_slice(), other.as_bytes());
        let mut part: &[u8] = &[];
        loop {
            match (part, parts, other) {
                ([], [next, later @ ..], _) => (part, parts) = (next.as_bytes(), later),
                ([], [], []) => return Ordering::Equal,
                ([], [], _) => return Ordering::Less,
                (_, _, []) => return Ordering::Greater,
                ([own, ..], _, [theirs, ..]) if *own < *theirs => return Ordering::Less,
                ([own, ..], _, [theirs, ..]) if *own > *theirs => return Ordering::Greater,
                ([_, own @ ..], _, [_, theirs @ ..]) => (part, other) = (own, theirs),
            }
        }
    }
}

impl core::fmt::Display for Name {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.0.iter().try_for_each(|part| formatter.write_str(part))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_compares_as_its_parts_joined() {
        let name = Name::new(&["sort", "", "_k32"]);
        for other in [
            "",
            "sort",
            "sort_k3",
            "sort_k32",
            "sort_k32_v32",
            "sort_k64",
            "scan",
            "z",
        ] {
            assert_eq!(name.compare(other), "sort_k32".cmp(other), "{other}");
        }
    }
}
