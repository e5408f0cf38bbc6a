"""Keeping some of the items, and finding items among sorted ones."""

from math import prod
from typing import Literal

from numpy.lib.array_utils import normalize_axis_index

from ._arguments import common_dtype, positions, unsupported, vector
from ._libraries import Array, Library, library_of
from ._native import Call
from ._sorting import argsort


def gather(library: Library, items: Array, at: Array, *, waits: bool = False) -> Array:
    """The flattened ``items`` at some ``int64`` positions."""
    gathered = library.empty(at.shape, library.dtype(items))
    library.run(Call.gather(), [at, items], [gathered], waits=waits)
    return gathered


def search(library: Library, keys: Array, needles: Array, *, right: bool) -> Array:
    """``searchsorted``, for arrays of one dtype."""
    found = library.empty(needles.shape, "int64")
    library.run(Call.search(right), [keys, needles], [found])
    return found


def unique(
    ar: Array,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    device: str = "auto",
) -> Array:
    """The distinct items in order, as from ``numpy.unique``.

    With any of the ``return_`` options it gives a tuple. All NaNs count as one item,
    and so do the two zeros. The host waits, to learn the result's size.
    """
    library = library_of(device, ar)
    ar = library.adopt(ar)
    dtype, size = library.dtype(ar), prod(ar.shape)
    if axis is not None and ar.ndim > 1:
        raise unsupported("unique rows or columns")
    if axis is not None:
        normalize_axis_index(axis, ar.ndim)
    if not equal_nan and "float" in dtype:
        raise unsupported("equal_nan=False")

    keys = ar
    if return_index:
        library.will_wait("the result's size depends on the data")
        order = argsort(ar, None, device=device)
        keys = gather(library, ar, order)
    outputs = [library.empty((size,), dtype)]
    if return_counts:
        outputs.append(library.empty((size,), "int64"))
    count = library.ask(Call.unique(bool(return_index)), [keys], outputs)

    results = [distinct := library.shorten(outputs[0], count)]
    if return_index:
        starts = search(library, keys, distinct, right=False)
        results.append(gather(library, order, starts))
    if return_inverse:
        results.append(search(library, distinct, ar, right=False))
    if return_counts:
        results.append(library.shorten(outputs[1], count))
    return distinct if len(results) == 1 else tuple(results)


def compress(
    condition: Array,
    a: Array,
    axis: int | None = None,
    out: None = None,
    *,
    device: str = "auto",
) -> Array:
    """The items, or slices, where ``condition`` holds, as from ``numpy.compress``.

    The host waits, to learn the result's size.
    """
    if out is not None:
        raise unsupported("out")
    library = library_of(device, a, condition)
    library.will_wait("the result's size depends on the data")
    a, mask = library.adopt(a), library.adopt(condition, has_gradient=False)
    mask = library.astype(vector("condition", mask), "bool")
    if axis is None or a.ndim == 0:
        a = a.reshape(prod(a.shape))
    axis = normalize_axis_index(0 if axis is None else axis, a.ndim)
    size = min(len(mask), a.shape[axis])
    if len(mask) > size and mask[size:].any():
        raise IndexError(f"condition selects beyond the {size} items of axis {axis}")

    items = a[:size] if a.ndim == 1 else library.arange(size)
    kept = library.empty((size,), library.dtype(items))
    count = library.ask(Call.select(), [mask[:size], items], [kept])
    kept = library.shorten(kept, count)
    if a.ndim == 1:
        return kept
    # PyTorch cannot index most unsigned integers on a GPU.
    dtype = library.dtype(a)
    signed = library.view(a, dtype.removeprefix("u"))
    return library.view(signed[(*[slice(None)] * axis, kept)], dtype)


def searchsorted(
    a: Array,
    v: Array,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
    *,
    check: bool = True,
    device: str = "auto",
) -> Array:
    """Where each of ``v`` would go in the sorted ``a``, as from ``numpy.searchsorted``.

    A ``sorter`` that points outside ``a`` raises ``ValueError``. On a GPU array the
    host waits to learn that, unless ``check`` is false.
    """
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    library = library_of(device, a, v)
    a = vector("a", library.adopt(a, has_gradient=False))
    v = library.adopt(v, has_gradient=False)
    if sorter is not None:
        if check:
            library.will_wait("the sorter is checked; pass check=False")
        order = positions(library, "sorter", sorter)
        if len(order) != len(a):
            raise ValueError(f"sorter has {len(order)} items, but a has {len(a)}")
        try:
            a = gather(library, a, order, waits=bool(check))
        except IndexError as error:
            raise ValueError(f"sorter is out of range: {error}") from None
    dtype = common_dtype(library.dtype(a), library.dtype(v))
    a, v = library.astype(a, dtype), library.astype(v, dtype)
    return library.result(search(library, a, v, right=side == "right"))
