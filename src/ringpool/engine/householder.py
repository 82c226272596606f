"""Making a symmetric matrix tridiagonal, and carrying vectors back from that form.

On the matrices of a short sequence, LAPACK spends half of its time on calls to BLAS.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg.lapack import dsytrd

from ringpool.arrays import Floats

_LAPACK_FROM = 110


class Reflected(NamedTuple):
    """Reflection r is I - scales[r] v v', where v[r + 1] = 1 and ``tails[r, r + 2 :]`` follows."""

    tails: Floats
    diagonal: Floats
    beside: Floats
    scales: Floats


def tridiagonalize(matrix: Floats) -> Reflected:
    """``matrix`` is overwritten. Its first axis is never turned."""
    if len(matrix) < _LAPACK_FROM:
        return Reflected(matrix, *_reflect(matrix))
    tails, diagonal, beside, scales, _ = dsytrd(matrix.T, 1, 8 * len(matrix), 1)
    return Reflected(tails.T, diagonal, beside, scales)


@njit(cache=True, fastmath=True)
def _reflect(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Each step takes v w' + w v' off the matrix, in the pass that multiplies it by the next v."""
    n = len(matrix)
    diagonal, beside, scales = np.empty(n), np.empty(n - 1), np.zeros(n - 1)
    all_v, all_w, products = np.zeros(n), np.zeros(n), np.empty(n)
    for k in range(n - 1):
        new, v, w = matrix[k, k + 1 :], all_v[k + 1 :], all_w[k + 1 :]
        own_v, own_w, square = all_v[k], all_w[k], 0.0
        diagonal[k] = matrix[k, k] - 2 * own_v * own_w
        for j in range(len(new)):
            new[j] -= own_v * w[j] + own_w * v[j]
            square += new[j] * new[j]
        beside[k] = -np.copysign(np.sqrt(square), new[0])
        if square > 0:
            scales[k], factor = 1 - new[0] / beside[k], 1 / (new[0] - beside[k])
            for j in range(len(new)):
                new[j] *= factor
        new[0], along = 1.0, 0.0
        for i in range(len(new)):
            row, own_v, own_w, product = matrix[k + 1 + i, k + 1 :], v[i], w[i], 0.0
            for j in range(len(new)):
                value = row[j] - own_v * w[j] - own_w * v[j]
                row[j], product = value, product + value * new[j]
            products[i] = scales[k] * product
            along += products[i] * new[i]
        along *= scales[k] / 2
        for j in range(len(new)):
            v[j], w[j] = new[j], products[j] - along * new[j]
    diagonal[-1] = matrix[-1, -1] - 2 * all_v[-1] * all_w[-1]
    return diagonal, beside, scales


@njit(cache=True, fastmath=True)
def carry_back(tails: Floats, scales: Floats, columns: Floats) -> Floats:
    """Vectors as rows, from ``columns`` in the tridiagonal basis, which may end early."""
    n, count = len(tails), columns.shape[1]
    width = (count + 3) // 4 * 4
    vectors = np.zeros((n + 1, width))
    for i in range(len(columns)):
        for j in range(count):
            vectors[i, j] = columns[i, j]
    v, w, on_v, on_w = np.zeros(n + 1), np.zeros(n + 1), np.empty(width), np.empty(width)
    # Two reflections and two rows at a time halve the loads and stores.
    for r in range(len(columns) - 2, -1, -2):
        v[r + 1], w[r], on_v[:], on_w[:], overlap = 1, 1, 0, 0, 0.0
        for i in range(r + 1, n):
            v[i], w[i] = tails[r, i] if i > r + 1 else 1, tails[r - 1, i] if r else 0
        for i in range(r, n, 2):
            upper, lower, a, b, c, d = vectors[i], vectors[i + 1], v[i], v[i + 1], w[i], w[i + 1]
            overlap += a * c + b * d
            for j in range(width):
                on_v[j] += a * upper[j] + b * lower[j]
                on_w[j] += c * upper[j] + d * lower[j]
        first, second = scales[r], scales[r - 1] if r else 0.0
        for j in range(width):
            on_v[j] *= first
            on_w[j] = second * (on_w[j] - overlap * on_v[j])
        for i in range(r, n):
            row, a, c = vectors[i], v[i], w[i]
            for j in range(width):
                row[j] -= a * on_v[j] + c * on_w[j]
    return vectors[:n, :count].T.copy()
