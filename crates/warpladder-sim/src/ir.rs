//! A decoded kernel: what the interpreter runs.
//!
//! Every operand is one 32-bit [`Row`] of the warp's registers or of the kernel's constants. A
//! 64-bit value is two operands, low half first. The bits above a narrower value are undefined.
//! One PTX instruction may become several of these.

use crate::SourceLine;
use crate::lanes::{Mask, Row};
use crate::ptx::{Space, Type};

/// The index of a register row, or with [`CONSTANT`] set, of a constant row.
pub(crate) type Slot = u32;

pub(crate) const CONSTANT: Slot = 1 << 31;
pub(crate) const ZERO: Slot = CONSTANT;
pub(crate) const ONES: Slot = CONSTANT | 1;

/// The warps that run a `wgmma` together.
pub(crate) const WARPGROUP: usize = 4;
/// It reads memory in aligned pieces of this size, as does a bulk copy.
pub(crate) const PIECE_BYTES: usize = 16;
/// The columns of its result that four registers hold.
pub(crate) const TILE_COLUMNS: usize = 8;

pub(crate) struct Kernel {
    pub name: String,
    /// Laid out so that lanes reconverge if those at the lowest index always run first.
    pub code: Vec<Inst>,
    pub constants: Vec<Row>,
    pub register_rows: usize,
    /// The rows that may be read before they are written, each with an instruction that reads it.
    pub unwritten: Vec<(Slot, u32)>,
    /// The offset and size of each parameter.
    pub parameters: Vec<(usize, usize)>,
    /// The first array is the dynamic one, whose size comes from the launch.
    pub shared: Vec<SharedArray>,
    pub local_bytes: usize,
    pub max_threads: Option<[u32; 3]>,
    pub required_threads: Option<[u32; 3]>,
    /// The sm version of its module.
    pub target: u32,
    /// The oldest sm version that runs this kernel, and the PTX line that demands it.
    pub needs: (u32, u32),
    /// Inline chains of (file, line), from the author's own line outwards.
    pub chains: Vec<Vec<(u32, u32)>>,
    /// The rows of a profile.
    pub lines: Vec<SourceLine>,
}

pub(crate) struct SharedArray {
    pub name: String,
    pub bytes: usize,
    /// What the driver keeps in each block, and lends to cooperative groups. It starts as zeros.
    pub is_reserved: bool,
    /// The low bits of its address. Zero, unless a matrix descriptor must be able to name it.
    pub base: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    /// The lanes that act are those of this predicate, xor `guard_flip`.
    pub guard: Slot,
    pub guard_flip: Mask,
    pub dst: [Slot; 4],
    pub src: [Slot; 10],
    pub dst_count: u8,
    pub src_count: u8,
    /// Set on one of the parts of each PTX instruction.
    pub counted: bool,
    /// How many of the next instructions can run with this one in a tight loop, since all of them
    /// are unguarded [`Alu`] operations.
    pub followers: u8,
    /// Set on a branch that jumps over a barrier.
    pub skips_barrier: bool,
    /// Index into [`Kernel::lines`].
    pub line: u32,
    /// Index into [`Kernel::chains`].
    pub chain: u32,
    pub ptx_line: u32,
}

impl Inst {
    pub fn dsts(&self) -> &[Slot] {
        &self.dst[..self.dst_count.into()]
    }

    pub fn srcs(&self) -> &[Slot] {
        &self.src[..self.src_count.into()]
    }

    /// The accumulators, or the fragment of A, of a part of a `wgmma`.
    pub fn warpgroup_registers(&self) -> &[Slot] {
        match self.op {
            Op::Warpgroup(WarpgroupStep::Start(it)) if it.is_a_in_registers => &self.srcs()[2..],
            Op::Warpgroup(_) => self.dsts(),
            _ => &[],
        }
    }

