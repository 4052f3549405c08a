"""Results in this process's memory, and their way to Arrow, which copies nothing."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ._buffers import Buffer
from ._report import Reported

if TYPE_CHECKING:
    import pyarrow as pa

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.signedinteger[Any]]
Array = TypeVar("Array", NDArray[Any], Buffer)

_ITERATION_STEP = 4096


class Tabular:
    """A result that Arrow's consumers can read as a table, any number of times."""

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError

    def _to_arrow(self) -> pa.RecordBatch:
        import pyarrow as pa  # it takes longer to load than a small job runs

        return pa.record_batch(self._columns())

    def to_arrow(self) -> pa.Table:
        import pyarrow as pa

        return pa.Table.from_batches([self._to_arrow()])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._to_arrow().__arrow_c_stream__(requested_schema)


class Sifted(Reported):
    """With `rejects=True`, a result also has the bad records, and where and why they are bad."""

    rejects: Records
    faults: Faults
    details: list[str]
    """With `explain=True`: "LINE: reason: detail" for each bad record."""


class Positions(np.ndarray[Any, np.dtype[Any]], Sifted, Tabular):
    """A NumPy array of offsets, or of spans in two columns, that has its job's report."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = array.view(np.ndarray)  # what is computed from positions is something else
        return plain[()] if plain.ndim == 0 else plain

    def __reduce__(self) -> tuple[Any, ...]:
        return _positions_with, (np.asarray(self), vars(self))

    def _columns(self) -> dict[str, Any]:
        array = np.asarray(self)
        return {"offset": array} if array.ndim == 1 else {"start": array[:, 0], "end": array[:, 1]}


def _positions_with(array: Numbers, attributes: dict[str, object]) -> Positions:
    positions = array.view(Positions)
    vars(positions).update(attributes)
    return positions


class Records(Sifted, Tabular):
    """Records in Arrow's layout: record i is `data[offsets[i]:offsets[i + 1]]`.

    It acts as a sequence but is no `Sequence`, since Polars would read one as rows of numbers.
    """

    def __init__(self, data: Bytes, offsets: NDArray[np.int64]) -> None:
        self.data = data
        self.offsets = offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> list[bytes]: ...
    def __getitem__(self, index: int | slice) -> bytes | list[bytes]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        i = range(len(self))[operator.index(index)]
        return self.data[self.offsets[i] : self.offsets[i + 1]].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        for first in range(0, len(self), _ITERATION_STEP):
            offsets = self.offsets[first : first + _ITERATION_STEP + 1]
            block = self.data[offsets[0] : offsets[-1]].tobytes()
            edges = (offsets - offsets[0]).tolist()
            yield from map(block.__getitem__, map(slice, edges, edges[1:]))

    def __repr__(self) -> str:
        return f"<cleave.Records: {len(self)} records, {len(self.data)} bytes>"

    def _columns(self) -> dict[str, Any]:
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return {"record": pa.Array.from_buffers(pa.large_binary(), len(self), buffers)}


@dataclass(eq=False)
class RecordBuffers(Reported):
    """Records that stay in the daemon's buffers, laid out as in `Records`."""

    data: Buffer
    offsets: Buffer

    def __len__(self) -> int:
        return len(self.offsets) - 1


class Faults(Sifted, Tabular):
    """The bad records of an input, as pairs of start and reason. It is false if there are none."""

    def __init__(self, starts: Numbers, reasons: list[str], files: list[str] | None = None) -> None:
        self.starts = starts
        self.reasons = reasons
        self.files = files  # of each, where the source is many

    def __len__(self) -> int:
        return len(self.reasons)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return zip(self.starts.tolist(), self.reasons, strict=True)

    def __repr__(self) -> str:
        return f"<cleave.Faults: {len(self)} bad records>"

    def _columns(self) -> dict[str, Any]:
        import pyarrow as pa

        columns = {"start": self.starts, "reason": pa.array(self.reasons, pa.string())}
        if self.files is not None:
            columns["file"] = pa.array(self.files, pa.string())
        return columns


@dataclass(eq=False)
class Output(Reported, Tabular, Generic[Array]):
    """A transducer's bytes, and the input position of each. What was not asked for is None."""

    data: Array | None
    indexes: Array | None

    def __bytes__(self) -> bytes:
        if self.data is None:
            raise TypeError("this output has indexes alone")
        return np.asarray(self.data).tobytes()

    def _columns(self) -> dict[str, Any]:
        columns = {"byte": self.data, "index": self.indexes}
        return {name: np.asarray(array) for name, array in columns.items() if array is not None}
