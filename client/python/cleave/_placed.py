"""Jobs whose whole output goes into the daemon's buffers: count first, then allocate exactly."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Generator, Iterator
from typing import Any

from ._buffers import Buffer, Device, allocate, place_of
from ._connection import Connection
from ._errors import CancelledError, Error
from ._job import Job
from ._library import COptions, Result, Supply
from ._results import Output, RecordBuffers
from ._sources import Source


class _Supplier:
    """Makes the library's callback, out of which no exception can pass.

    Ctrl-C can be raised as a function is entered, before any `try` of its own. So the callback is
    no Python function. It resumes a generator that already waits inside its `try`.
    """

    def __init__(self, connection: Connection, device: Device, width: int) -> None:
        self._connection, self._device, self._width = connection, device, width
        self.buffers: list[Buffer] = []
        self.failure: Error | None = None

    @contextlib.contextmanager
    def callback(self) -> Iterator[Any]:
        with contextlib.closing(self._take_arguments()) as taker:
            next(taker)
            # `max` sends the four arguments in turn, and returns the first that is answered with
            # True: `output`, which counts as true. Else it returns the context, which is NULL.
            yield Supply(functools.partial(max, key=taker.send))

    def _take_arguments(self) -> Generator[bool, Any, None]:
        try:
            yield False  # takes the context
            data_size = yield False
            values_size = yield False
            output = yield False
            self._supply(data_size, values_size, output)
            yield True
        except GeneratorExit:
            raise
        except Error as failure:
            self.failure = failure
        except BaseException as interruption:
            self._connection.interruption = interruption
        while True:
            yield False

    def _supply(self, data_size: int, values_size: int, output: Any) -> None:
        data = allocate(self._connection, data_size, self._device)
        values = allocate(self._connection, values_size, self._device)
        output.contents.data = data.pointer if data_size else None
        output.contents.values = values.pointer if values_size else None
        self.buffers = [
            Buffer(data, self._device, (data_size,)),
            Buffer(values, self._device, (values_size // self._width,), f"i{self._width}"),
        ]


def run_into_buffers(
    connection: Connection, source: Source, options: COptions, device: Device
) -> Buffer | RecordBuffers | Output[Buffer]:
    place_of(device)  # a bad one is refused before the input is read
    supplier = _Supplier(connection, device, options.offset_width // 8 or 8)
    try:
        with supplier.callback() as options.supply, Job(connection, source, options) as job:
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
