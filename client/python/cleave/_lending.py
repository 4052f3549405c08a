"""Arrays that are lent out of the daemon's ring, and how they keep their bytes across a fork.

The child of a fork shares the ring, whose slots are filled again once the parent gives them back.
So the parent copies what is on loan just before the fork, and the child puts private pages with
those bytes in the ring's place. A process that does not fork copies nothing.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import threading
import weakref

from ._connection import Handle
from ._library import map_memory

# A job whose batches are all held would wait for ever, so once the caller keeps a few, the next
# ones are copied.
_WORTH_LENDING, _MOST_LENT = 32 << 10, 2

_MAP_FIXED = 0x10
_PAGE = mmap.PAGESIZE

Extent = tuple[int, int]  # address and size

_loans: dict[weakref.ref[Handle], list[Extent]] = {}
_copies: dict[int, dict[int, bytes]] = {}  # by the thread that forks, and then by address


class Lender:
    """Decides which of a job's batches the caller gets with no copy."""

    def __init__(self) -> None:
        self._lent: list[weakref.ref[Handle]] = []

    def lend(self, batch: Handle, extents: list[Extent]) -> bool:
        self._lent = [lent for lent in self._lent if lent() is not None]
        if sum(size for _, size in extents) < _WORTH_LENDING or len(self._lent) >= _MOST_LENT:
            return False
        extents = [(address, size) for address, size in extents if size]
        # Bytes that came through the socket lie on the heap, just behind the batch's struct.
        if any(0 < address - batch.pointer < _PAGE for address, _ in extents):
            return False
        _loans[weakref.ref(batch, _loans.pop)] = extents
        self._lent.append(weakref.ref(batch))
        return not _copies  # a fork that is under way in another thread may have missed this loan


def loan_count() -> int:
    return len(_loans)


def _copy_loans() -> None:
    copies = _copies[threading.get_ident()] = {}
    for lent, extents in _loans.copy().items():
        if _held := lent():
            copies.update((address, ctypes.string_at(address, size)) for address, size in extents)


def _drop_copies() -> None:
    _copies.pop(threading.get_ident(), None)


def _move_to_private_pages() -> None:
    copies = _copies.get(threading.get_ident(), {})
    _copies.clear()
    held = [(batch, extents) for lent, extents in _loans.copy().items() if (batch := lent())]
    _loans.clear()  # private pages need no help in a later fork
    addresses = [address for _, extents in held for address, _ in extents if address in copies]
    for address in addresses:  # all first, as two may share a page
        size = address % _PAGE + len(copies[address])
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED
        map_memory(address - address % _PAGE, size, mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, 0)
    for address in addresses:
        ctypes.memmove(address, copies[address], len(copies[address]))


os.register_at_fork(
    before=_copy_loans, after_in_parent=_drop_copies, after_in_child=_move_to_private_pages
)
