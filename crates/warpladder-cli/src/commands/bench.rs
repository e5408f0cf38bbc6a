//! `warpladder bench`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use warpladder_bench::Input;
use warpladder_dispatch::Choice;

use crate::array::with_values;
use crate::device;
use crate::read::{ReadOptions, Wanted};

const EXAMPLES: &str = "\
Examples:
  warpladder bench
  warpladder bench scan reduce-u32-20 --variant tuned
  warpladder bench --input keys.npy
  warpladder bench --input points.npy --clusters 1024";

/// Verify and measure every variant: times beside a peer's on a GPU, else the simulator's counts
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    benchmark: warpladder_bench::Args,

    /// auto (the first GPU, else the simulator), cuda, cuda:N or sim
    #[arg(long, default_value = "auto")]
    device: Choice,

    /// Measure on this array in place of the built-in inputs: text, CSV or .npy
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// Take the input for points, and measure a k-means fit in f32 with this many clusters
    #[arg(long, value_name = "K", requires = "input")]
    clusters: Option<usize>,

    #[command(flatten)]
    read: ReadOptions,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let input = self
            .input
            .as_deref()
            .map(|file| self.read(file))
            .transpose()?;
        let device = device::open(self.device, true)?;
        let device = device.context("the benchmark runs kernels: choose a GPU or sim, not cpu")?;
        warpladder_bench::run(&self.benchmark, &device, input)
    }

    fn read(&self, file: &Path) -> Result<Input> {
        let name = file.display().to_string();
        let Some(clusters) = self.clusters else {
            let values = self.read.list(file, Wanted::List)?.contents;
            return Ok(with_values!(values, items => Input::new(&name, items)));
        };
        let points = self.read.points(file)?.contents;
        let columns = points.width();
        let values = points.values.rounded().into_iter().map(|it| it as f32);
        Input::of_points(&name, values.collect(), columns, clusters)
    }
}
