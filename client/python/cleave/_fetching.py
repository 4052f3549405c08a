"""Brings remote files to the daemon, which reads only descriptors and memory.

One file streams through a socket. A range is fetched as an excerpt, where that is possible. What
the daemon reads twice or opens by name is copied to $TMPDIR first.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator

from ._clock import Clock
from ._errors import ReadError, about
from ._excerpts import Submit, use_excerpt
from ._library import COptions
from ._remote import RemoteFile, Request, in_order
from ._sources import Input, c_paths
from ._spool import copying, spool


def fetch(given: Input, options: COptions, clock: Clock, submit: Submit) -> None:
    """Does nothing where all of the input is local."""
    if file := given.remote:
        if file.info["type"] == "directory":
            raise ReadError(about(file.name, "the input is a directory"))
        if use_excerpt(given, file, options, clock, submit):
            return
        if options.supply or _infers_types(options):
            spool(given, in_order(file.requests(), b""), clock)
        else:
            _stream(given, file)
    elif given.files and any(isinstance(file, RemoteFile) for file in given.files):
        _copy_many(given, given.files, clock)


def _infers_types(options: COptions) -> bool:
    """JSON's columns come from the input even where all types are given."""
    if not options.table:
        return False
    types = options.table.contents.types
    names = itertools.takewhile(
        lambda name: name is not None, (types[i] for i in itertools.count(0, 2))
    )
    return options.format != b"csv" or not types or b"*" not in names


def _stream(given: Input, file: RemoteFile) -> None:
    pieces = in_order(file.requests(), b"")
    given.use_pump().start(functools.partial(next, filter(None, pieces), b""), pieces.close)
    given.c.has_size, given.c.size = bool(file.size), file.size or 0


class _Folder:
    """A temporary one, that goes with this object. The child of a fork leaves it alone."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="cleave-")
        self.remove = weakref.finalize(self, _remove_folder, self.path, os.getpid())


def _remove_folder(path: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)


def _copy_many(given: Input, files: list[str | RemoteFile], clock: Clock) -> None:
    remote = [file for file in files if isinstance(file, RemoteFile)]
    look_ups = (functools.partial(getattr, file, "info") for file in remote)
    for _ in clock.watch(in_order(look_ups, None)):  # a missing file fails before any is copied
        pass
    with copying(given), contextlib.ExitStack() as on_failure:
        folder = _Folder()
        on_failure.callback(folder.remove)
        paths = [f if isinstance(f, str) else f"{folder.path}/{i}" for i, f in enumerate(files)]
        for path, piece in clock.watch(in_order(_requests_for(files, paths), ("", b""))):
            if path:
                with open(path, "ab") as copy:
                    copy.write(piece)
        on_failure.pop_all()
    given.c.paths, given.memory = c_paths(paths), folder


def _requests_for(
    files: list[str | RemoteFile], paths: list[str]
) -> Iterator[Callable[[], tuple[str, bytes]]]:
    for file, path in zip(files, paths, strict=True):
        if isinstance(file, RemoteFile):
            open(path, "xb").close()  # an empty file has no requests
            yield from (functools.partial(_piece_for, path, each) for each in file.requests())


def _piece_for(path: str, request: Request) -> tuple[str, bytes]:
    return path, request()
