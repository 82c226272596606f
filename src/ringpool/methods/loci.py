"""LOCI (Lafreniere et al. 2007): in each zone, the least-squares combination of other frames."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ringpool.arrays import Floats
from ringpool.engine.blocks import frame_blocks
from ringpool.engine.gram import GramSeries
from ringpool.engine.mixers import least_squares_mixer
from ringpool.engine.mixing import MixedSums, mixed_residuals
from ringpool.engine.planets import Track
from ringpool.engine.stack import Stack
from ringpool.engine.weights import Weights
from ringpool.methods.loci_zones import Zone, lay_out_zones
from ringpool.methods.protocol import EmptyRing, Method, Responder
from ringpool.settings import Settings
from ringpool.settings.methods import LociSettings

_KEPT_FRAMES = 500
"""For longer sequences, the Gram matrices of a ring's zones are too large to keep."""


def build(stack: Stack, settings: Settings) -> Method:
    return Loci(stack, settings.loci)


class Loci:
    variants: tuple[int, ...] = (0,)
    notes: tuple[str, ...] = ()

    def __init__(self, stack: Stack, settings: LociSettings) -> None:
        self.stack = stack
        # The mean frame holds the frames that are no references, so it is not subtracted.
        self.frames = stack.data + stack.mean[:, None]
        self.zones, self._empty_rings = lay_out_zones(stack, settings)
        self.per_ring = bool(self._empty_rings)

    def residuals(self, ring: int, pixels: slice) -> Iterator[Floats]:
        self._require(ring)
        frames = self._residuals[:, None, pixels]
        return (np.ascontiguousarray(frames[b]) for b in frame_blocks(len(frames), frames.shape[2]))

    def responder(self, ring: int, weights: Weights) -> Responder:
        self._require(ring)
        first, stop = weights.support.start, weights.support.stop
        near = (z for z in self.zones if z.subtracted[0] < stop and z.subtracted[-1] >= first)
        parts = [
            _ZoneResponder(self.frames, zone, sums)
            for zone in near
            if (sums := MixedSums(self.frames, weights, 1, zone.subtracted))
        ]

        def respond(track: Track, contrasts: Floats) -> Floats:
            nothing = np.zeros((len(contrasts), 1, weights.n_apertures))
            return sum((part(track, contrasts) for part in parts), nothing)

        return respond

    @cached_property
    def _residuals(self) -> Floats:
        """(frame, pixel)."""
        residuals = np.empty(self.frames.shape[::-1])
        for zone in self.zones:
            mixer, gram = least_squares_mixer(zone.references), _gram(self.frames, zone)
            blocks = mixed_residuals(mixer, gram, self.frames[zone.subtracted], 1)
            residuals[:, zone.subtracted] = np.concatenate(list(blocks))[:, 0]
        return residuals

    def _require(self, ring: int) -> None:
        if ring in self._empty_rings:
            raise EmptyRing(self._empty_rings[ring])


class _ZoneResponder:
    """One zone's share of the aperture sums. It is solved again only if a planet touches it."""

    def __init__(self, frames: Floats, zone: Zone, sums: MixedSums) -> None:
        self._frames, self._zone, self._sums = frames, zone, sums
        self._mixer = least_squares_mixer(zone.references)
        self._gram = _gram(frames, zone) if frames.shape[1] <= _KEPT_FRAMES else None
        self._untouched: Floats | None = None

    def __call__(self, track: Track, contrasts: Floats) -> Floats:
        fitted = np.isin(track.pixels, self._zone.optimized, kind="table")
        if fitted.any() or np.isin(track.pixels, self._zone.subtracted, kind="table").any():
            part = Track(track.pixels[fitted], track.values[fitted])
            return self._sums(self._mixer, self._grams(part, contrasts), track, contrasts)
        if self._untouched is None:
            grams = iter([_gram(self._frames, self._zone)])
            self._untouched = self._sums(self._mixer, grams, track, np.zeros(1))
        return self._untouched

    def _grams(self, track: Track, contrasts: Floats) -> Iterator[Floats]:
        gram = _gram(self._frames, self._zone) if self._gram is None else self._gram
        cross = self._frames[track.pixels].T @ track.values
        return map(GramSeries(gram, cross + cross.T, track.values.T @ track.values).at, contrasts)


def _gram(frames: Floats, zone: Zone) -> Floats:
    values = frames[zone.optimized]
    return values.T @ values
