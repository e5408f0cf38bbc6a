//! The launch arguments that several primitives' kernels have in common.

use warpladder_device::control::Control;
use warpladder_device::{GlobalMut, Kernel};
use warpladder_kernels::grid::look_back::{Groups, Restarts};
use warpladder_kernels::grid::{FirstBad, Length, Sweep, tiles};
use warpladder_kernels::select::Marks;

use super::Work;
use crate::Result;
use crate::program::Entry;

impl Work<'_> {
    /// For one launch over `len` items of type `T`, in tiles that post values of `Op`.
    pub(crate) fn sweep<T, Op: Restarts>(&mut self, len: Length, tile: u64) -> Sweep {
        let (tiles, group_bits) = (tiles(len.capacity(), tile), self.tuning.sweep_group.ilog2());
        Sweep {
            len,
            control: self.control_among(tiles, Groups::<Op>::words(tiles, group_bits)),
            tickets: self.zeros((len.is_on_device() && tiles > 1).into()),
            group_bits,
            prefetch_distance: self.prefetch_distance::<T>(self.tuning.sweep_prefetch_permille),
        }
    }

    /// [`control`](Self::control), which a lone block does without. A borrowed stream then has none to clear.
    pub(crate) fn control_among(&mut self, blocks: u64, mailbox_words: u64) -> Control {
        match blocks {
            ..=1 => Control::new(GlobalMut::EMPTY),
            _ => self.control(mailbox_words),
        }
    }

    /// Enqueues a kernel that has a [`sweep`](Self::sweep) of these arguments.
    pub(crate) fn launch_sweep<K: Kernel>(
        &mut self,
        entry: Entry,
        len: Length,
        tile: u64,
        kernel: K,
    ) -> Result<()> {
        let most = if len.is_on_device() {
            self.resident_blocks(&kernel)
        } else {
            u64::MAX
        };
        self.launch_entry(entry, tiles(len.capacity(), tile).min(most), kernel)
    }

    /// For one launch that may refuse an item.
    pub(crate) fn first_bad(&mut self) -> FirstBad {
        FirstBad {
            complement: self.zeros(1),
            control: self.control(0),
            report: self.deferred_error(),
        }
    }

    /// Scratch for the marks of `len` items, with a rank for each `group` of them.
    pub(crate) fn marks(&mut self, len: Length, group: u64) -> Marks {
        let items = Marks::padded(len.capacity());
        Marks {
            words: self.scratch(items / 32),
            ranks: self.scratch(items / group),
            count: self.scratch(1),
            group_bits: group.ilog2(),
        }
    }
}
