"""`cudf.read_text`'s arguments, for programs that move over."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._client import shared
from ._errors import InputError, UsageError, about
from ._results import Records
from ._sources import name_of

if TYPE_CHECKING:
    import pyarrow as pa


def read_text(
    filepath_or_buffer: Any,
    delimiter: str | None = None,
    byte_range: Sequence[int] | None = None,
    strip_delimiters: bool = False,
    compression: str | None = None,
    compression_offsets: Sequence[int] | None = None,
    storage_options: dict[str, Any] | None = None,
) -> pa.LargeStringArray:
    """The text's rows as Arrow strings. As in cuDF, each occurrence of the delimiter ends a row."""
    if delimiter is None:
        raise UsageError("read_text needs a delimiter")
    if compression not in (None, "bgzip"):
        raise UsageError(f"compression takes None or 'bgzip', not {compression!r}")
    if compression_offsets is not None and compression is None:
        raise UsageError("compression_offsets goes with compression='bgzip'")
    options: dict[str, Any] = {
        "delimiter": delimiter,
        "overlapping": True,
        "strip": strip_delimiters,
        "range": byte_range,
        "virtual_range": compression_offsets,
        "storage_options": storage_options,
    }
    rows: Records = shared.records(_as_source(filepath_or_buffer), **options)
    name = name_of(filepath_or_buffer)
    if compression and rows.report.compression != "bgzf":
        raise InputError(about(name, "compression is 'bgzip', but the input is not BGZF"))
    return _as_strings(rows, name)


def _as_source(source: Any) -> Any:
    if isinstance(source, io.BytesIO | io.StringIO):  # cuDF reads them whole, wherever they stand
        source = type(source)(source.getvalue())  # type: ignore[arg-type]
    elif isinstance(source, io.TextIOBase):
        source = source.read().encode()
    return source


def _as_strings(rows: Records, name: str | None) -> pa.LargeStringArray:
    import pyarrow as pa

    try:
        return rows._to_arrow()["record"].cast(pa.large_string())
    except pa.ArrowInvalid:
        bad = next(i for i, row in enumerate(rows) if row.decode(errors="ignore").encode() != row)
        message = (
            f"row {bad} (from 0) is not UTF-8: cleave.records takes an encoding, and any bytes"
        )
        raise InputError(about(name, message)) from None
