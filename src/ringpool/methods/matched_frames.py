"""The fixed, linear half of the matched filter: bins in time and a band-pass in space."""

import numpy as np
from scipy.sparse import csr_array

from ringpool.arrays import Floats
from ringpool.engine.blocks import frame_blocks
from ringpool.engine.highpass import HighPass
from ringpool.engine.planets import Track
from ringpool.engine.stack import Stack

_MAX_BINS = 128
"""It bounds the cost of a covariance."""
_BINS_PER_FWHM = 36
"""With more, a short ring is overfitted, and a planet's own echoes cap its statistic."""
_HALO_FWHM = 4.0
"""The width of the square whose mean is taken for the halo."""
_SMOOTHING_FWHM = 0.18
"""A Gaussian sigma. With the aperture that follows, it comes close to the PSF's core."""
_VALUES_AT_ONCE = 1 << 23
"""Filtering makes several copies of what it works on, so wide frames go a few bins at a time."""


def bin_count(n_frames: int, ring: int) -> int:
    return min(n_frames, _MAX_BINS, _BINS_PER_FWHM * ring)


class Prefilter:
    """Averages frames with their neighbours in angle into ``count`` bins, and filters those."""

    def __init__(self, stack: Stack, count: int) -> None:
        n, fwhm_px = stack.n_frames, stack.field.fwhm_px
        self.bin_of_frame = np.argsort(np.argsort(stack.angles_deg, kind="stable")) * count // n
        sizes = np.bincount(self.bin_of_frame)
        self.scales = n / sizes
        """A bin's value is shared among its frames, whose sum is later divided by their number."""
        means = (self.bin_of_frame[:, None] == np.arange(count)) / sizes
        self._turns = np.exp(1j * np.radians(stack.angles_deg)) @ means
        self._binning = means - means.mean(1, keepdims=True)
        self._highpass = HighPass(stack, _HALO_FWHM * fwhm_px)
        self._smoothing = _gaussian(stack, _SMOOTHING_FWHM * fwhm_px)
        frames = Track(np.arange(len(stack.data)), stack.data)
        self.data = np.empty((len(stack.data), count))
        for bins in frame_blocks(count, len(stack.data), _VALUES_AT_ONCE):
            self.data[:, bins] = self(frames, stack.everything, bins)

    def __call__(self, track: Track, pixels: slice, bins: slice = slice(None)) -> Floats:
        """(pixel, bin) values on ``pixels``, less their mean over all bins."""
        binned = track.values @ self._binning[:, bins]
        smoothing = self._smoothing[pixels]
        near = slice(smoothing.indices.min(), smoothing.indices.max() + 1)
        sharp = self._highpass(Track(track.pixels, binned), near)
        return smoothing[:, sharp.pixels] @ sharp.values

    def overlaps(self, ring: int) -> Floats:
        """(bin, bin): what a planet in one bin leaves in the aperture that follows it in another.

        A Gaussian stands in for the PSF. This sets the scale of the flux and nothing else.
        """
        squares = abs(ring * (self._turns[:, None] - self._turns)) ** 2
        seen = 1 / (8 * np.log(2)) + 1 / 16
        core = seen + _SMOOTHING_FWHM**2
        halo = core + _HALO_FWHM**2 / 12
        overlaps = seen * (np.exp(-squares / 2 / core) / core - np.exp(-squares / 2 / halo) / halo)
        overlaps -= overlaps.mean(0)
        overlaps -= overlaps.mean(1, keepdims=True)
        # A field that does not turn shows no planet; its scale must still be finite.
        return overlaps + 1e-9 * np.eye(len(overlaps))


def _gaussian(stack: Stack, sigma_px: float) -> csr_array:
    """Weighted means of each pixel's neighbours inside the mask."""
    half = int(np.ceil(2.5 * sigma_px))
    dy, dx = np.mgrid[-half : half + 1, -half : half + 1].reshape(2, -1)
    index = np.pad(stack.index, half, constant_values=-1)
    neighbours = index[stack.y[:, None] + half + dy, stack.x[:, None] + half + dx]
    squares = dx * dx + dy * dy
    weights = np.exp(-squares / 2 / sigma_px**2) * ((neighbours >= 0) & (squares <= half**2))
    weights /= weights.sum(1, keepdims=True)
    rows, taps = np.nonzero(weights)
    return csr_array((weights[rows, taps], (rows, neighbours[rows, taps])))
