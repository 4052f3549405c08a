"""Reads a block of CSV by the table job, with the rows that pandas would find in it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from .._errors import InputError
from .._library import COptions
from .._report import Report
from .._table_options import csv_options_to_c
from ._blocks import PROBE_SIZE, Block, read_block
from ._jobs import Rows, first_rows, run, run_on_block

_MOST_COLUMNS = 16384
_OF_DIALECT = ("separator", "quote", "quote_escape", "skip_spaces")
_FOR_VALUES = ("null", "decimal", "thousands", "date_order", "date_format", "invalid")

Types = Mapping[str, str | None]  # by field; None lets the job infer it


@dataclass(frozen=True)
class Layout:
    """What the table job must know of one file."""

    fields: Sequence[str]
    dialect: Mapping[str, Any]


def dialect_of(head: Report, options: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords for rows that have been taken out of their file."""
    told = {name: getattr(head, name) for name in _OF_DIALECT}
    # Only `loose` guesses nothing of quotes, but it does not know MySQL's escapes.
    quoting = options.get("quoting") if options.get("escape") else "loose"
    return {**told, "escape": options.get("escape"), "quoting": quoting}


def _read_apart(rows: bytes, layout: Layout, options: Mapping[str, Any]) -> Rows:
    """Behind a row of nulls, nothing is taken for a file's head, and no rule is guessed."""
    lead = layout.dialect["separator"] * (len(layout.fields) - 1) + b"\n"
    told = {**options, **layout.dialect, "header": False, "names": layout.fields, "pad": True}
    found = run(lead + rows, _to_c({**told, "empty": "keep"}))
    columns = {name: column[1:] for name, column in found.columns.items()}
    return replace(found, count=found.count - 1, columns=columns)


def fields_of(row: bytes, dialect: Mapping[str, Any], errors: str) -> list[str]:
    """The fields of one row, exactly as they are written."""
    # A last field that is not empty shows where the row ends.
    marked = row.rstrip(b"\r\n") + dialect["separator"] + b"0"
    most = min(marked.count(dialect["separator"]) + 1, _MOST_COLUMNS)
    layout = Layout([str(field) for field in range(most)], dialect)
    found = _read_apart(marked, layout, {"types": {"*": "binary"}})
    cells = [column[0].as_py() for column in found.columns.values()]
    while cells.pop() is None:
        pass
    return [(cell or b"").decode(errors=errors) for cell in cells]


def _to_c(options: Mapping[str, Any]) -> COptions:
    converted = csv_options_to_c(options, "cpu", whole=True)
    converted.table.contents.no_groups = not options.get("thousands")
    return converted


def _decoded(column: pa.ChunkedArray, errors: str) -> pa.ChunkedArray:
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid:
        cells = (
            cell if cell is None else cell.decode(errors=errors) for cell in column.to_pylist()
        )
        return pa.chunked_array([list(cells)], pa.string())


@dataclass(frozen=True)
class RowReader:
    options: Mapping[str, Any]  # of the table job
    encoding_errors: str
    keeps_all: bool  # the rows that pandas would
    drops_blank_lines: bool  # in a file of one column, where the job keeps those with spaces

    def read(self, block: Block, layout: Layout, types: Types) -> Rows:
        is_raw = self.encoding_errors != "strict"
        raw = [field for field, kind in types.items() if is_raw and kind == "string"]
        options = self._options(layout, {**types, **dict.fromkeys(raw, "binary")})
        if self.keeps_all:
            rows = _read_as_pandas(block, layout, options)
        else:
            rows = run_on_block(block, _to_c(options))
        columns = dict(rows.columns)
        for field in raw:
            columns[field] = _decoded(columns[field], self.encoding_errors)
        if self.drops_blank_lines and any(types.values()):
            columns = {field: column.drop_null() for field, column in columns.items()}
            rows = replace(rows, count=len(columns[layout.fields[0]]))
        return replace(rows, columns=columns)

    def sample(self, block: Block, layout: Layout, types: Types) -> Mapping[str, pa.ChunkedArray]:
        """The first rows of a file, or no columns if they have a fault."""
        options = {**self._options(layout, types), "chunk_size": PROBE_SIZE}
        options["types"]["*"] = "string"  # or a remote file would be fetched whole
        try:
            return first_rows(block, csv_options_to_c(options, "cpu", whole=False))
        except InputError:
            return {}

    def _options(self, layout: Layout, types: Types) -> dict[str, Any]:
        given = {field: kind for field, kind in types.items() if kind}
        options = {**self.options, "names": layout.fields, "columns": list(types), "types": given}
        return {**options, "null": ""} if self.drops_blank_lines and given else options


def _read_as_pandas(block: Block, layout: Layout, options: Mapping[str, Any]) -> Rows:
    """The job drops a few rows that pandas keeps, and refuses text behind a closing quote."""
    try:
        rows = run_on_block(block, _to_c(options))
    except InputError as error:
        if error.reason != "quote" or any(map(options.get, ("invalid", "quoting", "escape"))):
            raise
        return _read_loosely(block, layout, options)
    if not rows.losses.pop("dropped", 0):
        return rows
    return replace(_read_loosely(block, layout, options), losses=rows.losses)


def _filled(row: bytes, separator: bytes, width: int) -> bytes:
    """A blank row is kept only if it has all its fields. pandas drops one of only spaces."""
    if row.replace(separator, b"").strip(b" \t\x1a\r\n") or not (separator in row or row.strip()):
        return row
    return row.rstrip(b"\r\n") + separator * (width - 1 - row.count(separator)) + b"\n"


def _read_loosely(block: Block, layout: Layout, options: Mapping[str, Any]) -> Rows:
    spare = max(layout.fields, key=len) + "+"  # as rows may end in a separator
    wider, separator = replace(layout, fields=[*layout.fields, spare]), layout.dialect["separator"]
    records = read_block(block, block.carry)
    text = b"".join(_filled(row, separator, len(wider.fields)) for row in records)
    told = {name: options.get(name) for name in (*_FOR_VALUES, "types")}
    try:
        rows = _read_apart(text, wider, {**told, "columns": [*options["columns"], spare]})
    except InputError as error:
        raise _fault_in(block, options, error.reason) from None
    if rows.columns[spare].null_count < rows.count:
        raise _fault_in(block, options, "fields")
    return replace(rows, columns={field: rows.columns[field] for field in options["columns"]})


def _fault_in(block: Block, options: Mapping[str, Any], reason: str | None) -> InputError:
    """Only a job on the file can tell its line."""
    details = run_on_block(block, _to_c({**options, "invalid": "skip", "explain": True})).details
    found = (f"line {text}" for text in details if text.split(": ")[1] == reason)
    error = InputError(
        f"{block.file}: " + next(found, f"a row with a stray quote is bad: {reason}")
    )
    error.reason = reason
    return error
