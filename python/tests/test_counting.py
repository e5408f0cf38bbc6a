import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from .data import FLOATS, INTEGERS, arrays, generators, layouts, lengths, same

numbers = st.sampled_from([*FLOATS, *INTEGERS])
finite = arrays(numbers, kinds=["few", "reals"])
ends = st.sampled_from([-3, 0, 0.1, 1, 2.5, 77.7, np.float32(0.3), np.float64(3.3)])
ranges = st.tuples(ends, ends).map(lambda ends: tuple(sorted(ends)))


@given(
    x=arrays(st.sampled_from([*INTEGERS, "bool"]), lengths, kinds=["reals"]),
    layout=layouts,
    minlength=st.sampled_from([0, 5, 20_000]),
    random=generators,
)
def test_bincount(on, x, layout, minlength, random):
    x, weights = x.clip(0) if x.dtype != bool else x, random.integers(-9, 9, len(x)) / 4
    found = on.call("bincount", on.view(x, layout), minlength=minlength)
    same(found, np.bincount(x.astype(int), minlength=minlength))
    found = on.call("bincount", x, weights, minlength)
    same(found, np.bincount(x.astype(int), weights, minlength).astype(float))


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
def test_bincount_names_a_negative_item(on, dtype):
    with pytest.raises(ValueError, match="has -7$"):
        on.call("bincount", np.array([5, -7, 100], dtype))


def agrees(on, a, view, *arguments, **options):
    try:
        expected = np.histogram(a, *arguments, **options)
    except ValueError:
        with pytest.raises(ValueError, match="many bins|not finite"):
            on.call("histogram", view, *arguments, **options)
    else:
        same(on.call("histogram", view, *arguments, **options), expected)


@given(a=finite, layout=layouts, bins=st.integers(1, 300), range=st.none() | ranges)
def test_equal_bins(on, a, layout, bins, range):
    agrees(on, a, on.view(a, layout), bins, range)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(a=arrays(numbers, kinds=["extremes"]), bins=st.integers(1, 30), range=ranges)
def test_items_outside_a_range_are_not_counted(on, a, bins, range):
    agrees(on, a, a, bins, range)


@pytest.mark.parametrize("dtype", FLOATS)
def test_items_on_an_edge_and_beside_it(on, dtype):
    edges = np.histogram_bin_edges(np.zeros(0, dtype), 37, (0.1, 7.3))
    beside = [np.nextafter(edges, edges.dtype.type(to)) for to in (0, 9)]
    a = np.concatenate([edges, *beside])
    agrees(on, a, a, 37, (0.1, 7.3))
    agrees(on, a, a, 37)


@given(
    a=arrays(numbers),
    edges=arrays(numbers, st.tuples(st.integers(2, 40)), kinds=["few", "reals"]),
)
def test_given_edges(on, a, edges):
    agrees(on, a, a, np.sort(edges))


@given(a=finite, random=generators, range=st.sampled_from([None, (1, 40)]))
def test_weights_and_density(on, a, random, range):
    weights = random.integers(0, 9, a.shape).astype(random.choice(["int64", "float32"]))
    agrees(on, a, a, 7, range, weights=weights)
    with np.errstate(all="ignore"):
        for options in ({}, {"weights": weights}):
            found, _ = on.call("histogram", a, 7, range, True, **options)
            expected, _ = np.histogram(a, 7, range, True, **options)
            np.testing.assert_allclose(found, expected, rtol=1e-12, strict=True)
