"""The structs and functions of the C headers and python.c. ctypes drops the GIL in each call."""

from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent
TO_END = 2**64 - 1


class InputKind(IntEnum):
    FD = 1
    MEMORY = 2
    BUFFER = 3
    FILES = 4


class Result(IntEnum):
    OFFSETS = 0
    SPANS = 1
    COUNT = 2
    RECORDS = 3
    PARTS = 4
    SUMMARY = 5
    OUTPUT_BYTES = 6
    OUTPUT_INDEXES = 7
    OUTPUT_BYTES_AND_INDEXES = 8
    OUTPUT_COUNT = 9
    CHECK = 10
    TABLE = 11
    SHARDS = 13


class Stream(IntEnum):
    RESULT = 0
    FAULTS = 1
    REJECTS = 2
    DETAILS = 3


class Step(IntEnum):
    FAILED = -1
    DONE = 0
    BATCH = 1
    AGAIN = 2


class TableStep(IntEnum):
    FAILED = -1
    NOTHING = 0
    SCHEMA = 1
    ROWS = 2


class Capsule(IntEnum):
    SCHEMA = 0
    ARRAY = 1
    DEVICE_ARRAY = 2
    STREAM = 3
    DEVICE_STREAM = 4


class CError(ctypes.Structure):
    _fields_ = (
        ("code", c_int),
        ("reason", c_int),
        ("position", c_int64),
        ("message", ctypes.c_char * 496),
    )


class CBytes(ctypes.Structure):
    _fields_ = (("data", POINTER(ctypes.c_char)), ("size", c_size_t))

    @classmethod
    def of(cls, data: bytes) -> CBytes:
        return cls(ctypes.create_string_buffer(data), len(data))

    def copy(self) -> bytes | None:
        return ctypes.string_at(self.data, self.size) if self.data else None


class CInput(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("kind", c_int),
        ("fd", c_int),
        ("data", c_void_p),
        ("buffer", c_void_p),
        ("size", c_uint64),
        ("has_size", c_bool),
        ("paths", POINTER(c_char_p)),
        ("names", POINTER(c_char_p)),
    )


class COutput(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("values", c_void_p))


Pair = c_uint64 * 2  # both kinds of range
Supply = ctypes.CFUNCTYPE(c_bool, c_void_p, c_uint64, c_uint64, POINTER(COutput))


class CTableOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("place", c_int),
        *((name, c_bool) for name in ("whole", "only_json", "no_header", "pad", "thousands")),
        ("no_groups", c_bool),
        *((name, POINTER(c_char_p)) for name in ("columns", "names", "types", "nulls")),
        *((name, c_char_p) for name in ("decimal", "date_order", "date_format", "source_column")),
    )


class CShardOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        *((name, c_bool) for name in ("overwrite", "no_header")),
        ("output", c_char_p),
        ("part_records", c_uint64),
    )


class COptions(ctypes.Structure):
    drops_mark = False  # not C's: the encoding is one that only some formats can honour
    storage_options: dict[str, Any] | None = None  # nor this: fsspec's keywords, for a URL

    _fields_ = (
        ("struct_size", c_size_t),
        *((name, c_int) for name in ("result", "engine", "empty", "invalid", "compression")),
        *((name, c_uint32) for name in ("lines_per_record", "fields", "offset_width")),
        *((name, c_uint64) for name in ("skip_lines", "part_size", "parts", "max_record_size")),
        *((name, c_uint64) for name in ("chunk_size", "deadline_ms")),
        *((name, c_bool) for name in ("overlapping", "strip", "header", "rejects", "more")),
        ("progress", c_bool),
        *((name, c_char_p) for name in ("format", "encoding", "machine")),
        *((name, CBytes) for name in ("machine_text", "delimiter", "starts_with", "ends_with")),
        *((name, CBytes) for name in ("comment", "separator", "escape", "quote")),
        ("range", POINTER(Pair)),
        ("virtual_range", POINTER(Pair)),
        ("carry", CBytes),
        ("output", COutput),
        ("supply", Supply),
        ("context", c_void_p),
        *((name, c_char_p) for name in ("name", "path")),
        ("quote_escape", CBytes),
        ("quoting", c_int),
        *((name, c_bool) for name in ("skip_spaces", "one_line", "explain")),
        ("table", POINTER(CTableOptions)),
        ("shard", POINTER(CShardOptions)),
    )


class CBatch(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("data_size", c_size_t),
        ("values", c_void_p),
        ("value_count", c_size_t),
        ("value_width", c_uint32),
        ("stream", c_int),
        ("position", c_uint64),
        ("unfinished", c_bool),
        ("unfinished_start", c_int64),
        ("joined", c_void_p),
        ("joined_size", c_size_t),
        ("file", c_size_t),
        ("ends_file", c_bool),
    )


class CDialect(ctypes.Structure):
    _fields_ = (
        *((name, CBytes) for name in ("separator", "quote", "quote_escape")),
        ("skip_spaces", c_bool),
    )


