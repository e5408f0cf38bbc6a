//! Finds the author's own source line for each instruction.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::SourceLine;
use crate::ir::Inst;
use crate::ptx::{Frame, Position, Sources};

/// Also ends a chain that runs in a circle.
const MAX_CHAIN: usize = 64;

type Chain = Vec<(u32, u32)>;

pub(super) struct Positions<'m> {
    sources: &'m Sources,
    /// The first is empty, for an unknown position.
    chains: Vec<Chain>,
    numbers: FxHashMap<Chain, u32>,
}

impl<'m> Positions<'m> {
    pub fn new(sources: &'m Sources) -> Positions<'m> {
        Positions {
            sources,
            chains: vec![Vec::new()],
            numbers: [(Vec::new(), 0)].into_iter().collect(),
        }
    }

    /// Numbers the chain of `position`, in a function that was called from the chain `call`.
    pub fn chain(&mut self, position: Position, frames: &[Frame], call: u32) -> u32 {
        let sources = self.sources;
        let frame = |number: u32| match position {
            Position::Site(_) => sources.site(number),
            Position::Frame(_) => frames.get((number as usize).wrapping_sub(1)).copied(),
        };
        let (Position::Site(start) | Position::Frame(start)) = position;
        let inlined =
            std::iter::successors(frame(start), |inner| frame(inner.caller)).take(MAX_CHAIN);
        let mut chain: Chain = inlined
            .filter(|f| f.line != 0)
            .map(|f| (f.file, f.line))
            .collect();
        chain.extend(self.chains[call as usize].iter().take(MAX_CHAIN));
        if chain.iter().any(|&(file, _)| !sources.is_library(file)) {
            chain.retain(|&(file, _)| !sources.is_library(file));
        }
        *self.numbers.entry(chain).or_insert_with_key(|chain| {
            self.chains.push(chain.clone());
            self.chains.len() as u32 - 1
        })
    }

    pub fn own_line(&self, chain: u32) -> Option<(&'m str, u32)> {
        self.chains[chain as usize]
            .first()
            .map(|&(file, line)| (self.sources.path(file), line))
    }

    /// Gives each instruction its row of the profile.
    pub fn finish(self, code: &mut [Inst]) -> (Vec<Chain>, Vec<SourceLine>) {
        let has_positions = self.chains.len() > 1;
        let line_of = |inst: &Inst| match self.own_line(inst.chain) {
            Some(line) => line,
            None if has_positions => ("<unknown>", 0),
            None => ("<ptx>", inst.ptx_line),
        };
        let mut rows: BTreeMap<(&str, u32), u32> =
            code.iter().map(|inst| (line_of(inst), 0)).collect();
        rows.values_mut()
            .zip(0..)
            .for_each(|(row, number)| *row = number);
        for inst in code {
            inst.line = rows[&line_of(inst)];
        }
        let lines = rows
            .keys()
            .map(|&(file, line)| SourceLine {
                file: file.to_owned(),
                line,
            })
            .collect();
        (self.chains, lines)
    }
}
