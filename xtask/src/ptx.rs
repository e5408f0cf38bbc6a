//! `cargo xtask ptx`: compiles the kernels to the committed PTX, or checks that it is current.
//!
//! A crate lists what it builds in its manifest, one cargo feature to a file:
//!
//! ```toml
//! [package.metadata.ptx]
//! scan = { output = "../ptx/scan.ptx" }
//! tensor = { output = "../ptx/tensor.ptx", architecture = 80 }
//! ```

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use warpladder_build::{Error, PtxBuilder, Resources};
use xshell::cmd;

const ARCHITECTURES: [u32; 3] = [75, 86, 90];
const MOST_COMMITTED_BYTES: u64 = 10_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// The files to build, by name, such as `scan` [default: all]
    names: Vec<String>,
    /// Write nothing: fail if the PTX is stale, if ptxas rejects it, or if a tuned kernel spills
    #[arg(long)]
    check: bool,
    /// Write nothing: lint the kernels as device code
    #[arg(long, conflicts_with = "check")]
    clippy: bool,
    /// Also print each kernel's registers and spills on this architecture
    #[arg(long, value_name = "SM", conflicts_with_all = ["check", "clippy"])]
    resources: Option<u32>,
}

/// One committed PTX file.
struct Module {
    name: String,
    builder: PtxBuilder,
    output: PathBuf,
    architecture: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let modules = modules()?;
    let known: Vec<&str> = modules.iter().map(|module| module.name.as_str()).collect();
    for name in &args.names {
        ensure!(
            known.contains(&name.as_str()),
            "no PTX is named {name}; try {}",
            known.join(", ")
        );
    }

    for module in modules
        .iter()
        .filter(|it| args.names.is_empty() || args.names.contains(&it.name))
    {
        eprintln!("ptx: {}", module.name);
        if args.clippy {
            module.builder.clippy()?;
        } else if args.check {
            check(module)?;
        } else {
            let ptx = module.builder.clone().copy_to(&module.output).build()?;
            if let Some(architecture) = args.resources {
                print_resources(&ptx, architecture)?;
            }
        }
    }

    let bytes: u64 = modules
        .iter()
        .flat_map(|it| it.output.metadata())
        .map(|it| it.len())
        .sum();
    ensure!(
        !args.check || bytes <= MOST_COMMITTED_BYTES,
        "the PTX takes {bytes} bytes, over the limit of {MOST_COMMITTED_BYTES}"
    );
    Ok(())
}

fn check(module: &Module) -> Result<()> {
    let Module { name, output, .. } = module;
    let ptx = module.builder.build()?;
    ensure!(
        std::fs::read(output).is_ok_and(|committed| committed == ptx.as_bytes()),
        "{} is stale. Run `cargo xtask ptx {name}` and commit the result",
        output.display()
    );

    for architecture in ARCHITECTURES
        .into_iter()
        .filter(|&sm| sm >= module.architecture)
    {
        let kernels = assemble(&ptx, architecture)
            .with_context(|| format!("cannot assemble {name} for sm_{architecture}"))?;
        let spilling: Vec<String> = (kernels.iter())
            .filter(|it| it.kernel.contains("_tuned") && it.stack_bytes + it.spilled_bytes > 0)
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

fn assemble(ptx: &str, architecture: u32) -> Result<Vec<Resources>> {
    warpladder_build::assemble(ptx, architecture).map_err(|error| match &error {
        Error::Io { cause, .. } if cause.kind() == ErrorKind::NotFound => {
            anyhow!("{error}; CUDA's ptxas must be on the PATH")
        }
        _ => error.into(),
    })
}

fn print_resources(ptx: &str, architecture: u32) -> Result<()> {
    for it in assemble(ptx, architecture)? {
        let (registers, stack, spilled) = (it.registers, it.stack_bytes, it.spilled_bytes);
        println!(
            "{:48} {registers:3} registers {stack:4} stack {spilled:4} spilled",
            it.kernel
        );
    }
    Ok(())
}

fn modules() -> Result<Vec<Module>> {
    #[derive(Deserialize)]
    struct Workspace {
        packages: Vec<Package>,
        target_directory: PathBuf,
    }
    #[derive(Deserialize)]
    struct Package {
        manifest_path: PathBuf,
        metadata: Option<Metadata>,
    }
    #[derive(Default, Deserialize)]
    struct Metadata {
        #[serde(default)]
        ptx: BTreeMap<String, Listed>,
    }
    #[derive(Deserialize)]
    struct Listed {
        output: PathBuf,
        architecture: Option<u32>,
    }

    let shell = crate::shell()?;
    let json = cmd!(shell, "cargo metadata --no-deps --format-version 1").read()?;
    let workspace: Workspace = serde_json::from_str(&json)?;

    let mut modules = Vec::new();
    for package in workspace.packages {
        let folder = package.manifest_path.with_file_name("");
        for (name, listed) in package.metadata.unwrap_or_default().ptx {
            let architecture = listed.architecture.unwrap_or(ARCHITECTURES[0]);
            let builder = PtxBuilder::new(&folder)
                .feature(&name)
                .architecture(architecture)
                .target_dir(&workspace.target_directory);
            modules.push(Module {
                name,
                builder,
                output: folder.join(listed.output),
                architecture,
            });
        }
    }
    Ok(modules)
}
