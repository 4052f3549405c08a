"""Times one reader on the CSV file that is stdin: python_rows.py ROW SOCKET REPEATS.

It prints the number of rows and the median seconds, or nothing if the reader is not installed.
"""

import importlib
import importlib.util
import statistics
import sys
import time

PATH = "/dev/stdin"
NAME, SOCKET, REPEATS = sys.argv[1:]


def cleave_stream(cleave):
    """Reads every offset, as the C client's row does."""
    rows = -1
    for batch in cleave.stream(PATH, format="csv", engine="cuda"):
        if len(batch.values):
            assert batch.values.max() == batch.values[-1]
            rows += len(batch.values)
    return rows


def cleave_split(cleave):
    """Gathers the offsets into one array."""
    return len(cleave.split(PATH, format="csv")) - 1


def pyarrow_column(pyarrow):
    """The least that pyarrow can be asked for: one column, as bytes."""
    csv = importlib.import_module("pyarrow.csv")
    return csv.read_csv(
        pyarrow.memory_map(PATH),
        csv.ReadOptions(autogenerate_column_names=True, block_size=16 << 20),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(include_columns=["f0"], column_types={"f0": pyarrow.binary()}),
    ).num_rows


def duckdb_count(duckdb):
    """Counts rows, with the dialect given so that nothing is sniffed."""
    columns = dict.fromkeys("abcde", "varchar")
    dialect = "auto_detect = false, header = false, delim = ',', quote = '\"', escape = '\"'"
    duckdb.sql("set enable_progress_bar = false")
    query = f"select count(*) from read_csv('{PATH}', {dialect}, columns = {columns})"
    return duckdb.sql(query).fetchall()[0][0]


# A peer takes seconds on a warm file, so one run is enough.
PACKAGE, READER, RUNS = {
    "python-stream": ("cleave", cleave_stream, 1 + int(REPEATS)),
    "python-split": ("cleave", cleave_split, 1 + int(REPEATS)),
    "pyarrow": ("pyarrow", pyarrow_column, 1),
    "duckdb": ("duckdb", duckdb_count, 1),
}[NAME]

if importlib.util.find_spec(PACKAGE):
    package = importlib.import_module(PACKAGE)
    subject = package.Client(SOCKET) if PACKAGE == "cleave" else package
    counts, seconds = set(), []
    for _ in range(RUNS):
        start = time.perf_counter()
        counts.add(READER(subject))
        seconds.append(time.perf_counter() - start)
    (count,) = counts
    print(count, statistics.median(seconds[1:] or seconds))
