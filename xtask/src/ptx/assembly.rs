//! What `ptxas` makes of the PTX.

use std::io::ErrorKind;
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use warpladder_build::{Error, Resources};

use crate::shipped::Kernels;

pub const OLDEST: u32 = 75;
const ARCHITECTURES: [u32; 3] = [OLDEST, 86, 90];

/// A block's sort holds 32 registers of keys in the 64 that 1,024 threads leave it. What it needs for
/// crowded keys does not quite fit beside them, and more registers would mean fewer threads.
fn most_stack_bytes(kernel: &str) -> u32 {
    64 * u32::from(kernel.starts_with("sort_tuned_buckets"))
}

/// Fails if `ptxas` rejects any of the PTX, or if a tuned kernel spills.
pub fn check(built: &Kernels) -> Result<()> {
    for architecture in ARCHITECTURES {
        let spilling: Vec<String> = (assemble_all(built, architecture)?.iter())
            .filter(|it| {
                it.kernel.contains("_tuned") && it.stack_bytes > most_stack_bytes(&it.kernel)
            })
            .map(|it| format!("{} ({} bytes of stack)", it.kernel, it.stack_bytes))
            .collect();
        ensure!(
            spilling.is_empty(),
            "on sm_{architecture} these tuned kernels do not fit in registers: {}",
            spilling.join(", ")
        );
    }
    Ok(())
}

pub fn print_resources(built: &Kernels, architecture: u32) -> Result<()> {
    for it in assemble_all(built, architecture)? {
        println!(
            "{:48} {:3} registers {:5} shared {:4} stack {:4} spilled",
            it.kernel, it.registers, it.shared_bytes, it.stack_bytes, it.spilled_bytes
        );
    }
    Ok(())
}

/// Assembles, on every core, all that can run on `architecture`.
fn assemble_all(built: &Kernels, architecture: u32) -> Result<Vec<Resources>> {
    let cores = thread::available_parallelism()?.get();
    let share = |first: usize| {
        let mut found = Vec::new();
        for (name, ptx) in built.iter().skip(first).step_by(cores) {
            if target(ptx).context("the PTX names no target")? <= architecture {
                let failure = || format!("cannot assemble {name} for sm_{architecture}");
                found.extend(assemble(ptx, architecture).with_context(failure)?);
            }
        }
        anyhow::Ok(found)
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..cores).map(|first| scope.spawn(move || share(first))));
        let mut all = Vec::new();
        for thread in threads {
            all.extend(thread.join().expect("assembling does not panic")?);
        }
        all.sort_by(|a, b| a.kernel.cmp(&b.kernel));
        Ok(all)
    })
}

fn target(ptx: &str) -> Option<u32> {
    ptx.split_once(".target sm_")?.1.get(..2)?.parse().ok()
}

fn assemble(ptx: &str, architecture: u32) -> Result<Vec<Resources>> {
    warpladder_build::assemble(ptx, architecture).map_err(|error| match &error {
        Error::Io { cause, .. } if cause.kind() == ErrorKind::NotFound => {
            anyhow!("{error}; CUDA's ptxas must be on the PATH")
        }
        _ => error.into(),
    })
}
