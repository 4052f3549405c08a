"""Cuts files into blocks, and makes the tasks that find the state at each block's start."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from dask.base import compute
from dask.delayed import Delayed, delayed
from dask.utils import parse_bytes

from .._client import combine, shared
from .._errors import InputError, UsageError
from .._options import convert, size_of
from .._report import Report
from .._results import Records
from ._files import File, Paths, files_of, in_threads

T = TypeVar("T")
Blocksize = int | float | str | None

DEFAULT_BLOCKSIZE = "64M"
PROBE_SIZE = "128K"

_SET_HERE = ("range", "carry", "rejects", "explain", "more", "device")
_ONLY_FOR_RECORDS = ("strip", "invalid")


@dataclass(frozen=True)
class Block:
    """The records of a file that start in a range."""

    file: File
    options: Mapping[str, Any]  # of `records`
    range: tuple[int, int] | None = None  # None for the whole file
    carry: bytes | None = None

    def __str__(self) -> str:
        return (
            f"{self.file}, in the block from byte {self.range[0]}" if self.range else str(self.file)
        )

    @contextlib.contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Only for errors that reach the user, as it may fetch all that is in front of a fault."""
        try:
            yield
        except InputError as error:
            if self.range:
                self.file.add_line(error)
            raise


@dataclass(frozen=True)
class Cut:
    """One file's head and blocks."""

    head: Report
    blocks: list[Block]

    def carries(self) -> list[Delayed | None]:
        # In these formats the bytes just before a block settle its state.
        if self.head.format in ("delimited", "jsonl") or len(self.blocks) == 1:
            return [None] * len(self.blocks)
        summaries = [delayed(_summarize, pure=True)(block) for block in self.blocks[:-1]]
        carries = delayed(combine, pure=True)(summaries)
        return [None] + [carries[i] for i in range(1, len(self.blocks))]


def _bytes_in(blocksize: Any) -> int:
    """`64M` counts in powers of two, as it does for every other keyword."""
    if blocksize == "default":
        return size_of(DEFAULT_BLOCKSIZE)
    with contextlib.suppress(TypeError, ValueError):
        return size_of(blocksize)
    return size_of(parse_bytes(blocksize) if isinstance(blocksize, str | float) else blocksize)


def size_of_blocks(blocksize: Blocksize) -> int | None:
    if blocksize is None:
        return None
    kind = ("None or a size above 0, such as 4096, '64M' or '25 MB'", _bytes_in)
    return int(convert("blocksize", blocksize, kind))


def refuse_own_keywords(options: Mapping[str, Any]) -> None:
    for name in _SET_HERE:
        if name in options:
            raise UsageError(f"{name} does not go with cleave.dask")


def for_each_file(
    function: Callable[[Block], T], paths: Paths, options: Mapping[str, Any]
) -> list[T]:
    """The function gets each file as one block."""
    wholes = [Block(file, options) for file in files_of(paths, options)]
    return in_threads(function, wholes, is_slow=all(whole.file.is_slow for whole in wholes))


def probe(block: Block) -> Report:
    """Reads the file's head and little more. A range would need the encoding to be given."""
    options = {**block.options, "chunk_size": PROBE_SIZE, "progress": True}
    with block.file.opened() as source, shared.stream(source, "records", **options) as job:
        try:
            next(iter(job), None)
        except InputError:
            with contextlib.suppress(UsageError):
                return job.report  # the fault lies after the head, and is for its block to raise
            raise
        return job.report


def cut(whole: Block, head: Report, size: int | None) -> Cut:
    # Nothing can start in the middle of a file that has to be decompressed or decoded.
    has_ranges = whole.file.has_ranges and head.file_positions
    if size is None or whole.file.size <= size or not has_ranges:
        return Cut(head, [whole])
    starts = range(0, whole.file.size, size)
    return Cut(head, [replace(whole, range=(start, size)) for start in starts])


def cuts_of(paths: Paths, size: int | None, options: Mapping[str, Any]) -> list[Cut]:
    return for_each_file(lambda whole: cut(whole, probe(whole), size), paths, options)


def with_carries(cuts: list[Cut]) -> Iterator[Cut]:
    """Summarises all blocks at once."""
    for one, carries in zip(cuts, compute(*(one.carries() for one in cuts)), strict=True):
        pairs = zip(one.blocks, carries, strict=True)
        yield Cut(one.head, [replace(block, carry=carry) for block, carry in pairs])


def read_block(block: Block, carry: bytes | None) -> Records:
    with block.naming_lines(), block.file.opened() as source:
        records: Records = shared.records(source, range=block.range, carry=carry, **block.options)
    return records


def _summarize(block: Block) -> bytes:
    options = {k: v for k, v in block.options.items() if k not in _ONLY_FOR_RECORDS}
    with block.file.opened() as source:
        return shared.summarize(source, range=block.range, **options)
