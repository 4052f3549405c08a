"""The kinds of column in a frame from CSV, by who chooses their type."""

from __future__ import annotations

import dataclasses
import io
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ._dtypes import OBJECT, TEXT, Part, dtype_of, part_of, rounds_as_float
from ._spelling import Fits, Spelling


@dataclass(frozen=True)
class Seen:
    """What some rows show of a column."""

    fits: Fits = Fits.ALL
    found: frozenset[Any] = frozenset()

    def join(self, other: Seen) -> Seen:
        return Seen(self.fits & other.fits, self.found | other.found)


@dataclass(frozen=True)
class Column:
    """As it stands it is text. `convert` and `see` raise a ValueError for a bad value."""

    name: Hashable
    field: str  # its name in the table job
    spelling: Spelling | None  # None where the job's own nulls stand
    job_type: str | None = "string"  # None lets the job find numbers
    dtype: Any = TEXT
    is_open: bool = False  # its type is still to be found

    @property
    def has_signed_zero(self) -> bool:
        return bool(self.dtype.kind == "f")

    def see(self, values: pa.ChunkedArray) -> Seen:
        raise NotImplementedError

    def settled(self, seen: Seen) -> Column:
        return self

    def convert(self, values: pa.ChunkedArray) -> Part:
        return part_of(values, self.dtype)


@dataclass(frozen=True)
class Inferred(Column):
    """It has the type that pandas would give it, unless that would lose digits."""

    spelling: Spelling
    fits: Fits = Fits.ALL

    @property
    def has_signed_zero(self) -> bool:
        """Integers are floats only for their nulls."""
        return super().has_signed_zero and not self.fits & Fits.INT64

    def see(self, values: pa.ChunkedArray) -> Seen:
        return Seen(self.spelling.fits(values))

    def settled(self, seen: Seen) -> Column:
        dtype = _dtype_that_fits(seen.fits)
        if dtype is None:
            return Column(self.name, self.field, self.spelling)
        job_type = self.job_type if dtype.kind in "if" else "string"
        return replace(self, job_type=job_type, dtype=dtype, fits=seen.fits, is_open=False)

    def convert(self, values: pa.ChunkedArray) -> Part:
        if self.dtype == OBJECT and self.fits & Fits.INTEGER:
            return pd.Series(self.spelling.long_integers(values), dtype=OBJECT)
        if self.dtype.kind in "bO":
            values = self.spelling.truths(values)
        elif values.type == pa.string():
            name = "int64" if self.fits & Fits.INT64 else self.dtype.name.lower()
            values = self.spelling.numbers(values, pa.type_for_alias(name))
        return part_of(values, self.dtype)


def _dtype_that_fits(fits: Fits) -> Any:
    """None for text."""
    has_gaps = not fits & Fits.NO_GAPS
    if fits & Fits.NO_VALUES:
        return np.dtype(np.float64 if has_gaps else object)
    if fits & Fits.INT64:
        return dtype_of(pa.int64(), has_gaps=has_gaps, rounds=not fits & Fits.FLOAT64)
    if fits & Fits.EITHER_64:
        return np.dtype(np.uint64) if fits & Fits.UINT64 and not has_gaps else None
    if fits & Fits.NUMBER:
        return OBJECT if fits & Fits.INTEGER else np.dtype(np.float64)
    if fits & Fits.BOOL:
        return np.dtype(object if has_gaps else bool)
    return None


@dataclass(frozen=True)
class Typed(Column):
    """`types` names its type. Only nulls among integers or truth values bear on the dtype."""

    kind: pa.DataType = None

    def see(self, values: pa.ChunkedArray) -> Seen:
        gaps = Fits.NO_GAPS if values.null_count else Fits.TEXT
        return Seen(Fits.ALL & ~gaps & ~(Fits.FLOAT64 if rounds_as_float(values) else Fits.TEXT))

    def settled(self, seen: Seen) -> Column:
        has_gaps, rounds = not seen.fits & Fits.NO_GAPS, not seen.fits & Fits.FLOAT64
        return replace(self, dtype=dtype_of(self.kind, has_gaps=has_gaps, rounds=rounds))


@dataclass(frozen=True)
class Dates(Column):
    """`parse_dates` names it. The rows settle the unit and the zone."""

    format: str = "ISO8601"

    def see(self, values: pa.ChunkedArray) -> Seen:
        texts = values.unique().drop_null()
        return Seen(found=frozenset([self._parse(texts).dtype] if len(texts) else []))

    def settled(self, seen: Seen) -> Column:
        if len({str(getattr(dtype, "tz", "")) for dtype in seen.found}) > 1:
            raise ValueError("its dates are not all in one time zone")
        dtypes = seen.found or [self._parse(pa.nulls(1, pa.string())).dtype]
        return replace(self, dtype=min(dtypes, key=lambda d: pd.Timedelta(1, _unit_of(d))))

    def convert(self, values: pa.ChunkedArray) -> Part:
        if values.null_count == len(values):
            dates: pd.Series[Any] = pd.Series(index=range(len(values)), dtype=self.dtype)
        else:
            dates = self._parse(values).astype(self.dtype)
        return dates

    def _parse(self, texts: pa.Array | pa.ChunkedArray) -> pd.Series[Any]:
        try:
            dates: pd.Series[Any] = pd.to_datetime(texts.to_pandas(), format=self.format)
            return dates
        except ValueError as error:
            cause = str(error).partition(". You might")[0]
            raise ValueError(
                f"a value does not fit the date_format {self.format!r}: {cause}"
            ) from None


def _unit_of(dtype: Any) -> Any:
    return pd.DatetimeIndex([], dtype=dtype).unit


@dataclass(frozen=True)
class Declared(Column):
    """pandas' `dtype` names its type. pandas converts it from text."""

    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # of `pandas.read_csv`

    def see(self, values: pa.ChunkedArray) -> Seen:
        return Seen(found=frozenset(values.unique().drop_null().to_pylist()))

    def settled(self, seen: Seen) -> Column:
        if not self.is_open:
            return self
        categories = self.convert(pa.chunked_array([sorted(seen.found) or [None]], pa.string()))
        return replace(self, dtype=categories.dtype)

    def convert(self, values: pa.ChunkedArray) -> Part:
        lines = io.BytesIO()
        pyarrow.csv.write_csv(pa.table({"x": values}), lines)
        lines.seek(0)
        options: dict[str, Any] = {"skip_blank_lines": False, "low_memory": False, "sep": "\t"}
        frame: pd.DataFrame = pd.read_csv(lines, dtype=self.dtype, **options, **self.options)
        return frame["x"]


@dataclass(frozen=True)
class Numbers(Column):
    """pandas' `dtype` names a type of integers or floats."""

    spelling: Spelling

    def convert(self, values: pa.ChunkedArray) -> Part:
        kind = pa.from_numpy_dtype(getattr(self.dtype, "numpy_dtype", self.dtype))
        is_masked, is_float = not isinstance(self.dtype, np.dtype), self.dtype.kind == "f"
        if values.type == pa.string():
            if is_masked:  # pandas takes an empty text for a null here, whatever the options
                values = pc.if_else(pc.equal(values, ""), None, values)
            values = self.spelling.given_numbers(values, kind, takes_truths=not is_masked)
        if values.null_count and not (is_masked or is_float):
            raise ValueError(f"it has a null, which {self.dtype} cannot hold")
        if is_float:  # a narrow float is rounded from the double, as it is from text
            values = values.cast(pa.float64(), safe=False)
        return part_of(values.cast(kind, safe=not is_float), self.dtype)
