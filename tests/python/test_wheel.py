"""The wheel is all that a user needs. tests/scripts/checkout_test installs from a git URL."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "client/python"
BINARIES = ("bin/cleaved", "bin/cleave", "lib/libcleave.so.0")

# Ubuntu 22.04 has libuv 1.43. These came after it.
NEWER_LIBUV = (
    r"\buv_(available_parallelism|get_available_memory|clock_gettime|cpumask_size|metrics_info"
    r"|getrusage_thread|os_get_(passwd2|group)|pipe_(bind|connect)2"
    r"|thread_([gs]et(affinity|priority|name)|getcpu|detach))\b"
)


def test_installed_wheel_runs_the_main_job(prefix, tmp_path):
    def run(*command, **environment):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    pip = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
    build = ("wheel", "--no-build-isolation", "--no-deps", "--no-index", PACKAGE)
    run(*pip, *build, **os.environ, CLEAVE_PREFIX=prefix)
    (wheel,) = tmp_path.glob("cleave-*.whl")
    run(*pip, "install", "--no-deps", "--no-index", "--target", "site", wheel)

    symbols = run("readelf", "--wide", "--dyn-syms", *(prefix / b for b in BINARIES), **os.environ)
    glibc = max(map(int, re.findall(r"@GLIBC_2\.(\d+)", symbols)))
    assert f"-manylinux_2_{glibc}_" in wheel.name
    assert (tmp_path / "site/cleave/share/doc/cleave/NOTICES").is_file()

    (tmp_path / "rows.csv").write_bytes(b'a,b\n1,"x\ny"\n')
    job = "import cleave; print(cleave.Client(private=True).split('rows.csv', format='csv'))"
    assert run(sys.executable, "-c", job, PYTHONPATH="site") == "[ 0  4 12]\n"
    assert run("site/bin/cleave", "--version", PYTHONPATH="site").startswith("cleave ")


def test_every_linked_library_has_a_notice():
    declared = (ROOT / "deploy/bazel/BUILD").read_text()
    archives = dict(re.findall(r'"(\w+)": \["([\w-]+)"\]', declared)) | {"libuv": "uv"}
    users = [*ROOT.glob("daemon/**/BUILD"), *ROOT.glob("kernels/**/BUILD"), ROOT / "client/BUILD"]
    used = re.findall(r'"//deploy/bazel:(\w+)"', "".join(path.read_text() for path in users))
    linked = {archives[name] for name in used if name in archives} | {"protobuf-c", "cudart_static"}
    notices = (ROOT / "deploy/NOTICES").read_text()
    assert len(linked) >= 7
    assert [name for name in linked if f"(lib{name}.a)" not in notices] == []


def test_daemon_calls_no_libuv_that_is_too_new():
    sources = ROOT.glob("daemon/**/*.[ch]")
    assert [path for path in sources if re.search(NEWER_LIBUV, path.read_text())] == []


def test_the_daemons_help_and_the_packages_description_name_tables(prefix):
    usage = subprocess.check_output([prefix / "bin/cleaved", "--help"], text=True)
    assert "tables" in usage.split("\n\n")[0]
    project = PACKAGE / "pyproject.toml"
    assert re.search(r"^description = .*tables", project.read_text(), re.MULTILINE)
