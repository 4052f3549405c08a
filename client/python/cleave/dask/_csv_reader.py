"""The two passes over CSV.

The table job reads each block, and finds its numbers. A column where pandas could see something
else, such as one with dates, nulls or `inf`, is read as text too, and that text decides.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .._errors import InputError
from ._blocks import Block
from ._columns import Column, Inferred, Seen
from ._csv_rows import Layout, RowReader
from ._frames import Columns, Piece, Survey
from ._jobs import Rows, is_lenient
from ._shelf import Shelf
from ._spelling import GLANCE, Fits


@contextlib.contextmanager
def _blaming(column: Column, block: Block | None = None) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, OverflowError) as error:
        place = f"{block}: " if block else ""
        raise InputError(f"{place}column {column.name!r}: {error}") from None


def _is_finite_number(values: pa.ChunkedArray) -> bool:
    if values.type == pa.float64():
        return math.isfinite(pc.sum(values).as_py() or 0)
    return bool(values.type == pa.int64())


def _may_be_integers(values: pa.ChunkedArray) -> bool:
    """A `NaN` in the file's head makes the job read every block's integers as floats."""
    if values.type != pa.float64():
        return False
    parts = (values[:GLANCE], values)
    return all(pc.all(pc.equal(pc.floor(part), part), min_count=0).as_py() for part in parts)


def _agree(values: pa.ChunkedArray, texts: pa.ChunkedArray, decimal: str) -> bool:
    """Whether the job's numbers have just the nulls and the kind that pandas would find."""
    is_alike = (len(values), values.null_count) == (len(texts), texts.null_count)
    if not is_alike or not _is_finite_number(values):
        return False
    return not _may_be_integers(values) or _any_holds(texts, decimal)


def _any_holds(texts: pa.ChunkedArray, part: str) -> bool:
    return any(pc.any(pc.match_substring(some, part)).as_py() for some in (texts[:GLANCE], texts))


def _judged(column: Column, sample: pa.ChunkedArray | None) -> Column:
    """What the first rows rule out need not be tried in any block."""
    if sample is None or not isinstance(column, Inferred):
        return column
    seen = column.see(column.spelling.with_nulls(sample))
    if not seen.fits & (Fits.NUMBER | Fits.BOOL):
        return column.settled(seen)
    return column if seen.fits & Fits.NUMBER else replace(column, job_type="string")


@dataclass(frozen=True)
class CsvReader:
    rows: RowReader
    layout: Layout
    other_layouts: Mapping[str, Layout]  # by path
    columns: Sequence[Column]

    @property
    def dtypes(self) -> dict[Hashable, Any]:
        return {column.name: column.dtype for column in self.columns}

    def sampled(self, block: Block) -> CsvReader:
        if self.rows.drops_blank_lines or not any(isinstance(c, Inferred) for c in self.columns):
            return self
        types = {column.field: column.job_type or "string" for column in self.columns}
        sample = self.rows.sample(block, self.layout, types)
        return replace(self, columns=[_judged(c, sample.get(c.field)) for c in self.columns])

    def survey(self, block: Block, shelf: Shelf) -> Survey:
        unsettled, rows = [column for column in self.columns if column.is_open], None
        if shelf.is_open and any(isinstance(column, Inferred) for column in unsettled):
            # A bad value is no fault yet in a column that no query may use.
            with contextlib.suppress(InputError):
                shelf.put(block, rows := self._fetch(block, self.columns))
        rows = rows or self._fetch(block, unsettled)
        facts = {}
        for column in unsettled:
            with _blaming(column, block):
                facts[column.field] = column.see(rows.columns[column.field])
        return Survey(rows.count, rows.losses, facts)

    def settle(self, surveys: Sequence[Survey]) -> CsvReader:
        columns = []
        for column in self.columns:
            seen = (survey.facts[column.field] for survey in surveys if column.is_open)
            with _blaming(column):
                columns.append(column.settled(functools.reduce(Seen.join, seen, Seen())))
        return replace(self, columns=columns)

    def read(self, piece: Piece, names: Sequence[Hashable], kept: Rows | None) -> Columns:
        chosen = set(names)
        columns = [column for column in self.columns if column.name in chosen]
        values = dict(kept.columns) if kept else {}
        if lacking := [column for column in columns if not _serves(values, column)]:
            values.update(self._fetch(piece.block, lacking).columns)
        if unsigned := [column for column in columns if _may_lack_signs(values, column)]:
            values.update(self._texts_with_signs(piece.block, unsigned))
        found = {}
        for column in columns:
            with _blaming(column, piece.block):
                found[column.name] = column.convert(values.pop(column.field))
        return found

    def fail_at_bad_row(self, block: Block) -> None:
        strict = replace(self.rows, options={**self.rows.options, "invalid": "fail"})
        replace(self, rows=strict)._run(block, {c.field: c.job_type for c in self.columns})

    def _fetch(self, block: Block, columns: Sequence[Column]) -> Rows:
        """Each column as the type that it was given, as plain numbers, or as text with nulls."""
        rows = self._run(block, {column.field: column.job_type for column in columns})
        values = {column.field: rows.columns[column.field] for column in columns}
        unsure = [c.field for c in columns if not c.job_type and not self._is_sure(values[c.field])]
        again = self._run(block, dict.fromkeys(unsure, "string")) if unsure else None
        for column in columns:
            own = values[column.field]
            texts = again.columns[column.field] if again and column.field in unsure else own
            if column.spelling and texts.type == pa.string():
                texts = column.spelling.with_nulls(texts)
                values[column.field] = own if _agree(own, texts, column.spelling.decimal) else texts
        return replace(rows, count=(again or rows).count, columns=values)

    def _texts_with_signs(
        self, block: Block, columns: Sequence[Column]
    ) -> dict[str, pa.ChunkedArray]:
        texts = self._fetch(block, [replace(c, job_type="string") for c in columns]).columns
        return {f: own for f, own in texts.items() if _any_holds(own, "-0")}

    def _is_sure(self, values: pa.ChunkedArray) -> bool:
        if values.type == pa.string():
            return not self.rows.drops_blank_lines
        return not values.null_count and _is_finite_number(values) and not _may_be_integers(values)

    def _run(self, block: Block, types: dict[str, str | None]) -> Rows:
        layout = self.other_layouts.get(block.file.path, self.layout)
        if is_lenient(self.rows.options):
            types = {column.field: column.job_type or "string" for column in self.columns} | types
        return self.rows.read(block, layout, types or {layout.fields[0]: "binary"})


def _serves(values: Mapping[str, pa.ChunkedArray], column: Column) -> bool:
    """A block's numbers are of no use once another block has made their column text."""
    own = values.get(column.field)
    return own is not None and (column.job_type != "string" or own.type == pa.string())


def _may_lack_signs(values: Mapping[str, pa.ChunkedArray], column: Column) -> bool:
    """In a block that has only integers, the job reads a float's `-0` as 0."""
    own = values[column.field]
    is_cast = own.type == pa.int64() and not column.job_type and column.has_signed_zero
    return is_cast and bool(pc.any(pc.equal(own, 0)).as_py())
