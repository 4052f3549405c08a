"""Typed columns that the library holds, and their ways to Arrow and to tensors."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _dlpack
from ._buffers import Device, place_of
from ._connection import array_at
from ._errors import UsageError, checked
from ._finalizers import Finalizer, call
from ._library import Capsule, CBlock, CTable, NextRows, lib, make_capsule
from ._preview import Preview
from ._results import Sifted

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

_NUMBERS = ("int8", "int16", "int32", "int64", "uint64", "float32", "float64")
_MOST_SHOWN = 20
NO_MORE_ROWS = NextRows()


class Held(Finalizer):
    """A reference to a table in the library. It needs no job, connection or daemon."""

    def __init__(self, pointer: int) -> None:
        super().__init__(call(lib.cleave_python_drop, pointer))
        self._pointer = pointer

    @property
    def pointer(self) -> int:
        if not self:
            raise UsageError("the garbage collector has closed this table")
        return self._pointer

    @property
    def facts(self) -> CTable:
        return CTable.from_address(self.pointer)

    def types(self) -> dict[str, str]:
        columns = range(self.facts.column_count)
        fields = (lib.cleave_python_field(self.pointer, i).contents for i in columns)
        return {field.name.decode(errors="replace"): field.type.decode() for field in fields}


class Typed(Sifted):
    """What a table and a scan have in common: names and types."""

    device: Device

    def _head(self) -> Held:
        """A table with this schema."""
        raise NotImplementedError

    def _stream(self, kind: Capsule) -> object:
        raise NotImplementedError

    @property
    def types(self) -> dict[str, str]:
        """Each column's type as `cleave table --schema` prints it, fit for the keyword `types`."""
        return dict(self._types)

    @property
    def column_names(self) -> list[str]:
        return list(self._types)

    @property
    def schema(self) -> pa.Schema:
        import pyarrow as pa

        return pa.schema(self)

    def __reduce__(self) -> NoReturn:
        raise UsageError("this cannot be pickled, but the result of a table's to_arrow() can")

    def __arrow_c_schema__(self) -> object:
        return make_capsule(self._head().pointer, Capsule.SCHEMA, NO_MORE_ROWS, None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        self._need_host()
        return self._stream(Capsule.STREAM)

    def __arrow_c_device_stream__(self, requested_schema: object = None, **more: object) -> object:
        _refuse_unknown(more)
        return self._stream(Capsule.DEVICE_STREAM)

    @functools.cached_property
    def _types(self) -> dict[str, str]:
        return self._head().types()

    def _need_host(self) -> None:
        if self.device != "cpu":
            raise UsageError("the rows are on the GPU: copy a table with .to('cpu') first")


def _refuse_unknown(keywords: dict[str, object]) -> None:
    """As Arrow's protocol asks, for the keywords of its later versions."""
    if unknown := [name for name, value in keywords.items() if value is not None]:
        raise NotImplementedError(f"unsupported keyword arguments: {', '.join(unknown)}")


def _nullable_integers() -> dict[pa.DataType, Any]:
    import pandas as pd
    import pyarrow as pa

    return {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def _rounds_as_float(column: pa.ChunkedArray) -> bool:
    import pyarrow.compute as pc

    if column.null_count == 0 or column.type not in _nullable_integers():
        return False
    return any(abs(bound or 0) > 2**53 for bound in pc.min_max(column).as_py().values())


class Table(Typed):
    """Typed columns in Arrow's layout, which any number of Arrow's consumers read with no copy.

    It outlives its client and the daemon. On the host it is also valid in the child of a fork.
    """

    def __init__(self, held: Held, device: Device) -> None:
        self.device = device
        self._held = held

    def __len__(self) -> int:
        return self.num_rows

    @property
    def num_rows(self) -> int:
        return int(self._held.facts.length)

    @property
    def nbytes(self) -> int:
        return int(self._held.facts.size)

    def __repr__(self) -> str:
        return self._preview().text()

    def _repr_html_(self) -> str:
        return self._preview().html()

    def _preview(self) -> Preview:
        """A table on the GPU shows no rows, since only all of them can be copied."""
        shape = f"rows={len(self)}, columns={len(self._types)}, device={self.device!r}"
        title = f"cleave.{type(self).__name__}({shape})"
        return Preview(title, self._types, len(self), self if self.device == "cpu" else None)

    def __getitem__(self, name: str) -> NDArray[Any] | Column:
        """A copy of a column of numbers in one piece, on the table's device, for DLPack."""
        if name not in self._types:
            known = ", ".join(map(repr, self.column_names[:_MOST_SHOWN]))
            more = " and more" if len(self._types) > _MOST_SHOWN else ""
            raise KeyError(f"no column {name!r}: the table has {known or 'none'}{more}")
        if self._types[name] not in _NUMBERS:
            raise UsageError(
                f"column {name!r} has type {self._types[name]}, and a tensor holds only integers "
                "and floats: read it through Arrow"
            )
        if self.device == "cpu":
            return _Values(self, name).array()
        return Column(self, name)

    def to(self, device: Device) -> Table:
        """The table itself if it is there already, or a copy on the host of one on the GPU."""
        if place_of(device) == place_of(self.device):
            return self
        if device != "cpu":
            raise UsageError("a table gets to the GPU only by reading it with device='cuda'")
        copy = type(self)(Held(checked(lib.cleave_python_download, self._held.pointer)), device)
        vars(copy).update({**vars(self), **vars(copy)})  # the report and the rejects
        return copy

    def to_arrow(self) -> pa.Table:
        import pyarrow as pa

        return pa.RecordBatchReader.from_stream(self.to("cpu")).read_all()

    def to_pandas(self, **options: Any) -> pd.DataFrame:
        """The keywords are those of `pyarrow.Table.to_pandas`.

        That makes floats of integers among nulls. A column that this would round is `Int64` or
        `UInt64` instead.
        """
        table = self.to_arrow()
        exact = {
            name: column.to_pandas(types_mapper=_nullable_integers().get)
            for name, column in zip(table.column_names, table.columns, strict=True)
            if _rounds_as_float(column)
        }
        frame: pd.DataFrame = table.to_pandas(**options)
        for name, values in exact.items():
            if frame[name].dtype == np.float64:
                frame[name] = values
        return frame

    def to_polars(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(self.to("cpu"))

    def _head(self) -> Held:
        return self._held

    def _stream(self, kind: Capsule) -> object:
        return make_capsule(self._held.pointer, kind, NO_MORE_ROWS, None)


class TableBatch(Table):
    """A table of one batch, from a scan. Arrow's consumers also take it as a record batch."""

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        self._need_host()
        return self.__arrow_c_schema__(), self._stream(Capsule.ARRAY)

    def __arrow_c_device_array__(
        self, requested_schema: object = None, **more: object
    ) -> tuple[object, object]:
        _refuse_unknown(more)
        return self.__arrow_c_schema__(), self._stream(Capsule.DEVICE_ARRAY)


class _Values(Finalizer):
    """A column's batches, copied end to end."""

    def __init__(self, table: Table, name: str) -> None:
        index = table.column_names.index(name)
        pointer = checked(lib.cleave_python_column, table._held.pointer, index)
        super().__init__(call(lib.cleave_python_drop_column, pointer))
        block = CBlock.from_address(pointer)
        self.address: int = block.bytes
        self.device: int = block.device
        self.dtype: np.dtype[Any] = np.dtype(table._types[name])
        self.length = len(table)

    def array(self) -> NDArray[Any]:
        """On the GPU it only describes the memory, and must never be read."""
        return array_at(self.address, self.length, self.dtype, self, writable=True)


class Column:
    """Numbers on the GPU, for `torch.from_dlpack` and `cupy.from_dlpack`, which copy nothing."""

    device: Device = "cuda"

    def __init__(self, table: Table, name: str) -> None:
        self._values = _Values(table, name)
        self.dtype = self._values.dtype
        self.shape = (len(table),)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"cleave.Column(device={self.device!r}, shape={self.shape}, dtype={self.dtype})"

    def __reduce__(self) -> NoReturn:
        raise UsageError("a column on the GPU cannot be pickled")

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NoReturn:
        raise UsageError("NumPy cannot read a column on the GPU: use the table's .to('cpu') first")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.CUDA, max(self._values.device, 0)  # no rows lie on no device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        # The column is complete before it is handed over, so `stream` has nothing to wait for.
        device = self.__dlpack_device__()
        if dl_device is not None and tuple(dl_device) != device:
            raise BufferError("the column is on another device")
        if copy:
            raise BufferError("a column makes no copy of itself: each table[name] is a new one")
        return _dlpack.capsule_for(self._values.array(), device, max_version)
