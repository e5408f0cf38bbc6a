//! The runs on the simulator that the book's tables and access figures come from.

use anyhow::{Result, bail, ensure};
use lessons::machine::{Branch, Gather, Transpose};
use warpladder::sim::{Checks, Config, Profile};
use warpladder::{Device, Galaxy, LloydStep, Program, Tuning, Variant, op};
use warpladder::{ReduceOptions, ScanForm, ScanOptions};
use warpladder::{SegmentSortOptions, Segments, SortMethod, SortOptions};
use warpladder_live::steps::{Steps, random};

use crate::rig::Rig;

pub static LESSONS: Program = Program::new(lessons::PTX);

const RUNGS: &[&str] = &["naive", "shared", "tuned"];

/// One input, and the ways to process it.
pub struct Workload {
    /// The input, in words.
    pub input: &'static str,
    pub variants: Vec<&'static str>,
    /// The bytes of reading each input once and writing each output once.
    pub floor_bytes: usize,
    run: fn(&Device, &str) -> Result<()>,
}

const FOLD_ITEMS: usize = 1 << 18;
const SORT_KEYS: usize = 1 << 16;
const PASS_KEYS: usize = 1 << 14;
const STARS: usize = 1 << 12;

impl Workload {
    pub fn named(name: &str) -> Result<Self> {
        if let Some(name) = name.strip_suffix("-steps") {
            return Ok(Self::of_steps(Steps::named(name)?));
        }
        type Run = fn(&Device, &str) -> Result<()>;
        let (input, variants, floor_bytes, run): (_, &[&str], _, Run) = match name {
            "branch" => ("256 items", &["run-32", "run-1"], 256 * 8, branch),
            "gather" => (
                "256 items copied",
                &["stride-1", "stride-2", "stride-8"],
                256 * 8,
                gather,
            ),
            "transpose" => ("32 by 32", &["pitch-32", "pitch-33"], 1024 * 8, transpose),
            "reduce" => ("the sum of 2^18 u32", RUNGS, FOLD_ITEMS * 4, reduce),
            "scan" => (
                "the running sums of 2^18 u32",
                &[
                    "naive",
                    "blelloch",
                    "scan-then-add",
                    "reduce-then-scan",
                    "tuned",
                ],
                FOLD_ITEMS * 8,
                scan,
            ),
            "sort" => (
                "2^16 random u32 keys",
                &["naive", "shared", "onesweep", "sample-sort"],
                SORT_KEYS * 8,
                sort,
            ),
            "sort-pass" => (
                "one pass over 2^14 random u32 keys",
                &["naive", "shared", "onesweep"],
                PASS_KEYS * 8,
                sort_pass,
            ),
            "segsort" => (
                "2^14 u32 keys in segments of 1 to 63",
                RUNGS,
                PASS_KEYS * 8,
                segsort,
            ),
            "kmeans-narrow" => (
                "one iteration on 2^15 points of 3 dimensions, with 16 centers",
                RUNGS,
                (1 << 15) * (3 + 1) * 4,
                |device, variant| kmeans(device, variant, 1 << 15, 3, 16),
            ),
            "kmeans-wide" => (
                "one iteration on 2^13 points of 32 dimensions, with 128 centers",
                RUNGS,
                (1 << 13) * (32 + 1) * 4,
                |device, variant| kmeans(device, variant, 1 << 13, 32, 128),
            ),
            "galaxy" => ("two sets of 2^12 points", RUNGS, STARS * 24, galaxy),
            _ => bail!("no workload in {} is called `{name}`", file!()),
        };
        Ok(Self {
            input,
            variants: variants.into(),
            floor_bytes,
            run,
        })
    }

    fn of_steps(steps: &Steps) -> Self {
        let (input, items) = step_items(steps);
        Self {
            input,
            variants: steps.kernels.iter().map(|it| it.0).collect(),
            floor_bytes: 4 * (items.len() + (steps.expected)(&items).len()),
            run: |device, kernel| {
                let steps = Steps::of_kernel(kernel)?;
                let (_, items) = step_items(steps);
                let (input, outputs) = (device.upload(&items)?, (steps.expected)(&items).len());
                Rig::new(device, steps, &input, outputs)?.enqueue(kernel.to_owned().leak())
            },
        }
    }

    /// Each launch's profile, with its first `trace` steps.
    pub fn profiles(&self, variant: &str, trace: usize) -> Result<Vec<Profile>> {
        let known = &self.variants;
        ensure!(known.contains(&variant), "its variants are {known:?}");
        let config = Config::default().checks(Checks::NONE).trace(trace);
        let device = Device::simulator_with(config);
        (self.run)(&device, variant)?;
        Ok(device.take_profiles())
    }
}

/// The input of a chapter's small kernels, in words and itself.
fn step_items(steps: &Steps) -> (&'static str, Vec<u32>) {
    match steps.name {
        "sort" => ("a whole sort of 2^14 random u32 keys", random(PASS_KEYS)),
        _ => ("2^18 random u32", random(FOLD_ITEMS)),
    }
}

fn rung(variant: &str) -> Variant {
    match variant {
        "naive" => Variant::Naive,
        "shared" | "blelloch" | "scan-then-add" | "reduce-then-scan" => Variant::Shared,
        _ => Variant::Tuned,
    }
}

