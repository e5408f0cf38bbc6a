//! The caller's allocator, as two Python functions.

use std::ops::Range;
use std::sync::Mutex;

use pyo3::prelude::*;
use warpladder::Allocator;

use crate::place::lock;

/// A call's first few small pieces share one block, which saves trips to Python.
const BLOCK_BYTES: u64 = 64 << 10;
const ALIGNMENT: u64 = 256;

/// It serves one call.
pub struct Lender {
    stream: usize,
    /// From a size and the stream to an address.
    allocate: Py<PyAny>,
    free: Py<PyAny>,
    loans: Mutex<Loans>,
}

#[derive(Default)]
struct Loans {
    /// The addresses of the block that have been handed out.
    block: Option<Range<u64>>,
    failure: Option<PyErr>,
}

impl Lender {
    pub fn new(stream: usize, allocate: Py<PyAny>, free: Py<PyAny>) -> Self {
        let loans = Mutex::default();
        Self {
            stream,
            allocate,
            free,
            loans,
        }
    }

    /// What the allocator raised, which the caller knows better than any error of ours.
    pub fn take_failure(&self) -> Option<PyErr> {
        lock(&self.loans).failure.take()
    }

    fn borrow(&self, bytes: u64, loans: &mut Loans) -> Option<u64> {
        let lent = Python::attach(|py| {
            self.allocate
                .bind(py)
                .call1((bytes, self.stream))?
                .extract()
        });
        lent.map_err(|error| loans.failure = Some(error)).ok()
    }

    fn give_back(&self, address: u64) {
        Python::attach(|py| {
            if let Err(error) = self.free.call1(py, (address,)) {
                error.write_unraisable(py, None);
            }
        });
    }
}

impl Allocator for Lender {
    fn allocate(&self, bytes: u64) -> Option<u64> {
        let loans = &mut *lock(&self.loans);
        if bytes <= BLOCK_BYTES && loans.block.is_none() {
            let start = self.borrow(BLOCK_BYTES, loans)?;
            loans.block = Some(start..start);
        }
        if let Some(used) = &mut loans.block
            && bytes <= used.start + BLOCK_BYTES - used.end
        {
            let address = used.end;
            used.end += bytes.next_multiple_of(ALIGNMENT);
            return Some(address);
        }
        self.borrow(bytes, loans)
    }

    fn free(&self, address: u64) {
        let block = lock(&self.loans).block.clone();
        if !block.is_some_and(|used| used.contains(&address)) {
            self.give_back(address);
        }
    }
}

impl Drop for Lender {
    fn drop(&mut self) {
        if let Some(used) = &lock(&self.loans).block {
            self.give_back(used.start);
        }
    }
}
