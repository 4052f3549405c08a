"""What `pandas=` and the table's keywords say of each column."""

from __future__ import annotations

import contextlib
import csv
import functools
import io
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from .._client import shared
from .._errors import InputError, UsageError
from .._table_options import _type_name
from ._columns import Column, Dates, Declared, Inferred, Numbers, Typed
from ._dtypes import OBJECT, TEXT
from ._spelling import Spelling

# The rest say where rows or fields are, which Cleave has settled, or differ from block to block.
PANDAS_OPTIONS = frozenset(
    """date_format decimal dtype encoding_errors false_values float_precision
    keep_default_na na_filter na_values names parse_dates thousands true_values usecols""".split()  # noqa: SIM905
)

_NULL_WORDS = (
    *("", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
)


@dataclass(frozen=True)
class Label:
    """The ways in which pandas' options can name a column."""

    name: Hashable
    position: int
    written: str | None  # in the header, where a repeat has no suffix yet


def vet(pandas: Mapping[str, Any]) -> None:
    for name in set(pandas) - PANDAS_OPTIONS:
        raise UsageError(f"pandas takes {', '.join(sorted(PANDAS_OPTIONS))}; not {name}")
    if not isinstance(pandas.get("parse_dates", []), list):
        raise UsageError("parse_dates takes a list of the names of columns")


def labels_of(header: Sequence[str] | None, width: int, pandas: Mapping[str, Any]) -> list[Label]:
    """pandas names and chooses the columns, from the header over a row of their positions."""
    lines = io.StringIO()
    csv.writer(lines, quoting=csv.QUOTE_ALL).writerows([header or range(width), range(width)])
    lines.seek(0)
    names, usecols = pandas.get("names"), pandas.get("usecols")
    is_written = header is not None and names is None
    if header is None and names is None:
        names = range(width)
    positions = pd.read_csv(lines, header=0, names=names, usecols=usecols).iloc[0]
    return [
        Label(name, int(position), header[position] if header and is_written else None)
        for name, position in positions.items()
    ]


def _for_column(option: Any, label: Label, *more_keys: Hashable) -> Any:
    """An option is for all columns, or a dict by name or position."""
    if not isinstance(option, Mapping):
        return option
    for key in (label.name, *more_keys, label.position):
        if key in option:
            return option[key]
    is_default = isinstance(option, defaultdict) and option.default_factory
    return option.default_factory() if is_default else None  # type: ignore[attr-defined]


def _numbers_among(values: Iterable[Any]) -> Iterable[float]:
    for value in values:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if not math.isnan(number := float(value)):
                yield number


def _spelling_of(label: Label, pandas: Mapping[str, Any], table: Mapping[str, Any]) -> Spelling:
    given = _for_column(pandas.get("na_values"), label)
    values = list(given) if pd.api.types.is_list_like(given) else [] if given is None else [given]
    numbers, words = list(_numbers_among(values)), [str(value) for value in values]
    words += [text for n in numbers if n.is_integer() for text in (f"{n:.0f}", f"{n:.1f}")]
    if pandas.get("keep_default_na", True):
        words += _NULL_WORDS if table.get("null") is None else [""]
    if not pandas.get("na_filter", True):
        numbers, words = [], []
    return Spelling(
        tuple(words),
        tuple(numbers),
        tuple(pandas.get("true_values") or ()),
        tuple(pandas.get("false_values") or ()),
        pandas.get("decimal") or table.get("decimal") or ".",
        pandas.get("thousands"),
        bool(table.get("thousands")),
    )


@functools.cache
def _arrow_type(name: str) -> pa.DataType:
    return shared.read_csv(b"x\n", header=True, types={"x": name}).schema.types[0]


def _declared(label: Label, field: str, spelling: Spelling, given: Any) -> Column:
    dtype = TEXT if given in (str, "str") else pd.api.types.pandas_dtype(given)
    if dtype == OBJECT or isinstance(dtype, pd.StringDtype):
        return Column(label.name, field, spelling, dtype=dtype)
    if dtype.kind in "iuf" and not isinstance(dtype, pd.SparseDtype):
        return Numbers(label.name, field, spelling, None if spelling.suits_job else "string", dtype)
    options = {
        "na_values": [*spelling.null_numbers, *[""] * bool(spelling.nulls)],
        "keep_default_na": False,
        "true_values": list(spelling.trues),
        "false_values": list(spelling.falses),
        "decimal": spelling.decimal,
        "thousands": spelling.thousands
        or ",."[spelling.decimal == ","] * spelling.has_groups
        or None,
    }
    is_open = isinstance(dtype, pd.CategoricalDtype) and dtype.categories is None
    return Declared(label.name, field, spelling, "string", dtype, is_open, options)


def column_of(
    label: Label, field: str, pandas: Mapping[str, Any], table: Mapping[str, Any]
) -> Column:
    types, spelling = table["types"], _spelling_of(label, pandas, table)
    dtype = _for_column(pandas.get("dtype"), label, label.written)
    is_date = label.name in pandas.get("parse_dates", [])
    if label.name in types or ("*" in types and dtype is None and not is_date):
        name = _type_name(types.get(label.name, types.get("*")))
        kind = _arrow_type(name)
        is_open = pa.types.is_integer(kind) or kind == pa.bool_()
        return Typed(label.name, field, None, name, is_open=is_open, kind=kind)
    if is_date:
        # pandas would guess from each block's first date, and so read 01/02 in two ways.
        format = _for_column(pandas.get("date_format") or table.get("date_format"), label)
        return Dates(label.name, field, spelling, is_open=True, format=format or "ISO8601")
    if dtype is not None:
        return _declared(label, field, spelling, dtype)
    job_type = None if spelling.suits_job else "string"
    return Inferred(label.name, field, spelling, job_type, is_open=True)


def chosen(labels: list[Label], pandas: Mapping[str, Any], table: Mapping[str, Any]) -> list[Label]:
    """By `columns`, once every name that an option has is known to be a column's."""
    by_name, columns = {label.name: label for label in labels}, table.get("columns")
    if isinstance(columns, str) or (
        columns is not None and not len(set(columns)) == len(columns) > 0
    ):
        raise UsageError(f"columns takes a list of different names, not {columns!r:.80}")
    for name in pandas.get("parse_dates", []):
        if not isinstance(name, Hashable) or name not in by_name:
            raise UsageError(f"parse_dates takes the names of columns, not {name!r}")
    for keyword, names in (("columns", columns or ()), ("types", set(table["types"]) - {"*"})):
        for name in names:
            if name not in by_name:
                known = ", ".join(map(repr, by_name))
                raise InputError(f"{keyword}: no column is named {name!r}; there are {known:.320}")
    return [by_name[name] for name in columns or by_name]
