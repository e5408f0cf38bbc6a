//! Mixed calls on four streams at once, all verified, with no hang and no growth in device memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use warpladder::{
    Buffer, Galaxy, KMeans, Points, ReduceOptions, ScanOptions, SegmentSortOptions, Segments,
    Stream, Variant, op,
};
use warpladder_oracle::strategy::{Layout, Pattern, Recipe, Spacing};
use warpladder_oracle::{self as oracle, Order, Prefix, gather, verify_bits};

use crate::folds::EVERY_SCAN;
use crate::harness::{Outcome, Sizes, device, only_on_the_simulator, settings};
use crate::sorts::{EVERY_SORT, options};

const STREAMS: u64 = 4;
const ROUNDS: u64 = 5;

/// Every pairing of a primitive and a variant comes round within this many calls.
const CYCLE: u64 = 100;

/// Far longer than a round takes, even under load.
const PATIENCE: Duration = Duration::from_secs(300);

#[test]
#[ignore = "it measures the whole device's memory, so it must run alone"]
fn ten_thousand_calls() -> Outcome {
    let longest = if settings().sizes == Sizes::Large {
        5 << 20
    } else {
        10_000
    };
    let replay = settings().replay_command(0)?;
    soak(10_000 / STREAMS / ROUNDS, longest)
        .with_context(|| format!("To replay it:\n{replay} --ignored"))
}

#[test]
fn a_few_hundred_calls() -> Outcome {
    only_on_the_simulator!();
    soak(10, 10_000)
}

fn soak(calls_per_round: u64, longest: usize) -> Outcome {
    let device = device();
    let mut workers = (0..STREAMS)
        .map(|_| Worker::new(device.new_stream()?, longest))
        .collect::<Outcome<Vec<_>>>()?;
    let mut free_after_warm_up = None;

    // Round 0 loads the kernels, which take device memory too.
    for round in 0..=ROUNDS {
        let calls = if round == 0 {
            calls_per_round.min(CYCLE)
        } else {
            calls_per_round
        };
        let (finished, results) = mpsc::channel();
        for (number, mut worker) in (0..).zip(workers.drain(..)) {
            let finished = finished.clone();
            let first = (round * STREAMS + number) * calls_per_round;
            thread::spawn(move || {
                let outcome = (first..first + calls)
                    .try_for_each(|call| worker.call(call).with_context(|| format!("call {call}")));
                finished.send(outcome.map(|()| worker))
            });
        }
        drop(finished);
        for _ in 0..STREAMS {
            match results.recv_timeout(PATIENCE) {
                Ok(worker) => workers.push(worker?),
                Err(RecvTimeoutError::Timeout) => bail!("a stream hangs in round {round}"),
                Err(RecvTimeoutError::Disconnected) => bail!("a worker panicked in round {round}"),
            }
        }

        for Worker { stream, .. } in &workers {
            ensure!(
                stream.scratch_bytes() <= 32 * longest as u64 + (16 << 20),
                "scratch outgrew the longest input"
            );
            stream.release_scratch()?;
        }
        let free = device.free_memory()?;
        let at_first = *free_after_warm_up.get_or_insert(free);
        ensure!(
            free >= at_first,
            "{} bytes of device memory were lost by round {round}",
            at_first - free
        );
    }
    Ok(())
}

struct Worker {
    stream: Stream,
    keys: Buffer<u32>,
    values: Buffer<u32>,
}

impl Worker {
    fn new(stream: Stream, longest: usize) -> Outcome<Self> {
        Ok(Self {
            keys: stream.zeros(longest)?,
            values: stream.zeros(longest)?,
            stream,
        })
    }

