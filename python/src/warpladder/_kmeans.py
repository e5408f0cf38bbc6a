"""k-means, as a scikit-learn estimator."""

import warnings
from collections.abc import Callable, Iterator
from math import inf
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from . import _native
from ._arguments import unsupported
from ._estimator import ConvergenceWarning, Estimator, NotFittedError, validate_data
from ._libraries import Array, Library, NumPy, library_of, refuse_foreign

# The most values that a batch of host points, or of distances, holds.
_BATCH = 2**24
_HOST = NumPy("cpu")


class _Run(NamedTuple):
    inertia: float
    centers: bytes
    labels: Array
    iterations: int
    empty_clusters: int


class KMeans(Estimator):
    """k-means by Lloyd's algorithm, with the interface of ``sklearn.cluster.KMeans``.

    Arrays that it makes are of the same kind as ``X``, on the same device. Every
    method waits for its result, and Ctrl-C stops a fit.

    Parameters
    ----------
    n_clusters : int
    init : "k-means++", "random", an array of centers, or a function
        The function gets ``(X, n_clusters, random_state=...)``, and gives the centers.
    n_init : int or "auto"
        The number of runs, of which the least inertia wins. "auto" is 10 for "random"
        or a function, and otherwise 1.
    max_iter : int
    tol : float
        A run ends when the centers' squared moves add up to no more than this times
        the mean variance of the features.
    verbose : int
        If not 0, each iteration's inertia is printed.
    random_state : int, numpy.random.RandomState or None
    copy_x : bool
        Either way ``X`` is never changed.
    algorithm : "lloyd"
    device : str
        Where arrays in host memory are worked on: "auto", "cuda:N", "sim" or "cpu".

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : int32 array of shape (n_samples,)
    inertia_ : float
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : array of str, if scikit-learn is installed and ``X`` had names
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Literal["k-means++", "random"]
        | Callable[..., Array]
        | Array = "k-means++",
        n_init: int | Literal["auto"] = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: Literal["lloyd"] = "lloyd",
        device: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.device = device

    def fit(self, X: Array, y: object = None, sample_weight: Array = None) -> Self:
        """Finds the clusters of the rows of ``X``. ``y`` is only there for pipelines."""
        self._check_parameters()
        library, X = self._points(X, reset=True)
        (n, d), k = X.shape, self.n_clusters
        if n < k:
            raise ValueError(f"n_samples={n} should be >= n_clusters={k}")
        weights = _weights(library, X, sample_weight)

        starts = self._starts(library, X, weights)
        runs = (self._run(library, X, weights, *start) for start in starts)
        best = min(runs, key=lambda run: run.inertia)
        centers = np.frombuffer(best.centers).reshape(k, d)
        self.cluster_centers_ = library.adopt(centers.astype(_real_dtype(library, X)))
        self.labels_, self.inertia_ = best.labels, best.inertia
        self.n_iter_, self._n_features_out = best.iterations, k
        if best.empty_clusters:
            warnings.warn(
                f"Number of distinct clusters ({k - best.empty_clusters}) found "
                f"smaller than n_clusters ({k}). X may have duplicate points.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def fit_predict(
        self, X: Array, y: object = None, sample_weight: Array = None
    ) -> Array:
        """Fits, and gives each row's cluster."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(
        self, X: Array, y: object = None, sample_weight: Array = None
    ) -> Array:
        """Fits, and gives each row's distance to every center."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: Array) -> Array:
        """The nearest center to each row. A tie goes to the first."""
        return _nearest(*self._new_points(X))[0]

    def score(self, X: Array, y: object = None, sample_weight: Array = None) -> float:
        """Minus the sum of the rows' squared distances to their nearest centers."""
        library, X, centers = self._new_points(X)
        weights = _weights(library, X, sample_weight)
        terms = library.astype(_nearest(library, X, centers)[1], "float64")
        return -float((terms if weights is None else terms * weights).sum().item())

    def transform(self, X: Array) -> Array:
        """The distance from each row to every center."""
        library, X, centers = self._new_points(X)
        (k, d), dtype = centers.shape, _real_dtype(library, X)
        result = library.empty((len(X), k), dtype)
        # The kernels' error grows with the norms, so they get float64 near the origin.
        middle = library.adopt(centers.mean(axis=0))
        centers = library.adopt(centers) - middle
        for rows in _batches(len(X), max(k, d)):
            points = library.astype(X[rows], "float64") - middle
            if not (abs(points) < inf).all():
                raise ValueError("X holds NaN or infinity")
            squares = library.empty((len(points), k), "float64")
            library.run(_native.Call.distances(d, k), [points, centers], [squares])
            result[rows] = library.astype(squares.clip(0, None) ** 0.5, dtype)
        return result

    def _check_parameters(self) -> None:
        _check_count("n_clusters", self.n_clusters, 2**26)
        _check_count("max_iter", self.max_iter)
        if self.n_init != "auto":
            _check_count("n_init", self.n_init)
        if not (isinstance(self.tol, Real) and 0 <= self.tol < inf):
            raise ValueError(f"tol must be finite and at least 0, not {self.tol!r}")
        if isinstance(self.init, str) and self.init not in ("k-means++", "random"):
            raise ValueError(f"init={self.init!r} is neither 'k-means++' nor 'random'")
        if str(self.algorithm) == "elkan":
            raise unsupported("algorithm='elkan'; 'lloyd' finds the same clusters")
        if self.algorithm != "lloyd":
            raise ValueError(f"algorithm must be 'lloyd', not {self.algorithm!r}")

    def _points(self, X: Array, *, reset: bool) -> tuple[Library, Array]:
        """``X`` in a dtype that the kernels take."""
        library = library_of(self.device, X)
        library.will_wait("KMeans checks its points, and follows its progress")
        if isinstance(library, NumPy):
            refuse_foreign(X)
            X = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32])
        X = library.adopt(X, has_gradient=False)
        if X.ndim != 2 or 0 in X.shape:
            shape = tuple(X.shape)
            raise ValueError(f"X must be a matrix of points, not of the shape {shape}")
        if not isinstance(library, NumPy):
            validate_data(self, X, reset=reset, skip_check_array=True)
        # On a GPU the kernels widen floats of 16 bits as they go.
        if library.gpu is None or "float" not in library.dtype(X):
            X = library.astype(X, _real_dtype(library, X))
        return library, X

    def _new_points(self, X: Array) -> tuple[Library, Array, Array]:
        """The points for a fitted estimator, and its centers in float64 on the host."""
        if not hasattr(self, "cluster_centers_"):
            raise NotFittedError("this KMeans is not fitted yet; call fit first")
        library, X = self._points(X, reset=False)
        centers = _on_host(self.cluster_centers_)
        if centers.shape[1:] != X.shape[1:]:
            raise ValueError(f"cluster_centers_ has the wrong shape, {centers.shape}")
        if centers.dtype == np.float64:
            X = library.astype(X, "float64")
        return library, X, centers.astype(np.float64)

    def _starts(
        self, library: Library, X: Array, weights: Array
    ) -> Iterator[tuple[Array, int, int]]:
        """For each call of the kernels: any first centers, a seed, and the runs."""
        init, k, random = self.init, self.n_clusters, _random(self.random_state)
        name = init if isinstance(init, str) else None
        usual = 10 if name == "random" or callable(init) else 1
        runs = usual if self.n_init == "auto" else self.n_init
        if callable(init):
            for _ in range(runs):
                yield init(X, k, random_state=random), 0, 1
        elif name is None:
            if runs > 1:
                message = f"init gives the centers, so there is 1 run and not {runs}"
                warnings.warn(message, RuntimeWarning, stacklevel=4)
            yield init, 0, 1
        elif name == "random" and weights is not None:
            odds = library.to_numpy(weights).astype(np.float64)
            if (count := np.count_nonzero(odds)) < k:
                raise ValueError(
                    f"init='random' needs {k} samples with a weight, but {count} have one"
                )
            for _ in range(runs):
                rows = random.choice(len(X), k, replace=False, p=odds / odds.sum())
                yield X[library.adopt(rows)], 0, 1
        elif isinstance(self.random_state, Integral):
            yield None, int(self.random_state), runs
        else:
            yield None, int(random.randint(2**31)), runs

    def _run(
        self,
        library: Library,
        X: Array,
        weights: Array,
        start: Array,
        seed: int,
        runs: int,
    ) -> _Run:
        shape = (self.n_clusters, X.shape[1])
        if start is not None:
            start = _on_host(start).astype(np.float64)
            if start.shape != shape:
                shapes = f"{start.shape}, and not {shape}"
                raise ValueError(f"the initial centers have the shape {shapes}")
        labels = library.empty((len(X),), "int32")
        inputs = [library.export(it) for it in (X, weights) if it is not None]
        centers, inertia, iterations, empty_clusters = _native.fit(
            library.place(),
            (inputs, [library.export(labels)], None),
            *shape,
            initial_centers=None if start is None else _HOST.export(start),
            from_random_points=isinstance(self.init, str) and self.init == "random",
            seed=seed,
            restarts=runs,
            max_iterations=self.max_iter,
            tolerance=self.tol,
            report=_print_progress if self.verbose else None,
        )
        return _Run(inertia, centers, labels, iterations, empty_clusters)


