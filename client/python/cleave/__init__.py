"""Reads tables, finds records and runs transducers, on the GPU or the CPU, through `cleaved`.

table = cleave.read_csv("rows.csv")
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
    WriteError,
)
from ._job import Job
from ._library import lib as _lib
from ._options import Options
from ._report import Report
from ._results import Faults, Output, Positions, RecordBuffers, Records
from ._shards import Shards
from ._table_jobs import Scan
from ._tables import Column, Table, TableBatch
from ._text import read_text

__version__: str = _lib.cleave_version().decode()

read_csv = _shared.read_csv
scan_csv = _shared.scan_csv
read_json = _shared.read_json
scan_json = _shared.scan_json
split = _shared.split
records = _shared.records
transduce = _shared.transduce
check = _shared.check
shard = _shared.shard
stream = _shared.stream
summarize = _shared.summarize
load = _shared.load

__all__ = [
    "Batch",
    "Buffer",
    "CancelledError",
    "Client",
    "Column",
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
    "Scan",
    "Shards",
    "Table",
    "TableBatch",
    "UnavailableError",
    "UsageError",
    "WriteError",
    "check",
    "combine",
    "load",
    "read_csv",
    "read_json",
    "read_text",
    "records",
    "scan_csv",
    "scan_json",
    "shard",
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
    if name in ("dask", "polars"):  # each needs its library, and so is loaded only when it is used
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
