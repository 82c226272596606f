"""Each method as VIP, PynPoint and pyKLIP run it at their fastest, and the time that they take.

VIP rotates with OpenCV and takes ``svd_mode="eigen"``. PynPoint's PCA and pyKLIP's are called
through their functions, which spares them their database and their worker. Where a frame has
references of its own, all sides take at most 200; pyKLIP's default is the number of components.
"""

import contextlib
import io
import multiprocessing
import os
import tempfile
import time
import warnings
from functools import partial

import numpy as np

# A fork server would start pyKLIP's worker more slowly, and hide its time from our clock.
multiprocessing.set_start_method("fork", force=True)

INTERPOLATIONS = ("lanczos4", "bilinear")
"""VIP's default for OpenCV, and a faster one that loses a few percent of the flux."""
RING = 7


def vip_options(interpolation):
    return {"imlib": "opencv", "interpolation": interpolation, "verbose": False, "nproc": 1}


def vip_median(cube, angles, fwhm_px, counts, interpolation):
    from vip_hci.psfsub import median_sub

    return [median_sub(cube, angles, **vip_options(interpolation), collapse="mean")]


def pynpoint_median(cube, angles, fwhm_px, counts):
    from pynpoint import ClassicalADIModule, Pypeline
    from pynpoint.core.dataio import OutputPort

    with tempfile.TemporaryDirectory() as folder:
        pipeline = Pypeline(folder, folder, folder)
        pipeline.set_attribute("config", "CPU", 1, static=True)
        port = OutputPort("frames", pipeline.m_data_storage)
        port.set_all(cube)
        port.add_attribute("PARANG", angles, static=False)
        port.close_port()
        pipeline.add_module(
            ClassicalADIModule("adi", "frames", "left", "image", None, None, "mean")
        )
        pipeline.run()
        return pipeline.get_data("image")


def vip_loci(cube, angles, fwhm_px, counts, interpolation):
    from vip_hci.psfsub import xloci

    zones = {"asize": round(fwhm_px), "radius_int": round(1.5 * fwhm_px), "n_segments": 1}
    return [
        xloci(
            cube,
            angles,
            fwhm=fwhm_px,
            delta_rot=0.5,
            dist_threshold=100,
            **zones,
            **vip_options(interpolation),
            collapse="mean",
        )
    ]


def vip_pca(cube, angles, fwhm_px, counts, interpolation, reach_fwhm=None):
    from vip_hci.psfsub import pca

    cut = 0 if reach_fwhm is None else cube.shape[1] // 2 - int(reach_fwhm * fwhm_px)
    cube = cube[:, cut : cube.shape[1] - cut, cut : cube.shape[1] - cut]
    images = pca(
        cube,
        angles,
        ncomp=counts if counts[1:] else counts[0],
        svd_mode="eigen",
        **vip_options(interpolation),
        collapse="mean",
    )
    return np.reshape(images, (-1, *cube.shape[1:]))


def annuli(cube, fwhm_px, whole):
    """The inner radius, and the number and width of the annuli that reach the edge."""
    inner = round(1.5 * fwhm_px)
    width = cube.shape[1] // 2 - inner if whole else round(fwhm_px)
    return inner, (cube.shape[1] // 2 - inner) // width, width


def vip_annular(cube, angles, fwhm_px, counts, interpolation, whole=False, references=200):
    from vip_hci.psfsub import pca_annular

    inner, _, width = annuli(cube, fwhm_px, whole)
    zones = {"radius_int": inner, "asize": width, "fwhm": fwhm_px, "delta_rot": 0.5}
    zones["max_frames_lib"] = references
    return pca_annular(
        cube,
        angles,
        ncomp=counts,
        svd_mode="eigen",
        **zones,
        **vip_options(interpolation),
        collapse="mean",
    )


def pyklip_annular(cube, angles, fwhm_px, counts, whole=False, references=200):
    from pyklip.klip import rotate
    from pyklip.parallelized import klip_parallelized

    n, middle = len(cube), cube.shape[1] // 2
    inner, number, _ = annuli(cube, fwhm_px, whole)
    frames = cube, np.full((n, 2), float(middle)), angles, np.ones(n), np.arange(n)
    zones = {"IWA": inner, "OWA": middle, "annuli": number, "subsections": 1}
    zones["maxnumbasis"] = references
    options = {"mode": "ADI", "numthreads": 1, "corr_smooth": 0, "verbose": False}
    cubes = klip_parallelized(*frames, movement=fwhm_px / 2, numbasis=counts, **zones, **options)[0]
    return [
        np.mean([rotate(f, a, (middle, middle)) for f, a in zip(each, angles, strict=True)], 0)
        for each in cubes
    ]


def pynpoint_pca(cube, angles, fwhm_px, counts):
    from pynpoint.util.psf import pca_psf_subtraction

    return pca_psf_subtraction(cube.copy(), -angles, counts[0])[1].mean(0)


def pyklip_pca(cube, angles, fwhm_px, counts):
    from pyklip.klip import klip_math, rotate

    flat, middle = cube.reshape(len(cube), -1), (cube.shape[1] // 2,) * 2
    basis = klip_math(flat[0], flat, np.array(counts), return_basis=True)[1]
    residuals = (flat - flat @ basis.T @ basis).reshape(cube.shape)
    return np.mean([rotate(f, a, middle) for f, a in zip(residuals, angles, strict=True)], 0)


VIP = {
    "pca": vip_pca,
    "adi": vip_median,
    "loci": vip_loci,
    "pca_fixed": vip_pca,
    "pca_radius_limited": partial(vip_pca, reach_fwhm=RING + 1),
    "pca_frame_rejection": partial(vip_annular, whole=True),
    "pca_annular": vip_annular,
}
OTHERS = {
    "pca": {"PynPoint": pynpoint_pca, "pyKLIP": pyklip_pca},
    "adi": {"PynPoint": pynpoint_median},
    "pca_frame_rejection": {"pyKLIP": partial(pyklip_annular, whole=True)},
    "pca_annular": {"pyKLIP": pyklip_annular},
}


def peer_time(work):
    """The least CPU time, with that of pyKLIP's worker. A slow peer needs fewer repeats."""

    def clock():
        return time.process_time() + sum(os.times()[2:4])

    times, sink = [], io.StringIO()
    while (
        not times or (len(times) < 2 and times[0] < 20) or (len(times) < 8 and sum(times[1:]) < 1)
    ):
        start = clock()
        with contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
            work()
        times.append(clock() - start)
    return min(times)


def compare(case, ours_s, method, work):
    """A row with the ratio to the fastest peer, for each of VIP's interpolations.

    ``work`` takes a peer's reduction and the interpolation with which to inject planets.
    """
    row = {"case": case, "ours_s": ours_s}
    with warnings.catch_warnings(action="ignore"):
        others = [
            (peer_time(partial(work, peer, "bilinear")), name)
            for name, peer in OTHERS.get(method, {}).items()
        ]
        for kind in INTERPOLATIONS:
            vip_s = peer_time(partial(work, partial(VIP[method], interpolation=kind), kind))
            peer_s, peer = min([(vip_s, "VIP"), *others])
            row |= {f"peer, {kind}": peer, f"ratio, {kind}": peer_s / ours_s}
    return row
