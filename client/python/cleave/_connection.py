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
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError, checked, exception_for
from ._finalizers import Finalizer, Steps, call, either, keep
from ._library import CError, lib

if TYPE_CHECKING:
    from queue import SimpleQueue

    from ._inboxes import Inbox
    from ._job import Job


class Connection(Finalizer):
    """A C client. Every call on it or its handles is made inside `with connection.lock`."""

    def __init__(self, pointer: int) -> None:
        super().__init__(call(lib.cleave_disconnect, pointer))
        self._pointer = pointer
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._overdue: deque[Steps] = deque()
        # All three go by the pointer to the C job.
        self.jobs: dict[int, weakref.ref[Job]] = {}  # the open ones
        self.inboxes: dict[int, weakref.ref[Inbox]] = {}
        self.waiting: dict[int, SimpleQueue[None]] = {}  # what wakes each thread, oldest first
        self.interruption: BaseException | None = None  # caught in a callback, under the lock
        error = CError()
        self.poll_fd: int = lib.cleave_poll_fd(pointer, error)
        if self.poll_fd < 0:
            raise exception_for(error)

    @property
    def pointer(self) -> int:
        if not self:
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
            self.catch_up()
            lib.cleave_wait(self.pointer, 0, ctypes.c_void_p(), error)
            lib.cleave_submit(self.pointer, None, None, error)
        return not isinstance(exception_for(error), UsageError)

    def locked(self, steps: Steps) -> Steps:
        """Steps for a finalizer, which can run in any thread and so must not wait for the lock.

        If another thread has the lock, they are left for `catch_up`.
        """
        now = chain(steps, call(self._lock.release), keep(self))
        return either(call(self._lock.acquire, False), now, call(self._overdue.append, steps))

    def raise_interruption(self) -> None:
        """Due after each call that can run a callback, which may be another thread's job's."""
        interruption, self.interruption = self.interruption, None
        if interruption:
            raise interruption

    def catch_up(self) -> None:
        while self._overdue:
            list(self._overdue.popleft())


class Handle(Finalizer):
    """A C batch or buffer. What it `needs` lasts until it is closed."""

    def __init__(
        self,
        connection: Connection,
        pointer: int,
        close: Callable[[int], None],
        needs: object = None,
    ) -> None:
        super().__init__(connection.locked(chain(call(close, pointer), keep(needs))))
        self.connection = connection
        self._pointer = pointer

    @property
    def pointer(self) -> int:
        if not self:
            raise UsageError("the garbage collector has closed this batch or buffer")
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
