"""Gathering many small groups of rows into Arrow tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ringpool.tables.schema import schema

type Rows = tuple[str, dict[str, Any]]
"""A table's name, and for each column an array or one value for all rows. Others stay null."""

ROWS_PER_BATCH = 10_000
_GROUPS_PER_BATCH = 1000
"""A group takes a kilobyte, even if it is one row."""


def batches(groups: Iterable[Rows]) -> Iterator[tuple[str, pa.Table]]:
    """Tables of bounded size, so that a survey can be written without being held."""
    held: dict[str, list[dict[str, Any]]] = defaultdict(list)
    lengths: dict[str, list[int]] = defaultdict(list)
    totals: dict[str, int] = defaultdict(int)
    for name, columns in groups:
        length = next((len(each) for each in columns.values() if _is_array(each)), 1)
        held[name].append(columns)
        lengths[name].append(length)
        totals[name] += length
        if totals[name] >= ROWS_PER_BATCH or len(held[name]) >= _GROUPS_PER_BATCH:
            del totals[name]
            yield name, _table(name, held.pop(name), lengths.pop(name))
    for name, rest in held.items():
        yield name, _table(name, rest, lengths[name])


def _table(name: str, groups: list[dict[str, Any]], lengths: list[int]) -> pa.Table:
    spread = np.repeat(np.arange(len(groups)), lengths)
    columns = []
    for field in schema(name):
        parts: list[Any] = [group.get(field.name) for group in groups]
        if any(map(_is_array, parts)):
            whole = [
                part if _is_array(part) else np.full(length, np.nan if part is None else part)
                for part, length in zip(parts, lengths, strict=True)
            ]
            columns.append(pa.array(np.concatenate(whole), field.type))
        else:
            columns.append(pa.array(parts, field.type).take(spread))
    return pa.table(columns, schema=schema(name))


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0
