"""Twenty kills at seeded moments. Each is followed by the same command."""

import os
import random
import shutil
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from surveys import assert_same_tables
from system.harness import RINGPOOL, run, started

STAGES = ["prepare", "layout", "reduce", "rings", "ladder", "inject", "combine"]
STAGES += ["pool", "performance", "masses", "report"]


def job_from(stage, running):
    """A job of this stage or a later one, with its stage. The log tells what a forked job is."""
    with suppress(psutil.Error, OSError):
        for child in psutil.Process(running.process.pid).children(recursive=True):
            words = child.cmdline()
            own = Path(f"/proc/{child.pid}/fd/2").readlink().stem.partition("-")[0]
            if words[1:2] == ["-P"] and "-S" not in words and own in STAGES[STAGES.index(stage) :]:
                return child, own
    return None


def has_worked(process, cpu_s):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or sum(process.cpu_times()[:2]) >= cpu_s
    except psutil.NoSuchProcess:
        return True


def kill(running, stage, cpu_s, *, orphans):
    """Kill the run when a job has had ``cpu_s``, a clock that a busy machine does not stretch.

    Returns the stage that was hit, or None if the run ended first.
    """
    if not (found := running.until(lambda: job_from(stage, running))):
        return None
    if not running.until(lambda: has_worked(found[0], cpu_s)) or running.process.poll() is not None:
        return None
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        if orphans:
            command = psutil.Process(running.process.pid)
            for parent in [command, *command.children()]:
                parent.kill()
        else:
            os.killpg(running.process.pid, signal.SIGKILL)
    return found[1] if running.wait() == -signal.SIGKILL else None


def test_twenty_kills_end_in_the_tables_of_an_unbroken_run(fresh, unbroken):
    draw, hit = random.Random(9), []
    command = [*RINGPOOL, "run", fresh, "--cores", 2]
    # Every stage is aimed at, and nine of them twice.
    stages = sorted(STAGES + draw.sample(STAGES, 9), key=STAGES.index)
    aims = [(stage, draw.uniform(0, 1.2), draw.random() < 0.4) for stage in stages]
    with ExitStack() as groups:  # Orphans live on into the next run.
        for stage, cpu_s, orphans in aims:
            for share in (1, 0.1, 0):
                running = groups.enter_context(started(*command))
                if landed := kill(running, stage, share * cpu_s, orphans=orphans):
                    hit.append(landed)
                    break
                assert running.wait() == 0, running.said
                assert_same_tables(fresh, unbroken)
                shutil.rmtree(fresh / "results")
        run(*command)
    print("killed during:", *hit)
    assert len(hit) == 20
    assert_same_tables(fresh, unbroken)
    assert not list((fresh / "results/work/observations").rglob(".partial-*"))
    assert not list((fresh / "results/survey").glob(".partial-*"))
