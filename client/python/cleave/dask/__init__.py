"""Reads shared files and object storage into Dask, in blocks that hold whole records.

Each worker uses its own host's daemon, as `cleave.split` would there.
"""

from ._bags import read_records
from ._csv import read_csv
from ._jsonl import read_jsonl

__all__ = ["read_csv", "read_jsonl", "read_records"]
