"""Which observations share a pool. Without a label from the user, only like data do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ringpool.geometry.sky import ring_size
from ringpool.survey.entry import Entry

STEPS = {"pixel_scale_mas": 1.05, "fwhm_mas": 1.2}
"""A gap of these factors is taken for another camera or filter, even if no header says so."""

type Key = tuple[str, str]


@dataclass(frozen=True)
class Label:
    pool: str
    kind: str
    """The instrument, filter and mask; "" if the user chose the pool."""
    fwhm_mas: float
    pixel_scale_mas: float


def label_pools(entries: Iterable[Entry]) -> dict[Key, Label]:
    labels, kinds = {}, defaultdict(list)
    for entry in entries:
        if entry.results:
            result, kind = entry.results[0], "" if entry.pool else _kind(entry)
            scale = result.layout.field.pixel_scale_mas
            labels[entry.key] = Label(entry.pool, kind, result.separation_mas(1), scale)
            if kind:
                kinds[kind].append(entry.key)
    for kind, keys in kinds.items():
        for scale, same_camera in _groups(keys, labels, "pixel_scale_mas"):
            filters = list(_groups(same_camera, labels, "fwhm_mas"))
            for fwhm_mas, members in filters:
                name = f"{kind}, {scale:.3g} mas/px"
                name += f", FWHM {fwhm_mas:.0f} mas" if len(filters) > 1 else ""
                labels |= {key: replace(labels[key], pool=name) for key in members}
    return labels


def _groups(
    keys: list[Key], labels: dict[Key, Label], trait: str
) -> Iterator[tuple[float, list[Key]]]:
    """The runs of like values of one trait, each with its median."""
    keys = sorted(keys, key=lambda key: getattr(labels[key], trait))
    values = np.array([getattr(labels[key], trait) for key in keys])
    gaps = 1 + np.flatnonzero(values[1:] > STEPS[trait] * values[:-1])
    for run in np.split(np.arange(len(keys)), gaps):
        yield float(np.median(values[run])), [keys[i] for i in run]


def _kind(entry: Entry) -> str:
    layout, rings = entry.results[0].layout, entry.results[0].rings
    seen = np.median([len(ring.pa_deg) / ring_size(ring.separation_fwhm) for ring in rings])
    # Fewer apertures mean fewer degrees of freedom, and so a heavier tail.
    mask = ("APP" if layout.app else "full field") + ("" if seen > 0.75 else ", partial rings")
    return ", ".join(filter(None, [layout.setup, mask]))
