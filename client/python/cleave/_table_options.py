"""From the keywords of a table to the library's options."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ._buffers import Device, place_of
from ._library import COptions, CTableOptions, Result
from ._options import NAME, SWITCH, Kind, Size, Text, choice, convert, options_to_c

if TYPE_CHECKING:
    import pyarrow as pa


class _SharedOptions(TypedDict, total=False):
    columns: Sequence[str] | None
    types: Mapping[str, str | type | pa.DataType] | pa.Schema | None
    date_order: Literal["dmy", "mdy"] | None
    date_format: str | None
    invalid: Literal["fail", "skip", "null"] | None
    rejects: bool
    explain: bool
    source_column: str | None
    skip_lines: int | None
    max_record_size: Size | None
    compression: Literal["auto", "none"] | None
    encoding: str | None
    engine: Literal["auto", "cpu", "cuda"] | None
    chunk_size: Size | None
    deadline: float | None
    storage_options: Mapping[str, Any] | None


class TableOptions(_SharedOptions, total=False):
    """The keywords of a table from CSV: the flags of `cleave table`, with `_` for `-`."""

    names: Sequence[str] | None
    header: bool | None
    null: str | Sequence[str] | None
    decimal: Literal[".", ","] | None
    thousands: bool
    pad: bool
    empty: Literal["keep", "skip"] | None
    comment: Text | None
    separator: Text | None
    quote: Text | None
    quote_escape: Text | None
    quoting: Literal["strict", "line", "loose"] | None
    skip_spaces: bool
    escape: Text | None
    fields: int | None


class JsonTableOptions(_SharedOptions, total=False):
    """The keywords of a table from JSON."""

    format: Literal["jsonl", "json", "json-array"] | None
    path: str | None


_PYTHON_TYPES = {bool: "bool", int: "int64", float: "float64", str: "string", bytes: "binary"}

# By pyarrow's text for a type, where the command has another.
_ARROW_TYPES = {
    "float": "float32",
    "double": "float64",
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
    "timestamp[ns]": "timestamp(ns)",
    "timestamp[us, tz=UTC]": "timestamp(utc)",
    "timestamp[ns, tz=UTC]": "timestamp(ns,utc)",
    "large_string": "string",
    "string_view": "string",
    "large_binary": "binary",
    "binary_view": "binary",
}
_ARROW_LISTS = ("list<", "large_list<", "list_view<", "large_list_view<")


def _field_name(name: str) -> str:
    is_bare = name and name == name.strip() and not set(name) & set('"<>:,')
    return name if is_bare else '"' + name.replace('"', '""') + '"'


def _type_name(given: Any) -> str:
    """The daemon refuses a name that it does not know, and lists those that it does."""
    if isinstance(given, str):
        return given
    if isinstance(given, type):
        return _PYTHON_TYPES.get(given, given.__name__)  # such as numpy.int32
    text = str(given)
    if text.startswith(_ARROW_LISTS):
        return f"list<{_type_name(given.value_type)}>"
    if text.startswith("struct<"):
        fields = (f"{_field_name(field.name)}:{_type_name(field.type)}" for field in given)
        return f"struct<{','.join(fields)}>"
    if text.startswith("decimal128("):
        return f"decimal({given.precision},{given.scale})"
    return _ARROW_TYPES.get(text, text)


def _texts(value: Any) -> object:
    if isinstance(value, str | bytes | Mapping):
        raise TypeError
    texts: list[Any] = [NAME[1](text) for text in value]
    return (ctypes.c_char_p * (len(texts) + 1))(*texts)


def _types(value: Any) -> object:
    if isinstance(value, Mapping):
        pairs = list(value.items())
    elif hasattr(value, "names") and hasattr(value, "types"):
        pairs = list(zip(value.names, value.types, strict=True))
    else:
        raise TypeError
    return _texts([text for name, kind in pairs for text in (name, _type_name(kind))])


def _nulls(value: Any) -> object:
    return _texts([value] if isinstance(value, str) else value)


_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("columns", "names"), ("a list of names", _texts)),
    **dict.fromkeys(("decimal", "date_order", "date_format", "source_column"), ("a str", NAME[1])),
    **dict.fromkeys(("thousands", "pad"), SWITCH),
    "types": ("a dict of names and types, or a pyarrow schema", _types),
    "null": ("a str, or a list of them", _nulls),
}
_INVALID = choice({"fail": 1, "skip": 2, "null": 3})
_JSON_FORMAT = choice(dict.fromkeys(("jsonl", "json", "json-array"), 0))


def _to_c(options: Mapping[str, object], known: type, device: Device, *, whole: bool) -> COptions:
    table = CTableOptions(ctypes.sizeof(CTableOptions), place=place_of(device), whole=whole)
    keywords, others = known.__annotations__, {}
    for name, value in options.items():
        if name not in keywords or name not in (*_KINDS, "invalid"):
            others[name] = value
        elif name in _KINDS and value is not None:
            setattr(table, "nulls" if name == "null" else name, convert(name, value, _KINDS[name]))
    converted = options_to_c(others, keywords)
    if options.get("invalid") is not None:
        converted.invalid = convert("invalid", options["invalid"], _INVALID)
    table.no_header = options.get("header") is not None and not converted.header
    converted.result, converted.table = Result.TABLE, ctypes.pointer(table)
    return converted


def csv_options_to_c(options: Mapping[str, object], device: Device, *, whole: bool) -> COptions:
    converted = _to_c(options, TableOptions, device, whole=whole)
    converted.format = b"csv"
    return converted


def json_options_to_c(options: Mapping[str, object], device: Device, *, whole: bool) -> COptions:
    converted = _to_c(options, JsonTableOptions, device, whole=whole)
    if options.get("format") is not None:
        convert("format", options["format"], _JSON_FORMAT)
    converted.table.contents.only_json = True
    return converted
