"""Tables that stay on the GPU."""

import ctypes
import gc
import os
import time

import numpy as np
import pytest

import cleave
from samples import numbered_csv

pytestmark = [pytest.mark.usefixtures("gpu"), pytest.mark.filterwarnings("ignore:.*fork")]

COUNT, EVENT_COUNT = 1_500_000, 200_000
IDS = np.arange(COUNT)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "trips.csv"
    path.write_bytes(numbered_csv(COUNT))
    return path


@pytest.mark.parametrize("chunk_size", [None, "1M"])
def test_torch_takes_a_column(path, chunk_size):
    torch = pytest.importorskip("torch")
    fares = torch.from_dlpack(cleave.read_csv(path, device="cuda", chunk_size=chunk_size)["fare"])
    gc.collect()
    assert fares.is_cuda and fares.dtype == torch.float64
    assert np.array_equal(fares.cpu().numpy(), IDS + 0.25)


def test_cupy_takes_a_column_after_the_daemon_has_gone(serve, path):
    cupy = pytest.importorskip("cupy")
    with serve() as (_, socket), cleave.Client(socket) as client:
        table = client.read_csv(path, device="cuda", types={"id": "int32"})
    ids = cupy.from_dlpack(table["id"])
    assert ids.dtype == np.int32 and np.array_equal(ids.get(), IDS)
    ids[:] = 0  # a column is the caller's own
    assert np.array_equal(cupy.from_dlpack(table["id"]).get(), IDS)


def test_buffer_on_the_gpu_is_a_source(path):
    loaded = cleave.load(path)
    assert np.array_equal(cleave.read_csv(loaded)["id"], IDS)
    table = cleave.read_csv(loaded, device="cuda").to("cpu")
    assert (table.device, table.report.count) == ("cpu", COUNT)
    assert np.array_equal(table["fare"], IDS + 0.25)


def test_late_value_changes_a_type(path, save):
    table = cleave.read_csv(save(path.read_bytes() + b"0.5,1,w\n"), device="cuda")
    assert np.array_equal(table.to("cpu")["id"], np.append(IDS, 0.5))


def test_scan_stays_on_the_gpu_and_gathers_no_descriptors(path):
    torch = pytest.importorskip("torch")

    def scan():
        batches = cleave.scan_csv(path, device="cuda", chunk_size="1M")
        return [torch.from_dlpack(batch["id"]) for batch in batches]

    parts = scan()
    assert len(parts) > 10 and np.array_equal(torch.cat(parts).cpu().numpy(), IDS)
    count = len(os.listdir("/proc/self/fd"))
    scan()
    assert len(os.listdir("/proc/self/fd")) < count + 10


class DeviceArray(ctypes.Structure):
    _fields_ = (
        ("length", ctypes.c_int64),
        ("middle", ctypes.c_int64 * 7),
        ("release", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
        ("private_data", ctypes.c_void_p),
        ("device_id", ctypes.c_int64),
        ("device_type", ctypes.c_int32),
        ("sync_event", ctypes.POINTER(ctypes.c_void_p)),
        ("reserved", ctypes.c_int64 * 3),
    )


class DeviceStream(ctypes.Structure):
    _fields_ = (
        ("device_type", ctypes.c_int32),
        ("get_schema", ctypes.c_void_p),
        ("get_next", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(DeviceArray))),
    )


@pytest.mark.parametrize("read", [cleave.read_csv, cleave.scan_csv], ids=["read", "scan"])
def test_device_stream_has_events(read, path):
    capsule = read(path, device="cuda").__arrow_c_device_stream__()
    address = cleave._dlpack._capsule_pointer(capsule, b"arrow_device_array_stream")
    stream, rows, count = DeviceStream.from_address(address), DeviceArray(), 0
    wait_for = ctypes.CDLL("libcuda.so.1").cuEventSynchronize
    while stream.get_next(address, rows) == 0 and rows.release:
        assert stream.device_type == rows.device_type == 2 and rows.device_id >= 0
        assert wait_for(ctypes.c_void_p(rows.sync_event[0])) == 0
        count += rows.length
        rows.release(ctypes.addressof(rows))
    assert count == COUNT


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """The last record has a new key, and makes `id` a float."""
    path = tmp_path_factory.mktemp("tables") / "events.jsonl"
    line = b'{"tags":["a",null],"user":{"name":"x","age":%d},"id":%d}\n'
    path.write_bytes(b"".join(line % (i % 90, i) for i in range(EVENT_COUNT - 1)))
    with path.open("ab") as file:
        file.write(b'{"user":{"age":7},"id":0.5,"late":[true]}\n')
    return path


@pytest.mark.parametrize("chunk_size", [None, "1M"])
@pytest.mark.parametrize("source", ["file", "cpu", "cuda"])
def test_json_starts_again_for_a_late_key(events, source, chunk_size):
    given = events if source == "file" else cleave.load(events, device=source)
    table = cleave.read_json(given, device="cuda", chunk_size=chunk_size)
    assert table.types == {
        "tags": "list<string>",
        "user": "struct<name:string,age:int64>",
        "id": "float64",
        "late": "list<bool>",
    }
    assert np.array_equal(table.to("cpu")["id"], np.append(IDS[: EVENT_COUNT - 1], 0.5))


