"""Keeps the rows that the first pass has read, so that an input that is small is read only once."""

from __future__ import annotations

import functools
import threading
import weakref
from typing import Any, ClassVar

from .._library import lib
from ._blocks import Block
from ._jobs import Rows

_SHARE_OF_MEMORY = 8


@functools.cache
def _memory() -> int:
    return int(lib.cleave_python_memory())


class Shelf:
    """All frames' shelves share one bound. A block's rows leave with its first partition.

    A copy in another process has no room: a cluster's workers could not account for the memory.
    """

    _all: ClassVar[weakref.WeakSet[Shelf]] = weakref.WeakSet()
    _lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, input_size: int | None = None) -> None:
        self._rows: dict[object, tuple[Rows, int]] = {}
        self._size = 0
        with self._lock:
            self.is_open = input_size is not None and input_size <= self._room()
            self._all.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, ()

    def put(self, block: Block, rows: Rows) -> None:
        size = sum(column.get_total_buffer_size() for column in rows.columns.values())
        with self._lock:
            self.is_open &= size <= self._room()
            if self.is_open:
                self._rows[block.file.path, block.range] = rows, size
                self._size += size

    def take(self, block: Block) -> Rows | None:
        with self._lock:
            rows, size = self._rows.pop((block.file.path, block.range), (None, 0))
            self._size -= size
        if rows:
            block.file.require_unchanged()
        return rows

    def _room(self) -> int:
        return _memory() // _SHARE_OF_MEMORY - sum(shelf._size for shelf in self._all)
