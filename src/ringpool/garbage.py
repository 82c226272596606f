"""Keeping Python's garbage collector out of a process that is mostly imports."""

import atexit
import gc


def collect_rarely() -> None:
    """Imported objects all stay alive, yet are searched for cycles as they load and at exit.

    That takes a fifth of a short job's time, and a sixth of Snakemake's time to plan.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
