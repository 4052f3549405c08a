"""What pandas would make of a column's text, as a mask that joins over blocks."""

from __future__ import annotations

import enum
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._dtypes import MOST_EXACT, objects_of

# No leading zeros: those are digits that a number would lose.
_INTEGER = r"^-?(0|[1-9]\d*)$"
_INFINITY = r"^-?(?i:inf|infinity)$"
_NUMBER = rf"^-?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$|{_INFINITY}"

# Where a dtype is given, leading zeros are allowed. An unsigned type would refuse `-0`.
_GIVEN_NUMBER = rf"^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$|{_INFINITY}"
_NONZERO_INTEGER = r"^-?0*[1-9]\d*$"

_MOST_DIGITS = 4300  # that Python's `int` takes
GLANCE = 64  # so many values tell what most columns hold


class Fits(enum.Flag):
    """Each bit says something of every value, so masks join by AND in any order."""

    TEXT = 0
    BOOL = enum.auto()
    INT64 = enum.auto()
    UINT64 = enum.auto()
    EITHER_64 = enum.auto()  # each value fits one of those two
    INTEGER = enum.auto()
    FLOAT64 = enum.auto()  # with no integer that it would round
    NO_VALUES = enum.auto()
    NO_GAPS = enum.auto()
    NUMBER = INTEGER | FLOAT64
    ALL = BOOL | INT64 | UINT64 | EITHER_64 | NUMBER | NO_VALUES | NO_GAPS


def _fits_of_integers(least: int, most: int) -> Fits:
    tests = {
        Fits.INT64: least >= -(2**63) and most < 2**63,
        Fits.UINT64: least >= 0 and most < 2**64,
        Fits.EITHER_64: least >= -(2**63) and most < 2**64,
        Fits.FLOAT64: max(-least, most) <= MOST_EXACT,
    }
    return Fits.INTEGER | Fits(sum(bit.value for bit, holds in tests.items() if holds))


def _fits_of_numerals(texts: pa.ChunkedArray) -> Fits:
    is_integer = pc.match_substring_regex(texts, _INTEGER)
    others, integers = texts.filter(pc.invert(is_integer)), texts.filter(is_integer)
    if not pc.all(pc.match_substring_regex(others, _NUMBER), min_count=0).as_py():
        return Fits.TEXT
    infinite = others.filter(pc.is_inf(others.cast(pa.float64())))
    if not pc.all(pc.match_substring_regex(infinite, _INFINITY), min_count=0).as_py():
        return Fits.TEXT
    lengths = pc.binary_length(integers)
    if (pc.max(lengths).as_py() or 0) > _MOST_DIGITS:
        return Fits.TEXT
    is_long = pc.greater(lengths, 15)
    bounds = pc.min_max(integers.filter(pc.invert(is_long)).cast(pa.int64())).as_py().values()
    numbers = [*(bound or 0 for bound in bounds), *map(int, integers.filter(is_long).to_pylist())]
    fits = _fits_of_integers(min(numbers), max(numbers))
    return fits & Fits.FLOAT64 if len(others) else fits


def _starting_like(texts: pa.Array, words: Sequence[bytes]) -> pa.Array:
    """The texts that are empty or have the first byte of a word, and perhaps some nulls."""
    _, offsets, data = texts.buffers()
    if not data:
        return texts
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    is_first = np.zeros(256, bool)
    is_first[[word[0] for word in words if word]] = True
    firsts = np.frombuffer(data, np.uint8).take(ends[:-1], mode="clip")
    return texts.filter(is_first.take(firsts) | (ends[:-1] == ends[1:]))


def _holds_any(texts: pa.ChunkedArray, known: pa.Array) -> bool:
    """It hashes few texts. Each step is one call for all chunks, as threads contend for the GIL."""
    words = known.cast(pa.binary()).to_pylist()
    least, most = pc.min_max(pc.binary_length(texts)).as_py().values()
    if least is None or not any(least <= len(word) <= most for word in words):
        return False
    chunks = pa.table({"x": texts}).combine_chunks()["x"].chunks  # one for each 2 GiB
    return any(pc.is_in(_starting_like(chunk, words), known).true_count for chunk in chunks)


