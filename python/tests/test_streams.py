"""Streams, graphs and memory, for arrays on a GPU."""

import gc
import sys
import tracemalloc

import numpy as np
import pytest

import warpladder as wl

from .data import same

OFFSETS = np.array([0, 7, 7, 300, 5000, 19_000])
EDGES = np.array([0, 5, 70, 900], "int32")

# Each takes integers, offsets and edges, and gives one array.
ONLY_ENQUEUE = {
    "sort": lambda x, o, e: wl.sort(x),
    "sort of rows": lambda x, o, e: wl.sort(x.reshape(1000, -1), axis=0),
    "argsort": lambda x, o, e: wl.argsort(x),
    "top_k": lambda x, o, e: wl.top_k(x, 100)[1],
    "argmin": lambda x, o, e: wl.argmin(x),
    "sum": lambda x, o, e: wl.sum(x),
    "cumsum": lambda x, o, e: wl.cumsum(x),
    "searchsorted": lambda x, o, e: wl.searchsorted(e, x),
    "searchsorted of a number": lambda x, o, e: wl.searchsorted(wl.sort(x), 500),
    "histogram": lambda x, o, e: wl.histogram(x, 9, (0, 700))[0],
    "histogram of any range": lambda x, o, e: wl.histogram(x, check=False)[0],
    "histogram by edges": lambda x, o, e: wl.histogram(x, e, check=False)[0],
    "segment_sort": lambda x, o, e: wl.segment_sort(x, o, check=False),
    "segment_sum": lambda x, o, e: wl.segment_sum(x, o, check=False),
    "galaxy": lambda x, o, e: wl.galaxy(
        x[:900].reshape(-1, 3), x[-900:].reshape(-1, 3)
    ),
}
NEED_NO_ARITHMETIC = ["sort", "argsort", "top_k", "argmin", "cumsum", "segment_sort"]
WAIT = {
    "unique": lambda x, o, e: wl.unique(x),
    "compress": lambda x, o, e: wl.compress(x, x),
    "bincount": lambda x, o, e: wl.bincount(x),
    "histogram of any range": lambda x, o, e: wl.histogram(x)[0],
    "histogram by edges": lambda x, o, e: wl.histogram(x, e)[0],
    "segment_sort": lambda x, o, e: wl.segment_sort(x, o),
    "segment_sum": lambda x, o, e: wl.segment_sum(x, o),
    "host offsets": lambda x, o, e: wl.segment_sum(x, OFFSETS, check=False),
    "KMeans": lambda x, o, e: wl.KMeans(2, init=[[0], [900]]).fit_predict(
        x[:999, None]
    ),
}


def items(on, seed):
    size = 20_000 if on.is_simulated else 1_000_000
    return np.random.default_rng(seed).integers(0, 1000, size, "int32")


def check(on, found, call, x):
    """Against the same call on NumPy's arrays, which the other tests vouch for."""
    np.testing.assert_allclose(on.get(found), call(x, OFFSETS, EDGES), rtol=1e-9)


@pytest.mark.parametrize(
    ("calls", "name"),
    [(calls, name) for calls in (ONLY_ENQUEUE, WAIT) for name in calls],
)
def test_work_goes_in_order_on_the_current_stream(on_gpu, calls, name):
    on, call, stream = on_gpu, calls[name], on_gpu.new_stream()
    x, late, rest = (
        on.put(items(on, 0)),
        on.put(items(on, 1)),
        (on.put(OFFSETS), on.put(EDGES)),
    )
    on.synchronize()
    with on.using(stream):
        # Loading a kernel and growing a pool both wait, so they happen first.
        call(x, *rest)
        x[:] = x + 0
        on.dawdle()
        x[:] = late
        result = call(x, *rest)
        assert calls is WAIT or on.is_simulated or not on.is_idle(stream)
        check(on, result, call, items(on, 1))


