"""Simulated survey folders, and the time and memory that ``ringpool run`` takes on them."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd
import psutil
import yaml

from ringpool.simulate.scene import random_scene
from ringpool.simulate.survey import Target, write_survey


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of the largest process."""
    total_mb: float
    """Of all processes together, with shared pages counted once. It is sampled twice a second."""


def write_stars(folder, count, *, app, settings=None, **scene):
    targets = [
        Target(f"star {seed}", replace(random_scene(seed, app=app), **scene), 20.0, 30.0)
        for seed in range(count)
    ]
    write_survey(folder, targets, seed=0)
    (folder / "config/config.yaml").write_text(
        yaml.safe_dump({"methods": ["pca"]} | (settings or {}))
    )
    return folder


def cost(command, **options):
    """A small launcher starts the command, since a child inherits its parent's peak memory."""
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "u = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(u.ru_utime + u.ru_stime, u.ru_maxrss)"
    )
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", launcher, *map(str, command)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    ) as process:
        total = 0
        while True:
            with suppress(subprocess.TimeoutExpired):
                used, said = process.communicate(timeout=0.5)
                break
            with suppress(psutil.Error):
                children = psutil.Process(process.pid).children(recursive=True)
                total = max(total, sum(each.memory_full_info().pss for each in children))
    if process.returncode:
        raise RuntimeError(said)
    cpu_s, peak_kb = map(float, used.split())
    return Cost(time.perf_counter() - start, cpu_s, peak_kb * 1024e-6, total / 1e6)


def run_survey(folder, cores, *extra):
    """The run is held to that many cores, since Snakemake itself would use another."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    plain = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}
    return cost(
        [sys.executable, "-m", "ringpool", "run", folder, "--cores", cores, *extra],
        env=plain,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )


def read_table(folder, name):
    return pd.read_parquet(folder / f"results/survey/{name}.parquet")
