"""Two ways to model a frame by its references, both from the Gram matrix alone."""

import numpy as np
from numba import njit

from ringpool.arrays import Floats, Indices
from ringpool.engine.householder import carry_back, tridiagonalize
from ringpool.engine.mixing import Mixer
from ringpool.engine.references import References
from ringpool.engine.tridiagonal import strongest

_ROUNDING = 1e-13
"""A share of a Gram matrix below this is rounding: the frames are dependent there."""


def component_mixer(references: References, counts: tuple[int, ...]) -> Mixer:
    """Subtract the projection on the strongest components of each frame's references."""
    wanted = np.array(counts)

    def mix(gram: Floats, frames: slice) -> Floats:
        rows = np.zeros((frames.stop - frames.start, len(counts), len(gram)))
        for row, frame in zip(rows, range(frames.start, frames.stop), strict=True):
            own = references.frames[frame, : references.counts[frame]]
            # With the frame in the first row, the first reflection turns its products with the
            # references onto one axis, and no eigenvector has to be carried back by itself.
            tails, diagonal, beside, scales = tridiagonalize(_bordered(gram, frame, own))
            values, vectors = strongest(diagonal[1:], beside[1:], counts[-1])
            models = carry_back(tails, scales, _models(values, vectors, beside[0], wanted))
            row[:, own] = -models[:, 1:]
            row[:, frame] = 1
        # Rows that add up to zero take the mean out of a planet's track, so it can stay sparse.
        return rows - rows.mean(-1, keepdims=True)

    return mix


def least_squares_mixer(references: References) -> Mixer:
    """Subtract the combination of each frame's references that leaves the least."""

    def mix(gram: Floats, frames: slice) -> Floats:
        own = references.frames[frames], references.counts[frames]
        return _least_squares(gram, *own, frames.start)[:, None]

    return mix


@njit(cache=True)
def _bordered(gram: Floats, frame: int, references: Indices) -> Floats:
    """The Gram matrix of a frame and its references."""
    own = np.append(frame, references).astype(np.uint64)
    matrix = np.empty((len(own), len(own)))
    for i in range(len(own)):
        source = gram[own[i]]
        for j in range(len(own)):
            matrix[i, j] = source[own[j]]
    return matrix


@njit(cache=True, fastmath=True)
def _models(values: Floats, vectors: Floats, length: float, counts: Indices) -> Floats:
    """A column for each count: the coefficients in the tridiagonal basis, after the frame's own."""
    shares = np.zeros(len(values))
    for j, value in enumerate(values):
        if value > _ROUNDING * values[0]:
            shares[j] = length * vectors[0, j] / value
    models = np.zeros((1 + len(vectors), len(counts)))
    for i in range(len(vectors)):
        total, done = 0.0, 0
        for place, count in enumerate(counts):
            for j in range(done, count):
                total += shares[j] * vectors[i, j]
            models[1 + i, place], done = total, count
    return models


@njit(cache=True, fastmath=True)
def _least_squares(gram: Floats, references: Indices, counts: Indices, first: int) -> Floats:
    """Cholesky's method, which here skips a reference that those before it already span."""
    rows = np.zeros((len(counts), len(gram)))
    size = counts.max() + 1
    lower, scales, own = np.empty((size, size)), np.empty(size), np.empty(size, np.int64)
    for frame, count in enumerate(counts):
        # With the frame itself as the last row, the factor also holds the forward substitution.
        own[:count], own[count] = references[frame, :count], first + frame
        for i in range(count + 1):
            row = lower[i]
            for j in range(i + 1):
                rest, other = gram[own[i], own[j]], lower[j]
                for k in range(j):
                    rest -= row[k] * other[k]
                if j < i:
                    row[j] = rest * scales[j]
                else:
                    scales[i] = 1 / np.sqrt(rest) if rest > _ROUNDING * gram[own[i], own[i]] else 0
        solution = lower[count]
        for i in range(count - 1, -1, -1):
            share = solution[i] * scales[i]
            rows[frame, own[i]] = -share
            for k in range(i):
                solution[k] -= share * lower[i, k]
        rows[frame, first + frame] = 1
    return rows
