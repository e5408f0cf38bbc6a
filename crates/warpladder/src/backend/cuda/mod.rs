//! An NVIDIA GPU as a back end, through `cust`, in the device's primary context.

mod chained;
mod driver;
mod queue;
mod staging;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use cust::context::Context;
use cust::device::{Device, DeviceAttribute};
use cust::function::FunctionAttribute;
use cust::module::Module;
use cust::sys;

use self::chained::Chaining;
use self::driver::{Current, check, failed};
use super::{Backend, Queue, StreamOwner, lock};
use crate::program::Entry;
use crate::{DeviceInfo, Error, Result};

const OLDEST_CARD: (u32, u32) = (7, 5);

/// The first driver that reads PTX 7.8.
const OLDEST_DRIVER: (u32, u32) = (11, 8);

pub(crate) struct Cuda {
    kernels: Mutex<HashMap<Entry, Loaded>>,
    context: Context,
    info: DeviceInfo,
    chaining: Option<Chaining>,
}

struct Loaded {
    function: sys::CUfunction,
    _module: Module,
}

// SAFETY: driver handles may be used from any thread, and the module keeps the function alive.
unsafe impl Send for Loaded {}

fn no_device(reason: String) -> Error {
    Error::NoDevice { reason }
}

pub(crate) fn count() -> Result<u32> {
    let found = cust::init(cust::CudaFlags::empty()).and_then(|()| Device::num_devices());
    found.map_err(|error| {
        no_device(format!(
            "the CUDA driver says {error:?}; see whether `nvidia-smi` lists a GPU"
        ))
    })
}

impl Cuda {
    pub(crate) fn open(ordinal: u32) -> Result<Self> {
        let count = count()?;
        if ordinal >= count {
            return Err(no_device(format!(
                "there is no GPU {ordinal}; the driver has {count}, numbered from 0"
            )));
        }
        let device = Device::get_device(ordinal).map_err(failed("open the device"))?;
        let info = describe(device).map_err(failed("describe the device"))?;

        if info.compute_capability < OLDEST_CARD {
            let (name, (major, minor)) = (&info.name, info.compute_capability);
            return Err(no_device(format!(
                "the {name} has compute capability {major}.{minor}; the kernels need 7.5 (a T4) or newer"
            )));
        }
        if let Some((major, minor)) = info
            .driver_version
            .filter(|&version| version < OLDEST_DRIVER)
        {
            return Err(no_device(format!(
                "the driver supports CUDA {major}.{minor}; update it to one for CUDA 11.8 or newer"
            )));
        }
        let context = driver::retain_primary_context(device)?;
        Ok(Self {
            kernels: Mutex::default(),
            context,
            chaining: Chaining::find(&info),
            info,
        })
    }

    fn enter(&self) -> Result<Current> {
        Current::enter(&self.context)
    }

    /// How to launch a kernel so that it overlaps the one before, if it is to.
    fn chaining(&self, entry: Entry) -> Option<Chaining> {
        self.chaining.filter(|_| entry.program.is_chained)
    }

    /// The kernel, compiled on first use. The context must be current.
    fn function(&self, entry: Entry) -> Result<sys::CUfunction> {
        if let Some(loaded) = lock(&self.kernels).get(&entry) {
            return Ok(loaded.function);
        }

        // Compiling is slow, so it happens outside the lock. If two threads race, one copy is kept.
        let name = entry.name();
        let ptx = (entry.program.only(&name).filter(|ptx| !ptx.contains('\0')))
            .ok_or_else(|| Error::InvalidArgument(format!("the program has no kernel `{name}`")))?;
        let ptx = match self.chaining(entry) {
            Some(_) => chained::with_wait(&ptx),
            None => ptx,
        };
        let module = Module::from_ptx(ptx, &[]).map_err(failed("compile a kernel"))?;
        let function = module
            .get_function(&name)
            .map_err(failed("find a kernel"))?;

        // Shared memory beyond 48 KB has to be asked for.
        let fixed = function.get_attribute(FunctionAttribute::SharedMemorySizeBytes);
        let dynamic =
            self.info.shared_bytes_per_block as i32 - fixed.map_err(failed("describe a kernel"))?;
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let function = function.to_raw();
        // SAFETY: the function's module is alive.
        check("allow shared memory", unsafe {
            sys::cuFuncSetAttribute(function, attribute, dynamic)
        })?;

        Ok(lock(&self.kernels)
            .entry(entry)
            .or_insert(Loaded {
                function,
                _module: module,
            })
            .function)
    }
}

fn describe(device: Device) -> cust::error::CudaResult<DeviceInfo> {
    let attribute = |attribute| device.get_attribute(attribute).map(i32::cast_unsigned);
    let driver = cust::CudaApiVersion::get()?;
    let plain_shared = attribute(DeviceAttribute::MaxSharedMemoryPerBlock)?;
    Ok(DeviceInfo {
        name: device.name()?,
        compute_capability: (
            attribute(DeviceAttribute::ComputeCapabilityMajor)?,
            attribute(DeviceAttribute::ComputeCapabilityMinor)?,
        ),
        multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)?,
        memory_bytes: device.total_memory()? as u64,
        shared_bytes_per_block: driver::most_shared_bytes(device).unwrap_or(plain_shared),
        cache_bytes: attribute(DeviceAttribute::L2CacheSize)?,
        driver_version: Some((
            driver.major().cast_unsigned(),
            driver.minor().cast_unsigned(),
        )),
        is_simulator: false,
    })
}

impl Backend for Cuda {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_memory(&self) -> Result<u64> {
        let _current = self.enter()?;
        let (free, _) = cust::memory::mem_get_info().map_err(failed("measure free memory"))?;
        Ok(free as u64)
    }

    fn allocate(&self, bytes: u64, purpose: &'static str) -> Result<u64> {
        if bytes > self.info.memory_bytes {
            return Err(Error::OutOfMemory { bytes, purpose });
        }
        let _current = self.enter()?;
        let mut address = 0;
        // SAFETY: the driver writes one address.
        match unsafe { sys::cuMemAlloc_v2(&raw mut address, bytes as usize) } {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { bytes, purpose }),
            result => check("allocate memory", result).map(|()| address),
        }
    }

    fn free(&self, address: u64) {
        let _current = self.enter();
        // SAFETY: the address came from `allocate` and is no longer in use. This fails only once
        // the context is lost, and the memory with it.
        unsafe { sys::cuMemFree_v2(address) };
    }

    fn holds(&self, address: u64) -> bool {
        self.enter()
            .is_ok_and(|_current| driver::context_of_memory(address) == Some(self.context.as_raw()))
    }

    fn load(&self, entry: Entry) -> Result<()> {
        let _current = self.enter()?;
        self.function(entry).map(drop)
    }

    unsafe fn adopt_queue(
        self: Arc<Self>,
        handle: *mut std::ffi::c_void,
        owner: Option<StreamOwner>,
    ) -> Result<Box<dyn Queue>> {
        // SAFETY: the caller's promise.
        Ok(Box::new(unsafe {
            queue::CudaQueue::adopt(self, handle.cast(), owner)
        }?))
    }

    fn new_queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::CudaQueue::new(self)?))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        let _current = self.enter();
        lock(&self.kernels).clear();
    }
}
