"""What the package needs of an array library, and how it runs a call on its arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _native

Array: TypeAlias = Any
"""A PyTorch tensor, a CuPy array, or anything that ``numpy.asarray`` takes."""

Place: TypeAlias = (
    str | tuple[int, int, Callable[[int, int], int], Callable[[int], object]]
)

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]
NUMPY_NAMES = {np.dtype(name): name for name in DTYPES}

# DLPack's kinds of memory that the host can read: its own, and pinned.
_ON_HOST = (1, 3)

# A result may keep so many bytes alive beyond its own, or as many as its own.
SPARE_BYTES = 1 << 16


def refuse_dtype(dtype: object) -> TypeError:
    return TypeError(
        f"dtype {dtype} is not supported; "
        "warpladder takes booleans, integers and real floats of up to 64 bits"
    )


def _refuse_capture(what: str) -> RuntimeError:
    return RuntimeError(
        f"cannot be captured in a CUDA graph, since the host must wait: {what}"
    )


def refuse_foreign(array: Array) -> None:
    """Refuses what ``numpy.asarray`` would strip of its mask, or copy from a GPU."""
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("masked arrays are not supported; fill or compress it")
    if hasattr(array, "__dlpack_device__"):
        is_on_host = array.__dlpack_device__()[0] in _ON_HOST
    else:
        is_on_host = not hasattr(array, "__cuda_array_interface__")
    if not is_on_host:
        raise TypeError(
            f"{type(array).__module__}.{type(array).__qualname__} is not supported "
            "here: a call's GPU arrays must be all PyTorch's or all CuPy's. "
            "Convert it with torch.from_dlpack or cupy.from_dlpack"
        )


def to_host_array(array: Array) -> Array:
    """A NumPy array of a supported dtype."""
    if type(array) is not np.ndarray:
        refuse_foreign(array)
        array = np.asarray(array)
    if array.dtype not in NUMPY_NAMES:
        if array.dtype.isnative or array.dtype.newbyteorder() not in NUMPY_NAMES:
            raise refuse_dtype(array.dtype)
        array = array.astype(array.dtype.newbyteorder())
    return array


class Library(ABC):
    """One library's arrays on one device. A dtype goes by its name."""

    gpu: int | None = None

    def __init__(self, device: str) -> None:
        self.device = device

    @abstractmethod
    def adopt(self, array: Array, *, has_gradient: bool = True) -> Array:
        """An argument as an array of this library on this device.

        ``has_gradient`` says whether the result would depend on it smoothly.
        """

    @abstractmethod
    def empty(self, shape: Sequence[int], dtype: str) -> Array: ...

    @abstractmethod
    def full(self, shape: Sequence[int], value: float, dtype: str) -> Array: ...

    @abstractmethod
    def arange(self, stop: int) -> Array:
        """In ``int64``."""

    @abstractmethod
    def export(self, array: Array) -> object:
        """A DLPack capsule of the items in C order. Nothing waits for a stream."""

    @abstractmethod
    def to_numpy(self, array: Array) -> Array: ...

    # From here on, the spelling is NumPy's unless a library has its own.

    def dtype(self, array: Array) -> str:
        return NUMPY_NAMES[array.dtype]

    def dtype_named(self, dtype: Any) -> str:
        """The name of a ``dtype`` argument."""
        if name := NUMPY_NAMES.get(np.dtype(dtype)):
            return name
        raise refuse_dtype(dtype)

    def astype(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype, copy=False)

    def view(self, array: Array, dtype: str) -> Array:
        """The same bits, as a dtype of the same size."""
        return array.view(dtype)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def shorten(self, array: Array, count: int) -> Array:
        """The first items of a new vector, which keep little more memory alive."""
        start = array[:count]
        is_wasteful = array.nbytes - start.nbytes > max(start.nbytes, SPARE_BYTES)
        return start.copy() if is_wasteful else start

    def transpose(self, array: Array, axes: Sequence[int]) -> Array:
        return array.transpose(axes)

    def result(self, array: Array) -> Array:
        """What to return for an array that may have no dimensions."""
        return array

    def place(self) -> Place:
        """Where a call runs. On a GPU that is the current stream, with an allocator."""
        return self.device

    def will_wait(self, what: str) -> None:
        """Refuses a wait under a capture, which the wait itself would spoil."""
        if self.gpu is not None and _native.is_capturing(self.place()):
            raise _refuse_capture(what)

    def run(
        self,
        call: _native.Call,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        groups: object = None,
        *,
        waits: bool = False,
    ) -> None:
        """The outputs must be new, and in C order.

        On a GPU array, only a call that ``waits`` raises what the kernels refuse.
        """
        export = self.export
        arrays = list(map(export, inputs)), list(map(export, outputs)), groups
        _native.run(call, self.place(), arrays, waits)

    def ask(
        self, call: _native.Call, inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> int:
        """Runs a call that also gives the size of a result, and waits for that."""
        export = self.export
        arrays = list(map(export, inputs)), list(map(export, outputs)), None
        if (answer := _native.ask(call, self.place(), arrays)) is None:
            raise _refuse_capture("the result's size depends on the data")
        return answer

    def from_host(self, array: Array, copy: Callable[[Array], Array]) -> Array:
        """Host data on this device, by ``copy`` unless it is only a number."""
        array = to_host_array(array)
        if array.ndim == 0:
            return self.full((), array.item(), NUMPY_NAMES[array.dtype])
        self.will_wait("an argument is in host memory; move it to the GPU first")
        return copy(array)
