//! A property test of the first kernel, which passes, and of a wrong launch of it, which fails.

use lessons::first::Square;
use warpladder::{Device, Program, Result};
use warpladder_device::Kernel;
use warpladder_testing::{Check, Failure, vectors};

static KERNELS: Program = Program::new(lessons::PTX);

fn launch(device: &Device, numbers: &[u32], blocks: u32) -> Result<Vec<u32>> {
    let (input, mut output) = (device.upload(numbers)?, device.zeros(numbers.len())?);
    let kernel = Square {
        input: input.slice(..)?.as_global(),
        output: output.slice_mut(..)?.as_global_mut(),
    };
    // SAFETY: "square" is this kernel's name, and each thread writes one item of its own.
    unsafe { device.launch(&KERNELS, "square", blocks, kernel)? };
    output.to_vec()
}

fn check(blocks_for: fn(u32) -> u32) -> Result<(), Failure> {
    Check::exact().kernel(
        vectors(1..10u32, 1..=120),
        |device, numbers| launch(device, numbers, blocks_for(numbers.len() as u32)),
        |numbers| numbers.iter().map(|x| x * x).collect(),
    )
}

fn main() -> Result<(), Failure> {
    check(|len| len.div_ceil(Square::THREADS))?;
    println!("Rounding the number of blocks up passes. Rounding it down:\n");
    check(|len| (len / Square::THREADS).max(1))
}
