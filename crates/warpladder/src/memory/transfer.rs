//! Copies and fills. Nothing of length zero reaches a back end.

use std::marker::PhantomData;

use crate::backend::{Rehearsal, Transfer};
use crate::{Error, Item, Result, Slice, SliceMut, Stream};

impl Stream {
    /// Enqueues a copy between two buffers of the same length.
    pub fn copy<'a, T: Item>(
        &self,
        from: impl Into<Slice<'a, T>>,
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        Error::check_len("the destination", from.len(), to.len())?;
        let (source, destination) = (from.on(self)?.address_of(0), to.on(self)?.address_of(0));
        match from.bytes() {
            0 => Ok(()),
            bytes => self.queue().copy(destination, source, bytes as u64),
        }
    }

    /// Enqueues a memset.
    pub fn fill_bytes<'a, T: Item>(&self, to: impl Into<SliceMut<'a, T>>, byte: u8) -> Result<()> {
        let to = to.into();
        let address = to.on(self)?.address_of(0);
        match to.as_slice().bytes() {
            0 => Ok(()),
            bytes => self.queue().fill(address, byte, bytes as u64),
        }
    }

    /// Waits for the word that `enqueue` has a GPU's kernels write. It lies on the host, which on an
    /// H200 saves the 6 µs of a copy, but makes it slow for kernels to read.
    #[doc(hidden)]
    pub fn wait_for_word(
        &self,
        enqueue: impl FnOnce(SliceMut<'_, u8>) -> Result<()>,
    ) -> Result<u64> {
        Rehearsal::refuse("a wait for a word")?;
        if self.is_capturing()? {
            return Err(Error::Unsupported(
                "cannot wait for a word while a graph is being captured".into(),
            ));
        }
        let mut enqueue = Some(enqueue);
        self.backend().with_host_word(&mut |address| {
            // SAFETY: the GPU can reach the word, and it is this call's alone until after the wait.
            let word = unsafe { self.slice_from_raw_mut(address, size_of::<u64>()) }?;
            let enqueued = enqueue.take().map_or(Ok(()), |enqueue| enqueue(word));
            enqueued.and(self.synchronize())
        })
    }
}

impl<T: Item> Slice<'_, T> {
    /// Waits for the stream, and copies the items to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut host = vec![T::zeroed(); self.len()];
        self.copy_to(&mut host)?;
        Ok(host)
    }

    /// Waits for the stream, and copies the items into `host`, which must be as long.
    pub fn copy_to(&self, host: &mut [T]) -> Result<()> {
        Error::check_len("the host slice", self.len(), host.len())?;
        if self.bytes() == 0 {
            return self.stream.synchronize();
        }
        self.stream
            .queue()
            .download(self.device_address(), bytemuck::cast_slice_mut(host))?;
        self.stream.report_deferred_error()
    }

    /// Enqueues a copy to pinned host memory, and returns at once. Work enqueued later does not
    /// change what arrives. The stream keeps that memory for its next download.
    pub fn start_download(&self) -> Result<Download<T>> {
        let transfer = match self.bytes() {
            0 => None,
            bytes => (self.stream.queue()).start_download(self.device_address(), bytes)?,
        };
        Ok(Download {
            transfer,
            len: self.len(),
            stream: self.stream.clone(),
            item: PhantomData,
        })
    }
}

impl<T: Item> SliceMut<'_, T> {
    /// Overwrites the items with `host`, which must be as long. The last of the copy may still be
    /// under way on return, from pinned staging memory.
    pub fn copy_from(&mut self, host: &[T]) -> Result<()> {
        Error::check_len("the host slice", self.len(), host.len())?;
        if self.0.bytes() == 0 {
            return Ok(());
        }
        self.0
            .stream
            .queue()
            .upload(self.device_address(), bytemuck::cast_slice(host))
    }
}

/// A copy to the host that is under way, from [`Slice::start_download`].
#[must_use = "the items arrive through `wait`"]
pub struct Download<T> {
    transfer: Option<Box<dyn Transfer>>,
    len: usize,
    stream: Stream,
    item: PhantomData<T>,
}

impl<T: Item> Download<T> {
    /// Waits for the copy, and returns the items.
    pub fn wait(self) -> Result<Vec<T>> {
        let mut host = vec![T::zeroed(); self.len];
        match &self.transfer {
            Some(transfer) => transfer.finish(bytemuck::cast_slice_mut(&mut host))?,
            None if size_of_val(&host[..]) == 0 || Rehearsal::is_on() => {}
            None => {
                return Err(Error::InvalidArgument(
                    "this download was only rehearsed, so no items arrive".into(),
                ));
            }
        }
        self.stream.report_deferred_error()?;
        Ok(host)
    }
}

impl<T> std::fmt::Debug for Download<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Download({} items)", self.len)
    }
}
