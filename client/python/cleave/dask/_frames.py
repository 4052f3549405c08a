"""Makes a Dask dataframe from blocks, in two passes: one for the types and one for the rows."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import dask
import dask.dataframe
import pandas as pd
from dask.base import compute
from dask.delayed import delayed

from .._results import Records
from ._blocks import Block, Plan
from ._types import Survey, Types, common_types, survey

# Parses a block's records into columns of these types. With no types it infers them.
Parser = Callable[[Block, Records, Types | None], pd.DataFrame]


def _survey(parse: Parser, block: Block, records: Records) -> Survey:
    return survey(parse(block, records, None))


def _partition(parse: Parser, block: Block, records: Records, types: Types, first: int) -> Any:
    frame = parse(block, records, types)
    return frame.set_axis(pd.RangeIndex(first, first + len(frame)))


def assemble(plan: Plan, parse: Parser, mixed: object) -> dask.dataframe.DataFrame:
    """Runs the first pass at once. `mixed` is the type of a column with unlike values."""
    pairs = list(zip(plan.blocks, plan.reads, strict=True))
    surveys = compute(*(delayed(_survey, pure=True)(parse, *pair) for pair in pairs))
    types = common_types(surveys, mixed)
    firsts = itertools.accumulate((block.rows for block in surveys), initial=0)
    partitions = [
        delayed(_partition, pure=True)(parse, block, read, types, first)
        for (block, read), first in zip(pairs, firsts, strict=False)
    ]
    meta = pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in types.items()})
    # Dask would otherwise turn every column of objects into strings.
    with dask.config.set({"dataframe.convert-string": False}):
        frame: dask.dataframe.DataFrame = dask.dataframe.from_delayed(partitions, meta)
    return frame
