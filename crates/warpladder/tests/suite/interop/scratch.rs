//! Asking for, reserving and supplying scratch.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use warpladder::{Error, ScanOptions, SortOptions, Variant, op};

use super::pipeline::Pipeline;
use crate::api::errors::assert_refused;
use crate::harness::{Outcome, device};

#[test]
fn asking_enqueues_and_allocates_nothing() -> Outcome {
    let stream = device().new_stream()?;
    let mut keys = stream.upload(&[3u32, 1, 2].repeat(1000))?;
    let sort = |keys: &mut _, len| {
        let keys = warpladder::Buffer::slice_mut(keys, ..len)?;
        stream.sort_with(keys, SortOptions::new().variant(Variant::Shared))
    };

    let few = stream.scratch_needed(|| sort(&mut keys, 100))?;
    let many = stream.scratch_needed(|| sort(&mut keys, 3000))?;
    assert!(
        400 <= few && few < many && 12_000 <= many,
        "{few} and {many}"
    );
    assert_eq!(
        stream.scratch_needed(|| sort(&mut keys, 3000).and(sort(&mut keys, 100)))?,
        many
    );
    assert_eq!(
        (stream.scratch_bytes(), keys.slice(..3)?.to_vec()?),
        (0, vec![3, 1, 2])
    );
    Ok(())
}

#[test]
fn a_rehearsal_holds_for_one_thread_and_ends_however_it_ends() -> Outcome {
    let stream = device().new_stream()?;
    let items = stream.upload(&[3u32, 1, 2])?;
    let sum = || stream.reduce(op::Sum, &items);

    stream.scratch_needed(|| {
        assert_eq!(
            thread::scope(|scope| scope.spawn(sum).join()).expect("it does not panic")?,
            Some(6)
        );
        sum()
    })?;
    assert_refused!(
        stream.scratch_needed(|| items.slice(..9)),
        Error::OutOfRange { .. },
        "0..9"
    );
    assert_eq!(sum()?, Some(6));
    assert!(
        catch_unwind(AssertUnwindSafe(
            || stream.reserve_for::<()>(|| resume_unwind(Box::new(())))
        ))
        .is_err()
    );
    assert_eq!(sum()?, Some(6));
    Ok(())
}

#[test]
fn after_reserving_the_calls_allocate_nothing() -> Outcome {
    Variant::ALL.into_iter().try_for_each(|variant| {
        let stream = device().new_stream()?;
        let mut pipeline = Pipeline::new(stream.clone(), variant)?;
        stream.reserve_for(|| pipeline.enqueue())?;
        let reserved = stream.scratch_bytes();
        pipeline.check_directly(0)?;
        assert_eq!(stream.scratch_bytes(), reserved, "{variant}");
        Ok(())
    })
}

#[test]
fn scratch_can_be_reserved_by_size() -> Outcome {
    let stream = device().new_stream()?;
    stream.reserve_scratch(100_000)?;
    let reserved = stream.scratch_bytes();
    assert!((100_000..103_000).contains(&reserved), "{reserved}");

    stream.reserve_scratch(10)?;
    stream.scan_in_place(
        op::Sum,
        &mut stream.zeros::<u32>(3000)?,
        ScanOptions::new().variant(Variant::Naive),
    )?;
    assert_refused!(
        stream.reserve_scratch(u64::MAX),
        Error::OutOfMemory { .. },
        "scratch"
    );
    assert_eq!(stream.scratch_bytes(), reserved);
    Ok(())
}

#[test]
fn supplied_scratch_of_just_the_size_asked_for_is_enough() -> Outcome {
    const GUARD_BYTES: usize = 4096;
    Variant::ALL.into_iter().try_for_each(|variant| {
        let stream = device().new_stream()?;
        let mut pipeline = Pipeline::new(stream.clone(), variant)?;
        let needed = stream.scratch_needed(|| pipeline.enqueue())?;
        let memory = stream.zeros::<u8>(needed as usize + GUARD_BYTES)?;
        let address = memory.slice(..)?.device_address();

        // SAFETY: `memory` is that large, and outlives the release below.
        let supply = |address, bytes| unsafe { stream.supply_scratch(address, bytes) };
        assert_refused!(
            supply(address + 8, 256),
            Error::InvalidArgument(_),
            "aligned to 256"
        );
        supply(address, needed - 1)?;
        assert_refused!(
            pipeline.enqueue(),
            Error::InvalidArgument(_),
            &format!("needs {needed} bytes")
        );
        supply(address, needed)?;
        pipeline.check_directly(0)?;
        assert!(
            stream.scratch_bytes() < needed / 2,
            "{variant} allocated scratch of its own"
        );

        // Releasing it must not free it.
        stream.release_scratch()?;
        assert_eq!(
            memory.slice(needed as usize..)?.to_vec()?,
            [0; GUARD_BYTES],
            "{variant}"
        );
        drop(memory);
        pipeline.check_directly(1)
    })
}
