"""What one method and one model say of a survey, summed star by star."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ringpool.arrays import Floats
from ringpool.population.completeness import Ring, completeness_map
from ringpool.population.hosts import Host
from ringpool.population.occurrence import Tally, poisson_rate, tally
from ringpool.settings.population import CompletenessSettings, OccurrenceSettings


def map_axes(settings: CompletenessSettings) -> Floats:
    return np.geomspace(*settings.semi_major_axis_au, settings.semi_major_axis_points)


class Search:
    def __init__(
        self,
        method: str,
        model: str,
        projected: Floats,
        settings: CompletenessSettings,
        box: OccurrenceSettings,
    ) -> None:
        self.labels = {"method": method, "model": model, "noise_model": settings.noise_model}
        self._projected, self._box = projected, box
        self._axes = map_axes(settings)
        self._masses = np.geomspace(*settings.mass_mjup, settings.mass_points)
        self._depth = np.zeros((self._masses.size, self._axes.size))
        self._counted = np.zeros(self._masses.size, dtype=int)
        self._tallies: list[Tally] = []

    def add(
        self, rings: list[Ring], host: Host, sources: pd.DataFrame | None
    ) -> tuple[Floats, Floats]:
        """Count a star, and return the masses that the model covers and their rows of its map."""
        chance = completeness_map(
            rings,
            host,
            projected=self._projected,
            mass_mjup=self._masses,
            semi_major_axis_au=self._axes,
        )
        covered = np.isfinite(chance[:, 0])
        self._depth[covered] += chance[covered]
        self._counted += covered
        self._tallies.append(tally(rings, host, sources, projected=self._projected, box=self._box))
        return self._masses[covered], chance[covered].ravel()

    def depth_rows(self) -> Iterator[tuple[Any, ...]]:
        for i in np.flatnonzero(self._counted):
            for axis, depth in zip(self._axes, self._depth[i], strict=True):
                yield *self.labels.values(), axis, self._masses[i], depth, self._counted[i]

    def rate(self) -> dict[str, Any]:
        tallies, box = self._tallies, self._box
        depth = sum(each.completeness for each in tallies)
        found = sum(each.detections for each in tallies)
        uncertain = sum(each.uncertain for each in tallies)
        rate, low, high = poisson_rate(
            found, depth=depth, confidence=box.confidence, uncertain=uncertain
        )
        return {
            **self.labels,
            "mass_min_mjup": box.mass_mjup[0],
            "mass_max_mjup": box.mass_mjup[1],
            "semi_major_axis_min_au": box.semi_major_axis_au[0],
            "semi_major_axis_max_au": box.semi_major_axis_au[1],
            "n_targets": len(tallies),
            "n_detections": found,
            "n_uncertain": uncertain,
            "depth": depth,
            "box_in_model": np.mean([each.in_model for each in tallies]),
            "confidence": box.confidence,
            "rate": rate,
            "rate_low": low,
            "rate_high": high,
            "is_upper_limit": found == 0,
        }
