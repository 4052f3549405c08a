"""`read_json` and `scan_json` on the host."""

import gzip
import io
import json
import random as randoms
import subprocess

import numpy as np
import pytest

import cleave
from json_reference import assert_table, record_of
from random_json import draw_lines
from table_command import pa

pytestmark = pytest.mark.filterwarnings("ignore:.*surrogate:cleave.InputWarning")

both = pytest.mark.parametrize("read", [cleave.read_json, cleave.scan_json], ids=["read", "scan"])

ROWS = [{"id": 1, "user": {"name": "a"}, "tags": ["x"]}, {"id": 2, "user": None, "tags": []}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()


@both
@pytest.mark.parametrize(
    ("data", "options", "format"),
    [
        (LINES, {}, "jsonl"),
        (LINES, {"format": "json"}, "json"),
        (b"title\n" + LINES, {"skip_lines": 1}, "jsonl"),
        (LINES.decode().encode("utf-16"), {}, "jsonl"),
        (json.dumps(ROWS).encode(), {}, "json-array"),
        ("".join(json.dumps(row, indent=1) for row in ROWS).encode(), {}, "json"),
        (json.dumps({"a": {"b": ROWS}}).encode(), {"path": "a.b"}, "json-array"),
    ],
)
def test_formats(read, save, data, options, format):
    result = read(save(data, "misnamed.csv"), **options)
    assert result.types == {"id": "int64", "user": "struct<name:string>", "tags": "list<string>"}
    assert pa.table(result).to_pylist() == ROWS
    assert result.report.format == format


def test_name_tells_json_lines_whose_first_is_cut(save):
    path = save(gzip.compress(b'{"id":0,"us\n' + LINES), "t.JSONL.gz")
    assert cleave.read_json(path, invalid="skip").to_arrow().to_pylist() == ROWS


def test_csv_is_not_read():
    with pytest.raises(cleave.InputError, match="line 1"):
        cleave.read_json(b"a,b\n1,2\n")
    with pytest.raises(cleave.UsageError, match="format takes"):
        cleave.read_json(b"a,b\n1,2\n", format="csv")


@both
@pytest.mark.parametrize("keyword", ["header", "names", "null", "pad", "separator", "decimal"])
def test_keywords_of_csv_are_refused(read, keyword):
    with pytest.raises(TypeError, match=keyword):
        read(LINES, **{keyword: None})


@both
def test_types_from_a_schema(read):
    names = ["", " a", "b ", "c d", 'q"', "<", ">", ":", ",", "é"]
    fields = pa.struct([(name, pa.list_(pa.int8())) for name in names])
    times = pa.list_(pa.struct([("at", pa.timestamp("us", "UTC")), ("d", pa.decimal128(5, 2))]))
    schema = pa.schema([("v", fields), ("t", times)])
    row = {"v": {name: [1] for name in names}, "t": [{"at": "2024-01-02T03:04:05Z", "d": 1.5}]}
    data = json.dumps([row]).encode()
    result = read(data, types=schema)
    table = pa.table(result)
    assert table.schema == schema and table["v"].to_pylist() == [row["v"]]
    assert pa.table(read(data, types=result.types)) == table


def test_types_from_a_dict():
    types = {"id": float, "user.name": "binary", "tags": pa.large_list(pa.large_string())}
    assert cleave.read_json(LINES, types=types).types == {
        "id": "float64",
        "user": "struct<name:binary>",
        "tags": "list<string>",
    }


def test_consumers():
    table = cleave.read_json(LINES)
    assert table.to_polars().to_dicts() == ROWS
    assert table["id"].tolist() == [1, 2]
    with pytest.raises(cleave.UsageError, match="has type list<string>"):
        table["tags"]


def test_column_behind_nested_ones_is_a_tensor():
    assert cleave.read_json(b'{"s":{"a":[1],"b":2},"n":3.5}')["n"].tolist() == [3.5]


@both
def test_halves_are_counted_once(read, save):
    data = b'{"t":"\\ud83d"}\n' * 30_000 + b'{"late":["\\ude00\\ude00"]}\n'
    with pytest.warns(cleave.InputWarning, match="replaced 30002 halves"):
        result = read(save(data), chunk_size="16K")
        pa.table(result)
    assert result.report.replaced_count == 30_002


def test_halves_of_many_files_add_up(save):
    paths = [save(b'{"t":"\\ud83d"}\n', name) for name in ("a.jsonl", "b.jsonl")]
    assert cleave.read_json(paths).report.replaced_count == 2


def peak_memory(process):
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


def test_long_name_with_many_dots_takes_little_memory(serve):
    """Each run of its keys could be one key, and so is looked for."""
    with serve() as (daemon, socket), cleave.Client(socket) as client:
        client.read_json(LINES, engine="cpu")
        before = peak_memory(daemon)
        with pytest.raises(cleave.LimitError):
            client.read_json(LINES, engine="cpu", columns=[".".join(["k" * 200_000] * 30)])
        assert peak_memory(daemon) - before < 500 << 20  # a copy of each run would take 1 GB


# A whole table is written by the sample's types, and again if a later record proves them wrong.

USUAL = b'{"n":1,"s":{"a":"x"},"l":[{"b":true}],"z":null,"e":{},"pad":"%b"}' % (b"p" * 400)
LATE = {
    "nothing": b'{"n":2}',
    "key": b'{"new":[1]}',
    "null key": b'{"new":null}',
    "field": b'{"s":{"new":1,"a":"y"}}',
    "field in a list": b'{"l":[{},{"new":0.5}]}',
    "float": b'{"n":0.5}',
    "large integer": b'{"n":1152921504606846976}',
    "kind": b'{"s":[1]}',
    "first value": b'{"z":{"k":1}}',
    "first string": b'{"z":"x"}',
    "first member": b'{"e":{"k":1}}',
    "news in a bad record": b'{"new":1,"n":"x",}',
}


@pytest.fixture(scope="module")
def usual():
    return record_of(USUAL)


@pytest.mark.parametrize("invalid", ["skip", "null"])
@pytest.mark.parametrize("late", LATE)
def test_late_record(engine, save, usual, late, invalid):
    data = b"\n".join([USUAL] * 600 + [LATE[late]] + [USUAL] * 100)
    table = cleave.read_json(save(data), engine=engine, chunk_size="16K", invalid=invalid)
    records = [usual] * 600 + [record_of(LATE[late])] + [usual] * 100
    assert_table(pa.table(table), list(filter(None, records)))
    report = table.report
    assert (report.count, report.bad_count) == (len(table), records.count(None))
    assert report.nulled_count == 0


def test_late_column_of_a_path(engine, save, usual):
    late = b'{"s":{"new":{"k":1}}}'
    path = save(b"\n".join([USUAL] * 600 + [late]))
    table = cleave.read_json(path, engine=engine, columns=["s.new", "n"])
    assert_table(pa.table(table), [usual] * 600 + [record_of(late)], [["s", "new"], ["n"]])
    with pytest.raises(cleave.InputError, match=r"no column is named 's\.old'"):
        cleave.read_json(path, engine=engine, columns=["s.old"])


def test_bad_record_behind_a_wrong_guess_fails(engine, save):
    data = b"\n".join([USUAL] * 600 + [LATE["key"]] + [USUAL] * 600 + [b"{"])
    with pytest.raises(cleave.InputError, match="line 1202"):
        cleave.read_json(save(data), engine=engine, chunk_size="16K")


@pytest.fixture(params=["file", "bytes", "gzip", "pipe", "object", "host buffer", "GPU buffer"])
def source_of(request, save):
    def source(data):
        if request.param == "gzip":
            return save(gzip.compress(data, 1))
        if request.param == "pipe":
            cat = subprocess.Popen(["cat", save(data)], stdout=subprocess.PIPE)
            request.addfinalizer(cat.communicate)
            return cat.stdout
        if request.param == "host buffer":
            buffer = cleave.load(data, device="cpu")
            assert np.asarray(buffer).size == len(data)
            return buffer
        if request.param == "GPU buffer":
            request.getfixturevalue("gpu")
            return cleave.load(data)
        return {"file": save, "bytes": bytes, "object": io.BytesIO}[request.param](data)

    return source


@pytest.mark.parametrize("layout", ["lines", "array", "path"])
def test_random_records_behind_the_sample(engine, source_of, usual, layout, request):
    if engine == "cpu" and request.node.callspec.params["source_of"] == "GPU buffer":
        engine = "auto"
    random = randoms.Random(request.node.name)
    late = draw_lines(random, 10_000, 0.05 if layout == "lines" else 0)
    lines = [USUAL] * 500 + late
    array = b"[" + b",\n".join(lines) + b"]"
    data = {"lines": b"\n".join(lines), "array": array, "path": b'{"d":%b}' % array}[layout]
    table = cleave.read_json(
        source_of(data),
        engine=engine,
        path="d" if layout == "path" else None,
        invalid="skip",
        chunk_size=random.choice([3000, 50_000]),
    )
    assert_table(pa.table(table), [usual] * 500 + list(filter(None, map(record_of, late))))
