//! One run of a kernel, under one schedule.

use serde::Serialize;
use warpladder_sim::{Config, Error, Gpu, Launch, Module, Parameter, Profile};

use super::argument::{Argument, Slot};
use crate::npy;

pub struct Job<'a> {
    pub module: &'a Module,
    pub kernel: &'a str,
    pub launch: Launch,
    pub parameters: Vec<Parameter>,
    pub arguments: Vec<Argument>,
    pub slots: Vec<Slot>,
    /// The arguments that the host reads whole, so that the kernel must fill them.
    pub saved: Vec<usize>,
}

pub struct Run {
    pub seed: u64,
    pub profile: Profile,
    pub outputs: Vec<Output>,
}

/// A buffer after the kernel has run.
pub struct Output {
    pub argument: usize,
    pub bytes: Vec<u8>,
    item_bytes: usize,
    /// What an uninitialised buffer held before, which is other rubbish under each seed.
    rubbish: Option<Vec<u8>>,
}

/// A buffer whose contents depend on the schedule.
#[derive(Serialize)]
pub struct Difference {
    pub argument: usize,
    pub seeds: [u64; 2],
    pub first_item: usize,
    pub items: usize,
}

impl Job<'_> {
    pub fn run(&self, config: Config) -> Result<Run, Error> {
        let seed = config.seed;
        let mut gpu = Gpu::new(config);
        let mut parameters: Vec<_> = self
            .parameters
            .iter()
            .map(|parameter| vec![0; parameter.bytes])
            .collect();
        let mut buffers = Vec::new();
        for (index, (argument, slot)) in self.arguments.iter().zip(&self.slots).enumerate() {
            let mut pass = |value: &[u8]| {
                parameters[slot.parameter][slot.offset..][..value.len()].copy_from_slice(value)
            };
            match argument {
                Argument::Scalar(value) => pass(value),
                Argument::Buffer {
                    contents,
                    initialized,
                } => {
                    let mut bytes = contents.bytes.clone();
                    let address = gpu.alloc(bytes.len())?;
                    gpu.label(address, &format!("argument {index}"));
                    pass(&address.to_le_bytes());
                    match initialized {
                        true => gpu.write(address, &bytes)?,
                        false => gpu.read_partly_written(address, &mut bytes)?,
                    }
                    let rubbish = (!initialized).then(|| bytes.clone());
                    let item_bytes = npy::item_bytes(&contents.code);
                    buffers.push((
                        address,
                        Output {
                            argument: index,
                            bytes,
                            item_bytes,
                            rubbish,
                        },
                    ));
                }
            }
        }

        let parameters: Vec<_> = parameters.iter().map(Vec::as_slice).collect();
        let profile = gpu.launch(self.module, self.kernel, self.launch, &parameters)?;
        for (address, output) in &mut buffers {
            gpu.read_partly_written(*address, &mut output.bytes)?;
        }
        for (address, output) in buffers
            .iter_mut()
            .filter(|(_, output)| self.saved.contains(&output.argument))
        {
            gpu.read(*address, &mut output.bytes)?;
        }
        Ok(Run {
            seed,
            profile,
            outputs: buffers.into_iter().map(|(_, output)| output).collect(),
        })
    }
}

impl Run {
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = Difference> {
        self.outputs
            .iter()
            .zip(&other.outputs)
            .filter_map(|(ours, theirs)| {
                let items = 0..ours.bytes.len() / ours.item_bytes;
                let mut differing = items.filter(|&item| ours.differs_from(theirs, item));
                let first_item = differing.next()?;
                let seeds = [self.seed, other.seed];
                Some(Difference {
                    argument: ours.argument,
                    seeds,
                    first_item,
                    items: 1 + differing.count(),
                })
            })
    }
}

impl Output {
    /// A byte that still holds its rubbish was most likely not written, and is not compared.
    fn differs_from(&self, other: &Self, item: usize) -> bool {
        let written = |output: &Self, at: usize| {
            output
                .rubbish
                .as_ref()
                .is_none_or(|rubbish| rubbish[at] != output.bytes[at])
        };
        let mut bytes = item * self.item_bytes..(item + 1) * self.item_bytes;
        bytes.any(|at| self.bytes[at] != other.bytes[at] && written(self, at) && written(other, at))
    }
}
