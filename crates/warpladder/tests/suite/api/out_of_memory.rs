//! Each allocation of each primitive fails in turn: it is an error, and nothing is lost or leaked.

use anyhow::{Context, bail, ensure};
use warpladder::{
    Buffer, Device, Error, Galaxy, KMeans, Points, ReduceOptions, ScanOptions, Stream, Tuning,
    Variant, op,
};
use warpladder_oracle::strategy::{Pattern, Recipe};
use warpladder_oracle::{self as oracle, Prefix, verify_bits};

use super::errors::assert_refused;
use crate::folds::EVERY_SCAN;
use crate::folds::operations::Data;
use crate::harness::{Machine, Outcome, only_on_the_simulator, simulator};

/// Fails the first allocation of `call`, then its second, and so on until it makes no more. It
/// works on `inputs`, none of them empty, and must leave `expected` in their place.
pub fn fail_each_allocation<T: Data>(
    inputs: &[Vec<T>],
    expected: &[Vec<T>],
    call: impl Fn(&Stream, &mut [Buffer<T>]) -> warpladder::Result<()>,
) -> Outcome {
    let must_hold = |buffers: &[Buffer<T>], contents: &[Vec<T>]| -> Outcome {
        buffers
            .iter()
            .zip(contents)
            .try_for_each(|(buffer, items)| Ok(verify_bits(items, &buffer.to_vec()?)?))
    };

    let mut failing = 0;
    loop {
        let config = Machine::scheduled(failing).config();
        let device =
            Device::simulator_with(config.failing_allocation(inputs.len() as u64 + failing));
        let mut buffers: Vec<_> = inputs
            .iter()
            .map(|items| device.upload(items))
            .collect::<Result<_, _>>()?;
        let at_first = device.free_memory()?;
        let leaks_nothing =
            || Ok::<_, Error>(device.free_memory()? + device.scratch_bytes() == at_first);

        let what = match call(&device, &mut buffers) {
            Err(Error::OutOfMemory { purpose, .. }) => {
                format!("allocation {failing}, for {purpose},")
            }
            Err(other) => bail!("allocation {failing} failed, and the error is: {other}"),
            Ok(()) => {
                ensure!(
                    failing > 0,
                    "the call allocates nothing, so nothing was tested"
                );
                ensure!(
                    device.zeros::<u32>(1).is_err(),
                    "allocation {failing} failed unnoticed"
                );
                return must_hold(&buffers, expected);
            }
        };
        ensure!(leaks_nothing()?, "failing {what} leaks memory");
        must_hold(&buffers, inputs).with_context(|| format!("failing {what} changes the input"))?;

        call(&device, &mut buffers).with_context(|| format!("failing {what} spoils the device"))?;
        must_hold(&buffers, expected)
            .with_context(|| format!("failing {what} spoils the next result"))?;
        ensure!(
            leaks_nothing()?,
            "the call after failing {what} leaks memory"
        );
        failing += 1;
    }
}

/// For a call that returns its result: it must be what a device with no failure gives.
fn fail_each_allocation_of<R: PartialEq + std::fmt::Debug>(
    input: Vec<f32>,
    call: impl Fn(&Stream, &Buffer<f32>) -> warpladder::Result<R>,
) -> Outcome {
    let device = Device::simulator_with(Machine::scheduled(0).config());
    let (expected, inputs) = (call(&device, &device.upload(&input)?)?, [input]);
    fail_each_allocation(&inputs, &inputs, |stream, buffers| {
        call(stream, &buffers[0]).map(|found| assert_eq!(found, expected))
    })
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

#[test]
fn kmeans_survives() -> Outcome {
    only_on_the_simulator!();
    let shapes = Variant::ALL
        .map(|variant| (variant, 2))
        .into_iter()
        .chain([(Variant::Tuned, 40)]);
    for (variant, d) in shapes {
        let points = Recipe::new(40 * d, Pattern::Uniform, 0).items();
        fail_each_allocation_of(points, |stream, points| {
            // A fit does without its copy of the points, so that allocation's failure is no error.
            stream.set_tuning(Tuning {
                kmeans_kept_bytes: 0,
                ..Tuning::default()
            })?;
            let kmeans = KMeans::new(3).variant(variant).max_iterations(2);
            let points = Points::new(points, d)?;
            let fit = kmeans.restarts(2).fit(points)?;
            Ok((
                fit.labels()?,
                kmeans.predict(points, &fit.centers)?.labels()?,
                fit.inertia,
            ))
        })
        .with_context(|| format!("{variant}, d = {d}"))?;
    }
    Ok(())
}

#[test]
fn galaxy_survives() -> Outcome {
    only_on_the_simulator!();
    Variant::ALL.into_iter().try_for_each(|variant| {
        fail_each_allocation_of(
            Recipe::new(120, Pattern::Uniform, 0).items(),
            |stream, points| {
                let a = Galaxy::rows(points.slice(..60)?)?;
                let b = Galaxy::rows(points.slice(60..)?)?;
                Ok(stream.galaxy(a, b, variant)?.similarity)
            },
        )
        .context(variant)
    })
}

#[test]
fn a_device_with_no_room_for_scratch_stays_usable() -> Outcome {
    only_on_the_simulator!();
    let device = simulator(12_000);
    let mut items = device.upload(&input())?;
    let scan = device.scan_in_place(
        op::Sum,
        &mut items,
        ScanOptions::new().variant(Variant::Naive),
    );
    assert_refused!(scan, Error::OutOfMemory { .. }, "for scratch");
    assert_eq!(items.to_vec()?, input());
    assert_eq!(device.reduce(op::Max, &items)?, input().into_iter().max());
    Ok(())
}
