"""How the threads of one connection wait for their jobs, with the lock free.

The thread that has waited longest polls the library's descriptor, and the others sleep. That
descriptor stays readable while any job has news. So the polling thread moves each batch to its
job's inbox, and wakes the thread that waits there.
"""

from __future__ import annotations

import contextlib
import ctypes
import queue
import select
import weakref
from collections import deque
from itertools import chain

from ._connection import Connection
from ._errors import UsageError, exception_for
from ._finalizers import Finalizer, Steps, call, keep
from ._library import CError, CInput, COptions, Step, lib

# Neither a deadline nor a signal that another thread receives ends a wait.
_WAIT_MS = 20


class Inbox(Finalizer):
    """A C job, and the batches that wait for its reader. A batch that is lent keeps it open."""

    def __init__(self, connection: Connection, source: CInput, options: COptions) -> None:
        """Submits the job. The caller holds the lock."""
        self.connection = connection
        self._batches: deque[ctypes.c_void_p] = deque()
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._is_stopped = False
        pointers: list[int] = []  # filled by C code, so that Ctrl-C cannot lose the job
        unlist = map(connection.inboxes.pop, pointers, [None])
        super().__init__(connection.locked(chain(unlist, map(lib.cleave_job_close, pointers))))
        error = CError()
        try:
            pointers += call(lib.cleave_submit, connection.pointer, source, options, error)
            if not pointers[0]:
                raise exception_for(error)
            self.pointer = pointers[0]
            connection.inboxes[self.pointer] = weakref.ref(self)
        except BaseException:
            if pointers:
                connection.inboxes.pop(pointers[0], None)
                lib.cleave_job_close(pointers.pop())
            raise

    def stop(self, *needs: object) -> Steps:
        """The steps that cancel the job and drop its unread batches. `needs` last until then."""
        return self.connection.locked(
            chain(
                call(lib.cleave_cancel, self.pointer),
                call(setattr, self, "_is_stopped", True),
                map(lib.cleave_release, chain(self._batches)),
                call(self.connection.waiting.pop, self.pointer, None),
                call(self._bell.put, None),
                keep(self, *needs),
            )
        )

    def next(self, error: CError) -> tuple[Step, int]:
        """Waits for the job's end, or for a batch, whose pointer it gives too."""
        connection, batch = self.connection, ctypes.c_void_p()
        while True:
            with connection.lock:
                connection.catch_up()
                if self._is_stopped:
                    self._hand_over()
                    raise UsageError("the job is closed")
                if (step := self._take(batch, error)) != Step.AGAIN:
                    self._hand_over()
                    return step, batch.value or 0
                connection.waiting[self.pointer] = self._bell
                polls = next(iter(connection.waiting)) == self.pointer
                # A lone job's news needs no sorting.
                if polls and len(connection.inboxes) > 1 and _sort_news(connection):
                    continue
            if polls:
                _await_work(connection)
            else:
                with contextlib.suppress(queue.Empty):
                    self._bell.get(timeout=_WAIT_MS / 1000)

    def receive(self) -> None:
        batch = ctypes.c_void_p()
        if self._is_stopped:
            lib.cleave_next(self.pointer, 0, batch, None)
            lib.cleave_release(batch)
            return
        self._batches.append(batch)  # first, so that a Ctrl-C in this thread loses no batch
        lib.cleave_next(self.pointer, 0, batch, None)
        self.connection.raise_interruption()
        if self._bell.empty():
            self._bell.put(None)

    def _take(self, batch: ctypes.c_void_p, error: CError) -> Step:
        while self._batches:
            batch.value = self._batches.popleft().value
            if batch:
                return Step.BATCH
        step = lib.cleave_next(self.pointer, 0, batch, error)  # it tells of an end again
        self.connection.raise_interruption()
        return Step(step)

    def _hand_over(self) -> None:
        waiting = self.connection.waiting
        polled = next(iter(waiting), None) == self.pointer
        waiting.pop(self.pointer, None)
        if polled and waiting:
            next(iter(waiting.values())).put(None)


def _sort_news(connection: Connection) -> bool:
    """Returns whether there was any."""
    job = ctypes.c_void_p()
    lib.cleave_wait(connection.pointer, 0, job, None)
    listed = connection.inboxes.get(job.value or 0)
    if listed and (inbox := listed()):
        inbox.receive()
    return bool(job)


def _await_work(connection: Connection) -> None:
    poller = select.poll()
    poller.register(connection.poll_fd, select.POLLIN)
    poller.poll(_WAIT_MS)
