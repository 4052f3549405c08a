"""Makes a Dask dataframe from blocks, in two passes: one for the types and one for the rows."""

from __future__ import annotations

import functools
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import dask
import dask.dataframe
import pandas as pd
import pyarrow as pa
from dask.base import compute
from dask.delayed import delayed

from .._errors import InputError, InputWarning, UsageError
from ._blocks import Block, Cut, with_carries
from ._dtypes import TEXT, Part, joined, series_of
from ._jobs import Rows
from ._shelf import Shelf
from ._shortcuts import with_shortcuts

# How many times its own size a file counts for, if it has to be decompressed or decoded.
_GROWTH = 4

_LOSSES = {
    "skipped": "skipped {} bad row{}",
    "nulled": "nulled {} bad value{}",
    "dropped": "dropped {} blank or repeated header row{}",
    "replaced": "replaced {} lone surrogate{} with U+FFFD",
}

Columns = dict[Hashable, Part]


@dataclass(frozen=True)
class Survey:
    """What the first pass has found in a block."""

    count: int
    losses: Counter[str]
    facts: Any  # for `settle`
    hint: Any = None  # for `read`


class Reader(Protocol):
    """What CSV and JSON each do for a frame."""

    def survey(self, block: Block, shelf: Shelf) -> Survey: ...

    def settle(self, surveys: Sequence[Survey]) -> Reader:
        """A reader that knows the types, which must not depend on where the blocks fall."""

    @property
    def dtypes(self) -> Mapping[Hashable, Any]: ...

    def read(self, piece: Piece, names: Sequence[Hashable], kept: Rows | None) -> Columns: ...

    def fail_at_bad_row(self, block: Block) -> None:
        """Reads the block with `invalid="fail"`."""


@dataclass(frozen=True)
class Piece:
    """A block as the second pass needs it."""

    block: Block
    first: int
    count: int
    hint: Any


@dataclass(frozen=True)
class _Partitions:
    reader: Reader
    shelf: Shelf
    source_column: str | None

    def __call__(self, pieces: Sequence[Piece], columns: Sequence[Hashable]) -> pd.DataFrame:
        """Dask passes only the `columns` that a query uses."""
        return self.join([self.read(pieces, columns)], columns, pieces[0].first)

    def read(
        self, pieces: Sequence[Piece], columns: Sequence[Hashable]
    ) -> list[tuple[int, Columns]]:
        """The number of rows and the columns, of each block that has rows."""
        return [(piece.count, self._columns_of(piece, columns)) for piece in pieces if piece.count]

    def join(
        self,
        reads: Sequence[list[tuple[int, Columns]]],
        columns: Sequence[Hashable],
        first: int = 0,
        mapper: Callable[..., Iterable[Any]] = map,
    ) -> pd.DataFrame:
        """One frame from what `read` gave for adjoining partitions."""
        blocks = [block for read in reads for block in read]
        count, names = sum(count for count, _ in blocks), list(dict.fromkeys(columns))
        if blocks:
            parts = ([found[name] for _, found in blocks] for name in names)
            series = mapper(joined, parts, map(self._dtypes().get, names))
            found = dict(zip(names, series, strict=True))
            frame = pd.DataFrame(found, index=pd.RangeIndex(count), copy=False)
        else:
            frame = self.meta()
        frame = frame.set_axis(pd.RangeIndex(first, first + count))[list(columns)]
        # Under a RangeIndex of names, Dask's `concat` would move a column of categories.
        return frame.set_axis(pd.Index(list(columns)), axis=1) if len(columns) else frame

    def meta(self) -> pd.DataFrame:
        return pd.DataFrame(
            {name: pd.Series(dtype=dtype) for name, dtype in self._dtypes().items()}
        )

    def _dtypes(self) -> dict[Hashable, Any]:
        dtypes = dict(self.reader.dtypes)
        if self.source_column in dtypes:
            raise UsageError(f"source_column: there is a column {self.source_column!r} already")
        if self.source_column is not None:
            dtypes[self.source_column] = TEXT
        return dtypes

    def _columns_of(self, piece: Piece, columns: Sequence[Hashable]) -> Columns:
        names = [name for name in dict.fromkeys(columns) if name != self.source_column]
        with piece.block.naming_lines():
            found = self.reader.read(piece, names, self.shelf.take(piece.block)) if names else {}
        if self.source_column in columns:
            sources = pa.chunked_array([pa.repeat(piece.block.file.name, piece.count)])
            found[self.source_column] = series_of(sources, TEXT)
        return found


def _weight(one: Cut) -> int:
    return one.blocks[0].file.size * (1 if one.head.file_positions else _GROWTH)


def _groups(cuts: Sequence[Cut], size: int | None) -> Iterator[list[Block]]:
    """The blocks of each partition. Small files share one, up to the size of a block."""
    group: list[Block] = []
    held = 0
    for one in cuts:
        held += _weight(one)
        if group and (size is None or held > size):
            yield group
            group, held = [], _weight(one)
        if len(one.blocks) == 1:
            group += one.blocks
        else:
            yield from ([block] for block in one.blocks)
            held = 0
    if group:
        yield group


def _survey(reader: Reader, blocks: Sequence[Block], shelf: Shelf) -> list[Survey]:
    surveys = []
    for block in blocks:
        with block.naming_lines():
            surveys.append(reader.survey(block, shelf))
    return surveys


def _first_fault(reader: Reader, block: Block) -> str:
    try:
        with block.naming_lines():
            reader.fail_at_bad_row(block)
    except InputError as error:
        return f"; the first fault is in {error}"
    return ""


def _warn_of_losses(reader: Reader, surveys: Sequence[tuple[Block, Survey]]) -> None:
    for kind, words in _LOSSES.items():
        if count := sum(survey.losses[kind] for _, survey in surveys):
            block = next(block for block, survey in surveys if survey.losses[kind])
            is_fault = kind in ("skipped", "nulled")
            where = _first_fault(reader, block) if is_fault else f", first in {block.file}"
            message = words.format(count, "s" * (count > 1)) + where
            warnings.warn(message, InputWarning, stacklevel=4)


def _pieces(groups: list[list[Block]], surveys: Sequence[Survey]) -> Iterator[list[Piece]]:
    rest, first = iter(surveys), 0
    for group in groups:
        pieces = []
        for block, survey in zip(group, rest, strict=False):
            pieces.append(Piece(block, first, survey.count, survey.hint))
            first += survey.count
        yield pieces


def assemble(
    cuts: list[Cut], size: int | None, reader: Reader, source_column: str | None
) -> dask.dataframe.DataFrame:
    """Runs the first pass at once."""
    groups = list(_groups(list(with_carries(cuts)), size))
    shelf = Shelf(sum(map(_weight, cuts)))
    task = delayed(functools.partial(_survey, reader, shelf=shelf), name="cleave-survey")
    found = compute(*(task(delayed(group, traverse=False)) for group in groups))
    surveys = [survey for group in found for survey in group]
    blocks = [block for group in groups for block in group]
    _warn_of_losses(reader, list(zip(blocks, surveys, strict=True)))
    partitions = _Partitions(reader.settle(surveys), shelf, source_column)
    # Dask would otherwise turn every column of objects into strings.
    with dask.config.set({"dataframe.convert-string": False}):
        frame: dask.dataframe.DataFrame = dask.dataframe.from_map(
            partitions, list(_pieces(groups, surveys)), meta=partitions.meta(), label="cleave-read"
        )
    return with_shortcuts(frame)
