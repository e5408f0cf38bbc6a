//! Turns a kernel's statements into [`crate::ir`]. Whatever is not understood is refused here,
//! before anything runs.

mod arithmetic;
mod compare;
mod control;
mod forms;
mod layout;
mod matrix;
mod mbarrier;
mod modifiers;
mod operands;
mod positions;
mod roles;
mod scalar;
mod slots;
mod symbols;
mod transfer;
mod warp;
mod warpgroup;
mod wmma;

use rustc_hash::FxHashMap;

use self::modifiers::Modifiers;
pub(crate) use self::operands::literal_bits;
use self::positions::Positions;
use self::symbols::{Storage, Symbols};
use crate::Module;
use crate::error::{Error, Result};
use crate::ir::{Inst, Kernel, ONES, Op, Slot, ZERO};
use crate::lanes::Row;
use crate::ptx::{Body, Function, Instruction, Operand, Statement, Type};

const MAX_INSTRUCTIONS: usize = 1_000_000;

/// Why an instruction was refused; the caller adds the line.
type Refusal = String;
type Lowered<T = ()> = Result<T, Refusal>;

/// `first_variable` says where on the device the module's variables lie.
pub(crate) fn kernel(module: &Module, index: usize, first_variable: usize) -> Result<Kernel> {
    let function = &module.outline().functions[index];
    let mut decoder = Decoder::new(module, first_variable);
    let mut symbols = Symbols::default();
    let mut parameters = Vec::new();
    for parameter in &function.parameters {
        let offset = decoder.storage.kernel_parameter(parameter, &mut symbols)?;
        parameters.push((offset, parameter.bytes));
    }
    decoder.function(index, symbols, None)?;
    decoder.current.counted = false;
    decoder.emit_always(Op::Exit, &[], &[]);

    let mut code = layout::arrange(&decoder.code, &decoder.labels);
    roles::assign(&mut code, decoder.storage.is_predicate.len());
    mark_skipped_barriers(&mut code);
    let (register_rows, unwritten) = slots::assign(&mut code, &decoder.storage.is_predicate)
        .map_err(|why| Error::ptx(function.body.1, why))?;
    count_followers(&mut code);
    let (chains, lines) = decoder.positions.finish(&mut code);
    Ok(Kernel {
        name: function.name.clone(),
        code,
        constants: decoder.constants,
        register_rows,
        unwritten,
        parameters,
        shared: decoder.storage.shared,
        local_bytes: decoder.storage.local_bytes.next_multiple_of(16),
        max_threads: function.max_threads,
        required_threads: function.required_threads,
        target: module.outline().target.0,
        needs: decoder.needs,
        chains,
        lines,
    })
}

fn mark_skipped_barriers(code: &mut [Inst]) {
    let mut next_barrier = u32::MAX;
    for (pc, inst) in code.iter_mut().enumerate().rev() {
        match inst.op {
            Op::Barrier(_) => next_barrier = pc as u32,
            Op::Branch(target) => inst.skips_barrier = next_barrier < target,
            _ => {}
        }
    }
}

fn count_followers(code: &mut [Inst]) {
    let mut after = 0;
    for inst in code.iter_mut().rev() {
        if matches!(inst.op, Op::Alu(_)) && !inst.is_guarded() {
            inst.followers = after;
            after = after.saturating_add(1);
        } else {
            after = 0;
        }
    }
}

struct Decoder<'m> {
    module: &'m Module,
    first_variable: usize,
    /// Until [`layout`] has run, branches name labels; until [`slots`] has, registers are virtual.
    code: Vec<Inst>,
    /// The index in `code` of each label.
    labels: Vec<u32>,
    constants: Vec<Row>,
    constant_slots: FxHashMap<u32, Slot>,
    storage: Storage,
    positions: Positions<'m>,
    needs: (u32, u32),
    /// The names of the function being decoded.
    symbols: Symbols,
    /// The functions being inlined, outermost first, each with the label that its `ret` goes to.
    calls: Vec<(usize, Option<u32>)>,
    /// Statements read so far, counting a function's again at each call.
    statements: usize,
    /// The guard and position of the PTX instruction being decoded.
    current: Inst,
    /// The error from inside a called function, which has its own line.
    nested_error: Option<Error>,
}

