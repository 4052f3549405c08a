"""Memory that the daemon holds, on the host or the GPU, as a tensor for DLPack."""

from __future__ import annotations

import math
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _dlpack
from ._connection import Connection, Handle, array_at
from ._errors import UsageError
from ._finalizers import Finalizer, call
from ._library import CGpuView, lib
from ._options import choose
from ._report import Reported

Device = Literal["cpu", "cuda"]


def place_of(device: object) -> int:
    return choose("device", device, {"cpu": 0, "cuda": 1})


def allocate(connection: Connection, size: int, device: Device) -> Handle:
    pointer = connection.call(lib.cleave_buffer_create, connection.pointer, size, place_of(device))
    return Handle(connection, pointer, lib.cleave_buffer_close)


class _GpuView(Finalizer):
    """A GPU buffer's mapping in this process. It keeps the memory alive with no connection."""

    def __init__(self, handle: Handle) -> None:
        pointer = handle.connection.call(lib.cleave_gpu_map, handle.pointer)
        super().__init__(call(lib.cleave_gpu_unmap, pointer))
        view = CGpuView.from_address(pointer)
        self.address: int = view.data
        self.device: int = view.device


class Buffer(Reported):
    """A job's input or result that stays where it is: `torch.from_dlpack(buffer)` copies nothing.

    The memory is freed when the buffer and all tensors that were made from it are gone.
    """

    def __init__(
        self, handle: Handle, device: Device, shape: tuple[int, ...], dtype: DTypeLike = np.uint8
    ) -> None:
        self.device = device
        self.shape = shape
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self._handle = handle
        self._view: _GpuView | None = None

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"cleave.Buffer(device={self.device!r}, shape={self.shape}, dtype={self.dtype})"

    def __reduce__(self) -> NoReturn:
        raise UsageError("a buffer belongs to one connection, and cannot be pickled")

    def to(self, device: Device) -> Buffer:
        """A copy on that device."""
        connection = self._handle.connection
        copy = allocate(connection, self.nbytes, device)
        ends = (copy.pointer, 0, self._handle.pointer, 0)
        connection.call(lib.cleave_buffer_copy, *ends, self.nbytes)
        return Buffer(copy, device, self.shape, self.dtype)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self.device != "cpu":
            raise UsageError("NumPy cannot read a buffer on the GPU: use .to('cpu') first")
        array = np.asarray(self._array(), dtype)
        return array.copy() if copy else array

    def __dlpack_device__(self) -> tuple[int, int]:
        if self.device == "cpu":
            return _dlpack.CPU, 0
        return _dlpack.CUDA, self._mapped().device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        # A job's output is complete before it is handed over, so `stream` has nothing to wait for.
        device = self.__dlpack_device__()
        if dl_device is not None and tuple(dl_device) != device:
            raise BufferError("the buffer is on another device: copy it with .to()")
        array = (self.to(self.device) if copy else self)._array()
        return _dlpack.capsule_for(array, device, max_version, is_copy=bool(copy))

    def _mapped(self) -> _GpuView:
        with self._handle.connection.lock:
            self._view = self._view or _GpuView(self._handle)
            return self._view

    def _array(self) -> NDArray[Any]:
        """For a GPU buffer it only describes the memory, and must never be read."""
        owner: object
        if self.device == "cpu":
            owner, address = self._handle, lib.cleave_buffer_data(self._handle.pointer)
        else:
            owner, address = self._mapped(), self._mapped().address
        flat = array_at(address, math.prod(self.shape), self.dtype, owner, writable=True)
        return flat.reshape(self.shape)
