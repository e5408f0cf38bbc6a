//! What a primitive's launch logic is written against.
//!
//! The logic runs twice. The first run is a rehearsal that launches nothing and only adds up the
//! scratch that is asked for. So a primitive states its needs once, where it uses them; it can call
//! other primitives; and running out of memory happens before any data has been touched.

use std::mem::MaybeUninit;

use warpladder_device::control::Control;
use warpladder_device::{GlobalMut, Kernel};

use super::workspace::{Needs, Workspace};
use crate::backend::{Launch, Queue, lock};
use crate::program::Entry;
use crate::{DeviceInfo, Error, Item, Program, Result, Stream, Tuning};

const SCRATCH_ALIGNMENT: u64 = 256;
const MOST_BLOCKS: u32 = i32::MAX as u32;

/// One call's hold on a stream.
pub(crate) struct Work<'a> {
    pub(crate) info: &'a DeviceInfo,
    pub(crate) tuning: &'a Tuning,
    workspace: &'a Workspace,
    /// `None` in the rehearsal.
    queue: Option<&'a dyn Queue>,
    scratch_in_use: u64,
    needs: Needs,
}

impl Stream {
    /// Runs `logic` as a rehearsal and then for real. It must ask for the same scratch both times.
    pub(crate) fn enqueue<R>(&self, logic: impl Fn(&mut Work<'_>) -> Result<R>) -> Result<R> {
        let mut workspace = lock(&self.0.workspace);
        let mut rehearsal = Work::new(self.info(), &workspace, None);
        logic(&mut rehearsal)?;
        let needs = rehearsal.needs;

        workspace.provide(needs, &*self.0.backend, self.queue())?;
        logic(&mut Work::new(self.info(), &workspace, Some(self.queue())))
    }

    /// Enqueues `blocks` blocks of a kernel of your own, exported from `program` as `name`.
    ///
    /// # Safety
    ///
    /// `name` must be the entry point of `K`. The kernel may touch only memory that belongs to
    /// this stream, may write only what the caller may, and must be free of races.
    pub unsafe fn launch<K: Kernel>(
        &self,
        program: &'static Program,
        name: &'static str,
        blocks: u32,
        kernel: K,
    ) -> Result<()> {
        self.enqueue(|work| work.launch(Entry::new(program, name, ""), blocks.into(), kernel))
    }
}

impl<'a> Work<'a> {
    fn new(info: &'a DeviceInfo, workspace: &'a Workspace, queue: Option<&'a dyn Queue>) -> Self {
        Self {
            info,
            tuning: &workspace.tuning,
            workspace,
            queue,
            scratch_in_use: 0,
            needs: Needs::default(),
        }
    }

    /// `len` items of rubbish, until the end of the call or of the enclosing [`nested`](Self::nested).
    pub(crate) fn scratch<T: Item>(&mut self, len: u64) -> GlobalMut<T> {
        let start = self.scratch_in_use.next_multiple_of(SCRATCH_ALIGNMENT);
        if len > 0 {
            self.scratch_in_use = start + len * size_of::<T>() as u64;
            self.needs.scratch_bytes = self.needs.scratch_bytes.max(self.scratch_in_use);
        }
        GlobalMut::new(self.workspace.scratch.address + start, len)
    }

    /// Runs a step whose scratch is free for the steps after it.
    pub(crate) fn nested<R>(&mut self, step: impl FnOnce(&mut Self) -> R) -> R {
        let in_use = self.scratch_in_use;
        let result = step(self);
        self.scratch_in_use = in_use;
        result
    }

    /// The stream's control buffer, with room for `mailbox_words`.
    pub(crate) fn control(&mut self, mailbox_words: u64) -> Control {
        let words = Control::HEADER_WORDS + mailbox_words;
        self.needs.control_bytes = self.needs.control_bytes.max(words * 8);
        Control::new(GlobalMut::new(self.workspace.control.address, words))
    }

    /// Enqueues a kernel, unless `blocks` is 0.
    pub(crate) fn launch<K: Kernel>(&mut self, entry: Entry, blocks: u64, kernel: K) -> Result<()> {
        let shared_bytes = kernel.shared_bytes();
        let Some(blocks) = u32::try_from(blocks)
            .ok()
            .filter(|&blocks| blocks <= MOST_BLOCKS)
        else {
            let name = entry.name();
            return Err(Error::InvalidArgument(format!(
                "the input is too long: {name} would need {blocks} blocks"
            )));
        };
        if shared_bytes > self.info.shared_bytes_per_block {
            let (name, card, most) = (
                entry.name(),
                &self.info.name,
                self.info.shared_bytes_per_block,
            );
            return Err(Error::Unsupported(format!(
                "{name} needs {shared_bytes} bytes of shared memory, and the {card} has {most}"
            )));
        }

        self.needs.launches += 1;
        let Some(queue) = self.queue.filter(|_| blocks > 0) else {
            return Ok(());
        };
        let threads = kernel.threads();
        with_bytes_of(kernel, |parameters| {
            queue.launch(&Launch {
                entry,
                blocks,
                threads,
                shared_bytes,
                parameters,
            })
        })
    }

    /// Enqueues a kernel with at least `threads` threads in all.
    pub(crate) fn launch_threads<K: Kernel>(
        &mut self,
        entry: Entry,
        threads: u64,
        kernel: K,
    ) -> Result<()> {
        self.launch(entry, threads.div_ceil(kernel.threads().into()), kernel)
    }

    /// Waits for the stream, and reads the first item. The rehearsal reads zero.
    pub(crate) fn read_back<T: Item>(&mut self, from: GlobalMut<T>) -> Result<T> {
        let mut item = T::zeroed();
        if let Some(queue) = self.queue {
            queue.download(from.address_of(0), bytemuck::bytes_of_mut(&mut item))?;
        }
        Ok(item)
    }
}

/// Lends out a value's bytes, padding included.
fn with_bytes_of<T: Copy, R>(value: T, borrower: impl FnOnce(&[u8]) -> R) -> R {
    let mut value = MaybeUninit::new(value);
    let start = value.as_mut_ptr().cast::<u8>();
    // SAFETY: the compiler must assume that the empty `asm!` wrote every byte, so after it even the
    // padding holds some fixed value.
    borrower(unsafe {
        std::arch::asm!("/* {0} */", in(reg) start, options(nostack, preserves_flags));
        std::slice::from_raw_parts(start, size_of::<T>())
    })
}