    pub fn is_guarded(&self) -> bool {
        self.guard != ONES || self.guard_flip != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
// With a tag of its own, the interpreter's dispatch is one load.
#[repr(u8)]
pub(crate) enum Op {
    Alu(Alu),
    Scalar(Scalar),
    Special(Special),
    /// Whole words of the kernel's parameters, from this offset.
    Parameter(u32),
    /// The sources are the address, then any values.
    Memory(Transfer),
    Fence(Scope),
    /// The first source is the member mask.
    Collective(Collective),
    /// The sources are the barrier's number, its thread count or zero, and a predicate.
    Barrier(Barrier),
    /// `mma`. The sources are the fragments of C, B and A.
    Product(Product),
    Warpgroup(WarpgroupStep),
    Async(AsyncStep),
    /// `mbarrier`. The sources are its shared address, and a count or the phase to test.
    Phase(PhaseStep),
    /// `malloc`
    Allocate,
    Free,
    /// `vprintf`. The sources are the addresses of the format and of the arguments.
    Print,
    Branch(u32),
    /// The one jump back to the head of a loop.
    Repeat(u32),
    Exit,
    /// A failed assertion has the address of its text as its sources, and a call through a wild
    /// pointer has the low half of that pointer.
    Trap,
    Sleep,
    /// `griddepcontrol.wait`
    AwaitPrevious,
    /// `griddepcontrol.launch_dependents`
    AdmitNext,
    /// A hint with no effect on results, such as a prefetch.
    Hint,
}

/// The common operations, which run on all lanes at once in the host's vector unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Alu {
    Move,
    /// Extends the low bits of a word to all of it.
    Extend {
        bits: u8,
        signed: bool,
    },
    Add,
    Sub,
    Mul,
    MulAdd,
    MulHigh,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    ShrSigned,
    Min,
    Max,
    MinSigned,
    MaxSigned,
    Abs,
    Div,
    CountOnes,
    LeadingZeros,
    FindTop,
    Reverse,
    BitField,
    Permute,
    Funnel {
        left: bool,
        clamp: bool,
    },
    /// The third source is the predicate.
    Select,
    /// Two words multiplied, plus a 64-bit value.
    MulAddWide,
    MulAddWideSigned,
    Add64,
    Sub64,
    MulAdd64,
    Shl64,
    Shr64,
    ShrSigned64,
    Compare(Relation),
    CompareSigned(Relation),
    Compare64(Relation),
    CompareSigned64(Relation),
    CompareF32(Relation),
    CompareF64(Relation),
    PredicateAnd,
    PredicateOr,
    PredicateXor,
    AddF32,
    SubF32,
    MulF32,
    FmaF32,
    DivF32,
    SqrtF32 {
        flush: bool,
    },
    AddF64,
    SubF64,
    MulF64,
    FmaF64,
    MinF32,
    MaxF32,
    F32ToF64,
    F64ToF32,
    F32ToF16x2,
}

/// The outcomes for which a comparison holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Relation(pub u8);

impl Relation {
    pub const LESS: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const GREATER: u8 = 4;
    pub const UNORDERED: u8 = 8;
    pub const DIFFERENT: Relation = Relation(Relation::LESS | Relation::GREATER);
}

/// The rarer operations, which run a lane at a time. Each source is a pair of slots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scalar {
    pub function: Function,
    pub ty: Type,
    pub round: Round,
    /// `.ftz`
    pub flush: bool,
    /// `.sat`
    pub saturate: bool,
    /// `.relu`
    pub rectify: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
    /// `div.approx`, which gives up on huge divisors.
    DivFast,
    Rem,
    Abs,
    Neg,
    Min {
        keep_nan: bool,
    },
    Max {
        keep_nan: bool,
    },
    CopySign,
    Sqrt,
    Rsqrt,
    Rcp,
    Sin,
    Cos,
    Log2,
    Exp2,
    Tanh,
    /// Holds for the classes in this set: zero, subnormal, normal, infinite, NaN from bit 0.
    Classify(u8),
    Compare(Relation),
    /// `integral` rounds to a whole number.
    Convert {
        from: Type,
        integral: bool,
    },
    /// Half of a product, plus the third source and a carry. The third result is the carry out.
    MulAdd {
        high: bool,
    },
    Mul24 {
        high: bool,
    },
    /// The third source is a borrow, and the third result the borrow out.
    SubBorrow,
    AbsDiffAdd,
    /// `dp4a`, or `dp2a` on the bytes of `b` from `first_byte`.
    Dot {
        terms: u8,
        first_byte: u8,
        b_signed: bool,
    },
    CountOnes,
    LeadingZeros,
    Reverse,
    FindTop {
        as_shift: bool,
    },
    FindNth,
    Extract,
    Insert,
    BitMask {
        clamp: bool,
    },
    Lookup3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Round {
    NearestEven,
    NearestAway,
    Zero,
    Down,
    Up,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Special {
    Thread(u8),
    BlockSize(u8),
    Block(u8),
    GridSize(u8),
    Lane,
    Warp,
    /// The lanes that stand in this relation to the reader.
    LaneMask(Relation),
    ActiveMask,
    Multiprocessor,
    Multiprocessors,
    DynamicSharedBytes,
    /// A half of the address of the words that a cooperative grid syncs on, or else zero.
    Workspace {
        high: bool,
    },
    /// The low or high half of a count of instructions.
    Clock {
        high: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transfer {
    pub action: Action,
    pub space: Space,
    pub offset: i32,
    /// Bytes for each register row: 1, 2 or 4.
    pub element: u8,
    /// Bytes for each lane.
    pub bytes: u8,
    pub strength: Strength,
    pub acquire: bool,
    pub release: bool,
    /// The load or the store of a `cp.async`.
    pub is_async: bool,
    pub role: Role,
}

/// What else the race check must know of a transfer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Plain,
    /// A load through the read-only cache.
    ReadOnly,
    /// An atomic whose result is used.
    Observer,
    /// A volatile load whose value decides nothing, so that it cannot be waiting for it.
    Untested,
    /// The load of an `ldmatrix`. On sm_75, even the lanes that it ignores need valid addresses.
    MatrixRows,
    /// The load of a `cp.async.bulk`, or the store that follows it and does the work of both. After
    /// the store's address come the count of bytes and the load's address.
    Bulk,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Action {
    Load,
    Store,
    Atomic(Atomic, Type),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Atomic {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    Exchange,
    CompareSwap,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Strength {
    Weak,
    Volatile,
    Scoped(Scope),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scope {
    Block,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Collective {
    Sync,
    Shuffle(Shuffle),
    Ballot,
    All,
    Any,
    Uniform,
    MatchAny,
    MatchAll,
    Elect,
    Reduce(Atomic, Type),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Barrier {
    pub kind: BarrierKind,
    /// All threads must arrive by the same instruction.
    pub aligned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BarrierKind {
    Sync,
    Arrive,
    Count,
    All,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Product {
    pub input: Type,
    /// The length of the sums.
    pub depth: u8,
}

impl Product {
    /// The registers that hold B, which has eight columns.
    pub fn b_rows(self) -> usize {
        usize::from(self.depth) * self.input.bytes() / 16
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WarpgroupStep {
    /// Reads the factors of a `wgmma`. The sources are B's descriptor, and A's or its fragment.
    Start(WarpgroupProduct),
    /// Works out one tile of it. The sources are four addends, and the lanes that add them.
    Accumulate {
        tile: u8,
        columns: u16,
    },
    Commit,
    /// Waits until at most this many groups of products are in flight.
    Wait(u32),
    /// `wgmma.fence` or `setmaxnreg`, which need their threads and change nothing.
    Meet,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WarpgroupProduct {
    pub input: Type,
    pub columns: u16,
    pub is_a_in_registers: bool,
    /// Whether A, and B, have their rows or columns side by side, and not the terms of a sum.
    pub transposes: [bool; 2],
    pub negates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum AsyncStep {
    Commit,
    /// Waits until at most this many groups of copies are in flight.
    Wait(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PhaseStep {
    Initialize,
    Invalidate,
    ExpectBytes,
    CompleteBytes,
    /// With `drops`, later phases expect that many fewer.
    Arrive {
        drops: bool,
        releases: bool,
    },
    Test {
        by_parity: bool,
        acquires: bool,
    },
    /// Makes the thread's copies part of the phase.
    Attach {
        is_bulk: bool,
    },
}
