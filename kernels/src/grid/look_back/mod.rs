//! Decoupled look-back: how a tile learns the fold of all the tiles before it, in the same launch.
//!
//! ```text
//! post total(i)                          as soon as it is known, waiting for nothing
//! before = prefix(j) + total(j + 1) + ... + total(i - 1)       for some earlier tile j
//! post prefix(i) = before + total(i)
//! ```
//!
//! Tiles must start in order, so that one waits only for blocks that are running. Boards differ in `j`:
//!
//! - [`Window`]: a fixed way back, so that floats repeat bit for bit. Posts are tagged control words.
//! - [`Groups`]: the same, but much farther back, with the totals of whole groups of tiles between.
//! - [`Counts`]: the nearest that is ready. A tile has a count for each thread, each in one zeroed word.

mod counts;
mod groups;
mod window;

pub use counts::Counts;
pub use groups::{Groups, Restarts, WIDEST_GROUP};
use warpladder_device::Operator;
pub use window::Window;

/// A board on which tiles post values of `Op`.
pub trait LookBack<Op: Operator>: Copy {
    /// Posts a tile's own fold. The sooner it is called, the less later tiles wait.
    fn post_total(self, tile: u32, total: Op::Value);

    /// Posts the fold of everything up to a tile's end.
    fn post_prefix(self, tile: u32, prefix: Op::Value);

    /// Waits for one earlier prefix and the totals after it, and folds them.
    fn fold_earlier(self, tile: u32) -> Op::Value;

    /// The fold of everything before a tile that has posted `total`.
    #[inline(always)]
    fn look_back(self, tile: u32, total: Op::Value) -> Op::Value {
        let before = self.fold_earlier(tile);
        self.post_prefix(tile, Op::combine(before, total));
        before
    }
}
