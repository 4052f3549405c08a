"""The table that JSON records must give, by Python's `json` and the rules of docs/tables.md."""

import json
import math
import re
from typing import NamedTuple

from table_command import pa

DECODER = json.JSONDecoder()
SPACE = re.compile(r"[ \t\r\n]*")
MOST_KEYS, MOST_DEPTH = 1024, 32
JSON = pa.large_string()  # marks the type `json`, which Arrow sees as a string


class Value(NamedTuple):
    """Containers hold Values."""

    data: object
    text: str


NULL = Value(None, "null")


def _take(text, at):
    at = SPACE.match(text, at).end()
    data, end = DECODER.raw_decode(text, at)
    if isinstance(data, str):
        data = re.sub("[\ud800-\udfff]", "\ufffd", data)
    elif isinstance(data, dict | list) and data:
        items, next_item = [], at + 1
        while next_item < end:
            item, next_item = _take(text, next_item)
            items.append(item)
            next_item += 1
        pairs = zip((key.data for key in items[::2]), items[1::2], strict=False)
        data = dict(pairs) if isinstance(data, dict) else items
    return Value(data, text[at:end]), SPACE.match(text, end).end()


def record_of(line):
    """None if it is no object."""
    try:
        is_object = isinstance(json.loads(line.decode()), dict)
    except ValueError:
        return None
    return _take(line.decode(), 0)[0] if is_object else None


def _number_type(values):
    if all(type(value.data) is int and -(2**63) <= value.data < 2**63 for value in values):
        return pa.int64()
    exact = all(abs(value.data) <= 2**53 for value in values if type(value.data) is int)
    finite = not any(
        type(value.data) is float and math.isinf(value.data) and "Inf" not in value.text
        for value in values
    )
    return pa.float64() if exact and finite else JSON


def _fields(objects, depth):
    by_key = {}
    for value in objects:
        for key, member in value.data.items():
            by_key.setdefault(key, []).append(member)
    return {key: type_of(members, depth + 1) for key, members in by_key.items()}


def type_of(values, depth):
    values = [value for value in values if value.data is not None]
    kinds = {int if type(value.data) is float else type(value.data) for value in values}
    if depth > MOST_DEPTH or len(kinds) > 1:
        return JSON
    if kinds == {list}:
        return pa.list_(type_of([item for value in values for item in value.data], depth + 1))
    if kinds == {dict}:
        fields = _fields(values, depth)
        is_struct = 0 < len(fields) <= MOST_KEYS and not any("\0" in key for key in fields)
        return pa.struct(fields) if is_struct else JSON
    if kinds == {int}:
        return _number_type(values)
    return pa.bool_() if kinds == {bool} else pa.string()


def convert(value, kind):
    if value.data is None:
        return None
    if pa.types.is_list(kind):
        return [convert(item, kind.value_type) for item in value.data]
    if pa.types.is_struct(kind):
        return {field.name: convert(value.data.get(field.name, NULL), field.type) for field in kind}
    if kind == pa.float64():
        return float(value.text)
    return value.text if kind == JSON else value.data


def as_arrow_sees(kind):
    if pa.types.is_list(kind):
        return pa.list_(as_arrow_sees(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, as_arrow_sees(field.type)) for field in kind])
    return pa.string() if kind == JSON else kind


def follow(value, path):
    for key in path:
        value = value.data.get(key, NULL) if isinstance(value.data, dict) else NULL
    return value


def assert_table(table, records, paths=None):
    """`paths` has the keys of each column, or is None for all columns."""
    if paths is None:
        paths = [[key] for key in dict.fromkeys(key for record in records for key in record.data)]
    table.validate(full=True)
    assert table.column_names == [".".join(path).replace("\0", "\\u0000") for path in paths]
    assert table.num_rows == len(records)
    for path, column in zip(paths, table.columns, strict=True):
        values = [follow(record, path) for record in records]
        kind = type_of(values, len(path))
        assert column.type == as_arrow_sees(kind), path
        for row, (given, value) in enumerate(zip(column.to_pylist(), values, strict=True)):
            is_same = repr(given) == repr(convert(value, kind))  # so that NaN and -0.0 count
            assert is_same, f"column {path}, row {row}: {given!r:.200} for {value.text:.200}"
