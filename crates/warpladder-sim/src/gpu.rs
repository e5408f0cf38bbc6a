//! The simulated device, as the host sees it.

use std::fmt;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::ir::Op;
use crate::memory::{Memory, Mirror, Region, address};
use crate::observe::{Code, Loads, Streams, is_padding};
use crate::ptx::{Initial, Space, Variable};
use crate::random::Random;
use crate::{
    Checks, Config, FaultKind, Finding, Launch, Milestone, Module, Profile, Report, Resources,
    decode, exec,
};

const WORKSPACE_BYTES: usize = 16;

/// A simulated GPU: its memory, and the state of its seeded choices. Calls run to completion.
pub struct Gpu {
    config: Config,
    memory: Memory,
    random: Random,
    loads: Loads,
    streams: Streams,
    alloc_calls: u64,
    /// Each module with variables that has been used here, and the number of its first.
    modules: Vec<(Module, usize)>,
}

impl Gpu {
    /// A device with nothing allocated.
    pub fn new(config: Config) -> Gpu {
        let random = Random::new(config.seed);
        Gpu {
            config,
            memory: Memory::default(),
            random,
            loads: Loads::default(),
            streams: Streams::default(),
            alloc_calls: 0,
            modules: Vec::new(),
        }
    }

    /// The settings that it was made with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Allocates uninitialised memory, aligned to at least 256 bytes, and returns its address.
    /// One allocation must be under 4 GiB.
    pub fn alloc(&mut self, bytes: usize) -> Result<u64> {
        self.alloc_calls += 1;
        if self.config.failing_allocation == Some(self.alloc_calls - 1) {
            return Err(Error::OutOfMemory {
                requested: bytes,
                available: 0,
            });
        }
        let name = format!("allocation {}", self.memory.regions.len());
        let address = address::heap(
            self.memory
                .allocate(name, bytes, self.config.memory_bytes)?,
        );
        self.poison(address, bytes)?;
        Ok(address)
    }

    /// Allocates zeros, at an address that is low enough for a process to map as well.
    #[doc(hidden)]
    pub fn alloc_mappable(&mut self, bytes: usize) -> Result<u64> {
        let name = format!("allocation {}", self.memory.regions.len());
        self.memory
            .allocate_mappable(name, bytes, self.config.memory_bytes)
    }

    /// The bytes as the host's own loads see them, with no check but of the range.
    #[doc(hidden)]
    pub fn peek(&self, address: u64, len: usize) -> Result<&[u8]> {
        let (index, range) = self.locate(address, len)?;
        Ok(&self.memory.regions[index].bytes[range])
    }

    /// Chooses the checks of later launches. [`Checks::UNINITIALIZED`] must not change.
    #[doc(hidden)]
    pub fn set_checks(&mut self, checks: Checks) {
        self.config.checks = checks;
    }

    /// What `kernel` needs, if it can run here.
    pub fn resources(&mut self, module: &Module, kernel: &str) -> Result<Resources> {
        let kernel = module.kernel(kernel, self.config.card, self.load(module)?)?;
        Ok(Resources::of(&kernel))
    }

