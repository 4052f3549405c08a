"""A lazy query must give what the same query gives on the whole table."""

import io
import json
import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cleave
from cleave._client import shared

COUNT = 5000
QUERIES = {
    "all": lambda frame: frame,
    "columns": lambda frame: frame.select("word", "id"),
    "filter on another": lambda frame: frame.filter(pl.col("fare") > 50).select("word"),
    "limit": lambda frame: frame.head(1234),
    "no rows": lambda frame: frame.head(0),
    "limit, filter": lambda frame: frame.head(1234).filter(pl.col("id") % 3 == 0),
    "filter, limit": lambda frame: frame.filter(pl.col("id") % 3 == 0).head(1234),
    "no match": lambda frame: frame.filter(pl.col("id") < 0).select("fare"),
    "slice": lambda frame: frame.slice(2000, 7),
    "count": lambda frame: frame.select(pl.len()),
    "filtered count": lambda frame: frame.filter(pl.col("word") == "b").select(pl.len()),
    "no columns": lambda frame: frame.with_row_index().select("index"),
    "top": lambda frame: frame.sort("fare", "id").head(5),
    "above the mean": lambda frame: frame.filter(pl.col("fare") > pl.col("fare").mean()),
    "numbered": lambda frame: frame.with_row_index().filter(pl.col("word") == "a").head(900),
    "with itself": lambda frame: frame.select("id").join(frame, on="id").sort("id"),
}


@pytest.fixture(scope="module", params=["csv", "json"])
def frames(request, tmp_path_factory):
    """A lazy one of many batches, and the whole. Only the last fare has a fraction."""
    rng = random.Random(3)
    rows = [(i, rng.randrange(100), rng.choice("abc")) for i in range(COUNT)] + [(COUNT, 0.5, "z")]
    lines = ["id,fare,word", *(",".join(map(str, row)) for row in rows)]
    if request.param == "json":
        lines = [json.dumps({"id": i, "fare": f, "word": w, "n": {"l": [i]}}) for i, f, w in rows]
    path = tmp_path_factory.mktemp("polars") / "rows"
    path.write_text("\n".join(lines))
    lazy = getattr(cleave.polars, f"scan_{request.param}")(path, chunk_size="8K")
    return lazy, getattr(cleave, f"read_{request.param}")(path).to_polars().lazy()


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
@pytest.mark.parametrize("query", QUERIES)
def test_queries(frames, query, engine):
    given, expected = (QUERIES[query](frame).collect(engine=engine) for frame in frames)
    assert_frame_equal(given, expected)


def test_sink_gets_the_columns_in_its_own_order(frames, tmp_path):
    given, expected = (QUERIES["columns"](frame) for frame in frames)
    given.sink_parquet(tmp_path / "out.parquet")
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), expected.collect())


def test_columns_and_limit_are_pushed_down(monkeypatch):
    scans, scan_csv = [], shared.scan_csv
    monkeypatch.setattr(shared, "scan_csv", lambda *a, **k: scans.append(k) or scan_csv(*a, **k))
    data = b"a,b,c\n" + b"1,2,3\n" * 50_000 + b"1,oops,3\n"
    frame = cleave.polars.scan_csv(data, types={"*": int}, chunk_size="8K")
    assert not scans
    assert frame.filter(pl.col("c") > 0).select(pl.col("a").sum()).collect().item() == 50_001
    assert scans[-1]["columns"] == ["a", "c"]
    assert frame.head(2).collect().rows() == [(1, 2, 3)] * 2
    with pytest.raises(Exception, match="expected int64 in column 'b'"):
        frame.collect()


@pytest.mark.parametrize(
    ("kind", "data", "options"),
    [
        ("csv", b"a,b\n1,x\n2,3\n", {"types": {"b": int}, "invalid": "skip"}),
        ("csv", b"a,b\n1,x\n2,3\n", {"types": {"b": "decimal(5,1)"}, "invalid": "null"}),
        ("csv", b"n,2023\n1,5\n2,6\n", {}),
        ("csv", b"1,x\n2,y\n", {"header": False, "source_column": "file"}),
        ("csv", b"a,a,,c\n1,2,3,13/01/2024 1:00Z\n", {"columns": ["c", "a_2", "column3"]}),
        ("csv", b"a,b\n1,\n\n,\n,2\n", {}),
        ("csv", b'a;b;c;d\n1.299,50;NA;1.250;"1 200,5"\n1,250;"";2.5;3\n', {}),
        ("csv", b'a,b,*\n"1,299.50",2024-01-31,1\n"1,250",2024-01-31 1:00,2\n', {}),
        ("csv", b"a,b\n" + b"13/01/2024,1\n" * 9000 + b"02/03/2024,2\n", {"chunk_size": "8K"}),
        ("csv", b"a,b\n", {}),
        ("csv", b"", {}),
        ("json", b'{"a":{"b":1},"a.b":"x","":2,"mixed":1}\n{"mixed":[]}\n', {}),
        ("json", b'{"a":{"b":1,"c":2},"d":3}\n', {"types": {"a.b": "int8"}}),
        ("json", b'{"a":{"b":1,"c":2},"d":3}\n', {"columns": ["a.c", "d"]}),
    ],
)
@pytest.mark.filterwarnings("ignore::cleave.InputWarning")
def test_a_column_is_the_same_alone_as_among_all(kind, data, options):
    whole = getattr(cleave, f"read_{kind}")(data, **options).to_polars()
    lazy = getattr(cleave.polars, f"scan_{kind}")(data, **options)
    assert_frame_equal(lazy.collect(), whole)
    assert lazy.select(pl.len()).collect().item() == len(whole)
    for name in whole.columns:
        assert_frame_equal(lazy.select(name).collect(), whole.select(name))


def test_a_query_infers_no_types(save):
    rows = b"a,b\n" + b"1,x\n" * 50_000
    frame = cleave.polars.scan_csv(save(rows), chunk_size="8K")
    frame.collect_schema()
    save(rows + b"0.5,x\n")
    assert frame.head(1).collect().rows() == [(1, "x")]


def test_many_files_in_a_bucket(s3):
    s3.put("1.csv", b"a\n1\n")
    s3.put("2.csv", b"b,a\nx,2.5\n")
    frame = cleave.polars.scan_csv(f"{s3.url}/*.csv", storage_options=s3.options)
    assert frame.collect().rows() == [(1, None), (2.5, "x")]
    assert frame.select("b").collect().rows() == [(None,), ("x",)]


def test_what_is_refused(save):
    with pytest.raises(TypeError, match="did you mean 'columns'"):
        cleave.polars.scan_csv(b"", column=["a"])
    with pytest.raises(cleave.UsageError, match="no place for bad rows"):
        cleave.polars.scan_json(b"", invalid="skip", rejects=True)
    with pytest.raises(Exception, match="give a path"):
        cleave.polars.scan_csv(io.BytesIO(b"a\n1\n")).collect()
    frame = cleave.polars.scan_csv(save(b"a\n1\n"))
    frame.collect()
    save(b"a\nx\n")
    with pytest.raises(Exception, match="columns have changed"):
        frame.collect()
