"""Lazy Polars frames. A query converts only the columns that it uses, and stops at its limit."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl
from polars.io.plugins import register_io_source

from ._client import shared
from ._errors import InputError, ReadError, UsageError
from ._sources import Source
from ._table_jobs import Scan
from ._table_options import JsonTableOptions, TableOptions, csv_options_to_c, json_options_to_c
from ._tables import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["scan_csv", "scan_json"]

Frames = Generator[pl.DataFrame, None, None]


def scan_csv(source: Source, **options: Unpack[TableOptions]) -> pl.LazyFrame:
    """The table of `cleave.scan_csv`. Nothing is read until a query needs the schema."""
    csv_options_to_c(options, "cpu", whole=False)  # a bad keyword fails here, and not in a query
    return _CsvPlugin(shared.scan_csv, source, options).frame()


def scan_json(source: Source, **options: Unpack[JsonTableOptions]) -> pl.LazyFrame:
    """The table of `cleave.scan_json`, likewise."""
    json_options_to_c(options, "cpu", whole=False)
    return _JsonPlugin(shared.scan_json, source, options).frame()


def _schema_of(scan: Scan) -> pl.Schema:
    return Table(scan._head(), "cpu").to_polars().schema


class _Plugin:
    def __init__(
        self, scan: Callable[..., Scan], source: Source, options: Mapping[str, Any]
    ) -> None:
        if options.get("rejects") or options.get("explain"):
            raise UsageError(
                "a lazy frame has no place for bad rows: use cleave.read_csv or a scan"
            )
        self._scan, self._source, self._options = scan, source, options

    def frame(self) -> pl.LazyFrame:
        return register_io_source(self._read, schema=lambda: self._schema)

    @property
    def _schema(self) -> pl.Schema:
        return self._head[0]

    @functools.cached_property
    def _head(self) -> tuple[pl.Schema, Mapping[str, str]]:
        """The types as Polars and as Cleave name them."""
        with self._scan(self._source, **self._options) as scan:
            if not scan._start_again:
                raise UsageError("a lazy frame cannot read a pipe or a file object: give a path")
            return _schema_of(scan), scan.types

    def _read(
        self, columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        """Polars' limit counts the rows in front of the predicate."""
        columns = self._schema.names() if columns is None else columns
        needed = {*columns, *(predicate.meta.root_names() if predicate is not None else ())}
        for frame in self._frames([name for name in self._schema if name in needed], limit):
            kept = frame if predicate is None else frame.filter(predicate)
            # Not by `select`, to which a name such as "*" is a pattern.
            chosen = {name: kept.get_column(name) for name in columns}
            yield pl.DataFrame(chosen or None, height=len(kept))

    def _frames(self, names: list[str], limit: int | None) -> Iterator[pl.DataFrame]:
        with contextlib.closing(self._batches(names)) as batches:
            for frame in batches:
                if limit is not None and limit <= len(frame):
                    yield frame.head(limit)
                    return
                yield frame
                limit = limit and limit - len(frame)

    def _batches(self, names: list[str]) -> Frames:
        return self._run(names, self._options_for(names))

    def _run(self, names: list[str], options: Mapping[str, Any]) -> Frames:
        with self._scan(self._source, **options) as scan:
            schema = _schema_of(scan)
            if any(schema.get(name) != self._schema[name] for name in names):
                raise ReadError("the columns have changed since the frame's schema was read")
            for batch in scan:
                yield batch.to_polars()

    def _options_for(self, names: list[str]) -> dict[str, Any]:
        """A bad value costs its row only if it is read, and rows must not depend on the query."""
        if self._options.get("invalid") == "skip":
            return {**self._options}
        added = self._options.get("source_column")
        stored = [name for name in self._schema if name != added]
        chosen = [name for name in names if name != added] or stored[:1]
        return {**self._options, "columns": chosen or None}


class _CsvPlugin(_Plugin):
    def _batches(self, names: list[str]) -> Frames:
        """The schema's types spare the query a pass over the input.

        A type does not settle a value such as 03/04/2024, which its whole column did. From such a
        value on, the rows come from a job that infers.
        """
        options, done = self._options_for(names), 0
        if options.get("invalid") in (None, "fail") and options["columns"]:
            types = {"*": "string"} | {name: self._head[1][name] for name in options["columns"]}
            try:
                for frame in self._run(names, {**options, "types": types}):
                    done += len(frame)
                    yield frame
                return
            except InputError as error:
                if error.reason != "type":
                    raise
        for frame in self._run(names, options):
            yield frame.slice(done)
            done = max(done - len(frame), 0)

    def _options_for(self, names: list[str]) -> dict[str, Any]:
        """All columns have shown that the first row is a header, which a few may not."""
        return {**super()._options_for(names), "header": self._options.get("header") is not False}


class _JsonPlugin(_Plugin):
    def _options_for(self, names: list[str]) -> dict[str, Any]:
        """In `columns`, a key with a dot could mean a path instead."""
        options = super()._options_for(names)
        if not self._options.get("columns") and any(
            "." in key for key in options.get("columns") or ()
        ):
            return {**self._options}
        return options
