"""What blocks of JSON show of a place in their records, joined by the rules of the table job."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from .._table_options import _field_name, _type_name
from ._dtypes import rounds_as_float

_MOST_KEYS = 1024

_QUOTED = re.compile(r'"[^"]*"')
_LEAF = re.compile(r"(?:^|[:<])(\w+(?:\([\w,]*\))?)(?=$|[,>])")


@dataclass(frozen=True)
class Place:
    kind: str = "null"  # or "list", "struct", "json" or "scalar"
    scalar: pa.DataType = None
    inner: Mapping[str, Place] = field(default_factory=dict)  # a list's element has no name
    rounds: bool = False  # it has an integer that a float would round

    def join(self, other: Place) -> Place:
        if "null" in (self.kind, other.kind):
            return self if other.kind == "null" else other
        rounds = self.rounds or other.rounds
        if {self.scalar, other.scalar} == {pa.int64(), pa.float64()} and not rounds:
            return Place("scalar", pa.float64())
        if (self.kind, self.scalar) != (other.kind, other.scalar):
            return Place("json")
        inner = dict(self.inner)
        for name, place in other.inner.items():
            inner[name] = inner[name].join(place) if name in inner else place
        return (
            Place("json") if len(inner) > _MOST_KEYS else replace(self, inner=inner, rounds=rounds)
        )

    @property
    def is_json(self) -> bool:
        return self.kind == "json" or (self.kind == "struct" and not self.inner)

    @property
    def holds_json(self) -> bool:
        return self.is_json or any(place.holds_json for place in self.inner.values())

    @property
    def arrow_type(self) -> pa.DataType:
        if self.kind == "list":
            return pa.list_(self.inner[""].arrow_type)
        if self.inner:
            return pa.struct({name: place.arrow_type for name, place in self.inner.items()})
        return self.scalar or pa.string()

    @property
    def type_name(self) -> str:
        if self.kind == "list":
            return f"list<{self.inner[''].type_name}>"
        if self.inner:
            fields = (
                f"{_field_name(name)}:{place.type_name}" for name, place in self.inner.items()
            )
            return f"struct<{','.join(fields)}>"
        return "json" if self.is_json else _type_name(self.arrow_type)


def place_of(values: pa.ChunkedArray, type_name: str) -> Place:
    """Only the type's name tells `json` from `string`."""
    return _place_of(values, iter(_LEAF.findall(_QUOTED.sub("", type_name))))


def _place_of(values: pa.ChunkedArray, leaves: Iterator[str]) -> Place:
    """A block's `string` may be only nulls, and its `json` only empty objects."""
    if pa.types.is_list(values.type):
        return Place("list", inner={"": _place_of(pc.list_flatten(values), leaves)})
    if pa.types.is_struct(values.type):
        pairs = zip(values.type, values.flatten(), strict=True)
        return Place("struct", inner={own.name: _place_of(inner, leaves) for own, inner in pairs})
    is_json = next(leaves) == "json"
    if values.type == pa.string() and values.null_count == len(values):
        return Place()
    if not is_json:
        return Place("scalar", values.type, rounds=rounds_as_float(values))
    return Place(
        "struct" if pc.all(pc.match_substring_regex(values, r"^\{\s*\}$")).as_py() else "json"
    )
