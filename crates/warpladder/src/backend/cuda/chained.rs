//! Launches that overlap the end of the kernel before, which NVIDIA calls programmatic dependent launch.
//!
//! The sorts enqueue many kernels that turn out to have nothing to do, and each costs the gap between
//! two launches. From sm_90 on, a kernel can be set up while the one before still runs. Its first
//! instruction then waits for that one to finish, so it sees memory just as a plain launch would.

use std::ffi::{c_uint, c_void};
use std::ptr;

use cust::sys::{self, CUfunction, CUresult, CUstream};

use crate::DeviceInfo;
use crate::backend::Launch;

const FIRST_CARD: (u32, u32) = (9, 0);

/// Earlier drivers cannot capture such a launch in a graph.
const FIRST_DRIVER: (u32, u32) = (12, 3);

/// The PTX of one kernel, with the wait at its start.
pub(super) fn with_wait(ptx: &str) -> String {
    let (head, kernel) = ptx.split_at(ptx.find(".entry ").unwrap_or(0));
    // To let the next kernel start even earlier, by `launch_dependents`, was 5 us slower for 2^20 keys.
    head.replacen(".target sm_75", ".target sm_90", 1)
        + &kernel.replacen("\n{\n", "\n{\ngriddepcontrol.wait;\n", 1)
}

/// `CUlaunchAttribute`, which like the rest is newer than `cust`.
#[repr(C, align(8))]
struct Attribute {
    id: c_uint,
    padding: c_uint,
    value: [c_uint; 16],
}

const PROGRAMMATIC_STREAM_SERIALIZATION: c_uint = 6;

/// `CUlaunchConfig`.
#[repr(C)]
struct Config {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_bytes: c_uint,
    stream: CUstream,
    attributes: *const Attribute,
    attribute_count: c_uint,
}

type LaunchKernelEx =
    unsafe extern "C" fn(*const Config, CUfunction, *mut *mut c_void, *mut *mut c_void) -> CUresult;

/// The driver's function for such launches.
#[derive(Clone, Copy)]
pub(super) struct Chaining(LaunchKernelEx);

impl Chaining {
    /// It is looked up and not linked, so that a program still starts with a driver that lacks it.
    pub(super) fn find(info: &DeviceInfo) -> Option<Self> {
        if info.compute_capability < FIRST_CARD || info.driver_version < Some(FIRST_DRIVER) {
            return None;
        }
        let mut function: Option<LaunchKernelEx> = None;
        // SAFETY: the driver writes null or the function's address, and in CUDA 12.0 it has this type.
        unsafe {
            sys::cuGetProcAddress(
                c"cuLaunchKernelEx".as_ptr(),
                (&raw mut function).cast(),
                12_000,
                0,
            )
        };
        function.map(Self)
    }

    /// Enqueues a kernel.
    ///
    /// # Safety
    ///
    /// It must have been compiled [with the wait](with_wait), and be safe to run with `arguments`.
    pub(super) unsafe fn launch(
        self,
        function: CUfunction,
        launch: &Launch<'_>,
        stream: CUstream,
        arguments: *mut *mut c_void,
    ) -> CUresult {
        let mut attribute = Attribute {
            id: PROGRAMMATIC_STREAM_SERIALIZATION,
            padding: 0,
            value: [0; _],
        };
        attribute.value[0] = 1;
        let config = Config {
            grid: [launch.blocks, 1, 1],
            block: [launch.threads, 1, 1],
            shared_bytes: launch.shared_bytes,
            stream,
            attributes: &raw const attribute,
            attribute_count: 1,
        };
        // SAFETY: the driver copies the configuration at once. The caller vouches for the rest.
        unsafe { self.0(&raw const config, function, arguments, ptr::null_mut()) }
    }
}

#[cfg(test)]
mod tests {
    use crate::primitives::{segsort::SEGSORT, sort::SORT};

    #[test]
    fn a_chained_kernel_waits_before_it_does_anything() {
        for (program, name) in [(&SORT, "sort_tuned_scan"), (&SEGSORT, "segments_rebin")] {
            let ptx = super::with_wait(&program.only(name).unwrap());
            let (head, body) = ptx.split_once("\n{\n").unwrap();
            assert!(head.contains(".target sm_90") && head.contains(name));
            assert!(body.starts_with("griddepcontrol.wait;"));
        }
    }
}
