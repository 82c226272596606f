"""The frames' Gram matrix as a planet of any flux is added."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from ringpool.arrays import Floats, Indices
from ringpool.engine.planets import Track
from ringpool.engine.tiles import add, copy

_MOST_FRAMES_TO_FORM = 1000
"""Beyond this, forming the n-by-n terms costs more than going through the pixels each time."""


class GramSeries(NamedTuple):
    """G(c) = X X' + c (X S' + S X') + c^2 S S', with S mean-subtracted like X."""

    constant: Floats
    linear: Floats
    square: Floats

    def at(self, contrast: float) -> Floats:
        return _polynomial(*self, contrast)


class Perturbation:
    """A planet in the frames. ``gram`` is X X' over some pixels, to which ``track`` must be cut."""

    def __init__(self, gram: Floats, data: Floats, track: Track) -> None:
        self.gram, self._data, self._track = gram, data, track

    @cached_property
    def series(self) -> GramSeries:
        track = self._track
        # NumPy sorts short integers by radix.
        order = np.argsort((track.spans[:, 0] + track.spans[:, 1]).astype(np.uint16), kind="stable")
        linear, square = _products(self._data, track.pixels, track.values, track.spans, order)
        linear -= linear.mean(0)
        linear += linear.T.copy()
        square -= square.mean(0)
        square -= square.mean(1, keepdims=True)
        return GramSeries(self.gram, linear, square)

    @cached_property
    def power(self) -> float:
        """The trace of S S'."""
        values = self._track.values
        return float(np.vdot(values, values) - np.square(values.sum(1)).sum() / len(self.gram))

    @cached_property
    def _star(self) -> Floats:
        return self._data[self._track.pixels]

    def times(self, rows: Floats) -> tuple[Floats, Floats]:
        """Rows of zero mean times the linear and the square term."""
        if len(self.gram) <= _MOST_FRAMES_TO_FORM:
            return rows @ self.series.linear, rows @ self.series.square
        star, planet = self._star, self._track.values
        on_planet = rows @ planet.T
        linear, square = on_planet @ star + rows @ star.T @ planet, on_planet @ planet
        return linear - linear.mean(1, keepdims=True), square - square.mean(1, keepdims=True)


@njit(cache=True)
def _polynomial(constant: Floats, linear: Floats, square: Floats, x: float) -> Floats:
    return constant + x * (linear + x * square)


@njit(cache=True)
def _products(
    data: Floats, pixels: Indices, values: Floats, spans: Indices, order: Indices
) -> tuple[Floats, Floats]:
    """S X' and S S'. ``order`` brings pixels together that the planet passes at one time."""
    n = values.shape[1]
    linear, square = np.zeros((n, n)), np.zeros((n, n))
    step = 48 + n // 3
    both_room, planet_room = np.empty(2 * step * n), np.empty(step * n)
    out_room = np.empty(2 * n * n)
    for start in range(0, len(order), step):
        group, first, last = order[start : start + step], n, 0
        for slot in group:
            first, last = min(first, spans[slot, 0]), max(last, spans[slot, 1])
        if last <= first:
            continue
        width = last - first
        both = both_room[: len(group) * (n + width)].reshape(-1, n + width)
        planet = planet_room[: len(group) * width].reshape(-1, width)
        for i, slot in enumerate(group):
            copy(data[pixels[slot]], both[i])
            for j in range(width):
                both[i, uint64(n + j)] = planet[i, j] = values[uint64(slot), uint64(first + j)]
        block = np.dot(planet.T, both, out_room[: width * (n + width)].reshape(width, -1))
        for i in range(width):
            add(block[i, :n], linear[first + i])
            add(block[i, n:], square[first + i, first:])
    return linear, square
