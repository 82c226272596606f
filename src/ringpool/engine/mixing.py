"""Reductions in which each frame loses its own combination of other frames, with injections.

The residuals are R (X + c S), where the n-by-n mixture R follows from the Gram matrix G(c) of a
zone. An aperture sum is then the sum over i and j of R_ij (W X' + c W S')_ij.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ringpool.arrays import Floats, Indices
from ringpool.engine.blocks import frame_blocks
from ringpool.engine.planets import Track
from ringpool.engine.weights import Weights

type Mixer = Callable[[Floats, slice], Floats]
"""From a Gram matrix to the rows of R for some frames, as (frame, variant, frame)."""

_KEPT_VALUES = 1 << 22


def mixed_residuals(
    mixer: Mixer, gram: Floats, values: Floats, n_variants: int
) -> Iterator[Floats]:
    """Blocks of (frame, variant, pixel) from (pixel, frame) ``values``."""
    n = len(gram)
    for block in frame_blocks(n, n_variants * max(len(values), n)):
        rows = mixer(gram, block)
        yield (rows.reshape(-1, n) @ values.T).reshape(len(rows), n_variants, len(values))


@dataclass(frozen=True)
class _Block:
    """The weights of some frames, for the apertures that have any."""

    frames: slice
    apertures: Indices
    weights: Weights


class MixedSums:
    """The aperture sums of mixed frames, over the ``pixels`` of one zone or over all."""

    def __init__(
        self, data: Floats, weights: Weights, n_variants: int, pixels: Indices | None = None
    ) -> None:
        self._star = data[weights.support]
        self._shape = (n_variants, weights.n_apertures)
        self._blocks = list(_split(weights, pixels, max(self._shape)))
        size = sum(len(block.weights.starts) for block in self._blocks) * weights.n_frames
        # For a long sequence W X' is too large to keep, and cheap beside finding the mixtures.
        self._kept = list(self._star_products()) if size <= _KEPT_VALUES else None

    def __bool__(self) -> bool:
        """Whether any aperture draws on the zone."""
        return bool(self._blocks)

    def __call__(
        self, mixer: Mixer, grams: Iterator[Floats], track: Track, contrasts: Floats
    ) -> Floats:
        """(contrast, variant, aperture), given the Gram matrix for each contrast."""

        def planet_products() -> Iterator[Floats]:
            return (block.weights.times_track(track) for block in self._blocks)

        kept = list(planet_products()) if self._kept else None
        sums = np.zeros((len(contrasts), *self._shape))
        for out, contrast, gram in zip(sums, contrasts, grams, strict=True):
            for block, star, planet in zip(
                self._blocks,
                self._kept or self._star_products(),
                kept or planet_products(),
                strict=True,
            ):
                rows = mixer(gram, block.frames).transpose(1, 0, 2).reshape(len(out), -1)
                on_star, on_planet = (rows @ m.reshape(len(m), -1).T for m in (star, planet))
                out[:, block.apertures] += on_star + contrast * on_planet
        return sums

    def _star_products(self) -> Iterator[Floats]:
        return (block.weights.times(self._star) for block in self._blocks)


def weight_matrix(weights: Weights) -> csr_array:
    """W with a row for each aperture and frame, and a column for each pixel of its support."""
    shape = (len(weights.starts) - 1, weights.support.stop - weights.support.start)
    # SciPy sorts rows in place, which would part shared values from their pixels.
    return csr_array((weights.values, weights.pixels, weights.starts), shape, copy=True)


def _split(weights: Weights, pixels: Indices | None, values_per_pair: int) -> Iterator[_Block]:
    n, support, matrix = weights.n_frames, weights.support, weight_matrix(weights)
    if pixels is not None:
        inside = np.isin(np.arange(support.start, support.stop), pixels)
        kept = np.flatnonzero(inside[matrix.indices])
        parts = matrix.data[kept], matrix.indices[kept], np.searchsorted(kept, matrix.indptr)
        matrix = csr_array(parts, matrix.shape)
    filled = np.diff(matrix.indptr).reshape(-1, n) > 0
    for frames in frame_blocks(n, n * values_per_pair):
        apertures = np.flatnonzero(filled[:, frames].any(1))
        if len(apertures):
            part = matrix[(apertures[:, None] * n + np.arange(n)[frames]).ravel()]
            starts = part.indptr.astype(weights.starts.dtype)
            places = part.indices.astype(weights.pixels.dtype)
            length = frames.stop - frames.start
            yield _Block(frames, apertures, Weights(starts, places, part.data, support, length))
