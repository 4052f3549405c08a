"""URLs as sources: each result must be that of the same bytes in a local file."""

import functools
import gc
import gzip
import http.server
import random
import subprocess
import tempfile
import threading
import zipfile

import pyarrow
import pytest

import cleave
from cleave import _remote
from cleave._client import shared
from cleave._options import options_to_c
from cleave._table_jobs import read_table
from cleave._table_options import csv_options_to_c, json_options_to_c

K = 1 << 10


def make_csv(size):
    """Quoted fields look like rows, so a wrong state at a range's start shows."""
    rng = random.Random(1)
    rows = (b'%d,"%s"\n' % (i, b"7,x\n" * rng.randrange(40)) for i in range(size // 87))
    return b"id,note\n" + b"".join(rows)


def make_jsonl(size):
    rng = random.Random(2)
    return b"".join(
        b'{"id":%d,"t":"%s"}\n' % (i, b"y" * rng.randrange(160)) for i in range(size // 100)
    )


CSV, JSONL = make_csv(3000 * K), make_jsonl(3000 * K)


@pytest.fixture
def both(s3, save):
    """Stores bytes in both places, and gives a function that compares a call's results."""

    def store(data, name):
        url, path = s3.put(name, data), save(data, name)

        def same(call, view=list, **options):
            s3.sent.clear()
            given = call(url, storage_options=s3.options, **options)
            assert view(given) == view(call(path, **options))
            return given

        return same

    return store


def test_every_function_takes_a_url(both, s3):
    same = both(CSV, "rows.csv")
    assert same(cleave.records, header=True).report.format == "csv"
    assert sum(s3.sent) == len(CSV) and len(s3.sent) > 3
    same(cleave.split, header=True)
    assert len(same(cleave.split, parts=7)) == 8
    same(cleave.split, int, count=True)
    same(cleave.check)
    same(cleave.summarize, bytes)
    same(cleave.transduce, bytes, machine="csv-to-tsv")
    same(cleave.stream, pyarrow.table, result="spans")
    same(cleave.load, lambda buffer: cleave.records(buffer).data.tobytes(), device="cpu")
    same(cleave.read_text, lambda rows: rows, delimiter="x")
    same(cleave.read_csv, pyarrow.table)
    same(cleave.scan_csv, pyarrow.table, types={"*": str})
    both(gzip.compress(JSONL, 1), "rows.jsonl.gz")(cleave.scan_json, pyarrow.table)
    assert not both(b"", "empty.csv")(cleave.records)


def test_types_of_a_scan_come_from_past_a_pipe_s_sample(s3):
    data = gzip.compress(b"a,b\n" + (b"1," + b"x" * 1022 + b"\n") * 66_000 + b"0.5,y\n", 1)
    with cleave.scan_csv(s3.put("late.csv.gz", data), storage_options=s3.options) as scan:
        assert scan.types["a"] == "float64"
    data = gzip.compress((b'{"a":"' + b"x" * 1015 + b'"}\n') * 66_000 + b'{"b":1}\n', 1)
    url = s3.put("late.jsonl.gz", data)
    with cleave.scan_json(url, types={"*": str}, storage_options=s3.options) as scan:
        assert scan.column_names == ["a", "b"]


@pytest.mark.parametrize("offset", [0, 300 * K, 1500 * K + 17, len(JSONL) - 99, 5000 * K])
def test_range_of_lines_fetches_little_more_than_itself(both, s3, offset):
    given = both(JSONL, "rows.jsonl")(cleave.records, range=(offset, 100 * K))
    assert sum(s3.sent) <= 500 * K
    assert given.report.input_size == len(JSONL)


def test_ranges_of_csv_go_by_their_carries(both, s3):
    same, ranges = both(CSV, "rows.csv"), [(at, 701 * K) for at in range(0, len(CSV), 701 * K)]
    summaries = [same(cleave.summarize, bytes, range=span, header=True) for span in ranges]
    for span, carry in zip(ranges, cleave.combine(summaries), strict=False):
        same(cleave.records, range=span, carry=carry, header=True)
        assert sum(s3.sent) <= 1100 * K
    same(cleave.split, range=ranges[2], carry=cleave.combine(summaries)[2], header=True, parts=3)


@pytest.mark.parametrize(
    ("data", "name"), [(CSV, "a.csv"), (JSONL, "a.jsonl")], ids=["csv", "json"]
)
def test_table_of_a_range_fetches_little_more_than_itself(both, s3, data, name):
    """As a worker reads its block."""
    same, is_csv = both(data, name), name == "a.csv"
    summary = same(cleave.summarize, bytes, range=(0, 1500 * K), header=is_csv)

    def read_block(source, **keywords):
        options = (csv_options_to_c if is_csv else json_options_to_c)(keywords, "cpu", whole=True)
        block = options_to_c({"range": (1500 * K, 100 * K), "carry": cleave.combine([summary])[1]})
        options.range, options.carry = block.range, block.carry
        return read_table(shared._connect(), source, options, "cpu")

    assert len(same(read_block, pyarrow.table)) > 900
    assert sum(s3.sent) <= 500 * K


LONG = b"a\n" * 400 * K + b"b" * 1500 * K + b"\n" + b"c\n" * 400 * K
HOSTILE = {
    "no carry": (CSV, {"format": "csv"}),
    "loose quotes": (CSV, {"format": "csv", "quoting": "loose"}),
    "groups": (JSONL, {"format": "lines", "lines_per_record": 7}),
    "long head": (JSONL, {"format": "lines", "skip_lines": 20_000}),
    "long record": (LONG, {"format": "lines"}),
    "run of a delimiter": (LONG, {"delimiter": "bbbbbbb"}),
    "delimiter of zeros": (LONG, {"delimiter": b"\0"}),
    "compressed": (gzip.compress(JSONL, 0), {"format": "jsonl"}),
    "decoded": (LONG.replace(b"a", b"\xe9"), {"format": "lines", "encoding": "latin-1"}),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_range_never_depends_on_bytes_that_were_not_fetched(both, case):
    data, options = HOSTILE[case]
    same = both(data, "data")
    for offset in (790 * K + 1, 2250 * K + 1):
        same(cleave.split, lambda spans: spans.tolist(), range=(offset, 99 * K), **options)


def test_fault_in_a_range_has_its_true_line_or_none(both, s3):
    data, span = JSONL + b"oops\n" + JSONL, (len(JSONL) - K, 2 * K)
    both(data, "a.jsonl")(cleave.check, lambda faults: faults.details, range=span, explain=True)
    with pytest.raises(cleave.InputError, match=r"a\.jsonl: the record that starts") as caught:
        cleave.records(f"{s3.url}/a.jsonl", range=span, invalid="fail", storage_options=s3.options)
    assert caught.value.position == len(JSONL)


@pytest.mark.filterwarnings("ignore::cleave.InputWarning")
def test_globs_folders_and_lists(s3, save, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for key in ("d/_SUCCESS", "d/.a.csv", "d/_temporary/a.csv"):
        s3.put(key, b"junk\nx\n")
    s3.put("d/", b"")
    s3.put("d/empty.csv", b"")
    first, last = s3.put("d/a.csv", b"n\n1\n"), s3.put("d/z/b.csv.gz", gzip.compress(b"n\n2.5\n"))

    def read(source):
        table = cleave.read_csv(source, source_column="file", storage_options=s3.options)
        return [tuple(row.values()) for row in table.to_arrow().to_pylist()]

    for source in ("d", "d/", "d/**/*.csv*"):
        assert read(f"{s3.url}/{source}") == [(1, first), (2.5, last)]
    local = save(b"n\n3\n", "c.csv")
    assert read([last, local, f"{s3.url}/d/a*"]) == [(2.5, last), (3, str(local)), (1, first)]
    bad = s3.put("d/b.csv", b"n\n1\n2\n3,4\n")  # a new file shows at once
    with pytest.raises(cleave.InputError, match=f"^{bad}: line 4"):
        read(f"{s3.url}/d/*.csv")
    assert cleave.check(f"{s3.url}/d", header=True, storage_options=s3.options).files == [bad]
    for missing in ("none.csv", "d/*.tsv"):
        with pytest.raises(FileNotFoundError):
            read([first, f"{s3.url}/{missing}"])
    gc.collect()
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("call", [cleave.records, cleave.read_json])
def test_object_that_is_replaced_fails_the_job(s3, monkeypatch, call):
    url, read_range = s3.put("a.jsonl", JSONL), _remote.RemoteFile._read_range

    def replace_first(file, start, end):
        if start > 0:
            s3.put("a.jsonl", JSONL.replace(b"y", b"z"))
        return read_range(file, start, end)

    monkeypatch.setattr(_remote.RemoteFile, "_read_range", replace_first)
    with pytest.raises(cleave.ReadError, match=f"{url}: the input changed"):
        call(url, storage_options=s3.options)


def test_requests_run_side_by_side_and_only_a_few_ahead():
    meeting, taken = threading.Barrier(2), []

    def calls():
        for i in range(100):
            taken.append(i)
            yield lambda i=i: (i >= 2 or meeting.wait(60) >= 0) and i

    results = (result for result in _remote.in_order(calls(), None) if result is not None)
    for i, result in enumerate(results):
        assert result == i and len(taken) <= i + 8
    assert len(taken) == 100


def test_deadline_ends_a_stalled_download(s3, monkeypatch):
    url, over = s3.put("a.csv", b"a\n1\n"), threading.Event()
    monkeypatch.setattr(_remote.RemoteFile, "_read_range", lambda *_: over.wait() and b"")
    try:
        for call in (cleave.read_csv, cleave.records):
            with pytest.raises(cleave.DeadlineError):
                call(url, storage_options=s3.options, deadline=0.2)
    finally:
        over.set()


def test_file_systems_with_one_connection(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.jsonl", JSONL)
    url = f"zip://a.jsonl::file://{tmp_path}/a.zip"
    for span in (None, (2000 * K, K)):
        given = cleave.records(url, range=span)
        assert given.report.format == "jsonl"
        assert list(given) == list(cleave.records(JSONL, format="jsonl", range=span))


def test_web_server_that_ignores_ranges(save, tmp_path, monkeypatch):
    path = save(JSONL, "a.jsonl")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.jsonl?key=1"
        try:
            for options in ({"parts": 3}, {"range": (2000 * K, K)}):
                given = cleave.split(url, **options)
                assert given.report.format == "jsonl"
                assert given.tolist() == cleave.split(path, **options).tolist()
        finally:
            server.shutdown()


def test_command_says_how_to_pipe_a_url(prefix):
    command = [prefix / "bin/cleave", "table", "s3://bucket/a.csv"]
    ending = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ending.returncode == 2 and "aws s3 cp URL - | cleave" in ending.stderr
