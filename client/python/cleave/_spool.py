"""Copies an input to a temporary file, since types come from all of it and it may be read twice."""

from __future__ import annotations

import contextlib
import os
import select
import stat
import tempfile
from collections.abc import Iterable, Iterator

import numpy as np

from ._clock import Clock
from ._errors import Error, LimitError, ReadError, about
from ._library import COptions, InputKind
from ._sources import Input

_STEP = 1 << 20
_WAIT_MS = 20  # a signal that another thread receives does not end a wait

# The library copies memory for the same reason, but into memory, which a scan must bound.
_MOST_COPIED_FOR_SCAN = 256 << 20


def spool_if_needed(given: Input, options: COptions, clock: Clock) -> None:
    table = options.table.contents
    if given.c.kind == InputKind.FD and table.whole and is_stream(given.c.fd):
        spool(given, _pieces_of_stream(given), clock)
    elif isinstance(given.memory, np.ndarray) and not table.whole:
        if given.c.size <= _MOST_COPIED_FOR_SCAN:
            return
        memory = given.memory.data
        spool(given, (memory[at : at + _STEP] for at in range(0, len(memory), _STEP)), clock)


def is_stream(fd: int) -> bool:
    mode = os.fstat(fd).st_mode
    return not stat.S_ISREG(mode) and not stat.S_ISDIR(mode)


def _pieces_of_stream(given: Input) -> Iterator[bytes]:
    """An empty piece says that nothing has come for a while."""
    poller = select.poll()
    poller.register(given.c.fd, select.POLLIN)
    while True:
        piece = b""
        try:
            if poller.poll(_WAIT_MS) and not (piece := os.read(given.c.fd, _STEP)):
                return
        except BlockingIOError:
            pass
        except OSError as error:
            raise ReadError(about(given.name, f"cannot read the input: {error.strerror}")) from None
        yield piece


def spool(given: Input, pieces: Iterable[bytes | memoryview], clock: Clock) -> None:
    with copying(given), contextlib.ExitStack() as opened:
        file = opened.enter_context(tempfile.TemporaryFile())
        for piece in clock.watch(pieces):
            file.write(piece)
        file.seek(0)
        given.replace(file.fileno(), opened.pop_all())
    if given.pump and given.pump.failure:
        raise given.pump.failure


@contextlib.contextmanager
def copying(given: Input) -> Iterator[None]:
    """Names the cause where a temporary file cannot be written."""
    try:
        yield
    except Error:
        raise
    except OSError as error:
        cause = f"cannot copy the input to a temporary file: {error.strerror}"
        raise LimitError(about(given.name, f"{cause} (TMPDIR names the folder)")) from None
