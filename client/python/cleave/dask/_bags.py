"""Records as a Dask bag."""

from __future__ import annotations

from typing import TYPE_CHECKING

import dask.bag
from dask.delayed import delayed

from .._options import Options, Size
from .._session import Machine
from ._blocks import DEFAULT_BLOCKSIZE, Paths, plan

if TYPE_CHECKING:
    from typing_extensions import Unpack


def read_records(
    paths: Paths,
    *,
    blocksize: Size = DEFAULT_BLOCKSIZE,
    machine: Machine | None = None,
    **options: Unpack[Options],
) -> dask.bag.Bag:
    """A bag of each record's bytes. The keywords are those of `cleave.records`."""
    reads = plan(paths, blocksize, {**options, "machine": machine}).reads
    bag: dask.bag.Bag = dask.bag.from_delayed([delayed(list, pure=True)(read) for read in reads])
    return bag
