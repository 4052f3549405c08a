"""Finds the column types that pandas would give the whole input.

A block alone cannot tell: its integers may be followed by a gap, a fraction or a word.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

Types = dict[Hashable, Any]


@dataclass(frozen=True)
class _Column:
    """What one block shows of a column."""

    dtype: Any  # of the values that are there
    has_values: bool
    has_gaps: bool
    has_negatives: bool


def _describe(column: pd.Series[Any]) -> _Column:
    values = column.dropna()
    hides_booleans = column.dtype == object and pd.api.types.infer_dtype(values) == "boolean"
    dtype = np.dtype(bool) if hides_booleans else column.dtype
    has_negatives = column.dtype == np.int64 and bool((values < 0).any())
    return _Column(dtype, len(values) > 0, len(values) < len(column), has_negatives)


@dataclass(frozen=True)
class Survey:
    rows: int
    columns: dict[Hashable, _Column]


def survey(frame: pd.DataFrame) -> Survey:
    return Survey(len(frame), {name: _describe(column) for name, column in frame.items()})


def _common_type(columns: list[_Column], has_gaps: bool, mixed: object) -> object:
    types = {column.dtype for column in columns if column.has_values}
    if not types:
        return next((c.dtype for c in columns if c.has_gaps), columns[0].dtype)
    if len(types) > 1 and all(isinstance(dtype, pd.CategoricalDtype) for dtype in types):
        return pd.CategoricalDtype(sorted({name for dtype in types for name in dtype.categories}))
    if not all(isinstance(dtype, np.dtype) for dtype in types):
        return types.pop() if len(types) == 1 else mixed
    kinds = {dtype.kind for dtype in types}
    if kinds <= {"i", "u"} and "u" in kinds and len(types) + has_gaps > 1:
        fits = not has_gaps and not any(column.has_negatives for column in columns)
        return np.dtype(np.uint64) if fits else mixed
    if kinds <= {"i", "u", "f"}:
        return np.result_type(*types, *([np.float16] if has_gaps else []))
    if kinds == {"b"}:
        return np.dtype(object if has_gaps else bool)
    return np.result_type(*types) if len(kinds) == 1 else mixed


def common_types(surveys: Sequence[Survey], mixed: object) -> Types:
    """`mixed` is the type of a column with unlike values."""
    types: Types = {}
    for name in dict.fromkeys(name for block in surveys for name in block.columns):
        seen = [block.columns[name] for block in surveys if name in block.columns]
        is_missed = any(block.rows and name not in block.columns for block in surveys)
        types[name] = _common_type(seen, is_missed or any(c.has_gaps for c in seen), mixed)
    return types
