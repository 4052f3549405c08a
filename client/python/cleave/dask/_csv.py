"""CSV as a Dask dataframe: from the keywords and the files' heads to a reader."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import dask.dataframe

from .._errors import InputError, UsageError
from .._options import Options
from .._table_options import TableOptions, csv_options_to_c
from ._blocks import (
    DEFAULT_BLOCKSIZE,
    Blocksize,
    cut,
    for_each_file,
    refuse_own_keywords,
    size_of_blocks,
)
from ._csv_heads import Head, HeadReader, other_layouts, require_same_columns
from ._csv_reader import CsvReader
from ._csv_rows import RowReader
from ._files import Paths
from ._frames import assemble
from ._jobs import types_as_dict
from ._pandas_options import PANDAS_OPTIONS, chosen, column_of, vet

if TYPE_CHECKING:
    from typing_extensions import Unpack

_OF_TABLES = TableOptions.__annotations__.keys()
_OF_RECORDS = Options.__annotations__.keys()
_OF_THE_FRAME = ("columns", "names", "types", "source_column")


def _table_options(options: Mapping[str, Any], pandas: Mapping[str, Any]) -> dict[str, Any]:
    """With pandas' defaults where the table job has others."""
    for name in options.keys() & (PANDAS_OPTIONS - _OF_TABLES):
        raise UsageError(f"give {name} as pandas={{{name!r}: ...}}")
    for name in options.keys() & pandas.keys():
        raise UsageError(f"give {name} as a keyword or in pandas, and not as both")
    if isinstance(options.get("thousands"), str):
        raise UsageError("thousands takes True; give a mark as pandas={'thousands': ...}")
    if options.get("format", "csv") != "csv" or options.get("strip"):
        raise UsageError("read_csv takes no strip or other format")
    header = options.get("header", "names" not in pandas)
    if header is not None and not isinstance(header, bool):
        raise UsageError("header takes True or False; skip_lines passes over rows in front of it")
    idle = {name for name in _OF_RECORDS - _OF_TABLES if not options.get(name)}
    table = {k: v for k, v in options.items() if k not in (*idle, "format", "offset_width")}
    if table.get("quoting") == "line":
        table["invalid"] = table.get("invalid") or "fail"
    if table.get("pad") is None:
        table["pad"] = not table.get("invalid")
    table["decimal"] = table.get("decimal") or ("," if pandas.get("decimal") == "," else ".")
    table["header"], table["types"] = bool(header), types_as_dict(table.get("types"))
    csv_options_to_c({**table, "columns": None, "types": None}, "cpu", whole=True)  # vets them
    return table


def _has_table_rules(table: Mapping[str, Any]) -> bool:
    """Whether a keyword that pandas has no match for bears on which rows there are."""
    invalid = table.get("invalid")
    return bool(
        table["types"] or table.get("empty") or invalid == "null" or (invalid and table["pad"])
    )


def _block_options(table: Mapping[str, Any]) -> dict[str, Any]:
    options = {name: table[name] for name in table.keys() & _OF_RECORDS - {"empty", "invalid"}}
    if not _has_table_rules(table):
        options["invalid"] = table.get("invalid")
    return {**dict(sorted(options.items())), "format": "csv"}


def _row_reader(table: Mapping[str, Any], pandas: Mapping[str, Any], width: int) -> RowReader:
    options = {name: value for name, value in table.items() if name not in _OF_THE_FRAME}
    options["empty"] = table.get("empty") or ("keep" if width > 1 else "skip")
    keeps_all = not _has_table_rules(table)
    has_own_nulls = table.get("null") is not None or table.get("escape")
    drops_blank_lines = keeps_all and width == 1 and not has_own_nulls
    return RowReader(
        options, pandas.get("encoding_errors") or "strict", keeps_all, drops_blank_lines
    )


def _reader(
    heads: Sequence[Head], table: Mapping[str, Any], pandas: Mapping[str, Any]
) -> CsvReader:
    require_same_columns(heads)
    first = heads[0]
    columns = [
        column_of(label, first.layout.fields[label.position], pandas, table)
        for label in chosen(list(first.labels), pandas, table)
    ]
    rows = _row_reader(table, pandas, max(len(head.layout.fields) for head in heads))
    # The job would refuse bad bytes in a column that it infers.
    if rows.encoding_errors != "strict":
        columns = [replace(column, job_type=column.job_type or "string") for column in columns]
    return CsvReader(rows, first.layout, other_layouts(heads), columns).sampled(first.whole)


def read_csv(
    paths: Paths,
    *,
    blocksize: Blocksize = DEFAULT_BLOCKSIZE,
    pandas: Mapping[str, Any] | None = None,
    **options: Unpack[TableOptions],
) -> dask.dataframe.DataFrame:
    """The frame that `pandas.read_csv` would give for all of the files' rows, with no digit lost.

    The keywords are those of `cleave.read_csv`. `pandas` holds keywords for `pandas.read_csv` on
    what fields mean, such as `dtype` or `parse_dates`. With `names` among those there is no header.
    """
    refuse_own_keywords(options)
    vet(pandas := dict(pandas or {}))
    size, table = size_of_blocks(blocksize), _table_options(options, pandas)
    if table.get("names") is not None:
        pandas["names"] = table["names"]
    found = for_each_file(HeadReader(pandas, table["header"]).read, paths, _block_options(table))
    if not (heads := [head for head in found if isinstance(head, Head)]):
        raise InputError(f"{found[0]}: the file has no rows, and so no columns")
    cuts = [cut(head.whole, head.report, size) for head in heads]
    return assemble(cuts, size, _reader(heads, table, pandas), table.get("source_column"))
