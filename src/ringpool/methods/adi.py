"""Classical ADI: take out the smooth halo, then subtract the median frame."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from ringpool.arrays import Floats
from ringpool.engine.blocks import frame_blocks
from ringpool.engine.highpass import HighPass
from ringpool.engine.mixing import weight_matrix
from ringpool.engine.planets import Track
from ringpool.engine.stack import Stack
from ringpool.engine.weights import Weights
from ringpool.methods.protocol import Method, Responder
from ringpool.settings import Settings


def build(stack: Stack, settings: Settings) -> Method:
    return Adi(stack, settings.adi.highpass_fwhm)


class Adi:
    per_ring = False
    variants: tuple[int, ...] = (0,)
    notes: tuple[str, ...] = ()

    def __init__(self, stack: Stack, highpass_fwhm: float | None) -> None:
        self.stack = stack
        self._filter: Callable[[Track, slice], Track] = (
            HighPass(stack, highpass_fwhm * stack.field.fwhm_px) if highpass_fwhm else Track.within
        )
        frames = Track(np.arange(len(stack.data)), stack.data)
        filtered = self._filter(frames, stack.everything).values
        self.data = filtered if highpass_fwhm else np.empty_like(filtered)
        """The residuals, as (pixel, frame)."""
        # Blocks this small stay in the cache while they are sorted.
        for pixels in frame_blocks(len(filtered), 32 * stack.n_frames):
            series = filtered[pixels]
            np.subtract(series, _median(series.copy())[:, None], out=self.data[pixels])

    def residuals(self, ring: int, pixels: slice) -> Iterator[Floats]:
        yield self.data[pixels].T[:, None]

    def responder(self, ring: int, weights: Weights) -> Responder:
        data, support, matrix = self.data, weights.support, weight_matrix(weights)
        # The median is the same in all frames, so it meets the weights summed over the frames.
        parts = matrix.data, matrix.indices, matrix.indptr[:: weights.n_frames]
        on_median = csr_array(parts, (weights.n_apertures, matrix.shape[1]), copy=True)
        on_median.sum_duplicates()
        clean = weights.sums(data[support])

        def respond(track: Track, contrasts: Floats) -> Floats:
            part = self._filter(track, support)
            star, shifts = data[part.pixels], np.zeros((matrix.shape[1], len(contrasts)))
            for shift, contrast in zip(shifts.T, contrasts, strict=True):
                shift[part.pixels - support.start] = _median(star + contrast * part.values)
            planet = contrasts[:, None] * weights.sums(part.dense(support))
            return (clean + planet - (on_median @ shifts).T)[:, None]

        return respond


def _median(series: Floats) -> Floats:
    """Reorders the rows in place, either way several times faster than NumPy's median."""
    n = series.shape[1]
    if n > 256:
        series.partition(n // 2, axis=1)
        return (series[:, : (n + 1) // 2].max(1) + series[:, n // 2]) / 2
    series.sort(axis=1)
    return (series[:, (n - 1) // 2] + series[:, n // 2]) / 2
