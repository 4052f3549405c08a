"""Cuts files into blocks, and makes the tasks that find the state at each block's start."""

from __future__ import annotations

import contextlib
import glob
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from dask.delayed import Delayed, delayed

from .._client import combine, shared
from .._errors import InputError, ReadError, UsageError
from .._options import Size, convert
from .._report import Report
from .._results import Records

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

DEFAULT_BLOCKSIZE = "64M"

_PROBE_SIZE = "128K"
_SET_HERE = ("range", "carry", "rejects", "explain", "more", "device")
_ONLY_FOR_RECORDS = ("strip", "invalid")


@dataclass(frozen=True)
class Block:
    """The records of a file that start in a range."""

    path: str
    version: tuple[int, int]  # the file's size and time of change
    range: tuple[int, int] | None  # None for the whole file
    options: Mapping[str, Any]

    @contextlib.contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        with open(self.path, "rb") as file:
            # Blocks of two versions would not fit together.
            if _version_of(os.fstat(file.fileno())) != self.version:
                raise ReadError(f"{self.path}: the file has changed since it was cut into blocks")
            yield file


def probe(block: Block) -> Report:
    """Reads the file's head and little more. A range would need the encoding to be given."""
    options = {**block.options, "chunk_size": _PROBE_SIZE}
    with block.opened() as file, shared.stream(file, "records", progress=True, **options) as job:
        try:
            next(iter(job), None)
        except InputError:
            with contextlib.suppress(UsageError):
                return job.report  # the fault lies after the head, and is for its block to raise
            raise
        return job.report


def read_block(block: Block, carry: bytes | None) -> Records:
    with block.opened() as file:
        records: Records = shared.records(file, range=block.range, carry=carry, **block.options)
    return records


def summarize_block(block: Block) -> bytes:
    options = {k: v for k, v in block.options.items() if k not in _ONLY_FOR_RECORDS}
    with block.opened() as file:
        return shared.summarize(file, range=block.range, **options)


@dataclass(frozen=True)
class Plan:
    """For each block, the task that gives its `Records`."""

    blocks: list[Block]
    reads: list[Delayed]


def plan(paths: Paths, blocksize: Size, options: Mapping[str, Any]) -> Plan:
    size = convert("blocksize", blocksize)
    for name in _SET_HERE:
        if name in options:
            raise UsageError(f"{name} does not go with cleave.dask")
    result = Plan([], [])
    for path in _expand(paths):
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ReadError(f"{path}: not a regular file; name files, or a pattern such as '*.csv'")
        whole = Block(path, _version_of(status), None, options)
        head = probe(whole)
        # Nothing can start in the middle of a file that has to be decompressed or decoded.
        starts = range(0, status.st_size if head.file_positions else 0, size)
        blocks = [replace(whole, range=(start, size)) for start in starts] or [whole]
        result.blocks.extend(blocks)
        result.reads.extend(map(delayed(read_block, pure=True), blocks, _carries(blocks, head)))
    return result


def _carries(blocks: list[Block], head: Report) -> list[Delayed | None]:
    # In these formats the bytes just before a block settle its state.
    if head.format in ("delimited", "jsonl") or len(blocks) == 1:
        return [None] * len(blocks)
    summaries = [delayed(summarize_block, pure=True)(block) for block in blocks[:-1]]
    carries = delayed(combine, pure=True)(summaries)
    return [None] + [carries[i] for i in range(1, len(blocks))]


def _version_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _expand(paths: Paths) -> list[str]:
    """Absolute, since a worker has a working directory of its own."""
    found: list[str] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        if "://" in path:
            raise UsageError(f"{path}: cleave.dask reads mounted file systems, not URLs")
        matches = [] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
        found += map(os.path.abspath, matches or [path])
    if not found:
        raise UsageError("there are no files to read")
    return found
