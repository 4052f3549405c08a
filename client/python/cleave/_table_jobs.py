"""Jobs for tables: a whole one, or a scan of its batches.

The library puts the rows aside batch by batch, so each costs Python only a few calls. For a whole
table it copies them out of the ring on threads of its own. A scan lends a few batches in place,
and copies only while the caller keeps those.
"""

from __future__ import annotations

import ctypes
import functools
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ._batches import Gatherer
from ._buffers import Device
from ._clock import Clock
from ._connection import Connection, Handle
from ._errors import Error, ReadError, UsageError, about, checked, code_of, exception_for
from ._finalizers import Finalizer, call
from ._inboxes import Inbox
from ._job import Job
from ._lending import loan_count
from ._library import (
    Capsule,
    CBatch,
    CError,
    COptions,
    InputKind,
    NextRows,
    Stream,
    TableStep,
    lib,
    make_capsule,
)
from ._report import Report
from ._results import Sifted
from ._sources import Input, Source
from ._spool import is_stream, spool_if_needed
from ._tables import Held, Table, TableBatch, Typed

if TYPE_CHECKING:
    import pyarrow as pa

# A consumer may keep what it is lent for good, and each loan holds a slot of the daemon's.
_MOST_LOANS_IN_PROCESS = 8


class _TableJob(Job):
    def __init__(self, connection: Connection, source: Source, options: COptions) -> None:
        self._is_whole: bool = options.table.contents.whole
        self._has_rejects, self._has_details = options.rejects, options.explain
        super().__init__(connection, source, options, bounded=not self._is_whole)
        self._sifted = Gatherer(self._dtype) if options.rejects or options.explain else None

    def _prepare(self, given: Input, options: COptions, clock: Clock) -> None:
        super()._prepare(given, options, clock)
        self.reads_pipe = given.c.kind == InputKind.FD and is_stream(given.c.fd)
        spool_if_needed(given, options, clock)

    def read_whole(self) -> Held:
        inbox = self._open_inbox()
        try:
            while self.advance() is not None:
                pass
            return self.take()
        finally:
            with inbox.connection.lock:  # a traceback may keep the job, but not its rows or threads
                lib.cleave_python_stop(inbox.pointer)
                self.close()

    def read_schema(self) -> Held:
        while self.advance() not in (TableStep.SCHEMA, None):
            pass
        empty = self.take()
        self._report = self.report  # for a loop that is left early
        return empty

    def advance(self) -> TableStep | None:
        """Reads a batch, or gives None at the job's end."""
        inbox, error = self._open_inbox(), CError()
        step, pointer = inbox.next(error)
        with inbox.connection.lock:
            self._check(inbox, step, error)
            if not pointer:
                return None
            raw = CBatch.from_address(pointer)
            if raw.stream != Stream.RESULT:
                self._sift(inbox, pointer, error)
                return TableStep.NOTHING
            if self._is_whole:
                read = lib.cleave_python_gather(pointer, error)
            else:
                read = self._keep(inbox, raw, error)
            if read == TableStep.FAILED:
                raise exception_for(error)
            return TableStep(read)

    def take(self) -> Held:
        """The schema, and the rows that have been read since the last call."""
        inbox = self._open_inbox()
        with inbox.connection.lock:
            self._warn(inbox)
            return Held(checked(lib.cleave_python_take, inbox.pointer))

    def give_bad_rows(self, result: Sifted) -> None:
        if not self._sifted:
            return
        total, self._sifted = self._sifted.total(), None
        if self._has_rejects:
            result.rejects, result.faults = total.rejects, total.faults
        if self._has_details:
            result.details = total.details

    def _sift(self, inbox: Inbox, pointer: int, error: CError) -> None:
        batch = self._take(
            inbox, Handle(inbox.connection, pointer, lib.cleave_release, inbox), error
        )
        if self._sifted:
            self._sifted.add(batch)

    def _keep(self, inbox: Inbox, raw: CBatch, error: CError) -> int:
        handle = Handle(inbox.connection, ctypes.addressof(raw), lib.cleave_release, inbox)
        may_lend = loan_count() < _MOST_LOANS_IN_PROCESS
        is_lent = may_lend and self._lender.lend(handle, [(raw.data, raw.data_size)])
        return int(lib.cleave_python_keep(handle.pointer, id(handle) if is_lent else None, error))


def read_table(connection: Connection, source: Source, options: COptions, device: Device) -> Table:
    job = _TableJob(connection, source, options)
    table = Table(job.read_whole(), device)
    table.report = job.report
    job.give_bad_rows(table)
    return table