@dataclass(frozen=True)
class Spelling:
    """How a column writes nulls, truth values and numbers."""

    nulls: tuple[str, ...] = ()
    null_numbers: tuple[float, ...] = ()  # null among floats, however they are written
    trues: tuple[str, ...] = ()
    falses: tuple[str, ...] = ()
    decimal: str = "."
    thousands: str | None = None  # pandas' option: a mark that may follow any digit
    has_groups: bool = False  # the table job's: groups of three

    @property
    def suits_job(self) -> bool:
        """Whether a finite number of the table job's is the same to pandas."""
        marks_suit = self.decimal in ".," and self.thousands != self.decimal
        return marks_suit and not (self.null_numbers or self.trues or self.falses)

    def with_nulls(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        if "" not in self.nulls:
            texts = texts.fill_null("")
        known = pa.array(self.nulls, pa.string())
        if not _holds_any(texts, known):
            return texts
        return pc.if_else(pc.is_in(texts, known), pa.scalar(None, pa.string()), texts)

    def fits(self, column: pa.ChunkedArray) -> Fits:
        """The column has the table job's numbers, or text with its nulls in place."""
        gaps = Fits.TEXT if column.null_count else Fits.NO_GAPS
        if column.null_count == len(column):
            return Fits.ALL & ~Fits.NO_GAPS | gaps
        if column.type == pa.float64():
            return gaps | Fits.FLOAT64
        if column.type == pa.int64():
            return gaps | _fits_of_integers(*pc.min_max(column).as_py().values())
        values = column.drop_null()
        return gaps | (self._fits_of(values[:GLANCE]) and self._fits_of(values))

    def truths(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """Null where a text is neither."""
        lower = pc.ascii_lower(texts)
        is_true = pc.or_(pc.equal(lower, "true"), pc.is_in(texts, pa.array(self.trues, "string")))
        is_false = pc.or_(
            pc.equal(lower, "false"), pc.is_in(texts, pa.array(self.falses, "string"))
        )
        return pc.if_else(pc.or_(is_true, is_false), is_true, None)

    def numbers(self, texts: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
        numerals = self._numerals(texts)
        return self._floats(numerals) if kind == pa.float64() else numerals.cast(kind)

    def given_numbers(
        self, texts: pa.ChunkedArray, kind: pa.DataType, *, takes_truths: bool
    ) -> pa.ChunkedArray:
        """Each by its own text. pandas would round a long integer that stands beside `2.0`."""
        numerals = self._numerals(texts)
        is_number = pc.match_substring_regex(numerals, _GIVEN_NUMBER)
        if not pc.all(is_number, min_count=0).as_py():
            truths = self.truths(texts).cast(pa.int8()).cast(pa.string())
            numerals = pc.if_else(is_number, numerals, truths if takes_truths else None)
            if bad := texts.filter(numerals.is_null()).drop_null():
                raise ValueError(f"{bad[0].as_py()!r:.80} is not a number")
        if pa.types.is_floating(kind):
            return self._floats(numerals)
        is_exact = pc.match_substring_regex(numerals, _NONZERO_INTEGER)
        others = self._floats(pc.if_else(is_exact, None, numerals))
        return pc.coalesce(pc.if_else(is_exact, numerals, None).cast(kind), others.cast(kind))

    def long_integers(self, texts: pa.ChunkedArray) -> Any:
        numerals = self._numerals(texts).to_pylist()
        return objects_of(math.nan if text is None else int(text) for text in numerals)

    def _floats(self, numerals: pa.ChunkedArray) -> pa.ChunkedArray:
        floats = numerals.cast(pa.float64())
        if not self.null_numbers:
            return floats
        return pc.if_else(pc.is_in(floats, pa.array(self.null_numbers)), None, floats)

    def _fits_of(self, values: pa.ChunkedArray) -> Fits:
        if self.truths(values[:1]).null_count == 0 and self.truths(values).null_count == 0:
            return Fits.BOOL | _fits_of_numerals(
                self._numerals(pa.chunked_array([values.unique()]))
            )
        return _fits_of_numerals(self._numerals(values))

    def _numerals(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """With no spaces, groups or plus sign, and with a point."""
        texts, mark = pc.ascii_trim_whitespace(texts), re.escape(self.decimal)
        if self.has_groups or self.thousands:
            other = "," if self.decimal == "." else "."
            group = re.escape(self.thousands) if self.thousands else rf"[{other}\p{{Zs}}]"
            whole = rf"(\d+{group}?)+" if self.thousands else rf"\d{{1,3}}({group}\d{{3}})+"
            is_grouped = pc.match_substring_regex(texts, rf"^[+-]?{whole}({mark}\d*)?([eE].*)?$")
            texts = pc.if_else(is_grouped, pc.replace_substring_regex(texts, group, ""), texts)
        if self.decimal != ".":
            texts = pc.replace_substring(pc.replace_substring(texts, ".", "?"), self.decimal, ".")
        if pc.any(pc.starts_with(texts, "+")).as_py():
            texts = pc.replace_substring_regex(texts, r"^\+([^+-])", r"\1")
        return texts
