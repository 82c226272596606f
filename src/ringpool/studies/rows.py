"""Tables of studies, whose columns and types do not depend on what could be measured."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

type Row = dict[str, Any]

_TEXT = ("method", "choice", "note")
_COUNTS = ("components", "coadd", "n_frames")


def table(rows: Iterable[Row], columns: str) -> pd.DataFrame:
    names = columns.split()
    frame = pd.DataFrame(list(rows), columns=names)
    types = {n: "string" if n in _TEXT else "Int64" if n in _COUNTS else "float64" for n in names}
    return frame.astype(types).fillna(dict.fromkeys(_TEXT, ""))
