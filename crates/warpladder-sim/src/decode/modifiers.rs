//! The dotted suffixes of an opcode. Each must be taken by someone, so that none is ignored.

use super::Lowered;
use crate::ir::Round;
use crate::ptx::Type;

#[derive(Clone)]
pub(super) struct Modifiers<'a>(Vec<&'a str>);

impl<'a> Modifiers<'a> {
    pub fn split(opcode: &'a str) -> (&'a str, Modifiers<'a>) {
        let mut parts = opcode.split('.');
        (parts.next().unwrap_or_default(), Modifiers(parts.collect()))
    }

    /// Takes the first modifier that `meaning` knows.
    pub fn take_with<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        let (index, value) = self
            .0
            .iter()
            .enumerate()
            .find_map(|(i, m)| Some((i, meaning(m)?)))?;
        self.0.remove(index);
        Some(value)
    }

    pub fn take(&mut self, name: &str) -> bool {
        self.choose(&[(name, ())]).is_some()
    }

    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.take_with(|modifier| {
            choices
                .iter()
                .find(|(name, _)| *name == modifier)
                .map(|choice| choice.1)
        })
    }

    pub fn ty(&mut self) -> Lowered<Type> {
        self.take_with(Type::named)
            .ok_or_else(|| "its type is missing or not supported".to_owned())
    }

    pub fn rounding(&mut self) -> Option<Round> {
        use Round::*;
        self.choose(&[
            ("rn", NearestEven),
            ("rna", NearestAway),
            ("rz", Zero),
            ("rm", Down),
            ("rp", Up),
        ])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn finish(self) -> Lowered {
        self.0.first().map_or(Ok(()), |left| {
            Err(format!("the modifier `.{left}` is not supported"))
        })
    }
}