class CReport(ctypes.Structure):
    _fields_ = (
        ("context", c_void_p),
        ("engine", c_int),
        ("file_positions", c_bool),
        ("input_size", c_int64),
        ("compression", c_char_p),
        ("warning", c_char_p),
        ("header", CBytes),
        ("separator", c_int),
        ("fields", c_uint32),
        *((name, c_uint64) for name in ("input_bytes", "count", "bad_count", "data_size")),
        *((name, c_uint64) for name in ("value_count", "nanoseconds")),
        ("summary", CBytes),
        ("carry", CBytes),
        *((name, c_char_p) for name in ("format", "encoding")),
        ("dialect", CDialect),
        ("title_rows", c_uint32),
        ("nulled_count", c_uint64),
        ("replaced_count", c_uint64),
    )


class CGpuView(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_uint64), ("device", c_int))


class CTable(ctypes.Structure):
    """The start of struct table_value."""

    _fields_ = tuple((name, c_uint64) for name in ("length", "column_count", "size"))


class CField(ctypes.Structure):
    """The start of struct table_field."""

    _fields_ = (("name", c_char_p), ("type", c_char_p))


class CBlock(ctypes.Structure):
    """The start of struct block."""

    _fields_ = (("bytes", c_void_p), ("size", c_size_t), ("device", c_int))


_ERROR = POINTER(CError)
NextRows = ctypes.CFUNCTYPE(None, ctypes.py_object, POINTER(c_void_p), _ERROR)

# Each function's result, and then its arguments.
_FUNCTIONS: dict[str, tuple[type | None, list[type]]] = {
    "version": (c_char_p, []),
    "connect": (c_void_p, [c_char_p, _ERROR]),
    "start": (c_void_p, [c_char_p, _ERROR]),
    "disconnect": (None, [c_void_p]),
    "submit": (c_void_p, [c_void_p, POINTER(CInput), POINTER(COptions), _ERROR]),
    "next": (c_int, [c_void_p, c_int, POINTER(c_void_p), _ERROR]),
    "wait": (c_bool, [c_void_p, c_int, POINTER(c_void_p), _ERROR]),
    "poll_fd": (c_int, [c_void_p, _ERROR]),
    "join": (c_bool, [c_void_p, c_uint64, _ERROR]),
    "release": (None, [c_void_p]),
    "cancel": (None, [c_void_p]),
    "job_close": (None, [c_void_p]),
    "job_report": (POINTER(CReport), [c_void_p]),
    "reason_name": (c_char_p, [c_void_p, c_int]),
    "combine": (POINTER(CBytes), [POINTER(CBytes), c_size_t, _ERROR]),
    "shard_publish": (POINTER(c_char_p), [c_void_p, _ERROR]),
    "buffer_create": (c_void_p, [c_void_p, c_uint64, c_int, _ERROR]),
    "buffer_data": (c_void_p, [c_void_p]),
    "buffer_copy": (c_bool, [c_void_p, c_uint64, c_void_p, c_uint64, c_uint64, _ERROR]),
    "buffer_close": (None, [c_void_p]),
    "gpu_map": (c_void_p, [c_void_p, _ERROR]),
    "gpu_unmap": (None, [c_void_p]),
    "status": (c_void_p, [c_void_p, c_int, _ERROR]),
    "machine": (c_void_p, [c_void_p, c_int, POINTER(COptions), _ERROR]),
    "python_start": (c_bool, []),
    "python_cores": (c_uint64, []),
    "python_memory": (c_uint64, []),
    "python_keep": (c_int, [c_void_p, c_void_p, _ERROR]),
    "python_gather": (c_int, [c_void_p, _ERROR]),
    "python_take": (c_void_p, [c_void_p, _ERROR]),
    "python_stop": (None, [c_void_p]),
    "python_retain": (c_void_p, [c_void_p]),
    "python_drop": (None, [c_void_p]),
    "python_download": (c_void_p, [c_void_p, _ERROR]),
    "python_field": (POINTER(CField), [c_void_p, c_size_t]),
    "python_column": (c_void_p, [c_void_p, c_size_t, _ERROR]),
    "python_drop_column": (None, [c_void_p]),
}


def _load() -> ctypes.CDLL:
    path = os.environ.get("CLEAVE_LIBRARY") or PACKAGE / "lib" / "libcleave.so.0"
    try:
        library = ctypes.CDLL(os.path.realpath(path))
    except OSError as error:
        message = f"cannot load libcleave: {error} (CLEAVE_LIBRARY names the file)"
        raise ImportError(message) from None
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, "cleave_" + name)
        function.restype, function.argtypes = result, arguments
    if not library.cleave_python_start():
        raise ImportError("libcleave cannot find the functions of CPython in this process")
    return library


lib = _load()

# This one keeps the GIL.
make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_int, NextRows, ctypes.py_object)(
    ("cleave_python_capsule", lib)
)

libc = ctypes.CDLL(None)
free, map_memory = libc.free, libc.mmap
free.restype, free.argtypes = None, [c_void_p]
map_memory.restype = c_void_p
map_memory.argtypes = [c_void_p, c_size_t, c_int, c_int, c_int, c_int64]
