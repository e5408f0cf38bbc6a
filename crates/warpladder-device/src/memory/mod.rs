//! Typed handles on global and shared memory.

/// Gives a handle the atomics of `$module`. They order no other access.
macro_rules! atomic_methods {
    ($handle:ty, $index:ty, $word:ty, $module:ident) => {
        impl $handle {
            /// Atomically adds `value`, and returns what was there before.
            #[inline(always)]
            pub fn fetch_add(self, index: $index, value: $word) -> $word {
                crate::intrinsics::memory::$module::fetch_add(self.address_of(index), value)
            }

            /// Atomically adds `value`, without waiting for the result.
            #[inline(always)]
            pub fn atomic_add(self, index: $index, value: $word) {
                crate::intrinsics::memory::$module::add(self.address_of(index), value);
            }

            /// Atomically keeps the smaller of the item and `value`.
            #[inline(always)]
            pub fn atomic_min(self, index: $index, value: $word) {
                crate::intrinsics::memory::$module::min(self.address_of(index), value);
            }

            /// Atomically keeps the larger of the item and `value`.
            #[inline(always)]
            pub fn atomic_max(self, index: $index, value: $word) {
                crate::intrinsics::memory::$module::max(self.address_of(index), value);
            }

            /// Atomically sets the bits of `value`.
            #[inline(always)]
            pub fn atomic_or(self, index: $index, value: $word) {
                crate::intrinsics::memory::$module::or(self.address_of(index), value);
            }
        }
    };
}

mod global;
mod shared;

pub use global::{Global, GlobalMut};
pub use shared::{Shared, SharedArena};

/// Plain data that kernels can load and store: any [`bytemuck::Pod`] aligned to 2 bytes or more.
pub trait Item: bytemuck::Pod {}

impl<T: bytemuck::Pod> Item for T {}

/// The widest access there is, in bytes.
pub(crate) const VECTOR_BYTES: usize = 16;

/// The widest access that a lone `T` allows.
#[inline(always)]
fn item_width<T>() -> usize {
    const {
        assert!(
            align_of::<T>() >= 2,
            "items must be aligned to 2 bytes or more"
        )
    };
    align_of::<T>().min(VECTOR_BYTES)
}

/// The widest access that divides a vector of `len` items, and so the alignment that it needs.
#[inline(always)]
fn vector_width<T>(len: usize) -> usize {
    if len == 1 {
        return item_width::<T>();
    }
    1 << ((len * size_of::<T>()) | VECTOR_BYTES).trailing_zeros()
}
