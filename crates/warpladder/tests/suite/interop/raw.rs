//! Raw addresses and raw streams.

use warpladder::{Error, ScanOptions, op};

use crate::api::errors::assert_refused;
use crate::harness::{Outcome, Rig, device, settings};

#[test]
fn primitives_work_on_raw_addresses_in_place() -> Outcome {
    let device = device();
    let (owner, stream) = (device.new_stream()?, device.new_stream()?);
    let (keys, sums) = (owner.upload(&[9i32, 3, -1, 2])?, owner.zeros::<i64>(4)?);
    let addresses = (
        keys.slice(1..)?.device_address(),
        sums.slice(..)?.device_address(),
    );
    owner.synchronize()?;

    // SAFETY: both outlive the wait below, and their own stream is idle until then.
    let (mut raw_keys, raw_sums) = unsafe {
        (
            stream.slice_from_raw_mut::<i32>(addresses.0, 3)?,
            stream.slice_from_raw_mut(addresses.1, 3)?,
        )
    };
    stream.sort(&mut raw_keys)?;
    stream.scan(op::WideSum, &raw_keys, raw_sums, ScanOptions::new())?;
    stream.synchronize()?;

    assert_eq!(
        (keys.to_vec()?, sums.to_vec()?),
        (vec![9, -1, 2, 3], vec![-1, 1, 4, 0])
    );
    Ok(())
}

#[test]
fn an_address_that_cannot_hold_the_items_is_refused() -> Outcome {
    let rig = Rig::new()?;
    let buffer = rig.zeros::<u64>(4)?;
    let address = buffer.slice(..)?.device_address();
    // SAFETY: each slice is refused or empty, so no memory is touched.
    unsafe {
        assert_refused!(
            rig.slice_from_raw::<u32>(0, 1),
            Error::InvalidArgument(_),
            "0x0 is no address"
        );
        assert_refused!(
            rig.slice_from_raw::<u32>(address + 2, 1),
            Error::InvalidArgument(_),
            "aligned to 4"
        );
        assert_refused!(
            rig.slice_from_raw_mut::<[u32; 2]>(address + 4, 1),
            Error::InvalidArgument(_),
            "aligned to 8"
        );
        assert_refused!(
            rig.slice_from_raw::<u64>(address, usize::MAX),
            Error::InvalidArgument(_),
            "no address"
        );
        // PyTorch gives an empty tensor no address.
        assert_eq!(
            rig.reduce(op::Sum, rig.slice_from_raw::<u32>(0, 0)?)?,
            Some(0)
        );
    }
    Ok(())
}

#[test]
fn a_gpu_adopts_a_raw_stream_and_the_simulator_has_none() -> Outcome {
    let device = device();
    let own = device.new_stream()?;
    // SAFETY: null is always allowed.
    let legacy = unsafe { device.adopt_stream(std::ptr::null_mut()) };
    if settings().gpu.is_none() {
        assert_refused!(legacy, Error::Unsupported(_), "simulator");
        return Ok(());
    }

    // SAFETY: `own` outlives the adopted stream and its buffer.
    let adopted = unsafe { device.adopt_stream(own.raw_handle().expect("a GPU has handles")) }?;
    assert_eq!(adopted.raw_handle(), own.raw_handle());
    for stream in [legacy?, adopted] {
        assert_eq!(
            stream.reduce(op::Sum, &stream.upload(&[1u32, 2])?)?,
            Some(3)
        );
    }
    // Dropping the adopted stream leaves the handle alive.
    assert_eq!(own.reduce(op::Sum, &own.upload(&[4u32, 5])?)?, Some(9));
    Ok(())
}
