//! What a primitive's launch logic is written against.
//!
//! The logic runs twice. The first run is a rehearsal that launches nothing and only adds up the
//! scratch that is asked for. So a primitive states its needs once, where it uses them; it can call
//! other primitives; and running out of memory happens before any data has been touched.

use warpladder_device::control::Control;
use warpladder_device::{Global, GlobalMut};
use warpladder_kernels::grid::{Queue, Report};

use super::layout::Layout;
use super::workspace::{Needs, Workspace};
use crate::backend::{Gate, Rehearsal, lock};
use crate::{DeviceInfo, Item, Result, Stream, Tuning};

/// One call's hold on a stream.
pub(crate) struct Work<'a> {
    pub(crate) info: &'a DeviceInfo,
    pub(crate) tuning: &'a Tuning,
    workspace: &'a Workspace,
    /// `None` in the rehearsal.
    queue: Option<&'a Gate>,
    layout: Layout,
    pub(super) needs: Needs,
}

impl Stream {
    /// Runs `logic` as a rehearsal and then for real. It must ask for the same scratch both times.
    pub(crate) fn enqueue<R>(&self, logic: impl Fn(&mut Work<'_>) -> Result<R>) -> Result<R> {
        self.run_twice(&logic)
    }

    /// Not generic over the logic, so that a program holds one copy rather than one for each call.
    fn run_twice<R>(&self, logic: &dyn Fn(&mut Work<'_>) -> Result<R>) -> Result<R> {
        let mut workspace = lock(&self.0.workspace);
        let only_rehearses = workspace.own_rehearsal();
        let so_far = only_rehearses.map(|own| workspace.rehearsals[own].1.clone());

        let mut rehearsal = Work::new(self.info(), &workspace, None, Layout::for_rehearsal());
        rehearsal.needs = so_far.unwrap_or_default();
        let rehearsed = logic(&mut rehearsal)?;
        let Work {
            mut needs, layout, ..
        } = rehearsal;
        needs.scratch_bytes = needs.scratch_bytes.max(layout.bytes());
        if let Some(own) = only_rehearses {
            workspace.rehearsals[own].1 = needs;
            return Ok(rehearsed);
        }
        // The rehearsal is another stream's, so this one has no use for the needs.
        if Rehearsal::is_on() {
            return Ok(rehearsed);
        }

        workspace.provide(&needs, self.queue())?;
        let layout = layout.placed(workspace.scratch.address);
        logic(&mut Work::new(
            self.info(),
            &workspace,
            Some(self.queue()),
            layout,
        ))
    }
}

impl<'a> Work<'a> {
    fn new(
        info: &'a DeviceInfo,
        workspace: &'a Workspace,
        queue: Option<&'a Gate>,
        layout: Layout,
    ) -> Self {
        Self {
            info,
            tuning: &workspace.tuning,
            workspace,
            queue,
            layout,
            needs: Needs::default(),
        }
    }

    /// The queue, with the zeros that have been taken cleared. The rehearsal has none.
    pub(super) fn queue(&mut self) -> Result<Option<&'a Gate>> {
        if let Some(queue) = self.queue {
            for range in self.layout.to_clear.drain(..) {
                queue.fill(range.start, 0, range.end - range.start)?;
            }
        }
        Ok(self.queue)
    }

    /// `len` items of rubbish, until the end of the call or of the enclosing [`nested`](Self::nested).
    pub(crate) fn scratch<T: Item>(&mut self, len: u64) -> GlobalMut<T> {
        GlobalMut::new(self.layout.take(len * size_of::<T>() as u64), len)
    }

    /// [`scratch`](Self::scratch) that holds zeros. A call's small ones share one memset.
    pub(crate) fn zeros<T: Item>(&mut self, len: u64) -> GlobalMut<T> {
        GlobalMut::new(self.layout.take_zeros(len * size_of::<T>() as u64), len)
    }

    /// An empty queue with room for `len` items.
    pub(crate) fn queue_of<T: Item>(&mut self, len: u64) -> Queue<T> {
        Queue {
            items: self.scratch(len),
            words: self.zeros(Queue::<T>::WORDS),
        }
    }

    /// Scratch with a copy of `items`.
    pub(crate) fn upload<T: Item>(&mut self, items: &[T]) -> Result<Global<T>> {
        let copy = self.scratch(items.len() as u64).read_only();
        if let Some(queue) = self.queue()?.filter(|_| !items.is_empty()) {
            queue.upload(copy.address_of(0), bytemuck::cast_slice(items))?;
        }
        Ok(copy)
    }

    /// Enqueues a copy of all of `from`.
    pub(crate) fn copy<T: Item>(&mut self, from: Global<T>, to: GlobalMut<T>) -> Result<()> {
        let bytes = from.len() * size_of::<T>() as u64;
        match self.queue()?.filter(|_| bytes > 0) {
            Some(queue) => queue.copy(to.address_of(0), from.address_of(0), bytes),
            None => Ok(()),
        }
    }

    /// Enqueues zeros into all of `items`.
    pub(crate) fn clear<T: Item>(&mut self, items: GlobalMut<T>) -> Result<()> {
        match self.queue()?.filter(|_| !items.is_empty()) {
            Some(queue) => queue.fill(items.address_of(0), 0, items.len() * size_of::<T>() as u64),
            None => Ok(()),
        }
    }

    /// The words in which a kernel can leave an error, for whoever next waits for the stream.
    pub(crate) fn deferred_error(&mut self) -> Report {
        self.needs.error_bytes = size_of::<[u64; Report::WORDS]>() as u64;
        Report(GlobalMut::new(
            self.workspace.error.address,
            Report::WORDS as u64,
        ))
    }

    /// Runs a step whose scratch is free for the steps after it.
    pub(crate) fn nested<R>(&mut self, step: impl FnOnce(&mut Self) -> R) -> R {
        let in_use = self.layout.stack.end;
        let result = step(self);
        self.layout.stack.end = in_use;
        result
    }

    /// Frees the scratch that was taken after `kept`, which may be the first part of a piece.
    pub(crate) fn free_after<T: Item>(&mut self, kept: GlobalMut<T>) {
        self.layout.stack.end = kept.address_of(kept.len());
    }

    /// The stream's control buffer, with room for `mailbox_words`.
    pub(crate) fn control(&mut self, mailbox_words: u64) -> Control {
        let words = Control::HEADER_WORDS + mailbox_words;
        self.needs.control_bytes = self.needs.control_bytes.max(words * 8);
        Control::new(GlobalMut::new(self.workspace.control.address, words))
    }

    /// The items of type `T` that fill `permille` thousandths of the L2 cache, in whole lines.
    pub(crate) fn prefetch_distance<T>(&self, permille: u32) -> u32 {
        (self.info.cache_bytes / 1000 * permille / size_of::<T>().max(1) as u32)
            .next_multiple_of(32)
    }

    /// Waits for the stream, and reads all the items. The rehearsal reads zeros.
    pub(crate) fn read_all<T: Item>(&mut self, from: GlobalMut<T>) -> Result<Vec<T>> {
        let mut items = vec![T::zeroed(); from.len() as usize];
        if let Some(queue) = self.queue()?.filter(|_| !from.is_empty()) {
            queue.download(from.address_of(0), bytemuck::cast_slice_mut(&mut items))?;
        }
        Ok(items)
    }

    /// [`read_all`](Self::read_all), for a single item.
    pub(crate) fn read_back<T: Item>(&mut self, from: GlobalMut<T>) -> Result<T> {
        Ok(self.read_all(from.take(1))?[0])
    }
}
