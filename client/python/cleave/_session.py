"""A client's connection over time, and the questions that need no job."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Literal

from ._connection import Connection
from ._errors import DeadlineError, UsageError, checked
from ._library import COptions, free, lib
from ._options import Options, choose, options_to_c, read_machine

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Machine = str | os.PathLike[str]

_LIST, _SHOW, _DOT = range(3)  # enum cleave_machine_action


class Session:
    """Connects when there is no connection, when it was lost, and in the child of a fork."""

    def __init__(self, socket: str | os.PathLike[str] | None, private: bool) -> None:
        if private and socket is not None:
            raise UsageError("a private daemon has no socket")
        self._socket, self._private = socket, private
        self._connection: Connection | None = None
        self._locks: dict[int, threading.Lock] = {}  # by process, as a fork may copy a held one
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the client's jobs. The connection ends with the last buffer or batch in use."""
        connection, self._connection, self._is_closed = self._connection, None, True
        if connection and not connection.is_inherited:
            with connection.lock:
                for listed in connection.jobs.copy().values():
                    if job := listed():
                        job.close()

    def status(self, style: Literal["plain", "json", "prometheus"] = "plain") -> str:
        """What `cleave status` prints."""
        styles = {"plain": 0, "json": 1, "prometheus": 2}
        return self._ask("status", choose("style", style, styles))

    def machines(self) -> list[str]:
        """The names of the built-in machines."""
        return [line.split()[0] for line in self._ask("machine", _LIST, None).splitlines()]

    def show_machine(self, machine: Machine | None = None, **options: Unpack[Options]) -> str:
        """A machine's rules."""
        return self._ask("machine", _SHOW, self._options(options, machine))

    def dot_machine(self, machine: Machine | None = None, **options: Unpack[Options]) -> str:
        """A machine in Graphviz's language."""
        return self._ask("machine", _DOT, self._options(options, machine))

    def _connect(self) -> Connection:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if self._is_closed:
                raise UsageError("the client is closed")
            connection = self._connection
            if not connection or not _is_usable(connection):
                path = None if self._socket is None else os.fsencode(self._socket)
                pointer = checked(lib.cleave_start if self._private else lib.cleave_connect, path)
                connection = self._connection = Connection(pointer)
            return connection

    def _connect_for(self, options: COptions) -> Connection:
        """A job's deadline also bounds the wait for a new connection's greeting."""
        connection = self._connection
        if not options.deadline_ms or (connection and _is_usable(connection)):
            return self._connect()
        made: Future[Connection] = Future()

        def connect() -> None:
            try:
                made.set_result(self._connect())
            except BaseException as failure:
                made.set_exception(failure)

        threading.Thread(target=connect, name="cleave", daemon=True).start()
        if not wait([made], min(options.deadline_ms / 1000, threading.TIMEOUT_MAX)).done:
            raise DeadlineError("the deadline passed before the daemon answered")
        return made.result()

    def _ask(self, question: str, *arguments: object) -> str:
        connection = self._connect()
        text = connection.call(getattr(lib, "cleave_" + question), connection.pointer, *arguments)
        try:
            return ctypes.string_at(text).decode(errors="replace")
        finally:
            free(text)

    def _options(self, options: Mapping[str, object], machine: Machine | None) -> COptions:
        if machine is None:
            return options_to_c(options)
        if options.get("machine_text") is not None:
            raise UsageError("give one of machine and machine_text")
        if isinstance(machine, str) and self._is_built_in(machine):
            return options_to_c({**options, "machine": machine})
        return options_to_c({**options, "machine_text": read_machine(os.fspath(machine))})

    def _is_built_in(self, name: str) -> bool:
        """A built-in name wins over a file, so that a call means the same in every directory."""
        if "/" in name or "." in name:
            return False
        return not os.path.exists(name) or name in self.machines()


def _is_usable(connection: Connection) -> bool:
    return not connection.is_inherited and not connection.is_lost()
