"""Long tables dealt out by key in one pass, so that none is ever held whole."""

import os
import pickle
import weakref
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any


@dataclass(frozen=True)
class Drawer:
    """Some values of a spool. While that lives, a forked process can read them too."""

    descriptor: int
    spans: array[int]
    """The size and the offset of each value, in turn."""

    def __iter__(self) -> Iterator[Any]:
        for size, offset in batched(self.spans, 2, strict=True):
            yield pickle.loads(os.pread(self.descriptor, size, offset))


class Spool:
    """Its scratch file has no name, so a job that is killed leaves nothing behind."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115 (lasts as long as the spool)
        weakref.finalize(self, self._file.close)
        self._spans: dict[Hashable, array[int]] = defaultdict(lambda: array("q"))

    def add(self, value: object, *keys: Hashable) -> None:
        """File one value under each of the keys."""
        offset = self._file.tell()
        size = self._file.write(pickle.dumps(value))
        self._file.flush()
        for key in keys:
            self._spans[key].extend((size, offset))

    def drawer(self, key: Hashable) -> Drawer:
        return Drawer(self._file.fileno(), self._spans[key])
