"""The wheel is all that a user needs. tests/scripts/checkout_test installs from a git URL."""

import os
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "client/python"


def test_installed_wheel_runs_the_main_job(prefix, tmp_path):
    def run(*command, **environment):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    pip = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
    build = ("wheel", "--no-build-isolation", "--no-deps", "--no-index", PACKAGE)
    run(*pip, *build, **os.environ, CLEAVE_PREFIX=prefix)
    (wheel,) = tmp_path.glob("cleave-*.whl")
    run(*pip, "install", "--no-deps", "--no-index", "--target", "site", wheel)

    (tmp_path / "rows.csv").write_bytes(b'a,b\n1,"x\ny"\n')
    job = "import cleave; print(cleave.Client(private=True).split('rows.csv', format='csv'))"
    assert run(sys.executable, "-c", job, PYTHONPATH="site") == "[ 0  4 12]\n"
    assert run("site/bin/cleave", "--version", PYTHONPATH="site").startswith("cleave ")
