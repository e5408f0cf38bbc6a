//! The benchmark alone, on the first GPU. It builds faster than the `warpladder` command, for tuning.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use warpladder::Device;
use warpladder_bench::{Input, Sample};

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    benchmark: warpladder_bench::Args,

    /// Measure on the raw items of this file, whose ending names their type, as in `keys.f32`
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// Take the input for f32 points, and measure a k-means fit with this many clusters
    #[arg(long, value_name = "K", requires_all = ["input", "columns"])]
    clusters: Option<usize>,

    /// The values in each point
    #[arg(long, value_name = "D", requires = "clusters")]
    columns: Option<usize>,
}

fn main() -> Result<()> {
    let command = Command::parse();
    let input = match (&command.input, command.columns.zip(command.clusters)) {
        (Some(file), Some((d, k))) => {
            let name = file.display().to_string();
            ensure!(
                name.ends_with(".f32"),
                "points must be in a file that ends in .f32, not {name}"
            );
            Some(Input::of_points(&name, items_of(file)?, d, k)?)
        }
        (file, _) => file.as_deref().map(read).transpose()?,
    };
    warpladder_bench::run(&command.benchmark, &Device::cuda(0)?, input)
}

fn read(file: &Path) -> Result<Input> {
    match file.extension().and_then(|ending| ending.to_str()) {
        Some("u32") => read_as::<u32>(file),
        Some("i32") => read_as::<i32>(file),
        Some("f32") => read_as::<f32>(file),
        Some("u64") => read_as::<u64>(file),
        Some("i64") => read_as::<i64>(file),
        Some("f64") => read_as::<f64>(file),
        _ => bail!(
            "{} does not end in the name of a type, such as .f32; `warpladder bench` reads text and .npy",
            file.display()
        ),
    }
}

fn read_as<T: Sample>(file: &Path) -> Result<Input> {
    Ok(Input::new::<T>(
        &file.display().to_string(),
        items_of(file)?,
    ))
}

fn items_of<T: Sample>(file: &Path) -> Result<Vec<T>> {
    let name = file.display();
    let bytes = fs::read(file).with_context(|| format!("cannot read {name}"))?;
    let items = bytes.chunks_exact(size_of::<T>());
    ensure!(
        items.remainder().is_empty(),
        "{name} ends in the middle of an item"
    );
    Ok(items.map(bytemuck::pod_read_unaligned).collect())
}
