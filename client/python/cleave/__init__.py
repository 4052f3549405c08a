"""Finds the records in data and runs transducers, on the GPU or the CPU, through `cleaved`.

offsets = cleave.split("rows.csv", format="csv")

The functions are the methods of one `Client` that all threads share.
"""

import importlib
import types

from ._batches import Batch
from ._buffers import Buffer
from ._client import Client, combine
from ._client import shared as _shared
from ._errors import (
    CancelledError,
    DeadlineError,
    Error,
    InputError,
    InputWarning,
    LimitError,
    ProtocolError,
    ReadError,
    UnavailableError,
    UsageError,
)
from ._job import Job
from ._library import lib as _lib
from ._options import Options
from ._report import Report
from ._results import Faults, Output, Positions, RecordBuffers, Records
from ._text import read_text

__version__: str = _lib.cleave_version().decode()

split = _shared.split
records = _shared.records
transduce = _shared.transduce
check = _shared.check
stream = _shared.stream
summarize = _shared.summarize
load = _shared.load

__all__ = [
    "Batch",
    "Buffer",
    "CancelledError",
    "Client",
    "DeadlineError",
    "Error",
    "Faults",
    "InputError",
    "InputWarning",
    "Job",
    "LimitError",
    "Options",
    "Output",
    "Positions",
    "ProtocolError",
    "ReadError",
    "RecordBuffers",
    "Records",
    "Report",
    "UnavailableError",
    "UsageError",
    "check",
    "combine",
    "load",
    "read_text",
    "records",
    "split",
    "stream",
    "summarize",
    "transduce",
]

# Tracebacks and pickles name the classes as users do.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__


def __getattr__(name: str) -> types.ModuleType:
    if name == "dask":  # it needs Dask, and so is loaded only when it is used
        return importlib.import_module(".dask", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
