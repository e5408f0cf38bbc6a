"""CuPy's arrays, which like its own functions' must be on the current device."""

from collections.abc import Sequence
from types import ModuleType

from .base import NUMPY_NAMES, Array, Library, Place, refuse_dtype


class CuPy(Library):
    gpu: int

    def __init__(self, device: str, cupy: ModuleType) -> None:
        self.device, self.cupy = device, cupy
        self.gpu = cupy.cuda.runtime.getDevice()

    def adopt(self, array: Array, *, has_gradient: bool = True) -> Array:
        if not isinstance(array, self.cupy.ndarray):
            return self.from_host(array, self.cupy.asarray)
        if array.dtype not in NUMPY_NAMES:
            raise refuse_dtype(array.dtype)
        if array.device.id != self.gpu:
            raise ValueError(
                f"the array is on GPU {array.device.id}, but CuPy's current device "
                f"is {self.gpu}; make the call inside `with array.device:`"
            )
        return array

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        return self.cupy.empty(tuple(shape), dtype)

    def full(self, shape: Sequence[int], value: float, dtype: str) -> Array:
        return self.cupy.full(tuple(shape), value, dtype)

    def arange(self, stop: int) -> Array:
        return self.cupy.arange(stop, dtype="int64")

    def export(self, array: Array) -> object:
        if not array.flags.c_contiguous:
            array = array.copy(order="C")
        # -1 asks for no waiting, as the work goes on the array's own stream.
        return array.__dlpack__(stream=-1, max_version=(1, 0))

    def to_numpy(self, array: Array) -> Array:
        return array.get()

    def place(self) -> Place:
        cuda, lent = self.cupy.cuda, {}

        def allocate(size: int, _stream: int) -> int:
            memory = cuda.alloc(size)
            lent[memory.ptr] = memory
            return int(memory.ptr)

        return self.gpu, cuda.get_current_stream().ptr, allocate, lent.pop
