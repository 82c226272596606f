"""Whether hemispheres can be combined into one observation. Imports only NumPy."""

import math
from collections.abc import Sequence
from itertools import combinations

from ringpool.hemisphere import Hemisphere

_PIXEL_SCALE_RATIO = 1.005
_FWHM_RATIO = 1.25
_POINTING_DEG = 0.05
_ENOUGH_FRAMES = 12


def hemisphere_mismatches(hemispheres: Sequence[Hemisphere], lengths: Sequence[int]) -> list[str]:
    """Every reason why these hemispheres, of so many frames each, do not belong together."""
    if len(hemispheres) < 2:
        return []
    reasons = []
    scales = [hemisphere.pixel_scale_mas for hemisphere in hemispheres]
    if max(scales) > _PIXEL_SCALE_RATIO * min(scales):
        reasons.append(f"their pixel scales run from {min(scales):g} to {max(scales):g} mas")
    widths = [hemisphere.psf.fwhm_px for hemisphere in hemispheres]
    if max(widths) > _FWHM_RATIO * min(widths):
        reasons.append(f"their FWHMs run from {min(widths):.2f} to {max(widths):.2f} pixels")
    setups = sorted({hemisphere.setup for hemisphere in hemispheres} - {""})
    if len(setups) > 1:
        reasons.append(f"their setups differ ({' and '.join(map(repr, setups))})")
    if len({hemisphere.psf.photometric for hemisphere in hemispheres}) > 1:
        reasons.append("only some of them have a psf")
    positions = [h.sky_position_deg for h in hemispheres if h.sky_position_deg is not None]
    apart = max((_distance_deg(a, b) for a, b in combinations(positions, 2)), default=0)
    if apart > _POINTING_DEG:
        reasons.append(f"their headers point {apart:.2f} deg apart on the sky")
    # All hemispheres share their component counts, so a stub would spoil the others.
    if min(lengths) < min(_ENOUGH_FRAMES, max(lengths) / 4):
        reasons.append(
            f"one of only {min(lengths)} frames would leave one of {max(lengths)} too few "
            "components; remove its row, or give it an epoch of its own"
        )
    return [f"the hemispheres do not match: {reason}" for reason in reasons]


def _distance_deg(a: tuple[float, float], b: tuple[float, float]) -> float:
    east = math.remainder(a[0] - b[0], 360) * math.cos(math.radians((a[1] + b[1]) / 2))
    return math.hypot(east, a[1] - b[1])
