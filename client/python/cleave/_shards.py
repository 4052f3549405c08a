"""Runs a job that writes its records to numbered files."""

from __future__ import annotations

import ctypes
import os
import re
from itertools import count, takewhile
from typing import Any

from ._connection import Connection
from ._errors import UsageError, checked
from ._inboxes import Inbox
from ._job import Job
from ._library import COptions, CShardOptions, Result, lib
from ._options import NUMBER, SWITCH, convert
from ._results import Sifted
from ._sources import Source


class Shards(list[str], Sifted):
    """The pieces' paths, in order."""


def shard_options_to_c(
    output: str | os.PathLike[str], part_records: int | None, overwrite: bool, header: bool | None
) -> CShardOptions:
    path = os.fsencode(output)
    if b"\0" in path:
        raise UsageError("the output has a NUL in it")
    converted = CShardOptions(ctypes.sizeof(CShardOptions), output=path)
    if part_records is not None:
        converted.part_records = convert("part_records", part_records, NUMBER)
    converted.overwrite = convert("overwrite", overwrite, SWITCH)
    converted.no_header = header is not None and not header
    return converted


class _ShardJob(Job):
    def _publish(self, inbox: Inbox) -> Shards:
        with inbox.connection.lock:
            names = checked(lib.cleave_shard_publish, inbox.pointer)
            return Shards(map(os.fsdecode, takewhile(bool, map(names.__getitem__, count()))))

    def write(self, options: COptions) -> Shards:
        """To leave this before the pieces are published removes them."""
        with self:
            sifted = self._gather_rest()
            shards = self._publish(self._open_inbox())
        shards.report = self.report
        if options.rejects:
            shards.rejects, shards.faults = sifted.rejects, sifted.faults
        if options.explain:
            shards.details = sifted.details
        return shards


def _with_local_paths(source: Any) -> Any:
    """Only as a path can the library tell that `overwrite` would remove an input."""
    if isinstance(source, list | tuple):
        return [_with_local_paths(item) for item in source]
    return re.sub("^(file|local)://", "", source) if isinstance(source, str) else source


def write_shards(
    connection: Connection, source: Source, options: COptions, shard: CShardOptions
) -> Shards:
    options.result, options.shard = Result.SHARDS, ctypes.pointer(shard)
    return _ShardJob(connection, _with_local_paths(source), options).write(options)
