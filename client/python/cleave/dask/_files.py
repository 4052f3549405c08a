"""The files to read, in a form that any worker can open."""

from __future__ import annotations

import contextlib
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, BinaryIO, TypeVar

from .._errors import InputError, ReadError, UsageError, about
from .._paths import _expand, _expand_remote
from .._remote import _VERSION_KEYS, RemoteFile, in_order, is_url

T = TypeVar("T")
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_MOST_AT_ONCE = 16
_MOST_FETCHED_FOR_LINE = 1 << 30  # so that an error does not wait for a long download


@dataclass(frozen=True)
class File:
    name: str  # as it was given
    path: str  # absolute, since a worker has a working directory of its own
    size: int  # 0 where a server does not tell it
    version: object
    has_ranges: bool = True
    is_slow: bool = False  # each request waits for a server, and threads may share it

    def __str__(self) -> str:
        return self.path

    @contextlib.contextmanager
    def opened(self) -> Iterator[BinaryIO | str]:
        with open(self.path, "rb") as file:
            self.require_unchanged()
            yield file

    def require_unchanged(self) -> None:
        """Blocks of two versions would not fit together."""
        if self._version_now() != self.version:
            raise ReadError(f"{self}: the file has changed since it was cut into blocks")

    def add_line(self, error: InputError) -> None:
        """The daemon has counted a local file's lines."""

    def _version_now(self) -> object:
        return _local_file(self.path).version


@dataclass(frozen=True)
class _Object(File):
    """Its `path` is a URL, which may hold a secret."""

    storage_options: Mapping[str, Any] | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.name

    @contextlib.contextmanager
    def opened(self) -> Iterator[BinaryIO | str]:
        self.require_unchanged()
        yield self.path

    def add_line(self, error: InputError) -> None:
        """A block is fetched without the lines in front of it."""
        start, message, position = about(self.name, ""), str(error), error.position
        lacks_line = message.startswith(start) and not message.startswith(f"{start}line ")
        if not lacks_line or position is None or position > _MOST_FETCHED_FOR_LINE:
            return
        with contextlib.suppress(OSError):  # the fault stands even if the count fails
            remote = RemoteFile.at(self.path, self.storage_options)
            if _version_of(remote) == self.version:
                line = 1 + _count_line_ends(in_order(remote.requests(0, position), b""))
                error.args = (f"{start}line {line}: {message.removeprefix(start)}",)

    def _version_now(self) -> object:
        return _version_of(RemoteFile.at(self.path, self.storage_options))


def _count_line_ends(pieces: Iterable[bytes]) -> int:
    """As the daemon does: LF, CRLF and a lone CR each end a line."""
    count, last = 0, b""
    for piece in filter(None, pieces):
        count += piece.count(b"\n") + piece.count(b"\r") - (last + piece).count(b"\r\n")
        last = piece[-1:]
    return count


def _version_of(file: RemoteFile) -> object:
    return tuple(file.info.get(key) for key in _VERSION_KEYS)


def _local_file(name: str) -> File:
    status, path = os.stat(name), os.path.abspath(name)
    if not stat.S_ISREG(status.st_mode):
        raise ReadError(f"{path}: not a regular file")
    return File(name, path, status.st_size, (status.st_size, status.st_mtime_ns))


def _local_files(path: str) -> list[File]:
    return [_local_file(name) for name in _expand(path, keeps_marked_files=True) or [path]]


def _with_path(url: str, old: str, new: str) -> str:
    """Only the URL has the host, and the file systems that it is chained to."""
    return re.sub(rf"{re.escape(old)}/*(?=::|$)", lambda _: new, url, count=1)


def _objects(url: str, storage_options: Mapping[str, Any] | None) -> list[File]:
    given = RemoteFile.at(url, storage_options)
    is_slow = bool(given.fs.async_impl)

    def object_of(file: RemoteFile) -> File:
        own = url if file is given else _with_path(url, given.path.strip("/"), file.path.strip("/"))
        facts = (file.size or 0, _version_of(file), file.is_seekable, is_slow)
        return _Object(file.name, own, *facts, storage_options)

    return in_threads(object_of, _expand_remote(given) or [given], is_slow=is_slow)


def in_threads(function: Callable[[Any], T], items: Sequence[Any], *, is_slow: bool) -> list[T]:
    if not is_slow:
        return [function(item) for item in items]
    with ThreadPoolExecutor(_MOST_AT_ONCE, thread_name_prefix="cleave") as pool:
        return list(pool.map(function, items))


def files_of(paths: Paths, options: Mapping[str, Any]) -> list[File]:
    found: list[File] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        found += (
            _objects(path, options.get("storage_options")) if is_url(path) else _local_files(path)
        )
    if not found:
        raise UsageError("there are no files to read")
    return found
