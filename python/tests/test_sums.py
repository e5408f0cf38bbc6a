import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from .data import (
    FLOATS,
    INTEGERS,
    arrays,
    axes,
    generators,
    layouts,
    lengths,
    offsets_within,
    same,
    shapes,
)


def exact_terms(shapes=shapes):
    """Terms whose sum is the same in any order."""
    integers = arrays(st.sampled_from([*INTEGERS, "bool"]), shapes)
    return integers | arrays(st.sampled_from(FLOATS), shapes, kinds=["few"])


@given(a=exact_terms(), layout=layouts, keepdims=st.booleans(), data=st.data())
def test_sum(on, a, layout, keepdims, data):
    several = st.lists(st.integers(0, a.ndim - 1), unique=True).map(tuple)
    axis = data.draw(axes(a) | several)
    found = on.call("sum", on.view(a, layout), axis, keepdims=keepdims)
    same(found, np.sum(a, axis, keepdims=keepdims))


@given(a=exact_terms(), layout=layouts, data=st.data())
def test_cumsum(on, a, layout, data):
    axis = data.draw(axes(a))
    same(on.call("cumsum", on.view(a, layout), axis), np.cumsum(a, axis))


@given(
    a=arrays(st.sampled_from([*INTEGERS, "bool"]), lengths),
    dtype=st.sampled_from([*INTEGERS, "bool"]),
)
def test_a_given_dtype_wraps(on, a, dtype):
    same(on.call("sum", a, dtype=dtype), np.sum(a, dtype=dtype))
    same(on.call("cumsum", a, dtype=dtype), np.cumsum(a, dtype=dtype))


@given(a=exact_terms(lengths), random=generators, segments=st.integers(0, 90))
def test_segment_sum(on, a, random, segments):
    offsets = offsets_within(random, len(a), segments)
    sums = [part.sum() for part in np.split(a, offsets)[1:-1]]
    expected = np.array(sums, a[:0].sum().dtype)
    same(on.call("segment_sum", a, offsets), expected)
    same(on.call("segment_sum", a, offsets, check=False), expected)


@pytest.mark.parametrize(
    ("source", "dtype"),
    [(it, None) for it in FLOATS] + [("float32", "float64"), ("int16", "float32")],
)
def test_floats_lose_little(on, source, dtype):
    a = (np.random.default_rng(0).random(30_000) * 2).astype(source)
    exact, result = np.cumsum(a, dtype=np.longdouble), np.dtype(dtype or source)
    for name, expected in [("cumsum", exact), ("sum", exact[-1])]:
        found = on.call(name, a, dtype=dtype)
        assert found.dtype == result
        # NumPy's own running sum of float16 sticks at 4,096.
        np.testing.assert_allclose(found, expected, rtol=8 * np.finfo(result).eps)


def test_every_half_is_widened_exactly(on):
    halves = np.arange(2**16, dtype="uint16").view("float16")
    halves = halves[:: 61 if on.is_simulated else 1]
    with np.errstate(invalid="ignore"):
        expected = halves.astype("float64")
    same(on.call("sum", halves[:, None], 1, "float64"), expected)


def test_nans_and_infinities_spread(on):
    a = np.array([1, np.inf, 2, -np.inf, 3], "float32")
    same(on.call("cumsum", a), np.array([1, np.inf, np.inf, np.nan, np.nan], "float32"))
