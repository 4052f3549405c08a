"""What the start of each CSV file says of its columns."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._client import shared
from .._errors import InputError
from .._report import Report
from ._blocks import Block, probe
from ._csv_rows import Layout, dialect_of, fields_of
from ._pandas_options import Label, labels_of


@dataclass(frozen=True)
class Head:
    whole: Block
    report: Report
    layout: Layout
    labels: Sequence[Label]


def _first_record(block: Block) -> bytes | None:
    with block.file.opened() as source, shared.stream(source, "records", **block.options) as job:
        return next((batch.records[0] for batch in job if batch.records), None)


def _fields_for_job(labels: Sequence[Label], width: int) -> list[str]:
    """The frame's names, for the job's messages, if it would leave them as they are."""
    fields = numbered = [f"column{position + 1}" for position in range(width)]
    if all(str(label.name).isprintable() for label in labels):
        names = {label.position: str(label.name).strip() for label in labels}
        fields = [names.get(position, name) for position, name in enumerate(numbered)]
    return fields if len(set(fields) - {"", "*"}) == width else numbered


class HeadReader:
    def __init__(self, pandas: Mapping[str, Any], has_header: bool) -> None:
        self._pandas, self._has_header = pandas, has_header
        self._layout_of = functools.cache(self._find_layout)  # most files have the same

    def read(self, whole: Block) -> Head | Block:
        """A file with no rows has no head, and stays as it is."""
        # As for a check: a tie between separators moves no row, but it does move fields.
        report = probe(replace(whole, options={**whole.options, "invalid": "fail"}))
        row = report.header if self._has_header else _first_record(whole)
        if not row:
            return whole
        dialect = tuple(dialect_of(report, whole.options).items())
        fields = whole.options.get("fields") or 0
        try:
            layout, labels = self._layout_of(row, dialect, fields, report.fields or 0)
        except (InputError, UnicodeDecodeError) as error:
            raise InputError(f"{whole}, in the first row: {error}") from None
        if not self._has_header:
            whole = replace(whole, options={**whole.options, "fields": len(layout.fields)})
        return Head(whole, report, layout, labels)

    def _find_layout(
        self, row: bytes, dialect: Any, given_width: int, found_width: int
    ) -> tuple[Layout, list[Label]]:
        errors = self._pandas.get("encoding_errors") or "strict"
        cells = fields_of(row, dict(dialect), errors if self._has_header else "replace")
        if self._has_header:
            cells += [""] * (given_width - len(cells))
            header = [""] * (found_width - len(cells)) + cells  # R leaves out the first name
            width = len(header)
        else:
            names = self._pandas.get("names")
            header, width = None, max(len(cells), given_width, 0 if names is None else len(names))
        labels = labels_of(header, width, self._pandas)
        return Layout(_fields_for_job(labels, width), dict(dialect)), labels


def require_same_columns(heads: Sequence[Head]) -> None:
    names = [[label.name for label in head.labels] for head in heads]
    for head, own in zip(heads, names, strict=True):
        if own != names[0]:
            first = heads[0].whole
            raise InputError(f"{head.whole} has the columns {own}, but {first} has {names[0]}")


def _aligned(head: Head, first: Head) -> Layout:
    """With `usecols`, a column may stand in another place than in the first file."""
    unused = max(first.layout.fields, key=len)
    fields = [f"{unused} {position}" for position in range(len(head.layout.fields))]
    for own, other in zip(head.labels, first.labels, strict=True):
        fields[own.position] = first.layout.fields[other.position]
    return replace(head.layout, fields=fields)


def other_layouts(heads: Sequence[Head]) -> dict[str, Layout]:
    """By path, those that differ from the first file's."""
    first = heads[0]
    unlike = (head for head in heads if (head.layout, head.labels) != (first.layout, first.labels))
    return {head.whole.file.path: _aligned(head, first) for head in unlike}
