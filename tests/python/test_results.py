"""Each call's result, and its way to Arrow's consumers."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

import cleave
from samples import csv_rows, offsets_of

ROWS = csv_rows(20000)
TEXT = b"".join(ROWS)
JSONL = b'{"a": 1}\n{"a": \n[2]\n"\xff"\n'


def test_offsets_are_a_numpy_array(engine):
    offsets = cleave.split(TEXT, format="csv", engine=engine, chunk_size=4099)
    assert isinstance(offsets, np.ndarray) and offsets.dtype == np.int64
    assert offsets.tolist() == offsets_of(ROWS)
    assert (offsets.report.engine, offsets.report.separator) == (engine, b",")


def test_other_shapes():
    text = b"ab\n\ncd"
    assert cleave.split(text, spans=True, strip=True).tolist() == [[0, 2], [3, 3], [4, 6]]
    assert cleave.split(text, count=True) == 3
    assert cleave.split(text, part_size=4).tolist() == [0, 4, 6]
    assert cleave.split(text, offset_width=32).dtype == np.int32
    assert cleave.split(b"").tolist() == []


@pytest.mark.parametrize("chunk_size", [None, 1000, 67])
def test_records_are_whole_whatever_the_chunks(engine, chunk_size):
    rows = ROWS[:500]
    records = cleave.records(b"".join(rows), format="csv", engine=engine, chunk_size=chunk_size)
    assert list(records) == rows
    assert (records[-1], records[1:3]) == (rows[-1], rows[1:3])


def test_header_is_in_the_report():
    records = cleave.records(b"a;b\r\n1;2\r\n", format="csv", header=True, strip=True)
    assert (list(records), records.report.header.rstrip()) == ([b"1;2"], b"a;b")


def test_transduce(engine):
    output = cleave.transduce(b'{"[": [1]}', "json-brackets", indexes=True, engine=engine)
    assert (bytes(output), output.indexes.tolist()) == (b"{[]}", [0, 6, 8, 9])
    assert cleave.transduce(b'{"[": [1]}', "json-brackets", count=True, engine=engine) == 4


def test_carry_joins_pieces():
    first = cleave.transduce(b'{ "a ', "json-minify", more=True)
    second = cleave.transduce(b'b" : 1 }', "json-minify", carry=first.report.carry)
    assert bytes(first) + bytes(second) == b'{"a b":1}'


def test_check_and_rejects(engine):
    faults = [(9, "truncated"), (20, "utf8")]
    assert list(cleave.check(JSONL, format="jsonl", engine=engine)) == faults
    good = cleave.records(JSONL, format="jsonl", invalid="skip", rejects=True, engine=engine)
    assert list(good) == [b'{"a": 1}\n', b"[2]\n"]
    assert list(good.rejects) == [b'{"a": \n', b'"\xff"\n']
    assert list(good.faults) == faults


def test_ranges_from_summaries_add_up():
    ranges = [(start, 50001) for start in range(0, len(TEXT), 50001)]
    carries = cleave.combine(cleave.summarize(TEXT, format="csv", range=r) for r in ranges)
    parts = [
        cleave.records(TEXT, format="csv", range=span, carry=carry)
        for span, carry in zip(ranges, carries, strict=False)
    ]
    assert [row for part in parts for row in part] == ROWS


def test_batches_stay_valid_when_all_are_kept():
    with cleave.Client() as client:
        batches = list(client.stream(b"x\n" * 1000000, chunk_size="64K"))
    assert len(batches) > 10
    assert np.array_equal(np.concatenate([b.values for b in batches]), np.arange(0, 2000001, 2))


@pytest.mark.parametrize("chunk_size", [None, 64, 1000])
def test_records_in_front_of_one_that_is_too_long_arrive(save, chunk_size):
    path = save(b"good\n" * 300 + b"x" * 500 + b"\nlater\n")
    kept = []
    with pytest.raises(cleave.LimitError, match=f"^{path}: record 300 "):
        for batch in cleave.stream(path, "records", max_record_size=100, chunk_size=chunk_size):
            kept += batch.records
    assert kept == [b"good\n"] * 300


def test_results_pickle():
    offsets, records = pickle.loads(pickle.dumps((cleave.split(b"a\nb"), cleave.records(b"a\nb"))))
    assert (offsets.tolist(), offsets.report.count, list(records)) == ([0, 2, 3], 2, [b"a\n", b"b"])


def test_pyarrow_reads_results_and_streams():
    assert pa.table(cleave.records(TEXT, format="csv"))["record"].to_pylist() == ROWS
    job = cleave.stream(TEXT, "records", format="csv", chunk_size=9999)
    assert pa.table(job)["record"].to_pylist() == ROWS
    assert pa.table(cleave.split(b"a\nb", spans=True)).to_pydict() == {
        "start": [0, 2],
        "end": [2, 3],
    }


def test_failed_stream_is_no_short_table():
    with pytest.raises(Exception, match="quote"):
        pa.table(cleave.stream(TEXT + b'1,"open', "records", format="csv"))


def test_polars_reads_records():
    polars = pytest.importorskip("polars")
    assert polars.DataFrame(cleave.records(TEXT, format="csv"))["record"].to_list() == ROWS


def test_duckdb_reads_records():
    duckdb = pytest.importorskip("duckdb")
    table = duckdb.from_arrow(cleave.records(TEXT, format="csv"))
    assert table.aggregate("count(*), sum(octet_length(record))").fetchall() == [(20000, len(TEXT))]


def test_read_text_as_in_cudf():
    def read(**arguments):
        return cleave.read_text(b"a::b:::c", delimiter="::", **arguments).to_pylist()

    assert read() == ["a::", "b::", ":", "c"]
    assert read(strip_delimiters=True) == ["a", "b", "", "c"]
    assert read(byte_range=[1, 3]) == ["b::"]
    with pytest.raises(cleave.InputError, match="row 1"):
        cleave.read_text(b"a\n\xff", delimiter="\n")


@pytest.mark.parametrize(
    ("piece", "options"),
    [
        (b"\xef\xbb", {"machine": "json-minify"}),
        (b"nam", {"machine": "csv-to-tsv"}),
        (b"se", {"machine": "csv-to-tsv", "separator": ","}),
        (b"tit", {"machine": "csv-to-tsv", "separator": ",", "skip_lines": 1}),
        (b"a,b", {"machine": "csv-to-tsv", "separator": ",", "header": True, "fields": 2}),
    ],
)
def test_first_piece_must_hold_the_head(piece, options):
    with pytest.raises(cleave.UsageError, match="first piece"):
        cleave.transduce(piece, more=True, **options)
