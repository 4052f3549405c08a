"""JSON objects as a Dask dataframe, with a column for each key."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

import dask.dataframe
import pandas as pd

from .._errors import InputError, UsageError
from .._options import Options, Size
from .._results import Records
from ._blocks import DEFAULT_BLOCKSIZE, Block, Paths, plan
from ._frames import assemble
from ._types import Types

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _parse(block: Block, records: Records, types: Types | None) -> pd.DataFrame:
    rows = json.loads(b"[" + b",".join(records) + b"]")  # Cleave has checked each one
    for row in rows:
        if not isinstance(row, dict):
            raise InputError(f"{block.path}: a record is not an object: {json.dumps(row):.60}")
    if types is None:
        return pd.DataFrame(rows, index=range(len(rows)))
    return pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)


def read_jsonl(
    paths: Paths, *, blocksize: Size = DEFAULT_BLOCKSIZE, **options: Unpack[Options]
) -> dask.dataframe.DataFrame:
    """A row for each object. A bad record is an error, unless `invalid` is "skip".

    The keywords are those of `cleave.records`. `format` may also be "json" or "json-array".
    """
    format = options.get("format") or "jsonl"
    if not format.startswith("json"):
        raise UsageError(f"read_jsonl reads jsonl, json or json-array, not {format}")
    settled = {**options, "format": format, "invalid": options.get("invalid") or "fail"}
    return assemble(plan(paths, blocksize, settled), _parse, mixed=object)
