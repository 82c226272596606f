"""The paper's detection limits: by method (Fig. 6) and by component count (Figs. 7 and 9)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ringpool.hemisphere import Hemisphere
from ringpool.methods.protocol import EmptyRing, Method
from ringpool.observation.layout import Layout
from ringpool.settings import Settings
from ringpool.studies.background import background_noise, background_snr
from ringpool.studies.rows import Row, table
from ringpool.studies.trials import UNMEASURABLE, Site, Trials

BACKGROUND = "background"
_COLUMNS = "separation_mas components sigma delta_mag fpf noise_ratio note"


def compare_methods(
    hemispheres: Sequence[Hemisphere], layout: Layout, settings: Settings
) -> pd.DataFrame:
    """Each method's limit, with the fixed and the best count where it has a choice."""
    trials = Trials(hemispheres, layout, settings)
    noises = [background_noise(stack) for stack in trials.stacks]
    rows = _by_separation(trials, partial(_background, trials, noises), method=BACKGROUND)
    for name in dict.fromkeys(settings.study.methods):
        rows += _by_separation(trials, partial(_chosen, trials, name), method=name)
    return table(rows, f"method choice {_COLUMNS}")


def surface(hemispheres: Sequence[Hemisphere], layout: Layout, settings: Settings) -> pd.DataFrame:
    """PCA's limit for every separation and component count."""
    trials = Trials(hemispheres, layout, settings)
    rows = _by_separation(trials, lambda site: _limits(trials, site, trials.methods("pca")))
    return table(rows, _COLUMNS)


def fainter_star(
    hemispheres: Sequence[Hemisphere], layout: Layout, settings: Settings
) -> pd.DataFrame:
    """The ``surface`` with as much more white noise as a fainter star would have."""
    study, stacks = settings.study, Trials(hemispheres, layout, settings).stacks
    added = np.sqrt(10 ** (0.8 * study.fainter_mag) - 1)
    rng, noisier = np.random.default_rng(study.seed), []
    for hemisphere, stack in zip(hemispheres, stacks, strict=True):
        frames = rng.standard_normal(hemisphere.frames.shape, dtype=np.float32)
        frames *= added * background_noise(stack) * stack.star_flux
        noisier.append(replace(hemisphere, frames=frames + hemisphere.frames))
    del stacks
    return surface(noisier, layout, settings).assign(fainter_mag=study.fainter_mag)


def _by_separation(
    trials: Trials, measure: Callable[[Site], Iterator[Row]], **labels: str
) -> list[Row]:
    study, rows = trials.settings.study, []
    for separation_mas in sorted(set(study.separations_mas)):
        try:
            own = list(measure(trials.site(separation_mas, study.pas_deg)))
        except UNMEASURABLE as reason:
            own = [{"note": str(reason)}]
        rows += [row | labels | {"separation_mas": separation_mas} for row in own]
    return [row | {"sigma": study.sigma} for row in rows]


def _limits(trials: Trials, site: Site, methods: Sequence[Method]) -> Iterator[Row]:
    images = site.images(methods, trials.contrasts)
    snr = trials.snr(site, images)
    for place, count in enumerate(methods[0].variants[: images.shape[2]]):
        delta_mag, note = trials.limit(trials.settings.study.sigma, snr[..., place])
        rates = [site.gauge.false_positives(images[0, 0, place], pa) for pa in site.pas_deg]
        fpf, noise_ratio = np.mean(rates, axis=0)
        yield {
            "components": count or None,
            "delta_mag": delta_mag,
            "fpf": fpf,
            "noise_ratio": noise_ratio,
            "note": note,
        }


def _chosen(trials: Trials, name: str, site: Site) -> Iterator[Row]:
    methods, fixed = trials.methods(name), trials.settings.pca_fixed.components
    rows = list(_limits(trials, site, methods))
    if rows[0]["components"] is None:
        yield from rows
        return
    unsupported = {"note": f"{fixed} components are too many for the references here"}
    yield next((r for r in rows if r["components"] == fixed), unsupported) | {"choice": "fixed"}
    reached = [row for row in rows if not row["note"]]
    unreached = {"note": rows[0]["note"]}
    yield max(reached, key=lambda row: row["delta_mag"], default=unreached) | {"choice": "best"}


def _background(trials: Trials, noises: Sequence[float], site: Site) -> Iterator[Row]:
    snr = background_snr(site, noises)
    if (snr <= 0).any():
        raise EmptyRing("the coronagraph passes no light at this separation")
    yield {"delta_mag": np.mean(2.5 * np.log10(snr / trials.settings.study.sigma))}
