"""Tell PSF exposures of different levels from exposures that only the weather sets apart."""

import numpy as np

from ringpool.arrays import Floats
from ringpool.errors import InputError
from ringpool.pixels import box_around, distances

_HALO_FWHM = 4.0
_SHARP_SHARE = 0.7
"""Of the brightest plane's ratio of core to halo. An open loop stays far below it."""
_STEP = 1.8


def require_one_level(planes: Floats, center: tuple[float, float], fwhm_px: float) -> None:
    """Refuse aligned planes whose cores fall into groups of different flux but like shape.

    Seeing spreads the fluxes evenly, so it leaves no step within a tenth of the planes.
    """
    core, whole = _fluxes(planes, center, fwhm_px)
    order = np.argsort(core)
    tenth, best = len(order) // 10, order[-1]
    sharp = core * whole[best] >= _SHARP_SHARE * core[best] * whole
    # Next to nothing is left of the core in an open loop, and noise then decides its shape.
    sharp &= (whole > 0) & (core > 0)
    order = order[tenth:][sharp[order[tenth:]]]
    for dim, bright in zip(order, order[max(tenth, 1) :], strict=False):
        if core[bright] > _STEP * core[dim]:
            raise InputError(
                f"the star in plane {bright} of the PSF is {core[bright] / core[dim]:.1f} times as "
                f"bright as in plane {dim}, counted from zero; give only the exposures that "
                "psf_scale applies to"
            )


def _fluxes(planes: Floats, center: tuple[float, float], fwhm_px: float) -> tuple[Floats, Floats]:
    """Each plane's flux above its own sky: in the core, and with the near halo."""
    rows, columns = box_around(center, 1.5 * _HALO_FWHM * fwhm_px, planes.shape[1:])
    radius = distances(planes.shape[1:], center)[rows, columns]
    values = np.ma.masked_invalid(planes[:, rows, columns])
    far = radius >= min(_HALO_FWHM * fwhm_px, np.quantile(radius, 0.8))
    sky = np.ma.median(values[:, far], axis=1).filled(0)
    star = (values - sky[:, None, None]).filled(0)
    return star[:, radius <= fwhm_px].sum(axis=1), star[:, ~far].sum(axis=1)
