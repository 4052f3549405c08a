"""Answers `len` from the first pass's counts, where Dask would read every column."""

# mypy: allow-untyped-calls

from __future__ import annotations

from typing import Any

import dask.dataframe
from dask.dataframe.dask_expr._expr import Literal
from dask.dataframe.dask_expr._reductions import Len
from dask.dataframe.dask_expr.io.io import FromMapProjectable


class _Counted(FromMapProjectable):
    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        if not isinstance(parent, Len):
            return super()._simplify_up(parent, dependents)
        (pieces,) = self.operand("iterables")
        return Literal(sum(piece.count for index in self._partitions for piece in pieces[index]))


def with_known_length(frame: dask.dataframe.DataFrame) -> dask.dataframe.DataFrame:
    """The frame comes from `from_map`, over a list of pieces for each partition."""
    return dask.dataframe.DataFrame(_Counted(*frame.expr.operands))
