"""Daemons for the tests. $CLEAVE_LIBRARY names the library of an installed Cleave."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import cleave


@pytest.fixture(scope="session")
def prefix():
    return Path(os.environ["CLEAVE_LIBRARY"]).parents[1]


@pytest.fixture(scope="session")
def serve(prefix):
    """A context manager that runs a daemon, and gives its process and its socket."""

    @contextlib.contextmanager
    def serving(*flags, socket=None, **how):
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
            socket = socket or os.path.join(folder, "socket")
            command = [prefix / "bin/cleaved", "--socket", socket, *flags]
            with subprocess.Popen(command, **how) as daemon:
                try:
                    while not _accepts(socket):
                        assert daemon.poll() is None
                        time.sleep(0.01)
                    yield daemon, socket
                finally:
                    daemon.kill()

    return serving


def _accepts(socket):
    with contextlib.suppress(cleave.UnavailableError), cleave.Client(socket):
        return True
    return False


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_raises():
    """A shell starts its background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def shared_daemon(serve):
    with serve("--workers", "4") as (_, socket):
        os.environ["CLEAVE_SOCKET"] = socket
        yield


@pytest.fixture(scope="session")
def s3_server():
    from s3_server import S3Server  # it takes a second to load

    with pytest.MonkeyPatch.context() as patch, S3Server(patch) as server:
        yield server


@pytest.fixture
def s3(s3_server):
    """A new bucket on a real S3 server."""
    return s3_server.make_bucket()


@pytest.fixture
def gpu():
    try:
        cleave.split(b"a\n", engine="cuda")
    except cleave.UnavailableError as error:
        pytest.skip(f"needs a GPU: {error}")


@pytest.fixture(params=["cpu", "cuda"])
def engine(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    with open(reader, "rb", buffering=0) as outlet, open(writer, "wb", buffering=0) as inlet:
        yield outlet, inlet


@pytest.fixture
def save(tmp_path):
    def saved(data, name="data"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return saved


def pytest_unconfigure(config):
    """Ends with the totals, in the form that tests/run adds up."""
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
