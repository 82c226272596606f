"""The shell command of a rule."""

import shlex
import sys
from pathlib import Path

from ringpool.workflow import handover, paths
from ringpool.workflow.code import PACKAGE

_LIBRARY = Path(paths.WORK, "library")
_ALLOCATOR = "ARROW_DEFAULT_MEMORY_POOL=system"
"""Arrow's own keeps what it frees, some 30 MB in a job that streams tables, and is no quicker."""


def command(script: str, inputs: str = "", *, conda: bool) -> str:
    """Run a script on the named inputs.

    The ``script:`` directive would import Snakemake in every job, which takes longer than many
    of the jobs do. In a conda environment, this very copy of the package is used through a link.
    """
    python = [sys.executable, "-P", "-S", handover.__file__]
    if conda:
        python = ["env", f"PYTHONPATH={_LIBRARY}", "python", "-P"]
    start = shlex.join([_ALLOCATOR, *python, str(paths.script(script))])
    arguments = " ".join(f"--{name} {{input.{name}:q}}" for name in ["spec", *inputs.split()])
    return (
        f"{start.replace('{', '{{').replace('}', '}}')} {arguments} --out {{output:q}} 2>{{log:q}}"
    )


def link_library() -> None:
    link = _LIBRARY / "ringpool"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(PACKAGE)
