"""A matched filter on the planet's track, under the local covariance between frames.

For frames X with covariance C in time, the best linear estimate of a planet S is S' C^-1 X over
S' C^-1 S. The "residuals" here are X C^-1, smoothed and scaled: derotating them and summing an
aperture then supplies S'. C comes from the frames under test, with any planet left in them, so a
fake planet meets the same self-subtraction as a real one.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ringpool.arrays import Floats, Indices
from ringpool.engine.blocks import frame_blocks
from ringpool.engine.mixing import weight_matrix
from ringpool.engine.planets import Track
from ringpool.engine.stack import Stack
from ringpool.engine.weights import Weights
from ringpool.methods.matched_covariance import RingCovariance
from ringpool.methods.matched_frames import Prefilter, bin_count
from ringpool.methods.protocol import EmptyRing, Method, Responder
from ringpool.settings import Settings

_WEIGHT_STEPS_PER_OCTAVE = 4


def build(stack: Stack, settings: Settings) -> Method:
    return MatchedFilter(stack)


class MatchedFilter:
    per_ring = True
    variants: tuple[int, ...] = (0,)
    notes: tuple[str, ...] = ()

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._last: dict[int, Prefilter] = {}

    @cached_property
    def frame_weight(self) -> float:
        """The information in one frame: the geometric mean over the rings, in coarse steps.

        The steps keep a faint planet from moving the weights between hemispheres at all.
        """
        octaves = []
        for ring in self.stack.field.rings:
            with suppress(EmptyRing):
                # A name for the covariance would keep its prefilter alive while the next is made.
                octaves.append(np.log2(self._of_ring(ring)[1].information / self.stack.n_frames))
        steps = np.rint(np.mean(octaves or [0]) * _WEIGHT_STEPS_PER_OCTAVE)
        return float(2 ** (steps / _WEIGHT_STEPS_PER_OCTAVE))

    def residuals(self, ring: int, pixels: slice) -> Iterator[Floats]:
        prefilter, covariance = self._of_ring(ring)
        members, no_planet = covariance.members(pixels), np.zeros(prefilter.data.shape)
        values = np.hstack(list(covariance.filtered(members, no_planet, np.zeros(1))))[0]
        bins = (values[np.argsort(np.concatenate(members))] * prefilter.scales).T
        for block in frame_blocks(self.stack.n_frames, bins.shape[1]):
            yield bins[prefilter.bin_of_frame[block], None]

    def responder(self, ring: int, weights: Weights) -> Responder:
        prefilter, covariance = self._of_ring(ring)
        support, fit = weights.support, covariance.pixels
        reach = slice(min(fit.start, support.start), max(fit.stop, support.stop))
        members, planet = covariance.members(support), np.zeros(prefilter.data.shape)
        matrix = _on_bins(weights, np.concatenate(members), prefilter)

        def respond(track: Track, contrasts: Floats) -> Floats:
            planet[reach] = prefilter(track, reach)
            values = np.hstack(list(covariance.filtered(members, planet, contrasts)))
            return np.array([matrix @ each.ravel() for each in values])[:, None]

        return respond

    def _of_ring(self, ring: int) -> tuple[Prefilter, RingCovariance]:
        if (count := bin_count(self.stack.n_frames, ring)) not in self._last:
            # Each is nearly as large as the frames, and rings are taken in order.
            self._last.clear()
            self._last[count] = Prefilter(self.stack, count)
        prefilter = self._last[count]
        return prefilter, RingCovariance(self.stack, prefilter.data, ring, prefilter.overlaps(ring))


def _on_bins(weights: Weights, order: Indices, prefilter: Prefilter) -> csr_array:
    """The weights of each aperture on flat (pixel, bin) values, with pixels in ``order``."""
    entries, count = weight_matrix(weights).tocoo(), len(prefilter.scales)
    apertures, frames = np.divmod(entries.row, weights.n_frames)
    bins = prefilter.bin_of_frame[frames]
    places = apertures, np.argsort(order)[entries.col] * count + bins
    shape = weights.n_apertures, len(order) * count
    return csr_array((entries.data * prefilter.scales[bins], places), shape)
