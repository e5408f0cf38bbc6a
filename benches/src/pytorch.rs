//! The PyTorch peer of k-means: one Python process that serves every workload.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};

use crate::data::Sample;

pub struct PyTorch {
    pub version: String,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    process: Child,
}

/// What PyTorch made of one Lloyd step.
pub struct Step<T> {
    pub ms: f64,
    pub labels: Vec<u32>,
    pub moved: Vec<T>,
}

impl PyTorch {
    /// `None` unless `python3` has a PyTorch that sees a GPU.
    pub fn start() -> Option<Self> {
        const IF_INSTALLED: &str = "import importlib.util, sys\n\
            if importlib.util.find_spec('torch'): exec(sys.argv[1])";
        let mut python = Command::new("python3");
        python.args(["-c", IF_INSTALLED, warpladder_peers::KMEANS_SCRIPT]);
        let mut process = python
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;
        let (requests, answers) = (
            process.stdin.take()?,
            BufReader::new(process.stdout.take()?),
        );
        let mut peer = Self {
            version: String::new(),
            requests,
            answers,
            process,
        };
        peer.version = peer
            .read_line()
            .ok()
            .filter(|version| !version.is_empty())?;
        Some(peer)
    }

    /// Times a step from the first `k` points.
    pub fn step<T: Sample>(&mut self, points: &[T], d: usize, k: usize) -> Result<Step<T>> {
        let n = points.len() / d;
        writeln!(self.requests, "{} {n} {d} {k}", T::NAME)?;
        self.requests.write_all(bytemuck::cast_slice(points))?;
        let ms = self.read_line()?.parse().context("PyTorch gave no time")?;
        let (mut labels, mut moved) = (vec![0; n], vec![T::default(); k * d]);
        self.answers
            .read_exact(bytemuck::cast_slice_mut(&mut labels))?;
        self.answers
            .read_exact(bytemuck::cast_slice_mut(&mut moved))?;
        Ok(Step { ms, labels, moved })
    }

    fn read_line(&mut self) -> Result<String> {
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        Ok(line.trim().to_owned())
    }
}

impl Drop for PyTorch {
    fn drop(&mut self) {
        // A failure means that it has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
