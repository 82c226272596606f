"""One plain reduction out to the frame's edge, beside the fastest peer, on one thread.

PCA takes 20 components, or a quarter of the frames. No peer's ADI filters the frames, so ours is
timed both without its high-pass filter and with it. No peer limits the radius ring by ring, and
``pca_fixed`` reduces as ``pca`` does.

Usage: python benchmarks/reduction.py [CASE ...]
"""

import sys

from measure import best_time, show, simulated, wide
from peers import compare

import ringpool

SIZES = (20, 65), (70, 101), (300, 101), (70, 301)
LARGEST = (1000, 101), (50, 1024)
CASES = {
    "pca": ("pca", {}, SIZES + LARGEST),
    "adi": ("adi", {"adi": {"highpass_fwhm": None}}, SIZES + LARGEST),
    "adi-filtered": ("adi", {}, SIZES + LARGEST),
    "loci": ("loci", {}, SIZES),
    "pca_frame_rejection": ("pca_frame_rejection", {}, SIZES),
    "pca_annular": ("pca_annular", {}, SIZES),
}


def reduction(case, frames, size_px):
    method, changes, _ = CASES[case]
    (data,) = simulated(frames=frames, size_px=size_px) if size_px < 500 else wide(frames, size_px)
    settings = ringpool.parse_settings({"rings": {"outer_fwhm": 1000}} | changes)
    count = min(20, frames // 4)

    def ours():
        return ringpool.final_image(data, method=method, components=count, settings=settings)

    def theirs(peer, _interpolation):
        return peer(data.frames, data.angles_deg, data.psf.fwhm_px, [count])

    ours_s = best_time(ours, 7 if method in ("pca", "adi") else 2)
    return compare(f"{case}, {frames} x {size_px} x {size_px}", ours_s, method, theirs)


def run(cases):
    return [reduction(case, *size) for case in cases for size in CASES[case][2]]


if __name__ == "__main__":
    show(run(sys.argv[1:] or CASES))
