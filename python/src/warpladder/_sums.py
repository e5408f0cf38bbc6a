"""Sums and running sums, which widen as NumPy's do."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from ._arguments import Rows, one_axis, segments, unsupported, vector
from ._libraries import Array, Library, library_of
from ._native import Call

# Numbers are added in 32 bits at least, and those can be widened to 64 on the way.
_ADDED_AS = {
    "bool": "int32",
    "int8": "int32",
    "int16": "int32",
    "uint8": "uint32",
    "uint16": "uint32",
    "float16": "float32",
    "bfloat16": "float32",
}
_WIDENED = {"int32": "int64", "uint32": "uint64", "float32": "float64"}


class _Plan(NamedTuple):
    """The dtypes that items pass through."""

    terms: str
    widens: bool
    totals: str
    result: str


@cache
def _plan(source: str, result: str | None) -> _Plan:
    if result is None and "float" not in source:
        result = "uint64" if source.startswith("u") else "int64"
    result = result or source
    if _WIDENED.get(_ADDED_AS.get(source, source)) == result:
        return _Plan(source, True, result, result)
    if result == "bool":
        return _Plan(result, True, "int64", result)
    return _Plan(result, False, _ADDED_AS.get(result, result), result)


def _terms(library: Library, array: Array, dtype: Any) -> tuple[Array, _Plan]:
    result = None if dtype is None else library.dtype_named(dtype)
    plan = _plan(library.dtype(array), result)
    return library.astype(array, plan.terms), plan


def sum(
    a: Array,
    axis: int | Sequence[int] | None = None,
    dtype: Any = None,
    out: None = None,
    keepdims: bool = False,
    initial: None = None,
    where: bool = True,
    *,
    device: str = "auto",
) -> Array:
    """The sum of the items, or along some axes, as from ``numpy.sum``.

    Integers are added in 64 bits unless ``dtype`` is given, and wrap. Floats keep
    their dtype, but those of 16 bits are added in 32.
    """
    if out is not None or initial is not None or where is not True:
        raise unsupported("out, initial and where")
    library = library_of(device, a)
    terms, plan = _terms(library, library.adopt(a), dtype)
    rows = Rows(library, terms, axis)
    totals = library.empty(rows.outer, plan.totals)
    rows.run(Call.sum(plan.widens), totals)
    return rows.reduced(library.astype(totals, plan.result), keepdims)


def cumsum(
    a: Array,
    axis: int | None = None,
    dtype: Any = None,
    out: None = None,
    *,
    device: str = "auto",
) -> Array:
    """The running sums, as from ``numpy.cumsum``, with the dtypes of ``sum``.

    The kernels group floats differently from one position to the next, so the sums of
    items that are all positive can still step down by a rounding error.
    """
    if out is not None:
        raise unsupported("out")
    library = library_of(device, a)
    terms, plan = _terms(library, library.adopt(a), dtype)
    rows = Rows(library, terms, one_axis(axis))
    totals = rows.empty(plan.totals)
    rows.run(Call.cumsum(plan.widens), totals)
    return rows.in_place(library.astype(totals, plan.result))


def segment_sum(
    values: Array,
    offsets: Array,
    *,
    dtype: Any = None,
    check: bool = True,
    device: str = "auto",
) -> Array:
    """The sum of each ``values[offsets[i]:offsets[i + 1]]``, with the dtypes of ``sum``.

    An empty segment gives 0. Offsets that descend, or lie outside ``values``, raise
    ``ValueError``. On a GPU array the host waits to learn that, unless ``check`` is
    false; bad offsets then give all zeros.
    """
    library = library_of(device, values, offsets)
    terms, plan = _terms(library, vector("values", library.adopt(values)), dtype)
    groups, count = segments(library, offsets, check)
    # Nothing is written if the offsets are bad.
    totals = (
        library.empty((count,), plan.totals)
        if check
        else library.full((count,), 0, plan.totals)
    )
    library.run(Call.sum(plan.widens), [terms], [totals], groups, waits=bool(check))
    return library.astype(totals, plan.result)
