"""Aperture sums around the rings, and the noise level that they imply."""

from collections.abc import Sequence

import numpy as np

from ringpool.arrays import Floats
from ringpool.observation.coverage import Coverage, RingCoverage
from ringpool.observation.layers import Reduction, combined_band, empty_rings, shared_variants
from ringpool.statistics.student import references

type RingSums = dict[int, Floats]
"""For each ring that can be used, sums as (realization, variant, aperture)."""


def hemisphere_sums(
    own: Reduction, reductions: Sequence[Reduction], coverage: Coverage
) -> RingSums:
    """One hemisphere's share of the aperture sums. The shares add up to the final image's."""
    field, empty = coverage.field, empty_rings(reductions)
    layers = [each.layers for each in reductions]
    return {
        ring: field.measure(
            combined_band([own.layers], coverage.inverse, field, ring),
            field.apertures(ring),
            field.band(ring).start,
        )[:, : shared_variants(layers, field, ring)]
        for ring in field.rings
        if ring not in empty and len(coverage.of_ring(ring).tested)
    }


def add_sums(shares: Sequence[RingSums]) -> RingSums:
    return {ring: np.sum([share[ring] for share in shares], axis=0) for ring in shares[0]}


def noise_level(sums: Floats, cover: RingCoverage) -> Floats:
    """Each variant's scatter around one ring, over both realizations.

    The brightest aperture and its neighbours are left out, so that a planet that nobody knows of
    yet has no say in how it is searched for.
    """
    values = sums * cover.depth
    brightest = np.where(cover.covered, values, -np.inf).argmax(-1)
    used = references(cover.covered, brightest)
    return np.sqrt(values.var(-1, ddof=1, where=used).mean(0))
