"""The command's output files, where the system fails it."""

import os
import subprocess

import pytest

# The file's owner cannot be kept, so the result is copied over its bytes, and then the disk fails.
FAULTS = """
#include <errno.h>
int fchown(int fd, int owner, int group) { return errno = EPERM, -1; }
int fsync(int fd) { static int calls; return calls++ ? errno = EIO, -1 : 0; }
"""


def test_result_is_kept_if_copying_it_over_the_file_fails(prefix, save, tmp_path):
    path, faults = save(b"a\nb\n"), tmp_path / "faults.so"
    try:
        os.chown(path, -1, os.getegid() + 1)
    except OSError:
        pytest.skip("needs the right to change a file's group")
    subprocess.run(
        ["cc", "-shared", "-fPIC", save(FAULTS.encode(), "a.c"), "-o", faults], check=True
    )
    command = [prefix / "bin/cleave", "split", "--records", "--range", "2:", "-o", path, path]
    environment = {**os.environ, "LD_PRELOAD": str(faults)}
    ending = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    [draft] = tmp_path.glob(".cleave-*")
    assert ending.returncode == 1 and f"kept in {draft}" in ending.stderr
    assert draft.read_bytes() == b"b\n"
