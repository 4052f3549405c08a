"""Records as a Dask bag."""

from __future__ import annotations

from typing import TYPE_CHECKING

import dask.bag
from dask.delayed import Delayed, delayed

from .._options import Options
from .._session import Machine
from ._blocks import (
    DEFAULT_BLOCKSIZE,
    Blocksize,
    cuts_of,
    read_block,
    refuse_own_keywords,
    size_of_blocks,
)
from ._files import Paths

if TYPE_CHECKING:
    from typing_extensions import Unpack


def read_records(
    paths: Paths,
    *,
    blocksize: Blocksize = DEFAULT_BLOCKSIZE,
    machine: Machine | None = None,
    **options: Unpack[Options],
) -> dask.bag.Bag:
    """A bag of each record's bytes. The keywords are those of `cleave.records`."""
    refuse_own_keywords(options)
    reads: list[Delayed] = []
    for one in cuts_of(paths, size_of_blocks(blocksize), {**options, "machine": machine}):
        reads += map(delayed(read_block, pure=True), one.blocks, one.carries())
    bag: dask.bag.Bag = dask.bag.from_delayed([delayed(list, pure=True)(read) for read in reads])
    return bag
