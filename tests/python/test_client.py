"""Errors, threads, signals, forks and lost daemons."""

import concurrent.futures
import gc
import multiprocessing
import os
import pickle
import signal
import threading

import pytest

import cleave


def test_error_has_position_and_cause():
    with pytest.raises(cleave.InputError) as caught:
        cleave.split(b"1\n[1,]\n", format="jsonl", invalid="fail")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.position, error.reason) == (2, "syntax")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"format": "xml"}, "xml"),
        ({"skip_lines": -1}, "skip_lines"),
        ({"chunk_size": 2**64}, "chunk_size"),
        ({"spans": True, "count": True}, "only one"),
        ({"format": "csv", "delimiter": "x"}, "delimiter"),
    ],
)
def test_bad_option_is_named(options, words):
    with pytest.raises(cleave.UsageError, match=words):
        cleave.split(b"a", **options)


def test_misspelt_keyword():
    with pytest.raises(TypeError, match="'separator'"):
        cleave.split(b"a", seperator=";")


def test_deadline(pipe):
    with pytest.raises(cleave.DeadlineError):
        cleave.split(pipe[0], deadline=0.05)


def test_waiting_job_lets_other_threads_run(pipe):
    outlet, inlet = pipe
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        waiting = pool.submit(cleave.split, outlet, count=True)
        counts = pool.map(lambda n: cleave.split(b"x\n" * n, count=True), range(100))
        assert list(counts) == list(range(100))
        inlet.write(b"a\nb\n")
        inlet.close()
        assert waiting.result() == 2


def test_ctrl_c_stops_a_job_and_the_client_goes_on(pipe):
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        cleave.split(pipe[0])
    assert cleave.split(b"a\nb", count=True) == 2


def count_lines(count):
    return cleave.split(b"x\n" * count, count=True)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_leave_the_parent_s_job_alone(pipe):
    outlet, inlet = pipe
    job = cleave.stream(outlet, "records")
    with multiprocessing.get_context("fork").Pool(3) as pool:
        assert pool.map(count_lines, range(30)) == list(range(30))
    inlet.write(b"a\nb\n")
    inlet.close()
    assert [record for batch in job for record in batch.records] == [b"a\n", b"b\n"]


def test_lost_daemon_fails_the_job_and_a_new_one_serves(serve, pipe):
    with serve("--no-gpu") as (daemon, socket):
        client = cleave.Client(socket)
        job = client.stream(pipe[0])
        daemon.kill()
        daemon.wait()
        with pytest.raises(cleave.UnavailableError):
            list(job)
        with serve("--no-gpu", socket=socket):
            assert client.split(b"a\nb", count=True) == 2


def test_private_daemon():
    with cleave.Client(private=True) as client:
        assert client.split(b"a\nb", count=True) == 2
        assert "json-minify" in client.machines()
    with pytest.raises(cleave.UsageError, match="closed"):
        client.split(b"a")


def test_half_read_job_in_a_cycle_of_garbage():
    cycle = [iter(cleave.stream(b"a\n" * 3_000_000, "records"))]
    cycle.append(cycle)
    next(cycle[0])
    del cycle
    gc.collect()
    assert cleave.split(b"a\n", count=True) == 1


def test_client_answers_questions(tmp_path):
    with cleave.Client() as client:
        assert "json-minify" in client.machines()
        (tmp_path / "mine").write_text(client.show_machine("json-minify"))
        assert bytes(client.transduce(b"[ 1 ]", tmp_path / "mine")) == b"[1]"
        assert client.dot_machine(tmp_path / "mine").startswith("digraph")
        assert "# TYPE cleave_jobs gauge" in client.status("prometheus")
