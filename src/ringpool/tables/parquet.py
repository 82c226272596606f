"""Parquet files that carry their units, format version and provenance."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ringpool import __version__
from ringpool.errors import InputError
from ringpool.files import atomic
from ringpool.tables.rows import ROWS_PER_BATCH, Rows, batches
from ringpool.tables.schema import FORMAT_VERSION, schema, unit


def write_rows(
    paths: Mapping[str, Path], groups: Iterable[Rows], provenance: Mapping[str, Any]
) -> None:
    """Stream groups of rows into the named tables. A table with no rows still has its columns."""
    empty = ((name, schema(name).empty_table()) for name in paths)
    write_tables(paths, chain(empty, batches(groups)), provenance)


def write_table(path: Path, table: pa.Table, provenance: Mapping[str, Any]) -> None:
    write_tables({"": path}, [("", table)], provenance)


def write_tables(
    paths: Mapping[str, Path], parts: Iterable[tuple[str, pa.Table]], provenance: Mapping[str, Any]
) -> None:
    """Stream the parts of the named tables. The first of each, even if empty, sets its types."""
    with ExitStack() as stack:
        scratch = {name: stack.enter_context(atomic(path)) for name, path in paths.items()}
        writers: dict[str, pq.ParquetWriter] = {}
        for name, part in parts:
            if name not in writers:
                columns = _described(part.schema, provenance)
                writers[name] = stack.enter_context(pq.ParquetWriter(scratch[name], columns))
            if len(part):
                writers[name].write_table(part.cast(writers[name].schema))


def read_batches(
    path: Path, columns: Sequence[str] | None = None, **equal: object
) -> Iterator[pd.DataFrame]:
    """A table in parts of bounded size, of the rows whose columns have the ``equal`` values."""
    read = None if columns is None else [*dict.fromkeys([*columns, *equal])]
    with pq.ParquetFile(path, pre_buffer=False) as source:
        for batch in source.iter_batches(ROWS_PER_BATCH, columns=read, use_threads=False):
            rows = batch.to_pandas(use_threads=False)
            for name, value in equal.items():
                rows = rows[rows[name] == value]
            yield rows if columns is None else rows[list(columns)]


def read_rows(path: Path, columns: Sequence[str], **equal: object) -> pd.DataFrame:
    """As ``read_batches`` in one table, for the few rows that are wanted of a long one."""
    return pd.concat(
        [no_rows(path, columns), *read_batches(path, columns, **equal)], ignore_index=True
    )


def no_rows(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    return pq.read_schema(path).empty_table().select(columns).to_pandas()


def read_provenance(path: Path) -> dict[str, Any]:
    """The provenance of one of our tables, once its format is known to be one that we read."""
    try:
        metadata = pq.read_schema(path).metadata or {}
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"{path}: cannot be read as a Parquet table: {error}") from error
    if b"format_version" not in metadata:
        raise InputError(f"{path}: was not written by ringpool")
    if int(metadata[b"format_version"]) > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer ringpool; upgrade to read it")
    return json.loads(metadata[b"provenance"])


def _described(columns: pa.Schema, provenance: Mapping[str, Any]) -> pa.Schema:
    units = {name: unit(name) for name in columns.names if unit(name)}
    return pa.schema(
        [f.with_metadata({"unit": units[f.name]}) if f.name in units else f for f in columns],
        metadata={
            "format_version": str(FORMAT_VERSION),
            "units": json.dumps(units),
            "provenance": json.dumps({"ringpool": __version__, **provenance}, sort_keys=True),
        },
    )
