"""Where the workflow keeps things, from the survey folder."""

from functools import cache
from pathlib import Path

WORK = "results/work"
"""Intermediate steps. They can be deleted, at the price of making them again."""
SPECS = f"{WORK}/specs"
RUN_LOCK = f"{WORK}/run.lock"
JOB_LOCK = f"{WORK}/jobs.lock"
RUNS = f"{WORK}/run"
CRASHED = f"{WORK}/crashed.json"
SKIP_CRASHED = "RINGPOOL_SKIP_CRASHED"
"""The environment variable that makes a run leave out the observations listed in that file."""
IN_PARTS = "RINGPOOL_IN_PARTS"
"""The environment variable that makes a run do only the survey's next part."""
CONTINUED = "RINGPOOL_CONTINUED"
"""The environment variable that says that this is not the command's first run of Snakemake."""
SIMULATED = "results/simulated"
MODELS = "results/models"
REPORT = "results/report.html"

BY_OBSERVATION = _STEPS, _TARGETS, _STUDIES = (
    f"{WORK}/observations",
    "results/targets",
    "results/studies",
)
"""Each holds a folder for an observation, and all of its outputs are in those."""

_OBSERVATION = _STEPS + "/{observation}"
HEMISPHERE = _OBSERVATION + "/{hemisphere}.frames"
LAYOUT = _OBSERVATION + "/layout"
REDUCTION = _OBSERVATION + "/{method}/{hemisphere}.reduction"
RING_SUMS = _OBSERVATION + "/{method}/{hemisphere}.rings"
LADDERS = _OBSERVATION + "/{method}/ladders"
INJECTIONS = _OBSERVATION + "/{method}/{hemisphere}.injections"
RESULT = _OBSERVATION + "/{method}/result"

IMAGES = _TARGETS + "/{observation}/{method}"
FIGURES = _TARGETS + "/{observation}/figures"
QUALITY = _TARGETS + "/{observation}/quality"
STUDY = _STUDIES + "/{observation}/{study}"
TABLE = "results/survey/{}.parquet"

RAW_SUFFIX = ".raw"
"""Ends the wildcard of a hemisphere that starts from raw frames. No id holds a dot."""


def tables(names: str) -> dict[str, str]:
    return {name: TABLE.format(name) for name in names.split()}


def home() -> Path:
    """The folder of the Snakefile: inside an installed package, or the root of a checkout."""
    package = Path(__file__).parents[1]
    return package / "pipeline" if (package / "pipeline").is_dir() else package.parents[1]


@cache
def script(name: str) -> Path:
    return home() / "scripts" / f"{name}.py"
