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


def when_collected(owner: object, function: Callable[..., object], *arguments: object) -> Any:
    finalizer = weakref.finalize(owner, function, *arguments)
    finalizer.atexit = False  # the process's end closes the connection, and the daemon frees all
    return finalizer


class Connection:
    """A C client. Every call on it or its handles is made inside `with connection.lock`."""

    def __init__(self, pointer: int) -> None:
        self._pointer = pointer
        self.jobs: weakref.WeakSet[Any] = weakref.WeakSet()  # the open ones
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._unclosed: deque[tuple[Callable[[int], None], int, object]] = deque()
        self._closer = when_collected(self, lib.cleave_disconnect, pointer)

    @property
    def pointer(self) -> int:
        if not self._closer.alive:
            raise UsageError("the garbage collector has closed this connection")
        return self._pointer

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
        self._pointer = pointer
        self._closer = when_collected(self, connection.close_soon, close, pointer, needs)

    def __bool__(self) -> bool:
        """In a cycle of garbage it is closed first, and other finalizers can still reach it."""
        return bool(self._closer.alive)

    @property
    def pointer(self) -> int:
        if not self:
            raise UsageError("the garbage collector has closed this job or buffer")
        return self._pointer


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
