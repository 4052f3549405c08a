"""A file behind an fsspec URL, and its bytes by requests that run side by side."""

from __future__ import annotations

import contextlib
import functools
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeGuard, TypeVar

from ._errors import Error, ReadError, about

T = TypeVar("T")
Request = Callable[[], bytes]

# Requests start small and few, so that a job which stops early has fetched little.
_FIRST_SIZE, _MOST_SIZE, _MOST_AT_ONCE = 256 << 10, 8 << 20, 8
_WAIT_SECONDS = 0.02

_URL = re.compile(r"(\w+::)*[A-Za-z][\w+.-]*://")
_VERSION_KEYS = ("size", "ETag", "etag", "generation", "mtime", "last_modified", "Last-Modified")


def is_url(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and bool(_URL.match(source))


class RemoteFile:
    """It keeps to the version that it first saw: a read fails once the file is another."""

    def __init__(self, fs: Any, path: str, url: str | None = None) -> None:
        self.fs, self.path = fs, path
        self._is_http = path.startswith(("http://", "https://"))
        self._info: dict[str, Any] | None = None
        name: str = url if url and "::" not in url else fs.unstrip_protocol(path)
        # A query hides the ending that tells the format, and may hold a signature.
        self.name = name.partition("?")[0] if self._is_http else name

    @classmethod
    def at(cls, url: str, storage_options: Mapping[str, Any] | None) -> RemoteFile:
        import fsspec

        fs, path = fsspec.core.url_to_fs(url, **(storage_options or {}))
        return cls(fs, path, url)

    def __str__(self) -> str:
        return self.name

    def beside(self, path: str) -> RemoteFile:
        return RemoteFile(self.fs, path)

    @property
    def info(self) -> dict[str, Any]:
        if self._info is None:
            self._info = self._look_up()
        return self._info

    @property
    def size(self) -> int | None:
        size: int | None = self.info["size"]
        return size

    @functools.cached_property
    def is_seekable(self) -> bool:
        if not self._is_http or not self.size:
            return bool(self.size)
        try:  # a web server may answer a range with the whole file
            with self.fs.open(self.path, "rb", cache_type="none") as file:
                file.seek(self.size - 1)
                return len(file.read(1)) == 1
        except ValueError:
            return False

    def requests(self, start: int = 0, end: int | None = None) -> Iterator[Request]:
        """Calls that give those bytes piece by piece. Only a seekable file takes bounds."""
        with self._reading():
            # Other file systems, such as FTP's, have one connection that threads cannot share.
            if not (self.fs.async_impl and self.is_seekable):
                yield from (functools.partial(bytes, p) for p in self._read_in_order(start, end))
                return
        end, size = self.info["size"] if end is None else end, _FIRST_SIZE
        while start < end:
            yield functools.partial(self._read_range, start, min(start + size, end))
            start, size = start + size, min(2 * size, _MOST_SIZE)

    def _read_range(self, start: int, end: int) -> bytes:
        with self._reading():
            data: bytes = self.fs.cat_file(self.path, start=start, end=end)
            self._vouch(is_whole=len(data) == end - start)
            return data

    def _read_in_order(self, start: int, end: int | None) -> Iterator[bytes]:
        streams = {"block_size": 0} if self._is_http else {}
        stop = self.size if end is None else end
        with self.fs.open(self.path, "rb", **streams) as file:
            if start:
                file.seek(start)
            while piece := file.read(_FIRST_SIZE if end is None else min(_FIRST_SIZE, end - start)):
                start += len(piece)
                yield piece
        self._vouch(is_whole=not stop or start == stop)

    def _look_up(self) -> dict[str, Any]:
        self.fs.invalidate_cache(self.path)
        info: dict[str, Any] = self.fs.info(self.path)
        return info

    def _vouch(self, *, is_whole: bool) -> None:
        now = self._look_up()
        if not is_whole or any(now.get(key) != self.info.get(key) for key in _VERSION_KEYS):
            raise ReadError(about(self.name, "the input changed while it was read"))

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Error:
            raise
        except Exception as error:  # each file system has exceptions of its own
            raise ReadError(about(self.name, f"cannot read the input: {error!r}")) from error


def in_order(calls: Iterable[Callable[[], T]], idle: T) -> Generator[T, None, None]:
    """The results of calls that run a few ahead, and `idle` while none has come for a while."""
    pool = ThreadPoolExecutor(_MOST_AT_ONCE, thread_name_prefix="cleave")
    running: deque[Future[T]] = deque()

    def take() -> Iterator[T]:
        while not wait([running[0]], _WAIT_SECONDS).done:
            yield idle
        yield running.popleft().result()

    try:
        width = 2
        for call in calls:
            running.append(pool.submit(call))
            if len(running) == width:
                yield from take()
                width = min(width + 1, _MOST_AT_ONCE)
        while running:
            yield from take()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
