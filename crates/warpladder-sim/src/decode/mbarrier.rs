//! `mbarrier`, and the asynchronous copies that report to one.

use super::{Decoder, Lowered, Modifiers, exactly, unsupported};
use crate::ir::{
    Action, Alu, Op, PIECE_BYTES, PhaseStep, Role, Scope, Slot, Strength, Transfer, ZERO,
};
use crate::ptx::{Operand, Space, Type};

impl Decoder<'_> {
    pub(super) fn mbarrier(&mut self, m: &mut Modifiers<'_>, operands: &[Operand<'_>]) -> Lowered {
        self.require(80);
        if m.ty()? != Type::U64 {
            return unsupported();
        }
        if m.take("pending_count") {
            let [d, state] = exactly(operands)?;
            let ([_, pending], d) = (
                self.source(state, Type::U64)?,
                self.destination(d, Type::U32)?,
            );
            self.emit(Op::Alu(Alu::Move), &d, &[pending]);
            return Ok(());
        }
        // A cluster is one block.
        m.choose(&[("cta", ()), ("cluster", ())]);
        m.choose(&[("shared", ()), ("shared::cta", ()), ("shared::cluster", ())]);
        let orders = m
            .choose(&[("relaxed", false), ("release", true), ("acquire", true)])
            .unwrap_or(true);
        if let Some(drops) = m.choose(&[("arrive", false), ("arrive_drop", true)]) {
            return self.arrive(
                PhaseStep::Arrive {
                    drops,
                    releases: orders,
                },
                m,
                operands,
            );
        }
        if let Some(sm) = m.choose(&[("test_wait", 80), ("try_wait", 90)]) {
            self.require(sm);
            let ([d, at, awaited] | [d, at, awaited, _]) = operands else {
                return Err("wrong number of operands".to_owned());
            };
            let (at, awaited) = (self.barrier_object(at, Action::Load)?, self.word(awaited)?);
            let step = PhaseStep::Test {
                by_parity: m.take("parity"),
                acquires: orders,
            };
            let d = self.destination(d, Type::Pred)?;
            self.emit(Op::Phase(step), &d, &[at, awaited]);
            return Ok(());
        }
        let steps = [
            ("init", (PhaseStep::Initialize, Action::Store, 80)),
            // No write: libcu++ orders it after other lanes by a `match` alone, and a later use is a fault anyway.
            ("inval", (PhaseStep::Invalidate, Action::Load, 80)),
            ("expect_tx", (PhaseStep::ExpectBytes, Action::Load, 90)),
            ("complete_tx", (PhaseStep::CompleteBytes, Action::Load, 90)),
        ];
        let (step, action, sm) = m.choose(&steps).ok_or("its operation is missing")?;
        self.require(sm);
        let (at, count) = match operands {
            [at] if step == PhaseStep::Invalidate => (at, ZERO),
            [at, count] if step != PhaseStep::Invalidate => (at, self.word(count)?),
            _ => return Err("wrong number of operands".to_owned()),
        };
        let at = self.barrier_object(at, action)?;
        self.emit(Op::Phase(step), &[], &[at, count]);
        Ok(())
    }

    fn arrive(
        &mut self,
        step: PhaseStep,
        m: &mut Modifiers<'_>,
        operands: &[Operand<'_>],
    ) -> Lowered {
        let (state, at, mut count) = match operands {
            [state, at] => (state, at, self.constant(1)),
            [state, at, count] => {
                self.require(if m.take("noComplete") { 80 } else { 90 });
                (state, at, self.word(count)?)
            }
            _ => return Err("wrong number of operands".to_owned()),
        };
        let at = self.barrier_object(at, Action::Load)?;
        if operands.len() == 3 && m.take("expect_tx") {
            self.emit(Op::Phase(PhaseStep::ExpectBytes), &[], &[at, count]);
            count = self.constant(1);
        }
        let state = self.destination(state, Type::U64)?;
        self.emit(Op::Phase(step), &state, &[at, count]);
        Ok(())
    }

    /// Accesses the object, so that it is checked as any memory is, and gives its shared address.
    /// Its state is kept elsewhere.
    fn barrier_object(&mut self, at: &Operand<'_>, action: Action) -> Lowered<Slot> {
        let (transfer, address) =
            self.transfer(action, (Type::U64, 1), &mut Modifiers::split("").1, at)?;
        let transfer = Transfer {
            space: Space::Shared,
            ..transfer
        };
        if action == Action::Store {
            self.emit(Op::Memory(transfer), &[], &[address[0], ZERO, ZERO, ZERO]);
        } else {
            let strength = Strength::Scoped(Scope::Block);
            self.emit(
                Op::Memory(Transfer {
                    strength,
                    ..transfer
                }),
                &[],
                &address,
            );
        }
        let offset = self.constant(transfer.offset as u32);
        Ok(self.temporary(Op::Alu(Alu::Add), &[address[0], offset]))
    }

    /// `cp.async.mbarrier.arrive`
    pub(super) fn arrive_after_copies(
        &mut self,
        m: &mut Modifiers<'_>,
        operands: &[Operand<'_>],
    ) -> Lowered {
        let [at] = exactly(operands)?;
        m.take_with(|it| Space::named(it).filter(|&space| space == Space::Shared));
        if !(m.take("arrive") && m.take("b64")) {
            return unsupported();
        }
        let at = self.barrier_object(at, Action::Load)?;
        self.emit(Op::Phase(PhaseStep::Attach { is_bulk: false }), &[], &[at]);
        // Otherwise it adds to the pending count just what its arrival takes away.
        if m.take("noinc") {
            let (step, one) = (
                PhaseStep::Arrive {
                    drops: false,
                    releases: false,
                },
                self.constant(1),
            );
            self.emit(Op::Phase(step), &[], &[at, one]);
        }
        Ok(())
    }

    /// `cp.async.bulk` into shared memory.
    pub(super) fn copy_bulk(&mut self, m: &mut Modifiers<'_>, operands: &[Operand<'_>]) -> Lowered {
        self.require(90);
        if m.take("prefetch") && m.take("L2") && m.take("global") {
            self.emit(Op::Hint, &[], &[]);
            return Ok(());
        }
        let is_known = m
            .choose(&[("shared::cta", ()), ("shared::cluster", ())])
            .is_some()
            && m.take("global")
            && m.take("mbarrier::complete_tx::bytes");
        let ([to, from, bytes, barrier], true) = (operands, is_known) else {
            return unsupported();
        };
        let (barrier, bytes) = (
            self.barrier_object(barrier, Action::Load)?,
            self.word(bytes)?,
        );
        let (load, from) = self.bulk_side(Action::Load, Space::Global, from)?;
        let (store, to) = self.bulk_side(Action::Store, Space::Shared, to)?;
        self.emit(load, &[], &from);
        self.emit(store, &[], &[to, vec![bytes], from].concat());
        self.emit(
            Op::Phase(PhaseStep::Attach { is_bulk: true }),
            &[],
            &[barrier],
        );
        self.emit(Op::Phase(PhaseStep::CompleteBytes), &[], &[barrier, bytes]);
        Ok(())
    }

    /// One side of a bulk copy, and its address.
    fn bulk_side(
        &mut self,
        action: Action,
        space: Space,
        start: &Operand<'_>,
    ) -> Lowered<(Op, Vec<Slot>)> {
        let (transfer, address) =
            self.transfer(action, (Type::U32, 1), &mut Modifiers::split("").1, start)?;
        let transfer = Transfer {
            space,
            bytes: PIECE_BYTES as u8,
            is_async: true,
            role: Role::Bulk,
            ..transfer
        };
        Ok((Op::Memory(transfer), address))
    }
}
