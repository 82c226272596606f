"""One PCA trial beside VIP: one planet, 12 component counts, the whole ring measured.

Both sides get the same simulated cube of 101 x 101 pixels and the same 39-pixel PSF, on one
thread. Our time is the mean over all rings and includes each ring's set-up.

Usage: python benchmarks/injections.py [FRAMES ...]
"""

import sys
from functools import partial

import numpy as np
from measure import least_time, show, simulated
from peers import INTERPOLATIONS, vip_options

import ringpool
from ringpool.engine.derotation import coverage
from ringpool.engine.modes import temporal_modes
from ringpool.geometry.field import make_field
from ringpool.geometry.sky import ring_size
from ringpool.observation.coverage import Coverage
from ringpool.observation.inject import ring_responses
from ringpool.observation.reduce import method_for_injections

COUNTS = list(range(5, 61, 5))
SETTINGS = ringpool.parse_settings({"pca": {"components": COUNTS}})
CONTRASTS = np.geomspace(2e-5, 3e-4, 7)
SIZES = {70: (None, 3), 300: (None, 1), 1000: (8, 1)}
"""By frames: the apertures of a ring that get planets, and the repeats of which the best counts."""


def vip_trial(hemisphere, interpolation):
    """One trial as a function, which has been called once to warm it."""
    from photutils.aperture import CircularAperture
    from vip_hci.fm import cube_inject_companions
    from vip_hci.psfsub import pca

    fwhm_px, ring = hemisphere.psf.fwhm_px, 7
    x, y = np.rint(hemisphere.psf.center).astype(int)
    psf = hemisphere.psf.image[y - 19 : y + 20, x - 19 : x + 20]
    azimuth = 2 * np.pi * np.arange(ring_size(ring)) / ring_size(ring)
    centers = hemisphere.center + ring * fwhm_px * np.c_[np.cos(azimuth), np.sin(azimuth)]
    apertures = CircularAperture(centers, fwhm_px / 2)
    fast = vip_options(interpolation)

    def trial():
        angles = hemisphere.angles_deg
        cube = cube_inject_companions(
            hemisphere.frames, psf, angles, 1e-4, [ring * fwhm_px], **fast
        )
        images = pca(cube, angles, ncomp=COUNTS, svd_mode="eigen", collapse="mean", **fast)
        # Its successor in photutils is five times slower, which would count against VIP.
        return [apertures.do_photometry(image)[0] for image in images]

    trial()
    return trial


def compare(frames, apertures_per_ring, repeats):
    """The two sides take turns ring by ring, so a machine's drift slows both alike."""
    (hemisphere,) = simulated(frames=frames, size_px=101)
    field = make_field([hemisphere], SETTINGS.rings, SETTINGS.mask)
    method = method_for_injections(hemisphere, field, [], "pca", SETTINGS)
    cover = Coverage(field, [coverage(method.stack)])

    def ours(ring, apertures):
        return list(ring_responses(method, cover, ring, apertures, CONTRASTS))

    ours(field.rings[0], np.arange(1))
    peers, times = [vip_trial(hemisphere, kind) for kind in INTERPOLATIONS], []
    for ring in field.rings:
        apertures = cover.of_ring(ring).spread(apertures_per_ring)
        ring_s = least_time(partial(ours, ring, apertures), repeats)
        eigen_s = least_time(partial(temporal_modes, method.projection.gram, COUNTS[-1]), 3)
        peers_s = [least_time(peer, repeats) for peer in peers]
        times.append([ring_s / len(apertures) / len(CONTRASTS), eigen_s, *peers_s])
    ours_s, eigen_s, *peers_s = np.average(times, 0, [ring_size(ring) for ring in field.rings])
    row = {"case": f"PCA trial, {frames} frames", "ours_s": ours_s, "eigenproblem_s": eigen_s}
    for kind, peer_s in zip(INTERPOLATIONS, peers_s, strict=True):
        row |= {f"VIP_s, {kind}": peer_s, f"ratio, {kind}": peer_s / ours_s}
    return row


def run(sizes):
    return [compare(int(frames), *SIZES[int(frames)]) for frames in sizes]


if __name__ == "__main__":
    show(run(sys.argv[1:] or SIZES))
