"""PyTorch's tensors, on a GPU or on the CPU."""

from collections.abc import Callable, Sequence
from functools import cache
from types import ModuleType
from typing import Any

from .base import DTYPES, SPARE_BYTES, Array, Library, Place, refuse_dtype

# On a GPU a copy takes 12 microseconds, a tenth of a call that fills so many bytes.
# torch.unique never makes one.
_SPARE_BYTES_ON_GPU = 4 << 20


class _Bindings:
    """What each call needs of PyTorch, looked up once."""

    def __init__(self, torch: ModuleType) -> None:
        known = [name for name in (*DTYPES, "bfloat16") if hasattr(torch, name)]
        self.dtypes = {name: getattr(torch, name) for name in known}
        self.names = {dtype: name for name, dtype in self.dtypes.items()}
        self.export = torch.utils.dlpack.to_dlpack

        # Each public function takes about as long as a kernel's launch.
        def inner(name: str, public: Callable[..., Any]) -> Callable[..., Any]:
            return getattr(torch._C, f"_cuda_{name}", public)

        cuda = self.cuda = torch.cuda
        self.current_gpu = inner("getDevice", cuda.current_device)
        self.stream_of = inner(
            "getCurrentRawStream", lambda gpu: cuda.current_stream(gpu).cuda_stream
        )
        self.allocate = inner("cudaCachingAllocator_raw_alloc", self.allocate_on(None))
        self.free = inner(
            "cudaCachingAllocator_raw_delete", cuda.caching_allocator_delete
        )

    def allocate_on(self, gpu: int | None) -> Callable[[int, int], int]:
        return lambda size, stream: self.cuda.caching_allocator_alloc(size, gpu, stream)


_bindings = cache(_Bindings)


class PyTorch(Library):
    def __init__(self, device: str, torch: ModuleType, tensor: Array) -> None:
        self.device, self.torch, self.home = device, torch, tensor.device
        self.bindings = _bindings(torch)
        self.names, self.dtypes = self.bindings.names, self.bindings.dtypes
        if tensor.is_cuda:
            self.gpu = self.home.index
        elif not tensor.is_cpu:
            raise TypeError(f"tensors on the device '{self.home}' are not supported")

    def adopt(self, array: Array, *, has_gradient: bool = True) -> Array:
        torch = self.torch
        if not isinstance(array, torch.Tensor):
            return self.from_host(array, self._copy_here)
        if array.dtype not in self.names:
            raise refuse_dtype(array.dtype)
        if array.layout is not torch.strided or array.is_nested:
            raise TypeError("sparse and nested tensors are not supported")
        if array.requires_grad:
            if has_gradient and torch.is_grad_enabled():
                raise RuntimeError(
                    "the tensor requires a gradient, which warpladder does not "
                    "compute; pass tensor.detach(), or use torch.no_grad()"
                )
            array = array.detach()
        if array.device != self.home:
            if not array.is_cpu:
                raise ValueError(f"tensors are on {self.home} and on {array.device}")
            self.will_wait("an argument is in host memory; move it to the GPU first")
            array = array.to(self.home)
        # DLPack cannot say that a view's values are negated.
        return array.resolve_neg() if array.is_neg() else array

    def _copy_here(self, array: Array) -> Array:
        # PyTorch takes neither negative strides nor read-only memory.
        return self.torch.from_numpy(array.copy()).to(self.home)

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        # PyTorch parses a plain number in a microsecond less.
        size = shape[0] if len(shape) == 1 else shape
        return self.torch.empty(size, dtype=self.dtypes[dtype], device=self.home)

    def full(self, shape: Sequence[int], value: float, dtype: str) -> Array:
        return self.torch.full(shape, value, dtype=self.dtypes[dtype], device=self.home)

    def arange(self, stop: int) -> Array:
        return self.torch.arange(stop, dtype=self.torch.int64, device=self.home)

    def export(self, array: Array) -> object:
        return self.bindings.export(array.contiguous())

    def to_numpy(self, array: Array) -> Array:
        wide = array.float() if array.dtype is self.torch.bfloat16 else array
        return wide.cpu().numpy()

    def place(self) -> Place:
        gpu, it = self.gpu, self.bindings
        if gpu is None:
            return self.device
        allocate = it.allocate if it.current_gpu() == gpu else it.allocate_on(gpu)
        return gpu, it.stream_of(gpu), allocate, it.free

    def dtype(self, array: Array) -> str:
        return self.names[array.dtype]

    def dtype_named(self, dtype: Any) -> str:
        if not isinstance(dtype, self.torch.dtype):
            return super().dtype_named(dtype)
        if dtype not in self.names:
            raise refuse_dtype(dtype)
        return self.names[dtype]

    def astype(self, array: Array, dtype: str) -> Array:
        wanted = self.dtypes[dtype]
        return array if array.dtype is wanted else array.to(wanted)

    def view(self, array: Array, dtype: str) -> Array:
        return array.view(self.dtypes[dtype])

    def copy(self, array: Array) -> Array:
        return array.clone()

    def shorten(self, array: Array, count: int) -> Array:
        room, used = array.nbytes, array.resize_(count).nbytes
        spare = SPARE_BYTES if self.gpu is None else _SPARE_BYTES_ON_GPU
        return array.clone() if room - used > max(used, spare) else array

    def transpose(self, array: Array, axes: Sequence[int]) -> Array:
        return array.permute(axes)
