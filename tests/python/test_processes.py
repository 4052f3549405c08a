"""Threads, forks, signals and the garbage collector."""

import _thread
import concurrent.futures
import ctypes
import gc
import mmap
import os
import pickle
import select
import signal
import sys
import threading
import time
from itertools import chain

import numpy as np
import pytest

import cleave
from cleave._finalizers import call
from cleave._library import lib

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

LINES = b"x\n" * 4_000_000


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


@pytest.mark.parametrize(
    ("data", "result", "options"),
    [
        (LINES, "offsets", {"chunk_size": "64K"}),
        (LINES, "output_bytes_and_indexes", {"chunk_size": "64K", "machine": "newlines"}),
        (LINES[:16000], "offsets", {}),  # it comes through the socket
    ],
    ids=["values", "both", "inline"],
)
def test_batch_keeps_its_bytes_in_a_forked_child(data, result, options):
    batches = iter(cleave.stream(data, result, **options))
    batch = next(batches)
    values, output = batch.values.copy(), batch.data.copy()
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.read(reader, 1)
        os._exit(not (np.array_equal(batch.values, values) and np.array_equal(batch.data, output)))
    assert np.array_equal(batch.values, values)
    del batch
    total = len(values) + sum(len(later.values) for later in batches)
    os.write(writer, b".")
    os.close(reader), os.close(writer)
    assert os.waitpid(child, 0)[1] == 0
    assert total == (len(data) // 2 + 1 if result == "offsets" else len(data))


def half_read_job(client):
    batches = iter(client.stream(LINES, chunk_size="64K"))
    return batches, next(batches)


@pytest.mark.parametrize(
    "make",
    [
        lambda client: client.stream(LINES),
        half_read_job,
        lambda client: client.buffer(100, device="cpu"),
        lambda client: cleave.Client(),
    ],
    ids=["job", "half-read job", "buffer", "client"],
)
def test_no_finalizer_runs_python_code(make):
    """Ctrl-C is raised in Python code alone, and would be lost there."""
    called = []
    with cleave.Client() as client:
        thing = make(client)
        gc.collect()
        sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code))
        del thing
        sys.setprofile(None)
    # A generator is resumed to be closed, but goes straight to its end.
    assert {code.co_name for code in called} <= {"__iter__"}


def test_ctrl_c_on_the_way_into_the_supply_callback_is_raised(monkeypatch):
    next_batch = lib.cleave_next

    def interrupted(*arguments):
        lib.cleave_wait(client._connection.pointer, -1, ctypes.c_void_p(), None)  # for the sizes
        monkeypatch.undo()
        # No bytecode runs between these two, so the signal is first seen in the callback.
        return list(chain(call(_thread.interrupt_main), call(next_batch, *arguments)))[1]

    with cleave.Client() as client:
        monkeypatch.setattr(lib, "cleave_next", interrupted)
        with pytest.raises(KeyboardInterrupt):
            client.split(b"a\nb\n", device="cpu")
        assert np.asarray(client.split(b"a\nb\n", device="cpu")).tolist() == [0, 2, 4]


def test_failure_in_the_supply_callback_is_the_job_s(serve):
    with serve("--no-gpu") as (_, socket), cleave.Client(socket) as client:
        with pytest.raises(cleave.UnavailableError):
            client.split(b"a\nb\n", device="cuda")
        assert client.split(b"a\nb\n", count=True) == 2


def test_leaving_the_loop_stops_the_job(serve):
    with serve("--no-gpu") as (_, socket), cleave.Client(socket) as client:
        with mmap.mmap(-1, 40 << 20) as memory:  # it cannot be closed while a job holds it
            job = client.stream(memory, delimiter="\0", chunk_size="64K")
            batch = next(iter(job))
        wait_until(lambda: 'cleave_jobs{state="running"} 0' in client.status("prometheus"))
        assert batch.values[:3].tolist() == [0, 1, 2]
        assert job.report.format == "delimited"


def test_no_thread_waits_while_it_holds_the_lock(pipe, monkeypatch):
    """Nor does it spin, though a job that nobody reads has news."""
    timeouts, polls, next_batch, poll = set(), [], lib.cleave_next, select.poll

    def spy(job, timeout, *rest):
        timeouts.add(timeout)
        return next_batch(job, timeout, *rest)

    class Poll:
        def __init__(self):
            self.poller = poll()
            self.register = self.poller.register

        def poll(self, timeout):
            polls.append(self.poller.poll(timeout))

    monkeypatch.setattr(lib, "cleave_next", spy)
    monkeypatch.setattr(select, "poll", Poll)
    outlet, inlet = pipe
    with cleave.Client() as client, concurrent.futures.ThreadPoolExecutor() as pool:
        unread = client.stream(LINES, "records", chunk_size="64K")
        waiting = pool.submit(client.split, outlet, count=True)
        wait_until(lambda: [] in polls)
        assert client.split(b"a\nb\n", count=True) == 2
        assert b"".join(batch.records.data.tobytes() for batch in unread) == LINES
        inlet.close()
        assert waiting.result() == 0
    assert timeouts == {0}


def test_threads_get_their_own_batches_in_order():
    def offsets(width):
        data = (b"x" * (width - 1) + b"\n") * 100_000
        return np.concatenate([batch.values for batch in cleave.stream(data, chunk_size="16K")])

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        for width, found in enumerate(pool.map(offsets, range(1, 19)), 1):
            assert np.array_equal(found, np.arange(100_001) * width)


def test_closing_a_job_wakes_its_reader(pipe):
    job = cleave.stream(pipe[0])
    threading.Timer(0.05, job.close).start()
    with pytest.raises(cleave.UsageError, match="closed"):
        list(job)


@pytest.mark.parametrize("source", [b"a\n", LINES], ids=["small", "large"])
def test_deadline_fires_though_the_daemon_is_stopped(serve, source):
    with serve("--no-gpu") as (daemon, socket), cleave.Client(socket) as client:
        unconnected = pickle.loads(pickle.dumps(client))
        daemon.send_signal(signal.SIGSTOP)
        os.waitpid(daemon.pid, os.WUNTRACED)
        for each in (client, unconnected):
            with pytest.raises(cleave.DeadlineError):
                each.split(source, deadline=0.05)
        daemon.send_signal(signal.SIGCONT)
        for each in (client, unconnected):
            assert each.split(b"a\nb\n", count=True, deadline=60) == 2
