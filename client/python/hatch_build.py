"""Puts libcleave and the programs into the wheel.

It builds them with deploy/install, unless CLEAVE_PREFIX names a folder that has been installed to.
"""

from __future__ import annotations

import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The library looks for the daemon in its ../bin.
BINARIES = ("lib/libcleave.so.0", "bin/cleaved", "bin/cleave")
CARRIED = (*BINARIES, "share/doc/cleave/NOTICES")


def least_glibc(binaries: list[Path]) -> tuple[int, int]:
    """The newest version that any of their symbols asks for."""
    headers = subprocess.check_output(["objdump", "--private-headers", *binaries], text=True)
    return max((int(a), int(b)) for a, b in re.findall(r" GLIBC_(\d+)\.(\d+)", headers))


class CarryBinaries(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # that runs from the checkout, with CLEAVE_LIBRARY
            return
        self._scratch = tempfile.TemporaryDirectory()
        prefix = Path(os.environ.get("CLEAVE_PREFIX") or self._build(self._scratch.name)).resolve()
        build_data["force_include"].update({str(prefix / p): f"cleave/{p}" for p in CARRIED})

        # ctypes needs no Python ABI, and the binaries need only the C library.
        major, minor = least_glibc([prefix / p for p in BINARIES])
        build_data["tag"] = f"py3-none-manylinux_{major}_{minor}_{platform.machine()}"
        build_data["pure_python"] = False

    def _build(self, prefix: str) -> str:
        deploy = Path(self.root).resolve().parents[1] / "deploy"
        try:
            environment = {**os.environ, "DESTDIR": ""}
            subprocess.run([deploy / "install", "--prefix", prefix], env=environment, check=True)
        finally:
            subprocess.run([deploy / "bazel" / "run", "shutdown"], check=False)
        return prefix
