"""What a host imposes: control groups, `ulimit -f` and core dumps."""

import json
import os
import re
import resource
import shlex
import signal
import subprocess
import sys

import pytest

import cleave

M = 1 << 20
CORES = min(len(os.sched_getaffinity(0)), 32)
V2 = "30 20 0:26 / {top} rw shared:4 - cgroup2 cgroup2 rw"
V1 = """
31 20 0:27 {root} {{top}}/set rw - cgroup cgroup rw,cpuset
32 20 0:28 {root} {{top}}/cpu rw - cgroup cgroup rw,cpu,cpuacct
33 20 0:29 {root} {{top}}/memory rw shared:1 master:2 - cgroup cgroup rw,memory
34 20 0:30 / {{top}}/unified rw - cgroup2 cgroup2 rw"""
IN_V1 = "4:cpuset:/other\n3:memory:/pod/job\n2:cpu,cpuacct:/pod/job\n0::/"
V1_UNLIMITED = 9223372036854771712

# /proc/self/cgroup, /proc/self/mountinfo, and the groups' files. Each allows 1 core and 400M.
LIMITED = {
    "container": ("0::/", V2, {"cpu.max": "50000 100000", "memory.max": 400 * M}),
    "limits above the group": (
        "0::/a/b:c/d",
        V2,
        {
            "a/cpu.max": "100000 100000",
            "a/memory.max": 900 * M,
            "a/b:c/memory.high": 400 * M,
            "a/b:c/d/cpu.max": "800000 100000",
            "a/b:c/d/memory.max": "max",
        },
    ),
    "version 1 beside version 2": (
        IN_V1,
        V1.format(root="/"),
        {
            "cpu/pod/cpu.cfs_quota_us": 20000,
            "cpu/pod/cpu.cfs_period_us": 20000,
            "cpu/pod/job/cpu.cfs_quota_us": -1,
            "cpu/pod/job/cpu.cfs_period_us": 100000,
            "memory/pod/memory.limit_in_bytes": 400 * M,
            "memory/pod/job/memory.limit_in_bytes": V1_UNLIMITED,
        },
    ),
    "version 1 with only the group mounted": (
        IN_V1,
        V1.format(root="/pod/job"),
        {
            "cpu/cpu.cfs_quota_us": 1000,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": V1_UNLIMITED,
            "memory/memory.stat": f"cache 1\nhierarchical_memory_limit {400 * M}",
        },
    ),
}
TIGHT = {"cpu.max": "1000 100000", "memory.max": 100 * M}
UNLIMITED = {
    "no limit": ("0::/", V2, {"cpu.max": "max 100000", "memory.max": "max"}),
    "a quota rounds up": ("0::/", V2, {"cpu.max": f"{CORES * 1000 - 999} 1000"}),
    "another's group": ("0::/ab", V2.replace(" / ", " /a "), TIGHT),
    "outside the namespace": ("0::/../b", V2, TIGHT),
    "nonsense": ("0::/\n\n:\nx", f" - \n1 - cgroup2\n{V2}", {"cpu.max": "1 0", "memory.max": ""}),
}


@pytest.fixture
def confined(tmp_path):
    """Gives the start of a command whose process sees made-up control groups."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("needs user and mount namespaces")

    def confine(groups, mounts, files):
        top = tmp_path / "control groups"
        for name, text in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(f"{text}\n")
        (tmp_path / "cgroup").write_text(groups + "\n")
        (tmp_path / "mountinfo").write_text(
            mounts.format(top=str(top).replace(" ", "\\040")) + "\n"
        )
        script = 'for f in cgroup mountinfo; do mount --bind "$0/$f" /proc/$$/$f; done; exec "$@"'
        return [*unshare, "sh", "-ec", script, str(tmp_path)]

    return confine


def defaults_of(*daemon):
    text = subprocess.check_output([*daemon, "--help"], text=True)
    found = dict(re.findall(r"^  --(\S+) .*\((\w+)\)$", text, re.MULTILINE))
    return found["workers"], found["memory"], found["user-host-buffers"]


@pytest.mark.parametrize("case", LIMITED)
def test_defaults_obey_control_groups(confined, prefix, case):
    assert defaults_of(*confined(*LIMITED[case]), prefix / "bin/cleaved") == ("1", "200M", "100M")


@pytest.mark.parametrize("case", UNLIMITED)
def test_other_groups_change_nothing(confined, prefix, case):
    free = defaults_of(*confined("", "", {}), prefix / "bin/cleaved")
    assert defaults_of(*confined(*UNLIMITED[case]), prefix / "bin/cleaved") == free


def test_private_daemon_obeys_control_groups(confined, prefix, save, monkeypatch):
    start = confined("0::/", V2, {"cpu.max": "1000 1000", "memory.max": 2048 * M})
    command = shlex.join([*start, str(prefix / "bin/cleaved")])
    wrapper = save(f'#!/bin/sh\nexec {command} "$@"\n'.encode(), "cleaved")
    wrapper.chmod(0o755)
    monkeypatch.setenv("CLEAVE_DAEMON", str(wrapper))
    with cleave.Client(private=True) as client:
        status = json.loads(client.status("json"))
    assert (status["workers"], status["memory_limit_bytes"]) == (1, 1024 * M)


def test_client_obeys_control_groups(confined):
    script = "from cleave._library import lib as l\n"
    script += "print([l.cleave_python_cores(), l.cleave_python_memory()])"
    seen = subprocess.check_output([*confined(*LIMITED["container"]), sys.executable, "-c", script])
    assert json.loads(seen) == [1, 400 * M]


def test_jobs_fit_a_limit_on_file_size(serve):
    text = b"a line\n" * (2 * M)
    with serve("--no-gpu") as (daemon, socket), cleave.Client(socket) as client:
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (M, M))
        assert len(client.split(text)) == 2 * M + 1
        with pytest.raises(cleave.LimitError, match="ulimit -f"):
            client.load(text, device="cpu")
        assert client.split(b"a\n", count=True) == 1


def test_soft_limit_on_file_size_is_lifted(prefix):
    script = 'ulimit -S -f 1 && unset CLEAVE_SOCKET && seq 100000 | "$0" split - | wc -l'
    if os.path.exists("/run/cleave/cleaved.sock"):
        pytest.skip("the command would use the system's daemon")
    assert subprocess.check_output(["sh", "-c", script, prefix / "bin/cleave"]) == b"100001\n"


@pytest.mark.parametrize("flags", [[], ["--allow-dumps"]])
def test_crash_leaves_a_dump_only_if_allowed(serve, tmp_path, monkeypatch, flags):
    with open("/proc/sys/kernel/core_pattern") as file:
        is_kept_here = re.fullmatch(r"[^|@/]+", file.read())
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    if not is_kept_here or most != resource.RLIM_INFINITY:
        pytest.skip("needs a host that writes cores into the working folder")
    monkeypatch.chdir(tmp_path)
    with serve("--no-gpu", *flags) as (daemon, _):
        resource.prlimit(daemon.pid, resource.RLIMIT_CORE, (M, most))
        daemon.send_signal(signal.SIGABRT)
        daemon.wait()
    assert bool(list(tmp_path.iterdir())) == bool(flags)