def _print_progress(iteration: int, inertia: float) -> None:
    print(f"Iteration {iteration - 1}, inertia {inertia}.")


def _check_count(name: str, count: Any, most: int = 2**32 - 1) -> None:
    if not (isinstance(count, Integral) and 1 <= int(count) <= most):
        raise ValueError(f"{name} must be an integer from 1 to {most}, not {count!r}")


def _random(state: object) -> np.random.RandomState:
    """With no state, ``numpy.random.seed`` decides."""
    if isinstance(state, Integral):
        return np.random.RandomState(int(state))
    if isinstance(state, np.random.RandomState):
        return state
    if state is None:
        return np.random.RandomState(np.random.randint(2**31))
    raise ValueError(f"random_state={state!r} is no integer, RandomState or None")


def _real_dtype(library: Library, X: Array) -> str:
    """That of the centers, the weights and the distances."""
    is_narrow = library.dtype(X) in ("float16", "bfloat16", "float32")
    return "float32" if is_narrow else "float64"


def _on_host(array: Array) -> Array:
    library = library_of("auto", array)
    return library.to_numpy(library.adopt(array, has_gradient=False))


def _weights(library: Library, X: Array, weights: Array) -> Array:
    if weights is None:
        return None
    if isinstance(weights, Real):
        weights = library.full((len(X),), float(weights), "float64")
    weights = library.adopt(weights, has_gradient=False)
    if weights.shape != (len(X),):
        shapes = f"{tuple(weights.shape)}, and not {(len(X),)}"
        raise ValueError(f"sample_weight has the shape {shapes}")
    weights = library.astype(weights, _real_dtype(library, X))
    if not (((weights >= 0) & (weights < inf)).all() and weights.any()):
        raise ValueError("sample_weight must be finite, at least 0, and not all zero")
    return weights


def _batches(rows: int, width: int) -> Iterator[slice]:
    step = max(1, _BATCH // width)
    return (slice(start, start + step) for start in range(0, rows, step))


def _nearest(library: Library, X: Array, centers: Array) -> tuple[Array, Array]:
    """Each point's label, and its squared distance to that center."""
    n, d = X.shape
    labels = library.empty((n,), "int32")
    distances = library.empty((n,), _real_dtype(library, X))
    call = _native.Call.predict(d, _HOST.export(centers))
    # Points on the host may be more than the device holds.
    for rows in _batches(n, d) if library.gpu is None else [slice(n)]:
        library.run(call, [X[rows]], [labels[rows], distances[rows]])
    return labels, distances
