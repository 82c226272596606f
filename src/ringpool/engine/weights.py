"""Apertures on the final image, expressed as sparse weights on the frames."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from ringpool.arrays import Floats, Indices
from ringpool.engine import tiles
from ringpool.engine.planets import Track
from ringpool.engine.tiles import Factor, Tiles


@dataclass(frozen=True)
class Weights:
    """W: one sparse row for each aperture and frame, over a slice of the stack's pixels."""

    starts: Indices
    pixels: Indices
    """Counted from the start of ``support``."""
    values: Floats
    support: slice
    n_frames: int

    @property
    def n_apertures(self) -> int:
        return (len(self.starts) - 1) // self.n_frames

    def sums(self, residuals: Floats) -> Floats:
        """The aperture sums of (pixel, frame) residuals that are given on ``support``."""
        return _sums(self.starts, self.pixels, self.values, self.n_frames, residuals)

    def times(self, columns: Floats) -> Floats:
        """W times (pixel, column) values on ``support``, as (aperture, frame, column)."""
        return self._times(_dense(columns))

    def times_track(self, track: Track) -> Floats:
        """``times`` for a planet, skipping the pixels and frames that it does not touch."""
        return self._times(self._sparse(track))

    def folded(self, frames: Floats) -> Floats:
        """``times`` with each aperture's square folded onto its packed lower triangle."""
        return self._folded(_dense(frames))

    def folded_track(self, track: Track) -> Floats:
        return self._folded(self._sparse(track))

    def mode_sums(self, images: Floats, modes: Floats) -> Floats:
        """The (aperture, mode) sums of (pixel, mode) ``images`` that vary as (mode, frame)."""
        sums = np.zeros((self.n_apertures, len(modes)))
        tiles.multiply_and_sum(self._tiles, _dense(images), modes.T.copy(), sums)
        return sums

    def _times(self, factor: Factor) -> Floats:
        product = np.zeros((len(self.starts) - 1, factor.columns.shape[1]))
        tiles.multiply(self._tiles, factor, product)
        return product.reshape(self.n_apertures, self.n_frames, factor.columns.shape[1])

    def _folded(self, factor: Factor) -> Floats:
        triangles = np.zeros((self.n_apertures, self.n_frames * (self.n_frames + 1) // 2))
        tiles.multiply_and_fold(self._tiles, factor, triangles)
        return triangles

    def _sparse(self, track: Track) -> Factor:
        start, stop = np.searchsorted(track.pixels, [self.support.start, self.support.stop])
        slots = np.full(self.support.stop - self.support.start, -1)
        slots[track.pixels[start:stop] - self.support.start] = np.arange(start, stop)
        return Factor(slots, track.values, track.spans)

    @cached_property
    def _tiles(self) -> Tiles:
        return tiles.make_tiles(self.starts, self.pixels, self.values)


def _dense(columns: Floats) -> Factor:
    spans = np.tile([0, columns.shape[1]], (len(columns), 1))
    return Factor(np.arange(len(columns)), np.ascontiguousarray(columns), spans)


@njit(cache=True, fastmath=True)
def _sums(
    starts: Indices, pixels: Indices, values: Floats, n_frames: int, residuals: Floats
) -> Floats:
    sums = np.zeros((len(starts) - 1) // n_frames)
    for row in range(len(starts) - 1):
        series, total = residuals[:, row % n_frames], 0.0
        for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += values[k] * series[pixels[k]]
        sums[row // n_frames] += total
    return sums