impl<'m> Decoder<'m> {
    fn new(module: &'m Module, first_variable: usize) -> Decoder<'m> {
        Decoder {
            module,
            first_variable,
            code: Vec::new(),
            labels: Vec::new(),
            constants: vec![Row::splat(0), Row::splat(!0)],
            constant_slots: [(0, ZERO), (!0, ONES)].into_iter().collect(),
            storage: Storage::new(module.outline().is_sm_90a()),
            positions: Positions::new(module.sources()),
            needs: module.outline().target,
            symbols: Symbols::default(),
            calls: Vec::new(),
            statements: 0,
            current: Inst {
                op: Op::Hint,
                guard: ONES,
                guard_flip: 0,
                dst: [ZERO; 4],
                src: [ZERO; 10],
                dst_count: 0,
                src_count: 0,
                counted: false,
                followers: 0,
                skips_barrier: false,
                line: 0,
                chain: 0,
                ptx_line: 0,
            },
            nested_error: None,
        }
    }

    /// Appends a function's body, whose parameters are already in `symbols`.
    fn function(&mut self, index: usize, symbols: Symbols, end: Option<u32>) -> Result<()> {
        let function: &Function = &self.module.outline().functions[index];
        if let Some((directive, line)) = &function.unsupported {
            return Err(Error::ptx(
                *line,
                format!("the directive `.{directive}` is not supported"),
            ));
        }
        let body = Body::parse(self.module.text(), function)?;
        // Long text counts too, since it is read again at each call.
        self.statements += (body.statements.len() + body.parents.len()).max(body.bytes / 256);
        if self.statements.max(self.code.len()) > MAX_INSTRUCTIONS {
            let message = format!(
                "with its calls inlined, the kernel is over the limit of {MAX_INSTRUCTIONS} statements"
            );
            return Err(Error::ptx(function.body.1, message));
        }
        let outer = std::mem::replace(&mut self.symbols, symbols);
        let call_chain = self.current.chain;
        self.calls.push((index, end));
        self.declare_all(&body)?;
        for (scope, statement) in &body.statements {
            self.symbols.scope = *scope;
            match statement {
                Statement::Label(name) => self.place_named_label(name),
                Statement::Instruction(instruction) => {
                    self.current.chain =
                        self.positions
                            .chain(instruction.position, &body.frames, call_chain);
                    self.instruction(instruction).map_err(|why| {
                        let refused = || {
                            Error::ptx(instruction.line, format!("`{}`: {why}", instruction.opcode))
                        };
                        self.nested_error.take().unwrap_or_else(refused)
                    })?;
                }
                Statement::Declare(_) | Statement::Targets(..) => {}
            }
        }
        self.calls.pop();
        self.symbols = outer;
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction<'_>) -> Lowered {
        (self.current.guard, self.current.guard_flip) = match &instruction.guard {
            None => (ONES, 0),
            Some(Operand::Not(name)) => (self.predicate(&Operand::Name(name))?, !0),
            Some(guard) => (self.predicate(guard)?, 0),
        };
        self.current.counted = true;
        self.current.ptx_line = instruction.line;

        let (name, mut modifiers) = Modifiers::split(instruction.opcode);
        let (m, mut operands) = (&mut modifiers, &instruction.operands[..]);
        if let [rest @ .., policy] = operands
            && matches!(name, "ld" | "st" | "atom" | "red" | "cp")
            && m.take("L2::cache_hint")
        {
            self.require(80);
            self.source(policy, Type::U64)?;
            operands = rest;
        }
        self.require(forms::oldest_card(instruction.opcode)?);
        match name {
            "mov" => self.mov(m, operands),
            "cvt" => self.convert(m, operands),
            "and" | "or" | "xor" | "not" => self.logic(name, m, operands),
            "shl" | "shr" => self.shift(name, m, operands),
            "setp" | "set" => self.compare(name, m, operands),
            "selp" | "slct" => self.select(name, m, operands),
            "ld" | "ldu" => self.load(m, operands),
            "st" => self.store(m, operands),
            "atom" | "red" => self.atomic(name, m, operands),
            "cvta" | "isspacep" => self.address_space(name, m, operands),
            "fence" | "membar" => self.fence(m),
            "createpolicy" => self.create_policy(m, operands),
            "prefetch" | "prefetchu" => self.prefetch(m, operands),
            "bar" | "barrier" => self.barrier(name, m, operands),
            "shfl" | "vote" | "match" | "redux" => self.collective(name, m, operands),
            "mma" => self.matrix_product(m, operands),
            "wmma" => self.warp_matrix(m, operands),
            "wgmma" | "setmaxnreg" => self.warpgroup(name, m, operands),
            "mbarrier" => self.mbarrier(m, operands),
            "elect" => self.elect(m, operands),
            "ldmatrix" => self.load_matrix(m, operands),
            "cp" => self.copy_async(m, operands),
            "activemask" => self.active_mask(m, operands),
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" | "nanosleep"
            | "griddepcontrol" => self.control(name, m, operands),
            _ => self.arithmetic(name, m, operands),
        }?;
        modifiers.finish()
    }

    /// Appends an operation under the current instruction's guard.
    fn emit(&mut self, op: Op, dsts: &[Slot], srcs: &[Slot]) {
        let mut inst = Inst {
            op,
            dst_count: dsts.len() as u8,
            src_count: srcs.len() as u8,
            ..self.current
        };
        inst.dst[..dsts.len()].copy_from_slice(dsts);
        inst.src[..srcs.len()].copy_from_slice(srcs);
        self.code.push(inst);
        self.current.counted = false;
    }

    fn emit_always(&mut self, op: Op, dsts: &[Slot], srcs: &[Slot]) {
        let guard = (self.current.guard, self.current.guard_flip);
        (self.current.guard, self.current.guard_flip) = (ONES, 0);
        self.emit(op, dsts, srcs);
        (self.current.guard, self.current.guard_flip) = guard;
    }

    fn require(&mut self, sm: u32) {
        if sm > self.needs.0 {
            self.needs = (sm, self.current.ptx_line);
        }
    }
}

/// The operands, which must number `N`.
fn exactly<'o, 'a, const N: usize>(operands: &'o [Operand<'a>]) -> Lowered<&'o [Operand<'a>; N]> {
    operands.try_into().map_err(|_| miscount(operands, N))
}

/// Like [`exactly`], where the number depends on the instruction's form.
fn expect_count(operands: &[Operand<'_>], count: usize) -> Lowered {
    if operands.len() == count {
        Ok(())
    } else {
        Err(miscount(operands, count))
    }
}

fn miscount(operands: &[Operand<'_>], expected: usize) -> Refusal {
    format!("expected {expected} operands, found {}", operands.len())
}

fn unsupported<T>() -> Lowered<T> {
    Err("this form of the instruction is not supported".to_owned())
}
