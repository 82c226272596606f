"""What ``ringpool run`` lends to each run of Snakemake that it starts: its survey and its lock.

Both are open files. The survey keeps the sheets and settings as they were at the start. The lock
belongs to the open file, so once the first Snakemake has taken it, it is held between them too.
"""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from ringpool.inputs.survey import Survey
from ringpool.workflow import paths
from ringpool.workflow.locks import open_lock

LENT = "RINGPOOL_LENT"
"""The environment variable with the descriptors of the two files."""


@contextmanager
def lending(survey: Survey) -> Iterator[tuple[int, int]]:
    with TemporaryFile() as kept, os.fdopen(open_lock(survey.folder / paths.RUN_LOCK)) as lock:
        pickle.dump(survey, kept)
        kept.flush()
        yield kept.fileno(), lock.fileno()


def borrowed() -> tuple[Survey, int] | None:
    """The survey and the lock's descriptor, if this process was lent them."""
    if LENT not in os.environ:
        return None
    kept, lock = map(int, os.environ.pop(LENT).split())
    return pickle.loads(os.pread(kept, os.fstat(kept).st_size, 0)), lock
