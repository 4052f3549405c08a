"""Jobs whose whole output goes into the daemon's buffers: count first, then allocate exactly."""

from __future__ import annotations

from typing import Any

from ._buffers import Buffer, Device, allocate, place_of
from ._connection import Connection
from ._errors import CancelledError
from ._job import Job
from ._library import COptions, Result, Supply
from ._results import Output, RecordBuffers
from ._sources import Source


class _Supplier:
    """The library's callback. An exception cannot pass through C, so it waits in `failure`."""

    def __init__(self, connection: Connection, device: Device, width: int) -> None:
        self._connection, self._device, self._width = connection, device, width
        self.buffers: list[Buffer] = []
        self.failure: BaseException | None = None

    def __call__(self, _context: object, data_size: int, values_size: int, output: Any) -> bool:
        try:
            data = allocate(self._connection, data_size, self._device)
            values = allocate(self._connection, values_size, self._device)
        except BaseException as failure:
            self.failure = failure
            return False
        output.contents.data = data.pointer if data_size else None
        output.contents.values = values.pointer if values_size else None
        self.buffers = [
            Buffer(data, self._device, (data_size,)),
            Buffer(values, self._device, (values_size // self._width,), f"i{self._width}"),
        ]
        return True


def run_into_buffers(
    connection: Connection, source: Source, options: COptions, device: Device
) -> Buffer | RecordBuffers | Output[Buffer]:
    place_of(device)  # a bad one is refused before the input is read
    supplier = _Supplier(connection, device, options.offset_width // 8 or 8)
    options.supply = Supply(supplier)
    job = Job(connection, source, options, None)
    try:
        job._gather()
    except CancelledError as cancelled:
        raise supplier.failure or cancelled from None
    # The callback's objects may wait for the collector, and must not keep the memory.
    (data, values), supplier.buffers = supplier.buffers, []
    result = _arrange(data, values, Result(options.result))
    result.report = job.report
    return result


def _arrange(
    data: Buffer, values: Buffer, result: Result
) -> Buffer | RecordBuffers | Output[Buffer]:
    if result == Result.RECORDS:
        return RecordBuffers(data, values)
    if result == Result.OUTPUT_BYTES:
        return Output(data, None)
    if result == Result.OUTPUT_INDEXES:
        return Output(None, values)
    if result == Result.OUTPUT_BYTES_AND_INDEXES:
        return Output(data, values)
    if result == Result.SPANS:
        values.shape = (len(values) // 2, 2)
    return values
