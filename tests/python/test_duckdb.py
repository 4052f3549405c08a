"""DuckDB finds tables, scans and other results by the names of variables."""

import io
import subprocess

import duckdb
import pyarrow as pa
import pytest

import cleave

COUNT = 20_000
DATA = b"n,word\n" + b"".join(b"%d,w%d\n" % (i, i % 3) for i in range(COUNT))


@pytest.mark.parametrize("read", [cleave.read_csv, cleave.scan_csv])
def test_queries_repeat(read, save):
    rows = read(save(DATA), chunk_size="8K")
    for _ in range(2):
        assert duckdb.sql("select n from rows limit 1").fetchall() == [(0,)]
        assert duckdb.sql("select count(*) from rows where word = 'w0'").fetchall() == [(6667,)]
        joined = duckdb.sql("select count(*) from rows a join rows b on a.n = b.n + 1")
        assert joined.fetchall() == [(COUNT - 1,)]
    assert len(rows.to_arrow()) == rows.report.count == COUNT


def test_readings_of_a_scan_are_independent_and_end_with_it():
    scan = cleave.scan_csv(DATA + b"bad\n", chunk_size="8K", invalid="skip", rejects=True)
    first = iter(scan)
    begun = len(next(first))
    assert sum(map(len, scan)) == begun + sum(map(len, first)) == COUNT
    assert list(scan.rejects) == [b"bad\n"]
    readings = [iter(scan), iter(scan)]
    assert all(len(next(reading)) for reading in readings)
    scan.close()
    for reading in (*readings, scan):
        with pytest.raises(cleave.UsageError, match="closed"):
            list(reading)


def test_scan_that_cannot_repeat_fails_rather_than_give_other_rows(save):
    with subprocess.Popen(["cat", save(DATA)], stdout=subprocess.PIPE) as cat:
        for source in (io.BytesIO(DATA), f"/dev/fd/{cat.stdout.fileno()}"):
            rows = cleave.scan_csv(source)
            assert duckdb.sql("select count(*) from rows").fetchall() == [(COUNT,)]
            with pytest.raises(duckdb.Error, match="only once"):
                duckdb.sql("select count(*) from rows").fetchall()
    rows = cleave.scan_csv(save(DATA))
    rows.to_arrow()
    save(b"word,n\nw,1\n")
    with pytest.raises(cleave.ReadError, match="columns changed"):
        rows.to_arrow()


TEXT = b"1\n[\n22\n"
RESULTS = {
    "offsets": (lambda: cleave.split(TEXT), [(0,), (2,), (4,), (7,)]),
    "spans": (lambda: cleave.split(TEXT, spans=True), [(0, 2), (2, 4), (4, 7)]),
    "no spans": (lambda: cleave.split(b"", spans=True), []),
    "records": (lambda: cleave.records(TEXT, strip=True), [(b"1",), (b"[",), (b"22",)]),
    "faults": (lambda: cleave.check(TEXT, format="jsonl"), [(2, "truncated")]),
    "output": (lambda: cleave.transduce(b" 1", "json-minify", indexes=True), [(49, 1)]),
    "job": (lambda: cleave.stream(TEXT, "spans"), [(0, 2), (2, 4), (4, 7)]),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_becomes_arrow(name):
    run, expected = RESULTS[name]
    result = run().to_arrow()
    assert isinstance(result, pa.Table)
    assert duckdb.sql("select * from result").fetchall() == expected
