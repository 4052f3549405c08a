"""From Arrow's columns to pandas', with a type that is the same in every partition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dask.dataframe.extensions import make_array_nonempty

TEXT: Any = pd.Series(dtype=str).dtype  # `object` before pandas 3
OBJECT = np.dtype(object)

MOST_EXACT = 2**53  # of the integers that a double holds

Part: TypeAlias = "pd.Series[Any] | pa.ChunkedArray"  # what one block has of a column


class NestedDtype(pd.ArrowDtype):
    """Lists or structs. Dask's `to_parquet` takes a column of objects for text, but not this."""

    base = "string"  # pandas offers `.str`, which indexes lists and dicts too, only by this name

    def __str__(self) -> str:
        # Parquet's metadata stores this, and pandas cannot read the name of a nested type back.
        return "object"

    def construct_array_type(self) -> type[_NestedArray]:
        return _NestedArray

    def __from_arrow__(self, array: pa.Array | pa.ChunkedArray) -> _NestedArray:
        return _NestedArray(array.cast(self.pyarrow_dtype))


def _as_objects_do(name: str) -> Any:
    def method(array: _NestedArray, *given: Any, **options: Any) -> Any:
        objects = pd.Series(array.to_numpy(), dtype=OBJECT).array
        return getattr(objects, name)(*given, **options)

    return method


class _NestedArray(pd.arrays.ArrowExtensionArray):
    """Its values are Python's lists and dicts, where pandas would give NumPy's arrays."""

    # Those of `.str` that mean something for a list or a dict.
    _str_contains = _as_objects_do("_str_contains")
    _str_get = _as_objects_do("_str_get")
    _str_getitem = _as_objects_do("_str_getitem")
    _str_join = _as_objects_do("_str_join")
    _str_len = _as_objects_do("_str_len")
    _str_slice = _as_objects_do("_str_slice")

    @property
    def dtype(self) -> Any:
        own: Any = super().dtype
        return NestedDtype(own.pyarrow_dtype) if pa.types.is_nested(own.pyarrow_dtype) else own

    def map(self, mapper: Any, na_action: Any = None) -> Any:
        return pd.Series(self.to_numpy(), dtype=OBJECT).map(mapper, na_action).to_numpy()

    def to_numpy(self, dtype: Any = None, *more: Any, **options: Any) -> Any:
        if isinstance(self.dtype, NestedDtype) and dtype in (None, object):
            return objects_of(self.__arrow_array__().to_pylist())
        return super().to_numpy(dtype, *more, **options)


@make_array_nonempty.register(NestedDtype)  # type: ignore[untyped-decorator]
def _two_nulls(dtype: NestedDtype) -> _NestedArray:
    return _NestedArray(pa.nulls(2, dtype.pyarrow_dtype))


def objects_of(values: Iterable[object]) -> Any:
    return np.fromiter(values, OBJECT)


def rounds_as_float(column: pa.Array | pa.ChunkedArray) -> bool:
    if column.type not in (pa.int64(), pa.uint64()):
        return False
    return any(abs(bound or 0) > MOST_EXACT for bound in pc.min_max(column).as_py().values())


def dtype_of(kind: pa.DataType, *, has_gaps: bool, rounds: bool) -> Any:
    """Integers among nulls are floats, as for `Table.to_pandas`, unless that rounds them."""
    if has_gaps and pa.types.is_integer(kind):
        exact = pd.Int64Dtype() if kind == pa.int64() else pd.UInt64Dtype()
        return exact if rounds else np.dtype(np.float64)
    if has_gaps and kind == pa.bool_():
        return pd.BooleanDtype()
    if kind == pa.string():
        return TEXT
    if pa.types.is_nested(kind):
        return NestedDtype(kind)
    if pa.types.is_primitive(kind) and not pa.types.is_date(kind):
        return pa.array([], kind).to_pandas().dtype
    return pd.ArrowDtype(kind)


def series_of(column: pa.ChunkedArray, dtype: Any) -> pd.Series[Any]:
    if not isinstance(dtype, np.dtype):
        return pd.Series(dtype.__from_arrow__(column), copy=False)
    values = np.require(column.to_numpy(), dtype, "W")
    if dtype == OBJECT and column.null_count:
        values[column.is_null().to_numpy()] = np.nan
    return pd.Series(values, dtype=dtype, copy=False)


def part_of(column: pa.ChunkedArray, dtype: Any) -> Part:
    """NumPy's numbers wait for the other blocks', so that each is copied only once."""
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        return column.cast(pa.from_numpy_dtype(dtype), safe=False)
    return series_of(column, dtype)


def joined(parts: Sequence[Part], dtype: Any) -> pd.Series[Any]:
    if not any(isinstance(part, pd.Series) for part in parts):
        chunks = [chunk for part in parts for chunk in part.chunks]
        return series_of(pa.chunked_array(chunks, parts[0].type), dtype)
    series = [part if isinstance(part, pd.Series) else series_of(part, dtype) for part in parts]
    return pd.concat(series, ignore_index=True) if len(series) > 1 else series[0]
