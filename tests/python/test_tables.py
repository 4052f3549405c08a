"""`read_csv` and `scan_csv` on the host: keywords, sources, consumers and lifetimes."""

import _thread
import concurrent.futures
import contextlib
import datetime
import decimal
import gc
import gzip
import io
import os
import pathlib
import pickle
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import pytest

import cleave
from cleave._lending import loan_count
from cleave._library import lib
from samples import numbered_csv

pa, compute = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.compute")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

SMALL = b'id,price,day,note\n1,2.5,2024-01-31,a\n2,,2024-02-29,"b,\n"\n'
ROWS = {
    "id": [1, 2],
    "price": [2.5, None],
    "day": [datetime.date(2024, 1, 31), datetime.date(2024, 2, 29)],
    "note": ["a", "b,\n"],
}
COUNT = 1_500_000


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Enough for helper threads, huge pages and several turns of small chunks."""
    path = tmp_path_factory.mktemp("tables") / "large.csv"
    path.write_bytes(numbered_csv(COUNT))
    return path


def valid(result):
    table = pa.table(result)
    table.validate(full=True)
    return table


def assert_numbered(table, count=COUNT):
    assert np.array_equal(table["id"], np.arange(count))
    assert np.array_equal(table["fare"], np.arange(count) + 0.25)
    assert table["word"][-1].as_py() == f"w{count - 1}"
    assert compute.utf8_ltrim(table["word"], "w").equals(table["id"].cast(pa.string()))


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


def has_no_helpers():
    names = set()
    for path in pathlib.Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # it has ended
            names.add(path.read_text())
    return "cleave-copy\n" not in names


both = pytest.mark.parametrize("read", [cleave.read_csv, cleave.scan_csv], ids=["read", "scan"])


def test_table_describes_itself(engine):
    table = cleave.read_csv(SMALL, engine=engine)
    assert (len(table), table.report.count, table.report.engine) == (2, 2, engine)
    assert table.types == {"id": "int64", "price": "float64", "day": "date", "note": "string"}
    assert table.schema == valid(table).schema == table.to_arrow().schema
    assert table.column_names == table.schema.names
    assert repr(table).startswith("cleave.Table(rows=2, columns=4, device='cpu')\n")
    assert table.to_arrow().to_pydict() == table.to_polars().to_dict(as_series=False) == ROWS
    assert table.to_pandas()["note"].tolist() == ROWS["note"]


def test_pandas_gets_large_integers_among_nulls_whole():
    data = b"id,size,n,k\n-9007199254740993,18446744073709551615,1,a\n,,,b\n"
    frame = cleave.read_csv(data, types={"size": "uint64"}).to_pandas()
    assert [str(kind) for kind in frame.dtypes[:3]] == ["Int64", "UInt64", "float64"]
    assert [int(frame[name][0]) for name in ("id", "size")] == [-(2**53) - 1, 2**64 - 1]
    assert frame.isna().sum().tolist() == [1, 1, 1, 0]


@both
def test_consumers_take_it(read):
    duckdb, polars = pytest.importorskip("duckdb"), pytest.importorskip("polars")
    assert valid(read(SMALL)).to_pydict() == ROWS
    assert polars.DataFrame(read(SMALL)).to_dict(as_series=False) == ROWS
    rows = read(SMALL)  # noqa: F841, as DuckDB finds it by its name
    assert duckdb.sql("select * from rows").fetchall() == list(zip(*ROWS.values(), strict=True))


@both
@pytest.mark.parametrize("chunk_size", [None, "64K"])
def test_large_table_is_exact(read, large, engine, chunk_size):
    assert_numbered(valid(read(large, engine=engine, chunk_size=chunk_size)))
    wait_until(has_no_helpers)


@both
def test_duckdb_reads_on_its_own_threads(read, large):
    duckdb = pytest.importorskip("duckdb")
    rows = read(large, chunk_size="256K")  # noqa: F841
    assert duckdb.sql("select sum(id) from rows").fetchall() == [(COUNT * (COUNT - 1) // 2,)]


def test_exports_share_their_memory(large):
    table = cleave.read_csv(large)
    firsts = [each["id"].chunk(0) for each in (table.to_arrow(), pa.table(table))]
    firsts.append(table.to_polars()["id"].get_chunks()[0].to_arrow())
    assert len({first.buffers()[1].address for first in firsts}) == 1


@both
def test_keywords_are_the_flags(read):
    result = read(
        b"1;1.200;01/02/2024;?;x\n2;-;-;3\n",
        separator=";",
        header=False,
        names=list("abcde"),
        columns=("d", "c", "b", "a"),
        types={"a": str},
        null=["-", "?"],
        pad=True,
        decimal=",",
        thousands=True,
        date_order="dmy",
    )
    assert valid(result).to_pylist() == [
        {"d": None, "c": datetime.date(2024, 2, 1), "b": 1200, "a": "1"},
        {"d": 3, "c": None, "b": None, "a": "2"},
    ]
    days = read(b"day\n31|01|24\nnil\n", date_format="%d|%m|%y", null="nil", separator=",")
    assert valid(days)["day"].to_pylist() == [datetime.date(2024, 1, 31), None]


def test_header_has_three_values():
    with pytest.raises(cleave.Error, match="--no-header"):
        cleave.read_csv(b"1,2\n3,4\n", header=None)
    assert cleave.read_csv(b"1,2\n3,4\n", header=True).column_names == ["1", "2"]
    assert len(cleave.read_csv(b"1,2\n3,4\n", header=False)) == 2


def test_types_can_be_a_pyarrow_schema():
    moment = datetime.datetime(2024, 1, 31, 12)
    columns = [
        (pa.bool_(), "1", True),
        *((kind, "7", 7) for kind in (pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint64())),
        *((kind, "0.5", 0.5) for kind in (pa.float32(), pa.float64())),
        (pa.decimal128(9, 2), "1.10", decimal.Decimal("1.10")),
        (pa.date32(), "2024-01-31", moment.date()),
        *((pa.timestamp(unit), "2024-01-31 12:00", moment) for unit in ("us", "ns")),
        (pa.timestamp("us", "UTC"), "2024-01-31 12:00Z", moment.replace(tzinfo=datetime.UTC)),
        (pa.string(), "007", "007"),
        (pa.binary(), "8", b"8"),
    ]
    schema = pa.schema((f"c{i}", column[0]) for i, column in enumerate(columns))
    text = f"{','.join(schema.names)}\n{','.join(column[1] for column in columns)}\n".encode()
    table = cleave.read_csv(text, types=schema)
    assert table.schema == schema
    assert list(valid(table).to_pylist()[0].values()) == [column[2] for column in columns]
    assert cleave.read_csv(text, types=table.types).schema == schema
    assert cleave.read_csv(text, types={"*": str, "c1": np.int32}).types["c1"] == "int32"


@pytest.mark.parametrize(
    ("keywords", "kind", "words"),
    [
        ({"columns": "id"}, cleave.UsageError, "a list of names"),
        ({"columns": ["a\0b"]}, cleave.UsageError, "a list of names"),
        ({"columns": ["nowhere"]}, cleave.Error, "nowhere"),
        ({"types": ["int64"]}, cleave.UsageError, "a dict"),
        ({"types": {"id": pa.uint8()}}, cleave.UsageError, "int64"),
        ({"invalid": "keep"}, cleave.UsageError, "'null'"),
        ({"device": "tpu"}, cleave.UsageError, "'cuda'"),
        ({"colums": ["id"]}, TypeError, "did you mean 'columns'"),
    ],
)
def test_bad_keywords_say_what_fits(keywords, kind, words):
    with pytest.raises(kind, match=words):
        cleave.read_csv(SMALL, **keywords)


@both
def test_bad_rows_are_set_aside(read):
    text, options = b"id,word\n1,a\nx,b\n3\n4,d\n", {"types": {"id": int}, "header": True}
    result = read(text, invalid="skip", rejects=True, explain=True, **options)
    assert valid(result)["id"].to_pylist() == [1, 4]
    assert list(result.rejects) == [b"x,b\n", b"3\n"]
    assert list(result.faults) == [(12, "type"), (16, "fields")]
    assert [detail.split(": ")[:2] for detail in result.details] == [["3", "type"], ["4", "fields"]]
    result = read(text, invalid="null", **options)
    assert valid(result)["id"].to_pylist() == [1, None, 4]
    assert (result.report.bad_count, result.report.nulled_count) == (1, 1)


def test_bad_value_is_an_error_behind_the_good_rows(save):
    path = save(b"id\n1\n2\nx\n", "ids.csv")
    with pytest.raises(cleave.InputError, match=r"ids\.csv: .*line 4") as caught:
        cleave.read_csv(path, types={"id": int})
    assert caught.value.reason == "type"
    lengths = []
    with pytest.raises(cleave.InputError, match="line 4"):
        lengths.extend(map(len, cleave.scan_csv(path, types={"id": int})))
    assert sum(lengths) == 2
    with pytest.raises(pa.ArrowInvalid, match=r"ids\.csv: .*line 4"):
        pa.table(cleave.scan_csv(path, types={"id": int}))


def test_scan_that_fails_before_its_schema_says_so_each_time():
    scan = cleave.scan_csv(SMALL, columns=["nowhere"])
    for use in (lambda: scan.types, lambda: list(scan), scan.__arrow_c_stream__):
        with pytest.raises(cleave.Error, match="nowhere"):
            use()


@both
def test_each_warning_is_raised_once(read):
    with pytest.warns(cleave.InputWarning) as caught:
        valid(read(b"day,n\n01/02/2024,1\n,\n03/04/2024,2\n"))
    texts = [str(warning.message) for warning in caught]
    assert len(texts) == 2
    assert "--date-order" in "".join(texts) and "--empty keep" in "".join(texts)


def test_guess_that_was_wrong_leaves_no_warning(save):
    path = save(b"day,n\n" + b"01/02/2024,1\n" * 2_000_000 + b"13/02/2024,1\n")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert cleave.read_csv(path).types["day"] == "date"


@both
def test_late_value_changes_a_type(read, large, save):
    table = valid(read(save(large.read_bytes() + b"x,0.5,w\n")))
    assert table.schema.field("id").type == pa.string()
    assert table["id"].slice(0, COUNT).cast(pa.int64()).to_numpy().tolist() == list(range(COUNT))


@both
def test_empty_inputs(read):
    assert valid(read(b"")).shape == (0, 0)
    assert valid(read(b"a,b\n")).shape == (0, 2)


@both
def test_long_row_and_many_columns(read):
    cell = "0123456789" * 6_000_000
    assert valid(read(f"a,b\n1,{cell}\n2,x\n".encode()))["b"].to_pylist() == [cell, "x"]
    names = [f"c{i}" for i in range(16384)]
    wide = read(f"{','.join(names)}\n{','.join(map(str, range(16384)))}\n".encode())
    assert list(valid(wide).to_pylist()[0].items()) == list(zip(names, range(16384), strict=True))


@both
@pytest.mark.parametrize(
    "make",
    [
        lambda path: str(path),
        lambda path: path.read_bytes(),
        lambda path: path.open("rb"),
        lambda path: io.BytesIO(path.read_bytes()),
        lambda path: io.StringIO(path.read_text()),
        lambda path: gzip.compress(path.read_bytes(), 1),
        lambda path: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(path.read_bytes(), 1))),
        lambda path: cleave.load(path, device="cpu"),
    ],
    ids=["path", "bytes", "file", "BytesIO", "StringIO", "gzip", "reader", "buffer"],
)
def test_any_source(read, make, save):
    assert_numbered(valid(read(make(save(numbered_csv(30000))))), 30000)


@pytest.fixture(scope="module")
def late_text(tmp_path_factory):
    """Its last value lies beyond what an input that is read only once goes by."""
    path = tmp_path_factory.mktemp("tables") / "late.csv"
    path.write_bytes(b"n,word\n" + (b"1," + b"w" * 997 + b"\n") * 70_000 + b"x,w\n")
    return path


def test_read_spools_a_pipe_and_scan_does_not(late_text):
    with subprocess.Popen(["cat", late_text], stdout=subprocess.PIPE) as cat:
        assert cleave.read_csv(cat.stdout).types["n"] == "string"
    with subprocess.Popen(["cat", late_text], stdout=subprocess.PIPE) as cat:
        scan = cleave.scan_csv(cat.stdout, invalid="skip")
        assert (sum(map(len, scan)), scan.types["n"], scan.report.bad_count) == (70_000, "int64", 1)


@pytest.mark.parametrize("spools", [False, True])
def test_types_come_from_all_of_memory(late_text, monkeypatch, spools):
    if spools:
        monkeypatch.setattr("cleave._spool._MOST_COPIED_FOR_SCAN", 1 << 20)
    assert cleave.scan_csv(late_text.read_bytes()).types["n"] == "string"


def test_spooling_obeys_the_deadline_and_reports_the_reader_s_failure(pipe):
    with pytest.raises(cleave.DeadlineError):
        cleave.read_csv(pipe[0], deadline=0.05)

    class Broken:
        def read(self, size):
            return b"" if size == 0 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        cleave.read_csv(Broken())


def test_column_is_an_array_of_its_own(large):
    table = cleave.read_csv(large, types={"fare": "float32"})
    np.from_dlpack(table["id"])[:] = 0
    assert np.array_equal(table["id"], np.arange(COUNT))
    assert table["fare"].dtype == np.float32 and table["fare"][-1] == COUNT - 0.75
    assert cleave.read_csv(b"a\n", types={"a": int})["a"].shape == (0,)


def test_column_that_is_no_tensor_is_an_error():
    table = cleave.read_csv(SMALL)
    with pytest.raises(cleave.InputError, match="'price' is null in 1 of 2 rows"):
        table["price"]
    with pytest.raises(cleave.UsageError, match="'day' has type date"):
        table["day"]
    with pytest.raises(KeyError, match="'id', 'price'"):
        table["nowhere"]
    with pytest.raises(cleave.UsageError, match="to_arrow"):
        pickle.dumps(table)


def test_scan_gives_record_batches(large):
    scan = cleave.scan_csv(large, chunk_size="1M")
    scan.__arrow_c_stream__()  # a stream that is not read takes nothing
    assert scan.schema.names == ["id", "fare", "word"] and scan.report.header.startswith(b"id")
    batches = [pa.record_batch(batch) for batch in scan]
    assert len(batches) > 1 and scan.report.count == COUNT
    assert_numbered(pa.Table.from_batches(batches))


def test_scan_lends_all_batches_that_are_not_kept(large):
    gc.collect()
    loans = [loan_count() for batch in cleave.scan_csv(large, chunk_size="1M") if len(batch) > 9999]
    assert set(loans) == {1} and loan_count() == 0
    kept = [pa.table(cleave.scan_csv(large, columns=["id"])) for _ in range(8)]
    assert 0 < loan_count() <= 8
    del kept
    assert loan_count() == 0


def test_leaving_the_loop_stops_the_scan(serve, pipe):
    with serve("--no-gpu") as (_, socket), cleave.Client(socket) as client:
        with subprocess.Popen(["yes", "1,2"], stdout=subprocess.PIPE) as endless:
            scan = client.scan_csv(endless.stdout, header=False, types={"*": int})
            batch = next(iter(scan))
            wait_until(lambda: 'cleave_jobs{state="running"} 0' in client.status("prometheus"))
            endless.kill()
        assert batch["column2"][0] == 2 and scan.report.format == "csv"
        waiting = client.scan_csv(pipe[0])
        threading.Timer(0.05, waiting.cancel).start()
        with pytest.raises(cleave.CancelledError):
            list(waiting)


@both
def test_rows_outlive_client_and_daemon(read, serve, large):
    with serve("--no-gpu") as (_, socket), cleave.Client(socket) as client:
        result = getattr(client, read.__name__)(large)
        parts = [result] if read == cleave.read_csv else list(result)
    capsules = [part.__arrow_c_stream__() for part in parts]
    del client, result, parts
    gc.collect()
    readers = map(pa.RecordBatchReader._import_from_c_capsule, capsules)
    assert_numbered(pa.concat_tables(reader.read_all() for reader in readers))


def test_rows_survive_a_fork(large):
    table, batches = cleave.read_csv(large), iter(cleave.scan_csv(large, chunk_size="256K"))
    first = next(batches)
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.read(reader, 1)
            assert all(np.array_equal(each["id"], np.arange(len(each))) for each in (table, first))
            del table, first, batches
            assert len(cleave.read_csv(large)) == COUNT
            os._exit(0)
        finally:
            os._exit(1)
    count = len(first)
    del table, first
    assert count + sum(map(len, batches)) == COUNT
    os.write(writer, b".")
    os.close(reader), os.close(writer)
    assert os.waitpid(child, 0)[1] == 0


def test_threads_share_a_client(large):
    def total(i):
        if i % 3 == 0:
            return int(cleave.read_csv(large, chunk_size="1M")["id"].sum())
        if i % 3 == 1:
            return sum(int(batch["id"].sum()) for batch in cleave.scan_csv(large, chunk_size="1M"))
        return sum(range(cleave.split(large, header=True, count=True)))

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert set(pool.map(total, range(9))) == {COUNT * (COUNT - 1) // 2}


def test_one_core_copies_with_no_helper(large):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert_numbered(valid(cleave.read_csv(large, chunk_size="512K")))
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.skipif(lib.cleave_python_cores() < 2, reason="one core has no helpers")
def test_ctrl_c_stops_a_read_and_its_helpers(large, monkeypatch):
    gather = lib.cleave_python_gather

    def interrupted(*arguments):
        if not has_no_helpers():
            _thread.interrupt_main()
        return gather(*arguments)

    monkeypatch.setattr(lib, "cleave_python_gather", interrupted)
    wait_until(has_no_helpers)
    with pytest.raises(KeyboardInterrupt) as caught:
        cleave.read_csv(large)
    monkeypatch.undo()
    wait_until(has_no_helpers)
    assert caught.traceback  # which keeps the job
    assert_numbered(valid(cleave.read_csv(large)))


def test_ctrl_c_is_not_the_end_of_a_stream(large, monkeypatch):
    reader = pa.RecordBatchReader.from_stream(cleave.scan_csv(large, chunk_size="1M"))
    reader.read_next_batch()
    monkeypatch.setattr(lib, "cleave_python_keep", lambda *_: _thread.interrupt_main() or 0)
    with pytest.raises(OSError, match="KeyboardInterrupt"):
        reader.read_all()


def test_capsule_can_go_during_an_exception_and_at_exit(large):
    with pytest.raises(ZeroDivisionError):
        print(cleave.scan_csv(SMALL).__arrow_c_stream__(), 1 / 0)
    program = """
import sys, cleave
table, scan = cleave.read_csv(sys.argv[1]), cleave.scan_csv(sys.argv[1])
kept = table.__arrow_c_device_stream__(), scan.__arrow_c_stream__(), next(iter(scan)), table.types
assert "pyarrow" not in sys.modules
"""
    ending = subprocess.run(
        [sys.executable, "-c", program, large], capture_output=True, check=False
    )
    assert (ending.returncode, ending.stderr) == (0, b"")


def test_late_key_in_memory_is_found_though_all_types_are_given():
    data = (b'{"a":"' + b"x" * 1015 + b'"}\n') * 66_000 + b'{"b":1}\n'
    with cleave.scan_json(data, types={"*": str}) as scan:
        assert scan.column_names == ["a", "b"]
