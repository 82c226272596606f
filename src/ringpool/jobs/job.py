"""One run of a rule's script."""

import json
import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from ringpool.errors import InputError
from ringpool.files import atomic, remove
from ringpool.jobs import records
from ringpool.progress import Progress
from ringpool.settings import Settings
from ringpool.workflow.locks import announce_job

_QUIET_S = 3
PROGRESS = "ringpool progress:"
"""Starts the lines that a long job prints for the progress display."""


class Job:
    """Reads ``--name path ...`` arguments, among them ``--spec`` and ``--out``."""

    def __init__(self) -> None:
        announce_job()
        self.paths: dict[str, list[Path]] = {}
        for word in sys.argv[1:]:
            if word.startswith("--"):
                current = self.paths[word[2:]] = []
            else:
                current.append(Path(word))
        (spec,), self.out = self.paths["spec"], self.paths["out"][0]
        self.spec: dict[str, Any] = json.loads(spec.read_text())
        self.settings = _only(self.spec["settings"])
        for output in self.paths["out"]:
            for left_by_a_kill in output.parent.glob(f".partial-*-{output.name}"):
                remove(left_by_a_kill)

    def load(self, name: str) -> Any:
        (path,) = self.paths[name]
        return records.load(path)

    def load_all(self, name: str) -> list[Any]:
        return [records.load(path) for path in self.paths[name]]

    def progress(self, label: str) -> Progress:
        """Prints a line every few seconds, so a short job prints none."""
        last = time.monotonic()

        def show(share: float) -> None:
            nonlocal last
            if time.monotonic() - last > _QUIET_S:
                last = time.monotonic()
                # One write, since all jobs share the pipe.
                line = f"{PROGRESS} {int(100 * share)}% {' '.join(label.split())}\n"
                os.write(sys.stdout.fileno(), line.encode())

        return show

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """End a survey job on bad input with a message in its log, not a traceback."""
        try:
            yield
        except InputError as error:
            sys.exit(str(error))

    @contextmanager
    def recording_failure(self, context: str = "") -> Iterator[None]:
        """Store what went wrong in place of the outputs, so that the other observations go on.

        A full disk or a lack of memory is not the observation's fault. It fails the job, which
        the next run tries again.
        """
        try:
            yield
        except OSError, MemoryError:
            raise
        except Exception as error:
            traceback.print_exc()
            message = str(error)
            if not isinstance(error, records.Failed):
                known = isinstance(error, InputError)
                message = context + (
                    message if known else f"unexpected {error!r}; see results/logs"
                )
            for output in self.paths["out"]:
                _store_failure(output, message)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """An empty folder that takes the place of ``path`` once it is complete."""
    with atomic(path) as scratch:
        scratch.mkdir()
        yield scratch


def _store_failure(output: Path, message: str) -> None:
    if output.parts[1] == "work":
        records.save(output, records.Failure(message))
    else:
        with new_folder(output) as folder:
            (folder / "failed.txt").write_text(message + "\n", encoding="utf-8")


def _only(values: dict[str, Any]) -> Settings:
    """Settings with just the spec's sections: to read one that no rerun watches is an error."""
    settings = object.__new__(Settings)
    for field in fields(Settings):
        if field.name in values:
            value, section = values[field.name], field.default_factory
            if isinstance(section, type) and is_dataclass(section):
                value = section(
                    **{k: tuple(v) if isinstance(v, list) else v for k, v in value.items()}
                )
            object.__setattr__(settings, field.name, value)
    return settings
