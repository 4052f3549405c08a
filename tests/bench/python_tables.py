"""Times one reader of a whole table, on a folder or the file that is stdin.

python_rows.c runs it. It prints the seconds, the number of rows, and for Cleave each column's
hash. It prints nothing if the reader is not installed.
"""

import argparse
import ctypes
import functools
import importlib
import importlib.util
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

# A file that has no name is reached through the descriptor.
STDIN = "/dev/stdin"

Reader = Callable[[], Any]

# As in table_digest.h and failure.h.
Digest = ctypes.c_uint64 * 17


class Failure(ctypes.Structure):
    _fields_ = (("kind", ctypes.c_int), ("message", ctypes.c_char * 448))


def digest_of(table: Any) -> list[int]:
    """The number of rows and each column's hash, by the benchmark's own C code."""
    library = ctypes.CDLL(str(Path(__file__).with_name("libtable_digest.so")))
    pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
    pointer_in.restype, pointer_in.argtypes = ctypes.c_void_p, (ctypes.py_object, ctypes.c_char_p)
    library.table_digest_add_stream.restype = ctypes.c_bool

    capsule, digest, failure = table.__arrow_c_stream__(), Digest(), Failure()
    stream = ctypes.c_void_p(pointer_in(capsule, b"arrow_array_stream"))
    if not library.table_digest_add_stream(digest, stream, ctypes.byref(failure)):
        sys.exit(failure.message.decode())
    return list(digest)


def time_runs(read: Reader, settings: argparse.Namespace, warm_ups: int) -> tuple[list[float], Any]:
    """Gives the times after the warm-ups, and the last table. All must be of one size."""
    seconds: list[float] = []
    sizes, table = set(), None
    while not seconds[warm_ups:] or (
        len(seconds) <= settings.repeats and sum(seconds[warm_ups:]) < settings.seconds
    ):
        table = None  # freeing the last one is not timed
        start = time.perf_counter()
        table = read()
        seconds.append(time.perf_counter() - start)
        sizes.add(len(table))
    if len(sizes) > 1:
        sys.exit(f"wrong result: the runs gave {sorted(sizes)} rows")
    return seconds[warm_ups:], table


def is_json(table: str) -> bool:
    return table.endswith(".jsonl")


def options_of(settings: argparse.Namespace) -> dict[str, Any]:
    options = {"engine": settings.engine, "deadline": settings.deadline_ms / 1000}
    if settings.chunk_size:
        options["chunk_size"] = settings.chunk_size
    return options


def time_cleave(cleave: Any, settings: argparse.Namespace) -> list[float]:
    options, client = options_of(settings), cleave.Client(settings.socket)
    read = client.read_json if is_json(settings.table) else client.read_csv
    seconds, table = time_runs(lambda: read(settings.source, **options), settings, warm_ups=1)
    return [statistics.median(seconds), *digest_of(table)]


def time_cleave_dask(cleave: Any, settings: argparse.Namespace) -> list[float]:
    """The frame has dates as text, so it is checked after a cast to a table's types."""
    os.environ["CLEAVE_SOCKET"] = settings.socket
    pyarrow, frames = map(importlib.import_module, ("pyarrow", "cleave.dask"))
    read = functools.partial(frames.read_csv, settings.source, **options_of(settings))
    seconds, frame = time_runs(lambda: read().compute(), settings, warm_ups=1)
    with cleave.scan_csv(settings.source) as scan:
        table = pyarrow.Table.from_pandas(frame, preserve_index=False).cast(scan.schema)
    return [statistics.median(seconds), *digest_of(table)]


def read_by_dask(_dask: Any, _table: str, source: str) -> Reader:
    frames = importlib.import_module("dask.dataframe")
    return lambda: frames.read_csv(source).compute()


def read_by_polars(polars: Any, table: str, source: str) -> Reader:
    if is_json(table):
        return lambda: polars.read_ndjson(source)
    return lambda: polars.read_csv(source, try_parse_dates=True)


def read_by_duckdb(duckdb: Any, table: str, source: str) -> Reader:
    """Into a table of its own, which needs no pyarrow. It is freed with the result."""
    function = "read_ndjson" if is_json(table) else "read_csv"

    def read() -> Any:
        database = duckdb.connect()
        database.sql("set enable_progress_bar = false")
        database.sql(f"create table loaded as from {function}('{source}')")
        return database.table("loaded")

    return read


def read_by_pyarrow(pyarrow: Any, table: str, source: str) -> Reader:
    """Line ends in values slow it, so it is told of them only where they are."""
    if is_json(table):
        module = importlib.import_module("pyarrow.json")
        read = module.read_json
    else:
        module = importlib.import_module("pyarrow.csv")
        options = module.ParseOptions(newlines_in_values=table == "reviews.csv")
        read = functools.partial(module.read_csv, parse_options=options)
    if source == STDIN:
        return lambda: read(source)

    # Its datasets do not know the suffix .zst, and can hang on JSON with few cores.
    read_one = functools.partial(read, read_options=module.ReadOptions(use_threads=False))
    pool = ThreadPoolExecutor(pyarrow.cpu_count())
    folder = Path(source).parent
    return lambda: pyarrow.concat_tables(
        pool.map(read_one, sorted(folder.iterdir())), promote_options="permissive"
    )


def time_peer(peer: Any, settings: argparse.Namespace) -> list[float]:
    """A peer takes seconds, so it may have only one run. Its best one counts."""
    readers = {
        "polars": read_by_polars,
        "duckdb": read_by_duckdb,
        "pyarrow": read_by_pyarrow,
        "dask": read_by_dask,
    }
    read = readers[settings.reader](peer, settings.table, settings.source)
    seconds, table = time_runs(read, settings, warm_ups=0)
    return [min(seconds), len(table)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("reader", "table", "socket", "engine"):
        parser.add_argument(name)
    for name in ("repeats", "seconds", "chunk_size", "deadline_ms"):
        parser.add_argument(name, type=int)
    parser.add_argument("folder", nargs="?")
    settings = parser.parse_args()
    settings.source = f"{settings.folder}/*" if settings.folder else STDIN
    packages = settings.reader.split("+")
    if all(map(importlib.util.find_spec, packages)):
        own = {"cleave": time_cleave, "cleave+dask": time_cleave_dask}
        print(*own.get(settings.reader, time_peer)(importlib.import_module(packages[0]), settings))


main()
