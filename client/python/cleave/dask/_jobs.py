"""Runs the table job on a block."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from .._client import shared
from .._errors import UsageError
from .._inboxes import Inbox
from .._library import COptions, TableStep, lib
from .._options import options_to_c
from .._table_jobs import _TableJob
from .._tables import Table
from ._blocks import Block

_COUNTED = re.compile(rb"^(dropped|replaced) (\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Rows:
    count: int
    columns: Mapping[Any, pa.ChunkedArray]
    types: Mapping[Any, str]
    losses: Counter[str]
    """How many rows or values were skipped, nulled, dropped or replaced."""
    details: Sequence[str]


class _QuietJob(_TableJob):
    """A warning on a worker would reach only its log, and would speak of one block."""

    def _warn(self, inbox: Inbox) -> None:
        self._warned = lib.cleave_job_report(inbox.pointer).contents.warning or b""


def _columns_of(table: Table) -> dict[str, pa.ChunkedArray]:
    return dict(zip(table.column_names, table.to_arrow().columns, strict=True))


def run(source: Any, options: COptions) -> Rows:
    job = _QuietJob(shared._connect_for(options), source, options)
    table, report = Table(job.read_whole(), "cpu"), job.report
    losses = Counter({what.decode(): int(count) for what, count in _COUNTED.findall(job._warned)})
    losses += Counter(skipped=report.bad_count, nulled=report.nulled_count)
    job.give_bad_rows(table)
    return Rows(
        len(table),
        _columns_of(table),
        table.types,
        losses,
        table.details if options.explain else [],
    )


def run_on_block(block: Block, options: COptions) -> Rows:
    place = options_to_c({"range": block.range, "carry": block.carry})
    options.range, options.carry = place.range, place.carry
    with block.file.opened() as source:
        return run(source, options)


def first_rows(block: Block, options: COptions) -> dict[str, pa.ChunkedArray]:
    with block.file.opened() as source:
        job = _QuietJob(shared._connect_for(options), source, options)
    with job:
        while job.advance() not in (TableStep.ROWS, None):
            pass
        return _columns_of(Table(job.take(), "cpu"))


def is_lenient(options: Mapping[str, Any]) -> bool:
    """Any column can then cost a row, so all jobs must read them all to get the same rows."""
    return options.get("invalid") in ("skip", "null")


def types_as_dict(types: Any) -> dict[Any, Any]:
    if isinstance(types, pa.Schema):
        return dict(zip(types.names, types.types, strict=True))
    if not isinstance(types, Mapping | None):
        raise UsageError(f"types takes a dict or a pyarrow schema, not {types!r:.80}")
    return dict(types or {})
