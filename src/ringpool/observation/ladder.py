"""Contrasts that bracket each ring's limit, found from a few pilot injections."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ringpool.arrays import Floats, Indices
from ringpool.methods.protocol import Method
from ringpool.observation.coverage import Coverage, RingCoverage
from ringpool.observation.inject import ring_changes
from ringpool.observation.rings import RingSums, add_sums, noise_level
from ringpool.progress import Progress, silent
from ringpool.settings.reduction import InjectionSettings

_PILOT_APERTURES = 2
_PILOT_SIGMAS = 3.0 * 3.5 ** np.arange(5)


@dataclass(frozen=True)
class Ladder:
    """The injections of one ring. All hemispheres get the same ones."""

    apertures: Indices
    contrasts: Floats


def plan_ladders(
    methods: Iterable[Method],
    shares: Sequence[RingSums],
    coverage: Coverage,
    settings: InjectionSettings,
    progress: Progress = silent,
) -> dict[int, Ladder]:
    """``methods`` and ``shares`` run over the hemispheres; one method is held at a time."""
    covers = {ring: coverage.of_ring(ring) for ring in shares[0]}
    sums = add_sums(shares)
    noise = {ring: noise_level(sums[ring], cover) for ring, cover in covers.items()}
    pilots = {
        ring: Ladder(cover.spread(_PILOT_APERTURES), np.median(noise[ring]) * _PILOT_SIGMAS)
        for ring, cover in covers.items()
    }
    signal: dict[int, Floats] = {ring: np.zeros(()) for ring in covers}
    for number, (method, share) in enumerate(zip(methods, shares, strict=True)):
        for done, (ring, pilot) in enumerate(pilots.items(), start=1):
            changes = ring_changes(
                method, coverage, ring, pilot.apertures, pilot.contrasts, share[ring]
            )
            recovered = [each[..., a] for each, a in zip(changes, pilot.apertures, strict=True)]
            signal[ring] = signal[ring] + np.mean(recovered, axis=0)
            progress((number + done / len(pilots)) / len(shares))
    return {
        ring: Ladder(
            cover.spread(settings.apertures_per_ring),
            _rungs(
                pilots[ring].contrasts,
                signal[ring] / noise[ring],
                np.geomspace(1.5, _top_snr(sums[ring], noise[ring], cover), settings.contrasts),
            ),
        )
        for ring, cover in covers.items()
    }


def inject_ladders(
    method: Method, share: RingSums, coverage: Coverage, ladders: dict[int, Ladder]
) -> Iterator[Floats]:
    """For each ring and planet in turn, the (contrast, variant, aperture) change of the sums."""
    for ring, ladder in ladders.items():
        yield from ring_changes(
            method, coverage, ring, ladder.apertures, ladder.contrasts, share[ring]
        )


def _top_snr(sums: Floats, noise: Floats, cover: RingCoverage) -> float:
    """Few apertures raise a ring's threshold, and an unconfirmed source raises its scatter."""
    scatter = (sums[0] * cover.depth)[:, cover.covered].std(-1, ddof=1)
    return (16 + 64 / len(cover.tested)) * max(1.0, float(np.median(scatter / noise)))


def _rungs(contrasts: Floats, snr: Floats, wanted: Floats) -> Floats:
    """The contrasts at which the best variant of a (contrast, variant) S/N reaches ``wanted``."""
    log_snr = np.log(snr.clip(1e-3))
    curves = [_invert(np.log(contrasts), curve, np.log(wanted)) for curve in log_snr.T]
    best = min(curves, key=np.sum)
    # A planet that PCA swallows stops growing; the rungs must still stay close enough to bracket.
    even = np.log(wanted[1] / wanted[0])
    steps = np.diff(best).clip(0.7 * even, 2.5 * even)
    return np.exp(best[0] + np.append(0, steps.cumsum()))


def _invert(log_contrast: Floats, log_snr: Floats, wanted: Floats) -> Floats:
    """Beyond the pilot's range, the signal is taken as proportional to the contrast."""
    rising = np.maximum.accumulate(log_snr)
    return np.interp(wanted, rising, log_contrast) + wanted - wanted.clip(rising[0], rising[-1])
