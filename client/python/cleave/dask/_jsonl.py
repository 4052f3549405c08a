"""JSON objects as a Dask dataframe, with a column for each key."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import dask.dataframe
import pandas as pd
import pyarrow as pa

from .._errors import InputError, UsageError
from .._options import Options
from .._table_options import JsonTableOptions, json_options_to_c
from ._blocks import (
    DEFAULT_BLOCKSIZE,
    Block,
    Blocksize,
    cuts_of,
    refuse_own_keywords,
    size_of_blocks,
)
from ._dtypes import OBJECT, Part, dtype_of, objects_of, part_of
from ._files import Paths
from ._frames import Columns, Piece, Survey, assemble
from ._jobs import Rows, is_lenient, run_on_block, types_as_dict
from ._places import Place, place_of
from ._shelf import Shelf

if TYPE_CHECKING:
    from typing_extensions import Unpack

_OF_TABLES = JsonTableOptions.__annotations__.keys()
_OF_RECORDS = Options.__annotations__.keys()
_WITH_NO_EFFECT = ("strip", "one_line", "empty", "offset_width")  # of `records`, on a frame


@dataclass(frozen=True)
class _Facts:
    places: Mapping[str, Place]
    full: frozenset[str]  # the columns with no null
    lacks: frozenset[str]  # of the names in `columns` and `types`


@dataclass(frozen=True)
class _JsonReader:
    options: Mapping[str, Any]  # of the table job, but for the next two
    columns: Sequence[str] | None
    types: Mapping[str, Any]
    job_types: Mapping[str, str] = field(default_factory=dict)
    dtypes: Mapping[Any, Any] = field(default_factory=dict)
    of_objects: frozenset[str] = frozenset()  # columns that no Arrow type holds

    def survey(self, block: Block, shelf: Shelf) -> Survey:
        rows, lacks = self._read_given(block)
        shelf.put(block, rows)
        places = {name: place_of(values, rows.types[name]) for name, values in rows.columns.items()}
        full = frozenset(name for name, values in rows.columns.items() if not values.null_count)
        return Survey(rows.count, rows.losses, _Facts(places, full, lacks), hint=tuple(places))

    def settle(self, surveys: Sequence[Survey]) -> _JsonReader:
        facts: list[_Facts] = [survey.facts for survey in surveys if survey.count]
        for name in frozenset.intersection(*(own.lacks for own in facts)) if facts else ():
            raise InputError(f"no column is named {name!r}")
        places = dict.fromkeys(self.columns or (), Place())
        for survey in surveys:
            for name, place in survey.facts.places.items():
                places[name] = places.get(name, Place()).join(place)
        of_objects = {
            n for n, place in places.items() if place.holds_json and not self._is_typed(n)
        }
        dtypes = {}
        for name, place in places.items():
            has_gaps = not all(name in own.full for own in facts)
            dtype = dtype_of(place.arrow_type, has_gaps=has_gaps, rounds=place.rounds)
            dtypes[name] = OBJECT if name in of_objects else dtype
        types = {n: "json" if n in of_objects else place.type_name for n, place in places.items()}
        return replace(self, job_types=types, dtypes=dtypes, of_objects=frozenset(of_objects))

    def read(self, piece: Piece, names: Sequence[Any], kept: Rows | None) -> Columns:
        values = {}
        if kept:
            values = {n: v for n, v in kept.columns.items() if kept.types[n] == self.job_types[n]}
        if lacking := [name for name in names if name in piece.hint and name not in values]:
            values.update(self._read_settled(piece, lacking).columns)
        return {name: self._convert(name, values.get(name), piece.count) for name in names}

    def fail_at_bad_row(self, block: Block) -> None:
        replace(self, options={**self.options, "invalid": "fail"})._read_given(block)

    def _is_typed(self, name: str) -> bool:
        return any(given in ("*", name) or given.startswith(f"{name}.") for given in self.types)

    def _run(self, block: Block, columns: Sequence[str] | None, types: Mapping[str, Any]) -> Rows:
        options = {**self.options, "columns": columns, "types": types or None}
        return run_on_block(block, json_options_to_c(options, "cpu", whole=True))

    def _read_given(self, block: Block) -> tuple[Rows, frozenset[str]]:
        """The job refuses a name that this block lacks, though another may have it."""
        names = {*(self.columns or ()), *self.types} - {"*"}
        try:
            return self._run(block, self.columns, self.types), frozenset()
        except InputError as error:
            if error.position is not None or not names:
                raise
        lacks = frozenset(name for name in names if not self._has(block, name))
        types = {name: kind for name, kind in self.types.items() if name not in lacks}
        columns = self.columns and [name for name in self.columns if name not in lacks]
        if columns == []:
            return replace(self._run(block, None, {"*": "json"}), columns={}), lacks
        return self._run(block, columns, types), lacks

    def _has(self, block: Block, name: str) -> bool:
        try:
            self._run(block, [name], {name: "json"})
        except InputError as error:
            if error.position is not None:
                raise
            return False
        return True

    def _read_settled(self, piece: Piece, names: Sequence[str]) -> Rows:
        columns: Sequence[str] | None = (
            piece.hint if is_lenient(self.options) and self.types else names
        )
        # In `columns` a dot would also stand for a path.
        if not self.columns and not all(name.isidentifier() for name in columns or ()):
            columns = None
        types = {name: self.job_types[name] for name in columns or piece.hint}
        # No flag can name a key that holds a NUL.
        types = {name: kind for name, kind in types.items() if r"\u0000" not in name}
        return self._run(piece.block, columns, types)

    def _convert(self, name: str, values: pa.ChunkedArray | None, count: int) -> Part:
        dtype = self.dtypes[name]
        if values is None:
            return pd.Series(index=range(count), dtype=dtype)
        if name not in self.of_objects:
            return part_of(values, dtype)
        objects = (math.nan if text is None else json.loads(text) for text in values.to_pylist())
        return pd.Series(objects_of(objects), dtype=OBJECT)


def read_jsonl(
    paths: Paths, *, blocksize: Blocksize = DEFAULT_BLOCKSIZE, **options: Unpack[JsonTableOptions]
) -> dask.dataframe.DataFrame:
    """A row for each object. A bad record is an error, unless `invalid` is "skip".

    The keywords are those of `cleave.read_json`, and `format` is "jsonl" unless there is a `path`.
    """
    refuse_own_keywords(options)
    idle = {name for name in _OF_RECORDS - _OF_TABLES if not options.get(name)}
    table: dict[str, Any] = {k: v for k, v in options.items() if k not in (*idle, *_WITH_NO_EFFECT)}
    table["format"] = table.get("format") or ("json-array" if table.get("path") else "jsonl")
    if not table["format"].startswith("json"):
        raise UsageError(f"read_jsonl reads jsonl, json or json-array, not {table['format']}")
    json_options_to_c(table, "cpu", whole=True)  # vets them
    size, columns = size_of_blocks(blocksize), table.pop("columns", None)
    types, source_column = types_as_dict(table.pop("types", None)), table.pop("source_column", None)
    for_records = {
        name: value for name, value in table.items() if name in _OF_RECORDS - {"invalid"}
    }
    cuts = cuts_of(paths, size, for_records)
    return assemble(cuts, size, _JsonReader(table, columns and list(columns), types), source_column)
