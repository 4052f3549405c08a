"""CSV as a Dask dataframe. Cleave finds each block's rows, and pandas parses their fields."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import dask.dataframe
import numpy as np
import pandas as pd

from .._client import shared
from .._errors import InputError, UsageError
from .._options import Options, Size
from .._results import Records
from ._blocks import DEFAULT_BLOCKSIZE, Block, Paths, Plan, plan, probe
from ._dialect import Dialect, dialect_of
from ._frames import assemble
from ._types import Types

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The rest say where rows or fields are, which Cleave has settled, or differ from block to block.
_PANDAS_OPTIONS = frozenset(
    """date_format decimal dtype encoding_errors false_values float_precision
    keep_default_na na_filter na_values names parse_dates thousands true_values usecols""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class _Head:
    """What pandas needs to read any rows of one file."""

    first_row: bytes
    width: int
    dialect: Dialect
    options: Mapping[str, Any]


@dataclass(frozen=True)
class _Parser:
    heads: Mapping[str, _Head]

    def __call__(self, block: Block, records: Records, types: Types | None) -> pd.DataFrame:
        head = self.heads[block.path]
        options, read_as = {**head.dialect.pandas, **head.options}, _types_to_read(types or {})
        if isinstance(given := options.get("dtype", {}), Mapping):
            options["dtype"] = {**read_as, **given}
        try:
            rows = head.dialect.for_pandas(records.data.tobytes())
            # pandas objects to any other long row, but takes a long first one for an index.
            if _width_of(rows, head.dialect.pandas) > head.width:
                raise InputError(f"its first row has more than {head.width} fields")
            text = io.BytesIO(head.first_row + rows)
            frame: pd.DataFrame = pd.read_csv(text, low_memory=False, **options)
        except (InputError, pd.errors.ParserError, UnicodeDecodeError) as error:
            raise InputError(f"{_place(block)}: {error}".strip()) from None
        _require_dates(block, frame, options)
        if types is None:
            return frame
        return frame.astype({name: t for name, t in types.items() if name not in read_as})


def _require_dates(block: Block, frame: pd.DataFrame, options: Mapping[str, Any]) -> None:
    """pandas leaves a column as text if it cannot read one date in it."""
    for name in options.get("parse_dates") or []:
        if name not in frame:
            raise UsageError(f"parse_dates takes the names of columns, not {name!r}")
        if frame[name].dtype.kind != "M" and frame[name].notna().any():
            raise InputError(
                f"{_place(block)}: column {name!r} has a value that does not fit the date_format "
                f"{options['date_format']!r}"
            )


def _width_of(rows: bytes, dialect: Mapping[str, Any]) -> int:
    """How many fields the first row has."""
    try:
        first = pd.read_csv(io.BytesIO(rows), header=None, nrows=1, encoding="latin-1", **dialect)
    except pd.errors.EmptyDataError:
        return 0
    return len(first.columns)


def _place(block: Block) -> str:
    return f"{block.path}, in the block from byte {block.range[0]}" if block.range else block.path


def _types_to_read(types: Types) -> Types:
    """Those for which a conversion afterwards would differ: 007 as text is not 7."""
    return {
        name: dtype
        for name, dtype in types.items()
        if dtype is str or (isinstance(dtype, np.dtype) and dtype.kind in "fu")
    }


def _first_record(block: Block) -> bytes | None:
    with block.opened() as file, shared.stream(file, "records", **block.options) as job:
        return next((batch.records[0] for batch in job if batch.records), None)


def _head_of(block: Block, pandas: Mapping[str, Any]) -> _Head:
    # As for a check: a tie between separators moves no row, but it does move fields.
    report = probe(replace(block, options={**block.options, "invalid": "fail"}))
    row = report.header if block.options["header"] else _first_record(block)
    if not row:
        raise InputError(f"{block.path}: the file has no rows, and so no columns")
    dialect = dialect_of(report, block.options)
    try:
        first_row = dialect.for_pandas(row.rstrip(b"\r\n") + b"\n")
        width = _width_of(first_row, dialect.pandas)
    except (InputError, pd.errors.ParserError) as error:
        raise InputError(f"{block.path}, in the first row: {error}".strip()) from None
    names = {} if block.options["header"] else {"names": list(range(width))}
    return _Head(first_row, width, dialect, {**names, **pandas, "header": 0})


def _heads_of(blocks: Plan, pandas: Mapping[str, Any]) -> dict[str, _Head]:
    samples = {block.path: block for block in blocks.blocks}
    heads = {path: _head_of(block, pandas) for path, block in samples.items()}
    columns = {
        path: list(pd.read_csv(io.BytesIO(head.first_row), **head.dialect.pandas, **head.options))
        for path, head in heads.items()
    }
    first = blocks.blocks[0].path
    for path, names in columns.items():
        if names != columns[first]:
            raise InputError(f"{path} has the columns {names}, but {first} has {columns[first]}")
    return heads


def read_csv(
    paths: Paths,
    *,
    blocksize: Size = DEFAULT_BLOCKSIZE,
    pandas: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> dask.dataframe.DataFrame:
    """The frame that `pandas.read_csv` would give for all of the files' rows.

    The keywords are those of `cleave.records`, with a header unless `names` are given. `pandas`
    holds keywords for `pandas.read_csv` on what fields mean, such as `dtype` or `parse_dates`.
    """
    pandas = dict(pandas or {})
    for name in set(options) & _PANDAS_OPTIONS:
        raise UsageError(f"give {name} as pandas={{{name!r}: ...}}")
    for name in set(pandas) - _PANDAS_OPTIONS:
        raise UsageError(f"pandas takes {', '.join(sorted(_PANDAS_OPTIONS))}; not {name}")
    if options.get("format", "csv") != "csv" or options.get("strip") or options.get("empty"):
        raise UsageError("read_csv takes no strip, empty or other format")
    header = options.get("header", "names" not in pandas)
    if header is not None and not isinstance(header, bool):
        raise UsageError("header takes True or False; skip_lines passes over rows in front of it")
    if not isinstance(pandas.get("parse_dates", []), list):
        raise UsageError("parse_dates takes a list of the names of columns")
    # pandas would guess from each block's first date, and so read 01/02 in two ways.
    pandas["date_format"] = pandas.get("date_format") or "ISO8601"
    if options.get("quoting") == "line":  # pandas would read on from a row that ends in quotes
        options["invalid"] = options.get("invalid") or "fail"
    blocks = plan(paths, blocksize, {**options, "header": bool(header), "format": "csv"})
    return assemble(blocks, _Parser(_heads_of(blocks, pandas)), mixed=str)
