//! Assembles PTX with NVIDIA's `ptxas`, which needs no GPU.

use std::process::Command;

use crate::Error;
use crate::builder::HOPPER;
use crate::toolchain::run;

/// What one kernel takes on one architecture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// The kernel's name.
    pub kernel: String,
    /// Registers per thread.
    pub registers: u32,
    /// Bytes of shared memory per block, without those that a launch adds.
    pub shared_bytes: u32,
    /// Bytes of local memory per thread, for arrays that did not become registers, and spills.
    pub stack_bytes: u32,
    /// Bytes per thread that are stored because the registers ran out.
    pub spilled_bytes: u32,
}

/// Assembles `ptx` for `sm_<architecture>` with the `ptxas` on the path, and reports each kernel.
pub fn assemble(ptx: &str, architecture: u32) -> Result<Vec<Resources>, Error> {
    let folder = tempfile::tempdir().map_err(Error::io("make a temporary folder"))?;
    let source = folder.path().join("kernels.ptx");
    std::fs::write(&source, ptx).map_err(Error::io("write a temporary file"))?;

    let architecture = match architecture == 90 && ptx.contains(&format!(".target sm_{HOPPER}")) {
        true => HOPPER.into(),
        false => architecture.to_string(),
    };
    let (stdout, stderr) = run(Command::new("ptxas")
        .args([
            "--verbose",
            &format!("--gpu-name=sm_{architecture}"),
            "--output-file",
        ])
        .args([folder.path().join("kernels.cubin"), source]))?;
    Ok(parse_report(&(stdout + &stderr)))
}

fn parse_report(report: &str) -> Vec<Resources> {
    let describe = |section: &str| {
        let number_before = |unit| {
            let (before, _) = section.split_once(unit)?;
            before.split_whitespace().last()?.parse().ok()
        };
        Resources {
            kernel: section.split('\'').next().unwrap_or_default().to_owned(),
            registers: number_before(" registers").unwrap_or(0),
            shared_bytes: number_before(" bytes smem").unwrap_or(0),
            stack_bytes: number_before(" bytes stack frame").unwrap_or(0),
            spilled_bytes: number_before(" bytes spill stores").unwrap_or(0),
        }
    };
    report
        .split("Compiling entry function '")
        .skip(1)
        .map(describe)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_kernel_of_a_report() {
        let report = "\
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'lean' for 'sm_90'
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 30 registers, used 1 barriers, 64 bytes smem
ptxas info    : Compiling entry function 'greedy' for 'sm_90'
    24 bytes stack frame, 20 bytes spill stores, 28 bytes spill loads
ptxas info    : Used 64 registers, used 0 barriers
";
        assert_eq!(parse_report(report)[0].shared_bytes, 64);
        let found: Vec<_> = (parse_report(report).into_iter())
            .map(|it| (it.kernel, it.registers, it.stack_bytes, it.spilled_bytes))
            .collect();
        assert_eq!(
            found,
            [("lean".into(), 30, 0, 0), ("greedy".into(), 64, 24, 20)]
        );
    }
}
