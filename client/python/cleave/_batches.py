"""From the library's batches to Python's, and from many of those to a whole result."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Result
from ._results import Bytes, Faults, Numbers, Output, Positions, Records, Tabular

_NO_BYTES: Bytes = np.frombuffer(b"", np.uint8)
_NO_NUMBERS: Numbers = np.frombuffer(b"", np.int64)
_NO_RECORDS = Records(_NO_BYTES, np.frombuffer(bytes(8), np.int64))


@dataclass(eq=False, kw_only=True)
class Batch:
    """A piece of a job's output. The members that it does not use are empty."""

    position: int
    """How far the input has been read."""
    values: Numbers = field(default_factory=lambda: _NO_NUMBERS)
    """Offsets, spans in two columns, or indexes."""
    data: Bytes = field(default_factory=lambda: _NO_BYTES)
    """A transducer's bytes."""
    records: Records = field(default_factory=lambda: _NO_RECORDS)
    rejects: Records = field(default_factory=lambda: _NO_RECORDS)
    faults: Faults = field(default_factory=lambda: Faults(_NO_NUMBERS, []))
    details: list[str] = field(default_factory=list)
    """With `explain=True`: "LINE: reason: detail" for each bad record."""
    file: str | None = None
    """Of many, the one that it comes from. Positions count in that, and details begin with it."""


def records_of(joined: Bytes | None, data: Bytes, offsets: Numbers) -> Records:
    """A copy of the records of a batch that has passed through cleave_join."""
    if joined is None:
        if len(offsets) < 2:
            return _NO_RECORDS
        return Records(data.copy(), offsets.astype(np.int64))
    first = int(offsets[0])
    edges = np.empty(len(offsets) + 1, np.int64)
    edges[0] = 0
    np.add(offsets, len(joined) - first, out=edges[1:], dtype=np.int64)
    return Records(np.concatenate((joined, data[first:])), edges)


class _Pile:
    """Arrays end to end. A bytearray grows in place, so the memory is needed only once."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.bytes = bytearray()
        self._dtype = dtype

    def add(self, array: NDArray[Any]) -> None:
        if array.size:
            self.bytes += array.data

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self.bytes, self._dtype)


class _RecordPile:
    def __init__(self) -> None:
        self._data = _Pile(np.dtype(np.uint8))
        self._offsets = _Pile(np.dtype(np.int64))
        self._offsets.add(_NO_RECORDS.offsets)

    def add(self, records: Records) -> None:
        if records:
            self._offsets.add(records.offsets[1:] + len(self._data.bytes))
            self._data.add(records.data)

    def records(self) -> Records:
        return Records(self._data.array(), self._offsets.array())


class Gatherer:
    """Adds up a job's batches."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self._values, self._starts = _Pile(dtype), _Pile(dtype)
        self._data = _Pile(np.dtype(np.uint8))
        self._records, self._rejects = _RecordPile(), _RecordPile()
        self._reasons: list[str] = []
        self._details: list[str] = []
        self._files: list[str] | None = None

    def add(self, batch: Batch) -> None:
        self._values.add(batch.values)
        self._data.add(batch.data)
        self._records.add(batch.records)
        self._rejects.add(batch.rejects)
        self._starts.add(batch.faults.starts)
        self._reasons += batch.faults.reasons
        self._details += batch.details
        if batch.faults.files is not None:
            self._files = self._files or []
            self._files += batch.faults.files

    def total(self) -> Batch:
        return Batch(
            position=0,
            values=self._values.array(),
            data=self._data.array(),
            records=self._records.records(),
            rejects=self._rejects.records(),
            faults=Faults(self._starts.array(), self._reasons, self._files),
            details=self._details,
        )


def result_of(batch: Batch, result: Result) -> Tabular:
    """The part of a batch that the job was run for."""
    if result == Result.RECORDS:
        return batch.records
    if result == Result.CHECK:
        return batch.faults
    if result == Result.SPANS:
        return batch.values.reshape(-1, 2).view(Positions)
    if result in (Result.OUTPUT_BYTES, Result.OUTPUT_INDEXES, Result.OUTPUT_BYTES_AND_INDEXES):
        return Output(
            None if result == Result.OUTPUT_INDEXES else batch.data,
            None if result == Result.OUTPUT_BYTES else batch.values,
        )
    return batch.values.view(Positions)
