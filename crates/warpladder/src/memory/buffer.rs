//! Owned device memory.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::slice::{Slice, SliceMut};
use crate::{Error, Item, Result, Stream};

/// An array in device memory. It belongs to one stream, which does all the work on it, and reading
/// or dropping it waits for that stream.
#[derive(Debug)]
pub struct Buffer<T: Item> {
    stream: Stream,
    address: u64,
    len: usize,
    item: PhantomData<T>,
}

impl Stream {
    /// A new buffer with a copy of `items`. The last of the copy may still be under way on return.
    pub fn upload<T: Item>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.uninitialized(items.len())?;
        buffer.copy_from(items)?;
        Ok(buffer)
    }

    /// A new buffer of `len` zeros.
    pub fn zeros<T: Item>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.uninitialized(len)?;
        self.fill_bytes(&mut buffer, 0)?;
        Ok(buffer)
    }

    /// The caller writes all of it before anyone can read it.
    pub(crate) fn uninitialized<T: Item>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocate_named("a buffer", len)
    }

    /// A new buffer of `len` unwritten items, which errors and the simulator's reports call `name`.
    /// The book's kernels use it, so that the simulator can see and name their mistakes.
    #[doc(hidden)]
    pub fn allocate_named<T: Item>(&self, name: &'static str, len: usize) -> Result<Buffer<T>> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        let address = if bytes == 0 {
            0
        } else {
            self.backend().allocate(bytes, name)?
        };
        Ok(Buffer {
            stream: self.clone(),
            address,
            len,
            item: PhantomData,
        })
    }
}

impl<T: Item> Buffer<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The items in `range`, which may start anywhere.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        Slice::from(self).slice(range)
    }

    /// The items in `range`, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        Slice::from(&*self).slice(range).map(SliceMut)
    }

    /// Waits for the stream, and copies the items to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Slice::from(self).to_vec()
    }

    /// Waits for the stream, and copies the items into `host`, which must be as long.
    pub fn copy_to(&self, host: &mut [T]) -> Result<()> {
        Slice::from(self).copy_to(host)
    }

    /// Overwrites the items with `host`, which must be as long.
    pub fn copy_from(&mut self, host: &[T]) -> Result<()> {
        SliceMut::from(self).copy_from(host)
    }

    /// Hands the buffer to another stream of the same device. That stream's later work waits for
    /// what the old one has enqueued; the host does not.
    pub fn move_to(&mut self, stream: &Stream) -> Result<()> {
        if !Arc::ptr_eq(self.stream.backend(), stream.backend()) {
            return Err(Error::WrongStream);
        }
        stream.wait_for(&self.stream.record()?)?;
        self.stream = stream.clone();
        Ok(())
    }
}

impl<T: Item> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.address != 0 {
            // A failure means that the context is lost, and no work is running either.
            let _ = self.stream.queue().synchronize();
            self.stream.backend().free(self.address);
        }
    }
}

impl<'a, T: Item> From<&'a Buffer<T>> for Slice<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::new(&buffer.stream, buffer.address, buffer.len)
    }
}

impl<'a, T: Item> From<&'a mut Buffer<T>> for SliceMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self(Slice::from(&*buffer))
    }
}