    /// Frees the allocation that starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<()> {
        let (index, range) = self.locate(address, 0)?;
        let region = &self.memory.regions[index];
        if range.start != 0 {
            return Err(Error::Invalid(format!(
                "{address:#x} is not the start of {}",
                region.name
            )));
        }
        let len = region.bytes.len();
        self.memory.free(index);
        let race = self
            .streams
            .other("a free", (index, 0..len), true, &self.memory);
        self.streams.forget(index);
        self.verdict(race)
    }

    /// Names the allocation that holds `address`, for reports. Any other address is ignored.
    pub fn label(&mut self, address: u64, name: &str) {
        if let Ok((region, _)) = self.range(address, 0) {
            region.name = format!("`{name}`").into();
        }
    }

    /// How many loads of unwritten memory are remembered.
    #[doc(hidden)]
    pub fn load_sites_kept(&self) -> usize {
        self.loads.sites_kept()
    }

    /// The bytes now allocated.
    #[doc(hidden)]
    pub fn allocated_bytes(&self) -> usize {
        self.memory.allocated
    }

    /// Copies from the host.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let (region, range) = self.range(address, bytes.len())?;
        region.bytes[range.clone()].copy_from_slice(bytes);
        region.undefined.define(range);
        self.touch("a copy", address, bytes.len(), true)
    }

    /// Sets `len` bytes to `byte`.
    pub fn fill(&mut self, address: u64, byte: u8, len: usize) -> Result<()> {
        let (region, range) = self.range(address, len)?;
        region.bytes[range.clone()].fill(byte);
        region.undefined.define(range);
        self.touch("a fill", address, len, true)
    }

    /// Fills `len` bytes with seeded rubbish, and makes them uninitialised again.
    #[doc(hidden)]
    pub fn poison(&mut self, address: u64, len: usize) -> Result<()> {
        let track = self.config.checks.contains(Checks::UNINITIALIZED);
        let mut random = Random::new(self.random.next());
        let (region, range) = self.range(address, len)?;
        region.poison(range, &mut random, track);
        Ok(())
    }

    /// Copies within the device. The ranges may overlap, and uninitialised bytes stay so.
    pub fn copy(&mut self, destination: u64, source: u64, len: usize) -> Result<()> {
        let (region, range) = self.range(source, len)?;
        let bytes = region.bytes[range.clone()].to_vec();
        let undefined = region.undefined.excerpt(range);
        let (region, range) = self.range(destination, len)?;
        region.bytes[range.clone()].copy_from_slice(&bytes);
        region.undefined.define(range.clone());
        region
            .undefined
            .paste(&undefined, range, region.bytes.len());
        let read = self.touch("a copy", source, len, false);
        read.and(self.touch("a copy", destination, len, true))
    }

    /// Puts later launches, copies, fills and frees on `stream`, which is any number. They still run
    /// at once, but race with the work of other streams that they have not waited for.
    pub fn enter_stream(&mut self, stream: u64) {
        if self.config.checks.contains(Checks::RACES) {
            self.streams.enter(stream);
        }
    }

    /// The work that `stream` has been given or has waited for, as an event records it.
    pub fn record(&self, stream: u64) -> Milestone {
        self.streams.record(stream)
    }

    /// Orders the later work of `stream` after `milestone`.
    pub fn wait(&mut self, stream: u64, milestone: &Milestone) {
        self.streams.wait(stream, milestone);
    }

    /// Orders all later work after `milestone`, as when the host waits for it.
    pub fn synchronize(&mut self, milestone: &Milestone) {
        self.streams.wait_on_host(milestone);
    }

    /// Notes an access by `what` on the present stream, without making it.
    #[doc(hidden)]
    pub fn touch(
        &mut self,
        what: &'static str,
        address: u64,
        len: usize,
        is_write: bool,
    ) -> Result<()> {
        let place = self.locate(address, len)?;
        let race = self.streams.other(what, place, is_write, &self.memory);
        self.verdict(race)
    }

    fn verdict(&self, finding: Option<Finding>) -> Result<()> {
        match finding.filter(|finding| !self.config.suppresses(finding)) {
            Some(finding) => Err(Error::Fault(Box::new(Report::new(
                None,
                self.config.seed,
                vec![finding],
            )))),
            None => Ok(()),
        }
    }

    /// Copies to the host. It is a fault if any byte was never written, or was computed from one
    /// that was not; `bytes` is filled even so.
    pub fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.read_checked(address, bytes, true)
    }

    /// Like [`read`](Gpu::read), for items that may be structs: undefined bytes within written items
    /// are only a warning, which is returned. Unless `must_be_written`, bytes that no kernel has
    /// touched are no finding.
    pub fn read_items(
        &mut self,
        address: u64,
        bytes: &mut [u8],
        item_bytes: usize,
        must_be_written: bool,
    ) -> Result<Option<Finding>> {
        let report = match self.read_checked(address, bytes, must_be_written) {
            Err(Error::Fault(report)) if report.kind() == FaultKind::Uninitialized => report,
            other => return other.map(|()| None),
        };
        if !is_padding(&self.written(address, bytes.len())?, item_bytes) {
            return Err(Error::Fault(report));
        }
        let warning = Finding {
            kind: FaultKind::Padding,
            message: "the host reads items that are only partly written".to_owned(),
            advice: "a struct's padding does no harm; otherwise a field has been forgotten",
            ..report.findings[0].clone()
        };
        if self.config.is_fault(&warning) {
            return self.verdict(Some(warning)).map(|()| None);
        }
        Ok(Some(warning).filter(|warning| !self.config.suppresses(warning)))
    }

    /// For each of `len` bytes, whether it holds a defined value. All do if
    /// [`Checks::UNINITIALIZED`] is off.
    pub fn written(&self, address: u64, len: usize) -> Result<Vec<bool>> {
        let (index, range) = self.locate(address, len)?;
        let mut written = vec![true; len];
        self.memory.regions[index]
            .undefined
            .within(range.clone())
            .for_each(|at| written[at - range.start] = false);
        Ok(written)
    }

    fn read_checked(
        &mut self,
        address: u64,
        bytes: &mut [u8],
        must_be_written: bool,
    ) -> Result<()> {
        let (index, range) = self.locate(address, bytes.len())?;
        let region = &self.memory.regions[index];
        bytes.copy_from_slice(&region.bytes[range.clone()]);
        let report = (self.loads).host_read(region, range, must_be_written, self.config.seed);
        self.touch("a copy", address, bytes.len(), false)?;
        match report.filter(|report| !self.config.suppresses(&report.findings[0])) {
            Some(report) => Err(Error::Fault(Box::new(report))),
            None => Ok(()),
        }
    }

    /// The address of one of `module`'s `.global` or `.const` variables.
    pub fn variable(&mut self, module: &Module, name: &str) -> Result<u64> {
        let outline = module.outline();
        let index = outline
            .variable_named(name)
            .filter(|&index| outline.variables[index].space != Space::Shared);
        let index = index
            .ok_or_else(|| Error::Invalid(format!("the PTX has no global variable `{name}`")))?;
        Ok(address::variable(self.load(module)? + index))
    }

    /// Runs `kernel` to its end, with the bytes of one argument for each parameter.
    pub fn launch(
        &mut self,
        module: &Module,
        kernel: &str,
        launch: Launch,
        arguments: &[&[u8]],
    ) -> Result<Profile> {
        let mirror = Mirror {
            addresses: &[],
            fetch: &mut |_| Vec::new(),
        };
        self.launch_mirrored(module, kernel, launch, arguments, mirror)
    }

    /// Like [`launch`](Gpu::launch), where the host has its own copies of some allocations.
    #[doc(hidden)]
    pub fn launch_mirrored(
        &mut self,
        module: &Module,
        kernel: &str,
        launch: Launch,
        arguments: &[&[u8]],
        mirror: Mirror<'_>,
    ) -> Result<Profile> {
        let kernel = module.kernel(kernel, self.config.card, self.load(module)?)?;
        launch.validate(&kernel, &self.config)?;
        let given = arguments.iter().map(|a| a.len());
        let declared = kernel.parameters.iter().map(|p| p.1);
        if !given.clone().eq(declared.clone()) {
            return Err(Error::Invalid(format!(
                "`{}` takes arguments of {:?} bytes, and was given {:?}",
                kernel.name,
                declared.collect::<Vec<_>>(),
                given.collect::<Vec<_>>(),
            )));
        }
        let mut parameters = Vec::new();
        for (&(offset, _), argument) in kernel.parameters.iter().zip(arguments) {
            parameters.resize(offset, 0);
            parameters.extend_from_slice(argument);
        }
        let workspace = match launch.is_cooperative {
            true => self.workspace()?,
            false => 0,
        };
        let code = Code {
            workspace,
            module: module.clone(),
            kernel,
            launch,
        };
        // `printf` reads memory in its own way.
        let prints = || code.kernel.code.iter().any(|inst| inst.op == Op::Print);
        let fetches_all = !mirror.addresses.is_empty() && prints();
        for &address in mirror.addresses {
            let (region, _) = self.range(address, 0)?;
            (region.is_mirrored, region.is_stale) = (true, true);
            if fetches_all {
                region.refresh(&(mirror.fetch)(address));
            }
        }
        let outcome = exec::run(
            &code,
            parameters,
            &self.config,
            (&mut self.memory, mirror.fetch),
            (&mut self.loads, &mut self.streams),
            self.random.next(),
        );
        if launch.is_cooperative {
            self.free(workspace)?;
        }
        outcome
    }

    fn workspace(&mut self) -> Result<u64> {
        let name = "the grid's sync".to_owned();
        Ok(address::heap(self.memory.allocate(
            name,
            WORKSPACE_BYTES,
            usize::MAX,
        )?))
    }

    /// The number of `module`'s first variable. They are created on its first use.
    fn load(&mut self, module: &Module) -> Result<usize> {
        let variables = &module.outline().variables;
        if variables.iter().all(|it| it.space == Space::Shared) {
            return Ok(0);
        }
        if let Some(&(_, first)) = self.modules.iter().find(|(known, _)| known.is(module)) {
            return Ok(first);
        }
        let size = |variable: &Variable| {
            if variable.space == Space::Shared {
                0
            } else {
                variable.bytes
            }
        };
        let requested = variables.iter().map(size).fold(0, usize::saturating_add);
        let available = self
            .config
            .memory_bytes
            .saturating_sub(self.memory.allocated);
        if requested > available {
            return Err(Error::OutOfMemory {
                requested,
                available,
            });
        }
        let first = self.memory.variables.len();
        for variable in variables {
            let name = format!("variable `{}`", variable.name);
            let index = self
                .memory
                .allocate(name, size(variable), self.config.memory_bytes)?;
            initialize(
                module,
                first,
                variable,
                &mut self.memory.regions[index].bytes,
            );
            self.memory.variables.push(index);
        }
        self.modules.push((module.clone(), first));
        Ok(first)
    }

    fn locate(&self, address: u64, len: usize) -> Result<(usize, Range<usize>)> {
        let index = self
            .memory
            .find((address >> 32) as u32)
            .filter(|&index| !self.memory.regions[index].freed);
        let index = index
            .ok_or_else(|| Error::Invalid(format!("{address:#x} is not in a live allocation")))?;
        let (region, start) = (&self.memory.regions[index], address as u32 as usize);
        match start
            .checked_add(len)
            .filter(|&end| end <= region.bytes.len())
        {
            Some(end) => Ok((index, start..end)),
            None => Err(Error::Invalid(format!(
                "{len} bytes do not fit at {}",
                region.place(start as i64)
            ))),
        }
    }

    fn range(&mut self, address: u64, len: usize) -> Result<(&mut Region, Range<usize>)> {
        let (index, range) = self.locate(address, len)?;
        Ok((&mut self.memory.regions[index], range))
    }
}

fn initialize(module: &Module, first_variable: usize, variable: &Variable, bytes: &mut [u8]) {
    for (initial, element) in variable
        .initial
        .iter()
        .zip(bytes.chunks_exact_mut(variable.element.bytes()))
    {
        let bits = match initial {
            Initial::Literal(literal) => decode::literal_bits(*literal, variable.element),
            Initial::Address { of, offset, mask } => {
                let outline = module.outline();
                let variable = outline
                    .variable_named(of)
                    .map(|index| address::variable(first_variable + index));
                let base = variable
                    .or(outline.function_named(of).map(address::function))
                    .unwrap_or(0);
                (base.wrapping_add_signed(*offset) & mask).unbounded_shr(mask.trailing_zeros())
            }
        };
        element.copy_from_slice(&bits.to_le_bytes()[..element.len()]);
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("config", &self.config)
            .finish_non_exhaustive()
    }
}
