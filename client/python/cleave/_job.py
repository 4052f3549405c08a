"""A running job: the wait for its batches, and its end."""

from __future__ import annotations

import ctypes
import time
import warnings
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ._batches import Batch, Gatherer, Joiner, result_of
from ._connection import Connection, Handle, array_at
from ._errors import InputWarning, UsageError, checked, exception_for
from ._library import CBatch, CError, COptions, Result, Step, Stream, lib
from ._report import Report, report_from_c
from ._results import Bytes, Faults, Numbers
from ._sources import Input, Source

if TYPE_CHECKING:
    import pyarrow as pa

_BYTE = np.dtype(np.uint8)

# Ctrl-C and the connection's other threads get their turn between two waits.
_WAIT_MS, _SHARED_WAIT_MS, _PAUSE_SECONDS = 20, 1, 50e-6

# A large batch is lent out of the daemon's ring. A job whose batches are all held would wait for
# ever, so once the caller keeps a few, the next ones are copied.
_WORTH_LENDING, _MOST_LENT = 32 << 10, 2


class Job:
    """A job's batches, to iterate over once or to hand to Arrow. `Client.stream` makes it."""

    def __init__(
        self, connection: Connection, source: Source, options: COptions, max_record_size: int | None
    ) -> None:
        self._result = Result(options.result)
        self._dtype: np.dtype[Any] = np.dtype(np.int32 if options.offset_width == 32 else np.int64)
        self._joiners = Joiner(max_record_size), Joiner(max_record_size)
        self._lent: weakref.WeakSet[Handle] = weakref.WeakSet()
        self._report: Report | None = None
        self._is_read = self._has_warned = False
        with Input(source) as self._input, connection.lock:
            pointer = checked(lib.cleave_submit, connection.pointer, self._input.c, options)
            needs = (self._input, options)
            self._handle: Handle | None = Handle(connection, pointer, lib.cleave_job_close, needs)
            connection.jobs.add(self)

    def __enter__(self) -> Job:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Batch]:
        if self._is_read:
            raise UsageError("a job's batches can be read only once")
        self._is_read = True
        with self:
            while (batch := self._next()) is not None:
                yield batch

    @property
    def report(self) -> Report:
        """The header and the like are known from the first batch, and the totals at the end."""
        if handle := self._handle:
            with handle.connection.lock:
                self._report = _report_of(handle)
        if self._report is None:
            raise UsageError("the job has no report before its first batch or its end")
        return self._report

    def cancel(self) -> None:
        """Makes the job fail with `CancelledError`, unless it is over. Any thread may call it."""
        if handle := self._handle:
            with handle.connection.lock:
                lib.cleave_cancel(handle.pointer)

    def close(self) -> None:
        """Stops the job. The batches that it gave stay valid."""
        handle = self._handle
        if not handle or handle.connection.is_inherited:
            return
        with handle.connection.lock:
            lib.cleave_cancel(handle.pointer)
            self._input.forget_memory()
            self._report = _report_of(handle)
            self._handle = None
            handle.connection.jobs.discard(self)
            # A lent batch keeps the C job, which should not keep the unread ones.
            batch = ctypes.c_void_p()
            while self._lent and lib.cleave_next(handle.pointer, 0, batch, None) == Step.BATCH:
                lib.cleave_release(batch)

    def __arrow_c_schema__(self) -> object:
        return self._schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow as pa

        reader = pa.RecordBatchReader.from_batches(self._schema(), self._arrow_batches())
        return reader.__arrow_c_stream__(requested_schema)

    def _schema(self) -> pa.Schema:
        if self._result in (Result.COUNT, Result.OUTPUT_COUNT, Result.SUMMARY):
            raise UsageError("this job gives a report alone, and no table")
        return result_of(Gatherer(self._dtype).total(), self._result)._to_arrow().schema

    def _arrow_batches(self) -> Iterator[pa.RecordBatch]:
        for batch in self:
            if table := result_of(batch, self._result)._to_arrow():
                yield table

    def _gather(self) -> Batch:
        gatherer = Gatherer(self._dtype)
        with self:
            for batch in self:
                gatherer.add(batch)
        return gatherer.total()

    def _next(self) -> Batch | None:
        pointer, error = ctypes.c_void_p(), CError()
        while handle := self._handle:
            connection = handle.connection
            wait = _WAIT_MS if len(connection.jobs) == 1 else _SHARED_WAIT_MS
            with connection.lock:
                connection.close_collected()
                step = lib.cleave_next(handle.pointer, wait, pointer, error)
                if self._input.pump and self._input.pump.failure:
                    raise self._input.pump.failure
                if step != Step.AGAIN and not self._has_warned:
                    self._warn(handle)
                if not self._handle:
                    break
                if step == Step.BATCH:
                    return self._take(handle, pointer.value or 0)
                if step == Step.DONE:
                    return None
                if step == Step.FAILED:
                    reason = _reason_name(handle, error.reason) if error.reason else None
                    raise exception_for(error, reason)
            time.sleep(_PAUSE_SECONDS)  # or this thread would take the lock again at once
        raise UsageError("the job is closed")

    def _warn(self, handle: Handle) -> None:
        report = lib.cleave_job_report(handle.pointer).contents
        self._has_warned = report.compression is not None
        if report.warning:
            warnings.warn(report.warning.decode(errors="replace"), InputWarning, stacklevel=1)

    def _take(self, job: Handle, pointer: int) -> Batch:
        handle = Handle(job.connection, pointer, lib.cleave_release, job)
        raw = CBatch.from_address(pointer)
        data = array_at(raw.data if raw.data_size else None, raw.data_size, _BYTE, handle)
        values = array_at(raw.values, raw.value_count, self._dtype, handle)
        position, is_result = raw.position, raw.stream == Stream.RESULT

        if raw.stream == Stream.REJECTS or (is_result and self._result == Result.RECORDS):
            records = self._joiners[is_result].join(
                data, values, raw.unfinished, raw.unfinished_start
            )
            if is_result:
                return Batch(position=position, records=records)
            return Batch(position=position, rejects=records)
        if not is_result or self._result == Result.CHECK:
            return Batch(position=position, faults=_faults(job, values, data))

        if data.nbytes + values.nbytes < _WORTH_LENDING or len(self._lent) >= _MOST_LENT:
            data, values = data.copy(), values.copy()
            data.flags.writeable = values.flags.writeable = False  # as the lent ones are
        else:
            self._lent.add(handle)
        if self._result == Result.SPANS:
            values = values.reshape(-1, 2)
        return Batch(position=position, values=values, data=data)


def _report_of(job: Handle) -> Report | None:
    report = lib.cleave_job_report(job.pointer).contents
    has_started = report.compression is not None
    return report_from_c(report) if has_started else None


def _reason_name(job: Handle, code: int) -> str:
    name: bytes = lib.cleave_reason_name(job.pointer, code)
    return name.decode()


def _faults(job: Handle, starts: Numbers, codes: Bytes) -> Faults:
    names = {code: _reason_name(job, code) for code in np.unique(codes).tolist()}
    return Faults(starts.copy(), [names[code] for code in codes.tolist()])
