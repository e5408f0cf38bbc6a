//! A tree per block. Over `naive`, partial results stay in shared memory, so global memory is read
//! once and written once per block.

use warpladder_device::tile::Shape;
use warpladder_device::{GlobalMut, Kernel, Operator, Shared, SharedArena, Source, block, thread};

/// Folds one tile per block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FoldTiles<Op: Operator> {
    /// The values to fold.
    pub input: Source<Op>,
    /// One value for each tile.
    pub output: GlobalMut<Op::Value>,
    /// The tile's shape. Its threads are a power of two.
    pub shape: Shape,
    /// The caller's initial value in the last launch, and the identity before.
    pub init: Op::Value,
}

impl<Op: Operator> Kernel for FoldTiles<Op> {
    const THREADS: u32 = 1024;

    fn threads(&self) -> u32 {
        self.shape.threads
    }

    fn shared_bytes(&self) -> u32 {
        SharedArena::measure(|arena| self.tree(arena))
    }

    #[inline(always)]
    fn run(self) {
        let tree = self.tree(&mut SharedArena::dynamic());
        let t = thread::index();

        tree.write(t, self.fold_own_items());
        block::sync();

        let mut width = self.shape.threads / 2;
        while width > 0 {
            if t < width {
                let (left, right) = self.operands(t, width);
                tree.write(left, Op::combine(tree.read(left), tree.read(right)));
            }
            block::sync();
            width /= 2;
        }

        if t == 0 {
            self.output
                .write(block::index().into(), Op::combine(self.init, tree.read(0)));
        }
    }
}

impl<Op: Operator> FoldTiles<Op> {
    #[inline(always)]
    fn tree(self, arena: &mut SharedArena) -> Shared<Op::Value> {
        arena.take(self.shape.threads)
    }

    /// Neighbouring threads read neighbouring items, which coalesces, unless order matters.
    #[inline(always)]
    fn fold_own_items(self) -> Op::Value {
        let Shape {
            threads,
            items_per_thread,
        } = self.shape;
        let start = u64::from(block::index()) * u64::from(self.shape.items());
        let t = thread::index();

        let mut total = Op::IDENTITY;
        for k in 0..items_per_thread {
            let offset = if Op::COMMUTATIVE {
                k * threads + t
            } else {
                t * items_per_thread + k
            };
            total = Op::combine(total, self.input.value(start + u64::from(offset)));
        }
        total
    }

    /// The two slots that thread `t` combines on the level that is `width` results wide.
    #[inline(always)]
    fn operands(self, t: u32, width: u32) -> (u32, u32) {
        if Op::COMMUTATIVE {
            // Folding the upper half onto the lower has no bank conflicts, but reorders operands.
            (t, t + width)
        } else {
            let span = self.shape.threads >> width.trailing_zeros();
            (t * span, t * span + span / 2)
        }
    }
}
