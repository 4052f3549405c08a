"""A FUSE mount without `allow_other`, read by a daemon of another user."""

import fcntl
import gzip
import os
import shutil
import subprocess
import sys
import time

import pytest

import cleave

LINE = b"123456,abcdefgh\n"
COUNT = 1 << 19
TEXT = LINE * COUNT


@pytest.fixture(scope="module")
def mount(tmp_path_factory):
    if os.geteuid() != 0 or not os.access("/dev/fuse", os.W_OK) or not shutil.which("bindfs"):
        pytest.skip("needs root, /dev/fuse and bindfs")
    files, folder = tmp_path_factory.mktemp("files"), tmp_path_factory.mktemp("mount")
    with subprocess.Popen(["bindfs", "-f", "--no-allow-other", files, folder]) as server:
        while not folder.is_mount():
            if server.poll() is not None:
                pytest.skip("needs the right to mount")
            time.sleep(0.01)
        yield folder
        server.terminate()


@pytest.fixture(scope="module")
def client(mount, serve):
    # It differs by its group, which FUSE tells apart too, and so can still reach the build.
    flags = ("--no-gpu", "--ring-size", "64K")
    with serve(*flags, group=65534) as (_, socket), cleave.Client(socket) as connected:
        yield connected


@pytest.fixture
def path(mount, request):
    (mount / request.node.name).write_bytes(TEXT)
    return mount / request.node.name


def read_while(client, path, change):
    """The ring is so small that the job is still under way when the file changes."""
    with client.stream(path, "records") as job:
        batches = iter(job)
        next(batches)
        with open(path, "r+b") as file:
            change(file)
        for _ in batches:
            pass


def test_mount_hides_the_status_from_others(path):
    with open(path) as file:
        ending = subprocess.run(["stat", "-"], stdin=file, group=65534, capture_output=True)
    assert ending.returncode != 0


def test_jobs_read_it(client, path, mount):
    (mount / "rows.csv.gz").write_bytes(gzip.compress(TEXT, 1))
    descriptors = len(os.listdir("/proc/self/fd"))
    assert client.split(path, count=True) == COUNT
    assert client.split([path, mount / "rows.csv.gz"], format="csv", count=True) == 2 * COUNT
    assert len(os.listdir("/proc/self/fd")) <= descriptors
    assert len(client.read_csv(path, header=False)) == COUNT


def test_append_does_no_harm(client, path):
    read_while(client, path, lambda file: os.pwrite(file.fileno(), LINE, len(TEXT)))


CHANGES = {
    "a byte outside the sample": lambda file: os.pwrite(file.fileno(), b"x", 1 << 20 | 20001),
    "a larger file": lambda file: file.write(b"x" + TEXT),
    "a byte and an append": lambda file: [
        os.pwrite(file.fileno(), b"x", at) for at in (20001, len(TEXT))
    ],
    "a smaller file": lambda file: file.truncate(len(TEXT) - 1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_rewrite_fails_the_job(client, path, change):
    os.utime(path, (0, 0))
    with pytest.raises(cleave.ReadError, match="changed while it was read"):
        read_while(client, path, CHANGES[change])


def test_caller_keeps_its_lock(client, path):
    probe = "import fcntl; fcntl.lockf(0, fcntl.LOCK_EX | fcntl.LOCK_NB)"
    with open(path, "r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        assert client.split(file, count=True) == COUNT
        other = subprocess.run([sys.executable, "-c", probe], stdin=file, capture_output=True)
    assert b"BlockingIOError" in other.stderr


def test_mount_of_a_user_namespace_needs_a_daemon_there(mount, serve, tmp_path, monkeypatch):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("needs user and mount namespaces")
    monkeypatch.chdir(tmp_path)
    os.mkdir("files")
    os.mkdir("mount")
    (tmp_path / "files/data").write_bytes(TEXT)
    mounted = """bindfs --no-allow-other files mount && trap 'umount mount' EXIT && "$@" """
    jobs = """import cleave, sys
for client in cleave.Client(private=True), cleave.Client(sys.argv[1]):
    print(client.split("mount/data", count=True))"""
    with serve("--no-gpu", group=65534) as (_, socket):
        command = [*unshare, "sh", "-c", mounted, "sh", sys.executable, "-c", jobs, socket]
        ending = subprocess.run(command, capture_output=True, text=True)
    assert ending.stdout == f"{COUNT}\n"
    assert "run cleaved there too" in ending.stderr
