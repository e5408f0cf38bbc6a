//! The device code: an operator that composes affine maps.

#![no_std]

use bytemuck::{Pod, Zeroable};
use warpladder_device::Operator;

/// The map `x -> factor * x + offset`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Affine {
    pub factor: f64,
    pub offset: f64,
}

impl Affine {
    pub fn apply(self, x: f64) -> f64 {
        self.factor * x + self.offset
    }
}

/// Applies one map and then the next. That is associative but not commutative, so every variant
/// keeps the operands in order.
#[derive(Clone, Copy)]
pub struct Compose;

impl Operator for Compose {
    type Input = Affine;
    type Value = Affine;
    const IDENTITY: Affine = Affine {
        factor: 1.0,
        offset: 0.0,
    };

    fn lift(_index: u64, map: Affine) -> Affine {
        map
    }

    fn combine(earlier: Affine, later: Affine) -> Affine {
        Affine {
            factor: later.factor * earlier.factor,
            offset: later.apply(earlier.offset),
        }
    }
}

warpladder_kernels::operator_kernels!("compose", Compose);
