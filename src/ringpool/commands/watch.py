"""Follow Snakemake's output: keep it in a log, show progress, and note what failed."""

import os
import re
import signal
import subprocess
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from ringpool.errors import NOTE
from ringpool.jobs.job import PROGRESS
from ringpool.workflow import parts
from ringpool.workflow.lending import LENT

_STEPS = re.compile(r"(\d+) of (\d+) steps \(.*\) done")
_WITHIN_JOB = re.compile(PROGRESS + r" (\d+)% (.*)")
_TOTAL = re.compile(r"total +(\d+)")
_TARGET = re.compile(rf"(all|{parts.TARGET}) +1")
_WAITING = re.compile(parts.WAITING + r" (\d+)")
_OUTPUT = re.compile(r" +output: ([^,]+).*")
_FAILED_LOG = re.compile(r" +log: (results/logs/(?:observations/([\w-]+)/)?[^ ,]+).* \(check log.*")
FULL_DISK = re.compile("No space left on device|Disk quota exceeded")


@dataclass(frozen=True)
class FailedJob:
    output: str
    log: str
    observation: str | None


@dataclass
class Outcome:
    exit_code: int = 0
    jobs: int = 0
    """Those that finished, less the one that only names what is wanted."""
    has_target_job: bool = False
    waiting: int = 0
    """The observations that are left for later parts."""
    interrupted: bool = False
    disk_full: bool = False
    failed: list[FailedJob] = field(default_factory=list)
    """Every failed attempt, also those that a retry made good."""
    last_output: str = ""
    nothing_submitted: bool = False
    """Snakemake drops sbatch's message for a group, so this is the only sign of a refusal."""
    messages: list[str] = field(default_factory=list)
    """What the Snakefile itself had to say."""
    tail: deque[str] = field(default_factory=lambda: deque(maxlen=8))


def watch(
    command: list[str], log_path: Path, *, flags: Iterable[str] = (), lent: Sequence[int] = ()
) -> Outcome:
    """Run Snakemake once, with ``flags`` in its environment. ``lent`` is from ``lending``."""
    log_path.parent.mkdir(parents=True, exist_ok=True)
    outcome, display = Outcome(), _Display()
    environment = os.environ | dict.fromkeys(flags, "1")
    if lent:
        environment[LENT] = " ".join(map(str, lent))
    with (
        log_path.open("ab", buffering=0) as log,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            pass_fds=lent,
        ) as process,
        _stopping_with(process, outcome),
        display.progress,
    ):
        assert process.stdout is not None
        for raw in process.stdout:
            with suppress(OSError):  # A full disk is reported from the jobs that it fails.
                log.write(raw)
            _read(raw.decode(errors="replace").rstrip(), outcome, display)
    outcome.exit_code = process.returncode
    outcome.jobs -= outcome.has_target_job and not outcome.exit_code
    return outcome


@contextmanager
def _stopping_with(process: subprocess.Popen[bytes], outcome: Outcome) -> Iterator[None]:
    """When asked to stop, stay until Snakemake has ended its jobs or cancelled them."""

    def stop(number: int, _frame: object) -> None:
        outcome.interrupted = True
        if number == signal.SIGTERM:  # Ctrl-C reaches Snakemake from the terminal.
            process.send_signal(signal.SIGINT)

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Display:
    """A bar on a terminal, and otherwise a line for each tenth of the jobs."""

    def __init__(self) -> None:
        self.console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self.progress = Progress(
            BarColumn(),
            TextColumn("{task.fields[jobs]}"),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self.console,
            transient=True,
            refresh_per_second=2,
            disable=not self.console.is_terminal,
        )
        self._task = self.progress.add_task("", total=None, jobs="planning")
        self._tenths: dict[str, int] = {}

    def jobs(self, done: int, total: int, waiting: int) -> None:
        text = f"{done} of {total} jobs" + (f", then {waiting} more observations" * bool(waiting))
        self.progress.update(self._task, completed=done, total=total, jobs=text, description="")
        self._now_and_then("", 10 * done // total, text)

    def within_job(self, label: str, percent: int) -> None:
        self.progress.update(self._task, description=f"{label}: {percent}%")
        self._now_and_then(label, percent // 10, f"{label}: {percent}%")

    def _now_and_then(self, key: str, tenth: int, text: str) -> None:
        if not self.console.is_terminal and self._tenths.get(key) != tenth:
            self._tenths[key] = tenth
            self.console.print(text)


def _read(line: str, outcome: Outcome, display: _Display) -> None:
    if match := _STEPS.fullmatch(line):
        outcome.jobs = int(match[1])
        display.jobs(outcome.jobs, int(match[2]), outcome.waiting)
    elif match := _TOTAL.fullmatch(line):
        display.jobs(outcome.jobs, int(match[1]), outcome.waiting)
    elif _TARGET.fullmatch(line):
        outcome.has_target_job = True
    elif match := _WAITING.fullmatch(line):
        outcome.waiting = int(match[1])
    elif match := _WITHIN_JOB.fullmatch(line):
        display.within_job(match[2], int(match[1]))
    elif line.startswith(NOTE):
        display.console.print(line, soft_wrap=True)
    elif line.startswith("ringpool: "):
        outcome.messages.append(line.removeprefix("ringpool: "))
    elif match := _OUTPUT.fullmatch(line):
        outcome.last_output = match[1]
    elif match := _FAILED_LOG.fullmatch(line):
        outcome.failed.append(FailedJob(outcome.last_output, match[1], match[2]))
    elif line.startswith("SLURM run ID"):
        outcome.nothing_submitted = True
    elif "SLURM job" in line and "submitted" in line.casefold():
        outcome.nothing_submitted = False
    elif line:
        outcome.disk_full |= bool(FULL_DISK.search(line))
        outcome.tail.append(line)
