"""One injection through ADI, LOCI and the variants of PCA beside their peers, on one thread.

That is one planet of one contrast at 7 FWHM in 70 frames of 101 x 101 pixels, with the whole ring
measured for 12 component counts where a method has any. Our time includes the ring's set-up.

Usage: python benchmarks/methods.py [METHOD ...]
"""

import sys

import numpy as np
from measure import best_time, show, simulated
from peers import RING, VIP, compare, vip_options

import ringpool
from ringpool.engine.derotation import coverage
from ringpool.geometry.field import make_field
from ringpool.observation.coverage import Coverage
from ringpool.observation.inject import ring_responses
from ringpool.observation.reduce import method_for_injections

COUNT, COUNTS = 20, list(range(4, 49, 4))
CONTRASTS = np.geomspace(2e-5, 3e-4, 7)


def injection(name, hemisphere):
    from photutils.aperture import CircularAperture
    from vip_hci.fm import cube_inject_companions

    settings = ringpool.parse_settings({"pca": {"components": COUNTS}})
    field = make_field([hemisphere], settings.rings, settings.mask)
    method = method_for_injections(hemisphere, field, [], name, settings)
    cover = Coverage(field, [coverage(method.stack)])
    places = cover.of_ring(RING).spread(12)
    seconds = best_time(lambda: list(ring_responses(method, cover, RING, places, CONTRASTS)), 2)

    x, y = np.rint(hemisphere.psf.center).astype(int)
    psf, angles = hemisphere.psf.image[y - 19 : y + 20, x - 19 : x + 20], hemisphere.angles_deg

    def trial(peer, interpolation):
        planet = 1e-4, [RING * field.fwhm_px]
        cube = cube_inject_companions(
            hemisphere.frames, psf, angles, *planet, **vip_options(interpolation)
        )
        images = peer(cube, angles, field.fwhm_px, [COUNT] if name == "pca_fixed" else COUNTS)
        ring = CircularAperture(field.ring_centers(RING) + len(images[0]) // 2, field.fwhm_px / 2)
        return [ring.do_photometry(image)[0] for image in images]

    ours_s = seconds / len(places) / len(CONTRASTS)
    return compare(f"{name}, one injection", ours_s, name, trial)


def run(names):
    (hemisphere,) = simulated(frames=70, size_px=101)
    return [injection(name, hemisphere) for name in names]


if __name__ == "__main__":
    show(run(sys.argv[1:] or [name for name in VIP if name != "pca"]))
