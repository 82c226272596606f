"""The strongest eigenvectors of a Gram matrix that LAPACK has made tridiagonal."""

import numpy as np
from numba import njit
from scipy.linalg.lapack import dsterf, dstevd

from ringpool.arrays import Floats

_ROUNDING = 2.2e-16
_TOLERANCE = 1e-7
"""The most that rounding may change a vector's share of a frame, in units of the weakest's."""


def strongest(diagonal: Floats, beside: Floats, count: int) -> tuple[Floats, Floats]:
    """Falling eigenvalues, and their vectors as columns, which may end early where zeros follow.

    Tridiagonalising is Lanczos's iteration, so the strong vectors tend to die out in the leading
    block. It is used if they do, to rounding, and if the rest holds no stronger one.
    """
    size = 2 * count + 20
    if size < 0.7 * len(diagonal):
        values, vectors = _solve(diagonal[:size], beside[: size - 1], count)
        leak = abs(beside[size - 1] * vectors[-1]).max()
        level = (values[count - 1] + values[count]) / 2
        if leak < 1e-12 * level and _count_above(diagonal, beside, level) == count:
            return values[:count], vectors
    values, vectors = _solve(diagonal, beside, count)
    return values[:count], vectors


def _solve(diagonal: Floats, beside: Floats, count: int) -> tuple[Floats, Floats]:
    """All values and the first vectors. LAPACK's vectors take twice as long, but need no gaps."""
    if len(beside):
        values, failed = dsterf(diagonal, beside)
        values = values[::-1].copy()
        if not failed and _well_apart(values, count):
            return values, _twisted(diagonal, beside, values[:count])
    values, vectors, failed = dstevd(diagonal, beside if len(beside) else [0.0])
    if failed:
        raise np.linalg.LinAlgError("the principal components did not converge")
    return values[::-1].copy(), vectors[:, ::-1][:, :count].copy()


@njit(cache=True, error_model="numpy")
def _well_apart(values: Floats, count: int) -> bool:
    """A vector that is found by itself is turned by the matrix's rounding over its value's gap."""
    for j in range(min(count, len(values) - 1)):
        turn = _ROUNDING * values[0] / (values[j] - values[j + 1])
        if not turn * np.sqrt(values[j] / values[count - 1]) < _TOLERANCE:
            return False
    return values[count - 1] > 0


@njit(cache=True, error_model="numpy")
def _twisted(diagonal: Floats, beside: Floats, values: Floats) -> Floats:
    """Fernando's (1997) twisted factorisation, for all values side by side.

    Elimination from each end gives the ratio of neighbouring entries. The two meet where the
    equation that is left over is best met, which is near the vector's largest entry.
    """
    n, count = len(diagonal), len(values)
    down, up, vectors = np.zeros((n + 1, count)), np.zeros((n + 1, count)), np.zeros((n, count))
    links, tiny = np.zeros(n + 1), _ROUNDING * _ROUNDING * values[0]
    links[1:n] = beside
    for i in range(n):
        _eliminate(diagonal[i], values, links[i], down[i], links[i + 1], tiny, down[i + 1])
        k = n - 1 - i
        _eliminate(diagonal[k], values, links[k + 1], up[k + 1], links[k], tiny, up[k])
    least, twist = np.full(count, np.inf), np.zeros(count, np.int64)
    for i in range(n):
        for j in range(count):
            left = abs(
                diagonal[i] - values[j] + links[i] * down[i, j] + links[i + 1] * up[i + 1, j]
            )
            twist[j] = i if left < least[j] else twist[j]
            least[j] = min(left, least[j])
    entries, squares = np.zeros(count), np.zeros(count)
    for i in range(n):
        for j in range(count):
            vectors[i, j] = entries[j] = 1.0 if twist[j] == i else up[i, j] * entries[j]
    for i in range(n - 1, -1, -1):
        for j in range(count):
            entries[j] = down[i + 1, j] * entries[j] if i < twist[j] else vectors[i, j]
            vectors[i, j] = entries[j]
            squares[j] += entries[j] * entries[j]
    return vectors * (1 / np.sqrt(squares))


@njit(cache=True, error_model="numpy", inline="always")
def _eliminate(
    own: float,
    values: Floats,
    behind: float,
    before: Floats,
    ahead: float,
    tiny: float,
    out: Floats,
) -> None:
    """The ratio of each vector's entry to the next, from the ratio of the last to this one."""
    for j in range(len(values)):
        pivot = own - values[j] + behind * before[j]
        out[j] = -ahead / (pivot if abs(pivot) > tiny else tiny)


@njit(cache=True, error_model="numpy")
def _count_above(diagonal: Floats, beside: Floats, level: float) -> int:
    """Sylvester's law: as many eigenvalues lie above the level as the pivots that are positive."""
    count, pivot = 0, 1.0
    for i in range(len(diagonal)):
        pivot = diagonal[i] - level - (beside[i - 1] * beside[i - 1] / pivot if i else 0.0)
        count += pivot > 0
    return count
