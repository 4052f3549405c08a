"""cleave.dask on a cluster of processes, where two daemons stand for two hosts."""

import json
import os
import signal

import pandas as pd
import pytest

import cleave
from samples import csv_rows

distributed = pytest.importorskip("distributed")

ROWS = csv_rows(40000)


@pytest.fixture(scope="module")
def cluster(serve):
    with serve("--no-gpu") as (_, first), serve("--no-gpu") as (_, second):
        workers = {
            name: {
                "cls": distributed.Nanny,
                "options": {"nthreads": 1, "host": "127.0.0.1", "env": {"CLEAVE_SOCKET": socket}},
            }
            for name, socket in enumerate([first, first, second])
        }
        options = {"host": "127.0.0.1", "port": 0, "dashboard_address": None}
        scheduler = {"cls": distributed.Scheduler, "options": options}
        with (
            distributed.SpecCluster(workers, scheduler) as spec,
            distributed.Client(spec) as client,
        ):
            client.wait_for_workers(len(workers))
            yield first, second


@pytest.fixture
def path(tmp_path):
    (tmp_path / "rows.csv").write_bytes(b"id,note,score\n" + b"".join(ROWS))
    return tmp_path / "rows.csv"


def bytes_read(socket):
    return json.loads(cleave.Client(socket).status("json"))["cpu_bytes"]


def test_each_daemon_reads_a_share(cluster, path):
    before = [bytes_read(socket) for socket in cluster]
    bag = cleave.dask.read_records(path, blocksize="16K", format="csv", header=True)
    assert bag.compute() == ROWS
    shares = [bytes_read(socket) - size for socket, size in zip(cluster, before, strict=True)]
    assert min(shares) > 0
    assert sum(shares) < 3 * path.stat().st_size  # once to summarise, and once to split


def test_frame_survives_a_killed_worker(cluster, path, tmp_path):
    def die_once(partition):
        if 20000 in partition.index and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return partition

    frame = cleave.dask.read_csv(path, blocksize="50K")
    result = frame.map_partitions(die_once, meta=frame).compute()
    assert (tmp_path / "died").exists()
    pd.testing.assert_frame_equal(result, pd.read_csv(path))