@pytest.mark.parametrize("name", ONLY_ENQUEUE)
def test_graphs_replay_on_other_streams_beside_other_work(on_gpu, name):
    on, call, rest = (
        on_gpu,
        ONLY_ENQUEUE[name],
        (on_gpu.put(OFFSETS), on_gpu.put(EDGES)),
    )
    if on.is_simulated and name not in NEED_NO_ARITHMETIC:
        pytest.skip("the imitation's arithmetic cannot be captured")
    inputs = [on.put(items(on, 0)) for _ in range(2)]
    call(inputs[0], *rest)
    on.synchronize()
    graphs = [on.capture(lambda x=x: call(x, *rest)) for x in inputs]
    streams = [on.new_stream() for _ in graphs]
    for seed in (1, 3):
        for turn, x in enumerate(inputs):
            x[:] = on.put(items(on, seed + turn))
        on.synchronize()
        for _ in range(1 if on.is_simulated else 5):
            for stream, (_, replay) in zip(streams, graphs):
                with on.using(stream):
                    replay()
            eager = call(inputs[0], *rest)
        on.synchronize()
        check(on, eager, call, items(on, seed))
        for turn, (result, _) in enumerate(graphs):
            check(on, result, call, items(on, seed + turn))


@pytest.mark.parametrize("name", WAIT)
def test_a_call_that_waits_raises_and_leaves_the_capture_whole(on_gpu, name):
    on = on_gpu
    arguments = [on.put(it) for it in (items(on, 0), OFFSETS, EDGES)]
    wl.sum(arguments[0])
    on.synchronize()

    def work():
        with pytest.raises(RuntimeError, match="cannot be captured"):
            WAIT[name](*arguments)
        return wl.sum(arguments[0])

    result, replay = on.capture(work)
    replay()
    assert on.get(result) == items(on, 0).sum()


def test_unchecked_bad_offsets_do_no_harm_then_or_later(on_gpu):
    a, bad = np.array([3, 1, 2]), np.array([0, 2, 9])
    same(on_gpu.call("segment_sort", a, bad, check=False), a)
    same(on_gpu.call("segment_sum", a, bad, check=False), [0, 0])
    same(on_gpu.call("segment_sum", a, bad[:2]), [4])


def test_another_device_is_refused(on_gpu):
    x = on_gpu.put(EDGES)
    assert on_gpu.get(wl.sum(x, device="cuda:0")) == EDGES.sum()
    for device in ("cpu", "sim", "cuda:1"):
        with pytest.raises(ValueError, match="is on cuda:0"):
            wl.sum(x, device=device)


def test_scratch_is_pytorchs_and_so_is_the_error_for_too_little(on_gpu):
    if not (torch := getattr(on_gpu, "torch", None)):
        pytest.skip("CuPy's pool keeps no peak")
    x = torch.randn(2**24, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    result = wl.sort(x)
    assert torch.cuda.memory_allocated() == before + result.nbytes
    assert torch.cuda.max_memory_allocated() >= before + 2 * result.nbytes

    del result
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved() + 1.5 * x.nbytes
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(torch.OutOfMemoryError):
            wl.sort(x)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def test_a_short_result_does_not_keep_a_long_array_alive(on_gpu):
    x = on_gpu.put(np.zeros(20_000 if on_gpu.is_simulated else 2**21, "int32"))
    before = on_gpu.allocated()
    results = wl.unique(x), wl.compress(x, x)
    assert [len(it) for it in results] == [1, 0]
    assert on_gpu.allocated() - before <= 1024


def resident_bytes():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * 4096


def test_ten_thousand_calls_leave_nothing_behind(on):
    size = 20_000 if on.is_on_gpu and not on.is_simulated else 40
    x, offsets = on.put(items(on, 0)[:size]), on.put(np.array([0, 7, size]))

    def five_calls():
        wl.cumsum(wl.sort(x, device=on.device), device=on.device)
        wl.unique(x, device=on.device)
        wl.segment_sum(x, offsets, device=on.device)
        with pytest.raises(ValueError):
            wl.segment_sum(x[:5], offsets, device=on.device)

    def held():
        gc.collect()
        # Python's cache of 4,096 lookups keeps alive any name that C code makes afresh,
        # as CuPy's `item` and NumPy's `ctypes` do.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        on_gpu = on.allocated() if on.is_on_gpu else 0
        return np.array([on_gpu, tracemalloc.get_traced_memory()[0], resident_bytes()])

    # The simulator is too slow for more.
    rounds = 2000 if not on.is_simulated else 10 if on.is_on_gpu else 100
    tracemalloc.start()
    try:
        for _ in range(min(rounds, 50)):
            five_calls()
        before = held()
        for _ in range(rounds):
            five_calls()
        # Python's share is the numbers in `before`, and a table that may have grown.
        assert (held() - before <= [0, 2000, 4 << 20]).all(), held() - before
    finally:
        tracemalloc.stop()
