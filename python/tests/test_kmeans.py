import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import cluster
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import warpladder as wl

from .data import generators, layouts, same

CANNOT_PASS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a seed draws other first centers from repeated rows than from weighted ones, "
        "as in scikit-learn's own KMeans"
    )
}


def blobs(random, k, d, n=150):
    return random.normal(0, 20, (k, d))[np.arange(n) % k] + random.normal(0, 1, (n, d))


@settings(max_examples=12)
@given(
    random=generators,
    k=st.integers(1, 6),
    d=st.sampled_from([1, 3, 20]),
    dtype=st.sampled_from(["float32", "float64"]),
    layout=layouts,
    is_weighted=st.booleans(),
)
def test_from_the_same_centers_it_is_scikit_learns(
    on, random, k, d, dtype, layout, is_weighted
):
    X, new = (blobs(random, k, d).astype(dtype) for _ in range(2))
    weights = random.random(len(X)) if is_weighted else None
    theirs = cluster.KMeans(k, init=X[:k]).fit(X, sample_weight=weights)
    ours = wl.KMeans(k, init=on.put(X[:k]), device=on.device)
    ours.fit(on.view(X, layout), sample_weight=weights)
    ours = pickle.loads(pickle.dumps(ours))

    def close(found, expected):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-3, strict=True)

    same(on.get(ours.labels_), theirs.labels_)
    assert (ours.n_iter_, ours.n_features_in_) == (theirs.n_iter_, d)
    close(on.get(ours.cluster_centers_), theirs.cluster_centers_)
    close(ours.inertia_, theirs.inertia_)
    same(on.get(ours.predict(on.put(new))), theirs.predict(new))
    same(ours.predict(new), theirs.predict(new))
    close(on.get(ours.transform(on.put(new))), theirs.transform(new))
    score = ours.score(on.put(new), sample_weight=weights)
    close(score, theirs.score(new, sample_weight=weights))


def first_rows(X, k, random_state):
    return X[random_state.randint(100) :][:k]


@pytest.mark.parametrize("init", ["k-means++", "random", first_rows])
@pytest.mark.parametrize("weights", [None, 2.0])
def test_each_start_finds_the_clusters_and_repeats(on, init, weights):
    X = blobs(np.random.default_rng(1), 3, 4)
    least = cluster.KMeans(3, init=X[:3]).fit(X, sample_weight=weights).inertia_
    model = wl.KMeans(3, init=init, random_state=5, device=on.device)
    labels = on.get(model.fit_predict(on.put(X), sample_weight=weights))
    assert model.inertia_ == pytest.approx(least)
    same(on.get(clone(model).fit_predict(on.put(X), sample_weight=weights)), labels)


@pytest.mark.parametrize("dtype", ["float16", "int32"])
def test_other_dtypes(on, dtype):
    X = np.array([[0, 0], [0, 2], [9, 0], [9, 2]], dtype)
    model = wl.KMeans(2, init=X[1:3], device=on.device).fit(on.put(X))
    assert on.get(model.cluster_centers_).tolist() == [[0, 1], [9, 1]]
    assert on.get(model.predict(on.put(X))).tolist() == [0, 0, 1, 1]
    assert model.score(on.put(X)) == -4


def test_distances_keep_their_digits_far_from_the_origin(on):
    X = np.array([[0, 0], [3, 4]], "float32") + 1e6
    model = wl.KMeans(2, init=X, device=on.device)
    found = on.get(model.fit_transform(on.put(X)))
    np.testing.assert_allclose(found, [[0, 5], [5, 0]], atol=1e-5)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(on_numpy):
    model = wl.KMeans(2, n_init=1, max_iter=20, device=on_numpy.device)
    results = check_estimator(model, expected_failed_checks=CANNOT_PASS, on_fail=None)
    assert [it for it in results if it["status"] == "failed"] == []
    assert sum(it["status"] == "passed" for it in results) > 50


def test_in_a_pipeline_with_names(on_numpy):
    X = pd.DataFrame(blobs(np.random.default_rng(1), 2, 2), columns=["x", "y"])
    model = wl.KMeans(2, random_state=0, device=on_numpy.device)
    pipeline = make_pipeline(StandardScaler(), model).set_output(transform="pandas")
    assert list(pipeline.fit_transform(X).columns) == ["kmeans0", "kmeans1"]
    assert list(model.feature_names_in_) == ["x", "y"]
    same(pipeline.predict(X), model.labels_)
    assert set(model.get_params()) == {"device", *cluster.KMeans().get_params()}


def test_refusals_and_warnings(on, capsys):
    X = np.array([[0.0], [0.0], [1.0]])
    for options, points, weights, error, words in [
        ({"n_clusters": 4}, X, None, ValueError, "n_samples=3"),
        ({"n_clusters": 0}, X, None, ValueError, "n_clusters"),
        ({"max_iter": 2**40}, X, None, ValueError, "max_iter"),
        ({"tol": np.nan}, X, None, ValueError, "tol"),
        ({"init": "best"}, X, None, ValueError, "best"),
        ({"init": X}, X, None, ValueError, "shape"),
        ({"init": X[1:] * np.nan}, X, None, ValueError, "NaN"),
        ({"random_state": "x"}, X, None, ValueError, "random_state"),
        ({"algorithm": "elkan"}, X, None, NotImplementedError, "elkan"),
        ({}, X * np.nan, None, ValueError, "NaN"),
        ({}, [[-1e200], [0], [1e200]], None, ValueError, "overflow"),
        ({}, X[0], None, ValueError, "2D|matrix"),
        ({}, X, [1, -1, 1], ValueError, "at least 0"),
        ({}, X, [1, 1], ValueError, "shape"),
        ({"init": "random"}, X, [0, 0, 1], ValueError, "2 samples with a weight"),
    ]:
        model = wl.KMeans(2, device=on.device).set_params(**options)
        with pytest.raises(error, match=words):
            model.fit(on.put(points), sample_weight=weights)
        with pytest.raises(NotFittedError):
            model.predict(on.put(X))
    with pytest.warns(ConvergenceWarning, match=r"clusters \(2\)"):
        model = wl.KMeans(3, verbose=1, device=on.device).fit(on.put(X))
    assert capsys.readouterr().out.startswith("Iteration 0, inertia 0.0.\n")
    for method in (model.predict, model.transform, model.score):
        with pytest.raises(ValueError, match="NaN"):
            method(on.put(X * np.nan))
        with pytest.raises(ValueError, match="features"):
            method(on.put(X.T))


def test_ctrl_c_stops_a_fit_which_lets_other_threads_run(on):
    # Left alone, it would take minutes or more.
    runs = 2**17 if on.is_simulated else 2**31
    model = wl.KMeans(2, n_init=runs, device=on.device)
    X = on.put(np.random.default_rng(0).random((60, 1)))
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            model.fit(X)
    finally:
        signal.signal(signal.SIGINT, before)
    assert model.set_params(n_init=1).fit(X).n_iter_ > 0


def test_without_scikit_learn():
    program = """
import pickle, sys
sys.modules["sklearn"] = None
import warpladder as wl
model = wl.KMeans(device="sim").set_params(n_clusters=2, init=[[0], [9]])
model = pickle.loads(pickle.dumps(model.fit([[0], [2], [9]])))
print(model.predict([[8], [3]]), model.transform([[3]]), model.get_params()["tol"])
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "[1 0] [[2. 6.]] 0.0001\n"