def test_json_scan_gives_a_path_to_torch(events):
    torch = pytest.importorskip("torch")
    batches = cleave.scan_json(events, device="cuda", columns=["tags", "user.age"], chunk_size="1M")
    ages = torch.cat([torch.from_dlpack(batch["user.age"]) for batch in batches])
    assert ages.is_cuda
    assert np.array_equal(ages.cpu().numpy(), np.append(IDS[: EVENT_COUNT - 1] % 90, 7))


@pytest.mark.parametrize("read", [cleave.read_csv, cleave.scan_csv], ids=["read", "scan"])
def test_many_files(read, path, save):
    """The last has news that no guess has seen, and lacks a column."""
    paths = [
        path,
        *(save(b"id\n%d\n" % i, f"{i}.csv") for i in range(17)),
        save(b"id\n0.5\n", "z.csv"),
    ]
    result = read(paths, device="cuda", source_column="file")
    parts = [result] if read is cleave.read_csv else result
    pa = pytest.importorskip("pyarrow")
    table = pa.concat_tables(part.to_arrow() for part in parts)
    table.validate(full=True)
    assert table == cleave.read_csv(paths, engine="cpu", source_column="file").to_arrow()


def test_compressed_files_that_run_ahead_keep_their_order(save):
    """Each has more batches than the daemon lets a job have unread."""
    pa = pytest.importorskip("pyarrow")
    texts = [numbered_csv(200_000 + i) for i in range(6)]
    paths = [save(pa.compress(t, "zstd", asbytes=True), f"{len(t)}.csv.zst") for t in texts]
    table = cleave.read_csv(paths, device="cuda", chunk_size="64K", source_column="file")
    assert table.to_arrow() == cleave.read_csv(paths, engine="cpu", source_column="file").to_arrow()


def test_scan_of_many_files_holds_little_of_the_card(serve, save):
    """Each file has about 50 batches of 2 MiB, so 16 files that ran ahead would hold 1.5 GiB.

    It goes by the whole card, so nothing else may use that meanwhile.
    """
    torch = pytest.importorskip("torch")
    paths = [save(numbered_csv(150_000))] * 16
    options = {"device": "cuda", "chunk_size": "64K"}
    with serve("--workers", "4") as (_, socket), cleave.Client(socket) as client:
        sizes = [len(batch) for batch in client.scan_csv(paths[:4], **options)]  # makes the lanes
        assert len(sizes) > 4 * 40
        before = least = torch.cuda.mem_get_info()[0]
        count = 0
        for number, batch in enumerate(client.scan_csv(paths, **options)):
            count += len(batch)
            if number < 50:
                time.sleep(0.02)  # a slow reader lets the jobs run as far ahead as they may
            least = min(least, torch.cuda.mem_get_info()[0])
    assert count == 16 * 150_000
    assert before - least < 400 << 20


def test_what_cannot_be_given_is_an_error():
    table = cleave.read_csv(b"n,word\n1,a\n,b\n", device="cuda")
    with pytest.raises(cleave.InputError, match="null in 1 of 2 rows"):
        table["n"]
    with pytest.raises(cleave.UsageError, match="has type string"):
        table["word"]
    with pytest.raises(cleave.UsageError, match="on the GPU"):
        table.__arrow_c_stream__()
    assert cleave.read_csv(b"n\n", device="cuda", types={"n": int})["n"].shape == (0,)


def test_child_of_a_fork_gets_an_error_and_does_no_harm():
    table = cleave.read_csv(b"n\n1\n2\n", device="cuda")
    if (child := os.fork()) == 0:
        try:
            table["n"]
        except cleave.UsageError:
            del table
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert table.to("cpu")["n"].tolist() == [1, 2]


def test_table_over_the_quota_suggests_a_scan(serve, path):
    flags = ("--user-gpu-buffers", "24M", "--workers", "2")
    with serve(*flags) as (_, socket), cleave.Client(socket) as client:
        with pytest.raises(cleave.LimitError, match="scan_csv"):
            client.read_csv(path, device="cuda")
        assert sum(map(len, client.scan_csv(path, device="cuda", chunk_size="1M"))) == COUNT


def test_table_of_many_files_over_the_quota_suggests_a_scan(serve, save):
    """Each file takes one page of 2 MiB, so those that are read at once may well fit."""
    small, late = save(b"n\n1\n", "small.csv"), save(b"n\n0.5\n", "late.csv")
    with serve("--user-gpu-buffers", "160M") as (_, socket), cleave.Client(socket) as client:
        assert len(client.read_csv([small] * 80, device="cuda")) == 80
        assert sum(map(len, client.scan_csv([small] * 100, device="cuda"))) == 100
        # The rows of a wrong guess do not count against those that replace them.
        table = client.read_csv([small] * 60 + [late], device="cuda")
        assert table.to("cpu")["n"].tolist() == [1] * 60 + [0.5]
        with pytest.raises(cleave.LimitError, match=r"scan_csv.*--user-gpu-buffers"):
            client.read_csv([small] * 81, device="cuda")
