"""A survey table as ECSV, with its units and provenance."""

import csv
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.table import Column, Table

from ringpool.files import atomic
from ringpool.tables.parquet import read_batches, read_provenance
from ringpool.tables.schema import FORMAT_VERSION, unit


def write_ecsv(source: Path, path: Path) -> None:
    """Astropy writes the header. The rows are streamed, and their text is quoted.

    Astropy would leave a target named ``#1`` bare, and read its rows back as comments.
    """
    meta = {"format_version": FORMAT_VERSION, "provenance": read_provenance(source)}
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as stream,
    ):
        header = Table([_column(field) for field in pq.read_schema(source)], meta=meta)
        header.write(stream, format="ascii.ecsv", delimiter=",")
        for rows in read_batches(source):
            rows.to_csv(stream, header=False, index=False, quoting=csv.QUOTE_NONNUMERIC)


def _column(field: pa.Field) -> Column:
    dtype = field.type.to_pandas_dtype()
    empty = np.empty(0, str if dtype is np.object_ else dtype)
    if unit(field.name) == "FWHM":
        return Column(empty, field.name, description="in FWHM of the PSF")
    return Column(empty, field.name, unit=unit(field.name) or None)
