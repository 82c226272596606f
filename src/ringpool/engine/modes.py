"""The principal components in time of centred frames, from their Gram matrix."""

import numpy as np
from numba import njit
from scipy.linalg import eigh
from scipy.linalg.blas import dsymv

from ringpool.arrays import Floats
from ringpool.engine.householder import carry_back, tridiagonalize
from ringpool.engine.tridiagonal import strongest


def temporal_modes(gram: Floats, count: int) -> Floats:
    """Rows: the constant mode, then the ``count`` strongest components."""
    n, lifted = len(gram), _lifted(gram)
    if n <= 500:
        return _through_tridiagonal(lifted, count + 1)
    if n > 25 * (count + 10):
        return _lanczos(lifted, count + 1)
    wanted = n - count - 1, n - 1
    vectors = eigh(lifted.T, subset_by_index=wanted, overwrite_a=True, check_finite=False)[1]
    return np.ascontiguousarray(vectors.T[::-1])


def spectrum(gram: Floats) -> tuple[Floats, Floats]:
    """The power of every component, strongest first, and the components as rows."""
    values, vectors = eigh(_lifted(gram).T, overwrite_a=True, check_finite=False, driver="evd")
    return values[-2::-1], np.ascontiguousarray(vectors.T[-2::-1])


@njit(cache=True)
def _lifted(gram: Floats) -> Floats:
    """Lifting the constant mode to the top makes mean subtraction part of the projection.

    A planet's track can then stay sparse, and that mode stays out of the components at any rank.
    """
    power = np.trace(gram)
    return gram + 2 * (power if power else 1.0) / len(gram)


def _through_tridiagonal(matrix: Floats, count: int) -> Floats:
    """LAPACK's own driver would carry all n vectors back from the tridiagonal form."""
    tails, diagonal, beside, scales = tridiagonalize(matrix)
    return carry_back(tails, scales, strongest(diagonal, beside, count)[1])


def _lanczos(matrix: Floats, count: int) -> Floats:
    """ARPACK iterates until its residuals are down to rounding, and raises if they are not."""
    from scipy.sparse.linalg import LinearOperator, eigsh  # Short sequences are spared the import.

    matrix /= np.trace(matrix)  # ARPACK's test has an absolute floor, which small units would meet.
    times = LinearOperator(matrix.shape, lambda vector: dsymv(1.0, matrix.T, vector), dtype=float)
    first = np.random.default_rng(0).standard_normal(len(matrix))
    vectors = eigsh(times, count, which="LA", v0=first, ncv=3 * count + 10)[1]
    return np.ascontiguousarray(vectors.T[::-1])
