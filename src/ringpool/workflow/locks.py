"""One run at a time in a survey folder. The kernel frees these locks when their holder dies."""

import fcntl
import os
import socket
import sys
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

from ringpool.errors import InputError, print_notes
from ringpool.files import remove
from ringpool.workflow.paths import JOB_LOCK, RUN_LOCK, RUNS

_OWN_RUN = "RINGPOOL_RUN"
"""The environment variable in which jobs inherit the path of their run's file."""
_SNAKEMAKE_LOCKS = Path(".snakemake/locks")


@cache  # As a module, the Snakefile is read once for each `use rule`.
def claim_folder(lent_lock: int | None) -> Path:
    """Hold the folder for the life of this process, once the jobs of a killed run have ended.

    Returns the path of a file that the run must write, and that lasts until the next claim.
    """
    has_locks = _lock_run(open_lock(RUN_LOCK) if lent_lock is None else lent_lock)
    # In this order: a job that still sees its run's file already holds the lock we wait for.
    remove(Path(RUNS))
    if has_locks:
        _wait_for_jobs()
        remove(_SNAKEMAKE_LOCKS)
    os.environ[_OWN_RUN] = f"{RUNS}/{uuid.uuid4().hex}"
    return Path(os.environ[_OWN_RUN])


def announce_job() -> None:
    """Make a later run wait for this process, or end it if such a run has already begun."""
    with suppress(OSError):
        fcntl.flock(open_lock(JOB_LOCK), fcntl.LOCK_SH)
    if _OWN_RUN in os.environ and not Path(os.environ[_OWN_RUN]).exists():
        sys.exit("ringpool: a later run has taken over from the one that started this job")


def _lock_run(run: int) -> bool:
    """False on a file system without locks, where Snakemake's own lock files stay in charge."""
    try:
        fcntl.flock(run, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        holder = os.read(run, 200).decode(errors="replace") or "starting"
        raise InputError(
            f"another run ({holder}) is at work in this folder; wait for it to end, or stop it"
        ) from None
    except OSError:
        if any(_SNAKEMAKE_LOCKS.glob("*")):
            raise InputError(
                "another run is at work in this folder, or was killed; once it and its jobs "
                f"have ended, delete {_SNAKEMAKE_LOCKS.absolute()}"
            ) from None
        return False
    os.ftruncate(run, 0)
    os.pwrite(run, f"process {os.getpid()} on {socket.gethostname()}".encode(), 0)
    return True


def _wait_for_jobs() -> None:
    jobs = open_lock(JOB_LOCK)
    try:
        fcntl.flock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print_notes("waiting for the jobs of an interrupted run to end")
        fcntl.flock(jobs, fcntl.LOCK_EX)
    os.close(jobs)


def open_lock(path: str | Path) -> int:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
