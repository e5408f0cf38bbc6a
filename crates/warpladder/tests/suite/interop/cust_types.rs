//! `cust`'s buffers and streams.

use std::sync::Arc;

use cust::context::Context;
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::stream::{Stream, StreamFlags};
use warpladder::{Error, ScanOptions, Variant, op};
use warpladder_oracle::strategy::{Pattern, Recipe};
use warpladder_oracle::{self as oracle, Order, Prefix, verify_bits};

use crate::api::errors::assert_refused;
use crate::harness::{Outcome, device, only_on_a_gpu, settings};

/// Makes the chosen GPU's primary context current on this thread.
pub fn enter_context() -> Outcome<Context> {
    // Opening the device starts the driver.
    device();
    Ok(Context::new(cust::device::Device::get_device(
        settings().gpu.unwrap_or_default(),
    )?)?)
}

#[test]
fn cust_memory_is_lent_to_a_cust_stream_with_no_copy() -> Outcome {
    only_on_a_gpu!();
    let _context = enter_context()?;
    // Nothing but the loan makes `cust`'s copies wait for a stream that does not block.
    let stream =
        device().adopt_cust_stream(Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None)?))?;
    let mut keys = Recipe::new(50_001, Pattern::Bits, 0).items::<u32>();
    let mut own_keys = DeviceBuffer::from_slice(&keys)?;
    let mut own_sums = DeviceBuffer::from_slice(&keys)?;
    // A copy from pageable memory may still be under way.
    let mut host = vec![0; keys.len()];
    own_sums.copy_to(&mut host)?;

    let address = own_keys.as_device_ptr().as_raw();
    stream.lend(|loan| {
        let mut keys = loan.slice_mut(&mut own_keys)?;
        assert_eq!(keys.device_address(), address);
        stream.sort(keys.slice_mut(1..)?)?;
        stream.scan(
            op::Sum,
            &keys,
            loan.slice_mut(&mut own_sums)?,
            ScanOptions::new().variant(Variant::Naive),
        )
    })?;
    oracle::sort(&mut keys[1..], Order::new());
    own_sums.copy_to(&mut host)?;
    verify_bits(
        &oracle::scan(oracle::op::Sum, &keys, None, Prefix::Inclusive).values,
        &host,
    )?;

    let greatest = stream.lend(|loan| stream.reduce(op::Max, loan.slice(&own_keys)?))?;
    assert_eq!(greatest, keys.into_iter().max());

    // The simulator must never be handed a GPU's address.
    let simulator = warpladder::Device::simulator();
    assert_refused!(
        simulator.lend(|loan| loan.slice(&own_keys).map(drop)),
        Error::WrongStream,
        "device"
    );
    Ok(())
}
