//! Calls captured in a CUDA graph, and replayed on new data.

use std::ptr;

use anyhow::{Context, bail, ensure};
use cust::sys;
use warpladder::{
    Buffer, Counted, Error, ScanOptions, SegmentSortOptions, Segments, Stream, Variant, op,
};
use warpladder_oracle::strategy::Pattern;

use super::pipeline::Pipeline;
use crate::api::errors::assert_refused;
use crate::harness::{Outcome, alone, device, enter_context, only_on_a_gpu};

fn check(result: sys::CUresult) -> Outcome {
    ensure!(
        result == sys::CUresult::CUDA_SUCCESS,
        "the driver says {result:?}"
    );
    Ok(())
}

pub struct Graph {
    executable: sys::CUgraphExec,
    stream: sys::CUstream,
}

impl Graph {
    /// Captures in the strictest mode, in which any wait or allocation is an error.
    pub fn capture<R>(stream: &Stream, calls: impl FnOnce() -> R) -> Outcome<(Self, R)> {
        let stream = stream.raw_handle().context("a GPU has handles")?.cast();
        let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the stream is alive, the driver writes one handle at a time, and the graph is
        // not used once it is destroyed.
        unsafe {
            check(sys::cuStreamBeginCapture_v2(
                stream,
                sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL,
            ))?;
            let result = calls();
            check(sys::cuStreamEndCapture(stream, &raw mut graph)).context("ending the capture")?;
            check(sys::cuGraphInstantiateWithFlags(
                &raw mut executable,
                graph,
                0,
            ))?;
            check(sys::cuGraphDestroy(graph))?;
            Ok((Self { executable, stream }, result))
        }
    }

    pub fn replay(&self) -> Outcome {
        // SAFETY: each test keeps the stream, its scratch and the captured buffers until it ends.
        check(unsafe { sys::cuGraphLaunch(self.executable, self.stream) })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: it is alive, and the driver keeps it until a replay under way has finished.
        unsafe { sys::cuGraphExecDestroy(self.executable) };
    }
}

/// A capture of this mode restricts what other threads may call.
#[test]
fn captured_calls_replay_on_new_data() -> Outcome {
    only_on_a_gpu!();
    alone(|| {
        enter_context()?;
        for variant in Variant::ALL {
            replays(variant).context(variant)?;
            replays_read_a_count_afresh(variant).context(variant)?;
        }
        what_cannot_be_captured_is_refused()
    })
}

fn replays_read_a_count_afresh(variant: Variant) -> Outcome {
    const CAPACITY: u32 = 100_000;
    let stream = device().new_stream()?;
    let ones = stream.upload(&vec![1u32; CAPACITY as usize])?;
    let (mut sums, mut total) = (stream.zeros(ones.len())?, stream.zeros(1)?);
    let mut count = stream.zeros::<u32>(1)?;
    let mut scan = || {
        let options = ScanOptions::new().variant(variant).total(&mut total);
        stream.scan(op::Sum, Counted::new(&ones, &count), &mut sums, options)
    };
    stream.reserve_for(&mut scan)?;
    let (graph, enqueued) = Graph::capture(&stream, scan)?;
    enqueued?;

    for len in [70_001, 0, CAPACITY + 1, CAPACITY, 5] {
        count.copy_from(&[len])?;
        graph.replay()?;
        match total.to_vec() {
            Err(Error::InvalidCount { .. }) if len > CAPACITY => {}
            found => ensure!(found? == [len], "a count of {len}"),
        }
    }
    Ok(())
}

