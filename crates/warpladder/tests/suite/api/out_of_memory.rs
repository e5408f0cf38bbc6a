//! Each allocation of each primitive fails in turn: it is an error, and nothing is lost or leaked.

use anyhow::{Context, ensure};
use warpladder::{Buffer, Error, ReduceOptions, ScanOptions, Stream, Variant, op};
use warpladder_oracle::strategy::{Pattern, Recipe};
use warpladder_oracle::{self as oracle, Prefix, verify_bits};

use crate::folds::EVERY_SCAN;
use crate::harness::{Outcome, only_on_the_simulator, simulator};

const MEMORY_BYTES: usize = 2 << 20;

/// Gives `call` no memory to spare, then just enough for one more allocation, and so on until it
/// succeeds. It works on `inputs`, and must leave `expected` in their place.
pub fn fail_each_allocation(
    inputs: &[Vec<u32>],
    expected: &[Vec<u32>],
    call: impl Fn(&Stream, &mut [Buffer<u32>]) -> warpladder::Result<()>,
) -> Outcome {
    let must_hold = |buffers: &[Buffer<u32>], contents: &[Vec<u32>]| -> Outcome {
        buffers
            .iter()
            .zip(contents)
            .try_for_each(|(buffer, items)| Ok(verify_bits(items, &buffer.to_vec()?)?))
    };

    let mut spare = 0;
    for failures in 0.. {
        let device = simulator(MEMORY_BYTES);
        let mut buffers: Vec<_> = inputs
            .iter()
            .map(|items| device.upload(items))
            .collect::<Result<_, _>>()?;
        let ballast = device.zeros::<u8>((device.free_memory()? - spare).try_into()?)?;
        let at_first = device.free_memory()?;

        let (bytes, purpose) = match call(&device, &mut buffers) {
            Err(Error::OutOfMemory { bytes, purpose }) => (bytes, purpose),
            other => {
                other?;
                ensure!(
                    failures > 0,
                    "the call allocates nothing, so nothing was tested"
                );
                return must_hold(&buffers, expected);
            }
        };
        let held = at_first - device.free_memory()?;
        ensure!(
            held == device.scratch_bytes(),
            "failing to allocate {purpose} leaks memory"
        );
        must_hold(&buffers, inputs)
            .with_context(|| format!("failing to allocate {purpose} changes the input"))?;
        // An allocation that was freed on the way out is not among those held.
        spare = (held + bytes).max(spare + bytes.div_ceil(4));

        drop(ballast);
        call(&device, &mut buffers)
            .with_context(|| format!("after failing to allocate {purpose}"))?;
        must_hold(&buffers, expected)?;
        drop(buffers);
        device.release_scratch()?;
        ensure!(
            device.free_memory()? == MEMORY_BYTES as u64,
            "failing to allocate {purpose} leaks memory"
        );
    }
    unreachable!("the spare memory only grows")
}

fn input() -> Vec<u32> {
    Recipe::new(2100, Pattern::Bits, 0).items()
}

#[test]
fn reduce_survives() -> Outcome {
    only_on_the_simulator!();
    let sum = Vec::from_iter(oracle::reduce(oracle::op::Sum, &input(), None));
    Variant::ALL.into_iter().try_for_each(|variant| {
        fail_each_allocation(
            &[input(), vec![7]],
            &[input(), sum.clone()],
            |stream, buffers| {
                let [input, output] = buffers else {
                    unreachable!()
                };
                stream.reduce_into(
                    op::Sum,
                    &*input,
                    output,
                    ReduceOptions::new().variant(variant),
                )
            },
        )
        .context(variant)
    })
}

#[test]
fn scan_survives() -> Outcome {
    only_on_the_simulator!();
    let sums = [oracle::scan(oracle::op::Sum, &input(), None, Prefix::Inclusive).values];
    EVERY_SCAN.into_iter().try_for_each(|(variant, form)| {
        fail_each_allocation(&[input()], &sums, |stream, buffers| {
            stream.scan_in_place(
                op::Sum,
                &mut buffers[0],
                ScanOptions::new().variant(variant).form(form),
            )
        })
        .with_context(|| format!("{variant}, {form:?}"))
    })
}
