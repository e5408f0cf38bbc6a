//! Buffers for the book's kernels, whose mistakes the simulator must be able to see and name.

use std::marker::PhantomData;

use super::Buffer;
use crate::{Item, Result, Stream};

impl Stream {
    /// A new buffer of `len` unwritten items, which the simulator's reports call `name`.
    #[doc(hidden)]
    pub fn allocate_named<T: Item>(&self, name: &'static str, len: usize) -> Result<Buffer<T>> {
        let address = match (len as u64).saturating_mul(size_of::<T>() as u64) {
            0 => 0,
            bytes => self.backend().allocate(bytes, name)?,
        };
        Ok(Buffer {
            stream: self.clone(),
            address,
            len,
            item: PhantomData,
        })
    }
}
