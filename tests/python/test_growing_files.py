"""Files that grow during a job: an append does no harm, and with any rewrite it fails the job."""

import contextlib
import os
import threading

import numpy as np
import pytest

import cleave

ROW, COUNT = b"account_x,1234567\n", 1_000_000


@pytest.mark.parametrize("patch", [b"1234567", b"1234576"], ids=["same", "swapped digits"])
def test_a_patch_and_an_append_fail_only_if_bytes_differ(serve, save, engine, patch):
    """The ring is so small that the job is still under way when the file changes."""
    path = save(ROW * COUNT)
    fails = pytest.raises(cleave.ReadError, match="changed while it was read")
    with (
        serve("--ring-size", "64K") as (_, socket),
        cleave.Client(socket) as client,
        contextlib.nullcontext() if patch in ROW else fails,
        client.stream(path, "records", engine=engine) as job,
    ):
        batches = iter(job)
        next(batches)
        with open(path, "r+b") as file:
            os.pwrite(file.fileno(), patch, 2000 * len(ROW) + ROW.index(b"1"))
            os.pwrite(file.fileno(), ROW, COUNT * len(ROW))
        for _ in batches:
            pass


def test_a_log_that_grows_all_the_time_is_read(save, engine):
    more = b"x,1234567890123\n"  # its size divides a page's, so no append shows in part
    path = save(more * COUNT, "log.csv")
    is_over = threading.Event()

    def append():
        with open(path, "ab", buffering=0) as file:
            while not is_over.wait(0.0005):
                file.write(more)

    appender = threading.Thread(target=append)
    appender.start()
    try:
        for chunk_size in ("4K", "64K", None):
            table = cleave.read_csv(
                path, names=["a", "n"], header=False, chunk_size=chunk_size, engine=engine
            )
            assert len(table) >= COUNT and np.all(table["n"] == 1234567890123)
    finally:
        is_over.set()
        appender.join()
