"""Runs `cleave table`, and reads what it writes with Arrow's own reader and with Polars."""

import io
import math
import os
import re
import subprocess
from pathlib import Path

import pytest

pa = pytest.importorskip("pyarrow")
polars = pytest.importorskip("polars")

TYPES = {
    "bool": pa.bool_(),
    "int8": pa.int8(),
    "int16": pa.int16(),
    "int32": pa.int32(),
    "int64": pa.int64(),
    "uint64": pa.uint64(),
    "float32": pa.float32(),
    "float64": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamp(ns)": pa.timestamp("ns"),
    "timestamp(utc)": pa.timestamp("us", "UTC"),
    "timestamp(ns,utc)": pa.timestamp("ns", "UTC"),
    "string": pa.string(),
    "binary": pa.binary(),
    "json": pa.string(),
}


def fields_of(text):
    """Cuts at the commas outside brackets."""
    fields, depth = [""], 0
    for character in text:
        depth += (character in "<(") - (character in ">)")
        if character == "," and depth == 0:
            fields.append("")
        else:
            fields[-1] += character
    return [field.split(":", 1) for field in fields]


def arrow_type(name):
    if digits := re.fullmatch(r"decimal\((\d+),(\d+)\)", name):
        return pa.decimal128(int(digits[1]), int(digits[2]))
    if name.startswith("list<"):
        return pa.list_(arrow_type(name[5:-1]))
    if name.startswith("struct<"):
        return pa.struct([(key, arrow_type(kind)) for key, kind in fields_of(name[7:-1])])
    return TYPES[name]


def command(*arguments):
    program = Path(os.environ["CLEAVE_LIBRARY"]).parents[1] / "bin/cleave"
    return [program, "table", *map(str, arguments)]


def run(*arguments, input=b"", status=0):
    """The finished process, with its stderr as text."""
    ending = subprocess.run(command(*arguments), input=input, capture_output=True, check=False)
    ending.stderr = ending.stderr.decode(errors="replace")
    assert ending.returncode == status, ending.stderr
    return ending


def exact(value):
    """Equal only if a float's bits are."""
    return value.hex() if isinstance(value, float) and not math.isnan(value) else str(value)


def values_of(column):
    """Python's datetime has no nanoseconds, so timestamps are given as Arrow counts them."""
    return (column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column).to_pylist()


def assert_values(name, given, expected):
    """It names the first row that differs. A diff of long lists would take minutes."""
    for row, (one, other) in enumerate(zip(given, expected, strict=False)):
        same = (one is None) == (other is None) and exact(one) == exact(other)
        assert same, f"column {name}, row {row}: {one!r} is not {other!r}"
    assert len(given) == len(expected), name


def assert_columns(table, columns):
    """`columns` holds a name, a type and values for each."""
    assert table.schema == pa.schema([(name, arrow_type(kind)) for name, kind, _ in columns])
    for (name, _, values), column in zip(columns, table.columns, strict=True):
        assert_values(name, values_of(column), values)


def _checked(table, frame):
    table.validate(full=True)
    if table.num_columns > 0:
        again = frame.to_arrow().cast(table.schema)
        for name, one, other in zip(table.column_names, again.columns, table.columns, strict=True):
            if not one.equals(other):  # as when there is a NaN
                assert_values(name, values_of(one), values_of(other))
    return table


def from_stream(data):
    return _checked(pa.ipc.open_stream(data).read_all(), polars.read_ipc_stream(io.BytesIO(data)))


def from_file(path):
    data = Path(path).read_bytes()
    return _checked(pa.ipc.open_file(data).read_all(), polars.read_ipc(io.BytesIO(data)))


def read(*arguments, input=b""):
    return from_stream(run(*arguments, input=input).stdout)
