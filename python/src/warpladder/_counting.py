"""Counting the items in bins."""

import operator
from math import isfinite, prod
from numbers import Real

import numpy as np

from ._arguments import common_dtype, unsupported, vector
from ._libraries import Array, Library, library_of
from ._native import Call
from ._selecting import gather, search
from ._sorting import argsort
from ._sums import segment_sum

_MOST_BINS = 2**31 - 1


def _extreme(library: Library, items: Array, *, greatest: bool) -> Array:
    """An array of the one extreme item."""
    outputs = [library.empty((1,), it) for it in (library.dtype(items), "int64")]
    library.run(Call.arg_extreme(greatest), [items], outputs)
    return outputs[0]


def _weigh(library: Library, items: Array, edges: Array, weights: Array) -> Array:
    """The sum of each bin's weights. Sorting first gives the same bits on every run."""
    order = argsort(items, None, device=library.device)
    items = gather(library, items, order)
    offsets = search(library, items, edges, right=False)
    offsets[-1:] = search(library, items, edges[-1:], right=True)
    weights = gather(library, weights, order)
    wide = "float64" if "float" in library.dtype(weights) else None
    return segment_sum(weights, offsets, dtype=wide, check=False, device=library.device)


def _weights_for(library: Library, items: Array, weights: Array) -> Array:
    weights = library.adopt(weights)
    if weights.shape != items.shape:
        shapes = f"{tuple(weights.shape)}, but the items {tuple(items.shape)}"
        raise ValueError(f"the weights have the shape {shapes}")
    return weights


def bincount(
    x: Array,
    /,
    weights: Array | None = None,
    minlength: int = 0,
    *,
    device: str = "auto",
) -> Array:
    """How often each integer from 0 on occurs, as from ``numpy.bincount``.

    The host waits, to learn the result's size.
    """
    library = library_of(device, x, weights)
    x, bins = vector("x", library.adopt(x)), operator.index(minlength)
    dtype = library.dtype(x)
    if "float" in dtype and len(x) > 0:
        raise TypeError(f"x must hold integers, not {dtype}")
    if bins < 0:
        raise ValueError(f"minlength must not be negative, but is {bins}")
    if weights is not None:
        weights = library.astype(_weights_for(library, x, weights), "float64")
    if len(x) == 0:
        return library.full((bins,), 0, "int64" if weights is None else "float64")

    greatest = library.ask(Call.greatest(), [x], [])
    if greatest < 0:
        raise ValueError(f"x must have no negative items, but has {greatest}")
    bins = max(bins, greatest + 1)
    if bins > _MOST_BINS:
        raise ValueError(f"that takes {bins} bins, and the limit is 2**31 - 1")
    if weights is not None:
        edges = library.arange(bins + 1)
        return _weigh(library, library.astype(x, "int64"), edges, weights)
    counts = library.empty((bins,), "int64")
    library.run(Call.histogram(None), [x], [counts])
    return counts


def histogram(
    a: Array,
    bins: int | Array = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: Array | None = None,
    *,
    check: bool = True,
    device: str = "auto",
) -> tuple[Array, Array]:
    """The items in each bin, and the bins' edges, as from ``numpy.histogram``.

    ``bins`` is a number of equal bins, or their edges. Edges that descend raise
    ``ValueError``, and so does a NaN or an infinity where the range is taken from the
    items. On a GPU array the host waits to learn that, unless ``check`` is false; the
    counts then mean nothing. With a number of bins and a ``range`` it never waits.
    """
    if isinstance(bins, str):
        raise unsupported("estimating the number of bins")
    library = library_of(device, a, bins, weights)
    a = library.adopt(a, has_gradient=False)
    if weights is not None:
        weights = _weights_for(library, a, weights)
    if stand_in := {"bool": "uint8", "bfloat16": "float32"}.get(library.dtype(a)):
        a = library.astype(a, stand_in)

    # An array on the host costs nothing to check.
    check, even, waits = check or library.gpu is None, None, False
    if np.ndim(bins) > 0:
        if range is not None:
            raise ValueError("range has no meaning where bins gives the edges")
        if waits := bool(check):
            library.will_wait("the edges are checked; pass check=False")
        edges = library.copy(vector("bins", library.adopt(bins, has_gradient=False)))
        _check_count(len(edges) - 1)
    elif range is None and prod(a.shape) > 0:
        edges = _edges_from_items(library, a, _check_count(bins), check)
    else:
        ends = (0, 1) if range is None else range
        edges, even = _edges_of_range(library, a, _check_count(bins), ends)

    dtype = common_dtype(library.dtype(a), library.dtype(edges))
    a, limits = library.astype(a, dtype), library.astype(edges, dtype)
    counts = library.empty((len(edges) - 1,), "int64")
    library.run(Call.histogram(even), [a, limits], [counts], waits=waits)
    if weights is not None:
        totals = _weigh(library, a, limits, weights)
        counts = library.astype(totals, library.dtype(weights))
    if density:
        ends = (
            edges
            if "float" in library.dtype(edges)
            else library.astype(edges, "float64")
        )
        counts = library.astype(counts, "float64")
        counts = counts / (ends[1:] - ends[:-1]) / counts.sum()
    return counts, edges


def _check_count(bins: int) -> int:
    if not 1 <= (bins := operator.index(bins)) <= _MOST_BINS:
        raise ValueError(f"there must be from 1 to 2**31 - 1 bins, not {bins}")
    return bins


def _linspace(library: Library, low: Array, high: Array, bins: int) -> Array:
    """``numpy.linspace`` between two arrays of one float, rounded just as it rounds."""
    dtype = library.dtype(low)
    # PyTorch would multiply by the reciprocal of a plain number.
    step = (high - low) / library.full((1,), bins, dtype)
    edges = library.astype(library.arange(bins + 1), dtype) * step + low
    edges[-1:] = high
    return edges


def _edges_of_range(
    library: Library, items: Array, bins: int, ends: Array
) -> tuple[Array, tuple[float, float] | None]:
    """The edges, and their ends if the kernels can work the rest out from those."""
    low, high = ends
    if not (isinstance(low, Real) and isinstance(high, Real)):
        raise TypeError("range must be two plain numbers; use .item() on arrays")
    on_host = np.histogram_bin_edges(np.empty(0, library.dtype(items)), bins, ends)
    low, high = ends if low != high else (ends[0] - 0.5, ends[1] + 0.5)
    dtype = np.result_type(low, high, 1.0).name
    even = (float(low), float(high)) if dtype == "float64" else None
    if library.gpu is None:
        return library.adopt(on_host), even
    # A copy from the host would make it wait.
    low, high = (library.full((1,), float(end), dtype) for end in (low, high))
    return library.astype(_linspace(library, low, high, bins), on_host.dtype.name), even


def _edges_from_items(library: Library, items: Array, bins: int, check: bool) -> Array:
    if check:
        library.will_wait("the items' range is checked; pass range, or check=False")
    dtype = library.dtype(items)
    ends = [_extreme(library, items, greatest=it) for it in (False, True)]
    dtype = dtype if "float" in dtype else "float64"
    low, high = (library.astype(end, dtype) for end in ends)
    with np.errstate(all="ignore"):
        margin = library.astype(low == high, dtype) * library.full((1,), 0.5, dtype)
        edges = _linspace(library, low - margin, high + margin, bins)
    if check and not (edges[:-1] < edges[1:]).all():
        found = [low.item(), high.item()]
        if all(map(isfinite, found)):
            raise ValueError(f"too many bins: {found} does not hold {bins} in {dtype}")
        raise ValueError(f"the items' range, {found}, is not finite")
    return edges
