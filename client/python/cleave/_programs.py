"""The commands `cleave` and `cleaved`, which become the programs that the wheel carries."""

from __future__ import annotations

import os
import signal
import sys
from typing import NoReturn

from ._library import PACKAGE


def _become(name: str) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
    os.execv(PACKAGE / "bin" / name, [name, *sys.argv[1:]])


def cleave() -> NoReturn:
    _become("cleave")


def cleaved() -> NoReturn:
    _become("cleaved")
