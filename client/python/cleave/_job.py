"""A running job: its batches, and its end."""

from __future__ import annotations

import functools
import os
import re
import warnings
import weakref
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ._batches import Batch, Gatherer, records_of, result_of
from ._clock import Clock
from ._connection import Connection, Handle, array_at
from ._errors import Error, InputError, InputWarning, ReadError, UsageError, about, exception_for
from ._fetching import fetch
from ._finalizers import Finalizer, call
from ._inboxes import Inbox
from ._lending import Lender
from ._library import TO_END, CBatch, CError, COptions, Result, Step, Stream, lib
from ._report import Report, report_from_c
from ._results import Bytes, Faults, Numbers, Records
from ._sources import Input, Source

if TYPE_CHECKING:
    import pyarrow as pa

_BYTE = np.dtype(np.uint8)
_JOBS_LIMIT, _NO_LIMIT = 0, TO_END  # for cleave_join
_RESULTS_OF_MANY_FILES = (Result.COUNT, Result.RECORDS, Result.CHECK, Result.TABLE, Result.SHARDS)


class Job:
    """A job's batches, to iterate over once or to hand to Arrow. `Client.stream` makes it."""

    def __init__(
        self, connection: Connection, source: Source, options: COptions, *, bounded: bool = False
    ) -> None:
        self._result = Result(options.result)
        self._dtype: np.dtype[Any] = np.dtype(np.int32 if options.offset_width == 32 else np.int64)
        limit = _JOBS_LIMIT if bounded else _NO_LIMIT
        # By each stream of records, the limit on one.
        self._limits: dict[int, int] = {Stream.REJECTS: limit, Stream.DETAILS: _NO_LIMIT}
        if self._result == Result.RECORDS:
            self._limits[Stream.RESULT] = limit
        self._drops_mark, self._has_machine_file = (
            options.drops_mark,
            bool(options.machine_text.data),
        )
        self._lender = Lender()
        self._report: Report | None = None
        self._failure: Error | None = None  # due after the batch that was given last
        self._is_read = self._has_started = self._is_quiet = False
        self._warned = b""
        clock, expands = Clock(options), self._result in _RESULTS_OF_MANY_FILES
        with Input(source, expands=expands, storage_options=options.storage_options) as given:
            self._prepare(given, options, clock)
            fetch(given, options, clock, functools.partial(Job, connection))
            clock.charge(options)
            self._has_holes = given.has_holes
            self._name, self._paths, self._pump = given.name, given.paths, given.pump
            with connection.lock:
                inbox = Inbox(connection, given.c, options)
                unlist = call(connection.jobs.pop, inbox.pointer, None)
                stop = chain(unlist, inbox.stop(given.memory, options))
                # Nothing else refers to this finalizer, so to empty the list is to stop the job.
                self._open = [(inbox, Finalizer(stop))]
                connection.jobs[inbox.pointer] = weakref.ref(self)

    def _prepare(self, given: Input, options: COptions, clock: Clock) -> None:
        if given.name:
            options.name = os.fsencode(given.name)

    def __enter__(self) -> Job:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Batch]:
        if self._is_read:
            raise UsageError("a job's batches can be read only once")
        self._is_read = True
        _stops_job_if_left = Finalizer(call(self._open.clear))
        while (batch := self._next_or_close()) is not None:
            self._report = self._report or self.report
            yield batch

    @property
    def report(self) -> Report:
        """The header and the like are known from the first batch, and the totals at the end."""
        if inbox := self._inbox:
            with inbox.connection.lock:
                self._report = _report_of(inbox)
        if self._report is None:
            raise UsageError("the job has no report before its first batch or its end")
        return self._report

    def cancel(self) -> None:
        """Makes the job fail with `CancelledError`, unless it is over. Any thread may call it."""
        if inbox := self._inbox:
            with inbox.connection.lock:
                lib.cleave_cancel(inbox.pointer)

    def close(self) -> None:
        """Stops the job. The batches that it gave stay valid."""
        inbox = self._inbox
        if inbox and not inbox.connection.is_inherited:
            with inbox.connection.lock:
                self._open.clear()
                self._report = _report_of(inbox)

    def to_arrow(self) -> pa.Table:
        """Reads all batches."""
        import pyarrow as pa

        return pa.Table.from_batches(self._arrow_batches(), self._schema())

    def __arrow_c_schema__(self) -> object:
        return self._schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow as pa

        reader = pa.RecordBatchReader.from_batches(self._schema(), self._arrow_batches())
        return reader.__arrow_c_stream__(requested_schema)

    def _schema(self) -> pa.Schema:
        if self._result in (Result.COUNT, Result.OUTPUT_COUNT, Result.SUMMARY):
            raise UsageError("this job gives a report alone, and no table")
        empty = Gatherer(self._dtype).total()
        empty.faults.files = [] if self._paths else None
        return result_of(empty, self._result)._to_arrow().schema

    def _arrow_batches(self) -> Iterator[pa.RecordBatch]:
        for batch in self:
            if table := result_of(batch, self._result)._to_arrow():
                yield table

    def _gather(self) -> Batch:
        with self:
            return self._gather_rest()

    def _gather_rest(self) -> Batch:
        gatherer = Gatherer(self._dtype)
        while (batch := self._next()) is not None:
            gatherer.add(batch)
        return gatherer.total()

    @property
    def _inbox(self) -> Inbox | None:
        try:
            return self._open[0][0]
        except IndexError:
            return None

    def _next_or_close(self) -> Batch | None:
        batch = None
        try:
            batch = self._next()
            return batch
        finally:
            if batch is None:
                self.close()

    def _open_inbox(self) -> Inbox:
        if self._failure:
            raise self._failure
        inbox = self._inbox
        if not inbox:
            raise UsageError("the job is closed")
        return inbox

    def _next(self) -> Batch | None:
        inbox, error = self._open_inbox(), CError()
        step, pointer = inbox.next(error)
        with inbox.connection.lock:
            batch = (
                Handle(inbox.connection, pointer, lib.cleave_release, inbox) if pointer else None
            )
            self._check(inbox, step, error)
            return self._take(inbox, batch, error) if batch else None

    def _check(self, inbox: Inbox, step: Step, error: CError) -> None:
        """Raises whatever has gone wrong by this step. The caller holds the lock."""
        if self._pump and self._pump.failure:
            raise self._pump.failure
        if not self._has_started:
            self._start(inbox)
        elif step == Step.DONE:
            self._warn(inbox)
        if not self._open:
            raise UsageError("the job is closed")
        if step == Step.FAILED:
            reason = _reason_name(inbox, error.reason) if error.reason else None
            raise self._named(exception_for(error, reason))

    def _start(self, inbox: Inbox) -> None:
        report = lib.cleave_job_report(inbox.pointer).contents
        self._has_started = True
        if self._drops_mark and (report.format == b"delimited" or self._has_machine_file):
            raise UsageError(
                "'utf-8-sig' needs a format that drops a byte-order mark, such as format='lines'; "
                "with 'utf-8' the mark is data"
            )
        self._warn(inbox)

    def _warn(self, inbox: Inbox) -> None:
        """Of the lines that the report's warning has gained."""
        if self._is_quiet:
            return
        text: bytes = lib.cleave_job_report(inbox.pointer).contents.warning or b""
        gained, self._warned = text[len(self._warned) :], text
        for line in filter(None, gained.decode(errors="replace").split("\n")):
            warnings.warn(about(self._name, line), InputWarning, stacklevel=1)

    def _named(self, error: Error) -> Error:
        if self._has_holes:
            error.args = (re.sub(r"^line \d+: ", "", str(error)),)
        if isinstance(error, InputError | ReadError) or error.position is not None:
            error.args = (about(self._name, error),)
        return error

    def _take(self, inbox: Inbox, handle: Handle, error: CError) -> Batch:
        raw = CBatch.from_address(handle.pointer)
        if not self._paths:
            return self._read(inbox, raw, handle, error, self._name)
        path = self._paths[raw.file]
        batch = self._read(inbox, raw, handle, error, path)
        batch.file, batch.faults.files = path, [path] * len(batch.faults)
        batch.details = [f"{path}:{line}" for line in batch.details]
        return batch

    def _read(
        self, inbox: Inbox, raw: CBatch, handle: Handle, error: CError, name: str | None
    ) -> Batch:
        limit = self._limits.get(raw.stream)
        if limit is not None and not lib.cleave_join(handle.pointer, limit, error):
            self._failure = exception_for(error)
            self._failure.args = (about(name, self._failure),)
        data = array_at(raw.data if raw.data_size else None, raw.data_size, _BYTE, handle)
        values = array_at(raw.values, raw.value_count, self._dtype, handle)
        position = raw.position
        if limit is not None:
            joined = array_at(raw.joined, raw.joined_size, _BYTE, handle) if raw.joined else None
            return _batch_of(records_of(joined, data, values), raw)
        if raw.stream == Stream.FAULTS or self._result == Result.CHECK:
            return Batch(position=position, faults=_faults(inbox, values, data))

        if not self._lender.lend(handle, [(raw.data, data.nbytes), (raw.values, values.nbytes)]):
            data, values = data.copy(), values.copy()
            data.flags.writeable = values.flags.writeable = False  # as the lent ones are
        if self._result == Result.SPANS:
            values = values.reshape(-1, 2)
        return Batch(position=position, values=values, data=data)


def _batch_of(records: Records, raw: CBatch) -> Batch:
    if raw.stream == Stream.DETAILS:
        details = [text.decode(errors="replace") for text in records]
        return Batch(position=raw.position, details=details)
    if raw.stream == Stream.REJECTS:
        return Batch(position=raw.position, rejects=records)
    return Batch(position=raw.position, records=records)


def _report_of(job: Inbox) -> Report | None:
    report = lib.cleave_job_report(job.pointer).contents
    has_started = report.compression is not None
    return report_from_c(report) if has_started else None


def _reason_name(job: Inbox, code: int) -> str:
    name: bytes = lib.cleave_reason_name(job.pointer, code)
    return name.decode()


def _faults(job: Inbox, starts: Numbers, codes: Bytes) -> Faults:
    names = {code: _reason_name(job, code) for code in np.unique(codes).tolist()}
    return Faults(starts.copy(), [names[code] for code in codes.tolist()])
