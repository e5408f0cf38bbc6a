//! Launches a kernel that is wrong on purpose: `overrun` or `race`.

use std::process::ExitCode;

use lessons::first::SquareUnguarded;
use lessons::machine::Reverse;
use warpladder::{Device, Error, Program, Result, sim};

static KERNELS: Program = Program::new(lessons::PTX);

fn overrun(device: &Device) -> Result<()> {
    let (input, mut output) = (device.zeros(100)?, device.zeros(100)?);
    let kernel = SquareUnguarded {
        input: input.slice(..)?.as_global(),
        output: output.slice_mut(..)?.as_global_mut(),
    };
    // SAFETY: the simulator stops the stray access before it is made.
    unsafe { device.launch(&KERNELS, "square_unguarded", 2, kernel) }
}

fn race(device: &Device) -> Result<()> {
    let mut items = device.zeros(8)?;
    let kernel = Reverse {
        items: items.slice_mut(..)?.as_global_mut(),
        waits: false,
    };
    // SAFETY: the race is in simulated memory.
    unsafe { device.launch(&KERNELS, "reverse", 1, kernel) }
}

fn main() -> ExitCode {
    let device = Device::simulator();
    let outcome = match std::env::args().nth(1).as_deref() {
        Some("overrun") => overrun(&device),
        Some("race") => race(&device),
        _ => Err(Error::InvalidArgument(
            "name a mistake: overrun or race".into(),
        )),
    };
    match outcome {
        Ok(()) => {
            println!("no fault");
            return ExitCode::SUCCESS;
        }
        Err(Error::Simulator(sim::Error::Fault(report))) => {
            println!(
                "{}",
                report.render(|path| std::fs::read_to_string(path).ok())
            );
        }
        Err(other) => eprintln!("{other}"),
    }
    ExitCode::FAILURE
}
