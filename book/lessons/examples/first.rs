//! Launches the first kernel.

use lessons::first::Square;
use warpladder::{Device, Program, Result};
use warpladder_device::Kernel;

static KERNELS: Program = Program::new(lessons::PTX);

fn main() -> Result<()> {
    let device = Device::simulator();
    let numbers: Vec<u32> = (0..100).collect();
    let input = device.upload(&numbers)?;
    let mut output = device.zeros::<u32>(numbers.len())?;

    let kernel = Square {
        input: input.slice(..)?.as_global(),
        output: output.slice_mut(..)?.as_global_mut(),
    };
    let blocks = (numbers.len() as u32).div_ceil(Square::THREADS);
    // SAFETY: "square" is this kernel's name, and each thread writes one item of its own.
    unsafe { device.launch(&KERNELS, "square", blocks, kernel)? };

    let squares = output.to_vec()?;
    println!("{:?} ... {:?}\n", &squares[..5], &squares[98..]);
    for profile in device.take_profiles() {
        println!("{profile}");
    }
    Ok(())
}
