"""Turns a path, a file object or a buffer into the library's input."""

from __future__ import annotations

import contextlib
import ctypes
import io
import os
import select
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ._buffers import Buffer
from ._errors import ReadError, UsageError
from ._library import CInput, InputKind
from ._paths import files_of
from ._remote import RemoteFile, is_url

_PUMP_STEP = 1 << 20


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

    Path = str | os.PathLike[str]
    Source = Path | Sequence[Path] | BytesLike | Readable | io.StringIO | Buffer
else:
    Source = Any


class Pump:
    """A thread that copies what only Python can read into a socket, which the library reads."""

    def __init__(self) -> None:
        self.failure: BaseException | None = None
        self.outlet, self._inlet = socket.socketpair()
        self._inlet.setblocking(True)  # whatever the program's default timeout is

    def start(self, read: Callable[[], bytes], done: Callable[[], None] = lambda: None) -> None:
        threading.Thread(target=self._run, args=(read, done), name="cleave", daemon=True).start()

    def start_on_pipe(self, head: bytes, pipe: io.FileIO) -> None:
        """Holds no lock of a file object while it waits, and stops waiting when the job ends."""
        heads = [head] if head else []
        poller = select.poll()
        poller.register(pipe, select.POLLIN)
        poller.register(self._inlet, select.POLLIN)

        def read() -> bytes:
            if heads:
                return heads.pop()
            is_wanted = self._inlet.fileno() not in dict(poller.poll())
            return pipe.read(_PUMP_STEP) if is_wanted else b""

        self.start(read, pipe.close)

    def _run(self, read: Callable[[], bytes], done: Callable[[], None]) -> None:
        try:
            while (data := read()) != b"" and self._send(data):
                pass
        except BaseException as failure:  # set before the job can see an end
            self.failure = failure
        with self._inlet, contextlib.suppress(OSError):
            self._inlet.shutdown(socket.SHUT_WR)  # a forked child may hold a copy
        done()

    def _send(self, data: bytes | None) -> bool:
        if data is None:
            raise ReadError("the input does not block, and has nothing to read")
        try:
            self._inlet.sendall(data, socket.MSG_NOSIGNAL)
        except (BrokenPipeError, ConnectionResetError):  # the job is over
            return False
        return True


class Input:
    """A source as the library takes it. Leave the `with` block once the job is submitted."""

    def __init__(
        self,
        source: Any,
        *,
        expands: bool = False,
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.c = CInput(struct_size=ctypes.sizeof(CInput))
        self.pump: Pump | None = None
        self.files = files_of(source, expands=expands, storage_options=storage_options)
        self.paths = [str(file) for file in self.files] if self.files else None
        self.remote: RemoteFile | None = None  # as any among the files, it must yet be fetched
        self.has_holes = False  # it is an excerpt, in which lines cannot be counted
        self.name = None if self.paths else name_of(source)  # the library names one of many
        self.memory: object = None  # the job reads it until it is over
        self._opened = contextlib.ExitStack()
        if self.paths:
            self.c.kind, self.c.size = InputKind.FILES, len(self.paths)
            self.c.paths = self.c.names = c_paths(self.paths)
        elif is_url(source):
            self.remote = RemoteFile.at(source, storage_options)
            self.name = self.remote.name
        elif isinstance(source, Buffer):
            self.memory = source._handle
            self.c.kind, self.c.buffer = InputKind.BUFFER, source._handle.pointer
            self.c.size = source.nbytes
        elif isinstance(source, str | os.PathLike):
            self._use_descriptor(self._opened.enter_context(io.FileIO(source)).fileno())
        elif isinstance(source, io.StringIO):
            self._use_memory(memoryview(source.getvalue()[source.tell() :].encode()))
        elif isinstance(source, io.BytesIO):
            self._use_memory(memoryview(source.getvalue())[source.tell() :])
        elif hasattr(source, "read") and not hasattr(source, "madvise"):  # an mmap is memory
            self._use_file(source)
        else:
            self._use_memory(_view_of(source))

    def __enter__(self) -> Input:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def replace(self, fd: int, opened: contextlib.ExitStack) -> None:
        """Puts a file with the same bytes in the source's place, and takes over its closing."""
        self._opened.enter_context(opened)
        self._use_descriptor(fd)
        self.memory = None

    def _use_descriptor(self, fd: int) -> None:
        self.c.kind, self.c.fd = InputKind.FD, fd

    def _use_memory(self, view: memoryview) -> None:
        if not view.c_contiguous:
            raise UsageError("the input's memory is not contiguous")
        self.memory = array = np.frombuffer(view, np.uint8)
        self.c.kind, self.c.data, self.c.size = InputKind.MEMORY, array.ctypes.data, array.size

    def _use_file(self, file: Any) -> None:
        if isinstance(file.read(0), str):  # its positions and line ends are not the file's
            raise UsageError("the file is open as text: open it with 'rb', or pass its .buffer")
        # Not by fileno(), which a decompressing file has too.
        is_plain = isinstance(getattr(file, "raw", file), io.FileIO)
        if is_plain and file.seekable():
            _drop_read_ahead(file)
            self._use_descriptor(file.fileno())
        elif isinstance(file, io.FileIO):
            self._use_descriptor(file.fileno())
        elif is_plain:
            head = _take_read_ahead(file)
            self.use_pump().start_on_pipe(head, io.FileIO(os.dup(file.fileno())))
        else:
            self.use_pump().start(lambda: file.read(_PUMP_STEP))

    def use_pump(self) -> Pump:
        self.pump = Pump()
        self._use_descriptor(self._opened.enter_context(self.pump.outlet).fileno())
        return self.pump


def c_paths(paths: Sequence[str]) -> object:
    return (ctypes.c_char_p * len(paths))(*map(os.fsencode, paths))


def name_of(source: object) -> str | None:
    """A path, or a file object's name. One that was opened from a descriptor has a number there."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    is_file = name is source or hasattr(source, "read")
    return os.fsdecode(name) if is_file and isinstance(name, str | bytes | os.PathLike) else None


def _view_of(source: Any) -> memoryview:
    try:
        return memoryview(source)
    except TypeError:
        kind = type(source).__name__
        raise TypeError(f"the source is a path, a binary file or a buffer, not {kind}") from None


def _drop_read_ahead(file: Any) -> None:
    """Brings the descriptor to where the file object is."""
    file.flush()
    position = file.tell()
    if os.lseek(file.fileno(), 0, os.SEEK_CUR) != position:
        file.seek(0, os.SEEK_END)  # a seek inside the buffer would not move the descriptor
        file.seek(position)


def _take_read_ahead(pipe: Any) -> bytes:
    """What a buffered pipe holds already, with no wait for more."""
    blocks = os.get_blocking(pipe.fileno())
    os.set_blocking(pipe.fileno(), False)
    try:
        return pipe.read1() or b""
    finally:
        os.set_blocking(pipe.fileno(), blocks)
