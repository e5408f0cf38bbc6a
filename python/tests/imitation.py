"""As much of CuPy as the package and its tests use, for the driver of `warpladder run`.

So the code for GPU arrays runs with no GPU, and the simulator checks its memory and its
streams. An array lies in managed memory. Arithmetic is NumPy's, at once and on the
host, and so is not captured in a graph.
"""

import ctypes
import weakref
from types import SimpleNamespace

import numpy as np

DLPACK_MANAGED = 13
# Where a versioned capsule has its kind of memory.
DEVICE_TYPE_OFFSET = 40

_driver = ctypes.CDLL("libcuda.so.1")
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_allocations, _dropped = {}, []
_context = ctypes.c_void_p()
_driver.cuInit(0)
_driver.cuDevicePrimaryCtxRetain(ctypes.byref(_context), 0)


def _call(function, *arguments):
    _driver.cuCtxSetCurrent(_context)
    code = getattr(_driver, function)(*map(ctypes.c_uint64, arguments))
    assert code == 0, f"{function} gave {code}"


def _make(function, *arguments, before=()):
    made = ctypes.c_uint64()
    _call(function, *before, ctypes.addressof(made), *arguments)
    return made.value


def _free(address):
    # Garbage may be collected during a capture, which a free would spoil.
    if any(stream.captured is not None for stream in _streams):
        return _dropped.append(address)
    _call("cuMemFree_v2", address)
    del _allocations[address]


def _is_managed(array):
    at = array.ctypes.data
    return any(
        start <= at < start + size for start, size in _allocations.copy().items()
    )


class ndarray(np.ndarray):
    device = SimpleNamespace(id=0)

    def get(self):
        _call("cuStreamSynchronize", _streams[-1].ptr)
        return np.array(self)

    def __setitem__(self, where, items):
        if not (
            isinstance(items, ndarray)
            and self.shape == items.shape
            and where == slice(None)
        ):
            return super().__setitem__(where, items)
        source, stream = array(items), _streams[-1].ptr
        _call(
            "cuMemcpyDtoDAsync_v2",
            self.ctypes.data,
            source.ctypes.data,
            self.nbytes,
            stream,
        )
        # Freeing it would wait for the copy, and so hide a race with that.
        _streams[-1].sources.append(source)

    def __dlpack__(self, *, stream, max_version):
        assert stream == -1
        items = self if _is_managed(self) else array(self)
        capsule = np.ndarray.__dlpack__(items, max_version=max_version)
        address = _pointer_of(capsule, b"dltensor_versioned") + DEVICE_TYPE_OFFSET
        ctypes.c_int32.from_address(address).value = DLPACK_MANAGED
        return capsule


def empty(shape, dtype):
    size = max(1, int(np.prod(shape)) * np.dtype(dtype).itemsize)
    mode = ctypes.c_uint64(2)
    _call("cuThreadExchangeStreamCaptureMode", ctypes.addressof(mode))
    address = _make("cuMemAllocManaged", size, 1)
    _call("cuThreadExchangeStreamCaptureMode", ctypes.addressof(mode))
    _allocations[address] = size
    memory = (ctypes.c_char * size).from_address(address)
    ctypes.memset(address, 0xA5, size)
    weakref.finalize(memory, _free, address)
    if _streams[-1].captured is not None:
        _streams[-1].captured.append(memory)
    return ndarray(shape, dtype, memory)


def array(items):
    items = np.asarray(items)
    copy = empty(items.shape, items.dtype)
    np.copyto(copy, items)
    return copy


asarray = array


def full(shape, value, dtype):
    return array(np.full(shape, value, dtype))


def arange(stop, dtype):
    return array(np.arange(stop, dtype=dtype))


class Stream:
    captured = None

    def __init__(self, non_blocking=None):
        self.ptr = _make("cuStreamCreate", 1) if non_blocking else 0
        self.sources = []

    def __enter__(self):
        _streams.append(self)
        return self

    def __exit__(self, *_):
        _streams.pop()

    def begin_capture(self):
        _call("cuStreamBeginCapture_v2", self.ptr, 0)
        self.captured = []

    def end_capture(self):
        graph = _make("cuStreamEndCapture", before=[self.ptr])
        graph = _make("cuGraphInstantiateWithFlags", graph, 0)
        memory, self.captured = self.captured, None
        while _dropped:
            _free(_dropped.pop())
        return SimpleNamespace(
            memory=memory,
            launch=lambda: _call("cuGraphLaunch", graph, _streams[-1].ptr),
        )


_streams = [Stream()]


def _alloc(size):
    memory = empty((size,), "uint8")
    return SimpleNamespace(ptr=memory.ctypes.data, memory=memory)


cuda = SimpleNamespace(
    alloc=_alloc,
    Stream=Stream,
    get_current_stream=lambda: _streams[-1],
    runtime=SimpleNamespace(
        getDevice=lambda: 0, deviceSynchronize=lambda: _call("cuCtxSynchronize")
    ),
)


def get_default_memory_pool():
    return SimpleNamespace(used_bytes=lambda: sum(_allocations.values()))
