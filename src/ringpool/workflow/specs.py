"""Job descriptions as files, whose appearance is what makes a job run again.

A spec holds all that a job depends on besides earlier jobs: its settings, the hash of its code,
and the sizes and times of the user's files. It is named after its own hash and is an input of
the job. A run deletes the spec that it replaces. So a change, and a change back, each leave a
new file that is younger than the output. That needs no record in ``.snakemake/``, and sees what
a comparison of times would miss, such as a file replaced by an older one.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from ringpool.files import atomic, remove
from ringpool.workflow.paths import SPECS


def write_spec(name: str, content: dict[str, Any]) -> str:
    """The path of the spec, which is written only if it is new."""
    path, text = _render(name, content)
    for replaced in set(path.parent.glob("*.json")) - {path}:
        remove(replaced)
    return str(path) if path.exists() else _write(path, text)


def preview_spec(name: str, content: dict[str, Any]) -> str:
    """For a dry run. Were it to write the real spec, a job still at work would finish after it,
    and the result of the old settings would pass for that of the new."""
    path, text = _render(name, content)
    return str(path) if path.exists() else _write(path.with_name("preview"), text)


def find_spec(name: str) -> str:
    """The spec that the run has written."""
    (path,) = Path(SPECS, name).glob("*.json")
    return str(path)


def _render(name: str, content: dict[str, Any]) -> tuple[Path, str]:
    text = json.dumps(content, sort_keys=True)
    return Path(SPECS, name, f"{hashlib.sha256(text.encode()).hexdigest()[:20]}.json"), text


def _write(path: Path, text: str) -> str:
    with atomic(path) as scratch:
        scratch.write_text(text)
    return str(path)


def stamp(path: Path, folder: Path) -> dict[str, Any]:
    """What tells this state of a file from another. Moving the whole survey changes nothing."""
    name = str(path).removeprefix(f"{folder}{os.sep}")
    try:
        status = path.stat()
    except OSError, ValueError:
        return {"file": name}
    readable = os.access(path, os.R_OK)
    return {"file": name, "size": status.st_size, "time": status.st_mtime_ns, "readable": readable}
