"""Each rule's peak memory and time against what it asks for, from small to very large inputs.

The largest inputs get few injections to save time. Memory does not depend on their number.

Usage: python benchmarks/resources.py [CASE ...]
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from astropy.io import fits
from command import cost, write_stars
from measure import on_wide_field, show

from ringpool.settings import METHOD_SECTIONS

FEW = {"injections": {"apertures_per_ring": 1}, "fit": {"max_candidates": 0}}
BOTH = {"methods": ["pca", "matched_filter"]}
ALL = {"methods": list(METHOD_SECTIONS)}
CASES = {
    "20x65": (20, 65, ALL),
    "70x101": (70, 101, ALL),
    "300x101": (300, 101, ALL | FEW | {"rings": {"inner_fwhm": 10}}),
    "1000x101": (1000, 101, BOTH),
    "5000x101": (5000, 101, BOTH | FEW),
    "200x1024": (200, 1024, BOTH),
    "200x1024-to-the-edge": (200, 1024, FEW | {"rings": {"outer_fwhm": 200}}),
    "200x1024-filter": (
        200,
        1024,
        FEW | {"rings": {"outer_fwhm": 200}, "methods": ["matched_filter"]},
    ),
}
_JOB = re.compile(r"rule (\w+):.*?resources: ([^\n]*).*?Shell command: ([^\n]*)", re.DOTALL)


def write_case(folder, frames, size_px, settings):
    write_stars(folder, 1, app=False, settings=settings, frames=frames, size_px=min(size_px, 101))
    if size_px > 101:
        with fits.open(path := next(folder.glob("data/*_1.fits")), memmap=False) as hdus:
            wide = on_wide_field(hdus[0].data, size_px)
            fits.HDUList([fits.PrimaryHDU(wide), hdus[1].copy()]).writeto(path, overwrite=True)
        sheet = folder / "config/observations.csv"
        sheet.write_text(sheet.read_text().replace("50.0,50.0", f"{size_px // 2},{size_px // 2}"))


def measure_jobs(folder):
    """Run the jobs that Snakemake plans, one at a time, each under its own measurement."""
    listing = [sys.executable, "-m", "ringpool", "run", folder, "-n", "-p", "--cores", "1"]
    planned = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
    for rule, resources, command in _JOB.findall(planned):
        if rule != "all":
            (folder / command.rpartition("2>")[2]).parent.mkdir(parents=True, exist_ok=True)
            one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            used = cost(["bash", "-c", command], cwd=folder, env=one_thread)
            asked = {
                key: float(re.search(rf"{key}=(\d+)", resources)[1])
                for key in ("mem_mb", "runtime")
            }
            yield rule, used, asked


def run(names=tuple(CASES)):
    rows = []
    for name in names:
        with TemporaryDirectory() as root:
            write_case(Path(root), *CASES[name])
            jobs = list(measure_jobs(Path(root)))
        memory = max((used.peak_mb / asked["mem_mb"], rule) for rule, used, asked in jobs)
        seconds = max((used.cpu_s / 60 / asked["runtime"], rule) for rule, used, asked in jobs)
        rows.append(
            {
                "case": name,
                "ours_s": sum(used.cpu_s for _, used, _ in jobs),
                "peak_mb": max(used.peak_mb for _, used, _ in jobs),
                "most of its memory request": f"{memory[0]:.0%} ({memory[1]})",
                "most of its time request": f"{seconds[0]:.0%} ({seconds[1]})",
            }
        )
        print(
            name,
            [(rule, round(u.peak_mb), round(u.cpu_s, 1)) for rule, u, _ in jobs],
            file=sys.stderr,
        )
    return rows


if __name__ == "__main__":
    show(run(sys.argv[1:] or tuple(CASES)))
