"""The benchmark's rows that run in Python get the right answers, on inputs too small to time."""

import csv
import os
import subprocess
import sys
from pathlib import Path

TABLES = ("items", "trips", "reviews", "events", "docs")


def verdicts_of(rows: str, folder: Path) -> dict[str, str]:
    """Runs these rows on tables that are kept in the folder. $CLEAVE_BENCH is where it runs."""
    report = folder / "rows.tsv"
    flags = ["--table-size", "2M", "--repeats", "1", "--keep", folder, "--tsv", report]
    command = ["tests/bench/bench", "--rows", rows, "--python", sys.executable, *flags]
    # On many threads, pyarrow often fails to infer the nested types of so small a JSON file.
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    subprocess.run(command, cwd=os.environ["CLEAVE_BENCH"], env=environment, check=False)
    with report.open(newline="") as file:
        return {row["row"]: row["verdict"] for row in csv.DictReader(file, delimiter="\t")}


def test_tables_are_judged_against_the_peers(tmp_path: Path) -> None:
    verdicts = verdicts_of("peer-*,load-*-host,load-*-cpu,load-small-files,load-dask", tmp_path)
    for table in (*TABLES, "gzip-shards", "zstd-shards", "small-files"):
        for peer in ("polars", "duckdb", "pyarrow"):
            assert verdicts[f"peer-{table}-{peer}"] == ""
    rows = [f"{table}-{place}" for table in TABLES for place in ("host", "cpu")]
    for row in (*rows, "gzip-shards-cpu", "zstd-shards-cpu", "small-files", "dask"):
        assert verdicts[f"load-{row}"] in ("goal", "must", "SHORT")


def test_one_wrong_cell_fails_its_row_alone(tmp_path: Path) -> None:
    assert verdicts_of("load-items-cpu", tmp_path) == {"load-items-cpu": ""}
    kept = tmp_path / "items.csv"
    kept.write_bytes(kept.read_bytes().replace(b",TRUCK,", b",TRACK,", 1))
    assert verdicts_of("load-items-cpu,load-dask,load-trips-cpu", tmp_path) == {
        "load-items-cpu": "FAILED: wrong result: column 'mode' differs",
        "peer-dask": "",
        "load-dask": "FAILED: wrong result: column 'mode' differs",
        "load-trips-cpu": "",
    }


def test_one_wrong_nested_value_fails(tmp_path: Path) -> None:
    assert verdicts_of("load-events-cpu", tmp_path) == {"load-events-cpu": ""}
    kept = tmp_path / "events.jsonl"
    kept.write_bytes(kept.read_bytes().replace(b'"n":7}', b'"n":8}', 1))
    assert verdicts_of("load-events-cpu", tmp_path) == {
        "load-events-cpu": "FAILED: wrong result: column 'items' differs"
    }
