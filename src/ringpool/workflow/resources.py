"""The memory and time that a job asks for, from the size of its input.

``benchmarks/resources.py`` holds these estimates against measured peaks.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import ceil

from ringpool.errors import InputError
from ringpool.inputs.observations import Row
from ringpool.workflow.plan import Plan

_WIDEST_FWHM_PX = 10.0
"""Assumed where the sheet gives none, since measuring the PSF is a job of its own."""
_START_MB = 600


@dataclass(frozen=True)
class Size:
    frames: int
    pixels: float
    """Of a prepared frame."""
    file_pixels: int
    rings: float

    @property
    def cube_mb(self) -> float:
        return 8e-6 * self.frames * self.pixels


class JobNeeds:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._size = cache(self._measure)

    def of(self, stage: str) -> dict[str, Callable[..., int]]:
        """The ``resources`` of a rule. Each retry doubles them."""

        def mem_mb(wildcards: Mapping[str, str], attempt: int) -> int:
            return ceil(self.estimate(stage, wildcards)[0] * 2 ** (attempt - 1))

        def runtime(wildcards: Mapping[str, str], attempt: int) -> int:
            return ceil(self.estimate(stage, wildcards)[1] / 60 + 3) * 2 ** (attempt - 1)

        return {"mem_mb": mem_mb, "runtime": runtime}

    def estimate(self, stage: str, wildcards: Mapping[str, str]) -> tuple[float, float]:
        """Megabytes and seconds, on a core several times slower than a laptop's."""
        # Snakemake's wildcards are a list with names, in which `in` would search the values.
        settings, wildcards = self._plan.settings, dict(wildcards.items())
        apertures = 3.2 * (settings.rings.outer_fwhm + 1) ** 2
        if "observation" not in wildcards:
            images = len(self._plan.observations) * len(settings.methods)
            return 2 * _START_MB + 2e-4 * images * apertures, 5 * images
        rows = self._plan.observations[wildcards["observation"]].rows
        sizes = [self._size(row) for row in rows]
        if "hemisphere" in wildcards and stage != "rings":
            sizes = [self._size(self._plan.rows[wildcards["hemisphere"]])]
        slow = stage == "study" or wildcards.get("method", "pca") != "pca"
        needs = [self._need(stage, size, slow) for size in sizes]
        return _START_MB + sum(mb for mb, _ in needs), sum(seconds for _, seconds in needs)

    def _need(self, stage: str, size: Size, slow: bool) -> tuple[float, float]:
        n, injections = size.frames, self._plan.settings.injections
        images_mb = 1.5e-3 * size.pixels
        if stage == "prepare":
            return 2 * size.cube_mb + 3e-4 * size.file_pixels, 1e-7 * n * size.file_pixels
        if stage == "prepare_raw":
            return 1500 + 2 * size.cube_mb, 2e-7 * n * size.file_pixels
        if stage in ("rings", "draw"):
            return images_mb, 1e-5 * size.pixels
        ring_mb = 0.03 * n * size.rings + 0.05 * size.rings**2
        memory = 2.2 * size.cube_mb + 8e-5 * n * n + images_mb + ring_mb
        trial_s = (2e-3 + 4e-7 * n * n + 4e-10 * n**3) * (1 + size.rings / 30)
        per_ring = min(injections.apertures_per_ring or 1e9, 3.2 * size.rings)
        trials = {
            "inject": injections.contrasts * per_ring * size.rings,
            "ladder": 10 * size.rings,
            "reduce": size.rings,
        }.get(stage, 3000)
        return memory, 2e-6 * n * size.pixels + trials * trial_s * (n / 2 if slow else 1)

    def _measure(self, row: Row) -> Size:
        # Only jobs that must run get here, so a run with nothing to do never imports Astropy.
        from ringpool.inputs.fits import open_images

        frames, height, width = 100, 128, 128
        with suppress(InputError):  # The job itself will say what is wrong.
            images = open_images(row.frames, self._plan.survey.folder)
            frames, (height, width) = sum(each.shape[0] for each in images), images[0].shape[1:]
        outer = self._plan.settings.rings.outer_fwhm
        side = 2.6 * (outer + 2) * (row.fwhm_px or _WIDEST_FWHM_PX)
        rings = min(outer, min(height, width) / 2 / (row.fwhm_px or 3))
        return Size(frames, min(height * width, side**2), height * width, rings)