    /// The call's number decides the primitive and the variant, and the seed all the rest.
    fn call(&mut self, number: u64) -> Outcome {
        let (primitive, choice) = (number % 5, (number % CYCLE / 5) as usize);
        let [seed, size, pattern] =
            Recipe::new(3, Pattern::Bits, settings().seed << 32 ^ number).items::<u64>()[..]
        else {
            unreachable!()
        };
        // In every fifth cycle, one tuned call of each kind is long enough to fill a GPU.
        let len = match choice {
            19 if (number / CYCLE).is_multiple_of(5) => self.keys.len(),
            _ => (size as usize % self.keys.len().min(1 << 17)) >> ((size >> 32) % 6),
        };
        let variant = Variant::ALL[(choice + 1) % 3];
        // These two need new buffers for each call, so they take only a few of the turns of reduce.
        match (primitive, choice) {
            (0, 0..3) => {
                return self.cluster(variant, [3, 40][(number / CYCLE % 2) as usize], seed);
            }
            (0, 3..6) => return self.compare_galaxies(variant, seed),
            _ => {}
        }
        let keys = Recipe::new(
            len,
            Pattern::ALL[pattern as usize % Pattern::ALL.len()],
            seed,
        )
        .items::<u32>();
        let values = Vec::from_iter(0..len as u32);

        // Now and then a buffer is replaced, so that allocations meet the other streams' work.
        if number.is_multiple_of(97) {
            self.values = self.stream.zeros(self.values.len())?;
        }
        let stream = &self.stream;
        let mut on_device = (self.keys.slice_mut(..len)?, self.values.slice_mut(..len)?);
        on_device.0.copy_from(&keys)?;
        on_device.1.copy_from(&values)?;

        let sorted_as = |order: Vec<usize>| (gather(&keys, &order), gather(&values, &order));
        let expected = match primitive {
            0 => {
                let sum = stream.reduce_with(
                    op::WideSum,
                    &on_device.0,
                    ReduceOptions::new().variant(variant),
                )?;
                ensure!(
                    sum == oracle::reduce(oracle::op::WideSum, &keys, None),
                    "the {variant} sum is wrong"
                );
                (keys, values)
            }
            1 => {
                let (variant, form) = EVERY_SCAN[choice % EVERY_SCAN.len()];
                stream.scan(
                    op::Sum,
                    &on_device.0,
                    &mut on_device.1,
                    ScanOptions::new().variant(variant).form(form),
                )?;
                let sums = oracle::scan(oracle::op::Sum, &keys, None, Prefix::Inclusive).values;
                (keys, sums)
            }
            2 => {
                stream.sort_with(
                    &mut on_device.0,
                    options(EVERY_SORT[choice % EVERY_SORT.len()]),
                )?;
                let mut sorted = keys;
                oracle::sort(&mut sorted, Order::new());
                (sorted, values)
            }
            3 => {
                stream.sort_pairs(
                    &mut on_device.0,
                    &mut on_device.1,
                    options(EVERY_SORT[choice % EVERY_SORT.len()]),
                )?;
                sorted_as(oracle::argsort(&keys, Order::new()))
            }
            _ => {
                // The naive variant is slow on long segments, and the shared one on short ones.
                let layout = match variant {
                    Variant::Naive => Layout::new(Spacing::Uniform, 100, seed),
                    Variant::Shared => Layout::new(Spacing::Uniform, 10_000, seed),
                    Variant::Tuned => Layout::new(Spacing::PowersOfTwo, 1 << 17, seed),
                };
                let offsets = Vec::from_iter(
                    [0].into_iter()
                        .chain(layout.ranges(len).iter().map(|it| it.end as u32)),
                );
                let options = SegmentSortOptions::new().variant(variant);
                stream.sort_segment_pairs(
                    &mut on_device.0,
                    &mut on_device.1,
                    Segments::host_csr(&offsets),
                    options,
                )?;
                sorted_as(oracle::argsort_segments(
                    &keys,
                    &oracle::Segments::csr(&offsets, len)?,
                    Order::new(),
                ))
            }
        };
        verify_bits(&expected.0, &on_device.0.as_slice().to_vec()?).context("the keys")?;
        verify_bits(&expected.1, &on_device.1.as_slice().to_vec()?).context("the values")
    }

    /// Point `i` lies in blob `i % K`, far from the others.
    fn cluster(&self, variant: Variant, d: usize, seed: u64) -> Outcome {
        const K: usize = 5;
        let n = self.keys.len().min(100_000) / 50;
        let noise = Recipe::new(n * d, Pattern::Small, seed).items::<f32>();
        let points = Vec::from_iter(
            noise
                .iter()
                .enumerate()
                .map(|(i, noise)| noise + (i / d % K * 100) as f32),
        );

        let kmeans = KMeans::new(K)
            .variant(variant)
            .initial_centers(&points[..K * d]);
        let fit = kmeans.fit(Points::new(&self.stream.upload(&points)?, d)?)?;
        let labels = Vec::from_iter((0..K as u32).cycle().take(n));
        verify_bits(&labels, &fit.labels()?).context("the labels")?;
        let of_point =
            |(point, center): (&[f32], &[f32])| oracle::kmeans::squared_distance(point, center);
        let inertia: f64 = points
            .chunks(d)
            .zip(fit.centers.chunks(d).cycle())
            .map(of_point)
            .sum();
        ensure!(
            (fit.inertia - inertia).abs() <= 1e-4 * inertia,
            "the inertia is {}, not {inertia}",
            fit.inertia
        );
        Ok(())
    }

    fn compare_galaxies(&self, variant: Variant, seed: u64) -> Outcome {
        let n = self.keys.len().min(100_000) / 150;
        let points = Recipe::new(6 * n, Pattern::Uniform, seed).items::<f32>();
        let (on_device, (a, b)) = (self.stream.upload(&points)?, points.split_at(3 * n));
        let sets = (
            Galaxy::rows(on_device.slice(..3 * n)?)?,
            Galaxy::rows(on_device.slice(3 * n..)?)?,
        );

        let found = self.stream.galaxy(sets.0, sets.1, variant)?.similarity;
        let exact = oracle::galaxy::similarity(a, b);
        ensure!(
            (found - exact).abs() <= oracle::galaxy::tolerance(exact, a, b),
            "the similarity is {found}, not {exact}"
        );
        Ok(())
    }
}
