"""The calls that run jobs."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, overload

from numpy.typing import NDArray

from ._batches import result_of
from ._buffers import Buffer, Device, allocate
from ._errors import UsageError, checked
from ._job import Job
from ._library import CBytes, COptions, Result, free, lib
from ._options import Options, Size, choose, convert, options_to_c
from ._placed import run_into_buffers
from ._results import Faults, Output, Positions, RecordBuffers, Records
from ._session import Machine, Session
from ._shards import Shards, shard_options_to_c, write_shards
from ._sources import Source
from ._table_jobs import Scan, read_table
from ._table_options import JsonTableOptions, TableOptions, csv_options_to_c, json_options_to_c
from ._tables import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack

_RESULTS = {result.name.lower(): result for result in Result if result < Result.TABLE}
_COPYING_MACHINE = "all any all $"


class Client(Session):
    """A connection to a daemon, for any number of jobs and threads.

    It connects to `socket`, else $CLEAVE_SOCKET, else the system's daemon, and if there is none of
    those, or with `private`, it starts a daemon that ends with it. A forked or unpickled copy
    makes a connection of its own.
    """

    def __init__(
        self, socket: str | os.PathLike[str] | None = None, *, private: bool = False
    ) -> None:
        super().__init__(socket, private)
        self._connect()

    def __reduce__(self) -> str | tuple[Any, ...]:
        return _unconnected, (self._socket, self._private)

    # fmt: off
    @overload
    def split(
        self, source: Source, *, spans: bool = ..., count: Literal[False] = ...,
        parts: int | None = ..., part_size: Size | None = ..., machine: Machine | None = ...,
        device: None = ..., **options: Unpack[Options],
    ) -> Positions: ...
    @overload
    def split(
        self, source: Source, *, count: Literal[True], machine: Machine | None = ...,
        **options: Unpack[Options],
    ) -> int: ...
    @overload
    def split(
        self, source: Source, *, spans: bool = ..., machine: Machine | None = ..., device: Device,
        **options: Unpack[Options],
    ) -> Buffer: ...
    def split(
        self, source: Source, *, spans: bool = False, count: bool = False,
        parts: int | None = None, part_size: Size | None = None, machine: Machine | None = None,
        device: Device | None = None, **options: Unpack[Options],
    ) -> Any:
        """Each record's start, then the next one's or the input's end; or spans, count or parts."""
        has_parts = parts is not None or part_size is not None
        asked = {Result.SPANS: spans, Result.COUNT: count, Result.PARTS: has_parts}
        results = [result for result, wanted in asked.items() if wanted] or [Result.OFFSETS]
        if len(results) > 1:
            raise UsageError("choose only one of spans, count, parts and part_size")
        converted = self._options({**options, "parts": parts, "part_size": part_size}, machine)
        return self._run(source, results[0], converted, device)

    @overload
    def records(
        self, source: Source, *, machine: Machine | None = ..., device: None = ...,
        **options: Unpack[Options],
    ) -> Records: ...
    @overload
    def records(
        self, source: Source, *, machine: Machine | None = ..., device: Device,
        **options: Unpack[Options],
    ) -> RecordBuffers: ...
    def records(
        self, source: Source, *, machine: Machine | None = None, device: Device | None = None,
        **options: Unpack[Options],
    ) -> Any:
        """The records' bytes, or with `strip` their content."""
        return self._run(source, Result.RECORDS, self._options(options, machine), device)

    @overload
    def transduce(
        self, source: Source, machine: Machine | None = ..., *, data: bool = ...,
        indexes: bool = ..., count: Literal[False] = ..., device: None = ...,
        **options: Unpack[Options],
    ) -> Output[NDArray[Any]]: ...
    @overload
    def transduce(
        self, source: Source, machine: Machine | None = ..., *, count: Literal[True],
        **options: Unpack[Options],
    ) -> int: ...
    @overload
    def transduce(
        self, source: Source, machine: Machine | None = ..., *, data: bool = ...,
        indexes: bool = ..., device: Device, **options: Unpack[Options],
    ) -> Output[Buffer]: ...
    def transduce(
        self, source: Source, machine: Machine | None = None, *, data: bool = True,
        indexes: bool = False, count: bool = False, device: Device | None = None,
        **options: Unpack[Options],
    ) -> Any:
        """Runs a built-in machine or a machine file, for its bytes, their indexes or the count."""
        if (count and indexes) or not (data or indexes or count):
            raise UsageError("ask for data, indexes or both, or else for the count")
        result = Result.OUTPUT_COUNT if count else Result.OUTPUT_BYTES
        if indexes:
            result = Result.OUTPUT_BYTES_AND_INDEXES if data else Result.OUTPUT_INDEXES
        return self._run(source, result, self._options(options, machine), device)

    def stream(
        self, source: Source, result: str = "offsets", *, parts: int | None = None,
        part_size: Size | None = None, machine: Machine | None = None, progress: bool = False,
        **options: Unpack[Options],
    ) -> Job:
        """Starts a job whose output comes in batches, and so takes bounded memory.

        `result` is offsets, spans, records, parts, count, check, summary, output_bytes,
        output_indexes, output_bytes_and_indexes or output_count.
        """
        extras = {"parts": parts, "part_size": part_size, "progress": progress}
        converted = self._options({**options, **extras}, machine)
        converted.result = choose("result", result, _RESULTS)
        return Job(self._connect_for(converted), source, converted, bounded=True)

    def shard(
        self, source: Source, output: str | os.PathLike[str], *, parts: int | None = None,
        part_size: Size | None = None, part_records: int | None = None, overwrite: bool = False,
        machine: Machine | None = None, **options: Unpack[Options],
    ) -> Shards:
        """Writes the records to files, all or none, and returns their paths.

        In `output`, `{}` stands for each piece's number, and `.gz` or `.zst` compresses. Each piece
        of CSV starts with the header, unless `header` is False.
        """
        converted = self._options({**options, "parts": parts, "part_size": part_size}, machine)
        shard = shard_options_to_c(output, part_records, overwrite, options.get("header"))
        return write_shards(self._connect_for(converted), source, converted, shard)
    # fmt: on

    def read_csv(
        self, source: Source, *, device: Device = "cpu", **options: Unpack[TableOptions]
    ) -> Table:
        """A whole table of typed columns, in this process's memory or on the GPU."""
        converted = csv_options_to_c(options, device, whole=True)
        return read_table(self._connect_for(converted), source, converted, device)

    def scan_csv(
        self, source: Source, *, device: Device = "cpu", **options: Unpack[TableOptions]
    ) -> Scan:
        """Starts a job whose table comes in batches, and so takes bounded memory."""
        converted = csv_options_to_c(options, device, whole=False)
        return Scan(self._connect_for, source, converted, device)

    def read_json(
        self, source: Source, *, device: Device = "cpu", **options: Unpack[JsonTableOptions]
    ) -> Table:
        """A whole table with a row for each JSON object, and a column for each key."""
        converted = json_options_to_c(options, device, whole=True)
        return read_table(self._connect_for(converted), source, converted, device)

    def scan_json(
        self, source: Source, *, device: Device = "cpu", **options: Unpack[JsonTableOptions]
    ) -> Scan:
        """The table of `read_json` in batches, and so in bounded memory."""
        converted = json_options_to_c(options, device, whole=False)
        return Scan(self._connect_for, source, converted, device)

    def check(
        self, source: Source, *, machine: Machine | None = None, **options: Unpack[Options]
    ) -> Faults:
        """The start and the reason of each bad record."""
        faults: Faults = self._run(source, Result.CHECK, self._options(options, machine), None)
        return faults

    def summarize(
        self, source: Source, *, machine: Machine | None = None, **options: Unpack[Options]
    ) -> bytes:
        """Reduces a `range` to a few bytes, for `combine`."""
        summary: bytes = self._run(source, Result.SUMMARY, self._options(options, machine), None)
        return summary

    def load(
        self,
        source: Source,
        *,
        device: Device = "cuda",
        size: Size | None = None,
        **options: Unpack[Options],
    ) -> Buffer:
        """Copies a source into a buffer, decompressed, for many jobs to read.

        A source that must be decompressed or decoded is read twice, unless `size` says how much
        room is enough. A pipe needs that.
        """
        converted = options_to_c({**options, "machine_text": _COPYING_MACHINE})
        if size is None:
            output = self._run(source, Result.OUTPUT_BYTES, converted, device)
            buffer: Buffer = output.data
            buffer.report = output.report
            return buffer
        buffer = self.buffer(size, device=device)
        converted.result, converted.output.data = Result.OUTPUT_BYTES, buffer._handle.pointer
        job = Job(buffer._handle.connection, source, converted)
        job._gather()
        buffer.shape, buffer.report = (job.report.count,), job.report
        return buffer

    def buffer(self, size: Size, *, device: Device = "cuda") -> Buffer:
        """A buffer of zeros, to fill through NumPy or DLPack and then give to jobs."""
        nbytes = 0 if size == 0 else convert("size", size)
        return Buffer(allocate(self._connect(), nbytes, device), device, (nbytes,))

    def _run(self, source: Source, result: Result, options: COptions, device: Device | None) -> Any:
        options.result = result
        counts = result in (Result.COUNT, Result.OUTPUT_COUNT)
        if counts and (device is not None or options.rejects or options.explain or options.more):
            raise UsageError("a count comes alone: for rejects, details or a carry too, use stream")
        if device is not None:
            return run_into_buffers(self._connect_for(options), source, options, device)
        job = Job(self._connect_for(options), source, options)
        total = job._gather()
        if counts or result == Result.SUMMARY:
            return job.report.count if counts else job.report.summary
        whole: Any = result_of(total, result)
        whole.report = job.report
        if options.rejects:
            whole.rejects = total.rejects
            if whole is not total.faults:
                whole.faults = total.faults
        if options.explain:
            whole.details = total.details
        return whole


def _unconnected(socket: str | os.PathLike[str] | None, private: bool) -> Client:
    client = Client.__new__(Client)
    Session.__init__(client, socket, private)
    return client


class _SharedClient(Client):
    """The one behind the module's functions. It connects when it is first used."""

    def __init__(self) -> None:
        Session.__init__(self, None, private=False)

    def __reduce__(self) -> str:
        return "shared"  # so that `cleave.split` in another process uses that process's


shared = _SharedClient()


def combine(summaries: Iterable[bytes]) -> list[bytes]:
    """From the summaries of adjoining ranges, each range's `carry`, and one for what follows."""
    given = [CBytes.of(bytes(memoryview(summary))) for summary in summaries]
    carries = checked(lib.cleave_combine, (CBytes * len(given))(*given), len(given))
    try:
        return [carry.copy() for carry in carries[: len(given) + 1]]
    finally:
        free(ctypes.cast(carries, ctypes.c_void_p))
