"""The survey's tables, for a job that works on one target or a few at a time."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from ringpool.tables.spool import Drawer, Spool


def deal(
    spool: Spool, name: str, batches: Iterable[pd.DataFrame], keys: Mapping[str, Hashable]
) -> None:
    """File a table's rows under the key of their target.

    Rows without a target, such as that of an unreadable model, go to all.
    """
    for rows in batches:
        by_key = defaultdict(list)
        for target, places in rows.groupby("target", observed=True).indices.items():
            if not target:
                spool.add((name, rows.take(places)), *set(keys.values()))
            elif target in keys:
                by_key[keys[target]].append(places)
        for key, own in by_key.items():
            spool.add((name, rows.take(np.concatenate(own))), key)


def collect(drawer: Drawer, empty: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """One key's tables. ``empty`` stands in for those that have no rows."""
    parts = defaultdict(list)
    for name, rows in drawer:
        parts[name].append(rows)
    return {name: pd.concat(parts[name]) if name in parts else rows for name, rows in empty.items()}
