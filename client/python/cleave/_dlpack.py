"""DLPack capsules for GPU memory.

NumPy makes the capsule, from an array that it never reads, and only the device is then changed.
So the deleter is NumPy's, in C, and is safe in any thread, during an exception and at exit.
"""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

CPU, CUDA = 1, 2  # DLDeviceType
_IS_COPIED = 2  # DLPACK_FLAG_BITMASK_IS_COPIED


class _Tensor(ctypes.Structure):
    """The start of DLTensor, and so of DLManagedTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
    )


class _VersionedTensor(ctypes.Structure):
    """The start of DLManagedTensorVersioned, in major version 1."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("dl_tensor", _Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def capsule_for(
    array: NDArray[Any],
    device: tuple[int, int],
    max_version: tuple[int, int] | None,
    *,
    is_copy: bool = False,
) -> object:
    """`array` has the address, type and shape of memory that is on `device`.

    NumPy before 2.1 makes only the capsule with no version, which every consumer must take.
    """
    has_versions = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
    versioned = has_versions and max_version is not None and max_version[0] >= 1
    capsule = array.__dlpack__(max_version=(1, 0)) if versioned else array.__dlpack__()
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    if name == b"dltensor_versioned":
        managed = _VersionedTensor.from_address(address)
        managed.flags |= _IS_COPIED if is_copy else 0
        tensor = managed.dl_tensor
    else:
        tensor = _Tensor.from_address(address)
    tensor.device_type, tensor.device_id = device
    return capsule
