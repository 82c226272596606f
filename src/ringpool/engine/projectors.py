"""Aperture sums for short sequences, as inner products of packed lower triangles.

The projector on each group of components is symmetric, so the matrix M of an aperture is folded
onto its lower triangle. Row i of a triangle starts at i (i + 1) / 2.
"""

from collections.abc import Iterable

import numpy as np
from numba import njit, uint64

from ringpool.arrays import Floats, Indices

_BLOCK = 1024
"""This many values of three apertures stay in the fastest cache."""


def residual_sums(
    star: Floats, planet: Floats, contrasts: Floats, modes: Iterable[Floats], counts: Indices
) -> Floats:
    """(contrast, count, aperture), from the folded W X' and W S' and each contrast's modes."""
    projectors = np.empty((len(contrasts), len(counts), star.shape[1]))
    for out, own in zip(projectors, modes, strict=True):
        _partial_projectors(own, counts, out)
    frames = np.arange(own.shape[1])
    diagonal = frames * (frames + 3) // 2
    traces = star[:, diagonal].sum(1) + contrasts[:, None] * planet[:, diagonal].sum(1)
    return traces[:, None] - _removed(star, planet, contrasts, projectors).cumsum(1)


@njit(cache=True, fastmath=True)
def _partial_projectors(modes: Floats, counts: Indices, out: Floats) -> None:
    """For each count, the lower triangle of what it adds to the projector of the count before."""
    start = 0
    for row, count in enumerate(counts):
        for first in range(start, count + 1, 5):
            _add_five(modes[first : count + 1], first > start, out[row])
        start = count + 1


@njit(cache=True, fastmath=True)
def _add_five(modes: Floats, keep: bool, out: Floats) -> None:
    """The projector on the first five modes. Where there are fewer, repeats count as zero."""
    n, size = modes.shape[1], len(modes)
    a, b, c, d, e = modes[0], modes[1 % size], modes[2 % size], modes[3 % size], modes[4 % size]
    for i in range(n):
        p, q, r = a[i], b[i] * (size > 1), c[i] * (size > 2)
        s, t, line = d[i] * (size > 3), e[i] * (size > 4), uint64(i * (i + 1) // 2)
        for j in range(uint64(i + 1)):
            added = p * a[j] + q * b[j] + r * c[j] + s * d[j] + t * e[j]
            out[line + j] = out[line + j] + added if keep else added


@njit(cache=True, fastmath=True)
def _removed(star: Floats, planet: Floats, contrasts: Floats, projectors: Floats) -> Floats:
    """Adding the planet first halves the work, but leaves products too narrow for BLAS."""
    apertures, counts = len(star), projectors.shape[1]
    sums, both = np.zeros((len(contrasts), counts + 3, apertures + 2)), np.zeros((3, _BLOCK))
    for start in range(0, star.shape[1], _BLOCK):
        size = min(_BLOCK, star.shape[1] - start)
        for first in range(0, apertures, 3):
            for trial, contrast in enumerate(contrasts):
                for row in range(min(3, apertures - first)):
                    x, s = star[first + row, start:], planet[first + row, start:]
                    for i in range(size):
                        both[row, i] = x[i] + contrast * s[i]
                for count in range(0, counts, 4):
                    four = _four_by_three(projectors[trial], count, start, both, size)
                    for k in range(12):
                        sums[trial, count + k // 3, first + k % 3] += four[k]
    return sums[:, :counts, :apertures]


@njit(cache=True, fastmath=True, inline="always")
def _four_by_three(
    rows: Floats, first: int, start: int, columns: Floats, size: int
) -> tuple[float, ...]:
    """Twelve inner products, which is as many as stay in registers. The last row may repeat."""
    last = len(rows) - 1
    a, b = rows[first, start:], rows[min(first + 1, last), start:]
    c, d = rows[min(first + 2, last), start:], rows[min(first + 3, last), start:]
    ax = ay = az = bx = by = bz = cx = cy = cz = dx = dy = dz = 0.0
    for i in range(size):
        x, y, z = columns[0, i], columns[1, i], columns[2, i]
        ax, ay, az = ax + a[i] * x, ay + a[i] * y, az + a[i] * z
        bx, by, bz = bx + b[i] * x, by + b[i] * y, bz + b[i] * z
        cx, cy, cz = cx + c[i] * x, cy + c[i] * y, cz + c[i] * z
        dx, dy, dz = dx + d[i] * x, dy + d[i] * y, dz + d[i] * z
    return ax, ay, az, bx, by, bz, cx, cy, cz, dx, dy, dz
