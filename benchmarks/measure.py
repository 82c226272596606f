"""What the benchmarks share: timing, simulated input and printing."""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from ringpool.simulate.scene import Scene

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import scenes


def best_time(work, repeats=3):
    """The least CPU time of a few calls, after one that warms the caches."""
    work()
    return least_time(work, repeats)


def least_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def simulated(scene=None, seed=0, **options):
    return scenes.simulated(scene or Scene(**options), seed)


def on_wide_field(star, size_px):
    """Frames in the middle of a wide field of sky noise, which is quicker to simulate."""
    frames = np.random.default_rng(0).standard_normal((len(star), size_px, size_px), np.float32)
    frames *= star[:, 0, 0].std()
    start = size_px // 2 - star.shape[1] // 2
    frames[:, start : start + star.shape[1], start : start + star.shape[1]] = star
    return frames


def wide(frames, size_px):
    (star,) = simulated(frames=frames, size_px=101)
    cube, good = on_wide_field(star.frames, size_px), np.ones((size_px, size_px), bool)
    return [replace(star, frames=cube, good=good, center=(size_px // 2,) * 2)]


def show(rows):
    """Print rows as a Markdown table."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(_cell(row.get(key, '')) for key in columns)} |", flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
