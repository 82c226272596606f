"""How the wavefront, the pointing and the sky change during a sequence."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ringpool.arrays import Floats
from ringpool.simulate.optics import low_order_modes, pupil


@dataclass(frozen=True)
class Conditions:
    """Wavefront errors are RMS path lengths."""

    static_nm: float = 100.0
    drifts: tuple[tuple[float, float], ...] = ((30.0, 3600.0), (15.0, 600.0), (8.0, 90.0))
    """Quasi-static speckles: (nm, correlation time in seconds) for each time scale."""
    low_order_nm: float = 25.0
    turbulence_nm: float = 280.0
    """What the adaptive optics leave in median seeing: a Strehl ratio of 0.8 at L'."""
    seeing_scatter: float = 0.12
    """The scatter of the logarithm of ``turbulence_nm`` between frames."""
    jitter_px: float = 0.05
    """Pointing error per axis between frames."""
    jitter_time_s: float = 20.0
    blur_px: float = 0.4
    """Pointing error per axis within a frame."""
    bursts_per_hour: float = 0.0
    burst_nm: float = 5.0
    """The median burst. Their sizes are log-normal, which gives the noise its heavy tail."""


HEAVY_TAILS = Conditions(bursts_per_hour=20.0)
SPECKLE_LIFETIME_S = 0.1


@dataclass(frozen=True)
class Weather:
    """One draw of the conditions. The first axis of every array is the frame."""

    path_nm: Floats
    """The part of the wavefront that stands still during a frame: (frame, y, x)."""
    turbulence_nm: Floats
    """The RMS of the part that averages into a halo."""
    wind_rad: Floats
    pointing_px: Floats
    """(frame, 2): x and y."""
    transparency: Floats
    blur_px: float

    def part(self, frames: slice) -> Weather:
        series = {name: value for name, value in vars(self).items() if name != "blur_px"}
        return replace(self, **{name: value[frames] for name, value in series.items()})


def draw_weather(
    conditions: Conditions,
    times_s: Floats,
    exposure_s: float,
    samples: int,
    rng: np.random.Generator,
    *,
    turbulence_factor: Floats | float = 1.0,
) -> Weather:
    """Draw the state of the air and the optics at rising ``times_s``."""
    shape = (samples, samples)
    seeing = 0.8 * wander(times_s, 600.0, (), rng) + 0.6 * wander(times_s, 30.0, (), rng)
    turbulence_nm = conditions.turbulence_nm * np.exp(conditions.seeing_scatter * seeing)
    turbulence_nm *= turbulence_factor

    # A finite exposure averages only so many atmospheric speckles; the rest is new each frame.
    unaveraged_nm = turbulence_nm / np.sqrt(1 + exposure_s / SPECKLE_LIFETIME_S)
    white = rng.standard_normal((len(times_s), *shape), dtype=np.float32)
    white *= unaveraged_nm[:, None, None]
    white += conditions.static_nm * rng.standard_normal(shape, dtype=np.float32)
    for size_nm, time_s in conditions.drifts:
        white += size_nm * wander(times_s, time_s, shape, rng)

    modes = low_order_modes(samples)
    strengths = wander(times_s, 900.0, (len(modes),), rng) * conditions.low_order_nm
    path_nm = _power_law(white) + np.tensordot(strengths / len(modes) ** 0.5, modes, 1)
    _add_bursts(path_nm, conditions, times_s, rng)
    return Weather(
        path_nm=_without_tilt(path_nm),
        turbulence_nm=np.sqrt(turbulence_nm**2 - unaveraged_nm**2),
        wind_rad=rng.uniform(0, np.pi) + 0.4 * wander(times_s, 1200.0, (), rng),
        pointing_px=conditions.jitter_px * wander(times_s, conditions.jitter_time_s, (2,), rng),
        transparency=1 + 0.01 * wander(times_s, 300.0, (), rng),
        blur_px=conditions.blur_px,
    )


def wander(
    times_s: Floats, correlation_s: float, shape: tuple[int, ...], rng: np.random.Generator
) -> Floats:
    """Independent Ornstein-Uhlenbeck series of unit variance: (time, *shape)."""
    series = rng.standard_normal((len(times_s), *shape), dtype=np.float32)
    for index, kept in enumerate(np.exp(-np.diff(times_s) / correlation_s).tolist(), start=1):
        series[index] = kept * series[index - 1] + (1 - kept**2) ** 0.5 * series[index]
    return series


def _power_law(white: Floats) -> Floats:
    """Give white screens the f^-2.5 spectrum of polished optics, at the same variance."""
    samples = white.shape[-1]
    cycles = fft.fftfreq(samples, 1 / samples)
    gain = (np.add.outer(cycles**2, cycles**2) + 2.0**2) ** (-2.5 / 4)
    gain[0, 0] = 0
    gain = (gain / np.sqrt(np.mean(gain**2))).astype(np.float32)
    return fft.irfft2(fft.rfft2(white) * gain[:, : samples // 2 + 1], white.shape[-2:])


def _without_tilt(path_nm: Floats) -> Floats:
    """Leave the star's position to ``pointing_px`` alone, so that its truth is known."""
    weight = np.abs(pupil(path_nm.shape[-1]))
    ramps = np.indices(weight.shape) - (len(weight) - 1) / 2
    ramps /= np.sqrt(np.sum(weight * ramps**2, axis=(1, 2), keepdims=True))
    tilts = np.tensordot(path_nm, (weight * ramps).astype(np.float32), ((1, 2), (1, 2)))
    return path_nm - np.tensordot(tilts, ramps.astype(np.float32), 1)


def _add_bursts(
    path_nm: Floats, conditions: Conditions, times_s: Floats, rng: np.random.Generator
) -> None:
    """Add passing ripples on the deformable mirror. Each lights up a pair of speckles."""
    position = np.arange(path_nm.shape[-1]) / path_nm.shape[-1]
    for _ in range(rng.poisson(conditions.bursts_per_hour * np.ptp(times_s) / 3600)):
        cycles, direction = rng.uniform(1.5, 12.0), rng.uniform(0, np.pi)
        along = position * np.cos(direction) + position[:, None] * np.sin(direction)
        ripple = np.sqrt(2) * np.cos(2 * np.pi * (cycles * along + rng.uniform()))
        age = (times_s - rng.uniform(times_s[0], times_s[-1])) / rng.uniform(40.0, 200.0)
        size_nm = conditions.burst_nm * rng.lognormal(0, 0.7)
        active = np.abs(age) < 4
        path_nm[active] += (size_nm * np.exp(-0.5 * age[active] ** 2))[:, None, None] * ripple