fn replays(variant: Variant) -> Outcome {
    let stream = device().new_stream()?;
    let mut pipeline = Pipeline::new(stream.clone(), variant)?;
    stream.reserve_for(|| pipeline.enqueue())?;
    let (graph, enqueued) = Graph::capture(&stream, || pipeline.enqueue())?;
    enqueued?;

    // These send the tuned sort down different paths.
    for (seed, pattern) in (0..).zip([
        Pattern::Bits,
        Pattern::Clustered,
        Pattern::Spiked,
        Pattern::Constant,
    ]) {
        pipeline.check(pattern, seed, |_| graph.replay())?;
    }
    pipeline.check_directly(4).context("between replays")?;
    pipeline
        .check(Pattern::Bits, 5, |_| graph.replay().and(graph.replay()))
        .context("twice in a row")?;

    let captured = stream.scratch_bytes();
    // These outgrow the scratch and the control words.
    stream.reserve_scratch(2 * captured)?;
    stream.scan_in_place(
        op::Sum,
        &mut stream.zeros::<u64>(4 * pipeline.input.len())?,
        Default::default(),
    )?;
    ensure!(
        stream.scratch_bytes() >= 3 * captured,
        "the captured scratch was not kept"
    );
    // Had it been freed, this would be likely to take its place.
    let bystander = stream.zeros::<u8>(captured as usize)?;
    pipeline
        .check(Pattern::Bits, 6, |_| graph.replay())
        .context("after the scratch has grown")?;
    ensure!(
        bystander.to_vec()?.iter().all(|&byte| byte == 0),
        "a replay wrote to another buffer"
    );

    pipeline.offsets.slice_mut(..3)?.copy_from(&[0, 5, 4])?;
    graph.replay()?;
    assert_refused!(
        stream.synchronize(),
        Error::InvalidSegment { segment: 1, .. },
        "begins at 5"
    );
    pipeline
        .check(Pattern::Bits, 7, |_| graph.replay())
        .context("after bad offsets")
}

fn what_cannot_be_captured_is_refused() -> Outcome {
    let stream = device().new_stream()?;
    let mut keys = stream.upload(&[3u32, 1, 2])?;
    let mut sort = || {
        stream.sort_segments(
            &mut keys,
            Segments::host_csr(&[0, 3]),
            SegmentSortOptions::new(),
        )
    };

    assert_refused!(
        Graph::capture(&stream, &mut sort)?.1,
        Error::Unsupported(_),
        "reserve_for"
    );
    stream.reserve_for(&mut sort)?;
    assert_refused!(
        Graph::capture(&stream, &mut sort)?.1,
        Error::Unsupported(_),
        "upload it first"
    );
    sort()?;
    assert_eq!(keys.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn no_call_spoils_a_capture() -> Outcome {
    /// Takes the capturing stream, a buffer of it that another stream has read, and that one's copy.
    type Call = fn(&Stream, Buffer<u32>, &mut Buffer<u32>) -> warpladder::Result<()>;
    let calls: [(&str, bool, Call); 8] = [
        ("dropping", false, |_, _, _| Ok(())),
        ("allocating", true, |it, _, _| it.zeros::<u32>(1).map(drop)),
        ("reading", true, |_, own, _| own.to_vec().map(drop)),
        ("waiting", true, |it, _, _| it.synchronize()),
        ("taking over", true, |it, _, copy| copy.move_to(it)),
        ("reading elsewhere", false, |_, _, copy| {
            copy.to_vec().map(drop)
        }),
        ("writing elsewhere", false, |_, _, copy| {
            copy.copy_from(&[1, 2])
        }),
        ("starting a download elsewhere", false, |_, _, copy| {
            copy.slice(..)?.start_download()?.wait().map(drop)
        }),
    ];
    let check = |is_refused: bool, call: Call| -> Outcome {
        let (stream, other) = (device().new_stream()?, device().new_stream()?);
        let (shared, mut copy) = (stream.upload(&[1u32, 2])?, other.zeros(2)?);
        let mut target = stream.upload(&[7u8])?;
        other.copy(shared.share_with(&other)?, &mut copy)?;

        let (graph, (result, fill)) = Graph::capture(&stream, || {
            let result = call(&stream, shared, &mut copy);
            (result, stream.fill_bytes(&mut target, 0))
        })?;
        match result {
            Err(Error::Unsupported(_)) if is_refused => {}
            Ok(()) if !is_refused => {}
            other => bail!("the call gave {other:?}"),
        }
        fill?;
        assert_eq!(target.to_vec()?, [7]);
        graph.replay()?;
        assert_eq!((target.to_vec()?, copy.to_vec()?), (vec![0], vec![1, 2]));
        Ok(())
    };

    only_on_a_gpu!();
    alone(|| {
        enter_context()?;
        (calls.into_iter())
            .try_for_each(|(name, is_refused, call)| check(is_refused, call).context(name))
    })
}