/// The number that ends a name such as `stride-8`.
fn setting(variant: &str) -> Result<u32> {
    Ok(variant
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse()?)
}

fn branch(device: &Device, variant: &str) -> Result<()> {
    let mut items = device.upload(&random(256))?;
    let kernel = Branch {
        items: items.slice_mut(..)?.as_global_mut(),
        run: setting(variant)?,
    };
    // SAFETY: the name is the kernel's, and each thread has an item of its own.
    Ok(unsafe { device.launch(&LESSONS, "branch", 1, kernel) }?)
}

fn gather(device: &Device, variant: &str) -> Result<()> {
    let stride = setting(variant)?;
    let input = device.upload(&random(256 * stride as usize))?;
    let mut output = device.zeros(256)?;
    let kernel = Gather {
        input: input.slice(..)?.as_global(),
        output: output.slice_mut(..)?.as_global_mut(),
        stride: stride.into(),
    };
    // SAFETY: the name is the kernel's, and both buffers are long enough for one block.
    Ok(unsafe { device.launch(&LESSONS, "gather", 1, kernel) }?)
}

fn transpose(device: &Device, variant: &str) -> Result<()> {
    let mut matrix = device.upload(&random(1024))?;
    let kernel = Transpose {
        matrix: matrix.slice_mut(..)?.as_global_mut(),
        pitch: setting(variant)?,
    };
    // SAFETY: the name is the kernel's, and each thread has an item of its own.
    Ok(unsafe { device.launch(&LESSONS, "transpose", 1, kernel) }?)
}

fn reduce(device: &Device, variant: &str) -> Result<()> {
    let items = device.upload(&random(FOLD_ITEMS))?;
    device.reduce_with(op::Sum, &items, ReduceOptions::new().variant(rung(variant)))?;
    Ok(())
}

fn scan(device: &Device, variant: &str) -> Result<()> {
    let form = match variant {
        "blelloch" => ScanForm::Blelloch,
        "scan-then-add" => ScanForm::ScanThenAdd,
        _ => ScanForm::ReduceThenScan,
    };
    let options = ScanOptions::new().variant(rung(variant)).form(form);
    let items = device.upload(&random(FOLD_ITEMS))?;
    Ok(device.scan(op::Sum, &items, &mut device.zeros(FOLD_ITEMS)?, options)?)
}

fn sort(device: &Device, variant: &str) -> Result<()> {
    // By itself the library takes this path only for millions of keys.
    device.set_tuning(Tuning {
        by_ranks_up_to_len: [0; 2],
        narrow_by_onesweep_up_to_len: [0; 2],
        block_sort_up_to_len: 1,
        one_level_up_to_len: 0,
        ..Tuning::default()
    })?;
    let mut keys = device.upload(&random(SORT_KEYS))?;
    Ok(device.sort_with(&mut keys, sort_options(variant))?)
}

fn sort_pass(device: &Device, variant: &str) -> Result<()> {
    let digit_bits = match rung(variant) {
        Variant::Naive => 1,
        Variant::Shared => warpladder_kernels::sort::shared::DIGIT_BITS,
        Variant::Tuned => warpladder_kernels::order::DIGIT_BITS,
    };
    let options = sort_options(variant).bits(0..digit_bits);
    let keys = device.upload(&random(PASS_KEYS))?;
    Ok(device.sort_into(&keys, &mut device.zeros(PASS_KEYS)?, options)?)
}

pub fn sort_options(variant: &str) -> SortOptions {
    let method = match variant {
        "onesweep" => SortMethod::Onesweep,
        _ => SortMethod::Auto,
    };
    SortOptions::new().variant(rung(variant)).method(method)
}

fn segsort(device: &Device, variant: &str) -> Result<()> {
    let words = random(PASS_KEYS);
    let mut offsets = vec![0];
    let mut end = 0;
    while end < PASS_KEYS as u32 {
        end = (end + 1 + words[end as usize] % 63).min(PASS_KEYS as u32);
        offsets.push(end);
    }
    let (mut keys, offsets) = (device.upload(&words)?, device.upload(&offsets)?);
    let options = SegmentSortOptions::new().variant(rung(variant));
    Ok(device.sort_segments(&mut keys, Segments::csr(&offsets), options)?)
}

fn random_fractions(len: usize) -> Vec<f32> {
    let fraction = |word| word as f32 / u32::MAX as f32;
    random(len).into_iter().map(fraction).collect()
}

fn kmeans(device: &Device, variant: &str, n: usize, d: usize, k: usize) -> Result<()> {
    let values = random_fractions(n * d);
    let mut step = LloydStep::new(device.upload(&values)?, d, &values[..k * d])?;
    // What a fit does once is no part of an iteration.
    device.take_profiles();
    Ok(step.enqueue(rung(variant))?)
}

fn galaxy(device: &Device, variant: &str) -> Result<()> {
    let both = device.upload(&random_fractions(STARS * 6))?;
    let (a, b) = (both.slice(..STARS * 3)?, both.slice(STARS * 3..)?);
    device.galaxy(Galaxy::rows(a)?, Galaxy::rows(b)?, rung(variant))?;
    Ok(())
}
