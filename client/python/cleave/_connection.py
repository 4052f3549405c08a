"""Makes the library's handles safe for threads, forks and the garbage collector.

A C handle is closed when the last Python object that needs it goes. So an array that points into
the daemon's memory stays valid, whatever is closed first.
"""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError, checked, exception_for
from ._library import CError, lib


def when_collected(owner: object, function: Callable[..., object], *arguments: object) -> None:
    # The end of the process closes the connection, and the daemon then frees all.
    weakref.finalize(owner, function, *arguments).atexit = False


class Connection:
    """A C client. Every call on it or its handles is made inside `with connection.lock`."""

    def __init__(self, pointer: int) -> None:
        self.pointer = pointer
        self.jobs: weakref.WeakSet[Any] = weakref.WeakSet()  # the open ones
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._unclosed: deque[tuple[Callable[[int], None], int, object]] = deque()
        when_collected(self, lib.cleave_disconnect, pointer)

    @property
    def is_inherited(self) -> bool:
        return self._owner != os.getpid()

    @property
    def lock(self) -> threading.RLock:
        if self.is_inherited:  # a thread that the child does not have may hold the lock
            raise UsageError("a job or a buffer cannot be used in the child of a fork")
        return self._lock

    def call(self, function: Callable[..., int], *arguments: object) -> int:
        with self.lock:
            return checked(function, *arguments)

    def is_lost(self) -> bool:
        """Reads what has come in, and then asks for an empty job, which only the library sees."""
        error = CError()
        with self.lock:
            self.close_collected()
            lib.cleave_wait(self.pointer, 0, ctypes.c_void_p(), error)
            lib.cleave_submit(self.pointer, None, None, error)
        return not isinstance(exception_for(error), UsageError)

    def close_soon(self, close: Callable[[int], None], pointer: int, needs: object) -> None:
        """Never waits for the lock, since the collector can run in any thread at any time."""
        self._unclosed.append((close, pointer, needs))
        if not self.is_inherited and self._lock.acquire(blocking=False):
            try:
                self.close_collected()
            finally:
                self._lock.release()

    def close_collected(self) -> None:
        while self._unclosed:
            close, pointer, _needs = self._unclosed.popleft()
            close(pointer)


class Handle:
    """A C job, batch or buffer. What it `needs` lasts until it is closed."""

    def __init__(
        self,
        connection: Connection,
        pointer: int,
        close: Callable[[int], None],
        needs: object = None,
    ) -> None:
        self.connection = connection
        self.pointer = pointer
        when_collected(self, connection.close_soon, close, pointer, needs)


class _Memory:
    def __init__(self, owner: object, interface: dict[str, object]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def array_at(
    address: int | None, count: int, dtype: np.dtype[Any], owner: object, *, writable: bool = False
) -> NDArray[Any]:
    """An array over C's memory that keeps `owner` alive."""
    if not address:
        return np.empty(0, dtype)
    data = (address, not writable)
    interface = {"version": 3, "data": data, "shape": (count,), "typestr": dtype.str}
    return np.asarray(_Memory(owner, interface))
