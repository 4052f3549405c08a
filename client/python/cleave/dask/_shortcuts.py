"""Shortcuts for Dask's planner: `len` reads nothing, and a whole frame is not copied twice."""

# mypy: allow-untyped-calls

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import dask.dataframe
import pandas as pd
from dask.dataframe.dask_expr._expr import Expr, Literal
from dask.dataframe.dask_expr._reductions import Len
from dask.dataframe.dask_expr._repartition import Repartition
from dask.dataframe.dask_expr.io.io import FromMapProjectable
from dask.system import CPU_COUNT

if TYPE_CHECKING:
    from ._frames import _Partitions


class _Read(FromMapProjectable):
    def _simplify_up(self, parent: Any, dependents: Any) -> Any:
        if isinstance(parent, Len):
            (pieces,) = self.operand("iterables")
            return Literal(sum(piece.count for i in self._partitions for piece in pieces[i]))
        is_gathered = type(parent) is Repartition and parent.operand("new_partitions") == 1
        consumers = {ref()._name for ref in dependents[self._name] if ref() is not None}
        if is_gathered and len(consumers) == 1:  # any other needs the partitions themselves
            return _Gathered(*parent.operands)
        return super()._simplify_up(parent, dependents)


class _Gathered(Repartition):
    """Into one partition, as for `compute`. Until it is lowered, a choice of columns passes it."""

    def _lower(self) -> Any:
        read = self.frame
        if not isinstance(read, _Read) or read.ndim != 2 or read._filtered:
            return Repartition(*self.operands)
        (pieces,) = read.operand("iterables")
        return _Whole(read.func, pieces, read.columns, read._meta)


class _Whole(Expr):
    """Dask would make a frame of each partition, and then copy them all on one thread."""

    _parameters = ["partitions", "pieces", "names", "meta"]  # noqa: RUF012

    @property
    def _meta(self) -> Any:
        return self.operand("meta")

    def _divisions(self) -> tuple[None, None]:
        return None, None

    def _layer(self) -> dict[Any, Any]:
        partitions, pieces, names, _ = self.operands
        reads = {
            (f"cleave-read-{self._name}", i): (functools.partial(partitions.read, own, names),)
            for i, own in enumerate(pieces)
        }
        return {**reads, (self._name, 0): (functools.partial(_join, partitions, names), [*reads])}


def _join(partitions: _Partitions, names: Sequence[Hashable], reads: Any) -> pd.DataFrame:
    with ThreadPoolExecutor(CPU_COUNT, thread_name_prefix="cleave") as pool:
        return partitions.join(reads, names, mapper=pool.map)


def with_shortcuts(frame: dask.dataframe.DataFrame) -> dask.dataframe.DataFrame:
    """The frame comes from `from_map`, over a list of pieces for each partition."""
    return dask.dataframe.DataFrame(_Read(*frame.expr.operands))
