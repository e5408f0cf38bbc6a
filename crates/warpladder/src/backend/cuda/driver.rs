//! The driver's errors and its notion of a current context.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr;

use cust::context::Context;
use cust::device::Device;
use cust::error::CudaError;
use cust::sys::{self, CUresult};

use crate::{Error, Result};

/// Names what a `cust` call was for.
pub(super) fn failed(action: &'static str) -> impl Fn(CudaError) -> Error {
    // Its `Display` fails, and `to_string` then panics, where the driver is only a stub.
    move |error| Error::Driver {
        action,
        code: error as u32,
        message: format!("{error:?}"),
    }
}

/// Names what a raw driver call was for.
pub(super) fn check(action: &'static str, result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = c"unknown error".as_ptr();
    // SAFETY: the driver writes one pointer, to a static C string or null.
    let message = unsafe {
        sys::cuGetErrorString(result, &raw mut text);
        text.as_ref()
            .map(|text| CStr::from_ptr(text).to_string_lossy().into_owned())
    };
    Err(Error::Driver {
        action,
        code: result as u32,
        message: message.unwrap_or_default(),
    })
}

/// Makes a context current on this thread, and puts the caller's back when dropped.
pub(super) struct Current(PhantomData<*const ()>);

impl Current {
    pub(super) fn enter(context: &Context) -> Result<Self> {
        // SAFETY: the context is alive.
        check("enter the context", unsafe {
            sys::cuCtxPushCurrent_v2(context.as_raw())
        })?;
        Ok(Self(PhantomData))
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        let mut popped = ptr::null_mut();
        // SAFETY: this thread pushed a context in `enter`.
        unsafe { sys::cuCtxPopCurrent_v2(&raw mut popped) };
    }
}

/// `Context::new`, without its side effect of replacing the caller's current context.
pub(super) fn retain_primary_context(device: Device) -> Result<Context> {
    let mut callers = ptr::null_mut();
    // SAFETY: the driver writes one handle.
    check("find the current context", unsafe {
        sys::cuCtxGetCurrent(&raw mut callers)
    })?;
    let context = Context::new(device).map_err(failed("open a context"))?;
    // SAFETY: the handle is null, or was current a moment ago.
    check("restore the current context", unsafe {
        sys::cuCtxSetCurrent(callers)
    })?;
    Ok(context)
}

/// The shared memory that a block can have by asking, which `cust` does not name.
pub(super) fn most_shared_bytes(device: Device) -> Option<u32> {
    let attribute = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    let mut bytes = 0;
    // SAFETY: the driver writes one integer.
    let result = unsafe { sys::cuDeviceGetAttribute(&raw mut bytes, attribute, device.as_raw()) };
    (result == CUresult::CUDA_SUCCESS).then_some(bytes.cast_unsigned())
}

/// The context in which device memory was allocated, or `None` if `address` is not device memory.
pub(super) fn context_of_memory(address: u64) -> Option<sys::CUcontext> {
    let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT;
    let mut context: sys::CUcontext = ptr::null_mut();
    // SAFETY: the driver writes one handle, and does not follow the address.
    let result =
        unsafe { sys::cuPointerGetAttribute((&raw mut context).cast(), attribute, address) };
    (result == CUresult::CUDA_SUCCESS).then_some(context)
}
