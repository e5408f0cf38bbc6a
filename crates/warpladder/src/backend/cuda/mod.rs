//! An NVIDIA GPU as a back end, in the device's primary context.

mod borrowed;
mod chained;
mod code;
mod context;
mod event;
mod host_words;
mod module;
mod pool;
mod queue;
mod staging;
mod sys;

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use self::borrowed::BorrowedQueue;
use self::context::{Context, Current};
use self::host_words::HostWords;
use self::module::Module;
use self::pool::Pool;
use self::queue::CudaQueue;
use self::sys::{Handle, query};
use super::{Backend, Queue, StreamOwner, lock};
use crate::program::{Entry, has_variables};
use crate::{Allocator, DeviceInfo, Error, Program, Result};

/// Compiled on opening, so that a driver that cannot compile is found before any work is.
const PROBE: &str =
    ".version 7.8\n.target sm_75\n.address_size 64\n.visible .entry probe()\n{\nret;\n}\n";

pub(crate) struct Cuda {
    /// Each function, and the module that keeps it alive.
    kernels: Mutex<HashMap<Entry, (Handle, Arc<Module>)>>,
    /// The programs that are compiled whole, by address.
    whole_programs: Mutex<HashMap<usize, Arc<Module>>>,
    pool: Option<Pool>,
    host_words: HostWords,
    can_chain: bool,
    context: Context,
}

pub(crate) fn count() -> Result<u32> {
    context::count().map_err(unusable)
}

/// Opens a GPU, and a first queue on it.
pub(crate) fn open(ordinal: u32) -> Result<(Arc<dyn Backend>, Box<dyn Queue>)> {
    let backend = Arc::new(Cuda::open(ordinal).map_err(unusable)?);
    let queue = Arc::clone(&backend).new_queue().map_err(unusable)?;
    Ok((backend, queue))
}

/// Whatever stops a GPU from opening, the caller's choice is the same: to do without it.
fn unusable(error: Error) -> Error {
    match error {
        Error::NoDevice { .. } => error,
        other => Error::no_device(other.to_string()),
    }
}

impl Cuda {
    fn open(ordinal: u32) -> Result<Self> {
        let context = Context::open(ordinal)?;
        let _current = context.enter()?;
        Module::compile(PROBE)?;
        Ok(Self {
            kernels: Mutex::default(),
            whole_programs: Mutex::default(),
            pool: Pool::new(&context)?,
            host_words: HostWords::default(),
            can_chain: chained::is_supported(&context.info),
            context,
        })
    }

    fn enter(&self) -> Result<Current> {
        self.context.enter()
    }

    /// Whether the kernel's launches overlap the one before.
    fn chains(&self, entry: Entry) -> bool {
        self.can_chain && entry.is_chained
    }

    /// The kernel, compiled on first use. The context must be current.
    fn function(&self, entry: Entry) -> Result<Handle> {
        if let Some(&(function, _)) = lock(&self.kernels).get(&entry) {
            return Ok(function);
        }

        // Compiling is slow, so it happens outside the lock. If two threads race, one copy is kept.
        let name = entry.name();
        let ptx = (entry.program.only(&name))
            .ok_or_else(|| Error::InvalidArgument(format!("the program has no kernel `{name}`")))?;
        let module = if has_variables(&ptx) {
            self.whole(entry.program)?
        } else if self.chains(entry) {
            Arc::new(Module::compile(&chained::with_wait(&ptx))?)
        } else {
            Arc::new(Module::compile(&ptx)?)
        };
        let function = module.function(&name, self.info().shared_bytes_per_block)?;
        Ok(lock(&self.kernels)
            .entry(entry)
            .or_insert((function, module))
            .0)
    }

    /// One module for all its kernels, which would else each get their own copy of its variables.
    fn whole(&self, program: &'static Program) -> Result<Arc<Module>> {
        let mut modules = lock(&self.whole_programs);
        let address = std::ptr::from_ref(program).addr();
        if let Some(module) = modules.get(&address) {
            return Ok(Arc::clone(module));
        }
        let module = Arc::new(Module::compile(&program.ptx())?);
        modules.insert(address, Arc::clone(&module));
        Ok(module)
    }
}

impl Backend for Cuda {
    fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    fn free_memory(&self) -> Result<u64> {
        let _current = self.enter()?;
        // SAFETY: the driver writes two sizes.
        let free = query("measure free memory", |free| unsafe {
            sys::cuMemGetInfo_v2(free, &mut 0)
        })?;
        Ok(free as u64 + self.pool.as_ref().map_or(Ok(0), Pool::spare_bytes)?)
    }

    fn label(&self, _: u64, _: &str) {}

    fn holds(&self, address: u64) -> bool {
        self.context.holds(address)
    }

    fn load(&self, entry: Entry) -> Result<()> {
        let _current = self.enter()?;
        self.function(entry).map(drop)
    }

    fn new_queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(self)?))
    }

    unsafe fn adopt_queue(
        self: Arc<Self>,
        handle: *mut c_void,
        owner: Option<StreamOwner>,
    ) -> Result<Box<dyn Queue>> {
        // SAFETY: the caller's promise.
        Ok(Box::new(unsafe {
            CudaQueue::adopt(self, Handle(handle), owner)
        }?))
    }

    fn with_host_word(&self, fill: &mut dyn FnMut(u64) -> Result<()>) -> Result<u64> {
        self.lend_word(fill)
    }

    unsafe fn borrow_queue(
        self: Arc<Self>,
        handle: *mut c_void,
        allocator: Arc<dyn Allocator>,
    ) -> Result<Box<dyn Queue>> {
        // SAFETY: the caller's promise.
        let queue = unsafe { BorrowedQueue::new(self, Handle(handle), allocator) };
        Ok(Box::new(queue))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let _current = self.enter();
        self.unpin_words();
        lock(&self.kernels).clear();
        lock(&self.whole_programs).clear();
        self.pool = None;
    }
}
