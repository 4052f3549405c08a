"""Inputs and results that stay in the daemon's memory, and their way to tensors."""

import ctypes
import gc

import numpy as np
import pytest

import cleave
from samples import csv_rows, offsets_of

ROWS = csv_rows(200000)
TEXT = b"".join(ROWS)


def test_host_buffer_serves_many_jobs():
    loaded = cleave.load(TEXT, device="cpu")
    assert cleave.split(loaded, format="csv", count=True) == len(ROWS)
    offsets = cleave.split(loaded, format="csv", device="cpu")
    assert np.from_dlpack(offsets).tolist() == offsets_of(ROWS)


@pytest.mark.parametrize("copy", [None, False, True])
def test_capsule_says_whether_it_holds_a_copy(copy):
    loaded = cleave.load(b"abc", device="cpu")
    capsule = loaded.__dlpack__(max_version=(1, 0), copy=copy)
    address = cleave._dlpack._capsule_pointer(capsule, b"dltensor_versioned")
    flags, data = (ctypes.c_uint64 * 2).from_address(address + 24)
    assert flags == (2 if copy else 0)
    assert (data != np.asarray(loaded).ctypes.data) == bool(copy)


def test_old_numpy_gives_a_capsule_with_no_version(monkeypatch):
    monkeypatch.setattr(np, "__version__", "1.24.4")
    capsule = cleave.load(b"abc", device="cpu").__dlpack__(max_version=(1, 0))
    assert cleave._dlpack._capsule_name(capsule) == b"dltensor"


def test_array_outlives_its_client():
    with cleave.Client() as client:
        array = np.from_dlpack(client.records(TEXT, format="csv", device="cpu").data)
    del client
    gc.collect()
    assert array.tobytes() == TEXT


def test_torch_reads_gpu_buffers_in_place(gpu):
    torch = pytest.importorskip("torch")
    loaded = cleave.load(TEXT)
    offsets = torch.from_dlpack(cleave.split(loaded, format="csv", device="cuda"))
    records = cleave.records(loaded, format="csv", device="cuda")
    data, edges = torch.from_dlpack(records.data), torch.from_dlpack(records.offsets)
    assert offsets.is_cuda and data.is_cuda
    assert offsets.tolist() == edges.tolist() == offsets_of(ROWS)
    assert data.cpu().numpy().tobytes() == TEXT

    # The daemon sees what the tensor is given, so the tensor is no copy.
    torch.from_dlpack(loaded).fill_(ord("\n"))
    torch.cuda.synchronize()
    assert cleave.split(loaded, count=True) == len(TEXT)


def test_cupy_array_outlives_the_daemon(gpu, serve):
    cupy = pytest.importorskip("cupy")
    with serve() as (_, socket):
        array = cupy.from_dlpack(cleave.Client(socket).split(TEXT, format="csv", device="cuda"))
    assert array.tolist() == offsets_of(ROWS)