class Scan(Typed):
    """A table's batches in bounded memory, to iterate over or to hand to Arrow.

    Each further reading runs the job again, which a pipe or a file object does not allow. The
    schema waits until the daemon knows it. `rejects`, `faults` and `details` come at the end.
    """

    def __init__(
        self,
        connect: Callable[[COptions], Connection],
        source: Source,
        options: COptions,
        device: Device,
    ) -> None:
        self.device = device
        start = functools.partial(_start_job, connect, source, options, options.deadline_ms)
        self._job = start()  # the latest
        self._jobs = weakref.WeakSet([self._job])
        self._start_again = None if self._job.reads_pipe or hasattr(source, "read") else start
        self._empty: Held | None = None
        self._failure: Error | None = None  # that came in front of a schema
        self._is_closed = False
        self._lock = threading.RLock()  # Arrow's consumers ask for the schema from any thread

    def __enter__(self) -> Scan:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"cleave.Scan(device={self.device!r})"

    def __iter__(self) -> Iterator[TableBatch]:
        job = self._claim_job()
        _stops_job_if_left = Finalizer(call(job._open.clear))
        # No variable here holds a batch, which would count as one that the caller keeps.
        yield from iter(functools.partial(self._next_or_end, job), None)

    @property
    def report(self) -> Report:  # type: ignore[override]
        """The header and the dialect are known with the schema, and the totals at the end."""
        self._head()
        return self._job.report

    def to_arrow(self) -> pa.Table:
        """Reads all batches."""
        import pyarrow as pa

        return pa.Table.from_batches((pa.record_batch(b.to("cpu")) for b in self), self.schema)

    def cancel(self) -> None:
        """Makes the scan fail with `CancelledError`, unless it is over. Any thread may call it."""
        for job in list(self._jobs):
            job.cancel()

    def close(self) -> None:
        """Stops the scan for good. The batches that it gave stay valid."""
        self._is_closed, self._start_again = True, None
        for job in list(self._jobs):
            self._end(job)

    def _end(self, job: _TableJob) -> None:
        job.close()
        job.give_bad_rows(self)

    def _head(self) -> Held:
        with self._lock:
            if self._failure:
                raise self._failure
            if self._empty is None:
                self._empty = self._read_schema()
            return self._empty

    def _read_schema(self) -> Held:
        try:
            empty = self._job.read_schema()
            if self._empty is not None and [*empty.types().items()] != [*self._types.items()]:
                raise ReadError(about(self._job._name, "the columns changed between two readings"))
            return empty
        except Error as failure:
            self._failure = failure
            self._end(self._job)
            raise

    def _claim_job(self) -> _TableJob:
        with self._lock:
            self._head()
            if self._job._is_read:
                if self._is_closed:
                    raise UsageError("the scan is closed")
                if not self._start_again:
                    raise UsageError("a scan of a pipe or a file object can be read only once")
                self._job = self._start_again()
                self._job._is_read = True  # so that none goes on from a Ctrl-C, unchecked
                self._jobs.add(self._job)
                self._read_schema()
            self._job._is_read = True
            return self._job

    def _next_or_end(self, job: _TableJob) -> TableBatch | None:
        batch = None
        try:
            while (step := job.advance()) not in (TableStep.ROWS, None):
                pass
            held = job.take()
            batch = TableBatch(held, self.device) if step else None
            return batch
        finally:
            if batch is None:
                self._end(job)

    def _stream(self, kind: Capsule) -> object:
        # The batches are claimed when the first is asked for: some consumers take a stream only for
        # its schema.
        return make_capsule(self._head().pointer, kind, _give_next_rows, iter(self))


def _start_job(
    connect: Callable[[COptions], Connection], source: Source, options: COptions, deadline_ms: int
) -> _TableJob:
    options.deadline_ms = deadline_ms  # an earlier job has used up some
    return _TableJob(connect(options), source, options)


def _next_rows(batches: Iterator[TableBatch], table: Any, error: Any) -> None:
    """The `next` of a struct table_source."""
    try:
        if (batch := next(batches, None)) is None:
            error.contents.code = 0
        else:
            table[0] = lib.cleave_python_retain(batch._held.pointer)
    except BaseException as failure:
        text = str(failure) if isinstance(failure, Error) else repr(failure)
        error.contents.code = code_of(failure)
        error.contents.message = _fitted(text, CError.message.size - 1)


def _fitted(text: str, room: int) -> bytes:
    """A long message loses its start, as the cause and the advice are at its end."""
    return text.encode(errors="replace")[-room:].decode(errors="ignore").encode()


_give_next_rows = NextRows(_next_rows)
